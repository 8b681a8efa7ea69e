"""Read mixtures and histories out of whatever a plot was given."""

from collections.abc import Sequence
from typing import Any

from ..inference.mixture import Mixture


def mixture_of(model: Any) -> Mixture:
    """The mixture of a fit or of one of its steps, or the mixture itself."""
    mixture = getattr(model, "mixture", model)
    if not isinstance(mixture, Mixture):
        raise ValueError(f"Expected a fit or a bmlip.Mixture; got {type(model).__name__}.")
    return mixture


def steps_of(fit: Any) -> Sequence[Any]:
    """The history of a fit, or the caller's own list of mixtures."""
    steps = getattr(fit, "history", fit)
    if not isinstance(steps, Sequence) or not len(steps):
        raise ValueError(f"Expected a fit or a list of mixtures; got {type(fit).__name__}.")
    return steps


def objective_name(step: Any) -> str:
    return "free energy" if hasattr(step, "free_energy") else "log-likelihood"
