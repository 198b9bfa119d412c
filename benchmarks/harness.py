"""Timing, memory, and the inputs that several cases share."""

import gc
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import astropy.units as u
import numpy as np
import psutil

import astro_blazar as ab

TEST_FROM = 58458
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@dataclass
class Timing:
    seconds: float
    megabytes: float
    """The peak of resident memory above what the process held before, children included."""
    value: object


def _timed(work):
    # As in timeit: the collector would slow a side that makes many objects by what else is loaded.
    gc.disable()
    start = time.perf_counter()
    try:
        value = work()
        return time.perf_counter() - start, value
    finally:
        gc.enable()


def measure(work, repeats=5):
    """The median of ``repeats`` runs. Memory is watched in the first."""
    me, done = psutil.Process(), threading.Event()

    def resident():
        return sum(each.memory_info().rss for each in (me, *me.children(recursive=True)))

    seen = [resident()]

    def watch():
        while not done.wait(0.02):
            with suppress(psutil.Error):
                seen.append(resident())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        first, value = _timed(work)
    finally:
        done.set()
        watcher.join()
    seconds = [first, *(_timed(work)[0] for _ in range(repeats - 1))]
    return Timing(float(np.median(seconds)), (max(seen) - seen[0]) / 2**20, value)


def compare(work, ours, peer_name, peer, runs=3):
    """Time two functions that do the same work, each ``runs`` times, and print the medians.

    They take turns, so that a drift in the machine's speed slows both alike.
    """
    (mine, theirs), later = (measure(ours, 1), measure(peer, 1)), []
    for _ in range(runs - 1):
        later.append([_timed(side)[0] for side in (ours, peer)])
    mine.seconds, theirs.seconds = np.median([[mine.seconds, theirs.seconds], *later], axis=0)
    print(
        f"{work}: {mine.seconds:.3g} s, {mine.megabytes:.0f} MB; "
        f"{peer_name} {theirs.seconds:.3g} s, {theirs.megabytes:.0f} MB; "
        f"ratio {theirs.seconds / mine.seconds:.3g}, as medians of {runs}",
        flush=True,
    )
    return mine.value, theirs.value


def python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def data():
    return Path(os.environ.get("ASTRO_BLAZAR_TEST_DATA") or sys.exit("set ASTRO_BLAZAR_TEST_DATA"))


@cache
def lcr_folder(cadence):
    with tarfile.open(data() / "lcr" / f"{cadence}.tar.xz") as archive:
        archive.extractall(SCRATCH, filter="data")
    return SCRATCH / cadence


@cache
def lcr_sample(cadence):
    curves = ab.read(lcr_folder(cadence))
    return curves[ab.paper_sample(curves)]


@cache
def crts():
    return ab.read(data() / "optical-infrared" / "crts_mantra")


def noise_curves(lengths, seed=0):
    """Magnitudes of these lengths, of which every tenth curve varies."""
    random = np.random.default_rng(seed)
    curve = np.repeat(np.arange(len(lengths)), lengths)
    time = 55000 + random.uniform(0.5, 1, len(curve)).cumsum() * 200
    time -= np.repeat(time[np.cumsum(lengths) - lengths] - 55000, lengths)
    time = 55000 + (time - 55000) * np.repeat(15 / np.asarray(lengths), lengths)
    error = random.uniform(0.02, 0.06, len(curve))
    flux = random.normal(17, error) + 0.2 * (curve % 10 == 0) * np.sin(time / 300 + curve)
    columns = {"time": time, "flux": flux, "flux_err": error}
    names = {"name": np.arange(len(lengths)).astype(str)}
    return ab.LightCurveCollection.from_arrays(columns, names, curve_index=curve, unit=u.mag)
