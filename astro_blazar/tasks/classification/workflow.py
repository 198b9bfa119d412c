"""From names, files or a catalog to a classification, with the model chosen to suit them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike, join_labels, load
from astro_blazar.learning.task import Task
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result
from astro_blazar.tasks.classification import candidates, classes, later, shipped, teacher
from astro_blazar.tasks.classification.classifier import Classifier
from astro_blazar.tasks.classification.hsp import hsp_shortlist
from astro_blazar.tasks.classification.report import MAX_SECTIONS, joined
from astro_blazar.tasks.classification.source_classifier import SourceClassifier
from astro_blazar.tasks.classification.training_set import catalogs_of
from astro_blazar.tasks.classification.validation import Validation
from astro_blazar.tasks.classification.variants import CURVE_ONLY, without_catalog
from astro_blazar.utils import PathLike, check_range

_BY_ENTRY = (
    "Curves of sources in 4FGL-DR4 ({:,}) are answered from that catalog, whose spectra say more. "
    "To classify the curves themselves, name a model, such as compact."
)


def classify(
    curves: CurvesLike = "4fgl-dr4",
    *,
    all_sources: bool = False,
    unassociated: bool = False,
    hsp: bool = False,
    check_against: CurvesLike | None = None,
    labels: PathLike | None = None,
    label_column: str | None = None,
    lac: Any = None,
    wise: Any = None,
    model: Any = None,
    features: str | Sequence[str] | None = None,
    precision: float | None = None,
    model_params: Mapping[str, Any] | None = None,
    repeats: int | None = None,
    random_state: int | None = 0,
) -> Result:
    """Say what each source is: a BL Lac, an FSRQ, uncertain, or no blazar at all.

    With the default options, at any ``precision``, a shipped `Classifier` answers for 3FGL and
    4FGL-DR4, and for a few monthly or yearly curves of your own. Otherwise one is fitted: on the
    curves if they hold enough BL Lacs and FSRQs, and if not on the catalog that they come from or
    are binned like.

    Parameters
    ----------
    curves : LightCurveCollection, str, list of str, or path
        Curves, a catalog's name, names of sources in 4FGL-DR4, or files. Of a whole catalog, the
        blazars of uncertain type (BCUs) are classified.
    all_sources : bool
        Classify every source of a catalog, or keep every unassociated one.
    unassociated : bool
        List the unassociated sources that are likely AGN, the likeliest first.
    hsp : bool
        Rank by the chance of a high synchrotron peak instead, as `hsp_shortlist` does.
    check_against : str, path or LightCurveCollection, optional
        A later catalog, such as ``"fl16y"``, by whose identifications the run is scored.
    labels : path, optional
        A table of names and classes, which add to the catalog's and override them.
    label_column : str, optional
        A source column whose own classes are learned instead.
    lac : path, list of paths or "vizier", optional
        3LAC or 4LAC, for the ``multiwavelength`` features.
    wise : path, `~astropy.table.Table` or "irsa", optional
        WISE magnitudes by position, whose colours are added to the features.
    model : str, classifier, Classifier or SourceClassifier, optional
        An estimator to fit, or a task that is fitted already.
    features, precision, model_params, random_state : optional
        As in `Classifier`.
    repeats : int, optional
        Of the cross-validation whose scores are added: 1 by default, and 0 skips it.

    Returns
    -------
    Result
        That of `Classifier.predict`. With up to five sources, its page has a section for each.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> print(ab.classify("3C 279").lead[:50])
    3C 279 (4FGL J1256.1-0547) is classed as FSRQ, wit
    """
    joins = {name: value for name, value in {"lac": lac, "wise": wise}.items() if value is not None}
    asked = {"features": features, "precision": precision, "model_params": model_params}
    options: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    check_range("repeats", repeats or 0, 0, 1000, whole=True)
    curves = teacher.sources_from(curves, **joins)
    if not len(curves):
        raise InputError("expected at least one source to classify, found none")
    if hsp:
        others = {"wise": wise, "check_against": check_against, "label_column": label_column}
        others |= {"all_sources": all_sources or None, "unassociated": unassociated or None}
        _refuse("hsp", others | {"features": features, "model_params": model_params})
        _refuse("hsp", {"a saved model": model if isinstance(model, Task) else None})
        curves = curves if labels is None else join_labels(curves, labels)
        return hsp_shortlist(
            curves, model=model, validate=repeats != 0, random_state=random_state, **options
        )
    is_plain = all(each is None for each in (labels, label_column, check_against))
    if is_plain and model is None and not (unassociated or joins or features or model_params):
        curves, n_entries = teacher.with_catalog_entries(curves)
        if n_entries:
            result = classify(
                curves, all_sources=True, repeats=repeats, random_state=random_state, **options
            )
            return replace(result, notes=[_BY_ENTRY.format(n_entries), *result.notes])
    if is_plain and not (unassociated or isinstance(model, Task) or teacher.can_teach(curves)):
        groups = teacher.split_by_catalog(curves)
        if len(groups) > 1:
            # No one set of held-out scores describes several models.
            options |= joins | {"model": model, "random_state": random_state, "repeats": 0}
            parts = [classify(curves[rows], **options) for rows in groups]
            return joined(parts, np.argsort(np.concatenate(groups)))
    if check_against is not None:
        check_against = later.catalog_after(curves, check_against)
    if isinstance(model, Task):
        _refuse(
            "a saved model", options | {"label_column": label_column, "repeats": repeats or None}
        )
        curves = curves if labels is None else join_labels(curves, labels)
        task, training = model, None
    else:
        if model is not None:
            options["model"] = model
        if wise is not None:
            options["features"] = teacher.features_with_wise(features)
        is_usual = set(options) <= {"precision"} and not random_state and (repeats or 0) <= 1
        curves, label_column, training = _training_set(
            curves, labels, label_column, joins, is_usual
        )
        if training is None:
            task = shipped.shared_model("blazar", catalog := teacher.catalog_for(curves))
            if precision is not None and precision != task.precision:
                task = task._at_precision(precision, load(catalog), None)
        else:
            task = Classifier(**options, random_state=random_state).fit(training, label_column)
    if unassociated:
        result = candidates.among_unassociated(task, curves)
    else:
        result = _predict(task, curves, everything=all_sources or label_column is not None)
    if check_against is not None:
        result = later.check_against(result, check_against)
    if unassociated:
        return candidates.ranked(result, keep_all=all_sources)
    if repeats != 0 and task is not model and isinstance(task, Classifier):
        result = _with_scores(result, task, curves, training, label_column, repeats or 1)
    return result


def _refuse(choice: str, others: Mapping[str, Any]) -> None:
    if given := [name for name, value in others.items() if value is not None]:
        raise InputError(f"{choice} does not go with {given[0]}; leave one of them out")


def _training_set(
    curves: LightCurveCollection,
    labels: PathLike | None,
    column: str | None,
    joins: Mapping[str, Any],
    is_usual: bool,
) -> tuple[LightCurveCollection, str | None, LightCurveCollection | None]:
    """The curves with the labels joined, the column to learn, and the training set.

    No training set means that a shipped model has learned just the same.
    """
    catalog = None
    if labels is not None:
        curves, catalog = teacher.with_labels(curves, labels, joins, own_classes=column is not None)
    if column is not None:
        if not teacher.adds_to_catalog(curves if catalog is None else catalog, column):
            return curves, column, curves if catalog is None else catalog
        curves = classes.with_classes_from(curves, column)
        catalog = None if catalog is None else classes.with_classes_from(catalog, column)
    if catalog is not None:
        return curves, None, catalog
    if teacher.can_teach(curves):
        return curves, None, None if is_usual and teacher.is_as_shipped(curves) else curves
    name = teacher.catalog_for(curves)
    return curves, None, None if is_usual and name in shipped.CATALOGS else load(name, **joins)


def _predict(task: Any, curves: LightCurveCollection, *, everything: bool) -> Result:
    if not isinstance(task, Classifier | SourceClassifier):
        raise InputError(f"expected a Classifier or a SourceClassifier, found {task!r}")
    wanted = classes.known_classes(curves) == ("bcu" if isinstance(task, Classifier) else "")
    if everything or not (wanted.any() and catalogs_of(curves) and teacher.can_teach(curves)):
        return task.predict(curves)
    result = task.predict(curves[wanted])
    kind = "blazars of uncertain type" if isinstance(task, Classifier) else "unassociated"
    lead = result.lead.replace("sources:", f"sources that are {kind}:", 1)
    return replace(result, lead=lead)


def _with_scores(
    result: Result,
    task: Classifier,
    curves: LightCurveCollection,
    training: LightCurveCollection | None,
    column: str | None,
    repeats: int,
) -> Result:
    """Add the held-out scores of the model that answered most of the sources."""
    bare = np.mean(task.fitted_.kinds_for(curves) == CURVE_ONLY) > 0.5
    if training is None:
        kind = "curve-scores" if bare else "blazar-scores"
        stored = Validation.open(shipped.path_of(kind, teacher.catalog_for(curves)))
        # The remarks are about FSRQ labels on BCUs, and the run's own check says it better.
        doubtful = (result["label"] == "fsrq") & ~result["in_training"]
        if "later_class" in result.table.colnames or not doubtful.any():
            stored.remarks = []
        held_out = stored.at_precision(task.precision)
    elif bare and catalogs_of(training):
        known = classes.known_classes(training)
        known = np.where(np.isin(known, classes.BLAZAR_CLASSES), known, "")
        labels = known if column is None else training.sources[column]
        held_out = task.cross_validate(without_catalog(training), labels, repeats=repeats)
    else:
        held_out = task.cross_validate(training, column, repeats=repeats)
    if task.fitted_.training.catalog and not catalogs_of(curves):
        # The precision and the calibration of the catalog's curves do not carry over to others.
        ranking = {name: value for name, value in held_out.metrics.items() if name.endswith("auc")}
        note = f"The AUC is that of {task.fitted_.training.catalog}'s own curves, held out."
        held_out = replace(held_out, metrics=ranking, notes=[note], tables={}, plots={})
    if len(result) > MAX_SECTIONS:
        return result.with_scores(held_out)
    # The page of a few sources is about them, not about the sample or the training set.
    own = {name: result.plots[name] for section in result.sections for name in section.plots}
    scored = replace(result, plots=own, metrics={})
    return scored.with_scores(replace(held_out, plots={}))
