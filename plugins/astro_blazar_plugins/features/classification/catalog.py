"""Catalog columns as numbers, whether or not these curves have them."""

from typing import Any

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.utils import Floats, plain_array


def column(curves: LightCurveCollection, *names: str) -> Floats:
    """The first of these source columns that exists, or NaN. Releases name them differently."""
    sources = curves.source_columns()
    found = next((name for name in names if name in sources), None)
    return plain_array(sources[found]).astype(float) if found else np.full(len(curves), np.nan)


def log(values: Any) -> Floats:
    """The base-10 logarithm, or NaN for what is not positive."""
    return np.asarray(np.log10(np.where(values > 0, values, np.nan)))
