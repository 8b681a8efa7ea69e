"""Generate the student's lessons from the solutions, and keep every pair of files in step."""

import re
from copy import deepcopy
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from ..exercises.catalogue import LESSONS
from ..exercises.record import PLACEHOLDER, Lesson

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
SOLUTION = re.compile(rf"^( *){BEGIN}\n.*?{END} *$", re.MULTILINE | re.DOTALL)
SOLUTION_ONLY = "solution-only"  # the tag of cells that students do not get
METADATA = {
    "jupytext": {
        "formats": "ipynb,py:percent",
        "notebook_metadata_filter": "-jupytext.text_representation",
    },
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
}


def read_solution(root: Path, lesson: Lesson) -> NotebookNode:
    """A solution notebook, checked against the lesson's record."""
    path = root / "solutions" / f"{lesson.name}.py"
    if not path.is_file():
        raise ValueError(f"{path} does not exist. Run this at the top of a checkout of bmlip.")
    cells = jupytext.read(path, fmt="py:percent").cells
    for i, cell in enumerate(cells):
        cell.id = f"cell-{i}"  # jupytext keeps no ids, and would make up new ones each time
        cell.metadata = {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {}
        markers = re.findall(r"#+ *(?:BEGIN|END) *SOLUTION", cell.source, re.IGNORECASE)
        if len(markers) != 2 * len(SOLUTION.findall(cell.source)):
            raise ValueError(f"{path}: unpaired or misspelt solution marker in {cell.source!r:.60}")
    answers = [cell.source for cell in cells if BEGIN in cell.source]
    for opening in [f"def {e.name}(" for e in lesson.exercises] + [
        q.marker for q in lesson.questions
    ]:
        if sum(opening in source for source in answers) != 1:
            raise ValueError(f"{path} needs exactly one cell with {opening} and solution markers.")
    return nbformat.v4.new_notebook(cells=cells, metadata=deepcopy(METADATA))


def for_students(solution: NotebookNode) -> NotebookNode:
    """The notebook with a stub in place of each solution."""
    lesson = deepcopy(solution)
    lesson.cells = [c for c in lesson.cells if SOLUTION_ONLY not in c.metadata.get("tags", [])]
    for cell in lesson.cells:
        code = r"\1raise NotImplementedError  # replace this line with your code"
        cell.source = SOLUTION.sub(code if cell.cell_type == "code" else PLACEHOLDER, cell.source)
    return lesson


def _refuse_to_lose_edits(path: Path, solution: NotebookNode) -> None:
    text = path.with_suffix(".py")
    if path.exists() and path.stat().st_mtime > text.stat().st_mtime:
        sources = [cell.source.strip() for cell in nbformat.read(path, 4).cells]
        if sources != [cell.source.strip() for cell in solution.cells]:
            raise ValueError(
                f"{path} is newer than its .py file and differs from it. To keep its edits, run "
                f"`jupytext --sync {path}`; to drop them, delete it."
            )


def build(root: Path, check: bool = False) -> list[Path]:
    """Write the generated files that are stale, unless `check`, and return their paths."""
    wanted = {}
    for record in LESSONS:
        solution = read_solution(root, record)
        lesson, paired = for_students(solution), root / "solutions" / f"{record.name}.ipynb"
        if not check:
            _refuse_to_lose_edits(paired, solution)
        # Each .ipynb before its .py: jupytext refuses a pair whose .ipynb is the newer file.
        wanted[paired] = nbformat.writes(solution) + "\n"
        wanted[root / "lessons" / paired.name] = nbformat.writes(lesson) + "\n"
        wanted[root / "lessons" / f"{record.name}.py"] = jupytext.writes(lesson, "py:percent")
    stale = [p for p, text in wanted.items() if not p.exists() or p.read_text("utf-8") != text]
    for path in [] if check else stale:
        path.parent.mkdir(exist_ok=True)
        path.write_text(wanted[path], "utf-8", newline="\n")
        path.with_suffix(".py").touch()
    return stale
