"""What several writers take from a result, in a plain form."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from astropy.table import Column, Table
from astropy.time import Time

from astro_blazar import Result
from astro_blazar.results import format_number, unit_of
from astro_blazar.utils import plain_array, printable


def plain_table(table: Table) -> Table:
    """The table with ordinary columns, and times as MJD, so that any program reads it."""
    plain = Table()
    for name, column in table.columns.items():
        if isinstance(column, Time):
            about = f"MJD ({column.scale.upper()})"
            plain[name] = Column(plain_array(column.mjd), unit="d", description=about)
        else:
            unit, about = unit_of(column), column.info.description
            plain[name] = Column(plain_array(column), unit=unit, description=about)
    return plain


def printable_table(table: Table) -> Table:
    """`plain_table` without control characters, which XML forbids."""
    plain = plain_table(table)
    for name, column in list(plain.columns.items()):
        if column.dtype.kind == "U" and column.ndim == 1:
            cells = np.array([printable(cell) for cell in column.tolist()], dtype=str)
            plain[name] = Column(cells, description=column.description)
        plain.rename_column(name, printable(name))
    return plain


def details(result: Result) -> dict[str, Any]:
    """Everything but the tables and plots, with nothing that JSON lacks."""
    parts = {
        name: getattr(result, name) for name in ("title", "lead", "notes", "metrics", "provenance")
    }
    return dict(jsonable(parts))


def jsonable(value: Any) -> Any:
    """Plain lists, mappings, text and numbers, with None for what is not finite."""
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if type(value) in (str, int, bool):
        return value
    if isinstance(value, np.ndarray | np.generic) and not hasattr(value, "unit"):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return value if value is None or isinstance(value, int | str) else str(value)


def facts(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A nested mapping as pairs of a dotted name and a text."""
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield from facts(value, f"{prefix}{key}.")
        elif value is not None:
            items = value if isinstance(value, list | tuple) else [value]
            yield printable(f"{prefix}{key}"), "; ".join(map(format_number, items))
