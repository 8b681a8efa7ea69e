"""Varied first guesses. No one kind of start finds every kind of cluster, so we mix them."""

import numpy as np

from .arrays import Array, each, outer, put, take
from .quadratic import Quadratic, gaussian
from .statistics import Statistics, pool
from .sweep import Points

K_MEANS_STEPS = 2
N_SPOTS = 40
K_MEANS, ISLAND, EQUAL_CELLS, UNEQUAL_CELLS = range(4)


def nearest(scores: Array, rows: slice) -> Array:
    """Assign each point wholly to its best component, as k-means does."""
    top = scores.max(axis=-2, keepdims=True)
    np.equal(scores, top, out=scores)
    return top[..., 0, :]


def _whitening(covariance: Array) -> Array:
    """The matrix that turns this covariance into the identity."""
    variances, axes = np.linalg.eigh(covariance)
    return axes.T / np.sqrt(variances.clip(1e-12 * variances.max()))[:, None]


def distances_to(z: Array, indices: Array) -> Array:
    """Squared distances (..., N) from some of the points z (D, N) to all of them."""
    norms = np.einsum("dn,dn->n", z, z)
    return np.abs(norms[indices][..., None] - 2 * z.T[indices] @ z + norms)


def spread_out(z: Array, n_starts: int, n_components: int, rng: np.random.Generator) -> Array:
    """Indices (S, K) of points z (D, N) that lie far apart: greedy k-means++."""
    starts, n_trials = np.arange(n_starts), 2 + int(np.log(n_components))
    chosen = [rng.integers(z.shape[1], size=n_starts)]
    closest = distances_to(z, chosen[0])
    for _ in range(1, n_components):
        total = closest.cumsum(axis=1)
        levels = rng.random((n_starts, n_trials)) * total[:, -1:]
        trials = (total[:, None, :] < levels[..., None]).sum(-1)
        after = np.minimum(closest[:, None, :], distances_to(z, trials))
        best = after.sum(-1).argmin(axis=1)
        chosen.append(trials[starts, best])
        closest = after[starts, best]
    return np.stack(chosen, axis=1)


def first_guesses(
    points: Points, n_starts: int, n_components: int, rng: np.random.Generator, vary_count: bool
) -> Statistics:
    """Statistics of `n_starts` partitions of the points.

    The kinds take turns: k-means; k-means with an island of a few neighbours, which finds a tight
    cluster inside a broad one; and cells around random points, of equal or unequal size. Every
    other start measures distance on whitened data, which finds long parallel clusters. With
    `vary_count`, some starts leave components empty.
    """
    z, shape, turn = points.columns, (n_starts, n_components), np.arange(n_starts)
    whitening = _whitening(z @ z.T / points.n)
    identity = np.eye(points.dim)
    roots = np.stack([identity, identity if points.features.is_diagonal else whitening])
    kind, metric = turn // 2 % 4, turn % 2

    seeds, radii = rng.integers(points.n, size=shape), np.empty(n_starts)
    fewest = 2 * points.dim + 3
    sizes = fewest * max(points.n / n_components / fewest, 1) ** rng.random(n_starts)
    for m, root in enumerate(roots):
        these = (kind <= ISLAND) & (metric == m)
        seeds[these] = spread_out(root @ z, these.sum(), n_components, rng)
        for run in np.flatnonzero(these & (kind == ISLAND)):
            # Half of the islands go to the most crowded of several random spots.
            spots = rng.integers(points.n, size=N_SPOTS if (run // 8 + m) % 2 == 0 else 1)
            rank = min(int(sizes[run]), points.n - 1)
            reaches = np.partition(distances_to(root @ z, spots), rank)[:, rank]
            seeds[run, -1], radii[run] = spots[reaches.argmin()], np.sqrt(reaches.min()) + 1e-9

    widths = np.where(kind[:, None] == UNEQUAL_CELLS, np.exp(rng.normal(0, 0.8, shape)), 1)
    offsets = -points.dim * np.log(widths)
    # A tall, narrow peak, which falls to zero at the island's radius.
    widths[kind == ISLAND, -1], offsets[kind == ISLAND, -1] = radii[kind == ISLAND] / 10, 50
    if vary_count:
        in_use = rng.integers(1, 2 * n_components, size=n_starts)
        in_use[-1], in_use[:2] = 1, n_components
        offsets[np.arange(n_components) < n_components - in_use[:, None]] = -1e100
    precisions = (roots.mT @ roots)[metric, None] / widths[..., None, None] ** 2
    cells = Quadratic(offsets, z.T[seeds], precisions)

    moving = kind <= ISLAND
    for _ in range(K_MEANS_STEPS):
        cells.means[moving] = points.sweep(take(cells, moving), nearest)[0].means
    return points.sweep(cells, nearest)[0]


def rearranged(
    best: Statistics, n_starts: int, rng: np.random.Generator, vary_count: bool
) -> Statistics:
    """Variations on one fit (K, ...): each merges two neighbours and splits another component.

    With many components, every start is likely to have two of them on one cluster and one on two.
    With `vary_count`, a third of the variations only merge.
    """
    n_components, runs = len(best.counts), np.arange(n_starts)
    counts = best.counts + 1e-9
    average = best.scatters.sum(0) / counts.sum() + 1e-30 * np.eye(best.means.shape[1])
    covariances = (best.scatters + 1e-3 * average) / (counts + 1e-3)[:, None, None]
    fit = gaussian(counts / counts.sum(), best.means, (covariances + average) / 2)
    # How well each component explains the centres of the others, beside how well they do.
    overlap = fit.scores(best.means.T) - fit.offsets
    overlap[:, counts < 0.5] = 0  # an empty component is the first to be freed
    np.fill_diagonal(overlap, -np.inf)

    def favouring(merit: Array) -> Array:
        """Random components, those of high merit more often, and first of all the best."""
        chances = np.arange(1, n_components + 1) ** -1.5
        ranks = rng.choice(n_components, size=n_starts, p=chances / chances.sum())
        return np.argsort(-merit)[ranks * (runs > 0)]

    freed = favouring(overlap.max(axis=0))
    host = overlap.argmax(axis=0)[freed]
    # A component that lies on two clusters is long, beside the average one.
    whitening = _whitening(average)
    lengths, axes = np.linalg.eigh(whitening @ covariances @ whitening.T)
    split = favouring(lengths[:, -1] * counts)
    split = np.where(split == freed, host, split)
    new = each(lambda array: np.repeat(array[None], n_starts, axis=0), best)
    put(new, (runs, host), pool(take(best, host), take(best, freed)))

    whole = take(new, (runs, split))
    covariance = whole.scatters / (whole.counts[:, None, None] + 1e-9)
    direction = axes[split, :, -1] + rng.normal(size=whole.means.shape) * (runs % 2)[:, None]
    direction = direction @ whitening
    step = np.einsum("sij,sj->si", covariance, direction)
    step *= 0.8 / np.sqrt(np.vecdot(step, direction) + 1e-300)[:, None]
    share = np.where(vary_count & (runs % 3 == 1), 0, 0.5)  # that the freed component gets
    step *= 2 * share[:, None]
    scatter = whole.scatters - whole.counts[:, None, None] * outer(step)
    for component, part, shift in [(split, 1 - share, step), (freed, share, -step)]:
        half = Statistics(whole.counts * part, whole.means + shift, scatter * part[:, None, None])
        put(new, (runs, component), half)
    return new
