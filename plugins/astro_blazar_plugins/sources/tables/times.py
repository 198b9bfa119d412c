"""A column of times in any usual form, as MJD."""

import re
from numbers import Real
from typing import Any

import numpy as np
from astropy.time import Time

from astro_blazar import InputError
from astro_blazar.lightcurves import SECONDS_PER_DAY, met_to_mjd, to_mjd
from astro_blazar.utils import Bools, Floats, check_choice

from . import dates, fits_time, headings, origins
from . import vocabulary as known
from .fits_time import JD_OF_MJD_ZERO
from .sheet import Request, Sheet

FORMATS = ("mjd", "jd", "met", "unix", "year", "seconds", "excel", *dates.ORDERS)
_UNIX_EPOCH_MJD = 40587
_SPREADSHEET_EPOCH_MJD = 15018
# The values that each format can take in a light curve. None overlaps another.
_RANGES = {"mjd": (1e4, 1e5), "jd": (2.41e6, 2.5e6), "met": (2.3e8, 1.15e9), "unix": (1.15e9, 5e9)}
_NAMED_BY = {
    "mjd": {"mjd", "hmjd", "bmjd", "mhjd", "modified"},
    "jd": known.DAY_COUNTS,
    "met": {"met"},
    "unix": {"unix"},
    "year": {"year", "yr", "yyyy"},
}
_MISSION_OFFSETS = {"btjd": 2457000.0, "bkjd": 2454833.0}
# Spreadsheets count days from 1900, so their dates up to 2036 pass for MJD before 1995.
_SPREADSHEET_DAYS_BELOW = 50000
# Days in a column that is not called MJD are taken for it only from 1954 on.
_UNNAMED_MJD_FROM = 35000
# A column called MJD that starts below this counts days from a simulation's start.
_FROM_ZERO_BELOW = 10
_ANY_ORIGIN = "give time_offset=58000 if they count from MJD 58000, or another JD, MJD or date"
_OFFSET = re.compile(r"(?<![\d.J])(\d\.\d+e\+?0?[46]|\d{5,7}(?:\.\d*)?)(?![\d.])")
_ORIGIN_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?)?")
_ZONE = re.compile(r"(?:UTC?|GMT)\s*([-+]\d{1,2})(?::?([03]0|45))?(?!\d)")
_LOCAL_TIME = re.compile(r"(?<![A-Za-z])(?:[Ll]ocal|LT|[A-Z]{1,2}[SD]T|[CEW]ET)(?![A-Za-z])")


def read_times(
    sheet: Sheet, heading: str, time_format: str | None, offset: Any = None
) -> tuple[Floats, str]:
    """The column as MJD, with its time scale. ``offset`` is the time that it counts from."""
    if time_format is not None:
        check_choice("time_format", time_format, FORMATS)
    label = headings.plain(f"{heading} ({sheet.units.get(heading, '')})")
    said = headings.parse(label).all_words
    scale = "utc"
    if sheet.flat(heading).dtype.kind == "M":
        mjd = dates.datetime_mjd(sheet.flat(heading)) + _zone_shift(label, heading, offset)
    elif _holds_dates(sheet, heading, time_format):
        if time_format not in (None, *dates.ORDERS):
            raise InputError(f"the column {heading!r} holds dates, not {time_format} numbers")
        mjd = dates.written_dates(sheet, heading, time_format) + _zone_shift(label, heading, offset)
        sheet.note(f"The times in {heading!r} are calendar dates.")
    elif said & _NAMED_BY["year"] and (parts := dates.from_parts(sheet, heading)) is not None:
        mjd = parts + _zone_shift(label, heading, offset)
    else:
        mjd, scale = _numbers(sheet, heading, label, time_format, offset)
    if (unknown := ~(np.abs(mjd) < 1e6)).any():
        raise InputError(f"{sheet.place(int(unknown.argmax()), heading)}: has no valid time")
    stated = [str(sheet.meta.get("TIMESYS", "")).lower(), *sorted(said)]
    return mjd, next((each for each in stated if each in known.TIME_SCALES), scale)


def read_bin_times(
    sheet: Sheet, roles: dict[str, str], request: Request
) -> tuple[dict[str, Any], str]:
    """Each bin's centre and, where the table gives it, its width. Also the time scale."""

    def times(role: str) -> tuple[Floats, str]:
        return read_times(sheet, roles[role], request.time_format, request.time_offset)

    width = _stated_widths(sheet, roles.get("bin_width"))
    if "time_min" in roles and ("time_max" in roles or "time" not in roles):
        time, scale = times("time_min")
        width = times("time_max")[0] - time if "time_max" in roles else width
        if width is None:
            sheet.note("The bins' ends are not given, so each is dated at its start.")
        elif (backwards := width < 0).any():
            where = sheet.place(int(backwards.argmax()), roles["time_min"])
            raise InputError(f"{where}: is after its end")
        else:
            time = time + width / 2
    else:
        time, scale = times("time")
    if "time_scale" in roles:
        scales = [text.lower() for text in sheet.distinct(roles["time_scale"])[1]]
        if len(scales) > 1 or scales[0] not in known.TIME_SCALES:
            raise InputError(f"expected one of TT, TAI, TDB or UTC as the time scale, not {scales}")
        scale = scales[0]
    return {"time": time} if width is None else {"time": time, "bin_width": width}, scale


def stray_times(time: Floats) -> Bools:
    """Times that cannot be MJD, among others that can."""
    is_stray: Bools = time < _RANGES["mjd"][0]
    return is_stray if 2 * is_stray.sum() < len(time) else np.zeros(len(time), dtype=bool)


def _stated_widths(sheet: Sheet, heading: str | None) -> Floats | None:
    if heading is None or headings.parse(heading).words == ("time", "del"):
        return fits_time.bin_widths(sheet)
    parsed = headings.parse(heading)
    texts = [
        sheet.units.get(heading),
        *parsed.asides,
        *(word for word in parsed.words[1:] if word != "min"),
    ]
    if days := next(filter(None, map(fits_time.days_per, texts)), None):
        return sheet.numbers(heading) * days
    sheet.note(f"The column {heading!r} has no unit, so the bins' widths are unknown.")
    sheet.roles.pop(heading, None)
    return None


def _holds_dates(sheet: Sheet, heading: str, time_format: str | None) -> bool:
    sample = sheet.sample(heading)
    if not sheet.is_numeric(heading) or any(map(dates.NUMERIC_DATE.fullmatch, sample)):
        return True
    if time_format == "ymd":
        return True
    is_compact = [re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\.\d+)?", text) for text in sample]
    return bool(sample) and all(is_compact) and time_format is None and "MJDREF" not in sheet.meta


def _zone_shift(label: str, heading: str, offset: Any) -> float:
    """The days to add to a clock's time for UTC."""
    if offset is not None:
        if not (isinstance(offset, Real) and -1 <= float(offset) <= 1):
            raise InputError(f"the column {heading!r} holds dates, which {offset} cannot offset")
        return float(offset)
    if zone := _ZONE.search(label):
        hours = abs(int(zone[1])) + int(zone[2] or 0) / 60
        return hours / 24 if zone[1][0] == "-" else -hours / 24
    if local := _LOCAL_TIME.search(label):
        raise InputError(
            f"the column {heading!r} is in {local[0]} time; give time_offset=-0.375 if that is "
            "9 hours ahead of UTC, or another number of days to add"
        )
    return 0.0


def _numbers(
    sheet: Sheet, heading: str, label: str, time_format: str | None, offset: Any
) -> tuple[Floats, str]:
    values = sheet.numbers(heading)
    if not np.isfinite(values).any():
        return values, "utc"
    if time_format in dates.ORDERS:
        raise InputError(f"the column {heading!r} holds numbers, not dates as {time_format}")
    parsed = headings.parse(label)
    stated = next((name for name, words in _NAMED_BY.items() if parsed.all_words & words), None)
    is_free = time_format is None and offset is None
    if is_free and stated not in ("mjd", "jd") and (timed := _by_header(sheet, heading, values)):
        return timed
    origin = _heading_origin(label) if offset is None else _given_origin(offset)
    if origin is not None:
        step = _step_in_days(parsed, time_format)
        return _counted_from(sheet, heading, values * step, origin, offset is not None), "utc"
    if is_free and (number := re.search(r"[-+]\s*[Tt]?_?\d+|since|after|before", label)):
        raise InputError(
            f"the heading {heading!r} counts time from {number[0]!r}, which is not a whole JD or "
            f"MJD; {_ANY_ORIGIN}"
        )
    time_format = time_format or _numeric_format(sheet, heading, parsed, stated, values)
    sheet.note(f"The times in {heading!r} are read as {time_format.upper()}.")
    return _converted(heading, values, time_format)


def _by_header(sheet: Sheet, heading: str, values: Floats) -> tuple[Floats, str] | None:
    found = fits_time.referred_times(sheet, heading, values)
    # Some files keep their mission's MJDREF above a column of whole MJD.
    if found is None or np.nanmedian(found[0]) > _RANGES["mjd"][1]:
        return None
    sheet.note(f"The times in {heading!r} count from the reference time in the file's header.")
    is_edge = headings.parse(heading).has(known.START | known.STOP)
    return found[0] + (0 if is_edge else fits_time.to_bin_centre(sheet)), found[1]


def _heading_origin(label: str) -> float | None:
    if found := _ORIGIN_DATE.search(label):
        return to_mjd(found[0].replace(" ", "T"))
    if found := _OFFSET.search(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", label)):
        return float(found[1])
    words = headings.split_words(label)
    return next((zero for word, zero in _MISSION_OFFSETS.items() if word in words), None)


def _given_origin(offset: Any) -> float:
    return float(offset) if isinstance(offset, Real) else to_mjd(offset)


def _step_in_days(heading: headings.Heading, time_format: str | None) -> float:
    if time_format == "seconds":
        return 1 / SECONDS_PER_DAY
    # Of single letters, only one in brackets is a unit: "t" and "m" are not tonnes and metres.
    texts = [
        *heading.asides,
        *(word for word in heading.words if len(word) > 1 or word in ("s", "h")),
    ]
    steps = (fits_time.days_per(text) for text in texts if text != "min" or text in heading.asides)
    return next((step for step in steps if step), 1.0)


def _counted_from(sheet: Sheet, heading: str, days: Floats, origin: float, given: bool) -> Floats:
    total = days + origin
    middle = np.nanmedian(total)
    for name in ("mjd", "jd"):
        if _RANGES[name][0] <= middle < _RANGES[name][1]:
            sheet.note(f"The times in {heading!r} count from {name.upper()} {origin:.12g}.")
            return total - (JD_OF_MJD_ZERO if name == "jd" else 0)
    raise InputError(
        f"the column {heading!r} with its offset of {origin:.12g} gives times near {middle:.10g}, "
        "which are neither JD nor MJD"
        + ("" if given else "; give time_offset=0 if the values are whole already")
    )


def _converted(heading: str, values: Floats, time_format: str) -> tuple[Floats, str]:
    if time_format == "met":
        return met_to_mjd(values), "tt"
    if time_format == "unix":
        # JavaScript and pandas count milliseconds, or finer steps still.
        middle = float(np.nanmedian(values))
        step = next((each for each in (1e-9, 1e-6, 1e-3) if middle * each > 1e8), 1)
        return _UNIX_EPOCH_MJD + values * step / SECONDS_PER_DAY, "utc"
    if time_format == "excel":
        return _SPREADSHEET_EPOCH_MJD + values, "utc"
    if time_format == "year":
        finite = np.isfinite(values)
        if not 1 < values[finite].min() <= values[finite].max() < 3000:
            raise InputError(f"the column {heading!r} does not hold years")
        years = Time(np.where(finite, values, 2000), format="decimalyear", scale="tai")
        return np.where(finite, years.mjd, np.nan), "utc"
    if time_format == "seconds":
        raise InputError(f"the seconds in {heading!r} need an origin; {_ANY_ORIGIN}")
    if time_format == "jd" and (middle := float(np.nanmedian(values))) < _RANGES["jd"][0]:
        raise InputError(f"the column {heading!r} holds no whole JD; {_mends(middle, 'jd')}")
    return (values - JD_OF_MJD_ZERO if time_format == "jd" else values), "utc"


def _numeric_format(
    sheet: Sheet, heading: str, parsed: headings.Heading, stated: str | None, values: Floats
) -> str:
    if stated == "year":
        return stated
    middle = float(np.median(values[np.isfinite(values)][:: len(values) // 1000 + 1]))
    ranges = dict(_RANGES)
    if stated == "mjd" and 0 <= np.nanmin(values) <= _FROM_ZERO_BELOW and middle < ranges["mjd"][0]:
        ranges["mjd"] = (0, 1e5)
    if stated == "unix":
        ranges = {"unix": (1e8, 5e9)}
    found = next((name for name, (low, high) in ranges.items() if low <= middle < high), None)
    step = _step_in_days(parsed, None)
    is_spreadsheet = "date" in parsed.words and middle < _SPREADSHEET_DAYS_BELOW
    if (
        found == "mjd"
        and not stated
        and (is_spreadsheet or step != 1 or middle < _UNNAMED_MJD_FROM)
    ):
        found = None
    if found is None or stated not in (None, found):
        expected = stated.upper() if stated else "MJD, JD or Fermi MET"
        raise InputError(
            f"the column {heading!r} holds values near {middle:.10g}, which are not clearly "
            f"{expected}; {_mends(middle, stated, step)}"
        )
    if found in ("met", "unix"):
        origins.check_seconds(sheet, heading, found, is_named=bool(stated))
    elif found == "mjd" and not stated:
        origins.check_days(sheet, heading)
    # A stray time in a column called MJD is flagged later, and costs only its row.
    low, high = (0, ranges[found][1]) if stated == "mjd" else ranges[found]
    if (outside := (values < low) | (values >= high)).any():
        row = int(outside.argmax())
        raise InputError(f"{sheet.place(row, heading)}: {values[row]:.10g} is no {found.upper()}")
    return found


def _mends(middle: float, stated: str | None, step: float = 1.0) -> str:
    """The options that could be right for values of this size."""
    if step != 1 and middle < _RANGES["met"][0]:
        return _ANY_ORIGIN
    if 1900 < middle < 2100 and not stated:
        options = {"time_format='year'": "years", "time_offset=2457000": "TESS's BJD - 2457000"}
    elif middle < _RANGES["mjd"][0] + 2000:
        options = {"time_offset=2450000": "JD - 2450000", "time_offset=50000": "MJD - 50000"}
        if middle < 5000:
            options = {"time_offset=2457000": "TESS's BJD - 2457000", **options}
        if stated:
            unfit = "time_offset=2" if stated == "mjd" else "time_offset=5"
            options = {k: v for k, v in options.items() if not k.startswith(unfit)}
        else:
            relative = {"time_format='mjd'": "days whose origin does not matter"}
            options = relative | options if middle < 100 else options | relative
    elif middle < _RANGES["mjd"][1]:
        options = {"time_offset=2400000": "JD - 2400000", "time_format='mjd'": "MJD"}
        if not stated:
            options = {"time_format='excel'": "a spreadsheet's dates", "time_format='mjd'": "MJD"}
    elif _RANGES["jd"][0] <= middle < _RANGES["jd"][1]:
        options = {"time_format='jd'": "JD"}
    else:
        options = {
            "time_format='met'": "Fermi MET",
            "time_format='unix'": "Unix time",
            "time_format='seconds' time_offset=58000": "seconds since MJD 58000",
        }
    return "give " + ", or ".join(f"{option} for {what}" for option, what in options.items())
