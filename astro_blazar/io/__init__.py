"""Getting light curves in: from files, services and catalogs."""

from astro_blazar.io.dispatch import as_collection, load, read

__all__ = ["as_collection", "load", "read"]
