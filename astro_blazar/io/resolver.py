"""From any name or position to a source of the shipped catalogs, with no network."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import astropy.units as u
import numpy as np
from astropy.coordinates import SkyCoord, angular_separation
from numpy.typing import NDArray

from astro_blazar.errors import UnknownNameError
from astro_blazar.io.loading import load, target_label
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.utils import Texts, plain_array
from astro_blazar.utils.arrays import blank_for

FACTS = (
    "name",
    "common_name",
    "aliases",
    "ra",
    "dec",
    "source_class",
    "redshift",
    "photon_index",
    "tev_name",
)
# A counterpart can lie outside a bright source's tiny error ellipse.
MIN_MATCH_RADIUS_DEG = 0.1
_first_use = threading.Lock()


@cache
def _cached(name: str) -> tuple[LightCurveCollection, dict[str, NDArray[Any]]]:
    curves = load(name)
    return curves, {
        fact: plain_array(curves.sources[fact]) for fact in (*FACTS, "Conf_95_SemiMajor")
    }


def _catalog(name: str = "4fgl-dr4") -> tuple[LightCurveCollection, dict[str, NDArray[Any]]]:
    with _first_use:
        return _cached(name)


def resolve(target: str | SkyCoord) -> dict[str, Any]:
    """Identify a source in 4FGL-DR4 by any of its names, or by position.

    Returns its ``name`` (the designation), ``common_name``, ``aliases``, ``ra`` and ``dec`` in
    degrees, ``source_class``, ``redshift``, ``photon_index`` and ``tev_name``. A 3FGL source that
    4FGL dropped keeps its 3FGL name. An unknown name gets suggestions, never a substitute.

    Examples
    --------
    >>> resolve("mkn421")["name"]
    '4FGL J1104.4+3812'
    """
    curves, facts = _catalog()
    if isinstance(target, SkyCoord):
        row = _nearest(target, facts)
    else:
        target = str(target)
        if target not in curves and target in _catalog("3fgl")[0]:
            curves, facts = _catalog("3fgl")
        row = curves.index_of(target)
    return {fact: facts[fact][row].item() for fact in FACTS}


def sky_position(source: dict[str, Any]) -> SkyCoord:
    """The position in what `resolve` returned."""
    return SkyCoord(source["ra"], source["dec"], unit="deg")


def describe_sources(names: Sequence[str] | Texts) -> dict[str, NDArray[Any]]:
    """Source columns for these names. Known ones get their designation and facts; others stay."""
    texts = np.asarray(names, dtype=str)
    # No catalog name is a bare number, and surveys have millions of those.
    if np.char.isdigit(texts).all():
        return {"name": texts}
    curves, facts = _catalog()
    matches = [curves.rows_of(name) for name in texts.tolist()]
    rows = np.array([found[0] if len(found) == 1 else -1 for found in matches], dtype=int)
    known = rows >= 0
    if not known.any():
        return {"name": texts}
    columns = {f: np.where(known, facts[f][rows], blank_for(facts[f].dtype)) for f in FACTS}
    columns["name"] = np.where(known, columns["name"], names)
    return columns


def _nearest(position: SkyCoord, facts: dict[str, NDArray[Any]]) -> int:
    icrs = position.icrs
    angles = angular_separation(icrs.ra, icrs.dec, facts["ra"] * u.deg, facts["dec"] * u.deg)
    degrees = angles.to_value(u.deg)
    row = int(degrees.argmin())
    if degrees[row] > np.fmax(facts["Conf_95_SemiMajor"][row], MIN_MATCH_RADIUS_DEG):
        raise UnknownNameError(
            f"no 4FGL-DR4 source lies at {target_label(position)}; the nearest is "
            f"{facts['name'][row]}, {degrees[row]:.2f} deg away"
        )
    return row
