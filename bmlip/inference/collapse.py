"""Tell a sound fit from a collapsed one, and explain why some data has no sound fit.

A component that shrinks onto a few points, or onto tied values, can raise the likelihood without
limit while describing nothing. Such a fit must lose to any sound one, whatever its likelihood.
"""

from functools import cached_property

import numpy as np

from .arrays import Array, diagonal, invert, take, trace_of_product
from .data import Data
from .statistics import Statistics

THINNEST = 1 / 50  # of the average component's width, for a component of few points


class FitWarning(UserWarning):
    """The result deserves doubt, for the reason given."""


class NoSoundFit(ValueError):
    """Every way found to fit this many components has one of them collapsed."""


class Limits:
    """How small a component of this data may be."""

    def __init__(self, data: Data, covariance_type: str, n_components: int) -> None:
        self.data, self.covariance_type = data, covariance_type
        self.n_components = n_components
        # Twice the points that fix a covariance. One that serves all the points cannot shrink.
        self.is_shared = covariance_type == "tied" or n_components == 1
        self.fewest = 1 if self.is_shared else 4 if data.is_diagonal else 2 * (data.dim + 1)
        self.noise = (4 * data.resolution) ** 2 + 1e-26

    @cached_property
    def rounding(self) -> Array:
        """The variance that rounding alone gives each column, or less if the data has no more."""
        data = self.data
        if data.is_diagonal or data.n <= data.dim:
            overall = np.vecdot(data.points.columns, data.points.columns) / data.n
        else:
            overall = 1 / diagonal(invert(data.covariance)[0])  # given the other columns
        rounding = np.fmin(data.steps**2, overall) / 12
        return rounding.min(keepdims=True) if self.covariance_type == "spherical" else rounding

    def singular(self, covariances: Array, precisions: Array) -> Array:
        """Which components (S, K) have a width that floating-point numbers cannot hold."""
        floor = self.noise + 1e-14 * diagonal(covariances)
        return ~(diagonal(precisions) * floor < 1).all(-1)

    def collapsed(self, weights: Array, covariances: Array) -> Array:
        """Which components (S, K) of maximum-likelihood fits rest on too little."""
        precisions, counts = invert(covariances, self.data.is_diagonal)[0], weights * self.data.n
        average = np.einsum("sk,skij->sij", weights, covariances)[:, None]
        thin = trace_of_product(precisions, average) > self.data.dim + THINNEST**-2
        on_few = (counts < self.fewest - 0.01) | thin & (counts < 2.5 * self.fewest)
        return on_few | (diagonal(precisions) * self.rounding > 1).any(-1)

    @cached_property
    def _commonest(self) -> tuple[Array, Array]:
        """The commonest value of each column, and the share of the rows that have it."""
        sample = self.data.evenly(2000)
        tallies = [np.unique(column, return_counts=True) for column in sample]
        values = np.array([values[counts.argmax()] for values, counts in tallies])
        return values, np.array([counts.max() for _, counts in tallies]) / sample.shape[1]

    def on_ties(self, statistics: Statistics) -> Array:
        """Which components (S, K) hold little else than points that tie in some column."""
        counts, (value, share) = statistics.counts[..., None], self._commonest
        variances = diagonal(statistics.scatters) / counts
        mostly_tied = share * counts.sum(axis=-2, keepdims=True) > 0.7 * counts
        spike = mostly_tied & (4 * (statistics.means - value) ** 2 < variances) & (variances < 0.04)
        tied = spike | (variances < np.maximum(self.rounding, self.noise))
        return (tied & (counts > self.fewest)).any(-1)

    def refuse_hopeless(self) -> None:
        """Refuse at once where no maximum-likelihood fit can be sound."""
        data, n_components = self.data, self.n_components
        needed = n_components * self.fewest + self.is_shared * (1 if data.is_diagonal else data.dim)
        refuse_too_many(data, n_components)
        if not self.is_shared and (outliers := far_outliers(data, self.fewest - 1, beyond=50)):
            raise NoSoundFit(f"Found no sound fit with K = {n_components}: {outliers}")
        if data.n < needed:
            simpler = "" if data.is_diagonal else 'covariance_type="diag", '
            turned = " Points are rows: if X is transposed, pass X.T." if data.n < data.dim else ""
            raise NoSoundFit(
                f"Too few points: K = {n_components} with {self.covariance_type} covariances in "
                f"{data.dim} dimensions needs {needed}, and X has {data.n}. Use {simpler}fewer "
                f"components, or fit_vb.{turned}"
            )

    def explain(self) -> NoSoundFit:
        """Why every start collapsed."""
        data = self.data
        opening = f"Found no sound fit with K = {self.n_components}: "
        if outliers := far_outliers(data, 2 * data.dim + 1, beyond=2):
            return NoSoundFit(f"{opening}{outliers} If it is real, use fit_vb.")
        if not data.is_diagonal and data.n > data.dim:
            try:
                data.refuse_collinear(1e-6)
            except ValueError as collinear:
                return NoSoundFit(f"{opening}{collinear}")
        ties = self._commonest[1]
        if ties.max() >= max(4 / data.n, 0.05):
            return NoSoundFit(
                f"{opening}a component shrinks onto tied values in "
                f"{data.table.column(int(np.argmax(ties)))}. Either many rows share one value, or "
                "the column is too coarse for its clusters (float64 keeps 16 digits). Leave out "
                "that column or those rows, or use fewer components."
            )
        return NoSoundFit(
            f"{opening}a component always ends with too few points (under {self.fewest}) or with a "
            "width too small for float64 beside the distances between clusters. Use fewer "
            'components, covariance_type="diag" or "tied", or fit_vb.'
        )


def have_twins(statistics: Statistics, within: float) -> bool:
    """Whether two components of one fit agree in mean and width, to a fraction of that width."""
    counts, means, scatters = take(statistics, statistics.counts > 0.5)
    widths = np.sqrt(diagonal(scatters) / counts[:, None])
    gaps = (
        np.abs(means - mean) + np.abs(widths - width)
        for mean, width in zip(means, widths, strict=True)
    )
    return any((gap < within * widths).all(axis=1).sum() > 1 for gap in gaps)


def refuse_too_many(data: Data, n_components: int) -> None:
    """Refuse more components than there are distinct rows."""
    if len(np.unique(data.table.values[:1000, 0])) < n_components:
        distinct = len(np.unique(data.table.values, axis=0))
        if distinct < n_components:
            raise NoSoundFit(
                f"K = {n_components} is more components than X has distinct rows ({distinct})."
            )


def refuse_lost_digits(data: Data) -> None:
    """Refuse a column with a cluster so narrow, beside its range, that float64 would blur it."""
    for d, column in enumerate(data.table.values[data.order[:: data.n // 2000 + 1]].T):
        distinct = np.unique(column)
        reach = max(len(distinct) // 10, 8)
        if (distinct[reach:] - distinct[:-reach] < 2e-13 * data.scale[d]).any():
            raise ValueError(
                far_outliers(data, 2 * data.dim + 1, beyond=50)
                or f"{data.table.column(d)} has a cluster over 1e12 times narrower than its range, "
                "which float64 cannot resolve. Fit the distant groups separately."
            )


def far_outliers(data: Data, few: int, beyond: float) -> str:
    """A sentence on up to `few` rows that lie `beyond` times the range of the others from them."""
    few = min(few, data.n // 10)
    # Only a column with a point many deviations out can have any, and most have none.
    extremes = np.maximum(data.points.columns.max(axis=1), -data.points.columns.min(axis=1))
    for d in np.flatnonzero(extremes**2 > min(data.n / (4 * few + 1), 30)):
        column = data.table.values[:, d]
        low, high = np.partition(column, [few, -few - 1])[[few, -few - 1]]
        reach = beyond * (high - low)
        rows = np.flatnonzero((column < low - reach) | (column > high + reach))
        if reach and len(rows):
            named = ", ".join(f"{data.table.row(n)} ({column[n]:.6g})" for n in rows[:5])
            return (
                f"{data.table.column(d)} has a far outlier in {named}, which pulls a component to "
                "itself. Correct or remove it."
            )
    return ""
