"""Averaging WISE exposures into the visits that the survey pays twice a year."""

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import error_of_mean, group_rows
from astro_blazar.utils import Floats, Ints, ratio

VISIT_GAP_DAYS = 100.0
# Near the ecliptic poles coverage never stops, so a visit is also cut at this length.
MAX_VISIT_DAYS = 60.0


def average_visits(exposures: LightCurveCollection) -> LightCurveCollection:
    """Each visit's median, with the larger of its scatter-based and propagated errors.

    Limits count only in a visit with no measurement, which then becomes a limit.
    """
    from scipy.special import ndtr, stdtrit

    good = exposures.select_bins(exposures.is_good())
    time, is_ul, curve = good.columns["time"], good.columns["is_ul"], good.curve_index
    starts = (np.diff(time, prepend=0) > VISIT_GAP_DAYS) | (np.diff(curve, prepend=-1) != 0)
    season = starts.cumsum() - 1
    visit, first = group_rows(season, (time - time[starts][season]) // MAX_VISIT_DAYS)
    only_limits = np.bincount(visit, ~is_ul) == 0
    used = ~is_ul | only_limits[visit]
    value = np.where(is_ul, good.columns.get("flux_ul", np.nan), good.columns["flux"])[used]
    mean_time = np.bincount(visit, time) / np.bincount(visit)
    visit = visit[used]
    count = np.bincount(visit)
    median = _medians(value, visit, count)
    scatter = np.sqrt(ratio(np.bincount(visit, (value - median[visit]) ** 2), count * (count - 1)))
    # A few exposures pin down their scatter poorly, so it is widened to Student's 68% interval.
    scatter *= stdtrit(np.maximum(count - 1, 1), ndtr(1))
    error = np.fmax(scatter, error_of_mean(good.columns["flux_err"][used], visit))
    bins = {
        "time": mean_time,
        "flux": median,
        "flux_err": np.where(only_limits, np.nan, error),
        "is_ul": only_limits,
        "n_exposures": count,
    }
    meta = {**exposures.meta, "exposures_dropped": exposures.flag_counts()}
    return LightCurveCollection.from_arrays(
        bins, exposures.source_columns(), curve_index=curve[first], unit=exposures.unit, meta=meta
    )


def _medians(values: Floats, group: Ints, count: Ints) -> Floats:
    ordered = values[np.lexsort((values, group))]
    start = count.cumsum() - count
    return np.asarray((ordered[start + (count - 1) // 2] + ordered[start + count // 2]) / 2)
