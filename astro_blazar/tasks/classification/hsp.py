"""A shortlist of high-synchrotron-peak blazars, for Cherenkov proposals."""

from dataclasses import replace
from typing import Any

import numpy as np

from astro_blazar.io import as_collection, load
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result
from astro_blazar.tasks.classification.classifier import Classifier
from astro_blazar.utils import Texts, plain_array

_FACTS: dict[str, Any] = {"sed_class": "", "redshift": np.nan, "tev_name": ""}


def hsp_shortlist(
    curves: Any = None,
    *,
    precision: float = 0.8,
    model: Any = "ensemble",
    validate: bool = False,
    random_state: int | None = None,
) -> Result:
    """Rank the blazars that have no SED class by their chance of being HSP.

    The model learns the classes of 4LAC-DR3 from gamma-ray inputs alone, since the synchrotron
    peak is what defines the label.

    Parameters
    ----------
    curves : LightCurveCollection, optional
        A catalog, by default 4FGL-DR4. Its sources are matched to 4LAC by name.
    precision : float
        The share of the rows labelled ``hsp`` that should be right.
    validate : bool
        Add cross-validated scores.
    """
    curves = load("4fgl-dr4") if curves is None else as_collection(curves)
    facts = facts_from_4lac(curves)
    is_blazar = np.isin(plain_array(curves.sources["source_class"]), ("bll", "fsrq", "bcu"))
    labels = np.where(facts["sed_class"] == "HSP", "hsp", "other")
    labels[(facts["sed_class"] == "") | ~is_blazar] = ""
    task = Classifier(features="gamma", model=model, precision=precision, random_state=random_state)
    candidates = is_blazar & (labels == "")
    result = task.fit(curves, labels).predict(curves[candidates])
    result.table.update({name: facts[name][candidates] for name in ("redshift", "tev_name")})
    result.table.sort("p_hsp", reverse=True, kind="stable")
    shown = ("name", "common_name", "p_hsp", "p_std", "label", "redshift", "ra", "dec", "tev_name")
    result = replace(result, title="HSP candidates", headline_columns=shown)
    return result.with_scores(task.cross_validate(curves, labels)) if validate else result


def facts_from_4lac(curves: LightCurveCollection) -> dict[str, Texts]:
    """The SED class, redshift and TeV name of any catalog's sources, matched by name."""
    catalog = load("4fgl-dr4")
    links = curves.source_columns().get("aliases", np.full(len(curves), ""))
    rows = []
    for name, aliases in zip(curves.names.tolist(), plain_array(links).tolist(), strict=True):
        names = [name, *(alias for alias in aliases.split("|") if alias.startswith("4FGL"))]
        rows.append(next((found[0] for each in names if (found := catalog.rows_of(each))), -1))
    return {
        n: np.append(plain_array(catalog.sources[n]), blank)[rows] for n, blank in _FACTS.items()
    }
