"""One curve for each source: identified, cut to what was published, and the freshest of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from astro_blazar.io import describe_sources
from astro_blazar.io.resolver import FACTS
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT, LightCurveCollection
from astro_blazar.tasks.forecasting.windows import MIN_BINS_SEEN
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array

#: A curve that is nearly all limits says less than a coarser one that is this many days older,
#: unless its newest bin is a detection.
SPARSE_CURVE_DAYS = 3
MIN_DETECTIONS_TO_PREFER = 50
_TEXT_FACTS = ("common_name", "aliases", "source_class", "tev_name", "band")
_NUMBER_FACTS = ("ra", "dec", "redshift", "photon_index")


@dataclass(frozen=True)
class Sources:
    """The curves to judge, a source each, named by designation where a catalog has them.

    Their source column ``given_name`` is the name that they came with.
    """

    curves: LightCurveCollection
    quantity: Texts
    """What each curve held. Any but photon flux is left without bins."""

    @property
    def is_photon_flux(self) -> Bools:
        """Which curves can be judged."""
        return np.asarray(self.quantity == "photon_flux")

    @classmethod
    def of(cls, parts: Sequence[LightCurveCollection], ended_by: float = np.inf) -> Self:
        """Join ``parts``, keeping the bins that had ended by an MJD."""
        quantity = np.repeat([part.quantity for part in parts], [len(part) for part in parts])
        alike = [_as_photon_flux(part) for part in parts]
        curves = identified(LightCurveCollection.concatenate(alike) if alike[1:] else alike[0])
        curves = curves.select_bins(bin_ends(curves) <= ended_by)
        rows = _freshest(curves)
        return cls(curves if len(rows) == len(curves) else curves[rows], quantity[rows])

    def fact(self, name: str) -> NDArray[Any]:
        """A source column."""
        return plain_array(self.curves.source_columns()[name])


def identified(curves: LightCurveCollection) -> LightCurveCollection:
    """The curves under their designations, with the catalog's facts where they have none."""
    columns = {name: plain_array(cells) for name, cells in curves.source_columns().items()}
    blank = _blank_facts(len(curves))
    columns = {**blank, **columns, "given_name": curves.names}
    names = curves.names.tolist()
    for at in np.flatnonzero(np.isnan(columns["ra"]) & (np.char.find(curves.names, "_") > 0)):
        names[at] = _leading_name(names[at])
    known = {**blank, **describe_sources(names)} if names else {**blank, "name": curves.names}
    for fact in set(FACTS) & set(blank):
        own = columns[fact]
        is_given = own != "" if own.dtype.kind == "U" else np.isfinite(own)
        columns[fact] = np.where(is_given, own, known[fact])
    return curves.replace(sources={**columns, "name": known["name"]})


def facts_of(name: str) -> dict[str, Any]:
    """What the catalog says of a source that has no curve."""
    return {key: cells[0].item() for key, cells in describe_sources([name]).items()}


def bin_ends(curves: LightCurveCollection) -> Floats:
    """The MJD at which each bin ends."""
    return np.asarray(curves.columns["time"] + curves.columns["bin_width"] / 2)


def last_of(curves: LightCurveCollection, mask: Bools) -> Ints:
    """Each curve's last bin in ``mask``, or -1."""
    chosen = np.flatnonzero(mask)
    stops = np.searchsorted(chosen, curves.offsets)
    return np.where(np.diff(stops) > 0, np.append(chosen, -1)[stops[1:] - 1], -1)


def cells_at(values: NDArray[Any], at: Ints, absent: float = np.nan) -> NDArray[Any]:
    """``values[at]``, with ``absent`` at -1, even if there are no values."""
    return np.where(at >= 0, values[at], absent) if len(values) else np.full(len(at), absent)


def _blank_facts(size: int) -> dict[str, NDArray[Any]]:
    texts = {fact: np.full(size, "") for fact in _TEXT_FACTS}
    return texts | {fact: np.full(size, np.nan) for fact in _NUMBER_FACTS}


def _leading_name(name: str) -> str:
    """A file such as ``3C279_daily.txt`` is of the source whose name it starts with."""
    words = name.split("_")
    known = describe_sources(["_".join(words[:n]) for n in range(len(words), 0, -1)])
    rows = np.flatnonzero(np.isfinite(known.get("ra", np.nan)))
    return str(known["name"][rows[0]]) if len(rows) else name


def _as_photon_flux(part: LightCurveCollection) -> LightCurveCollection:
    """In one unit, with stated widths. The minute between time scales is nothing to a night."""
    if part.quantity == "photon_flux":
        part = part.to_unit(PHOTON_FLUX_UNIT)
    else:
        part = part.select_bins(np.zeros(part.offsets[-1], dtype=bool))
    width = part.columns.get("bin_width", np.full(part.offsets[-1], np.nan))
    if np.isnan(width).any():
        width = np.where(
            np.isnan(width), np.nan_to_num(part.cadences, nan=1)[part.curve_index], width
        )
    columns = {**part.columns, "bin_width": width}
    return part.replace(columns=columns, unit=PHOTON_FLUX_UNIT, time_scale="utc")


def _freshest(curves: LightCurveCollection) -> Ints:
    """The row of each source's best curve. The choice does not depend on their order."""
    sources = curves.source_columns()
    # Curves that no catalog names may share a name, such as a file's, and not a place.
    places = np.char.mod("%.0f", np.where(sources["aliases"] == "", sources["dec"], 0))
    _, group = np.unique(np.char.add(curves.names, places), return_inverse=True)
    if group.max(initial=-1) + 1 == len(curves):
        return np.arange(len(curves))
    good, detected = curves.is_good(), curves.is_detection()
    last, detections = last_of(curves, good), curves.count(detected)
    is_sparse = (detections < MIN_DETECTIONS_TO_PREFER) & (last != last_of(curves, detected))
    end = cells_at(bin_ends(curves), last, -np.inf).round(1) - SPARSE_CURVE_DAYS * is_sparse
    totals = np.bincount(curves.curve_index, np.nan_to_num(curves.columns["flux"]), len(curves))
    can_forecast = curves.count(good) >= MIN_BINS_SEEN
    # The last key counts most, and the highest of each group wins.
    order = np.lexsort((sources["given_name"], totals, detections, end, can_forecast, group))
    return np.asarray(np.sort(order[np.diff(group[order], append=-1) != 0]))
