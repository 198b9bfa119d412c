"""From a watchlist in any form to fresh curves, with a reason for each that fails."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.table import Table

from astro_blazar.errors import AstroBlazarError, InputError, UnknownNameError
from astro_blazar.io import (
    as_collection,
    decode_text,
    load,
    read,
    read_bytes,
    resolve,
    target_label,
)
from astro_blazar.io.loading import PARALLEL_REQUESTS
from astro_blazar.io.name_tables import find_names, is_name_heading, split_rows
from astro_blazar.io.reading import files_in, looks_like_path
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.utils import plain_array, thread_map

DEFAULT_SIZE = 30
#: Above this, 4FGL-DR4 calls a source variable at 99% confidence.
VARIABLE_INDEX = 27.69
MIN_DAILY_DETECTIONS = 50
_MAX_LIST_BYTES = 2**20


def default_watchlist() -> list[str]:
    """The variable blazars of 4FGL-DR4 that are brightest above 1 GeV."""
    sources = load("4fgl-dr4").sources
    is_blazar = np.isin(sources["source_class"], ("bll", "fsrq", "bcu"))
    chosen = sources[is_blazar & (sources["Variability_Index"] > VARIABLE_INDEX)]
    chosen.sort("Flux1000", reverse=True)
    return [str(name) for name in plain_array(chosen["name"])[:DEFAULT_SIZE]]


def gather(
    watchlist: Any, noon: float, options: Mapping[str, Any]
) -> tuple[list[LightCurveCollection], dict[str, str]]:
    """The curves, and why each other entry has none. ``options`` are those of `read`."""
    entries = default_watchlist() if watchlist is None else watchlist
    is_one = isinstance(entries, str | os.PathLike | Table | LightCurveCollection)
    if is_one or (isinstance(entries, SkyCoord) and entries.isscalar):
        entries = [entries]
    parts, failures, targets = [], dict[str, str](), []
    for entry in entries:
        if isinstance(entry, Table | LightCurveCollection):
            parts.append(as_collection(entry))
        elif isinstance(entry, SkyCoord) or not looks_like_path(entry):
            targets.append(entry)
        else:
            for file in files_in(entry, options.get("pattern", "*")):
                try:
                    parts.append(read(file, **options))
                except InputError as error:
                    listed = _names_in(file)
                    targets += listed
                    failures |= {} if listed else {file.name: str(error)}
    if not (parts or targets):
        raise InputError("; ".join(failures.values()) or "the watchlist is empty")

    distinct = list({_identity(target): target for target in targets}.values())
    found = thread_map(
        partial(_download, noon=noon), distinct, label="refreshing", workers=PARALLEL_REQUESTS
    )
    for target, outcome in zip(distinct, found, strict=True):
        if isinstance(outcome, str):
            failures[_identity(target)] = outcome
        else:
            parts.append(outcome)
    return parts, failures


def _identity(target: Any) -> str:
    with suppress(UnknownNameError):
        return str(resolve(target)["name"])
    return target_label(target)


def _download(target: Any, noon: float) -> LightCurveCollection | str:
    """Daily bins if by then there were enough to forecast from, else the LCR's 3-day bins."""
    daily = None
    with suppress(AstroBlazarError):
        daily = load("fermi-monitored", target, cadence="daily")
        if daily.ended_by(noon).is_detection().sum() >= MIN_DAILY_DETECTIONS:
            return daily
    try:
        return load("fermi-lcr", target, cadence="3day")
    except AstroBlazarError as error:
        return daily or str(error).removeprefix(f"{target_label(target)}: ")


def _names_in(file: Path) -> list[str]:
    """The names in a list of sources, or none if the file is rather a faulty curve."""
    try:
        text = decode_text(read_bytes(file, _MAX_LIST_BYTES))
        rows = split_rows(re.sub(r"#.*|```.*", "", text))
    except InputError:
        return []
    top, key = find_names(rows, load("4fgl-dr4").__contains__)
    if key is None:
        return []
    # Without a heading, what stands above the first known name may be a misspelt one.
    start = top + 1 if top is not None and is_name_heading(rows[top][key]) else 0
    names = [row[key] for row in rows[start:] if row[key]]
    return names if 2 * len(set(names)) > len(names) else []
