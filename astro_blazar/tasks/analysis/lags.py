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
from astro_blazar.tasks.analysis.points import Series, in_flux
from astro_blazar.utils import Floats

#: Steps of lag on each side of zero: by default, and at most.
_USUAL_STEPS, MAX_STEPS = 100, 1000
_NEAR_END, _WIDENING = 0.7, 4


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
        By default 100 steps, and more if a significant peak lies near their end, up to a quarter of
        the shorter curve.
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
    leaders, followers = as_collection(first), as_collection(second)
    pairs = _pairs(leaders, followers)
    compared = leaders, followers
    if leaders.quantity != followers.quantity:
        # A flare and its logarithm differ in shape, which blurs the peak.
        compared = in_flux(leaders), in_flux(followers)

    def search(row: int) -> LagSearch:
        if pairs[row][1] < 0:
            raise InputError("the second input has no curve of this source")
        one, other = map(Series.of, compared, pairs[row])
        points = [(each.time, each.value, each.error) for each in (one, other)]
        random, edges = one.random(random_state, other), _edges(one.time, other.time, reach, width)
        found = search_lags(points[0], points[1], edges, n_simulations, random)
        # The flank of a peak beyond the search would pass for a lag. Only a search that is
        # significant already is widened, so that false alarms get no second chance.
        while (
            reach is None
            and found.p_global <= rows.SIGNIFICANT
            and abs(found.lag[0]) > _NEAR_END * found.max_lag
            and (wider := _wider(one.time, other.time, found.max_lag, width))
        ):
            edges = _edges(one.time, other.time, wider, width)
            found = search_lags(points[0], points[1], edges, n_simulations, random)
        return found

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
        notes=words.left_out(reasons),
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


def _longest(first: Floats, second: Floats) -> float:
    """Beyond this lag, too little of the curves overlaps."""
    return float(min(np.ptp(first), np.ptp(second)) / 4)


def _wider(first: Floats, second: Floats, reach: float, width: float | None) -> float | None:
    """The reach of the next search, or None if this one is about as wide as the curves allow."""
    wider = min(_WIDENING * reach, _longest(first, second), MAX_STEPS * (width or np.inf))
    return wider if _edges(first, second, wider, width)[-2:].mean() > 1.1 * reach else None


def _edges(first: Floats, second: Floats, reach: float | None, width: float | None) -> Floats:
    """The edges of the bins of lag, one of which is centred on zero."""
    longest = reach or _longest(first, second)
    if width is None:
        fine, coarse = sorted(Grid.of(time).usual_step for time in (first, second))
        width = min(max(fine, coarse / 2, (reach or 0) / (2 * _USUAL_STEPS)), longest / 2)
    steps = max(int(longest / width + 1e-9), 1)
    steps = steps if reach else min(steps, _USUAL_STEPS)
    return np.asarray(width * (np.arange(-steps, steps + 2) - 0.5))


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
    if low <= 0 <= high:
        since, until = rows.to_precision(high - low, low, high)
        return f"{second} follows {first} with no measurable lag ({since} to {until} d)"
    size, least, most = rows.to_precision(high - low, abs(lag), *sorted([abs(low), abs(high)]))
    return f"{order} by {size} d ({least} to {most})"
