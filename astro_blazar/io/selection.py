"""Making one collection of several files: one quantity, and each source and band once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import astropy.units as u
import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import LightCurveCollection, name_key
from astro_blazar.lightcurves.tables import group_rows
from astro_blazar.utils import Bools, check_choice, plain_array

OPTIONS = ("quantity", "cadence", "band")
CADENCES = {"daily": 1.0, "3day": 3.0, "weekly": 7.0, "monthly": 30.0}
# Wide enough for 30 days to match a calendar month.
CADENCE_TOLERANCE = 0.03
Parts = Mapping[str, LightCurveCollection]


def cadence_days(cadence: Any) -> float:
    """``daily``, ``3day``, ``weekly``, ``monthly``, a time or a number of days, in days."""
    if isinstance(cadence, u.Quantity):
        return float(cadence.to_value(u.day))
    word = str(cadence).lower().replace("-", "")
    if word.replace(".", "", 1).isdigit():
        return float(word)
    check_choice("cadence", word, CADENCES)
    return CADENCES[word]


def cadence_name(days: float) -> str:
    """The inverse of `cadence_days`."""
    named = (word for word, width in CADENCES.items() if same_cadence(days, width))
    return next(named, f"{days:.4g}")


def same_cadence(days: Any, other: float) -> Any:
    """Whether bins of these widths count as binned alike."""
    return np.isclose(days, other, rtol=CADENCE_TOLERANCE, atol=0)


def combine(parts: Parts, *, quantity: Any, cadence: Any, band: Any) -> LightCurveCollection:
    """Join what each file gave, keeping the groups asked for, or say which option is needed."""
    if quantity is not None:
        parts = _keep(parts, "quantity", quantity)
    if cadence is not None:
        parts = _keep(parts, "cadence", cadence_name(cadence_days(cadence)))
    if band is not None:
        parts = _keep(parts, "band", band)
    quantities = Counter(part.quantity for part in parts.values())
    if len(quantities) > 1:
        groups = ", ".join(f"{name} ({count} files)" for name, count in quantities.items())
        first = next(iter(quantities))
        raise InputError(f"the files mix {groups}; pick one, as in quantity={first!r}")
    if len(parts) == 1:
        return next(iter(parts.values()))
    curves = LightCurveCollection.concatenate(list(parts.values()))
    keys = [plain_array(curves.sources[name]) for name in ("name", "band")]
    group, first_rows = group_rows(*keys)
    if len(first_rows) == len(curves):
        return curves
    files = np.repeat(list(parts), [len(part) for part in parts.values()])
    return _join_segments(curves, group, first_rows, files)


def _groups(part: LightCurveCollection, option: str) -> list[str]:
    if option == "quantity":
        return [part.quantity] * len(part)
    if option == "cadence":
        return [cadence_name(days) for days in part.cadences]
    return [str(band) for band in part.sources["band"]]


def _keep(parts: Parts, option: str, wanted: str) -> Parts:
    kept = {}
    found: set[str] = set()
    for label, part in parts.items():
        groups = _groups(part, option)
        found.update(groups)
        mask: Bools = np.array([name_key(group) == name_key(str(wanted)) for group in groups])
        if mask.any():
            kept[label] = part if mask.all() else part[mask]
    if not kept:
        raise InputError(f"no curve has the {option} {wanted!r}; found {sorted(found)}")
    return kept


def _join_segments(
    curves: LightCurveCollection, group: Any, first_rows: Any, files: Any
) -> LightCurveCollection:
    """Join a source's missions, such as AllWISE and NEOWISE. Any other repeat is an error."""
    rows_of = defaultdict(list)
    for row, number in enumerate(group.tolist()):
        rows_of[number].append(row)
    segment = plain_array(curves.source_columns().get("segment", np.full(len(curves), "")))
    repeats = [
        rows
        for rows in rows_of.values()
        if len(rows) > 1 and len(set(segment[rows]) - {""}) < len(rows)
    ]
    if repeats:
        raise InputError("; ".join(_describe_repeats(curves, repeats, files)))
    sources = curves.sources[first_rows]
    sources["segment"] = ["+".join(sorted(segment[rows])) for rows in rows_of.values()]
    order = np.lexsort((curves.columns["time"], group[curves.curve_index]))
    return curves.replace(
        columns={name: values[order] for name, values in curves.columns.items()},
        offsets=np.append(0, np.bincount(group, curves.lengths).cumsum().astype(int)),
        sources=sources,
    )


def _describe_repeats(
    curves: LightCurveCollection, repeats: list[list[int]], files: Any
) -> Iterator[str]:
    rows = repeats[0]
    cadences = [cadence_name(days) for days in curves.cadences[rows]]
    listed = [
        f"{PurePath(file).name} ({how})" for file, how in zip(files[rows], cadences, strict=True)
    ]
    yield f"{curves.names[rows[0]]} is read {len(rows)} times: {', '.join(listed[:6])}"
    if len(repeats) > 1:
        yield f"so are {len(repeats) - 1} more sources"
    mends = [f"cadence={cadences[0]!r}"] if len(set(cadences)) > 1 else []
    if len(set(cadences)) < len(cadences):
        mends.append("pattern='...' to match file names")
    yield f"pick one with {' and '.join(mends)}"
