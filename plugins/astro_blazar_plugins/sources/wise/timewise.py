"""The per-visit stacks that the timewise package saves as JSON."""

from pathlib import Path

import astropy.units as u
import numpy as np

from astro_blazar import InputError, LightCurveCollection
from astro_blazar.io import read_bytes

from ..tables.opening import load_json
from . import BANDS

_COLUMNS = {
    "flux": "mean_mag",
    "flux_err": "mag_rms",
    "is_ul": "mag_ul",
    "n_exposures": "mag_Npoints",
}


def read(path: Path, *, raw: bool = False) -> LightCurveCollection:
    """Curves in Vega magnitudes, named by each target's ``id``."""
    content = load_json(read_bytes(path))
    parts = []
    try:
        for key, target in content.items():
            visits = target["timewise_lightcurve"]
            for band in BANDS if visits else ():
                columns = {ours: visits[f"{band}_{its}"] for ours, its in _COLUMNS.items()}
                columns["time"] = visits["mean_mjd"]
                bins = {
                    name: np.array([cells[visit] for visit in visits["mean_mjd"]], dtype=float)
                    for name, cells in columns.items()
                }
                source = {"name": [str(target.get("id") or key)], "aliases": [key], "band": [band]}
                place = {name: np.array([target.get(name)], dtype=float) for name in ("ra", "dec")}
                parts.append(
                    LightCurveCollection.from_arrays(bins, {**source, **place}, unit=u.mag, raw=raw)
                )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"is not laid out as timewise saves it ({error!r})") from error
    return LightCurveCollection.concatenate(parts)
