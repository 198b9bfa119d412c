"""A column of times in any usual form, as MJD."""

import re
import warnings
from datetime import UTC, datetime

import numpy as np
from astropy.time import Time
from dateutil import parser as dateutil
from numpy.typing import NDArray

from astro_blazar import InputError
from astro_blazar.lightcurves import SECONDS_PER_DAY, met_to_mjd
from astro_blazar.utils import Floats, Texts, check_choice

from . import cells
from .sheet import Sheet

FORMATS = ("mjd", "jd", "met", "unix", "year", "dmy", "mdy")
_JD_OF_MJD_ZERO = 2400000.5
_UNIX_EPOCH_MJD = 40587
# The values that each format can take in a light curve. None overlaps another.
_RANGES = {"mjd": (1e4, 1e5), "jd": (2.4e6, 2.5e6), "met": (2.3e8, 1.15e9), "unix": (1.15e9, 5e9)}
# Spreadsheets count days from 1900, so their dates up to 2036 pass for MJD before 1995.
_SPREADSHEET_DAYS_BELOW = 50000
_NUMERIC_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}\b")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d\.?\d*)?( ?[AaPp][Mm])?")


def read_times(sheet: Sheet, heading: str, time_format: str | None) -> tuple[Floats, str]:
    """The column as MJD, with its time scale."""
    if time_format is not None:
        check_choice("time_format", time_format, FORMATS)
    values = sheet.columns[heading]
    if values.dtype.kind == "M":
        mjd, scale = _datetime_mjd(values), "utc"
    elif values.dtype.kind in "OU" and not _mostly_numbers(sheet.texts(heading)):
        mjd, scale = _dates(sheet, heading, time_format), "utc"
    else:
        mjd, scale = _numbers(sheet, heading, time_format)
    if (unknown := ~(np.abs(mjd) < 1e6)).any():
        raise InputError(f"{sheet.place(int(unknown.argmax()), heading)}: has no valid time")
    stated = str(sheet.meta.get("TIMESYS", "")).lower()
    return mjd, stated if stated in ("tt", "tai", "tdb", "utc") else scale


def _mostly_numbers(texts: Texts) -> bool:
    sample = [text for text in texts[:50].tolist() if text]
    numeric = [cells.looks_numeric(text) and not _NUMERIC_DATE.fullmatch(text) for text in sample]
    return 2 * sum(numeric) >= len(sample)


def _numbers(sheet: Sheet, heading: str, time_format: str | None) -> tuple[Floats, str]:
    values = sheet.numbers(heading)
    label = f"{heading} {sheet.units.get(heading, '')}".lower()
    if offset := re.search(r"jd\W*?[-\u2212\u2013]\s*(\d{5,7}(?:\.\d+)?)", label):
        values = values + float(offset[1])
    known = values[np.isfinite(values)]
    if not len(known):
        return values, "utc"
    if time_format is None and (mjd := _from_reference(sheet, label, values)) is not None:
        return mjd, "tt"
    if time_format is None and known.min() > 1.8e7 and known.max() < 2.2e7:
        return _dates(sheet, heading, None), "utc"
    time_format = time_format or _numeric_format(sheet, heading, label, values)
    if time_format == "met":
        return met_to_mjd(values), "tt"
    if time_format == "year":
        if not 1 < known.min() <= known.max() < 3000:
            raise InputError(f"the column {heading!r} does not hold years")
        years = Time(np.where(np.isfinite(values), values, 2000), format="decimalyear", scale="tai")
        return np.where(np.isfinite(values), years.mjd, np.nan), "utc"
    if time_format == "unix":
        return _UNIX_EPOCH_MJD + values / SECONDS_PER_DAY, "utc"
    return values - (_JD_OF_MJD_ZERO if time_format == "jd" else 0), "utc"


def _from_reference(sheet: Sheet, label: str, values: Floats) -> Floats | None:
    """Times counted from the FITS keyword MJDREF, as other missions count them too."""
    if "jd" in label or not {"MJDREF", "MJDREFI"} & set(sheet.meta):
        return None
    try:
        parts = [sheet.meta.get(key, 0) for key in ("MJDREFI", "MJDREFF")]
        # The fraction can be text with a Fortran exponent.
        start = sum(float(str(p).replace("D", "e")) for p in parts) or float(sheet.meta["MJDREF"])
    except (KeyError, ValueError):
        start = 0.0
    in_days = label.endswith(" d") or sheet.meta.get("TIMEUNIT") == "d"
    if not start and not in_days:
        return None
    return start + values / (1 if in_days else SECONDS_PER_DAY)


def _numeric_format(sheet: Sheet, heading: str, label: str, values: Floats) -> str:
    named = {
        "mjd": r"mjd|modified",
        "jd": r"jd|julian",
        "met": r"(?<![a-z])met(?![a-z])",
        "unix": r"unix",
        "year": r"year|(?<![a-z])yr",
    }
    stated = next((name for name, pattern in named.items() if re.search(pattern, label)), None)
    if stated == "year":
        return stated
    middle = np.nanmedian(values[np.isfinite(values)])
    ranges = {**_RANGES, "mjd": (0, 1e5)} if stated == "mjd" else _RANGES
    found = next((name for name, (low, high) in ranges.items() if low <= middle < high), None)
    spreadsheet = not stated and "date" in label and middle < _SPREADSHEET_DAYS_BELOW
    if found is None or spreadsheet or stated not in (None, found):
        raise InputError(
            f"the column {heading!r} holds values near {middle:.10g}, which are not clearly "
            f"{stated.upper() if stated else 'MJD, JD or Fermi MET'}; give time_format="
        )
    low, high = ranges[found]
    if (outside := (values < low) | (values >= high)).any():
        row = int(outside.argmax())
        raise InputError(f"{sheet.place(row, heading)}: {values[row]:.10g} is no {found.upper()}")
    return found


def _dates(sheet: Sheet, heading: str, time_format: str | None) -> Floats:
    texts = sheet.texts(heading).tolist()
    if _CLOCK.fullmatch(texts[0]) and (day := sheet.find("date", "date utc", "date obs")):
        texts = [f"{a} {b}" for a, b in zip(sheet.texts(day).tolist(), texts, strict=True)]
    if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):
        try:
            # NumPy converts a stated zone to UTC, and warns that it does.
            with warnings.catch_warnings(action="ignore"):
                return _datetime_mjd(np.array(texts, dtype="datetime64[us]"))
        except ValueError:
            pass
    day_first = _day_comes_first(texts, heading, time_format)
    moments = []
    for row, text in enumerate(texts):
        try:
            moments.append(_parse_date(text, day_first))
        except (ArithmeticError, ValueError, dateutil.UnknownTimezoneWarning) as error:
            raise InputError(f"{sheet.place(row, heading)}: {text[:40]!r} is not a date") from error
    return _datetime_mjd(np.array(moments, dtype="datetime64[us]"))


def _parse_date(text: str, day_first: bool) -> datetime:
    day_first = day_first and _NUMERIC_DATE.match(text) is not None
    with warnings.catch_warnings(action="error"):
        # dateutil fills what a text leaves out from a default, so two defaults reveal any gap.
        first, second = (
            dateutil.parse(text, dayfirst=day_first, default=datetime(2000 + n, n, n))
            for n in (4, 8)
        )
    if first != second:
        raise ValueError("incomplete date")
    return first.astimezone(UTC).replace(tzinfo=None) if first.tzinfo else first


def _day_comes_first(texts: list[str], heading: str, time_format: str | None) -> bool:
    pairs = [(int(m[1]), int(m[2])) for text in texts if (m := _NUMERIC_DATE.match(text))]
    possible = {
        "dmy": all(second <= 12 for _, second in pairs),
        "mdy": all(first <= 12 for first, _ in pairs),
    }
    orders = [order for order, fits in possible.items() if fits and time_format in (None, order)]
    if len(orders) != 1 and any(first != second for first, second in pairs):
        example = next(text for text in texts if _NUMERIC_DATE.match(text))
        raise InputError(
            f"the dates in {heading!r}, such as {example!r}, do not settle whether the day or the "
            "month comes first; give time_format='dmy' or 'mdy', or write them as 2024-02-05"
        )
    return orders == ["dmy"]


def _datetime_mjd(moments: NDArray[np.datetime64]) -> Floats:
    return np.asarray((moments - np.datetime64("1858-11-17")) / np.timedelta64(1, "D"))
