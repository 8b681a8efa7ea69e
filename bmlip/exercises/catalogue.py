"""Every lesson, in order."""

from . import approximation, capstone, em, failures, start, variational
from .record import Exercise

LESSONS = tuple(m.LESSON for m in (start, em, variational, failures, approximation, capstone))
EXERCISES = {exercise.name: exercise for lesson in LESSONS for exercise in lesson.exercises}


def earlier_than(exercise: Exercise) -> tuple[Exercise, ...]:
    """The exercises before this one in its lesson."""
    (exercises,) = (lesson.exercises for lesson in LESSONS if exercise in lesson.exercises)
    return exercises[: exercises.index(exercise)]
