"""The four hooks. Mark an implementation with ``@astro_blazar.hookimpl``."""

from collections.abc import Iterable

import pluggy

from astro_blazar.hooks.records import FeatureSet, Model, Record, ReportWriter, Source

PROJECT = "astro_blazar"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

RECORD_TYPES: dict[str, type[Record]] = {
    "astro_blazar_sources": Source,
    "astro_blazar_feature_sets": FeatureSet,
    "astro_blazar_models": Model,
    "astro_blazar_report_writers": ReportWriter,
}


@hookspec
def astro_blazar_sources() -> Iterable[Source]:
    """Yield a `~astro_blazar.Source` for each service, catalog or file format.

    ``astro_blazar.load(name, targets)`` calls its ``load``; ``astro_blazar.read(path)`` calls the
    ``read`` of the first source that recognises the file. Both return a
    `~astro_blazar.LightCurveCollection`, and raise `~astro_blazar.InputError` for bad input.
    """
    return ()


@hookspec
def astro_blazar_feature_sets() -> Iterable[FeatureSet]:
    """Yield a `~astro_blazar.FeatureSet` for each group of features.

    Its name then works in ``compute_features`` and as any task's ``features=``. A curve's values
    must not depend on the other curves in the collection, or test data would leak into training.
    """
    return ()


@hookspec
def astro_blazar_models() -> Iterable[Model]:
    """Yield a `~astro_blazar.Model` for each estimator.

    Its name then works as any task's ``model=``. ``PointForecaster`` takes the regressor and the
    other tasks take the classifier. The task sets ``random_state`` if the estimator has one.
    """
    return ()


@hookspec
def astro_blazar_report_writers() -> Iterable[ReportWriter]:
    """Yield a `~astro_blazar.ReportWriter` for each output format.

    ``result.write(path)`` and ``-o path`` pick it by suffix. Source names are users' text: the
    writer must keep them from being read as markup or formulas.
    """
    return ()
