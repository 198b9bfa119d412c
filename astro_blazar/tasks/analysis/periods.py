"""Periods, and whether red noise explains them."""

from __future__ import annotations

from dataclasses import replace

import astropy.units as u
import numpy as np
from astropy.table import QTable

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, provenance_of
from astro_blazar.stats.period_search import PeriodSearch, search_periods
from astro_blazar.stats.sampling import Grid
from astro_blazar.stats.significance import p_with_trials
from astro_blazar.tasks.analysis import plots as drawing
from astro_blazar.tasks.analysis import rows, words
from astro_blazar.tasks.analysis.points import Series, without_outliers
from astro_blazar.utils import Floats

#: Periods in days that the sky and the calendar put into any curve.
_ARTEFACTS = {"year": 365.25, "half year": 182.63, "lunar month": 29.53, "day": 0.9986}
#: Those that the LAT's orbit and exposure add, and the Moon's passage near a source.
_LAT_ARTEFACTS = {
    "precession": 53.2,
    "half precession": 26.6,
    "Moon's passage": 27.32,
    "quarter year": 91.31,
    "two orbits": 0.1326,
    "orbit": 0.0663,
}
#: The precession has drifted by about this share.
_DRIFT = 0.015
_USUAL_SIMULATIONS, _MOST_FOR_A_SAMPLE = 5000, 100_000


def find_periods(
    curves: CurvesLike,
    *,
    min_period: float | u.Quantity | None = None,
    max_period: float | u.Quantity | None = None,
    n_simulations: int | None = None,
    random_state: int | None = 0,
) -> Result:
    """Find each curve's most significant period, and test it against the curve's own red noise.

    The null is noise with the smooth power spectrum that fits the curve, at the same times. The
    curve and each simulation are whitened, and their Lomb-Scargle periodograms are divided by a
    continuum fitted to each (after Vaughan 2005). The best peak is the one that stands highest
    over that continuum, with each octave of period given the same share of false alarms. Limits
    count as faint fluxes.

    Parameters
    ----------
    curves : collection, curve, table or path
    min_period, max_period : time or days, optional
        By default from two usual steps to a third of the span. Choose them before looking at the
        periodogram. Uneven times can show periods shorter than their steps.
    n_simulations : int, optional
        The most for one curve. No p-value is below ``1 / (n_simulations + 1)``. Simulation stops
        early where a peak is plainly chance. The default is 5,000; in a large sample, the best
        peaks get up to 100,000 for their ``p_sample``.
    random_state : int or None
        The seed. A curve's draws do not depend on the other curves.

    Returns
    -------
    Result
        A row a curve: ``period``; ``p_local``, the chance of such a peak at that period;
        ``p_global``, at any period; and ``artefact``, if the period is one that the instrument or
        the calendar makes. ``p_sample`` counts the trials over all curves of the call, and is the
        one column that depends on the others.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> bool(ab.find_periods(example_curves(1, 300))["p_global"][0] > 0.01)
    True
    """
    count = _USUAL_SIMULATIONS if n_simulations is None else n_simulations
    rows.check_simulations(count, random_state)
    shortest, longest = (
        rows.in_days("min_period", min_period),
        rows.in_days("max_period", max_period),
    )
    if shortest and longest and shortest >= longest:
        raise InputError(f"min_period must be below max_period, not {shortest:g} and {longest:g} d")
    collection, outliers = without_outliers(as_collection(curves))
    marks: dict[int, dict[str, Floats]] = {}

    def search(row: int, count: int = count) -> PeriodSearch:
        series = Series.of(collection, row)
        random = series.random(random_state)
        found = search_periods(series.time, series.value, count, random, shortest, longest)
        marks[row] = _artefacts(series.time, _is_lat(collection, row))
        if len(collection) <= rows.MAX_DETAILED:
            return found
        none = np.empty(0)
        return replace(found, frequency=none, power=none, contrast=none, global_level=none)

    searches, reasons = rows.each_curve(search, len(collection), "periods")
    p_global = rows.column(searches, "p_global")
    artefacts = [
        _named(each.period, marks[row]) if each else "" for row, each in enumerate(searches)
    ]
    trials = int(np.isfinite(p_global).sum())
    p_finer, most = p_global.copy(), count
    if n_simulations is None and _needed(trials) > count:
        # With so few simulations, no peak could survive the trials.
        most = min(_needed(trials), _MOST_FOR_A_SAMPLE)
        best = np.flatnonzero((p_global * (count + 1) < 3.5) & (np.array(artefacts) == "")).tolist()
        finer, _ = rows.each_curve(lambda at: search(best[at], most), len(best), "best periods")
        p_finer[best] = rows.column(finer, "p_global")
    columns = {
        "period": rows.column(searches, "period") * u.day,
        "period_err": rows.column(searches, "period_err") * u.day,
        "contrast": rows.column(searches, "peak_contrast"),
        "p_local": rows.column(searches, "p_local"),
        "p_global": p_global,
        "p_sample": p_with_trials(p_finer, max(trials, 1)),
        "artefact": np.array(artefacts, dtype=str),
        "highest_peak": rows.column(searches, "highest_peak") * u.day,
        "n_simulations": rows.column(searches, "n_simulations", 0),
        "reason": np.array(reasons, dtype=str),
    }
    table, shown = rows.table_of(collection, columns), rows.detailed(searches)
    parts = {
        row: {"period": u.day / found.frequency, "power": found.power, "contrast": found.contrast}
        for row, found in shown.items()
    }
    tables = {"periodogram values": rows.stacked(collection, parts)} if parts else {}
    marked = {row: (found, marks[row]) for row, found in shown.items()}
    plots = rows.plots_of("periodogram", drawing.periodogram, rows.labels_of(collection), marked)
    headline = "period period_err p_local p_global artefact" + (" p_sample" if trials > 1 else "")
    plots = plots or drawing.histogram_of(table, "p_global", "Global p-value")
    return Result(
        title="Periods",
        lead=_lead(table),
        table=table,
        tables=tables,
        plots=plots,
        captions=rows.captioned([*tables, *plots], words.CAPTIONS),
        glossary=dict(words.GLOSSARY),
        notes=outliers + words.left_out(reasons) + _too_few(p_finer, trials, most),
        headline_columns=words.shown(table, headline),
        provenance=provenance_of(
            collection, words.PERIODS, n_simulations=count, random_state=random_state
        ),
    )


def _is_lat(curves: LightCurveCollection, row: int) -> bool:
    """By its band or, if that is unknown, by being in photon flux or having a TS."""
    sources = curves.source_columns()
    if "e_min" in sources and np.isfinite(e_min := np.asarray(sources["e_min"])[row]):
        return bool(20 <= e_min <= 2e4)
    own = slice(*curves.offsets[row : row + 2])
    has_ts = "ts" in curves.columns and np.isfinite(curves.columns["ts"][own]).any()
    return bool(has_ts or curves.quantity == "photon_flux")


def _artefacts(time: Floats, is_lat: bool) -> dict[str, Floats]:
    """The band of frequency in which each artefact shows, after any aliasing by the bins."""
    grid, bands = Grid.of(time), {}
    for name, period in {**(_LAT_ARTEFACTS if is_lat else {}), **_ARTEFACTS}.items():
        frequency, reach = 1 / period, max(0.5 / float(np.ptp(time)), _DRIFT / period)
        if grid.is_binned and period < 2 * grid.width:
            if period < grid.width * 1.2:  # The bins average it away.
                continue
            frequency, name = 1 / grid.width - frequency, f"{name} (alias)"
        bands[name] = np.array([frequency - reach, frequency + reach])
    return bands


def _named(period: float, bands: dict[str, Floats]) -> str:
    return next((name for name, (low, high) in bands.items() if low <= 1 / period <= high), "")


def _needed(trials: int) -> int:
    """The simulations after which a peak that one of them matched still survives the trials."""
    return round(2 * trials / rows.SIGNIFICANT)


def _too_few(p_global: Floats, trials: int, n_simulations: int) -> list[str]:
    at_floor = int(np.sum(p_global * (n_simulations + 1) < 1.5))
    if not at_floor or trials / (n_simulations + 1) <= rows.SIGNIFICANT:
        return []
    return [
        f"No simulation matched {rows.counted(at_floor, 'peak')}, but {n_simulations:,} are too "
        f"few for {trials:,} trials: use n_simulations={_needed(trials)}."
    ]


def _lead(table: QTable) -> str:
    if len(table) != 1:
        searched = np.count_nonzero(table["reason"] == "")
        is_own = table["artefact"] == ""
        alone, sample = (table[name] <= rows.SIGNIFICANT for name in ("p_global", "p_sample"))
        return (
            f"{np.count_nonzero(sample & is_own):,} of {searched:,} curves have a period that "
            f"survives the trials over the sample and is no known artefact; {alone.sum():,} reach "
            f"5% by themselves, where chance gives {rows.SIGNIFICANT * searched:.1f}."
        )
    row = table[0]
    if row["reason"]:
        return f"No period search: {row['reason']}."
    period, odds = (
        rows.rounded(row["period"], 4),
        rows.chance(row["p_global"], row["n_simulations"]),
    )
    if row["p_global"] > rows.SIGNIFICANT:
        return f"No period stands out from the red noise: the best, {period} d, has global {odds}."
    lead = f"A period of {period} +/- {rows.rounded(row['period_err'], 2)} d has global {odds}"
    return lead + (f", but is a known artefact ({row['artefact']})." if row["artefact"] else ".")
