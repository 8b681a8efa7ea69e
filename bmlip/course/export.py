"""The course as nbgrader source notebooks."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..exercises.catalogue import LESSONS
from ..exercises.record import Lesson
from .build import BEGIN, SOLUTION_ONLY, read_solution


def _mark(cell: NotebookNode, name: str, solution: bool, points: int | None = None) -> NotebookNode:
    cell.id = name
    cell.metadata["nbgrader"] = {
        "schema_version": 3,
        "grade_id": name,
        "solution": solution,
        "grade": points is not None,
        "locked": not solution,
        "task": False,
    } | ({} if points is None else {"points": points})
    return cell


def for_nbgrader(solution: NotebookNode, lesson: Lesson) -> NotebookNode:
    """Mark the answer cells, and add a test cell for each exercise."""
    cells = [c for c in solution.cells if SOLUTION_ONLY not in c.metadata.get("tags", [])]
    for cell in (c for c in cells if BEGIN in c.source):
        for exercise in lesson.exercises:
            if f"def {exercise.name}(" in cell.source:
                _mark(cell, exercise.name, solution=True)
        for question in lesson.questions:
            if question.marker in cell.source:
                _mark(cell, question.name, solution=True, points=question.points)
    # Last, so that like `bmlip grade` they see each answer's final definition.
    cells.append(nbformat.v4.new_markdown_cell("## Graded checks", id="graded-checks"))
    for exercise in lesson.exercises:
        test = nbformat.v4.new_code_cell(f'bmlip.require("{exercise.name}")')
        cells.append(_mark(test, f"test_{exercise.name}", solution=False, points=exercise.points))
    # Not paired: a .py twin would lose nbgrader's metadata.
    metadata = {"kernelspec": solution.metadata.kernelspec}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def export_nbgrader(root: Path, folder: Path) -> list[Path]:
    """Write folder/source/<lesson>/<lesson>.ipynb for every lesson."""
    texts = {
        folder / "source" / lesson.name / f"{lesson.name}.ipynb": nbformat.writes(
            for_nbgrader(read_solution(root, lesson), lesson)
        )
        for lesson in LESSONS
    }
    for path, text in texts.items():
        if path.exists() and path.read_text("utf-8") != text:
            raise ValueError(f"{path} exists and differs. Move it away, or export elsewhere.")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return list(texts)
