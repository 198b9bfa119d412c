"""Objects that share a name but not a place, as when each field numbers its stars from one."""

import numpy as np
from astropy.coordinates import SkyCoord, angular_separation

from astro_blazar.io.loading import position_names
from astro_blazar.lightcurves import LightCurveCollection, group_rows
from astro_blazar.utils import Floats, Ints, plain_array

# Wider than the difference between a gamma-ray position and its counterpart's.
SAME_SOURCE_DEG = 0.3
# Wider than a position that was rounded to two decimals, and narrower than a CCD's field.
SAME_STAR_DEG = 0.02


def degrees_from(ra: Floats, dec: Floats, reference: Ints) -> Floats:
    """Each position's distance from that of its ``reference`` row. A placeholder gives NaN."""
    is_real = (np.abs(dec) <= 90) & (np.abs(ra) <= 720) & ((ra != 0) | (dec != 0))
    ra, dec = np.radians(np.where(is_real, [ra, dec], np.nan))
    return np.asarray(np.degrees(angular_separation(ra, dec, ra[reference], dec[reference])))


def told_apart(curves: LightCurveCollection) -> LightCurveCollection:
    """The curves, with the position added to any name that stands for several places.

    A catalog's source keeps its name, since there one of the positions must be wrong.
    """
    sources = curves.source_columns()
    if "ra" not in sources or "dec" not in sources:
        return curves
    ra, dec = (plain_array(sources[name]).astype(float) for name in ("ra", "dec"))
    placed = np.flatnonzero(np.isfinite(ra + dec) & ~np.char.startswith(curves.names, "4FGL"))
    # In this order, no name depends on the order of the files.
    placed = placed[np.lexsort((dec[placed], ra[placed]))]
    group, first = group_rows(curves.names[placed])
    is_far = degrees_from(ra[placed], dec[placed], first[group]) > SAME_STAR_DEG
    if not is_far.any():
        return curves
    left = placed[np.isin(group, group[is_far])]
    names = curves.names.astype(object)
    while len(left):
        group, first = group_rows(curves.names[left])
        is_near = ~(degrees_from(ra[left], dec[left], first[group]) > SAME_STAR_DEG)
        places = SkyCoord(ra[left[first]], dec[left[first]].clip(-90, 90), unit="deg")
        names[left[is_near]] += " " + np.array(position_names(places), object)[group[is_near]]
        left = left[~is_near]
    note = "Objects that share a name but lie far apart have their positions added to it."
    meta = {**curves.meta, "notes": [*curves.meta.get("notes", []), note]}
    return curves.replace(sources={**sources, "name": names.astype(str)}, meta=meta)
