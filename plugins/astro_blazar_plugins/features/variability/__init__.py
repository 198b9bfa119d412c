"""features/variability."""

from astro_blazar import FeatureSet

RECORDS: list[FeatureSet] = []
