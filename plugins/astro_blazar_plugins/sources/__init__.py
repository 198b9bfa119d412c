"""Services, catalogs and file formats."""

from collections.abc import Iterable

from astro_blazar import Source, hookimpl

from . import catalogs


@hookimpl
def astro_blazar_sources() -> Iterable[Source]:
    """The built-in sources."""
    yield from catalogs.RECORDS
