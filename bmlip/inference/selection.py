"""Choose the number of components."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Array, Seed, frozen
from .collapse import FitWarning, NoSoundFit
from .data import Data
from .em import fit_em
from .report import Report
from .results import EMFit, VBFit
from .tables import whole_number
from .variational import fit_vb

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = {
    "bic": "BIC",
    "aic": "AIC",
    "heldout": "held-out log-likelihood",
    "free_energy": "free energy",
}
N_FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Report):
    criterion: str
    n_components: tuple[int, ...]
    scores: Array  # NaN where there is no sound fit
    best: int  # the chosen number of components
    fits: Mapping[int, EMFit | VBFit]  # the sound ones
    refusals: Mapping[int, str]  # why the others take no part

    @property
    def label(self) -> str:
        better = "higher" if self.criterion == "heldout" else "lower"
        return f"{CRITERIA[self.criterion]} ({better} is better)"

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        notes = {**self.refusals, self.best: "chosen"}
        columns = {
            self.criterion: self.scores,
            "note": [notes.get(k, "") for k in self.n_components],
        }
        return pd.DataFrame(columns, index=pd.Index(self.n_components, name="K"))

    def _headlines(self) -> list[str]:
        return [f"K = {self.best} by {self.label}"]


def _held_out(data: Data, n_components: int, rng: Seed, options: dict[str, Any]) -> Array:
    """Each point's log-density (N,) under a fit to the other folds."""
    folds = np.empty(data.n, dtype=int)
    folds[data.order] = np.random.default_rng(rng).permutation(data.n) % N_FOLDS
    X, log_densities = data.table.values, np.empty(data.n)
    for fold in np.unique(folds):
        try:
            with warnings.catch_warnings(action="ignore", category=FitWarning):  # said once already
                fit = fit_em(X[folds != fold], n_components, rng=rng, **options)
        except ValueError as error:
            raise NoSoundFit("No sound fit once a fifth of the rows is held out.") from error
        log_densities[folds == fold] = fit.logpdf(X[folds == fold])
    return log_densities


def _smallest_as_good(log_densities: dict[int, Array]) -> int:
    """The smallest K within a standard error of the best, since held-out scores are noisy."""
    top = max(log_densities.values(), key=np.sum)
    gaps = {k: top - values for k, values in log_densities.items()}
    return min(k for k, gap in gaps.items() if gap.sum() <= gap.std() * np.sqrt(len(gap)))


def select_components(
    X: Any,
    n_components: Iterable[int] = range(1, 7),
    criterion: str = "bic",
    rng: Seed = 0,
    **options: Any,
) -> Selection:
    """Fit each number of components, and choose among those that have a sound fit.

    Parameters
    ----------
    X : array or DataFrame (N, D)
    n_components : the values of K to try
    criterion : "bic" or "aic" of EM; "heldout", EM's total log-likelihood under five-fold
        cross-validation, which takes the smallest K within a standard error of the best; or
        "free_energy" of VB
    options : passed on to `fit_em` or `fit_vb`, such as `covariance_type` or `prior`

    Examples
    --------
    >>> x = np.random.default_rng(1).normal([0, 9], 1, size=(100, 2)).ravel()
    >>> select_components(x, range(1, 4)).best
    2
    """
    if criterion not in CRITERIA:
        raise ValueError(f"criterion must be in {tuple(CRITERIA)}; got {criterion!r}.")
    if not isinstance(n_components, Iterable) or not (n_components := list(n_components)):
        raise ValueError("n_components must list the values of K to try, such as range(1, 7).")
    candidates = tuple(sorted({whole_number("n_components", k, 1) for k in n_components}))
    if not isinstance(rng, int):  # every K must see the same folds
        rng = int(np.random.default_rng(rng).integers(2**32))
    fit_one: Any = fit_vb if criterion == "free_energy" else fit_em
    data = Data(X, options.get("covariance_type", "full")) if criterion == "heldout" else None
    fits, refusals, terms = {}, {}, {}
    for k in candidates:
        try:
            fit = fit_one(X, k, rng=rng, **options)
            terms[k] = _held_out(data, k, rng, options) if data else getattr(fit, criterion)
            fits[k] = fit
        except NoSoundFit as refusal:
            refusals[k] = str(refusal)
    if not fits:
        raise NoSoundFit(refusals[candidates[0]])
    best = _smallest_as_good(terms) if data else min(terms, key=terms.__getitem__)
    scores = frozen([np.sum(terms.get(k, np.nan)) for k in candidates])
    return Selection(criterion, candidates, scores, best, fits, refusals)
