"""Filling in each source's row for one night. No row depends on another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from astropy.table import QTable

from astro_blazar.io import cadence_name
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT, name_key
from astro_blazar.observing.night import Night
from astro_blazar.observing.spectra import crab_flux
from astro_blazar.tasks.forecasting.distribution import BANDS
from astro_blazar.tasks.forecasting.plots import outlooks
from astro_blazar.tasks.forecasting.windows import MAX_HORIZON
from astro_blazar.tasks.triage import wording
from astro_blazar.tasks.triage.outlook import Outlook
from astro_blazar.tasks.triage.rows import Row
from astro_blazar.tasks.triage.rule import LIKELY, Rule
from astro_blazar.tasks.triage.sources import Sources, cells_at, facts_of, last_of
from astro_blazar.tasks.triage.state import States
from astro_blazar.tasks.triage.watchlist import Watchlist
from astro_blazar.tasks.vhe.prediction import VHE, threshold_gev
from astro_blazar.utils import Bools, plain_array

#: One service's failure does no harm if the other gave data no older than this.
FRESH_DAYS = 3
#: A curve that lacks this share of a year says little of the usual flux.
_SHORT_SHARE = 0.75
_FACTS = (
    "common_name",
    "band",
    "source_class",
    "tev_name",
    "redshift",
    "photon_index",
    "ra",
    "dec",
)
_HOURS = {"hours_to_5sigma": 0.5, "hours_lo68": 0.16, "hours_hi68": 0.84}
Columns = dict[str, Any]


def rows_with_curves(
    sources: Sources, outlook: Outlook, watchlist: Watchlist, night: Night, rule: Rule
) -> list[Row]:
    """A row for each curve, with its state, forecast and chances."""
    columns = {name: sources.fact(name) for name in _FACTS}
    is_listed = np.isfinite(outlook.vhe.states.catalog_flux)
    mean = np.where(is_listed & (outlook.lacking > 0), outlook.usual_flux, np.nan)
    columns["is_short"] = outlook.lacking > _SHORT_SHARE
    columns["lacks_baseline"] = columns["is_short"] & ~is_listed
    columns |= {"name": sources.fact("given_name"), "designation": sources.curves.names}
    columns |= {"curve": np.arange(len(sources.curves)), **vars(States.of(sources.curves, mean))}
    columns |= _latest(sources) | _forecast(sources, outlook, night)
    columns |= _chances(sources, outlook, columns["problem"] == "", night, rule)
    settings = watchlist.settings_of(sources.curves)
    columns["priority"] = np.array([each.priority for each in settings], dtype=float)
    cells = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    rows = [Row(**dict(zip(columns, each, strict=True))) for each in cells]
    for row in rows:
        download = watchlist.downloads.get(name_key(row.designation))
        if download and download.is_outage and not row.age <= FRESH_DAYS:
            row.failure, row.is_outage = download.error, True
    return rows


def rows_without_curves(watchlist: Watchlist, *, is_default: bool) -> Iterator[Row]:
    """A row for each download that gave nothing, and for each file that could not be read."""
    for download in watchlist.downloads.values():
        if not download.curves:
            facts = facts_of(download.name)
            yield Row(
                **{name: facts[name] for name in _FACTS if name in facts},
                name=download.name,
                designation=download.name,
                problem=download.error,
                # Nobody asked for a default source that a service does not follow.
                failure=download.error if download.is_outage or not is_default else "",
                is_outage=download.is_outage,
            )
    for name, error in watchlist.unreadable.items():
        yield Row(name=name, designation=name, problem=error, failure=error)


def decide(rows: list[Row], night: Night, rule: Rule) -> None:
    """Add each row's window, veto, verdict and reason."""
    ra, dec = np.array([(row.ra, row.dec) for row in rows]).T
    windows = night.windows_of(ra, dec, rule.sky.min_altitude)
    hours = night.usable(ra, dec, rule.sky).sum(axis=1) / 60
    later = np.full(len(rows), "", dtype="U10")
    later[hours == 0] = night.next_usable(ra[hours == 0], dec[hours == 0], rule.sky)
    columns = {name: plain_array(cells) for name, cells in windows.columns.items()}
    for name, values in {**columns, "usable_hours": hours, "next_night": later}.items():
        for row, value in zip(rows, values.tolist(), strict=True):
            setattr(row, name, value)
    for row in rows:
        row.veto = "" if row.usable_hours else wording.veto(row, night, rule.sky)
        if row.is_ranked and row.p_trigger >= rule.watch_at:
            row.verdict = "trigger" if row.p_trigger >= rule.trigger_at else "watch"
        elif row.is_ranked and np.isnan(row.p_trigger) and row.p_flaring >= LIKELY:
            # With no VHE estimate, a flare is left to the reader's judgement.
            row.verdict = "watch"
        elif row.is_ranked and row.lacks_baseline and row.p_vhe >= LIKELY:
            # So is a source that could be detected, and that may have been flaring throughout.
            row.verdict = "watch"
        row.reason = wording.reason(row)


def _latest(sources: Sources) -> Columns:
    """The last good bin, and the flagged ones after it."""
    curves = sources.curves
    last = last_of(curves, curves.is_good())
    is_limit = cells_at(curves.columns["is_ul"], last, False)
    limit = cells_at(curves.columns["flux_ul"], last) if is_limit.any() else np.nan
    excluded = np.full(len(curves), "", dtype=object)
    first_left_out = np.maximum(last + 1, curves.offsets[:-1])
    for at in np.flatnonzero(first_left_out < curves.offsets[1:]).tolist():
        excluded[at] = wording.excluded(curves, first_left_out[at], curves.offsets[at + 1])
    widths, which = np.unique(cells_at(curves.columns["bin_width"], last), return_inverse=True)
    return {
        "cadence": np.array([cadence_name(days) if days > 0 else "" for days in widths])[which],
        "last_flux": cells_at(curves.columns["flux"], last),
        "last_flux_err": cells_at(curves.columns["flux_err"], last),
        "last_flux_ul": np.where(is_limit, limit, np.nan),
        "excluded": excluded,
    }


def _forecast(sources: Sources, outlook: Outlook, night: Night) -> Columns:
    forecasts, curves = outlook.forecasts, sources.curves
    problem = forecasts.problem.astype(object)
    width = cells_at(curves.columns["bin_width"], forecasts.last_bin)
    problem[forecasts.age < -width] = "the curve runs past this night"
    for at in np.flatnonzero((forecasts.horizon > MAX_HORIZON) & (problem == "")).tolist():
        problem[at] = f"the data are {forecasts.age[at]:.0f} days old, too old to forecast from"
    problem[~curves.count(curves.is_good()).astype(bool)] = (
        f"no good bin had been published by the night of {night.date}"
    )
    for at in np.flatnonzero(~sources.is_photon_flux).tolist():
        problem[at] = wording.wrong_quantity(sources.quantity[at])
    spread = forecasts.distribution
    numbers = {name: spread.quantile(q) for name, q in {"flux_if_detected": 0.5, **BANDS}.items()}
    numbers |= {name: vars(outlook)[name] for name in ("threshold", "flare_flux", "usual_flux")}
    numbers |= {"p_high": outlook.p_high(), "p_flaring": outlook.p_flaring()}
    numbers |= {"p_detect": spread.p_detect}
    numbers = {name: np.where(problem == "", values, np.nan) for name, values in numbers.items()}
    shown = QTable({n: v if n[:2] == "p_" else v << PHOTON_FLUX_UNIT for n, v in numbers.items()})
    horizon = np.where(forecasts.last_bin >= 0, forecasts.horizon, np.nan)
    words = {"outlook": outlooks(shown), "problem": problem}
    return {**numbers, **words, "age": forecasts.age, "horizon": horizon}


def _chances(
    sources: Sources, outlook: Outlook, has_forecast: Bools, night: Night, rule: Rule
) -> Columns:
    track = night.track(sources.fact("ra"), sources.fact("dec"), rule.sky)
    known = has_forecast & np.isfinite(outlook.vhe.lat_ratio)
    rows = np.flatnonzero(known & track.hours.any(axis=1))
    vhe, track = outlook.vhe[rows], track[rows]
    exposure = rule.telescope.exposure(track.zenith, track.hours, track.moon)
    found = dict(zip(_HOURS, vhe.hours_to_5sigma(exposure, list(_HOURS.values())), strict=True))
    found["p_vhe"] = vhe.p_detect(exposure)
    found["p_trigger"] = vhe.p_detect(exposure, p_high=outlook.p_flaring()[rows])
    columns = {}
    for name, values in found.items():
        columns[name] = np.where(known & name.startswith("p_"), 0, np.nan)
        columns[name][rows] = values
    flux = np.where(known, outlook.vhe.flux(VHE), np.nan)
    return columns | {
        "vhe_flux": flux,
        "vhe_crab": flux / crab_flux(threshold_gev(VHE)),
        "recent_index": outlook.vhe.photon_index,
        "usual_index": outlook.vhe.usual_index,
        "assumed_redshift": outlook.vhe.redshift,
        "redshift_basis": outlook.vhe.redshift_basis,
        "vhe_note": outlook.vhe.note,
        "redshift": outlook.vhe.states.sources.stated_redshift,
    }
