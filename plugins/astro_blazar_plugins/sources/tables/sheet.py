"""A table whose columns are found by meaning, and whose cells may still be text."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from astropy.table import Table
from astropy.time import Time
from numpy.typing import NDArray

from astro_blazar import InputError
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array

from . import cells

_BRACKETED = re.compile(r"\(([^()]*(?:\([^()]*\)[^()]*)*)\)|\[([^\]]*)\]")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The file and the user's options, as `reader.read` describes them."""

    path: Path
    columns: Mapping[str, Any] = field(default_factory=dict)
    time_format: str | None = None
    unit: Any = None
    name: str | None = None
    quantity: str | None = None
    cadence: Any = None
    visits: bool = True
    raw: bool = False


def bracketed(heading: str) -> list[str]:
    """The texts in brackets, where people put units and energy ranges."""
    return [a or b for a, b in _BRACKETED.findall(unicodedata.normalize("NFKC", heading))]


def words(heading: str) -> str:
    """A heading in lower-case words, without brackets: ``Flux_Err [mJy]`` gives ``flux err``."""
    text = _BRACKETED.sub(" ", unicodedata.normalize("NFKC", heading[:200]))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


@dataclass(frozen=True)
class Sheet:
    """Columns by heading. Text files keep their cells as `str` objects until they are needed."""

    columns: dict[str, NDArray[Any]]
    units: dict[str, Any] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    lines: Ints | None = None
    """The line of the file that each row came from."""
    counted_in: str = "line"

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Wrap an astropy table. A `Time` column becomes MJD."""
        columns, units, meta = {}, dict[str, Any](), dict(table.meta)
        for name, column in table.columns.items():
            if isinstance(column, Time):
                columns[name], units[name] = plain_array(column.mjd), "MJD"
                meta["TIMESYS"] = column.scale
            else:
                columns[name], units[name] = plain_array(column), getattr(column, "unit", None)
        return cls(columns, {name: unit for name, unit in units.items() if unit is not None}, meta)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, *names: str) -> str | None:
        """The heading that matches the first of ``names``, whatever its case and punctuation."""
        for name in names:
            found = self._by_letters.get(name.replace(" ", ""), [])
            if len(found) > 1:
                raise InputError(f"has several {name} columns: {found}; choose with columns=")
            if found:
                return found[0]
        return None

    def need(self, *names: str) -> str:
        """Like `find`, for a column that must be there."""
        if (found := self.find(*names)) is None:
            raise InputError(f"has no {' or '.join(names)} column, only {self.listing()}")
        return found

    def listing(self) -> str:
        """The headings, for a message."""
        shown = [heading[:40] for heading in list(self.columns)[:20]]
        return ", ".join(shown) + (", ..." if len(self.columns) > len(shown) else "")

    def place(self, row: int, heading: str) -> str:
        """``line 12, column 'flux'``, for a message."""
        where = f"row {row + 1}" if self.lines is None else f"{self.counted_in} {self.lines[row]}"
        return f"{where}, column {heading!r}"

    def texts(self, heading: str) -> Texts:
        """A column as text without padding."""
        values = self.flat(heading)
        if values.dtype.kind in "OU":
            return cells.stripped(values)
        whole = (
            values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any()
        )
        return (values.astype(np.int64) if whole else values).astype(str)

    def numbers(self, heading: str | None) -> Floats:
        """A column as numbers, NaN where blank. With no heading, all are NaN."""
        if heading is None:
            return np.full(len(self), np.nan)
        values, is_limit = self.numbers_or_limits(heading)
        if is_limit.any():
            raise InputError(f"{self.place(int(is_limit.argmax()), heading)}: cannot be a limit")
        return values

    def numbers_or_limits(self, heading: str) -> tuple[Floats, Bools]:
        """A column as numbers, and which of them were written as limits, like ``< 3e-8``."""
        values = self.flat(heading)
        if values.dtype.kind not in "OU":
            return values.astype(float), np.zeros(len(values), dtype=bool)
        try:
            return cells.numbers(values, self._decimal_mark)
        except cells.BadCell as bad:
            raise InputError(f"{self.place(bad.row, heading)}: {bad}") from bad

    def truths(self, heading: str) -> Bools:
        """A column of yes and no."""
        try:
            return cells.truths(self.texts(heading))
        except cells.BadCell as bad:
            raise InputError(f"{self.place(bad.row, heading)}: {bad}") from bad

    def take(self, rows: Any) -> Self:
        """Only these rows."""
        columns = {heading: values[rows] for heading, values in self.columns.items()}
        if self.lines is None:
            numbers = np.arange(1, len(self) + 1)[rows]
            return replace(self, columns=columns, lines=numbers, counted_in="row")
        return replace(self, columns=columns, lines=self.lines[rows])

    def with_times(self, heading: str) -> Self:
        """The sheet without a spreadsheet's totals at its end. It must have data rows."""
        sheet = self
        while len(sheet) and sheet._is_total(len(sheet) - 1, heading):
            sheet = sheet.take(slice(-1))
        if not len(sheet):
            raise InputError("has a header but no data rows")
        return sheet

    def distinct_in_time_order(self, time: Floats, value: Floats) -> Ints:
        """The rows of one binned curve by time. A bin may be repeated only with the same value."""
        _, rows, inverse = np.unique(time, return_index=True, return_inverse=True)
        differs = ~np.isclose(value, value[rows][inverse], rtol=1e-9, atol=0, equal_nan=True)
        if differs.any():
            where = self.place(int(differs.argmax()), next(iter(self.columns))).split(",")[0]
            raise InputError(f"{where} repeats an earlier time with another flux")
        return rows

    def _is_total(self, row: int, time_heading: str) -> bool:
        texts = (str(values[row]).strip(" :").lower() for values in self.columns.values())
        is_text = self.columns[time_heading].dtype.kind == "O"
        return is_text and any(text in cells.SUMMARY_WORDS for text in texts)

    def flat(self, heading: str) -> NDArray[Any]:
        """A column as it is, if it has one value a row."""
        values = self.columns[heading]
        if values.ndim != 1 or values.dtype.kind in "Vc":
            raise InputError(f"the column {heading!r} holds several values a row; expected one")
        return values

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for heading in self.columns:
            found.setdefault(words(heading).replace(" ", ""), []).append(heading)
        return found

    @cached_property
    def _decimal_mark(self) -> str | None:
        return cells.decimal_mark(v for v in self.columns.values() if v.dtype.kind in "OU")
