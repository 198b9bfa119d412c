"""Reports to paste into a message: plain text and Markdown."""

import re
from functools import lru_cache
from pathlib import Path

from astropy.table import Table

from astro_blazar import Result
from astro_blazar.results import Section, cell_texts, is_text
from astro_blazar.utils import printable

_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_TEXT_ROWS = 20


def write_text(result: Result, path: Path) -> None:
    """The summary, with the first rows."""
    path.write_text(result.summary(_TEXT_ROWS) + "\n", encoding="utf-8")


def write_markdown(result: Result, path: Path) -> None:
    """The lead, the notes, the sections, the telling columns, the scores and other tables."""
    parts = [f"# {_markdown(result.title)}", *map(_markdown, (result.lead, *result.notes))]
    rest = dict(result.tables)
    for section in result.sections:
        parts += _section(section)
        parts += [_table(rest.pop(name)) for name in section.tables if name in rest]
    for name, table in {"Results": result.headline(), "Scores": result.scores(), **rest}.items():
        if len(table):
            parts += [f"## {_markdown(name)}", _table(table)]
    meanings = result.explanations([*result.headline().colnames, *result.scores()["score"]])
    parts.append("\n".join(f"- {_markdown(f'{name}: {text}')}" for name, text in meanings.items()))
    if cited := result.provenance.get("references"):
        parts.append(f"Please cite: {_markdown('; '.join(cited))}")
    path.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")


def _section(section: Section) -> list[str]:
    title = f"{section.title} ({section.badge})" if section.badge else section.title
    facts = [f"- {_markdown(f'{label}: {value}')}" for label, value in section.facts.items()]
    return [f"## {_markdown(title)}", *map(_markdown, section.text), "\n".join(facts)]


@lru_cache(maxsize=2**14)
def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _table(table: Table) -> str:
    texts = cell_texts(table, dates=True).items()
    columns = [
        [_markdown(heading), ":--" if is_text(column) else "--:", *map(_markdown, cells)]
        for column, (heading, cells) in zip(table.itercols(), texts, strict=True)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
