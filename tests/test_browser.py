"""A student's first minutes, in a real browser."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
SETTINGS = """
c.ServerApp.open_browser = c.LabApp.open_browser = False
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
"""


def soon(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert result
    return result


@pytest.fixture
def lab(tmp_path):
    """The address, with its token, that `bmlip start` prints."""
    (tmp_path / "jupyter_lab_config.py").write_text(SETTINGS)
    private = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(tmp_path))
    with (tmp_path / "log").open("w") as log:
        command = [sys.executable, "-m", "bmlip", "start"]
        server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | private, stderr=log)
    try:
        address = r"http://localhost:\d+/lab\?token=\w{20,}"
        yield soon(lambda: re.search(address, (tmp_path / "log").read_text()))[0]
    finally:
        server.terminate()
        server.wait(30)


def open_and_run(page, lab, lesson):
    page.goto(lab.replace("/lab?", f"/lab/tree/{lesson}.ipynb?"))
    page.get_by_text(re.compile(r"Python 3.*\| Idle")).wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    page.get_by_text("automatic points.").wait_for(state="attached")


def test_a_student_works_a_lesson(lab, tmp_path):
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        # Tall enough for the whole lesson, since JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1300, "height": 4000})
        page.set_default_timeout(90_000)
        open_and_run(page, lab, "00_start_here")
        page.locator("mjx-container").first.wait_for()
        assert page.locator("mjx-merror, [data-mime-type$='stderr']").count() == 0

        picture = page.locator("img.widget-image")
        before = picture.screenshot()
        page.locator(".noUi-handle").press("End")
        soon(lambda: picture.screenshot() != before)

        page.get_by_text("subtract_mean: not attempted").first.wait_for()
        page.locator(".cm-line", has_text="raise NotImplementedError").click()
        for key in ("End", "Shift+Home"):
            page.keyboard.press(key)
        page.keyboard.type("return X - X.mean(0)")
        for _ in range(2):
            page.keyboard.press("Shift+Enter")
        page.get_by_text("subtract_mean: passed").wait_for()

        page.keyboard.press("ControlOrMeta+s")
        paired = tmp_path / "bmlip-course" / "00_start_here.py"
        soon(lambda: "    return X - X.mean(0)" in paired.read_text("utf-8"))
        browser.close()
