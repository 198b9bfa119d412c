"""Scoring a survey that does not fit in memory, part by part, under Dask."""

from astro_blazar.errors import InputError

try:
    from astro_blazar.survey.scan import scan_survey
except ImportError as missing:
    raise InputError(f"surveys need the package's 'survey' extra ({missing})") from missing

__all__ = ["scan_survey"]
