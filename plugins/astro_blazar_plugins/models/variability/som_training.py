"""Two ways to train a square self-organising map. Weights have one row a cell."""

import numpy as np

from astro_blazar.utils import Floats, Ints, thread_map

_ROWS_PER_BLOCK = 256
_ROWS_PER_TASK = 2048
_LAST_RADIUS = 0.25
# A pass learns the map's shape from a sample, which grows as the radius shrinks.
_ROWS_PER_NEIGHBOURHOOD = 40


def best_cells(X: Floats, weights: Floats) -> Ints:
    """The nearest cell to each row."""
    # About the map's middle, single precision still parts the cells of a crowded corner.
    middle = weights.mean(axis=0)
    cells = weights - middle
    # |x - w|^2 is least where x.w - |w|^2 / 2 is greatest, which is one matrix product.
    matrix = np.vstack([cells.T, -(cells**2).sum(axis=1) / 2]).astype(np.float32)
    rows = np.ones((len(X), len(matrix)), dtype=np.float32)
    np.subtract(X, middle, out=rows[:, :-1], casting="same_kind")
    best = np.empty(len(X), dtype=int)

    def search(first: int) -> None:
        scores = np.empty((_ROWS_PER_BLOCK, len(weights)), dtype=np.float32)
        for start in range(first, min(first + _ROWS_PER_TASK, len(X)), _ROWS_PER_BLOCK):
            block = rows[start : start + _ROWS_PER_BLOCK]
            found = np.matmul(block, matrix, out=scores[: len(block)])
            found.argmax(axis=1, out=best[start : start + len(block)])

    thread_map(search, range(0, len(X), _ROWS_PER_TASK))
    return best


def batch(X: Floats, size: int, passes: int, random: np.random.Generator) -> Floats:
    """Kohonen's batch map: each cell moves to the mean of its neighbourhood's rows."""
    weights = X[random.integers(len(X), size=size * size)]
    gaps = np.subtract.outer(np.arange(size), np.arange(size)) ** 2
    for radius in np.geomspace(size / 3, _LAST_RADIUS, passes):
        wanted = max(int(_ROWS_PER_NEIGHBOURHOOD * size**2 / (2 * np.pi * radius**2)), size**2)
        sample = X if wanted >= len(X) else X[random.integers(len(X), size=wanted)]
        cell = best_cells(sample, weights)
        sums = np.array([np.bincount(cell, each, size * size) for each in (*sample.T, None)])
        # A Gaussian neighbourhood is one smoothing along the rows and one along the columns.
        kernel = np.exp(-np.minimum(gaps / (2 * radius**2), 300))
        sums = (kernel @ sums.reshape(-1, size, size) @ kernel).reshape(len(sums), -1)
        weights = (sums[:-1] / sums[-1]).T
    return weights


def online(X: Floats, size: int, passes: int, rate: float, random: np.random.Generator) -> Floats:
    """Update after every row, on a torus, with a radius and rate that both fall by ``size``.

    The paper gives only the passes and the starting rate. The rest follows what PyMVPA's map does.
    """
    weights = random.standard_normal((X.shape[1], size, size), dtype=np.float32)
    ring = np.minimum(np.arange(size), size - np.arange(size))
    distance = np.tile(np.hypot.outer(ring, ring), (2, 2))
    rows = X[random.permutation(len(X))].astype(np.float32)[:, :, None, None]
    gap = np.empty_like(weights)
    for number in range(1, passes + 1):
        decay = size ** (-number / passes)
        radius = size * decay
        pull = (
            rate * decay * np.exp(-distance / (2 * radius * number)) * (distance <= radius + 1e-9)
        )
        pull = pull.astype(np.float32)
        for row in rows:
            np.subtract(row, weights, out=gap)
            down, across = divmod(int(np.einsum("kij,kij->ij", gap, gap).argmin()), size)
            gap *= pull[size - down : 2 * size - down, size - across : 2 * size - across]
            weights += gap
    return weights.reshape(len(weights), -1).T.astype(float)
