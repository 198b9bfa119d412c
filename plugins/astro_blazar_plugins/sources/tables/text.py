"""Finding the header, the separator and the data rows in a text table."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from astro_blazar import InputError
from astro_blazar.io import decode_text

from . import cells
from .sheet import Sheet, words

MAX_LINES_ABOVE_HEADER = 500
MAX_COLUMNS = 2000
MAX_LINE_CHARACTERS = 100_000
_SEPARATORS = (",", ";", "\t", "|", " ")
_COMMENT = ("#", "%", "//", "```")
# In a header with spaces as separators, a unit in brackets belongs to the word before it.
_SPACED_HEADING = re.compile(r'"([^"]*)"|((?:[^\s(\[]|\s*\([^)]*\)|\s*\[[^\]]*\])+)')
_RULE = re.compile(r"[\s|:=+-]*")
Row = list[str]


def read_text_sheet(data: bytes, is_header: Callable[[Row], bool]) -> Sheet:
    """Read the table below the first row that ``is_header`` accepts.

    Without such a row, the headings are those above the first row of numbers or, failing that,
    the columns' positions.
    """
    lines = re.split(r"\r\n|\r|\n", decode_text(data))
    if max(map(len, lines)) > MAX_LINE_CHARACTERS:
        raise InputError(f"has a line of over {MAX_LINE_CHARACTERS:,} characters; is it a table?")
    try:
        start, separator, headings = _find_header(lines[:MAX_LINES_ABOVE_HEADER], is_header)
        if len(headings) > MAX_COLUMNS:
            raise InputError(f"has over {MAX_COLUMNS:,} columns")
        return _body(lines, start, separator, headings)
    except csv.Error as error:
        raise InputError(f"is not a readable table ({error})") from error


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each row with the number of its last line. A quoted cell may span lines."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _headings(line: str, separator: str) -> Row:
    line = line.strip(" ").lstrip("#%/").strip(" ")
    if separator == " ":
        return [quoted or bare for quoted, bare in _SPACED_HEADING.findall(line[:5000])]
    return [cell.strip() for _, row in _split([line], separator) for cell in row]


def _is_data(row: Row) -> bool:
    return sum(map(cells.looks_numeric, row[:50])) >= 2


def _find_header(lines: list[str], is_header: Callable[[Row], bool]) -> tuple[int, str, Row]:
    """The index of the first line below the header, the separator, and the headings."""
    content = [(at, line) for at, line in enumerate(lines) if line.strip()]
    candidates = []
    for position, (at, line) in enumerate(content):
        for separator in _SEPARATORS:
            headings = _headings(line, separator)
            if len(headings) > 1 and not _is_data(headings) and is_header(headings):
                below = (
                    text for _, text in content[position + 1 :] if not text.startswith(_COMMENT)
                )
                widths = [len(row) for _, row in _split(islice(below, 9), separator)]
                fitting = sum(width == len(headings) for width in widths)
                # A title may mention time and flux too: the header is the line that fits the rows.
                candidates.append((fitting, separator != " ", at + 1, separator, headings))
    if candidates:
        return max(candidates, key=lambda found: found[:3])[2:]
    for position, (at, line) in enumerate(content):
        for separator in _SEPARATORS:
            row = next(_split([line], separator))[1]
            if not line.startswith(_COMMENT) and _is_data(row):
                above = _headings(content[position - 1][1], separator) if position else []
                named = len(above) == len(row)
                return at, separator, above if named else [str(n) for n in range(len(row))]
    raise InputError("holds no table: expected a header that names a time and a flux or magnitude")


def _body(lines: list[str], start: int, separator: str, headings: Row) -> Sheet:
    width = len(headings)
    header = [words(heading) for heading in headings]
    uncommented = ("" if line.startswith(_COMMENT) else line for line in islice(lines, start, None))
    flat: Row = []
    numbers: list[int] = []
    units: Row = []
    # Trailing words, such as a note on the source, are an error only if more data follow them.
    note: tuple[int, str] | None = None
    for number, row in _split(uncommented, separator):
        last = row[-1] if row else ""
        if len(row) != width or not numbers or note or not last[-1:].isdigit():
            filled = [cell for cell in row if cell.strip()]
            if not filled or _RULE.fullmatch("".join(filled)) or _repeats(row, header):
                continue
            if (
                not numbers
                and not units
                and len(row) > 1
                and not any(map(cells.looks_numeric, row))
            ):
                units = row
                continue
            if len(filled) == 1 and not cells.looks_numeric(filled[0]):
                note = note or (start + number, filled[0])
                continue
            if note:
                raise InputError(f"line {note[0]} is no data row: {note[1][:40]!r}")
            row = _fitted(row, width, separator, start + number)
        flat += row
        numbers.append(start + number)
    table = np.array(flat, dtype=object).reshape(-1, width)
    columns: dict[str, Any] = {}
    for position, heading in enumerate(headings):
        if heading in columns and (columns[heading] != table[:, position]).any():
            raise InputError(f"has two columns named {heading!r}")
        if heading:
            columns[heading] = table[:, position]
    given = {name: unit.strip(" []()") for name, unit in zip(headings, units, strict=False)}
    return Sheet(columns, {k: v for k, v in given.items() if v}, lines=np.array(numbers, dtype=int))


def _repeats(row: Row, header: Row) -> bool:
    """Files joined end to end repeat their header."""
    return len(row) == len(header) and all(words(a) == b for a, b in zip(row, header, strict=True))


def _fitted(row: Row, width: int, separator: str, line: int) -> Row:
    """The row at the header's width. Some analyses end a row with a star, which says nothing."""
    if len(row) < width or any(cell.strip(" *") for cell in row[width:]):
        hint = "; quote numbers that hold commas" if separator == "," and len(row) > width else ""
        raise InputError(f"line {line} has {len(row)} cells, but the header has {width}{hint}")
    return row[:width]
