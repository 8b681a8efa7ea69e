"""Maximum likelihood by expectation-maximisation. The E-step is `sweep.py`; this is the M-step."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Seed, diagonal, outer
from .blocks import arithmetic
from .collapse import Limits
from .data import Data
from .mixture import Mixture
from .quadratic import Quadratic, gaussian
from .results import EMFit, EMStep, History
from .search import MAX_ITER, TOL, Options, follow, in_fixed_order, search
from .statistics import Statistics
from .tables import Names

COVARIANCE_TYPES = ("full", "diag", "spherical", "tied")
EMPTY = 1e-180  # a weight this small is only the floor under the responsibilities


class Parameters(NamedTuple):
    weights: Array  # (S, K)
    means: Array  # (S, K, D)
    covariances: Array  # (S, K, D, D)


def constrain(covariances: Array, weights: Array, covariance_type: str) -> Array:
    """The likeliest covariances of a type, given the likeliest full ones."""
    identity = np.eye(covariances.shape[-1])
    match covariance_type:
        case "diag":
            return covariances * identity
        case "spherical":
            return diagonal(covariances).mean(-1)[..., None, None] * identity
        case "tied":
            shared = (weights[..., None, None] * covariances).sum(axis=-3, keepdims=True)
            return np.broadcast_to(shared, covariances.shape)
    return covariances


def count_parameters(n_components: int, dim: int, covariance_type: str) -> int:
    """The number of free parameters in the weights, means and covariances."""
    triangle = dim * (dim + 1) // 2
    in_each = {"full": triangle, "diag": dim, "spherical": 1, "tied": 0}[covariance_type]
    shared = triangle if covariance_type == "tied" else 0
    return n_components - 1 + n_components * (dim + in_each) + shared


class EM:
    empties_components = False

    def __init__(self, data: Data, covariance_type: str, n_components: int) -> None:
        self.data, self.covariance_type = data, covariance_type
        self.limits = Limits(data, covariance_type, n_components)

    def update(self, statistics: Statistics, previous: Any = None) -> Parameters:
        """The M-step."""
        counts, means, scatters = statistics
        weights = counts / counts.sum(axis=-1, keepdims=True)
        covariances = scatters / counts[..., None, None]
        return Parameters(weights, means, constrain(covariances, weights, self.covariance_type))

    def scoring(self, parameters: Parameters) -> tuple[Quadratic, Array]:
        quadratic = gaussian(*parameters, self.data.is_diagonal)
        broken = self.limits.singular(parameters.covariances, quadratic.precisions)
        broken |= (parameters.weights < EMPTY) | np.isnan(quadratic.offsets)
        return quadratic, np.where(broken.any(axis=-1), np.nan, 0)

    def collapsed(self, parameters: Parameters, statistics: Statistics) -> Array:
        return self.limits.collapsed(parameters.weights, parameters.covariances)


def as_start(init: Any, data: Data, n_components: int) -> Parameters:
    """The caller's mixture as one start in standard units."""
    if not isinstance(init, Mixture):
        raise ValueError(f"init must be a bmlip.Mixture, such as fit.mixture; got {init!r:.60}.")
    if len(init.weights) != n_components:
        raise ValueError(f"init has {len(init.weights)} components, not {n_components}.")
    if init.weights.min() < EMPTY:
        raise ValueError("init has a component of weight zero, which could never get a point.")
    init = init.for_columns(data.table.names, data.dim)
    return Parameters(init.weights[None], *data.standard(init.means[None], init.covariances[None]))


def _step(centre: Array, scale: Array, names: Names, theta: Parameters, value: float) -> EMStep:
    means, covariances = centre + scale * theta.means, theta.covariances * outer(scale)
    return EMStep(Mixture(theta.weights, means, covariances, names), value)


@arithmetic()
def fit_em(
    X: Any,
    n_components: int,
    covariance_type: str = "full",
    init: Mixture | None = None,
    n_init: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    rng: Seed = 0,
) -> EMFit:
    """Fit a Gaussian mixture by maximum likelihood.

    Parameters
    ----------
    X : array or DataFrame (N, D); a flat array is N points in one dimension
    n_components : K
    covariance_type : "full", "diag", "spherical" or "tied"
    init : a Mixture from which to run textbook EM. Without one, many starts are tried, and the
        best fit that has not collapsed is returned.
    n_init : how many starts; by default up to 64, fewer on large problems
    max_iter : the most iterations from one start
    tol : stop when an iteration gains less log-likelihood than this for each point; 0 never stops
    rng : the seed of the starts; None for fresh ones

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> x = np.concatenate([rng.normal(0, 1, 300), rng.normal(9, 1, 100)])
    >>> fit_em(x, 2).mixture.weights.round(2).tolist()
    [0.75, 0.25]
    """
    if covariance_type not in COVARIANCE_TYPES:
        raise ValueError(f"covariance_type must be in {COVARIANCE_TYPES}; got {covariance_type!r}.")
    options = Options(n_components, n_init, max_iter, tol, rng)
    data = Data(X, covariance_type)
    method = EM(data, covariance_type, n_components)
    if init is None:
        method.limits.refuse_hopeless()
        run = search(method, options)
        run = in_fixed_order(run, run.parameters[-1].means)
    else:
        start = as_start(init, data, n_components)
        allowed = constrain(start.covariances, start.weights, covariance_type)
        gap = np.abs(allowed - start.covariances) / outer(np.sqrt(diagonal(allowed)))
        if gap.max() > 1e-6:
            raise ValueError(
                f"init's covariances are not {covariance_type}, as covariance_type is."
            )
        run = follow(method, options, start)

    build = partial(_step, data.centre, data.scale, data.table.names)
    history = History(build, run.parameters, run.objectives - data.log_volume)
    last, size = history[-1], count_parameters(n_components, data.dim, covariance_type)
    return EMFit(
        last.mixture,
        last.log_likelihood,
        covariance_type,
        n_parameters=size,
        bic=float(size * np.log(data.n) - 2 * last.log_likelihood),
        aic=2 * size - 2 * last.log_likelihood,
        converged=run.converged,
        history=history,
    )
