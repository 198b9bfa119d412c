"""Lone magnitudes that no source could have shown, as from a cosmic ray or a slip of the pen."""

import numpy as np

from astro_blazar.lightcurves.blocks import Block, map_blocks
from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.utils import Bools, Floats

_MIN_POINTS = 20
#: An outlier lies beyond both neighbours by this many times the usual step, its own error, and the
#: half width of the whole curve's middle 68%.
_STEPS, _ERRORS, _WIDTHS = 10, 5, 2
#: If more points than this share look so, they are how the source behaves, as eclipses are.
_MOST_SHARE = 0.002


def lone_outliers(curves: LightCurveCollection) -> Bools:
    """Which bins are such. Fluxes have none, since a gamma-ray flare may last a single bin."""
    found = np.zeros(curves.offsets[-1], dtype=bool)
    if curves.quantity != "magnitude":
        return found
    is_measured = curves.is_measurement()
    points = curves.select_bins(is_measured)
    value, curve = points.columns["flux"], points.curve_index
    rise = np.where(np.diff(curve, prepend=-1) == 0, np.diff(value, prepend=0), np.nan)
    fall = -np.append(rise[1:], np.nan)[: len(rise)]

    def scales(block: Block) -> dict[str, Floats]:
        ordered = block.sorted(block.take(value, 0))
        width = (block.quantile(ordered, 0.84) - block.quantile(ordered, 0.16)) / 2
        step = block.median(np.abs(np.nan_to_num(block.take(rise, 0))))
        return {"least": np.maximum(_STEPS * step, _WIDTHS * width)}

    least = map_blocks(points, scales, ("least",), min_bins=_MIN_POINTS)["least"][curve]
    height = np.where(rise * fall > 0, np.minimum(np.abs(rise), np.abs(fall)), 0)
    is_lone = (height > least) & (least > 0) & ~(height < _ERRORS * points.columns["flux_err"])
    # The neighbours of a true event's peak lie on its flanks, and seldom agree.
    is_lone &= np.abs(rise - fall) < np.maximum(height / 5, least / 2)
    is_lone &= (points.count(is_lone) <= np.maximum(_MOST_SHARE * points.lengths, 2))[curve]
    found[is_measured] = is_lone
    return found
