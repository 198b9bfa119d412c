"""Estimators: three general ones, and those made for one job."""

from collections.abc import Iterable
from functools import partial

from astro_blazar import Model, hookimpl, lazy

from . import classification, forecasting, variability

_LINEAR = (
    *("LogisticRegression", "LogisticRegressionCV", "LinearRegression", "HuberRegressor"),
    *("Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV", "BayesianRidge"),
)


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
        instances=tuple(
            f"sklearn.ensemble:{family}{kind}"
            for family in ("RandomForest", "ExtraTrees")
            for kind in ("Classifier", "Regressor")
        ),
    )
    yield Model(
        name="mlp",
        summary="Multi-layer perceptron with 100 tanh units, as in the forecasting paper",
        reference="Pedregosa et al. 2011, JMLR 12, 2825",
        regressor=lazy(f"{__name__}.perceptron:regressor"),
        classifier=lazy(f"{__name__}.perceptron:classifier"),
        to_arrays=lazy(f"{__name__}.perceptron:to_arrays"),
        from_arrays=lazy(f"{__name__}.perceptron:StoredPerceptron"),
        instances=("sklearn.neural_network:MLPClassifier", "sklearn.neural_network:MLPRegressor"),
        standardise=True,
    )
    yield Model(
        name="linear",
        summary="Logistic regression; as a regressor, ridge regression",
        reference="Pedregosa et al. 2011, JMLR 12, 2825",
        regressor=lazy("sklearn.linear_model:Ridge"),
        classifier=partial(lazy("sklearn.linear_model:LogisticRegression"), max_iter=1000),
        to_arrays=lazy(f"{__name__}.perceptron:linear_arrays"),
        from_arrays=lazy(f"{__name__}.perceptron:StoredPerceptron"),
        instances=tuple(f"sklearn.linear_model:{name}" for name in _LINEAR),
        standardise=True,
    )
    yield from (*forecasting.RECORDS, *classification.RECORDS, *variability.RECORDS)
