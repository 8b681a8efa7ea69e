"""Varied first guesses. No one kind of start finds every kind of cluster, so we mix three."""

import numpy as np

from .arrays import Array, each, outer, put, take
from .quadratic import Quadratic, gaussian
from .statistics import Statistics, pool
from .sweep import Points

K_MEANS_STEPS = 3


def nearest(scores: Array, rows: slice) -> Array:
    """Assign each point wholly to its best component, as k-means does."""
    top = scores.max(axis=-2, keepdims=True)
    np.equal(scores, top, out=scores)
    return top[..., 0, :]


def spread_out(z: Array, n_starts: int, n_components: int, rng: np.random.Generator) -> Array:
    """Indices (S, K) of points z (D, N) that lie far apart: greedy k-means++."""
    norms, starts = np.vecdot(z, z, axis=0), np.arange(n_starts)
    n_trials = 2 + int(np.log(n_components))

    def distances_to(indices: Array) -> Array:
        return np.abs(norms[indices][..., None] - 2 * z.T[indices] @ z + norms)

    chosen = [rng.integers(len(norms), size=n_starts)]
    closest = distances_to(chosen[0])
    for _ in range(1, n_components):
        total = closest.cumsum(axis=1)
        levels = rng.random((n_starts, n_trials)) * total[:, -1:]
        trials = (total[:, None, :] < levels[..., None]).sum(-1)
        after = np.minimum(closest[:, None, :], distances_to(trials))
        best = after.sum(-1).argmin(axis=1)
        chosen.append(trials[starts, best])
        closest = after[starts, best]
    return np.stack(chosen, axis=1)


def first_guesses(
    points: Points, n_starts: int, n_components: int, rng: np.random.Generator, vary_count: bool
) -> Statistics:
    """Statistics of `n_starts` partitions of the points.

    They take turns at k-means on scaled data, k-means on whitened data (which finds long parallel
    clusters), and random cells of unequal size (which find a tight cluster inside a broad one).
    With `vary_count`, some leave components empty.
    """
    z, shape = points.columns, (n_starts, n_components)
    variances, axes = np.linalg.eigh(z @ z.T / points.n)
    roots = np.stack([np.eye(points.dim), axes.T / np.sqrt(variances.clip(1e-12))[:, None]])
    if points.features.is_diagonal:
        roots[1] = roots[0]
    turn = np.arange(n_starts)
    whitened, is_k_means = turn % 2, turn % 6 < 2

    seeds = rng.integers(points.n, size=shape)
    for metric, root in enumerate(roots):
        these = is_k_means & (whitened == metric)
        seeds[these] = spread_out(root @ z, these.sum(), n_components, rng)
    widths = np.where(is_k_means[:, None], 1, np.exp(rng.normal(0, 0.5, shape)))
    offsets = -points.dim * np.log(widths)
    if vary_count:
        in_use = np.where(turn % 4 < 2, n_components, rng.integers(n_components, size=n_starts) + 1)
        in_use[1:][-1:] = 1  # one component alone is always sound
        offsets[np.arange(n_components) >= in_use[:, None]] = -1e100
    precisions = (roots.mT @ roots)[whitened, None] / widths[..., None, None] ** 2
    cells = Quadratic(offsets, z.T[seeds], precisions)

    for _ in range(K_MEANS_STEPS):
        moving = take(cells, is_k_means)
        cells.means[is_k_means] = points.sweep(moving, nearest)[0].means
    return points.sweep(cells, nearest)[0]


def rearranged(
    best: Statistics, n_starts: int, rng: np.random.Generator
) -> Statistics:
    """Variations on one fit (K, ...): each merges two neighbours and splits another component.

    With many components, every start is likely to have two of them on one cluster and one on two.
    """
    n_components, runs = len(best.counts), np.arange(n_starts)
    counts = best.counts + 1e-9
    average = best.scatters.sum(0) / counts.sum()
    covariances = (best.scatters + 1e-3 * average) / (counts + 1e-3)[:, None, None]
    fit = gaussian(counts / counts.sum(), best.means, covariances)
    # How well each component explains the centres of the others, beside how well they do.
    overlap = fit.scores(best.means.T) - fit.offsets
    np.fill_diagonal(overlap, -np.inf)

    def favouring(merit: Array) -> Array:
        """Random components, those of high merit more often."""
        chances = 1 / np.arange(1, n_components + 1)
        return rng.choice(np.argsort(-merit), size=n_starts, p=chances / chances.sum())

    freed = favouring(overlap.max(axis=0))
    host = overlap.argmax(axis=0)[freed]
    split = favouring(np.log(counts) * 2 - fit.offsets)
    split = np.where(split == freed, host, split)
    new = each(lambda array: np.repeat(array[None], n_starts, axis=0), best)
    put(new, (runs, host), pool(take(best, host), take(best, freed)))

    whole = take(new, (runs, split))
    covariance = whole.scatters / (whole.counts[:, None, None] + 1e-9)
    direction = np.einsum("sij,sj->si", covariance, rng.normal(size=whole.means.shape))
    step = np.einsum("sij,sj->si", covariance, direction)
    step *= 0.8 / np.sqrt(np.vecdot(step, direction) + 1e-300)[:, None]
    scatter = (whole.scatters - whole.counts[:, None, None] * outer(step)) / 2
    put(new, (runs, split), Statistics(whole.counts / 2, whole.means + step, scatter))
    put(new, (runs, freed), Statistics(whole.counts / 2, whole.means - step, scatter))
    return new
