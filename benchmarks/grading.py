"""bmlip grade beside nbgrader, whole command against whole command, and its memory by class size.

Usage: python benchmarks/grading.py [versus | classes]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import main

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from made import EM, ROOT, grades, read, run, save, solved, with_m_step, wrong  # noqa: E402

FAULTS = ["while True: pass", "exit()", "import os; os._exit(1)", "np.ones(10**10)", "x = ("]


def measured(*arguments, cwd):
    """Seconds that a command takes, and the peak MB of its own process and of its largest child."""
    start, own, child = time.perf_counter(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", *arguments], cwd=cwd, **quiet)
    while process.poll() is None:
        try:
            own = max(own, process.memory_info().rss)
            child = max([child, *(c.memory_info().rss for c in process.children(recursive=True))])
            process.wait(0.2)
        except psutil.Error:
            continue
    assert process.wait() == 0, arguments
    return time.perf_counter() - start, own / 1e6, child / 1e6


def versus():
    """Seconds for the same 20 submissions: 12 right, 6 with a wrong answer, 2 untouched"""
    from nbgrader.api import Gradebook

    for lesson in (EM, "02_variational_bayes_stone_flakes"):
        with tempfile.TemporaryDirectory() as folder:
            run("bmlip", "export", "nbgrader", folder, cwd=ROOT)
            run("nbgrader", "generate_assignment", lesson, cwd=folder)
            handout = Path(folder, "release", lesson, f"{lesson}.ipynb")
            work = [solved(lesson, read(handout)) for _ in range(18)] + [read(handout)] * 2
            for cell in (cell for notebook in work[:6] for cell in notebook["cells"]):
                cell["source"] = cell["source"].replace("axis=1, keepdims", "axis=0, keepdims")
            files = {f"s{i}/{lesson}/{lesson}.ipynb": each for i, each in enumerate(work)}
            save(Path(folder, "submitted"), files)
            ours = measured("bmlip", "grade", "submitted", "--out", "out", cwd=folder)[0]
            peer = measured("nbgrader", "autograde", lesson, cwd=folder)[0]
            with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
                same = all(
                    book.find_submission(lesson, row["student"]).code_score == int(row["score"])
                    for row in grades(Path(folder, "out"))
                )
        yield {
            "lesson": lesson,
            "ours": ours,
            "peer": peer,
            "ratio": peer / ours,
            "same marks": same,
        }


def classes():
    """Lesson 1 at the default limits, a tenth of the class faulty; memory in MB"""
    for size in (30, 300):
        work = [(solved(), 17) if i % 3 else (wrong(), 14) for i in range(size)]
        work[::10] = [(with_m_step(FAULTS[i % len(FAULTS)]), 14) for i in range(size // 10)]
        with tempfile.TemporaryDirectory() as folder:
            save(Path(folder, "in"), {f"s{i:03}.ipynb": each for i, (each, _) in enumerate(work)})
            seconds, own, child = measured("bmlip", "grade", "in", "--out", "out", cwd=folder)
            scores = [int(row["score"]) for row in grades(Path(folder, "out"))]
        right = scores == [score for _, score in work]
        yield {
            "class": size,
            "seconds": seconds,
            "grader": own,
            "worker": child,
            "right marks": right,
        }


if __name__ == "__main__":
    main(versus, classes)
