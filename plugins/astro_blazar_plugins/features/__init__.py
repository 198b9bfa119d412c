"""Feature sets, grouped by the job that they were made for."""

from collections.abc import Iterable

from astro_blazar import FeatureSet, hookimpl

from . import classification, forecasting, variability


@hookimpl
def astro_blazar_feature_sets() -> Iterable[FeatureSet]:
    """The built-in feature sets."""
    return (*forecasting.RECORDS, *classification.RECORDS, *variability.RECORDS)
