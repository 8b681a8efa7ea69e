"""The exported course, taken through the real nbgrader."""

from made import EM, FLAGS, ROOT, grades, read, run, save, solved, wrong
from nbgrader.api import Gradebook

from bmlip.exercises.catalogue import LESSONS


def test_nbgrader_gives_the_marks_that_we_do(tmp_path):
    def nbgrader(*arguments):
        done = run("nbgrader", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr

    assert run("bmlip", "export", "nbgrader", tmp_path, cwd=ROOT).returncode == 0
    nbgrader("generate_assignment", "0*")
    for lesson in LESSONS:
        released = (tmp_path / "release" / lesson.name / f"{lesson.name}.ipynb").read_text("utf-8")
        assert "SOLUTION" not in released and "Marking:" not in released

    handout = tmp_path / "release" / EM / f"{EM}.ipynb"
    work = {"right": solved(handout=read(handout)), "wrong": wrong(solved(handout=read(handout)))}
    work["untouched"] = read(handout)
    save(tmp_path / "submitted", {f"{s}/{EM}/{EM}.ipynb": each for s, each in work.items()})
    nbgrader("autograde", EM)
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        theirs = {student: book.find_submission(EM, student).code_score for student in work}

    run("bmlip", "grade", tmp_path / "submitted", "--out", tmp_path / "out", *FLAGS)
    ours = {row["student"]: float(row["score"]) for row in grades(tmp_path / "out")}
    assert ours == theirs == {"right": 17, "wrong": 14, "untouched": 0}
    assert [row["total"] for row in grades(tmp_path / "out") if row["student"] == "untouched"] == [
        "0"
    ]
