"""The detector beside its peers, and the scores on its evidence page."""

import contextlib
import importlib
import io
import sys
from functools import partial
from pathlib import Path

import numpy as np
from astropy.table import Table
from sklearn.metrics import pairwise_distances_argmin_min

import astro_blazar as ab
from astro_blazar.learning.scores import binary_scores
from astro_blazar.papers.som.experiment import Sample
from astro_blazar.papers.som.simulation import simulate
from astro_blazar.results import table_text
from astro_blazar_plugins.models.variability.som import SelfOrganisingMap

from . import harness

sys.path.append(str(Path(__file__).parents[1] / "tests"))
stars = importlib.import_module("variable_stars")

SIDE = 30


def estimators():
    import light_curve as lc
    import pyarrow as pa

    peer = lc.Extractor(
        *(lc.ReducedChi2(), lc.MedianAbsoluteDeviation(), lc.Roms(), lc.Eta()),
        *(lc.StandardDeviation(), lc.InterPercentileRange(), lc.ExcessVariance(), lc.Amplitude()),
    )
    short = harness.noise_curves(np.random.default_rng(0).integers(10, 21, 200_000))
    real = harness.crts()[np.arange(20_000) % len(harness.crts())]
    fields = {"t": "time", "m": "flux", "sigma": "flux_err"}
    options = {"sorted": True, "check": False, "n_jobs": 2, "arrow_fields": {f: f for f in fields}}
    for label, curves in {"200,000 short": short, "20,000 CRTS": real}.items():
        points = pa.StructArray.from_arrays([curves.columns[n] for n in fields.values()], fields)
        ours, theirs = harness.compare(
            f"Eight estimators, {label} curves",
            partial(ab.compute_features, curves, "variability"),
            "light-curve",
            partial(peer.many, pa.LargeListArray.from_arrays(curves.offsets, points), **options),
            runs=15,
        )
        shared = [ours["chi2"], ours["mad"], ours["roms"], 1 / ours["inverse_eta"]]
        np.testing.assert_allclose(np.transpose(shared), theirs[:, :4], rtol=1e-6)


def _som_peers():
    """Each peer's quickest way to train, with the amount of training that it is given."""
    with contextlib.redirect_stdout(io.StringIO()):
        import minisom
        import numbasom
        import xpysom

    def by_xpysom(X):
        som = xpysom.XPySom(SIDE, SIDE, X.shape[1], random_seed=0, xp=np)
        som.train(X.astype(np.float32), 20)
        return som.get_weights()

    def by_numbasom(X):
        with contextlib.redirect_stdout(io.StringIO()):
            return numbasom.SOM((SIDE, SIDE)).train(X, 60_000)

    def by_minisom(X):
        decay = {"sigma": SIDE / 3, "sigma_decay_function": "linear_decay_to_one"}
        som = minisom.MiniSom(SIDE, SIDE, X.shape[1], random_seed=0, **decay)
        som.train(X, 20_000, random_order=True)
        return som.get_weights()

    return {
        "XPySOM, 20 epochs": by_xpysom,
        "numbasom, 60,000 updates": by_numbasom,
        "MiniSom, 20,000 updates": by_minisom,
    }


def som(sizes=(6647,)):
    """Equal quality: we run the fewest passes that reach the peer's quantization error."""
    for size in sizes:
        curves = simulate(size, np.random.default_rng(0))
        sample = Sample.of(curves, curves.sources["variable"], 0)
        X = np.minimum(sample.inputs(), np.quantile(sample.inputs(), 0.99, axis=0))
        X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
        for name, train in _som_peers().items():
            error = pairwise_distances_argmin_min(X, train(X).reshape(SIDE**2, -1))[1].mean()
            maps = (SelfOrganisingMap(passes=n, clip=0, random_state=0) for n in (3, 5, 10, 20, 80))
            ours = next(
                m for m in maps if m.fit(X, sample.is_variable).quantization_error_ <= error
            )
            work = (
                f"SOM of {size:,} rows, {ours.passes} passes, "
                f"error {ours.quantization_error_:.4f} against {error:.4f}"
            )
            harness.compare(work, partial(ours.fit, X, sample.is_variable), name, partial(train, X))


def one_source():
    file = harness.data() / "optical-infrared" / "ztf" / "lc_dr19.csv"
    command = partial(harness.python, "-m", "astro_blazar", "detect", file)
    start = partial(harness.python, "-c", "import astro_blazar")
    harness.compare("detect on one source", command, "the import", start, runs=7)


def long_curve():
    random = np.random.default_rng(0)
    for points in (10_000, 100_000, 1_000_000):
        time = np.sort(random.uniform(55000, 58000, (1, points)))
        curve = stars.observed(time, stars.rr_lyrae(time, random), random)
        timing = harness.measure(partial(ab.detect, curve), 1)
        print(f"One curve of {points:,}: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB")


def _judged(curves):
    return ab.VariabilityDetector().fit(curves).predict(curves)


def stripe_82():
    """The sources with even numbers guided the simulations; those with odd ones did not."""
    folder = harness.data() / "optical-infrared" / "stripe82"
    truth, curves = Table.read(folder / "truth.csv"), ab.read(folder / "lightcurves.csv.gz")
    period = dict(zip(truth["name"], truth["period"].filled(np.nan), strict=True))
    is_star = np.isin(curves.names, truth["name"][truth["kind"] != "quasar"])
    half = np.array([int(name[1:]) % 2 for name in curves.names])
    for number, title in enumerate(("even", "odd")):
        alone, mixed = _judged(curves[is_star & (half == number)]), _judged(curves[half == number])
        for rows, pick in (("g", _g_band), ("objects", lambda result: result.tables["objects"])):
            table = pick(mixed)
            true_period = np.array([period[name] for name in table["name"]])
            star, p = np.isfinite(true_period), np.nan_to_num(np.asarray(table["p_agn"]))
            kept = [np.mean(p[~star] > np.quantile(p[star], 1 - share)) for share in (0.03, 0.01)]
            is_right = np.isclose(table["period"], true_period, rtol=1e-3)[star]
            print(
                f"{title}, {rows}, {np.sum(~star)} quasars and {star.sum()} RR Lyrae. Variable: RR "
                f"Lyrae {np.mean(pick(alone)['label'] == 'variable'):.1%} alone and "
                f"{np.mean(table['label'][star] == 'variable'):.1%} mixed, quasars "
                f"{np.mean(table['label'][~star] == 'variable'):.1%}. Quasars kept at 3% and 1%: "
                f"{kept[0]:.2%}, {kept[1]:.2%}. Called agn: quasars "
                f"{np.mean(table['kind'][~star] == 'agn'):.1%}, RR Lyrae "
                f"{np.mean(table['kind'][star] == 'agn'):.1%}. Periods: {is_right.mean():.0%} "
                f"right; {np.isfinite(table['period'][~star]).sum()} quasars have one."
            )


def _g_band(result):
    return result.table[result["band"] == "g"]


def crts():
    curves = harness.crts()
    truth = np.asarray(curves.sources["variable"]) > 0
    p = ab.VariabilityDetector().fit(curves).predict_proba(curves)[:, 1]
    for number, title in enumerate(("even", "odd")):
        print(f"No labels, {title} rows:", binary_scores(truth[number::2], p[number::2] > 0.5))
    variants = [({"features": "variability", "model": "som"}, True), ({"model": "som"}, True)]
    variants += [({}, True), ({"purity": 0.97}, True), ({}, False), ({"purity": 0.95}, False)]
    for options, labelled in variants:
        task = ab.VariabilityDetector(random_state=0, **options)
        how = {"repeats": 5 if labelled and not options else 1, "learn_from_labels": labelled}
        result = task.cross_validate(curves, "variable", **how)
        print(f"\n{task}, labels: {labelled}\n{table_text(result.scores())}", flush=True)


def simulated_kinds():
    random = np.random.default_rng(1)
    for cadence in stars.CADENCES:
        for population in stars.POPULATIONS:
            time = cadence(random, 100)
            kinds = _judged(stars.observed(time, population(time, random), random))["kind"]
            shares = {
                k or "constant": f"{np.mean(kinds == k):.1%}" for k in np.unique(kinds).tolist()
            }
            print(cadence.__name__, population.__name__, shares, flush=True)


def false_alarms():
    random = np.random.default_rng(1)
    for cadence in stars.CADENCES:
        time = cadence(random, 450)
        curves = stars.observed(time, 0.05 * (time > np.median(time)), random, error=0.01)
        print(f"A shared step, {cadence.__name__}:", _judged(curves).lead)
    for points in (12, 50, 250):
        time = np.sort(random.uniform(55000, 58000, (5000, points)))
        outliers = random.normal(0, 0.3, time.shape) * (random.random(time.shape) < 0.01)
        curves = stars.observed(time, outliers, random, understated=2)
        print(f"Constant sources of {points} points:", _judged(curves).lead)
    quasars = ab.read(harness.data() / "optical-infrared" / "wise_qso_meisner", band="W1")
    print("WISE quasars:", _judged(quasars).lead)


def lat_kinds():
    curves = ab.read(harness.lcr_folder("monthly"))
    print("LAT AGN in monthly bins:", _judged(curves).lead)
    print("In 3-day bins:", _judged(ab.read(harness.lcr_folder("3day"))).lead)


CASES = [estimators, som, one_source, long_curve]
SCORES = [stripe_82, crts, simulated_kinds, false_alarms, lat_kinds]
