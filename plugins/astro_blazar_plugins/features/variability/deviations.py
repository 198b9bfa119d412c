"""Curves on a common footing, whatever their unit and brightness."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from astro_blazar import LightCurveCollection
from astro_blazar.lightcurves import Block
from astro_blazar.utils import Floats

MIN_POINTS = 4
MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True)
class Deviations:
    """A block of curves about their medians, in units of their usual errors, with brighter up."""

    value: Floats
    weight: Floats
    """The inverse error, capped so that no single tiny error bar carries a curve."""
    step_noise: Floats
    """The scatter between neighbours, which stands in for errors that are missing."""
    magnitudes: Floats
    """The usual error in magnitudes, which for small changes are shares of the flux."""

    @classmethod
    def of(cls, curves: LightCurveCollection, block: Block) -> Self:
        """The padding has no weight."""
        is_magnitude = curves.quantity == "magnitude"
        value = block.take(curves.columns["flux"], 0)
        level = block.median(value.copy())
        value = (value - level[:, None]) * (-1 if is_magnitude else 1)
        steps = np.abs(np.diff(value, axis=1, prepend=value[:, 1:2]))
        step_noise = block.median(steps) * MAD_TO_SIGMA / np.sqrt(2)
        guess = np.maximum(step_noise, 1e-6 * np.abs(level) + 1e-30)
        error = block.take(curves.columns["flux_err"], np.inf)
        error = np.where(error > 0, error, guess[:, None])
        noise = block.median(error.copy())
        return cls(
            value / noise[:, None],
            1 / np.maximum(error / noise[:, None], 0.7),
            step_noise / noise,
            noise if is_magnitude else noise / np.hypot(level, noise),
        )
