"""The citations, captions and glossary of the analyses."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from astropy.table import QTable

from astro_blazar.utils import plain_array

FLARES = (
    "Scargle, Norris, Jackson & Chiang 2013, ApJ 764, 167 (Bayesian blocks)",
    "Meyer, Scargle & Blandford 2019, ApJ 877, 39 (flares by the HOP algorithm)",
    "Abdo et al. 2010, ApJ 722, 520 (the flare profile)",
)
AMPLITUDE = (
    "Vaughan, Edelson, Warwick & Uttley 2003, MNRAS 345, 1271 (Fvar)",
    "Simonetti, Cordes & Heeschen 1985, ApJ 296, 46 (the structure function)",
    "Kelly, Bechtold & Siemiginowska 2009, ApJ 698, 895 (the damped random walk)",
    "Kozlowski 2017, A&A 597, A128 (the span that a damping time takes)",
)
FLUX_INDEX = ("Newey & West 1987, Econometrica 55, 703 (the error of the flux-index slope)",)
_TIMMER_KOENIG = "Timmer & Koenig 1995, A&A 300, 707 (simulated red noise)"
SIMULATION = (
    _TIMMER_KOENIG,
    "Emmanoulopoulos, McHardy & Papadakis 2013, MNRAS 433, 907 (with a flux distribution)",
)
SPECTRUM = (
    "Uttley, McHardy & Papadakis 2002, MNRAS 332, 231 (spectra by forward simulation)",
    "Max-Moerbeck et al. 2014, MNRAS 445, 437 (interpolation and taper; significance of lags)",
    _TIMMER_KOENIG,
)
PERIODS = (
    "Zechmeister & Kuerster 2009, A&A 496, 577 (the periodogram)",
    "Vaughan 2005, A&A 431, 391 (peaks against red noise)",
    _TIMMER_KOENIG,
)
LAGS = (
    "Edelson & Krolik 1988, ApJ 333, 646 (the discrete correlation)",
    "Welsh 1999, PASP 111, 1347 (the local correlation)",
    "Peterson et al. 1998, PASP 110, 660 (the interval of a lag)",
    SPECTRUM[1],
)

NAMES = ("name", "common_name", "band")
MANY_LIMITS = (
    "Fvar and the random walk use measurements alone. Where many bins are limits they describe "
    "the brighter states; wider bins mend that."
)

CAPTIONS = {
    "light curves": "The light curves on one time axis. Open points are weak, and arrows limits.",
    "flares": "The Bayesian blocks over the light curve, with each flare shaded.",
    "flare fits": "The fitted profiles of the brightest flares, with their rise and decay times.",
    "flare list": "Each flare's times, the level of its highest block, and its time scales.",
    "sources": "Each curve's number of flares, their share of its time, and its fastest change.",
    "blocks": "The Bayesian blocks, each with its mean flux weighted by the errors.",
    "amplitude": (
        "The rms change against lag, less the noise, beside that of the fitted random walk; the "
        "distribution of the values; and the photon index against flux where it is free."
    ),
    "structure function": "The rms change in each octave of lag, with the noise taken out.",
    "power spectrum": (
        "The power in bands of frequency. The line and shading are the median and 68% range of "
        "the model's simulations, which went through the same sampling and noise."
    ),
    "band powers": "The observed power in each band, the model's median, and the noise's part.",
    "periodogram": (
        "The Lomb-Scargle power, and below it the whitened power over the red-noise continuum. A "
        "peak above the dashed line is significant at 5% with all periods counted."
    ),
    "periodogram values": "The Lomb-Scargle power and the contrast with red noise, by period.",
    "correlation": (
        "The correlation at each lag, with the levels that unrelated red noise passes 5% of the "
        "time at one lag and at any."
    ),
    "correlation values": "The local (lccf) and discrete (dcf) correlation in each bin of lag.",
    "lags": "The lag of each band behind the first, with its 68% interval and significance.",
    "sample": "The distribution over the curves that have a value.",
}

GLOSSARY = {
    "peak_flux": "the level of the flare's highest block",
    "fluence": "the flux summed over the flare; for magnitudes, in days at the mean magnitude",
    "rise_time": "the time to brighten by a factor e; blank if it is not resolved",
    "decay_time": "the time to fade by a factor e; blank if it is not resolved",
    "doubling_time": "the shortest significant time to double or halve, from point to point",
    "doubling_mjd": "the time of the first of those two points",
    "doubling_ratio": "the flux of the second over that of the first",
    "complete": "false if the flare touches a gap or an end of the curve",
    "duty_cycle": "the share of the observed time spent in flares",
    "f_var": "the fractional variability: the scatter beyond the errors, over the mean flux",
    "f_var_ul": "the 95% upper limit on f_var, where the errors may explain the scatter",
    "p_constant": "the chance of this much scatter from the errors alone",
    "drw_tau": "the damping time of a damped random walk",
    "drw_sigma": "its standard deviation at long lags",
    "drw_note": "too short: it spans under ten damping times; too sparse: its steps are too long",
    "index_slope": "the change of photon index for a factor of ten in flux; negative is harder",
    "index_slope_plain": "the same by plain least squares, which correlated errors bias",
    "slope": "power falls as frequency^-slope; lo68 and hi68 end its 68% interval",
    "p_fit": "the share of simulations that the model fits worse than the data",
    "bend_frequency": "below this the spectrum flattens; blank unless that is significant at 1%",
    "highest_peak": "the period of the highest plain power, significant or not",
    "period_err": "the half width of the peak",
    "p_local": "the chance that red noise does as well at this one period or lag",
    "p_global": "the chance that red noise does as well at any period or lag",
    "p_period": "the chance that red noise gives as good a peak at any period",
    "p_sample": "the same, with the trials over all curves counted",
    "artefact": "a known period of the instrument or the calendar",
    "lag": "positive if the second curve follows the first",
    "max_lag": "the longest lag that was tried, either way",
}


def shown(table: QTable, columns: str) -> tuple[str, ...]:
    """The headline: the names, those of ``columns`` that hold anything, and any reasons."""

    def is_filled(values: Any) -> bool:
        return bool((values != "" if values.dtype.kind == "U" else ~np.isnan(values)).any())

    wanted = [name for name in (*columns.split(), "reason") if name in table.colnames]
    return (*NAMES, *(name for name in wanted if is_filled(plain_array(table[name]))))


def left_out(reasons: Iterable[str], where: str = "the column reason") -> list[str]:
    """A note on the curves of a sample that have no answer."""
    counts = Counter(map(bool, reasons))
    if not counts[True] or counts.total() == 1:
        return []
    return [f"No answer for {counts[True]:,} of {counts.total():,} curves: see {where}."]
