"""Which rows of a table form one curve, so that objects and bands are never mixed."""

import re
from typing import Any

import astropy.units as u
import numpy as np

from astro_blazar import InputError
from astro_blazar.io import (
    SAME_SOURCE_DEG,
    SAME_STAR_DEG,
    degrees_from,
    describe_sources,
    position_names,
)
from astro_blazar.io.delimited import is_blank
from astro_blazar.lightcurves import group_rows
from astro_blazar.utils import Bools, Floats, Ints, Texts

from ..naming import source_of_file
from .choices import Answers, Choices
from .companions import Series
from .headings import parse
from .sheet import Request, Sheet, words
from .values import band_of
from .vocabulary import BAND

# Rows further apart than this, with no name to tell them apart, are different objects.
MAX_SCATTER_ARCSEC = 10.0
_MIN_ROWS_AT_POSITION = 3
_NAME_KEYS = ("name", "SRCNAME", "OBJECT", "source_name", "object")
_META_FACTS = ("common_name", "ra", "dec", "source_class", "redshift", "e_min", "e_max")
_FACT_COLUMNS = {
    **dict.fromkeys(("redshift", "z"), "redshift"),
    **dict.fromkeys(("source class", "class"), "source_class"),
    "common name": "common_name",
}
_REDSHIFT = re.compile(r"\d*\.?\d+(e-\d+)?")
Sources = dict[str, Any]


def curves_in(
    sheet: Sheet, roles: dict[str, str], request: Request, choices: Choices
) -> tuple[Ints, Sources]:
    """The curve of each row, and the source columns."""
    positions = _positions(sheet, roles)
    name = roles.get("name")
    by_position = _by_position(sheet, roles, positions, choices)
    # Cells are tidied for one row of each group, which in a long table is far less work.
    keys = [sheet.key(roles[role]) for role in ("band", "e_min", "e_max") if role in roles]
    if by_position is not None:
        keys.append(by_position)
    elif name:
        keys.append(sheet.key(name))
    rough, rough_first = group_rows(*keys or [np.zeros(len(sheet), dtype=bool)])
    distinct = sheet.take(rough_first)
    names: Texts | None
    if by_position is not None and positions:
        names = _position_names(*(each[by_position[rough_first]] for each in positions))
    else:
        names = _names(distinct, name, request)
    if by_position is None and names is not None and positions:
        _check_namesakes(names, rough, rough_first, positions, choices)
    bands = _bands(distinct, roles)
    curve_index, first = group_rows(bands if names is None else names, bands)
    if names is None:
        known = source_of_file(request.path, request.name or _stated_name(sheet))
        sources = {name: np.repeat(values, len(first)) for name, values in known.items()}
    else:
        which, once = group_rows(names[first])
        sources = {key: v[which] for key, v in describe_sources(names[first][once]).items()}
    sources["band"] = bands[first]
    if names is not None and (sources["name"] != names[first]).any():
        # Two spellings of one source become one designation.
        merged, kept = group_rows(sources["name"], sources["band"])
        curve_index, first = merged[curve_index], first[kept]
        sources = {name: values[kept] for name, values in sources.items()}
    if positions:
        sources["ra"], sources["dec"] = (each[rough_first[first]] for each in positions)
    sources |= {
        role: energies[first]
        for role in ("e_min", "e_max")
        if role in roles and (energies := _in_mev(distinct, roles[role])) is not None
    }
    sources |= _stated_facts(sheet, curve_index[rough], rough_first[first], sources)
    for key in _META_FACTS:
        # Only our own files are known to give their energies in MeV.
        is_usable = not key.startswith("e_") or {"is_ul", "flag"} <= set(sheet.columns)
        if is_usable and key not in sources and np.isscalar(sheet.meta.get(key)):
            sources[key] = np.full(len(first), sheet.meta[key])
    return curve_index[rough], sources


def by_series(
    sheet: Sheet, found: list[Series], curve_index: Ints, sources: Sources
) -> tuple[Ints, Sources]:
    """The curves with the band and the energies that their flux column's heading states."""
    fluxes = [each.get("flux") or each["flux_ul"] for each in found]
    count = len(sources["name"])
    labels = (
        [band_of(each, fluxes) for each in fluxes] if len(found) > 1 else [parse(fluxes[0]).filter]
    )
    if len(found) > 1:
        sheet.note(f"The columns {fluxes} are bands side by side.")
        curve_index = np.concatenate([curve_index * len(found) + n for n in range(len(found))])
        sources = {name: np.repeat(values, len(found)) for name, values in sources.items()}
    if len(found) > 1 or (labels[0] and not any(sources["band"])):
        pairs = zip(sources["band"].tolist(), labels * count, strict=True)
        sources["band"] = np.array([f"{band} {label}".strip() for band, label in pairs])
    low, high = np.tile([parse(each).energy_range for each in fluxes], (count, 1)).T
    if "e_min" not in sources and np.isnan(low).all() and not any(sources["band"]):
        low[:], high[:] = _range_in_comments(sheet)
    if "e_min" not in sources and np.isfinite(low).any():
        sources |= {"e_min": low, "e_max": high}
    return curve_index, sources


def _range_in_comments(sheet: Sheet) -> tuple[float, float]:
    """The energy range above the table, in MeV, if only one is stated there."""
    lines = [parse(line[:200]) for line in sheet.preamble.splitlines() if "eV" in line]
    found = {each.energy: each.energy_range for each in lines if np.isfinite(each.energy_range[0])}
    if len(found) != 1:
        return np.nan, np.nan
    [(stated, ends)] = found.items()
    sheet.note(f"The energy range is that of a comment: {stated}.")
    return ends


def repeated_rows(bins: dict[str, Any], curve_index: Ints) -> Bools:
    """The sorted rows that repeat an earlier one's time and flux."""
    time, flux = bins["time"], bins["flux"]
    repeated = np.zeros(len(time), dtype=bool)
    tied = np.flatnonzero((time[1:] == time[:-1]) & (curve_index[1:] == curve_index[:-1]))
    rows = np.union1d(tied, tied + 1)
    keys = [each[rows] for each in (flux, time, curve_index)]
    order = np.lexsort(keys)
    is_same = np.all([key[order][1:] == key[order][:-1] for key in keys], axis=0)
    repeated[rows[order][1:][is_same]] = True
    return repeated


def energy_band(low: float, high: float, unit: str) -> str:
    """``0.1-300 GeV`` or ``>0.35 TeV``."""
    return f">{low:.3g}{unit}" if np.isnan(high) else f"{low:.3g}-{high:.3g}{unit}"


def check_one_object(ra: Any, dec: Any) -> None:
    """Refuse unnamed rows whose positions, in degrees, belong to different objects."""
    if (spread := _spread_arcsec(ra, dec)) > MAX_SCATTER_ARCSEC:
        raise InputError(
            f"has rows {spread:.0f} arcsec apart, so it holds several objects; name the "
            "column that tells them apart with columns={'name': ...}"
        )


def _check_namesakes(
    names: Texts, group: Ints, first: Ints, positions: tuple[Floats, Floats], choices: Choices
) -> None:
    """Ask about a name whose rows lie far apart. ``names`` and ``first`` are each group's."""
    which, once = group_rows(names)
    apart = degrees_from(*positions, first[once][which][group])
    # The rows of a lone source may give where the telescope pointed.
    reach = SAME_STAR_DEG if len(once) > 1 else SAME_SOURCE_DEG
    if (is_far := apart > reach).any() and not choices.one("ra"):
        row = int(is_far.argmax())
        answers: Answers = {
            "if they are different objects": {"name": None},
            "if the positions are the telescope's": {"ra": None},
        }
        problem = f"has rows of {str(names[group[row]])!r} that lie {apart[row]:.2f} deg apart"
        raise choices.ask(problem, answers)


def _stated_facts(sheet: Sheet, curve: Ints, first: Ints, sources: Sources) -> Sources:
    """The columns that describe each source. A blank cell leaves what the catalog knows."""
    facts: Sources = {}
    for heading, column in sheet.columns.items():
        fact = _FACT_COLUMNS.get(words(heading))
        if fact is None or fact in facts or heading in sheet.roles or column.ndim != 1:
            continue
        key = sheet.key(heading)
        is_code = fact != "redshift" and sheet.is_numeric(heading)
        if is_code or (key != key[first][curve]).any():
            continue
        stated: Any = sheet.take(first).texts(heading)
        unknown = np.array([is_blank(text) for text in stated.tolist()])
        if fact == "redshift":
            # Catalogs write an unknown redshift as zero, a limit or a question.
            stated = np.array(
                [
                    float(t) if _REDSHIFT.fullmatch(t) else np.nan
                    for t in np.char.replace(stated, ",", ".")
                ]
            )
            unknown = ~(stated > 0)
        elif fact == "source_class":
            stated = np.char.lower(stated)
        blank = np.nan if fact == "redshift" else ""
        facts[fact] = np.where(unknown, sources.get(fact, blank), stated)
        sheet.roles[heading] = fact.replace("_", " ")
    return facts


def _stated_name(sheet: Sheet) -> str | None:
    """The name in the header. A catalog may know the source by another that the header lists."""
    stated = next((str(sheet.meta[key]) for key in _NAME_KEYS if sheet.meta.get(key)), None)
    if stated and isinstance(others := sheet.meta.get("other_names"), list):
        names = [stated, *map(str, others)]
        return next((each for each in names if "aliases" in describe_sources([each])), stated)
    return stated


def _names(sheet: Sheet, heading: str | None, request: Request) -> Texts | None:
    if heading is None:
        return None
    names = sheet.texts(heading)
    if (blank := names == "").any():
        if blank.all():
            return None
        raise InputError(
            f"{sheet.place(int(blank.argmax()), heading)}: has no source name; give "
            f"columns={{'ignore': {heading!r}}} if all rows are one source, or else name each row"
        )
    if request.name and (names != names[0]).any():
        raise InputError(f"names several sources in {heading!r}, so it cannot take one name")
    return None if request.name else names


def _bands(sheet: Sheet, roles: dict[str, str]) -> Texts:
    if heading := roles.get("band"):
        which, once = group_rows(sheet.key(heading))
        sheet = sheet.take(once)
        if sheet.is_numeric(heading) and not parse(heading).has(BAND):
            unit = _unit_text(sheet, heading)
            return np.array([f"{number:g} {unit}".strip() for number in sheet.numbers(heading)])[
                which
            ]
        found = sheet.texts(heading).tolist()
        # Case tells r from R, but a longer name is one band however it is typed.
        keys = [words(band) if len(words(band)) > 1 and band.isalnum() else band for band in found]
        usual = dict(zip(keys[::-1], found[::-1], strict=True))
        return np.asarray(np.array([usual[key] for key in keys])[which])
    if "e_min" in roles:
        unit = f" {_unit_text(sheet, roles['e_min'])}".rstrip()
        low, high = sheet.numbers(roles["e_min"]), sheet.numbers(roles.get("e_max"))
        index, first = group_rows(np.nan_to_num(low), np.nan_to_num(high))
        return np.asarray(
            np.array([energy_band(low[row], high[row], unit) for row in first])[index]
        )
    return np.full(len(sheet), str(sheet.meta.get("band", "")))


def _unit_text(sheet: Sheet, heading: str) -> str:
    return str(sheet.units.get(heading) or next(iter(parse(heading).asides), ""))


def _in_mev(sheet: Sheet, heading: str) -> Floats | None:
    unit = u.Unit(_unit_text(sheet, heading), parse_strict="silent")
    return sheet.numbers(heading) * float(unit.to(u.MeV)) if unit.is_equivalent(u.MeV) else None


def _positions(sheet: Sheet, roles: dict[str, str]) -> tuple[Floats, Floats] | None:
    """In degrees. Sexagesimal positions are no reason to refuse the photometry."""
    if "ra" not in roles or "dec" not in roles:
        return None
    try:
        return sheet.numbers(roles["ra"]), sheet.numbers(roles["dec"])
    except InputError:
        del sheet.roles[roles["ra"]], sheet.roles[roles["dec"]]
        return None


def _spread_arcsec(ra: Floats, dec: Floats) -> float:
    known = (np.abs(ra) <= 720) & (np.abs(dec) <= 90)
    ra, dec = ra[known], dec[known]
    if not len(ra):
        return 0.0
    east = ((ra - ra[0] + 180) % 360 - 180) * np.cos(np.radians(dec))
    return float(3600 * np.hypot(east - np.median(east), dec - np.median(dec)).max())


def _by_position(
    sheet: Sheet, roles: dict[str, str], positions: tuple[Floats, Floats] | None, choices: Choices
) -> Ints | None:
    """For objects that only their positions tell apart, the first row of each row's object."""
    if (
        positions is None
        or (spread := 0 if "name" in roles else _spread_arcsec(*positions)) <= MAX_SCATTER_ARCSEC
    ):
        return None
    from scipy.spatial import KDTree

    ra, dec = np.radians(np.nan_to_num(positions))
    place, first = group_rows(ra, dec)
    ra, dec = ra[first], dec[first]
    points = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    tree, leader = KDTree(points), np.full(len(first), -1)
    for at in range(len(first)):
        if leader[at] < 0:
            near = np.array(
                tree.query_ball_point(points[at], np.radians(MAX_SCATTER_ARCSEC / 3600))
            )
            leader[near[leader[near] < 0]] = first[at]
    count = len(set(leader.tolist()))
    if count * _MIN_ROWS_AT_POSITION > len(sheet) and not choices.one("ra"):
        answers: Answers = {
            "to tell them apart by position": {"ra": roles["ra"]},
            "if they are one": {"ra": None},
        }
        raise choices.ask(f"has rows {spread:.0f} arcsec apart, as if of several objects", answers)
    sheet.note(f"No column names the objects; {count:,} are told apart by their positions.")
    return np.asarray(leader[place])


def _position_names(ra: Floats, dec: Floats) -> Texts:
    from astropy.coordinates import SkyCoord

    positions = SkyCoord(np.nan_to_num(ra), np.clip(np.nan_to_num(dec), -90, 90), unit="deg")
    return np.array(position_names(positions))
