"""The exercises of lesson 3: full covariances, failures and their remedies, and choosing K."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import inv, slogdet
from numpy.random import Generator

from ..inference.arrays import Array, outer
from ..inference.em import count_parameters
from ..inference.mixture import Mixture
from ..inference.quadratic import Quadratic, gaussian
from ..inference.statistics import summarise
from .inputs import centres, far_away, log_sums, matrices, normalised, points, shares
from .record import LIBRARIES, Exercise, Lesson, Mistake, Question, Sizes, by_mean

Theta = tuple[Array, Array, Array]  # weights, means, covariances


def _members(X: Array, centres: Array, power: int = 2, pick: Any = np.argmin) -> Array:
    """One-hot assignments (N, K)."""
    return np.eye(len(centres))[pick((np.abs(X[:, None] - centres) ** power).sum(-1), axis=1)]


def _averages(X: Array, members: Array) -> Array:
    return members.T @ X / members.sum(0)[:, None]


def kmeans_step(X: Array, centres: Array) -> Array:
    return _averages(X, _members(X, centres))


def _points_and_centres(rng: Generator, s: Sizes) -> tuple[Array, Array]:
    X = points(rng, s._replace(N=5 * s.N))
    return X, X[: s.K].copy()


KMEANS_STEP = Exercise(
    kmeans_step,
    points=1,
    inputs=_points_and_centres,
    tidy=lambda centres: by_mean(0)([centres]),
    hints=[
        "First label each point by its nearest centre. Then average the points of each label.",
        "((X[:, None, :] - centres) ** 2).sum(axis=2) holds the (N, K) squared distances.",
        "labels = distances.argmin(axis=1), and centre k is X[labels == k].mean(axis=0).",
    ],
    mistakes=[
        Mistake(
            "It divides by N. Each centre is the mean of its own points only.",
            lambda X, centres: _members(X, centres).T @ X / len(X),
        ),
        Mistake(
            "It assigns each point to its farthest centre. Use argmin.",
            lambda X, centres: _averages(X, _members(X, centres, pick=np.argmax)),
        ),
        Mistake(
            "It adds absolute differences. The distance in k-means is the sum of their squares.",
            lambda X, centres: _averages(X, _members(X, centres, power=1)),
        ),
    ],
)


def log_gaussian_full(X: Array, means: Array, covariances: Array) -> Array:
    return gaussian(np.ones(len(means)), means, covariances).scores(X.T).T


LOG_GAUSSIAN_FULL = Exercise(
    log_gaussian_full,
    points=2,
    inputs=lambda rng, s: (points(rng, s), centres(rng, s), matrices(rng, s)),
    extreme=far_away,
    off_limits=(*LIBRARIES, "scipy.stats"),
    hints=[
        "Loop over k. np.linalg.slogdet(covariances[k])[1] is the log-determinant.",
        "With deviations = X - means[k], the squared distances are "
        "((deviations @ np.linalg.inv(covariances[k])) * deviations).sum(axis=1).",
        "Column k is -0.5 * (D * np.log(2 * np.pi) + log_det + squared_distances).",
    ],
    mistakes=[
        Mistake(
            "It uses the covariance as a precision. The distance needs its inverse.",
            lambda X, m, S: log_gaussian_full(X, m, inv(S)) - slogdet(S)[1],
        ),
        Mistake(
            "It inverts the covariance entry by entry. Use np.linalg.inv.",
            lambda X, m, S: (
                Quadratic(gaussian(np.ones(len(m)), m, S).offsets, m, 1 / S).scores(X.T).T
            ),
        ),
        Mistake(
            "The log-determinant has the wrong sign. A wider Gaussian has a lower peak.",
            lambda X, m, S: log_gaussian_full(X, m, S) + slogdet(S)[1],
        ),
        Mistake(
            "The log-determinant is missing.",
            lambda X, m, S: log_gaussian_full(X, m, S) + slogdet(S)[1] / 2,
        ),
        Mistake(
            "It uses only the diagonal of each covariance, and so ignores the correlations.",
            lambda X, m, S: log_gaussian_full(X, m, S * np.eye(X.shape[1])),
        ),
    ],
)


def _responsibilities(X: Array, weights: Array, means: Array, covariances: Array) -> Array:
    return normalised(np.log(weights) + log_gaussian_full(X, means, covariances))


def em_step_full(X: Array, weights: Array, means: Array, covariances: Array) -> Theta:
    r = _responsibilities(X, weights, means, covariances)
    counts, new_means, scatters = summarise(X.T, r.T)
    return counts / len(X), new_means, scatters / counts[:, None, None]


def _with_scatter(weigh: Callable[[Array], Array], old: bool = False) -> Callable[..., Theta]:
    """An EM step whose scatter weights point n by weigh(r), about the new means or the old."""

    def wrong(X: Array, *theta: Array) -> Theta:
        r, (weights, means, _) = _responsibilities(X, *theta), em_step_full(X, *theta)
        products = outer(X[:, None] - (theta[1] if old else means))
        return weights, means, np.einsum("nk,nkij->kij", weigh(r) / r.sum(0), products)

    return wrong


EM_STEP_FULL = Exercise(
    em_step_full,
    points=3,
    inputs=lambda rng, s: (points(rng, s), shares(rng, s), centres(rng, s), 2 * matrices(rng, s)),
    extreme=far_away,
    returns=("weights", "means", "covariances"),
    tidy=by_mean(1),
    hints=[
        "The responsibilities, weights and means are as in lesson 1, with log_gaussian_full.",
        "For the covariance of component k, take deviations from its new mean.",
        "(r[:, [k]] * deviations).T @ deviations / counts[k]",
    ],
    mistakes=[
        Mistake(
            "The weights are left out of the E-step.",
            lambda X, w, m, S: em_step_full(X, w**0, m, S),
        ),
        Mistake(
            "The scatter is about the old means. Update the means first, and use the new ones.",
            _with_scatter(lambda r: r, old=True),
        ),
        Mistake("The scatter leaves out the responsibilities.", _with_scatter(np.ones_like)),
        Mistake(
            "The scatter has the responsibilities twice. Weight only one of its two factors.",
            _with_scatter(np.square),
        ),
        Mistake(
            "The covariances have np.cov's correction for bias. Maximum likelihood has ddof=0.",
            _with_scatter(lambda r: r / (1 - (r**2).sum(0) / r.sum(0) ** 2)),
        ),
        Mistake(
            "The covariances are divided by N. Divide by each component's own count Nₖ.",
            _with_scatter(lambda r: r * r.mean(0)),
        ),
    ],
)


def _spike(x: Array, weight: float, variance: float, rest: float) -> Array:
    means, variances = np.array([[x[0]], [x.mean()]]), np.array([[[variance]], [[rest]]])
    return np.log([weight, 1 - weight]) + log_gaussian_full(x[:, None], means, variances)


def spike_log_likelihood(x: Array, width: float) -> float:
    return float(log_sums(_spike(x, 1 / len(x), width**2, x.var())).sum())


SPIKE_LOG_LIKELIHOOD = Exercise(
    spike_log_likelihood,
    points=1,
    inputs=lambda rng, s: (points(rng, s)[:, 0].copy(), 10.0 ** -rng.uniform(s.D, s.D + 3)),
    hints=[
        "Build the weights (2,), means (2, 1) and covariances (2, 1, 1) of the mixture first.",
        "x[:, None] is x as N points in one dimension, ready for log_gaussian_full.",
        "logsumexp(np.log(weights) + log_gaussian_full(x[:, None], means, covariances), axis=1)"
        ".sum(), with covariances [[[width**2]], [[x.var()]]].",
    ],
    mistakes=[
        Mistake(
            "It uses `width` as a variance. It is a standard deviation: square it.",
            lambda x, width: spike_log_likelihood(x, np.sqrt(width)),
        ),
        Mistake(
            "The two components have equal weights. The spike's weight is 1/N.",
            lambda x, width: log_sums(_spike(x, 0.5, width**2, x.var())).sum(),
        ),
        Mistake(
            "The broad component has x.std() as its variance. Use x.var().",
            lambda x, width: log_sums(_spike(x, 1 / len(x), width**2, x.std())).sum(),
        ),
    ],
)


def shrink_covariances(covariances: Array, counts: Array, target: Array, strength: float) -> Array:
    counts = counts[:, None, None]
    return (counts * covariances + strength * target) / (counts + strength)


SHRINK_COVARIANCES = Exercise(
    shrink_covariances,
    points=1,
    inputs=lambda rng, s: (matrices(rng, s), s.N * shares(rng, s), matrices(rng, s)[0], 2.5),
    hints=[
        "It is a weighted average of two matrices. counts[:, None, None] broadcasts over a stack.",
        "(n * covariances + strength * target) / (n + strength), with n = counts[:, None, None].",
    ],
    mistakes=[
        Mistake(
            "The imagined points are missing from the denominator, which is Nₖ + strength.",
            lambda S, n, target, strength: S + strength * target / n[:, None, None],
        ),
        Mistake(
            "The covariance is not multiplied by Nₖ. Scatters add; covariances do not.",
            lambda S, n, target, s: (S + s * target) / (n[:, None, None] + s),
        ),
        Mistake(
            "The target is not multiplied by `strength`.",
            lambda S, n, target, s: shrink_covariances(S, n, target / s, s),
        ),
    ],
)


def best_sound_fit(log_likelihoods: Array, counts: Array, fewest: float) -> int:
    return int(np.where(counts.min(1) >= fewest, log_likelihoods, -np.inf).argmax())


def _finished_runs(rng: Generator, s: Sizes) -> tuple[Array, Array, float]:
    """The first run is the best, but has collapsed."""
    log_likelihoods, counts = rng.normal(-300, 9, s.N), rng.uniform(8, 30, (s.N, s.K))
    log_likelihoods[0], counts[0, -1] = -200, 1.2
    log_likelihoods[-1], counts[-1, 0] = -250, 6  # the winner is only just sound
    log_likelihoods[1] = -260
    return log_likelihoods, counts, 6.0


BEST_SOUND_FIT = Exercise(
    best_sound_fit,
    points=1,
    inputs=_finished_runs,
    hints=[
        "A run is sound if its smallest count is at least `fewest`.",
        "Give the unsound runs a log-likelihood of -np.inf with np.where, so that no index shifts.",
        "np.where(counts.min(axis=1) >= fewest, log_likelihoods, -np.inf).argmax()",
    ],
    mistakes=[
        Mistake(
            "It picks a collapsed run. Every one of a run's components must hold `fewest` points.",
            lambda log_likelihoods, counts, fewest: log_likelihoods.argmax(),
        ),
        Mistake(
            "That is the position among the sound runs. Return the position among all of them.",
            lambda values, counts, fewest: values[counts.min(1) >= fewest].argmax(),
        ),
        Mistake(
            "A component with exactly `fewest` points is sound: compare with >=.",
            lambda values, counts, fewest: best_sound_fit(values, counts, fewest + 1e-9),
        ),
        Mistake(
            "It returns the log-likelihood, where the position of the run is wanted.",
            lambda values, counts, fewest: values[counts.min(1) >= fewest].max(),
        ),
    ],
)


def _apart(mean: Array, step: Array) -> Array:
    return np.array([mean - step, mean + step])


def split_mean(mean: Array, covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return _apart(mean, np.sqrt(values[-1]) * vectors[:, -1])


def _split_by(step: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda mean, covariance: _apart(mean, step(*np.linalg.eigh(covariance)))


def _one_component(rng: Generator, s: Sizes) -> tuple[Array, Array]:
    s = s._replace(D=s.D + 1)
    return centres(rng, s)[0], matrices(rng, s)[0]


SPLIT_MEAN = Exercise(
    split_mean,
    points=1,
    inputs=_one_component,
    tidy=lambda means: by_mean(0)([means]),
    hints=[
        "np.linalg.eigh returns the eigenvalues in rising order, and the eigenvectors as columns.",
        "An eigenvalue of a covariance is the variance along its eigenvector.",
        "step = np.sqrt(values[-1]) * vectors[:, -1]; return np.array([mean - step, mean + step])",
    ],
    mistakes=[
        Mistake(
            "It uses a variance as a standard deviation. Take the root of the eigenvalue.",
            _split_by(lambda values, vectors: values[-1] * vectors[:, -1]),
        ),
        Mistake(
            "It takes a row of the eigenvectors' matrix. The eigenvectors are its columns.",
            _split_by(lambda values, vectors: np.sqrt(values[-1]) * vectors[-1]),
        ),
        Mistake(
            "It splits along the shortest axis. eigh puts the largest last; eig does not sort.",
            _split_by(lambda values, vectors: np.sqrt(values[0]) * vectors[:, 0]),
        ),
    ],
)


def to_original_units(
    means: Array, covariances: Array, centre: Array, scale: Array
) -> tuple[Array, Array]:
    return centre + scale * means, covariances * outer(scale)


TO_ORIGINAL_UNITS = Exercise(
    to_original_units,
    points=1,
    inputs=lambda rng, s: (
        centres(rng, s),
        matrices(rng, s),
        rng.normal(40, 9, s.D),
        rng.uniform(2, 9, s.D),
    ),
    returns=("means", "covariances"),
    hints=[
        "Undo z = (x - centre) / scale. A shift does not change a covariance.",
        "Entry (i, j) of a covariance is in the units of column i times those of column j.",
        "centre + scale * means, and covariances * np.outer(scale, scale)",
    ],
    mistakes=[
        Mistake(
            "The means are shifted before they are scaled. Undo the steps in reverse order.",
            lambda m, S, centre, scale: ((m + centre) * scale, S),
        ),
        Mistake(
            "The covariances are scaled like standard deviations. They need the scale twice.",
            lambda m, S, centre, scale: (centre + scale * m, S * scale),
        ),
        Mistake(
            "scale**2 is right only on the diagonal. Entry (i, j) needs scale[i] * scale[j].",
            lambda m, S, centre, scale: (centre + scale * m, S * scale**2),
        ),
    ],
)


def bic(log_likelihood: float, N: int, D: int, K: int) -> float:
    return float(count_parameters(K, D, "full") * np.log(N) - 2 * log_likelihood)


BIC = Exercise(
    bic,
    points=2,
    inputs=lambda rng, s: (rng.normal(-300, 30), 10 * s.N, s.D, s.K),
    hints=[
        "Count only the numbers that are free: the weights sum to one, and Σ is symmetric.",
        "P = (K - 1) + K * D + K * D * (D + 1) / 2, and BIC = P * np.log(N) - 2 * log_likelihood.",
    ],
    mistakes=[
        Mistake(
            "It counts K weights. They sum to one, so only K - 1 are free.",
            lambda value, N, D, K: bic(value, N, D, K) + np.log(N),
        ),
        Mistake(
            "It counts D² numbers in a covariance. A symmetric matrix has D(D + 1)/2.",
            lambda value, N, D, K: bic(value, N, D, K) + K * D * (D - 1) / 2 * np.log(N),
        ),
        Mistake(
            "It counts D variances for each component, but these covariances are full.",
            lambda value, N, D, K: count_parameters(K, D, "diag") * np.log(N) - 2 * value,
        ),
        Mistake(
            "The log-likelihood lacks its factor 2.", lambda value, N, D, K: bic(value / 2, N, D, K)
        ),
    ],
)


def heldout_log_likelihood(X: Array, folds: Array, fit: Callable[[Array], Any]) -> float:
    return float(sum(fit(X[folds != f]).logpdf(X[folds == f]).sum() for f in np.unique(folds)))


def _one_gaussian(X: Array) -> Mixture:
    return Mixture([1], [X.mean(0)], [np.diag(X.var(0))])


def _scored(train: Any, test: Any) -> Callable[..., float]:
    """Cross-validation that compares each point's fold with f by `train` and by `test`."""
    return lambda X, folds, fit: sum(
        fit(X[train(folds, f)]).logpdf(X[test(folds, f)]).sum() for f in np.unique(folds)
    )


HELDOUT_LOG_LIKELIHOOD = Exercise(
    heldout_log_likelihood,
    points=2,
    inputs=lambda rng, s: (points(rng, s), rng.permutation(s.N) % s.K, _one_gaussian),
    off_limits=("sklearn", "bmlip.inference.selection"),
    hints=[
        "Loop over np.unique(folds). In each round, one fold is scored and the rest are fitted.",
        "Add up fit(X[folds != f]).logpdf(X[folds == f]).sum() over the folds f.",
    ],
    mistakes=[
        Mistake(
            "It fits all the points, so the scored ones are not held out.",
            lambda X, folds, fit: fit(X).logpdf(X).sum(),
        ),
        Mistake(
            "It scores the points that it fitted. Score the fold that was left out.",
            _scored(np.not_equal, np.not_equal),
        ),
        Mistake(
            "It fits one fold and scores the rest. It should be the other way round.",
            _scored(np.equal, np.not_equal),
        ),
        Mistake(
            "It averages over the points, where the total is wanted.",
            lambda X, folds, fit: heldout_log_likelihood(X, folds, fit) / len(X),
        ),
        Mistake(
            "It averages over the folds, where the total is wanted.",
            lambda X, folds, fit: heldout_log_likelihood(X, folds, fit) / len(set(folds)),
        ),
    ],
)

LESSON = Lesson(
    "03_failures_and_choosing_k",
    (
        KMEANS_STEP,
        LOG_GAUSSIAN_FULL,
        EM_STEP_FULL,
        SPIKE_LOG_LIKELIHOOD,
        SHRINK_COVARIANCES,
        BEST_SOUND_FIT,
        SPLIT_MEAN,
        TO_ORIGINAL_UNITS,
        BIC,
        HELDOUT_LOG_LIKELIHOOD,
    ),
    (Question("k_and_shape", 3),),
)
