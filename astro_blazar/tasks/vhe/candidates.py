"""Which blazars of the catalog a site could detect."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import astropy.units as u
import numpy as np
from astropy.table import QTable

from astro_blazar.lightcurves import PHOTON_FLUX_UNIT
from astro_blazar.observing.absorption import DEFAULT_MODEL
from astro_blazar.observing.sites import Site
from astro_blazar.observing.sky import Amount
from astro_blazar.observing.spectra import crab_flux
from astro_blazar.observing.telescopes import Exposure, TelescopeLike, telescope_of
from astro_blazar.results import Plot, Result, provenance_of
from astro_blazar.tasks.vhe import plots, wording
from astro_blazar.tasks.vhe.nights import (
    culmination_zenith,
    culminations,
    hours_columns,
    least_altitude,
)
from astro_blazar.tasks.vhe.prediction import VHE, VheForecast, threshold_gev
from astro_blazar.tasks.vhe.redshifts import GIVEN, MEASURED, RedshiftsLike
from astro_blazar.tasks.vhe.relation import shipped_relation
from astro_blazar.tasks.vhe.sources import BLAZAR_CLASSES, Sources, catalog
from astro_blazar.tasks.vhe.states import States
from astro_blazar.utils import plain_array

#: Above this, 4FGL-DR4 calls a source variable at 99% confidence.
VARIABLE_INDEX = 27.69
# A plausible flare is harder, and brighter by a factor that grows with the yearly variability:
# faster for low synchrotron peaks, whose great flares reach 30 times their mean.
_FLARE_INDEX_CHANGE = -0.2
_LEAST_FLARE, _FLARE_PER_VARIABILITY = 3.0, (25.0, 7.0)
_LEAST_CHANCE = 0.05
#: Blazars that were announced as VHE sources after 4FGL-DR4, and where.
SEEN_SINCE = {
    "4FGL J1417.9+2543": "as RBS 1366, doi:10.22323/1.444.0659",
    "OP 313": "arXiv:2605.26681",
    "1ES 1028+511": "ATel 16458",
    "3C 273": "TeVCat, July 2025",
    "PKS 1725+123": "ATel 17344",
    "4FGL J1243.2+3627": "as RGB J1243+364, TeVCat, November 2025",
    "4FGL J0805.4+7534": "as RX J0805.4+7534, TeVCat, May 2026",
}
_CAMPAIGN_HOURS = 50
_PLOTTED = 20
_HEADLINE = (
    *("name", "common_name", "sed_class", "redshift", "redshift_basis", "vhe_crab"),
    *("hours_to_5sigma", "hours_lo68", "hours_hi68", "p_50h"),
)


def tev_candidates(
    site: Site = "ctao-north",
    *,
    telescope: TelescopeLike | None = None,
    redshifts: RedshiftsLike | None = None,
    exclude: str | Sequence[str] = (),
    above: u.Quantity | str = VHE,
    ebl: str = DEFAULT_MODEL,
    min_altitude: Amount = 30,
) -> Result:
    """Rank the 4FGL blazars not yet seen at very high energies by the hours to 5 sigma.

    Each is taken at its mean LAT flux, carried to TeV energies as in `vhe_flux`, and observed in
    the dark within two hours of culmination. "Not yet seen" is as 4FGL-DR4 had it in 2023,
    less a few later discoveries.

    Parameters
    ----------
    site : str or EarthLocation
        ``magic``, ``lst``, ``ctao-north``, ``ctao-south``, ``veritas``, ``hess`` or ``"LAT,LON"``.
    telescope, redshifts, above, ebl
        As for `vhe_flux`.
    exclude : names
        Sources to leave out, such as recent discoveries.
    min_altitude : angle or degrees
        Sources that never rise so high are left out. The responses end at 18 degrees.

    Returns
    -------
    Result
        The quickest first: ``vhe_usual``, ``hours_to_5sigma`` with its 68% range, the chance
        ``p_50h`` of a detection in 50 hours, and the ``redshift`` with its ``redshift_basis``.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> candidates = ab.tev_candidates("ctao-south")
    >>> float(candidates["hours_to_5sigma"][0].value) < 5
    True
    """
    gev, instrument = threshold_gev(above), telescope_of(site, telescope)
    listed = catalog().sources
    is_open = np.isin(listed["source_class"], BLAZAR_CLASSES) & (listed["tev_name"] == "")
    is_open &= np.isin(listed["TEVCAT_FLAG"], ("N", ""))
    for name in (*SEEN_SINCE, *([exclude] if isinstance(exclude, str) else exclude)):
        is_open[catalog().index_of(name)] = False
    dec = plain_array(listed["dec"])
    night = culminations(instrument, site, dec, least_altitude(min_altitude))
    sources = Sources.of(catalog(), redshifts)
    rows = np.flatnonzero(is_open & sources.in_catalog & (night.hours > 0))
    night, sources = night[rows], sources[rows]
    forecast = VheForecast(States.usual(sources), shipped_relation(), ebl)
    repeats = _CAMPAIGN_HOURS / night.hours
    campaign = Exposure(instrument, night.cells * repeats[:, None], night.hours * repeats)

    described = ("name", "common_name", "source_class", "sed_class")
    flux = forecast.flux(gev * u.GeV)
    table = QTable(
        {
            **{name: plain_array(listed[name])[rows] for name in described},
            **{name: plain_array(listed[name])[rows] * u.deg for name in ("ra", "dec")},
            "min_zenith": culmination_zenith(site, dec[rows]) * u.deg,
            "redshift": forecast.redshift,
            "redshift_basis": forecast.redshift_basis,
            "stated_redshift": sources.stated_redshift,
            "vhe_usual": flux * PHOTON_FLUX_UNIT,
            "vhe_crab": flux / crab_flux(gev),
            **hours_columns(forecast, campaign),
            "p_50h": forecast.p_detect(campaign),
        }
    )
    table = table[np.lexsort((-table["p_50h"], table["hours_to_5sigma"].value))]
    references = (*wording.REFERENCES, instrument.reference)
    details = {"telescope": instrument.name, "above_gev": gev, "ebl": ebl}
    return Result(
        title=f"TeV candidates for {instrument.name}",
        table=table,
        lead=_lead(table, instrument.name),
        notes=[
            "These blazars had no TeV counterpart in 4FGL-DR4, of 2023: check TeVCat for later "
            f"discoveries. Fluxes are above {gev:g} GeV, and hours are dark ones near culmination.",
            wording.DETECTION,
            wording.LEANS_BRIGHT,
            *instrument.notes[1:],
        ],
        headline_columns=_HEADLINE,
        glossary=wording.GLOSSARY,
        provenance=provenance_of(catalog()[rows], references, **details),
        plots={"hours": _plot(table[:_PLOTTED])} if len(table) else {},
        captions={"hours": "The quickest candidates, with the 68% range of the hours they need."},
    )


def _lead(table: QTable, telescope: str) -> str:
    hours = table["hours_to_5sigma"].value
    if not (quick := int((hours <= _CAMPAIGN_HOURS).sum())):
        return (
            f"None of {len(table):,} blazars is expected within {_CAMPAIGN_HOURS} h of {telescope}."
        )
    return (
        f"{quick:,} of {len(table):,} blazars not yet seen at VHE are expected within "
        f"{_CAMPAIGN_HOURS} h of {telescope}; the quickest is {wording.labels(table)[0]}, in "
        f"{wording.hours_text(hours[0])}."
    )


def _plot(table: QTable) -> Plot:
    hours = [table[name].value for name in ("hours_lo68", "hours_to_5sigma", "hours_hi68")]
    is_measured = np.isin(table["redshift_basis"], (MEASURED, GIVEN))
    return partial(plots.candidates, wording.labels(table), np.array(hours), is_measured)


def detectable_sources(
    site: Site,
    telescope: TelescopeLike | None = None,
    redshifts: RedshiftsLike | None = None,
    limit: int = 200,
) -> list[str]:
    """The variable AGN that one night could detect in a plausible flare, the likeliest first."""
    listed = catalog().sources
    sources = Sources.of(catalog(), redshifts)
    variability = np.nan_to_num(plain_array(listed["Frac_Variability"]))
    growth = np.interp(sources.peak, (0, 1), _FLARE_PER_VARIABILITY)
    flare = replace(
        States.usual(sources),
        level=np.log(_LEAST_FLARE + growth * variability.clip(0, 2)),
        index_change=np.full(len(sources), _FLARE_INDEX_CHANGE),
    )
    is_variable = plain_array(listed["Variability_Index"]) > VARIABLE_INDEX
    is_agn = sources.is_jetted & (listed["source_class"] != "")
    rows = np.flatnonzero(is_variable & is_agn & sources.in_catalog)
    exposure = culminations(telescope_of(site, telescope), site, plain_array(listed["dec"])[rows])
    chance = VheForecast(flare[rows], shipped_relation()).p_detect(exposure)
    best = np.argsort(-chance, kind="stable")[: min(limit, int((chance > _LEAST_CHANCE).sum()))]
    return [str(name) for name in catalog().names[rows[best]]]
