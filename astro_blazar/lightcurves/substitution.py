"""Putting other curves in the place of some of a collection's."""

import numpy as np

from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.utils import Bools


def substituted(
    curves: LightCurveCollection, chosen: Bools, others: LightCurveCollection
) -> LightCurveCollection:
    """The curves in their order, with ``others`` for the ``chosen`` ones."""
    place = np.argsort(np.argsort(chosen, kind="stable"))
    return LightCurveCollection.concatenate([curves[~chosen], others])[place]
