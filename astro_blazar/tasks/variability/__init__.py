"""Finding variable sources among survey light curves."""

from astro_blazar.tasks.variability.detector import VariabilityDetector

__all__ = ["VariabilityDetector"]
