"""What the Light Curve Repository's JSON and CSV have in common: grids, units and flags."""

from collections.abc import Mapping
from typing import Any

import astropy.units as u
import numpy as np

from astro_blazar import Flag, InputError, LightCurveCollection
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT, SECONDS_PER_DAY, met_to_mjd
from astro_blazar.utils import Floats

from .. import references
from .quality import flag_fits

UNITS = {"photon": PHOTON_FLUX_UNIT, "energy": u.Unit("MeV cm-2 s-1")}
WIDTHS_DAYS = (3.0, 7.0, 30.0)
GRID_START_MET = 239587201
INDEX_LIMIT = 5.0


def grid_offsets(met: Floats, width: float) -> Floats:
    """Days from each stamp to the nearest bin centre of the grid of this width."""
    days = (met - GRID_START_MET) / SECONDS_PER_DAY
    return days - (np.floor(days / width) + 0.5) * width


def find_width(met: Floats, tolerance_days: float = 1e-3, hint: float | None = None) -> float:
    """The width of the one grid on which all these bin centres lie."""
    fits = [w for w in WIDTHS_DAYS if (np.abs(grid_offsets(met, w)) <= tolerance_days).all()]
    if len(fits) == 1:
        return fits[0]
    if hint in fits:
        return hint
    if fits:
        raise InputError("has too few bins to tell its cadence; give cadence=")
    raise InputError("has times that are not the centres of the LCR's 3-, 7- or 30-day bins")


def lcr_curve(
    bins: Mapping[str, Floats], width: float, unit: Any, sources: Any, *, raw: bool
) -> LightCurveCollection:
    """One flagged curve from arrays in time order.

    ``bins`` holds ``met``, ``ts``, ``flux``, ``flux_err``, ``flux_ul``, MINUIT's ``code``,
    ``photon_index`` and any others to keep, all NaN where absent.
    """
    columns: dict[str, Any] = dict(bins)
    met, code, limit = columns.pop("met"), columns.pop("code"), bins["flux_ul"]
    flag = np.zeros(len(met), dtype=np.uint8)
    flag[bins["photon_index"] >= INDEX_LIMIT] = Flag.INDEX_AT_LIMIT
    flag[np.abs(code) > 0] = Flag.NOT_CONVERGED
    flag_fits(flag, bins["flux"], bins["flux_err"], limit, bins["ts"])
    columns.update(
        time=met_to_mjd(met), is_ul=~np.isnan(limit), bin_width=np.full(len(met), width), flag=flag
    )
    meta = {"references": [references.LCR]}
    return LightCurveCollection.from_arrays(
        columns, sources, unit=unit, time_scale="tt", raw=raw, meta=meta
    )
