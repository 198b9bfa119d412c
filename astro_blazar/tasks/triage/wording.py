"""A night's decisions in plain words."""

import math
from collections.abc import Sequence

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.times import mjd_to_datetime
from astro_blazar.observing.night import Night
from astro_blazar.observing.sky import SkyRules
from astro_blazar.results.display import percent
from astro_blazar.tasks.triage.rows import Row
from astro_blazar.tasks.triage.rule import LIKELY
from astro_blazar.tasks.vhe.states import ASSUMED_BAND

#: A smaller change of the photon index is within what the running mean can tell.
HARDNESS_STEP = 0.1
NAMES_SHOWN = 5
_MOST_HOURS = 100
_ABOVE_USUAL = 1.1
_FLAGS = {
    "missing": "it has no value",
    "zero_error": "its error is zero",
    "not_converged": "its fit did not converge",
    "failed_limit": "its limit failed",
    "low_exposure": "its exposure is too low",
    "negative_ts": "its TS is negative",
    "index_at_limit": "its index is at the fit's limit",
    "error_too_small": "its error is too small for its TS",
    "publisher": "its publisher flagged it",
}


def flux(value: float) -> str:
    """Such as ``8.1e-7``."""
    return f"{value:.1e}".replace("e-0", "e-")


def counted(count: int, noun: str) -> str:
    """Such as ``1 source`` and ``2 sources``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def excluded(curves: LightCurveCollection, start: int, stop: int) -> str:
    """What was left out at the end of a curve, and why. It names the most significant bin."""
    columns = curves.columns
    ts = columns["ts"][start:stop].tolist() if "ts" in columns else [math.nan] * (stop - start)
    at = start + max(range(stop - start), key=lambda n: (ts[n] if ts[n] >= 25 else 0, n))
    details = [str(mjd_to_datetime(columns["time"][at]).date())]
    if columns["flux"][at] > 0:
        details.append(f"flux {flux(columns['flux'][at])}")
    if ts[at - start] > 0:
        details.append(f"TS {ts[at - start]:.0f}")
    flag = curves.flag_reasons[columns["flag"][at]]
    why = _FLAGS.get(flag, f"it is flagged {flag}")
    if stop - start == 1:
        return f"the newest bin ({', '.join(details)}) was excluded: {why}"
    return f"the newest {stop - start} bins were excluded, one ({', '.join(details)}) because {why}"


def wrong_quantity(quantity: str) -> str:
    """Why a curve that is not in photon flux has no forecast."""
    if quantity == "unitless":
        return "the file states no unit; if it holds photon fluxes, give the unit cm-2 s-1"
    return f"triage needs photon flux, and this curve holds {quantity.replace('_', ' ')}"


def assumed_band(names: Sequence[str]) -> str:
    """The note on curves that state no energy range."""
    return f"For {listed(names)}, {ASSUMED_BAND}; if it is another, give the energy range."


def veto(row: Row, night: Night, rules: SkyRules) -> str:
    """Why a source has no usable time."""
    if math.isnan(row.ra + row.dec):
        return "no position; name the file after the source, or add ra and dec columns"
    minutes = 60 * (row.dark_hours + row.moonlit_hours)
    if not len(night.mjd):
        why = "there is no astronomical night"
    elif not row.window_start:
        why = f"too low all night (zenith angle {row.min_zenith:.0f} deg at best)"
    elif minutes < 60 * rules.min_window:
        why = f"its window of {minutes:.0f} min is shorter than {60 * rules.min_window:.0f} min"
    elif night.moon_fraction > rules.max_moon:
        dark = f" but for {60 * row.dark_hours:.0f} min" if row.dark_hours else ""
        why = f"up only under a {night.moon_fraction:.0%} Moon{dark}"
    else:
        why = f"{row.moon_distance:.0f} deg from the Moon"
    later = f"next usable night {row.next_night}" if row.next_night else "never usable from here"
    return f"{why}; {later}"


def last_bin(row: Row) -> str:
    """The newest good flux, beside that of the last year."""
    if math.isnan(row.last_flux):
        return f"under {flux(row.last_flux_ul)}"
    if math.isnan(row.percentile):
        return f"{flux(row.last_flux)} (no detection)"
    return f"{flux(row.last_flux)} ({row.last_flux / row.usual_flux:.1f} times the usual)"


def state(row: Row) -> str:
    """Which way the flux is going."""
    if row.state == "quiet" and row.last_flux > _ABOVE_USUAL * row.usual_flux:
        # After a faint year, a source can stand out and still be quiet by its whole history.
        return "not clearly above its long-term mean"
    if row.state != "peak":
        return row.state
    # A bin that is no detection cannot show that the flux has held.
    return "high lately" if math.isnan(row.percentile) else "steady above its long-term mean"


def hardness(row: Row) -> str:
    """The recent photon index, beside the usual one."""
    change = row.recent_index - row.usual_index
    if math.isnan(change):
        usual = "" if math.isnan(row.photon_index) else f" (catalog index {row.photon_index:.2f})"
        return f"hardness not measured{usual}"
    words = "harder than" if change < 0 else "softer than"
    words = words if abs(change) >= HARDNESS_STEP else "as hard as"
    return f"{words} usual (index {row.recent_index:.2f} against {row.usual_index:.2f})"


def redshift(row: Row) -> str:
    """The redshift that the estimate rests on."""
    if row.redshift_basis == "lower limit":
        return f"z > {row.redshift:.3g} (taken as about {row.assumed_redshift:.2f})"
    if math.isnan(row.redshift):
        return f"z unknown (taken as about {row.assumed_redshift:.1f})"
    return f"z = {row.redshift:.3g}"


def duration(hours: float) -> str:
    """A time to detection, no more exactly than it is known."""
    if not hours <= _MOST_HOURS:
        return f"over {_MOST_HOURS} h"
    if hours < 1:
        return f"{max(60 * hours, 1):.0f} min"
    return f"{hours:.1f} h" if hours < 10 else f"{hours:.0f} h"


def reason(row: Row) -> str:
    """Why the source has its verdict, or no rank."""
    if row.problem:
        remarks = [f"no forecast: {row.problem}"]
        if row.last_flux > 0:
            remarks.append(f"the last flux was {flux(row.last_flux)}")
    elif row.veto:
        remarks = [f"veto: {row.veto}", f"flux {last_bin(row)}"]
    else:
        has_estimate = not math.isnan(row.p_trigger)
        needs = f", and 5 sigma takes {duration(row.hours_to_5sigma)}" if has_estimate else ""
        if row.hours_to_5sigma > row.usable_hours and row.hours_lo68 <= _MOST_HOURS:
            needs += f" ({duration(row.hours_lo68)} with luck)"
        remarks = [
            ", ".join(filter(None, [f"flux {last_bin(row)}", state(row), f"{row.age:.1f} d old"])),
            hardness(row),
            redshift(row) if has_estimate else f"no VHE estimate: {row.vhe_note}",
            f"zenith angle {row.min_zenith:.0f} deg at best",
            f"{row.usable_hours:.1f} h usable{needs}",
        ]
    if row.is_short and not row.problem:
        basis = "is unknown" if row.lacks_baseline else "rests on the catalog's mean"
        remarks.append(f"the curve is short, so the usual flux {basis}")
    if row.excluded:
        remarks.append(row.excluded)
    if row.failure and row.failure != row.problem:
        remarks.append(f"the download failed: {row.failure}")
    return "; ".join(remarks)


def with_chances(rows: Sequence[Row]) -> str:
    """Such as ``OP 313 (62%), BL Lac (31%)``."""
    return listed([f"{row.label} ({_chance(row)})" for row in rows])


def _chance(row: Row) -> str:
    if math.isnan(row.p_trigger):
        return "no VHE estimate"
    is_unjudged = row.lacks_baseline and row.verdict == "watch" and row.p_vhe >= LIKELY
    return "bright, with no baseline" if is_unjudged else percent(row.p_trigger)


def gaps(rows: Sequence[Row]) -> str:
    """What keeps the answer from being complete, or ""."""
    sources = counted(len(rows), "source")
    if failed := sum(bool(row.failure) for row in rows):
        return f"downloading or reading failed for {failed} of {sources}"
    if (blind := sum(bool(row.problem) for row in rows)) > len(rows) / 2:
        return f"there is no forecast for {blind} of {sources}"
    if (old := sum(row.is_old or bool(row.problem) for row in rows)) > len(rows) / 2:
        return f"there are no recent data for {old} of {sources}"
    if lost := sum(math.isnan(row.ra) and not row.problem for row in rows):
        return f"there is no position for {lost} of {sources}"
    return ""


def lead(rows: Sequence[Row], announced: Sequence[Row] = ()) -> str:
    """The first line. It says "Nothing tonight" only if every source was looked at.

    Triggers that were ``announced`` before are not raised again.
    """
    known = {row.designation for row in announced}
    triggers = [row for row in rows if row.verdict == "trigger" and row.designation not in known]
    watched, gap = [row for row in rows if row.verdict == "watch"], gaps(rows)
    if all(row.problem for row in rows):
        return f"No answer: {gap}."
    parts = [f"Trigger: {with_chances(triggers)}."] if triggers else []
    if gap:
        is_calm = not (triggers or announced or all(row.is_old or row.problem for row in rows))
        parts.append(f"Incomplete: {gap}{'; the rest raise no alert' if is_calm else ''}.")
    if announced:
        parts.append(
            f"{'' if parts else 'No new alert. '}Still flaring: {with_chances(announced)}."
        )
    if not parts:
        is_closed = not any(row.is_ranked for row in rows)
        parts.append(
            "Nothing tonight: no source can be observed." if is_closed else "Nothing tonight."
        )
    if watched:
        parts.append(f"Watch: {with_chances(watched)}.")
    return " ".join(parts)
