"""The data as a fit sees it: centred and scaled once, with columns that all carry information."""

from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, diagonal, outer
from .blocks import over_blocks
from .sweep import Points
from .tables import LARGEST, as_table

MAX_DIM = 500


class Data:
    """A table in standard units, z = (x - centre) / scale."""

    def __init__(self, X: Any, covariance_type: str = "full") -> None:
        self.table = as_table(X)
        values = self.table.values
        self.n, self.dim = values.shape
        if self.dim > MAX_DIM or self.dim > max(4 * self.n, 10):
            raise ValueError(
                f"X has {self.n} rows and {self.dim} columns. Points are rows: if the table is "
                f"transposed, pass X.T. The limit is {MAX_DIM} columns, and four for each row."
            )
        columns = np.empty((self.dim, self.n))
        # Measuring from the first row removes a large offset exactly.
        over_blocks(
            lambda rows: np.subtract(values[rows].T, values[0, :, None], out=columns[:, rows]),
            self.n,
            16 * self.dim,  # a transposition wants smaller blocks
        )
        shift = columns.mean(axis=1)
        columns -= shift[:, None]
        self.centre = values[0] + shift
        deviations = np.sqrt(np.vecdot(columns, columns) / self.n)
        rounding = self.table.precision * (np.abs(self.centre) + deviations)
        self.scale = self._checked(deviations, rounding) if self.n > 1 else np.ones(self.dim)
        if covariance_type == "spherical":  # spheres stay spheres only under one common scale
            self.scale = np.full(self.dim, self.scale.max())
        columns *= 1 / self.scale[:, None]
        self.resolution = rounding / self.scale  # smaller differences are lost in the number format
        self.log_volume = self.n * float(np.log(self.scale).sum())  # ln p(Z) - ln p(X)
        self.is_diagonal = covariance_type in ("diag", "spherical")
        self.points = Points(columns, self.is_diagonal)
        if not self.is_diagonal and self.n > self.dim:
            self.refuse_collinear(2 * self.resolution.sum())

    def _checked(self, deviations: Array, rounding: Array) -> Array:
        for d in np.flatnonzero(deviations <= np.maximum(rounding, 1 / LARGEST)):
            raise ValueError(
                f"{self.table.column(d)} is constant, as far as its number format can tell, so it "
                "cannot tell clusters apart. Leave it out."
            )
        return deviations

    @cached_property
    def covariance(self) -> Array:
        return self.points.columns @ self.points.columns.T / self.n

    def refuse_collinear(self, tolerance: float) -> None:
        """Refuse a column that the earlier ones predict to within `tolerance` of its deviation."""
        if np.linalg.eigvalsh(self.covariance)[0] > 1e-10 + tolerance**2:
            return
        # The covariance has squared away half of the digits, so ask the points themselves.
        triangle: Any = over_blocks(
            lambda rows: np.linalg.qr(self.points.columns[:, rows].T, mode="r"),
            self.n,
            self.dim,
            lambda a, b: np.linalg.qr(np.vstack([a, b]), mode="r"),
        )
        for d in np.flatnonzero(np.abs(diagonal(triangle)) / np.sqrt(self.n) < tolerance + 1e-14):
            slopes = np.abs(np.linalg.lstsq(triangle[:d, :d], triangle[:d, d])[0])
            others = " and ".join(map(self.table.column, np.flatnonzero(slopes > 1e-4)))
            raise ValueError(
                f"{self.table.column(d)} is collinear with {others}: it is a linear function of "
                "them, as far as floating-point numbers can tell. Leave it out."
            )

    def standard(self, means: Array, matrices: Array) -> tuple[Array, Array]:
        """Means and covariance-like matrices, from the caller's units to standard ones."""
        return (means - self.centre) / self.scale, matrices / outer(self.scale)

    @cached_property
    def order(self) -> Array:
        """The rows by their shadow on a fixed oblique line, which ignores how they came."""
        direction = np.random.default_rng(0).uniform(1, 2, self.dim)
        return np.argsort(direction @ self.points.columns).astype(np.min_scalar_type(self.n))

    def evenly(self, size: int) -> Array:
        """About `size` typical points (D, n), in an order that depends on their values alone."""
        return self.points.columns[:, self.order[:: max(self.n // size, 1)]]

    @cached_property
    def _cumulative_interest(self) -> Array:
        z = self.points.columns
        # float32 on the way halves the peak of memory.
        interest = np.einsum("dn,dn->n", z, z).astype(np.float32)[self.order].astype(float)
        interest += interest.mean()
        return np.cumsum(interest, out=interest)

    def subsample(self, size: int) -> Points:
        """About `size` points that stand for all of them.

        Remote points are picked more often and weighted less, so a small far cluster is not missed.
        """
        if size >= self.n:
            return Points(self.evenly(self.n), self.is_diagonal)
        total = self._cumulative_interest
        ranks = np.searchsorted(total, (np.arange(size) + 0.5) * total[-1] / size)
        ranks, repeats = np.unique(ranks, return_counts=True)
        weights = repeats / (total[ranks] - np.where(ranks > 0, total[ranks - 1], 0))
        columns = self.points.columns[:, self.order[ranks]]
        return Points(columns, self.is_diagonal, weights / weights.mean())

    @cached_property
    def steps(self) -> Array:
        """The smallest gap between values of each column: 1 if it is rounded to whole numbers."""
        gaps = np.diff(np.sort(self.evenly(2000), axis=1), axis=1)
        jitter = (
            16 * np.finfo(float).eps * (1 + np.abs(self.centre) / self.scale)
        )  # as in 0.1 + 0.2
        return np.min(gaps, axis=1, where=gaps > jitter[:, None], initial=1.0)
