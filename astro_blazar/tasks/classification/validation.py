"""Held-out scores of the classifiers."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from astropy.table import Table

from astro_blazar.learning.features import feature_columns
from astro_blazar.learning.folds import WHOLE
from astro_blazar.learning.scores import held_out_table, mean_scores
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result
from astro_blazar.tasks.classification import plots, scores
from astro_blazar.tasks.classification.classes import POPULATIONS, UNCERTAIN
from astro_blazar.tasks.classification.fitted import FittedModels, Settings
from astro_blazar.tasks.classification.glossary import glossary_for
from astro_blazar.tasks.classification.training_set import significance_of, source_column
from astro_blazar.tasks.classification.variants import CURVE_ONLY
from astro_blazar.utils import Bools, Ints, PathLike, read_archive, write_archive

_GROUPS = "held-out scores by significance"
_STORED_KIND = "held-out scores"
_CAPTIONS = {
    "held-out": "The probabilities of the labelled sources, each from a model that did not see it.",
    "reliability": "How often the class was right at each stated probability. Calibrated "
    "probabilities follow the diagonal.",
    "precision": "The held-out precision and recall of each label, for faint and bright sources.",
    _GROUPS: "The held-out scores of the sources in each range of detection significance.",
}


def held_out(
    settings: Settings, curves: LightCurveCollection, numbers: Ints, names: list[str], repeats: int
) -> Table:
    """Each source's answer from models that never saw it, and that of the photon index alone."""
    truth = np.array(names)[numbers]

    def answer(training: Bools, test: Bools) -> Table:
        known, asked = curves[training], curves[test]
        fitted = FittedModels.fit(settings, known, numbers[training], names, only_catalog=True)
        features = feature_columns(asked, settings.features)
        if CURVE_ONLY in fitted.variants.choose(features, [CURVE_ONLY]):
            fitted = FittedModels.fit(settings, known, numbers[training], names)
        table = fitted.answers(asked, np.full(len(asked), ""), explain=False)
        table["true_class"] = truth[test]
        if np.isfinite(source_column(curves, "photon_index")).mean() > 0.5:
            table.update(_by_index(settings, known, numbers[training], asked, names))
        return table

    return held_out_table(answer, curves.names, numbers, repeats, settings.random_state)


def _by_index(
    settings: Settings,
    known: LightCurveCollection,
    numbers: Ints,
    asked: LightCurveCollection,
    names: list[str],
) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression

    taught, given = ({"index": source_column(each, "photon_index")} for each in (known, asked))
    simple = replace(settings, model=LogisticRegression(), model_params=None)
    classifier = simple.fit(known, taught, numbers)
    found = classifier.models.probabilities(
        classifier.models.inputs(given), np.full(len(asked), WHOLE)
    )
    label = classifier.labels(found, significance_of(asked))
    return {
        **{f"photon_index_p_{name}": found[:, at] for at, name in enumerate(names)},
        "photon_index_label": np.array([*names, UNCERTAIN])[label],
    }


@dataclass
class Validation:
    """A cross-validation's answers and scores, in a form that can be shipped."""

    table: Table
    classes: list[str]
    precision: float
    metrics: dict[str, float]
    groups: dict[str, list[Any]]
    remarks: list[str]

    @classmethod
    def of(cls, table: Table, classes: list[str], precision: float) -> Self:
        """Score the table of `held_out`."""
        each = [scores.classification_scores(t, classes) for t in table.group_by("repeat").groups]
        groups = scores.by_significance(table, classes)
        columns = {name: column.tolist() for name, column in groups.columns.items()}
        return cls(table, classes, precision, mean_scores(each), columns, [])

    def result(self, provenance: dict[str, Any]) -> Result:
        """The scores, with their figures."""
        classes, groups = self.classes, Table(self.groups)
        first = self.table[self.table["repeat"] == 0]
        return Result(
            title="Cross-validation of the classifier",
            lead=f"The held-out AUC is {self.metrics['auc']:.3f}.",
            table=self.table,
            metrics=dict(self.metrics),
            baselines=scores.BASELINES,
            notes=[
                f"Scores are held out, by 5-fold cross-validation on {len(first):,} curves.",
                scores.BASELINE_NOTE,
                *self.remarks,
            ],
            provenance=provenance,
            tables={_GROUPS: groups},
            plots={
                "held-out": partial(plots.probabilities, first, classes, "true_class"),
                "reliability": partial(plots.class_reliability, first, classes),
                "precision": partial(
                    plots.precision_by_significance, groups, classes, self.precision
                ),
            },
            captions=dict(_CAPTIONS),
            glossary=glossary_for(classes),
            headline_columns=("name", f"p_{classes[0]}", "label", "true_class"),
        )

    def at_precision(self, precision: float) -> Result:
        """`result`, without the scores of the labels if their cuts were for another precision."""
        held_out = self.result({})
        if precision == self.precision:
            return held_out
        kept = ("auc", "calibration_error")
        del held_out.plots["precision"]
        return replace(
            held_out,
            metrics={name: value for name, value in self.metrics.items() if name.endswith(kept)},
            notes=[
                *held_out.notes[:2],
                f"To score the labels at a precision of {100 * precision:g}% too, name a model, "
                "such as compact, which is then fitted afresh.",
            ],
            tables={},
        )

    def save(self, path: PathLike) -> None:
        """Store the scores, and the columns that their figures need."""
        header = {name: value for name, value in vars(self).items() if name != "table"}
        first, name = self.table[self.table["repeat"] == 0], f"p_{self.classes[0]}"
        arrays = {n: np.asarray(first[n]) for n in ("true_class", "repeat")}
        write_archive(
            path,
            _STORED_KIND,
            {"held": header},
            arrays | {name: np.asarray(first[name], np.float32)},
        )

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """The inverse of `save`."""
        header, arrays = read_archive(path, _STORED_KIND)
        return cls(Table(arrays), **header["held"])


def population_result(table: Table, provenance: dict[str, Any]) -> Result:
    """The scores of a `SourceClassifier`'s held-out answers."""
    metrics = mean_scores(map(scores.population_scores, table.group_by("repeat").groups))
    first = table[table["repeat"] == 0]
    return Result(
        title="Cross-validation of the source classifier",
        lead=f"The likeliest class is right for {metrics['accuracy']:.0%} of the held-out sources.",
        table=table,
        metrics=metrics,
        baselines=("chance",),
        notes=[
            f"Scores are held out, by 5-fold cross-validation on {len(first):,} associated "
            "sources, which are easier than the unassociated ones."
        ],
        provenance=provenance,
        plots={
            "held-out": partial(plots.probabilities, first, POPULATIONS, "true_class"),
            "reliability": partial(plots.class_reliability, first, POPULATIONS),
        },
        captions=dict(_CAPTIONS),
        glossary=glossary_for(POPULATIONS),
    )
