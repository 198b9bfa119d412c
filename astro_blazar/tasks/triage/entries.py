"""Watchlist files and tables: names, each perhaps with a redshift, threshold and priority."""

import difflib
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

import astropy.units as u
import numpy as np
from astropy.coordinates import SkyCoord
from astropy.table import Table

from astro_blazar.errors import AstroBlazarWarning, InputError, UnknownNameError
from astro_blazar.io import decode_text, read_bytes, resolve, target_label
from astro_blazar.io.name_tables import find_names, is_blank, is_name_heading, split_rows
from astro_blazar.io.resolver import is_catalog_name
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT, convert_flux
from astro_blazar.tasks.forecasting.thresholds import parse_threshold
from astro_blazar.tasks.forecasting.windows import per_source
from astro_blazar.utils import check_range, plain_array

_MAX_LIST_BYTES = 2**20
_MAX_REDSHIFT = 10
_MAX_PHOTON_FLUX = 1e-2
_HEADINGS = {
    "redshift": re.compile(r"z|red[ _]?shift"),
    "threshold": re.compile(r"(flux[ _]|trigger[ _])?thresh(old)?"),
    "priority": re.compile(r"prio(rity)?"),
}
_BRACKETED = re.compile(r"(.*?)\s*(?:[(\[](.*)[)\]])?")
_NUMBER = re.compile(r"\d[\d.e%-]*")
_PRIORITY_WORDS = {"high": "1", "medium": "2", "low": "3"}


@dataclass(frozen=True)
class Settings:
    """What a watchlist says about one source. None leaves the default."""

    redshift: float | str | None = None
    """A value, or a lower limit such as ``">0.6"``."""
    threshold: u.Quantity | None = None
    priority: float | None = None
    """1 comes first."""

    def joined(self, other: "Settings", name: str) -> "Settings":
        """The settings of a source that is listed twice, which must not disagree."""
        values = {}
        for field in fields(self):
            ours, theirs = getattr(self, field.name), getattr(other, field.name)
            if ours is not None and theirs is not None and ours != theirs:
                raise InputError(f"{name} is listed with two {field.name}s: {ours} and {theirs}")
            values[field.name] = theirs if ours is None else ours
        return Settings(**values)


def identity(target: str | SkyCoord) -> str:
    """A source's designation, or the name as it is if no catalog has it."""
    with suppress(UnknownNameError):
        return str(resolve(target)["name"])
    return target_label(target)


def one_threshold(threshold: object) -> u.Quantity:
    """A percentile or a photon flux, checked, in percent or the usual unit."""
    given = parse_threshold(threshold)
    value = float(per_source(given.value, 1, "threshold")[0])
    if given.unit == u.percent:
        return value * u.percent
    if given.unit != u.one:
        value = float(convert_flux(value, given.unit, PHOTON_FLUX_UNIT))
    if not value < _MAX_PHOTON_FLUX:
        raise InputError(
            "expected a threshold in photons / cm2 / s such as 1e-6, or a percentile such as "
            f"'90%'; no source reaches {value:g}"
        )
    return value * PHOTON_FLUX_UNIT


def entries_in_file(file: Path) -> list[tuple[str, Settings]]:
    """The entries of a list of sources, or none if the file is rather a faulty curve."""
    try:
        text = decode_text(read_bytes(file, _MAX_LIST_BYTES))
        if text.startswith("# %ECSV"):
            table = Table.read(text, format="ascii.ecsv")
            rows = _rows_of(table)
        else:
            rows = split_rows(re.sub(r"#.*|```.*", "", text))
    except ValueError:
        return []
    rows = _split_words(rows, file.name)
    top, key = _header_and_names(rows)
    if key is None:
        return []
    names = [row[key] for row in rows[0 if top is None else top + 1 :] if row[key]]
    # A long table of bins repeats its names far more than a careless list does.
    if 2 * len(set(names)) <= len(names) and len(names) > 4:
        return []
    return _entries(rows, top, key, file.name)


def entries_in_table(table: Table) -> list[tuple[str, Settings]]:
    """The entries of a table with a row for each source."""
    rows = _rows_of(table)
    key = _header_and_names(rows)[1]
    if key is None:
        raise InputError(f"expected a name column in the watchlist, found {table.colnames}")
    return _entries(rows, 0, key, "the watchlist")


def _rows_of(table: Table) -> list[list[str]]:
    columns = []
    for name, column in table.columns.items():
        unit = getattr(column, "unit", None)
        heading = f"{name} [{unit}]" if unit else name
        columns.append([heading, *(str(cell).strip() for cell in plain_array(column).tolist())])
    return [list(row) for row in zip(*columns, strict=True)]


def _split_words(rows: list[list[str]], where: str) -> list[list[str]]:
    """Columns that are parted by spaces, as names are too: the settings end each line."""
    words = rows[0][0].split() if rows and len(rows[0]) == 1 else []
    if not (words[1:] and all(map(_setting_of, words[1:]))):
        return rows
    split = [row[0].rsplit(maxsplit=len(words) - 1) for row in rows]
    for cells, (line,) in zip(split, rows, strict=True):
        if len(cells) < len(words) or is_catalog_name(line):
            raise InputError(f"{where}: expected a value or '-' in every column, found {line!r}")
    return split


def _check_headings(rows: list[list[str]], top: int | None, key: int, where: str) -> None:
    """A setting must not be lost to a misspelt or missing heading."""
    if top is None:
        if any(_NUMBER.fullmatch(cell) for row in rows for cell in row[key + 1 :]):
            message = f"{where} has no header, so its numbers are not used; name its columns"
            warnings.warn(message, AstroBlazarWarning, stacklevel=2)
        return
    for heading in rows[top]:
        meant = difflib.get_close_matches(_split_unit(heading)[0].lower(), _HEADINGS, 1, 0.85)
        if meant and not _setting_of(heading):
            raise InputError(f"{where} has a column {heading!r}; did you mean {meant[0]!r}?")


def _header_and_names(rows: list[list[str]]) -> tuple[int | None, int | None]:
    top, key = find_names(rows, is_catalog_name)
    if key is None and rows and any(map(_setting_of, rows[0])):
        # Settings for curves whose names no catalog has.
        return 0, next((at for at, cell in enumerate(rows[0]) if is_name_heading(cell)), None)
    if top is None or key is None:
        return None, key
    # Without a heading, what stands above the first known name may be a misspelt one.
    is_header = is_name_heading(rows[top][key]) or any(map(_setting_of, rows[top]))
    return top if is_header else None, key


def _setting_of(heading: str) -> str:
    word = _split_unit(heading)[0].lower()
    return next((name for name, pattern in _HEADINGS.items() if pattern.fullmatch(word)), "")


def _split_unit(heading: str) -> tuple[str, str]:
    found = _BRACKETED.fullmatch(heading.strip())
    return (found[1], found[2] or "") if found else (heading, "")


def _entries(
    rows: list[list[str]], top: int | None, key: int, where: str
) -> list[tuple[str, Settings]]:
    _check_headings(rows, top, key, where)
    headings = [] if top is None else rows[top]
    columns = {_setting_of(cell): at for at, cell in enumerate(headings) if _setting_of(cell)}
    unit = _split_unit(headings[columns["threshold"]])[1] if "threshold" in columns else ""
    entries = []
    for row in rows[0 if top is None else top + 1 :]:
        # A spreadsheet in much of Europe writes 0,031.
        cells = {n: row[at].replace(",", ".") for n, at in columns.items() if not is_blank(row[at])}
        if row[key]:
            try:
                entries.append((row[key], _settings(cells, unit)))
            except InputError as error:
                raise InputError(f"{where}: {row[key]}: {error}") from error
    return entries


def _settings(cells: dict[str, str], unit: str) -> Settings:
    redshift: float | str | None = None
    threshold = priority = None
    if "redshift" in cells:
        text = cells["redshift"]
        value = _number("a redshift", text.lstrip(">=≥ "), 1e-5, _MAX_REDSHIFT)
        redshift = f">{value}" if text[0] in ">≥" else value
    if "threshold" in cells:
        text = cells["threshold"]
        threshold = one_threshold(text if text.endswith("%") else f"{text} {unit}".strip())
    if "priority" in cells:
        text = cells["priority"].lower()
        priority = _number("a priority (1 comes first)", _PRIORITY_WORDS.get(text, text), 1, 1000)
    return Settings(redshift, threshold, priority)


def _number(what: str, text: str, low: float, high: float) -> float:
    value = np.nan
    with suppress(ValueError):
        value = float(text)
    check_range(what, value if np.isfinite(value) else text, low, high)  # type: ignore[arg-type]
    return value
