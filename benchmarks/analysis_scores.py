"""Whether the analysis is right: on simulations that share no code with it, and on real curves."""

import warnings
from collections import Counter

import astropy.units as u
import numpy as np
from astropy.table import Table
from scipy.signal import lfilter

import astro_blazar as ab

from . import harness

#: Meyer, Scargle & Blandford 2019, to January 2018.
PUBLISHED_SLOPES = {
    "J1224.9+2122": 1.12,
    "J1229.0+0202": 1.09,
    "J1256.1-0547": 0.61,
    "J1512.8-0906": 1.00,
    "J2232.6+1143": 1.18,
    "J2253.9+1609": 1.15,
}
KINDS = ("binned", "seasons", "log-normal")
NULLS = (0.5, 1.0, 1.5, 2.0, 2.5, "walk")


def red_noise(random, slope, length):
    """A piece of a curve 16 times as long, or a damped random walk with a tau of ten steps."""
    white = random.standard_normal(16 * length)
    if slope == "walk":
        curve = lfilter([1], [1, -np.exp(-0.1)], white)
    else:
        frequency = np.fft.rfftfreq(len(white))
        curve = np.fft.irfft(np.fft.rfft(white) * np.r_[0, frequency[1:] ** (-slope / 2)])
    return (curve[-length:] - curve[-length:].mean()) / curve[-length:].std()


def observed(random, signals, kind):
    """Daily bins with a tenth lost, or four nights in ten of eight months a year."""
    columns, index = [], []
    for row, signal in enumerate(signals):
        day, luck = np.arange(len(signal)), random.random(len(signal))
        seen = {"full": luck < 1, "seasons": (day % 365 < 240) & (luck < 0.4)}.get(kind, luck < 0.9)
        jitter = random.uniform(-0.2, 0.2, len(day)) if kind == "seasons" else 0
        error = random.uniform(0.1, 0.2, len(day))
        flux = np.exp(0.7 * signal) if kind == "log-normal" else 10 + signal
        columns.append(np.array([58000 + day + jitter, random.normal(flux, error), error])[:, seen])
        index += [row] * seen.sum()
    return ab.LightCurveCollection.from_arrays(
        dict(zip(("time", "flux", "flux_err"), np.hstack(columns), strict=True)),
        {"name": np.arange(len(signals)).astype(str)},
        curve_index=index,
    )


def days(kind):
    return 1536 if kind == "seasons" else 512


def sample(random, slopes, kind, length=None):
    return observed(
        random, [red_noise(random, each, length or days(kind)) for each in slopes], kind
    )


def slope_coverage(count=100):
    random = np.random.default_rng(101)
    for kind in KINDS[:2]:
        truth = np.repeat(NULLS[:-1], count)
        fit = ab.fit_psd(sample(random, truth, kind), n_simulations=150)
        bias = (fit["slope"] - truth).reshape(-1, count).mean(axis=1)
        inside = ((fit["slope_lo68"] < truth) & (truth < fit["slope_hi68"])).reshape(-1, count)
        print(
            f"Slopes {NULLS[:-1]}, {kind}, {count} each: bias {bias.round(3)}, coverage "
            f"{inside.mean(axis=1)}, in all {inside.mean():.3f}; bends "
            f"{np.isfinite(fit['bend_frequency']).mean():.3f}; p_fit under 0.05 "
            f"{np.mean(fit['p_fit'] <= 0.05):.3f}"
        )


def distributions(count=50):
    random = np.random.default_rng(105)
    for kind in KINDS:
        found = ab.measure_variability(sample(random, [1.0, 1.5, 2.0, "walk"] * count, kind))
        print(f"Distributions, {kind}: {Counter(found['distribution'].tolist())}")
    noisy = [2 * red_noise(random, slope, 512) for slope in [1.0, 1.5, 2.0, "walk"] * count]
    curves = observed(random, noisy, "full")
    flux = random.normal(10 + np.ravel(noisy), 1)
    curves = curves.replace(
        columns={**curves.columns, "flux": flux, "flux_err": np.ones_like(flux)}
    )
    found = ab.measure_variability(curves)
    print(f"Distributions, normal with errors of 10%: {Counter(found['distribution'].tolist())}")


def _false_alarms(what, test, count):
    found = []
    for kind in KINDS:
        p = np.array(test(np.repeat(NULLS, count), kind)["p_global"])
        found.append(p.reshape(-1, count))
        print(f"{what}, {kind}, {len(p)}: {np.mean(p <= 0.05):.3f} and {np.mean(p <= 0.01):.3f}")
    every = np.hstack(found)
    print(f"  in all {np.mean(every <= 0.05):.4f} and {np.mean(every <= 0.01):.4f}")
    print(f"  at 5% for {NULLS}: {np.mean(every <= 0.05, axis=1).round(3)}")


def _slopes(texts):
    return [text if text == "walk" else float(text) for text in texts]


def false_periods(count=100):
    random = np.random.default_rng(102)

    def test(slopes, kind):
        return ab.find_periods(sample(random, _slopes(slopes), kind), n_simulations=299)

    _false_alarms("False periods at 5% and 1%", test, count)


def false_lags(count=50):
    random = np.random.default_rng(103)

    def test(slopes, kind):
        first, second = (sample(random, _slopes(slopes), kind) for _ in range(2))
        return ab.cross_correlate(first, second, n_simulations=199)

    _false_alarms("False lags at 5% and 1%", test, count)


def lag_coverage(count=50):
    random = np.random.default_rng(104)
    for kind in KINDS[:2]:
        signals = [red_noise(random, slope, days(kind) + 7) for slope in [1.5, 2.0] * (count // 2)]
        first = observed(random, [each[7:] for each in signals], kind)
        second = observed(random, [each[:-7] for each in signals], kind)
        found = ab.cross_correlate(first, second, n_simulations=19)
        lag, low, high = (found[name].value for name in ("lag", "lag_lo68", "lag_hi68"))
        inside = np.mean((low <= 7) & (high >= 7))
        print(f"A lag of 7 d, {kind}: {lag.mean():.2f} +- {lag.std():.2f}, coverage {inside:.2f}")


def lat(cadence, *positions):
    return ab.read([harness.lcr_folder(cadence) / f"4FGL+{each}.json" for each in positions])


def optical_3c454():
    """SMARTS R band."""
    with warnings.catch_warnings(action="ignore"):
        table = Table.read(harness.data() / "other-bands" / "smarts.fits.gz")
    is_own = np.hypot(table["ra"] - 343.49, table["dec"] - 16.148) < 0.05
    table = table[is_own & np.isclose(table["Freq"], 4.6875e14)]
    table = table[np.unique(table["MJD"], return_index=True)[1]]
    columns = {"time": table["MJD"], "flux": table["Flux"], "flux_err": table["Flux_err"]}
    return ab.LightCurveCollection.from_arrays(columns, {"name": ["R"]}, unit="erg cm-2 s-1")


def stripe82_quasars():
    """The g-band curves that MacLeod et al. fitted, and their deviation at long lags."""
    folder = harness.data() / "optical-infrared" / "stripe82"
    curves, truth = (
        ab.read(folder / "lightcurves.csv.gz", band="g"),
        Table.read(folder / "truth.csv"),
    )
    truth = truth[(truth["kind"] == "quasar") & (truth["log_tau_g"] > -9)]
    sigma = 10 ** truth["log_sigma_g"] * np.sqrt(10 ** truth["log_tau_g"] / 730)
    return curves[list(truth["name"])], np.array(sigma)


def published_values():
    slopes = ab.fit_psd(lat("3day", *PUBLISHED_SLOPES).ended_by(58150))
    for position, published in PUBLISHED_SLOPES.items():
        row = slopes[f"4FGL {position}"]
        ours = [round(float(row[n]), 2) for n in ("slope", "slope_lo68", "slope_hi68", "p_fit")]
        print(f"{row['common_name']}: slope, interval and p_fit {ours}; published {published}")
    periods = ab.find_periods(lat("weekly", "J2158.8-3013", "J1555.7+1111"), n_simulations=50_000)
    periods.table.pprint(max_width=-1)
    print(ab.cross_correlate(lat("3day", "J2253.9+1609"), optical_3c454()).lead)
    curves, sigma = stripe82_quasars()
    offset = np.log10(ab.measure_variability(curves)["drw_sigma"].to_value(u.mag) / sigma)
    print(
        f"Stripe 82, {np.isfinite(offset).sum():,} of {len(offset):,} quasars: sigma is off by "
        f"{np.nanmedian(offset):.4f} dex in the median, {np.nanmedian(np.abs(offset)):.4f} absolute"
    )


def archive_periods():
    """All sources, then the best again with ever more simulations, enough for the trials."""
    curves = ab.read(harness.lcr_folder("weekly"))
    found = ab.find_periods(curves, n_simulations=500)
    trials = np.count_nonzero(found["reason"] == "")
    marks = dict(Counter(found["artefact"][found["p_global"] <= 0.05].tolist()))
    print(f"{trials:,} of {len(curves):,} searched; at 5% alone, by artefact: {marks}", flush=True)
    for matches, most in ((0, 4000), (1, 50_000)):
        matched = np.rint(found["p_global"] * (found["n_simulations"] + 1)) - 1
        is_open = (matched <= matches) & (found["artefact"] == "")
        curves = curves[np.array(is_open)]
        found = ab.find_periods(curves, n_simulations=most)
        found.table["p_sample"] = 1 - (1 - found["p_global"]) ** trials
        found.table.pprint(max_width=-1, max_lines=-1)


SCORES = [
    slope_coverage,
    distributions,
    false_periods,
    false_lags,
    lag_coverage,
    published_values,
    archive_periods,
]
