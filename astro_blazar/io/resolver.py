"""From any name or position to a source of the shipped catalogs."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import astropy.units as u
import numpy as np
from astropy.coordinates import SkyCoord, angular_separation
from numpy.typing import NDArray

from astro_blazar.errors import DownloadError, UnknownNameError
from astro_blazar.io import aliases, sesame
from astro_blazar.io.aliases.common import COMMON_NAMES
from astro_blazar.io.aliases.designations import designation_key
from astro_blazar.io.loading import load, shown_as, target_label
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.name_index import NAME_COLUMNS, NameIndex
from astro_blazar.utils import Floats, Texts, plain_array

Facts: TypeAlias = dict[str, Any]

#: What is known of a source, with the value that stands for unknown.
FACTS: Facts = {
    "name": "",
    "common_name": "",
    "aliases": "",
    "ra": np.nan,
    "dec": np.nan,
    "source_class": "",
    "redshift": np.nan,
    "photon_index": np.nan,
    "tev_name": "",
}
# A counterpart can lie outside a bright source's tiny error ellipse.
MIN_MATCH_RADIUS_DEG = 0.1
# A name means one object, so it must lie on the counterpart, and not just in the ellipse.
COUNTERPART_RADIUS_DEG = 10 / 3600
_CATALOG_NAME_OF = {
    designation_key(a): name for name, others in COMMON_NAMES.items() for a in others
}
_first_use = threading.RLock()


def resolve(target: str | SkyCoord) -> Facts:
    """Identify a source in 4FGL-DR4 by any of its names, or by position.

    The names in the Fermi-LAT catalogs, TeV names, B1950 designations and common aliases need no
    network. Any other name is sent to Sesame, and is matched only if it lies within 10 arcseconds
    of a source's counterpart. An unknown name gets suggestions, never a substitute.

    Parameters
    ----------
    target : str or `~astropy.coordinates.SkyCoord`
        A name, in any case and spacing, or a position.

    Returns
    -------
    dict
        ``name`` (the designation), ``common_name``, ``aliases``, ``ra`` and ``dec`` in degrees,
        ``source_class``, ``redshift``, ``photon_index`` and ``tev_name``. A source that DR4
        dropped keeps its 3FGL or DR2 name. An object that only Sesame knows keeps the name given,
        and has nothing but its position.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> ab.resolve("mkn421")["name"]
    '4FGL J1104.4+3812'
    >>> ab.resolve("PKS 1222+216")["common_name"]
    '4C +21.35'
    """
    if isinstance(target, SkyCoord):
        return _source(_nearest(target))
    name = str(target)
    if source := _identify(name):
        return source
    catalog, silence = "4fgl-dr4", ""
    if name not in _catalog()[0]:
        if name in _catalog("3fgl")[0]:
            catalog = "3fgl"
        else:
            try:
                if position := sesame.look_up(name):
                    return _object_at(name, *position)
            except DownloadError as error:
                silence = f" (no answer from Sesame: {error})"
    try:
        return _source(_catalog(catalog)[0].index_of(name), catalog)
    except UnknownNameError as error:
        raise UnknownNameError(f"{error}{silence}") from None


def is_catalog_name(name: str) -> bool:
    """Whether 4FGL-DR4 lists this name for any source."""
    return bool(_name_index().rows_of(name))


def dr2_name(name: str) -> str:
    """The designation that a 4FGL-DR4 source had in DR2, by which the LCR knows it."""
    return aliases.pairs("renamed", "dr2_name").get(name, name)


def sky_position(source: Facts) -> SkyCoord:
    """The position in what `resolve` returned."""
    return SkyCoord(source["ra"], source["dec"], unit="deg")


def describe_sources(names: Sequence[str] | Texts) -> dict[str, NDArray[Any]]:
    """Source columns for these names, found with no network.

    A known name gets its designation and facts, and becomes the ``common_name``. Others stay.
    """
    texts = np.asarray(names, dtype=str)
    # No catalog name is a bare number, and surveys have millions of those.
    if np.char.isdigit(texts).all():
        return {"name": texts}
    given = texts.tolist()
    found = [_identify(name) for name in given]
    if not any(found):
        return {"name": texts}
    rows = [
        {**source, **shown_as(name, source)} if source else {**FACTS, "name": name}
        for name, source in zip(given, found, strict=True)
    ]
    return {fact: np.array([row[fact] for row in rows]) for fact in FACTS}


def _catalog(name: str = "4fgl-dr4") -> tuple[LightCurveCollection, dict[str, NDArray[Any]]]:
    with _first_use:
        return _cached(name)


@cache
def _cached(name: str) -> tuple[LightCurveCollection, dict[str, NDArray[Any]]]:
    curves = load(name)
    wanted = {*FACTS, "Conf_95_SemiMajor", "RA_Counterpart", "DEC_Counterpart"}
    return curves, {k: plain_array(v) for k, v in curves.source_columns().items() if k in wanted}


def _source(row: int, catalog: str = "4fgl-dr4") -> Facts:
    columns = _catalog(catalog)[1]
    source = {fact: columns[fact][row].item() for fact in FACTS}
    more = [dr2_name(source["name"]), *COMMON_NAMES.get(source["common_name"], ())]
    others = dict.fromkeys([*source["aliases"].split("|"), *more])
    source["aliases"] = "|".join(name for name in others if name not in ("", source["name"]))
    return source


def _identify(name: str) -> Facts | None:
    """The one source that the shipped tables know by this name."""
    index = _name_index()
    rows = index.rows_of(name)
    if len(rows) != 1:
        key = designation_key(name)
        if key in _dropped():
            return dict(_dropped()[key])
        usual = _CATALOG_NAME_OF.get(key) or aliases.pairs("key", "name").get(key)
        if not rows and (usual or key.startswith("4fgl")):
            rows = index.rows_of(usual or key)
    return _source(rows[0]) if len(rows) == 1 else None


@cache
def _name_index() -> NameIndex:
    """A collection checks its names for edits at every miss. The shipped ones never change."""
    columns = _catalog()[1]
    return NameIndex({name: columns[name] for name in NAME_COLUMNS})


@cache
def _dropped() -> dict[str, Facts]:
    """The DR2 sources that DR4 dropped or split, by the keys of their names."""
    columns = ("Source_Name", "ASSOC1", "RAJ2000", "DEJ2000", "CLASS1", "PL_Index")
    rows = zip(*(aliases.shipped()[column].tolist() for column in columns), strict=True)
    sources = {}
    for name, counterpart, ra, dec, kind, index in rows:
        source = {**FACTS, "name": name, "common_name": counterpart, "ra": ra, "dec": dec}
        source |= {"source_class": kind.lower(), "photon_index": index}
        sources[designation_key(name)] = source
        if counterpart and not _name_index().rows_of(counterpart):
            sources[designation_key(counterpart)] = source
    return sources


def _object_at(name: str, ra: float, dec: float) -> Facts:
    columns = _catalog()[1]
    degrees = _degrees_apart(ra, dec, columns["RA_Counterpart"], columns["DEC_Counterpart"])
    rows = np.flatnonzero(degrees < COUNTERPART_RADIUS_DEG)
    if len(rows) > 1:
        raise UnknownNameError(f"{name!r} could be any of {', '.join(columns['name'][rows])}")
    if len(rows):
        return _source(rows[0])
    return {**FACTS, "name": name, "ra": ra, "dec": dec}


def _degrees_apart(ra: float, dec: float, ras: Floats, decs: Floats) -> Floats:
    angles = angular_separation(*(each * u.deg for each in (ra, dec, ras, decs)))
    return np.asarray(angles.to_value(u.deg))


def _nearest(position: SkyCoord) -> int:
    icrs, columns = position.icrs, _catalog()[1]
    degrees = _degrees_apart(icrs.ra.deg, icrs.dec.deg, columns["ra"], columns["dec"])
    row = int(degrees.argmin())
    if degrees[row] > np.fmax(columns["Conf_95_SemiMajor"][row], MIN_MATCH_RADIUS_DEG):
        raise UnknownNameError(
            f"no 4FGL-DR4 source lies at {target_label(position)}; the nearest is "
            f"{columns['name'][row]}, {degrees[row]:.2f} deg away"
        )
    return row
