"""Which sources teach the classifier that answers for a user's curves."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from astro_blazar import registry
from astro_blazar.errors import InputError
from astro_blazar.hooks import Source
from astro_blazar.io import CurvesLike, as_collection, join_labels, load, read
from astro_blazar.io.reading import looks_like_path
from astro_blazar.learning.labels import label_texts
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.substitution import substituted
from astro_blazar.results import identity_columns
from astro_blazar.tasks.classification import shipped
from astro_blazar.tasks.classification.classes import (
    BLAZAR_CLASSES,
    as_codes,
    is_blazar,
    known_classes,
    label_columns,
)
from astro_blazar.tasks.classification.training_set import catalogs_of, source_column
from astro_blazar.utils import Bools, Ints

# With fewer labelled curves than this in either class, a catalog teaches more. A part of a catalog
# must be far larger to do better than the whole.
_ENOUGH_PER_CLASS, _ENOUGH_OF_A_CATALOG = 20, 250


def sources_from(given: CurvesLike, **options: Any) -> LightCurveCollection:
    """A catalog by name, sources of 4FGL-DR4 by name, files, or curves as they are."""
    words = [given] if isinstance(given, str) else given
    if not isinstance(words, list | tuple) or not all(isinstance(each, str) for each in words):
        return read(given, **options) if isinstance(given, PathLike) else as_collection(given)
    if any(map(looks_like_path, words)):
        return read(words, **options)
    if len(words) == 1 and words[0].lower() in registry.records(Source):
        return load(words[0].lower(), **options)
    return load("4fgl-dr4", words, **options)


def features_with_wise(features: str | Sequence[str] | None) -> list[str]:
    """These feature sets, or the default one, and the infrared colours."""
    named = [features] if isinstance(features, str) else features or ["gamma"]
    return list(dict.fromkeys([*named, "wise"]))


def can_teach(curves: LightCurveCollection) -> bool:
    """Whether the curves hold enough BL Lacs and FSRQs to learn from."""
    known = known_classes(curves)
    has_catalogs_classes = catalogs_of(curves) or _are_looked_up(curves).all()
    enough = _ENOUGH_OF_A_CATALOG if has_catalogs_classes else _ENOUGH_PER_CLASS
    return all(np.count_nonzero(known == name) >= enough for name in BLAZAR_CLASSES)


def _are_looked_up(curves: LightCurveCollection) -> Bools:
    """Which are monthly or yearly curves of a 4FGL source, with no labels of the user's."""
    is_named = (source_column(curves, "catalog", "") == "") & np.char.startswith(
        curves.names, "4FGL"
    )
    has_labels = label_columns(curves) or "labels" in curves.meta
    if not is_named.any() or has_labels or curves.quantity != "photon_flux":
        return np.zeros(len(curves), dtype=bool)
    is_alike = [shipped.catalog_binned_like(days) is not None for days in curves.cadences.tolist()]
    return np.asarray(is_named & is_alike)


def with_catalog_entries(curves: LightCurveCollection) -> tuple[LightCurveCollection, int]:
    """The curves, with those of a 4FGL-DR4 source replaced by its entry, and their number.

    The entry's spectrum tells the classes apart far better than any light curve.
    """
    if not (is_listed := _are_looked_up(curves)).any():
        return curves, 0
    catalog = load("4fgl-dr4")
    is_listed &= np.isin(curves.names, catalog.names)
    if not is_listed.any():
        return curves, 0
    entries = catalog[curves.names[is_listed]]
    if not is_listed.all():
        entries = substituted(curves, is_listed, entries)
    return entries, int(is_listed.sum())


def catalog_for(curves: LightCurveCollection) -> str:
    """The catalog that the curves come from, or else the shipped one binned like most of them."""
    if len(releases := catalogs_of(curves)) == 1:
        return releases[0].lower()
    widths = curves.cadences[np.isfinite(curves.cadences)]
    alike = [name for width in widths.tolist() if (name := shipped.catalog_binned_like(width))]
    if not alike:
        found = f"{np.median(widths):.3g}-day bins" if len(widths) else "no regular bins"
        raise InputError(
            f"these curves have {found} and too few BL Lacs and FSRQs to learn from; give "
            "monthly or yearly curves, which the catalogs can teach, or a saved model"
        )
    return max(shipped.CATALOGS, key=alike.count)


def split_by_catalog(curves: LightCurveCollection) -> list[Ints]:
    """The rows that each catalog answers for. Curves binned like none go with the first."""
    releases = source_column(curves, "catalog", "").astype(str).tolist()
    names = [
        release.lower() or shipped.catalog_binned_like(width)
        for release, width in zip(releases, curves.cadences.tolist(), strict=True)
    ]
    first = next(filter(None, names), "")
    catalogs = np.array([name or first for name in names])
    return [np.flatnonzero(catalogs == name) for name in dict.fromkeys(catalogs.tolist())]


def is_as_shipped(curves: LightCurveCollection) -> bool:
    """Whether the curves are of a shipped catalog, and have the classes that it gives them."""
    releases = catalogs_of(curves)
    if len(releases) != 1 or releases[0].lower() not in shipped.CATALOGS:
        return False
    catalog = load(releases[0].lower())
    listed = dict(zip(catalog.names.tolist(), known_classes(catalog).tolist(), strict=True))
    own = known_classes(curves, strict=True).tolist()
    return bool([listed.get(name) for name in curves.names.tolist()] == own)


def with_labels(
    curves: LightCurveCollection, labels: Any, joins: Mapping[str, Any], *, own_classes: bool
) -> tuple[LightCurveCollection, LightCurveCollection | None]:
    """The curves with a user's labels, and the catalog with them if that is what will teach."""
    if can_teach(curves) or not catalogs_of(curves):
        labelled, catalog = join_labels(curves, labels), None
    else:
        catalog = join_labels(load(catalog_for(curves), **joins), labels)
        labelled = catalog[curves.names].replace(meta=catalog.meta | curves.meta)
        labelled.sources.update(identity_columns(curves))
    given = labelled.meta.get("labels", {}).get("columns", [])
    if not own_classes and "source_class" not in given and not label_columns(catalog or labelled):
        raise InputError(
            f"{labels}: expected a column of classes such as bll and fsrq, found "
            f"{', '.join(given) or 'none'}; name the label column to learn classes of your own"
        )
    return labelled, catalog


def adds_to_catalog(curves: LightCurveCollection, column: str) -> bool:
    """Whether a column holds only the catalog's blazar classes, and so extends the catalog's."""
    given = as_codes(label_texts(curves, column))
    return bool(catalogs_of(curves)) and bool((is_blazar(given) | (given == "")).all())
