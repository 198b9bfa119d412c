"""Classifiers of blazars."""

from astro_blazar import Model, lazy

_TO_ARRAYS = lazy("astro_blazar_plugins.models.stored:to_arrays")

RECORDS = [
    Model(
        name="2lp",
        summary="The B-FlaP paper's two-layer perceptron, trained on-line",
        reference="Chiaro et al. 2016, MNRAS 462, 3180",
        classifier=lazy(f"{__name__}.two_layer:TwoLayerPerceptron"),
        to_arrays=_TO_ARRAYS,
        from_arrays=lazy(f"{__name__}.two_layer:StoredTwoLayer"),
    ),
    Model(
        name="ensemble",
        summary="Linear and kernel logistic regression, a small network and extra trees, averaged",
        classifier=lazy(f"{__name__}.ensemble:EnsembleClassifier"),
        to_arrays=_TO_ARRAYS,
        from_arrays=lazy(f"{__name__}.ensemble:StoredEnsemble"),
    ),
]
