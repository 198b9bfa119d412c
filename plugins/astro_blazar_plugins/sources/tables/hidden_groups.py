"""Finding an unclaimed column that parts a curve into several objects or bands."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from astro_blazar import InputError
from astro_blazar.lightcurves import group_rows, time_order
from astro_blazar.utils import Bools, Floats, Ints

from . import vocabulary as known
from .choices import Choices
from .headings import parse
from .sheet import Sheet

# Groups are sought in this many rows, which is ample for the statistics.
_MAX_ROWS = 100_000
_FEW_GROUPS = 12
# A column parts the brightness if it explains this share of the variance, beyond any chance.
_MIN_SHARE, _MAX_CHANCE = 0.3, 1e-4
# A small table cannot reach that chance, so there the share must be nearly all.
_OVERWHELMING_SHARE, _MAX_CHANCE_IF_SO = 0.95, 0.02


@dataclass(frozen=True)
class Points:
    """The measurements, by curve and time, with the row of the sheet that each came from."""

    rows: Ints
    curve: Ints
    brightness: Floats
    clashes: Bools
    """Which have the time of the one before, and another flux."""

    @classmethod
    def of(cls, bins: dict[str, Any], curve: Ints) -> "Points":
        """Gather the points of unsorted bins."""
        rows = np.flatnonzero((np.isfinite(bins["flux"]) & ~bins["is_ul"])[:_MAX_ROWS])
        rows = rows[time_order(bins["time"][rows], curve[rows])]
        time, flux, curve = bins["time"][rows], bins["flux"][rows], curve[rows]
        same = (np.diff(time, prepend=np.nan) == 0) & (np.diff(curve, prepend=-1) == 0)
        clashes = same & (np.diff(flux, prepend=np.nan) != 0)
        return cls(rows, curve, np.log(flux) if (flux > 0).all() else flux, clashes)


def check_groups(sheet: Sheet, free: list[str], points: Points, choices: Choices) -> None:
    """Ask about a column that parts a curve into groups of repeated times or unlike brightness."""
    n_clashes, size = int(points.clashes.sum()), len(points.rows)
    has_band = "band" in sheet.roles.values()
    is_explained = False
    for heading in free if size > 2 else []:
        if (group := _groups(sheet, heading, points)) is None:
            continue
        parsed = parse(heading)
        differs = (np.diff(group, prepend=-1) != 0)[points.clashes]
        parts_times = n_clashes > max(1, size / 20) and differs.mean() > 0.8
        if has_band and parsed.has(known.SPECTRAL):
            sheet.note(f"Each band holds several values of {heading!r}.")
            is_explained = True
        elif parts_times or _parts_brightness(sheet, heading, group, points):
            how = "that share their times" if parts_times else "of different brightness"
            answers = {
                "if they are objects": {"name": heading},
                "if they are bands": {"band": heading},
                "if they are one curve": {"ignore": heading},
            }
            raise choices.ask(f"the column {heading!r} parts the rows into groups {how}", answers)
    is_stacked = (np.abs(np.diff(points.rows, prepend=0))[points.clashes] > 1).sum() > n_clashes / 2
    is_settled = is_explained or "name" in choices or "ignore" in choices
    if n_clashes > max(1, size / 5) and (free or is_stacked) and not is_settled:
        named = next((each for each, role in sheet.roles.items() if role == "name"), None)
        problem = "has several values at the same times, and no column that tells them apart"
        raise choices.ask(problem, {"if they are one curve": {"name": named}})


def _groups(sheet: Sheet, heading: str, points: Points) -> Ints | None:
    """Each point's value as a number, if values repeat and part any curve."""
    column = sheet.columns[heading]
    if column.ndim != 1 or column.dtype.kind in "Vc":
        return None
    key = Sheet({heading: column[points.rows]}).key(heading)
    if 2 * len(set(key.tolist())) > len(key):
        return None
    group = group_rows(key)[0]
    # Many fractions are measurements, rounded. Frequencies are the exception.
    is_measured = group.max() >= _FEW_GROUPS and _holds_fractions(sheet, heading)
    if is_measured and not parse(heading).has(known.SPECTRAL):
        return None
    parts = (np.diff(group) != 0) & (np.diff(points.curve) == 0)
    return group if parts.any() else None


def _holds_fractions(sheet: Sheet, heading: str) -> bool:
    is_whole = (text.lstrip("-").removesuffix(".0").isdigit() for text in sheet.sample(heading))
    return sheet.is_numeric(heading) and not all(is_whole)


def _parts_brightness(sheet: Sheet, heading: str, group: Ints, points: Points) -> bool:
    is_ordinary = parse(heading).has(known.CIRCUMSTANCES | known.TIME)
    if sheet.is_numeric(heading):
        if is_ordinary and _holds_fractions(sheet, heading):
            return False
        # Counts and significances rise with the flux; the numbers of objects do not.
        if group.max() >= 4 and _follows_flux(sheet, heading, points):
            return False
    # A source's own variations drop out of each point's step from its neighbours.
    level = points.brightness
    inner = np.flatnonzero(points.curve[2:] == points.curve[:-2]) + 1
    step = level[inner] - (level[inner - 1] + level[inner + 1]) / 2
    alternates = (np.diff(group) != 0).sum() > 2 * len(group_rows(points.curve, group)[1])
    if alternates and _explains(step, points.curve[inner], group[inner]):
        return True
    # Nights and seasons differ because the source varies.
    return (alternates or not is_ordinary) and _explains(level, points.curve, group)


def _follows_flux(sheet: Sheet, heading: str, points: Points) -> bool:
    try:
        numbers = np.nan_to_num(sheet.numbers(heading)[points.rows])
    except InputError:
        return False
    varies = numbers.std() > 0 and points.brightness.std() > 0
    return bool(varies and abs(np.corrcoef(numbers, points.brightness)[0, 1]) > 0.7)


def _explains(values: Floats, curve: Ints, group: Ints) -> bool:
    """An analysis of variance: whether the groups within each curve have different means."""
    from scipy.special import fdtrc

    if len(values) < 3:
        return False
    curve, cell = group_rows(curve)[0], group_rows(curve, group)[0]
    total, within = (
        float(np.sum((values - (np.bincount(by, values) / np.bincount(by))[by]) ** 2))
        for by in (curve, cell)
    )
    between_dof, within_dof = cell.max() - curve.max(), len(values) - cell.max() - 1
    if not between_dof or not within_dof or total <= 1e-20 * float(np.sum(values**2)):
        return False
    within = max(within, 1e-12 * total)
    chance = fdtrc(
        between_dof, within_dof, max(total - within, 0) / between_dof / (within / within_dof)
    )
    share = 1 - (within / within_dof) / (total / (between_dof + within_dof))
    return bool(
        (share > _MIN_SHARE and chance < _MAX_CHANCE)
        or (share > _OVERWHELMING_SHARE and chance < _MAX_CHANCE_IF_SO)
    )
