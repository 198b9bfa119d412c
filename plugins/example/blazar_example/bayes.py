"""The fitted state of scikit-learn's GaussianNB, as arrays."""

from collections.abc import Mapping
from typing import Any

from sklearn.naive_bayes import GaussianNB


def to_arrays(model: Any) -> dict[str, Any]:
    return {name: getattr(model, name) for name in ("classes_", "class_prior_", "theta_", "var_")}


def from_arrays(arrays: Mapping[str, Any]) -> Any:
    model = GaussianNB()
    vars(model).update(arrays)
    return model
