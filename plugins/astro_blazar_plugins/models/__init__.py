"""Estimators: two general ones, and those made for one job."""

from collections.abc import Iterable

from astro_blazar import Model, hookimpl, lazy

from . import classification, forecasting, variability


@hookimpl
def astro_blazar_models() -> Iterable[Model]:
    """The built-in models."""
    yield Model(
        name="rf",
        summary="Random forest; as a regressor, with the forecasting paper's settings",
        reference="Breiman 2001, Machine Learning 45, 5",
        regressor=lazy(f"{__name__}.forest:regressor"),
        classifier=lazy(f"{__name__}.forest:classifier"),
        to_arrays=lazy(f"{__name__}.forest:to_arrays"),
        from_arrays=lazy(f"{__name__}.forest:StoredForest"),
    )
    yield Model(
        name="mlp",
        summary="Multi-layer perceptron with 100 tanh units, as in the forecasting paper",
        reference="Pedregosa et al. 2011, JMLR 12, 2825",
        regressor=lazy(f"{__name__}.perceptron:regressor"),
        classifier=lazy(f"{__name__}.perceptron:classifier"),
        to_arrays=lazy(f"{__name__}.perceptron:to_arrays"),
        from_arrays=lazy(f"{__name__}.perceptron:StoredPerceptron"),
    )
    yield from (*forecasting.RECORDS, *classification.RECORDS, *variability.RECORDS)
