"""The cross-correlation of two unevenly sampled curves, its lag and its significance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.stats.sampling import batch_sizes
from astro_blazar.stats.significance import RedNoise, p_value, simulate_until_plain, standardised
from astro_blazar.utils import Floats, Ints, ratio

MIN_PAIRS = 10
_FIRST_LOOK = 200
_RESAMPLES = 200
#: The lag is the centroid of this top share of the correlation's range, or of less: so many times
#: its noise from bin to bin.
_TOP_SHARE, _TOP_NOISES, _LEAST_FOR_NOISE = 0.1, 6, 5
_MEDIAN_SECOND_DIFFERENCE = 0.6745 * np.sqrt(6)


class Correlator:
    """Sums over the pairs of points in each bin of lag, ``second_time - first_time``.

    The partners of a point in one bin are consecutive, so running sums give the exact totals
    with no list of pairs. Values come as rows, a curve each, and one of the two has just one row.
    """

    def __init__(self, first_time: Floats, second_time: Floats, edges: Floats) -> None:
        # Point j of the second curve pairs in bin k with the points from ends[k + 1, j] to
        # ends[k, j] of the first.
        self._ends = np.searchsorted(first_time, second_time - edges[:, None], side="right")
        self._starts = np.searchsorted(second_time, first_time + edges[:, None], side="left")
        self._first_uses = np.diff(self._starts, axis=0).astype(float).T
        self._second_uses = -np.diff(self._ends, axis=0).astype(float).T
        self.pairs = self._second_uses.sum(axis=0)
        total = (second_time - first_time[0]) @ self._second_uses
        total -= (first_time - first_time[0]) @ self._first_uses
        self.lag = np.where(self.pairs > 0, ratio(total, self.pairs), (edges[1:] + edges[:-1]) / 2)
        """The mean lag of each bin's pairs."""

    def _products(self, first: Floats, second: Floats) -> Floats:
        """The sum of ``first * second``, with ``first`` as one or more stacks of rows."""
        running = np.zeros((first.shape[-1] + 1, *first.shape[:-1]), dtype=first.dtype)
        np.cumsum(np.moveaxis(first, -1, 0), axis=0, out=running[1:])
        second = np.ascontiguousarray(np.moveaxis(second, -1, 0))
        below = [np.einsum("j...,j...->...", running.take(end, 0), second) for end in self._ends]
        return np.moveaxis(-np.diff(below, axis=0), 0, -1)

    def _cross(self, x: Floats, y: Floats) -> Floats:
        """The sum of ``x * y``, of which one is a single row."""
        if len(x) == 1:
            return np.asarray(y @ -np.diff(np.r_[0, x[0].cumsum()][self._ends], axis=0).T)
        return np.asarray(x @ np.diff(np.r_[0, y[0].cumsum()][self._starts], axis=0).T)

    def discrete(self, first: Floats, second: Floats) -> Floats:
        """The discrete correlation of Edelson & Krolik 1988, by each whole curve's variance."""
        return ratio(self._cross(standardised(first), standardised(second)), self.pairs)

    def local(self, first: Floats, second: Floats) -> Floats:
        """The local correlation of Welsh 1999: Pearson's r of each bin's own pairs."""
        x, y = standardised(first), standardised(second)
        of_first = x @ self._first_uses, x**2 @ self._first_uses
        of_second = y @ self._second_uses, y**2 @ self._second_uses
        return _pearson(self.pairs, *of_first, *of_second, self._cross(x, y))

    def weighted(self, first: Floats, second: Floats, first_n: Floats, second_n: Floats) -> Floats:
        """`local`, with each point counted a given number of times."""
        x, y = standardised(first), standardised(second)
        left = np.array([first_n, first_n * x, first_n * x * x, first_n, first_n, first_n * x])
        right = np.array([*[second_n] * 3, second_n * y, second_n * y * y, second_n * y])
        return _pearson(*self._products(left, right))


def _pearson(n: Floats, x: Floats, xx: Floats, y: Floats, yy: Floats, xy: Floats) -> Floats:
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    known = (n >= MIN_PAIRS) & (np.minimum(spread_x, spread_y) > 1e-6 * n * n)
    return np.asarray((n * xy - x * y) / np.sqrt(np.where(known, spread_x * spread_y, np.nan)))


@dataclass(frozen=True)
class LagSearch:
    """The most significant positive correlation, and the correlation at every lag."""

    lag: Floats
    """With the ends of its 68% interval, which is open if the peak is at the last lag."""
    peak: float
    p_local: float
    p_global: float
    n_simulations: int
    max_lag: float
    lags: Floats
    pairs: Floats
    local: Floats
    discrete: Floats
    local_level: Floats
    """The correlation that unrelated curves pass 5% of the time at one lag."""
    global_level: Floats
    """The correlation that they pass 5% of the time at any."""


def search_lags(
    first: tuple[Floats, Floats, Floats],
    second: tuple[Floats, Floats, Floats],
    edges: Floats,
    n_simulations: int,
    random: np.random.Generator,
    handicap: Floats | float = 0.0,
) -> LagSearch:
    """Correlate two curves, each as (time, value, error), in bins of lag with these ``edges``.

    The significance is from unrelated red noise (Max-Moerbeck et al. 2014b). One real curve is
    paired with simulations of the other, each way round, so that only one spectrum at a time
    need be right. Lags with little overlap scatter more, so each is scored in units of its own
    scatter, less its ``handicap``.
    """
    correlator = Correlator(first[0], second[0], edges)
    local = correlator.local(first[1][None], second[1][None])
    if np.isnan(local).all():
        raise InputError(f"no lag has the {MIN_PAIRS} pairs of points that a correlation takes")
    nulls = [RedNoise(time, value, random) for time, value, _ in (first, second)]
    is_known, widths = np.isfinite(local[0]), np.diff(edges)

    def unrelated(count: int) -> Floats:
        found = []
        for size in batch_sizes(count, (len(first[0]) + len(second[0])) // 4):
            found.append(correlator.local(first[1][None], nulls[1].draw(size - size // 2)))
            if size > 1:
                found.append(correlator.local(nulls[0].draw(size // 2), second[1][None]))
        return _fisher(np.vstack(found))

    def scores(fisher: Floats, spread: Floats) -> Floats:
        highest = (fisher / spread - handicap)[:, is_known].max(axis=1)
        return np.column_stack([highest, fisher[:, best]])

    def centroids(correlations: Floats) -> tuple[Floats, Floats, Ints]:
        return _centroids(
            correlations, _fisher(correlations) / scatter - handicap, correlator.lag, widths
        )

    simulated = unrelated(min(_FIRST_LOOK, n_simulations))
    scatter = np.where(is_known, np.sqrt(np.mean(simulated**2, axis=0)) + 1e-9, np.nan)
    best = int(np.nanargmax(_fisher(local) / scatter - handicap))
    observed = scores(_fisher(local), scatter)[0]
    # The data have no part in the scatter that judges them, so no simulation may have either.
    others = np.sqrt((len(simulated) * scatter**2 - simulated**2) / (len(simulated) - 1))
    found = simulate_until_plain(
        observed[0],
        scores(simulated, others),
        lambda count: scores(unrelated(count), scatter),
        n_simulations,
    )

    lag, peak, top = centroids(local)
    resampled = centroids(_resampled(correlator, first, second, random))
    low, high = np.nanpercentile(np.append(resampled[0], lag), [15.87, 84.13])
    # Resampling cannot show what is lost by binning more coarsely than the sampling allows.
    if (blur := np.sqrt(max(widths[top[0]] ** 2 - widths.min() ** 2, 0) / 12)) > widths.min() / 100:
        low, high = lag[0] - np.hypot(lag[0] - low, blur), lag[0] + np.hypot(high - lag[0], blur)
    ends = np.flatnonzero(is_known)[[0, -1]]
    if ends[0] < ends[1]:
        low, high = -np.inf if top[0] == ends[0] else low, np.inf if top[0] == ends[1] else high
    return LagSearch(
        lag=np.array([lag[0], min(low, lag[0]), max(high, lag[0])]).round(10) + 0,
        peak=float(peak[0]),
        p_local=p_value(observed[1], found[:, 1]),
        p_global=p_value(observed[0], found[:, 0]),
        n_simulations=len(found),
        max_lag=float(edges[-2:].mean()),
        lags=correlator.lag,
        pairs=correlator.pairs,
        local=local[0],
        discrete=correlator.discrete(first[1][None], second[1][None])[0],
        local_level=np.tanh(1.645 * scatter),
        global_level=np.tanh((np.quantile(found[:, 0], 0.95) + handicap) * scatter),
    )


def _fisher(correlation: Floats) -> Floats:
    return np.asarray(np.arctanh(np.nan_to_num(correlation).clip(-0.9999, 0.9999)))


def _centroids(
    local: Floats, score: Floats, lags: Floats, widths: Floats
) -> tuple[Floats, Floats, Ints]:
    """For each row, the centroid, the height and the top bin of the peak with the best score."""
    (centre, height), top = np.full((2, len(local)), np.nan), np.full(len(local), -1)
    for row, values in enumerate(local):
        known = np.isfinite(values + score[row])
        if not known.any():
            continue
        values, best = values[known], np.argmax(score[row, known])
        depth = _TOP_SHARE * max(values[best] - min(values.min(), 0), 1e-6)
        # The stretch about the best lag in which the correlation stays near its top.
        stretch = np.cumsum(values < values[best] - 2 * depth)
        inside = (stretch == stretch[best]) & (values >= values[best] - 2 * depth)
        top[row] = np.flatnonzero(known)[inside][values[inside].argmax()]
        height[row] = values[inside].max()
        if inside.sum() >= _LEAST_FOR_NOISE:
            # A smooth peak needs no wide centroid, which its flanks would pull aside.
            noise = np.median(np.abs(np.diff(values[inside], 2))) / _MEDIAN_SECOND_DIFFERENCE
            depth = min(depth, max(_TOP_NOISES * noise, 1e-9))
        weight = inside * widths[known] * np.maximum(values - (height[row] - depth), 0)
        centre[row] = np.average(lags[known], weights=weight)
    return centre, height, top


def _resampled(
    correlator: Correlator,
    first: tuple[Floats, Floats, Floats],
    second: tuple[Floats, Floats, Floats],
    random: np.random.Generator,
) -> Floats:
    """The correlations of random subsets, with errors added again (Peterson et al. 1998)."""
    found = []
    for size in batch_sizes(_RESAMPLES, 4 * (len(first[0]) + len(second[0]))):
        values, counts = [], []
        for _, value, error in (first, second):
            drawn = value + error * random.standard_normal((size, len(value)))
            values.append(standardised(drawn).astype(np.float32))
            counts.append((random.random(drawn.shape) > np.exp(-1)).astype(np.float32))
        found.append(correlator.weighted(values[0], values[1], counts[0], counts[1]))
    return np.vstack(found)
