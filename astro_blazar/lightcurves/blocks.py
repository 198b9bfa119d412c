"""Curves of like length side by side, so that a formula runs on thousands of them at once."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.utils import Bools, Floats, Ints, thread_map

# Small enough to stay in the processor's cache, large enough to hide the cost of each call.
BLOCK_BINS = 2**17
_MAX_PADDING = 1.25
_NARROW = 32


@dataclass(frozen=True)
class Block:
    """Some curves as the rows of a rectangle, the shorter ones padded at their end."""

    rows: Ints
    """Their positions in the collection."""
    starts: Ints
    count: Ints
    """The number of bins in each, in rising order."""

    @property
    def width(self) -> int:
        """The length of the longest."""
        return int(self.count[-1])

    @cached_property
    def _padding(self) -> Bools:
        return np.arange(self.count[0], self.width) >= self.count[:, None]

    @cached_property
    def _row_starts(self) -> Ints:
        return np.arange(len(self.count)) * self.width

    def take(self, values: Any, fill: Any) -> Any:
        """A copy of one column of the collection, with ``fill`` as the padding."""
        last_start = len(values) - self.width
        # As one item each, rows are copied whole, and far faster than number by number.
        values = np.ascontiguousarray(values)
        row = np.dtype((np.void, self.width * values.itemsize))
        windows = np.ndarray(last_start + 1, row, values, strides=values.strides)
        taken = (
            windows[np.minimum(self.starts, last_start)].view(values.dtype).reshape(-1, self.width)
        )
        for at in np.flatnonzero(self.starts > last_start).tolist():
            taken[at] = np.roll(taken[at], last_start - self.starts[at])
        return self.pad(taken, fill)

    def pad(self, rectangle: Any, fill: Any) -> Any:
        """Set the padding in place, to a number or to a column with one for each row."""
        if self.count[0] < self.width:
            np.copyto(rectangle[:, self.count[0] :], fill, where=self._padding)
        return rectangle

    def sorted(self, rectangle: Floats) -> Floats:
        """Sort each row in place, with its padding last."""
        self.pad(rectangle, np.inf).sort(axis=1)
        return rectangle

    def at(self, rectangle: Floats, position: Any) -> Floats:
        """Each row's value at its own whole-number position."""
        return np.asarray(rectangle.take(self._row_starts + position))

    def highest(self, rectangle: Floats) -> Floats:
        """Each row's greatest value. The padding is overwritten."""
        return self._extreme(self.pad(rectangle, -np.inf), np.maximum)

    def lowest(self, rectangle: Floats) -> Floats:
        """Each row's least value. The padding is overwritten."""
        return self._extreme(self.pad(rectangle, np.inf), np.minimum)

    def _extreme(self, rectangle: Floats, pick: np.ufunc) -> Floats:
        # NumPy pays a fixed cost for each row, which only long rows make up for.
        if self.width < _NARROW:
            return np.asarray(pick.reduce(np.ascontiguousarray(rectangle.T)))
        return np.asarray(pick.reduceat(rectangle.ravel(), self._row_starts))

    def median(self, rectangle: Floats) -> Floats:
        """Each row's median. The rectangle is left sorted."""
        return self.middle(self.sorted(rectangle), self.count - 1)

    def middle(self, ordered: Floats, first_plus_last: Ints) -> Floats:
        """The median of a stretch of each sorted row, given by the sum of its end positions."""
        low, high = first_plus_last >> 1, (first_plus_last + 1) >> 1
        return (self.at(ordered, low) + self.at(ordered, high)) / 2

    def median_distance(self, ordered: Floats, centre: Floats) -> Floats:
        """The median of each sorted row's distances from its ``centre``, with no second sort.

        The nearer half of the values is a stretch of the row, whose start is found by bisection.
        """
        half = (self.count + 1) // 2
        first, last = self._row_starts, self._row_starts + self.count - half

        def below(place: Ints) -> Floats:
            return centre - ordered.take(place, mode="clip")

        start = first
        for bit in reversed(range((self.width // 2).bit_length())):
            further = np.minimum(start + (1 << bit), last)
            start = np.where(below(further - 1) > -below(further + half - 1), further, start)
        inner = np.maximum(below(start), -below(start + half - 1))
        outer = np.minimum(
            np.where(start > first, below(start - 1), np.inf),
            np.where(start < last, -below(start + half), np.inf),
        )
        return np.where(self.count & 1, inner, (inner + outer) / 2)

    def quantile(self, ordered: Floats, share: float) -> Floats:
        """A quantile of each sorted row, interpolated as `numpy.quantile` does."""
        place = share * (self.count - 1)
        low, high = (self.at(ordered, end(place).astype(int)) for end in (np.floor, np.ceil))
        return low + (high - low) * (place % 1)


def map_blocks(
    curves: LightCurveCollection,
    formula: Callable[[Block], Mapping[str, Any]],
    names: tuple[str, ...],
    *,
    min_bins: int = 1,
    block_bins: int = BLOCK_BINS,
) -> dict[str, Floats]:
    """Apply ``formula`` to all curves, in threads. Those with too few bins get NaN.

    Every bin counts, so first drop the unwanted ones with `~LightCurveCollection.select_bins`.
    """
    out: dict[str, Floats] = {name: np.empty(len(curves)) for name in names}
    too_short = np.flatnonzero(curves.lengths < max(min_bins, 1))
    for values in out.values():
        values[too_short] = np.nan

    def run(block: Block) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = formula(block)
        for name in names:
            out[name][block.rows] = found[name]

    thread_map(run, list(_blocks(curves, min_bins, block_bins)))
    return out


def _blocks(curves: LightCurveCollection, min_bins: int, block_bins: int) -> Iterator[Block]:
    lengths = curves.lengths
    # Short integers are sorted by radix, several times faster.
    order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max(initial=0))), kind="stable")
    count, starts = lengths[order], curves.offsets[order]
    first = int(np.searchsorted(count, max(min_bins, 1)))
    while first < len(order):
        stop = min(
            first + max(block_bins // int(count[first]), 1),
            int(np.searchsorted(count, int(_MAX_PADDING * count[first]), side="right")),
        )
        yield Block(order[first:stop], starts[first:stop], count[first:stop])
        first = stop
