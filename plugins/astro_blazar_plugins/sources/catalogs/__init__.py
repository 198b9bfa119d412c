"""sources/catalogs."""

from astro_blazar import Source

RECORDS: list[Source] = []
