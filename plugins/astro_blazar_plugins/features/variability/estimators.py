"""The eight estimators of Faisst et al. 2019, as Sokolovsky et al. 2017 define them.

For N values m in time order, with errors s and weights w = 1 / s^2:

``chi2``             sum(w (m - weighted mean)^2) / (N - 1)
``weighted_std``     sqrt(sum(w) sum(w (m - weighted mean)^2) / (sum(w)^2 - sum(w^2)))
``mad``              median(abs(m - median))
``iqr``              the median of the values above the median, less that of the others
``roms``             sum(abs(m - median) / s) / (N - 1)
``excess_variance``  sum((m - mean)^2 - s^2) / (N mean^2), or zero if that is negative
``peak_to_peak``     (max(m - s) - min(m + s)) / (max(m - s) + min(m + s))
``inverse_eta``      sum((m - mean)^2) / sum((m[i + 1] - m[i])^2)
"""

from functools import partial

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import Block, map_blocks
from astro_blazar.stats import excess_variance, inverse_eta
from astro_blazar.utils import Floats, row_dot

NAMES = (
    *("chi2", "weighted_std", "mad", "iqr", "roms"),
    *("excess_variance", "peak_to_peak", "inverse_eta"),
)
MIN_POINTS = 3
# The steps are so quick that in smaller blocks the threads mostly wait for each other.
_BLOCK_BINS = 3 * 2**16


def compute(curves: LightCurveCollection) -> dict[str, Floats]:
    """They need 3 measurements. Those that use errors are NaN for a curve that lacks any."""
    curves = curves.select_bins(curves.is_measurement())
    formula = partial(_estimators, curves.columns["flux"], curves.columns["flux_err"])
    return map_blocks(curves, formula, NAMES, min_bins=MIN_POINTS, block_bins=_BLOCK_BINS)


def _estimators(all_values: Floats, all_errors: Floats, block: Block) -> dict[str, Floats]:
    count, ones = block.count, np.ones(block.width)
    value, error = block.take(all_values, 0), block.take(all_errors, 0)
    mean = (value @ ones) / count
    noise = row_dot(error, error)
    highest = block.highest(work := value - error)
    lowest = block.lowest(np.add(value, error, out=work))

    offset = block.pad(np.subtract(value, mean[:, None], out=work), 0)
    squares = row_dot(offset, offset)
    steps = np.empty_like(value)
    np.subtract(value.ravel()[1:], value.ravel()[:-1], out=steps.ravel()[1:])
    steps[:, 0] = 0
    step_squares = row_dot(block.pad(steps, 0), steps)

    inverse = block.pad(np.reciprocal(error, out=error), 0)
    weight = np.square(inverse, out=steps)
    total, total_squares = weight @ ones, row_dot(weight, weight)
    offset -= (row_dot(weight, offset) / total)[:, None]
    pulls = np.multiply(offset, inverse, out=work)
    chi2 = row_dot(pulls, pulls)

    np.copyto(work, value)
    median = block.median(ordered := work)
    iqr = _half_medians_apart(block, ordered, median)
    distance = np.abs(np.subtract(value, median[:, None], out=value), out=value)
    return {
        "chi2": chi2 / (count - 1),
        "weighted_std": np.sqrt(total * chi2 / (total**2 - total_squares)),
        "iqr": iqr,
        "roms": row_dot(distance, inverse) / (count - 1),
        "mad": block.median_distance(ordered, median),
        "excess_variance": np.maximum(excess_variance(squares / count, noise / count, mean), 0),
        "peak_to_peak": (highest - lowest) / (highest + lowest),
        "inverse_eta": inverse_eta(squares, step_squares),
    }


def _half_medians_apart(block: Block, ordered: Floats, median: Floats) -> Floats:
    """Values equal to the median belong to the lower half."""
    lower = (block.count + 1) // 2
    if (block.at(ordered, lower) == median).any():
        first_above = (ordered > median[:, None]).argmax(axis=1)
        lower = np.where(first_above > 0, first_above, block.count)
    last = block.count - 1
    return block.middle(ordered, np.minimum(lower, last) + last) - block.middle(ordered, lower - 1)
