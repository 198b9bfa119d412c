"""The classifier of blazars."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from astro_blazar.hooks import Record
from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.learning.binning import Binning
from astro_blazar.learning.estimators import Arrays, capabilities
from astro_blazar.learning.features import feature_columns
from astro_blazar.learning.labels import class_numbers, label_texts, require_examples
from astro_blazar.learning.task import SupervisedTask, load_model
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result
from astro_blazar.tasks.classification import (
    classes,
    report,
    scores,
    screening,
    shipped,
    validation,
)
from astro_blazar.tasks.classification.classes import BLAZAR_CLASSES, MIN_PER_CLASS
from astro_blazar.tasks.classification.fitted import FittedModels, Settings
from astro_blazar.tasks.classification.source_classifier import SourceClassifier
from astro_blazar.tasks.classification.training_set import suited
from astro_blazar.tasks.classification.variants import any_known
from astro_blazar.utils import Floats, Ints, check_range, plain_array

_SCREEN = "screen/"


class Classifier(SupervisedTask):
    """Calibrated class probabilities, and a label wherever the chosen precision allows one.

    Five models each leave out a fifth of the training set. Their answers for that fifth calibrate
    the probabilities, and set the cut from which a label has the ``precision``. That assumes that
    new sources have the training set's mix of classes at each significance.

    ``Classifier(features="ecdf", model="2lp")`` is B-FlaP (Chiaro et al. 2016, MNRAS 462, 3180).

    Parameters
    ----------
    features : str or list of str
        ``gamma``, ``multiwavelength``, ``ecdf``, or any other feature set. A source that lacks a
        further set, as in ``["gamma", "wise"]``, is answered by a model trained without it.
    model : str or classifier
    precision : float
        The share of each label that should be right, from 0.5 to 1.
    by_significance : bool, optional
        Set the cuts for faint, middling and bright sources apart. By default they are, but with
        the paper's ``2lp``.
    model_params : dict, optional
        Set on the estimator.
    random_state : int, optional

    Examples
    --------
    >>> import astro_blazar as ab
    >>> sources = ab.load("4fgl-dr4", ["Mrk 421", "3C 279", "PSR J0835-4510"])
    >>> ab.Classifier.pretrained().predict(sources)["label"].tolist()
    ['bll', 'fsrq', 'not_blazar']
    """

    def __init__(
        self,
        *,
        features: str | Sequence[str] = "gamma",
        model: Any = "ensemble",
        precision: float = 0.9,
        by_significance: bool | None = None,
        model_params: Mapping[str, Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.features = features
        self.model = model
        self.precision = precision
        self.by_significance = by_significance
        self.model_params = model_params
        self.random_state = random_state

    @classmethod
    def pretrained(cls, catalog: str = "4fgl-dr4") -> "Classifier":
        """The shipped classifier of BL Lacs and FSRQs.

        Parameters
        ----------
        catalog : {"4fgl-dr4", "3fgl"}
            What it was trained on. The first takes yearly curves, and the second monthly ones.

        Returns
        -------
        Classifier
        """
        task: Classifier = load_model(shipped.path_of("blazar", catalog))
        return task

    def fit(self, curves: CurvesLike, labels: Any = None) -> Self:
        """Learn from the labelled curves.

        Parameters
        ----------
        curves : LightCurveCollection
            If it is a whole catalog, its pulsars and other sources teach a `SourceClassifier`,
            which says what is no blazar. Otherwise the shipped one does.
        labels : array or str, optional
            One for each curve, or the name of a column of ``curves.sources``. Blanks and ``bcu``
            mean unlabelled. By default the BL Lacs and FSRQs of ``source_class`` are used, with
            those of any ``label`` or ``class`` column laid over them.

        Returns
        -------
        self
        """
        given = as_collection(curves)
        curves, numbers, names, values = self._labelled(given, labels)
        self.binning_, self.classes_ = Binning.of(curves), values
        self.fitted_ = FittedModels.fit(self._settings(), curves, numbers, names)
        self.about_blazars_ = screening.is_about_blazars(classes.known_classes(curves), names)
        self.screen_ = (
            screening.fit_screen(given, self.random_state) if self.about_blazars_ else None
        )
        return self

    def predict(self, curves: CurvesLike) -> Result:
        """Classify each curve. A source that was in training gets its out-of-fold answer.

        Parameters
        ----------
        curves : LightCurveCollection
            A source is recognised as a training source under its name in any release.

        Returns
        -------
        Result
            ``p_bll`` and ``p_fsrq`` hold if the source is a blazar, and ``p_agn`` is the chance
            that it is an AGN. ``p_std`` is their spread, from the flux errors and between the
            ensemble's members. ``label`` is a class, ``uncertain`` or ``not_blazar``, with any
            reason in ``note``. ``drivers`` splits the log odds of the first class into a baseline
            and a share for each family of inputs. A source unlike the training set gets no label,
            and a bare curve then no probability either.
        """
        self._require_fitted()
        given = as_collection(curves)
        table = self.fitted_.answers(*suited(self.binning_, given), explain=True)
        if self.about_blazars_:
            screening.screen(table, classes.known_classes(given), self._p_agn(given))
        provenance = self._provenance(given, trained_on=self.fitted_.size)
        result = report.blazar_result(table, given, self.fitted_, provenance)
        found = scores.probabilities_in(table, self.fitted_.class_names)
        result.predicted = self.classes_[self._filled(found).argmax(axis=1)]
        return result

    def predict_proba(self, curves: CurvesLike) -> Floats:
        """The probabilities alone, for scikit-learn.

        Parameters
        ----------
        curves : LightCurveCollection

        Returns
        -------
        array
            A column for each of ``classes_``. Where `predict` abstains, they are their shares.
        """
        self._require_fitted()
        table = self.fitted_.answers(*suited(self.binning_, as_collection(curves)), explain=False)
        return self._filled(scores.probabilities_in(table, self.fitted_.class_names))

    def score(self, curves: CurvesLike, labels: Any = None) -> float:
        """The AUC, averaged over the classes.

        Parameters
        ----------
        curves, labels
            As in `fit`. Unlabelled sources are left out.

        Returns
        -------
        float
        """
        curves = as_collection(curves)
        found = self.predict_proba(curves)
        texts = classes.known_classes(curves) if labels is None else label_texts(curves, labels)
        return scores.mean_auc(class_numbers(texts, self.fitted_.class_names), found)

    def cross_validate(self, curves: CurvesLike, labels: Any = None, *, repeats: int = 1) -> Result:
        """Held-out scores, by stratified 5-fold cross-validation of a fresh copy.

        Scaling, calibration and cuts are all fitted inside each fold.

        Parameters
        ----------
        curves, labels
            As in `fit`.
        repeats : int
            How many times to draw the folds. The scores are averaged.

        Returns
        -------
        Result
            The AUC, calibration error, precision and recall, beside the photon index's.
        """
        curves, numbers, names, _ = self._labelled(as_collection(curves), labels)
        curves = Binning.of(curves).conform(curves)
        table = validation.held_out(self._settings(), curves, numbers, names, repeats)
        provenance = self._provenance(curves, repeats=repeats)
        return validation.Validation.of(table, names, self.precision).result(provenance)

    def source_classifier(self) -> SourceClassifier | None:
        """What tells blazars from other sources for this classifier.

        Returns
        -------
        SourceClassifier or None
            Its own, or else the shipped one for curves of its bin width, if there is one.
        """
        catalog = shipped.catalog_binned_like(self.binning_.days)
        if self.screen_ is None and catalog:
            borrowed: SourceClassifier = shipped.shared_model("source", catalog)
            return borrowed
        return self.screen_

    def _at_precision(self, precision: float, curves: LightCurveCollection, labels: Any) -> Self:
        """A copy with other cuts, set on the curves and labels that it was fitted on."""
        check_range("precision", precision, 0.5, 1)
        other = copy.copy(self)
        other.precision = precision
        other.fitted_ = self.fitted_.at_precision(precision, *self._labelled(curves, labels)[:2])
        return other

    def _p_agn(self, curves: LightCurveCollection) -> Floats:
        screen = self.source_classifier()
        if screen is None or curves.quantity != "photon_flux":
            return np.full(len(curves), np.nan)
        if (screen.binning_.mismatches(curves) != "").all():
            return np.full(len(curves), np.nan)
        return plain_array(screen.answers(curves)["p_agn"])

    def _filled(self, probabilities: Floats) -> Floats:
        return np.where(np.isnan(probabilities), self.fitted_.shares, probabilities)

    def _settings(self) -> Settings:
        check_range("precision", self.precision, 0.5, 1)
        grouped = self.by_significance
        if grouped is None:
            grouped = capabilities(self.model).cut_by_significance
        return Settings(
            self.features, self.model, self.model_params, self.precision, grouped, self.random_state
        )

    def _labelled(
        self, curves: LightCurveCollection, labels: Any
    ) -> tuple[LightCurveCollection, Ints, list[str], NDArray[Any]]:
        """The curves that can be learned from, their class numbers, and the classes."""
        if labels is None:
            names, values = list(BLAZAR_CLASSES), np.array(BLAZAR_CLASSES)
            numbers = class_numbers(classes.known_classes(curves, strict=True), names)
        else:
            numbers, names, values = classes.own_classes(curves, labels)
        curves, numbers = curves[numbers >= 0], numbers[numbers >= 0]
        usable = any_known(feature_columns(curves, self.features))
        require_examples(numbers[usable], names, MIN_PER_CLASS)
        return curves[usable], numbers[usable], names, values

    def _records(self) -> list[Record]:
        screen = getattr(self, "screen_", None)
        return super()._records() + (screen._records() if screen else [])

    def _export(self) -> tuple[dict[str, Any], Arrays]:
        state, arrays = self.fitted_.export()
        state |= {"binning": asdict(self.binning_), "class_values": self.classes_.tolist()}
        state["about_blazars"] = self.about_blazars_
        if self.screen_ is not None:
            state["screen"], own = self.screen_._export()
            arrays |= {_SCREEN + name: values for name, values in own.items()}
        return state, arrays

    def _restore(self, state: dict[str, Any], arrays: Arrays) -> None:
        self.binning_ = Binning(**state["binning"])
        self.fitted_ = FittedModels.restore(self._settings(), state, arrays)
        self.classes_ = np.array(state.get("class_values", state["classes"]))
        self.about_blazars_ = state.get("about_blazars", state["classes"] == list(BLAZAR_CLASSES))
        self.screen_ = None
        if "screen" in state:
            self.screen_ = screening.new_screen(self.random_state)
            own = {n.removeprefix(_SCREEN): a for n, a in arrays.items() if n.startswith(_SCREEN)}
            self.screen_._restore(state["screen"], own)
