"""Work through many points in blocks that fit the processor's cache, on every core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

BLOCK_SIZE = 2**18  # numbers held at once by a thread
MAX_THREADS = 8  # beyond this, threads mostly wait for the interpreter


def count_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def arithmetic() -> Iterator[None]:
    """The setting for a fit: NaN quietly marks a failed start, and BLAS leaves the cores to us."""
    with _quietly(), _blas().limit(limits=1):
        yield


@contextmanager
def _quietly() -> Iterator[None]:
    with np.errstate(all="ignore"):
        np.setbufsize(64)  # else NumPy copies short rows into a buffer; errstate restores it
        yield


def over_blocks(
    work: Callable[[slice], Result],
    n_points: int,
    width: int,
    combine: Callable[[Result, Result], Result] = lambda first, _: first,
) -> Result:
    """Combine `work(rows)` over blocks of rows. `width` is how many numbers a row needs."""
    n_blocks = -(-n_points // max(BLOCK_SIZE // width, 256))
    if n_blocks == 1:
        return work(slice(0, n_points))
    n_threads = min(count_cores(), MAX_THREADS, n_blocks)
    edges = np.linspace(0, n_points, n_blocks + -n_blocks % n_threads + 1).astype(int)
    blocks = list(map(slice, edges, edges[1:]))

    def share(thread: int) -> Result:
        with _quietly():  # each thread has a setting of its own
            return reduce(combine, map(work, blocks[thread::n_threads]))

    with arithmetic(), ThreadPoolExecutor(n_threads) as threads:
        others = [threads.submit(share, thread) for thread in range(1, n_threads)]
        return reduce(combine, [share(0), *(other.result() for other in others)])
