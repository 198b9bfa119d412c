"""A shortlist of high-synchrotron-peak blazars, for Cherenkov proposals."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from astro_blazar.errors import AstroBlazarWarning, InputError
from astro_blazar.io import CurvesLike, load
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result
from astro_blazar.tasks.classification import shipped, teacher
from astro_blazar.tasks.classification.classes import is_blazar, known_classes
from astro_blazar.tasks.classification.classifier import Classifier
from astro_blazar.tasks.classification.training_set import catalogs_of, lineage_of, source_column
from astro_blazar.tasks.classification.validation import Validation
from astro_blazar.utils import Ints, Texts

PRECISION = 0.8
CATALOG = "4fgl-dr4"
_FACTS: dict[str, Any] = {"sed_class": "", "redshift": np.nan, "tev_name": ""}
_SHOWN = (
    *("name", "common_name", "p_hsp", "p_std", "label", "redshift"),
    *("counterpart_ra", "counterpart_dec", "tev_name"),
)


def hsp_shortlist(
    curves: CurvesLike | None = None,
    *,
    precision: float = PRECISION,
    model: Any = None,
    validate: bool = False,
    random_state: int | None = None,
) -> Result:
    """Rank blazars by their chance of having a high synchrotron peak (HSP).

    The model learns the classes of 4LAC-DR3 (Ajello et al. 2022, ApJS 263, 24) from gamma-ray
    inputs alone, since the synchrotron peak is what defines the label.

    Parameters
    ----------
    curves : LightCurveCollection, str or list of str, optional
        A catalog, by default 4FGL-DR4, of which the blazars with no SED class are ranked. Or a few
        sources, which all are. A curve of your own stands for its source's entry in 4FGL-DR4,
        since the peak shows in the spectrum.
    precision : float
        The share of the rows labelled ``hsp`` that should be right.
    model : str or classifier, optional
        By default the shipped one, where it fits the catalog and the other options.
    validate : bool
        Add cross-validated scores.
    random_state : int, optional

    Returns
    -------
    Result
        The columns of `Classifier.predict`, with the highest ``p_hsp`` first.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> ab.hsp_shortlist(["3C 279", "1ES 0229+200"])["label"].tolist()
    ['hsp', 'other']
    """
    curves = teacher.sources_from(CATALOG if curves is None else curves)
    is_survey = teacher.can_teach(curves)
    if not is_survey and (source_column(curves, "catalog", "") == "").any():
        curves = _catalog_entries(curves)
    catalog = "" if is_survey and not catalogs_of(curves) else teacher.catalog_for(curves)
    listed, own = facts_from_4lac(curves), source_column(curves, "sed_class", "")
    is_usual = model is None and not random_state
    if is_usual and catalog == CATALOG and ((own == "") | (own == listed["sed_class"])).all():
        task, held_out = shipped.shared_model("hsp", CATALOG), None
        if precision != task.precision:
            task = task._at_precision(precision, *labelled_blazars(load(CATALOG)))
        if validate:
            stored = Validation.open(shipped.path_of("hsp-scores", CATALOG))
            held_out = stored.at_precision(precision)
    else:
        training, labels = labelled_blazars(curves if is_survey else load(catalog))
        task = Classifier(model=model or "ensemble", precision=precision, random_state=random_state)
        task.fit(training, labels)
        held_out = task.cross_validate(training, labels) if validate else None
    facts = listed | {"sed_class": _sed_classes(curves)}
    rows = np.ones(len(curves), dtype=bool)
    if is_survey:
        rows = is_blazar(known_classes(curves)) & (facts["sed_class"] == "")
    result = task.predict(curves[rows])
    result.table.update({name: values[rows] for name, values in facts.items()})
    shown = _SHOWN if is_survey else (*_SHOWN, "sed_class", "note")
    title = result.title.replace("Blazar classification", "HSP candidates")
    result = replace(result, title=title, headline_columns=shown)
    ranked: Result = result[np.argsort(-result["p_hsp"], kind="stable")]
    return ranked if held_out is None else ranked.with_scores(held_out)


def labelled_blazars(catalog: LightCurveCollection) -> tuple[LightCurveCollection, Texts]:
    """The blazars that have an SED class, and ``hsp`` or ``other`` for each."""
    sed_class = _sed_classes(catalog)
    rows = is_blazar(known_classes(catalog)) & (sed_class != "")
    return catalog[rows], np.where(sed_class[rows] == "HSP", "hsp", "other")


def facts_from_4lac(curves: LightCurveCollection) -> dict[str, Texts]:
    """The SED class, redshift and TeV name of any catalog's sources."""
    catalog = load(CATALOG)
    rows = _rows_in(catalog, curves)
    return {n: np.append(source_column(catalog, n), blank)[rows] for n, blank in _FACTS.items()}


def _catalog_entries(curves: LightCurveCollection) -> LightCurveCollection:
    """The same sources with their spectra. By its curve alone, even Mrk 421 is no HSP."""
    catalog = load(CATALOG)
    rows = _rows_in(catalog, curves)
    unlisted = curves.names[rows < 0].tolist()
    problem = (
        f"an HSP is told by its spectrum, and 4FGL-DR4 has none for {len(unlisted)} of "
        f"{len(curves)} curves: {', '.join(unlisted[:5])}"
    )
    if len(unlisted) == len(curves):
        raise InputError(f"{problem}; name them as the catalog does")
    if unlisted:
        warnings.warn(f"{problem}; they are left out", AstroBlazarWarning, stacklevel=3)
    return catalog[list(dict.fromkeys(rows[rows >= 0].tolist()))]


def _rows_in(catalog: LightCurveCollection, curves: LightCurveCollection) -> Ints:
    """Each source's row in the catalog, or -1."""
    return np.array([[*catalog.rows_of(n), -1][0] for n in lineage_of(curves).tolist()], dtype=int)


def _sed_classes(curves: LightCurveCollection) -> Texts:
    own = np.char.upper(source_column(curves, "sed_class", "").astype(str))
    return np.where(own == "", facts_from_4lac(curves)["sed_class"], own)
