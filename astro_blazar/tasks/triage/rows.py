"""One source's row in a night's table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import astropy.units as u
import numpy as np
from astropy.table import QTable

from astro_blazar.lightcurves import PHOTON_FLUX_UNIT

Verdict = Literal["trigger", "watch", ""]
#: Data are old past both, since a flare could have come and gone unseen.
OLD_DAYS, OLD_BINS = 5, 3


def _number(unit: u.UnitBase | None = None, style: str | None = None) -> Any:
    return field(default=np.nan, metadata={"column": True, "unit": unit, "style": style})


def _text() -> Any:
    return field(default="", metadata={"column": True})


@dataclass(slots=True, kw_only=True)
class Row:
    """The table's columns in their order, as the manual describes them, and what lies behind."""

    rank: float = _number(style=".0f")
    name: str = _text()
    common_name: str = _text()
    verdict: Verdict = field(default="", metadata={"column": True})
    p_trigger: float = _number()
    p_flaring: float = _number()
    p_high: float = _number()
    p_vhe: float = _number()
    vhe_flux: float = _number(PHOTON_FLUX_UNIT)
    vhe_crab: float = _number(style=".2g")
    hours_to_5sigma: float = _number(u.h, ".3g")
    hours_lo68: float = _number(u.h, ".3g")
    hours_hi68: float = _number(u.h, ".3g")
    reason: str = _text()

    band: str = _text()
    cadence: str = _text()
    outlook: str = _text()
    p_detect: float = _number()
    threshold: float = _number(PHOTON_FLUX_UNIT)
    flare_flux: float = _number(PHOTON_FLUX_UNIT)
    usual_flux: float = _number(PHOTON_FLUX_UNIT)
    flux_if_detected: float = _number(PHOTON_FLUX_UNIT)
    flux_lo90: float = _number(PHOTON_FLUX_UNIT)
    flux_lo68: float = _number(PHOTON_FLUX_UNIT)
    flux_hi68: float = _number(PHOTON_FLUX_UNIT)
    flux_hi90: float = _number(PHOTON_FLUX_UNIT)
    last_flux: float = _number(PHOTON_FLUX_UNIT)
    last_flux_err: float = _number(PHOTON_FLUX_UNIT)
    last_flux_ul: float = _number(PHOTON_FLUX_UNIT)
    age: float = _number(u.day, ".1f")
    horizon: float = _number(style=".0f")
    excluded: str = _text()
    state: str = _text()
    doubling_time: float = _number(u.day)
    percentile: float = _number(style=".0f")
    f_var: float = _number()

    source_class: str = _text()
    tev_name: str = _text()
    redshift: float = _number()
    redshift_basis: str = _text()
    photon_index: float = _number(style=".2f")
    recent_index: float = _number(style=".2f")
    usual_index: float = _number(style=".2f")
    priority: float = _number(style="g")
    ra: float = _number(u.deg)
    dec: float = _number(u.deg)

    window_start: str = _text()
    window_end: str = _text()
    min_zenith: float = _number(u.deg, ".0f")
    usable_hours: float = _number(u.h, ".1f")
    dark_hours: float = _number(u.h, ".1f")
    moonlit_hours: float = _number(u.h, ".1f")
    moon_distance: float = _number(u.deg, ".0f")
    sun_distance: float = _number(u.deg, ".0f")
    next_night: str = _text()
    vhe_note: str = _text()
    failure: str = _text()

    designation: str = ""
    curve: int = -1
    """Its place among the curves, if it has one."""
    assumed_redshift: float = np.nan
    """The median that the estimate rests on, even where none is measured."""
    problem: str = ""
    """Why there is no forecast."""
    veto: str = ""
    """Why it cannot be observed."""
    is_short: bool = False
    """Whether its curve covers only a few months or less."""
    lacks_baseline: bool = False
    """Whether, besides, no catalog gives its mean flux."""
    is_outage: bool = False
    """Whether its ``failure`` may pass, as a misspelt name does not."""

    @property
    def label(self) -> str:
        """The name that people use."""
        return self.common_name or self.name

    @property
    def is_old(self) -> bool:
        """Whether its last good bin says little about tonight."""
        return self.age > OLD_DAYS and self.horizon > OLD_BINS

    @property
    def is_ranked(self) -> bool:
        """Whether it has a forecast and can be observed."""
        return not (self.problem or self.veto)


def table_of(rows: Sequence[Row]) -> QTable:
    """The rows as columns with units."""
    columns = {}
    for each in fields(Row):
        if each.metadata:
            kind = float if "unit" in each.metadata else str
            values = np.array([getattr(row, each.name) for row in rows], dtype=kind)
            unit = each.metadata.get("unit")
            columns[each.name] = values if unit is None else values << unit
    table = QTable(columns, copy=False)
    for each in fields(Row):
        if each.metadata.get("style"):
            table[each.name].info.format = each.metadata["style"]
    return table
