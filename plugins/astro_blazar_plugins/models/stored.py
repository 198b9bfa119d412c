"""The base of models rebuilt from arrays, which predict without scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astro_blazar.utils import Floats

_REACH = 6.0


class StoredModel(ABC):
    """A classifier if its arrays hold ``classes``, and otherwise a regressor."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = dict(arrays)
        if "classes" in arrays:
            self.classes_ = arrays["classes"]

    @abstractmethod
    def outputs(self, X: Floats) -> Floats:
        """A row for each input: the class probabilities, or the one predicted value."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class."""
        return self.outputs(np.asarray(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class, or the predicted value."""
        outputs = self.outputs(np.asarray(X))
        if "classes" in self.arrays:
            return np.asarray(self.classes_[outputs.argmax(axis=1)])
        return outputs[:, 0]


def to_arrays(model: Any) -> dict[str, NDArray[Any]]:
    """The arrays of a stored model, or of a fitted estimator that holds one as ``stored_``."""
    stored: StoredModel = getattr(model, "stored_", model)
    return stored.arrays


def nested(parts: Mapping[str, Mapping[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    """The arrays of several models, each under its own prefix."""
    return {f"{name}.{key}": a for name, arrays in parts.items() for key, a in arrays.items()}


def part_of(arrays: Mapping[str, NDArray[Any]], name: str) -> dict[str, NDArray[Any]]:
    """One of the models that `nested` joined."""
    return {k.removeprefix(f"{name}."): a for k, a in arrays.items() if k.startswith(f"{name}.")}


def standardiser(X: Floats) -> dict[str, NDArray[Any]]:
    """The ``centre`` and ``scale`` of each input. One that never varies is scaled to nothing."""
    centre, scale = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
    return {"centre": centre, "scale": np.where(scale > 1e-6 * np.abs(centre), scale, np.inf)}


def standardised(X: Floats, arrays: Mapping[str, NDArray[Any]]) -> Floats:
    """The inputs in standard deviations, kept within the range that training saw."""
    return np.asarray(np.clip((X - arrays["centre"]) / arrays["scale"], -_REACH, _REACH))
