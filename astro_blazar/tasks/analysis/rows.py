"""Running a method on each curve, and turning what it finds into tables, plots and words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import astropy.units as u
import numpy as np
from astropy.table import QTable
from astropy.time import Time
from threadpoolctl import threadpool_limits

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.plotting import display_name
from astro_blazar.results import Plot, identity_columns
from astro_blazar.utils import Floats, Ints, check_range, thread_map

Finding = TypeVar("Finding")

#: Up to this many curves get plots and supporting tables of their own.
MAX_DETAILED = 12
MAX_SIMULATIONS = 1_000_000
SIGNIFICANT = 0.05


def check_simulations(n_simulations: int, random_state: int | None) -> None:
    """Refuse a count or a seed that cannot be used."""
    check_range("n_simulations", n_simulations, 19, MAX_SIMULATIONS, whole=True)
    check_seed(random_state)


def check_seed(random_state: int | None) -> None:
    """Refuse a seed that is neither None nor a whole number."""
    if random_state is not None:
        check_range("random_state", random_state, 0, 2**32 - 1, whole=True)


def in_days(name: str, value: float | u.Quantity | None) -> float | None:
    """An option that is a time or a number of days."""
    if value is None:
        return None
    if isinstance(value, u.Quantity):
        if not value.unit.is_equivalent(u.day):
            raise InputError(f"{name} must be a time or a number of days, not {value}")
        value = float(value.to_value(u.day))
    check_range(name, value, 1e-8, 1e6)
    return float(value)


def each_curve(
    method: Callable[[int], Finding], count: int, label: str
) -> tuple[list[Finding | None], list[str]]:
    """What ``method`` finds for each row, or None and the reason why it finds nothing."""

    def attempt(row: int) -> tuple[Finding | None, str]:
        try:
            with np.errstate(over="raise", divide="raise", invalid="raise"):
                return method(row), ""
        except InputError as error:
            return None, str(error)
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            return None, f"the values defeat the arithmetic ({error})"

    # The curves share out the cores, and the threads of the linear algebra would only fight them.
    with threadpool_limits(1, "blas"):
        outcomes = thread_map(attempt, range(count), label=label)
    return [found for found, _ in outcomes], [reason for _, reason in outcomes]


def column(findings: Sequence[Any], name: str, blank: Any = np.nan) -> Any:
    """One attribute of each finding, with ``blank`` for the curves that have none."""
    return np.array([blank if each is None else getattr(each, name) for each in findings])


def with_interval(
    name: str, findings: Sequence[Any], attribute: str, unit: Any = 1
) -> dict[str, Any]:
    """The columns ``name``, ``name_lo68`` and ``name_hi68``."""
    values = column(findings, attribute, np.full(3, np.nan)).reshape(-1, 3).T
    return {
        name + end: each * unit for end, each in zip(("", "_lo68", "_hi68"), values, strict=True)
    }


def table_of(
    curves: LightCurveCollection, columns: Mapping[str, Any], rows: Ints | None = None
) -> QTable:
    """The columns, after those that name each curve or the curve of each of ``rows``."""
    names = identity_columns(curves)
    if rows is not None:
        names = {name: values[rows] for name, values in names.items()}
    return QTable({**names, **columns}, copy=False)


def stacked(curves: LightCurveCollection, parts: Mapping[int, Mapping[str, Any]]) -> QTable:
    """One long table of the columns that some curves have."""
    lengths = [len(next(iter(part.values()))) for part in parts.values()]
    names = next(iter(parts.values()))
    columns = {name: np.concatenate([part[name] for part in parts.values()]) for name in names}
    return table_of(curves, columns, np.repeat(list(parts), lengths))


def as_times(mjd: Floats, curves: LightCurveCollection) -> Time:
    """MJDs in the curves' time scale, masked where NaN."""
    unknown = np.isnan(mjd)
    days = np.ma.array(np.nan_to_num(mjd, nan=5e4), mask=unknown) if unknown.any() else mjd
    return Time(days, format="mjd", scale=curves.time_scale)


def label_of(curves: LightCurveCollection, row: int) -> str:
    """A curve's name for people."""
    columns = curves.source_columns()
    cells = {
        name: columns[name][row] for name in ("name", "common_name", "band") if name in columns
    }
    return display_name(cells)


def detailed(findings: Sequence[Finding | None]) -> dict[int, Finding]:
    """The findings by row, if they are few enough to be shown one by one."""
    if len(findings) > MAX_DETAILED:
        return {}
    return {row: each for row, each in enumerate(findings) if each is not None}


def plots_of(
    kind: str, draw: Plot, labels: Sequence[str], findings: Mapping[int, Any]
) -> dict[str, Plot]:
    """A plot for each finding: ``kind`` for the first, then ``kind 2`` and so on."""
    return {
        f"{kind} {number}" if number > 1 else kind: partial(draw, found=found, title=labels[row])
        for number, (row, found) in enumerate(findings.items(), start=1)
    }


def labels_of(curves: LightCurveCollection) -> list[str]:
    """The names of the curves that may get plots."""
    return [label_of(curves, row) for row in range(min(len(curves), MAX_DETAILED))]


def captioned(names: Iterable[str], captions: Mapping[str, str]) -> dict[str, str]:
    """The caption of each plot or table, which is that of its kind."""
    return {name: captions[name.rstrip("0123456789 ")] for name in names}


def rounded(value: Any, digits: int = 3) -> str:
    """A number for a sentence, without its unit, and with no exponent unless it is extreme."""
    number = float(getattr(value, "value", value))
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e6 else f"{number:.{digits}g}"


def to_precision(error: Any, *values: Any) -> list[str]:
    """Numbers for a sentence, with the decimals that show two digits of ``error``."""
    size = float(getattr(error, "value", error))
    if not 0 < size < np.inf:
        return [rounded(value) for value in values]
    decimals = max(1 - int(np.floor(np.log10(size))), 0)
    return [f"{float(getattr(value, 'value', value)):z,.{decimals}f}" for value in values]


def counted(count: int, noun: str) -> str:
    """``1 flare`` or ``2 flares``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def chance(p: float, n_simulations: int) -> str:
    """A p-value in words, as a bound if no simulation matched the data."""
    return f"p {'<=' if p * (n_simulations + 1) < 1.5 else '='} {p:.2g}"
