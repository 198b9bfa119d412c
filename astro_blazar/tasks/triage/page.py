"""A night's report: the site, the schedule, and a card for each candidate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.observing.night import Night, clock
from astro_blazar.results import Plot, Section
from astro_blazar.results.display import percent
from astro_blazar.tasks.triage import plots, wording
from astro_blazar.tasks.triage.rows import Row
from astro_blazar.tasks.triage.rule import LIKELY, Rule
from astro_blazar.tasks.triage.schedule import Slot
from astro_blazar.tasks.triage.watchlist import Watchlist
from astro_blazar.tasks.triage.wording import NAMES_SHOWN, counted, listed
from astro_blazar.tasks.vhe.states import ASSUMED_BAND

FEWEST_CARDS, MOST_CARDS = 3, 8
BINS_SHOWN = 40
GLOSSARY = {
    "p_trigger": "the chance of being both well above its usual state and detected tonight",
    "p_high": "the chance of a LAT detection above the threshold, in the bin that holds the night",
    "p_flaring": "the chance of a LAT detection above flare_flux, in the bin that holds the night",
    "flare_flux": "your threshold, or else the higher of percentile 80 and twice usual_flux",
    "usual_flux": "the geometric mean of the LAT flux, over about the last year",
    "p_vhe": "the chance of 5 sigma at very high energies (VHE) in tonight's usable hours",
    "vhe_flux": "the median forecast above 100 GeV, after absorption",
    "vhe_crab": "vhe_flux as a share of the Crab Nebula's",
    "hours_to_5sigma": "for the median flux, at the mean rates along tonight's track",
    "last_flux": "the newest good LAT bin",
    "age": "from the end of that bin to local midnight",
    "f_var": "the fractional variability, blank unless the scatter exceeds the errors",
}


@dataclass
class Page:
    """The parts of a `~astro_blazar.Result` that show it."""

    sections: list[Section] = field(default_factory=list)
    plots: dict[str, Plot] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)

    def add_plot(self, name: str, plot: Plot, caption: str) -> str:
        """Add a figure, and return its name."""
        self.plots[name], self.captions[name] = plot, caption
        return name


def page_of(
    rows: Sequence[Row],
    slots: Sequence[Slot],
    curves: LightCurveCollection,
    spectra: LightCurveCollection | None,
    night: Night,
    rule: Rule,
) -> Page:
    """The site comes first, then the sources that have a verdict, or else the best few."""
    page = Page()
    ranked = [row for row in rows if row.is_ranked]
    shown = ranked[: np.clip(sum(bool(row.verdict) for row in rows), FEWEST_CARDS, MOST_CARDS)]
    if known := [row for row in rows if not row.problem][: plots.BARS]:
        caption = "The chance of a high state tonight, and of a flare that the telescope detects."
        page.add_plot("ranking", partial(plots.ranking, known, rule.trigger_at), caption)
    if len(night.mjd):
        paths = [slot.row for slot in slots] + [row for row in ranked if not _slot_of(row, slots)]
        caption = "The best targets through astronomical night. Thick lines are the schedule."
        plot = partial(plots.altitudes, paths[: max(len(slots), 5)], slots, night, rule.sky)
        page.add_plot("night", plot, caption)
    page.captions["schedule"] = "The slots that give the most detections of flares, in UTC."
    page.sections.append(
        Section(
            title=site_label(night, rule),
            facts=_site_facts(night, rule),
            tables=["schedule"] if slots else [],
        )
    )
    for row in shown:
        curve = _recent(curves[[row.curve]])
        spectrum = _spectrum(
            row, curves if spectra is None else spectra, curve, night.dusk - rule.latency
        )
        page.sections.append(_card(page, row, slots, curve, spectrum, night, rule))
    return page


def site_label(night: Night, rule: Rule) -> str:
    """The telescope, and where it is unless its name says so."""
    if rule.is_at_home:
        return rule.telescope.name
    return f"{rule.telescope.name} at {_coordinates(night)}"


def remarks(rows: Sequence[Row], watchlist: Watchlist, rule: Rule) -> list[str]:
    """What the first line leaves out: failures, old data, and flares that cannot be used."""
    notes = []
    if failed := [row for row in rows if row.failure]:
        cause = Counter(row.failure for row in failed).most_common(1)[0][0]
        example = "" if len({row.failure for row in failed}) == 1 else "such as: "
        notes.append(f"Failed: {listed([row.label for row in failed])} ({example}{cause}).")
    served = [each for each in watchlist.downloads.values() if each.curves]
    lesser = [item for each in served for item in each.lesser_errors.items()]
    for kind, count in Counter(kind for kind, _ in lesser).items():
        cause = next(error for its_kind, error in lesser if its_kind == kind)
        notes.append(f"No fresh {kind} curve came for {counted(count, 'source')} ({cause}).")
    if old := [row for row in rows if row.is_old]:
        ages = [f"{row.label} ({row.age:.0f} days)" for row in old]
        notes.append(f"The data are old for {listed(ages)}.")
    blind = [row for row in rows if row.problem and row.curve >= 0]
    if causes := [f"{r.label} ({r.problem})" for r in blind if not (r.failure or r.is_old)]:
        notes.append(f"No forecast for {listed(causes)}.")
    of_interest = [row for row in rows if row.verdict or row.p_flaring >= LIKELY]
    notes += [f"{row.label}: {row.excluded}." for row in of_interest if row.excluded][:NAMES_SHOWN]
    if waiting := [row for row in rows if row.veto and row.next_night and row.p_flaring >= LIKELY]:
        dates = [f"{row.label} (from {row.next_night})" for row in waiting]
        notes.append(f"Probably flaring, but not observable tonight: {listed(dates)}.")
    if faint := [r for r in rows if r.is_ranked and not r.verdict and r.p_flaring >= LIKELY]:
        faint.sort(key=lambda row: -row.p_flaring)
        fluxes = [f"{row.label} at {wording.last_bin(row)}" for row in faint]
        notes.append(f"Probably flaring, but unlikely to be detected: {listed(fluxes)}.")
    if unstated := [row.label for row in rows if row.vhe_note == ASSUMED_BAND]:
        notes.append(wording.assumed_band(unstated))
    if rule.is_assumed_telescope:
        notes.append(rule.notes()[0])
    return notes


def schedule_notes(slots: Sequence[Slot]) -> list[str]:
    """The schedule in a line, if there is one."""
    parts = [f"{slot_text(slot).removesuffix(' UTC')} {slot.row.label}" for slot in slots]
    return [f"Schedule (UTC): {', '.join(parts)}."] if slots else []


def slot_text(slot: Slot) -> str:
    """Such as ``22:24-01:04 UTC``."""
    start, end = clock([slot.start, slot.end]).tolist()
    return f"{start[-5:]}-{end[-5:]} UTC"


def _coordinates(night: Night) -> str:
    north, east = night.place.lat.deg, night.place.lon.deg
    latitude = f"{abs(north):.2f} {'N' if north >= 0 else 'S'}"
    return f"{latitude}, {abs(east):.2f} {'E' if east >= 0 else 'W'}"


def _site_facts(night: Night, rule: Rule) -> dict[str, str]:
    span = "none"
    if len(night.mjd):
        dusk, dawn = clock(night.mjd[[0, -1]]).tolist()
        span = f"{dusk} to {dawn[-5:]} UTC"
    sky, moon_hours = rule.sky, night.moon_is_up.sum() / 60
    return {
        "Site": _coordinates(night),
        "Astronomical night": span,
        "Moon": f"{night.moon_fraction:.0%} lit, up for {moon_hours:.1f} h",
        "Usable sky": f"above {sky.min_altitude:g} deg for {60 * sky.min_window:.0f} min or more",
        "Usable Moon": f"up to {sky.max_moon:.0%} lit, from {sky.min_moon_distance:g} deg away",
        "Trigger, watch": f"from {100 * rule.trigger_at:g}%, {100 * rule.watch_at:.2g}%",
    }


def _slot_of(row: Row, slots: Sequence[Slot]) -> Slot | None:
    return next((slot for slot in slots if slot.row is row), None)


def _recent(curve: LightCurveCollection) -> LightCurveCollection:
    return curve.select_bins(np.arange(curve.offsets[-1]) >= curve.offsets[-1] - BINS_SHOWN)


def _spectrum(
    row: Row, spectra: LightCurveCollection, curve: LightCurveCollection, ended_by: float
) -> LightCurveCollection | None:
    """The source's published indices through the time of ``curve``, if it has any."""
    if "photon_index_err" not in spectra.columns or not spectra.rows_of(row.designation):
        return None
    own = spectra[spectra.rows_of(row.designation)[:1]].ended_by(min(ended_by, 99_999))
    shown = own.is_detection() & np.isfinite(own.columns["photon_index_err"])
    shown &= own.columns["time"] >= curve.columns["time"][0]
    return own.select_bins(shown) if shown.any() else None


def _card(
    page: Page,
    row: Row,
    slots: Sequence[Slot],
    curve: LightCurveCollection,
    spectrum: LightCurveCollection | None,
    night: Night,
    rule: Rule,
) -> Section:
    name = row.label if f"{row.label} curve" not in page.plots else f"{row.label} ({row.rank:.0f})"
    days = curve.columns["bin_width"][-1]
    caption = f"{row.label} in {days:g}-day bins, with tonight's median, 68% and 90% bands."
    if spectrum is not None:
        caption += " Below, harder is up, and the dashed line is the usual index."
    plot = partial(plots.recent_curve, row, curve, spectrum, night.noon + 0.5)
    figures = [page.add_plot(f"{name} curve", plot, caption)]
    plot = partial(plots.altitudes, [row], slots, night, rule.sky)
    slot = _slot_of(row, slots)
    caption = f"{row.label} through the night." + (" The thick line is its slot." if slot else "")
    figures.append(page.add_plot(f"{name} altitude", plot, caption))
    short, long = wording.duration(row.hours_lo68), wording.duration(row.hours_hi68)
    facts = {"Flaring": percent(row.p_flaring), "LAT flux (1/cm2/s)": wording.last_bin(row)}
    if np.isfinite(row.p_trigger):
        hours = wording.duration(row.hours_to_5sigma)
        hours += "" if short == long else f" ({short} to {long})"
        facts = {
            "Flaring and detected": percent(row.p_trigger),
            "Detection": percent(row.p_vhe),
            **facts,
        }
        facts |= {"Above 100 GeV": f"{row.vhe_crab:.2g} Crab", "5 sigma takes (68% range)": hours}
        facts["Redshift"] = wording.redshift(row)
    facts["Window"] = f"{row.window_start[-5:]}-{row.window_end[-5:]} UTC"
    if slot:
        facts["Slot"] = slot_text(slot)
    assumed = "" if row.vhe_note in row.reason else f"for the VHE estimate: {row.vhe_note}"
    designation = f" ({row.name})" if row.name != row.label else ""
    return Section(
        title=f"{row.rank:.0f}. {row.label}{designation}",
        badge=row.verdict,
        text=[f"{text[0].upper()}{text[1:]}." for text in (row.reason, assumed) if text],
        facts=facts,
        plots=figures,
    )
