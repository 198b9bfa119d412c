"""scikit-learn's multi-layer perceptrons, stored as their weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astro_blazar import ModelError
from astro_blazar.utils import Floats

from .stored import StoredModel


def sigmoid(x: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    # Beyond this reach single precision overflows, and the value is zero for every purpose.
    odds = np.minimum(-x, 80)
    np.exp(odds, out=odds)
    odds += 1
    return np.asarray(np.reciprocal(odds, out=odds))


def softmax(x: Floats, axis: int = 1) -> Floats:
    """Scores turned into probabilities. SciPy's would cost more to import than to run."""
    weights = np.exp(x - x.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True))


_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda x: x,
    "logistic": sigmoid,
    "relu": lambda x: np.maximum(x, 0),
    "softmax": softmax,
    "tanh": np.tanh,
}


def regressor() -> Any:
    """The network of Fidor & Sitarek 2021, appendix B.

    It stops on held-out rows, since its 2,201 weights would learn a few curves by heart.
    """
    from sklearn.neural_network import MLPRegressor

    return MLPRegressor(
        hidden_layer_sizes=(100,),
        activation="tanh",
        solver="adam",
        early_stopping=True,
        validation_fraction=0.15,
    )


def classifier() -> Any:
    """The same network as a classifier."""
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier(hidden_layer_sizes=(100,), activation="tanh", max_iter=500)


def to_arrays(network: Any) -> dict[str, NDArray[Any]]:
    """The weights, biases and activation of each layer."""
    if isinstance(network, StoredPerceptron):
        return network.arrays
    hidden = [network.activation] * (len(network.coefs_) - 1)
    arrays = {"activations": np.array([*hidden, network.out_activation_])}
    for layer, weights in enumerate(network.coefs_):
        arrays[f"weights{layer}"], arrays[f"biases{layer}"] = weights, network.intercepts_[layer]
    return {**arrays, "classes": network.classes_} if hasattr(network, "classes_") else arrays


def logistic_arrays(regression: Any) -> dict[str, NDArray[Any]]:
    """A logistic regression, as a network of one layer."""
    return {
        "activations": np.array(["logistic" if len(regression.coef_) == 1 else "softmax"]),
        "weights0": regression.coef_.T,
        "biases0": regression.intercept_,
        "classes": regression.classes_,
    }


def linear_arrays(model: Any) -> dict[str, NDArray[Any]]:
    """Any linear classifier or regressor, as a network of one layer."""
    if isinstance(model, StoredPerceptron):
        return model.arrays
    if not hasattr(model, "classes_"):
        weights, bias = np.reshape(model.coef_, (-1, 1)), np.reshape(model.intercept_, 1)
        return {"activations": np.array(["identity"]), "weights0": weights, "biases0": bias}
    arrays = logistic_arrays(model)
    # Older releases can fit each class against the rest, whose probabilities are no softmax.
    probe = np.ones((1, model.n_features_in_)) / (1 + np.abs(model.coef_).sum())
    if not np.allclose(StoredPerceptron(arrays).outputs(probe), model.predict_proba(probe)):
        raise ModelError("cannot save a one-against-the-rest logistic regression; use lbfgs")
    return arrays


class StoredPerceptron(StoredModel):
    """A network rebuilt from `to_arrays`."""

    def outputs(self, X: Floats) -> Floats:
        """The last layer's values."""
        for layer, activation in enumerate(self.arrays["activations"].tolist()):
            X = X @ self.arrays[f"weights{layer}"] + self.arrays[f"biases{layer}"]
            X = _ACTIVATIONS[activation](X)
        return np.hstack([1 - X, X]) if "classes" in self.arrays and X.shape[1] == 1 else X
