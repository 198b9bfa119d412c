"""Handing a name or a file to the source that knows it."""

import os
from typing import Any

from astropy.table import Table

from astro_blazar import registry
from astro_blazar.errors import InputError
from astro_blazar.hooks import Source
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.utils import existing_path


def load(source: str, targets: Any = None, **options: Any) -> LightCurveCollection:
    """Load curves from a service or catalog."""
    record = registry.get_record(Source, source)
    if record.load is None:
        raise InputError(f"{source!r} is a file format; use read")
    with registry.blame(record):
        return record.load([targets] if isinstance(targets, str) else targets, **options)


def read(path: Any, **options: Any) -> LightCurveCollection:
    """Read a file, recognising its format."""
    file = existing_path(path)
    with file.open("rb") as stream:
        head = stream.read(65536)
    for record in sorted(registry.records(Source).values(), key=lambda each: each.fallback):
        if record.recognise and record.read and record.recognise(file, head):
            with registry.blame(record):
                return record.read(file, **options)
    raise InputError(f"{path}: is in no known format")


def as_collection(curves: Any) -> LightCurveCollection:
    """A collection, curve, list of curves, long table or path, as a collection."""
    if isinstance(curves, LightCurveCollection):
        return curves
    if isinstance(curves, str | os.PathLike):
        return read(curves)
    if isinstance(curves, Table) and "name" in curves.colnames:
        return LightCurveCollection.from_table(curves)
    return LightCurveCollection.from_curves(
        curves if isinstance(curves, list | tuple) else [curves]
    )
