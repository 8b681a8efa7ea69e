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

BLOCK_SIZE = 2**17  # numbers held at once by a thread
MAX_THREADS = 8  # beyond this, threads mostly wait for the interpreter


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def arithmetic() -> Iterator[None]:
    """The setting for a fit: NaN quietly marks a failed start, and BLAS leaves the cores to us."""
    with np.errstate(all="ignore"), _blas().limit(limits=1):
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
    size = -(-n_points // n_blocks)
    blocks = [slice(first, first + size) for first in range(0, n_points, size)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    n_threads = min(cores or 1, MAX_THREADS, len(blocks))

    def share(thread: int) -> Result:
        with np.errstate(all="ignore"):  # each thread has a setting of its own
            return reduce(combine, map(work, blocks[thread::n_threads]))

    with arithmetic(), ThreadPoolExecutor(n_threads) as threads:
        others = [threads.submit(share, thread) for thread in range(1, n_threads)]
        return reduce(combine, [share(0), *(other.result() for other in others)])
