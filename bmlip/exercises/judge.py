"""Compare what an answer did with what was expected, and name the mistake."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..inference.arrays import Array
from .attempt import Outcome, call
from .record import Exercise

PASSED, WRONG, UNATTEMPTED = "passed", "wrong", "not attempted"
UNDERFLOW = (
    "It is right on ordinary inputs, but not on extreme ones, where raw densities and other "
    "exponentials underflow to zero. Stay in log space, and use logsumexp for any sum of them."
)
IN_PLACE = (
    "It changes its argument `{0}` in place, which would corrupt the caller's data. Begin with "
    "`{0} = {0}.copy()`, or write `a = a - b` rather than `a -= b`."
)
NOTHING = "It returned nothing. Is the `return` missing?"


class Verdict(NamedTuple):
    status: str
    message: str = ""


def close(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-5, atol=2e-6, equal_nan=True)


def _parts(exercise: Exercise, value: Any) -> list[Array] | None:
    """A result as one array for each thing returned, or None if it has another structure."""
    errors = (TypeError, ValueError, IndexError, OverflowError)
    parts = [value] if len(exercise.returns) == 1 else value
    if exercise.tidy:
        with suppress(*errors):  # a result of the wrong shape is described as it stands
            parts = exercise.tidy(value)
    try:
        parts = [np.array(part, dtype=float) for part in parts]
    except errors:
        return None
    return parts if len(parts) == len(exercise.returns) else None


@cache
def _result(exercise: Exercise, known: Callable[..., Any], purpose: str, case: int) -> Any:
    """What the solution, or a known mistake, gives."""
    return call(exercise, known, exercise.cases(purpose)[case]).get("value")


def _same_drawing(given: dict[str, Any], wanted: dict[str, Any], bands: bool) -> bool:
    """Every wanted curve is there, and no other as long. Only with `bands` do extra ones count."""
    curves = wanted["lines"] + wanted["edges"]
    if bands and given["edges"] and not wanted["edges"]:
        return False
    drawn = given["lines"] + given["edges"] * bands
    long = [c for c in drawn if len(c) == len(curves[0]) and len(set(c)) > 1]
    return all(
        any(close(curve, other) for other in among)
        for group, among in [(curves, given["lines"] + given["edges"]), (long, curves)]
        for curve in group
    )


def _fault_in_drawing(exercise: Exercise, value: Any, result: Callable[..., Any]) -> str | None:
    if not (value["lines"] or value["edges"]):
        return "It drew nothing on `ax`. Use ax.plot, not plt.plot, and make no new figure."
    if _same_drawing(value, result(exercise.solution), bands=False):
        return None if value["labelled"] else "The data is right. Now label both axes of `ax`."
    for mistake in exercise.mistakes:
        if _same_drawing(value, result(mistake.wrong), bands=True):
            return mistake.message
    if _same_drawing(value, result(exercise.solution) | {"edges": []}, bands=False):
        return "The line is right, but not the band: ax.fill_between(x, mean - sd, mean + sd)."
    return "What it drew is not the data asked for. Check which index runs along the x axis."


def _fault_in_numbers(exercise: Exercise, value: Any, result: Callable[..., Any]) -> str | None:
    expected, given = _parts(exercise, result(exercise.solution)), _parts(exercise, value)
    assert expected is not None
    if value is None:
        return NOTHING
    if isinstance(value, str):
        return f"It returned {value}, where numbers were expected."
    if given is None:
        wanted = ", ".join(exercise.returns)
        return f"It does not return what the docstring asks for ({wanted}, as numbers)."
    for i, (name, got, want) in enumerate(zip(exercise.returns, given, expected, strict=True)):
        if close(got.squeeze() if want.ndim == 0 else got, want):
            continue
        # Matching on the first wrong part alone names one mistake even when there are two.
        for mistake in exercise.mistakes:
            known = _parts(exercise, result(mistake.wrong))
            if known and close(got, known[i]):
                return mistake.message
        if any(close(other, want) for other in given):
            return f"The parts come in the wrong order. Return {', '.join(exercise.returns)}."
        return _difference(name, got, want)
    return None


def _difference(name: str, got: Array, want: Array) -> str:
    """What can be said about a mistake that is not a known one."""
    if got.shape != want.shape:
        turned = " It is transposed." if close(got.T, want) else ""
        if close(got.squeeze(), want.squeeze()):
            turned = " The values are right, but axes of length 1 matter too: reshape it."
        return f"The shape of {name} is {got.shape}, where it should be {want.shape}.{turned}"
    if not np.isfinite(got).all():
        return f"There is NaN or infinity in {name}. Look for 0/0, or the log of zero or less."
    if close(-got, want):
        return f"The sign of {name} is wrong."
    if want.size > 2 and close(got - (gap := (got - want).mean()), want):
        return f"Every value of {name} is off by the same amount, {gap:.4g}. Check the constants."
    if want.size > 2 and got.any() and close(got * (factor := want.sum() / got.sum()), want):
        return f"Every value of {name} is {1 / factor:.4g} times what it should be."
    return f"The shape of {name} is right, but the values are not. Compare it with the text again."


def judge(exercise: Exercise, outcomes: Sequence[Outcome], purpose: str) -> Verdict:
    """The verdict on the first case that went wrong."""
    cases = exercise.cases(purpose)
    for i, (outcome, _) in enumerate(zip(outcomes, cases, strict=True)):

        def result(known: Callable[..., Any], case: int = i) -> Any:
            return _result(exercise, known, purpose, case)

        if outcome.get("unattempted"):
            return Verdict(UNATTEMPTED)
        if outcome.get("changed"):
            return Verdict(WRONG, IN_PLACE.format(outcome["changed"][0]))
        if "error" in outcome:
            fault: str | None = f"It raised {outcome['error']}"
        else:
            find = _fault_in_drawing if exercise.is_plot else _fault_in_numbers
            with np.errstate(all="ignore"):
                fault = find(exercise, outcome["value"], result)
        if fault is None:
            continue
        if exercise.extreme and i == len(cases) - 1:
            return Verdict(WRONG, UNDERFLOW)
        if fault not in [NOTHING, *(mistake.message for mistake in exercise.mistakes)]:
            fault += _context(exercise, cases[i], outcome.get("outside", []))
        return Verdict(WRONG, fault)
    return Verdict(PASSED)


def _context(exercise: Exercise, case: Sequence[Any], outside: Sequence[str]) -> str:
    """What helps to debug a fault that has no name."""
    names = exercise.solution.__code__.co_varnames[exercise.is_plot :]
    given = [
        f"{name} of shape {np.shape(value)}" if np.ndim(value) else f"{name}={value:.4g}"
        for name, value in zip(names, case, strict=False)
        if isinstance(value, np.ndarray | int | float)
    ]
    text = f"\nIt was called with {', '.join(given)}." if given else ""
    if outside:
        text += f"\nIt reads the notebook's own {', '.join(outside)}: use only its arguments."
    return text
