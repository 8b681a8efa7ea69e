"""The exercises of lesson 4: conjugate VB, the exact evidence and Gibbs sampling."""

from itertools import product
from typing import Any

import numpy as np
from numpy.linalg import inv, slogdet
from numpy.random import Generator

from ..inference.arrays import LOG_2PI, Array, outer
from ..inference.distributions import Dirichlet, log_gamma
from ..inference.posterior import student_scores
from ..inference.prior import Belief, Prior
from ..inference.quadratic import gaussian
from ..inference.statistics import summarise
from .inputs import centres, log_sums, matrices, normalised, points, shares, soft_labels, some_prior
from .record import LIBRARIES, Exercise, Lesson, Mistake, Question, Sizes

Q = tuple[Array, Array, Array, Array, Array]  # alpha, beta, m, W, nu


def _entropy(r: Array) -> Array:
    return -(r * np.log(np.where(r > 0, r, 1))).sum(axis=(-2, -1))


def bound(log_joint: Array, r: Array) -> float:
    return float(-(r * log_joint).sum() - _entropy(r))


def _with_zeros(rng: Generator, s: Sizes) -> Array:
    """Responsibilities, of which the first row is certain."""
    return np.vstack([np.eye(s.K)[0], soft_labels(rng, s)[1:]])


ZERO_LOG_ZERO = (
    "It gives NaN. A responsibility may be 0, so use xlogy(r, r) for r ln r; and take no logarithm "
    "of what is already a logarithm."
)
BOUND = Exercise(
    bound,
    points=1,
    inputs=lambda rng, s: (rng.normal(-4, 1, (s.N, s.K)), _with_zeros(rng, s)),
    hints=[
        "An expectation under q is a sum, weighted by r, over all points and components.",
        "xlogy(r, r).sum() - (r * log_joint).sum()",
    ],
    mistakes=[
        Mistake("The entropy is missing: this is only -Q.", lambda joint, r: -(r * joint).sum()),
        Mistake(
            "The entropy has the wrong sign. An uncertain q lowers the free energy.",
            lambda joint, r: bound(joint, r) + 2 * _entropy(r),
        ),
        Mistake(ZERO_LOG_ZERO, lambda joint, r: np.nan),
    ],
)


def _update(X: Array, r: Array, prior: Prior) -> Belief:
    """The posterior for responsibilities (..., N, K)."""
    if np.ndim(r) < 2:
        raise ValueError("r must be (N, K). To index by a tuple z, write np.eye(K)[list(z)].")
    before = Belief(
        prior.concentration, prior.mean_precision, prior.mean, inv(prior.scale), prior.dof
    )
    return before.updated(summarise(X.T, r.mT))


def conjugate_update(X: Array, r: Array, prior: Prior) -> Q:
    alpha, beta, m, inverse_scales, nu = _update(X, r, prior)
    return alpha, beta, m, inv(inverse_scales), nu


def _altered(part: int, change: Any) -> Any:
    """A conjugate update with one part replaced by `change(q, X, r, prior)`."""

    def wrong(X: Array, r: Array, prior: Prior) -> list[Array]:
        q = _update(X, r, prior)
        parts = list(conjugate_update(X, r, prior))
        parts[part] = change(q, X, r, prior)
        return parts

    return wrong


def _update_inputs(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    """With K = 2, hard assignments that leave a component empty."""
    r = np.eye(2)[np.zeros(s.N, dtype=int)] if s.K == 2 else _with_zeros(rng, s)
    return points(rng, s), r, some_prior(rng, s)


CONJUGATE_UPDATE = Exercise(
    conjugate_update,
    points=3,
    inputs=_update_inputs,
    returns=("alpha", "beta", "m", "W", "nu"),
    hints=[
        "alpha, beta and nu each add the counts to the prior's value. m is as in lesson 2.",
        "W is lesson 2's update without the term in C. Loop over k, and invert at the end.",
        "Wₖ⁻¹ = inv(prior.scale) + (r[:, [k]] * deviations).T @ deviations + β₀ * np.outer(gap, "
        "gap), where deviations = X - m[k] and gap = m[k] - prior.mean.",
    ],
    mistakes=[
        Mistake(
            "The degrees of freedom have mean-field's extra 1. Here ν = ν₀ + Nₖ.",
            _altered(4, lambda q, X, r, prior: q.dof + 1),
        ),
        Mistake(
            "It returns W⁻¹, which is a scatter. Invert it to get W.",
            _altered(3, lambda q, X, r, prior: q.inverse_scales),
        ),
        Mistake(
            "It leaves out β₀ (mₖ - m₀)(mₖ - m₀)ᵀ.",
            _altered(
                3,
                lambda q, X, r, p: inv(
                    q.inverse_scales - p.mean_precision * outer(q.means - p.mean)
                ),
            ),
        ),
        Mistake(
            "It adds W₀ to the scatter. Scatters add to the inverse, W₀⁻¹.",
            _altered(3, lambda q, X, r, p: inv(q.inverse_scales - inv(p.scale) + p.scale)),
        ),
        Mistake(
            "An empty component gives NaN. The formulas in the lesson never divide by Nₖ.",
            _altered(2, lambda q, X, r, prior: q.means * (r.sum(0) / r.sum(0))[:, None]),
        ),
    ],
)


def _log_gamma_d(nu: Array, dim: int) -> Array:
    """ln Γ_D(ν/2)."""
    gammas = log_gamma((np.asarray(nu)[..., None] - np.arange(dim)) / 2).sum(-1)
    return gammas + dim * (dim - 1) / 4 * np.log(np.pi)


def _log_z(beta: Array, log_det_w: Array, nu: Array, dim: int) -> Array:
    of_wishart = nu / 2 * (dim * np.log(2) + log_det_w) + _log_gamma_d(nu, dim)
    return dim / 2 * (LOG_2PI - np.log(beta)) + of_wishart


def log_normaliser(beta: Any, W: Array, nu: Any) -> Array:
    return _log_z(beta, slogdet(W)[1], nu, W.shape[-1])


LOG_NORMALISER = Exercise(
    log_normaliser,
    points=2,
    inputs=lambda rng, s: (rng.uniform(2, 5), matrices(rng, s)[0], s.D + rng.uniform(1, 4)),
    hints=[
        "There are four terms. multigammaln(a, D) is ln Γ_D(a).",
        "D / 2 * np.log(2 * np.pi / beta) + nu * D / 2 * np.log(2) + nu / 2 * "
        "np.linalg.slogdet(W)[1] + multigammaln(nu / 2, D)",
    ],
    mistakes=[
        Mistake(
            "The log-determinant has the wrong sign: that would be right for W⁻¹.",
            lambda beta, W, nu: log_normaliser(beta, inv(W), nu),
        ),
        Mistake(
            "The Gaussian's factor (2π/β)^(D/2) is missing.",
            lambda beta, W, nu: log_normaliser(2 * np.pi, W, nu),
        ),
        Mistake(
            "It has the ordinary ln Γ, where the multivariate ln Γ_D is wanted: use multigammaln.",
            lambda beta, W, nu: (
                log_normaliser(beta, W, nu) - _log_gamma_d(nu, len(W)) + log_gamma(nu / 2)
            ),
        ),
        Mistake(
            "The factor 2^(νD/2) is missing.", lambda beta, W, nu: log_normaliser(beta, W / 2, nu)
        ),
    ],
)


def _terms(X: Array, r: Array, prior: Prior) -> dict[str, Any]:
    """The terms of the free energy, for responsibilities (..., N, K)."""
    q, K = _update(X, r, prior), r.shape[-1]
    after = _log_z(q.mean_precision, -slogdet(q.inverse_scales)[1], q.dof, X.shape[1])
    before = log_normaliser(prior.mean_precision, prior.scale, prior.dof)
    return {
        "constant": X.size / 2 * LOG_2PI,
        "entropy": -_entropy(r),
        "weights": Dirichlet(np.full(K, prior.concentration)).log_normaliser
        - Dirichlet(q.concentration).log_normaliser,
        "prior": K * before,
        "posterior": -after.sum(-1),
    }


def free_energy(X: Array, r: Array, prior: Prior) -> Any:
    return sum(_terms(X, r, prior).values())


def _without(term: str) -> Any:
    return lambda *given: free_energy(*given) - _terms(*given)[term]


FREE_ENERGY = Exercise(
    free_energy,
    points=3,
    inputs=_update_inputs,
    hints=[
        "Call conjugate_update once, then log_normaliser for each component and for the prior.",
        "ln B(α) is gammaln(alpha).sum() - gammaln(alpha.sum()). The prior's α has K entries.",
        "N * D / 2 * np.log(2 * np.pi) + xlogy(r, r).sum() - (ln B(α) - ln B(α₀)) - "
        "Σₖ (ln Z(βₖ, Wₖ, νₖ) - ln Z(β₀, W₀, ν₀))",
    ],
    mistakes=[
        Mistake("The constant (ND/2) ln 2π is missing.", _without("constant")),
        Mistake("The term Σ r ln r is missing.", _without("entropy")),
        Mistake("The Dirichlet's terms ln B are missing.", _without("weights")),
        Mistake("The prior's ln Z is missing.", _without("prior")),
        Mistake(
            "The prior's ln Z is counted once. Each of the K components has one.",
            lambda X, r, p: free_energy(X, r, p) - _terms(X, r, p)["prior"] * (1 - 1 / r.shape[1]),
        ),
        Mistake(
            "ln B(α₀) is taken of a single number. It needs a vector of K entries.",
            lambda X, r, p: (
                free_energy(X, r, p)
                - Dirichlet(np.full(r.shape[1], p.concentration)).log_normaliser
            ),
        ),
        Mistake(ZERO_LOG_ZERO, lambda X, r, prior: np.nan),
    ],
)


def _log_joints(X: Array, K: int, prior: Prior) -> Array:
    """ln p(X, z) for each of the K^N assignments."""
    return -free_energy(X, np.eye(K)[list(product(range(K), repeat=len(X)))], prior)


def log_evidence(X: Array, K: int, prior: Prior) -> float:
    return float(log_sums(_log_joints(X, K, prior)))


def _few_points(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    N, D, K = {2: (4, 3, 2), 3: (2, 1, 3), 4: (3, 1, 2)}[s.K]
    return points(rng, Sizes(N, D, K)), K, some_prior(rng, Sizes(N, D, K))


LOG_EVIDENCE = Exercise(
    log_evidence,
    points=2,
    inputs=_few_points,
    extreme=lambda X, K, prior: (X + 300, K, Prior(**vars(prior) | {"dof": 400})),
    hints=[
        "itertools.product(range(K), repeat=N) yields every assignment z, as a tuple.",
        "np.eye(K)[list(z)] is z as one-hot responsibilities, for which -F is ln p(X, z).",
        "logsumexp([-free_energy(X, np.eye(K)[list(z)], prior) for z in product(...)])",
    ],
    mistakes=[
        Mistake(
            "It keeps the best assignment only. The evidence is the sum over all of them.",
            lambda *given: _log_joints(*given).max(),
        ),
        Mistake(
            "It averages over the assignments. Their prior is already inside p(X, z): add them.",
            lambda X, K, prior: log_evidence(X, K, prior) - len(X) * np.log(K),
        ),
        Mistake(
            "It adds the logarithms. Add the probabilities, with logsumexp.",
            lambda *given: _log_joints(*given).sum(),
        ),
        Mistake(
            "It exponentiates F, where ln p(X, z) is -F.",
            lambda *given: log_sums(-_log_joints(*given)),
        ),
    ],
)


def log_student(X: Array, beta: Array, m: Array, W: Array, nu: Array) -> Array:
    distances, finish = student_scores(beta, m, W, nu)
    return finish(distances.scores(X.T)).T


def _student_inputs(rng: Generator, s: Sizes) -> tuple[Array, ...]:
    beta, nu = rng.uniform(1, 4, s.K), s.D + rng.uniform(1, 4, s.K)
    return points(rng, s), beta, centres(rng, s), matrices(rng, s) / 4, nu


LOG_STUDENT = Exercise(
    log_student,
    points=3,
    inputs=_student_inputs,
    off_limits=(*LIBRARIES, "scipy.stats"),
    hints=[
        "Loop over k. First work out τ and the precision L, then the squared distances under L.",
        "tau = nu[k] - D + 1, and L = tau * beta[k] / (1 + beta[k]) * W[k].",
        "gammaln((tau + D) / 2) - gammaln(tau / 2) + np.linalg.slogdet(L)[1] / 2 - D / 2 * "
        "np.log(tau * np.pi) - (tau + D) / 2 * np.log1p(distances / tau)",
    ],
    mistakes=[
        Mistake(
            "The degrees of freedom are ν, where they should be τ = ν - D + 1.",
            lambda X, beta, m, W, nu: log_student(X, beta, m, W, nu + X.shape[1] - 1),
        ),
        Mistake(
            "It treats the mean as known. Its uncertainty brings the factor β / (1 + β).",
            lambda X, beta, m, W, nu: log_student(X, 1e15 * beta, m, W, nu),
        ),
        Mistake(
            "This is the plug-in Gaussian N(m, (νW)⁻¹), whose tails are too thin.",
            lambda X, beta, m, W, nu: gaussian(nu**0, m, inv(nu[:, None, None] * W)).scores(X.T).T,
        ),
        Mistake(
            "It inverts W. L is a precision, and W is already a precision's scale.",
            lambda X, beta, m, W, nu: log_student(X, beta, m, inv(W), nu),
        ),
    ],
)


def _gibbs(X: Array, z: Array, K: int, prior: Prior, u: Array, fault: str = "") -> Array:
    new = np.array(z)
    for n in range(len(X)):
        r = np.eye(K)[z if fault == "stale" else new]
        r[n] *= fault == "kept"
        r[:n] *= fault != "not back"
        alpha, *q = conjugate_update(X, r, prior)
        p = normalised(log_student(X[[n]], *q) + np.log(alpha) * (fault != "unweighted"))[0]
        new[n] = p.argmax() if fault == "greedy" else np.searchsorted(p.cumsum()[:-1], u[n])
    return new


def _faulty(fault: str) -> Any:
    return lambda X, z, K, prior, u: _gibbs(X, z, K, prior, u, fault)


def gibbs_step(X: Array, z: Array, K: int, prior: Prior, u: Array) -> Array:
    return _gibbs(X, z, K, prior, u)


def _gibbs_inputs(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    prior = Prior(**vars(some_prior(rng, s)) | {"concentration": 0.4})
    z, u = rng.choice(s.K, s.N, p=shares(rng, s)), rng.random(s.N)
    if s.K == 3:  # the last component starts empty, and the first point moves to it
        z, u[0] = z % 2, 0.9999
    return points(rng, s) + 2 * z[:, None], z, s.K, prior, u


GIBBS_STEP = Exercise(
    gibbs_step,
    points=3,
    inputs=_gibbs_inputs,
    hints=[
        "Work on a copy of z. To take point n out, set row n of r = np.eye(K)[z] to zero.",
        "alpha, beta, m, W, nu = conjugate_update(X, r, prior). The unnormalised log-probabilities "
        "are then np.log(alpha) + log_student(X[[n]], beta, m, W, nu)[0].",
        "Normalise them to p, and set z[n] = np.searchsorted(np.cumsum(p), u[n]).",
    ],
    mistakes=[
        Mistake(
            "Point n is still in its component when it is scored. Take it out first.",
            _faulty("kept"),
        ),
        Mistake(
            "The weights are left out: add ln α, computed without point n.",
            _faulty("unweighted"),
        ),
        Mistake(
            "Every point sees the old assignments. Each must see the draws made before it.",
            _faulty("stale"),
        ),
        Mistake(
            "It takes the most probable component. A sampler must draw one, using u[n].",
            _faulty("greedy"),
        ),
        Mistake(
            "Points are taken out, but never put back with their new label.", _faulty("not back")
        ),
        Mistake(
            "It takes K from the labels. Use the argument: a component may be empty.",
            lambda X, z, K, prior, u: _gibbs(X, z, z.max() + 1, prior, u),
        ),
    ],
)


def relabel(weights: Array, means: Array) -> tuple[Array, Array]:
    order = means[:, :, 0].argsort(axis=1)
    return np.take_along_axis(weights, order, 1), np.take_along_axis(means, order[..., None], 1)


RELABEL = Exercise(
    relabel,
    points=1,
    inputs=lambda rng, s: (soft_labels(rng, s), rng.normal(size=(s.N, s.K, s.D))),
    returns=("weights", "means"),
    hints=[
        "Each draw has its own order, and the same order must be applied to both arrays.",
        "For draw s: order = np.argsort(means[s, :, 0]); take weights[s, order], means[s, order].",
    ],
    mistakes=[
        Mistake(
            "The order is falling, where it should be rising.",
            lambda weights, means: [part[:, ::-1] for part in relabel(weights, means)],
        ),
        Mistake(
            "The weights are in their old order. Reorder both arrays by the order of the means.",
            lambda weights, means: (weights, relabel(weights, means)[1]),
        ),
        Mistake(
            "It sorts the weights by their own size. They must follow the order of the means.",
            lambda weights, means: (np.sort(weights), relabel(weights, means)[1]),
        ),
        Mistake(
            "It sorts each column of the means on its own, tearing components apart.",
            lambda weights, means: (relabel(weights, means)[0], np.sort(means, axis=1)),
        ),
    ],
)

LESSON = Lesson(
    "04_how_good_is_the_approximation",
    (
        BOUND,
        CONJUGATE_UPDATE,
        LOG_NORMALISER,
        FREE_ENERGY,
        LOG_EVIDENCE,
        LOG_STUDENT,
        GIBBS_STEP,
        RELABEL,
    ),
    (Question("derive_the_bound", 3), Question("when_to_trust_vb", 3)),
)
