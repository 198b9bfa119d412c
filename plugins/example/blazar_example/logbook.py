"""A file that starts with LOGBOOK, and then has lines of ``name: MJD magnitude error``."""

from pathlib import Path

import astropy.units as u
from astropy.table import Table

import astro_blazar as ab
from astro_blazar.io import decode_text, read_bytes


def read(path: Path) -> ab.LightCurveCollection:
    rows = []
    for number, line in enumerate(decode_text(read_bytes(path)).splitlines()[1:], start=2):
        name, _, numbers = line.rpartition(":")
        try:
            mjd, magnitude, error = map(float, numbers.split())
        except ValueError:
            raise ab.InputError(f"line {number} is not 'name: MJD magnitude error'") from None
        rows.append((name, mjd, magnitude, error))
    if not rows:
        raise ab.InputError("has no entries")
    table = Table(rows=rows, names=("name", "time", "flux", "flux_err"), units={"flux": u.mag})
    return ab.LightCurveCollection.from_table(table)
