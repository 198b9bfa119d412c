"""Reports for people: Markdown, LaTeX and one self-contained page."""

import base64
import io
import re
from pathlib import Path
from typing import Any

from astropy.table import Table
from astropy.time import Time

from astro_blazar import Result
from astro_blazar.results import cell_texts

from .content import facts, is_text, jsonable, plain_table

_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def write_markdown(result: Result, path: Path) -> None:
    """The notes, the scores, the telling columns and the supporting tables."""
    parts = [f"# {_markdown(result.title)}", *map(_markdown, result.notes)]
    for name, table in {"": result.headline(), "Scores": result.scores(), **result.tables}.items():
        if len(table):
            parts += [f"## {_markdown(name)}"] * bool(name) + [_markdown_table(table)]
    if cited := result.provenance.get("references"):
        parts.append(f"Please cite: {_markdown('; '.join(cited))}")
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def write_latex(result: Result, path: Path) -> None:
    """The telling columns as a ``tabular``, which needs no package."""
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encoder = UnicodeToLatexEncoder(unknown_char_policy="replace", unknown_char_warning=False)

    def escaped(text: str) -> str:
        # After a line break, LaTeX would take a bracket or a star for an option.
        return re.sub(r"^[\[*]", r"{\g<0>}", encoder.unicode_to_latex(" ".join(text.split())))

    table = result.headline()
    heads = []
    for name, column in table.columns.items():
        unit = getattr(column, "unit", None)
        label = "MJD" if isinstance(column, Time) else unit and unit.to_string("latex_inline")
        heads.append(f"{escaped(name)} ({label})" if label else escaped(name))
    columns = [
        [escaped(cell) if is_text(column) else _latex_number(cell) for cell in cells]
        for column, cells in zip(table.itercols(), cell_texts(table).values(), strict=True)
    ]
    head, *rows = (" & ".join(row) + r" \\" for row in [heads, *zip(*columns, strict=True)])
    layout = "".join("l" if is_text(column) else "r" for column in table.itercols())
    lines = [f"% {escaped(result.title)}", rf"\begin{{tabular}}{{{layout}}}", r"\hline", head]
    lines += [r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
    path.write_text("\n".join(lines), encoding="utf-8")


def write_html(result: Result, path: Path) -> None:
    """One file with the summary, sortable tables, figures and provenance."""
    import jinja2

    figures = {}
    for name, figure in result.figures():
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110)
        figures[name] = base64.b64encode(picture.getvalue()).decode()
    first = result.headline().colnames
    ordered = result.table[[*first, *(n for n in result.table.colnames if n not in first)]]
    tables = {"Results": ordered, "Scores": result.scores(), **result.tables}
    provenance = dict(result.provenance)
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html.jinja").render(
        result=result,
        tables={name: _page_table(table) for name, table in tables.items() if len(table)},
        figures=figures,
        references=provenance.pop("references", []),
        facts=list(facts(provenance)),
    )
    path.write_text(page, encoding="utf-8")


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", " ".join(text.split()))


def _markdown_table(table: Table) -> str:
    columns = [
        [_markdown(heading), ":--" if is_text(column) else "--:", *map(_markdown, cells)]
        for column, (heading, cells) in zip(
            table.itercols(), cell_texts(table).items(), strict=True
        )
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _latex_number(text: str) -> str:
    if match := re.fullmatch(r"(.+)e([+-]\d+)", text):
        return rf"${match[1]}\times10^{{{int(match[2])}}}$"
    return f"${text}$" if text.startswith("-") else text.replace("%", r"\%")


def _page_table(table: Table) -> list[dict[str, Any]]:
    """Each column's text, and for numbers the order to sort in, which rounding would blur."""
    return [
        {
            "heading": heading,
            "cells": cells,
            "values": None if is_text(column) else jsonable(column.tolist()),
        }
        for column, (heading, cells) in zip(
            plain_table(table).itercols(), cell_texts(table).items(), strict=True
        )
    ]
