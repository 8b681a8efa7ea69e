"""Choose the cells to run: the student's own, and those of the lesson that they draw on.

The lesson's other cells only show figures, and would take most of the time.
"""

import re
import symtable
import warnings
from functools import lru_cache

from ..exercises.record import Lesson
from .job import Step
from .notebooks import Cell, defining, handed_out


@lru_cache(maxsize=512)
def _names(source: str) -> tuple[set[str], set[str]]:
    """The notebook's variables that a cell reads, and those that it sets."""
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(source, "cell", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # magics, or a real error
        return set(re.findall(r"\w+", source)), set()
    reads, scopes = set(), [top]
    for scope in scopes:
        scopes += scope.get_children()
        reads |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return reads, {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}


def cells_to_run(cells: list[Cell], lesson: Lesson) -> list[Step]:
    given = [cell for cell in handed_out(lesson) if cell.is_code]
    # An untouched stub could only overwrite an answer that was written in a copy of its cell.
    stubs = {given[i] for exercise in lesson.exercises for i in defining(given, exercise.name)}
    code = {i: cell for i, cell in enumerate(cells) if cell.is_code and cell not in stubs}
    chosen = {i for i, cell in code.items() if cell not in given}
    imports, rest = given[0], {i: cell for i, cell in code.items() if cell in given[1:]}
    while True:
        needed = set().union(*(_names(code[i].source)[0] for i in chosen))
        more = {i for i, cell in rest.items() if _names(cell.source)[1] & needed} - chosen
        if not more:
            return [Step(source=imports.source), *(Step(i, code[i].source) for i in sorted(chosen))]
        chosen |= more
