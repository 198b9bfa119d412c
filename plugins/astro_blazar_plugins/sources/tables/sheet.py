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
from astropy.time import Time, TimeDelta
from numpy.typing import NDArray

from astro_blazar import InputError
from astro_blazar.io.delimited import is_blank
from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array

from . import cells
from .headings import BRACKETED

_SAMPLE_ROWS = 50
_BLANK_SPELLINGS = 4


@dataclass(frozen=True, kw_only=True)
class Request:
    """The file and the user's options, as `reader.read` describes them."""

    path: Path
    columns: Mapping[str, Any] = field(default_factory=dict)
    time_format: str | None = None
    time_offset: Any = None
    unit: Any = None
    name: str | None = None
    quantity: str | None = None
    cadence: Any = None
    visits: bool = True
    raw: bool = False


def words(heading: str) -> str:
    """A heading in lower-case words, without brackets: ``Flux_Err [mJy]`` gives ``flux err``."""
    text = BRACKETED.sub(" ", unicodedata.normalize("NFKC", heading[:200]))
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
    preamble: str = ""
    """The text above the table."""
    comments: dict[int, str] = field(default_factory=dict)
    """The comments below the header, by line."""
    spread: dict[str, list[str]] = field(default_factory=dict)
    """For a column that held several values a row, the headings of the columns made of it."""
    roles: dict[str, str] = field(default_factory=dict)
    """What each column was used as, by heading. Readers fill it in, for `astro_blazar.inspect`."""
    notes: list[str] = field(default_factory=list)
    """What was assumed, converted or left out."""

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Wrap an astropy table. A `Time` column becomes MJD."""
        columns, units, meta = {}, dict[str, Any](), dict(table.meta)
        for name, column in table.columns.items():
            if isinstance(column, Time):
                columns[name], units[name] = plain_array(column.mjd), "MJD"
                meta["TIMESYS"] = column.scale
            elif isinstance(column, TimeDelta):
                columns[name], units[name] = plain_array(column.jd), "d"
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

    def note(self, sentence: str) -> None:
        """Record something about the reading that the user may want to check."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def account(self) -> dict[str, Any]:
        """Each column's role, and the notes, as a collection's ``meta`` holds them."""
        roles = {heading: self.roles.get(heading, "not used") for heading in self.columns}
        return {"columns": roles, "notes": list(self.notes)}

    def is_text(self, heading: str) -> bool:
        """Whether a column is stored as text, as every column of a small text file is."""
        return self.columns[heading].dtype.kind in "OSU" and self.columns[heading].ndim == 1

    def is_numeric(self, heading: str) -> bool:
        """Whether most of a column's filled cells are numbers."""
        if not self.is_text(heading):
            return self.columns[heading].dtype.kind in "fiu"
        sample = self.sample(heading)
        return 2 * sum(map(cells.looks_numeric, sample)) >= len(sample)

    def sample(self, heading: str) -> list[str]:
        """Some filled cells from all along a column, as text."""
        values = self.flat(heading)
        for _ in range(_BLANK_SPELLINGS):
            picked = values[:: len(values) // _SAMPLE_ROWS + 1]
            filled = [text for text in cells.as_texts(picked).tolist() if not is_blank(text)]
            if filled or len(picked) == len(values):
                break
            # A column of marks is nearly all blank, so the few filled cells must be sought.
            values = values[(values != picked[0]) & (values == values)]
        return filled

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
        return cells.as_texts(self.flat(heading))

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
        if not self.is_text(heading):
            return values.astype(float), np.zeros(len(values), dtype=bool)
        try:
            return cells.numbers(values, self._decimal_mark)
        except cells.BadCell as bad:
            raise InputError(f"{self.place(bad.row, heading)}: {bad}") from bad

    def truths(self, heading: str) -> Bools:
        """A column of yes and no."""
        index, found = self.distinct(heading)
        truths = [cells.truth(text) for text in found]
        if None in truths:
            at = truths.index(None)
            where = self.place(int(np.argmax(index == at)), heading)
            raise InputError(f"{where}: {found[at][:40]!r} is not true or false")
        return np.array(truths, dtype=bool)[index]

    def distinct(self, heading: str) -> tuple[Ints, list[str]]:
        """Each row's position among the column's different texts, and those. Blanks are ""."""
        index, first = group_rows(self.key(heading))
        values = self.flat(heading)[first]
        # Each number is written by itself, so that a whole one has no decimals beside a NaN.
        each = [values] if self.is_text(heading) else values[:, None]
        texts = [text for some in each for text in cells.as_texts(some).tolist()]
        tidy = np.array(["" if is_blank(text) else text for text in texts], dtype=str)
        merged, kept = group_rows(tidy)
        return merged[index], tidy[kept].tolist()

    def key(self, heading: str) -> NDArray[Any]:
        """A column in a form that is quick to compare and sort, with NaN equal to itself."""
        values = self.flat(heading)
        if values.dtype.kind == "f":
            return np.where(np.isnan(values), np.inf, values)
        if values.dtype.kind == "S" and values.itemsize <= 8:
            size = next(size for size in (1, 2, 4, 8) if size >= values.itemsize)
            return values.astype(f"S{size}").view(f"u{size}")
        return values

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
            sheet.note(f"The summary at {sheet.place(len(sheet) - 1, heading)} is left out.")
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
        """A row with a word such as "Total", and no time."""
        texts = {
            heading: str(cells.as_texts(values[row : row + 1])[0]).strip(" :").lower()
            for heading, values in self.columns.items()
            if self.is_text(heading)
        }
        has_time = any(map(str.isdigit, texts.get(time_heading, "0")))
        return not has_time and not cells.SUMMARY_WORDS.isdisjoint(texts.values())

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
        return cells.decimal_mark(self.columns[each] for each in self.columns if self.is_text(each))
