"""The exercises of lesson 1: EM with diagonal covariances."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from ..inference.arrays import LOG_2PI, Array, diagonal
from ..inference.quadratic import gaussian
from ..inference.statistics import summarise
from .inputs import centres, far_away, log_sums, normalised, points, shares, soft_labels
from .record import LIBRARIES, Exercise, Lesson, Mistake, Question, Sizes, by_mean

Theta = tuple[Array, Array, Array]  # weights, means, variances


def _theta(rng: Generator, s: Sizes) -> Theta:
    return shares(rng, s), centres(rng, s), rng.uniform(1.4, 3.5, (s.K, s.D))


def _points_and_theta(rng: Generator, s: Sizes) -> tuple[Array, ...]:
    return points(rng, s), *_theta(rng, s)


def _clusters(rng: Generator, s: Sizes) -> tuple[Array, Array]:
    """Points on which EM takes a few iterations and does not collapse, and their centres."""
    means = 4.0 * np.arange(s.K)[:, None] + centres(rng, s) / 3
    return np.tile(means, (s.N, 1)) + rng.normal(size=(s.N * s.K, s.D)), means


def _start(rng: Generator, means: Array) -> Theta:
    shape = means.shape
    return np.full(len(means), 1 / len(means)), rng.normal(means, 1), rng.uniform(3, 6, shape)


def log_gaussian(X: Array, means: Array, variances: Array) -> Array:
    covariances = variances[..., None] * np.eye(X.shape[1])
    return gaussian(np.ones(len(means)), means, covariances, is_diagonal=True).scores(X.T).T


LOG_GAUSSIAN = Exercise(
    log_gaussian,
    points=2,
    inputs=lambda rng, s: (points(rng, s), *_theta(rng, s)[1:]),
    extreme=far_away,
    off_limits=(*LIBRARIES, "scipy.stats"),
    hints=[
        "With a diagonal covariance the columns are independent, so their log-densities add.",
        "X[:, None, :] - means has shape (N, K, D). Work on that, then sum over the last axis.",
        "-0.5 * (np.log(2 * np.pi * variances) + (X[:, None, :] - means) ** 2 / variances), summed "
        "over the last axis.",
    ],
    mistakes=[
        Mistake(
            "It uses the variance as a standard deviation. `variances` is already squared.",
            lambda X, m, v: log_gaussian(X, m, v**2),
        ),
        Mistake(
            "It uses the standard deviation where the formula has the variance.",
            lambda X, m, v: log_gaussian(X, m, np.sqrt(v)),
        ),
        Mistake(
            "It uses the variance as a precision: divide the squared distance by the variance.",
            lambda X, m, v: log_gaussian(X, m, 1 / v) - np.log(v).sum(1),
        ),
        Mistake(
            "It leaves out -½ ln(variance), so a wider component pays nothing for its width.",
            lambda X, m, v: log_gaussian(X, m, v) + np.log(v).sum(1) / 2,
        ),
        Mistake(
            "It leaves out the constant -½ ln 2π, which is due once for each of the D columns.",
            lambda X, m, v: log_gaussian(X, m, v) + X.shape[1] * LOG_2PI / 2,
        ),
        Mistake(
            "It counts the constant -½ ln 2π once, where it is due once for each column.",
            lambda X, m, v: log_gaussian(X, m, v) + (X.shape[1] - 1) * LOG_2PI / 2,
        ),
        Mistake(
            "It returns the density, where its logarithm is wanted.",
            lambda X, m, v: np.exp(log_gaussian(X, m, v)),
        ),
    ],
)


def _joint(X: Array, weights: Array, means: Array, variances: Array) -> Array:
    return np.log(weights) + log_gaussian(X, means, variances)


def e_step(X: Array, weights: Array, means: Array, variances: Array) -> Array:
    return normalised(_joint(X, weights, means, variances))


E_STEP = Exercise(
    e_step,
    points=3,
    inputs=_points_and_theta,
    extreme=far_away,
    hints=[
        "This is Bayes' rule for each point: prior (the weight) times likelihood, normalised.",
        "In logs, the joint is np.log(weights) + log_gaussian(X, means, variances), shape (N, K).",
        "np.exp(log_joint - logsumexp(log_joint, axis=1, keepdims=True))",
    ],
    mistakes=[
        Mistake(
            "The weights are left out. They are the prior in Bayes' rule: add ln πₖ.",
            lambda X, w, m, v: normalised(log_gaussian(X, m, v)),
        ),
        Mistake(
            "It normalises over the wrong axis. Each point's row must sum to one, not each column.",
            lambda *given: normalised(_joint(*given).T).T,
        ),
        Mistake(
            "It normalises the whole array at once. Each point's row must sum to one.",
            lambda *given: np.exp(_joint(*given)) / np.exp(_joint(*given)).sum(),
        ),
        Mistake(
            "It is not normalised: divide each row by its sum.",
            lambda *given: np.exp(_joint(*given)),
        ),
        Mistake(
            "It adds the weights to log-densities. Add their logarithms.",
            lambda X, w, m, v: normalised(w + log_gaussian(X, m, v)),
        ),
        Mistake(
            "It returns the logarithms of the responsibilities. Exponentiate them.",
            lambda *given: np.log(e_step(*given)),
        ),
        Mistake(
            "It treats the variances as standard deviations.",
            lambda X, w, m, v: e_step(X, w, m, v**2),
        ),
    ],
)


def m_step(X: Array, responsibilities: Array) -> Theta:
    counts, means, scatters = summarise(X.T, responsibilities.T)
    return counts / len(X), means, diagonal(scatters) / counts[:, None]


def _with_variances(variances: Callable[[Array, Array, Array], Array]) -> Callable[..., Theta]:
    """An M-step whose variances come from r (N, K, 1), squares (N, K, D) and counts (K, 1)."""

    def wrong(X: Array, r: Array) -> Theta:
        weights, means, _ = m_step(X, r)
        return weights, means, variances(r[..., None], (X[:, None] - means) ** 2, r.sum(0)[:, None])

    return wrong


M_STEP = Exercise(
    m_step,
    points=3,
    inputs=lambda rng, s: (points(rng, s), soft_labels(rng, s)),
    returns=("weights", "means", "variances"),
    tidy=by_mean(1),
    hints=[
        "Each update is the usual sample average, with point n counted rₙₖ times in component k.",
        "Start with counts = responsibilities.sum(axis=0). Then responsibilities.T @ X, of shape "
        "(K, D), holds the weighted sums.",
        "With squares = (X[:, None, :] - means) ** 2, the variances are "
        "(responsibilities[:, :, None] * squares).sum(axis=0) / counts[:, None].",
    ],
    mistakes=[
        Mistake(
            "The weights are the counts Nₖ. Divide them by N, so that they sum to one.",
            lambda X, r: (r.sum(0), *m_step(X, r)[1:]),
        ),
        Mistake(
            "The means are divided by N. Divide by each component's own count Nₖ.",
            lambda X, r: (r.mean(0), r.T @ X / len(X), m_step(X, r)[2]),
        ),
        Mistake(
            "The variances are divided by N. Divide by each component's own count Nₖ.",
            _with_variances(lambda r, squares, counts: (r * squares).mean(0)),
        ),
        Mistake(
            "The scatter leaves out the responsibilities, so every point counts in full.",
            _with_variances(lambda r, squares, counts: squares.sum(0) / counts),
        ),
        Mistake(
            "The variances are plain averages over all points. Weight them by responsibility.",
            _with_variances(lambda r, squares, counts: squares.mean(0)),
        ),
        Mistake(
            "The scatter has the responsibilities twice. Square first, and weight afterwards.",
            _with_variances(lambda r, squares, counts: (r**2 * squares).sum(0) / counts),
        ),
        Mistake(
            "It divides the scatter by Nₖ - 1. Maximum likelihood divides by Nₖ.",
            _with_variances(lambda r, squares, counts: (r * squares).sum(0) / (counts - 1)),
        ),
        Mistake(
            "It returns standard deviations, where variances are wanted.",
            _with_variances(lambda r, squares, counts: np.sqrt((r * squares).sum(0) / counts)),
        ),
        Mistake(
            "The scatter is about the mean of all the data. Use each component's new mean.",
            lambda X, r: (*m_step(X, r)[:2], r.T @ (X - X.mean(0)) ** 2 / r.sum(0)[:, None]),
        ),
    ],
)


def log_likelihood(X: Array, weights: Array, means: Array, variances: Array) -> float:
    return float(log_sums(_joint(X, weights, means, variances)).sum())


LOG_LIKELIHOOD = Exercise(
    log_likelihood,
    points=2,
    inputs=_points_and_theta,
    extreme=far_away,
    hints=[
        "A point's density is the denominator that you divided by in the E-step.",
        "The sum over components is inside the logarithm, and the sum over points outside it.",
        "logsumexp(np.log(weights) + log_gaussian(X, means, variances), axis=1).sum()",
    ],
    mistakes=[
        Mistake(
            "This is Q, the expected complete-data log-likelihood. The log-likelihood has the sum "
            "over components inside the logarithm, and no responsibilities.",
            lambda *given: (e_step(*given) * _joint(*given)).sum(),
        ),
        Mistake(
            "This is the mean over the points. The course uses the total.",
            lambda X, *theta: log_likelihood(X, *theta) / len(X),
        ),
        Mistake(
            "The weights are left out of the mixture's density.",
            lambda X, w, m, v: log_sums(log_gaussian(X, m, v)).sum(),
        ),
        Mistake(
            "It adds logarithms over the components. Add the densities, then take the logarithm.",
            lambda *given: _joint(*given).sum(),
        ),
        Mistake(
            "The logsumexp runs over the wrong axis. It should run over the components.",
            lambda *given: log_sums(_joint(*given).T).sum(),
        ),
        Mistake(
            "The logsumexp runs over the whole array. Give it axis=1, then sum over the points.",
            lambda *given: log_sums(_joint(*given).ravel()),
        ),
        Mistake(
            "It returns a value for each point. Add them up.",
            lambda *given: log_sums(_joint(*given)),
        ),
    ],
)


def run_em(X: Array, start: Theta, max_iter: int = 200, tol: float = 1e-6) -> list[Theta]:
    history, before = [start], log_likelihood(X, *start)
    for _ in range(max_iter):
        history.append(m_step(X, e_step(X, *history[-1])))
        after = log_likelihood(X, *history[-1])
        if after - before < tol:
            break
        before = after
    return history


def _loop_inputs(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    X, means = _clusters(rng, s)
    return X, _start(rng, means), *{3: (12, 0.05), 2: (3, -1.0), 4: (5, 1e4)}[s.K]


def _about_old_means(X: Array, start: Theta, max_iter: int, tol: float) -> list[Theta]:
    history = [start]
    for _ in range(max_iter):
        weights, means, variances = m_step(X, e_step(X, *history[-1]))
        history.append((weights, means, variances + (means - history[-1][1]) ** 2))
        if log_likelihood(X, *history[-1]) - log_likelihood(X, *history[-2]) < tol:
            break
    return history


RUN_EM = Exercise(
    run_em,
    points=3,
    inputs=_loop_inputs,
    returns=("the history of weights", "the history of means", "the history of variances"),
    tidy=lambda history: list(zip(*history, strict=True)),
    hints=[
        "Begin with history = [start]. Each pass of the loop adds one entry, made from the last.",
        "One iteration is m_step(X, e_step(X, *history[-1])).",
        "Append first. Then break if log_likelihood(X, *history[-1]) - "
        "log_likelihood(X, *history[-2]) < tol.",
    ],
    mistakes=[
        Mistake(
            "The history lacks the start. Its first entry should be `start` itself.",
            lambda *given: run_em(*given)[1:],
        ),
        Mistake(
            "The last iteration is missing. Append the new parameters before you test for the end.",
            lambda *given: run_em(*given)[:-1],
        ),
        Mistake(
            "It never stops early. Break when an iteration gains less than `tol`.",
            lambda X, start, max_iter, tol: run_em(X, start, max_iter, -np.inf),
        ),
        Mistake(
            "It stops after one iteration. The gain is the new log-likelihood minus the old one.",
            lambda X, start, max_iter, tol: run_em(X, start, 1),
        ),
        Mistake(
            "It runs more than `max_iter` iterations.",
            lambda X, start, max_iter, tol: run_em(X, start, max_iter + 1, tol),
        ),
        Mistake(
            "It stops one iteration late. Compare each entry, the first too, with the one before.",
            lambda X, start, n, tol: run_em(X, start, len(run_em(X, start, n, tol)), -np.inf),
        ),
        Mistake(
            "The scatter is about the old means. Update the means first, and use the new ones.",
            _about_old_means,
        ),
    ],
)


def plot_evolution(ax: Any, history: list[Theta], d: int) -> None:
    _draw(ax, [np.sqrt(variances[:, d]) for _, _, variances in history])


def _draw(ax: Any, values: Any) -> None:
    ax.plot(values, marker=".")
    ax.set(xlabel="iteration", ylabel="standard deviation")


PLOT_EVOLUTION = Exercise(
    plot_evolution,
    points=2,
    inputs=lambda rng, s: ([_theta(rng, s) for _ in range(s.N)], s.D - 1),
    hints=[
        "First collect the variances of all iterations in one array of shape (T, K, D).",
        "ax.plot draws one line for each column of a two-dimensional array.",
        "variances = np.array([v for _, _, v in history]); ax.plot(np.sqrt(variances[:, :, d]))",
    ],
    mistakes=[
        Mistake(
            "It draws the variances. Standard deviations are their square roots.",
            lambda ax, history, d: _draw(ax, [v[:, d] for _, _, v in history]),
        ),
        Mistake(
            "It draws the means, where the standard deviations are wanted.",
            lambda ax, history, d: _draw(ax, [m[:, d] for _, m, _ in history]),
        ),
        Mistake(
            "It always draws column 0. Use the argument `d`.",
            lambda ax, history, d: plot_evolution(ax, history, 0),
        ),
        Mistake(
            "It draws a line for each iteration. Draw one for each component.",
            lambda ax, history, d: _draw(ax, np.sqrt([v[:, d] for _, _, v in history]).T),
        ),
    ],
)


def _ends(X: Array, starts: list[list[Theta]], max_iter: int) -> list[list[float]]:
    return [[log_likelihood(X, *run_em(X, s, max_iter)[-1]) for s in group] for group in starts]


def likelihood_by_k(X: Array, starts: list[list[Theta]], max_iter: int = 200) -> Array:
    return np.array([max(ends) for ends in _ends(X, starts, max_iter)])


def _groups_of_starts(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    X, means = _clusters(rng, s)
    groups = [[_start(rng, means[:k] + shift) for shift in (3, 0, -12, 1.5)] for k in (1, 2)]
    return X, groups, 1


LIKELIHOOD_BY_K = Exercise(
    likelihood_by_k,
    points=2,
    inputs=_groups_of_starts,
    hints=[
        "There are two loops: over the groups of starts, and over the starts of one group.",
        "The parameters at the end of a run are run_em(X, start, max_iter)[-1].",
        "For each group: max(log_likelihood(X, *run_em(X, s, max_iter)[-1]) for s in group)",
    ],
    mistakes=[
        Mistake(
            "It uses only the first start of each group. Keep the best of them all.",
            lambda *given: [ends[0] for ends in _ends(*given)],
        ),
        Mistake(
            "It keeps the last start of each group. Keep the best of them all.",
            lambda *given: [ends[-1] for ends in _ends(*given)],
        ),
        Mistake(
            "It keeps the lowest log-likelihood of each group. Higher is better.",
            lambda *given: np.min(_ends(*given), axis=1),
        ),
        Mistake(
            "It averages over the starts. A poor start says nothing about K: keep the best.",
            lambda *given: np.mean(_ends(*given), axis=1),
        ),
        Mistake(
            "It scores the starts themselves. Score the last entry of each history.",
            lambda X, starts, max_iter: likelihood_by_k(X, starts, 0),
        ),
    ],
)

LESSON = Lesson(
    "01_em_gaussian_mixtures",
    (LOG_GAUSSIAN, E_STEP, M_STEP, LOG_LIKELIHOOD, RUN_EM, PLOT_EVOLUTION, LIKELIHOOD_BY_K),
    (Question("why_not_likelihood", 3),),
)
