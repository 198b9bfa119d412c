"""`vhe_flux`: from LAT curves to a night's flux, and to its chance of detection."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import QTable
from astropy.time import Time

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT
from astro_blazar.lightcurves.plotting import PALETTE
from astro_blazar.observing.absorption import DEFAULT_MODEL, check_model
from astro_blazar.observing.night import Night, SkyRules, clock
from astro_blazar.observing.sites import Site, location_of
from astro_blazar.observing.sky import Amount, amount_in
from astro_blazar.observing.spectra import crab_flux
from astro_blazar.observing.telescopes import TelescopeLike, telescope_of
from astro_blazar.results import Result, identity_columns, provenance_of
from astro_blazar.tasks.vhe import plots, wording
from astro_blazar.tasks.vhe.inputs import (
    Dates,
    EnergyRange,
    check_spectra,
    dates_as_mjd,
    gather,
    with_energy_range,
)
from astro_blazar.tasks.vhe.nights import Observations, least_altitude
from astro_blazar.tasks.vhe.prediction import (
    LATENCY,
    VHE,
    VheForecast,
    next_bins,
    predict_vhe,
    threshold_gev,
)
from astro_blazar.tasks.vhe.redshifts import RedshiftsLike
from astro_blazar.utils import Texts, check_range, plain_array

_BANDS = {"vhe_flux": 0.5, "vhe_lo68": 0.16, "vhe_hi68": 0.84, "vhe_lo90": 0.05, "vhe_hi90": 0.95}
_HEADLINE = (
    *("name", "common_name", "time", "night", "vhe_flux", "vhe_crab", "lat_ratio", "redshift"),
    *("redshift_basis", "p_vhe", "hours_to_5sigma", "window", "note"),
)
_MOST_SPECTRA = 6
_SURE = 0.99
_LEARNED_GEV = (100, 1000)
_YEARLY_DAYS = 300
_MOST_LATENCY_HOURS = 24 * 365


def vhe_flux(
    curves: CurvesLike | Sequence[str],
    above: u.Quantity | str = VHE,
    at: Dates | None = None,
    spectra: CurvesLike | None = None,
    redshifts: RedshiftsLike | None = None,
    *,
    site: Site | None = None,
    telescope: TelescopeLike | None = None,
    ebl: str = DEFAULT_MODEL,
    energy_range: EnergyRange | None = None,
    latency: Amount | None = None,
    min_altitude: Amount | None = None,
    max_moon: float | None = None,
    **options: Any,
) -> Result:
    """Predict a night's flux at very high energies (VHE), and whether a telescope would see it.

    The 4FGL-DR4 log-parabola is scaled by the forecast LAT flux over its mean, r, and tilted by the
    recent change of the photon index. A relation learned from VERITAS's nights then bends it, so
    that the flux at 200 GeV goes as r to a power, and gives the scatter. Last, the background
    light absorbs it. A dated row sees only the bins published by then; the catalog is later.

    Parameters
    ----------
    curves : names, files or curves
        LAT photon or energy fluxes. Names download the LCR's fixed- and free-index curves. A
        source that the LCR does not follow gets the yearly fluxes of 4FGL-DR4.
    above : energy
        From 1 GeV to 30 TeV. The relation was learned at 0.1 to 1 TeV.
    at : date or MJD, or many, optional
        With a ``site``, each means the night that begins on that date, or with a time of day
        (UTC) the night then under way or coming. By default it is tonight at the site, or without
        one the bin after each curve's last.
    spectra : files or curves, optional
        Free-index curves of the same sources. Free-index ``curves`` serve as both.
    redshifts : dict, table or file, optional
        Values by name, such as ``{"PG 1553+113": ">0.41"}``, a table with ``name`` and
        ``redshift``, or the 1CGH catalog. Other sources keep 4LAC's, or their class's distribution.
    site : str or EarthLocation, optional
        ``magic``, ``lst``, ``ctao-north``, ``ctao-south``, ``veritas``, ``hess`` or ``"LAT,LON"``.
    telescope : optional
        In place of the site's own: another's name, GADF files or tables of rates. See
        `~astro_blazar.observing.telescopes.telescope_of`.
    ebl : str
        Any model of the background light that ebltable has.
    energy_range : str or pair of energies, optional
        The band of curves that state none, such as ``"1-300 GeV"``.
    latency : time or hours, optional
        With ``at``, from the end of a bin until it is published: 16 hours by default.
    min_altitude, max_moon : optional
        At the site, the least altitude (30 degrees, down to 18) and the fullest usable Moon (0.9).
    **options
        For reading files or downloading names, such as ``cadence="weekly"``.

    Returns
    -------
    Result
        A row for each curve and date, curve by curve: the median ``vhe_flux``, its bands
        ``vhe_lo68`` to ``vhe_hi90``, ``vhe_crab``, ``vhe_usual``, and what they rest on. A site
        adds ``p_vhe``, the chance of 5 sigma in the night's ``window``, and ``hours_to_5sigma``
        with its range. Where nothing can be said, the numbers are NaN and ``note`` says why.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> curve = example_curves(1)
    >>> near, far = (ab.vhe_flux(curve, redshifts=z)["vhe_flux"][0] for z in (0.03, 1.0))
    >>> bool(near > 3 * far)
    True
    """
    gev = threshold_gev(above)
    check_model(ebl)
    dates = None if at is None else dates_as_mjd(at)
    delay = _latency_days(latency, is_dated=at is not None)
    rules = _rules(site, telescope=telescope, min_altitude=min_altitude, max_moon=max_moon)
    instrument = None if site is None else telescope_of(site, telescope)
    found, free = gather(curves, spectra, options)
    if not len(found):
        raise InputError("expected one curve or more, but there are none")
    if spectra is not None and free is not None:
        check_spectra(found, free)
    if energy_range is not None:
        found = with_energy_range(found, energy_range)

    observations, days, midnights = None, None, None
    if site is not None and instrument is not None:
        place = location_of(site)
        nights = [Night.at(place)] if dates is None else [Night.at(place, day) for day in dates]
        dates = np.array([night.dusk for night in nights])
        midnights = np.array([night.noon + 0.5 for night in nights])
        days = np.tile([night.date for night in nights], len(found))
        observations = Observations.of(found, nights, instrument, rules)
    count = 1 if dates is None else len(dates)
    curve = np.arange(len(found)).repeat(count)
    time = next_bins(found) if dates is None else np.tile(dates, len(found))
    # As in triage, a night is forecast at dusk for the bin that holds its midnight.
    ahead = 0 if midnights is None else np.tile(midnights, len(found)) - time
    forecast = predict_vhe(found, curve, time + ahead, free, redshifts, ebl, delay + ahead)

    table = QTable({name: values[curve] for name, values in identity_columns(found).items()})
    table["time"] = Time(time, format="mjd")
    if days is not None:
        table["night"] = days
    table.update(_flux_columns(forecast, gev))
    is_yearly = (found.cadences > _YEARLY_DAYS)[curve] & (forecast.note == "")
    note = np.where(is_yearly, "its LAT fluxes are yearly, so no flare would show", forecast.note)
    if observations:
        table.update(observations.columns(forecast))
        note = np.where((note != "") & (observations.note != ""), np.char.add(note, "; "), note)
        note = np.char.add(note, observations.note)
    table["note"] = note
    if days is None:
        days = clock(time).astype("U10")
    result = _result(table, forecast, observations, days, count, wording.energy_text(gev))
    if not _LEARNED_GEV[0] <= gev <= _LEARNED_GEV[1]:
        result.notes = [*result.notes, wording.EXTRAPOLATED]
    references = (*wording.REFERENCES, instrument.reference if instrument else "")
    result.provenance = provenance_of(found, references, above_gev=gev, ebl=ebl)
    if instrument:
        result.provenance["telescope"] = instrument.name
    return result


def _latency_days(latency: Amount | None, *, is_dated: bool) -> float:
    if latency is None:
        return LATENCY if is_dated else -np.inf
    if not is_dated:
        raise InputError("latency= applies to a date in at=; without one, every bin is seen")
    return amount_in("latency", latency, u.h, _MOST_LATENCY_HOURS) / 24


def _rules(site: Site | None, **given: Any) -> SkyRules:
    given = {name: value for name, value in given.items() if value is not None}
    if given and site is None:
        raise InputError(f"{next(iter(given))}= applies to a site, and none is given: add site=")
    max_moon = given.get("max_moon", SkyRules.max_moon)
    check_range("max_moon", max_moon, 0, 1)
    return SkyRules(least_altitude(given.get("min_altitude", SkyRules.min_altitude)), max_moon)


def _flux_columns(forecast: VheForecast, gev: float) -> QTable:
    fluxes = forecast.flux(gev * u.GeV, list(_BANDS.values()))
    is_agn = forecast.states.sources.is_jetted
    return QTable(
        {
            **dict(zip(_BANDS, fluxes * PHOTON_FLUX_UNIT, strict=True)),
            "vhe_crab": fluxes[0] / crab_flux(gev),
            "vhe_usual": forecast.usual_flux(gev * u.GeV) * PHOTON_FLUX_UNIT,
            "lat_ratio": forecast.lat_ratio,
            "photon_index": forecast.photon_index,
            "usual_index": forecast.usual_index,
            "redshift": np.where(is_agn, forecast.redshift, np.nan),
            "redshift_basis": np.where(is_agn, forecast.redshift_basis, ""),
            "data_age": forecast.states.age * u.day,
        }
    )


def _result(
    table: QTable,
    forecast: VheForecast,
    seen: Observations | None,
    days: Texts,
    count: int,
    above: str,
) -> Result:
    """The table with its sentences and figures. Each curve has ``count`` rows."""
    labels = wording.labels(table)
    time = table["time"].mjd
    merit = np.nan_to_num(plain_array(table["vhe_flux"]), nan=-1)
    if seen:
        # Fluxes are far below any chance, so they only order the rows that have none, or are sure.
        merit = merit + np.nan_to_num(plain_array(table["p_vhe"])).clip(max=_SURE)
    best = merit.reshape(-1, count).argmax(axis=1) + np.arange(0, len(table), count)
    best = best[np.argsort(-merit[best], kind="stable")]
    telescope = seen.exposure.telescope if seen else None

    cells = {name: plain_array(table[name])[best[0]] for name in table.colnames if name != "time"}
    lead = wording.outlook(
        labels[best[0]],
        {**cells, "date": days[best[0]]},
        above,
        telescope.name if telescope else "",
    )
    lead += wording.caveats(forecast[best[:1]])
    result = Result(
        title=f"Flux above {above}"
        + (f", and its detection by {telescope.name}" if telescope else ""),
        table=table,
        lead=lead if len(table) == 1 else f"The best of {len(table):,} rows is {lead}",
        notes=wording.notes(forecast, telescope),
        headline_columns=[name for name in _HEADLINE if not (seen and name == "time")],
        sort_by="" if count > 1 else "p_vhe" if seen else "vhe_flux",
        glossary=wording.GLOSSARY,
    )
    shown = best[merit[best] > 0]
    for number, row in enumerate(shown[:_MOST_SPECTRA].tolist(), start=1):
        zenith, hours = np.nan, 0.0
        if seen:
            hours = seen.exposure.hours[row]
            zenith = (seen.min_zenith if hours else seen.culmination_zenith)[row]
        name = "spectrum" if number == 1 else f"spectrum_{number}"
        title = f"{labels[row]}, {days[row]}"
        one = forecast[np.array([row])]
        result.plots[name] = partial(plots.spectrum, one, title, telescope, zenith, hours)
        result.captions[name] = f"{title}: the spectrum as emitted and as it arrives." + (
            " The sensitivity is that of each fifth of a decade alone, under a dark sky; a "
            "detection adds up several."
            if telescope
            else ""
        )
    if count > 1 and len(shown):
        rows = shown[: len(PALETTE), None] // count * count + np.arange(count)
        bands = [plain_array(table[name])[rows] for name in ("vhe_lo68", "vhe_flux", "vhe_hi68")]
        result.plots["history"] = partial(
            plots.history, labels[rows[:, 0]], time[:count], np.stack(bands, axis=1), above
        )
        result.captions["history"] = "The median and its 68% band, each from earlier bins alone."
    return result
