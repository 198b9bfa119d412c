"""Which rows of a table form one curve, so that objects and bands are never mixed."""

from typing import Any

import numpy as np

from astro_blazar import InputError
from astro_blazar.io import describe_sources
from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Bools, Ints, Texts

from ..naming import source_of_file
from .sheet import Request, Sheet, words

# Rows further apart than this, with no name to tell them apart, are different objects.
MAX_SCATTER_ARCSEC = 10.0
_NAME_KEYS = ("name", "SRCNAME", "OBJECT")


def curves_in(sheet: Sheet, roles: dict[str, str], request: Request) -> tuple[Ints, dict[str, Any]]:
    """The curve of each row, and the source columns."""
    # Cells are tidied for one row of each group, which in a long table is far less work.
    keys = [sheet.flat(roles[role]) for role in ("name", "band", "e_min", "e_max") if role in roles]
    rough, rough_first = group_rows(*keys or [np.zeros(len(sheet))])
    distinct = sheet.take(rough_first)
    names, bands = _names(distinct, roles, request, len(sheet)), _bands(distinct, roles)
    curve_index, first = group_rows(bands if names is None else names, bands)
    if names is None:
        stated = next((sheet.meta[key] for key in _NAME_KEYS if key in sheet.meta), None)
        known = source_of_file(request.path, request.name or stated)
        sources = {name: np.repeat(values, len(first)) for name, values in known.items()}
    else:
        sources = describe_sources(names[first])
    sources["band"] = bands[first]
    if names is not None:
        # Two spellings of one source become one designation.
        merged, kept = group_rows(sources["name"], sources["band"])
        curve_index, first = merged[curve_index], first[kept]
        sources = {name: values[kept] for name, values in sources.items()}
    if "ra" in roles and "dec" in roles:
        sources |= _positions(sheet, roles, rough_first[first], one_object=names is None)
    for key in ("common_name", "ra", "dec", "source_class", "redshift"):
        if key not in sources and np.isscalar(sheet.meta.get(key)):
            sources[key] = np.full(len(first), sheet.meta[key])
    return curve_index[rough], sources


def repeated_rows(
    bins: dict[str, Any],
    curve_index: Ints,
    sheet: Sheet,
    roles: dict[str, str],
    request: Request,
) -> Bools:
    """The sorted rows that repeat the one before. Many clashing times mean a hidden grouping."""
    same_time = (np.diff(bins["time"], prepend=np.nan) == 0) & (
        np.diff(curve_index, prepend=-1) == 0
    )
    same_flux = np.append(False, bins["flux"][1:] == bins["flux"][:-1])
    clashes = same_time & ~same_flux & np.isfinite(bins["flux"])
    others = [heading for heading in sheet.columns if heading not in roles.values()]
    if clashes.sum() > max(1, len(clashes) / 5) and others and "name" not in request.columns:
        raise InputError(
            "has several values at the same times; if "
            f"one of {', '.join(others[:10])} tells objects or bands apart, say so with "
            "columns={'name': ...} or {'band': ...}, and if not, with "
            f"columns={{'name': {roles.get('name')!r}}}"
        )
    repeated: Bools = same_time & same_flux
    return repeated


def _names(sheet: Sheet, roles: dict[str, str], request: Request, n_rows: int) -> Texts | None:
    if "name" not in roles:
        return None
    heading = roles["name"]
    names = sheet.texts(heading)
    given = "name" in request.columns
    # A column "id" that never repeats numbers the rows.
    if not given and words(heading) == "id" and len(set(names.tolist())) == n_rows:
        return None
    if (blank := names == "").any():
        if blank.all():
            return None
        raise InputError(f"{sheet.place(int(blank.argmax()), heading)}: has no source name")
    if request.name and (names == names[0]).all():
        return None
    return names


def _bands(sheet: Sheet, roles: dict[str, str]) -> Texts:
    if "band" in roles:
        found, seen_at, which = np.unique(sheet.texts(roles["band"]), True, True)
        # Case tells r from R, but a longer name is one band however it is typed.
        keys = [words(band) if len(words(band)) > 1 and band.isalnum() else band for band in found]
        usual = {keys[at]: found[at] for at in np.argsort(-seen_at)}
        return np.asarray(np.array([usual[key] for key in keys])[which])
    if "e_min" in roles:
        unit = f" {sheet.units[roles['e_min']]}" if roles["e_min"] in sheet.units else ""
        low, high = sheet.numbers(roles["e_min"]), sheet.numbers(roles.get("e_max"))
        index, first = group_rows(np.nan_to_num(low), np.nan_to_num(high))
        return np.asarray(
            np.array([energy_band(low[row], high[row], unit) for row in first])[index]
        )
    return np.full(len(sheet), str(sheet.meta.get("band", "")))


def energy_band(low: float, high: float, unit: str) -> str:
    """``0.1-300 GeV`` or ``>0.35 TeV``."""
    return f">{low:.3g}{unit}" if np.isnan(high) else f"{low:.3g}-{high:.3g}{unit}"


def _positions(
    sheet: Sheet, roles: dict[str, str], first: Ints, *, one_object: bool
) -> dict[str, Any]:
    try:
        ra, dec = sheet.numbers(roles["ra"]), sheet.numbers(roles["dec"])
    except InputError:
        # Sexagesimal positions are no reason to refuse the photometry.
        return {}
    if one_object:
        check_one_object(ra, dec)
    return {"ra": ra[first], "dec": dec[first]}


def check_one_object(ra: Any, dec: Any) -> None:
    """Refuse unnamed rows whose positions, in degrees, belong to different objects."""
    known = (np.abs(ra) <= 720) & (np.abs(dec) <= 90)
    ra, dec = ra[known], dec[known]
    if len(ra):
        east = ((ra - ra[0] + 180) % 360 - 180) * np.cos(np.radians(dec))
        spread = 3600 * np.hypot(east - np.median(east), dec - np.median(dec)).max()
        if spread > MAX_SCATTER_ARCSEC:
            raise InputError(
                f"has rows {spread:.0f} arcsec apart, so it holds several objects; name the "
                "column that tells them apart with columns={'name': ...}"
            )
