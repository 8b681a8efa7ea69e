"""Every method scores a point under a component by a quadratic in x.

Expanded, the quadratic is linear in the features φ(x) = (1, x, products of pairs of x). All scores
are then one matrix product, and all statistics a second. The price is cancellation when a component
is narrow and far from the origin; `loses_digits` says when to use the definition instead.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from .arrays import LOG_2PI, Array, diagonal, invert
from .statistics import TINY, Statistics

MAX_CANCELLATION = 1e6  # the expanded form may lose six of float64's sixteen digits


class Quadratic(NamedTuple):
    """score(x) = offset - ½ (x - mean)ᵀ precision (x - mean)"""

    offsets: Array  # (S, K)
    means: Array  # (S, K, D)
    precisions: Array  # (S, K, D, D)

    def scores(self, columns: Array) -> Array:
        """The scores (S, K, N) of points (D, N), by the definition."""
        deviations = columns - self.means[..., None]
        distances = np.einsum("...dn,...dn->...n", self.precisions @ deviations, deviations)
        return self.offsets[..., None] - 0.5 * distances

    def loses_digits(self) -> Array:
        """For each start, whether expanding the square would cancel too much."""
        return (diagonal(self.precisions) * self.means**2 > MAX_CANCELLATION).any(axis=(-2, -1))


def gaussian(
    weights: Array, means: Array, covariances: Array, is_diagonal: bool = False
) -> Quadratic:
    """ln π + ln N(x | μ, Σ)."""
    precisions, log_dets = invert(covariances, is_diagonal)
    offsets = np.log(weights) - 0.5 * (log_dets + means.shape[-1] * LOG_2PI)
    return Quadratic(offsets, means, precisions)


class Features:
    """The map φ. Diagonal covariances need no products of different columns."""

    def __init__(self, dim: int, is_diagonal: bool) -> None:
        self.dim, self.is_diagonal = dim, is_diagonal
        self.i, self.j = np.diag_indices(dim) if is_diagonal else np.triu_indices(dim)
        self.upper, self.lower = self.i * dim + self.j, self.j * dim + self.i  # in a flat matrix
        self.size = 1 + dim + len(self.i)
        self.factors = np.where(self.i == self.j, -0.5, -1.0)

    def __call__(self, columns: Array) -> Array:
        """Points (D, N) to features (F, N)."""
        phi = np.empty((self.size, columns.shape[1]))
        x, products = phi[1 : 1 + self.dim], phi[1 + self.dim :]
        phi[0], x[:] = 1, columns
        if self.is_diagonal:
            np.square(x, out=products)
        else:
            for d in range(self.dim):
                np.multiply(x[d], x[d:], out=products[: self.dim - d])
                products = products[self.dim - d :]
        return phi

    def pay_off(self, n_components: int) -> bool:
        """Whether enough components share the features to repay building them."""
        return self.is_diagonal or self.dim < 6 * n_components

    def coefficients(self, quadratic: Quadratic) -> Array:
        """The matrix (S·K, F) that turns features into scores."""
        offsets, means, precisions = quadratic
        linear = np.einsum("...ij,...j->...i", precisions, means)
        constant = offsets - 0.5 * np.vecdot(linear, means)
        square = precisions.reshape(*offsets.shape, -1).take(self.upper, -1) * self.factors
        return np.concatenate([constant[..., None], linear, square], -1).reshape(-1, self.size)

    def statistics(self, sums: Array) -> Statistics:
        """Statistics from the weighted sums of features, (S, K, F)."""
        counts, totals = sums[..., 0], sums[..., 1 : 1 + self.dim]
        means = totals / (counts[..., None] + TINY)
        centred = sums[..., 1 + self.dim :] - totals.take(self.i, -1) * means.take(self.j, -1)
        scatters = np.zeros((*counts.shape, self.dim**2))
        scatters[..., self.upper] = scatters[..., self.lower] = centred
        return Statistics(counts, means, scatters.reshape(*means.shape, self.dim))


features = cache(Features)
