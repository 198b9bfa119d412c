"""An example plugin. This module only declares records, so that listing them imports little."""

from collections.abc import Iterable

import astro_blazar as ab


@ab.hookimpl
def astro_blazar_sources() -> Iterable[ab.Source]:
    yield ab.Source(
        name="logbook",
        summary="An observer's logbook of magnitudes",
        recognise=lambda path, head: head.startswith(b"LOGBOOK"),
        read=ab.lazy("blazar_example.logbook:read"),
    )


@ab.hookimpl
def astro_blazar_feature_sets() -> Iterable[ab.FeatureSet]:
    yield ab.FeatureSet(
        name="swing",
        summary="The range of a curve in units of its errors",
        compute=ab.lazy("blazar_example.swing:compute"),
    )


@ab.hookimpl
def astro_blazar_models() -> Iterable[ab.Model]:
    yield ab.Model(
        name="naive-bayes",
        summary="Gaussian naive Bayes",
        classifier=ab.lazy("sklearn.naive_bayes:GaussianNB"),
        to_arrays=ab.lazy("blazar_example.bayes:to_arrays"),
        from_arrays=ab.lazy("blazar_example.bayes:from_arrays"),
    )


@ab.hookimpl
def astro_blazar_report_writers() -> Iterable[ab.ReportWriter]:
    yield ab.ReportWriter(
        name="telegram",
        summary="A few lines of plain text",
        suffixes=(".telegram",),
        write=ab.lazy("blazar_example.telegram:write"),
    )
