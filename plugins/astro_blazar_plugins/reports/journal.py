"""Tables for papers and proposals, through astropy's writers."""

import io
import re
import textwrap
from functools import lru_cache
from pathlib import Path
from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import Column, MaskedColumn, Table
from astropy.time import Time
from pylatexenc.latexencode import UnicodeToLatexEncoder

from astro_blazar import InputError, Result
from astro_blazar.results import cell_texts, is_text, unit_of
from astro_blazar.utils import printable

from .content import plain_table

_WORDS = {
    **{word: word.upper() for word in ("agn", "drw", "fsrq", "hsp", "lat", "sed", "ts", "vhe")},
    "ra": "R.A.",
    "dec": "Dec.",
    "bll": "BL Lac",
    "tev": "TeV",
    "err": "error",
    "crab": "(Crab)",
    "5sigma": "5 sigma",
    **{f"lo{level}": f"({level}% low)" for level in (68, 90)},
    **{f"hi{level}": f"({level}% high)" for level in (68, 90)},
}
# astropy rounds a column's range to two decimals, which gives every flux as [0.0/0.01].
_ROUNDED_RANGE = re.compile(r"(?<= )\[-?\d+\.\d+/-?\d+\.\d+\] ?")
_PROSE, _WIDEST_REMARK = ("reason", "note", "drivers"), 30
_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="replace", unknown_char_warning=False)


def write_latex(result: Result, path: Path) -> None:
    """A ``tabular``, which needs no package; with a caption, a ``longtable``."""
    if result.caption:
        write_longtable(result, path)
    else:
        _write_lines(path, [f"% {_escaped(result.title)}", *_tabular(result)])


def write_longtable(result: Result, path: Path) -> None:
    """A table that breaks across pages, and repeats its headings on each."""
    begin, *lines, _ = _tabular(result)
    head, rows = lines[:3], lines[3:]
    caption = rf"\caption{{{_escaped(result.caption or result.title)}}} \\"
    start = [r"% Needs \usepackage{longtable}", begin.replace("tabular", "longtable"), caption]
    _write_lines(
        path, [*start, *head, r"\endfirsthead", *head, r"\endhead", *rows, r"\end{longtable}"]
    )


def write_aastex(result: Result, path: Path) -> None:
    """A ``deluxetable`` that breaks across pages."""
    caption = _escaped(result.caption or result.title)
    _write_lines(path, [r"\startlongtable", *_latex_lines(result, "ascii.aastex", caption=caption)])


def write_mrt(result: Result, path: Path) -> None:
    """Every column, with its unit and meaning in the byte-by-byte description."""
    meanings, table = result.explanations(result.table.colnames), Table()
    for name, column in plain_table(result.table).columns.items():
        label = re.sub(r"[^!-~]", "_", name)
        table[label] = _mrt_column(column)
        table[label].description = _ascii(
            meanings.get(name) or column.description or heading(result, name)
        )
    stream = io.StringIO()
    table.write(stream, format="ascii.mrt")
    title, authors, _, *rest = stream.getvalue().splitlines()
    end = rest.index("Notes:")
    rest[:end] = [_ROUNDED_RANGE.sub("", line, count=1) for line in rest[:end]]
    rest = rest if len(result) else rest[:-1]
    caption = textwrap.fill(
        f"Table: {_ascii(result.caption or result.title)}", 80, subsequent_indent="    "
    )
    _write_lines(path, [title, authors, caption, *rest])


def heading(result: Result, name: str) -> str:
    """The user's heading for a column, or else its name in words: ``P(BL Lac)`` for ``p_bll``."""
    if name in result.headings:
        return result.headings[name]
    first, *words = (_WORDS.get(word, word) for word in name.split("_"))
    if first == "p" and words and words != ["std"]:
        return f"P({' '.join(words)})"
    return " ".join([first[:1].upper() + first[1:], *words])


def _is_prose(name: str, column: Any) -> bool:
    return name in _PROSE and max(map(len, column.tolist()), default=0) > _WIDEST_REMARK


def _tabular(result: Result) -> list[str]:
    rules = {"header_start": r"\hline", "header_end": r"\hline", "data_end": r"\hline"}
    return _latex_lines(result, "ascii.latex", latexdict={"tabletype": None, **rules})


def _latex_lines(result: Result, format: str, **options: Any) -> list[str]:
    table, texts = result.headline(), Table()
    if result.headline_columns:
        # Sentences cannot wrap in these tables, and would push the numbers off the page.
        table = table[[name for name in table.colnames if not _is_prose(name, table[name])]]
    for column, cells in zip(table.itercols(), cell_texts(table).values(), strict=True):
        unit, name = unit_of(column), _escaped(heading(result, column.info.name))
        label = "MJD" if isinstance(column, Time) else unit and unit.to_string("latex_inline")
        name = f"{name} ({label})" if label else name
        # Two columns may be given one heading, and an empty group keeps them apart.
        while name in texts.colnames:
            name += "{}"
        texts[name] = np.array([(_escaped if is_text(column) else _number)(c) for c in cells], str)
    stream = io.StringIO()
    layout = "".join("l" if is_text(column) else "r" for column in table.itercols())
    texts.write(stream, format=format, col_align=layout, **options)
    return [line for line in stream.getvalue().splitlines() if line]


@lru_cache(maxsize=2**14)
def _escaped(text: str) -> str:
    # After a line break, LaTeX would take a bracket or a star for an option.
    encoded = _ENCODER.unicode_to_latex(printable(" ".join(text.split())))
    return re.sub(r"^[\[*]", r"{\g<0>}", encoded)


@lru_cache(maxsize=2**14)
def _number(text: str) -> str:
    if text in ("inf", "-inf"):
        return rf"${text.removesuffix('inf')}\infty$"
    if match := re.fullmatch(r"([-\d.]+)e([+-]\d+)", text):
        return rf"${match[1]}\times10^{{{int(match[2])}}}$"
    return f"${text}$" if re.fullmatch(r"[-<>][\d.]+", text) else _escaped(text)


def _mrt_column(column: Column) -> Column:
    values, unit = np.asarray(column), column.unit
    if values.ndim > 1:
        raise InputError(f"the column {column.name} has several values a row; choose the others")
    # astropy cannot describe a table of no rows, so one stands in and is cut off afterwards.
    values = values if len(values) else np.zeros(1, values.dtype)
    if values.dtype.kind == "U":
        # Nor can it describe a column of no width.
        return Column([_ascii(str(cell)).strip() or "---" for cell in values.tolist()])
    if values.dtype.kind != "f":
        return Column(values.astype(int), unit=unit)
    known = np.isfinite(values)
    if not known.any():
        return Column(["---"] * len(values))
    sizes = np.abs(values[known & (values != 0)])
    is_plain = ((sizes >= 1e-3) & (sizes < 1e7)).all()
    style = ".5f" if is_plain else ".5e"
    width = max(len(format(value, style)) for value in values[known].tolist())
    kind = Column if known.all() else MaskedColumn
    masked = np.ma.masked_invalid(values.astype(float))
    return kind(masked, unit=_cds_unit(unit), format=f"{width}{style}")


def _cds_unit(unit: u.UnitBase | None) -> u.UnitBase | None:
    try:
        return unit if unit is not None and unit.to_string("cds") else None
    except ValueError:
        # The format has no word for some units, such as the Crab.
        return None


def _ascii(text: str) -> str:
    return printable(text).encode("ascii", "backslashreplace").decode()


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
