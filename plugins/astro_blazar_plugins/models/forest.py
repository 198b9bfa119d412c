"""Random forests, stored as tree arrays because pickled ones break between releases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from astro_blazar.utils import Floats, thread_map

from .stored import StoredModel

_ROWS_PER_BLOCK = 1024
_STEPS_PER_CHECK = 4


def regressor() -> Any:
    """The forest of Fidor & Sitarek 2021, section 3.1: nodes under 6 events are not split."""
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(100, min_samples_split=6, max_features="sqrt", n_jobs=-1)


def classifier() -> Any:
    """A forest whose leaves are large enough to give usable probabilities."""
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(200, min_samples_leaf=3, n_jobs=-1)


def to_arrays(forest: Any) -> dict[str, NDArray[Any]]:
    """The nodes of all trees, end to end. It takes extra trees as well as random forests."""
    if isinstance(forest, StoredForest):
        return forest.arrays
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(attribute: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    children = np.column_stack([joined("children_left"), joined("children_right")])
    is_leaf = children[:, 0] < 0
    children = np.where(is_leaf[:, None], -1, children + np.repeat(roots, sizes)[:, None])
    arrays = {
        "roots": roots,
        "children": children.astype(np.int32),
        "feature": joined("feature").astype(np.int32),
        "threshold": joined("threshold"),
        "missing_goes_left": joined("missing_go_to_left").astype(bool),
        "value": np.where(is_leaf[:, None], joined("value")[:, 0], 0),
        "importances": forest.feature_importances_,
    }
    return {**arrays, "classes": forest.classes_} if hasattr(forest, "classes_") else arrays


class StoredForest(StoredModel):
    """A forest rebuilt from `to_arrays`."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(arrays)
        self.feature_importances_ = arrays["importances"]
        children = arrays["children"]
        self._is_split = children[:, 0] >= 0
        nodes = np.flatnonzero(self._is_split)
        # A child before its parent would make prediction loop for ever.
        if not ((children[nodes] > nodes[:, None]) & (children[nodes] < len(children))).all():
            raise ValueError("the nodes do not form trees")
        # A leaf leads to itself, so rows that have arrived need not be set aside at every step.
        own = np.arange(len(children))[:, None]
        self._next = np.where(self._is_split[:, None], children, own).ravel()
        self._feature = np.maximum(arrays["feature"], 0).astype(int)

    def outputs(self, X: Floats) -> Floats:
        """The mean of the trees' leaves."""
        # scikit-learn compares single-precision inputs with its thresholds.
        blocks = np.array_split(X.astype(np.float32, order="C"), len(X) // _ROWS_PER_BLOCK + 1)
        return np.concatenate(thread_map(self._mean_leaf, blocks))

    def _mean_leaf(self, X: Floats) -> Floats:
        arrays, has_gaps = self.arrays, np.isnan(X).any()
        leaf = np.repeat(arrays["roots"], len(X))
        walking, node = np.arange(len(leaf)), leaf
        row_start = np.tile(np.arange(len(X)) * X.shape[1], len(arrays["roots"]))
        while len(walking):
            for _ in range(_STEPS_PER_CHECK):
                value = X.take(row_start + self._feature.take(node))
                goes_right = value > arrays["threshold"].take(node)
                if has_gaps:
                    goes_right |= np.isnan(value) & ~arrays["missing_goes_left"].take(node)
                node = self._next.take(2 * node + goes_right)
            leaf[walking] = node
            still = np.flatnonzero(self._is_split.take(node))
            walking, node, row_start = walking.take(still), node.take(still), row_start.take(still)
        values = arrays["value"].take(leaf.reshape(len(arrays["roots"]), len(X)), axis=0)
        return np.asarray(values.mean(axis=0))
