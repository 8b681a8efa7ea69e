"""Lay out a student's folder, and open it in JupyterLab."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..paths import LESSONS


def lay_out(folder: Path) -> list[str]:
    """Copy the lessons that the folder lacks, and return their names."""
    folder.mkdir(parents=True, exist_ok=True)
    added = []
    for notebook in sorted(LESSONS.glob("*.ipynb")):
        # The .py file goes second: jupytext refuses a pair whose .ipynb is the newer file.
        pair = [notebook, notebook.with_suffix(".py")]
        # Either half holds the student's work, and jupytext would copy a fresh half over it.
        if not any(os.path.lexists(folder / file.name) for file in pair):
            for file in pair:
                shutil.copyfile(file, folder / file.name)
            added.append(notebook.stem)
    return added


def launch(folder: Path) -> int:
    """Run JupyterLab in the folder, with its usual token on localhost, until it is stopped."""
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")  # containers often have no other user
    if os.name == "posix":
        sys.stdout.flush()
        os.execv(sys.executable, command)  # so that Ctrl-C reaches JupyterLab itself
    return subprocess.call(command)
