"""A replay as a proposal's tables and figures."""

from functools import partial

import astropy.units as u
import numpy as np
from astropy.table import QTable
from scipy.special import gammaincinv

from astro_blazar.observing.night import Nights, clock
from astro_blazar.results import Plot, Result, Section, provenance_of
from astro_blazar.results.identity import shown_name
from astro_blazar.tasks.triage import plots
from astro_blazar.tasks.triage.replay import CUTS, FACTORS, Replay, Triggers
from astro_blazar.tasks.triage.rule import Rule
from astro_blazar.tasks.triage.sources import Sources
from astro_blazar.tasks.triage.watchlist import Watchlist
from astro_blazar.tasks.triage.wording import assumed_band, counted, flux, listed
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array, ratio

DAYS_PER_YEAR = 365.25
_SOURCES_DRAWN = 15
_GLOSSARY = {
    "triggers_per_year": "flares that were observable and passed the rule, each counted once",
    "triggers_lo90": "with triggers_hi90, the 90% Poisson interval of that mean rate",
    "nights_per_year": "the nights on which the rule fired",
    "hours_per_year": "the time for 5 sigma in five cases of six, on the nights that are observed",
    "duty_cycle": "the share of usable nights on which the rule fired",
    "years": "the time for which the source had a forecast",
    "fewest_in_a_year": "with most_in_a_year, the triggers in the whole calendar years replayed",
}
_CAPTIONS = {
    "threshold": "Triggers and hours a year for the whole watchlist, against the flux threshold.",
    "cut": "Triggers and hours a year for the whole watchlist, against the least p_trigger.",
    "timeline": "The flares of the sources that trigger most often.",
    "flares": "Each flare, from its first triggered night to its last.",
    "years": "Triggers and hours in each calendar year, with the nights that were replayed.",
    "rules": "The totals with other cuts, and with each source's threshold multiplied.",
}


def proposal(
    replay: Replay,
    sources: Sources,
    nights: Nights,
    watchlist: Watchlist,
    rule: Rule,
    max_nights: int,
) -> Result:
    """Rates for each source, over the time for which it has forecasts, and their sums."""
    found = replay.triggers(rule.trigger_at, max_nights)
    fires, starts = found.fires, found.starts
    years = replay.has_forecast.sum(axis=1) / DAYS_PER_YEAR
    dates = clock(np.floor(nights.noon)).astype("U10")
    table = _by_source(replay, sources, found, years)
    tables = {
        "years": _by_year(found, dates),
        "rules": _by_rule(replay, years, rule, max_nights),
        "flares": _flares(replay, sources, found, dates),
    }
    count, rate = int(starts.sum()), float(np.nansum(table["triggers_per_year"]))
    # Each flare weighs by its source's years, of which the usual value serves for the interval.
    low, high = _interval(count) / (count / rate if count else max(years.max(), 1 / DAYS_PER_YEAR))
    whole = tables["years"]["triggers"][tables["years"]["nights_replayed"] >= 365]
    metrics = {
        "triggers_per_year": rate,
        "triggers_lo90": float(low),
        "triggers_hi90": float(high),
        "hours_per_year": float(np.nansum(table["hours_per_year"].value)),
        "duty_cycle": float(ratio(fires.any(axis=0).sum(), replay.usable_hours.any(axis=0).sum())),
        "nights": len(dates),
    }
    lead = (
        f"{rate:.1f} observable triggers a year (90% range {low:.1f} to {high:.1f}), which need "
        f"{metrics['hours_per_year']:.0f} hours a year."
    )
    if len(dates) < 365:
        lead = (
            f"{counted(count, 'observable trigger')} in {counted(len(dates), 'night')}, needing "
            f"{found.hours.sum():.1f} hours. The yearly rates below hold for this season alone."
        )
    is_hidden = (table["years"] > 0) & ~replay.usable_hours.any(axis=1)
    if is_hidden.any() and not replay.usable_hours.any():
        lead = "No triggers: no source can be observed from this site in these nights."
    elif len(whole) > 1:
        metrics |= {"fewest_in_a_year": int(whole.min()), "most_in_a_year": int(whole.max())}
        lead += f" Single years had {whole.min()} to {whole.max()}."
    if left_out := _left_out(table, sources, watchlist):
        lead += f" Incomplete: {counted(len(left_out), 'source')} could not be replayed."
    hidden = [shown_name(row) for row in table[is_hidden]]
    order = np.lexsort((table["name"], -np.nan_to_num(table["triggers_per_year"], nan=-1)))
    return Result(
        title=f"Triggers for {rule.telescope.name}, replayed from {dates[0]} to {dates[-1]}",
        lead=lead if years.any() else "No answer: no source has a forecast in these years.",
        table=table[order],
        tables=tables,
        metrics=metrics,
        notes=_notes(rule, max_nights, left_out, hidden) + _band_notes(sources),
        provenance=provenance_of(
            sources.curves, rule.references(), site=str(rule.site), assumptions=rule.notes()
        ),
        plots=_plots(tables["rules"], table[order], tables["flares"], watchlist, rule),
        sections=[Section(title="Other rules", plots=["threshold", "cut"])],
        captions=dict(_CAPTIONS),
        glossary=_GLOSSARY,
        headline_columns=[name for name in table.colnames if name != "flares"],
    )


def _interval(count: Ints | int) -> Floats:
    """The exact 90% interval of a Poisson mean (Gehrels 1986)."""
    return np.array([np.nan_to_num(gammaincinv(count, 0.05)), gammaincinv(count + 1, 0.95)])


def _names(sources: Sources) -> dict[str, Texts]:
    return {"name": sources.fact("given_name"), "common_name": sources.fact("common_name")}


def _styled(table: QTable, **styles: str) -> QTable:
    for name, style in styles.items():
        table[name].info.format = style
    return table


def _by_source(replay: Replay, sources: Sources, found: Triggers, years: Floats) -> QTable:
    fires = found.fires
    table, flares = QTable(_names(sources)), found.starts.sum(axis=1)
    years = np.where(np.isnan(sources.fact("ra")), 0, years)
    table["triggers_per_year"] = ratio(flares, years)
    table["triggers_lo90"], table["triggers_hi90"] = ratio(_interval(flares), years)
    table["nights_per_year"] = ratio(fires.sum(axis=1), years)
    table["hours_per_year"] = ratio(found.hours.sum(axis=1), years) * u.h
    table["duty_cycle"] = ratio(fires.sum(axis=1), np.count_nonzero(replay.usable_hours, axis=1))
    table["flares"], table["years"] = flares, years
    rates = dict.fromkeys(("triggers_per_year", "triggers_lo90", "triggers_hi90"), ".2f")
    return _styled(
        table, **rates, duty_cycle=".3f", nights_per_year=".1f", hours_per_year=".1f", years=".1f"
    )


def _by_year(found: Triggers, dates: Texts) -> QTable:
    year, which, count = np.unique(dates.astype("U4"), return_inverse=True, return_counts=True)
    table = QTable({"year": year.astype(int), "nights_replayed": count})
    table["triggers"] = np.bincount(which, found.starts.sum(axis=0)).astype(int)
    table["hours"] = np.bincount(which, found.hours.sum(axis=0)) * u.h
    return _styled(table, hours=".1f")


def _by_rule(replay: Replay, years: Floats, rule: Rule, max_nights: int) -> QTable:
    rules = {(cut, 1.0) for cut in CUTS} | {(rule.trigger_at, factor) for factor in FACTORS}
    rows = []
    for cut, factor in sorted(rules):
        found = replay.triggers(cut, max_nights, factor)
        sums = found.starts.sum(axis=1), found.hours.sum(axis=1)
        rows.append((cut, factor, *ratio(sums, years, 0).sum(axis=1)))
    names = "trigger_at", "threshold_factor", "triggers_per_year", "hours_per_year"
    table = QTable(rows=rows, names=names, units={"hours_per_year": u.h})
    return _styled(table, **dict(zip(names, ("g", "g", ".1f", ".0f"), strict=True)))


def _flares(replay: Replay, sources: Sources, found: Triggers, dates: Texts) -> QTable:
    fires, starts, hours = found
    source, night = np.nonzero(fires)
    first = np.flatnonzero(starts[fires])
    count = np.diff(first, append=len(night))
    table = QTable({key: names[source[first]] for key, names in _names(sources).items()})
    table["first_night"], table["last_night"] = dates[night[first]], dates[night[first + count - 1]]
    table["nights"] = count
    table["hours"] = np.add.reduceat(hours[fires], first) * u.h
    chance = replay.p_trigger[..., FACTORS.index(1)][fires].astype(float)
    table["p_trigger"] = np.maximum.reduceat(chance, first)
    return _styled(table[np.lexsort((table["name"], table["first_night"]))], hours=".1f")


def _left_out(table: QTable, sources: Sources, watchlist: Watchlist) -> dict[str, str]:
    causes = np.select(
        [~sources.is_photon_flux, np.isnan(sources.fact("ra"))],
        ["no photon flux", "no position"],
        "no VHE forecast in these years",
    )
    rows = np.flatnonzero(table["years"] == 0)
    return watchlist.missing() | {str(table["name"][row]): str(causes[row]) for row in rows}


def _notes(rule: Rule, max_nights: int, left_out: dict[str, str], hidden: list[str]) -> list[str]:
    high = "above both percentile 80 and twice the last year's level"
    if rule.threshold is not None:
        value, is_rank = rule.threshold.value, rule.threshold.unit == u.percent
        high = f"above percentile {value:g}" if is_rank else f"above {flux(value)}"
    notes = [
        f"The rule fires from a p_trigger of {rule.trigger_at:g}, for a flare {high} "
        f"unless the watchlist sets a threshold. It observes up to {counted(max_nights, 'night')} "
        "of each, and loses no time to weather."
    ]
    if hidden:
        notes.append(f"Never observable in these nights: {listed(hidden)}.")
    if left_out:
        notes.append(f"Left out: {listed([f'{n} ({why})' for n, why in left_out.items()])}.")
    return notes + rule.notes()[:1] if rule.is_assumed_telescope else notes


def _band_notes(sources: Sources) -> list[str]:
    stated = plain_array(sources.curves.source_columns().get("e_min", np.nan))
    names = sources.fact("given_name")[np.isnan(stated) & sources.is_photon_flux].tolist()
    return [assumed_band(names)] if names else []


def _plots(
    rules: QTable, table: QTable, flares: QTable, watchlist: Watchlist, rule: Rule
) -> dict[str, Plot]:
    def against(column: str, rows: Bools, scale: float, used: float, label: str) -> Plot:
        counts, hours = rules["triggers_per_year"][rows], rules["hours_per_year"][rows].value
        values = scale * np.asarray(rules[column][rows])
        return partial(plots.against_cut, values, np.asarray(counts), hours, used, label)

    scale, label = 1.0, "Threshold, as a multiple of each source's own"
    has_own = any(each.threshold is not None for each in watchlist.settings.values())
    if rule.threshold is not None and rule.threshold.unit != u.percent and not has_own:
        scale, label = rule.threshold.value, "Threshold (photons / cm2 / s)"
    same_cut, same_flux = rules["trigger_at"] == rule.trigger_at, rules["threshold_factor"] == 1
    found = {
        "threshold": against("threshold_factor", same_cut, scale, scale, label),
        "cut": against("trigger_at", same_flux, 1, rule.trigger_at, "Least p_trigger"),
    }
    if len(flares):
        shown = table[table["flares"] > 0][:_SOURCES_DRAWN]
        labels = [shown_name(row) for row in shown]
        place, flare = np.nonzero(np.asarray(shown["name"])[:, None] == np.asarray(flares["name"]))
        start, end = (
            (np.array(flares[name][flare], "datetime64[D]") - np.datetime64("1858-11-17")).astype(
                float
            )
            for name in ("first_night", "last_night")
        )
        found["timeline"] = partial(plots.flare_times, labels, place, start, end)
    return found
