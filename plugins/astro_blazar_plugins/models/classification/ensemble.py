"""Four unlike classifiers whose log probabilities are averaged."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.utils import check_random_state

from astro_blazar.utils import Floats, Ints

from .. import forest, perceptron
from ..base import ArrayClassifier
from ..stored import StoredModel, nested, part_of, standardised, standardiser

# Trees give exact zeros, which must not overrule the other members.
_FLOOR = 0.003
_ROWS_PER_BLOCK = 2048


class StoredEnsemble(StoredModel):
    """The members, rebuilt from arrays."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(arrays)
        self._linear, self._kernel, self._network = (
            perceptron.StoredPerceptron(part_of(arrays, n)) for n in ("linear", "kernel", "network")
        )
        self._trees = forest.StoredForest(part_of(arrays, "trees"))

    def member_probabilities(self, X: Floats) -> list[Floats]:
        """Each member's own answer."""
        X = standardised(X, self.arrays)
        blocks = np.array_split(X, len(X) // _ROWS_PER_BLOCK + 1)
        by_kernel = np.concatenate([self._by_kernel(block) for block in blocks])
        return [
            *(each.outputs(X) for each in (self._linear, self._network, self._trees)),
            by_kernel,
        ]

    def _by_kernel(self, X: Floats) -> Floats:
        landmarks, gamma = self.arrays["landmarks"], float(self.arrays["gamma"])
        return self._kernel.outputs(rbf_kernel(X, landmarks, gamma=gamma))

    def outputs(self, X: Floats) -> Floats:
        """The members' normalised geometric mean."""
        return perceptron.softmax(np.log(np.add(self.member_probabilities(X), _FLOOR)).mean(axis=0))


class EnsembleClassifier(ArrayClassifier):
    """Logistic regression, its Gaussian-kernel form, a small network and extra trees.

    Parameters
    ----------
    n_trees, n_landmarks, hidden
        The sizes of the forest, of the kernel's basis and of the network.
    """

    stored_: StoredEnsemble

    def __init__(
        self,
        *,
        n_trees: int = 80,
        n_landmarks: int = 300,
        hidden: int = 32,
        random_state: Any = None,
    ) -> None:
        self.n_trees = n_trees
        self.n_landmarks = n_landmarks
        self.hidden = hidden
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit every member on the standardised inputs."""
        X, label = self._start_fit(X, y)
        seed = check_random_state(self.random_state).randint(2**31)
        arrays = standardiser(X)
        X = standardised(X, arrays)
        gamma = 0.4 / X.shape[1]
        basis = Nystroem(gamma=gamma, n_components=min(self.n_landmarks, len(X)), random_state=seed)
        kernel = _logistic(basis.fit_transform(X), label, freedom=10)
        kernel.coef_ = kernel.coef_ @ basis.normalization_
        linear = _logistic(X, label, freedom=0.1)
        network = MLPClassifier(
            (self.hidden,),
            solver="lbfgs",
            alpha=0.4 * len(X) ** 0.5,
            max_iter=60,
            random_state=seed,
        )
        trees = ExtraTreesClassifier(
            self.n_trees,
            criterion="entropy",
            min_samples_leaf=3,
            max_features=0.3,
            random_state=seed,
        )
        members = {
            "linear": perceptron.logistic_arrays(linear),
            "kernel": perceptron.logistic_arrays(kernel),
            "network": perceptron.to_arrays(network.fit(X, label)),
            "trees": forest.to_arrays(trees.fit(X, label)),
        }
        arrays.update(landmarks=basis.components_, gamma=np.array(gamma), classes=self.classes_)
        self.stored_ = StoredEnsemble(arrays | nested(members))
        return self

    def member_probabilities(self, X: Any) -> list[Floats]:
        """Each member's own answer, from which a task takes the ensemble's spread."""
        return self.stored_.member_probabilities(self._checked(X))


def _logistic(X: Floats, label: Ints, freedom: float) -> Any:
    """Larger inputs weaken the penalty, whose own option is named differently between releases."""
    regression = LogisticRegression().fit(X * freedom**0.5, label)
    regression.coef_ *= freedom**0.5
    return regression
