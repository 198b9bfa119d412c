"""How much a source varies, on what timescale, and with what period."""

import numpy as np

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.outliers import lone_outliers
from astro_blazar.stats.random_walk import fit_walk
from astro_blazar.stats.variance import f_var
from astro_blazar.tasks.variability.magnitudes import (
    MAGNITUDES_PER_LN,
    is_difference,
    medians,
    thinned,
)
from astro_blazar.utils import Floats, thread_map

#: A period is significant if red or white noise would give so good a fit less often than this.
FALSE_ALARM = 1e-3
MIN_PERIOD_POINTS = 20
_DOUBTFUL = (0.15, 0.9)
# A period raises the odds by no more than this, since a survey has daily and yearly cycles too.
_MOST_GAIN = 20
_MAX_PERIOD_POINTS = 3000
_SHORTEST_DAYS = 0.1
_LEAST_CYCLES = 2.5
_MAX_CYCLES = 100_000
_OVERSAMPLING = _CELLS_PER_CYCLE = 3
_PEAKS, _HARMONICS = 12, 3


def fractional_variability(curves: LightCurveCollection) -> Floats:
    """Fvar of the measurements in flux, even if they are given as magnitudes.

    A difference curve has none, since its mean flux is unknown.
    """
    curves = curves.select_bins(~lone_outliers(curves))
    flux, error = curves.columns["flux"], curves.columns["flux_err"]
    if curves.quantity == "magnitude":
        offset = flux - medians(curves, flux)[curves.curve_index]
        flux = np.exp(-np.clip(offset, -50, 50) / MAGNITUDES_PER_LN)
        error = flux * error / MAGNITUDES_PER_LN
    return np.where(is_difference(curves), np.nan, f_var(flux, error, curves.offsets).value)


def random_walks(curves: LightCurveCollection) -> tuple[Floats, Floats]:
    """The damping time in days, and the deviation at long lags in the curves' unit."""
    curves = curves.select_bins(~lone_outliers(curves))
    time, value, error = (curves.columns[name] for name in ("time", "flux", "flux_err"))
    walk = fit_walk(time, value, error, curves.offsets)
    return walk.tau, walk.sigma


def periods(magnitudes: LightCurveCollection) -> tuple[Floats, Floats]:
    """Each curve's best period in days, and its false-alarm probability.

    That compares two damped random walks, fitted with and without the wave. A walk with a short
    damping time is white noise, so one test serves for both kinds of noise.
    """
    curves = thinned(magnitudes, _MAX_PERIOD_POINTS)
    time, value, error = (curves.columns[name] for name in ("time", "flux", "flux_err"))
    error = np.nan_to_num(error)
    period, trials = np.full((2, len(curves)), np.nan)
    residual = value.copy()

    def search(row: int) -> None:
        own = slice(*curves.offsets[row : row + 2])
        span, shortest = np.ptp(time[own]), _shortest_period(time[own])
        if span > 2 * _LEAST_CYCLES * shortest:
            period[row], residual[own] = _best_wave(time[own], value[own], error[own], shortest)
            trials[row] = _OVERSAMPLING * span / shortest

    thread_map(search, np.flatnonzero(curves.lengths >= MIN_PERIOD_POINTS).tolist())
    with_wave, without = (
        fit_walk(time, each, error, curves.offsets).log_likelihood for each in (residual, value)
    )
    return period, np.minimum(trials * _chance(with_wave - without, curves.lengths), 1)


def with_periods(p_variable: Floats, magnitudes: LightCurveCollection) -> Floats:
    """Settle doubtful curves by a search for a period, which wrong error bars cannot mimic."""
    is_doubtful = (p_variable > _DOUBTFUL[0]) & (p_variable <= _DOUBTFUL[1])
    rows = np.flatnonzero(is_doubtful & (magnitudes.lengths >= MIN_PERIOD_POINTS))
    if not len(rows):
        return p_variable
    false_alarm = np.nan_to_num(periods(magnitudes[rows])[1], nan=1)
    gain = FALSE_ALARM / np.clip(false_alarm, FALSE_ALARM / _MOST_GAIN, FALSE_ALARM)
    odds, settled = gain * p_variable[rows] / (1 - p_variable[rows]), p_variable.copy()
    settled[rows] = odds / (1 + odds)
    return settled


def _chance(gain: Floats, points: np.ndarray) -> Floats:
    """How often noise gains so much log likelihood at one frequency: an F test."""
    from scipy.special import betainc

    # The mean and the walk take three degrees of freedom, and the wave two for each harmonic.
    freedom = np.maximum(points - 3 - 2 * _HARMONICS, 1)
    left = np.exp(-2 * np.maximum(gain, 0) / np.maximum(points - 1, 1))
    return np.asarray(betainc(freedom / 2, _HARMONICS, left))


def _shortest_period(time: Floats) -> float:
    span, steps = float(np.ptp(time)), np.diff(time)
    shortest = max(min(_SHORTEST_DAYS, 4 * span / len(time)), span / _MAX_CYCLES)
    # On an even grid, or with whole days for times, a period under two steps fits exactly as well
    # as a longer one.
    for step in (float(np.median(steps)), float(steps[steps > 0].min(initial=span)), 1.0):
        if 0 < step < span and abs(np.exp(2j * np.pi * (time - time[0]) / step).mean()) > 0.999:
            shortest = max(shortest, 2 * step)
    return shortest


def _candidates(time: Floats, weighted: Floats, shortest: float) -> tuple[Floats, Floats]:
    """The highest peaks of a plain FFT, at a tenth of a periodogram's cost, and steps from them."""
    from scipy import fft

    span, cell = np.ptp(time), shortest / _CELLS_PER_CYCLE
    size = fft.next_fast_len(int(_OVERSAMPLING * span / cell), real=True)
    gridded = np.zeros(size, dtype=np.float32)
    np.add.at(gridded, np.rint((time - time[0]) / cell).astype(int), weighted)
    first = int(np.ceil(_LEAST_CYCLES * size * cell / span))
    height = np.abs(fft.rfft(gridded)[first : size // _CELLS_PER_CYCLE + 1])
    beside = np.pad(height, 1)
    is_peak = (height >= beside[:-2]) & (height >= beside[2:]) & (height >= height.max() / 2)
    peaks = np.flatnonzero(is_peak)
    peaks = peaks[np.argsort(-height[peaks])[:_PEAKS]]
    return (first + peaks) / (size * cell), np.linspace(-0.8, 0.8, 9) / (size * cell)


def _best_wave(time: Floats, value: Floats, error: Floats, shortest: float) -> tuple[float, Floats]:
    """The period and residuals of the best fit with harmonics, which tell a period from aliases."""
    # No wave is exact, so the most precise points must not carry the fit alone.
    weight = np.hypot(error, 0.2 * value.std() + 1e-9) ** -2.0
    weight /= weight.sum()
    time, value = time - time.mean(), value - value @ weight
    peaks, steps = _candidates(time, value * weight / weight.max(), shortest)

    # The wave at a peak plus a step is the product of theirs, so each sum is a matrix product.
    at_peaks, at_steps = (_overtones(each, time, 2 * _HARMONICS) for each in (peaks, steps))
    window, signal = (
        ((at_peaks[:count] * each) @ at_steps[:count].transpose(0, 2, 1)).reshape(count, -1).T
        for each, count in ((weight, 2 * _HARMONICS + 1), (weight * value, _HARMONICS + 1))
    )
    order = np.arange(-_HARMONICS, _HARMONICS + 1)
    normal, target = _two_sided(window, order - order[:, None]), _two_sided(signal, -order)
    # A light penalty on overtones keeps half the frequency from winning with its second harmonic.
    penalty = np.where(order, 2e-6 + 0.006 * (np.abs(order) - 1) ** 2, 1e-6)
    fit = np.linalg.solve(normal + np.diag(penalty), target[:, :, None])[:, :, 0]
    best = int((fit * target.conj()).real.sum(axis=1).argmax())
    peak, step = divmod(best, len(steps))
    waves = at_peaks[: _HARMONICS + 1, peak] * at_steps[: _HARMONICS + 1, step]
    return 1 / (peaks[peak] + steps[step]), value - (fit[best] @ _two_sided(waves.T, order).T).real


def _overtones(frequency: Floats, time: Floats, highest: int) -> np.ndarray:
    """``exp(2 pi i k frequency time)``, for each k from 0, each frequency and each time."""
    waves = np.ones((highest + 1, len(frequency), len(time)), dtype=complex)
    waves[1] = np.exp(2j * np.pi * frequency[:, None] * time)
    for k in range(2, highest + 1):
        np.multiply(waves[k - 1], waves[1], out=waves[k])
    return waves


def _two_sided(columns: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The columns of these harmonics. A negative one is the conjugate of the positive."""
    chosen = columns[:, np.abs(order)]
    return np.where(order < 0, chosen.conj(), chosen)
