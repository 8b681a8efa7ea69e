"""Variational Bayes: the updates of q(π, μ, Λ) and their cost in free energy.

With the responsibilities at their best, F = KL(q(π, μ, Λ) ‖ prior) - Σₙ ln Σₖ exp(scoreₙₖ).
The sweep supplies the second term.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Seed, frozen, invert, outer, trace_of_product
from .blocks import arithmetic
from .collapse import Limits, refuse_too_many
from .data import Data
from .distributions import Dirichlet, Wishart
from .em import as_start
from .mixture import Mixture
from .posterior import Posterior, expected_score
from .prior import Belief, Prior, chosen_prior
from .quadratic import Quadratic, gaussian
from .results import History, VBFit, VBStep
from .search import MAX_ITER, TOL, Options, follow, in_fixed_order, search
from .statistics import Statistics
from .tables import Names

IN_USE = 0.5  # a component that holds more points than this


class Conjugate:
    """q(z) q(π) q(μ, Λ): each mean stays tied to its precision, as in the prior."""

    empties_components = True

    def __init__(self, data: Data, prior: Belief) -> None:
        self.data, self.prior = data, prior
        self.limits = Limits(data, "full", prior.dof.size)
        self.prior_weights = Dirichlet(prior.concentration)
        self.prior_precisions = Wishart(prior.dof, prior.inverse_scales)

    def from_prior(self) -> Any:
        return self.prior

    def update(self, statistics: Statistics, previous: Any = None) -> Any:
        return self.prior.updated(statistics)

    def _mean_terms(self, q: Any, precisions: Wishart) -> tuple[Array, Array]:
        """E[(μ - m)ᵀ Λ (μ - m)], and E ln|the precision of q(μ)| - E ln|Λ|."""
        return self.data.dim / q.mean_precision, self.data.dim * np.log(q.mean_precision)

    def scoring(self, q: Any) -> tuple[Quadratic, Array]:
        dim, beta0 = self.data.dim, self.prior.mean_precision
        weights, precisions = Dirichlet(q.concentration), Wishart(q.dof, q.inverse_scales)
        blur, sharpness = self._mean_terms(q, precisions)
        shift = trace_of_product(precisions.mean, outer(q.means - self.prior.means))
        of_means = (beta0 * (shift + blur) - dim - dim * np.log(beta0) + sharpness) / 2
        of_components = of_means + precisions.divergence_from(self.prior_precisions)
        divergence = weights.divergence_from(self.prior_weights) + of_components.sum(-1)
        improper = (q.concentration <= 0) | (q.dof <= dim - 1)  # after too long a leap
        cost = np.where(improper.any(-1), np.nan, divergence)
        return expected_score(weights, precisions, q.means, blur), cost

    def collapsed(self, q: Any, statistics: Statistics) -> Array:
        """The prior stops a collapse onto a few points, but not onto many with one value."""
        return self.limits.on_ties(statistics)

    @staticmethod
    def mean_covariances(q: Any) -> Array:
        divisor = (q.mean_precision * (q.dof - q.means.shape[-1] - 1))[..., None, None]
        endless = np.full(q.inverse_scales.shape, np.inf)
        return np.divide(q.inverse_scales, divisor, out=endless, where=divisor > 0)


class Factors(NamedTuple):
    """A Belief, and the covariances of q(μ)."""

    concentration: Array
    mean_precision: Array
    means: Array
    inverse_scales: Array
    dof: Array
    mean_covariances: Array  # C (S, K, D, D)


class MeanField(Conjugate):
    """q(z) q(π) q(μ) q(Λ): the means and precisions are updated in turn."""

    def from_prior(self) -> Factors:
        prior = self.prior
        return Factors(*prior, prior.inverse_scales / prior.mean_precision[..., None, None])

    def update(self, statistics: Statistics, previous: Any = None) -> Factors:
        joint = self.prior.updated(statistics)
        last = previous or joint
        spread = last.inverse_scales / last.dof[..., None, None]  # E[Λ]⁻¹
        # q(μ) has covariance (βE[Λ])⁻¹. Each of β points then adds it to the scatter, and the
        # prior on μ, which involves Λ, adds one degree of freedom.
        apart = joint._replace(inverse_scales=joint.inverse_scales + spread, dof=joint.dof + 1)
        return Factors(*apart, spread / joint.mean_precision[..., None, None])

    def _mean_terms(self, q: Factors, precisions: Wishart) -> tuple[Array, Array]:
        sharpness = -invert(q.mean_covariances)[1] - precisions.expected_log_det
        return trace_of_product(precisions.mean, q.mean_covariances), sharpness

    @staticmethod
    def mean_covariances(q: Factors) -> Array:
        return q.mean_covariances


METHODS = {"conjugate": Conjugate, "mean-field": MeanField}


def _step(kind: str, centre: Array, scale: Array, names: Names, q: Any, value: float) -> VBStep:
    units = outer(scale)
    arrays = (
        q.concentration,
        q.mean_precision,
        centre + scale * q.means,
        invert(q.inverse_scales)[0] / units,
        q.dof,
        METHODS[kind].mean_covariances(q) * units,
    )
    alpha, beta, mean, wishart_scale, dof, covariance = map(frozen, arrays)
    return VBStep(Posterior(kind, alpha, beta, mean, wishart_scale, dof, covariance, names), value)


@arithmetic()
def fit_vb(
    X: Any,
    n_components: int,
    prior: Prior | None = None,
    factorization: str = "conjugate",
    init: Mixture | str | None = None,
    n_init: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    rng: Seed = 0,
) -> VBFit:
    """Approximate the posterior of a Gaussian mixture by variational Bayes.

    Parameters
    ----------
    X, n_components, n_init, max_iter, tol, rng : as in `fit_em`
    prior : a Prior; by default a weak one in the data's units, returned as `fit.prior`
    factorization : "conjugate" for q(μ, Λ), or "mean-field" for q(μ) q(Λ)
    init : "prior" starts q at the prior, and a Mixture starts from its responsibilities. Without
        either, many starts are tried and the lowest free energy wins.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> x = np.concatenate([rng.normal(0, 1, 300), rng.normal(9, 1, 100)])
    >>> fit_vb(x, 5).n_components_in_use
    2
    """
    if factorization not in METHODS:
        raise ValueError(f"factorization must be in {tuple(METHODS)}; got {factorization!r}.")
    if isinstance(init, str) and init != "prior":
        raise ValueError(f'init must be "prior", a bmlip.Mixture or None; got {init!r}.')
    options = Options(n_components, n_init, max_iter, tol, rng)
    data = Data(X)
    if prior is None:
        refuse_too_many(data, n_components)
    prior = chosen_prior(prior, data)
    method = METHODS[factorization](data, prior.belief(data, n_components))

    def in_use(q: Any) -> Array:
        return q.concentration - method.prior.concentration[0] > IN_USE

    if isinstance(init, str):
        run = follow(method, options, method.from_prior())
    elif init is not None:
        statistics, _ = data.points.sweep(gaussian(*as_start(init, data, n_components)))
        run = follow(method, options, method.update(statistics), statistics)
    elif prior.is_shared:
        run = search(method, options)
        run = in_fixed_order(run, run.parameters[-1].means, ~in_use(run.parameters[-1]))
    else:
        run = search(method, options, suggestion=method.scoring(method.from_prior())[0])

    build = partial(_step, factorization, data.centre, data.scale, data.table.names)
    history = History(build, run.parameters, data.log_volume - run.objectives)
    last, n_in_use = history[-1], int(in_use(run.parameters[-1]).sum())
    return VBFit(last.posterior, last.free_energy, prior, n_in_use, run.converged, history)
