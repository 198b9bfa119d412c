"""Flares: when they were, how bright, and how fast."""

from __future__ import annotations

from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import QTable

from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, format_date, provenance_of
from astro_blazar.stats.blocks import Blocks, Flares, bayesian_blocks, hop_flares
from astro_blazar.stats.flare_shapes import Shapes, doubling_times, fit_shapes
from astro_blazar.stats.ragged import sums
from astro_blazar.tasks.analysis import flare_plots, rows, words
from astro_blazar.tasks.analysis.points import LN_FLUX_PER_MAG, Points, in_flux, mean_magnitudes
from astro_blazar.utils import Bools, Floats, Ints, check_range, ratio

MIN_POINTS = 3
#: A flare's highest block lies at least this many of its errors above the mean.
_LEAST_HEIGHT = 3.0
#: A step longer than this many mean steps is a gap, which counts for no time.
_GAP_STEPS = 10.0


def find_flares(curves: CurvesLike, fit: bool = True, *, p0: float = 0.05) -> Result:
    """Find flares, as groups of Bayesian blocks above a curve's mean flux.

    Each curve is divided into constant blocks (Scargle et al. 2013). A block above the mean joins
    its higher neighbour, so that each peak gathers one flare (the HOP algorithm, as in Meyer,
    Scargle & Blandford 2019). A peak must hold a measurement, and lie three errors above the mean.
    Errors are taken as Gaussian. Limits count as faint fluxes, and magnitudes are analysed as flux.

    Parameters
    ----------
    curves : collection, curve, table or path
    fit : bool
        Fit ``base + height / (exp((t0 - t) / rise) + exp((t - t0) / decay))`` (Abdo et al. 2010)
        to each flare, or the same with a pointed top if that fits better.
    p0 : float
        The false-alarm probability that sets the penalty for a block.

    Returns
    -------
    Result
        A row a flare: ``start``, ``peak`` and ``end``; ``peak_flux``, the level of its highest
        block; ``fluence``; ``doubling_time``; and with ``fit`` the e-folding ``rise_time`` and
        ``decay_time``, which are NaN where their errors would exceed them. ``tables["sources"]``
        has a row a curve, with its ``duty_cycle`` or the ``reason`` why it was not searched, and
        ``tables["blocks"]`` has the blocks.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> flares = ab.find_flares(example_curves(2)[1])
    >>> bool((flares["start"] < flares["peak"]).all()), len(flares.tables["sources"])
    (True, 1)
    """
    check_range("p0", p0, 1e-12, 1)
    curves = as_collection(curves)
    points = Points.with_limits(in_flux(curves))
    reasons = _reasons(points)
    points = points.where((reasons == "")[points.curve])
    blocks = bayesian_blocks(points.value, points.error, points.offsets, p0=p0)
    mean = ratio(sums(blocks.level * (blocks.stop - blocks.first), blocks.offsets), points.counts)
    flares = _significant(hop_flares(blocks, mean), blocks, mean, points)
    first, stop = blocks.first[flares.first], blocks.stop[flares.last]
    start, end = blocks.edges(points.time)
    before, after, follows_gap = _reaches(points)
    exposure = before + after
    watched = sums(exposure, np.append(blocks.first, len(exposure)))
    doubling = _doubling_times(points)
    level, level_err = _as_given(curves, blocks)
    top = _brightest(points, blocks, flares)

    columns = {
        "start": rows.as_times((points.time - before)[first], curves),
        "peak": rows.as_times(points.time[top], curves),
        "end": rows.as_times((points.time + after)[stop - 1], curves),
        "peak_flux": level[flares.peak],
        "peak_flux_err": level_err[flares.peak],
        "fluence": _fluence(curves, _over(flares, blocks.level * watched)),
        **_shortest(*doubling, np.maximum(first - 1, points.offsets[flares.curve]), stop),
        "complete": ~follows_gap[first] & ~follows_gap[stop],
    }
    shapes = None
    if fit:
        windows = _windows(blocks, flares, top, points.offsets)
        shapes = fit_shapes(points.time, points.value, points.error, windows[0], top, windows[1])
        columns |= _time_scales(shapes)
    table = rows.table_of(curves, columns, flares.curve)

    flaring = np.bincount(flares.curve, _over(flares, watched), len(curves))
    sources = {
        "n_flares": np.bincount(flares.curve, minlength=len(curves)),
        "duty_cycle": ratio(flaring, sums(exposure, points.offsets)),
        **_shortest(*doubling, points.offsets[:-1], points.offsets[1:]),
        **_fastest_change(points, doubling[0], curves),
        "reason": reasons,
    }
    size = len(level) + 1
    turns = np.bincount(flares.first, minlength=size) - np.bincount(flares.last + 1, minlength=size)
    steps = {
        "start": rows.as_times(start, curves),
        "end": rows.as_times(end, curves),
        "flux": level,
        "flux_err": level_err,
        "n_points": blocks.stop - blocks.first,
        "in_flare": np.cumsum(turns)[:-1] > 0,
    }
    tables = {
        "sources": rows.table_of(curves, sources),
        "blocks": rows.table_of(curves, steps, blocks.curve),
    }
    plots = flare_plots.plots(curves, table, tables, blocks, flares, shapes)
    return Result(
        title="Flares",
        lead=_lead(table, tables["sources"]),
        table=table,
        tables=tables,
        plots=plots,
        captions=rows.captioned([*tables, *plots], words.CAPTIONS),
        glossary=dict(words.GLOSSARY),
        notes=words.left_out(reasons, 'tables["sources"]'),
        headline_columns=(
            *words.NAMES,
            "start",
            "peak",
            "end",
            "peak_flux",
            "rise_time",
            "decay_time",
        ),
        provenance=provenance_of(curves, words.FLARES, p0=p0),
    )


def _reasons(points: Points) -> Any:
    count = sums(~points.is_limit, points.offsets).astype(int)
    reasons = np.full(len(count), "", dtype=object)
    reasons[points.spans() == 0] = "all points have the same time"
    reasons[sums(np.isnan(points.error), points.offsets) > 0] = "the points have no errors"
    for few in range(MIN_POINTS):
        reasons[count == few] = f"expected {MIN_POINTS} or more measurements, found {few}"
    return reasons.astype(str)


def _significant(flares: Flares, blocks: Blocks, mean: Floats, points: Points) -> Flares:
    measured = sums(~points.is_limit, np.append(blocks.first, len(points.time)))
    is_high = blocks.level - mean[blocks.curve] > _LEAST_HEIGHT * blocks.level_err
    kept = (is_high & (measured > 0))[flares.peak]
    return Flares(flares.curve[kept], flares.first[kept], flares.peak[kept], flares.last[kept])


def _over(flares: Flares, of_blocks: Floats) -> Floats:
    """Each flare's sum over its blocks."""
    bounds = np.column_stack([flares.first, flares.last + 1]).ravel()
    return np.asarray(np.add.reduceat(np.append(of_blocks, 0), bounds)[::2])


def _reaches(points: Points) -> tuple[Floats, Floats, Bools]:
    """How long before and after itself each point stands for, and whether it follows a gap.

    That is halfway to its neighbours, but not far into a gap. A curve's ends count as gaps.
    """
    usual = np.append(ratio(points.spans(), points.counts - 1)[points.curve], 0)
    steps = np.diff(points.time, prepend=0, append=0)
    follows_gap = steps > _GAP_STEPS * usual
    steps = np.where(follows_gap, usual, steps)
    steps[points.offsets], follows_gap[points.offsets] = 0, True
    return steps[:-1] / 2, steps[1:] / 2, follows_gap


def _brightest(points: Points, blocks: Blocks, flares: Flares) -> Ints:
    """The point of each flare's highest block that is most surely bright."""
    floor = np.where(points.is_limit, -np.inf, points.value - points.error)
    spans = zip(blocks.first[flares.peak], blocks.stop[flares.peak], strict=True)
    return np.array([first + floor[first:stop].argmax() for first, stop in spans], dtype=int)


def _windows(blocks: Blocks, flares: Flares, top: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """The points to fit: a flare's own, and its wings down to the valley on either side."""
    first, stop = blocks.first[flares.first].copy(), blocks.stop[flares.last].copy()
    reach = np.maximum(2 * (stop - first), 6)
    for row, curve in enumerate(flares.curve):
        low, high = flares.first[row], flares.last[row]
        while low > blocks.offsets[curve] and blocks.level[low - 1] < blocks.level[low]:
            low -= 1
        while high + 1 < blocks.offsets[curve + 1] and blocks.level[high + 1] < blocks.level[high]:
            high += 1
        first[row] = max(blocks.first[low], first[row] - reach[row])
        stop[row] = min(blocks.stop[high], stop[row] + reach[row])
    # A spike between two other flares still needs enough points for a profile.
    first = np.maximum(np.minimum(first, top - 3), offsets[flares.curve])
    return first, np.minimum(np.maximum(stop, top + 4), offsets[flares.curve + 1])


def _time_scales(shapes: Shapes) -> dict[str, Any]:
    columns = {}
    for name, time, error in (
        ("rise_time", shapes.rise, shapes.rise_err),
        ("decay_time", shapes.decay, shapes.decay_err),
    ):
        columns[name] = np.where(error < time, time, np.nan) * u.day
        columns[f"{name}_err"] = np.where(error < time, error, np.nan) * u.day
    return columns | {"reduced_chi2": shapes.reduced_chi2}


def _doubling_times(points: Points) -> tuple[Floats, Floats]:
    is_flux = ~points.is_limit & ~points.are_differences()[points.curve]
    return doubling_times(points.time, points.value * is_flux, points.error, points.offsets)


def _shortest(doubling: Floats, error: Floats, first: Ints, stop: Ints) -> dict[str, u.Quantity]:
    """The shortest doubling time in each stretch of points."""
    found = np.full((2, len(first)), np.nan)
    known = np.flatnonzero(np.isfinite(doubling))
    low, high = np.searchsorted(known, first), np.searchsorted(known, stop)
    for row in np.flatnonzero(high > low):
        inside = known[low[row] : high[row]]
        best = inside[doubling[inside].argmin()]
        found[:, row] = doubling[best], error[best]
    return {"doubling_time": found[0] * u.day, "doubling_time_err": found[1] * u.day}


def _fastest_change(
    points: Points, doubling: Floats, curves: LightCurveCollection
) -> dict[str, Any]:
    """When each curve's shortest doubling time began, and the flux ratio that it rests on."""
    known = np.flatnonzero(np.isfinite(doubling))
    known = known[np.argsort(doubling[known], kind="stable")]
    rows_with, first = np.unique(points.curve[known], return_index=True)
    time, factor = np.full((2, len(curves)), np.nan)
    at = known[first]
    time[rows_with], factor[rows_with] = points.time[at], points.value[at + 1] / points.value[at]
    return {"doubling_mjd": time, "doubling_ratio": factor}


def _as_given(curves: LightCurveCollection, blocks: Blocks) -> tuple[u.Quantity, u.Quantity]:
    """The blocks' levels and errors in the unit of the curves."""
    if curves.quantity != "magnitude":
        return blocks.level * curves.unit, blocks.level_err * curves.unit
    level = np.where(blocks.level > 0, blocks.level, np.nan)
    magnitude = mean_magnitudes(curves)[blocks.curve] + np.log(level) / LN_FLUX_PER_MAG
    return magnitude * u.mag, -blocks.level_err / level / LN_FLUX_PER_MAG * u.mag


def _fluence(curves: LightCurveCollection, flux_days: Floats) -> u.Quantity:
    """Magnitudes have no zero point, so theirs is in days at the mean magnitude."""
    if curves.quantity in ("magnitude", "unitless"):
        return flux_days * u.day
    return (flux_days * u.day).to(u.s) * curves.unit


def _lead(flares: QTable, sources: QTable) -> str:
    if len(sources) != 1:
        flaring = np.count_nonzero(sources["n_flares"])
        return f"{rows.counted(len(flares), 'flare')} in {flaring:,} of {len(sources):,} curves."
    source = sources[0]
    if source["reason"]:
        return f"No flare search: {source['reason']}."
    if not len(flares):
        return "No flare stands above the mean flux."
    peaks = flares["peak_flux"].value
    brightest = flares["peak"][
        peaks.argmin() if flares["peak_flux"].unit == u.mag else peaks.argmax()
    ]
    lead = (
        f"{rows.counted(len(flares), 'flare')}, over {source['duty_cycle']:.0%} of the time "
        f"observed; the brightest peaked at MJD {format_date(brightest.mjd)}"
    )
    if np.isfinite(source["doubling_time"]):
        error, factor = source["doubling_time_err"], source["doubling_ratio"]
        lead += ". The shortest doubling time is {} +/- {} d, ".format(
            *rows.to_precision(error, source["doubling_time"], error)
        )
        lead += (
            f"from a {'rise' if factor > 1 else 'fall'} of {abs(factor - 1):.0%} between two "
            f"points at MJD {format_date(source['doubling_mjd'])}"
        )
    return f"{lead}."
