"""models/forecasting."""

from astro_blazar import Model

RECORDS: list[Model] = []
