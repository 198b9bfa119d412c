"""The sentences of the results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from astropy.table import Table

from astro_blazar.observing.telescopes import Telescope
from astro_blazar.results import format_probability
from astro_blazar.tasks.vhe import redshifts
from astro_blazar.tasks.vhe.prediction import VheForecast
from astro_blazar.utils import Texts, plain_array

REFERENCES = (
    "4FGL-DR4: Ballet et al. 2023, arXiv:2307.12546",
    "4LAC-DR3: Ajello et al. 2022, ApJS 263, 24",
    "VTSCat, to which the relation was fitted: the VERITAS Collaboration",
    "ebltable: M. Meyer",
)
DETECTION = (
    "A detection is 5 sigma (Li & Ma), with at least 10 excess events and an excess of at least "
    "5% of the background."
)
EXTRAPOLATED = (
    "The relation and its bands were learned at 0.1 to 1 TeV. At this energy they are "
    "extrapolated, and the source's own spectrum is given no cutoff."
)
LEANS_BRIGHT = (
    "The medians were learned from nights with a signal. On an ordinary night a source is more "
    "often fainter than brighter, so plan with the faint end of the 68% range."
)
_OLD_DAYS = 10
GLOSSARY = {
    "vhe_flux": "the median flux at very high energies (VHE), as it arrives",
    "vhe_lo68": "with vhe_hi68, the band that holds the flux on 68% of nights",
    "vhe_crab": "the median flux over the Crab Nebula's",
    "vhe_usual": "the median VHE flux when the LAT sees the source at its mean",
    "lat_ratio": "the forecast LAT flux over the source's mean",
    "p_vhe": "the chance of a detection within the night's window",
    "p_50h": "the chance of a detection within 50 hours",
    "hours_to_5sigma": "the median time to a detection; inf means that no time would do",
    "hours_lo68": "with hours_hi68, the 68% range of that time",
    "night": "the date on which the night begins at the site",
    "window": "the night's usable time",
    "redshift_basis": "4LAC, given or uncertain for a value; otherwise the redshift is the median "
    "of its class, above any lower limit",
}


def labels(table: Table) -> Texts:
    """Each row's common name, or else its designation."""
    names = plain_array(table["name"])
    common = plain_array(table["common_name"]) if "common_name" in table.colnames else names
    return np.where(common != "", common, names)


def energy_text(gev: float) -> str:
    """An energy in the unit that suits it."""
    return f"{gev:g} GeV" if gev < 1000 else f"{gev / 1000:g} TeV"


def hours_text(hours: float) -> str:
    """A time in the unit that suits it."""
    if not hours < 1000:
        return "over 1,000 h"
    if hours < 0.5:
        return "under 1 min" if hours < 1 / 60 else f"{60 * hours:.0f} min"
    return f"{hours:.1f} h" if hours < 10 else f"{hours:.0f} h"


def redshift_text(median: float, basis: str, stated: float) -> str:
    """The redshift, and how well it is known."""
    if basis == redshifts.LIMIT:
        return f"z > {stated:.3g}"
    if basis == redshifts.CLASS:
        return f"z unknown, about {median:.2g} for its class"
    return f"z = {median:.3g}" + (", uncertain" if basis == redshifts.UNCERTAIN else "")


def outlook(label: str, row: Mapping[str, Any], above: str, telescope: str) -> str:
    """One row's answer, from its cells as plain numbers."""
    if np.isnan(row["vhe_flux"]):
        return f"{label} has no VHE forecast: {row['note']}."
    low, middle, high = (
        _percent(row["vhe_crab"] * row[name] / row["vhe_flux"]) if row["vhe_flux"] else _percent(0)
        for name in ("vhe_lo68", "vhe_flux", "vhe_hi68")
    )
    text = f"{label} on {row['date']}: {middle} of the Crab above {above}"
    text += "." if low == high else f" (68%: {low} to {high})."
    if not telescope:
        return text
    if row["window"] > 0:
        chance = format_probability(row["p_vhe"], 2)
        window = hours_text(row["window"])
        text += f" The chance that {telescope} detects it in the night's {window} is {chance}"
        hours, least, most = (
            hours_text(row[name]) for name in ("hours_to_5sigma", "hours_lo68", "hours_hi68")
        )
        if least == most:
            return f"{text}; it needs {hours}."
        return f"{text}; it needs {hours} (68%: {least} to {most})."
    reason = row["note"].rpartition("; ")[2]
    if np.isnan(row["hours_at_culmination"]):
        return f"{text} {telescope} cannot observe it: {reason}."
    return (
        f"{text} {telescope} cannot observe it, as {reason}; in the dark at culmination it would "
        f"need {hours_text(row['hours_at_culmination'])}."
    )


def caveats(forecast: VheForecast) -> str:
    """What weakens the answer of one row, as a sentence to follow it, or nothing."""
    states, found = forecast.states, []
    if np.isnan(states.level[0]):
        return ""
    if states.age[0] > _OLD_DAYS:
        found.append(f"its LAT data are {states.age[0]:,.0f} days old")
    if forecast.redshift_basis[0] == redshifts.CLASS:
        found.append("its redshift is unknown")
    if forecast.note[0]:
        found.append(forecast.note[0])
    return f" Note that {'; '.join(found)}." if found else ""


def notes(forecast: VheForecast, telescope: Telescope | None) -> list[str]:
    """What the whole table assumes."""
    found = []
    answered = np.isfinite(forecast.states.level)
    if (age := forecast.states.age[answered].max(initial=0)) > _OLD_DAYS:
        found.append(
            f"The LAT data are up to {age:,.0f} days old on the date asked. After a month, a "
            "forecast fades to the source's usual state."
        )
    if not forecast.states.sources.in_catalog[answered].all():
        found.append(
            "A curve whose name is not in 4FGL-DR4 is given a typical spectrum and redshift. If it "
            "is a known source, read it with name= for a far better answer."
        )
    if blind := int(np.isnan(forecast.usual_index[answered]).sum()):
        rows = "" if blind == len(forecast) else f" for {blind:,} of the rows"
        found.append(f"There is no free-index curve{rows}, so the usual hardness is assumed.")
    if answered.any():
        found.append(LEANS_BRIGHT)
    if telescope:
        found += [DETECTION, *telescope.notes]
    return found


def _percent(share: float) -> str:
    if share < 1e-4:
        return "under 0.01%"
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
