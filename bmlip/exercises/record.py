"""What an exercise, a written question and a lesson are."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..inference.arrays import Array


class Sizes(NamedTuple):
    """All different, so that a transposed array cannot have the right shape."""

    N: int
    D: int
    K: int


SIZES = {
    "practice": (Sizes(11, 2, 3), Sizes(14, 3, 2), Sizes(17, 1, 4)),
    "grading": (Sizes(13, 3, 4), Sizes(16, 4, 2), Sizes(12, 2, 3)),
}
LIBRARIES = ("bmlip", "sklearn")
PLACEHOLDER = "*Double-click here, and replace this line with your answer.*"


class Mistake(NamedTuple):
    message: str
    wrong: Callable[..., Any]  # an answer that makes this mistake


@dataclass(frozen=True, eq=False)
class Exercise:
    solution: Callable[..., Any]  # gives the exercise its name, arguments and expected result
    points: int
    inputs: Callable[[np.random.Generator, Sizes], tuple[Any, ...]]
    hints: Sequence[str]  # from a nudge to the formula
    mistakes: Sequence[Mistake]
    returns: tuple[str, ...] = ("the result",)  # the names of the parts that the answer returns
    # Puts the parts of any correct result in one form, for instance its components in one order.
    tidy: Callable[[Any], Sequence[Any]] | None = None
    # Turns ordinary inputs into ones on which densities underflow. They are tried last.
    extreme: Callable[..., tuple[Any, ...]] | None = None
    off_limits: tuple[str, ...] = LIBRARIES  # packages whose use the grader points out

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def is_plot(self) -> bool:
        """A plot exercise takes axes before its inputs, and is judged by what it draws on them."""
        return "ax" in inspect.signature(self.solution).parameters

    @cache  # noqa: B019 (exercises live as long as the program)
    def cases(self, purpose: str) -> list[tuple[Any, ...]]:
        """The arguments on which answers are called, for "practice" or for "grading"."""
        rng = np.random.default_rng(list(f"{purpose} {self.name}".encode()))
        cases = [self.inputs(rng, sizes) for sizes in SIZES[purpose]]
        return cases + ([self.extreme(*cases[0])] if self.extreme else [])


class Question(NamedTuple):
    name: str
    points: int

    @property
    def marker(self) -> str:
        """The visible line that opens the answer's cell."""
        return f"**Your answer** (`{self.name}`):"


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str  # of its notebook
    exercises: tuple[Exercise, ...]
    questions: tuple[Question, ...] = ()


def by_mean(position: int) -> Callable[[Any], list[Array]]:
    """A `tidy` for results whose components may come in any order; part `position` is the means."""

    def tidy(parts: Any) -> list[Array]:
        order = np.argsort(np.asarray(parts[position])[:, 0])
        return [np.asarray(part)[order] if len(part) == len(order) else part for part in parts]

    return tidy
