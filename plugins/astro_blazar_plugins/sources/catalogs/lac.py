"""3LAC and 4LAC: SED classes, redshifts and fluxes at other wavelengths."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from astropy.io import votable
from astropy.table import Table

from astro_blazar import InputError, LightCurveCollection
from astro_blazar.utils import plain_array

from .. import references
from ..fits_files import fits_tables
from ..tables.sheet import Sheet
from ..tables.text import read_text_sheet
from .fgl import Extract, column_of

# The rest-frame peak and the Compton dominance are left out: they give the redshift away.
_3LAC_NUMBERS = {name: name for name in ("lognu", "FRad", "FX", "Vmag1", "Vmag2")} | {
    "redshift": "z"
}
_4LAC = {
    "key": "Source_Name",
    "sed_class": "SED_class",
    "redshift": "Redshift",
    "nu_syn": "nu_syn",
    "nuFnu_syn": "nuFnu_syn",
    "Highest_energy": "Highest_energy",
}


def parse(data: bytes) -> Extract:
    """The columns of a 4LAC FITS file, or of 3LAC as VizieR serves it in any format."""
    if data.startswith(b"SIMPLE"):
        tables = list(fits_tables(data).values())
        if "SED_class" in tables[0].colnames:
            return _4lac(tables[0])
        sheets = [Sheet.from_table(table) for table in tables]
    elif b"<VOTABLE" in data[:4096]:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = votable.parse(io.BytesIO(data)).iter_tables()
                sheets = [Sheet.from_table(t.to_table(use_names_over_ids=True)) for t in found]
        except ValueError as error:
            raise InputError(f"is a damaged VOTable ({error})") from error
    else:
        sheets = [read_text_sheet(data, is_header=lambda cells: "SEDCl" in cells)]
    parts = [_3lac(sheet) for sheet in sheets if sheet.find("sedcl") and sheet.find("3fgl")]
    if not parts:
        raise InputError("is neither 3LAC (with 3FGL and SEDCl) nor 4LAC (with SED_class)")
    return stacked(parts)


def stacked(parts: Sequence[Extract]) -> Extract:
    """The high- and low-latitude tables as one."""
    if len({tuple(part) for part in parts}) > 1:
        raise InputError("give either 3LAC or 4LAC files, not both")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def is_3lac(agn: Extract) -> bool:
    """Whether the table goes with 3FGL."""
    return "FRad" in agn


def join(curves: LightCurveCollection, agn: Extract) -> LightCurveCollection:
    """Add the AGN catalog's columns to ``sources``, with ``in_lac`` to say who has them."""
    sources = dict(curves.source_columns())
    if is_3lac(agn) != curves.names[0].startswith("3FGL"):
        raise InputError("3LAC goes with 3FGL, and 4LAC with 4FGL and FL16Y")
    # Where 3LAC lists two counterparts, the first row is the likelier one.
    row_of = {_key(name): row for row, name in reversed(list(enumerate(agn["key"].tolist())))}
    rows = np.array([row_of.get(_key(name), -1) for name in curves.names.tolist()])
    if not is_3lac(agn):
        rows[~np.char.startswith(curves.names, "4FGL")] = -1
        for column in {"ASSOC_4FGL", "ASSOC_FGL"} & set(sources):
            earlier = sources[column].tolist()
            found = [row_of.get(_key(n), -1) if n.startswith("4FGL") else -1 for n in earlier]
            rows = np.where(rows < 0, found, rows)
    for name, values in agn.items():
        if name != "key":
            sources[name] = np.where(rows < 0, "" if name == "sed_class" else np.nan, values[rows])
    sources["in_lac"] = rows >= 0
    meta = {**curves.meta, "references": [references.LAC3 if is_3lac(agn) else references.LAC4]}
    return curves.replace(sources=sources, meta=meta)


def _key(name: str) -> str:
    """``JHHMM.m+DDMM``: 3LAC drops both the catalog's prefix and the letter after a name."""
    return name.rpartition(" ")[2][:12]


def _3lac(sheet: Sheet) -> Extract:
    sed_class = sheet.texts(sheet.need("sedcl"))
    return {
        "key": sheet.texts(sheet.need("3fgl")),
        "sed_class": np.where(sed_class == "-", "", sed_class),
        **{ours: sheet.numbers(sheet.find(its.lower())) for ours, its in _3LAC_NUMBERS.items()},
    }


def _4lac(table: Table) -> Extract:
    if missing := [name for name in _4LAC.values() if name not in table.colnames]:
        raise InputError(f"is 4LAC without {', '.join(missing)}")
    columns = {ours: column_of(table, its) for ours, its in _4LAC.items()}
    for name in ("nu_syn", "nuFnu_syn", "Highest_energy"):
        columns[name] = np.where(columns[name] > 0, plain_array(columns[name]), np.nan)
    # Single precision would turn a redshift of 0.03 into 0.029999999.
    columns["redshift"] = columns["redshift"].astype(float).round(6)
    return columns
