"""The columns that no role claimed. Any that could change the curves is asked about."""

import re
from typing import Any

import numpy as np

from astro_blazar import Flag
from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Ints

from . import cells, marks
from . import vocabulary as known
from .choices import Answers, Choices
from .companions import Series
from .headings import parse
from .hidden_groups import Points, check_groups
from .sheet import Sheet
from .units import stated_by
from .values import kind_of

_LONG_TABLE = 10_000
_COUNT = re.compile(r"(?i)n(um(ber)?)?($|[ _]?(of )?(im|obs|exp|fr|pt|point|meas|night))")
_VAGUE = known.REMARKS | {"mode", "method"}


def check_all(
    sheet: Sheet,
    free: list[str],
    series: Series,
    bins: dict[str, Any],
    curve: Ints,
    choices: Choices,
) -> None:
    """Raise the first question that the unclaimed columns, the flags or the errors call for."""
    _check_marks(sheet, free, bins, curve, choices)
    for heading in [each for each, role in sheet.roles.items() if role == "flag"]:
        _check_flag(sheet, heading, bins, choices)
    _check_missing_errors(sheet, series, bins, choices)
    _check_factors(sheet, free, series, choices)
    check_groups(sheet, free, Points.of(bins, curve), choices)


def _check_marks(
    sheet: Sheet, free: list[str], bins: dict[str, Any], curve: Ints, choices: Choices
) -> None:
    """Ask about a column that could mark limits: by its heading, its cells or its two values."""
    is_settled = _are_limits_known(sheet) or bool(bins["is_ul"].any())
    if "is_ul" in choices and choices.one("is_ul") is None:
        return
    for heading in free:
        if sheet.columns[heading].ndim != 1 or sheet.columns[heading].dtype.kind in "VcM":
            continue
        parsed, few = parse(heading), marks.few_values(sheet, heading, 3)
        is_headed = parsed.has(known.LIMIT | known.DETECTION)
        if few is not None and not is_headed and _describes_curves(few[0], curve):
            continue
        is_code = few is not None and all(map(marks.is_code, few[1]))
        if (
            not (is_settled or is_code)
            and sheet.is_numeric(heading)
            and _fills_the_gaps(sheet, heading, bins)
        ):
            answers: Answers = {
                "if it holds limits": {"flux_ul": heading},
                "if not": {"ignore": heading},
            }
            raise choices.ask(f"the column {heading!r} has values on some rows only", answers)
        if few is not None and _could_mark(sheet, heading, few[1], is_headed, is_settled):
            raise _ask_about_marks(heading, few[1], choices)
        if few is None and (hinted := _cell_about_limits(sheet, heading)):
            answers = {"if such rows are limits": {"is_ul": heading}, "if not": {"ignore": heading}}
            raise choices.ask(f"the column {heading!r} says {hinted[:40]!r}", answers)


def _cell_about_limits(sheet: Sheet, heading: str) -> str | None:
    """The first cell of free text that speaks of a limit. Very many different ones are sampled."""
    if not sheet.is_text(heading) or sheet.is_numeric(heading):
        return None
    values = sheet.flat(heading)[group_rows(sheet.key(heading))[1]]
    texts = cells.as_texts(values[:: len(values) // _LONG_TABLE + 1]).tolist()
    return next(filter(marks.HINTS_AT_LIMIT.search, texts), None)


def _describes_curves(index: Ints, curve: Ints) -> bool:
    """Whether a column has one value in each of several curves, as a class label has."""
    return (
        bool(curve.any()) and len(group_rows(curve, index)[1]) == curve.max() + 1 < len(curve) / 2
    )


def _could_mark(
    sheet: Sheet, heading: str, texts: list[str], is_headed: bool, is_settled: bool
) -> bool:
    filled = [text for text in texts if text]
    if any(map(marks.HINTS_AT_LIMIT.search, filled)):
        return True
    numbers = [text for text in filled if cells.looks_numeric(text)]
    is_code = all(
        cells.truth(text) is not None or re.fullmatch(r"-?\d(\.0*)?", text) for text in numbers
    )
    if is_headed:
        return is_code and any(cells.truth(text) is not False for text in filled)
    if len(texts) < 2 or len(filled) > 2:
        return False
    if _COUNT.match(heading) and all(text.isdigit() and int(text) for text in texts):
        return False
    if parse(heading).has(known.CIRCUMSTANCES | known.IDENTIFIER):
        # A camera may well be 0 or 1, but a remark or a mode that is could mean anything.
        is_mark = all(len(text) == 1 or cells.truth(text) is not None for text in filled)
        return is_mark and not is_settled and parse(heading).has(_VAGUE)
    if is_settled and not parse(heading).has(known.QUALITY):
        return False
    # Some likelihood scripts end a row with a star, and the TS beside it says what was detected.
    if filled == ["*"] and "ts" in sheet.roles.values():
        sheet.note("Some rows end in a star, which is not used.")
        return False
    if numbers:
        return is_code or len(filled) == 1 < len(sheet) - 2
    is_prose = any(map(marks.is_word, filled))
    return not (cells.SUMMARY_WORDS.issuperset(filled) or (is_prose and len(sheet) == 2))


def _ask_about_marks(heading: str, texts: list[str], choices: Choices) -> Exception:
    answers: Answers = {}
    if all(cells.truth(text) is not None for text in texts):
        answers["if true marks upper limits"] = {"is_ul": heading}
        answers["if true marks detections"] = {"detected": heading}
    else:
        answers |= {f"if {t!r} marks upper limits": {"is_ul": f"{heading}=={t}"} for t in texts}
    if any(cells.truth(text) is False for text in texts):
        answers["if it marks bad rows"] = {"flag": heading}
    answers["if it tells bands apart"] = {"band": heading}
    answers["if it tells objects apart"] = {"name": heading}
    answers["if it does not matter"] = {"ignore": heading}
    values = " and ".join(repr(text[:20]) for text in texts)
    return choices.ask(
        f"the column {heading!r} holds only {values}, so it could mark limits", answers
    )


def _fills_the_gaps(sheet: Sheet, heading: str, bins: dict[str, Any]) -> bool:
    """Whether a column is filled just where the flux or its error is not, or is a limit by name."""
    if parse(heading).has(known.CIRCUMSTANCES):
        return False
    lacking = ~((np.abs(bins["flux"]) > 0) & ~marks.lacks_error(bins)) & ~bins["is_ul"]
    is_headed = parse(heading).has(known.LIMIT | {"upper", "bound"})
    if not is_headed and not 0 < lacking.sum() < len(lacking):
        return False
    if sheet.is_text(heading):
        index, texts = sheet.distinct(heading)
        filled = np.array([cells.truth(text) is not False for text in texts])[index]
    else:
        filled = np.abs(sheet.numbers(heading)) > 0
    if is_headed:
        return bool(filled.any() and (not filled.all() or np.isnan(bins["flux"]).any()))
    return bool(filled[lacking].mean() > 0.5 > filled[~lacking].mean())


def _check_flag(sheet: Sheet, heading: str, bins: dict[str, Any], choices: Choices) -> None:
    """A bare "flag" of two values may mark bad rows, limits or detections."""
    few = marks.few_values(sheet, heading, 2)
    is_bare = set(parse(heading).words) <= known.FLAG
    if (
        "flag" in choices
        or not is_bare
        or few is None
        or len(few[1]) < 2
        or _are_limits_known(sheet)
    ):
        return
    index, texts = few
    if any(map(marks.is_word, texts)) and any(text.lower() in marks.FINE for text in texts):
        return
    # A survey marks its few bad points so, and has no limits.
    is_rare = np.array([cells.truth(text) is not False for text in texts])[index].mean() < 0.2
    if not (is_rare and len(sheet) > _LONG_TABLE and not marks.lacks_error(bins).any()):
        raise _ask_about_marks(heading, texts, choices)


def _are_limits_known(sheet: Sheet) -> bool:
    return bool({"is_ul", "detected", "marks limits", "flux_ul"} & set(sheet.roles.values()))


def _check_missing_errors(
    sheet: Sheet, series: Series, bins: dict[str, Any], choices: Choices
) -> None:
    """Many tables mark a limit by leaving out its error, or by an error of zero."""
    heading = series.get("flux_err") or series.get("flux_errn") or series.get("flux_errp")
    if heading is None or "is_ul" in choices or bins["is_ul"].any():
        return
    lacking = marks.lacks_error(bins) & (bins["flux"] != 0) & (bins["flag"] == 0)
    count = int(lacking.sum())
    if not count or not (bins["flux_err"] > 0).any():
        return
    # A stray zero is a failed fit, as is a stray blank among thousands.
    is_blank = (bins["flux_err"][lacking] != 0).any() or (bins["flux"][lacking] < 0).any()
    if (count == 1 or count <= len(sheet) / 50) and (not is_blank or len(sheet) > _LONG_TABLE):
        bins["flag"] = np.where(lacking, Flag.ZERO_ERROR, bins["flag"]).astype(np.uint8)
        option = choices.option(is_ul=heading)
        sheet.note(f"Rows with no error in {heading!r} are flagged; {option} makes them limits.")
        return
    answers: Answers = {
        "if such rows are upper limits": {"is_ul": heading},
        "if not": {"is_ul": None},
    }
    where = sheet.place(int(lacking.argmax()), heading)
    raise choices.ask(f"{where}: has a flux with no error ({count} in all)", answers)


def _check_factors(sheet: Sheet, free: list[str], series: Series, choices: Choices) -> None:
    """Ask about a column that the fluxes may have to be multiplied by."""
    heading = series.get("flux", "")
    if kind_of(heading) == "magnitude":
        return
    for each in free:
        said = set(parse(each).words) - {"flux", "mag"}
        if not said or sheet.columns[each].ndim != 1 or not sheet.is_numeric(each):
            continue
        if said <= {"scale", "factor", "multiplier"}:
            answers: Answers = {"if the fluxes are to be multiplied by it": {"scale": each}}
        elif said <= {"zp", "zpt", "zero", "point"} and marks.few_values(sheet, each, 1) is None:
            if stated_by(sheet, heading).unit is not None:
                continue
            answers = {"if it is each flux's AB zero point": {"zero_point": each}}
        else:
            continue
        answers["if it is applied already"] = {"ignore": each}
        raise choices.ask(f"the column {each!r} could be a factor on the fluxes", answers)
