"""Making, storing and restoring the estimator behind a task."""

import pkgutil
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from astro_blazar import registry
from astro_blazar.errors import InputError, ModelError, PluginError
from astro_blazar.hooks import Model
from astro_blazar.utils import Floats, thread_map

Arrays: TypeAlias = dict[str, NDArray[Any]]

_UNDECLARED = Model(name="", summary="An estimator that no plugin declares", classifier=object)


def record_of(model: Any) -> Model | None:
    """The record that a name, an instance, or an instance behind a StandardScaler belongs to."""
    if isinstance(model, str):
        return registry.get_record(Model, model)
    kind = type(split_scaler(model)[1])
    declared = (r for r in registry.records(Model).values() if class_name(kind, r) is not None)
    return next(declared, None)


def class_name(kind: type, record: Model) -> str | None:
    """The name under which ``record`` lists this very class. A subclass may predict otherwise."""
    for name in record.instances:
        # Comparing the names first spares importing every plugin's estimators.
        if name.endswith(f":{kind.__name__}") and pkgutil.resolve_name(name) is kind:
            return name
    return None


def capabilities(model: Any) -> Model:
    """What a model, given by name or as an instance, declares that it can do."""
    return record_of(model) or _UNDECLARED


def split_scaler(estimator: Any) -> tuple[Any, Any]:
    """A pipeline's StandardScaler and its estimator; for anything else, None and itself."""
    if len(getattr(estimator, "steps", ())) == 2:
        from sklearn.preprocessing import StandardScaler

        if type(estimator[0]) is StandardScaler:
            return estimator[0], estimator[1]
    return None, estimator


@dataclass
class _Standardised:
    """A stored estimator behind the StandardScaler that it was fitted with."""

    centre: Floats
    scale: Floats
    estimator: Any

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    def predict(self, inputs: Floats) -> Any:
        return self.estimator.predict(self._scaled(inputs))

    def predict_proba(self, inputs: Floats) -> Any:
        return self.estimator.predict_proba(self._scaled(inputs))

    def _scaled(self, inputs: Floats) -> Floats:
        return np.asarray((inputs - self.centre) / self.scale)


def make_estimator(
    model: Any,
    kind: Literal["classifier", "regressor"],
    random_state: int | None,
    params: Mapping[str, Any] | None = None,
) -> Any:
    """A new, seeded estimator from a plugin's name or from an instance, which stays unfitted."""
    if isinstance(model, str):
        record = registry.get_record(Model, model)
        factory = getattr(record, kind)
        if factory is None:
            valid = [name for name, each in registry.records(Model).items() if getattr(each, kind)]
            raise InputError(f"the model {model!r} is no {kind}; choose from: {', '.join(valid)}")
        with registry.blame(record):
            estimator = factory()
    else:
        from sklearn.base import clone

        estimator = clone(model) if hasattr(model, "get_params") else model
    for method in ("get_params", "fit", "predict_proba" if kind == "classifier" else "predict"):
        if not hasattr(estimator, method):
            raise InputError(f"{_describe(model)} has no {method}; give a scikit-learn {kind}")
    seeds = {
        key: random_state
        for key, value in estimator.get_params().items()
        if key.split("__")[-1] == "random_state" and value is None
    }
    try:
        return estimator.set_params(**{**seeds, **(params or {})})
    except ValueError as error:
        raise InputError(f"model_params: {' '.join(str(error).split())}") from error


def fitted(estimator: Any, inputs: Floats, targets: Any) -> Any:
    """``estimator``, fitted."""
    return fitted_together([estimator], [(inputs, targets)])[0]


def fitted_together(copies: list[Any], sets: Sequence[tuple[Floats, Any]]) -> list[Any]:
    """Copies of one estimator, each fitted on its own inputs and targets."""
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # A limit on the iterations is part of the method, not something that a user can act on.
    # Linear algebra in one thread sums in one order, whatever the number of cores.
    quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with quiet, threadpool_limits(1, "blas"):
        together = capabilities(copies[0]).fit_together
        if together is not None and split_scaler(copies[0])[0] is None:
            together(copies, sets)
        elif any(name.endswith("n_jobs") for name in copies[0].get_params()):
            # These run threads of their own, and reset the process's warning filters as they go.
            for estimator, (inputs, targets) in zip(copies, sets, strict=True):
                estimator.fit(inputs, targets)
        else:
            thread_map(lambda at: copies[at].fit(*sets[at]), range(len(copies)))
    return [
        each.set_params(n_jobs=1) if each.get_params().get("n_jobs") else each for each in copies
    ]


def fitted_on_standardised(copies: list[Any], sets: Sequence[tuple[Floats, Any]]) -> list[Any]:
    """Like `fitted_together`, with each copy behind the scaling of its own inputs."""
    from sklearn.preprocessing import StandardScaler

    scalers = [StandardScaler().fit(inputs) for inputs, _ in sets]
    scaled = [(scaler.transform(X), y) for scaler, (X, y) in zip(scalers, sets, strict=True)]
    return [
        _Standardised(scaler.mean_, scaler.scale_, estimator)
        for scaler, estimator in zip(scalers, fitted_together(copies, scaled), strict=True)
    ]


def predictions(model: Any, estimator: Any, inputs: Floats) -> Floats:
    """A regressor's value for each row."""
    return _answer(model, estimator.predict, inputs, (len(inputs),))


def _answer(model: Any, method: Any, inputs: Floats, shape: tuple[int, ...]) -> Floats:
    found = np.asarray(method(inputs))
    if found.shape != shape:
        raise PluginError(
            f"{_describe(model)} returned the shape {found.shape}; its {method.__name__} must "
            f"return {shape} for {len(inputs)} rows"
        )
    return found


def class_probabilities(model: Any, estimator: Any, inputs: Floats, n_classes: int) -> Floats:
    """Probabilities of the classes 0 to ``n_classes - 1``; those unseen in training get zero."""
    probabilities = np.zeros((len(inputs), n_classes))
    if len(inputs):
        seen = np.asarray(estimator.classes_, dtype=int)
        shape = (len(inputs), len(seen))
        probabilities[:, seen] = _answer(model, estimator.predict_proba, inputs, shape)
    return probabilities


def member_probabilities(model: Any, estimator: Any, inputs: Floats) -> list[Floats] | None:
    """The answer of each member of an ensemble, or None if the model declares none."""
    members = capabilities(model).member_probabilities
    if members is None or split_scaler(model)[0] is not None:
        return None
    return list(members(estimator, inputs))


def export_estimator(model: Any, estimator: Any, prefix: str = "estimator") -> Arrays:
    """The fitted state of ``estimator``, with ``prefix/`` before each name."""
    record = record_of(model)
    if record is None or record.to_arrays is None:
        raise ModelError(
            f"cannot save {_describe(model)}: models are stored as arrays, never pickled, so it "
            "must be a linear model, a forest or an MLP, or have a Model record with to_arrays "
            "and from_arrays"
        )
    arrays: Arrays = {}
    if isinstance(estimator, _Standardised):
        arrays = {f"{prefix}.centre": estimator.centre, f"{prefix}.scale": estimator.scale}
        estimator = estimator.estimator
    elif split_scaler(model)[0] is not None:
        scaler, estimator = split_scaler(estimator)
        arrays[f"{prefix}.centre"] = np.asarray(scaler.mean_ if scaler.with_mean else 0.0)
        arrays[f"{prefix}.scale"] = np.asarray(scaler.scale_ if scaler.with_std else 1.0)
    with registry.blame(record):
        own = record.to_arrays(estimator)
    return arrays | {f"{prefix}/{key}": np.asarray(values) for key, values in own.items()}


def import_estimator(model: Any, arrays: Arrays, prefix: str = "estimator") -> Any:
    """The inverse of `export_estimator`."""
    record = record_of(model)
    if record is None or record.from_arrays is None:
        raise ModelError(f"cannot load {_describe(model)}: its record has no from_arrays")
    start = f"{prefix}/"
    estimator = record.from_arrays(
        {k[len(start) :]: a for k, a in arrays.items() if k.startswith(start)}
    )
    if f"{prefix}.centre" in arrays:
        return _Standardised(arrays[f"{prefix}.centre"], arrays[f"{prefix}.scale"], estimator)
    return estimator


def _describe(model: Any) -> str:
    if isinstance(model, str):
        return registry.describe_record(registry.get_record(Model, model))
    return f"the estimator {type(model).__name__}"
