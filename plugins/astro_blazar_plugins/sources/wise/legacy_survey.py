"""The WISE epochs in a Legacy Surveys catalog, where each row holds a source's whole curve."""

from typing import Any

import astropy.units as u
import numpy as np
from astropy.coordinates import SkyCoord

from astro_blazar import InputError, LightCurveCollection
from astro_blazar.io import position_names

from ..tables.sheet import Request, Sheet
from . import BANDS

_COLUMNS = ("WISE_LC_MJD", "WISE_LC_FLUX", "WISE_LC_FLUX_IVAR")
NANOMAGGY = u.Unit(3.631 * u.uJy)


def matches(sheet: Sheet) -> bool:
    """Whether the table has the epochs' columns."""
    return set(_COLUMNS) <= set(sheet.columns)


def read(sheet: Sheet, request: Request) -> LightCurveCollection:
    """W1 and W2 flux densities in microjansky, with sources named by position."""
    time, flux, weight = (sheet.columns[name].astype(float) for name in _COLUMNS)
    if not time.shape == flux.shape == weight.shape or time.shape[1:-1] != (len(BANDS),):
        raise InputError(f"must have two bands of epochs in {', '.join(_COLUMNS)}")
    ra, dec = sheet.numbers(sheet.need("ra")), sheet.numbers(sheet.need("dec"))
    # An inverse variance of zero pads the epochs that a source lacks.
    observed = weight > 0
    source, band, _ = np.nonzero(observed)
    bins = {"time": time[observed], "flux": flux[observed], "flux_err": weight[observed] ** -0.5}
    described: dict[str, Any] = {
        "name": position_names(SkyCoord(ra, dec, unit="deg")),
        "ra": ra,
        "dec": dec,
    }
    sources = {name: np.repeat(values, len(BANDS)) for name, values in described.items()}
    curves = LightCurveCollection.from_arrays(
        bins,
        {**sources, "band": np.tile(BANDS, len(sheet))},
        curve_index=source * len(BANDS) + band,
        unit=NANOMAGGY,
        raw=request.raw,
    )
    return curves.to_unit(u.uJy)
