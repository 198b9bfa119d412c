"""Files in the services' formats, and survey curves, all with made-up values."""

import io
import json

import astropy.units as u
import numpy as np
from astropy.table import Table

import astro_blazar as ab

MRK_421 = "4FGL J1104.4+3812"
FLUX = u.Unit("cm-2 s-1")


def lcr_json(flux=(2e-7,) * 8, *, error=2e-8, ts=None, limits=(), codes=(), days=3, first=1):
    """A reply of the LCR. The bins in ``limits`` are limits, and those in ``codes`` failed."""
    keys = ("ts", "flux", "flux_error", "flux_upper_limits", "fit_convergence", "bin_id")
    reply = {key: [] for key in keys}
    ts = (np.array(flux) / error) ** 2 if ts is None else ts
    each = zip(*np.broadcast_arrays(flux, error, ts), strict=True)
    for at, (value, sigma, score) in enumerate(each):
        met = int(239587201 + (first + at - 0.5) * days * 86400)
        reply["bin_id"].append(first + at)
        reply["ts"].append([met, 0.2 if at in limits else float(score)])
        reply["fit_convergence"].append([met, 102 if at in codes else 0])
        if at in limits:
            reply["flux_upper_limits"].append([met, value])
        else:
            reply["flux"].append([met, value])
            reply["flux_error"].append([met, value - sigma, value + sigma])
    return json.dumps(reply).encode()


def wandering_flux(size, seed=0):
    return 3e-7 * np.exp(0.5 * np.sin(np.arange(size) / 9) + rng(seed).normal(0, 0.15, size))


def rng(seed=0):
    return np.random.default_rng(seed)


def monitored_fits(flux, *, first_day=3000, days=1, is_ul=False):
    """A file of the Monitored Source List for Mrk 421."""
    start = 86400.0 * (first_day + days * np.arange(len(flux)))
    table = Table({"START": start, "STOP": start + 86400 * days})
    table["NAME"], table["RA"], table["DEC"] = "Mrk 421", 166.114, 38.209
    for band, share in {"100_300000": 1, "300_1000": 0.3, "1000_300000": 0.1}.items():
        table[f"FLUX_{band}"], table[f"ERROR_{band}"] = share * np.array(flux), share * 4e-8
        table[f"UL_{band}"] = is_ul
    table["TEST_STATISTIC"] = 80.0
    return fits_bytes(table)


def fits_bytes(table):
    stream = io.BytesIO()
    table.write(stream, format="fits")
    return stream.getvalue()


def curve_of(flux, error=0.1, *, time=None, unit=None, name="a", **columns):
    """A collection of one curve, by default a day apart."""
    flux = np.array(flux, dtype=float)
    time = 58000.0 + np.arange(len(flux)) if time is None else time
    bins = {"time": time, "flux": flux, "flux_err": np.broadcast_to(error, flux.shape), **columns}
    return ab.LightCurveCollection.from_arrays(bins, {"name": [name]}, unit=unit)


def survey_table(n_curves=300, n_points=30, *, share=0.2, understated=1, outliers=0, seed=0):
    """A long table of magnitudes, and which of its sources vary."""
    random, shape = rng(seed), (n_curves, n_points)
    time = np.sort(random.uniform(55000, 58000, shape))
    error = random.uniform(0.02, 0.05, shape) * random.uniform(0.5, 2, (n_curves, 1))
    noise = error * random.normal(size=shape) * np.where(random.random(shape) < outliers, 10, 1)
    varies = np.arange(n_curves) < share * n_curves
    wave = 0.4 * varies[:, None] * np.sin(time / 300 + random.uniform(0, 6, (n_curves, 1)))
    columns = {
        "name": np.repeat(np.arange(n_curves), n_points),
        "time": time.ravel(),
        "flux": (random.uniform(15, 20, (n_curves, 1)) + wave + noise).ravel(),
        "flux_err": error.ravel() / understated,
    }
    return Table(columns, units={"flux": "mag", "flux_err": "mag"}), varies


def survey(*args, **kwargs):
    table, varies = survey_table(*args, **kwargs)
    return ab.LightCurveCollection.from_table(table), varies


def assert_same_curves(left, right, names=("time", "flux", "flux_err", "is_ul", "flag")):
    assert left.unit == right.unit
    np.testing.assert_array_equal(left.offsets, right.offsets)
    for name in names:
        np.testing.assert_allclose(
            left.columns[name], right.columns[name], rtol=1e-11, err_msg=name
        )


def assert_same_tables(left, right):
    assert left.colnames == right.colnames
    for name in left.colnames:
        a, b = (np.asarray(getattr(t[name], "mjd", t[name])) for t in (left, right))
        if a.dtype.kind == "f":
            np.testing.assert_allclose(a, b, rtol=1e-6, atol=1e-20, err_msg=name)
        else:
            np.testing.assert_array_equal(a, b, err_msg=name)
