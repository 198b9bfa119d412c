"""Figures 1 to 10. ``runs`` holds the backtests that `tables` made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from astropy.table import QTable, Table

from astro_blazar.lightcurves.plotting import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    flux_label,
    label_time_axis,
    literal,
)
from astro_blazar.results import Result
from astro_blazar.results.plotting import panels
from astro_blazar.tasks.forecasting.plots import forecast_against_truth
from astro_blazar.tasks.forecasting.scores import scored_pairs
from astro_blazar.tasks.forecasting.transforms import compress
from astro_blazar.utils import plain_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs: TypeAlias = Mapping[tuple[Any, ...], Result]
MODES = {"direct": BLUE, "differences": ORANGE}
VARIABLES = ("ts", "flux")
CLASSES = ("fsrq", "bll", "other")
_BINS_SHOWN = 100


def importances(runs: Runs, variable: str, ax: Axes) -> None:
    """The weight of each earlier bin, for the example source."""
    for mode, color in MODES.items():
        run = runs[variable, mode, "example"]
        _draw_importances(ax, run.tables["importances"]["importance"], "o-", color, mode)
    ax.set_title(literal(f"{run.table['name'][0]}, {variable}"))


def importances_with_errors(runs: Runs, ax: Axes) -> None:
    """The weight of each earlier flux and of its uncertainty."""
    for mode, color in MODES.items():
        shares = np.asarray(runs[mode, "uncertainties"].tables["importances"]["importance"])
        values, errors = np.split(shares, 2)
        _draw_importances(ax, values, "o-", color, f"{mode}: flux")
        _draw_importances(ax, errors, "x:", color, f"{mode}: uncertainty")


def _draw_importances(ax: Axes, shares: Any, style: str, color: str, label: str) -> None:
    ax.plot(np.arange(1, len(shares) + 1), shares, style, color=color, label=label)
    ax.set(xlabel="Bins before the forecast", ylabel="Importance", xticks=[1, 5, 10, 15, 20])
    ax.legend()


def example_curves(runs: Runs, variables: Sequence[str], ax: Axes) -> None:
    """The first test bins of the example source, with forecasts and residuals."""
    axes = panels(ax, 2, len(variables), (11, 6))
    for variable, top, bottom in zip(variables, axes, axes[len(variables) :], strict=False):
        for mode, color in MODES.items():
            table = runs[variable, mode, "example"].table[:_BINS_SHOWN]
            time, truth = table["time"].mjd, plain_array(table[variable])
            forecast = plain_array(table[f"{variable}_pred"])
            top.plot(time, forecast, color=color, label=mode)
            bottom.plot(time, forecast - truth, ".", color=color)
        error = plain_array(table["flux_err"]) if variable == "flux" else None
        top.errorbar(time, truth, error, fmt=".", color=RED, elinewidth=0.6, label="measured")
        top.set_ylabel("TS" if variable == "ts" else flux_label(table["flux"].unit))
        top.legend(fontsize="small")
        label_time_axis(top)
        bottom.axhline(0, color=GREY, linewidth=0.7)
        bottom.sharex(top)
        bottom.set(xlabel="Time (MJD)", ylabel="Forecast less measured")


def example_scatter(runs: Runs, variables: Sequence[str], ax: Axes) -> None:
    """Forecast against outcome, for the example source."""
    for variable, panel in zip(variables, panels(ax, 1, len(variables), (10, 4.5)), strict=True):
        for mode, color in MODES.items():
            forecast_against_truth(runs[variable, mode, "example"].table, panel, color, mode)
        panel.legend(markerscale=2)


def densities(runs: Runs, variant: str, ax: Axes) -> None:
    """Forecast against outcome, for the whole sample."""
    for (mode, color), panel in zip(MODES.items(), panels(ax, 1, 2, (10, 4.5)), strict=True):
        forecast_against_truth(runs[mode, variant].table, panel, color)
        panel.set_title(f"{mode}, {variant}")


def class_densities(tables: Mapping[Any, QTable], ax: Axes) -> None:
    """Forecast against outcome, with one model for each class."""
    for (mode, group), panel in zip(
        product(MODES, CLASSES), panels(ax, 2, 3, (13, 8)), strict=True
    ):
        table = tables["flux", mode, group]
        panel.set_title(f"{mode}, {group}" + ("" if len(table) else ": no sources"))
        forecast_against_truth(table, panel, MODES[mode])


def changes(runs: Runs, ax: Axes) -> None:
    """Forecast change against true change, after equation 2."""
    for mode, panel in zip(MODES, panels(ax, 1, 2, (10, 4.5)), strict=True):
        run = runs[mode, "reference"]
        forecast, truth, last = scored_pairs(run.table)
        x, y = (compress(each - last, run.provenance["v_min"]) for each in (truth, forecast))
        cells = panel.hist2d(x, y, bins=40, norm="log", cmap="cividis")[3]
        panel.figure.colorbar(cells, label="Bins")
        for line in (panel.axhline, panel.axvline):
            line(0, color=GREY, linewidth=0.7)
        panel.set(xlabel="Measured change (equation 2)", ylabel="Forecast change", title=mode)


def error_by_horizon(table: Table, ax: Axes) -> None:
    """MAE as the forecast reaches further."""
    _by_horizon(table, ax, "mae", {"persistence": ":", "median": "--"}, "MAE of ln flux")


def direction_by_horizon(table: Table, ax: Axes) -> None:
    """The share of right directions as the forecast reaches further."""
    _by_horizon(table, ax, "f_ud", {"median": "--"}, "Directions right, $f_{u/d}$")


def _by_horizon(table: Table, ax: Axes, score: str, baselines: dict[str, str], label: str) -> None:
    for mode, color in MODES.items():
        rows = table[table["mode"] == mode]
        error = rows.columns.get(f"{score}_err")
        ax.errorbar(rows["horizon"], rows[score], error, fmt="o-", color=color, label=mode)
    for name, style in baselines.items():
        ax.plot(rows["horizon"], rows[f"{name}_{score}"], style, color=GREY, label=name)
    ax.set(xlabel="Horizon (bins)", ylabel=label)
    ax.legend()
