"""The fitted state of a `Classifier`, and the answers that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from astropy.table import Table

from astro_blazar.errors import InputError
from astro_blazar.learning.estimators import Arrays
from astro_blazar.learning.features import feature_columns
from astro_blazar.learning.folds import WHOLE, FoldModels
from astro_blazar.learning.labels import UNLABELLED, require_examples
from astro_blazar.learning.thresholds import ThresholdedClassifier
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import identity_columns
from astro_blazar.tasks.classification import explanation, variants
from astro_blazar.tasks.classification.classes import MIN_PER_CLASS, UNCERTAIN
from astro_blazar.tasks.classification.training_set import TrainingSet, significance_of
from astro_blazar.tasks.classification.variants import CURVE_ONLY, FULL, Columns, Variants
from astro_blazar.utils import Floats, Ints, Texts

# A model that a few sources taught would be worse than the one without their further inputs.
_MIN_WITH_OPTIONAL = 10 * MIN_PER_CLASS


@dataclass(frozen=True)
class Settings:
    """A `Classifier`'s options, with none left open."""

    features: str | Sequence[str]
    model: Any
    model_params: Mapping[str, Any] | None
    precision: float
    by_significance: bool
    random_state: int | None

    def fit(
        self, curves: LightCurveCollection, columns: Columns, numbers: Ints
    ) -> ThresholdedClassifier:
        """Fit the models, their calibration and their cuts on these features."""
        models = FoldModels.fit(
            self.model,
            columns,
            numbers,
            curves.names,
            calibrate=True,
            params=self.model_params,
            random_state=self.random_state,
        )
        return self.with_cuts(models, curves, columns, numbers)

    def with_cuts(
        self, models: FoldModels, curves: LightCurveCollection, columns: Columns, numbers: Ints
    ) -> ThresholdedClassifier:
        """Set the cuts of models on the curves that they were fitted on."""
        significance = significance_of(curves) if self.by_significance else None
        return ThresholdedClassifier.fit(
            models, columns, numbers, curves.names, significance, self.precision
        )


@dataclass
class FittedModels:
    """A model for each kind of input, and what they remember of the training set."""

    settings: Settings
    class_names: list[str]
    variants: Variants
    classifiers: dict[str, ThresholdedClassifier]
    training: TrainingSet

    @classmethod
    def fit(
        cls,
        settings: Settings,
        curves: LightCurveCollection,
        numbers: Ints,
        class_names: list[str],
        *,
        only_catalog: bool = False,
    ) -> Self:
        """Fit on labelled curves. ``only_catalog`` spares the model for bare curves."""
        kinds, classifiers = Variants.of(curves, settings.features), {}
        sets = kinds.training_sets(curves, settings.features, only_catalog=only_catalog)
        for kind, rows, seen, columns in sets:
            if kind == FULL and not rows.all() and rows.sum() < _MIN_WITH_OPTIONAL:
                raise InputError(
                    f"expected {' or '.join(kinds.optional_sets)} features for at least "
                    f"{_MIN_WITH_OPTIONAL} labelled sources to learn from, found {rows.sum()}"
                )
            require_examples(numbers[rows], class_names, MIN_PER_CLASS)
            chosen = {name: values[rows] for name, values in columns.items()}
            classifiers[kind] = settings.fit(seen[rows], chosen, numbers[rows])
        return cls(settings, class_names, kinds, classifiers, TrainingSet.of(curves, numbers))

    def at_precision(self, precision: float, curves: LightCurveCollection, numbers: Ints) -> Self:
        """The same models with other cuts. ``curves`` are those that they were fitted on."""
        settings, classifiers = replace(self.settings, precision=precision), {}
        sets = self.variants.training_sets(curves, settings.features, only_catalog=False)
        for kind, rows, seen, columns in sets:
            chosen = {name: values[rows] for name, values in columns.items()}
            models = self.classifiers[kind].models
            classifiers[kind] = settings.with_cuts(models, seen[rows], chosen, numbers[rows])
        return replace(self, settings=settings, classifiers=classifiers)

    @property
    def size(self) -> int:
        """The number of training sources."""
        return max(len(each.models.fold_of) for each in self.classifiers.values())

    @property
    def shares(self) -> Floats:
        """Each class's share of the training set, or equal shares if that was not stored."""
        histogram = self.classifiers[FULL].histogram
        counts = np.ones(len(self.class_names)) if histogram is None else histogram.sum(axis=1)
        return np.asarray(counts / counts.sum())

    def kinds_for(self, curves: LightCurveCollection) -> Texts:
        """Which model answers for each source."""
        return self.variants.choose(
            feature_columns(curves, self.settings.features), self.classifiers
        )

    def answers(self, curves: LightCurveCollection, refusals: Texts, *, explain: bool) -> Table:
        """A row for each curve. One that has a reason in ``refusals`` gets only that."""
        size, kinds = len(curves), self.kinds_for(curves)
        found = np.full((size, len(self.class_names)), np.nan)
        (spread, cut), label = np.full((2, size), np.nan), np.full(size, UNLABELLED)
        drivers, note = np.full(size, "", dtype=object), refusals.astype(object)
        significance, in_training = significance_of(curves), np.zeros(size, dtype=bool)
        for kind, classifier in self.classifiers.items():
            rows = np.flatnonzero((kinds == kind) & (refusals == ""))
            if not len(rows):
                continue
            models, part = classifier.models, curves[rows]
            which = models.models_for(self.training.names_of(part, models.fold_of))
            part = variants.without_catalog(part) if kind == CURVE_ONLY else part
            columns = feature_columns(part, self.settings.features)
            inputs = variants.inputs_for(classifier, part, columns, self.training.catalog)
            bare = kind == CURVE_ONLY or not self.variants.catalog_features
            objection = variants.objections(classifier, part, inputs, bare=bare)
            in_training[rows] = which != WHOLE
            note[rows] = np.where(objection == "", self.variants.note(kind), objection)
            # A catalog vouches for its sources, so an unusual one loses only its label.
            unusual = rows[objection != ""]
            kept = objection == "" if bare else np.isfinite(inputs).any(axis=1)
            if not kept.any():
                continue
            rows, part, inputs, which = rows[kept], part[kept], inputs[kept], which[kept]
            found[rows] = models.probabilities(inputs, which)
            significance[rows] = significance_of(part)
            label[rows] = classifier.labels(found[rows], significance[rows])
            cut[rows] = classifier.cut_for(found[rows], significance[rows])
            label[unusual], cut[unusual] = UNLABELLED, np.nan
            if explain:
                spread[rows] = self._spread(models, part, inputs, which, found[rows])
                drivers[rows] = explanation.drivers(models, inputs, which, found[rows])
        return Table(
            {
                **identity_columns(curves),
                **{f"p_{name}": found[:, at] for at, name in enumerate(self.class_names)},
                **({"p_std": spread, "drivers": drivers.astype(str)} if explain else {}),
                "label": np.array([*self.class_names, UNCERTAIN])[label],
                "cut": cut,
                "significance": significance,
                "in_training": in_training,
                "note": note.astype(str),
            }
        )

    def _spread(
        self,
        models: FoldModels,
        curves: LightCurveCollection,
        inputs: Floats,
        which: Ints,
        found: Floats,
    ) -> Floats:
        draws = [
            models.probabilities(models.inputs(feature_columns(c, self.settings.features)), which)
            for c in explanation.redrawn(curves, self.settings.random_state)
        ]
        variance = np.var(draws, axis=0, ddof=1) + models.variance(inputs, which)
        return np.asarray(np.sqrt(variance[np.arange(len(found)), found.argmax(axis=1)]))

    def export(self) -> tuple[dict[str, Any], Arrays]:
        """Everything as JSON and arrays."""
        state = {
            "classes": self.class_names,
            "judges": list(self.classifiers),
            **vars(self.variants),
        }
        arrays = self.training.export()
        for kind, classifier in self.classifiers.items():
            arrays |= classifier.export(kind)
        return state, arrays

    @classmethod
    def restore(cls, settings: Settings, state: dict[str, Any], arrays: Arrays) -> Self:
        """The inverse of `export`."""
        optional = (state.get(name, []) for name in ("optional_features", "optional_sets"))
        return cls(
            settings,
            state["classes"],
            Variants(state["catalog_features"], *optional),
            {k: ThresholdedClassifier.restore(settings.model, arrays, k) for k in state["judges"]},
            TrainingSet.restore(arrays),
        )
