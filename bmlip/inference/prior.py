"""The Dirichlet and Normal-Wishart prior, and a default that follows the data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, invert, outer, trace_of_product
from .data import Data
from .mixture import check_positive_definite, numbers
from .statistics import Statistics, pool
from .tables import whole_number


class Belief(NamedTuple):
    """A prior or posterior in standard units, with every array given for each component."""

    concentration: Array  # α (S, K)
    mean_precision: Array  # β (S, K)
    means: Array  # m (S, K, D)
    inverse_scales: Array  # W⁻¹ (S, K, D, D)
    dof: Array  # ν (S, K)

    def updated(self, statistics: Statistics) -> "Belief":
        """The conjugate update: the prior counts as β points with mean m and scatter W⁻¹."""
        imagined = Statistics(self.mean_precision, self.means, self.inverse_scales)
        counts = statistics.counts
        return Belief(self.concentration + counts, *pool(imagined, statistics), self.dof + counts)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Prior:
    """π ~ Dirichlet(α), Λₖ ~ Wishart(W, ν) and μₖ | Λₖ ~ N(m, (βΛₖ)⁻¹).

    Each parameter is shared by all components, or has a first axis of length K.

    Parameters
    ----------
    mean : m, (D,)
    mean_precision : β > 0, the number of points that the belief about the mean is worth
    scale : W, (D, D), positive definite; E[Λ] = dof · scale
    dof : ν > D - 1
    concentration : α > 0; small values favour leaving components empty

    Examples
    --------
    >>> Prior.along_line([1, -1], [-1, 1], n_components=3).mean.tolist()
    [[1.0, -1.0], [0.0, 0.0], [-1.0, 1.0]]
    """

    mean: Array
    mean_precision: Array
    scale: Array
    dof: Array
    concentration: Array

    def __init__(
        self,
        mean: ArrayLike,
        mean_precision: ArrayLike,
        scale: ArrayLike,
        dof: ArrayLike,
        concentration: ArrayLike,
    ) -> None:
        given = (mean, mean_precision, scale, dof, concentration)
        for (name, rank), values in zip(_RANKS.items(), given, strict=True):
            array = vars(self)[name] = numbers(name, values)
            if array.ndim not in (rank, rank + 1):
                shape = ("one number", "of shape (D,)", "of shape (D, D)")[rank]
                raise ValueError(f"{name} must be {shape}, or K of those; got {array.shape}.")
        dim = self.mean.shape[-1]
        if self.scale.shape[-2:] != (dim, dim):
            raise ValueError(f"scale must be {dim} × {dim} to match mean; got {self.scale.shape}.")
        check_positive_definite("scale", self.scale)
        for name, least in {"mean_precision": 0, "concentration": 0, "dof": dim - 1}.items():
            if vars(self)[name].min() <= least:
                raise ValueError(f"{name} must be above {least}, or the prior is improper.")

    @classmethod
    def along_line(
        cls,
        first: ArrayLike,
        last: ArrayLike,
        n_components: int,
        mean_precision: float = 1,
        scale: ArrayLike | None = None,
        dof: float | None = None,
        concentration: float = 1,
    ) -> "Prior":
        """A prior whose K means are evenly spaced from `first` to `last`; midway for K = 1.

        The defaults, W = I and ν = D, suit z-scored data.
        """
        a, b = numbers("first", first), numbers("last", last)
        one = whole_number("n_components", n_components, 1) == 1
        means = np.linspace(a, b, n_components) if not one else [(a + b) / 2]
        scale = np.eye(a.size) if scale is None else scale
        return cls(means, mean_precision, scale, a.size if dof is None else dof, concentration)

    @property
    def is_shared(self) -> bool:
        """Whether all components have the same prior, so that their order means nothing."""
        own = (vars(self)[name] for name, rank in _RANKS.items() if vars(self)[name].ndim > rank)
        return all((values == values[0]).all() for values in own)

    def belief(self, data: Data, n_components: int) -> Belief:
        """This prior for K components, in the data's standard units."""
        if self.mean.shape[-1] != data.dim:
            raise ValueError(f"The prior is for {self.mean.shape[-1]} columns; X has {data.dim}.")
        full = {}
        for name, rank in _RANKS.items():
            values = vars(self)[name]
            if values.ndim > rank and len(values) != n_components:
                raise ValueError(
                    f"The prior's {name} is for {len(values)} components, not {n_components}."
                )
            full[name] = np.broadcast_to(values, (1, n_components, *[data.dim] * rank))
        means, inverse_scales = data.standard(full["mean"], invert(full["scale"])[0])
        alpha, beta, dof = full["concentration"], full["mean_precision"], full["dof"]
        return Belief(alpha, beta, means, inverse_scales, dof)

    def __repr__(self) -> str:
        def show(values: Array) -> str:
            text = np.array2string(values, separator=", ", formatter={"all": "{:.4g}".format})
            return " ".join(text.split())

        return f"Prior({', '.join(f'{name}={show(vars(self)[name])}' for name in _RANKS)})"


_RANKS = {"mean": 1, "mean_precision": 0, "scale": 2, "dof": 0, "concentration": 0}


def local_widths(columns: Array) -> Array:
    """For each row of (D, N), a standard deviation that ignores the gaps between clusters.

    It is read off the typical distance spanned by √N neighbouring values.
    """
    n = columns.shape[1]
    reach, ordered = max(int(np.sqrt(n)) - 1, 1), np.sort(columns, axis=1)
    spans = [np.median(row[row > 0]) for row in ordered[:, reach:] - ordered[:, :-reach]]
    typical_density = 0.32  # of a standard normal at its own draws
    return np.fmin(np.array(spans) * typical_density * n / reach, columns.std(axis=1))


def default_prior(data: Data) -> Prior:
    """A weak prior in the data's units, the same for every K.

    It adds to each component the scatter of one imagined point, well inside the data's local width
    (an eighth of it in one dimension, nearly half in many). A prior as wide as the whole data
    would swamp clusters that are narrow or far apart. The small concentration lets components that
    are not needed stay empty.
    """
    if data.n < 2:
        raise ValueError("One point has no spread on which to base a prior. Pass a Prior.")
    sample = data.evenly(5000)
    root = np.diag(local_widths(sample))
    if data.n > 2 * data.dim:  # enough points to follow the data's slant too
        scaled = np.linalg.solve(root, sample)
        axes = np.linalg.svd(np.linalg.qr(scaled.T, mode="r"))[2]
        root = root @ axes.T * local_widths(axes @ scaled)
    # In rounded data, neighbours tie; no cluster can be told to be narrower than a step.
    scale = invert(root @ root.T / 4 ** (1 + 2 / data.dim) + np.diag(data.steps**2))[0]
    # The means may lie anywhere in the data, however many widths away that is.
    mean_precision = 1 / trace_of_product(scale, data.covariance)
    return Prior(data.centre, mean_precision, scale / outer(data.scale), data.dim + 2, 0.1)


def chosen_prior(prior: Prior | None, data: Data) -> Prior:
    if prior is not None and not isinstance(prior, Prior):
        raise ValueError(f"prior must be a bmlip.Prior or None; got {prior!r:.60}.")
    return prior or default_prior(data)
