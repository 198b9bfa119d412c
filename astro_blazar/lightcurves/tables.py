"""Astropy tables, taken apart into the arrays that a collection is built from."""

from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import Table
from astropy.time import Time
from numpy.typing import NDArray

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import bins
from astro_blazar.lightcurves.units import convert_flux
from astro_blazar.utils import Ints, plain_array

_SOURCE_COLUMNS = ("name", "band", "common_name", "ra", "dec", "source_class", "redshift")
_SOURCE_UNITS = {"ra": u.deg, "dec": u.deg, "redshift": u.one, "e_min": u.MeV, "e_max": u.MeV}


def group_rows(*keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """The group of each row, and each group's first row, in order of first appearance."""
    size = len(keys[0])
    starts_run = np.zeros(size, dtype=bool)
    starts_run[:1] = True
    for key in keys:
        starts_run[1:] |= key[1:] != key[:-1]
    # Rows of one curve usually stand together, so only the runs need sorting.
    starts = np.flatnonzero(starts_run)
    code, count = _numbered(keys[0][starts])
    for key in keys[1:]:
        own, own_count = _numbered(key[starts])
        code, count = _numbered(code * own_count + own)
    first = np.full(count, size)
    np.minimum.at(first, code, starts)
    rank = np.argsort(np.argsort(first))
    return np.repeat(rank[code], np.diff(starts, append=size)), np.sort(first)


def _numbered(key: NDArray[Any]) -> tuple[Ints, int]:
    """A number from 0 for each different value, and how many there are."""
    if key.dtype.kind in "OSU":
        # Hashing text is several times faster than sorting it.
        cells = key.tolist()
        numbers = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        return np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells)), len(numbers)
    if key.dtype.kind in "iu" and len(key) and 0 <= key.min() <= key.max() < len(key):
        ranks = np.cumsum(np.bincount(key.astype(np.int64)) > 0)
        return (ranks - 1)[key], int(ranks[-1])
    values, inverse = np.unique(key, return_inverse=True)
    return inverse, len(values)


def long_table_arguments(table: Any) -> dict[str, Any]:
    """The arguments of ``from_arrays`` for a table, mapping or data frame of many curves."""
    given = {str(name): table[name] for name in getattr(table, "columns", table)}
    missing = [name for name in ("name", "time", "flux") if name not in given]
    if missing:
        raise InputError(
            f"the table has no {' or '.join(missing)} column, only {', '.join(given) or 'none'}; "
            "expected name, time, flux and flux_err"
        )
    described = {
        name: plain_array(_in_source_unit(name, given.pop(name)))
        for name in _SOURCE_COLUMNS
        if name in given
    }
    keys = [name for name in ("name", "band") if name in described]
    curve_index, first_rows = group_rows(*(described[name] for name in keys))
    sources = {name: values[first_rows] for name, values in described.items()}
    for name in sorted({"e_min", "e_max"} & set(given)):
        energy = plain_array(_in_source_unit(name, given[name]))
        # An energy threshold that changes from night to night stays a column of the bins.
        if energy.dtype.kind in "fiu" and np.array_equal(
            energy, energy[first_rows][curve_index], equal_nan=True
        ):
            sources[name] = energy[first_rows]
            del given[name]
    sources.update({name: sources[name].astype(str) for name in keys})
    return {**_bin_arguments(given), "sources": sources, "curve_index": curve_index}


def curve_arguments(curve: Table, number: int) -> dict[str, Any]:
    """The arguments of ``from_arrays`` for one curve, whose ``meta`` describes its source."""
    if isinstance(curve, Table) and "time_bin_start" in curve.colnames:
        raise InputError(
            "expected a light curve, found a binned time series, whose errors and limits were "
            "averaged as plain numbers; use curve.rebin(width)"
        )
    if not isinstance(curve, Table) and hasattr(curve, "columns"):
        raise InputError(
            f"expected a light curve, found a {type(curve).__name__}; convert it with "
            "LightCurveCollection.from_table(table, unit=...), from the columns name, time, flux "
            "and flux_err"
        )
    if not isinstance(curve, Table) or not {"time", "flux"} <= set(curve.colnames):
        found = ", ".join(curve.colnames) if isinstance(curve, Table) else type(curve).__name__
        raise InputError(f"expected a light curve with time and flux columns, found {found}")
    meta = {key: _in_source_unit(key, value) for key, value in curve.meta.items()}
    scalars = {key: [value] for key, value in meta.items() if np.isscalar(value)}
    sources = {**scalars, "name": [str(curve.meta.get("name") or f"curve {number}")]}
    if not isinstance(curve["time"], Time) and hasattr(curve, "fold"):
        raise InputError("expected a curve with dates, found a folded one")
    others = {key: value for key, value in meta.items() if not np.isscalar(value)}
    return {**_bin_arguments(dict(curve.columns)), "sources": sources, "meta": others}


def _in_source_unit(name: str, values: Any) -> Any:
    """A position, redshift or energy as the plain numbers that a collection's sources hold."""
    if name not in _SOURCE_UNITS or getattr(values, "unit", None) is None:
        return values
    if not values.unit.is_equivalent(_SOURCE_UNITS[name]):
        raise InputError(f"expected {name} in a unit like {_SOURCE_UNITS[name]}, not {values.unit}")
    return plain_array(values) * values.unit.to(_SOURCE_UNITS[name])


def _bin_arguments(given: dict[str, Any]) -> dict[str, Any]:
    time = given.pop("time")
    if not isinstance(time, Time) and np.asarray(time).dtype.kind == "M":
        time = Time(np.asarray(time))
    columns = {"time": plain_array(time.mjd if isinstance(time, Time) else time)}
    if not isinstance(time, Time):
        _check_mjd(columns["time"], getattr(time, "unit", None))
    unit = getattr(given["flux"], "unit", None)
    extra_units = {}
    for name, column in given.items():
        if isinstance(column, Time):
            column = column.mjd * u.day
        values, own_unit = plain_array(column), getattr(column, "unit", None)
        if own_unit is not None and name in bins.FLUX_COLUMNS:
            values = values if own_unit == unit else convert_flux(values, own_unit, unit)
        elif own_unit is not None and name == "bin_width":
            values = (values * own_unit).to_value(u.day)
        elif own_unit:
            extra_units[name] = str(own_unit)
        columns[name] = values
    scale = time.scale if isinstance(time, Time) else "utc"
    return {"columns": columns, "unit": unit, "time_scale": scale, "extra_units": extra_units}


def _check_mjd(time: NDArray[Any], unit: Any) -> None:
    if time.dtype.kind not in "fiu" or unit not in (None, u.day) or (time > 1e6).any():
        raise InputError(
            "the time column must be an astropy Time or MJD; convert it first, "
            "as in Time(values, format='jd') or Time(values, format='fermi_met')"
        )
