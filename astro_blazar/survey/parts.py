"""A survey's files, cut into parts that each fit in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from astro_blazar import registry
from astro_blazar.errors import InputError
from astro_blazar.hooks import Source
from astro_blazar.io import read
from astro_blazar.io.calls import labelled
from astro_blazar.io.namesakes import told_apart
from astro_blazar.lightcurves import Flag, LightCurveCollection, group_rows
from astro_blazar.tasks.variability.sampling import keys_of
from astro_blazar.utils import Ints, check_choice, plain_array

# HATS repeats some rows in a thumbnail, beside the data.
_NOT_DATA = ("data_thumbnail.parquet",)


@dataclass(frozen=True)
class Part:
    """A piece of one file, as its source's ``partition`` gave it."""

    file: Path
    piece: Any
    format: str
    options: Mapping[str, Any]
    is_empty: bool
    label: str
    """The file's path as the user would write it."""
    stamp: tuple[int, int]
    """The file's size and time of change."""

    def read(self) -> LightCurveCollection:
        """Its curves."""
        curves = read(self.file, format=self.format, part=self.piece, **self.options)
        return curves.replace(
            sources={**curves.source_columns(), "file": np.full(len(curves), self.label)}
        )


def survey_files(root: Path, pattern: str) -> list[Path]:
    """The data files below ``root``. Names that start with "_" or "." hold no data."""
    found = [
        file
        for file in (sorted(root.rglob(pattern)) if root.is_dir() else [root])
        if file.is_file() and file.name not in _NOT_DATA
        if not any(name.startswith(("_", ".")) for name in file.relative_to(root).parts)
    ]
    if not found:
        raise InputError(f"{root}: holds no files that match {pattern!r}")
    return found


def parts_of(
    file: Path, label: str, format: str, options: Mapping[str, Any]
) -> list[tuple[Part, Ints]] | Exception:
    """Each part with the keys of its sources, or the reason why the file cannot be read."""
    able = {name: each for name, each in registry.records(Source).items() if each.partition}
    check_choice("format that can be read in parts", format, able)
    record = able[format]
    partition: Any = record.partition
    accepted = registry.accepted_options(record, partition, options)
    try:
        stamp = file.stat().st_size, file.stat().st_mtime_ns
        with registry.blame(record):
            pieces = partition(file, **{k: v for k, v in options.items() if k in accepted})
            return [
                (Part(file, piece, format, options, not len(names), label, stamp), keys_of(names))
                for piece, names in pieces
            ]
    except (InputError, OSError) as error:
        return labelled(label, InputError(error))


def joined(pieces: Sequence[LightCurveCollection]) -> LightCurveCollection:
    """Each source and band as one curve. A point that two pieces share counts once."""
    curves = told_apart(LightCurveCollection.concatenate(pieces))
    sources = {name: plain_array(column) for name, column in curves.sources.columns.items()}
    group, first = group_rows(sources["name"], sources["band"])
    whole = LightCurveCollection.from_arrays(
        {**curves.columns, "flag": np.where(curves.is_good(), Flag.GOOD, Flag.PUBLISHER)},
        {name: values[first] for name, values in sources.items()},
        curve_index=group[curves.curve_index],
        unit=curves.unit,
    )
    each = (whole.curve_index, whole.columns["time"], whole.columns["flux"])
    return whole.select_bins(np.any([np.diff(values, prepend=-1) != 0 for values in each], axis=0))
