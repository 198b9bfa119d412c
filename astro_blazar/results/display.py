"""Tables and numbers as text for people."""

from typing import Any

import numpy as np
from astropy.table import Table
from astropy.time import Time

from astro_blazar.utils import plain_array


def format_number(value: Any) -> str:
    """Three significant digits or more, and "" for NaN. Anything else is shown as it is."""
    if not isinstance(value, float | np.floating):
        return str(value)
    if np.isnan(value):
        return ""
    size = abs(float(value))
    if size == 0 or 0.001 <= size < 10:
        return f"{value:.3f}"
    return f"{value:.1f}" if 10 <= size < 1e6 else f"{value:.2e}"


def cell_texts(table: Table) -> dict[str, list[str]]:
    """Each column as text, under a heading that carries its unit. Times are shown as MJD."""
    texts = {}
    for name, column in table.columns.items():
        if isinstance(column, Time):
            mjd = plain_array(column.mjd).tolist()
            texts[f"{name} (MJD)"] = ["" if day != day else f"{day:.2f}" for day in mjd]
            continue
        unit = getattr(column, "unit", None)
        heading = f"{name} ({unit.to_string('console')})" if unit else name
        is_fixed = (name.startswith("p_") or name in ("ra", "dec")) and column.dtype.kind == "f"
        style = column.info.format or (".3f" if is_fixed else None)
        texts[heading] = [
            format(cell, style) if style and cell == cell else format_number(cell)
            for cell in plain_array(column).tolist()
        ]
    return texts


def table_text(table: Table, max_rows: int | None = None) -> str:
    """``table`` in aligned columns, cut after ``max_rows`` rows."""
    shown = table[:max_rows]
    columns = []
    for (heading, cells), column in zip(cell_texts(shown).items(), shown.itercols(), strict=True):
        # A name must not be able to send control codes to a terminal.
        cells = [cell if cell.isprintable() else repr(cell) for cell in [heading, *cells]]
        width = max(map(len, cells))
        is_text = not isinstance(column, Time) and column.dtype.kind in "USO"
        columns.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(shown) < len(table):
        lines.append(f"... and {len(table) - len(shown):,} more rows")
    return "\n".join(lines)
