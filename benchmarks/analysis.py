"""The variability analysis beside its peers. Its scores are in `analysis_scores`."""

import astropy.units as u
import numpy as np

import astro_blazar as ab
from astro_blazar.stats.blocks import bayesian_blocks, hop_flares
from astro_blazar.stats.correlation import Correlator
from astro_blazar.stats.periodogram import Periodogram, lomb_scargle
from astro_blazar.stats.random_walk import fit_walk
from astro_blazar.tasks.analysis.points import Points

from . import analysis_scores, harness
from .analysis_scores import lat, optical_3c454, stripe82_quasars


def arrays(curves):
    """Each curve's measurements as (time, value, error)."""
    points = Points.measured(curves)
    parts = (np.split(x, points.offsets[1:-1]) for x in (points.time, points.value, points.error))
    return list(zip(*parts, strict=True))


def blocks_and_flares(every=20):
    from astropy import stats
    from lightcurves.lc import LightCurve

    curves = ab.read(sorted(harness.lcr_folder("3day").iterdir())[::every])
    curves = curves.select_bins(curves.is_measurement())
    each, (time, flux, error) = arrays(curves), np.hstack(arrays(curves))

    def ours():
        blocks = bayesian_blocks(flux, error, curves.offsets)
        hop_flares(blocks, np.add.reduceat(flux, curves.offsets[:-1]) / curves.lengths)
        return blocks.edges(time)[0]

    def by_astropy():
        return np.hstack([stats.bayesian_blocks(*one, fitness="measures")[:-1] for one in each])

    def by_lightcurves():
        for one in each:
            curve = LightCurve(*one)
            curve.get_bblocks()
            curve.find_hop("half", "add")

    work = f"Blocks of {len(curves)} LCR curves"
    np.testing.assert_array_equal(*harness.compare(work, ours, "astropy", by_astropy))
    flares = lambda: ab.find_flares(curves, fit=False)  # noqa: E731
    harness.compare("find_flares on them", flares, "lightcurves", by_lightcurves)


def random_walks(every=10):
    from celerite2 import GaussianProcess, terms
    from scipy.optimize import minimize

    curves = stripe82_quasars()[0][::every]
    points = Points.measured(curves)

    def one(time, value, error):
        process = GaussianProcess(terms.RealTerm(a=1, c=1))

        def cost(guess):
            process.kernel = terms.RealTerm(a=np.exp(2 * guess[1]), c=np.exp(-guess[0]))
            process.mean = guess[2]
            process.compute(time, yerr=error, check_sorted=False)
            return -process.log_likelihood(value)

        start = [np.log(300), np.log(value.std()), value.mean()]
        return minimize(cost, start, method="L-BFGS-B", bounds=[(1, 11), (-7, 3), (0, 40)]).x

    def theirs():
        return [one(*each) for each in arrays(curves)]

    def ours():
        return fit_walk(points.time, points.value, points.error, points.offsets)

    harness.compare(f"Random walks of {len(curves)} quasars", ours, "celerite2", theirs)
    everything = lambda: ab.measure_variability(curves)  # noqa: E731
    harness.compare("measure_variability on them", everything, "celerite2", theirs)


def correlations(until=56500):
    from gammapy.stats import discrete_correlation
    from pyzdcf import pyzdcf

    curves = [each.ended_by(until) for each in (lat("3day", "J2253.9+1609"), optical_3c454())]
    (t1, x1, e1), (t2, x2, e2) = (arrays(each)[0] for each in curves)
    edges = np.arange(t2[0] - t1[-1], t2[-1] - t1[0] + 3, 3)

    def ours():
        correlator = Correlator(t1, t2, edges)
        return correlator.discrete(x1[None], x2[None]), correlator.local(x1[None], x2[None])

    def by_gammapy():
        return discrete_correlation(x1, e1, x2, e2, t1 * u.day, t2 * u.day, 3 * u.day)

    for name, each in zip("ab", curves, strict=True):
        np.savetxt(harness.SCRATCH / name, np.transpose(arrays(each)[0]), delimiter=",")
    settings = {"autocf": False, "prefix": "ccf", "uniform_sampling": False, "minpts": 0}
    settings |= {"omit_zero_lags": False, "num_MC": 2, "lc1_name": "a", "lc2_name": "b"}

    def by_pyzdcf():
        folder = f"{harness.SCRATCH}/"
        return pyzdcf(folder, folder, intr=False, verbose=False, parameters=settings)

    work = f"3C 454.3 to MJD {until}, LAT against optical, {len(edges) - 1:,} lags"
    harness.compare(work, ours, "gammapy", by_gammapy)
    harness.compare(work, ours, "pyzdcf", by_pyzdcf)


def periodograms():
    import nifty_ls

    time, _, error = arrays(lat("3day", "J2253.9+1609"))[0]
    time = 3 * np.rint((time - time[0]) / 3)
    rows = np.random.default_rng(0).normal(0, error, (1000, len(time)))
    frequency = np.arange(4, 5000) / 30000
    grid = {"fmin": frequency[0], "fmax": frequency[-1], "Nf": len(frequency)}
    ours, theirs = harness.compare(
        "Periodograms of 1,000 binned curves",
        lambda: Periodogram(time, error**-2, frequency, 3.0).power(rows),
        "nifty-ls, batched",
        lambda: nifty_ls.lombscargle(time, rows, np.tile(error, (1000, 1)), **grid).power,
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    time = time + np.random.default_rng(0).uniform(-1, 1, len(time))
    harness.compare(
        "The same at uneven times",
        lambda: lomb_scargle(time, rows, error, frequency),
        "nifty-ls, batched",
        lambda: nifty_ls.lombscargle(time, rows, np.tile(error, (1000, 1)), **grid),
    )


def simulated_curves():
    from gammapy.stats import TimmerKonig_lightcurve_simulator as simulator

    like = analysis_scores.sample(np.random.default_rng(0), [1.2], "full", 2048)
    for method in ("timmer-koenig", "emmanoulopoulos"):
        harness.compare(
            f"1,000 curves of 2,048 points by {method}",
            lambda method=method: ab.simulate(like, 1000, 1.2, method=method),
            "gammapy's Timmer & Koenig",
            lambda: [simulator(lambda f: f**-1.2, 2048, 1 * u.day) for _ in range(1000)],
        )


CASES = [blocks_and_flares, random_walks, correlations, periodograms, simulated_curves]
SCORES = analysis_scores.SCORES
