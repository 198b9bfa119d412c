"""Every kind of work at the smallest size, the usual one and ten times that."""

from functools import partial

import numpy as np

import astro_blazar as ab
from astro_blazar.testing import example_curves

from . import harness


def _row(label, sizes, prepare):
    """``prepare(size)`` returns the work."""
    prepare(sizes[0])()
    timings = [harness.measure(prepare(size), 1) for size in sizes]
    cells = (
        f"{n:,}: {t.seconds:.2f} s, {t.megabytes:.0f} MB"
        for n, t in zip(sizes, timings, strict=True)
    )
    print(f"{label:28} {' | '.join(cells)}", flush=True)


def _survey(size, points=50):
    return harness.noise_curves(np.full(size, points))


def collections():
    def by_name(size):
        curves = example_curves(size)
        return lambda: [curves[f"Example {n % size}"] for n in range(100)]

    sizes = (1, 1000, 10_000)
    _row("100 lookups by name", sizes, by_name)
    _row("mask", sizes, lambda n: partial(example_curves(n).__getitem__, np.arange(n) % 2 == 0))
    _row("iteration", (1, 300, 3000), lambda n: partial(list, example_curves(n)))
    _row(
        "from_curves",
        (1, 300, 3000),
        lambda n: partial(ab.LightCurveCollection.from_curves, list(example_curves(n))),
    )
    for features in ("variability", "robust", "gp", "gamma", "history"):
        _row(
            features,
            sizes,
            lambda n, f=features: partial(ab.compute_features, example_curves(n), f),
        )

    def lopsided(size):
        return partial(ab.compute_features, harness.noise_curves([size, *[12] * 50_000]), "robust")

    _row("one long curve among short", (12, 100_000, 1_000_000), lopsided)


def readers():
    def written(format, size):
        table, path = _survey(size).to_table(), harness.SCRATCH / "curves.dat"
        table["time"] = table["time"].mjd
        table["name", "time", "flux", "flux_err"].write(path, format=format, overwrite=True)
        return partial(ab.read, path)

    for format in ("ascii.csv", "ascii.ecsv", "fits", "votable", "parquet"):
        _row(f"read {format}", (1, 1000, 10_000), partial(written, format))


def writers():
    detector = ab.VariabilityDetector(random_state=0).fit(_survey(300))
    results = {size: detector.predict(_survey(size, 12)) for size in (1, 5000, 50_000)}
    for suffix in ("ecsv", "csv", "json", "fits", "vot", "md", "tex", "mrt", "html", "pdf", "png"):
        path = harness.SCRATCH / f"report.{suffix}"
        _row(f"write {suffix}", list(results), lambda n, path=path: partial(results[n].write, path))


def tasks():
    calls = {
        "rebin": lambda curves: curves.rebin(30),
        "forecast": ab.forecast,
        "vhe_flux": ab.vhe_flux,
        "triage": partial(ab.triage, as_of="2023-01-01"),
        "find_flares": ab.find_flares,
        "measure_variability": ab.measure_variability,
        "fit_psd": ab.fit_psd,
        "find_periods": ab.find_periods,
    }
    for label, call in calls.items():
        _row(label, (1, 10, 100), lambda n, call=call: partial(call, example_curves(n, 1000)))


def commands():
    def command(make, words, size):
        make(size).save(path := harness.SCRATCH / "input.npz")
        return partial(harness.python, "-m", "astro_blazar", words[0], path, *words[1:])

    def lat(size):
        return example_curves(size, 1000)

    _row("forecast", (1, 300, 3000), partial(command, lat, ["forecast"]))
    _row("backtest", (1, 100, 1000), partial(command, lat, ["backtest"]))
    _row("triage", (1, 100, 1000), partial(command, lat, ["triage", "--as-of", "2023-01-01"]))
    for words in (["watch"], ["vhe", "--at", "2023-01-01"]):
        _row(words[0], (1, 100, 1000), partial(command, lat, words))
    _row("plan", (1, 10, 100), partial(command, lat, ["plan"]))
    _row("analyze", (1, 10, 100), partial(command, lat, ["analyze"]))
    _row("detect", (1, 3000, 30_000), partial(command, _survey, ["detect"]))
    monthly = partial(example_curves, n_bins=48, cadence=30.4)
    _row("classify, with a fit", (1, 1000, 10_000), partial(command, monthly, ["classify"]))


CASES = [collections, readers, writers, tasks, commands]
