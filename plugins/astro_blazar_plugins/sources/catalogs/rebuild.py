"""Rebuild the shipped extracts from the published catalogs.

python -m astro_blazar_plugins.sources.catalogs.rebuild FOLDER
"""

import argparse
from pathlib import Path

from astro_blazar.io import read_bytes
from astro_blazar.utils import existing_path, write_archive

from ..fits_files import fits_tables
from . import fgl, lac
from .releases import EXTRACT_KIND, SHIPPED

FILES = {
    "3fgl": ["gll_psc_v16.fit"],
    "4fgl-dr4": ["gll_psc_v35.fit"],
    "4lac-dr3": ["table-4LAC-DR3-h.fits", "table-4LAC-DR3-l.fits"],
}


def rebuild(folder: Path, destination: Path = SHIPPED) -> None:
    """Write an extract of each catalog in `FILES`, which ``folder`` must hold."""
    for name, files in FILES.items():
        data = [read_bytes(existing_path(folder / file)) for file in files]
        if name == "4lac-dr3":
            columns = lac.stacked([lac.parse(each) for each in data])
        else:
            columns = fgl.extract(fits_tables(data[0]))
        arrays = {key: a.astype(bytes) if a.dtype.kind == "U" else a for key, a in columns.items()}
        header = {"from": files, "credit": "Fermi-LAT Collaboration"}
        write_archive(destination / f"{name}.npz", EXTRACT_KIND, header, arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the published files are")
    rebuild(parser.parse_args().folder)
