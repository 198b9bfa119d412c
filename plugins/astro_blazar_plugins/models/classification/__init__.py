"""models/classification."""

from astro_blazar import Model

RECORDS: list[Model] = []
