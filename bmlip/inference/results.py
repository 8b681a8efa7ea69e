"""What a fit returns: its last step, and the history of all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from .arrays import Array, frozen
from .mixture import Mixture
from .posterior import Posterior
from .prior import Prior
from .report import Report

if TYPE_CHECKING:
    import pandas as pd

Step = TypeVar("Step")


class History(Sequence[Step]):
    """The steps of a fit, start first. Each is put in the caller's units when asked for."""

    def __init__(
        self, build: Callable[..., Step], parameters: Sequence[Any], objectives: Array
    ) -> None:
        self._build, self._parameters = build, parameters
        self.objectives = frozen(objectives)

    def __len__(self) -> int:
        return len(self.objectives)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[j] for j in range(len(self))[i]]
        return self._build(self._parameters[i], float(self.objectives[i]))

    def __repr__(self) -> str:
        return f"<history of a start and {len(self) - 1} iterations>"


class Predictor(Report):
    """A result that answers for new points through its model."""

    @property
    def _model(self) -> Any:
        raise NotImplementedError

    def logpdf(self, X: Any) -> Array:
        """The log-density (N,) at each point; for VB, of the posterior predictive distribution."""
        return self._model.logpdf(X)

    def predict_proba(self, X: Any) -> Array:
        """The responsibilities (N, K)."""
        return self._model.predict_proba(X)

    def predict(self, X: Any) -> Array:
        """The most probable component (N,) of each point."""
        return self._model.predict(X)

    def to_frame(self) -> "pd.DataFrame":
        return self._model.to_frame()


@dataclass(frozen=True, eq=False, repr=False)
class EMStep(Predictor):
    mixture: Mixture
    log_likelihood: float  # of all the points, in nats

    @property
    def _model(self) -> Mixture:
        return self.mixture

    def _headlines(self) -> list[str]:
        return [f"log-likelihood {self.log_likelihood:.3f}"]


@dataclass(frozen=True, eq=False, repr=False)
class EMFit(EMStep):
    covariance_type: str
    n_parameters: int
    bic: float
    aic: float
    converged: bool
    history: History[EMStep]

    def _headlines(self) -> list[str]:
        return [
            f"EM with {self.covariance_type} covariances, {_ending(self)}",
            f"{super()._headlines()[0]}, BIC {self.bic:.3f}, AIC {self.aic:.3f}",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class VBStep(Predictor):
    posterior: Posterior
    free_energy: float  # with every constant, in nats; lower is better

    @property
    def mixture(self) -> Mixture:
        """A summary of the posterior: weights E[π], means E[μ] and covariances E[Λ]⁻¹."""
        return self.posterior.mixture

    @property
    def _model(self) -> Posterior:
        return self.posterior

    def _headlines(self) -> list[str]:
        return [f"free energy {self.free_energy:.3f}"]


@dataclass(frozen=True, eq=False, repr=False)
class VBFit(VBStep):
    prior: Prior
    n_components_in_use: int  # those that hold more than half a point
    converged: bool
    history: History[VBStep]

    def _headlines(self) -> list[str]:
        return [
            f"Variational Bayes ({self.posterior.factorization}), {_ending(self)}",
            f"{super()._headlines()[0]}, {self.n_components_in_use} of "
            f"{len(self.posterior.dof)} components in use",
            repr(self.prior),
        ]


def _ending(fit: EMFit | VBFit) -> str:
    return f"{'' if fit.converged else 'not '}converged after {len(fit.history) - 1} iterations"
