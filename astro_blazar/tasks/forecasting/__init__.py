"""Forecasting a source's next bins."""

from astro_blazar.tasks.forecasting.forecaster import Forecaster
from astro_blazar.tasks.forecasting.point import PointForecaster
from astro_blazar.tasks.forecasting.windows import paper_sample

__all__ = ["Forecaster", "PointForecaster", "paper_sample"]
