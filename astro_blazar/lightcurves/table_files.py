"""Tables with a ``time`` column, stored so that plain astropy reads them too."""

import json
import os
from pathlib import Path
from typing import Any

import astropy.units as u
from astropy.table import QTable, Table
from astropy.time import Time

from astro_blazar.errors import InputError
from astro_blazar.utils import atomic_path, existing_path, plain_array

# FITS would put keys in capitals and drop NaN, so the metadata travel as JSON.
_META_KEYWORD = "ABMETA"


def write_table(table: Table, filename: Any, *, overwrite: bool = False, **kwargs: Any) -> None:
    """Write ``table`` with its times as MJD."""
    out = QTable(dict(table.columns), meta=dict(table.meta), copy_indices=False)
    time = Time(out["time"], format="mjd")
    if kwargs.get("format") == "ascii.ecsv" or str(filename).lower().endswith(".ecsv"):
        out["time"] = time
    else:
        out["time"] = time.mjd * u.day
        out.meta = {
            "TIMESYS": time.scale.upper(),
            "MJDREF": 0.0,
            "TIMEUNIT": "d",
            _META_KEYWORD: json.dumps(dict(table.meta), default=str),
        }
    if not isinstance(filename, str | os.PathLike):
        out.write(filename, **kwargs)
        return
    if Path(filename).expanduser().exists() and not overwrite:
        raise FileExistsError(f"{filename} already exists; pass overwrite=True to replace it")
    with atomic_path(filename) as scratch:
        out.write(scratch, **kwargs)


def read_table(filename: Any, **kwargs: Any) -> QTable:
    """Read what `write_table` wrote, with ``time`` as a `~astropy.time.Time` again."""
    if isinstance(filename, str | os.PathLike):
        filename = existing_path(filename)
    stored = Table.read(filename, **kwargs)
    if "time" not in stored.colnames or "flux" not in stored.colnames:
        raise InputError(
            f"{filename}: expected the columns time and flux, found "
            f"{', '.join(stored.colnames)}; astro_blazar.read recognises other layouts"
        )
    table = QTable(meta=stored.meta)
    for name, column in stored.columns.items():
        table[name] = column if isinstance(column, Time) else plain_array(column)
        if getattr(column, "unit", None) is not None:
            table[name] = table[name] << column.unit
    if not isinstance(table["time"], Time):
        scale = stored.meta.get("TIMESYS", "utc").lower()
        table["time"] = Time(plain_array(stored["time"]), format="mjd", scale=scale)
    if _META_KEYWORD in stored.meta:
        table.meta = json.loads(stored.meta[_META_KEYWORD])
    return table
