"""Numbers and truth values, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astro_blazar.utils import Bools, Floats, Texts

BLANKS = {
    "",
    "-",
    "--",
    "---",
    "\u2013",
    "\u2014",
    "...",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
}
SUMMARY_WORDS = {"total", "totals", "sum", "mean", "average", "grand total"}
MAX_CELL_CHARACTERS = 1000
_TRUE = ("1", "1.0", "t", "true", "y", "yes", "<", "ul", "84")
_FALSE = ("0", "0.0", "f", "false", "n", "no", "70", *BLANKS)
_SAMPLE_ROWS = 2000
_NUMBER = re.compile(r"[<>]?\s*[-+]?(\d[\d., ]*|[.,]\d+)([eEdD][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} ]\d{{3}})+") for mark in ",."}
_TIMES_TEN = re.compile(r"\s*[x\u00d7*]\s*10\^?\{?([-+]?\d+)\}?$")


class BadCell(ValueError):
    """A cell that cannot be read, with its row."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def stripped(values: NDArray[Any]) -> Texts:
    """Cells as a text array without padding."""
    texts = values.tolist()
    return np.array([text.strip()[:MAX_CELL_CHARACTERS] for text in texts], dtype=str)


def looks_numeric(cell: str) -> bool:
    """Whether a cell could be a number, under either decimal mark."""
    return _NUMBER.fullmatch(_plain(cell)) is not None


def decimal_mark(columns: Iterable[NDArray[Any]]) -> str | None:
    """The file's decimal mark, or None if no cell settles it: ``1,234`` could be either."""
    votes = {".": 0, ",": 0}
    for values in columns:
        for cell in values[:: len(values) // _SAMPLE_ROWS + 1].tolist():
            if found := _NUMBER.fullmatch(_plain(cell)):
                digits = found[1]
                last = max(votes, key=digits.rfind)
                if last in digits and (found[2] or not _GROUPED[last].fullmatch(digits)):
                    votes[last] += digits.count(last) == 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def numbers(values: NDArray[Any], mark: str | None) -> tuple[Floats, Bools]:
    """The cells as numbers, and which were limits."""
    is_limit = np.zeros(len(values), dtype=bool)
    if mark != ",":
        with suppress(ValueError):
            return values.astype(float), is_limit
    parsed = np.empty(len(values))
    for row, cell in enumerate(values.tolist()):
        text = _plain(cell)
        is_limit[row] = text.startswith(("<", ">"))
        try:
            parsed[row] = _number(text.lstrip("<>= ") if is_limit[row] else text, mark)
        except ValueError:
            ambiguous = mark is None and _GROUPED[","].fullmatch(text)
            problem = (
                "has a comma that could mark decimals or thousands"
                if ambiguous
                else "is not a number"
            )
            raise BadCell(row, f"{cell[:40]!r} {problem}") from None
    return parsed, is_limit


def truths(texts: Texts) -> Bools:
    """The cells as true and false. A blank is false."""
    lower = np.char.lower(texts)
    true = np.isin(lower, _TRUE)
    unknown = ~true & ~np.isin(lower, _FALSE)
    if unknown.any():
        raise BadCell(int(unknown.argmax()), f"{str(texts[unknown][0])!r} is not true or false")
    return true


def _plain(cell: str) -> str:
    text = cell.strip()[:MAX_CELL_CHARACTERS]
    if text.isascii() and "x" not in text and "*" not in text:
        return text.lstrip("'")
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2264", "<")
    return _TIMES_TEN.sub(r"e\1", text)


def _number(text: str, mark: str | None) -> float:
    if text.lower() in BLANKS:
        return np.nan
    if mark is not None:
        other = "," if mark == "." else "."
        whole, point, fraction = text.partition(mark)
        if _GROUPED[other].fullmatch(whole):
            whole = whole.replace(other, "").replace(" ", "")
        text = f"{whole}.{fraction}" if point else whole
    return float(text.replace("D", "e").replace("d", "e"))
