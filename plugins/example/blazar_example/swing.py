"""One feature, computed for thousands of curves at a time."""

import numpy as np

import astro_blazar as ab
from astro_blazar.lightcurves import Block, map_blocks
from astro_blazar.utils import Floats


def compute(curves: ab.LightCurveCollection) -> dict[str, Floats]:
    curves = curves.select_bins(curves.is_measurement())

    def formula(block: Block) -> dict[str, Floats]:
        flux, error = (block.take(curves.columns[name], np.nan) for name in ("flux", "flux_err"))
        return {"swing": np.log1p((block.highest(flux) - block.lowest(flux)) / block.median(error))}

    return map_blocks(curves, formula, ("swing",), min_bins=2)
