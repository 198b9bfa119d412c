"""Averaging measurements into wider bins."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import astropy.units as u
import numpy as np

from astro_blazar.lightcurves.tables import group_rows
from astro_blazar.utils import Floats, Ints, check_range, ratio

if TYPE_CHECKING:
    from astro_blazar.lightcurves.collection import LightCurveCollection


def error_of_mean(errors: Floats, group: Ints) -> Floats:
    """The propagated error of each group's mean. Unknown errors are left out, not taken as zero."""
    known = np.isfinite(errors)
    squares = np.bincount(group, np.where(known, errors, 0) ** 2)
    return ratio(np.sqrt(squares), np.bincount(group, known))


def rebin(curves: LightCurveCollection, width: Any) -> LightCurveCollection:
    """Plain means in bins that start at multiples of ``width`` in MJD.

    Limits and flagged bins are left out, and a bin with no measurement becomes a gap.
    """
    days = float(u.Quantity(width, u.day).value)
    check_range("the bin width in days", days, 1e-6, 1e5)
    points = curves.select_bins(curves.is_measurement())
    slot = np.floor(points.columns["time"] / days)
    group, first = group_rows(points.curve_index, slot)
    columns = {
        "time": (slot[first] + 0.5) * days,
        "flux": np.bincount(group, points.columns["flux"]) / np.bincount(group),
        "flux_err": error_of_mean(points.columns["flux_err"], group),
        "bin_width": np.full(len(first), days),
    }
    return curves.from_arrays(
        columns,
        curves.sources,
        curve_index=points.curve_index[first],
        unit=curves.unit,
        time_scale=curves.time_scale,
        meta=curves.meta,
    )
