"""features/forecasting."""

from astro_blazar import FeatureSet

RECORDS: list[FeatureSet] = []
