"""One pass over the data: scores to responsibilities to statistics. This is every E-step."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .arrays import Array, diagonal, product, put, take
from .blocks import over_blocks
from .quadratic import MAX_CANCELLATION, Quadratic, features
from .statistics import Statistics, pool, summarise

# Turns the scores (S, K, n) of some rows into responsibilities, in place; returns a value per row.
Assign = Callable[[Array, slice], Array]

LOWEST_SCORE = -500.0  # exp is slow near underflow, and e⁻⁵⁰⁰ is as good as zero
MAX_KEPT_FEATURES = 2**22


def softly(scores: Array, rows: slice | None = None) -> Array:
    """Assign by Bayes' rule, and return ln Σₖ exp(score)."""
    # One above the largest: exp treats 0 as a special case, which costs a third of its speed.
    top = scores.max(axis=-2, keepdims=True) + 1
    scores -= top
    np.exp(np.maximum(scores, LOWEST_SCORE, out=scores), out=scores)
    total = scores.sum(axis=-2, keepdims=True)
    scores *= 1 / total
    return (top + np.log(total))[..., 0, :]


class Points:
    """Points (D, N) near the origin, each of which may stand for several by its weight."""

    def __init__(self, columns: Array, is_diagonal: bool, weights: Array | None = None) -> None:
        self.columns, self.weights = columns, weights
        self.dim, self.n = columns.shape
        self.features = features(self.dim, is_diagonal)

    def sweep(self, quadratic: Quadratic, assign: Assign = softly) -> tuple[Statistics, Array]:
        """The statistics of each start, and the sum over points of what `assign` returns."""
        shaky = quadratic.loses_digits()
        if shaky.all() or not self.features.pay_off(quadratic.offsets.size):
            return self._by_definition(quadratic, assign)
        statistics, totals = self._by_features(quadratic, assign)
        # A component may also have become narrow in this very pass.
        counts, means, scatters = statistics
        narrow = (counts[..., None] * means**2 > MAX_CANCELLATION * diagonal(scatters)).any(-1)
        shaky |= (narrow & (counts > 1.5)).any(-1)
        if shaky.any():
            exact, totals[shaky] = self._by_definition(take(quadratic, shaky), assign)
            put(statistics, shaky, exact)
        return statistics, totals

    @cached_property
    def _kept_features(self) -> Array | None:
        small = self.n * self.features.size <= MAX_KEPT_FEATURES
        return self.features(self.columns) if small else None

    def _assign(self, scores: Array, rows: slice, assign: Assign) -> Array:
        values = assign(scores, rows)
        if self.weights is None:
            return values.sum(-1)
        scores *= self.weights[rows]
        return values @ self.weights[rows]

    def _by_features(self, quadratic: Quadratic, assign: Assign) -> tuple[Statistics, Array]:
        coefficients, shape = self.features.coefficients(quadratic), quadratic.offsets.shape
        kept = self._kept_features

        def work(rows: slice) -> tuple[Array, Array]:
            phi = self.features(self.columns[:, rows]) if kept is None else kept[:, rows]
            scores = product(coefficients, phi)
            totals = self._assign(scores.reshape(*shape, -1), rows, assign)
            return product(scores, phi.T), totals

        sums, totals = over_blocks(
            work, self.n, sum(coefficients.shape), lambda a, b: (a[0] + b[0], a[1] + b[1])
        )
        return self.features.statistics(sums.reshape(*shape, -1)), totals

    def _by_definition(self, quadratic: Quadratic, assign: Assign) -> tuple[Statistics, Array]:
        def work(rows: slice) -> tuple[Statistics, Array]:
            scores = quadratic.scores(self.columns[:, rows])
            totals = self._assign(scores, rows, assign)
            return summarise(self.columns[:, rows], scores), totals

        return over_blocks(
            work, self.n, quadratic.means.size, lambda a, b: (pool(a[0], b[0]), a[1] + b[1])
        )


def evaluate(X: Array, quadratic: Quadratic, finish: Callable[[Array], Array], out: Array) -> Array:
    """Fill `out` with `finish(scores)` for new points X (N, D), where scores is (K, n)."""
    origin = quadratic.means.mean(axis=0)
    shifted = quadratic._replace(means=quadratic.means - origin)
    n_components, dim = shifted.means.shape
    phi = features(dim, not shifted.precisions[:, ~np.eye(dim, dtype=bool)].any())
    expand = phi.pay_off(n_components) and not shifted.loses_digits()
    # A weight of zero has the offset -inf, which a matrix product may turn into NaN.
    coefficients = phi.coefficients(shifted._replace(offsets=shifted.offsets.clip(-1e300)))

    def work(rows: slice) -> None:
        if expand:
            scores = product(coefficients, phi(np.subtract(X[rows].T, origin[:, None], order="C")))
        else:
            scores = quadratic.scores(np.ascontiguousarray(X[rows].T))
        out[rows] = finish(scores)

    over_blocks(work, len(X), n_components + phi.size if expand else n_components * dim)
    return out
