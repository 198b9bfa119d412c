"""The forward pass of a mixture network, kept apart so that forecasting needs no scikit-learn.

A network's outputs are the logit of the censored class, then the weights, centres and log widths
of a few logistic distributions along the ordered classes.
"""

from collections.abc import Mapping

import numpy as np

from astro_blazar.utils import Floats, thread_map

from ..perceptron import sigmoid, softmax
from ..stored import StoredModel, standardised

LAYERS = ("first", "second", "output", "direct")
_ROWS_PER_BLOCK = 1024


def forward(weights: dict[str, Floats], X: Floats) -> tuple[Floats, Floats, Floats]:
    """The two hidden layers and the outputs. The last column of ``X`` is one, for the biases."""
    first = np.maximum(X @ weights["first"], 0)
    second = np.maximum(first @ weights["second"], 0)
    return first, second, second @ weights["output"] + X @ weights["direct"]


def components(outputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The weight, centre and inverse width of each component, one component a row."""
    logits, centres, log_widths = np.split(np.ascontiguousarray(outputs[:, 1:].T), 3)
    return softmax(logits, axis=0), centres, np.exp(-np.clip(log_widths, -4, 3))


def with_bias(X: Floats, scaling: Mapping[str, Floats]) -> Floats:
    """Standardised inputs, and a column of ones."""
    inputs = np.ones((len(X), X.shape[1] + 1), dtype=np.float32)
    inputs[:, :-1] = standardised(X, scaling)
    return inputs


class StoredMixture(StoredModel):
    """The mean of the member networks' distributions."""

    def outputs(self, X: Floats) -> Floats:
        """The probability of each class."""
        blocks = np.array_split(X, len(X) // _ROWS_PER_BLOCK + 1)
        return np.concatenate(thread_map(self._block, blocks))

    def _block(self, X: Floats) -> Floats:
        arrays = self.arrays
        # Double precision keeps a row's answer the same whatever rows come with it.
        inputs = with_bias(X, arrays).astype(float)
        is_censored, edges = arrays["is_censored"], arrays["edges"]
        members = len(arrays["first"])
        probabilities = np.zeros((len(X), len(is_censored)))
        for member in range(members):
            outputs = forward({name: arrays[name][member] for name in LAYERS}, inputs)[2]
            below = sum(
                weight[:, None] * sigmoid((edges - centre[:, None]) * sharpness[:, None])
                for weight, centre, sharpness in zip(*components(outputs), strict=True)
            )
            shares = np.maximum(np.diff(below, axis=1, prepend=0, append=1), 0)
            censored = sigmoid(outputs[:, :1]) * is_censored.any()
            probabilities[:, is_censored] += censored
            probabilities[:, ~is_censored] += (1 - censored) * shares
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
