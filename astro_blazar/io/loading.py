"""Curves from services and catalogs, by name."""

from collections.abc import Callable, Sequence
from typing import Any

from astropy.coordinates import SkyCoord

from astro_blazar import registry
from astro_blazar.errors import AstroBlazarError, InputError
from astro_blazar.hooks import Source
from astro_blazar.io.calls import call_source, labelled, report_failures
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.utils import check_choice, thread_map

# Enough to hide the latency, few enough to be polite to a shared service.
PARALLEL_REQUESTS = 4


def load(source: str, targets: Any = None, **options: Any) -> LightCurveCollection:
    """Load curves from a service or a catalog.

    Parameters
    ----------
    source : str
        ``fermi-lcr``, ``fermi-monitored``, ``neowise``, ``3fgl``, ``4fgl-dr4`` or any other
        source that `list_plugins` shows.
    targets : name, SkyCoord, or a list of those
        A catalog gives all its sources if there are none. A target that fails is skipped with a
        warning, and listed in ``curves.meta["skipped"]``.
    **options
        The source's own, such as ``cadence="3day"``.

    Examples
    --------
    >>> len(load("3fgl"))
    3034
    """
    record = registry.get_record(Source, source)
    if record.load is None:
        raise InputError(f"{source!r} is a file format: use astro_blazar.read")
    accepted = sorted(registry.accepted_options(record, record.load, options))
    for option in options:
        check_choice(f"{source} option", option, accepted)
    curves = call_source(record, record.load, as_targets(targets), options)
    curves.meta["origin"] = [source]
    return curves


def as_targets(targets: Any) -> list[Any] | None:
    """One target or several, as a list."""
    if isinstance(targets, str) or (isinstance(targets, SkyCoord) and targets.isscalar):
        return [targets]
    return None if targets is None else list(targets)


def target_label(target: Any) -> str:
    """A name as it is, or the name of a position."""
    if not isinstance(target, SkyCoord):
        return str(target)
    return position_names(target.reshape(1))[0]


def position_names(positions: SkyCoord) -> list[str]:
    """Positions as names such as ``J110427.3+381232``."""
    ra = positions.icrs.ra.to_string("hourangle", sep="", precision=1, pad=True)
    dec = positions.icrs.dec.to_string(sep="", precision=0, pad=True, alwayssign=True)
    return [f"J{hours}{degrees}" for hours, degrees in zip(ra, dec, strict=True)]


def load_each(
    targets: Sequence[Any] | None, load_one: Callable[[Any], LightCurveCollection]
) -> LightCurveCollection:
    """Load a few targets at a time. One that fails is skipped; one named twice comes once."""
    if not targets:
        raise InputError("name at least one target, such as 'Mrk 421'")
    by_label = {target_label(target): target for target in targets}

    def attempt(label: str) -> LightCurveCollection | Exception:
        try:
            return load_one(by_label[label])
        except AstroBlazarError as error:
            return labelled(label, error)

    outcomes = thread_map(attempt, list(by_label), label="loading", workers=PARALLEL_REQUESTS)
    failures = {k: v for k, v in zip(by_label, outcomes, strict=True) if isinstance(v, Exception)}
    skipped = report_failures(failures, len(by_label))
    parts = {part.names[0]: part for part in outcomes if not isinstance(part, Exception)}
    curves = LightCurveCollection.concatenate(list(parts.values()))
    curves.meta["skipped"] = skipped
    return curves
