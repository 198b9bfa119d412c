"""The figures that the catalogs allow, numbered as in the paper."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.plotting import BLUE, GREEN, GREY, RED, flux_label
from astro_blazar.papers.bflap import published
from astro_blazar.papers.bflap.splits import PRECISION, Split
from astro_blazar.results import Plot
from astro_blazar.results.plotting import panels
from astro_blazar.utils import Bools, Floats, plain_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLORS = {
    "BL Lac": BLUE,
    "HSP": BLUE,
    "FSRQ": RED,
    "not HSP": RED,
    "BCU": GREEN,
    "uncertain": GREEN,
}
_LIKELIHOOD_EDGES = np.linspace(0, 1, 26)
_CHECK_FIGURES = {
    "photon index": ("Figures 9 and 10", "Figure 11"),
    "variability index": ("Figure 5", "Figure 12"),
    "radio flux": ("Figures 15 and 16", "Figure 17"),
}


def all_figures(
    curves: LightCurveCollection,
    sed: Any,
    split: Split,
    hsp: Split,
    checks: Mapping[str, tuple[str, str, float, float]],
    each_split: Table,
    pruning: Table,
) -> dict[str, Plot]:
    """Every plot by name. ``split`` and ``hsp`` are the two networks on show."""
    classes, labels = plain_array(curves.sources["source_class"]), split.labels(split.test)
    known, is_bcu = {"BL Lac": classes == "bll", "FSRQ": classes == "fsrq"}, classes == "bcu"
    names = {"BL Lac": "bll", "FSRQ": "fsrq", "uncertain": "uncertain"}
    called = {shown: is_bcu & (labels == name) for shown, name in names.items()}
    peaks = {"HSP": sed == "HSP", "not HSP": ~np.isin(sed, ("HSP", ""))}
    fluxes = np.sort(curves.columns["flux_fit"].reshape(len(curves), -1), axis=1)
    flux_axis = flux_label(curves.unit)
    cuts = (split.cut(split.test, PRECISION), 1 - split.cut(split.test, PRECISION, first=False))
    tiers = tuple(hsp.cut(hsp.test, precision) for precision in published.HSP_PRECISIONS.values())

    def likelihoods(of: Split, groups: Mapping[str, Bools], name: str, lines: Any) -> Plot:
        if "BCU" not in groups:
            groups = {
                k: rows & np.isin(np.arange(len(rows)), of.test) for k, rows in groups.items()
            }
        return partial(
            _histograms, of.likelihood, groups, _LIKELIHOOD_EDGES, f"Likelihood of {name}", lines
        )

    def four_ecdfs(ax: Axes) -> None:
        shown = [*({name: rows} for name, rows in known.items()), known, {"BCU": is_bcu}]
        for groups, panel in zip(shown, panels(ax, 2, 2, (10, 7)), strict=True):
            _ecdfs(fluxes, groups, flux_axis, panel)

    brightest = f"Brightest month: {flux_axis}"
    plots: dict[str, Plot] = {
        "Spread over splits": partial(_spread, each_split),
        "Pruning": partial(_pruning, pruning),
        "Figure 1": four_ecdfs,
        "Figure 2": partial(
            _ecdfs, fluxes, {"FSRQ": known["FSRQ"], "HSP": peaks["HSP"]}, flux_axis
        ),
        "Figure 3": partial(
            _histograms, fluxes[:, -1], peaks, np.linspace(0, 1e-7, 41), brightest, ()
        ),
        "Figure 6": likelihoods(split, known, "BL Lac", cuts),
        "Figure 7": likelihoods(hsp, peaks, "HSP", tiers),
        "Figure 8": likelihoods(split, {"BCU": is_bcu}, "BL Lac", cuts),
        "Figure 13": likelihoods(hsp, {"BCU": is_bcu}, "HSP", tiers),
    }
    for name, (column, label, *limits) in checks.items():
        values = plain_array(curves.sources[column])
        first, second = _CHECK_FIGURES[name]
        plots[first] = partial(_distributions, values, known, called, label, limits)
        plots[second] = partial(_against, values, split.likelihood, called, label, limits, cuts)
    return plots


def _ecdfs(fluxes: Floats, groups: Mapping[str, Bools], label: str, ax: Axes) -> None:
    from matplotlib.collections import LineCollection

    percent = np.broadcast_to(
        np.arange(1, fluxes.shape[1] + 1) * 100 / fluxes.shape[1], fluxes.shape
    )
    for name, rows in groups.items():
        lines = list(np.stack([fluxes[rows], percent[rows]], axis=-1))
        ax.add_collection(
            LineCollection(lines, color=_COLORS[name], lw=0.4, alpha=0.25, rasterized=True)
        )
        ax.plot([], [], color=_COLORS[name], label=name)
    ax.set(xlim=(0, 1e-7), ylim=(0, 101), xlabel=label, ylabel="Months below (%)")
    ax.legend(loc="lower right")


def _histograms(
    values: Floats, groups: Mapping[str, Bools], edges: Floats, label: str, lines: Any, ax: Axes
) -> None:
    for name, rows in groups.items():
        shown = values[rows & np.isfinite(values)]
        ax.hist(shown, edges.tolist(), histtype="step", color=_COLORS[name], label=name, lw=1.5)
    for line in filter(np.isfinite, lines):
        ax.axvline(line, color=GREY, linestyle="--", linewidth=0.8)
    ax.set(xlabel=label, ylabel="Sources")
    ax.legend()


def _is_wide(values: Floats) -> bool:
    return bool(np.nanmax(values) > 100)


def _distributions(
    values: Floats,
    known: Mapping[str, Bools],
    called: Mapping[str, Bools],
    label: str,
    limits: Any,
    ax: Axes,
) -> None:
    shown = values[(known["BL Lac"] | known["FSRQ"]) & (values > 0)]
    spaced: Any = np.geomspace if _is_wide(values) else np.linspace
    edges = spaced(shown.min(), shown.max(), 41)
    for name in known:
        look: dict[str, Any] = {"color": _COLORS[name], "alpha": 0.3, "label": f"BCU called {name}"}
        ax.hist(values[called[name] & np.isfinite(values)], edges.tolist(), **look)
    _histograms(values, known, edges, label, limits, ax)
    ax.set_xscale("log" if _is_wide(values) else "linear")


def _against(
    values: Floats,
    likelihood: Floats,
    called: Mapping[str, Bools],
    label: str,
    limits: Any,
    cuts: Any,
    ax: Axes,
) -> None:
    zone = np.select([values < limits[0], values > limits[1]], ["BL Lac", "FSRQ"], "uncertain")
    for name, rows in called.items():
        same, look = rows & (zone == name), {"color": _COLORS[name], "markersize": 4}
        ax.plot(values[same], likelihood[same], "o", label=name, **look)  # type: ignore[arg-type]
        ax.plot(values[rows & ~same], likelihood[rows & ~same], "o", mfc="none", **look)  # type: ignore[arg-type]
    for draw, lines in ((ax.axvline, limits), (ax.axhline, cuts)):
        for line in filter(np.isfinite, lines):
            draw(line, color=GREY, linestyle="--", linewidth=0.8)
    ax.set(
        xlabel=label, ylabel="Likelihood of BL Lac", xscale="log" if _is_wide(values) else "linear"
    )
    ax.legend(title="Filled where both agree", fontsize="small")


def _spread(each_split: Table, ax: Axes) -> None:
    names = ("recall_bll", "recall_fsrq", "auc", "n_bll", "n_fsrq", "n_uncertain")
    for name, panel in zip(names, panels(ax, 2, 3, (10, 6)), strict=True):
        panel.hist(each_split[name], 12, color=BLUE)
        if name in published.BLAZARS:
            panel.axvline(published.BLAZARS[name], color=RED, label="paper")
            panel.legend()
        panel.set(xlabel=name, ylabel="Splits")


def _pruning(table: Table, ax: Axes) -> None:
    ax.errorbar(
        table["hidden"], table["validation_error"], table["standard_error"], fmt="o-", color=BLUE
    )
    ax.set(xlabel="Hidden nodes", ylabel="Mean squared validation error", xticks=table["hidden"])
