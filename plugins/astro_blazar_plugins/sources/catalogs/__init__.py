"""The Fermi-LAT point source catalogs, with the AGN catalogs joined on."""

from functools import partial
from pathlib import Path

from astro_blazar import Source, lazy

from .. import references

_load = lazy(f"{__name__}.releases:load")
_RELEASES = {
    "3fgl": ("3FGL: 48 monthly bins (shipped)", references.FGL3),
    "4fgl-dr1": ("4FGL: 8 yearly bins (downloaded)", references.FGL4),
    "4fgl-dr2": ("4FGL-DR2: 10 yearly bins (downloaded)", references.FGL4),
    "4fgl-dr3": ("4FGL-DR3: 12 yearly bins (downloaded)", references.FGL4),
    "4fgl-dr4": ("4FGL-DR4: 14 yearly bins (shipped)", references.FGL4),
    "fl16y": ("FL16Y: 16 yearly bins (downloaded)", "Fermi-LAT Collaboration, FL16Y source list"),
}


def _is_catalog(_path: Path, head: bytes) -> bool:
    if head.startswith(b"SIMPLE"):
        return b"Source_Name" in head or b"'SEDCl" in head
    return b"3FGL" in head[:8192] and b"SEDCl" in head


RECORDS = [
    *(
        Source(name=name, summary=summary, reference=reference, load=partial(_load, release=name))
        for name, (summary, reference) in _RELEASES.items()
    ),
    Source(
        name="fermi-catalog",
        summary="Files of 3FGL, any 4FGL release, FL16Y, 3LAC and 4LAC",
        recognise=_is_catalog,
        read=lazy(f"{__name__}.releases:read"),
    ),
]
