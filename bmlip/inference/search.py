"""Get one run to report: the best of many starts, or the caller's own start with its faults."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .arrays import Seed, each, take
from .collapse import FitWarning, far_outliers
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


def search(method: Method, options: Options, suggestion: Quadratic | None = None) -> Run:
    """Race many starts and any suggestion. On large data, only the best go on to more points."""
    data, n_components = method.data, options.n_components
    rng = np.random.default_rng(options.rng)
    size = max(2000, 10 * n_components * (data.dim + 1))
    points = data.subsample(size if data.n > 2 * size else data.n)
    most = min(N_STARTS, 16 * n_components * min(data.dim, 2))
    affordable = int(WORK / (points.n * n_components * (points.features.size + 50)))
    n_starts = options.n_init or int(np.clip(affordable, FEWEST_STARTS, most))

    def race(points: Points, starts: Any, to_beat: float = -np.inf) -> Race:
        tol = options.tol if points.weights is None else max(options.tol, 1e-6)
        return Race(method, points, starts, options.max_iter, tol).run(True, to_beat)

    def attempt(n_starts: int, size: int) -> Race | None:
        guesses = first_guesses(points, n_starts, n_components, rng, method.empties_components)
        if suggestion is not None:
            extra, _ = points.sweep(suggestion)
            guesses = each(lambda *parts: np.concatenate(parts), extra, guesses)
        best = race(points, method.update(guesses))
        rounds = n_components - (1 if method.empties_components else 3)
        for _ in range(rounds if n_starts > 1 and best.alive.any() else 0):
            leader = take(best.state, best.ranking()[0])
            variations = rearranged(leader.statistics, n_starts // 2, rng, method.empties_components)
            rivals = race(points, method.update(variations), to_beat=leader.objective)
            if not (rivals.state.objective[rivals.alive] > leader.objective + MARGIN).any():
                break
            best = rivals
        while best.points.weights is not None and best.alive.any():
            size *= GROWTH
            larger = data.subsample(size) if data.n > 2 * size else data.points
            survivors = best.ranking()[: SURVIVORS if best.points is points else 1]
            best = race(larger, method.update(_scaled(best, survivors, larger.n)))
        return best if best.alive.any() else None

    winner = attempt(1 if n_components == 1 else n_starts, size)
    if winner is None and options.n_init is None:
        winner = attempt(4 * n_starts, size)
    if winner is None:
        raise method.limits.explain(n_components)
    run = winner.history(winner.ranking()[0])
    columns = data.points.columns
    if max(columns.max(), -columns.min()) ** 2 > data.n / 20 and (far := far_outliers(data)):
        doubt(far[0].upper() + far[1:])
    if options.tol and not run.converged:
        doubt(_unfinished(options))
    return run


def _scaled(race: Race, runs: Any, n_points: int) -> Statistics:
    """The statistics of some runs, as they would be with `n_points` like their own."""
    counts, means, scatters = take(race.state.statistics, runs)
    factor = n_points / race.points.n
    return Statistics(counts * factor, means, scatters * factor)


def follow(method: Method, options: Options, start: Any) -> Run:
    """Textbook iterations from one start, with a warning for whatever goes wrong."""
    race = Race(method, method.data.points, start, options.max_iter, options.tol)
    if not race.alive[0]:
        raise ValueError("The start has a component too narrow for floating-point numbers to hold.")
    counts, means, scatters = take(race.state.statistics, 0)
    shapes = np.column_stack([means, scatters.reshape(len(counts), -1) / counts[:, None]])
    shapes = shapes[counts > 1e-9].round(10) + 0.0  # which turns -0.0 into 0.0
    if len({shape.tobytes() for shape in shapes}) < len(shapes):
        doubt("Some components start identical, so they get the same updates and cannot separate.")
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
    return f"The fit had not converged after max_iter={options.max_iter} iterations. Raise max_iter."


def in_fixed_order(run: Run, means: Any, unused: Any = False) -> Run:
    """Number the components by their final means, first column first, and the unused ones last."""
    order = np.lexsort([*means.T[::-1].round(9), np.broadcast_to(unused, len(means))])
    return run._replace(parameters=[take(parameters, order) for parameters in run.parameters])
