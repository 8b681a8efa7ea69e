"""The variational posterior in the caller's units, and its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import LOG_2PI, Array, diagonal, invert, trace_of_product
from .distributions import Dirichlet, Wishart, log_gamma
from .mixture import Classifier, Mixture
from .quadratic import Quadratic
from .report import Report, by_component
from .sweep import evaluate, softly
from .tables import Names

if TYPE_CHECKING:
    import pandas as pd

N_NODES = 48  # of the quadrature in the mean-field predictive density


def expected_score(weights: Dirichlet, precisions: Wishart, means: Array, blur: Array) -> Quadratic:
    """E[ln π + ln N(x | μ, Λ⁻¹)], where `blur` is E[(μ - m)ᵀ Λ (μ - m)]."""
    constant = precisions.expected_log_det - precisions.dim * LOG_2PI - blur
    return Quadratic(weights.expected_log + constant / 2, means, precisions.mean)


def student_scores(
    mean_precision: Array, mean: Array, scale: Array, dof: Array
) -> tuple[Quadratic, Callable[[Array], Array]]:
    """A Normal-Wishart's Student-t predictive: a quadratic, and the step to log-densities."""
    dim = mean.shape[-1]
    shrunk = scale * (mean_precision / (1 + mean_precision))[:, None, None]
    constants = (np.linalg.slogdet(shrunk)[1] - dim * np.log(np.pi)) / 2
    constants += log_gamma((dof + 1) / 2) - log_gamma((dof + 1 - dim) / 2)

    def finish(scores: Array) -> Array:
        return constants[:, None] - (dof[:, None] + 1) / 2 * np.log1p(-2 * scores)

    return Quadratic(np.zeros_like(dof), mean, shrunk), finish


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Classifier, Report):
    """q(π) = Dirichlet(α) and q(Λₖ) = Wishart(Wₖ, νₖ), with one of two forms for the means.

    Conjugate: q(μₖ | Λₖ) = N(mₖ, (βₖΛₖ)⁻¹). Mean-field: q(μₖ) = N(mₖ, Cₖ).
    """

    factorization: str
    concentration: Array  # α (K,)
    mean_precision: Array  # β (K,)
    mean: Array  # m (K, D)
    scale: Array  # W (K, D, D)
    dof: Array  # ν (K,)
    mean_covariance: Array  # Cov[μ] (K, D, D): C, or infinite where a conjugate ν ≤ D + 1
    columns: Names

    @cached_property
    def _wishart(self) -> Wishart:
        return Wishart(self.dof, invert(self.scale)[0])

    @cached_property
    def mixture(self) -> Mixture:
        """Weights E[π], means E[μ] and covariances E[Λ]⁻¹."""
        covariances = self._wishart.inverse_scale / self.dof[:, None, None]
        weights = self.concentration / self.concentration.sum()
        return Mixture(weights, self.mean, (covariances + covariances.mT) / 2, self.columns)

    @property
    def weight_deviations(self) -> Array:
        """The standard deviation (K,) of each weight."""
        weights = self.mixture.weights
        return np.sqrt(weights * (1 - weights) / (self.concentration.sum() + 1))

    @property
    def mean_deviations(self) -> Array:
        """The standard deviation (K, D) of each mean."""
        return np.sqrt(diagonal(self.mean_covariance))

    @cached_property
    def _quadratic(self) -> Quadratic:
        if self.factorization == "conjugate":
            blur = self._wishart.dim / self.mean_precision
        else:
            blur = trace_of_product(self._wishart.mean, self.mean_covariance)
        return expected_score(Dirichlet(self.concentration), self._wishart, self.mean, blur)

    def logpdf(self, X: Any) -> Array:
        """The log of the predictive density ∫ p(x | θ) q(θ) dθ at each point."""
        X = self._points(X)
        if self.factorization == "mean-field":
            return self._blurred_student.logpdf(X)
        distances, finish = student_scores(self.mean_precision, self.mean, self.scale, self.dof)
        log_weights = np.log(self.mixture.weights)[:, None]
        return evaluate(X, distances, lambda s: softly(log_weights + finish(s)), np.empty(len(X)))

    @cached_property
    def _blurred_student(self) -> Mixture:
        """The mean-field predictive, which has no closed form.

        Given u ~ χ², a new point is N(m, W⁻¹/u + C). A grid over ln u makes that a Gaussian
        mixture, which integrates to one exactly.
        """
        from scipy.special import chdtri

        t_dof = self.dof - self._wishart.dim + 1
        ends = chdtri(t_dof, 1 - 1e-12).clip(1e-30), chdtri(t_dof, 1e-12)
        u = np.geomspace(*ends, N_NODES)  # (nodes, K)
        shares = (t_dof * np.log(u) - u) / 2
        softly(shares)
        covariances = self._wishart.inverse_scale / u[..., None, None] + self.mean_covariance
        return Mixture(
            (shares * self.mixture.weights).ravel(),
            np.tile(self.mean, (N_NODES, 1)),
            covariances.reshape(-1, *self.scale.shape[1:]),
        )

    def to_frame(self) -> "pd.DataFrame":
        spreads = {"± weight": self.weight_deviations, "± mean": self.mean_deviations}
        return self.mixture.to_frame().join(by_component(self.columns, **spreads))

    def _headlines(self) -> list[str]:
        return [f"Variational posterior ({self.factorization}); ± is one standard deviation"]
