"""Choosing tonight's targets for a Cherenkov telescope."""

from astro_blazar.tasks.triage.alerts import compare_alerts
from astro_blazar.tasks.triage.night import Night
from astro_blazar.tasks.triage.ranking import triage
from astro_blazar.tasks.triage.sites import SITES

__all__ = ["SITES", "Night", "compare_alerts", "triage"]
