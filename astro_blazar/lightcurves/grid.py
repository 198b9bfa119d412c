"""Binned curves on a regular grid, where a gap takes up room."""

from typing import Any

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.lightcurves.bins import Flag
from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.utils import Ints
from astro_blazar.utils.arrays import blank_for

# Far above the gaps of any binned curve, and far below what exhausts memory.
MAX_SLOTS_PER_BIN = 200


def on_grid(curves: LightCurveCollection, cadence: float | None = None) -> LightCurveCollection:
    """The curves with a flagged bin in every gap, so that neighbours are one ``cadence`` apart.

    Steps are rounded one by one, since some publishers shift their grid in mid-mission.
    """
    time, curve = curves.columns["time"], curves.curve_index
    width = np.nan_to_num(curves.cadences, nan=1.0) if cadence is None else cadence
    width = np.broadcast_to(width, len(curves))
    steps = np.rint(np.diff(time, prepend=time[:1]) / width[curve])
    steps[curves.offsets[:-1][curves.lengths > 0]] = 1
    if (steps == 1).all():
        return curves
    if (steps < 1).any():
        at = np.argmax(steps < 1)
        raise InputError(
            f"{curves.names[curve[at]]} is not evenly binned: it has two points in the "
            f"{width[curve[at]]:g}-day bin at MJD {time[at]:.2f}; rebin it first"
        )
    if steps.sum() > MAX_SLOTS_PER_BIN * len(time) + 100_000:
        name = curves.names[curve[np.argmax(steps)]]
        raise InputError(f"{name} is nearly all gaps at its cadence; rebin it more coarsely")
    slots = steps.astype(int).cumsum() - 1
    size = int(slots[-1]) + 1
    columns = {}
    for name, values in curves.columns.items():
        blank = np.uint8(Flag.MISSING) if name == "flag" else blank_for(values.dtype)
        columns[name] = np.full(size, blank, dtype=np.result_type(values, np.array(blank)))
        columns[name][slots] = values
    before = np.repeat(np.arange(len(time)), np.diff(slots, append=size))
    columns["time"] = time[before] + (np.arange(size) - slots[before]) * width[curve[before]]
    return curves.replace(columns=columns, offsets=np.append(slots, size)[curves.offsets])


def bins_before(curves: LightCurveCollection, at: Ints, steps: Any) -> Ints:
    """The bins that lie ``steps`` before those in ``at``, or -1 before their curve began."""
    earlier = at - steps
    return np.asarray(np.where(earlier >= curves.offsets[curves.curve_index[at]], earlier, -1))


def values_at(values: Any, at: Ints, absent: Any = np.nan) -> Any:
    """``values[at]``, with ``absent`` where `bins_before` found no bin."""
    return np.where(at >= 0, values[at], absent)
