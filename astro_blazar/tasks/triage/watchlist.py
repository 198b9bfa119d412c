"""From a watchlist in any form to curves, with a reason for each source that has none."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias

from astropy.coordinates import SkyCoord
from astropy.table import Table

from astro_blazar import registry
from astro_blazar.errors import InputError
from astro_blazar.hooks import Source
from astro_blazar.io import CurvesLike, as_collection, read
from astro_blazar.io.reading import files_in, looks_like_path
from astro_blazar.io.selection import OPTIONS as SELECTING
from astro_blazar.lightcurves import LightCurveCollection, name_key
from astro_blazar.tasks.triage.downloads import Download, Services, service_options
from astro_blazar.tasks.triage.entries import Settings, entries_in_file, entries_in_table, identity
from astro_blazar.tasks.triage.sources import identified
from astro_blazar.tasks.vhe.hardness import has_free_index
from astro_blazar.tasks.vhe.inputs import EnergyRange, with_energy_range
from astro_blazar.utils import check_choice

WatchlistLike: TypeAlias = "CurvesLike | SkyCoord | Iterable[CurvesLike | SkyCoord] | None"

_PASSED_OVER = "no curve has the "


@dataclass
class Watchlist:
    """Every curve that was found, of which a source may have several.

    The keys of ``settings`` and ``downloads`` are the `name_key` of each designation.
    """

    parts: list[LightCurveCollection] = field(default_factory=list)
    settings: dict[str, Settings] = field(default_factory=dict)
    downloads: dict[str, Download] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each file that gave nothing did."""
    spectra: LightCurveCollection | None = None
    """Free-index curves."""
    _targets: dict[str, str | SkyCoord] = field(default_factory=dict)
    _has_files: bool = False

    @classmethod
    def of(
        cls,
        watchlist: WatchlistLike,
        options: Mapping[str, Any],
        *,
        default: Callable[[], list[str]],
        spectra: CurvesLike | None,
        energy_range: EnergyRange | None = None,
        with_daily: bool = True,
    ) -> Self:
        """Read the files, and download the named sources for which no curve is given."""
        for_files = _file_options(options)
        for_services = service_options(options)
        for option in options:
            check_choice("option", option, sorted(for_files | for_services))
        found = cls(spectra=None if spectra is None else _free_index(spectra))
        for entry in _as_list(default() if watchlist is None else watchlist):
            found._add(entry, {key: options[key] for key in for_files & set(options)})
        found.parts = [part for part in found.parts if len(part)]
        if not (found.parts or found._targets):
            raise InputError("; ".join(found.unreadable.values()) or "the watchlist is empty")
        if energy_range is not None:
            if not found.parts:
                raise InputError("energy_range= is for local curves, and the watchlist has none")
            found.parts = [with_energy_range(part, energy_range) for part in found.parts]
        # A file that cadence= or band= passed over has not failed.
        found.unreadable = {k: v for k, v in found.unreadable.items() if _PASSED_OVER not in v}

        given = {name_key(name) for part in found.parts for name in part.names.tolist()}
        for part in found.parts if found._targets else ():
            given |= set(map(name_key, identified(part).names.tolist()))
        targets = {key: target for key, target in found._targets.items() if key not in given}
        used = (for_files if found._has_files else set()) | (for_services if targets else set())
        if idle := sorted(set(options) - used):
            needs = "files of curves" if idle[0] in for_files else "names to download"
            raise InputError(
                f"the option {idle[0]}= applies to {needs}, and the watchlist has none"
            )
        if targets:
            chosen = {key: options[key] for key in for_services & set(options)}
            services = Services.of(chosen, with_spectra=spectra is None, with_daily=with_daily)
            found.downloads = services.download(targets)
            found.parts += [part for each in found.downloads.values() for part in each.curves]
            if free := [e.spectrum for e in found.downloads.values() if e.spectrum is not None]:
                found.spectra = LightCurveCollection.concatenate(free)
        return found

    def missing(self) -> dict[str, str]:
        """Why each name or file gave no curve."""
        failed = {each.name: each.error for each in self.downloads.values() if not each.curves}
        return failed | self.unreadable

    def settings_of(self, curves: LightCurveCollection) -> list[Settings]:
        """What the watchlist says about the source of each curve."""
        usual = Settings()
        return [self.settings.get(name_key(name), usual) for name in curves.names.tolist()]

    def _add(self, entry: Any, options: Mapping[str, Any]) -> None:
        if _is_data_frame(entry):
            entry = Table.from_pandas(entry)
        if isinstance(entry, Table) and "flux" not in entry.colnames:
            self._add_names(entries_in_table(entry))
        elif isinstance(entry, Table | LightCurveCollection):
            self.parts.append(as_collection(entry))
        elif not isinstance(entry, str | os.PathLike | SkyCoord):
            raise InputError(f"expected names, files or curves, not {type(entry).__name__}")
        elif isinstance(entry, SkyCoord) or not looks_like_path(entry):
            self._add_names([(entry, Settings())])
        else:
            for file in files_in(entry, options.get("pattern", "*")):
                self._add_file(file, options)

    def _add_file(self, file: Path, options: Mapping[str, Any]) -> None:
        try:
            # Flagged bins keep their values, so that a report can show what it left out.
            part = read(file, **{"raw": True, **options})
        except InputError as error:
            if _PASSED_OVER not in str(error) and (entries := entries_in_file(file)):
                self._add_names(entries)
                return
            self.unreadable[file.name] = str(error)
        else:
            self.parts.append(part)
            self.unreadable |= {Path(k).name: v for k, v in part.meta.get("skipped", {}).items()}
        self._has_files = True

    def _add_names(self, entries: Iterable[tuple[str | SkyCoord, Settings]]) -> None:
        for target, settings in entries:
            name = identity(target)
            self._targets.setdefault(name_key(name), target)
            earlier = self.settings.get(name_key(name), Settings())
            self.settings[name_key(name)] = earlier.joined(settings, name)


def _free_index(spectra: CurvesLike) -> LightCurveCollection:
    curves = as_collection(spectra)
    if not has_free_index(curves).any():
        raise InputError("spectra= takes free-index curves, but these have no fitted photon index")
    return identified(curves)


def _is_data_frame(entry: object) -> bool:
    return type(entry).__name__ == "DataFrame"


def _as_list(watchlist: Any) -> list[Any]:
    if isinstance(watchlist, SkyCoord):
        return [watchlist] if watchlist.isscalar else list(watchlist)
    is_one = isinstance(watchlist, str | Table | LightCurveCollection) or _is_data_frame(watchlist)
    return list(watchlist) if isinstance(watchlist, Iterable) and not is_one else [watchlist]


def _file_options(offered: Mapping[str, Any]) -> set[str]:
    """The options that `read` or any reader names."""
    accepted = {*SELECTING, *inspect.signature(read).parameters} - {"path", "options"}
    for record in registry.records(Source).values() if offered else ():
        if record.read:
            accepted |= registry.accepted_options(record, record.read, offered)
    return accepted
