"""A long text table, read a block at a time by NumPy and kept in the least memory."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells

# A column with longer cells is kept as objects, since fixed-width text would pad every row.
_MAX_FIXED_WIDTH = 64
_SPARE_WIDTH = 4
_SAMPLE_ROWS = 64
_WHOLE = re.compile(r"-?\d+")
_COMMENT_LINE = re.compile(rb"(?m)^ *(#|%|//|`)")


class GrowingColumn:
    """A column of floats for as long as every cell is a number, and then of UTF-8 text."""

    def __init__(self, first: NDArray[Any], likely_rows: int, *, as_text: bool) -> None:
        # Whole numbers may be identifiers, with zeros in front or more digits than a float holds.
        is_whole = all(map(_WHOLE.fullmatch, cells.as_texts(first[:_SAMPLE_ROWS]).tolist()))
        self.values: NDArray[Any] = np.empty(0, dtype="S1" if as_text or is_whole else "f8")
        self._room, self._likely_rows = self.values, likely_rows
        self.add(first)

    def expected(self, *, as_text: bool) -> str:
        """The type to read the next block's cells as."""
        if self.values.dtype.kind == "f":
            return "S32" if as_text else self.values.dtype.str
        is_short = self.values.dtype.kind == "S"
        return f"S{self.values.itemsize + _SPARE_WIDTH}" if is_short else "O"

    def add(self, block: NDArray[Any]) -> None:
        """Append cells, as numbers or text."""
        if self.values.dtype.kind == "f":
            with suppress(ValueError):
                block = block.astype(self.values.dtype, copy=False)
        held, kind = self.values, self.values.dtype
        if block.dtype.kind != "f" and not (block.dtype.kind == "S" and _fits(block, kind)):
            block = _as_bytes(block)
            held = held if kind.kind in "OS" else _as_bytes(held)
            if "O" in (block.dtype.kind, held.dtype.kind):
                block, held = _as_objects(block), _as_objects(held)
            kind = np.promote_types(held.dtype, block.dtype)
        size = len(held) + len(block)
        if size > len(self._room) or kind != self._room.dtype:
            # Room that is never written to takes no memory.
            self._room = np.empty(max(self._likely_rows, size * 3 // 2), dtype=kind)
            self._room[: len(held)] = held
        self._room[len(held) : size] = block
        self.values = self._room[:size]


def plain_columns(
    block: bytes, separator: str, kinds: list[str], heading: str
) -> list[NDArray[Any]] | None:
    """A block's columns, or None if any line is not a whole row. ``heading`` is the first."""
    is_spaced = separator == " "
    if is_spaced and not block.isascii():
        return None
    if any(mark in block for mark in b"#%/`") and _COMMENT_LINE.search(block):
        return None
    if not is_spaced and b'"' in block and b' "' in block:
        return None
    # Latin-1 passes every byte through as it is.
    lines = block.decode("latin-1").split("\n")
    if not lines[-1]:
        lines.pop()
    if "O" in kinds and (not block.isascii() or max(map(len, lines)) > cells.MAX_CELL_CHARACTERS):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            table = np.loadtxt(
                lines,
                dtype=[(f"f{at}", kind) for at, kind in enumerate(kinds)],
                delimiter=None if is_spaced else separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
    except (ValueError, Warning):
        return None
    columns = [table[f"f{at}"] for at in range(len(kinds))]
    columns = [np.ascontiguousarray(each) if each.dtype.kind == "S" else each for each in columns]
    letters = [_letters(each) for each in columns if each.dtype.kind == "S"]
    is_cut_short = any(each[:, -1].any() for each in letters)
    if len(table) != len(lines) or is_cut_short:
        return None
    if not any(each.dtype.kind == "f" for each in columns):
        # With no column of numbers to fail on, a rule or a repeated header would pass.
        has_number = [((each[:, :2] - ord("0")) < 10).any(axis=1) for each in letters]
        if not np.any(has_number, axis=0).all() or heading.encode() in columns[0].tolist():
            return None
    return columns


def _letters(values: NDArray[np.bytes_]) -> NDArray[np.uint8]:
    return values.view(np.uint8).reshape(len(values), values.itemsize)


def _fits(texts: NDArray[np.bytes_], kind: np.dtype[Any]) -> bool:
    """Whether every cell ends within the width of ``kind``."""
    return kind.kind == "S" and not _letters(texts)[:, kind.itemsize : kind.itemsize + 1].any()


def _as_bytes(values: NDArray[Any]) -> NDArray[Any]:
    """The narrowest fixed-width text, unless that would be too wide."""
    if values.dtype.kind == "O":
        encoded = [cell.encode() for cell in values.tolist()]
        is_wide = max(map(len, encoded), default=0) > _MAX_FIXED_WIDTH
        return values if is_wide else np.array(encoded, dtype="S")
    values = values if values.dtype.kind == "S" else values.astype("S32")
    letters, width = _letters(values), values.itemsize
    while width > 1 and not letters[:, width - 1].any():
        width -= 1
    return values.astype(f"S{width}")


def _as_objects(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.dtype.kind == "O" else cells.as_texts(values).astype(object)
