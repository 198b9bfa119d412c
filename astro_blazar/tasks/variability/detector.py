"""The detector of variable sources."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from astro_blazar.errors import AstroBlazarWarning
from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.learning.binning import Binning
from astro_blazar.learning.estimators import capabilities
from astro_blazar.learning.features import feature_columns
from astro_blazar.learning.folds import N_FOLDS, WHOLE, FoldModels
from astro_blazar.learning.labels import require_examples
from astro_blazar.learning.scores import auc
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, identity_columns
from astro_blazar.tasks.variability import evaluation, networks, purity, report, training_set
from astro_blazar.tasks.variability.faint import in_wide_bins
from astro_blazar.tasks.variability.labels import (
    CONSTANT,
    VARIABLE,
    label_values,
    variability_classes,
)
from astro_blazar.tasks.variability.noise import MIN_EPOCHS, NoiseModel
from astro_blazar.tasks.variability.sampling import sample_of
from astro_blazar.tasks.variability.shared import SharedFaults
from astro_blazar.tasks.variability.state import DetectorState
from astro_blazar.utils import Floats, Ints, check_range

#: With no labels, probabilities are those of a sample in which this share varies.
VARIABLE_SHARE = 0.1


class VariabilityDetector(DetectorState):
    """Whether each source varies, and if so whether as an AGN, quickly, or in one outburst.

    ``fit`` learns the survey's faults: shared steps, bad nights and wrong error bars. With no
    labels, shipped networks that were trained on simulations then judge each corrected curve.
    ``features="variability", model="som"`` is the method of Faisst et al. 2019, ApJL 881, L9.

    Parameters
    ----------
    features : str or list of str, optional
    model : str or classifier, optional
        With labels they default to ``"robust"`` and ``"ensemble"``. Naming either with no labels
        trains it on signals that are simulated at the curves' own times and errors.
    purity : float, optional
        The least share of the curves called variable that should be so. It can only raise the cut
        of "likelier than not". Labels must bear it out; with none it is an aim and no promise.
    min_points : int
        A curve with fewer epochs is ``unknown``. The exposures of one night count as one.
    trust_errors : bool
        Take the errors as given, so that any scatter well beyond them is variability.
    model_params : dict, optional
        Set on the estimator, such as ``{"method": "online"}``.
    random_state : int, optional

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> curves = example_curves(2)
    >>> ab.VariabilityDetector().fit(curves).predict(curves)["label"].tolist()
    ['variable', 'variable']
    """

    def __init__(
        self,
        *,
        features: str | Sequence[str] | None = None,
        model: Any = None,
        purity: float | None = None,
        min_points: int = MIN_EPOCHS,
        trust_errors: bool = False,
        model_params: Mapping[str, Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.features = features
        self.model = model
        self.purity = purity
        self.min_points = min_points
        self.trust_errors = trust_errors
        self.model_params = model_params
        self.random_state = random_state

    def fit(self, curves: CurvesLike, labels: str | ArrayLike | None = None) -> Self:
        """Learn the survey's faults and, if there are labels, what its variables look like.

        Parameters
        ----------
        curves : light curves
        labels : str or array, optional
            One for each curve, or the name of a column of ``curves.sources``. False, 0 and
            ``constant`` mean constant, and a blank means unlabelled. Any other is a kind of
            variable, such as ``rising``, and then takes the place of the built-in kinds.

        Returns
        -------
        self
        """
        check_range("min_points", self.min_points, MIN_EPOCHS, 1e6, whole=True)
        if self.purity is not None:
            check_range("purity", self.purity, 0.01, 1)
        curves, fitted = as_collection(curves), self.clone()
        shipped = labels is None and self.features is None and self.model is None
        shipped &= not self.model_params
        sample = self._usable(in_wide_bins(sample_of(curves)) if shipped else sample_of(curves))
        fitted.binning_, fitted.networks_ = Binning(str(curves.unit)), networks.shipped_networks()
        fitted.shared_, fitted.cut_ = SharedFaults.fit(sample), purity.USUAL_CUT
        if labels is None:
            fitted._fit_unlabelled(sample, shipped=shipped)
        else:
            fitted._fit_labelled(curves, labels)
        # A fit that is declined leaves this detector as it was.
        vars(self).update(vars(fitted))
        return self

    def predict(self, curves: CurvesLike) -> Result:
        """Judge each curve and each object. A labelled curve gets its out-of-fold answer.

        Parameters
        ----------
        curves : light curves

        Returns
        -------
        Result
            A row for each curve, with ``p_variable``, ``label``, ``kind``, ``p_agn``, ``f_var``,
            ``drw_tau``, ``drw_sigma`` and ``period``. ``tables["objects"]`` joins the bands.
        """
        given = as_collection(curves)
        answers = self._answers(given)
        table, objects = answers.tables(self.networks_, "common_name" in identity_columns(given))
        return report.variability_result(
            table,
            objects,
            report.counts_of(table, objects),
            (self.shared_, self.noise_),
            title="Variability",
            notes=self._notes(),
            provenance=self._provenance(given, cut=min(self.cut_, 1)),
            plots=report.figures(given, table, objects, self.cut_),
            predicted=self.classes_[answers.by_label(self.class_of_label_).argmax(axis=1)],
        )

    def predict_proba(self, curves: CurvesLike) -> Floats:
        """The probabilities, as scikit-learn takes them.

        Parameters
        ----------
        curves : light curves

        Returns
        -------
        array
            A row for each curve and a column for each of ``classes_``. A curve with too few
            epochs gets the share of variables that the detector assumes.
        """
        return self._answers(as_collection(curves)).by_label(self.class_of_label_)

    def score(self, curves: CurvesLike, labels: str | ArrayLike) -> float:
        """How well ``p_variable`` ranks the labelled curves.

        Parameters
        ----------
        curves, labels
            As in `fit`.

        Returns
        -------
        float
            The area under the ROC curve.
        """
        curves = as_collection(curves)
        numbers = variability_classes(curves, labels)[0]
        return auc(numbers[numbers >= 0] > 0, self._answers(curves).p_variable[numbers >= 0])

    def cross_validate(
        self,
        curves: CurvesLike,
        labels: str | ArrayLike,
        *,
        repeats: int = 1,
        learn_from_labels: bool = True,
    ) -> Result:
        """Held-out scores, by stratified 5-fold cross-validation of a fresh copy.

        Parameters
        ----------
        curves, labels
            As in `fit`.
        repeats : int
            The number of different splits whose scores are averaged.
        learn_from_labels : bool
            If false, the labels only score a detector that never saw any.

        Returns
        -------
        Result
            Purity, completeness, F1 and more, beside those of the best cut on 1/eta.
        """
        labelled = self._labelled(as_collection(curves), labels)
        return evaluation.cross_validation(self, *labelled, repeats, learn_from_labels)

    def completeness(self, curves: CurvesLike) -> Result:
        """The share of signals found, once they are injected into the constant ones of ``curves``.

        Parameters
        ----------
        curves : light curves

        Returns
        -------
        Result
            The share by amplitude, brightness and number of points. Amplitudes are standard
            deviations from 0.01 to 1 magnitude, or that share of the flux.
        """
        return evaluation.completeness(self, self._conformed(as_collection(curves)))

    def _labelled(
        self, curves: LightCurveCollection, labels: str | ArrayLike
    ) -> tuple[LightCurveCollection, Ints, list[str]]:
        numbers, classes = variability_classes(curves, labels)
        usable = (numbers >= 0) & self._has_enough(curves)
        require_examples(numbers[usable], classes, N_FOLDS)
        return curves[usable], numbers[usable], classes

    def _fit_models(self, curves: LightCurveCollection, numbers: Ints) -> FoldModels:
        return FoldModels.fit(
            self.model_,
            feature_columns(curves, self.features_),
            numbers,
            curves.names,
            calibrate=capabilities(self.model_).calibrate,
            params=self.model_params,
            random_state=self.random_state,
        )

    def _fit_labelled(self, curves: LightCurveCollection, labels: str | ArrayLike) -> None:
        self.classes_, self.class_of_label_ = label_values(curves, labels)
        curves, numbers, self.class_names_ = self._labelled(curves, labels)
        self._choose_model(shipped=False)
        self.noise_ = None
        self.models_ = self._fit_models(self.shared_.corrected(curves), numbers)
        self.variable_share_ = float(np.mean(numbers > 0))
        if self.purity is not None:
            held_out = self._answers(curves).p_variable
            self.cut_ = purity.measured_cut(held_out, numbers > 0, self.purity)

    def _fit_unlabelled(self, sample: LightCurveCollection, *, shipped: bool) -> None:
        self.class_names_, self.variable_share_ = [CONSTANT, VARIABLE], VARIABLE_SHARE
        self.classes_, self.class_of_label_ = np.array(self.class_names_), np.arange(2)
        steady = self.shared_.corrected(sample)
        self.noise_ = NoiseModel.as_given() if self.trust_errors else NoiseModel.fit(steady)
        self._choose_model(shipped=shipped)
        self.models_ = None
        if not shipped:
            random = np.random.default_rng(self.random_state)
            hosts = self._usable(self.noise_.corrected(steady))
            self.models_ = self._fit_models(*training_set.build(hosts, random))
            self.models_.fold_of, self.models_.fitted = {}, {WHOLE: self.models_.fitted[WHOLE]}
        if self.purity is not None:
            p = self._answers(sample).p_variable
            self.cut_ = purity.modelled_cut(p[np.isfinite(p)], VARIABLE_SHARE, self.purity)
            warnings.warn(self._notes()[-1], AstroBlazarWarning, stacklevel=3)
