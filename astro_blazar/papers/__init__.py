"""Each paper's analysis from end to end, with its published figures beside ours."""

from astro_blazar.papers.bflap.tables import reproduce_bflap
from astro_blazar.papers.forecast.tables import reproduce_forecast
from astro_blazar.papers.som.tables import reproduce_som

__all__ = ["reproduce_bflap", "reproduce_forecast", "reproduce_som"]
