"""The two parametric estimators of Faisst et al. 2019, with an assumed kernel.

The covariance is ``variance * exp(-dt^2 / (2 length^2))`` plus the squared errors, about the
weighted mean. Both numbers maximise the marginal likelihood over a grid.
"""

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import Block, average_runs, map_blocks
from astro_blazar.utils import Floats

MIN_POINTS = 3
#: The cost grows as the cube of the points, so longer curves are averaged down to this many.
MAX_POINTS = 40
LENGTHS_PER_SPAN = np.geomspace(0.01, 2, 14)
_VARIANCES_PER_SCATTER = np.geomspace(1e-4, 1e2, 91)


def compute(curves: LightCurveCollection) -> dict[str, Floats]:
    """``gp_variance`` in the flux unit squared and ``gp_length`` in days, from 3 points up."""
    curves = curves.select_bins(curves.is_measurement() & (curves.columns["flux_err"] > 0))
    position = np.arange(curves.offsets[-1]) - curves.offsets[curves.curve_index]
    run = position * MAX_POINTS // curves.lengths[curves.curve_index]
    curves = average_runs(curves, np.diff(run, prepend=-1) != 0)

    def formula(block: Block) -> dict[str, Floats]:
        time, value = (block.take(curves.columns[name], 0) for name in ("time", "flux"))
        inverse = 1 / block.take(curves.columns["flux_err"], np.inf)
        value -= np.average(value, axis=1, weights=inverse**2)[:, None]
        span = np.maximum(block.at(time, block.count - 1) - time[:, 0], 1e-9)
        scatter = (block.pad(value, 0) ** 2).sum(axis=1) / block.count
        variances = scatter[:, None] * _VARIANCES_PER_SCATTER
        gaps = ((time[:, :, None] - time[:, None, :]) / span[:, None, None]) ** 2
        costs = []
        for length in LENGTHS_PER_SPAN:
            kernel = np.exp(-gaps / (2 * length**2)) * inverse[:, :, None] * inverse[:, None, :]
            # In the kernel's eigenbasis the likelihood of every variance is a plain sum.
            strength, basis = np.linalg.eigh(kernel)
            pulls = np.einsum("cpk,cp->ck", basis, value * inverse)
            total = 1 + variances[:, :, None] * np.maximum(strength, 0)[:, None, :]
            costs.append((pulls[:, None, :] ** 2 / total + np.log(total)).sum(axis=2))
        best = np.hstack(costs).argmin(axis=1)
        length_at, variance_at = np.divmod(best, len(_VARIANCES_PER_SCATTER))
        return {
            "gp_variance": scatter * _VARIANCES_PER_SCATTER[variance_at],
            "gp_length": span * LENGTHS_PER_SPAN[length_at],
        }

    names = ("gp_variance", "gp_length")
    return map_blocks(curves, formula, names, min_bins=MIN_POINTS, block_bins=2**11)
