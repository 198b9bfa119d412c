"""A classification's table, made into a `Result`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import Column, Table, vstack

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.results import Result, format_probability
from astro_blazar.tasks.classification import plots, source_page
from astro_blazar.tasks.classification.classes import (
    BLAZAR_CLASSES,
    NOT_BLAZAR,
    POPULATIONS,
    UNCERTAIN,
    in_words,
    known_classes,
)
from astro_blazar.tasks.classification.fitted import FittedModels
from astro_blazar.tasks.classification.glossary import glossary_for, headings_for
from astro_blazar.tasks.classification.training_set import catalogs_of, source_column
from astro_blazar.utils import Ints, plain_array

#: A result of no more sources than this gives each its own section.
MAX_SECTIONS = 5
# The source columns that a result repeats, with their units.
_CONTEXT = {
    **dict.fromkeys(("ra", "dec", "counterpart_ra", "counterpart_dec", "galactic_latitude"), u.deg),
    "energy_flux": u.erg / u.cm**2 / u.s,
    **dict.fromkeys(("photon_index", "catalog_flags", "sed_class", "redshift", "tev_name")),
    **dict.fromkeys(("catalog", "lineage")),
}
# A telescope is pointed by these.
_FORMATS = {"counterpart_ra": ".6f", "counterpart_dec": ".6f"}


def blazar_result(
    table: Table, curves: LightCurveCollection, fitted: FittedModels, provenance: dict[str, Any]
) -> Result:
    """The result of `Classifier.predict`."""
    _add_context(table, curves)
    classes, kinds = fitted.class_names, fitted.kinds_for(curves)
    labels = [*classes, UNCERTAIN, *([NOT_BLAZAR] if "p_agn" in table.colnames else [])]
    counts = {name: int(np.count_nonzero(table["label"] == name)) for name in labels}
    # The cuts of the model that answered most sources come first.
    answering = Counter(sorted(kinds[~np.isnan(table["cut"])].tolist()))
    used = [kind for kind, _ in answering.most_common()]
    cuts = _cuts(fitted, used or list(fitted.classifiers))
    main_cuts = cuts[cuts["inputs"] == cuts["inputs"][0]]
    catalog = fitted.training.catalog
    headline = _headline(classes)
    if not np.isin(table["source_class"], classes).any():
        headline.remove("source_class")
    if not (table["note"] != "").any():
        headline.remove("note")
    result = Result(
        title=_title("Blazar classification", curves),
        lead=source_page.verdict(table[0], classes) if len(table) == 1 else count_sentence(counts),
        table=table,
        metrics={f"n_{name}": count for name, count in counts.items()},
        notes=[
            _training_sentence(fitted.size, catalog),
            *_cut_sentences(_cut_words(main_cuts, classes), curves, fitted),
        ],
        provenance=provenance | ({"training_catalog": catalog} if catalog else {}),
        tables={"cuts": cuts},
        plots={
            "probabilities": partial(plots.probabilities, table, classes, "label"),
            "significance": partial(plots.against_significance, table, classes, main_cuts),
        },
        captions={
            "cuts": "The probability that each class needs for a label, by detection significance.",
            "probabilities": "How many sources have each probability, by the label that they get.",
            "significance": "Each source's probability and its spread, against how well the source "
            "is detected. The dashed lines are the cuts.",
        },
        glossary=glossary_for(classes),
        headings=headings_for(classes),
        headline_columns=headline,
    )
    if len(table) <= MAX_SECTIONS:
        source_page.add_sections(result, curves, fitted, kinds)
    return result


def population_result(
    table: Table, curves: LightCurveCollection, catalog: str, provenance: dict[str, Any]
) -> Result:
    """The result of `SourceClassifier.predict`."""
    _add_context(table, curves)
    counts = {name: int(np.count_nonzero(table["label"] == name)) for name in POPULATIONS}
    if undecided := len(table) - sum(counts.values()):
        counts[UNCERTAIN] = undecided
    headline = ["name", "common_name", *(f"p_{name}" for name in POPULATIONS), "label"]
    figures = {"probabilities": partial(plots.probabilities, table, POPULATIONS, "label")}
    if "galactic_latitude" in table.colnames:
        figures["latitude"] = partial(plots.on_the_sky, table)
    label = plain_array(table["label"])
    return Result(
        title=_title("Source classification", curves),
        lead=count_sentence(counts),
        table=table,
        metrics={f"n_{name}": count for name, count in counts.items()},
        notes=[
            _training_sentence(provenance["trained_on"], catalog),
            "The probabilities of unassociated sources are corrected for their faintness, latitude "
            "and mix of classes.",
        ],
        provenance=provenance,
        plots=dict(figures),
        captions={
            "probabilities": "How many sources have each chance of being an AGN, by label.",
            "latitude": "Each source's chance of being an AGN, against its Galactic latitude.",
        },
        glossary=glossary_for(POPULATIONS),
        headings=headings_for(POPULATIONS),
        headline_columns=[*headline, "note"] if undecided else headline,
        predicted=np.where(label == UNCERTAIN, POPULATIONS[0], label),
    )


def count_sentence(counts: dict[str, int]) -> str:
    """How many sources got each label."""
    parts = [f"{count:,} {in_words(name)}" for name, count in counts.items() if count]
    total = sum(counts.values())
    return f"Of {total:,} source{'' if total == 1 else 's'}: {', '.join(parts) or 'none'}."


def _add_context(table: Table, curves: LightCurveCollection) -> None:
    table["source_class"] = known_classes(curves)
    for name, unit in _CONTEXT.items():
        if name in curves.source_columns():
            table[name] = Column(source_column(curves, name), unit=unit, format=_FORMATS.get(name))


def _title(job: str, curves: LightCurveCollection) -> str:
    catalogs = catalogs_of(curves)
    return f"{job} in {', '.join(catalogs)}" if catalogs else job


def _training_sentence(size: int, catalog: str) -> str:
    return f"The model learned from {size:,} labelled sources{f' of {catalog}' if catalog else ''}."


def _cut_sentences(cuts: str, curves: LightCurveCollection, fitted: FittedModels) -> list[str]:
    """The cuts, with their precision only where it was measured on curves like these."""
    catalog, is_own = fitted.training.catalog, source_column(curves, "catalog", "") == ""
    promise = (
        f"Labels are cut for a precision of {100 * fitted.settings.precision:g}% among the "
        f"labelled blazars: {cuts}."
    )
    if not catalog or not is_own.any():
        return [promise]
    caveat = (
        f"For curves from outside {catalog}, the labels have no known precision and the "
        "probabilities are only a ranking, since the curves' length, analysis and mix of classes "
        "differ from the catalog's. A Fermi-LAT source is classified better by its name."
    )
    return [f"Labels are given to {cuts}." if is_own.all() else promise, caveat]


def joined(parts: Sequence[Result], order: Ints) -> Result:
    """One result from those of several classifiers, with their rows put in this order."""
    table = vstack([part.table for part in parts], metadata_conflicts="silent")[order]
    labels = [*BLAZAR_CLASSES, UNCERTAIN, NOT_BLAZAR]
    counts = {name: int(np.count_nonzero(table["label"] == name)) for name in labels}
    cuts = [Table(part.tables["cuts"]) for part in parts]
    for part, own in zip(parts, cuts, strict=True):
        own.add_column(part.provenance["training_catalog"], name="catalog", index=0)
    shown = {name for part in parts for name in part.headline_columns}
    result = replace(
        parts[0],
        title="Blazar classification",
        lead=count_sentence(counts),
        table=table,
        metrics={f"n_{name}": count for name, count in counts.items()},
        notes=[" ".join(part.notes) for part in parts],
        provenance={part.provenance["training_catalog"]: part.provenance for part in parts},
        tables={"cuts": vstack(cuts)},
        plots={"probabilities": partial(plots.probabilities, table, BLAZAR_CLASSES, "label")},
        sections=(),
        headline_columns=[name for name in _headline(BLAZAR_CLASSES) if name in shown],
        predicted=np.concatenate([np.asarray(part) for part in parts])[order],
    )
    if len(table) <= MAX_SECTIONS:
        source_page.take_sections(result, parts, order)
    return result


def _headline(classes: Sequence[str]) -> list[str]:
    chances = [f"p_{name}" for name in classes]
    reasons = ["source_class", "drivers", "note"]
    return ["name", "common_name", "band", *chances, "p_std", "label", *reasons]


def _cuts(fitted: FittedModels, kinds: Sequence[str]) -> Table:
    rows = []
    for kind in kinds:
        classifier = fitted.classifiers[kind]
        edges = [0, *classifier.edges.tolist(), np.inf]
        for at, cuts in enumerate(classifier.cuts.tolist()):
            row: dict[str, Any] = {"inputs": fitted.variants.note(kind) or "all"}
            row |= {"from_sigma": float(edges[at]), "to_sigma": edges[at + 1]}
            rows.append(
                row | {f"cut_{n}": c for n, c in zip(fitted.class_names, cuts, strict=True)}
            )
    return Table(rows)


def _cut_words(cuts: Table, classes: Sequence[str]) -> str:
    parts = []
    for name in classes:
        reachable = [cut for cut in cuts[f"cut_{name}"].tolist() if cut <= 1]
        ends = dict.fromkeys(format_probability(cut, 2) for cut in sorted(reachable))
        span = " to ".join(dict.fromkeys([*ends][:1] + [*ends][-1:]))
        parts.append(f"{in_words(name)} above p = {span}" if span else f"{in_words(name)} never")
    return ", ".join(parts) + (", by the source's significance" if len(cuts) > 1 else "")
