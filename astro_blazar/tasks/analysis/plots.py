"""The figures of amplitudes, spectra, periods and lags."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import QTable

from astro_blazar.lightcurves import LightCurve, quantity_of
from astro_blazar.lightcurves.plotting import BLUE, GREY, ORANGE, RED, SKY, flux_label, literal
from astro_blazar.results import Plot
from astro_blazar.results.plotting import panels
from astro_blazar.stats.correlation import LagSearch
from astro_blazar.stats.period_search import PeriodSearch
from astro_blazar.stats.spectrum import SpectrumFit
from astro_blazar.utils import Bools, Floats, plain_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def has_free_index(is_detection: Bools, columns: Mapping[str, Any]) -> Bools:
    """Which bins can show how the photon index follows the flux."""
    flux, index, error = (
        plain_array(columns[n]) for n in ("flux", "photon_index", "photon_index_err")
    )
    return np.asarray(is_detection & (flux > 0) & np.isfinite(index) & (error > 0))


def histogram_of(table: QTable, name: str, label: str) -> dict[str, Plot]:
    """The plot of a sample too large to be shown curve by curve, if it has any values."""
    values = plain_array(table[name])
    values = values[np.isfinite(values)]
    return {"sample": partial(_histogram, values=values, label=label)} if len(values) > 1 else {}


def _histogram(ax: Axes, values: Floats, label: str) -> None:
    ax.hist(values, bins=20, color=BLUE)
    ax.set(xlabel=label, ylabel="Curves")


def amplitude(ax: Axes, found: tuple[LightCurve, QTable, QTable], title: str) -> None:
    """The structure function, the distribution of values, and any flux-index relation."""
    curve, summary, changes = found
    row = {name: plain_array(values)[0] for name, values in summary.columns.items()}
    has_index = np.isfinite(row.get("index_slope_plain", np.nan))
    axes = panels(ax, 1, 3 if has_index else 2, (10 if has_index else 7.5, 3.6))
    lag, change = plain_array(changes["lag"]), plain_array(changes["rms_change"])
    axes[0].plot(lag[change > 0], change[change > 0], "o", color=BLUE, label="data")
    if (noise := plain_array(changes["noise"])).all():
        axes[0].plot(lag, noise, ":", color=GREY, label="noise")
    if np.isfinite(row["drw_tau"]):
        lags = np.geomspace(lag[0], lag[-1])
        walk = row["drw_sigma"] * np.sqrt(-2 * np.expm1(-lags / row["drw_tau"]))
        axes[0].plot(lags, walk, color=RED, label="random walk")
    axes[0].set(xscale="log", xlabel="Lag (d)", ylabel="Rms change")
    axes[0].set_yscale("log" if noise.any() or change.any() else "linear")
    axes[0].set_title(literal(title), loc="left", fontsize="medium")
    axes[0].legend(fontsize="small")

    flux = plain_array(curve["flux"])
    values, bins = flux[curve.is_measurement()], 25
    is_log = quantity_of(curve.flux_unit) != "magnitude" and 0 < 10 * values.min() < values.max()
    edges = np.geomspace(values.min(), values.max(), bins).tolist() if is_log else bins
    axes[1].hist(values, bins=edges, color=SKY)
    axes[1].set(xlabel=flux_label(curve.flux_unit), ylabel="Measurements")
    axes[1].set_xscale("log" if is_log else "linear")
    if has_index:
        free = has_free_index(curve.is_detection(), curve.columns)
        flux, index = flux[free], plain_array(curve["photon_index"])[free]
        axes[2].plot(flux, index, ".", color=BLUE, markersize=3, alpha=0.5)
        ends = np.log10([flux.min(), flux.max()])
        line = np.median(index) + row["index_slope"] * (ends - np.median(np.log10(flux)))
        axes[2].plot(10**ends, line, color=RED)
        axes[2].set(xscale="log", xlabel=flux_label(curve.flux_unit), ylabel="Photon index")


def spectrum(ax: Axes, found: SpectrumFit, title: str) -> None:
    """The band powers beside the simulations of the best model."""
    frequency, (low, middle, high) = found.frequency, found.model
    ax.fill_between(frequency, low, high, color=ORANGE, alpha=0.3, linewidth=0)
    ax.plot(frequency, middle, color=RED, label=f"model, slope {found.slope[0]:.2f}")
    ax.plot(frequency, found.power, "o", color=BLUE, label="data")
    if found.noise.any():
        ax.plot(frequency, found.noise, ":", color=GREY, label="noise")
    if np.isfinite(found.bend[0]):
        ax.axvline(found.bend[0], color=GREY, linestyle="--", linewidth=0.8, label="bend")
    ax.set(xscale="log", yscale="log", title=literal(title))
    ax.set(xlabel=r"Frequency (d$^{-1}$)", ylabel=r"Power (unit$^2$ d)")
    ax.legend(fontsize="small")


def periodogram(ax: Axes, found: tuple[PeriodSearch, dict[str, Floats]], title: str) -> None:
    """The plain periodogram, and its contrast with red noise."""
    search, artefacts = found
    period = 1 / search.frequency
    top, bottom = panels(ax, 2, 1)
    top.plot(period, search.power, color=BLUE, linewidth=0.7)
    top.set(ylabel="Lomb-Scargle power", title=literal(title))
    top.tick_params(labelbottom=False)
    bottom.sharex(top)
    bottom.plot(period, search.contrast, color=BLUE, linewidth=0.7)
    bottom.plot(period, search.global_level, "--", color=RED, label="5% at any period")
    bottom.plot(search.period, search.peak_contrast, "o", color=RED, markerfacecolor="none")
    label = "known artefacts"
    for low, high in artefacts.values():
        if low > 0 and high > search.frequency[0] and low < search.frequency[-1]:
            bottom.axvspan(1 / high, 1 / low, color=GREY, alpha=0.3, linewidth=0, label=label)
            label = "_"
    bottom.set(xscale="log", xlabel="Period (d)", ylabel="Power / red noise")
    bottom.set_ylim(0, 1.25 * max(search.contrast.max(), search.global_level.max()))
    bottom.legend(fontsize="small", ncols=2, loc="upper right")


def correlation(ax: Axes, found: LagSearch, title: str) -> None:
    """Both correlations, the levels of chance, and the lag."""
    discrete = np.where(np.isfinite(found.local), found.discrete, np.nan)
    ax.plot(found.lags, discrete, color=SKY, linewidth=0.8, label="discrete")
    ax.plot(found.lags, found.local, ".-", color=BLUE, markersize=3, label="local")
    ax.plot(found.lags, found.local_level, ":", color=RED, label="5% at one lag")
    ax.plot(found.lags, found.global_level, "--", color=RED, label="5% at any lag")
    ax.axvspan(
        *found.lag[1:].clip(-found.max_lag, found.max_lag), color=ORANGE, alpha=0.4, linewidth=0
    )
    ax.axvline(found.lag[0], color=ORANGE, linewidth=0.8)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.set(xlabel="Lag (d)", ylabel="Correlation")
    ax.set_title(literal(title), fontsize="medium")
    ax.legend(fontsize="small", ncols=2)
