"""Small text tables with one row a source, such as labels and watchlists."""

import csv
import io
import re
from collections.abc import Callable

from astro_blazar.errors import InputError

_NAME_HEADING = re.compile(r"(source|target|object)?[ _]?(name|id)?s?", re.IGNORECASE)
_BLANK = re.compile(r"|-+|\?|n/?a|nan|null|none|#[a-z/0]+[!?]?", re.IGNORECASE)


def is_blank(cell: str) -> bool:
    """Whether a cell says nothing, in a person's or a spreadsheet's way."""
    return _BLANK.fullmatch(cell) is not None


def is_name_heading(cell: str) -> bool:
    """Whether a cell is a word such as "Source name"."""
    return bool(cell and _NAME_HEADING.fullmatch(cell))


def split_rows(text: str) -> list[list[str]]:
    """The rows that hold anything, without padding, and all of one width."""
    lines = csv.reader(io.StringIO(text, newline=None), delimiter=max(",;\t", key=text.count))
    try:
        rows = [[cell.strip(" \t\xa0\0") for cell in row] for row in lines if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"is not a readable table ({error})") from error
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def find_names(
    rows: list[list[str]], is_known: Callable[[str], bool]
) -> tuple[int | None, int | None]:
    """The header's row and the names' column, or None for either that there is not."""
    known = [list(map(is_known, column)) for column in zip(*rows, strict=True)]
    key = max(range(len(known)), key=lambda at: sum(known[at]), default=None)
    if key is None or not any(known[key]):
        return None, None

    def merit(at: int) -> tuple[bool, int, int]:
        return is_name_heading(rows[at][key]), sum(map(bool, rows[at])), -at

    return max(range(known[key].index(True)), key=merit, default=None), key
