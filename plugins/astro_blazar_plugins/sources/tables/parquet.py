"""Parquet tables: long, or with each source's points nested in one row, as LSDB stores them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astro_blazar import InputError, LightCurveCollection
from astro_blazar.io import describe_sources
from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Texts

from ..naming import source_of_file
from . import general
from .roles import find_roles
from .sheet import Request, Sheet

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq
except ImportError as missing:
    raise InputError("Parquet needs pyarrow: install the package's 'survey' extra") from missing

POINTS_PER_PART = 1_000_000
_ROWS_PER_BATCH = 16_384
_SPATIAL_INDEX = "_healpix_29"
_ANY_MJD = 50_000.0


def read(
    path: Path,
    *,
    columns: Mapping[str, Any] | None = None,
    time_format: str | None = None,
    unit: Any = None,
    name: str | None = None,
    quantity: str | None = None,
    part: tuple[int, int] | None = None,
    raw: bool = False,
) -> LightCurveCollection:
    """Read a file, or the range of rows in ``part``. The options are those of any table."""
    with _opened(path) as file:
        roles, units = _roles(file, columns or {}, quantity)
        wanted = [field.name for field in file.schema_arrow if _offers(field, roles.values())]
        table = _rows(file, wanted, *(part or (0, file.metadata.num_rows)))
        cells = _points(table, set(roles.values()), roles.get("time") or roles["time_min"])
    time = cells[roles.get("time") or roles["time_min"]]
    if time.dtype.kind == "f" and (unknown := ~np.isfinite(time)).any():
        # A point with no time is kept as a flagged bin, so that its source is not lost.
        time[unknown] = next(iter(time[~unknown]), _ANY_MJD)
        time_format = "mjd" if unknown.all() else time_format
        cells[roles["flux"]] = np.where(unknown, np.nan, cells[roles["flux"]])
    named = {"name": roles["name"]} if "name" in roles else {}
    request = Request(path=path, columns={**named, **(columns or {})}, time_format=time_format)
    request = replace(request, unit=unit, name=name, quantity=quantity, raw=raw)
    return general.read(Sheet(cells, units), request)


def partition(
    path: Path, *, columns: Mapping[str, Any] | None = None, quantity: str | None = None
) -> Iterator[tuple[tuple[int, int], Texts]]:
    """Ranges of rows with about a million points each, and the sources in each range."""
    with _opened(path) as file:
        heading = _roles(file, columns or {}, quantity)[0].get("name")
        about, start = file.metadata, 0
        if not about.num_rows:
            yield (0, 0), np.array([], dtype=str)
            return
        if heading is None:
            yield (0, about.num_rows), source_of_file(path)["name"]
            return
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        points = sum(max(g.column(at).num_values for at in range(g.num_columns)) for g in groups)
        size = -(-about.num_rows // -(-points // POINTS_PER_PART))
        holder = next(field.name for field in file.schema_arrow if _offers(field, [heading]))
        for batch in file.iter_batches(size, columns=[holder]):
            ids = _points(pa.Table.from_batches([batch]), {heading}, heading)[heading]
            names = Sheet({heading: ids[group_rows(ids)[1]]}).texts(heading)
            yield (start, start + len(batch)), describe_sources(names)["name"]
            start += len(batch)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"is a damaged or unusual Parquet file ({error})") from error


def _is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _leaves(field: Any) -> list[Any]:
    kind = field.type.value_type if _is_list(field.type) else field.type
    return list(kind) if pa.types.is_struct(kind) else [field]


def _offers(field: Any, headings: Any) -> bool:
    return any(leaf.name in headings for leaf in _leaves(field))


def _roles(
    file: Any, given: Mapping[str, Any], quantity: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """The heading of each role, and the units that astropy or HATS stored with the columns."""
    leaves = [leaf for field in file.schema_arrow for leaf in _leaves(field)]
    roles = find_roles(Sheet({leaf.name: np.empty(0) for leaf in leaves}), given, quantity)
    if "name" not in roles and _SPATIAL_INDEX in file.schema_arrow.names:
        roles["name"] = _SPATIAL_INDEX
    holders = [f.name for f in file.schema_arrow if _offers(f, [roles["flux"]])]
    if len(holders) > 1:
        raise InputError(f"has a {roles['flux']!r} column in each of {holders}; keep one of them")
    units = {f.name: (f.metadata or {}).get(b"unit", b"").decode() for f in leaves}
    if header := (file.schema_arrow.metadata or {}).get(b"table_meta_yaml"):
        from astropy.table.meta import get_header_from_yaml

        listed = get_header_from_yaml(header.decode().splitlines())["datatype"]
        units |= {column["name"]: column.get("unit", "") for column in listed}
    return roles, {heading: unit for heading, unit in units.items() if unit}


def _rows(file: Any, wanted: list[str], start: int, stop: int) -> Any:
    """Only the batches that hold these rows are kept, since a row group can be huge."""
    about = file.metadata
    edges = np.cumsum([0, *(about.row_group(n).num_rows for n in range(about.num_row_groups))])
    groups = np.flatnonzero((edges[1:] > start) & (edges[:-1] < stop)).tolist()
    if not groups:
        raise InputError("has columns but no rows")
    position, kept = int(edges[groups[0]]), []
    for batch in file.iter_batches(_ROWS_PER_BATCH, row_groups=groups, columns=wanted):
        if position + len(batch) > start:
            kept.append(batch[max(start - position, 0) : stop - position])
        if (position := position + len(batch)) >= stop:
            break
    return pa.Table.from_batches(kept)


def _points(table: Any, headings: set[str], time: str) -> dict[str, NDArray[Any]]:
    """The columns with one value a point. A source with no points gets one that is blank."""
    plain, nested = {}, dict[str, tuple[Any, Any]]()
    for name, chunks in zip(table.column_names, table.columns, strict=True):
        column = chunks.combine_chunks()
        is_struct = pa.types.is_struct(column.type)
        pieces = zip(column.type.names, column.flatten(), strict=True) if is_struct else None
        for heading, values in pieces or [(name, column)]:
            if not _is_list(values.type):
                plain[heading] = values
                continue
            counts, flat = pc.list_value_length(values).fill_null(0).to_numpy(), values.flatten()
            if pa.types.is_struct(flat.type):
                nested |= {
                    n: (counts, v) for n, v in zip(flat.type.names, flat.flatten(), strict=True)
                }
            else:
                nested[heading] = counts, flat
    if time not in nested:
        return {heading: _array(values) for heading, values in plain.items() if heading in headings}

    lengths = nested[time][0]
    slots = np.maximum(lengths, 1)
    blank = np.repeat(lengths == 0, slots)
    source = pa.array(np.maximum(np.cumsum(~blank) - 1, 0), mask=blank) if blank.any() else None
    out = {h: np.repeat(_array(values), slots) for h, values in plain.items() if h in headings}
    for heading, (counts, flat) in nested.items():
        if heading in headings:
            if (counts != lengths).any():
                raise InputError(f"has lists of different lengths in {time!r} and {heading!r}")
            out[heading] = _array(flat if source is None else flat.take(source))
    return out


def _array(values: Any) -> NDArray[Any]:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        # Rows then share one object for each text.
        coded = values.fill_null("").dictionary_encode()
        return np.asarray(coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()])
    return np.array(values.to_numpy(zero_copy_only=False))
