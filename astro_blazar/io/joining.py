"""One curve from a source's several files, where they are parts of it and not rival versions."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from astropy.coordinates import angular_separation
from astropy.table import Table

from astro_blazar.errors import InputError
from astro_blazar.io.cadences import cadence_name, same_cadence
from astro_blazar.io.namesakes import SAME_SOURCE_DEG, told_apart
from astro_blazar.lightcurves import LightCurveCollection, group_rows
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array

# Bins of two files may overlap by this share of their width, as rounded times do.
OVERLAP_TOLERANCE = 0.1
# The Parquet reader takes folders such as "band=g" as columns.
_PARTITION = re.compile(r"=.*[/\\].*\.(parquet|pq)$")
_SEASON = re.compile(
    r".*(season|sector|quarter|year=).*|(19|20)\d\d([-_](19|20)?\d\d)?", re.IGNORECASE
)
_FILES_SHOWN = 6
_REBINNED = "their bins differ"


def join_repeats(
    curves: LightCurveCollection, files: Texts
) -> tuple[LightCurveCollection, dict[str, Exception]]:
    """Each source and band once, and the reasons for leaving out those whose files disagree.

    ``files`` has the file of each curve. Rows that two files share count once. Several data sets
    in one named band, as from two papers, stay apart, with their file's name added to the band.
    """
    curves = told_apart(curves)
    bands = plain_array(curves.source_columns().get("band", np.full(len(curves), "")))
    if len(group_rows(curves.names, bands)[1]) == len(curves):
        return curves, {}
    curves = _with_folders_in_names(curves, files, bands)
    group, first_rows = group_rows(curves.names, bands)
    sources = Table(curves.sources[first_rows])
    segments = plain_array(curves.source_columns().get("segment", np.full(len(curves), "")))
    joined_segments = segments[first_rows].tolist()
    # Surveys split millions of objects over their partitions, which never hold rival versions.
    file_index, first_of_file = group_rows(files)
    is_partition = np.array([bool(_PARTITION.search(f)) for f in files[first_of_file]])[file_index]
    to_check = (np.bincount(group) > 1) & (np.bincount(group, ~is_partition) > 0)
    rows_of = defaultdict(list)
    for row in np.flatnonzero(to_check[group]).tolist():
        rows_of[group[row]].append(row)

    order = np.lexsort((curves.columns["time"], group[curves.curve_index]))
    columns = {name: values[order] for name, values in curves.columns.items()}
    origin = curves.curve_index[order]
    is_copy = _copies(columns, origin, group)
    offsets = np.searchsorted(group[origin], np.arange(len(first_rows) + 1))
    failures: dict[str, Exception] = {}
    data_sets: dict[int, str] = {}
    agrees = np.ones(len(first_rows), dtype=bool)
    for number, rows in rows_of.items():
        # Missions, such as AllWISE and NEOWISE, say themselves that they are parts.
        if len(set(segments[rows]) - {""}) == len(rows):
            joined_segments[number] = "+".join(sorted(segments[rows]))
            continue
        bins = offsets[number] + np.flatnonzero(~is_copy[offsets[number] : offsets[number + 1]])
        reason = _difference(curves, rows) or _overlap(curves, order[bins])
        if reason not in ("", _REBINNED) and bands[rows[0]] and len(set(files[rows])) == len(rows):
            data_sets.update(zip(rows, _short_names(files[rows]), strict=True))
        elif reason:
            label = f"{sources['name'][number]} {sources['band'][number]}".strip()
            failures[label] = InputError(_describe(curves, rows, files, label, reason))
            agrees[number] = False
    if data_sets:
        return join_repeats(_with_files_in_bands(curves, data_sets), files)
    if "segment" in sources.colnames:
        sources["segment"] = joined_segments
    n_joined = np.count_nonzero(agrees & (np.bincount(group) > 1))
    n_copies = np.count_nonzero(is_copy & agrees[group[origin]])
    counts = {"Curves joined from several files": n_joined, "Shared rows kept once": n_copies}
    notes = [f"{what}: {count}." for what, count in counts.items() if count]
    meta = {**curves.meta, "notes": [*curves.meta.get("notes", []), *notes]}
    joined = curves.replace(columns=columns, offsets=offsets, sources=sources, meta=meta)
    joined = joined.select_bins(~is_copy)
    return (joined[agrees] if failures else joined), failures


def _with_folders_in_names(
    curves: LightCurveCollection, files: Texts, bands: Texts
) -> LightCurveCollection:
    """``a/curve.csv`` and ``b/curve.csv`` are two sources, unless the folders are seasons."""
    group, _ = group_rows(curves.names, bands)
    is_known = (curves.sources["source_class"] != "") | np.char.startswith(curves.names, "4FGL")
    rows_of = defaultdict(list)
    names = curves.names.tolist()
    for row in np.flatnonzero((np.bincount(group) > 1)[group] & ~is_known).tolist():
        if os.path.basename(files[row]).startswith(f"{names[row]}."):  # noqa: PTH119 (faster)
            rows_of[group[row]].append(row)
    for rows in rows_of.values():
        folders = [PurePath(files[row]).parent.parts for row in rows]
        shared = set.intersection(*map(set, folders))
        for row, parts in zip(rows, folders, strict=True):
            own = [part for part in parts if part not in shared and not _SEASON.fullmatch(part)]
            if not _PARTITION.search(files[row]):
                names[row] = "/".join([*own, names[row]])
    return curves.replace(sources={**curves.source_columns(), "name": np.array(names)})


def _with_files_in_bands(
    curves: LightCurveCollection, file_of_row: dict[int, str]
) -> LightCurveCollection:
    bands = [
        f"{band} ({file_of_row[row]})" if row in file_of_row else band
        for row, band in enumerate(curves.sources["band"].tolist())
    ]
    note = f"Curves of one source and band that differ, named by their files: {len(file_of_row)}."
    meta = {**curves.meta, "notes": [*curves.meta.get("notes", []), note]}
    return curves.replace(sources={**curves.source_columns(), "band": np.array(bands)}, meta=meta)


def _short_names(files: Texts) -> list[str]:
    """The files' names, with as many folders as tell them apart."""
    paths = [PurePath(file).parts for file in files]
    for depth in range(1, max(map(len, paths))):
        if len(set(names := ["/".join(parts[-depth:]) for parts in paths])) == len(paths):
            return names
    return [str(file) for file in files]


def _copies(columns: dict[str, Floats], origin: Ints, group: Ints) -> Bools:
    """Which bins, in time order, repeat the one before from another file."""
    same = (np.diff(origin) != 0) & (np.diff(group[origin]) == 0)
    same &= np.diff(columns["time"]) < 1e-8
    for name in ("flux", "flux_err", "flux_ul", "bin_width"):
        if name in columns:
            values = columns[name]
            same &= np.isclose(values[1:], values[:-1], rtol=1e-9, atol=0, equal_nan=True)
    return np.append(False, same)[: len(origin)]


def _difference(curves: LightCurveCollection, rows: Sequence[int]) -> str:
    """In what these curves are not of one kind, or ""."""
    sources = curves.source_columns()
    for name in ("e_min", "e_max"):
        if name in sources and len(np.unique(plain_array(sources[name])[rows])) > 1:
            return "their energy ranges differ"
    ra, dec = (np.radians(plain_array(sources[name])[rows]) for name in ("ra", "dec"))
    if (np.degrees(angular_separation(ra, dec, ra[:, None], dec[:, None])) > SAME_SOURCE_DEG).any():
        return "their positions differ"
    if "bin_width" in curves.columns:
        widths = [curves.columns["bin_width"][slice(*curves.offsets[r : r + 2])] for r in rows]
        regular = [w[0] for w in widths if len(w) > 1 and w[0] >= 1 and same_cadence(w, w[0]).all()]
        if regular and not same_cadence(regular, regular[0]).all():
            return _REBINNED
    return ""


def _overlap(curves: LightCurveCollection, bins: Ints) -> str:
    """Whether these bins, in time order, cover the same time from two files."""
    origin = curves.curve_index[bins]
    stated = curves.columns["bin_width"][bins] if "bin_width" in curves.columns else np.nan
    width = np.nan_to_num(np.where(stated > 0, stated, curves.cadences[origin]))
    gap, is_seam = np.diff(curves.columns["time"][bins]), np.diff(origin) != 0
    too_close = gap <= (1 - OVERLAP_TOLERANCE) * (width[1:] + width[:-1]) / 2
    # With no widths stated, files that follow one another may meet at any distance.
    if not np.any(stated > 0) and is_seam.sum() < len(set(origin.tolist())):
        too_close = gap == 0
    return "they cover the same times" if (is_seam & too_close).any() else ""


def _describe(
    curves: LightCurveCollection, rows: Sequence[int], files: Texts, label: str, reason: str
) -> str:
    cadences = [cadence_name(days) for days in curves.cadences[rows]]
    shown = _short_names(files[rows])
    listed = [f"{file} ({how})" for file, how in zip(shown, cadences, strict=True)]
    mends = [f"cadence={cadences[0]!r}"] if len(set(cadences)) > 1 else []
    if cadences.count(cadences[0]) > 1:
        mends.append("a list of files" if "/" in shown[0] else "pattern='...' to match file names")
    return (
        f"{label} is read {len(rows)} times, and {reason}: {', '.join(listed[:_FILES_SHOWN])}; "
        f"pick one with {' and '.join(mends)}"
    )
