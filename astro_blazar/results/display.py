"""Tables and numbers as text for people."""

import math
from typing import Any

import numpy as np
from astropy.table import Table
from astropy.time import Time

from astro_blazar.lightcurves.times import mjd_to_datetime
from astro_blazar.utils import plain_array, printable


def format_number(value: Any) -> str:
    """Three significant digits or more, and "" for NaN. Anything else is shown as it is."""
    if not isinstance(value, float | np.floating):
        return printable(str(value))
    if math.isnan(value):
        return ""
    size = abs(float(value))
    if size == 0 or 0.001 <= size < 10:
        return f"{value:.3f}"
    return f"{value:.1f}" if 10 <= size < 1e6 else f"{value:.2e}"


def format_probability(p: float, digits: int = 3) -> str:
    """A probability that never reads as certain: ``0.250``, ``<0.001`` or ``>0.999``."""
    if math.isnan(p):
        return ""
    step = 10.0**-digits
    if p < step:
        return f"<{step:.{digits}f}"
    return f">{1 - step:.{digits}f}" if p > 1 - step else f"{p:.{digits}f}"


def percent(p: float) -> str:
    """A probability for a sentence, which never reads as certain: ``25%`` or ``over 99%``."""
    if p < 0.01:
        return "under 1%"
    return "over 99%" if p > 0.99 else f"{p:.0%}"


def format_date(mjd: float) -> str:
    """An MJD with its calendar date: ``60345.50 (2024-02-05)``."""
    if math.isnan(mjd):
        return ""
    return f"{mjd:.2f} ({mjd_to_datetime(mjd).date()})" if abs(mjd) < 5e5 else f"{mjd:.2f}"


def cell_texts(table: Table, *, dates: bool = False) -> dict[str, list[str]]:
    """Each column as text, under a heading that carries its unit.

    Times are shown as MJD and, with ``dates``, as calendar dates too.
    """
    texts = {}
    for name, column in table.columns.items():
        heading = printable(name)
        if isinstance(column, Time):
            mjd = plain_array(column.mjd).tolist()
            texts[f"{heading} (MJD)"] = [
                format_date(day) if dates or math.isnan(day) else f"{day:.2f}" for day in mjd
            ]
        else:
            unit = unit_of(column)
            texts[f"{heading} ({unit.to_string('console')})" if unit else heading] = _cells(column)
    return texts


def _cells(column: Any) -> list[str]:
    name, style, values = column.info.name, column.info.format, plain_array(column)
    is_real = values.dtype.kind == "f" and values.ndim == 1
    if is_real and name.startswith("p_") and not style:
        return [format_probability(p) for p in values.tolist()]
    if is_real and name in ("ra", "dec"):
        style = style or ".3f"
    return [
        format(cell, style) if style and cell == cell else format_number(cell)
        for cell in values.tolist()
    ]


def unit_of(column: Any) -> Any:
    """A column's unit, or None if it has none to show."""
    unit = getattr(column, "unit", None)
    return unit if unit is not None and str(unit) else None


def is_text(column: Any) -> bool:
    """Whether a column is set flush left."""
    return not isinstance(column, Time) and column.dtype.kind in "USO"


def table_text(table: Table, max_rows: int | None = None) -> str:
    """``table`` in aligned columns, cut after ``max_rows`` rows."""
    shown = table[:max_rows]
    texts, columns = cell_texts(shown, dates=True), []
    for (heading, cells), column in zip(texts.items(), shown.itercols(), strict=True):
        width = max(map(len, [heading, *cells]))
        pad = str.ljust if is_text(column) else str.rjust
        columns.append([pad(cell, width) for cell in [heading, *cells]])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(shown) < len(table):
        lines.append(f"... and {len(table) - len(shown):,} more rows")
    return "\n".join(lines)
