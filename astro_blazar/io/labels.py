"""A user's table about the sources, such as their labels, joined to the curves."""

from typing import Any

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from astro_blazar.errors import InputError
from astro_blazar.io.calls import labelled
from astro_blazar.io.limits import decode_text, read_bytes
from astro_blazar.io.name_tables import find_names, is_blank, split_rows
from astro_blazar.lightcurves import LightCurveCollection, name_key
from astro_blazar.utils import PathLike, Texts, existing_path

LABELS_FILE = "labels.csv"


def join_labels(curves: LightCurveCollection, path: PathLike) -> LightCurveCollection:
    """Add the columns of a CSV file to ``curves.sources``, with their names in lower case.

    The column that holds the sources' names is found by its content. Sources that the file
    leaves out get blanks. A column replaces any of the same name.
    """
    try:
        rows = split_rows(decode_text(read_bytes(existing_path(path))))
        top, key = find_names(rows, curves.__contains__)
        if key is None:
            raise InputError(f"no column holds the names of the curves, such as {curves.names[0]}")
        if top is None:
            raise InputError("the first row must name the columns, as in: name,label")
        header, rows = [name.lower() for name in rows[top]], rows[top + 1 :]
        cells = {name: np.array([row[at] for row in rows]) for at, name in enumerate(header)}
        row_of = _row_of_each_curve(np.array([row[key] for row in rows]), rows, curves)
        del cells[header[key]]
    except InputError as error:
        raise labelled(str(path), error) from error
    sources = Table(curves.sources)
    for name, values in cells.items():
        if name and name not in ("name", "band"):
            sources[name] = _typed(np.append(values, "")[row_of])
    return curves.replace(sources=sources)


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
    cells = np.array(["" if is_blank(cell) else cell for cell in cells.tolist()])
    for kind in (int, float):
        try:
            return np.where(cells == "", "nan", cells).astype(kind)
        except (ValueError, OverflowError):
            continue
    return cells
