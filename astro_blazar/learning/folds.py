"""A classifier fitted on all labelled sources, and again without each fifth of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.learning import calibration, estimators
from astro_blazar.learning.features import feature_matrix
from astro_blazar.utils import Floats, Ints, Texts

N_FOLDS = 5
#: The number of the model that saw every fold.
WHOLE = N_FOLDS


def assign_folds(names: Texts, labels: Ints, random_state: Any) -> Ints:
    """A fold for each curve, stratified by label. All curves of a source share one."""
    from sklearn.model_selection import KFold, StratifiedKFold

    # Sorted by name, a source's fold does not depend on the order of the rows.
    sources, source = np.unique(names, return_inverse=True)
    label, fold = np.zeros((2, len(sources)), dtype=int)
    np.maximum.at(label, source, labels)
    if len(sources) < N_FOLDS:
        raise InputError(f"expected at least {N_FOLDS} sources to train on, found {len(sources)}")
    rarest = np.unique(label, return_counts=True)[1].min()
    splitter = StratifiedKFold if rarest >= N_FOLDS else KFold
    seed = int(np.random.default_rng(random_state).integers(2**32))
    splits = splitter(N_FOLDS, shuffle=True, random_state=seed).split(sources, label)
    for number, (_, held_out) in enumerate(splits):
        fold[held_out] = number
    return np.asarray(fold[source])


@dataclass
class FoldModels:
    """Calibrated probabilities. A source seen in training is answered by a model that was not."""

    model: Any
    feature_names: list[str]
    fitted: dict[int, Any]
    fill_values: Floats
    """For each model, the medians of its training rows, which stand in for missing inputs."""
    calibration: Floats
    fold_of: dict[str, int]

    @classmethod
    def fit(
        cls,
        model: Any,
        columns: Mapping[str, Floats],
        labels: Ints,
        names: Texts,
        *,
        calibrate: bool,
        params: Mapping[str, Any] | None,
        random_state: int | None,
    ) -> Self:
        """Fit on labelled rows. A feature that none of them has is left out."""
        used = [name for name, values in columns.items() if np.isfinite(values).any()]
        inputs = feature_matrix(dict(columns), used)
        # One order of the rows, whatever order they came in, gives one fit.
        order = np.lexsort((*inputs.T, labels, names))
        inputs, labels, names = inputs[order], labels[order], names[order]
        fold = assign_folds(names, labels, random_state)
        subsets = [fold != number for number in range(N_FOLDS + 1)]
        fills = np.array(
            [np.ma.median(np.ma.masked_invalid(inputs[s]), 0).filled(0) for s in subsets]
        )
        sets = [
            (_filled(inputs[s], fill), labels[s]) for s, fill in zip(subsets, fills, strict=True)
        ]
        blank = [estimators.make_estimator(model, "classifier", random_state, params) for _ in sets]
        scales = isinstance(model, str) and estimators.capabilities(model).standardise
        fit = estimators.fitted_on_standardised if scales else estimators.fitted_together
        self = cls(
            model,
            used,
            dict(enumerate(fit(blank, sets))),
            fills,
            calibration.identity(labels.max() + 1),
            dict(zip(names.tolist(), fold.tolist(), strict=True)),
        )
        if calibrate:
            self.calibration = calibration.fit_calibration(self.probabilities(inputs, fold), labels)
        return self

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.calibration) - 1

    def inputs(self, columns: Mapping[str, Floats]) -> Floats:
        """The features as a matrix. One that is absent is an error; NaN is an unknown value."""
        return feature_matrix(dict(columns), self.feature_names)

    def forget(self, prefix: str) -> None:
        """Drop the names that start so, and the models that then answer for no source."""
        self.fold_of = {name: n for name, n in self.fold_of.items() if not name.startswith(prefix)}
        self.fitted = {number: self.fitted[number] for number in {*self.fold_of.values(), WHOLE}}

    def models_for(self, names: Texts) -> Ints:
        """Which model answers for each source."""
        return np.array([self.fold_of.get(name, WHOLE) for name in names.tolist()], dtype=int)

    def probabilities(self, inputs: Floats, which: Ints) -> Floats:
        """Each row's probabilities, from the model that ``which`` names."""

        def answer(estimator: Any, rows: Floats) -> Floats:
            return estimators.class_probabilities(self.model, estimator, rows, self.n_classes)

        return calibration.calibrated(self._by_model(answer, inputs, which), self.calibration)

    def variance(self, inputs: Floats, which: Ints) -> Floats:
        """The variance of each probability between an ensemble's members, or else the folds."""

        def answer(estimator: Any, rows: Floats) -> Floats:
            members = estimators.member_probabilities(self.model, estimator, rows)
            if members is None:
                each = [self.probabilities(rows, np.full(len(rows), n)) for n in self.fitted]
            else:
                each = [calibration.calibrated(p, self.calibration) for p in members]
            return np.asarray(np.var(each, axis=0))

        return self._by_model(answer, inputs, which)

    def export(self, prefix: str) -> estimators.Arrays:
        """Everything as arrays, with ``prefix/`` before each name."""
        arrays = {
            f"{prefix}/feature_names": np.array(self.feature_names, dtype=str),
            f"{prefix}/fill_values": self.fill_values,
            f"{prefix}/calibration": self.calibration,
            f"{prefix}/names": np.array(list(self.fold_of), dtype=str),
            f"{prefix}/folds": np.array(list(self.fold_of.values()), dtype=int),
        }
        for number, estimator in self.fitted.items():
            arrays |= estimators.export_estimator(self.model, estimator, f"{prefix}/{number}")
        return arrays

    @classmethod
    def restore(cls, model: Any, arrays: estimators.Arrays, prefix: str) -> Self:
        """The inverse of `export`."""
        names, folds = (arrays[f"{prefix}/{key}"].tolist() for key in ("names", "folds"))
        return cls(
            model,
            arrays[f"{prefix}/feature_names"].tolist(),
            {
                n: estimators.import_estimator(model, arrays, f"{prefix}/{n}")
                for n in {*folds, WHOLE}
            },
            arrays[f"{prefix}/fill_values"],
            arrays[f"{prefix}/calibration"],
            dict(zip(names, folds, strict=True)),
        )

    def _by_model(
        self, answer: Callable[[Any, Floats], Floats], inputs: Floats, which: Ints
    ) -> Floats:
        out = np.empty((len(inputs), self.n_classes))
        for number in np.unique(which).tolist():
            rows = which == number
            out[rows] = answer(self.fitted[number], _filled(inputs[rows], self.fill_values[number]))
        return out


def _filled(inputs: Floats, fill: Floats) -> Floats:
    return np.where(np.isnan(inputs), fill, inputs)
