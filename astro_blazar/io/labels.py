"""A user's table about the sources, such as their labels, joined to the curves."""

import csv
import io
from typing import Any

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from astro_blazar.errors import InputError
from astro_blazar.io.calls import labelled
from astro_blazar.io.limits import decode_text, read_bytes
from astro_blazar.lightcurves import LightCurveCollection, name_key
from astro_blazar.utils import PathLike, Texts, existing_path

LABELS_FILE = "labels.csv"


def join_labels(curves: LightCurveCollection, path: PathLike) -> LightCurveCollection:
    """Add the columns of a CSV file to ``curves.sources``, with their names in lower case.

    The column that holds the sources' names is found by its content. Sources that the file
    leaves out get blanks. A column replaces any of the same name.
    """
    try:
        header, rows = _rows(decode_text(read_bytes(existing_path(path))), curves)
        cells = {name: np.array([row[at] for row in rows]) for at, name in enumerate(header)}
        key = max(cells, key=lambda name: sum(cell in curves for cell in cells[name].tolist()))
        row_of = _row_of_each_curve(cells.pop(key), rows, curves)
    except (InputError, csv.Error) as error:
        raise labelled(str(path), InputError(error)) from error
    sources = Table(curves.sources)
    for name, values in cells.items():
        if name and name not in ("name", "band"):
            sources[name] = _typed(np.append(values, "")[row_of])
    return curves.replace(sources=sources)


def _rows(text: str, curves: LightCurveCollection) -> tuple[list[str], list[list[str]]]:
    """The rows that name a source, and the header: the last full row of words above them."""
    separator = max(",;\t", key=text.count)
    lines = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
    rows = [[cell.strip() for cell in row] for row in lines if "".join(row).strip()]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    first = next((at for at, row in enumerate(rows) if any(c in curves for c in row)), None)
    if first is None:
        raise InputError(f"no column holds the names of the curves, such as {curves.names[0]}")
    if first == 0:
        raise InputError("the first row must name the columns, as in: name,label")
    top = max(range(first), key=lambda at: (sum(map(bool, rows[at])), -at))
    return [name.lower() for name in rows[top]], rows[top + 1 :]


def _row_of_each_curve(
    names: Texts, rows: list[list[str]], curves: LightCurveCollection
) -> list[int]:
    row_of: dict[str, int] = {}
    for row, name in enumerate(names.tolist()):
        if name in curves and rows[row_of.setdefault(name_key(name), row)] != rows[row]:
            raise InputError(f"{name} has two rows that differ")
    found = [-1] * len(curves)
    for key, row in row_of.items():
        for curve in curves.rows_of(key):
            found[curve] = row
    return found


def _typed(cells: Texts) -> NDArray[Any]:
    for kind in (int, float):
        try:
            return np.where(cells == "", "nan", cells).astype(kind)
        except (ValueError, OverflowError):
            continue
    return cells
