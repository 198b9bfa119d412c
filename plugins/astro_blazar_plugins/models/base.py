"""The scikit-learn side of our classifiers, whose fitted state is a `StoredModel`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from astro_blazar.utils import Floats, Ints

from .stored import StoredModel

# scikit-learn 1.6 turned this method into a function.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class ArrayClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass's ``fit`` calls ``_start_fit`` and sets ``stored_``, which then predicts."""

    stored_: StoredModel

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class in ``classes_``."""
        X = self._checked(X)
        return self.stored_.predict_proba(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class."""
        X = self._checked(X)
        return self.stored_.predict(X)

    def _start_fit(self, X: Any, y: Any, dtype: Any = np.float64) -> tuple[Floats, Ints]:
        """Check the data, set ``classes_``, and return the inputs and each row's class number."""
        X, y = _validate(self, X, y, dtype=dtype)
        check_classification_targets(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        return X, label

    def _checked(self, X: Any) -> Floats:
        validation.check_is_fitted(self)
        return np.asarray(_validate(self, X, reset=False, dtype=[np.float64, np.float32]))
