"""Pieces of figures that several tasks share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from astro_blazar.lightcurves.plotting import GREY
from astro_blazar.utils import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def panels(
    ax: Axes, rows: int, columns: int, size: tuple[float, float] | None = None
) -> list[Axes]:
    """Divide the space of ``ax`` into panels. A figure that holds nothing else takes ``size``."""
    figure: Any = ax.figure
    if size and len(figure.axes) == 1 and hasattr(figure, "set_size_inches"):
        figure.set_size_inches(size)
    cell = ax.get_subplotspec()
    ax.set_axis_off()
    if cell is None:
        places = [(c / columns, 1 - (r + 1) / rows) for r in range(rows) for c in range(columns)]
        return [ax.inset_axes((x, y, 0.8 / columns, 0.8 / rows)) for x, y in places]
    ax.set_in_layout(False)
    return [figure.add_subplot(place) for place in cell.subgridspec(rows, columns)]  # type: ignore[attr-defined]


def reliability(ax: Axes, probability: Floats, happened: Any, label: str, color: str) -> None:
    """Add a reliability curve: the observed frequency in ten bins of stated probability."""
    known = np.isfinite(probability)
    group = np.minimum((10 * probability[known]).astype(int), 9)
    count = np.bincount(group)
    filled = count >= 5
    stated, observed = (
        np.bincount(group, values)[filled] / count[filled]
        for values in (probability[known], np.asarray(happened)[known])
    )
    # The added term keeps a share of 0 or 1 from looking exact.
    error = np.sqrt((observed * (1 - observed) + 1 / count[filled]) / count[filled])
    ax.errorbar(stated, observed, error, fmt="o-", color=color, label=label)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, zorder=0)
    ax.set(xlabel="Stated probability", ylabel="Observed frequency")
    ax.legend()
