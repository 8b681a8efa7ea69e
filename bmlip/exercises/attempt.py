"""Call an answer, and write down what it did as plain data. Nothing here judges it."""

import copy
import dis
import inspect
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from .drawing import drawn_by
from .record import Exercise

MAX_NUMBERS = 20_000


class Outcome(TypedDict, total=False):
    """One call of an answer. Only JSON's types, so that it can come from an untrusted process."""

    unattempted: bool
    error: str
    changed: list[str]  # arguments that the call changed in place
    value: Any  # nested lists of numbers
    outside: list[str]  # variables of the notebook that the answer reads


def plain(value: Any) -> Any:
    """Numbers in any container as nested lists. Anything else becomes the name of its type."""
    if value is None or isinstance(value, Real | np.bool_):
        return value if value is None else float(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.size <= MAX_NUMBERS and array.dtype.kind in "fiub":
            return array.astype(float).tolist()
        if array.size <= MAX_NUMBERS and array.dtype == object and array.ndim:
            return plain(list(array))
        return f"an array of shape {array.shape} and type {array.dtype}"
    if isinstance(value, list | tuple) and len(value) <= MAX_NUMBERS:
        return [plain(part) for part in value]
    return f"an object of type {type(value).__name__}"


def _contents(argument: Any) -> str:
    return repr(plain(list(argument.values()) if isinstance(argument, dict) else argument))


def _outside_variables(answer: Any) -> list[str]:
    """The notebook's data that an answer reads, which is usually a slip for an argument."""
    if not inspect.isfunction(answer):
        return []
    names = {op.argval for op in dis.get_instructions(answer) if op.opname == "LOAD_GLOBAL"}
    values = {name: answer.__globals__.get(name) for name in sorted(names)}
    return [name for name, v in values.items() if isinstance(v, int) or hasattr(type(v), "shape")]


def _describe(error: BaseException, answer: Any) -> str:
    file = getattr(getattr(answer, "__code__", None), "co_filename", None)
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    place = f" in the line `{lines[-1]}`" if lines and lines[-1] else ""
    return f"{type(error).__name__}{place}: {error}"[:500]


def call(exercise: Exercise, answer: Callable[..., Any], case: Sequence[Any]) -> Outcome:
    """Call an answer on a copy of one case."""
    # A Prior cannot be changed, and a copy of it could.
    arguments = [a if hasattr(a, "dof") else copy.deepcopy(a) for a in case]
    names = [name for name in inspect.signature(exercise.solution).parameters if name != "ax"]
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            value = drawn_by(answer, arguments) if exercise.is_plot else plain(answer(*arguments))
    except NotImplementedError:
        return {"unattempted": True}
    except (Exception, SystemExit) as error:
        if "read-only" in str(error) and "prior" in names:
            return {"changed": ["prior"]}
        return {"error": _describe(error, answer)}
    pairs = zip(names, case, arguments, strict=True)
    return {"value": value, "changed": [n for n, a, b in pairs if _contents(a) != _contents(b)]}


def attempt(exercise: Exercise, answer: Callable[..., Any], purpose: str) -> list[Outcome]:
    """Call an answer on every case."""
    outside: Outcome = {"outside": _outside_variables(answer)}
    return [call(exercise, answer, case) | outside for case in exercise.cases(purpose)]


@contextmanager
def lending(namespace: dict[str, Any], earlier: Sequence[Exercise]) -> Iterator[None]:
    """Put the course's solutions of earlier exercises in a notebook for a moment.

    An answer that builds on them is then judged on its own merit.
    """
    own = {e.name: namespace[e.name] for e in earlier if e.name in namespace}
    namespace.update({e.name: e.solution for e in earlier})
    try:
        yield
    finally:
        for exercise in earlier:
            namespace.pop(exercise.name, None)
        namespace.update(own)
