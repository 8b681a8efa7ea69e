"""A Gaussian mixture, and what any model built on one can say about new points."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Seed, diagonal, frozen, invert, outer
from .quadratic import Quadratic, gaussian
from .report import Report, by_component
from .sweep import evaluate, softly
from .tables import Names, column_order, matching, whole_number

if TYPE_CHECKING:
    import pandas as pd


def numbers(name: str, values: ArrayLike) -> Array:
    """A parameter as a read-only array of finite numbers."""
    try:
        array = frozen(values)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of numbers.") from None
    if not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers, with none missing.")
    return array


def check_positive_definite(name: str, matrices: Array) -> None:
    """Refuse matrices (..., D, D) that could not be covariances."""
    with np.errstate(all="ignore"):
        symmetric = np.abs(matrices - matrices.mT) <= 1e-6 * outer(np.sqrt(diagonal(matrices)))
        if not (symmetric.all() and np.isfinite(invert(matrices)[1]).all()):
            raise ValueError(f"{name} must be symmetric and positive definite.")


class Classifier:
    """Responsibilities for new points, from a score for each component."""

    columns: Names

    @property
    def _quadratic(self) -> Quadratic:
        raise NotImplementedError

    def _points(self, X: Any) -> Array:
        return matching(X, self.columns, self._quadratic.means.shape[1])

    def predict_proba(self, X: Any) -> Array:
        """The responsibilities (N, K): the probability that each point came from each component."""

        def responsibilities(scores: Array) -> Array:
            softly(scores)
            return scores.T

        X = self._points(X)
        out = np.empty((len(X), len(self._quadratic.offsets)))
        return evaluate(X, self._quadratic, responsibilities, out)

    def predict(self, X: Any) -> Array:
        """The most probable component (N,) of each point."""
        X = self._points(X)
        return evaluate(X, self._quadratic, lambda s: s.argmax(axis=0), np.empty(len(X), dtype=int))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Mixture(Classifier, Report):
    """The density p(x) = Σₖ πₖ N(x | μₖ, Σₖ).

    Parameters
    ----------
    weights : (K,), not negative, summing to one
    means : (K, D)
    covariances : (K, D, D), symmetric and positive definite
    columns : names of the D columns, by which a DataFrame's columns are then matched

    Examples
    --------
    >>> mixture = Mixture([0.5, 0.5], [[0.0], [4.0]], [[[1.0]], [[1.0]]])
    >>> mixture.predict_proba([0.0, 2.0]).round(3).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    weights: Array
    means: Array
    covariances: Array
    columns: Names

    def __init__(
        self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, columns: Any = None
    ) -> None:
        weights, means = numbers("weights", weights), numbers("means", means)
        covariances = numbers("covariances", covariances)
        if (
            means.ndim != 2
            or weights.shape != means.shape[:1]
            or covariances.shape != (*means.shape, means.shape[1])
        ):
            raise ValueError(
                "weights, means and covariances must have shapes (K,), (K, D) and (K, D, D); got "
                f"{weights.shape}, {means.shape} and {covariances.shape}."
            )
        if weights.min() < 0 or abs(weights.sum() - 1) > 1e-6:
            raise ValueError(f"weights must not be negative and must sum to 1; got {weights}.")
        check_positive_definite("covariances", covariances)
        if columns is not None and len(columns := tuple(columns)) != means.shape[1]:
            raise ValueError(f"columns must name the {means.shape[1]} columns; got {columns}.")
        vars(self).update(weights=weights, means=means, covariances=covariances, columns=columns)

    @cached_property
    def _quadratic(self) -> Quadratic:
        with np.errstate(divide="ignore"):
            return gaussian(self.weights, self.means, self.covariances)

    def logpdf(self, X: Any) -> Array:
        """The log-density (N,) at each point."""
        X = self._points(X)
        return evaluate(X, self._quadratic, softly, np.empty(len(X)))

    def sample(self, n: int, rng: Seed = None) -> tuple[Array, Array]:
        """Independent points (n, D) and their components (n,). Fresh unless `rng` is a seed."""
        n, rng = whole_number("n", n, 0), np.random.default_rng(rng)
        labels = rng.choice(len(self.weights), size=n, p=self.weights / self.weights.sum())
        points = rng.standard_normal((n, self.means.shape[1]))
        for k, root in enumerate(np.linalg.cholesky(self.covariances)):
            rows = np.flatnonzero(labels == k)
            points[rows] = self.means[k] + points[rows] @ root.T
        return points, labels

    def for_columns(self, names: Names, dim: int) -> "Mixture":
        """This mixture with its columns in the order of a table's."""
        order = column_order(self.columns, names, self.means.shape[1], dim)
        covariances = self.covariances[:, order][:, :, order]
        return Mixture(self.weights, self.means[:, order], covariances, names)

    @property
    def deviations(self) -> Array:
        """The standard deviation (K, D) of each component in each column."""
        return np.sqrt(diagonal(self.covariances))

    def to_frame(self) -> "pd.DataFrame":
        return by_component(self.columns, weight=self.weights, mean=self.means, sd=self.deviations)

    def _headlines(self) -> list[str]:
        return ["Gaussian mixture, K = {}, D = {}".format(*self.means.shape)]
