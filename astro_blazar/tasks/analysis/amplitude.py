"""How much a source varies, on what time scale, and in what way."""

from __future__ import annotations

from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import QTable

from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, provenance_of
from astro_blazar.stats.flux_index import MIN_POINTS as MIN_INDEX_POINTS
from astro_blazar.stats.flux_index import index_slope
from astro_blazar.stats.lognormal import lognormal_odds
from astro_blazar.stats.ragged import sums
from astro_blazar.stats.random_walk import WalkFit, fit_walk, walk_intervals
from astro_blazar.stats.structure import structure_function
from astro_blazar.stats.variance import constancy, f_var
from astro_blazar.tasks.analysis import plots as drawing
from astro_blazar.tasks.analysis import rows, words
from astro_blazar.tasks.analysis.points import LN_FLUX_PER_MAG, Points, in_flux, without_outliers
from astro_blazar.utils import Bools, Floats

MIN_WALK_POINTS = 8
#: A damping time is measured only in a curve this many times as long (Kozlowski 2017).
SPANS_PER_TAU = 10
#: The log likelihood ratio that decides between the two distributions.
_DECISIVE = 3.0
#: A flux of under this many errors says little about its logarithm.
_LEAST_SIGNAL_TO_NOISE = 3.0
#: A damping time is measured only if this share of the steps are shorter.
_LEAST_SHORT_STEPS = 0.1
#: With more limits or weak points than this share, the rest are no fair sample.
_MOST_WEAK = 0.2


def measure_variability(curves: CurvesLike) -> Result:
    """Measure the amplitude and time scale of each curve's variability.

    ``f_var = sqrt(variance - <error^2>) / mean`` is that of Vaughan et al. 2003, and is of the
    flux even if magnitudes are given. The damped random walk (Kelly et al. 2009) has the
    covariance ``sigma^2 exp(-|dt| / tau)``, and is fitted to the values as given, by maximum
    likelihood with the mean integrated out. Only measurements count: if over a fifth of the
    bins are limits, the figures describe the brighter states, and Fvar is given no upper limit.

    Parameters
    ----------
    curves : collection, curve, table or path

    Returns
    -------
    Result
        A row a curve.

        - ``f_var`` and ``f_var_err``. Unless the curve varies at 95% confidence, ``f_var_ul`` has
          the upper limit to quote. ``f_var`` is zero if the errors explain all of the scatter.
        - ``drw_tau`` and ``drw_sigma`` with 68% intervals. ``drw_note`` says where the curve is
          too short or too sparse to bound them.
        - ``distribution``: ``normal`` or ``log-normal``, if a walk in the flux or in its logarithm
          is 20 times likelier, by ``ln_lognormal_odds``.
        - For curves with a free photon index, ``index_slope``: its change for a factor of ten in
          flux, allowing for their correlated errors.

        ``tables["structure function"]`` has the rms change over each octave of lag.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> found = ab.measure_variability(example_curves(2))
    >>> found["f_var"].round(1).tolist()
    [0.3, 0.7]
    """
    curves, outliers = without_outliers(as_collection(curves))
    points = Points.measured(curves)
    is_magnitude = curves.quantity == "magnitude"
    as_flux = in_flux(curves)
    fluxes = Points.measured(as_flux) if is_magnitude else points
    amplitude = f_var(fluxes.value, fluxes.error, fluxes.offsets)
    p_constant = constancy(points.value, points.error, points.offsets)
    is_steady = p_constant > rows.SIGNIFICANT
    with_limits = Points.with_limits(as_flux)
    n_limits = with_limits.counts - points.counts
    has_many_limits = n_limits > _MOST_WEAK * (points.counts + n_limits)
    # Measurements that are only the upward swings scatter less than their errors, steady or not.
    is_hidden = has_many_limits & (is_steady | (amplitude.value == 0))
    for values in (*amplitude, p_constant):
        values[is_hidden] = np.nan
    is_difference = fluxes.are_differences()
    for values in amplitude:
        values[is_difference] = np.nan
    can_fit = (points.counts >= MIN_WALK_POINTS) & (points.spans() > 0) & ~is_steady
    can_fit &= sums(np.diff(points.value, prepend=np.nan) != 0, points.offsets) > 1
    fitted = points.where(can_fit[points.curve])
    walk = fit_walk(fitted.time, fitted.value, fitted.error, fitted.offsets)
    taus, sigmas = walk_intervals(fitted.time, fitted.value, fitted.error, fitted.offsets, walk)
    odds = _lognormal_odds(points, with_limits, walk, can_fit & ~is_difference, is_magnitude)
    steps = np.diff(points.time, prepend=np.nan)
    n_short = sums((steps > 0) & (steps < walk.tau[points.curve]), points.offsets)
    is_sparse = (taus[0] == 0) | (can_fit & (n_short < _LEAST_SHORT_STEPS * points.counts))
    is_short = (SPANS_PER_TAU * walk.tau > points.spans()) | np.isinf(taus[1])
    columns = {
        "n_points": points.counts,
        "n_limits": n_limits,
        "f_var": amplitude.value,
        "f_var_err": amplitude.error,
        "f_var_ul": np.where(is_steady | (amplitude.value == 0), amplitude.limit, np.nan),
        "p_constant": p_constant,
        "drw_tau": walk.tau * u.day,
        "drw_tau_lo68": taus[0] * u.day,
        "drw_tau_hi68": taus[1] * u.day,
        "drw_sigma": walk.sigma * curves.unit,
        "drw_sigma_lo68": sigmas[0] * curves.unit,
        "drw_sigma_hi68": sigmas[1] * curves.unit,
        "drw_note": np.select([is_sparse, is_short], ["too sparse", "too short"], ""),
        "distribution": np.select(
            [odds > _DECISIVE, odds < -_DECISIVE], ["log-normal", "normal"], ""
        ),
        "ln_lognormal_odds": odds,
        **_index_columns(curves),
        "reason": _reasons(points, amplitude.value, is_hidden, is_difference, is_steady, can_fit),
    }
    table = rows.table_of(curves, columns)
    changes = structure_function(points.time, points.value, points.error, points.offsets)
    parts = {
        "lag": changes.lag * u.day,
        "rms_change": changes.value * curves.unit,
        "noise": changes.noise * curves.unit,
        "pairs": changes.pairs,
    }
    tables = {"structure function": rows.table_of(curves, parts, changes.curve)}
    shown = rows.detailed(range(len(curves)))
    found = {
        row: (curves[row], table[[row]], tables["structure function"][changes.curve == row])
        for row in shown
        if row in changes.curve
    }
    plots = rows.plots_of("amplitude", drawing.amplitude, rows.labels_of(curves), found)
    plots = plots or drawing.histogram_of(table, "f_var", "Fractional variability")
    return Result(
        title="Amplitude and time scale",
        lead=_lead(table),
        table=table,
        tables=tables,
        plots=plots,
        captions=rows.captioned([*tables, *plots], words.CAPTIONS),
        glossary=dict(words.GLOSSARY),
        notes=[*outliers, words.MANY_LIMITS] if has_many_limits.any() else outliers,
        headline_columns=words.shown(
            table, "f_var f_var_err f_var_ul drw_tau drw_sigma drw_note distribution index_slope"
        ),
        provenance=provenance_of(
            curves, words.AMPLITUDE + (words.FLUX_INDEX if "index_slope" in columns else ())
        ),
    )


def _reasons(
    points: Points,
    amplitude: Floats,
    is_hidden: Bools,
    is_difference: Bools,
    is_steady: Bools,
    can_fit: Bools,
) -> Any:
    cases = {
        "under two measurements": points.counts < 2,
        "no Fvar, since the points have no errors": sums(np.isnan(points.error), points.offsets)
        > 0,
        "no Fvar, since too many bins are limits": is_hidden,
        "no Fvar, since the fluxes go below zero; add the reference flux": is_difference,
        "no Fvar, since the mean flux is not positive": np.isnan(amplitude),
        "no random walk, since the errors explain the scatter": is_steady,
        f"no random walk, which takes {MIN_WALK_POINTS} measurements at different times": ~can_fit,
    }
    return np.select(list(cases.values()), list(cases), "")


def _lognormal_odds(
    measured: Points, fluxes: Points, walk: WalkFit, can_fit: Bools, is_magnitude: bool
) -> Floats:
    """The odds of each curve, or NaN where too many of its fluxes are weak or limits."""
    is_weak = fluxes.value <= _LEAST_SIGNAL_TO_NOISE * np.nan_to_num(fluxes.error)
    is_known = can_fit & (
        sums(is_weak | fluxes.is_limit, fluxes.offsets) < _MOST_WEAK * fluxes.counts
    )
    is_known &= sums((fluxes.value <= 0) & np.isnan(fluxes.error), fluxes.offsets) == 0
    given = measured if is_magnitude else fluxes
    given = given.where(is_known[given.curve])
    value, error = given.value, given.error
    if is_magnitude:
        size, zero = -LN_FLUX_PER_MAG, walk.mean[given.curve]
        value, error = size * (zero - value), size * error
        likelihood = walk.log_likelihood - (given.counts - 1) * np.log(size)
        walk = WalkFit(walk.tau, size * walk.sigma, 0 * walk.mean, likelihood)
    elif given.is_limit.any():
        # Without its limits, any curve has too few faint points to be normal.
        has_limits = sums(given.is_limit, given.offsets) > 0
        some = given.where(has_limits[given.curve])
        again = fit_walk(some.time, some.value, some.error, some.offsets)
        walk = WalkFit(*np.where(has_limits, again, walk))
    walk = WalkFit(*np.where(is_known, walk, np.nan))
    return lognormal_odds(given.time, value, error, given.offsets, walk, is_log=is_magnitude)


def _index_columns(curves: LightCurveCollection) -> dict[str, Floats]:
    if not {"photon_index", "photon_index_err"} <= set(curves.columns):
        return {}
    names = "flux", "photon_index", "photon_index_err"
    free = curves.select_bins(drawing.has_free_index(curves.is_detection(), curves.columns))
    found = np.full((3, len(curves)), np.nan)
    for row in np.flatnonzero(free.lengths >= MIN_INDEX_POINTS):
        own = slice(*free.offsets[row : row + 2])
        found[:, row] = index_slope(*(free.columns[name][own] for name in names))
    return dict(zip(("index_slope", "index_slope_err", "index_slope_plain"), found, strict=True))


def _lead(table: QTable) -> str:
    if len(table) != 1:
        varying = table["f_var"][table["p_constant"] <= rows.SIGNIFICANT]
        tested = np.count_nonzero(np.isfinite(table["p_constant"]))
        known = varying[np.isfinite(varying)]
        median = f", with a median Fvar of {np.median(known):.2f}" if len(known) else ""
        return f"{len(varying):,} of {tested:,} tested curves vary beyond their errors{median}."
    row = table[0]
    if np.isfinite(row["f_var_ul"]):
        return f"No variability beyond the errors: Fvar is under {row['f_var_ul']:.2g} (95%)."
    if np.isfinite(row["f_var"]):
        parts = [
            "Fvar is {} +/- {}".format(
                *rows.to_precision(row["f_var_err"], row["f_var"], row["f_var_err"])
            )
        ]
    else:
        parts = [f"There is {row['reason']}" if row["n_points"] > 1 else "Too few measurements"]
    if row["drw_note"]:
        parts.append(f"the curve is {row['drw_note']} to bound a damping time")
    elif np.isfinite(row["drw_tau"]):
        tau, low, high = (rows.rounded(row[f"drw_tau{end}"]) for end in ("", "_lo68", "_hi68"))
        parts.append(f"the damping time is {tau} d ({low} to {high})")
    if row["distribution"]:
        other = "normal" if row["distribution"] == "log-normal" else "log-normal"
        parts.append(f"the flux is {row['distribution']} rather than {other}")
    if "index_slope" in table.colnames and np.isfinite(row["index_slope"]):
        parts.append(
            f"the photon index changes by {row['index_slope']:+.2f} +/- "
            f"{row['index_slope_err']:.2f} for a factor of ten in flux"
        )
    return "; ".join(parts) + "."
