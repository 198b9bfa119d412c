"""The paper's maps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table
from scipy.stats import binned_statistic

from astro_blazar.lightcurves.plotting import BLUE, GREEN, GREY, RED
from astro_blazar.papers.som.experiment import Sample
from astro_blazar.results.plotting import panels
from astro_blazar.tasks.variability.plots import small_curves
from astro_blazar.utils import Floats, check_range

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES_PER_CELL = 3


def variable_fraction(sample: Sample, fitted_map: Any, cells: Any, ax: Axes) -> None:
    """Figures 2 and 3: the variable share of each cell, with its contour at a half."""
    shares = _on_map(sample, fitted_map, sample.is_variable, "mean")
    _draw(ax, shares, shares, "Variable fraction (grey: empty)")
    for number, cell in enumerate(_chosen(sample, fitted_map, cells), 1):
        row, column = divmod(cell, fitted_map.size)
        box = {"boxstyle": "circle,pad=0.1", "color": "white"}
        ax.text(column, row, str(number), ha="center", va="center", fontsize="small", bbox=box)
    ax.set(xlabel="Cell column", ylabel="Cell row")


def estimator_maps(sample: Sample, fitted_map: Any, ax: Axes) -> None:
    """Figure 4: the median of each estimator in each cell."""
    shares = _on_map(sample, fitted_map, sample.is_variable, "mean")
    for (name, values), panel in zip(
        sample.columns.items(), panels(ax, 2, 5, (15, 5.2)), strict=True
    ):
        _draw(panel, _on_map(sample, fitted_map, values, "median"), shares, "")
        panel.set(title=name, xticks=[], yticks=[])


def curves_in_cells(sample: Sample, fitted_map: Any, cells: Any, ax: Axes) -> None:
    """The right of Figure 3: some curves from each chosen cell."""
    cell_of, rows, titles = fitted_map.cells(sample.inputs()), [], []
    for number, cell in enumerate(_chosen(sample, fitted_map, cells), 1):
        for row in np.flatnonzero(cell_of == cell)[:_CURVES_PER_CELL].tolist():
            rows.append(row)
            kind = "variable" if sample.is_variable[row] else "constant"
            titles.append(f"{number}: cell {divmod(cell, fitted_map.size)[::-1]}, {kind}")
    small_curves(sample.curves, rows, titles, ax, _CURVES_PER_CELL)


def against_amplitude(table: Table, ax: Axes) -> None:
    """The simulation's scores when every variable has one amplitude."""
    for score, color in {"f1": BLUE, "purity": GREEN, "completeness": RED}.items():
        ax.semilogx(table["amplitude"], table[score], "o-", color=color, label=score)
    ax.plot(
        table["amplitude"], table["eta_cut_f1"], "--", color=GREY, label=r"f1 of a 1/$\eta$ cut"
    )
    ax.set(xlabel="Amplitude of the sinusoid (mag)", ylabel="Held-out score", ylim=(0, 1.02))
    ax.set_xticks(table["amplitude"], [f"{each:g}" for each in table["amplitude"]])
    ax.minorticks_off()
    ax.legend()


def _on_map(sample: Sample, fitted_map: Any, values: Any, statistic: str) -> Floats:
    training, side = ~sample.is_test, fitted_map.size
    cell = fitted_map.cells(sample.inputs()[training])
    found = binned_statistic(cell, 1.0 * values[training], statistic, np.arange(side**2 + 1))[0]
    return np.asarray(found.reshape(side, side))


def _chosen(sample: Sample, fitted_map: Any, cells: Any) -> list[int]:
    """The cells asked for, or else the two fullest of each verdict."""
    side = fitted_map.size
    if cells is not None:
        for index in np.ravel(cells).tolist():
            check_range("a cell's column or row", index, 0, side - 1, whole=True)
        return [row * side + column for column, row in cells]
    lead = _on_map(sample, fitted_map, 2 * sample.is_variable - 1, "sum").ravel()
    return [int(cell) for cell in np.argsort(lead)[[-1, -2, 0, 1]]]


def _draw(ax: Axes, values: Floats, shares: Floats, label: str) -> None:
    low, high = np.nanpercentile(values, (0, 100) if label else (2, 98))
    ax.set_facecolor("0.8")
    image = ax.imshow(values, origin="lower", vmin=low, vmax=high, cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label=label)
    if np.nanmax(shares) > 0.5:
        ax.contour(np.nan_to_num(shares), [0.5], colors=RED, linewidths=1.2)
