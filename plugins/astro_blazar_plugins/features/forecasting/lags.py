"""The inputs of Fidor & Sitarek 2021, section 3.1."""

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import bins_before, values_at
from astro_blazar.utils import Floats, Ints


def compute(curves: LightCurveCollection, at: Ints, *, history: int = 20) -> dict[str, Floats]:
    """``lag_1`` is the latest value and ``lag_20`` the oldest.

    A limit counts as its value, as in the paper. A gap or a flagged bin is NaN.
    """
    columns = curves.columns
    value = np.where(columns["is_ul"], columns.get("flux_ul", np.nan), columns["flux"])
    value = np.where(curves.is_good(), value, np.nan)
    return {f"lag_{n + 1}": values_at(value, bins_before(curves, at, n)) for n in range(history)}
