"""Sorting loose arrays into curves."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import bins
from astro_blazar.utils import Floats, Ints, plain_array


def sorted_columns(
    columns: Mapping[str, ArrayLike], curve_index: ArrayLike | None, n_curves: int
) -> tuple[bins.Columns, Ints, tuple[str, ...]]:
    """The columns ordered by curve and time, with their offsets and flag reasons."""
    for name in ("time", "flux"):
        if name not in columns:
            raise InputError(f"expected a {name} column, found {', '.join(columns) or 'none'}")
    given = {name: _typed(name, values) for name, values in columns.items()}
    size = len(given["time"])
    flat: bins.Columns = {
        "time": given["time"],
        "flux": given["flux"],
        "flux_err": given["flux_err"] if "flux_err" in given else np.full(size, np.nan),
        "is_ul": np.zeros(size, dtype=bool),
        **given,
    }
    flat["flag"], reasons = bins.encode_flags(given.get("flag", np.zeros(size, dtype=np.uint8)))
    curve = np.zeros(size, dtype=int) if curve_index is None else np.asarray(curve_index)
    for name, values in {**flat, "curve_index": curve}.items():
        if values.shape != (size,):
            raise InputError(f"expected {size} values in {name}, found the shape {values.shape}")
    if size and not 0 <= curve.min() <= curve.max() < n_curves:
        raise InputError(f"curve_index must lie from 0 to {n_curves - 1}, one for each source")
    time = flat["time"]
    if not np.isfinite(time).all():
        raise InputError(f"row {np.argmin(np.isfinite(time)) + 1} has no time")
    order = time_order(time, curve)
    flat = {name: values[order] for name, values in flat.items()}
    return flat, np.searchsorted(curve[order], np.arange(n_curves + 1)), reasons


def time_order(time: Floats, curve: Ints) -> Ints | slice:
    """The index that sorts rows by curve and time. Most come sorted, which needs no copy."""
    in_order = (curve[1:] > curve[:-1]) | ((curve[1:] == curve[:-1]) & (time[1:] >= time[:-1]))
    if in_order.all():
        return slice(None)
    # Short integers are sorted by radix, several times faster.
    return np.lexsort((time, curve.astype(np.min_scalar_type(curve.max()))))


def _typed(name: str, column: ArrayLike) -> NDArray[Any]:
    values = np.atleast_1d(plain_array(column))
    if name == "is_ul":
        if values.dtype.kind != "U":
            return np.nan_to_num(values).astype(bool, copy=False)
        # A truth test would take the text "F" for true.
        words = np.char.lower(np.char.strip(values))
        true = np.isin(words, ("t", "true", "1", "y", "yes"))
        unknown = ~true & ~np.isin(words, ("f", "false", "0", "n", "no", ""))
        if unknown.any():
            raise InputError(f"is_ul must be true or false, not {str(values[unknown][0])!r}")
        return true
    try:
        return values.astype(float, copy=False) if name in bins.NUMERIC_COLUMNS else values
    except ValueError as error:
        raise InputError(f"the {name} column must hold numbers: {error}") from error


def usual_steps(columns: bins.Columns, offsets: Ints) -> Floats:
    """Each curve's median bin width or, failing that, its median step in time."""
    steps = np.full(len(offsets) - 1, np.nan)
    for index, (start, stop) in enumerate(pairwise(offsets.tolist())):
        known = columns["bin_width"][start:stop] if "bin_width" in columns else np.empty(0)
        if not (known > 0).any():
            known = np.diff(columns["time"][start:stop])
        known = known[known > 0]
        if len(known):
            middle = (len(known) - 1) // 2
            steps[index] = np.partition(known, middle)[middle]
    return steps
