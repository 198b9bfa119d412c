"""Figures of classifications."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from astropy.table import Table

from astro_blazar.lightcurves.plotting import BLUE, GREY, PALETTE, literal
from astro_blazar.results.plotting import reliability
from astro_blazar.tasks.classification.scores import UNCERTAIN
from astro_blazar.utils import plain_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CLASS_NAMES = {"bll": "BL Lac", "fsrq": "FSRQ", "hsp": "HSP"}


def _shown(name: str) -> str:
    return literal(CLASS_NAMES.get(name, name))


def _colors(classes: Sequence[str]) -> dict[str, str]:
    return {**dict(zip(classes, cycle(PALETTE))), UNCERTAIN: GREY}


def probabilities(table: Table, classes: Sequence[str], by: str, ax: Axes) -> None:
    """The histogram of the first class's probability, for each value of the column ``by``."""
    p, edges = plain_array(table[f"p_{classes[0]}"]), np.linspace(0, 1, 26)
    for name, color in _colors(classes).items():
        if (rows := (table[by] == name) & np.isfinite(p)).any():
            label = f"{_shown(name)} ({rows.sum():,})"
            ax.hist(p[rows], edges.tolist(), color=color, alpha=0.6, label=label)
            ax.legend(title=by.replace("_", " "), loc="upper center")
    ax.set(xlabel=f"Probability of {_shown(classes[0])}", ylabel="Sources")


def against_significance(table: Table, classes: Sequence[str], ax: Axes) -> None:
    """Each probability with its spread, against how well the source is detected."""
    for name, color in _colors(classes).items():
        rows = table[(table["label"] == name) & (table["significance"] > 0)]
        x, p, spread = (plain_array(rows[n]) for n in ("significance", f"p_{classes[0]}", "p_std"))
        ax.errorbar(
            x, p, spread, fmt=".", color=color, elinewidth=0.4, alpha=0.6, label=_shown(name)
        )
    ax.set(xlabel=r"Detection significance ($\sigma$)", xscale="log", ylim=(-0.02, 1.02))
    ax.set_ylabel(f"Probability of {_shown(classes[0])}")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:g}"[0] in "25" else "")
    ax.legend(loc="center right")


def class_reliability(table: Table, classes: Sequence[str], ax: Axes) -> None:
    """How often the first class was right, at each stated probability."""
    p = plain_array(table[f"p_{classes[0]}"])
    reliability(ax, p, table["true_class"] == classes[0], _shown(classes[0]), BLUE)


def precision_by_significance(table: Table, classes: Sequence[str], asked: float, ax: Axes) -> None:
    """Whether the promised precision holds for faint sources."""
    for name, color in zip(classes, cycle(PALETTE)):
        for score, style in (("precision", "o-"), ("recall", "s:")):
            values, label = table[f"{score}_{name}"], f"{_shown(name)} {score}"
            ax.plot(list(table["significance"]), values, style, color=color, label=label)
    ax.axhline(asked, color=GREY, linewidth=0.8, label="precision asked for")
    ax.set(xlabel=r"Detection significance ($\sigma$)", ylabel="Held-out share", ylim=(0, 1.02))
    ax.legend(fontsize="small")
