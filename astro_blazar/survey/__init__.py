"""Scoring a survey that does not fit in memory, part by part, under Dask."""

from typing import Any

from astro_blazar.errors import InputError
from astro_blazar.results import Result
from astro_blazar.tasks.variability import VariabilityDetector
from astro_blazar.utils import PathLike

__all__ = ["scan_survey"]


def scan_survey(
    path: PathLike,
    output: PathLike,
    detector: VariabilityDetector | None = None,
    *,
    scheduler: Any = None,
    format: str = "parquet",
    pattern: str = "*.parq*",
    **options: Any,
) -> Result:
    """Score every curve in a folder of Parquet, and write a folder of Parquet.

    Memory holds about a million points for each worker. Call it again to resume a stopped run.
    A source that spans files is gathered and scored whole. The result has the counts and the
    hundred best candidates.

    Parameters
    ----------
    detector : optional
        One that is not fitted learns, without labels, from a sample of the survey.
    scheduler : str or distributed.Client, optional
        A Dask cluster whose workers see both folders. By default this machine's threads are used.
    **options
        As for `read`, such as ``columns``.
    """
    try:
        from astro_blazar.survey.scan import scan
    except ImportError as missing:
        raise InputError(f"surveys need the package's 'survey' extra ({missing})") from missing
    return scan(path, output, detector, scheduler, format, pattern, options)
