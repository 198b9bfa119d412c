"""gammapy's FluxPoints in their "likelihood" form: a norm for each time and energy bin."""

from typing import Any

import numpy as np

from astro_blazar import Flag, InputError, LightCurveCollection

from ..naming import source_of_file
from .grouping import energy_band
from .sheet import Request, Sheet
from .times import read_times
from .units import unit_of


def matches(sheet: Sheet) -> bool:
    """Whether the columns are gammapy's."""
    has_norm = {"time_min", "time_max", "e_min", "e_max", "norm", "ref_flux"} <= set(sheet.columns)
    return has_norm or (
        {"time_min", "e_min", "flux"} <= set(sheet.columns) and sheet.columns["flux"].ndim == 2
    )


def read(sheet: Sheet, request: Request) -> LightCurveCollection:
    """One curve for each energy bin, in photon flux or, if asked for, energy flux."""
    sheet = sheet.with_times("time_min")
    start, scale = read_times(sheet, "time_min", request.time_format)
    stop = read_times(sheet, sheet.need("time max"), request.time_format)[0]
    kind = "eflux" if request.quantity == "energy_flux" else "flux"
    by_norm = "norm" in sheet.columns
    stem, unit_column = ("norm", sheet.need(f"ref {kind}")) if by_norm else (sheet.need(kind),) * 2
    n_bands = sheet.columns[stem].size // len(sheet)

    def per_band(name: str, absent: Any = np.nan) -> Any:
        values = sheet.columns.get(name, np.full(len(sheet) * n_bands, absent))
        if values.size != len(sheet) * n_bands or values.dtype.kind not in "fiub":
            raise InputError(f"must have {n_bands} numbers a row in the column {name!r}")
        return values.ravel()

    reference = per_band(unit_column) if by_norm else 1
    fit = per_band(stem) * reference
    bins = {
        "time": np.repeat((start + stop) / 2, n_bands),
        "flux": fit,
        "flux_err": per_band(f"{stem}_err") * reference,
        "is_ul": per_band("is_ul", False),
        "flux_ul": per_band(f"{stem}_ul") * reference,
        "flux_fit": fit,
        "ts": per_band("ts"),
        "bin_width": np.repeat(stop - start, n_bands),
        "flag": np.where(per_band("success", True), Flag.GOOD, Flag.NOT_CONVERGED),
    }
    known = source_of_file(request.path, request.name)
    sources = {name: np.repeat(values, n_bands) for name, values in known.items()}
    edges = zip(per_band("e_min")[:n_bands], per_band("e_max")[:n_bands], strict=True)
    energy_unit = f" {sheet.units.get('e_min', '')}".rstrip()
    sources["band"] = np.array([energy_band(low, high, energy_unit) for low, high in edges])
    return LightCurveCollection.from_arrays(
        bins,
        sources,
        curve_index=np.tile(np.arange(n_bands), len(sheet)),
        unit=unit_of(sheet, unit_column, request.unit),
        time_scale=scale,
        raw=request.raw,
    )
