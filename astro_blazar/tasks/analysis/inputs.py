"""Inputs of different quantities, and whether they are one source or many."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from astropy.coordinates import angular_separation
from astropy.table import Table

from astro_blazar.errors import AstroBlazarError, InputError
from astro_blazar.io import as_collection, describe_sources, load, read
from astro_blazar.io.calls import labelled, report_failures
from astro_blazar.io.reading import looks_like_path
from astro_blazar.io.selection import MixedQuantities
from astro_blazar.io.words import FILE_OPTIONS, sort_inputs
from astro_blazar.lightcurves import LightCurveCollection, name_key
from astro_blazar.utils import Floats, plain_array

_FILE_OPTIONS = {*FILE_OPTIONS, "labels", "quantity", "band"}
#: Wider than the LAT's error on the position of any source with a light curve.
_SAME_PLACE_DEGREES = 0.2
#: Telescopes that measure magnitudes or flux densities tell much closer neighbours apart.
_SAME_STAR_DEGREES = 3 / 3600
_ENERGY_UNITS = {"TeV": 1e6, "GeV": 1e3, "MeV": 1, "keV": 1e-3}


@dataclass(frozen=True)
class Input:
    """Curves of one quantity, from one file, service or argument."""

    curves: LightCurveCollection
    is_anonymous: bool = False
    """Whether the curves are only named after their file, or not at all."""


def flattened(given: Sequence[Any]) -> Iterator[Any]:
    """The items of nested lists."""
    for item in given:
        if isinstance(item, list | tuple):
            yield from flattened(item)
        else:
            yield item


def gathered(
    given: Sequence[Any], source: str, options: dict[str, Any]
) -> tuple[list[Input], dict[str, str]]:
    """The inputs in their order, and the reasons for any that could not be had."""
    items = list(flattened(given))
    if not items:
        raise InputError("expected at least one curve, file or source name")
    words = [item for item in items if isinstance(item, str) and not looks_like_path(item)]
    _, services, names = sort_inputs(words)
    files = [item for item in items if isinstance(item, str | os.PathLike) and item not in words]
    if options and not (words or files):
        raise InputError(f"the option {next(iter(options))} applies only to files and source names")
    # The cadence asked of a service must not throw out an optical file.
    for_files = {k: v for k, v in options.items() if k in _FILE_OPTIONS or not words}
    for_names = {k: v for k, v in options.items() if k not in _FILE_OPTIONS or not files}
    if not files and for_names.get("quantity") in ("photon_flux", "energy_flux"):
        for_names.setdefault("flux_type", for_names.pop("quantity").removesuffix("_flux"))

    inputs, failures, is_loaded = [], {}, False
    for item in items:
        try:
            if not isinstance(item, str | os.PathLike):
                curves = as_collection(item)
                is_unnamed = isinstance(item, Table) and "name" not in {*item.meta, *item.colnames}
                inputs.append(Input(curves, is_unnamed))
            elif item in files:
                inputs += _read(Path(item), for_files)
            elif not is_loaded:
                is_loaded = True
                inputs += [
                    Input(load(each, names or None, **for_names)) for each in services or [source]
                ]
        except (AstroBlazarError, OSError) as error:
            if len(items) == 1 or not isinstance(item, str | os.PathLike):
                raise
            failures[str(item)] = labelled(str(item), error)
    skipped = report_failures(failures, len(failures) + len(inputs))
    for each in inputs:
        skipped |= each.curves.meta.get("skipped", {})
    return inputs, skipped


def _read(path: Path, options: dict[str, Any]) -> list[Input]:
    try:
        parts = [read(path, **options)]
    except MixedQuantities as error:
        quantities = dict.fromkeys(error.quantities.values())
        parts = [read(path, **options, quantity=quantity) for quantity in quantities]
    stems = {name_key(path.stem), name_key(path.name.partition(".")[0])}
    return [
        Input(part, set(map(name_key, part.names)) <= stems and not _is_identified(part))
        for part in parts
    ]


def _is_identified(curves: LightCurveCollection) -> bool:
    return any("FGL" in name for name in curves.names)


def _place_of(given: Input) -> Floats:
    """Where the source is, or the blazar that starts its file's name, as in ``3C279_V.csv``."""
    place = _places(given.curves)[:, 0]
    words = re.split(r"[_ ]", str(given.curves.names[0]))
    if np.isfinite(place).all() or not given.is_anonymous or len(words) == 1:
        return place
    known = describe_sources([" ".join(words[:count]) for count in range(1, len(words))])
    if "ra" not in known:
        return place
    places = np.radians([known["ra"], known["dec"]]).T
    return next((each for each in places[::-1] if np.isfinite(each).all()), place)


def is_placed(given: Input) -> bool:
    """Whether the source's position is known, so that it was compared with the others'."""
    return bool(np.isfinite(_place_of(given)).all())


def _places(curves: LightCurveCollection) -> Floats:
    """Rows of right ascension and of declination, in radians."""
    return np.radians([plain_array(curves.sources[name]) for name in ("ra", "dec")])


def _is_one_star(curves: LightCurveCollection) -> bool:
    """Whether the curves lie at one place, as those of one object in ZTF's fields and filters."""
    places = _places(curves)
    return bool(
        (np.degrees(angular_separation(*places[:, :1], *places)) < _SAME_STAR_DEGREES).all()
    )


def is_one_source(inputs: Sequence[Input]) -> bool:
    """True unless an input holds several sources, or two differ by position or by name."""
    if not all(len(each.curves) for each in inputs):
        return False
    if not all(len(set(each.curves.names)) == 1 or _is_one_star(each.curves) for each in inputs):
        return False
    return not any(_differ(one, other) for one, other in combinations(inputs, 2))


def _differ(one: Input, other: Input) -> bool:
    a, b = one.curves, other.curves
    if str(a.names[0]) in b or str(b.names[0]) in a:
        return False
    apart = np.degrees(angular_separation(*_place_of(one), *_place_of(other)))
    if np.isfinite(apart):
        is_sharp = _has_sharp_place(a) and _has_sharp_place(b)
        return bool(apart > (_SAME_STAR_DEGREES if is_sharp else _SAME_PLACE_DEGREES))
    return not (one.is_anonymous or other.is_anonymous)


def _has_sharp_place(curves: LightCurveCollection) -> bool:
    """A source that was identified in a LAT catalog has the LAT's position, whatever its band."""
    is_own = np.isfinite(_places(curves)).all() and not _is_identified(curves)
    return bool(is_own and curves.quantity in ("magnitude", "flux_density"))


def band_labels(inputs: Sequence[Input]) -> list[str]:
    """A short label for each curve of one source, which no other has."""
    curves = single_curves(inputs)
    from_file = [each.is_anonymous for each in inputs for _ in range(len(each.curves))]
    labels = [
        _readable(_band_of(each), each) or (str(each.names[0]) if is_own else _kind_of(each))
        for each, is_own in zip(curves, from_file, strict=True)
    ]
    is_one_name = len({str(each.names[0]) for each in curves}) == 1
    named = [
        label
        if labels.count(label) == 1 or label == each.names[0] or is_one_name
        else f"{label} ({each.names[0]})"
        for label, each in zip(labels, curves, strict=True)
    ]
    return [
        label if named.count(label) == 1 else f"{label} {named[: at + 1].count(label)}"
        for at, label in enumerate(named)
    ]


def _readable(band: str, curve: LightCurveCollection) -> str:
    """A band that is a bare number would read as part of a sentence's figures."""
    if not re.fullmatch(r"[\d.]+(e[-+]?\d+|-[\d.]+)?", band):
        return band
    file = str(curve.source_columns().get("file", [""])[0])
    return f"{Path(file).stem or 'band'} [{band}]"


def _kind_of(curve: LightCurveCollection) -> str:
    return "flux" if curve.quantity == "unitless" else curve.quantity.replace("_", " ")


def _band_of(curve: LightCurveCollection) -> str:
    source = {name: plain_array(values)[0] for name, values in curve.sources.columns.items()}
    low, high = source.get("e_min", np.nan), source.get("e_max", np.nan)
    # The Monitored Source List names a band by its bare energies.
    if re.sub(r"^\d+_\d+$", "", source["band"]) or not low > 0:
        return str(source["band"])
    middle = np.sqrt(low * high) if np.isfinite(high) else low
    unit = next((name for name, mev in _ENERGY_UNITS.items() if middle >= mev), "keV")
    low, high = low / _ENERGY_UNITS[unit], high / _ENERGY_UNITS[unit]
    return f"{low:.3g}-{high:.3g} {unit}" if np.isfinite(high) else f"> {low:.3g} {unit}"


def single_curves(inputs: Sequence[Input]) -> list[LightCurveCollection]:
    """Each curve as a collection of its own."""
    return [each.curves[[row]] for each in inputs for row in range(len(each.curves))]
