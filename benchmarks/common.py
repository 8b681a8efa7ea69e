"""Timing, made data and tables, shared by the benchmarks."""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bmlip

warnings.simplefilter("ignore")  # fits that are cut short on purpose say so


def timed(work, seconds=1.5):
    """The best time of as many runs as fit in `seconds`, and the last result."""
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peer_timed(work, seconds):
    """The same, at the better of one thread and all of them."""
    with threadpool_limits(1):
        single = timed(work, seconds)
    return min(single, timed(work, seconds), key=lambda pair: pair[0])


def clusters(n, dim, n_components, seed=0, spread=6.0):
    """Points from a random mixture whose centres lie about `spread` widths apart."""
    rng = np.random.default_rng([seed, n, dim, n_components])
    roots = rng.normal(size=(n_components, dim, 2 * dim))
    truth = bmlip.Mixture(
        rng.dirichlet(np.full(n_components, 8)),
        rng.normal(size=(n_components, dim))
        * spread
        * n_components ** (1 / dim)
        / np.sqrt(2 * dim),
        roots @ roots.mT / (2 * dim),
    )
    return truth.sample(n, rng)[0], truth


def show(title, rows):
    """Print rows as they come, then the geometric mean of their `ratio`."""
    print(f"\n{title}")
    table = []
    for row in rows:
        table.append(row)
        cells = (f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in row.items())
        print("  " + "  ".join(cells), flush=True)
    table = pd.DataFrame(table)
    for name, count in table.select_dtypes(bool).sum().items():
        print(f"  {name}: {count} of {len(table)}")
    if "ratio" in table:
        ratios = table["ratio"]
        print(f"  geometric mean {np.exp(np.log(ratios).mean()):.1f}×, least {ratios.min():.1f}×")


def main(*sections):
    """Run the sections named on the command line, or all of them."""
    for section in sections:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            show(section.__doc__, section())
