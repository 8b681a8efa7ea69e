"""Every exercise's record: its solution passes, and each known mistake gets its own message."""

import inspect

import numpy as np
import pytest

from bmlip.exercises.attempt import attempt
from bmlip.exercises.catalogue import EXERCISES, LESSONS
from bmlip.exercises.judge import NOTHING, PASSED, WRONG, Verdict, judge
from bmlip.exercises.record import SIZES

pytestmark = pytest.mark.parametrize("purpose", SIZES)
every_exercise = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)
MISTAKES = [
    pytest.param(exercise, mistake, id=f"{name}-{i}")
    for name, exercise in EXERCISES.items()
    for i, mistake in enumerate(exercise.mistakes)
]


def verdict(exercise, answer, purpose):
    return judge(exercise, attempt(exercise, answer, purpose), purpose)


def test_the_course_is_complete(purpose):
    assert len(EXERCISES) == sum(len(lesson.exercises) for lesson in LESSONS) >= 28
    assert all(len(lesson.exercises) >= 7 and lesson.questions for lesson in LESSONS[1:])
    assert all(len(e.hints) >= 2 and len(e.mistakes) >= 2 for e in EXERCISES.values())
    assert all(len(set(sizes)) == 3 for sizes in SIZES[purpose])


@every_exercise
def test_the_solution_passes_with_finite_values(exercise, purpose):
    assert verdict(exercise, exercise.solution, purpose) == Verdict(PASSED)
    assert "nan" not in repr(attempt(exercise, exercise.solution, purpose))


@pytest.mark.parametrize("exercise, mistake", MISTAKES)
def test_each_known_mistake_gets_its_own_message(exercise, mistake, purpose):
    assert verdict(exercise, mistake.wrong, purpose) == Verdict(WRONG, mistake.message)


@every_exercise
def test_doing_nothing_is_named(exercise, purpose):
    message = verdict(exercise, lambda *given: None, purpose).message
    assert message.startswith("It drew nothing" if exercise.is_plot else NOTHING)


@every_exercise
def test_changing_an_argument_is_named(exercise, purpose):
    arrays = [i for i, a in enumerate(exercise.cases(purpose)[0]) if isinstance(a, np.ndarray)]
    for i in arrays[:1]:
        position = i + exercise.is_plot

        def answer(*given, position=position):
            result = exercise.solution(*given)
            given[position][...] *= 2
            return result

        name = list(inspect.signature(exercise.solution).parameters)[position]
        assert f"argument `{name}` in place" in verdict(exercise, answer, purpose).message
