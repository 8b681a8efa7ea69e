"""Mark one submission. Its code runs elsewhere; what comes back is untrusted, and judged here."""

import base64
from typing import Any

from ..exercises.catalogue import EXERCISES
from ..exercises.judge import PASSED, UNATTEMPTED, WRONG, Verdict, judge
from ..exercises.record import Exercise, Lesson
from .job import Limits, Step
from .notebooks import Cell, defining, own_cells, read_cells, written_answers
from .plan import cells_to_run
from .processes import Task, Ungradable, run_steps
from .results import Mark, Result
from .submissions import Submission

MAX_RESTARTS = 30
Report = dict[str, Any]


def _run(
    cells: list[Step],
    answers: list[Step],
    limits: Limits,
    readable: list[str],
    errors: dict[int, str],
) -> Task[dict[str, Report]]:
    """A report on each answer. When a step ends the process, the others get a new one.

    Cells that fail are noted in `errors`, and changed in `cells` so as not to fail again.
    """
    reports: dict[str, Report] = {}
    for _ in range(MAX_RESTARTS):
        steps = cells + [step for step in answers if step.exercise not in reports]
        if len(steps) == len(cells):
            return reports
        finished, ending = yield from run_steps(steps, limits, readable)
        for i, step in enumerate(steps):
            report = finished[i] if i < len(finished) else {"ending": ending}
            if report.get("out_of_memory"):
                report = {"ending": f"used more than {limits.memory} MB of memory"}
            if step.exercise:
                reports[step.exercise] = report
            elif step.cell is None and "error" in report:
                raise Ungradable(f"The lesson's own imports failed: {report['error']}")
            elif step.cell is not None and "error" in report:
                errors[step.cell] = f"raised {report['error']!s:.300}"
            if "ending" in report:
                if step.cell is not None:
                    errors[step.cell] = f"{report['ending']!s:.100}"
                    source = "" if step.definitions_only else step.source
                    cells[i] = Step(step.cell, source, definitions_only=True)
                elif not step.exercise:
                    raise Ungradable(f"The lesson's own imports {ending}. Raise the limits.")
                break
    raise Ungradable(f"Its process had to be restarted more than {MAX_RESTARTS} times.")


def _verdict(exercise: Exercise, report: Report) -> Verdict:
    if "ending" in report:
        return Verdict(WRONG, f"It {report['ending']!s:.100}.")
    if "outcomes" not in report:
        return Verdict(UNATTEMPTED)
    try:
        return judge(exercise, report["outcomes"], "grading")
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return Verdict(WRONG, "Its results could not be read.")


def _listed(report: Report, key: str) -> list[str]:
    values = report.get(key)
    return [str(value)[:100] for value in values[:20]] if isinstance(values, list) else []


def _picture(report: Report) -> str:
    try:
        png = base64.b64decode(report.get("picture", ""))
    except (TypeError, ValueError):
        return ""
    return base64.b64encode(png).decode() if png.startswith(b"\x89PNG") and len(png) < 10**6 else ""


def _mark_exercises(
    cells: list[Cell], lesson: Lesson, limits: Limits, readable: list[str], result: Result
) -> Task[None]:
    steps = cells_to_run(cells, lesson)
    errors: dict[int, str] = {}
    answers = [Step(exercise=exercise.name) for exercise in lesson.exercises]
    reports = yield from _run(steps, answers, limits, readable, errors)
    verdicts = {name: _verdict(EXERCISES[name], report) for name, report in reports.items()}

    # As in `check`, an answer also passes if it works with the student's own earlier ones.
    usable = {name for name, report in reports.items() if "outcomes" in report}
    again = [
        Step(exercise=name, lend=False)
        for name, report in reports.items()
        if verdicts[name].status == WRONG and set() < set(_listed(report, "builds_on")) <= usable
    ]
    for name, report in (yield from _run(steps, again, limits, readable, errors)).items():
        if _verdict(EXERCISES[name], report).status == PASSED:
            verdicts[name] = Verdict(PASSED)

    own = set(own_cells(cells, lesson))
    for exercise in lesson.exercises:
        report, (status, message) = reports[exercise.name], verdicts[exercise.name]
        places = [i for i in defining(cells, exercise.name) if cells[i] in own]
        if status == UNATTEMPTED and places and places[-1] in errors:
            status, message = WRONG, f"Its cell {errors[places[-1]]}"
        result.marks[exercise.name] = Mark(
            status=status,
            points=exercise.points * (status == PASSED),
            out_of=exercise.points,
            message=message[:1000],
            code=cells[places[-1]].source[:20_000] if places else "",
            picture=_picture(report),
            borrowed=_listed(report, "borrowed"),
        )
    result.errors = [f"Cell {i + 1} {errors[i]}" for i in sorted(errors) if cells[i] in own]


def mark(submission: Submission, limits: Limits, readable: list[str]) -> Task[Result]:
    lesson, file = submission.lesson, submission.file
    result = Result(submission.student, lesson.name if lesson else "", notes=list(submission.notes))
    if lesson and file:
        result.file = file.path
        try:
            cells = read_cells(file.read(), file.path)
            result.answers = written_answers(cells, lesson)
            yield from _mark_exercises(cells, lesson, limits, readable, result)
        except (Ungradable, OSError, ValueError, RecursionError) as error:
            result.marks = {}
            result.notes.append(str(error))
    return result
