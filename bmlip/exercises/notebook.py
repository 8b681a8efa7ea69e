"""What students call: check, hint, use and progress."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from .attempt import attempt, lending
from .catalogue import EXERCISES, LESSONS, earlier_than
from .judge import PASSED, UNATTEMPTED, WRONG, Verdict, judge
from .record import Exercise, Lesson

SIGNS = {PASSED: "✓", WRONG: "✗", UNATTEMPTED: "○"}
_hints_given: Counter[str] = Counter()


def _notebook() -> dict[str, Any]:
    """The variables of whoever called our caller."""
    return sys._getframe(2).f_globals


def _find(target: Any, namespace: dict[str, Any]) -> tuple[Exercise | None, Any]:
    """The exercise and the answer that a function, or a name, stands for."""
    if isinstance(target, str):
        return EXERCISES.get(target), namespace.get(target)
    bound = [name for name in EXERCISES if target is not None and namespace.get(name) is target]
    return EXERCISES.get([*bound, getattr(target, "__name__", "")][0]), target


def _unknown(target: Any) -> str:
    name = target if isinstance(target, str) else getattr(target, "__name__", type(target).__name__)
    return f"There is no exercise called {name!r}. Give the function itself, as in check(e_step)."


def _examine(
    exercise: Exercise, answer: Any, purpose: str = "practice"
) -> tuple[Verdict, Sequence[Exercise]]:
    """The verdict, and the earlier solutions that the answer was lent to reach it.

    An answer passes if it works with the course's earlier solutions, or with the student's own.
    """
    if not callable(answer):
        return Verdict(UNATTEMPTED), ()
    earlier = earlier_than(exercise)
    with lending(getattr(answer, "__globals__", {}), earlier):
        verdict = judge(exercise, attempt(exercise, answer, purpose), purpose)
    if verdict.status == WRONG and earlier:
        alone = judge(exercise, attempt(exercise, answer, purpose), purpose)
        if alone.status == PASSED:
            return alone, ()
    return verdict, earlier


def _sentence(exercise: Exercise, verdict: Verdict) -> str:
    ending = {
        PASSED: "passed.",
        WRONG: f"not right yet. {verdict.message}",
        UNATTEMPTED: f'not attempted. For a nudge, run bmlip.hint("{exercise.name}").',
    }
    return f"{SIGNS[verdict.status]} {exercise.name}: {ending[verdict.status]}"


def check(answer: Callable[..., Any] | str) -> None:
    """Try an answer on several inputs, and print what is wrong with it, if anything."""
    exercise, function = _find(answer, _notebook())
    print(_sentence(exercise, _examine(exercise, function)[0]) if exercise else _unknown(answer))


def hint(name: Callable[..., Any] | str) -> None:
    """Print the next hint for an exercise, after those already given."""
    exercise, _ = _find(name, _notebook())
    if exercise is None:
        print(_unknown(name))
        return
    _hints_given[exercise.name] += 1
    for i, text in enumerate(exercise.hints[: _hints_given[exercise.name]], 1):
        print(f"Hint {i} of {len(exercise.hints)}: {text}")


def use(answer: Callable[..., Any] | str) -> Callable[..., Any]:
    """Your answer if it passes its check, else the course's, so that the lesson can go on."""
    exercise, function = _find(answer, _notebook())
    if exercise is None:
        raise ValueError(_unknown(answer))
    verdict, lent = _examine(exercise, function)
    if verdict.status != PASSED:
        print(f"(Using the course's {exercise.name} until yours is right.)")
        return exercise.solution

    def working(*arguments: Any, **keywords: Any) -> Any:
        with lending(getattr(function, "__globals__", {}), lent):
            return function(*arguments, **keywords)

    return working


def _lesson(number: int | None, namespace: dict[str, Any]) -> Lesson:
    if number is None:
        return max(LESSONS, key=lambda lesson: sum(e.name in namespace for e in lesson.exercises))
    if number not in range(len(LESSONS)):
        raise ValueError(f"The lessons are numbered 0 to {len(LESSONS) - 1}; got {number!r}.")
    return LESSONS[number]


def progress(lesson: int | None = None) -> None:
    """Check every exercise of a lesson, by default the one you are in, and print the tally."""
    namespace = _notebook()
    chosen, earned = _lesson(lesson, namespace), 0
    for exercise in chosen.exercises:
        status = _examine(exercise, namespace.get(exercise.name))[0].status
        earned += exercise.points * (status == PASSED)
        print(f"{SIGNS[status]} {exercise.name}: {status}")
    print(f"{chosen.name}: {earned} of {sum(e.points for e in chosen.exercises)} automatic points.")
    if chosen.questions:
        names = ", ".join(question.name for question in chosen.questions)
        print(f"Written answers, which your instructor marks: {names}.")


def require(target: int | str) -> None:
    """Raise unless an exercise, or a whole lesson by number, passes on the grading inputs."""
    namespace = _notebook()
    exercises = [EXERCISES[target]] if isinstance(target, str) else LESSONS[target].exercises
    for exercise in exercises:
        verdict, _ = _examine(exercise, namespace.get(exercise.name), "grading")
        if verdict.status != PASSED:
            raise AssertionError(_sentence(exercise, verdict))
