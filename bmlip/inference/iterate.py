"""The one loop. It owns stopping, history and progress, for many starts side by side."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from tqdm import tqdm

from .arrays import Array, each, put, take
from .collapse import Limits
from .data import Data
from .quadratic import Quadratic
from .statistics import Statistics
from .sweep import Points

ROUND = 3  # iterations between comparisons of the starts
PATIENCE = 60  # a start rests if this many iterations at its pace would not catch the leader
MARGIN = 0.02  # nats; a smaller lead is not worth chasing
QUIET_SECONDS = 2  # a fit shorter than this shows no progress bar


class Progress(tqdm):
    """A progress bar without the helper process and thread that tqdm would start for it."""

    _lock, monitor_interval = threading.RLock(), 0


class Method(Protocol):
    """What EM and VB supply. Parameters are a named tuple of arrays, each (S, K, ...)."""

    data: Data
    limits: Limits
    empties_components: bool

    def update(self, statistics: Statistics, previous: Any = None) -> Any:
        """The next parameters."""

    def scoring(self, parameters: Any) -> tuple[Quadratic, Array | float]:
        """How the parameters score a point, and what they cost in the objective."""

    def collapsed(self, parameters: Any, statistics: Statistics) -> Array:
        """Which components (S, K) are unsound."""


class State(NamedTuple):
    parameters: Any
    statistics: Statistics  # of the responsibilities that the parameters give
    objective: Array  # (S,), higher is better; NaN for a start that has broken down


class Run(NamedTuple):
    """What one start did."""

    parameters: Sequence[Any]
    objectives: Array
    converged: bool


class Race:
    """Starts that climb their objective together, until it gains under `tol` for each point."""

    def __init__(
        self, method: Method, points: Points, starts: Any, max_iter: int, tol: float
    ) -> None:
        self.method, self.points, self.max_iter = method, points, max_iter
        self.enough = tol * points.n if tol else -np.inf
        first = self._evaluate(starts)
        self.state = each(np.array, first)
        n_starts = len(first.objective)
        self.iterations = np.zeros(n_starts, dtype=int)
        self.gain = np.full(n_starts, np.inf)  # in the last round
        self.pace = np.full(n_starts, np.inf)  # for each iteration of the last round
        self.reach = np.full(n_starts, 4.0)  # the longest leap allowed
        self.alive = np.isfinite(first.objective)
        self.leading, self.patience = 0, float(PATIENCE)
        self.log = [(np.arange(n_starts), first.parameters, first.objective)]

    def _evaluate(self, parameters: Any) -> State:
        quadratic, cost = self.method.scoring(parameters)
        statistics, log_evidence = self.points.sweep(quadratic)
        return State(parameters, statistics, log_evidence - cost)

    def _leap(self, runs: Array, a: State, b: State, c: State) -> State:
        """Extrapolate three iterates along their curve, and keep the result where it beats c.

        This is SQUAREM (Varadhan and Roland, 2008). Where clusters overlap, one leap saves dozens
        of iterations.
        """

        def by_run(values: Array, like: Array) -> Array:
            return values.reshape(-1, *[1] * (like.ndim - 1))

        def length(record: Any) -> Array:
            return np.sqrt(sum((part.reshape(len(runs), -1) ** 2).sum(1) for part in record))

        step = each(np.subtract, b.parameters, a.parameters)
        bend = each(lambda x, y, z: x - 2 * y + z, a.parameters, b.parameters, c.parameters)
        size = np.fmax(1, np.fmin(length(step) / length(bend), self.reach[runs]))
        leap = self._evaluate(
            each(lambda x, s, v: x + by_run(size, x) * (2 * s + by_run(size, x) * v),
                 a.parameters, step, bend)
        )  # fmt: skip
        better = leap.objective > c.objective
        self.reach[runs] = np.where(better, np.fmax(self.reach[runs], 4 * size), 1 + size / 4)
        return each(lambda new, old: np.where(by_run(better, new), new, old), leap, c)

    def _advance(self, runs: Array, n_iterations: int) -> None:
        states = [take(self.state, runs)]
        for _ in range(n_iterations):
            last = states[-1]
            states.append(self._evaluate(self.method.update(last.statistics, last.parameters)))
        # With tol=0 the caller asked for plain iterations.
        climbing = (states[-1].objective - states[-2].objective > self.enough / 100).any()
        if n_iterations == ROUND and self.enough > 0 and climbing:
            states[-1] = self._leap(runs, *states[-3:])
        self.log += [(runs, state.parameters, state.objective) for state in states[1:]]
        self.iterations[runs] += n_iterations
        self.pace[runs] = (states[-1].objective - states[0].objective) / n_iterations
        # One iteration after a failed leap says little, unless it gains next to nothing.
        last_gain = states[-1].objective - states[-2].objective
        self.gain[runs] = np.minimum(n_iterations * self.pace[runs], 100 * last_gain)
        self.alive[runs] = np.isfinite(states[-1].objective)
        put(self.state, runs, states[-1])

    def _contenders(self, to_beat: float) -> Array:
        """Which starts lead, or climb fast enough that they might."""
        standing = np.where(self.alive, self.state.objective, -np.inf)
        if self.iterations[self.leading] > 10 * ROUND and not self.alive[self.leading]:
            self.patience *= 4  # a long-standing leader has collapsed, and the next one may too
        self.leading, leader = int(standing.argmax()), standing.max(initial=to_beat)
        outlook = self.state.objective + self.patience * np.abs(self.pace)
        margin = MARGIN * PATIENCE / self.patience
        return (self.state.objective == leader) | (outlook > leader + margin)

    def run(self, searching: bool, to_beat: float = -np.inf) -> "Race":
        """Iterate to the end. A search also leaps, drops collapsed starts and rests slow ones."""
        with Progress(desc="Fitting", unit=" iterations", delay=QUIET_SECONDS, leave=False) as bar:
            while True:
                active = self.alive & (self.gain >= self.enough) & (self.iterations < self.max_iter)
                runs = np.flatnonzero(active & self._contenders(to_beat) if searching else active)
                if not len(runs):
                    return self
                n = min(ROUND if searching else 1, self.max_iter - self.iterations[runs].max())
                self._advance(runs, n)
                if searching:
                    parameters, statistics, _ = take(self.state, runs)
                    self.alive[runs] &= ~self.method.collapsed(parameters, statistics).any(-1)
                bar.update(n)

    def ranking(self) -> Array:
        """The surviving starts, best first, without repeats of the same optimum."""
        order = np.flatnonzero(self.alive)
        order = order[np.argsort(-self.state.objective[order], kind="stable")]
        return order[-np.diff(self.state.objective[order], prepend=np.inf) > 1e-5 * self.points.n]

    def history(self, start: int) -> Run:
        """Everything that one start went through, up to any breakdown."""
        entries = [
            (parameters, objectives[i], i)
            for runs, parameters, objectives in self.log
            for i in np.flatnonzero(runs == start)
            if np.isfinite(objectives[i])
        ]
        return Run(
            [take(parameters, i) for parameters, _, i in entries],
            np.array([objective for _, objective, _ in entries]),
            bool(self.alive[start] and self.gain[start] < self.enough),
        )
