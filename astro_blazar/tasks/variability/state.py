"""What a fitted detector holds: how that answers, and how it is stored."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike
from astro_blazar.learning.binning import Binning
from astro_blazar.learning.estimators import Arrays
from astro_blazar.learning.features import feature_columns
from astro_blazar.learning.folds import FoldModels
from astro_blazar.learning.task import SupervisedTask
from astro_blazar.lightcurves import LightCurveCollection, merge_epochs
from astro_blazar.tasks.variability import measures, networks, report, training_set
from astro_blazar.tasks.variability.answers import Answers
from astro_blazar.tasks.variability.faint import in_wide_bins
from astro_blazar.tasks.variability.magnitudes import as_magnitudes, tamed
from astro_blazar.tasks.variability.noise import NoiseModel
from astro_blazar.tasks.variability.shared import SharedFaults
from astro_blazar.utils import Bools, Ints

DEFAULT_FEATURES, DEFAULT_MODEL = "robust", "ensemble"


class DetectorState(SupervisedTask):
    """The part of `VariabilityDetector` that learns nothing."""

    purity: float | None
    min_points: int
    trust_errors: bool

    binning_: Binning
    shared_: SharedFaults
    noise_: NoiseModel | None
    """None if there were labels, from which a model learns what the errors are worth."""
    models_: FoldModels | None
    """None if the shipped network says which curves vary."""
    networks_: networks.Networks
    classes_: np.ndarray
    """The labels as they were given. ``class_of_label_`` places each in ``class_names_``."""
    class_of_label_: Ints
    class_names_: list[str]
    variable_share_: float
    cut_: float

    @abstractmethod
    def fit(self, curves: CurvesLike, labels: str | ArrayLike | None = None) -> Self:
        """Set all of these."""

    def _has_enough(self, curves: LightCurveCollection) -> Bools:
        return merge_epochs(curves).lengths >= self.min_points

    def _usable(self, curves: LightCurveCollection) -> LightCurveCollection:
        if not (usable := self._has_enough(curves)).any():
            message = f"no curve has the {self.min_points} epochs that the detector needs"
            if unused := int(np.sum(~curves.is_measurement())):
                flags = ", ".join(curves.flag_counts()) or "none"
                message += f"; {unused:,} points are limits or are flagged (flags: {flags})"
            raise InputError(message)
        return curves[usable]

    def _choose_model(self, *, shipped: bool) -> None:
        self.features_ = DEFAULT_FEATURES if self.features is None else self.features
        self.model_ = DEFAULT_MODEL if self.model is None else self.model
        if shipped:
            self.features_ = [networks.VARIABILITY_FEATURES, networks.KIND_FEATURES]
            self.model_ = networks.MODEL

    def _conformed(self, curves: LightCurveCollection) -> LightCurveCollection:
        self._require_fitted()
        curves = self.binning_.conform(curves)
        return in_wide_bins(curves) if self.models_ is None else curves

    def _answers(self, curves: LightCurveCollection) -> Answers:
        curves = self._conformed(curves)
        curves = self.shared_.corrected(curves)
        if self.noise_ is not None:
            curves = self.noise_.corrected(curves)
        known = self._has_enough(curves)
        if self.models_ is None:
            magnitudes = as_magnitudes(curves)
            inputs = networks.variability_inputs(tamed(magnitudes), self.trust_errors)
            found = self.networks_.variability.probabilities(inputs)
        else:
            matrix = self.models_.inputs(feature_columns(curves, self.features_))
            found = self.models_.probabilities(matrix, self.models_.models_for(curves.names))
        if self.noise_ is not None:
            p = training_set.with_share(found[:, 1], self.variable_share_)
            if self.models_ is None:
                p = measures.with_periods(p, magnitudes)
            found = np.column_stack([1 - p, p])
        found[~known] = np.nan
        return Answers(curves, found, self.class_names_, self.cut_, self.variable_share_)

    def _notes(self) -> list[str]:
        return [] if self.noise_ is None else report.unlabelled_notes(self.purity, self.cut_)

    def _export(self) -> tuple[dict[str, Any], Arrays]:
        state = {
            "unit": self.binning_.unit,
            "classes": self.class_names_,
            "labels": [self.classes_.tolist(), self.class_of_label_.tolist()],
            "cut": min(self.cut_, 2),
            "variable_share": self.variable_share_,
        }
        arrays = self.networks_.export() | self.shared_.export()
        if self.noise_ is not None:
            arrays |= self.noise_.export()
        if self.models_ is not None:
            arrays |= self.models_.export("models")
        return state, arrays

    def _restore(self, state: dict[str, Any], arrays: Arrays) -> None:
        self.binning_, self.class_names_ = Binning(state["unit"]), state["classes"]
        self.cut_, self.variable_share_ = state["cut"], state["variable_share"]
        labels = state.get("labels") or np.unique(self.class_names_, return_index=True)
        self.classes_, self.class_of_label_ = map(np.array, labels)
        shipped = "models/feature_names" not in arrays
        self._choose_model(shipped=shipped)
        self.models_ = None if shipped else FoldModels.restore(self.model_, arrays, "models")
        self.noise_ = NoiseModel.restore(arrays) if "noise/bands" in arrays else None
        self.shared_ = SharedFaults.restore(arrays)
        # A file of the first release holds no networks, and takes its kinds from the shipped ones.
        has_networks = "networks/feature_versions" in arrays
        self.networks_ = (
            networks.Networks.restore(arrays) if has_networks else networks.shipped_networks()
        )
