"""Comments between the rows, which may head the blocks of other bands, objects or limits."""

from dataclasses import replace

import numpy as np

from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Floats, Ints

from .choices import Answers, Choices
from .marks import HINTS_AT_LIMIT
from .sheet import Sheet

HEADING = "comment above"
ROLE = "parts the rows into blocks"


def with_sections(sheet: Sheet) -> Sheet:
    """The sheet with a column of the last comment above each row, if any stands between rows."""
    if sheet.lines is None or not len(sheet) or not sheet.comments:
        return sheet
    lines = np.array([0, *sheet.comments])
    block = np.searchsorted(lines, sheet.lines) - 1
    if block[0] == block[-1]:
        return sheet
    title = [line.strip("#%/ \t") for line in sheet.preamble.splitlines()]
    texts = [next(filter(None, title[::-1]), "top")[:60], *sheet.comments.values()]
    return replace(sheet, columns=sheet.columns | {HEADING: np.array(texts, dtype=object)[block]})


def check_sections(sheet: Sheet, time: Floats, curve: Ints, choices: Choices) -> None:
    """Ask about blocks that are headed as limits, or that cover the same times in one curve."""
    if sheet.roles.get(HEADING) != ROLE:
        return
    index, texts = sheet.distinct(HEADING)
    # The first text may be the file's title.
    hinted = [t for at, t in enumerate(texts) if at != index[0] and HINTS_AT_LIMIT.search(t)]
    if hinted:
        answers: Answers = {"if the rows below are limits": {"is_ul": f"{HEADING}=={hinted[0]}"}}
        answers["if not"] = {"ignore": HEADING}
        raise choices.ask(f"says {hinted[0]!r} between its rows", answers)
    block, first = group_rows(curve, index)
    start, end = np.full(len(first), np.inf), np.full(len(first), -np.inf)
    np.minimum.at(start, block, time)
    np.maximum.at(end, block, time)
    order = np.lexsort((start, curve[first]))
    is_same_curve = np.diff(curve[first][order]) == 0
    overlaps = is_same_curve & (start[order][1:] < end[order][:-1])
    if overlaps.any():
        pair = [texts[index[first[at]]] for at in order[overlaps.argmax() :][:2]]
        answers = {
            "if they are bands": {"band": HEADING},
            "if they are objects": {"name": HEADING},
            "if they are one curve": {"ignore": HEADING},
        }
        raise choices.ask(f"has blocks over the same times, under the comments {pair}", answers)
