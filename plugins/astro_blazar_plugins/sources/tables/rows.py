"""The rows below a text table's header, as columns.

The first rows are read with care, one at a time. The rest of a long file is read in blocks by
NumPy, and with care only where a block holds anything but plain rows.
"""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astro_blazar import InputError
from astro_blazar.io.delimited import is_blank, split_lines

from . import cells, headings
from . import vocabulary as known
from .blocks import GrowingColumn, plain_columns
from .sheet import Sheet, words

MAX_LINE_CHARACTERS = 100_000
COMMENT = ("#", "%", "//", "```")
RULE = re.compile(r"[\s|:=+#*,;_\"-]*")
Row = list[str]
_BLOCK_BYTES = 2**18
# In a header with spaces as separators, a unit in brackets belongs to the word before it.
_SPACED_HEADING = re.compile(r'"([^"]*)"|((?:[^\s(\[]|\s*\([^)]*\)|\s*\[[^\]]*\])+)')
_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\w{3,9} \d{1,2},? \d{4}")


def is_data(row: Row) -> bool:
    """Whether a row holds at least two numbers or dates."""
    # QDP's commands, such as "READ SERR 1 2", number the columns that have errors.
    if [cell.upper() for cell in row[:2]] in (["READ", "SERR"], ["READ", "TERR"]):
        return False
    values = (cell.partition("\u00b1")[0].strip() for cell in row[:50])
    found = (cells.looks_numeric(value) or bool(_DATE.match(value)) for value in values)
    return sum(found) >= 2


def lines_of(block: bytes) -> list[str]:
    """The lines of some UTF-8."""
    lines = [line.decode() for line in block.splitlines()]
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        raise InputError(f"has a line of over {MAX_LINE_CHARACTERS:,} characters; is it a table?")
    return lines


def split_headings(line: str, separator: str) -> list[Row]:
    """The ways to split a header. A heading may hold a separator in brackets, or a single space."""
    line = line.strip(" ").lstrip("#%/!").strip(" ")
    if separator != " ":
        by_separator = [cell.strip() for _, row in split_lines([line], separator) for cell in row]
        outside_brackets = re.split(rf"{re.escape(separator)}(?![^(\[]*[)\]])", line[:20_000])
        return [by_separator, [cell.strip(' "') for cell in outside_brackets]]
    by_word = [quoted or bare.strip() for quoted, bare in _SPACED_HEADING.findall(line[:20_000])]
    return [by_word, re.split(r"\s{2,}|\t", line.strip())]


def _is_headed_as_name(heading: str) -> bool:
    """Such a column stays text, since the objects 1.1 and 1.10 are two."""
    return not (known.NAME | known.IDENTIFIER).isdisjoint(headings.parse(heading).words[-1:])


class Body:
    """A table's rows, gathered a block of lines at a time."""

    def __init__(self, separator: str, names: Row, preamble: list[str]) -> None:
        self.separator = separator
        self.names = names
        self.header_words = list(map(words, names))
        self.preamble = preamble[:-1] if not names[0].isdigit() else list(preamble)
        self.units: Row = []
        self.lines_read = len(preamble)
        self.head: list[NDArray[Any]] = []
        """The first rows' cells, as text. In a short file they are all that there is."""
        self.columns: list[GrowingColumn] = []
        self.line_numbers: list[NDArray[Any]] = []
        self.beyond: dict[int, str] = {}
        """Marks after the last column, by line."""
        self.comments: dict[int, str] = {}
        self.left_out = Counter[str]()
        self.trailing: tuple[int, str] | None = None
        """Words below the rows, such as a credit. They are an error if more rows follow."""

    @staticmethod
    def end_of_row(data: bytes, start: int, at_least: int) -> int:
        """The end of the line at ``at_least``, or of the quoted cell that it lies in."""
        end = data.find(b"\n", at_least) + 1 or len(data)
        if data.find(b'"', start, end) >= 0 and data.count(b'"', start, end) % 2:
            closing = data.find(b'"', end, end + MAX_LINE_CHARACTERS)
            return end if closing < 0 else data.find(b"\n", closing) + 1 or len(data)
        return end

    def add_lines(self, lines: list[str]) -> None:
        """Read rows one at a time."""
        width, flat, numbers = len(self.names), Row(), list[int]()
        for number, row in split_lines(self._uncommented(lines), self.separator):
            is_plain = len(row) == width and row[-1][-1:].isdigit() and not self.trailing
            is_first = not numbers and not self.line_numbers
            line = self.lines_read + number
            if is_plain and not is_first and row[0].strip() != self.names[0]:
                flat += row
            elif (fitted := self._unusual(row, line, is_first)) is not None:
                flat += fitted
            else:
                continue
            numbers.append(line)
        table = np.array(flat, dtype=object).reshape(-1, width)
        self._keep(list(table.T), np.array(numbers, dtype=np.int32), len(lines))

    def add_bytes(self, data: bytes, start: int) -> None:
        """Read the rest of a long file."""
        if start < len(data):
            has_commas = cells.decimal_mark(self.head) == ","
            likely_rows = round(1.2 * len(self.head[0]) * len(data) / start)
            self.columns = [
                GrowingColumn(each, likely_rows, as_text=has_commas or _is_headed_as_name(name))
                for name, each in zip(self.names, self.head, strict=True)
            ]
        while start < len(data):
            end = self.end_of_row(data, start, start + _BLOCK_BYTES)
            block = data[start:end]
            if not (self._add_plain(block, as_text=False) or self._add_plain(block, as_text=True)):
                self.add_lines(lines_of(block))
            start = end

    def sheet(self) -> Sheet:
        """All that was read."""
        lines = np.concatenate(self.line_numbers)
        columns: dict[str, NDArray[Any]] = {}
        units = {}
        for position, name in enumerate(self.names):
            values = self.columns[position].values if self.columns else self.head[position]
            if not name and values.dtype.kind in "OS" and not any(x.strip() for x in values):
                continue
            if name in columns and np.array_equal(columns[name], values):
                continue
            heading = f"{name}#{position}" if not name or name in columns else name
            columns[heading] = values
            if unit := "".join(self.units[position : position + 1]).strip(" []()-"):
                units[heading] = unit
        if self.beyond:
            marks = np.array([self.beyond.get(line, "") for line in lines.tolist()], dtype=object)
            is_comment = all(text.startswith(COMMENT) for text in self.beyond.values())
            columns[f"{'comment' if is_comment else ''}#{len(self.names)}"] = marks
        sheet = Sheet(
            columns, units, lines=lines, preamble="\n".join(self.preamble), comments=self.comments
        )
        for what, count in self.left_out.items():
            sheet.note(f"Lines left out as {what}: {count:,}.")
        return sheet

    def _uncommented(self, lines: list[str]) -> list[str]:
        kept = list(lines)
        comments = [at for at, line in enumerate(lines) if line.lstrip(" ").startswith(COMMENT)]
        starts = {line.partition(self.separator)[0] for line in lines} if comments else set()
        for at in comments:
            if self._is_row(lines[at], starts):
                continue
            kept[at] = ""
            if at == 0 and not self.line_numbers and self._take_units(lines[at]):
                continue
            self.left_out["comments"] += 1
            self._keep_comment(lines[at].strip("#%/ \t"), self.lines_read + at + 1)
        return kept

    def _keep_comment(self, text: str, line: int) -> None:
        """Keep words that could head a block, but no rule, header or row that was put aside."""
        row = next(split_lines([text or "-"], self.separator))[1]
        is_row = len(row) == len(self.names) and is_data(row)
        if not (is_row or RULE.fullmatch(text) or words(text) == words(" ".join(self.names))):
            self.comments[line] = text[:60]

    def _is_row(self, line: str, starts: set[str]) -> bool:
        """A row may start with "#N/A", or a name such as "#1" that no other row has without it."""
        if is_blank(line.partition(self.separator)[0]):
            return True
        first = headings.parse(self.names[0])
        if not re.match(r"#\w", line) or not first.has(known.NAME | known.IDENTIFIER):
            return False
        row = next(split_lines([line], self.separator))[1]
        return len(row) == len(self.names) and is_data(row) and row[0][1:] not in starts

    def _take_units(self, line: str) -> bool:
        for row in split_headings(line, self.separator):
            if len(row) == len(self.names) and not is_data(row):
                self.units = row
                return True
        self.preamble.append(line)
        return False

    def _unusual(self, row: Row, line: int, is_first: bool) -> Row | None:
        """The row at the header's width, or None if it holds no data."""
        filled = [cell for cell in row if cell.strip()]
        if RULE.fullmatch("".join(filled)):
            return None
        if not self.names[0].isdigit() and list(map(words, row)) == self.header_words:
            self.left_out["repeats of the header"] += 1
            return None
        has_value = any(cells.looks_numeric(cell) or _DATE.match(cell.strip()) for cell in filled)
        if is_first and len(row) > 1 and not has_value and not self.units:
            if len(row) <= len(self.names) and self.separator != " ":
                self.units = row
            else:
                self._take_units(" ".join(row))
            return None
        if len(filled) == 1 and not has_value:
            self.trailing = self.trailing or (line, filled[0])
            self.left_out["words below the table"] += 1
            return None
        if self.trailing:
            raise InputError(f"line {self.trailing[0]} is no data row: {self.trailing[1][:40]!r}")
        return self._fitted(row, filled, line)

    def _fitted(self, row: Row, filled: Row, line: int) -> Row:
        width = len(self.names)
        beyond = [cell for cell in row[width:] if cell.strip()]
        if len(row) >= width and not any(map(cells.looks_numeric, beyond)):
            if beyond:
                self.beyond[line] = " ".join(beyond)
            return row[:width]
        # A gap may be written as a lone time, a limit without its error, or a mark as nothing.
        lacks = [headings.parse(name) for name in self.names[len(row) :]]
        lacks_marks = all(each.has(known.LIMIT | known.FLAG | known.REMARKS) for each in lacks)
        if lacks and (len(filled) == 1 or filled[-1].startswith(("<", ">")) or lacks_marks):
            return row + [""] * len(lacks)
        hint = "; quote numbers that hold commas" if self.separator == "," and beyond else ""
        raise InputError(f"line {line} has {len(row)} cells, but the header has {width}{hint}")

    def _add_plain(self, block: bytes, *, as_text: bool) -> bool:
        """Read a block with NumPy. A blank or a limit among numbers needs ``as_text``."""
        kinds = [column.expected(as_text=as_text) for column in self.columns]
        found = (
            None if self.trailing else plain_columns(block, self.separator, kinds, self.names[0])
        )
        if found is not None:
            count = len(found[0])
            self._keep(found, np.arange(1, count + 1, dtype=np.int32) + self.lines_read, count)
        return found is not None

    def _keep(self, columns: list[NDArray[Any]], numbers: NDArray[Any], n_lines: int) -> None:
        if self.columns:
            for column, values in zip(self.columns, columns, strict=True):
                column.add(values)
        else:
            self.head = columns
        self.line_numbers.append(numbers)
        self.lines_read += n_lines
