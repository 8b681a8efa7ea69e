"""Read a student's notebook by its content alone: no metadata or file name is trusted."""

import json
import re
from functools import cache
from typing import NamedTuple

from ..exercises.catalogue import LESSONS
from ..exercises.record import PLACEHOLDER, Lesson
from ..paths import LESSONS as LESSONS_FOLDER

NBGRADER_BLANK = "YOUR ANSWER HERE"
MAX_CELLS = 2000
MAX_SOURCE = 2 * 10**6  # characters in all the cells, not counting outputs


class Cell(NamedTuple):
    is_code: bool
    source: str


def read_cells(content: bytes, name: str) -> list[Cell]:
    """The cells of an .ipynb or py:percent file."""
    try:
        if name.lower().endswith(".py") and not content.lstrip().startswith(b"{"):
            import jupytext  # slow to load, and many classes hand in no .py files

            notebook = jupytext.reads(content.decode("utf-8-sig"), fmt="py:percent")
        else:
            notebook = json.loads(content)
        texts = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    except Exception as error:  # whatever a parser makes of a damaged file
        raise ValueError(f"it is not a readable notebook ({str(error):.100})") from None
    if len(texts) > MAX_CELLS or sum(len(text) for _, text in texts) > MAX_SOURCE:
        raise ValueError(f"it is over the limit of {MAX_CELLS} cells or {MAX_SOURCE:,} characters")
    # Editors add and remove white space at the ends of lines.
    tidy = [(kind, "\n".join(line.rstrip() for line in text.split("\n"))) for kind, text in texts]
    return [Cell(kind == "code", text.strip("\n")) for kind, text in tidy]


@cache
def handed_out(lesson: Lesson) -> list[Cell]:
    """The cells of a lesson as the students got it."""
    path = LESSONS_FOLDER / f"{lesson.name}.ipynb"
    return read_cells(path.read_bytes(), path.name)


def defining(cells: list[Cell], name: str) -> list[int]:
    """The positions of the cells that define a function."""
    pattern = re.compile(rf"^[ \t]*(def +{name}\b|{name} *= *lambda)", re.MULTILINE)
    return [i for i, cell in enumerate(cells) if cell.is_code and pattern.search(cell.source)]


def recognise(cells: list[Cell], is_script: bool) -> list[Lesson]:
    """The lesson that a notebook is, or the lessons if several were pasted together."""

    def evidence(lesson: Lesson) -> int:
        title = handed_out(lesson)[0].source.splitlines()[0]
        has_title = any(title in cell.source for cell in cells)
        return 2 * has_title + sum(bool(defining(cells, e.name)) for e in lesson.exercises)

    scores = {lesson: evidence(lesson) for lesson in LESSONS}
    best = max(LESSONS, key=lambda lesson: scores[lesson])
    if scores[best] < 1 + is_script:  # a helper module may share one name with an exercise
        return []
    return [each for each in LESSONS if each is best or scores[each] > len(each.exercises)]


def own_cells(cells: list[Cell], lesson: Lesson) -> list[Cell]:
    """The cells that the student wrote or changed."""
    given = set(handed_out(lesson))
    return [cell for cell in cells if cell not in given]


def written_answers(cells: list[Cell], lesson: Lesson) -> dict[str, str]:
    """What the student wrote from each question's cell up to the lesson's next own cell."""
    given, answers = handed_out(lesson), {}
    untouched = set(given)
    for question in lesson.questions:
        blank = next(i for i, cell in enumerate(given) if question.marker in cell.source)
        prompt, pieces, inside = given[blank - 1].source, [], False
        heading = prompt[prompt.index("### Question") :].splitlines()[0]
        for cell in cells:
            if heading in cell.source or question.marker in cell.source:
                inside = True
            elif cell in untouched or not cell.is_code and cell.source.startswith("## Recap"):
                inside = False
            if inside and cell not in untouched:
                text = cell.source.replace(prompt, "").replace(question.marker, "")
                pieces.append(text.replace(PLACEHOLDER, "").replace(NBGRADER_BLANK, "").strip())
        answers[question.name] = "\n\n".join(filter(None, pieces))
    return answers
