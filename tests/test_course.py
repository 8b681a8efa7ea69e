"""Building, laying out and running the lessons."""

import ast
import json
import os
import shutil

import pytest
from made import EM, ROOT, read, replaced, run, save
from typer.testing import CliRunner

from bmlip.cli import app
from bmlip.exercises.catalogue import LESSONS


def bmlip(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("solutions", "lessons"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("file", [f"solutions/{EM}.py", f"lessons/{EM}.py", f"lessons/{EM}.ipynb"])
def test_build_check_fails_on_a_stale_lesson(checkout, file):
    assert bmlip("build", "--check").exit_code == 0
    edit(checkout / file, "Recap", "Summary")
    stale = bmlip("build", "--check")
    assert stale.exit_code == 1 and EM in stale.output
    assert bmlip("build").exit_code == 0 and bmlip("build", "--check").exit_code == 0


def test_build_neither_leaks_a_solution_nor_loses_an_edit(checkout):
    edit(checkout / f"solutions/{EM}.ipynb", "Recap", "Summary")
    assert "jupytext --sync" in bmlip("build").output
    edit(checkout / f"solutions/{EM}.py", "### END SOLUTION", "## END SOLUTION")
    assert "misspelt" in bmlip("build").output


def test_lessons_hold_no_solutions_and_no_outputs():
    for lesson in LESSONS:
        cells = read(ROOT / "lessons" / f"{lesson.name}.ipynb")["cells"]
        text = "\n".join(cell["source"] for cell in cells)
        assert text.count("raise NotImplementedError") == len(lesson.exercises)
        assert not any(word in text for word in ("SOLUTION", "Marking:", "bmlip.require"))
        assert not any(cell.get("outputs") for cell in cells)
        assert all(f"({question.points} points)" in text for question in lesson.questions)


def test_start_never_overwrites_work(tmp_path):
    assert bmlip("start", tmp_path, "--no-launch").exit_code == 0
    assert len(list(tmp_path.iterdir())) == 2 * len(LESSONS)
    (tmp_path / f"{EM}.ipynb").write_text("my work")
    (tmp_path / f"{EM}.py").unlink()
    for path in tmp_path.glob("00*"):
        path.unlink()
    assert "1 lessons added" in bmlip("start", tmp_path, "--no-launch").output
    assert (tmp_path / f"{EM}.ipynb").read_text() == "my work"
    assert not (tmp_path / f"{EM}.py").exists()  # jupytext would open that in place of the work


def test_nbval_fails_a_wrong_solution_wherever_it_is_run(tmp_path):
    notebook = read(ROOT / "solutions" / "00_start_here.ipynb")
    save(tmp_path, {"right.ipynb": json.dumps(notebook)})
    save(tmp_path, {"wrong.ipynb": replaced(notebook, "X.mean(axis=0)", "X.mean()")})
    done = run("pytest", "--nbval-lax", "--nbval-current-env", "-rf", cwd=tmp_path)
    assert "1 failed" in done.stdout and "FAILED wrong.ipynb" in done.stdout


def test_the_flakes_lessons_run_on_the_stand_in(tmp_path):
    notebooks = [
        path for folder in ("solutions", "lessons") for path in (ROOT / folder).glob("0[25]*nb")
    ]
    done = run("pytest", *notebooks, cwd=ROOT, env=os.environ | {"BMLIP_DATA": str(tmp_path)})
    assert len(notebooks) == 4 and done.returncode == 0, done.stdout[-3000:]


@pytest.mark.parametrize(
    "code, absent",
    [
        (
            "import bmlip.cli; bmlip.cli.app(['--help'], standalone_mode=False)",
            "numpy scipy pandas",
        ),
        ("import bmlip; bmlip.fit_em([1, 2, 4], 1)", "matplotlib IPython pandas scipy"),
    ],
)
def test_only_what_is_needed_is_loaded(tmp_path, code, absent):
    save(tmp_path, {"probe.py": f"{code}\nimport sys; print(*sys.modules)"})
    loaded = run("probe", cwd=tmp_path).stdout.split()
    assert "bmlip" in loaded and not set(absent.split()) & set(loaded)


def test_imports_run_one_way():
    rank = {"inference": 0, "datasets": 1, "plotting": 2, "exercises": 3, "course": 4, "grading": 4}
    for layer in set(rank) - {"datasets"}:
        for path in (ROOT / "bmlip" / layer).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level == 2:
                    target = (node.module or node.names[0].name).split(".")[0]
                    assert rank.get(target, 0) < rank[layer], f"{path} imports {target}"
