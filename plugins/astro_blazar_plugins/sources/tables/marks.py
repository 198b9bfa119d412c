"""Which rows are upper limits, and which the publisher flagged, under any convention."""

import re
from typing import Any

import numpy as np

from astro_blazar import Flag, InputError
from astro_blazar.lightcurves import FLAG_REASONS, group_rows
from astro_blazar.utils import Bools, Ints, Texts, ratio

from . import cells
from . import vocabulary as known
from .choices import Answers, Choices
from .companions import Series
from .headings import parse
from .sheet import Sheet

LIMIT_CELL = re.compile(
    r"[<\u2264]=?|u\.?l\.?|(up(per)?[ _.-]?)lim(it)?\.?|lim(it)?|upper"
    r"|no[nt]?[ _-]?det\w*|undetected",
    re.IGNORECASE,
)
HINTS_AT_LIMIT = re.compile(
    r"^[<>\u2264\u2265]|\bu\.?l\b|upper|\blim|no[nt]?[ _-]?det|undet", re.IGNORECASE
)
_BESIDE_MARK = (
    known.FLAG | known.FLUX | known.MAGNITUDE | {"up", "upper", "upp", "u", "f", "source"}
)
FINE = {"ok", "good", "0", ""}
_FLAG_HEADINGS = (
    {"cat", "flags"},
    {"flag"},
    {"flags"},
    {"quality", "flag"},
    {"bad"},
    {"bad", "flag"},
)
# A flux this many errors above zero was detected, whatever limit stands beside it.
_CLEAR_DETECTION = 5.0
_MAX_MARKS = 20


def few_values(sheet: Sheet, heading: str, most: int) -> tuple[Ints, list[str]] | None:
    """`Sheet.distinct`, for a column with at most so many different values beside blanks."""
    if sheet.columns[heading].ndim != 1 or sheet.columns[heading].dtype.kind in "VcM":
        return None
    if len(set(sheet.sample(heading))) > most:
        return None
    if len(group_rows(sheet.key(heading))[1]) > 4 * most + 9:
        return None
    index, texts = sheet.distinct(heading)
    return (index, texts) if len(set(texts) - {""}) <= most else None


def holds_codes(sheet: Sheet, series: Series, choices: Choices) -> bool:
    """Whether a column with a limit's name holds yes and no, or codes, in place of the limits."""
    heading = series["flux_ul"]
    if heading in choices.taken() or (few := few_values(sheet, heading, 3)) is None:
        return False
    index, texts = few
    if any(LIMIT_CELL.fullmatch(text) or text == ">" for text in texts):
        return True
    if texts == ["-1"] or not all(map(is_code, texts)):
        return False
    # Where the flux is blank, a 1 can only be the limit itself.
    is_marked = np.array([cells.truth(text) is not False for text in texts])[index]
    has_flux = np.isfinite(sheet.numbers_or_limits(series["flux"])[0])
    return bool(has_flux[is_marked].any() if is_marked.any() else any(texts))


def applies_to(heading: str, series: Series) -> bool:
    """Whether a column of marks is general or, as ``g_ul`` beside ``g_mag``, this flux's own."""
    own = parse(heading).filter
    return (
        not own
        or own == parse(series.get("flux", "")).filter
        or not parse(series.get("flux", "")).filter
    )


def check_direction(heading: str, rows: Bools, bins: dict[str, Any], choices: Choices) -> None:
    """Ask if it is the rows marked as limits that have errors, and the others that have none."""
    has_error = bins["flux_err"] > 0
    if rows.any() and has_error[rows].all() and lacks_error(bins)[~rows].all() and not rows.all():
        answers = {
            "if true marks detections": {"detected": heading},
            "if limits": {"is_ul": heading},
        }
        raise choices.ask(f"has errors only on the rows that {heading!r} marks as limits", answers)


def limit_columns(
    sheet: Sheet, free: list[str], found_series: list[Series], *, is_magnitude: bool
) -> dict[str, Bools]:
    """The columns whose heading or cells say plainly that they mark limits, with those rows."""
    found = {}
    own = {word for each in found_series for word in parse(each.get("flux", "")).words}
    for heading in free:
        if (few := few_values(sheet, heading, _MAX_MARKS)) is None or few[1] == [""]:
            continue
        index, texts = few
        said = set(parse(heading).words) - _BESIDE_MARK - own
        truths = [cells.truth(text) for text in texts]
        # A magnitude that is "> 19" is an upper limit on the flux.
        marked = [bool(LIMIT_CELL.fullmatch(t)) or (is_magnitude and t == ">") for t in texts]
        is_unclear = any(
            HINTS_AT_LIMIT.search(t) and not m for t, m in zip(texts, marked, strict=True)
        )
        if any(marked) and not is_unclear and not said & known.BELOW - {"l"}:
            found[heading] = np.array(marked)[index]
        elif None not in truths and (means_limit := _true_means_limit(said)) is not None:
            # Where true means detected, a blank says nothing.
            rows = [
                t if means_limit else not t and bool(text)
                for t, text in zip(truths, texts, strict=True)
            ]
            if means_limit or "" not in texts:
                found[heading] = np.array(rows, dtype=bool)[index]
    return found


def _true_means_limit(said: set[str]) -> bool | None:
    is_negated = bool(said & known.NEGATION)
    said = said - known.NEGATION
    if said and said <= known.LIMIT:
        return not is_negated
    return is_negated if said and said <= known.DETECTION else None


def chosen_limits(sheet: Sheet, choices: Choices, bins: dict[str, Any]) -> Bools:
    """The rows that ``columns={"is_ul": ...}`` or ``{"detected": ...}`` makes limits."""
    is_ul = np.zeros(len(sheet), dtype=bool)
    for role in ("is_ul", "detected"):
        if (heading := choices.one(role)) is None:
            continue
        if sheet.roles.get(heading, "").startswith("flux_err"):
            is_ul |= lacks_error(bins)
        else:
            marked = _chosen_rows(sheet, choices, role, heading)
            is_ul |= marked if role == "is_ul" else ~marked
    return is_ul


def _chosen_rows(sheet: Sheet, choices: Choices, role: str, heading: str) -> Bools:
    index, texts = sheet.distinct(heading)
    if role in choices.values:
        value = choices.values[role]
        if value not in texts:
            raise InputError(f"no row has {value!r} in {heading!r}; found {texts[:10]}")
        return np.asarray(index == texts.index(value))
    truths = [cells.truth(text) for text in texts]
    if None not in truths:
        return np.array(truths, dtype=bool)[index]
    if any(worded := [bool(HINTS_AT_LIMIT.search(text)) for text in texts]) and role == "is_ul":
        return np.array(worded)[index]
    if "" in texts:
        return np.asarray(index != texts.index(""))
    answers = {f"if that is {text!r}": {role: f"{heading}=={text}"} for text in texts[:4]}
    raise choices.ask(f"needs the value in {heading!r} that means {role}", answers)


def lacks_error(bins: dict[str, Any]) -> Bools:
    """The rows that have a flux, but no positive error."""
    return np.asarray(np.isfinite(bins["flux"]) & ~(bins["flux_err"] > 0))


def rows_with_limit(
    sheet: Sheet, heading: str, bins: dict[str, Any], choices: Choices, *, is_magnitude: bool
) -> Bools:
    """The rows that a column of limits marks.

    A limit beside some fluxes marks them as undetected. Beside every flux, it marks nothing.
    """
    flux, has_limit = bins["flux"], np.isfinite(bins["flux_ul"])
    has_flux = np.abs(flux) > 0
    alone = has_limit & (~has_flux | ((flux == bins["flux_ul"]) & ~(bins["flux_err"] > 0)))
    beside = has_limit & ~alone
    if not beside.any() or has_limit[has_flux].all():
        return np.asarray(alone)
    signal = ratio(1.0 if is_magnitude else flux, bins["flux_err"])
    if is_magnitude and (bins["flux_ul"] > flux)[beside].mean() > 0.5:
        sheet.note(f"The column {heading!r} is the depth of each image, and marks no limits.")
        return np.asarray(alone)
    if (signal[beside] > _CLEAR_DETECTION).mean() > 0.5 and "flux_ul" not in choices:
        answers = {"if those rows are limits": {"flux_ul": heading}, "if not": {"ignore": heading}}
        raise choices.ask(f"has {heading!r} beside some clear detections, but not all", answers)
    return np.asarray(has_limit)


def flag_columns(sheet: Sheet, free: list[str], series: Series, choices: Choices) -> list[str]:
    """The columns that mark bad rows: general ones, and the flux's own, as in psfFlux_flag."""
    if "flag" in choices:
        return choices.headings["flag"]
    own = set(parse(series.get("flux", "")).words) | {"flag"}
    flat = [each for each in free if sheet.columns[each].ndim == 1]
    return [each for each in flat if set(parse(each).words) in (*_FLAG_HEADINGS, own)]


def is_code(cell: str) -> bool:
    """Whether a cell is a truth value, or a small number of the kind that stands for one."""
    return cells.truth(cell) is not None or re.fullmatch(r"-?[12](\.0*)?", cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell is more than a number, a truth value or a short code."""
    return len(cell) > 2 and cells.truth(cell) is None and not cells.looks_numeric(cell)


def _flagged_rows(sheet: Sheet, heading: str, choices: Choices) -> tuple[Bools, Texts | None]:
    """The rows with a mark, and each row's reason if the column gives them in words."""
    reasons, texts = None, ["1"]
    if sheet.columns[heading].dtype.kind in "iub":
        bad = sheet.columns[heading] != 0
    else:
        index, texts = sheet.distinct(heading)
        is_fine = [text.lower() in FINE or cells.truth(text) is False for text in texts]
        if heading in sheet.roles:
            # Beside marks of limits, a word is a flag only if other rows go without one.
            is_fine = [
                fine or not any(is_fine) or bool(LIMIT_CELL.fullmatch(text))
                for fine, text in zip(is_fine, texts, strict=True)
            ]
        bad = ~np.array(is_fine)[index]
        worded = np.where(is_fine, "", texts)
        if (
            heading not in sheet.roles
            and all(map(is_word, filter(None, worded.tolist())))
            and bad.any()
        ):
            reasons = worded[index]
    if bad.all() and "cat" not in parse(heading).words and not set(texts) <= set(FLAG_REASONS):
        answers: Answers = {"to ignore it": {"ignore": heading}}
        if len(found := sheet.distinct(heading)[1]) == 2:
            answers |= {f"if {t!r} marks limits": {"is_ul": f"{heading}=={t}"} for t in found}
        problem = f"every row has a mark in {heading!r}, which would flag them all"
        raise choices.ask(problem, answers)
    return bad, reasons


def flags_of(
    sheet: Sheet, headings: list[str], success: str | None, choices: Choices
) -> tuple[Ints, Any]:
    """Flag codes, and each row's reason where the file gives them in words."""
    flag, worded = np.zeros(len(sheet), dtype=np.uint8), None
    for heading in headings:
        bad, reasons = _flagged_rows(sheet, heading, choices)
        if reasons is None:
            flag[bad] = Flag.PUBLISHER
        else:
            worded = reasons
    if success:
        flag[~sheet.truths(success)] = Flag.NOT_CONVERGED
    return flag, worded
