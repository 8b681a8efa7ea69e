"""The process that runs one submission. It calls answers and reports; it never judges.

Importing this module does all the slow loading, so that a parent which has imported it is warm.
"""

import base64
import ctypes
import io
import json
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import Any

import matplotlib.pyplot as plt
import psutil
import scipy.special  # noqa: F401

import bmlip

from ..exercises.attempt import attempt, call, lending
from ..exercises.catalogue import EXERCISES, earlier_than
from ..exercises.record import Exercise
from .confinement import confine, why_unavailable
from .job import EVENTS, Job, Step
from .shell import Shell, Sink, make_shell

MAX_FILE_SIZE = 50 * 10**6
PR_SET_PDEATHSIG = 1


def _picture(exercise: Exercise, answer: Any) -> str:
    """What a plot exercise draws, as a PNG in base64."""
    figure, png = plt.figure(figsize=(6, 3.6), dpi=80), io.BytesIO()
    figure.subplots_adjust(left=0.14, bottom=0.15)
    with suppress(Exception, SystemExit):
        answer(figure.add_subplot(), *exercise.cases("practice")[0])
        figure.savefig(png, format="png")
    plt.close("all")
    return base64.b64encode(png.getvalue()).decode()


def _callees(exercise: Exercise, answer: Any, namespace: dict[str, Any]) -> set[str]:
    """The full names of the functions that the student's code calls directly."""
    found = {f"{getattr(answer, '__module__', '')}.{getattr(answer, '__name__', '')}"}

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_back and frame.f_back.f_globals is namespace:
            found.add(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}")

    def watched(*arguments: Any) -> Any:
        sys.setprofile(watch)
        try:
            return answer(*arguments)
        finally:
            sys.setprofile(None)

    call(exercise, watched, exercise.cases("grading")[0])
    return found


def _try_answer(step: Step, namespace: dict[str, Any]) -> dict[str, Any]:
    exercise = EXERCISES[str(step.exercise)]
    answer = namespace.get(exercise.name)
    if not callable(answer):
        return {}
    earlier = earlier_than(exercise)
    with lending(namespace, earlier if step.lend else ()):
        report: dict[str, Any] = {"outcomes": attempt(exercise, answer, "grading")}
        callees = _callees(exercise, answer, namespace)
        if exercise.is_plot:
            report["picture"] = _picture(exercise, answer)
    lent = {f"{e.solution.__module__}.{e.name}": e.name for e in earlier}
    report["builds_on"] = [lent[name] for name in callees & lent.keys()]
    borrowed = (n for n in callees - lent.keys() if not n.startswith(__package__ or ""))
    report["borrowed"] = sorted(n for n in borrowed if n.startswith(exercise.off_limits))
    return report


def _run_cell(step: Step, shell: Shell) -> dict[str, Any]:
    error = None if step.definitions_only else shell.run(step.source)
    plt.close("all")
    if isinstance(error, MemoryError):  # its variables may still hold all the memory
        return {"out_of_memory": True}
    if error or step.definitions_only:
        shell.run_definitions(step.source)
    return {"error": f"{type(error).__name__}: {error}"[:300]} if error else {}


def _remember_answers(step: Step, answers: dict[str, Any]) -> None:
    """Keep each answer's last function, which a line like `bic = bic(...)` would hide."""
    for name in EXERCISES.keys() & SHELL.user_ns.keys():
        if not callable(SHELL.user_ns[name]) and f"def {name}(" in step.source:
            SHELL.run_definitions(step.source)
        if callable(SHELL.user_ns.get(name)):
            answers[name] = SHELL.user_ns[name]


def _isolate(job: Job) -> None:
    """Cut this process off from the grader's terminal, files and lifetime."""
    os.chdir(job.scratch)
    os.environ.update(HOME=job.scratch, TMPDIR=job.scratch)
    sys.argv[:] = ["notebook"]
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    if sys.platform == "linux":
        import resource

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        memory = psutil.Process().memory_info().vms + job.limits.memory * 10**6
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_SIZE, MAX_FILE_SIZE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform != "win32":
        os.setsid()
    if job.limits.confined:
        confine(job.scratch, job.readable)


def work(job: Job) -> None:
    """Write one line of JSON when ready, and one after each step."""
    _isolate(job)
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = sink = Sink(job.limits.output)  # type: ignore[assignment]
    namespace = SHELL.user_ns
    answers: dict[str, Any] = {}
    # What only talks to the student has nothing to say here, and `use` lends nothing.
    for name in ("check", "hint", "progress", "require", "explore"):
        setattr(bmlip, name, lambda *arguments, **keywords: None)
    bmlip.use = lambda answer: namespace[answer] if isinstance(answer, str) else answer  # type: ignore

    with open(EVENTS, "a", encoding="ascii") as events:
        print("{}", file=events, flush=True)
        for step in job.steps:
            sink.written = 0
            if step.exercise:
                namespace.update(answers)
                report = _try_answer(step, namespace)
            else:
                report = _run_cell(step, SHELL)
                _remember_answers(step, answers)
            print(json.dumps(report), file=events, flush=True)
    os._exit(0)  # without waiting for threads or exit handlers that the student left


def _warm_up() -> None:
    why_unavailable()
    for name in set(dir(bmlip)) - {"explore"}:
        getattr(bmlip, name)
    bmlip.fit_vb([0, 1, 3], 1)  # the first fit looks for BLAS in /proc, which confinement closes
    SHELL.run("pass")
    for exercise in EXERCISES.values():
        exercise.cases("grading")
    plot = next(exercise for exercise in EXERCISES.values() if exercise.is_plot)
    _picture(plot, plot.solution)


SHELL = make_shell()
_warm_up()
