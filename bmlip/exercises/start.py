"""The warm-up of lesson 0."""

from ..inference.arrays import Array
from .inputs import points
from .record import Exercise, Lesson, Mistake


def subtract_mean(X: Array) -> Array:
    return X - X.mean(axis=0)


LESSON = Lesson(
    "00_start_here",
    (
        Exercise(
            subtract_mean,
            points=1,
            inputs=lambda rng, s: (points(rng, s),),
            hints=[
                "Points are rows, so the mean point has one entry for each column.",
                "A mean over axis 0 of an (N, D) array has shape (D,), and broadcasts over rows.",
                "X - X.mean(axis=0)",
            ],
            mistakes=[
                Mistake(
                    "It subtracts one mean of all the entries. Each column has its own mean.",
                    lambda X: X - X.mean(),
                ),
                Mistake(
                    "It averages over the wrong axis. Average over the points, which are the rows.",
                    lambda X: X - X.mean(axis=1, keepdims=True),
                ),
            ],
        ),
    ),
)
