"""Whether neighbouring exposures agree with each other.

A flare of one night shows in all its exposures. A blend or a cosmic ray comes and goes between
them, which averaging the night would hide.
"""

from functools import partial

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import Block, map_blocks
from astro_blazar.utils import Floats, row_dot

from .deviations import MIN_POINTS, Deviations

_LAGS = (1, 2, 4, 8, 32)
NAMES = (
    *(f"structure_{lag}" for lag in _LAGS),
    *("coherence", "coherence_weighted", "coherence_significance", "steps_chi2", "steps_tail"),
    *("night_chi2", "night_to_steps", "night_to_scatter", "night_when_bright"),
    *("peak_of_two", "peak_of_three", "peak_to_steps", "peak_alone", "trough_of_two", "tails"),
)
_SAME_NIGHT_DAYS = 0.3


def compute(curves: LightCurveCollection) -> dict[str, Floats]:
    """They need 4 measurements."""
    curves = curves.select_bins(curves.is_measurement())
    return map_blocks(curves, partial(_features, curves), NAMES, min_bins=MIN_POINTS)


def _features(curves: LightCurveCollection, block: Block) -> dict[str, Floats]:
    count, found = block.count, Deviations.of(curves, block)
    value, weight = block.pad(found.value, 0), found.weight
    spread = np.abs(value).sum(axis=1) / count + 0.01
    out = {}
    for lag in _LAGS:
        # One pair's worth of white noise keeps a curve shorter than the lag defined.
        total = np.abs(_steps(block, value, lag)).sum(axis=1) + np.sqrt(2) * spread
        out[f"structure_{lag}"] = np.log(total / (np.maximum(count - lag, 0) + 1) / spread)

    offset = block.pad(value - (value.sum(axis=1) / count)[:, None], 0)
    pull = (value - (row_dot(value, weight**2) / row_dot(weight, weight))[:, None]) * weight
    squares = offset**2
    variance = squares.sum(axis=1) / count + 1e-3
    steps = _steps(block, value, 1) ** 2 / 2
    step_pulls = steps * weight * np.roll(weight, 1, axis=1)
    step_variance, step_chi2 = (e.sum(axis=1) / (count - 1) + 1e-3 for e in (steps, step_pulls))

    time = block.take(curves.columns["time"], np.nan)
    in_night = np.diff(time, axis=1, prepend=np.nan) < _SAME_NIGHT_DAYS
    before = np.roll(value, 1, axis=1)
    is_bright = np.maximum(value, before) > 1.3 * np.sqrt(variance)[:, None]

    def mean_where(rows: Floats, terms: Floats, usual: Floats) -> Floats:
        """With no such pair, as in a survey of one exposure a night, it is the usual value."""
        return np.asarray((row_dot(rows * 1.0, terms) + usual / 2) / (rows.sum(axis=1) + 0.5))

    night_chi2 = mean_where(in_night, step_pulls, step_chi2)
    two, dip = np.minimum(value, before), np.maximum(value, before)
    three = np.minimum(two, np.roll(two, 1, axis=1))
    two[:, 0] = three[:, :2] = dip[:, 0] = 0
    of_two, of_three = block.highest(two), block.highest(three)
    return out | {
        "coherence": _memory(offset),
        "coherence_weighted": _memory(pull),
        "coherence_significance": np.arcsinh(_memory(pull) * np.sqrt(count)),
        "steps_chi2": np.log(step_chi2),
        "steps_tail": np.log(step_variance / (found.step_noise**2 + 1e-3)),
        "night_chi2": np.log(night_chi2),
        "night_to_steps": np.log(night_chi2 / step_chi2),
        "night_to_scatter": np.log(mean_where(in_night, steps, step_variance) / variance),
        "night_when_bright": np.log(mean_where(in_night & is_bright, step_pulls, step_chi2)),
        "peak_of_two": np.log(of_two * found.magnitudes + 0.03),
        "peak_of_three": np.log(of_three * found.magnitudes + 0.03),
        "peak_to_steps": np.arcsinh(of_three / np.sqrt(step_variance)),
        "peak_alone": np.arcsinh(block.highest(value) - of_two),
        "trough_of_two": np.log(0.03 - block.lowest(dip) * found.magnitudes),
        "tails": np.log(row_dot(squares, squares) / count / variance**2 + 0.1),
    }


def _steps(block: Block, value: Floats, lag: int) -> Floats:
    steps = np.zeros_like(value)
    np.subtract(value[:, lag:], value[:, :-lag], out=steps[:, lag:])
    return np.asarray(block.pad(steps, 0))


def _memory(offset: Floats) -> Floats:
    """The correlation of neighbours, stretched so that 0.9 and 0.99 lie apart."""
    correlation = row_dot(offset[:, 1:], offset[:, :-1]) / (row_dot(offset, offset) + 1e-6)
    return np.asarray(np.arctanh(0.999 * correlation))
