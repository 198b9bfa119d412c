"""The flux above which a source counts as being in a high state."""

import re
from typing import Any

import astropy.units as u
import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import LightCurveCollection, convert_flux
from astro_blazar.tasks.forecasting.windows import per_source, percentiles
from astro_blazar.utils import Floats, check_range

HIGH_STATE_PERCENTILE = 80.0
MIN_DETECTIONS = 20


def thresholds(history: LightCurveCollection, threshold: Any, ts_min: float, unit: Any) -> Floats:
    """A threshold for each curve, in the unit of ``history``.

    ``threshold`` is a flux or one for each curve, with bare numbers in ``unit``; or a percentile
    of each curve's detections, as ``"90%"`` or ``90 * u.percent``; or None for the 80th. A curve
    with too few detections for a percentile gets NaN.
    """
    given = parse_threshold(threshold)
    values = per_source(given.value, len(history), "threshold")
    if given.unit != u.percent:
        return convert_flux(values, unit if given.unit == u.one else given.unit, history.unit)
    detected = history.is_detection(ts_min)
    found = percentiles(history, history.columns["flux"], detected, values)
    return np.where(history.count(detected) >= MIN_DETECTIONS, found, np.nan)


def parse_threshold(threshold: Any) -> u.Quantity:
    """A threshold in any of the forms that `thresholds` takes, checked, as a quantity."""
    if threshold is None:
        threshold = HIGH_STATE_PERCENTILE * u.percent
    try:
        if isinstance(threshold, str):
            threshold = re.sub(r"(?<=\d)%", " %", threshold)
        given = u.Quantity(threshold)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"expected a flux such as 1e-6 or a percentile such as '90%', not {threshold!r}"
        ) from error
    if given.unit == u.percent:
        for rank in np.unique(given.value).tolist():
            check_range("a percentile", rank, 0, 100)
    elif np.any(given.value < 0):
        raise InputError("a flux threshold cannot be negative")
    return given
