"""How well a detector does: on labels that it has not seen, and on injected signals."""

from functools import partial

import numpy as np
from astropy.table import Table

from astro_blazar.learning.scores import held_out_table, mean_scores
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.plotting import flux_label
from astro_blazar.results import Result, identity_columns
from astro_blazar.results.display import percent
from astro_blazar.simulation import injection
from astro_blazar.tasks.variability import plots, scores
from astro_blazar.tasks.variability.labels import CONSTANT, VARIABLE
from astro_blazar.tasks.variability.magnitudes import measurements
from astro_blazar.tasks.variability.noise import Summary
from astro_blazar.tasks.variability.sampling import sample_of
from astro_blazar.tasks.variability.state import DetectorState
from astro_blazar.tasks.variability.training_set import hosts_of
from astro_blazar.utils import Bools, Ints

COMPLETENESS_AMPLITUDES = (0.01, 1.0)
_MIN_INJECTED, _MAX_INJECTED, _INJECTED_PER_CURVE = 250, 2000, 50
_USUAL_AMPLITUDES = (0.1, 0.3)
_COMPLETENESS_CAPTION = (
    "The share of injected random walks, flares and pulsations that was found, by their standard "
    "deviation, the source's brightness and its number of points."
)


def cross_validation(
    detector: DetectorState,
    curves: LightCurveCollection,
    numbers: Ints,
    classes: list[str],
    repeats: int,
    learn_from_labels: bool,
) -> Result:
    """The work of `VariabilityDetector.cross_validate`."""
    truth, names = numbers > 0, np.array(classes)[numbers]
    inverse_eta = scores.inverse_eta_of(curves)

    def answer(training: Bools, test: Bools) -> Table:
        fresh = detector.clone()
        fresh.fit(curves[training], names[training] if learn_from_labels else None)
        answers = fresh._answers(curves[test])
        threshold = scores.best_threshold(inverse_eta[training], truth[training])
        return Table(
            {
                **{name: column[test] for name, column in identity_columns(curves).items()},
                "p_variable": answers.p_variable,
                "label": answers.labels(answers.p_variable),
                "points": curves.count(curves.is_measurement())[test],
                "is_variable": truth[test],
                "eta_cut": inverse_eta[test] >= threshold,
            }
        )

    table = held_out_table(answer, curves.names, numbers, repeats, detector.random_state)
    metrics = mean_scores(map(scores.detection_scores, table.group_by("repeat").groups))
    return Result(
        title="Cross-validation of the detector",
        lead=f"The detector finds {metrics['completeness']:.0%} of the variables, and "
        f"{metrics['purity']:.0%} of the curves that it calls variable are so.",
        table=table,
        metrics=metrics,
        baselines=scores.BASELINES,
        notes=[
            f"Scores are held out, by 5-fold cross-validation on {len(curves):,} curves.",
            scores.BASELINE_NOTE,
        ],
        provenance=detector._provenance(curves, repeats=repeats),
        plots={"reliability": partial(plots.held_out_reliability, table[table["repeat"] == 0])},
        captions={"reliability": "How often a held-out curve varied, at each stated probability."},
        glossary=dict(scores.GLOSSARY),
    )


def completeness(detector: DetectorState, curves: LightCurveCollection) -> Result:
    """The work of `VariabilityDetector.completeness`."""

    def labels(some: LightCurveCollection) -> np.ndarray:
        answers = detector._answers(some)
        return answers.labels(answers.p_variable)

    random = np.random.default_rng(detector.random_state or 0)
    curves = measurements(sample_of(detector._usable(curves), _MAX_INJECTED))
    is_constant = labels(curves) == CONSTANT
    size = min(max(_INJECTED_PER_CURVE * len(curves), _MIN_INJECTED), _MAX_INJECTED)
    hosts = hosts_of(curves[is_constant] if is_constant.any() else curves, size)
    summary = Summary.of(hosts)
    if not is_constant.any():
        hosts = injection.pure_noise(hosts, summary.level, summary.noise, random)
    amplitude = injection.log_uniform(random, COMPLETENESS_AMPLITUDES, len(hosts))
    scale = 1 if hosts.quantity == "magnitude" else np.hypot(summary.level, summary.noise)
    found = labels(injection.inject(hosts, amplitude * scale, random)) == VARIABLE
    properties = {"amplitude": amplitude, "brightness": summary.level, "points": hosts.lengths}
    table = scores.completeness_table(Table({**properties, "found": found}))
    n_hosts, (low, high) = int(is_constant.sum()) or len(curves), _USUAL_AMPLITUDES
    # A model of the user's choice may be nearly blind, and would then call everything constant.
    share = percent(found[(amplitude > low) & (amplitude < high)].mean())
    reach = f"This model finds {share} of injected signals of {low} to {high} magnitudes."
    return Result(
        title="Completeness for injected signals",
        lead=f"The detector finds {found.mean():.0%} of signals from 0.01 to 1 magnitude.",
        table=table,
        notes=[] if detector.models_ is None else [reach],
        provenance=detector._provenance(curves),
        tables={"completeness": table},
        plots={"completeness": partial(plots.completeness, table, flux_label(curves.unit))},
        captions={"completeness": f"{_COMPLETENESS_CAPTION} Curves that hosted them: {n_hosts:,}."},
    )
