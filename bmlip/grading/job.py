"""What the grader asks of the process that runs one submission."""

from typing import NamedTuple

EVENTS = "events.jsonl"  # in the scratch folder: how the process reports back


class Limits(NamedTuple):
    seconds: float = 10  # of computing or sleeping, for each cell and each answer
    memory: int = 1000  # MB
    output: int = 5  # MB, for each cell and each answer
    confined: bool = True


class Step(NamedTuple):
    """Run a cell, or call an answer."""

    cell: int | None = None  # its position in the notebook
    source: str = ""
    definitions_only: bool = False  # because the whole cell was seen to end the process
    exercise: str | None = None
    lend: bool = True  # whether earlier exercises are replaced by the course's solutions


class Job(NamedTuple):
    steps: list[Step]
    limits: Limits
    scratch: str
    readable: list[str]
