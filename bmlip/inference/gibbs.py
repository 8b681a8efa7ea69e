"""Draws from the exact posterior: the same sweep, with the assignments and parameters sampled."""

from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Array, Seed, frozen, invert, outer, take
from .blocks import arithmetic
from .data import Data
from .distributions import draw_covariance_roots
from .em import Parameters
from .iterate import QUIET_SECONDS, Progress
from .mixture import Mixture
from .prior import Belief, Prior, chosen_prior
from .quadratic import Quadratic, gaussian
from .report import Report, by_component
from .results import EMStep, History
from .search import MAX_ITER, Options, search
from .sweep import softly
from .tables import Names, matching, whole_number
from .variational import Conjugate

if TYPE_CHECKING:
    import pandas as pd

MAX_NUMBERS = 10**8  # in all the draws together


def at_random(levels: Array, scores: Array, rows: slice) -> Array:
    """Assign each point to one component, drawn from its responsibilities by a uniform level."""
    log_density = softly(scores)
    labels = (scores.cumsum(axis=-2)[..., :-1, :] < levels[rows]).sum(axis=-2, keepdims=True)
    np.equal(labels, np.arange(scores.shape[-2])[:, None], out=scores)
    return log_density


def draw_parameters(belief: Belief, rng: np.random.Generator) -> Parameters:
    """One draw of (π, μ, Σ) from a belief about K components."""
    roots = draw_covariance_roots(belief.dof, belief.inverse_scales, rng)
    noise = np.einsum("kij,kj->ki", roots, rng.standard_normal(belief.means.shape))
    means = belief.means + noise / np.sqrt(belief.mean_precision)[:, None]
    # An empty component under a barely proper prior can be wider one way than float64 can hold.
    covariances = roots @ roots.mT * (1 + 1e-13 * np.eye(means.shape[1]))
    return Parameters(rng.dirichlet(belief.concentration).clip(1e-300), means, covariances)


@dataclass(frozen=True, eq=False, repr=False)
class Draws(Report):
    """S successive draws from the posterior. Components may swap labels from draw to draw."""

    weights: Array  # (S, K)
    means: Array  # (S, K, D)
    covariances: Array  # (S, K, D, D)
    log_likelihoods: Array  # (S,)
    prior: Prior
    columns: Names

    @property
    def history(self) -> History[EMStep]:
        """Each draw as a mixture with its log-likelihood."""

        def build(s: int, value: float) -> EMStep:
            mixture = Mixture(self.weights[s], self.means[s], self.covariances[s], self.columns)
            return EMStep(mixture, value)

        return History(build, range(len(self.weights)), self.log_likelihoods)

    def relabelled(self, reference: Mixture | None = None) -> "Draws":
        """The draws with each one's components matched to a mixture's, or the likeliest draw's."""
        from scipy.optimize import linear_sum_assignment

        reference = reference or self.history[self.log_likelihoods.argmax()].mixture
        gaps = self.means[:, None] - reference.means[:, None]  # (S, reference, draw, D)
        costs = np.einsum("srki,rij,srkj->srk", gaps, invert(reference.covariances)[0], gaps)
        # Weighted, so that an empty component, whose mean may be anywhere, decides nothing.
        costs = np.log1p(costs) * self.weights[:, None] - np.sqrt(
            reference.weights[:, None] * self.weights[:, None]
        )
        order = np.array([linear_sum_assignment(cost)[1] for cost in costs])
        index = np.arange(len(order))[:, None], order
        arrays = [frozen(array[index]) for array in (self.weights, self.means, self.covariances)]
        return Draws(*arrays, self.log_likelihoods, self.prior, self.columns)  # type: ignore

    @cached_property
    def _matched(self) -> "Draws":
        return self.relabelled() if self.prior.is_shared else self

    @cached_property
    def mixture(self) -> Mixture:
        """A summary of the relabelled draws: weights E[π], means E[μ], covariances E[Λ]⁻¹."""
        draws = self._matched
        covariances = invert(invert(draws.covariances)[0].mean(0))[0]
        return Mixture(draws.weights.mean(0), draws.means.mean(0), covariances, self.columns)

    def logpdf(self, X: Any) -> Array:
        """The log of the posterior predictive density: the draws' densities, averaged."""
        dim = self.means.shape[-1]
        weights = self.weights.ravel() / len(self.weights)
        covariances = self.covariances.reshape(-1, dim, dim)
        return Mixture(weights, self.means.reshape(-1, dim), covariances, self.columns).logpdf(X)

    def predict_proba(self, X: Any) -> Array:
        """The responsibilities (N, K), averaged over the relabelled draws."""
        X, steps = matching(X, self.columns, self.means.shape[-1]), self._matched.history
        return reduce(np.add, (step.predict_proba(X) for step in steps)) / len(steps)

    def predict(self, X: Any) -> Array:
        """The most probable component (N,) of each point."""
        return self.predict_proba(X).argmax(axis=1)

    def to_frame(self) -> "pd.DataFrame":
        spreads = {"± weight": self._matched.weights.std(0), "± mean": self._matched.means.std(0)}
        return self.mixture.to_frame().join(by_component(self.columns, **spreads))

    def _headlines(self) -> list[str]:
        return [f"{len(self.weights)} Gibbs draws, relabelled for this table", repr(self.prior)]


@arithmetic()
def sample_gibbs(
    X: Any,
    n_components: int,
    prior: Prior | None = None,
    n_samples: int = 1000,
    burn_in: int = 200,
    rng: Seed = 0,
) -> Draws:
    """Sample the posterior of a Gaussian mixture, with one chain that starts from the VB fit.

    Parameters
    ----------
    X, n_components, prior, rng : as in `fit_vb`
    n_samples : how many draws to keep
    burn_in : how many to discard before those

    Examples
    --------
    >>> x = np.random.default_rng(1).normal([0, 9], 1, size=(50, 2)).ravel()
    >>> sample_gibbs(x, 2, n_samples=100).means.shape
    (100, 2, 1)
    """
    rng = np.random.default_rng(rng)
    options, data = Options(n_components, None, MAX_ITER, 1e-4, rng), Data(X)
    n_samples, burn_in = (
        whole_number("n_samples", n_samples, 1),
        whole_number("burn_in", burn_in, 0),
    )
    if n_samples * n_components * (data.dim + 1) ** 2 > MAX_NUMBERS:
        raise ValueError(f"n_samples · K · (D + 1)² is over the limit of {MAX_NUMBERS:.0e}.")
    prior = chosen_prior(prior, data)
    before = prior.belief(data, n_components)
    belief = search(Conjugate(data, before), options).parameters[-1]
    if prior.is_shared:
        belief = take(belief, np.argsort(belief.means[:, 0]))

    draws, log_likelihoods = [], []
    for _ in Progress(range(burn_in + n_samples), "Sampling", delay=QUIET_SECONDS, leave=False):
        draws.append(draw_parameters(belief, rng))
        quadratic: Quadratic = take(gaussian(*draws[-1]), None)
        assign = partial(at_random, rng.random((data.n,)))
        statistics, total = data.points.sweep(quadratic, assign)
        log_likelihoods.append(total[0] - data.log_volume)
        belief = take(before.updated(statistics), 0)

    weights, means, covariances = map(np.array, zip(*draws[burn_in:], strict=True))
    return Draws(
        frozen(weights),
        frozen(data.centre + data.scale * means),
        frozen(covariances * outer(data.scale)),
        frozen(log_likelihoods[burn_in:]),
        prior,
        data.table.names,
    )
