"""Get one run to report: the best of many starts, or the caller's own start with its faults."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .arrays import Seed, each, take
from .collapse import FitWarning, far_outliers, have_twins, refuse_lost_digits
from .iterate import MARGIN, Method, Race, Run
from .quadratic import Quadratic
from .starts import first_guesses, rearranged
from .statistics import Statistics
from .sweep import Points
from .tables import whole_number

MAX_ITER, TOL = 5000, 1e-9
MAX_COMPONENTS = 1000
N_STARTS, FEWEST_STARTS = 64, 6
WORK = 1e8  # multiplications in one sweep of all the starts, beyond which there are fewer
GROWTH, SURVIVORS = 8, 4  # from one subsample to the next


@dataclass(frozen=True)
class Options:
    """The arguments that fit_em and fit_vb share."""

    n_components: int
    n_init: int | None
    max_iter: int
    tol: float
    rng: Seed

    def __post_init__(self) -> None:
        if whole_number("n_components", self.n_components, 1) > MAX_COMPONENTS:
            raise ValueError(f"n_components is {self.n_components}; the limit is {MAX_COMPONENTS}.")
        whole_number("max_iter", self.max_iter, 0)
        if self.n_init is not None:
            whole_number("n_init", self.n_init, 1)
        if not isinstance(self.tol, Real) or not 0 <= self.tol < np.inf:
            raise ValueError(f"tol must be a number, zero or more; got {self.tol!r}.")


def doubt(message: str) -> None:
    """Warn the caller of fit_em or fit_vb."""
    warnings.warn(message, FitWarning, stacklevel=5)


class Search:
    """Many starts race on a subsample, and only the best go on to more points."""

    def __init__(self, method: Method, options: Options, suggestion: Quadratic | None) -> None:
        self.method, self.options, self.suggestion = method, options, suggestion
        self.rng = np.random.default_rng(options.rng)
        self.size = max(2000, 10 * options.n_components * (method.data.dim + 1))
        # Components that can each slant their own way have many more optima.
        self.slanting = method.limits.covariance_type == "full" and method.data.dim > 1
        n = method.data.n
        self.points = method.data.subsample(self.size if n > 2 * self.size else n)

    def usual_starts(self) -> int:
        n_components, points = self.options.n_components, self.points
        affordable = int(WORK / (points.n * n_components * (points.features.size + 50)))
        most = min(N_STARTS, n_components * (24 if self.slanting else 14))
        return int(np.clip(affordable, FEWEST_STARTS, most))

    def _race(self, points: Points, guesses: Statistics, to_beat: float = -np.inf) -> Race:
        # On a subsample, gains well under its own noise are not worth waiting for.
        tol = self.options.tol if points.weights is None else max(self.options.tol, 0.02 / points.n)
        starts = self.method.update(guesses)
        return Race(self.method, points, starts, self.options.max_iter, tol).run(True, to_beat)

    def _rearrange(self, best: Race, n_starts: int) -> Race:
        """Try variations on the best fit until they stop helping; longer for more components."""
        n_components, vary_count = self.options.n_components, self.method.empties_components
        tries_left = 1 + n_components // 10
        for _ in range(n_components - (1 if vary_count else 2 if self.slanting else 3)):
            leader = take(best.state, best.ranking()[0])
            variations = rearranged(leader.statistics, n_starts, self.rng, vary_count)
            rivals = self._race(self.points, variations, to_beat=float(leader.objective))
            if (rivals.state.objective[rivals.alive] > leader.objective + MARGIN).any():
                best = rivals
            elif not (tries_left := tries_left - 1):
                break
        return best

    def _grow(self, race: Race, size: int) -> Race | None:
        """Carry the leaders on to all the points, and if they collapse there, the runners-up."""
        if race.points.weights is None:
            return race if race.alive.any() else None
        data, ranking = self.method.data, race.ranking()
        larger = data.subsample(size) if data.n > 2 * size else data.points
        at_once = SURVIVORS if race.points is self.points else 1
        for i in range(0, len(ranking), at_once):
            guesses = _scaled(race, ranking[i : i + at_once], larger.n)
            if winner := self._grow(self._race(larger, guesses), size * GROWTH):
                return winner
        return None

    def attempt(self, n_starts: int) -> Run | None:
        """The best sound run from this many starts, if there is one."""
        n_components, vary_count = self.options.n_components, self.method.empties_components
        guesses = first_guesses(self.points, n_starts, n_components, self.rng, vary_count)
        if self.suggestion is not None:
            suggested, _ = self.points.sweep(self.suggestion)
            guesses = each(lambda *parts: np.concatenate(parts), suggested, guesses)
        race = self._race(self.points, guesses)
        mostly_collapsed = race.alive.mean() < 0.5
        if race.alive.any() and n_starts > 1:
            race = self._rearrange(race, n_starts // 2)
        if (winner := self._grow(race, self.size * GROWTH)) is None:
            return None
        best = winner.ranking()[0]
        # Identical components are no way out where distinct ones keep collapsing.
        if mostly_collapsed and have_twins(take(winner.state.statistics, best), within=0.01):
            return None
        return winner.history(best)


def search(method: Method, options: Options, suggestion: Quadratic | None = None) -> Run:
    """The best sound run from many starts, among them any suggested one."""
    refuse_lost_digits(method.data)
    searcher = Search(method, options, suggestion)
    n_starts = 1 if options.n_components == 1 else options.n_init or searcher.usual_starts()
    run = searcher.attempt(n_starts)
    if run is None and options.n_init is None:
        run = searcher.attempt(4 * n_starts)
    if run is None:
        raise method.limits.explain()
    if far := far_outliers(method.data, 2 * method.data.dim + 1, beyond=5):
        doubt(far[0].upper() + far[1:])
    if options.tol and not run.converged:
        doubt(_unfinished(options))
    return run


def _scaled(race: Race, runs: Any, n_points: int) -> Statistics:
    """The statistics of some runs, as they would be with `n_points` like their own."""
    counts, means, scatters = take(race.state.statistics, runs)
    factor = n_points / race.points.n
    return Statistics(counts * factor, means, scatters * factor)


def follow(method: Method, options: Options, start: Any, origin: Statistics | None = None) -> Run:
    """Textbook iterations from one start (made from `origin`), with warnings of what goes wrong."""
    race = Race(method, method.data.points, start, options.max_iter, options.tol)
    if not race.alive[0]:
        raise ValueError("The start has a component too narrow for floating-point numbers to hold.")
    if have_twins(take(origin or race.state.statistics, 0), within=1e-9):
        doubt("Some components start identical, so they get the same updates and stay together.")
    run = race.run(searching=False).history(0)
    if not race.alive[0]:
        doubt(
            f"A component collapsed, or lost all its points, in iteration {len(run.parameters)}. "
            "The history stops before that, and the fit is not sound. Try another start."
        )
    elif (collapsed := method.collapsed(race.state.parameters, race.state.statistics)[0]).any():
        doubt(
            f"Component {collapsed.argmax()} has collapsed onto a few points or onto tied values, "
            "so the fit is not sound. Try another start."
        )
    elif options.tol and not run.converged:
        doubt(_unfinished(options))
    return run


def _unfinished(options: Options) -> str:
    return (
        f"The fit had not converged after max_iter={options.max_iter} iterations. Raise max_iter."
    )


def in_fixed_order(run: Run, means: Any, unused: Any = False) -> Run:
    """Number the components by their final means, first column first, and the unused ones last."""
    order = np.lexsort([*means.T[::-1].round(9), np.broadcast_to(unused, len(means))])
    return run._replace(parameters=[take(parameters, order) for parameters in run.parameters])
