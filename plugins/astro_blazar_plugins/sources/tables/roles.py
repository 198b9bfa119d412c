"""Which columns say when a row was observed, of what, and in which band."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from astro_blazar import InputError
from astro_blazar.lightcurves import group_rows

from . import cells, dates, values
from . import vocabulary as known
from .choices import Answers, Choices
from .headings import parse
from .sheet import Sheet, words

# Columns that go by a fixed name in the field's own tools, in lower case and without punctuation.
_FIXED = {
    "ts": ("ts", "teststatistic", "tsvalue"),
    "success": ("fitsuccess", "success", "converged"),
    "e_min": ("emin",),
    "e_max": ("emax",),
    "ra": ("ra", "raj2000", "radeg", "objra", "ramean", "coordra"),
    "dec": ("dec", "dej2000", "decj2000", "decdeg", "objdec", "decmean", "coorddec"),
    "unit": ("unit", "units", "fluxunit", "fluxunits"),
    "time_scale": ("timescale", "timesys"),
    "photon_index": ("photonindex",),
    "photon_index_err": ("photonindexerr",),
}
# The most telling first. A calendar date is often rounded, and a heliocentric time is shifted.
_TIME_ORDER = ("met", "mjd", "jd", "julian", *sorted(known.DAY_COUNTS), "unix", "time", "t")
_NOT_A_TIME = known.NOT_WHEN | known.ERROR | known.FLUX | known.MAGNITUDE | known.FLAG | {"scale"}
_NOT_A_NAME = (
    known.CIRCUMSTANCES | known.BAND | known.NOT_SOURCE | known.FLUX | known.MAGNITUDE
) | {"n", "comp", "comparison", "check", "user", "pi", "parent", "ss"}
_KINDS_OF_OBJECT = {"star", "blazar", "agn", "quasar", "galaxy"}
_ROWS_TRIED_FIRST = 20_000
# The words of a heading such as "freq_GHz" part as "g" and "hz".
_BESIDE_FREQUENCY = {
    *("obs", "eff", "effective", "central"),
    *("ghz", "mhz", "hz", "g", "m", "t", "cm", "mm", "um", "nm", "micron", "angstrom"),
}
# Frequencies that differ by less than this are one band, recorded as it drifted.
_SAME_BAND = 0.05


def is_header(headings: Iterable[str], given: Mapping[str, Any]) -> bool:
    """Whether a row names both a time and a flux or magnitude."""
    headings = list(headings)
    named = {role: words(str(heading)) for role, heading in given.items()}
    times = {named.get("time"), named.get("time_min")}
    has_flux = any(
        values.names_a_value(each) or words(each) == named.get("flux") for each in headings
    )
    return has_flux and any(time_role(each) or words(each) in times for each in headings)


def find_roles(sheet: Sheet, choices: Choices) -> dict[str, str]:
    """The heading for each role, other than the flux's own, that the table fills."""
    elsewhere = (*values.ROLES, "is_ul", "detected", "flag", "ignore")
    roles = {role: choices.one(role) for role in choices.headings if role not in elsewhere}
    taken = choices.taken()

    def free() -> list[str]:
        return [each for each in sheet.columns if each not in taken and each not in roles.values()]

    for role, names in _FIXED.items():
        found = (each for name in names for each in free() if words(each).replace(" ", "") == name)
        roles.setdefault(role, next(found, None))
    roles |= _time_roles(sheet, free(), choices)
    if "name" not in roles:
        roles["name"] = name_column(sheet, free(), choices)
    if "band" not in roles:
        roles["band"] = _band_column(sheet, free(), choices)
    return {role: heading for role, heading in roles.items() if heading is not None}


def time_role(heading: str) -> str | None:
    """``time``, ``time_min``, ``time_max`` or ``bin_width``, if the heading is that of one."""
    parsed = parse(heading)
    said = set(parsed.words)
    if parsed.has(_NOT_A_TIME):
        return "bin_width" if said == {"time", "del"} else None
    is_time = parsed.has(known.TIME) or bool(parsed.all_words & (known.DAY_COUNTS | {"met"}))
    # "T_eff" and "days of rain" are no times: a weak word counts only among known ones.
    if not parsed.all_words & (known.DAY_COUNTS | {"met", "date", "time", "since"}):
        is_time &= all(word in known.KNOWN or word[0].isdigit() or word in "+-" for word in said)
    if said & known.START and (is_time or said <= {"start", "begin", "obs", "bin"} - {"min"}):
        return "time_min"
    if said & known.STOP and (is_time or said <= {"stop", "end", "obs", "bin"}):
        return "time_max"
    if said & known.WIDTH and not said & {"mid", "center", "centre"}:
        is_width = is_time or ("bin" in said and said <= known.WIDTH and len(said) > 1)
        return "bin_width" if is_width and not said & known.DAY_COUNTS else None
    return "time" if is_time else None


def _time_rank(sheet: Sheet, heading: str) -> tuple[bool, bool, int, int]:
    parsed = parse(heading)
    said = parsed.all_words
    order = next((at for at, word in enumerate(_TIME_ORDER) if word in said), len(_TIME_ORDER))
    if said & {"year", "yr", "yyyy", "day", "days", "epoch"} and order == len(_TIME_ORDER):
        order += 1 if said & {"year", "yr", "yyyy"} else 2
    is_unknown = any(word not in known.KNOWN and word.isalpha() for word in parsed.words)
    is_hours = said <= {"ut", "utc"} and sheet.is_numeric(heading)
    return dates.is_clock(sheet, heading) or is_hours, is_unknown, order, len(parsed.words)


def _time_roles(sheet: Sheet, free: list[str], choices: Choices) -> dict[str, str | None]:
    found: dict[str, list[str]] = {"time": [], "time_min": [], "time_max": [], "bin_width": []}
    for heading in free:
        if sheet.columns[heading].ndim == 1 and (role := time_role(heading)):
            found[role].append(heading)
    if choices.one("time"):
        found["time_min"] = found["time_max"] = []
    roles: dict[str, str | None] = {}
    for role, headings in found.items():
        best = min(headings, key=lambda each: _time_rank(sheet, each), default=None)
        roles[role] = choices.one(role) if role in choices else best
    twins = [each for each in found["time"] if each.startswith(f"{roles['time']}#")]
    if twins and "time" not in choices:
        answers: Answers = {
            "for the first": {"time": roles["time"]},
            "for the other": {"time": twins[0]},
        }
        raise choices.ask(f"has two columns named {roles['time']!r} that differ", answers)
    if not (roles["time"] or roles["time_min"]):
        raise choices.ask(f"has no time column among: {sheet.listing()}", _guesses(sheet, free))
    return roles


def _guesses(sheet: Sheet, free: list[str]) -> dict[str, dict[str, Any]]:
    """The first column that could hold times. Under no header, the flux and its error follow."""
    flat = [
        each
        for each in free
        if sheet.columns[each].ndim == 1 and not parse(each).has(known.REMARKS)
    ]
    timely = [each for each in flat if all(any(map(str.isdigit, t)) for t in sheet.sample(each))]
    if not timely:
        raise InputError(f"has no column that could hold times, among: {sheet.listing()}")
    if not all(map(str.isdigit, timely)):
        return {"or another, as the time": {"time": timely[0]}}
    # A row's number or a name's may stand before the time, and half a bin's width behind it.
    start = next((at for at, each in enumerate(timely) if _holds_days(sheet, each)), 0)
    time, *rest = timely[start:]
    if len(rest) > 2 and len(set(sheet.sample(rest[0]))) == 1 < len(sheet):
        rest = rest[1:]
    guess = dict(zip(("time", "flux", "flux_err"), map(int, [time, *rest]), strict=False))
    return {"if that is their order, counting from 0": guess}


def _holds_days(sheet: Sheet, heading: str) -> bool:
    return all(re.fullmatch(r"([3-6]|24\d)\d{4}([.,]\d*)?", text) for text in sheet.sample(heading))


def describes_source(heading: str) -> bool:
    """Whether a heading is that of a position, a band or another fact of a source."""
    is_position = words(heading).replace(" ", "") in (*_FIXED["ra"], *_FIXED["dec"])
    is_fact = words(heading) in ("redshift", "source class", "common name")
    return (
        is_position
        or is_fact
        or (parse(heading).has(known.BAND) and len(parse(heading).words) <= 2)
    )


def name_candidates(sheet: Sheet, free: list[str]) -> list[str]:
    """The columns that could name objects, likeliest first. To surveys, a source is a detection."""

    def rank(heading: str) -> tuple[bool, bool, bool, int]:
        said = parse(heading).words
        return "name" not in said, said == ("id",), bool({"source", "src"} & set(said)), len(said)

    return sorted((each for each in free if _could_name(sheet, each)), key=rank)


def name_column(sheet: Sheet, free: list[str], choices: Choices) -> str | None:
    """The column that names objects. One that never repeats may number the rows instead."""
    named = name_candidates(sheet, free)
    for heading in named:
        if _repeats(sheet, heading):
            return heading
    named = [each for each in named if parse(each).words != ("id",)]
    if named and len(sheet) > 3 and set(parse(named[0]).words) >= {"source", "id"}:
        answers: Answers = {
            "if each row is another object": {"name": named[0]},
            "if it numbers one object's detections": {"name": None},
        }
        raise choices.ask(f"has another {named[0]!r} in every row", answers)
    return next(iter(named), None)


def _repeats(sheet: Sheet, heading: str) -> bool:
    key = sheet.key(heading)
    start = key[:_ROWS_TRIED_FIRST].tolist()
    return len(set(start)) < len(start) or len(group_rows(key)[1]) < len(key)


def _could_name(sheet: Sheet, heading: str) -> bool:
    said = parse(heading).words
    column = sheet.columns[heading]
    if not said or _NOT_A_NAME.intersection(said) or column.ndim != 1 or column.dtype.kind == "b":
        return False
    subject = said[-2] if len(said) > 1 and said[-1] in known.IDENTIFIER else said[-1]
    if not (subject in known.NAME or said[0] == "name" or said == ("id",)):
        return False
    sample = sheet.sample(heading)
    if (
        said[-1] in _KINDS_OF_OBJECT
        and sample
        and all(cells.truth(text) is not None for text in sample)
    ):
        return False
    # Fractions are measurements, as in "counts_src".
    return said == ("name",) or not any(re.fullmatch(r"-?\d*\.\d*[1-9].*", t) for t in sample)


def _band_column(sheet: Sheet, free: list[str], choices: Choices) -> str | None:
    flat = [each for each in free if sheet.columns[each].ndim == 1]
    plain = [each for each in flat if not parse(each).has(_NOT_A_TIME | known.WIDTH | known.LIMIT)]
    if named := [each for each in plain if parse(each).has(known.BAND)]:
        return min(named, key=lambda each: (sheet.is_numeric(each), len(parse(each).words)))
    for heading in flat:
        sample = set(sheet.sample(heading)) if sheet.is_text(heading) else set()
        if (
            sample
            and sample <= known.FILTERS
            and (len(sample) > 1 or "" not in sheet.distinct(heading)[1])
            and not parse(heading).has(known.FLAG)
        ):
            sheet.note(f"The column {heading!r} holds the names of filters.")
            return heading
    for heading in plain:
        said = set(parse(heading).words) - _BESIDE_FREQUENCY
        if said and (said <= known.SPECTRAL or said in ({"energy"}, {"e", "ref"})):
            return _spectral_band(sheet, heading, choices)
    return None


def _spectral_band(sheet: Sheet, heading: str, choices: Choices) -> str | None:
    count = len(group_rows(sheet.key(heading))[1])
    if count <= max(len(sheet) // 2, 1) or not sheet.is_numeric(heading):
        return heading
    numbers = sheet.numbers(heading)
    if np.nanmax(numbers) <= (1 + _SAME_BAND) * np.nanmin(numbers):
        return None
    answers: Answers = {
        "to keep them apart": {"band": heading},
        "if they are one band": {"ignore": heading},
    }
    raise choices.ask(f"has {count} values of {heading!r} in {len(sheet)} rows", answers)
