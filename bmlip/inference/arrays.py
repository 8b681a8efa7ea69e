"""Small operations on stacks of vectors and matrices."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Seed = int | np.random.Generator | None
Record = TypeVar("Record")

LOG_2PI = float(np.log(2 * np.pi))


def outer(vectors: Array) -> Array:
    """v vᵀ for each vector: (..., D) to (..., D, D)."""
    return vectors[..., :, None] * vectors[..., None, :]


def diagonal(matrices: Array) -> Array:
    """The diagonal of each matrix: (..., D, D) to (..., D)."""
    return matrices.diagonal(axis1=-2, axis2=-1)


def trace_of_product(a: Array, b: Array) -> Array:
    """tr(AB) for each pair of symmetric matrices."""
    return np.einsum("...ij,...ij->...", a, b)


def product(a: Array, b: Array) -> Array:
    """The matrix product a @ b. For very few rows, BLAS is faster one row at a time."""
    return a @ b if len(a) > 4 else (a[:, None, :] @ b)[:, 0]


def invert(matrices: Array, is_diagonal: bool = False) -> tuple[Array, Array]:
    """The inverse and the log-determinant of each symmetric matrix.

    A matrix that is not positive definite gives NaN, so that one failed start does not stop the
    others in its stack.
    """
    variances = diagonal(matrices)
    if is_diagonal or matrices.shape[-1] == 1:
        return np.eye(matrices.shape[-1]) / variances[..., None], np.log(variances).sum(-1)
    # With a unit diagonal, columns in very different units cost no accuracy.
    units = outer(np.sqrt(variances))
    correlations = matrices / units
    try:
        roots, inverses = np.linalg.cholesky(correlations), np.linalg.inv(correlations)
    except np.linalg.LinAlgError:
        usable = np.linalg.eigvalsh(np.nan_to_num(correlations, posinf=0, neginf=0))[..., 0] > 1e-14
        inverses, log_dets = np.full(matrices.shape, np.nan), np.full(usable.shape, np.nan)
        usable &= np.isfinite(correlations).all(axis=(-2, -1))
        inverses[usable], log_dets[usable] = invert(matrices[usable])
        return inverses, log_dets
    return inverses / units, np.log(variances * diagonal(roots) ** 2).sum(-1)


def each(function: Callable[..., Any], first: Record, *others: Any) -> Record:
    """Apply a function to the matching arrays of named tuples, which may be nested."""
    record: Any = first
    if isinstance(record, np.ndarray):
        return function(record, *others)
    apply = partial(each, function) if isinstance(record[0], tuple) else function
    return record._make(map(apply, record, *others))


def take(record: Record, index: Any) -> Record:
    """Index every array of a record alike."""
    return each(lambda array: array[index], record)


def put(record: Record, index: Any, values: Record) -> None:
    """Assign to the same entries of every array of a record."""
    each(lambda array, new: array.__setitem__(index, new), record, values)


def frozen(values: ArrayLike) -> Array:
    """A read-only float64 copy."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
