"""The columns that say which curve a row is about."""

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.utils import Texts, plain_array


def identity_columns(curves: LightCurveCollection) -> dict[str, Texts]:
    """``name``, with ``common_name`` if any curve has one and ``band`` if there are several."""
    sources = curves.source_columns()
    columns = {"name": curves.names.copy()}
    if "common_name" in sources and ((names := plain_array(sources["common_name"])) != "").any():
        columns["common_name"] = names.copy()
    if "band" in sources and ((bands := plain_array(sources["band"])) != bands[:1]).any():
        columns["band"] = bands.copy()
    return columns
