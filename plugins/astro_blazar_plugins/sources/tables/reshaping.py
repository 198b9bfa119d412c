"""Cells that hold more than one value, and values that stand outside the table, as columns."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from . import vocabulary as known
from .headings import parse
from .latex import plain_math
from .marks import LIMIT_CELL
from .sheet import Sheet

_MAX_BANDS = 64
_PLUS_MINUS = re.compile(r"\s*(?:\u00b1|\+/?-|\$?\\pm\$?)\s*")
_DASH = re.compile(r"\s*(?:--?|\u2013)\s*")
_SIDES = re.compile(r"(\(?-?[\d.]+)\s*[\^_][-+](\d*\.?\d+)\s*[\^_][-+](\d*\.?\d+)")
# A power of ten behind the error alone is the value's too, unless it is as mild as in 15.2±5e-4.
_SHARED_POWER = re.compile(r"([\d.,]+)\s*(\).*|[x\u00d7*].*|[eE][-+]?(?:0?[6-9]|[1-9]\d))")
# HATS parts its files by sky pixel, which says nothing of a source's band or name.
_PIXEL_KEYS = ("Norder", "Dir", "Npix")


def partition_keys(path: Path) -> dict[str, str]:
    """The columns that a Hive layout keeps in the names of folders, such as ``band=g``."""
    keys = {}
    for folder in path.absolute().parents:
        key, equals, value = folder.name.partition("=")
        if not (key and equals):
            break
        if key not in _PIXEL_KEYS:
            keys[unquote(key)] = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
    return keys


def with_partition_keys(sheet: Sheet, path: Path) -> Sheet:
    """The sheet with a constant column for each key that it lacks."""
    keys = {
        key: np.full(len(sheet), value.encode() or b" ")
        for key, value in partition_keys(path).items()
        if key not in sheet.columns
    }
    for key in keys:
        sheet.note(f"The column {key!r} is taken from the name of a folder.")
    return replace(sheet, columns=sheet.columns | keys)


def one_value_a_cell(sheet: Sheet) -> Sheet:
    """Part ``1.5 ± 0.1`` into two columns, and arrays into rows or columns."""
    sheet = _rows_of_arrays(sheet)
    columns: dict[str, NDArray[Any]] = {}
    units, spread = dict(sheet.units), {}
    for heading, values in sheet.columns.items():
        is_flux = parse(heading).has(known.FLUX | known.MAGNITUDE | known.ERROR | {"counts"})
        if values.ndim == 2 and values.shape[1] == 1:
            parts = {heading: values[:, 0]}
        elif values.ndim == 2 and is_flux and values.shape[1] <= _MAX_BANDS:
            parts = {f"{heading}_{n}": each for n, each in enumerate(values.T, start=1)}
            spread[heading] = list(parts)
        elif sheet.is_text(heading) and _has_errors_inside(sheet.sample(heading)):
            pairs = [_value_and_error(text) for text in sheet.texts(heading).tolist()]
            name = re.sub(rf"{_PLUS_MINUS.pattern}\w*", " ", heading).strip()
            parts = dict(zip((name, f"err {name}"), np.array(pairs, dtype=object).T, strict=True))
        elif sheet.is_text(heading) and _holds_spans(heading, sheet.sample(heading)):
            pairs = [[*_DASH.split(text, 1), text][:2] for text in sheet.texts(heading).tolist()]
            ends = np.array(pairs, dtype=object).T
            parts = {f"start {heading}": ends[0], f"stop {heading}": ends[1]}
        elif sheet.is_text(heading) and parse(heading).has(known.ERROR):
            parts = _limit_words_apart(sheet, heading)
        else:
            parts = {heading: values}
        columns |= parts
        units |= dict.fromkeys(parts, units[heading]) if heading in units else {}
    return replace(sheet, columns=columns, units=units, spread=spread)


def _limit_words_apart(sheet: Sheet, heading: str) -> dict[str, NDArray[Any]]:
    """A column of errors may say "UL" in place of a number."""
    index, texts = sheet.distinct(heading)
    is_word = np.array([bool(LIMIT_CELL.fullmatch(text)) for text in texts], dtype=bool)[index]
    cells = sheet.columns[heading]
    if not is_word.any():
        return {heading: cells}
    blank = b"" if cells.dtype.kind == "S" else ""
    return {heading: np.where(is_word, blank, cells), "is_ul#0": is_word}


def _has_errors_inside(sample: list[str]) -> bool:
    pattern = rf"\(?[-+]?[\d.,eE+-]*\d{_PLUS_MINUS.pattern}\d"
    return any(re.match(pattern, text := plain_math(cell)) or _SIDES.match(text) for cell in sample)


def _value_and_error(cell: str) -> list[str]:
    """The two numbers of ``2.1 ± 0.3``, ``(2.1 ± 0.3)e-7`` or ``2.1^{+0.4}_{-0.2}``."""
    text = plain_math(cell)
    if sides := _SIDES.match(text):
        mean = (float(sides[2]) + float(sides[3])) / 2
        text = f"{sides[1]}\u00b1{mean:.12f}{text[sides.end() :]}"
    value, error = [*_PLUS_MINUS.split(text, 1), ""][:2]
    shared = _SHARED_POWER.fullmatch(error)
    if shared and re.fullmatch(r"\(?[-+]?[\d.,]+", value):
        return [value.lstrip("(") + shared[2].lstrip(") "), shared[1] + shared[2].lstrip(") ")]
    return [value, error]


def _holds_spans(heading: str, sample: list[str]) -> bool:
    """Whether times are given as ``59000.5-59007.5``."""
    span = rf"\d{{4,9}}(\.\d*)?{_DASH.pattern}\d{{4,9}}(\.\d*)?"
    return parse(heading).has(known.TIME) and any(re.fullmatch(span, text) for text in sample)


def _rows_of_arrays(sheet: Sheet) -> Sheet:
    """Where each row holds an array of times, the arrays are one source's points."""
    arrays = {h: v for h, v in sheet.columns.items() if v.ndim == 2 and v.dtype.kind == "f"}
    heading = next((each for each in arrays if parse(each).has(known.TIME)), None)
    if heading is None or not len(sheet):
        return sheet
    width = arrays[heading].shape[1]
    # FITS stores an exact time as a whole Julian date and a fraction.
    if width == 2 and (np.abs(arrays[heading][:, 1]) <= 1).all():
        sums = {h: v.sum(axis=1) for h, v in arrays.items() if parse(h).has(known.TIME)}
        units = {h: "JD" if np.median(v) > 2e6 else "d" for h, v in sums.items()}
        return replace(sheet, columns=sheet.columns | sums, units=sheet.units | units)
    columns = {
        name: values.ravel() if values.shape[1:] == (width,) else np.repeat(values, width, axis=0)
        for name, values in sheet.columns.items()
    }
    if len(sheet) > 1:
        columns.setdefault("id", np.repeat(np.arange(1, len(sheet) + 1), width))
    return replace(sheet, columns=columns, lines=None)
