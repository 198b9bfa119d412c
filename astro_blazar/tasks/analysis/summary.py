"""What `analyze` says first: its findings in a sentence, and what it assumed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from astropy.table import QTable

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import format_date
from astro_blazar.tasks.analysis import rows
from astro_blazar.tasks.analysis.bands import MAX_PANELS
from astro_blazar.tasks.analysis.inputs import Input, is_placed
from astro_blazar.tasks.analysis.lags import lag_in_words
from astro_blazar.tasks.analysis.spectra import POOR_FIT, slope_in_words

_LAGS_SHOWN = 3


def grouping(given: Sequence[Input], is_one: bool, is_page: bool) -> list[str]:
    """What was assumed about which curves belong together."""
    if not is_page:
        why = f"over {MAX_PANELS} curves" if is_one else "of different sources"
        return [f"The inputs are {why}, so no lags were sought."]
    unnamed = [
        str(each.curves.names[0]) for each in given if each.is_anonymous and not is_placed(each)
    ]
    if len(given) == 1 or not unnamed:
        return []
    return [f"Taken as the same source, since they name none: {', '.join(unnamed)}."]


def headline(table: QTable) -> str:
    """The best period is shown only where one is significant, and each figure with its caveat."""
    has_period = (table["p_period"] <= rows.SIGNIFICANT).any()
    periods = "period p_period artefact" if has_period else "p_period"
    amplitude, slope = "f_var f_var_err f_var_ul", "slope slope_lo68 slope_hi68"
    return f"n_flares {amplitude} drw_tau drw_note {slope} bend_frequency {periods}"


def lead(table: QTable, lags: QTable | None) -> str:
    """The first band's findings, and the lags of the others."""
    row, parts = table[0], []
    if np.isfinite(row["duty_cycle"]):
        parts.append(rows.counted(row["n_flares"], "flare"))
    if np.isfinite(row["f_var_ul"]):
        parts.append("no variability beyond the errors")
    elif np.isfinite(row["f_var"]):
        parts.append(f"Fvar {row['f_var']:.2f}")
    if np.isfinite(row["slope"]):
        doubt = " (a poor fit)" if row["p_fit"] <= POOR_FIT else ""
        parts.append(f"a power-spectrum {slope_in_words(row)}{doubt}")
    if row["p_period"] <= rows.SIGNIFICANT and not row["artefact"]:
        parts.append(f"a period of {rows.rounded(row['period'])} d (p = {row['p_period']:.2g})")
    elif np.isfinite(row["p_period"]):
        parts.append("no period of its own")
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
    if lags is None:
        return f"The curve has {listed}." if parts else f"Nothing can be measured: {row['reason']}."
    correlated = [
        lag_in_words(each, "it", each["second"])
        for each in lags[lags["p_global"] <= rows.SIGNIFICANT]
    ]
    if len(correlated) > _LAGS_SHOWN:
        correlated = [f"{len(correlated)} other bands are correlated with it, as the lags show"]
    ending = ", ".join(correlated) or "no other band is shown to follow it"
    if (lags["reason"] != "").all():
        ending = "no lag can be measured"
    return f"The {row['band']} curve has {listed or 'too few points'}; {ending}."


def extent(curve: LightCurveCollection) -> str:
    """How many points a curve has, and when."""
    time = curve.columns["time"][curve.is_good()]
    if not len(time):
        return "no good bins"
    measured = int(curve.is_measurement().sum())
    counts = (
        f"{rows.counted(measured, 'measurement')} and {rows.counted(len(time) - measured, 'limit')}"
    )
    return f"{counts}, MJD {format_date(time[0])} to {format_date(time[-1])}"
