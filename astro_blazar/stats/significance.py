"""P-values from simulations, and the red noise that is simulated."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from astro_blazar.simulation.red_noise import TimmerKoenig, in_order_of
from astro_blazar.stats.band_powers import NOISE, BandPowers
from astro_blazar.stats.sampling import Grid, batch_sizes
from astro_blazar.utils import Floats, ratio, row_dot

#: Simulation stops once this many have beaten the data: the p-value is then known to 15%.
ENOUGH_EXCEEDING = 50
#: Akaike's criterion for the two parameters of a bend.
_BEND_GAIN = 4.0
#: The last is as good as no stretch.
_STRETCH_WIDTHS = np.array([0.7, 1, 1.5, 2.5, 4, 8, 100])
_AVERAGES = 50


def p_value(observed: float, simulated: Floats) -> float:
    """The chance of a value this high, never below ``1 / (n + 1)`` (Davison & Hinkley 1997)."""
    return float((1 + np.count_nonzero(simulated >= observed)) / (1 + len(simulated)))


def p_with_trials(p: Floats, trials: int | Floats) -> Floats:
    """The chance that the best of so many independent trials is as good (Sidak 1967)."""
    return np.asarray(1 - (1 - p) ** trials)


def simulate_until_plain(
    observed: float, found: Floats, more: Callable[[int], Floats], most: int
) -> Floats:
    """Add rows to ``found`` until enough first columns exceed ``observed``, or there are ``most``.

    Stopping so leaves small p-values as they are (Besag & Clifford 1991).
    """
    while len(found) < most and np.count_nonzero(found[:, 0] >= observed) < ENOUGH_EXCEEDING:
        found = np.vstack([found, more(min(len(found) // 2 + 1, most - len(found)))])
    return found


class RedNoise:
    """Curves with the times, smooth spectrum and skew of a real one, and nothing else of it.

    The curve is taken to be Gaussian noise, stretched at its bright end if it flares. The noise's
    spectrum is a power law, bent if that fits better, plus white noise. The white noise is fitted
    too, so that wrong error bars do not matter.
    """

    def __init__(self, time: Floats, value: Floats, random: np.random.Generator) -> None:
        self.grid, self._random = Grid.of(time), random
        self._value = standardised(value)
        self._low, self._width = _stretch_of(self._value)
        self._unstretched = np.arcsinh((self._value - self._low) / self._width)
        self.gaussian = standardised(self._unstretched)
        """The curve with the stretch undone, at a variance of one."""

        white = np.diff(self.gaussian).std() / 2
        bands = BandPowers(self.grid, self.gaussian, np.full(len(value), white), 3.0, random)
        model, chi2 = bands.fit_power_law(bands.observed[None])
        bent, bent_chi2 = bands.fit_bend(bands.observed[None], model)
        self._model = bent[0] if chi2[0] - bent_chi2[0] > _BEND_GAIN else model[0]
        self.white = np.float32(white / bands.scale * np.exp(self._model[NOISE] / 2))
        self._bands, self._generator = bands, TimmerKoenig(self.grid.cells)
        self._density = bands.density(self._model, self._generator.frequency)

    def signal_share(self, frequency: Floats) -> Floats:
        """The share of the power that is not white, at frequencies per unit of time."""
        signal = self._bands.density(self._model, frequency * self.grid.width)
        white = 2 * self.white**2 * self.grid.length / len(self._value)
        return np.asarray(signal / (signal + white))

    def draw_gaussian(self, count: int) -> Floats:
        """``count`` curves like `gaussian`, as rows."""
        sizes = batch_sizes(count, 2 * self.grid.length)
        signal = np.vstack([self._generator.draw(self._density, n, self._random) for n in sizes])
        return signal + self.white * self._random.standard_normal(signal.shape, dtype=np.float32)

    def draw(self, count: int) -> Floats:
        """``count`` curves like the real one, as rows, each with a scale of its own."""
        if self._has_outliers:
            return np.asarray(in_order_of(self.draw_gaussian(count), np.sort(self._value)))
        return self._stretched(count)

    def _stretched(self, count: int) -> Floats:
        spread, mean = self._unstretched.std(), self._unstretched.mean()
        return np.sinh(standardised(self.draw_gaussian(count)) * float(spread) + float(mean))

    @cached_property
    def _has_outliers(self) -> bool:
        """Whether the stretch falls short, so that draws must take the real values.

        Those are not taken always: the histogram of steep noise is mostly chance, and forcing it
        on other curves weakens their correlations.
        """
        kurtosis = np.mean(np.square(standardised(self._stretched(40)) ** 2), axis=1)
        return bool(np.mean(self._value**4) > np.quantile(kurtosis, 0.95))


def standardised(values: Floats) -> Floats:
    """Each row at a mean of zero and a variance of one."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(centred / centred.std(axis=-1, keepdims=True))


def _stretch_of(value: Floats) -> tuple[float, float]:
    """The ``low`` and ``width`` for which ``asinh((value - low) / width)`` is most Gaussian.

    The likelihood is that of the steps between points, as in Box & Cox 1964, since the histogram
    of red noise says little. Measurement noise can hide the stretch, so it is sought in averages
    of neighbouring points too.
    """
    low, middle = np.quantile(value, [0.1, 0.5])
    widths = max(middle - low, 0.05) * _STRETCH_WIDTHS
    run = max(len(value) // _AVERAGES, 1)
    averages = value[: len(value) // run * run].reshape(-1, run).mean(axis=1)
    best = min(_stretch_costs(each - low, widths[:, None]).argmin() for each in (value, averages))
    return float(low), float(widths[best])


def _stretch_costs(height: Floats, widths: Floats) -> Floats:
    curves = np.arcsinh(height / widths)
    curves -= curves.mean(axis=1, keepdims=True)
    kept = ratio(row_dot(curves[:, 1:], curves[:, :-1]), row_dot(curves, curves), 0)
    steps = curves[:, 1:] - kept[:, None] * curves[:, :-1]
    return np.asarray(
        np.log(steps.var(axis=1) + 1e-30) + np.log(widths**2 + height**2).mean(axis=1)
    )
