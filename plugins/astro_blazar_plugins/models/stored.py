"""The base of models rebuilt from arrays, which predict without scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from astro_blazar.utils import Floats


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
