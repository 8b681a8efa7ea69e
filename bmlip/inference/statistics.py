"""All that any method needs to know about the points of each component."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, outer

TINY = 1e-300  # keeps the mean of an empty component finite


class Statistics(NamedTuple):
    counts: Array  # (S, K)        Σ r
    means: Array  # (S, K, D)      Σ r x / Σ r
    scatters: Array  # (S, K, D, D)  Σ r (x - mean)(x - mean)ᵀ


def summarise(columns: Array, responsibilities: Array) -> Statistics:
    """The statistics of points (D, N) under responsibilities (S, K, N), by their definition."""
    counts = responsibilities.sum(-1)
    means = responsibilities @ columns.T / (counts[..., None] + TINY)
    deviations = columns - means[..., None]
    deviations *= np.sqrt(responsibilities)[..., None, :]
    return Statistics(counts, means, deviations @ deviations.mT)


def pool(a: Statistics, b: Statistics) -> Statistics:
    """The statistics of two sets of points together.

    A conjugate prior acts as a set of imagined points, so this is also Bayes' rule.
    """
    counts = a.counts + b.counts
    share, gap = b.counts / (counts + TINY), b.means - a.means
    between = (a.counts * share)[..., None, None] * outer(gap)
    return Statistics(counts, a.means + share[..., None] * gap, a.scatters + b.scatters + between)
