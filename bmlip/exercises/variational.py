"""The exercises of lesson 2: mean-field variational Bayes."""

from typing import Any

import numpy as np
from numpy.linalg import inv
from numpy.random import Generator

from ..inference.arrays import Array, outer, trace_of_product
from ..inference.distributions import Dirichlet, Wishart, digamma
from ..inference.posterior import expected_score
from ..inference.prior import Prior
from ..inference.quadratic import Quadratic
from ..inference.variational import fit_vb
from .inputs import centres, far_away, matrices, normalised, points, soft_labels, some_prior
from .record import Exercise, Lesson, Mistake, Question, Sizes


def _counts(rng: Generator, s: Sizes) -> Array:
    return rng.uniform(s.D + 1, s.D + 6, s.K)


def _table(rng: Generator, s: Sizes) -> tuple[Array, list[int]]:
    table = rng.normal(50, 9, (s.N, s.D + 3))
    table[1, 0] = table[4, 1] = table[7, -1] = np.nan
    return table, [s.D + 2, 1]


def _z(values: Array, ddof: int = 1, power: int = 1) -> Array:
    return (values - values.mean(0)) / values.std(0, ddof=ddof) ** power


def _complete(table: Array) -> Array:
    return table[~np.isnan(table).any(axis=1)]


def z_scores(table: Array, columns: list[int]) -> Array:
    return _z(_complete(table)[:, columns])


Z_SCORES = Exercise(
    z_scores,
    points=1,
    inputs=_table,
    hints=[
        "The order matters: drop the incomplete rows of the whole table, then pick the columns.",
        "np.isnan(table).any(axis=1) marks the incomplete rows.",
        "(kept - kept.mean(axis=0)) / kept.std(axis=0, ddof=1)",
    ],
    mistakes=[
        Mistake(
            "It uses NumPy's default ddof=0. The sample standard deviation has ddof=1.",
            lambda table, columns: _z(_complete(table)[:, columns], ddof=0),
        ),
        Mistake(
            "It divides by the variance, where the standard deviation is wanted.",
            lambda table, columns: _z(_complete(table)[:, columns], power=2),
        ),
        Mistake(
            "It keeps rows with gaps in other columns. Drop rows before you pick the columns.",
            lambda table, columns: _z(_complete(table[:, columns])),
        ),
    ],
)


def update_weights(responsibilities: Array, prior: Prior) -> Array:
    return prior.concentration + responsibilities.sum(0)


UPDATE_WEIGHTS = Exercise(
    update_weights,
    points=1,
    inputs=lambda rng, s: (soft_labels(rng, s), some_prior(rng, s, shared=False)),
    hints=[
        "A Dirichlet's parameters are counts: imagined ones from the prior, plus the real ones.",
        "prior.concentration + responsibilities.sum(axis=0)",
    ],
    mistakes=[
        Mistake("The prior's α₀ is left out.", lambda r, prior: r.sum(0)),
        Mistake("It adds 1, where it should add prior.concentration.", lambda r, p: 1 + r.sum(0)),
        Mistake(
            "It divides the counts by N. A Dirichlet needs the counts, to know how sure it is.",
            lambda r, prior: prior.concentration + r.mean(0),
        ),
        Mistake(
            "It sums over the wrong axis. Nₖ is a sum over the points.",
            lambda r, prior: prior.concentration + r.sum(1),
        ),
        Mistake(
            "It returns the expected weights. Return the parameters α, which are not normalised.",
            lambda r, prior: update_weights(r, prior) / update_weights(r, prior).sum(),
        ),
    ],
)


def update_means(
    X: Array, responsibilities: Array, W: Array, nu: Array, prior: Prior
) -> tuple[Array, Array]:
    beta = prior.mean_precision + responsibilities.sum(0)
    m = (prior.mean_precision * prior.mean + responsibilities.T @ X) / beta[:, None]
    return m, inv(W) / (beta * nu)[:, None, None]


def _changed(prior: Prior, **changes: Any) -> Prior:
    return Prior(**vars(prior) | changes)


def _data_and_prior(rng: Generator, s: Sizes, *between: Array) -> tuple[Any, ...]:
    return points(rng, s), soft_labels(rng, s), *between, some_prior(rng, s, shared=False)


UPDATE_MEANS = Exercise(
    update_means,
    points=2,
    inputs=lambda rng, s: _data_and_prior(rng, s, matrices(rng, s), _counts(rng, s)),
    returns=("m", "C"),
    hints=[
        "The prior acts as β₀ imagined points at m₀ₖ. Average them with the weighted real ones.",
        "beta = prior.mean_precision + counts has shape (K,). beta[:, None, None] broadcasts over "
        "a stack of matrices, and np.linalg.inv inverts a whole stack at once.",
        "m = (prior.mean_precision * prior.mean + responsibilities.T @ X) / beta[:, None], and "
        "C = np.linalg.inv((beta * nu)[:, None, None] * W).",
    ],
    mistakes=[
        Mistake(
            "m is the mean of the data alone, as in EM. The prior adds β₀ points at m₀ₖ.",
            lambda X, r, W, nu, prior: (r.T @ X / r.sum(0)[:, None], W),
        ),
        Mistake(
            "It takes β₀ to be 1. Use prior.mean_precision.",
            lambda X, r, W, nu, prior: update_means(X, r, W, nu, _changed(prior, mean_precision=1)),
        ),
        Mistake(
            "C is the precision of q(μ). Invert it to get the covariance.",
            lambda *given: (update_means(*given)[0], inv(update_means(*given)[1])),
        ),
        Mistake(
            "It uses W as the expected precision. E[Λ] is νW.",
            lambda X, r, W, nu, prior: update_means(X, r, W, nu**0, prior),
        ),
        Mistake(
            "It uses a covariance as a precision. W is already a precision's scale: E[Λ] = νW.",
            lambda X, r, W, nu, prior: update_means(X, r, inv(W), nu, prior),
        ),
        Mistake(
            "It inverts C entry by entry. Use np.linalg.inv.",
            lambda *given: (update_means(*given)[0], 1 / inv(update_means(*given)[1])),
        ),
    ],
)


def _scatter(X: Array, r: Array, m: Array) -> Array:
    return np.einsum("nk,nkij->kij", r, outer(X[:, None] - m))


def update_precisions(
    X: Array, responsibilities: Array, m: Array, C: Array, prior: Prior
) -> tuple[Array, Array]:
    counts, beta0 = responsibilities.sum(0), prior.mean_precision
    of_data = _scatter(X, responsibilities, m) + counts[:, None, None] * C
    of_prior = beta0 * (outer(m - prior.mean) + C)
    return inv(inv(prior.scale) + of_data + of_prior), prior.dof + counts + 1


def _plus(extra: Any) -> Any:
    """An update of the precisions with `extra(...)` added to W⁻¹."""

    def wrong(*given: Any) -> tuple[Array, Array]:
        W, nu = update_precisions(*given)
        return inv(inv(W) + extra(*given)), nu

    return wrong


UPDATE_PRECISIONS = Exercise(
    update_precisions,
    points=3,
    inputs=lambda rng, s: _data_and_prior(rng, s, centres(rng, s), matrices(rng, s) / 5),
    returns=("W", "nu"),
    hints=[
        "Build the inverse of Wₖ term by term in a loop over k, and invert it at the end.",
        "With deviations = X - m[k], the scatter is (responsibilities[:, [k]] * deviations).T @ "
        "deviations.",
        "Wₖ⁻¹ = inv(prior.scale) + scatter + β₀ * np.outer(gap, gap) + (β₀ + Nₖ) * C[k], where gap "
        "= m[k] - prior.mean[k]. And nu = prior.dof + counts + 1.",
    ],
    mistakes=[
        Mistake(
            "The degrees of freedom are one short. The prior on μ involves Λ too: ν₀ + Nₖ + 1.",
            lambda *given: (update_precisions(*given)[0], update_precisions(*given)[1] - 1),
        ),
        Mistake(
            "The degrees of freedom count all N points. Each component has only its own Nₖ.",
            lambda X, r, m, C, p: (
                update_precisions(X, r, m, C, p)[0],
                np.full(len(m), p.dof + len(X) + 1),
            ),
        ),
        Mistake(
            "It returns W⁻¹, which is a scatter. Invert it to get W.",
            lambda *given: (inv(update_precisions(*given)[0]), update_precisions(*given)[1]),
        ),
        Mistake(
            "It treats the mean as known. Its uncertainty adds (β₀ + Nₖ) Cₖ to the scatter.",
            lambda X, r, m, C, prior: update_precisions(X, r, m, 0 * C, prior),
        ),
        Mistake(
            "Cₖ is counted Nₖ times. The prior's term brings β₀ more.",
            _plus(lambda X, r, m, C, prior: -prior.mean_precision * C),
        ),
        Mistake(
            "It leaves out β₀ (mₖ - m₀ₖ)(mₖ - m₀ₖ)ᵀ.",
            _plus(lambda X, r, m, C, prior: -prior.mean_precision * outer(m - prior.mean)),
        ),
        Mistake(
            "For a flat vector, gap @ gap.T is one number. Use np.outer(gap, gap).",
            _plus(
                lambda X, r, m, C, prior: (
                    prior.mean_precision
                    * (((m - prior.mean) ** 2).sum(1)[:, None, None] - outer(m - prior.mean))
                )
            ),
        ),
        Mistake(
            "It adds W₀ to the scatter. Scatters add to the inverse, W₀⁻¹.",
            _plus(lambda X, r, m, C, prior: prior.scale - inv(prior.scale)),
        ),
        Mistake(
            "The scatter leaves out the responsibilities, so every point counts in full.",
            _plus(lambda X, r, m, C, prior: _scatter(X, 1 - r, m)),
        ),
        Mistake(
            "The scatter has the responsibilities twice. Weight only one of its two factors.",
            _plus(lambda X, r, m, C, prior: _scatter(X, r**2 - r, m)),
        ),
        Mistake(
            "The scatter is about the old mean m₀ₖ. Take it about the current mean mₖ.",
            _plus(lambda X, r, m, C, prior: _scatter(X, r, prior.mean) - _scatter(X, r, m)),
        ),
    ],
)


def expected_logs(alpha: Array, W: Array, nu: Array) -> tuple[Array, Array]:
    return Dirichlet(alpha).expected_log, Wishart(nu, inv(W)).expected_log_det


def _with_log_det(log_det: Any) -> Any:
    return lambda alpha, W, nu: (Dirichlet(alpha).expected_log, log_det(W, nu))


EXPECTED_LOGS = Exercise(
    expected_logs,
    points=2,
    inputs=lambda rng, s: (_counts(rng, s), matrices(rng, s), _counts(rng, s)),
    returns=("E[ln π]", "E[ln |Λ|]"),
    hints=[
        "digamma works on whole arrays, and np.linalg.slogdet(W)[1] on whole stacks.",
        "(nu[:, None] - np.arange(D)) / 2 has shape (K, D), and holds all the arguments of ψ.",
        "digamma(alpha) - digamma(alpha.sum()), and digamma((nu[:, None] - np.arange(D)) / 2)"
        ".sum(axis=1) + D * np.log(2) + np.linalg.slogdet(W)[1].",
    ],
    mistakes=[
        Mistake(
            "It has ln E[π] in place of E[ln π]. The expectation of the logarithm needs digamma.",
            lambda alpha, W, nu: (np.log(alpha / alpha.sum()), nu),
        ),
        Mistake(
            "It has ln |E[Λ]| in place of E[ln |Λ|]. That one needs digamma too.",
            _with_log_det(lambda W, nu: np.linalg.slogdet(nu[:, None, None] * W)[1]),
        ),
        Mistake("E[ln π] lacks the term -ψ(Σα).", lambda alpha, W, nu: (digamma(alpha), nu)),
        Mistake(
            "The degrees of freedom are off by one. The arguments of ψ run ν/2, (ν - 1)/2, ...",
            _with_log_det(lambda W, nu: Wishart(nu + 1, inv(W)).expected_log_det),
        ),
        Mistake(
            "The sum over d starts one too late. The first argument of ψ is ν/2.",
            _with_log_det(lambda W, nu: Wishart(nu - 1, inv(W)).expected_log_det),
        ),
        Mistake(
            "E[ln |Λ|] lacks the term D ln 2.",
            _with_log_det(lambda W, nu: Wishart(nu, 2 * inv(W)).expected_log_det),
        ),
    ],
)


def _log_rho(X: Array, alpha: Array, m: Array, C: Array, W: Array, nu: Array) -> Array:
    precisions = Wishart(nu, inv(W))
    blur = trace_of_product(precisions.mean, C)
    return expected_score(Dirichlet(alpha), precisions, m, blur).scores(X.T).T


def update_assignments(X: Array, alpha: Array, m: Array, C: Array, W: Array, nu: Array) -> Array:
    return normalised(_log_rho(X, alpha, m, C, W, nu))


def _distances(X: Array, m: Array, precisions: Array) -> Array:
    """Squared Mahalanobis distances (N, K)."""
    return -2 * Quadratic(np.zeros(len(m)), m, precisions).scores(X.T).T


def _shifted(shift: Any) -> Any:
    """An update of the assignments with `shift(X, alpha, m, W, nu)` added to ln ρ."""
    return lambda X, a, m, C, W, nu: normalised(_log_rho(X, a, m, C, W, nu) + shift(X, a, m, W, nu))


def _factors(rng: Generator, s: Sizes) -> tuple[Array, ...]:
    C, W = matrices(rng, s) / 5, matrices(rng, s) / 12
    return points(rng, s), _counts(rng, s), centres(rng, s), C, W, _counts(rng, s)


UPDATE_ASSIGNMENTS = Exercise(
    update_assignments,
    points=3,
    inputs=_factors,
    extreme=far_away,
    hints=[
        "This is lesson 1's E-step with each term replaced by its expectation. Use expected_logs.",
        "With precision = nu[k] * W[k] and deviations = X - m[k], the squared distances are "
        "((deviations @ precision) * deviations).sum(axis=1).",
        "ln ρ[:, k] = E[ln πₖ] + 0.5 * (E[ln |Λₖ|] - distances - np.trace(precision @ C[k])). Then "
        "normalise each row with logsumexp.",
    ],
    mistakes=[
        Mistake(
            "The weights are left out: add E[ln π].",
            _shifted(lambda X, alpha, m, W, nu: -digamma(alpha)),
        ),
        Mistake(
            "It has ln E[π] in place of E[ln π].",
            _shifted(lambda X, alpha, m, W, nu: np.log(alpha) - digamma(alpha)),
        ),
        Mistake(
            "The term ½ E[ln |Λ|] is missing.",
            _shifted(lambda X, alpha, m, W, nu: -expected_logs(alpha, W, nu)[1] / 2),
        ),
        Mistake(
            "E[ln |Λ|] lacks its factor ½.",
            _shifted(lambda X, alpha, m, W, nu: expected_logs(alpha, W, nu)[1] / 2),
        ),
        Mistake(
            "It treats the means as known. Their uncertainty adds tr(E[Λ] C) to each distance.",
            lambda X, alpha, m, C, W, nu: update_assignments(X, alpha, m, 0 * C, W, nu),
        ),
        Mistake(
            "The distance uses a covariance as a precision. E[Λ] = νW needs no inverting.",
            _shifted(
                lambda X, alpha, m, W, nu: (
                    _distances(X, m, nu[:, None, None] * W - inv(nu[:, None, None] * W)) / 2
                )
            ),
        ),
        Mistake(
            "It normalises over the wrong axis. Each point's row must sum to one.",
            lambda *given: normalised(_log_rho(*given).T).T,
        ),
    ],
)


def coverage(X: Array, means: Array, covariances: Array, radius: float) -> float:
    return float((_distances(X, means, inv(covariances)).min(1) <= radius**2).mean())


COVERAGE = Exercise(
    coverage,
    points=2,
    inputs=lambda rng, s: (
        points(rng, s._replace(N=20 * s.N)),
        centres(rng, s),
        2 * matrices(rng, s),
        rng.uniform(1.4, 1.7),
    ),
    hints=[
        "Find each point's squared distance to each component, as an (N, K) array.",
        "The distances are those of the last exercise, with np.linalg.inv(covariances[k]) as the "
        "precision.",
        "(squared_distances <= radius**2).any(axis=1).mean()",
    ],
    mistakes=[
        Mistake(
            "It compares a squared distance with the radius. Square the radius too.",
            lambda X, m, covariances, radius: coverage(X, m, covariances, np.sqrt(radius)),
        ),
        Mistake(
            "It uses the covariance as a precision. The distance needs its inverse.",
            lambda X, m, covariances, radius: coverage(X, m, inv(covariances), radius),
        ),
        Mistake(
            "It asks for a point to be inside all the ellipses. One is enough.",
            lambda X, m, S, radius: (_distances(X, m, inv(S)).max(1) <= radius**2).mean(),
        ),
        Mistake(
            "It counts a point once for each ellipse that holds it. Count it once at most.",
            lambda X, m, S, radius: (_distances(X, m, inv(S)) <= radius**2).sum() / len(X),
        ),
        Mistake(
            "It returns a number of points, where a fraction is wanted.",
            lambda X, *rest: len(X) * coverage(X, *rest),
        ),
    ],
)


def _fits(X: Array, ks: list[int], max_iter: int, kind: str = "mean-field") -> list[Any]:
    priors = [Prior.along_line([1, -1], [-1, 1], K) for K in ks]
    return [fit_vb(X, len(p.mean), p, kind, "prior", max_iter=max_iter, tol=0) for p in priors]


def free_energy_by_k(X: Array, ks: list[int], max_iter: int = 100) -> Array:
    return np.array([fit.free_energy for fit in _fits(X, ks, max_iter)])


FREE_ENERGY_BY_K = Exercise(
    free_energy_by_k,
    points=1,
    inputs=lambda rng, s: (points(rng, s._replace(D=2)), [s.K, 1], 2),
    off_limits=("bmlip.exercises",),
    hints=[
        "Each K needs a prior of its own: bmlip.Prior.along_line([1, -1], [-1, 1], K).",
        'bmlip.fit_vb(X, K, prior, factorization="mean-field", init="prior", max_iter=max_iter, '
        "tol=0).free_energy",
    ],
    mistakes=[
        Mistake(
            'It uses the default factorization. Ask for factorization="mean-field".',
            lambda X, ks, max_iter: [f.free_energy for f in _fits(X, ks, max_iter, "conjugate")],
        ),
        Mistake(
            "It returns the values in order of K. Keep the order of `ks`.",
            lambda X, ks, max_iter: free_energy_by_k(X, sorted(ks), max_iter),
        ),
    ],
)


def _band(ax: Any, centre: Array, spread: Array | None) -> None:
    ax.plot(centre)
    if spread is not None:
        ax.fill_between(range(len(centre)), centre - spread, centre + spread, alpha=0.25)
    ax.set(xlabel="iteration", ylabel="posterior mean ± 1 sd")


def plot_mean_evolution(ax: Any, ms: Array, Cs: Array, k: int, d: int) -> None:
    _band(ax, ms[:, k, d], np.sqrt(Cs[:, k, d, d]))


def _trace(rng: Generator, s: Sizes) -> tuple[Any, ...]:
    ms, Cs = zip(*[(centres(rng, s), matrices(rng, s)) for _ in range(s.N)], strict=True)
    return np.array(ms), np.array(Cs), s.K - 1, s.D - 1


PLOT_MEAN_EVOLUTION = Exercise(
    plot_mean_evolution,
    points=2,
    inputs=_trace,
    hints=[
        "The variance of entry d of a vector is entry (d, d) of its covariance.",
        "centre = ms[:, k, d] and spread = np.sqrt(Cs[:, k, d, d]) both have shape (T,).",
        "ax.plot(centre), then ax.fill_between(range(len(centre)), centre - spread, centre + "
        "spread, alpha=0.25).",
    ],
    mistakes=[
        Mistake(
            "The band is a band of variances. Take the square root, to match the mean's units.",
            lambda ax, ms, Cs, k, d: _band(ax, ms[:, k, d], Cs[:, k, d, d]),
        ),
        Mistake(
            "The line is right, but the band is missing. Use ax.fill_between.",
            lambda ax, ms, Cs, k, d: _band(ax, ms[:, k, d], None),
        ),
        Mistake(
            "The band is two standard deviations each way, where one is asked for.",
            lambda ax, ms, Cs, k, d: plot_mean_evolution(ax, ms, 4 * Cs, k, d),
        ),
        Mistake(
            "It always draws component 0. Use the argument `k`.",
            lambda ax, ms, Cs, k, d: plot_mean_evolution(ax, ms, Cs, 0, d),
        ),
    ],
)

LESSON = Lesson(
    "02_variational_bayes_stone_flakes",
    (
        Z_SCORES,
        UPDATE_WEIGHTS,
        UPDATE_MEANS,
        UPDATE_PRECISIONS,
        EXPECTED_LOGS,
        UPDATE_ASSIGNMENTS,
        COVERAGE,
        FREE_ENERGY_BY_K,
        PLOT_MEAN_EVOLUTION,
    ),
    (Question("how_many_types", 3),),
)
