"""Turn what the caller passed into numbers, or say which cell is in the way."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .arrays import Array

LARGEST = 1e100  # squares and inverse squares must stay within float64
Names = tuple[Hashable, ...] | None


@dataclass(frozen=True)
class Table:
    values: Array  # (N, D), finite float64
    names: Names  # of the columns
    index: Any  # the labels of the rows, or None
    precision: Array  # (D,), the relative precision in which each column came

    def column(self, d: int | np.integer) -> str:
        return f"column {int(d) if self.names is None else self.names[d]!r}"

    def row(self, n: int) -> str:
        return f"row {n if self.index is None else self.index[n]}"


def as_table(X: Any) -> Table:
    """Read an array, a list, a Series or a DataFrame with one point in each row."""
    if hasattr(X, "to_frame"):
        X = X.to_frame()
    names = tuple(X.columns) if hasattr(X, "columns") else None
    try:
        cells = X.astype(float).filled(np.nan) if np.ma.is_masked(X) else np.asarray(X)
    except ValueError:
        raise ValueError("X must be a table of numbers, with rows of equal length.") from None
    if cells.ndim not in (1, 2):
        raise ValueError(
            f"X must be a table with one point in each row, not {type(X).__name__} of shape "
            f"{cells.shape}. Read a file with pandas.read_csv."
        )
    if cells.size == 0:
        raise ValueError(f"X is empty: its shape is {cells.shape}.")
    cells = cells.reshape(len(cells), -1)
    if names and len(names) == 1 and ";" in str(names[0]) and cells.dtype.kind in "fi":
        raise ValueError(  # pandas has split the lines at their decimal commas
            f"X has the one column {names[0]!r}, so its file was separated by semicolons. Use "
            'pandas.read_csv(..., sep=";", decimal=",").'
        )
    types = list(X.dtypes) if hasattr(X, "dtypes") else [cells.dtype] * cells.shape[1]
    floats = [f"f{t.itemsize}" if getattr(t, "kind", "") == "f" else "f8" for t in types]
    precision = np.array([np.finfo(kind).eps for kind in floats], dtype=float)
    index = getattr(X, "index", None) if names else None
    table = Table(cells, names, index, precision)
    values = cells.astype(float, copy=False) if cells.dtype.kind in "fiub" else _numbers(table)
    if not -LARGEST < values.min() <= values.max() < LARGEST:
        n, d = np.argwhere(~(np.abs(values) < LARGEST))[0]
        raise ValueError(f"{table.column(d)}, {table.row(n)} {_unusable(values[n, d])}")
    return Table(values, names, index, precision)


def _unusable(value: float) -> str:
    if np.isnan(value):
        return "is missing or masked. Drop such rows (DataFrame.dropna) or fill them in."
    if np.isinf(value):
        return "is infinite. Drop such rows, or mend the division or logarithm that made them."
    return f"is {value:.3g}, beyond the limit of {LARGEST:.0e}. Drop it, or use larger units."


def _numbers(table: Table) -> Array:
    """Convert cells that NumPy does not hold as numbers, column by column."""
    import pandas as pd

    values = np.empty(table.values.shape)
    for d, cells in enumerate(table.values.T):
        column = pd.Series(cells)
        kind = pd.api.types.infer_dtype(column.dropna())
        if kind.startswith(("date", "time", "period", "complex", "interval")):
            raise ValueError(f"{table.column(d)} holds {kind} values. Convert it to real numbers.")
        numbers = pd.to_numeric(column, errors="coerce")
        text = column[numbers.isna() & column.notna()].astype(str)
        if len(text):
            raise ValueError(
                f"{table.column(d)} holds text, such as {text.iloc[0]!r} in "
                f"{table.row(text.index[0])}. {_remedy(list(text.unique()), numbers.notna().any())}"
            )
        values[:, d] = numbers.astype(float)
    return values


def _remedy(texts: list[str], has_numbers: bool) -> str:
    """The argument of read_csv that would have made these cells numbers or gaps."""
    markers = [text for text in texts if not re.search(r"\d", text)]
    numerals = [text.strip() for text in texts if text not in markers]
    if len(markers) > 3 or not (numerals or has_numbers):
        return "Leave that column out: pass only the columns of measurements."
    gaps = f"na_values={markers!r}" if markers else ""
    if not numerals:
        return f"If that marks a gap, use pandas.read_csv(..., {gaps}), then dropna()."
    spellings = {
        'decimal=","': r"[-+]?\d*,\d+([eE][-+]?\d+)?",
        'thousands=","': r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?",
        'thousands=".", decimal=","': r"[-+]?\d{1,3}(\.\d{3})*(,\d+)?",
        'thousands=" ", decimal=","': r"[-+]?\d{1,3}( \d{3})*(,\d+)?",
        'sep=";", decimal=","': r"[-+\d;]*,[-+\d,;]*",
        'sep=";"': r".*;.*",
        r'sep="\t"': r".*\t.*",
        r'sep=r"\s+"': r"[-+\d.]+( +[-+\d.]+)+",
    }
    fits = [fix for fix, form in spellings.items() if all(re.fullmatch(form, n) for n in numerals)]
    if not fits:
        return "Leave that column out, or remove what is not part of a number, such as units."
    fix = ", ".join(filter(None, [fits[0], gaps]))
    doubt = ' If the commas separate thousands, use thousands="," instead.'
    return f"Use pandas.read_csv(..., {fix})." + (doubt if 'thousands=","' in fits[1:] else "")


def column_order(given: Names, wanted: Names, n_given: int, n_wanted: int) -> list[int]:
    """Where each wanted column stands among the given ones: by name if both have names."""
    if given is not None and wanted is not None and given != wanted:
        unclear = [name for name in wanted if given.count(name) != 1 or wanted.count(name) != 1]
        if unclear:
            raise ValueError(f"Expected the columns {list(wanted)}, once each; got {list(given)}.")
        return [given.index(name) for name in wanted]
    if n_given != n_wanted:
        raise ValueError(
            f"Expected {n_wanted} columns but got {n_given}. Points are rows, and a flat array is "
            "many points in one dimension: write a single point as [[x, y]]."
        )
    return list(range(n_wanted))


def matching(X: Any, names: Names, dim: int) -> Array:
    """New points (N, D), in the order of columns that a model was fitted in."""
    if names is not None and hasattr(X, "columns"):
        X = X.iloc[:, column_order(tuple(X.columns), names, dim, dim)]
    values = as_table(X).values
    column_order(None, None, values.shape[1], dim)
    return values


def whole_number(name: str, value: Any, least: int) -> int:
    """Check an argument that counts something."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, at least {least}; got {value!r}.")
    return int(value)
