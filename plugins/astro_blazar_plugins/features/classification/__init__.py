"""features/classification."""

from astro_blazar import FeatureSet

RECORDS: list[FeatureSet] = []
