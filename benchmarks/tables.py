"""Reading a long CSV, beside astropy's C reader and pandas."""

import numpy as np
from astropy.table import Table

import astro_blazar as ab

from . import harness


def survey_csv(n_rows=1_000_000):
    """Sources of 200 rows in two bands."""
    random, row = np.random.default_rng(0), np.arange(n_rows)
    time = 58000 + row % 100 * 3 + random.random(n_rows)
    columns = (row, time, random.normal(17, 0.1, n_rows), random.uniform(0.01, 0.05, n_rows))
    with (path := harness.SCRATCH / "survey.csv").open("w") as file:
        file.write("name,band,mjd,mag,magerr\n")
        for n, mjd, mag, error in zip(*columns, strict=True):
            file.write(f"src{n // 200:06d},{'gr'[n // 100 % 2]},{mjd:.6f},{mag:.5f},{error:.5f}\n")
    return path


def long_csv():
    """The peers give a table. Ours also parts it into curves, and looks up their names."""
    import pandas as pd

    ab.read(survey_csv(1000))
    path = survey_csv()
    peers = {
        "astropy": lambda: Table.read(path, format="ascii.csv"),
        "pandas": lambda: pd.read_csv(path),
    }
    for name, peer in peers.items():
        work = "A CSV of a million rows"
        ours, theirs = harness.compare(work, lambda: ab.read(path), name, peer, runs=9)
        np.testing.assert_allclose(ours.columns["flux"], theirs["mag"])


CASES = [long_csv]
SCORES = []
