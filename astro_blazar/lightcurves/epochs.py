"""Survey curves with neighbouring exposures averaged."""

import numpy as np

from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.utils import Bools

# About a night, for a survey of a few years.
EPOCHS_PER_SPAN = 1500


def merge_epochs(curves: LightCurveCollection) -> LightCurveCollection:
    """The measurements, averaged in steps of 1/1500 of each curve's span.

    The exposures of one night share their seeing and calibration, so they are not independent.
    """
    curves = curves.select_bins(curves.is_measurement())
    time, filled = curves.columns["time"], curves.lengths > 0
    first, last = time[curves.offsets[:-1][filled]], time[curves.offsets[1:][filled] - 1]
    start, span = (np.repeat(each, curves.lengths[filled]) for each in (first, last - first))
    # Half a step keeps the first night's exposures away from an edge.
    step = np.rint((time - start) * (EPOCHS_PER_SPAN / np.maximum(span, 1e-9)))
    return average_runs(curves, np.diff(step, prepend=-1) != 0)


def average_runs(curves: LightCurveCollection, opens: Bools) -> LightCurveCollection:
    """The weighted mean of each run of measurements. A run starts wherever ``opens`` is true.

    A row that repeats the time before it adds nothing. Without errors the mean is plain.
    """
    opens = opens.copy()
    opens[curves.offsets[:-1][curves.lengths > 0]] = True
    if opens.all():
        return curves
    time, flux, error = (curves.columns[name] for name in ("time", "flux", "flux_err"))
    starts = np.flatnonzero(opens)
    smallest = np.fmin.reduceat(error, starts)
    run = opens.cumsum() - 1
    weight = np.where(np.isnan(smallest)[run], 1, np.nan_to_num((smallest[run] / error) ** 2))
    weight *= np.where(opens | (np.diff(time, prepend=np.nan) != 0), 1, 1e-12)
    total = np.bincount(run, weight)
    columns = {
        "time": time[starts],
        "flux": np.bincount(run, weight * flux) / total,
        "flux_err": smallest / np.sqrt(total),
        "is_ul": np.zeros(len(starts), dtype=bool),
        "flag": np.zeros(len(starts), dtype=np.uint8),
    }
    return curves.replace(columns=columns, offsets=np.searchsorted(starts, curves.offsets))
