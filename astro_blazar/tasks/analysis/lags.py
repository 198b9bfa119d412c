"""Whether two bands vary together, and which follows."""

from __future__ import annotations

import astropy.units as u
import numpy as np
from astropy.table import QTable, Row

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, provenance_of
from astro_blazar.stats.correlation import LagSearch, search_lags
from astro_blazar.stats.sampling import Grid
from astro_blazar.tasks.analysis import plots as drawing
from astro_blazar.tasks.analysis import rows, words
from astro_blazar.tasks.analysis.points import Series, in_flux, without_outliers
from astro_blazar.utils import Floats

#: Steps of lag on each side of zero: by default, and at most.
_USUAL_STEPS, MAX_STEPS = 100, 1000
_WIDENING, _MOST_FAR_BINS = 1.03, 60
#: In sigmas for each e-fold of lag. At 3 sigma it makes the false alarms fall as lag^-2.
_HANDICAP = 2 / 3


def cross_correlate(
    first: CurvesLike,
    second: CurvesLike,
    *,
    max_lag: float | u.Quantity | None = None,
    step: float | u.Quantity | None = None,
    n_simulations: int = 2000,
    random_state: int | None = 0,
) -> Result:
    """Measure the lag between two curves, and test their correlation against red noise.

    At each lag, the local correlation (Welsh 1999) is Pearson's r of the pairs of points that far
    apart, so nothing is interpolated. The lag is the centroid of the top of the most significant
    positive peak, and its interval comes from random subsets with the errors added again
    (Peterson et al. 1998). The significance comes from unrelated noise with each curve's spectrum
    and sampling (Max-Moerbeck et al. 2014b). Limits count as faint fluxes. Magnitudes become
    fluxes if the other curve is in flux, and else change sign, so that a positive correlation
    always means brightening together.

    Parameters
    ----------
    first, second : collection, curve, table or path
        They may be of different quantities. A single curve is paired with every curve of the
        other. Otherwise curves are paired by source name.
    max_lag : time or days, optional
        By default a quarter of the shorter curve. Past 100 steps the bins of lag then widen, and a
        peak must be higher to count.
    step : time or days, optional
        The width of a bin of lag. By default it follows the sampling.
    n_simulations : int
        The most for one pair. No p-value is below ``1 / (n_simulations + 1)``.
    random_state : int or None
        The seed. A pair's draws do not depend on the other curves.

    Returns
    -------
    Result
        A row a pair: ``lag``, which is positive if ``second`` follows, with ``lag_lo68`` and
        ``lag_hi68``; ``peak``, the correlation there; ``p_local``; and ``p_global``, the chance of
        such a peak at any lag up to ``max_lag``. If the peak is at the end of the search, the
        interval is open on that side. ``tables["correlation values"]`` has the local correlation
        and the discrete one of Edelson & Krolik 1988.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> gamma = example_curves(1, 300)
    >>> later = gamma.replace(columns={**gamma.columns, "time": gamma.columns["time"] + 12})
    >>> ab.cross_correlate(gamma, later, n_simulations=100)["lag"].round()
    <Quantity [12.] d>
    """
    rows.check_simulations(n_simulations, random_state)
    reach, width = rows.in_days("max_lag", max_lag), rows.in_days("step", step)
    if reach and width and not 1 <= reach / width <= MAX_STEPS:
        raise InputError(f"max_lag must be 1 to {MAX_STEPS} steps, not {reach / width:.4g}")
    leaders, outliers = without_outliers(as_collection(first))
    followers, other_outliers = without_outliers(as_collection(second))
    pairs = _pairs(leaders, followers)
    compared = leaders, followers
    if leaders.quantity != followers.quantity:
        # A flare and its logarithm differ in shape, which blurs the peak.
        compared = in_flux(leaders), in_flux(followers)

    def search(row: int) -> LagSearch:
        if pairs[row][1] < 0:
            raise InputError("the second input has no curve of this source")
        one, other = map(Series.of, compared, pairs[row])
        edges, handicap = _bins(one.time, other.time, reach, width)
        return search_lags(
            (one.time, one.value, one.error),
            (other.time, other.value, other.error),
            edges,
            n_simulations,
            one.random(random_state, other),
            handicap,
        )

    searches, reasons = rows.each_curve(search, len(pairs), "lags")
    partners = [rows.label_of(followers, row) if row >= 0 else "" for _, row in pairs]
    columns = {
        "second": np.array(partners, dtype=str),
        **rows.with_interval("lag", searches, "lag", u.day),
        **{name: rows.column(searches, name) for name in ("peak", "p_local", "p_global")},
        "max_lag": rows.column(searches, "max_lag") * u.day,
        "n_simulations": rows.column(searches, "n_simulations", 0),
        "reason": np.array(reasons, dtype=str),
    }
    named = leaders[np.array([row for row, _ in pairs], dtype=int)]
    table, shown = rows.table_of(named, columns), rows.detailed(searches)
    parts = {
        row: {
            "second": np.full(len(found.lags), partners[row]),
            "lag": found.lags * u.day,
            "lccf": found.local,
            "dcf": found.discrete,
            "pairs": found.pairs.astype(int),
        }
        for row, found in shown.items()
    }
    tables = {"correlation values": rows.stacked(named, parts)} if parts else {}
    labels = [f"{b} against {a}" for a, b in zip(rows.labels_of(named), partners, strict=False)]
    plots = rows.plots_of("correlation", drawing.correlation, labels, shown)
    plots = plots or drawing.histogram_of(table, "lag", "Lag (d)")
    return Result(
        title="Lags",
        lead=lag_lead(table),
        table=table,
        tables=tables,
        plots=plots,
        captions=rows.captioned([*tables, *plots], words.CAPTIONS),
        glossary=dict(words.GLOSSARY),
        notes=outliers + other_outliers + words.left_out(reasons),
        headline_columns=words.shown(table, "second lag lag_lo68 lag_hi68 peak p_global"),
        provenance=provenance_of(
            leaders,
            [*words.LAGS, *followers.meta.get("references", [])],
            n_simulations=n_simulations,
            random_state=random_state,
        ),
    )


def _pairs(first: LightCurveCollection, second: LightCurveCollection) -> list[tuple[int, int]]:
    """Rows of the two collections, with -1 where the second lacks a source."""
    if len(first) == 1 or len(second) == 1:
        return [(one, other) for one in range(len(first)) for other in range(len(second))]
    partners = [set(second.rows_of(name)) for name in first.names.tolist()]
    for other, name in enumerate(second.names.tolist()):
        for one in first.rows_of(name):
            partners[one].add(other)
    if len(first) and not any(partners):
        raise InputError("the two inputs share no source name; give one curve of each to pair them")
    return [(one, other) for one, found in enumerate(partners) for other in sorted(found) or [-1]]


def _bins(
    first: Floats, second: Floats, reach: float | None, width: float | None
) -> tuple[Floats, Floats]:
    """The edges of the bins of lag, one of which is centred on zero, and each bin's handicap.

    Past the usual steps the bins widen. They are many, so each must clear a higher bar, which
    keeps the far lags from taking the significance of the near ones.
    """
    longest = reach or min(np.ptp(first), np.ptp(second)) / 4
    if width is None:
        fine, coarse = sorted(Grid.of(time).usual_step for time in (first, second))
        width = min(max(fine, coarse / 2, (reach or 0) / (2 * _USUAL_STEPS)), longest / 2)
    steps = max(int(longest / width + 1e-9), 1)
    near = width * (np.arange((steps if reach else min(steps, _USUAL_STEPS)) + 1) + 0.5)
    far = np.empty(0)
    if not reach and longest > _WIDENING * near[-1]:
        count = min(int(np.log(longest / near[-1]) / np.log(_WIDENING)), _MOST_FAR_BINS)
        far = np.geomspace(near[-1], longest, count + 1)[1:]
    edges = np.concatenate([-far[::-1], -near[::-1], near, far])
    distance = np.abs(edges[1:] + edges[:-1]) / 2 / near[-1]
    return edges, _HANDICAP * np.log(np.maximum(distance, 1))


def lag_lead(table: QTable, first: str = "the first", second: str = "the second") -> str:
    """The answer in a sentence."""
    if len(table) != 1:
        tested = np.count_nonzero(table["reason"] == "")
        return (
            f"{np.count_nonzero(table['p_global'] <= rows.SIGNIFICANT):,} of {tested:,} pairs are "
            f"correlated at 5%, where chance gives {rows.SIGNIFICANT * tested:.1f}."
        )
    row = table[0]
    if row["reason"]:
        return f"No correlation of {second} with {first} can be measured: {row['reason']}."
    odds = f"r = {row['peak']:.2f}, global {rows.chance(row['p_global'], row['n_simulations'])}"
    if row["p_global"] > rows.SIGNIFICANT:
        return (
            f"Red noise explains the best positive correlation of {second} with {first} at lags "
            f"up to {rows.rounded(row['max_lag'], 2)} d ({odds})."
        )
    return f"The curves are correlated ({odds}): {lag_in_words(row, first, second)}."


def lag_in_words(row: Row, first: str, second: str) -> str:
    """Which curve follows, and by how much. An interval that holds zero names no leader."""
    lag, low, high = (row[f"lag{end}"].to_value(u.day) for end in ("", "_lo68", "_hi68"))
    order = f"{second} {'lags' if lag > 0 else 'leads'} {first}"
    if np.isinf(high - low):
        return f"{order} by {rows.rounded(abs(lag), 2)} d or more, where the search ends"
    if low - (high - low) / 50 <= 0 <= high + (high - low) / 50:
        since, until = rows.to_precision(high - low, low, high)
        return f"{second} follows {first} with no measurable lag ({since} to {until} d)"
    size, least, most = rows.to_precision(high - low, abs(lag), *sorted([abs(low), abs(high)]))
    return f"{order} by {size} d ({least} to {most})"
