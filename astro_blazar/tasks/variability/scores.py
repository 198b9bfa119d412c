"""Scores of a detector, beside the best single threshold on 1/eta."""

import numpy as np
from astropy.table import Table

from astro_blazar.learning.scores import auc, binary_scores, calibration_error, prefixed
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.stats import inverse_eta
from astro_blazar.tasks.variability.labels import VARIABLE
from astro_blazar.tasks.variability.magnitudes import measurements
from astro_blazar.utils import Bools, Floats, plain_array, ratio

BASELINES = ("eta_cut", "all_variable")
BASELINE_NOTE = (
    "Baselines: the best threshold on 1/eta in the training data; and calling all variable."
)
GLOSSARY = {
    "purity": "the share of the curves called variable that are so",
    "completeness": "the share of the variables that were found",
    "f1": "the harmonic mean of purity and completeness",
    "mcc": "Matthews' correlation of verdicts and labels",
    "auc": "the area under the ROC curve",
}
_GROUPS = 5


def inverse_eta_of(curves: LightCurveCollection) -> Floats:
    """The baseline's score: each curve's inverse von Neumann ratio."""
    curves = measurements(curves)
    curve, flux, size = curves.curve_index, curves.columns["flux"], len(curves)
    offset = flux - ratio(np.bincount(curve, flux, size), curves.lengths)[curve]
    steps = np.diff(flux) * (np.diff(curve) == 0)
    return inverse_eta(np.bincount(curve, offset**2, size), np.bincount(curve[1:], steps**2, size))


def best_threshold(score: Floats, truth: Bools) -> float:
    """The value above which ``score`` gives the highest F1."""
    order = np.argsort(-np.nan_to_num(score, nan=-np.inf), kind="stable")
    f1 = truth[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
    return float(score[order[f1.argmax()]])


def detection_scores(table: Table) -> dict[str, float]:
    """Score a table with ``is_variable``, ``p_variable``, ``label`` and ``eta_cut``."""
    truth, p = plain_array(table["is_variable"]), plain_array(table["p_variable"])
    return {
        **binary_scores(truth, table["label"] == VARIABLE),
        "auc": auc(truth, p),
        "calibration_error": calibration_error(truth, p),
        **prefixed("eta_cut", binary_scores(truth, plain_array(table["eta_cut"]))),
        **prefixed("all_variable", binary_scores(truth, np.ones_like(truth))),
    }


def completeness_table(injected: Table) -> Table:
    """The share of injected signals found, in fifths of each property."""
    rows = []
    for name in ("amplitude", "brightness", "points"):
        values = plain_array(injected[name])
        edges = np.unique(np.quantile(values, np.linspace(0, 1, _GROUPS + 1)))
        group = np.searchsorted(edges[1:-1], values)
        for members in (group == number for number in np.unique(group)):
            span = float(values[members].min()), float(values[members].max())
            rows.append((name, *span, members.sum(), injected["found"][members].mean()))
    table = Table(rows=rows, names=("by", "from", "to", "signals", "completeness"))
    table["completeness"].info.format = ".2f"
    return table
