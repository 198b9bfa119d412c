"""What the columns and scores of a classification mean."""

from collections.abc import Sequence

from astro_blazar.tasks.classification.classes import in_words

HEADINGS = {
    "name": "Source",
    "common_name": "Counterpart",
    "p_agn": "P(AGN)",
    "p_std": "Spread",
    "counterpart_ra": "Counterpart RA",
    "counterpart_dec": "Counterpart Dec",
    "galactic_latitude": "b",
    "catalog_flags": "Flags",
    "sed_class": "SED class",
    "redshift": "z",
    "tev_name": "TeV name",
}
_COMMON = {
    "p_agn": "the chance that the source is an AGN at all",
    "p_pulsar": "the chance that the source is a pulsar",
    "p_std": "the spread of the probability, from the flux errors and between models",
    "cut": "the probability that the likeliest class needs for a label",
    "likely_class": "the likelier class if the source is a blazar, however unsure",
    "in_training": "the source was in the training set, and a model that did not see it answers",
    "energy_flux": "from 0.1 to 100 GeV",
    "catalog_flags": "the catalog's warnings, as the sum of 2^(n - 1) for each flag n; 0 is none",
    "sed_class": "a low, intermediate or high synchrotron peak (LSP, ISP, HSP)",
    "auc": "the area under the ROC curve; 1 is perfect and 0.5 a guess",
    "auc_agn": "the area under the ROC curve, for AGN against the rest",
    "auc_agn_pulsar": "the area under the ROC curve, for AGN against pulsars",
    "log_loss": "the mean of -ln p of the true class; lower is better",
    "calibration_error": "the mean gap between a stated probability and how often it comes true",
    "undecided": "the share of sources that get no label",
}


def glossary_for(classes: Sequence[str]) -> dict[str, str]:
    """The meanings, for a classifier of these classes."""
    towards = in_words(classes[0]) if len(classes) == 2 else "the likeliest class"
    meanings = {"drivers": f"parts that add up to the log odds of {towards}"}
    for name in classes:
        words = in_words(name)
        meanings[f"p_{name}"] = f"the probability of the class {words}"
        meanings[f"precision_{name}"] = f"the share of the {words} labels that are right"
        meanings[f"recall_{name}"] = f"the share of the true {words} sources that get that label"
    return _COMMON | meanings


def headings_for(classes: Sequence[str]) -> dict[str, str]:
    """A journal table's headings."""
    return HEADINGS | {f"p_{name}": f"P({in_words(name)})" for name in classes}
