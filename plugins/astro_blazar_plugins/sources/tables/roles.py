"""Which column is the time, the flux, its error, and so on."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from astro_blazar import InputError
from astro_blazar.utils import check_choice

from .sheet import Sheet, words

# Headings in lower case without spaces or punctuation, the most telling first.
_TIME = (
    *("met", "mjd", "modifiedjuliandate", "timemjd", "mjdobs", "obsmjd", "mjdutc", "meanmjd"),
    *("mjdmid", "tmjd", "jd", "juliandate", "julianday", "timejd", "obsjd", "hmjd", "bmjd", "hjd"),
    *("bjd", "bjdtdb", "timemet", "time", "tmid", "t", "datetime", "timestamp", "dateobs"),
    *("obstime", "obsdate", "dateutc", "timeutc", "utc", "date", "epoch", "year"),
)
_SYNONYMS = {
    "time": _TIME,
    "time_min": ("tmin", "timemin", "tstart", "start", "mjdstart", "startmjd", "mjdmin", "tminmjd"),
    "time_max": (
        *("tmax", "timemax", "tstop", "tend", "stop", "end", "mjdstop", "mjdend", "stopmjd"),
        *("endmjd", "mjdmax", "tmaxmjd"),
    ),
    "bin_width": ("binwidth", "timebin", "timebinsize", "binsize", "timedel"),
    "ts": ("ts", "teststatistic"),
    "is_ul": ("isul", "isupperlimit", "islimit", "ulflag", "uplim"),
    "flux_fit": ("fluxfit",),
    "flag": ("catflags", "flag", "flags", "qualityflag"),
    "success": ("fitsuccess", "success", "converged"),
    "name": (
        *("name", "sourcename", "source", "sourceid", "object", "objectname", "objectid", "objid"),
        *("oid", "origid", "target", "targetname", "targetid", "star", "src", "designation", "id"),
    ),
    "band": ("band", "filter", "filtercode", "passband", "filtername", "filt", "fid", "energyband"),
    "e_min": ("emin",),
    "e_max": ("emax",),
    "ra": ("ra", "raj2000", "radeg"),
    "dec": ("dec", "dej2000", "decj2000", "decdeg"),
}
ROLES = ("flux", "flux_err", "flux_ul", *_SYNONYMS)
_VALUES = {
    "flux": ("flux", "photonflux", "fluxdensity", "f", "rate", "countrate"),
    "energy": ("eflux", "energyflux"),
    "magnitude": ("mag", "magnitude", "magpsf", "psfmag", "m"),
}
_ERROR_WORDS = ("err", "error", "unc", "uncertainty", "sigma", "sig")
_LIMIT_WORDS = ("ul", "ul95", "upperlimit", "limit")
_NOT_A_VALUE = re.compile(r"err|unc|sig|lim|ul\d*$|^e |^d(flux|mag)|zp|zero|fit$|flag|^ref |ivar")


def _letters(heading: str) -> str:
    return words(heading).replace(" ", "")


def _could_be_value(heading: str) -> bool:
    text = words(heading)
    known = any(_letters(heading) in names for names in _VALUES.values())
    return (known or re.search("flux|mag|mpro", text) is not None) and not _NOT_A_VALUE.search(text)


def _time_letters(heading: str) -> str:
    """Without an offset: ``JD - 2450000`` is a JD."""
    return re.sub(r"\d{5,}$", "", _letters(heading))


def is_header(cells: Iterable[str], given: Mapping[str, Any]) -> bool:
    """Whether a row names both a time and a flux or magnitude."""
    cells = list(cells)
    named = {role: _letters(str(heading)) for role, heading in given.items()}
    times = {*_TIME, *_SYNONYMS["time_min"], named.get("time"), named.get("time_min")}
    has_flux = any(_could_be_value(cell) or _letters(cell) == named.get("flux") for cell in cells)
    return has_flux and any(_time_letters(cell) in times for cell in cells)


def find_roles(sheet: Sheet, given: Mapping[str, Any], quantity: str | None) -> dict[str, str]:
    """The heading for each role that the table fills. ``given`` overrides, and None leaves out."""
    chosen = {role: _given_heading(sheet, role, heading) for role, heading in given.items()}
    free = [heading for heading in sheet.columns if heading not in chosen.values()]
    by_letters: dict[str, list[str]] = {}
    for heading in free:
        by_letters.setdefault(_time_letters(heading), []).append(heading)
    roles: dict[str, str | None] = {
        role: next((by_letters[name][0] for name in names if name in by_letters), None)
        for role, names in _SYNONYMS.items()
    }
    if "time" in chosen:
        roles["time_min"] = roles["time_max"] = None
    roles |= chosen
    if not (roles["time"] or (roles["time_min"] and (roles["time_max"] or roles["bin_width"]))):
        raise InputError(_ask("time", f"has no time column among: {sheet.listing()}"))
    flux = chosen.get("flux") or _value_column(sheet, free, quantity)
    free = [heading for heading in free if heading != flux]
    roles["flux"] = flux
    roles.setdefault("flux_ul", _companion(flux, free, _LIMIT_WORDS))
    if "flux_err" not in chosen:
        roles["flux_err"] = _companion(flux, free, _ERROR_WORDS, prefixes=("e", "d"))
        roles["flux_errn"] = _companion(flux, free, ("errn", "errlo", "errlow", "errminus"))
        roles["flux_errp"] = _companion(flux, free, ("errp", "errhi", "errhigh", "errplus"))
        unplaced = [heading for heading in free if heading not in roles.values()]
        # Going on without errors is safe only if no other column could hold them.
        if unplaced and not (roles["flux_err"] or roles["flux_errp"]):
            problem = f"has no error column for {flux!r} among: {', '.join(unplaced[:20])}"
            raise InputError(f"{_ask('flux_err', problem)}, or None if there is none")
    return {role: heading for role, heading in roles.items() if heading is not None}


def kind_of(heading: str) -> str:
    """``magnitude``, ``energy``, ``photon`` or ``flux``, as far as the heading tells."""
    letters = _letters(heading)
    if letters in _VALUES["magnitude"] or ("mag" in letters and "flux" not in letters):
        return "magnitude"
    if letters in _VALUES["energy"] or "energyflux" in letters:
        return "energy"
    return "photon" if "photon" in letters else "flux"


def _ask(role: str, problem: str) -> str:
    return f"{problem}; name it with columns={{'{role}': ...}}"


def _given_heading(sheet: Sheet, role: str, heading: Any) -> str | None:
    check_choice("column role", role, ROLES)
    if heading is None or heading in sheet.columns:
        return heading and str(heading)
    if isinstance(heading, int) and 0 <= heading < len(sheet.columns):
        return list(sheet.columns)[heading]
    return sheet.need(words(str(heading)))


def _value_column(sheet: Sheet, free: list[str], quantity: str | None) -> str:
    candidates = [heading for heading in free if _could_be_value(heading)]
    plain = {name for names in _VALUES.values() for name in names}
    candidates = [each for each in candidates if _letters(each) in plain] or candidates
    # A one-letter heading counts only when nothing better is there.
    candidates = [each for each in candidates if len(_letters(each)) > 1] or candidates
    kinds = {"magnitude": ("magnitude",), "energy_flux": ("energy",)}
    wanted = kinds.get(quantity or "", ("flux", "photon"))
    # fermipy gives flux and eflux; there the first is the usual choice.
    if quantity or {_letters(each) for each in candidates} == {"flux", "eflux"}:
        candidates = [each for each in candidates if kind_of(each) in wanted] or candidates
    if not candidates:
        raise InputError(_ask("flux", f"has no flux or magnitude column among: {sheet.listing()}"))
    if len(candidates) > 1:
        raise InputError(_ask("flux", f"could have its flux in any of {candidates[:20]}"))
    return candidates[0]


def _companion(
    flux: str, free: list[str], marks: tuple[str, ...], prefixes: tuple[str, ...] = ()
) -> str | None:
    """The column named like the flux with one of ``marks``, or else by a mark alone."""
    stem = _letters(flux)
    kind = "mag" if kind_of(flux) == "magnitude" else "flux"
    by_letters = {_letters(heading): heading for heading in free if words(heading) != "eflux"}
    for base in dict.fromkeys((stem, stem.replace(kind, ""), kind, kind[0], "")):
        names = [name for mark in marks for name in (base + mark, mark + base)]
        names += [prefix + base for prefix in prefixes if base]
        if found := next((by_letters[name] for name in names if name in by_letters), None):
            return found
    return None
