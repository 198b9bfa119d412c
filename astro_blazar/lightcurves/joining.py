"""Joining collections."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from astropy.table import Column
from astropy.time import Time

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import bins
from astro_blazar.lightcurves.flat import FlatCurves
from astro_blazar.lightcurves.times import known_leap_seconds
from astro_blazar.utils import plain_array
from astro_blazar.utils.arrays import blank_for


def concatenated(parts: Sequence[FlatCurves]) -> dict[str, Any]:
    """The constructor's arguments for the curves of all ``parts``."""
    if not parts:
        raise InputError("expected at least one light curve, found none")
    first = parts[0]
    reasons = tuple(dict.fromkeys(reason for part in parts for reason in part.flag_reasons))
    pieces = []
    for part in parts:
        columns = dict(part.to_unit(first.unit).columns)
        if part.time_scale != first.time_scale:
            time = Time(columns["time"], format="mjd", scale=part.time_scale)
            with known_leap_seconds():
                columns["time"] = getattr(time, first.time_scale).mjd
        if part.flag_reasons != reasons:
            codes = np.array([reasons.index(reason) for reason in part.flag_reasons], np.uint8)
            columns["flag"] = codes[columns["flag"]]
        pieces.append(columns)
    described = [part.source_columns() for part in parts]
    sources = _stack(described, [len(part) for part in parts])
    for name, values in sources.items():
        unit = getattr(next(each[name] for each in described if name in each), "unit", None)
        sources[name] = values if unit is None else Column(values, unit=unit, copy=False)
    meta = _merge_meta([part.meta for part in parts])
    if any(part.unit != first.unit for part in parts):
        # A bare number, such as a threshold, then has no one unit.
        meta["converted_units"] = sorted({str(part.unit) for part in parts})
    return {
        "columns": _stack(pieces, [int(part.offsets[-1]) for part in parts]),
        "offsets": np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
        "sources": sources,
        "unit": first.unit,
        "time_scale": first.time_scale,
        "flag_reasons": reasons,
        "extra_units": {name: unit for part in parts for name, unit in part.extra_units.items()},
        "meta": meta,
    }


def _stack(tables: Sequence[Mapping[str, Any]], sizes: Sequence[int]) -> bins.Columns:
    """Join columns by name, with blanks for the tables that lack one."""
    stacked = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        found = {at: plain_array(table[name]) for at, table in enumerate(tables) if name in table}
        model = next(iter(found.values()))
        if any(values.shape[1:] != model.shape[1:] for values in found.values()):
            raise InputError(
                f"cannot join these curves: their {name} columns differ in shape, as those of two "
                "catalogs with other energy bands do; give one at a time"
            )
        stacked[name] = np.concatenate(
            [
                found[at] if at in found else np.full((n, *model.shape[1:]), blank_for(model.dtype))
                for at, n in enumerate(sizes)
            ]
        )
    return stacked


def _merge_meta(metas: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Lists and mappings are united; other entries survive where all parts that have them agree."""
    merged: dict[str, Any] = {}
    for key in dict.fromkeys(key for meta in metas for key in meta):
        values = [meta[key] for meta in metas if key in meta]
        if all(isinstance(value, list) for value in values):
            merged[key] = list({repr(item): item for value in values for item in value}.values())
        elif all(isinstance(value, dict) for value in values):
            merged[key] = {name: item for value in values for name, item in value.items()}
        elif all(repr(value) == repr(values[0]) for value in values):
            merged[key] = values[0]
    return merged
