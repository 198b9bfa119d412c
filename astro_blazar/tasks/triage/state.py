"""What each source is doing now, from its own curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from astro_blazar.lightcurves import LightCurveCollection, log_flux
from astro_blazar.stats.blocks import bayesian_blocks
from astro_blazar.stats.variance import f_var
from astro_blazar.tasks.forecasting.thresholds import MIN_DETECTIONS
from astro_blazar.tasks.triage.sources import cells_at, last_of
from astro_blazar.utils import Bools, Floats, Texts, ratio

RECENT_BINS = 100
TREND_BINS = 4
TREND_SIGMAS = 2
OUTBURST_SIGMAS = 3
#: A curve that shows no step, or has few detections, is active from this many times its mean.
ACTIVE_FACTOR = 2
_MIN_BINS = 3


@dataclass(frozen=True)
class States:
    """The flare state of each curve."""

    state: Texts
    """``rising``, ``peak``, ``decaying``, ``quiet``, or "" with too few bins."""
    doubling_time: Floats
    """In days, while rising or decaying. A negative time is one of halving."""
    percentile: Floats
    """Of the last good bin among the source's detections, if it is one."""
    f_var: Floats
    """NaN unless the scatter exceeds the errors."""

    @classmethod
    def of(cls, curves: LightCurveCollection, known_mean: Floats | float = np.nan) -> Self:
        """A source is active while its last Bayesian block, or clearly its last bin, is high.

        High is above its mean detection, or above ``known_mean`` for a curve too short to have one.
        The newest bins then say which way it is going. A limit counts as a faint flux with a wide
        error, so a loose one is no flare.
        """
        good, detected = curves.is_good(), curves.is_detection()
        flux, owner = curves.columns["flux"][detected], curves.curve_index[detected]
        count, last = curves.count(detected), last_of(curves, good)
        newest = cells_at(curves.columns["flux"], last)
        percentile = 100 * ratio(np.bincount(owner, flux <= newest[owner], len(curves)), count)
        percentile[last != last_of(curves, detected)] = np.nan
        measured = np.where(curves.is_measurement(), curves.columns["flux"], np.nan)
        scatter = f_var(measured, curves.columns["flux_err"], curves.offsets).value

        recent = curves.select_bins(_last_bins(curves, good, RECENT_BINS))
        ln_flux, relative_error = log_flux(recent)
        recent_flux = np.exp(ln_flux)
        usual = ratio(np.bincount(owner, flux, len(curves)), count, np.inf)
        # The few detections of a new source are the flare itself.
        level = ratio(np.bincount(recent.curve_index, ln_flux, len(curves)), recent.lengths)
        is_new = (count > 0) & (count < MIN_DETECTIONS)
        usual[is_new] = np.fmin(usual, ACTIVE_FACTOR * np.exp(level))[is_new]
        usual = np.where((count > 0) & np.isfinite(known_mean), known_mean, usual)

        blocks = bayesian_blocks(recent_flux, recent_flux * relative_error, recent.offsets)
        n_blocks = np.diff(blocks.offsets)
        present = cells_at(blocks.level, np.where(n_blocks > 0, blocks.offsets[1:] - 1, -1))
        is_active = present > np.where(n_blocks > 1, 1, ACTIVE_FACTOR) * usual
        error = cells_at(curves.columns["flux_err"], last)
        is_active |= np.isfinite(percentile) & (newest > usual + OUTBURST_SIGMAS * error)
        doubling = _doubling_times(recent, recent_flux, recent_flux * relative_error)
        state = np.select(
            [recent.lengths < _MIN_BINS, ~is_active, doubling > 0, doubling < 0],
            ["", "quiet", "rising", "decaying"],
            "peak",
        )
        doubling[~np.isin(state, ("rising", "decaying"))] = np.nan
        return cls(state, doubling, percentile, np.where(scatter > 0, scatter, np.nan))


def _last_bins(curves: LightCurveCollection, mask: Bools, count: int) -> Bools:
    seen = np.append(0, mask.cumsum())
    return np.asarray(mask & (seen[curves.offsets[1:]][curves.curve_index] - seen[1:] < count))


def _doubling_times(curves: LightCurveCollection, flux: Floats, error: Floats) -> Floats:
    """From the nearest of the last bins that differs significantly from the newest, or NaN."""
    at = curves.offsets[1:, None] - 1 - np.arange(TREND_BINS)
    at[at < curves.offsets[:-1, None]] = -1
    flux, error, time = (
        cells_at(values, at.ravel()).reshape(at.shape)
        for values in (flux, error, curves.columns["time"])
    )
    # Column k compares the newest bin with the one k + 1 before it.
    sigmas = (flux[:, :1] - flux[:, 1:]) / np.hypot(error[:, :1], error[:, 1:])
    steps = np.sign(flux[:, :-1] - flux[:, 1:])
    is_clear = np.abs(sigmas) >= TREND_SIGMAS
    # A trend must not go against the last step, and the longest must hold at every step.
    is_clear &= sigmas[:, :1] * np.sign(sigmas) > -1
    is_clear[:, -1] &= (steps == steps[:, :1]).all(axis=1)
    start, rows = is_clear.argmax(axis=1) + 1, np.arange(len(at))
    doubling = ratio(time[:, 0] - time[rows, start], np.log2(flux[:, 0] / flux[rows, start]))
    return np.where(is_clear.any(axis=1), doubling, np.nan)
