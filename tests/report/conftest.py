import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

import kessler_tuner

MARKUP = "</script><img src=x>"
CURVE = """
name = "curve"
[systems.y]
inference = "tsk"
rules = ["IF x IS low THEN y IS low", "IF x IS high THEN y IS high"]
inputs.x = { range = [0, 10], terms = { low = [0, 0, 10], high = [0, 10, 10] } }
output = { range = [0, 100], terms = { low = 0, high = 100 } }
"""


@pytest.fixture(scope="module")
def browser():
    """For one module only: while it is open, Playwright holds this thread's event loop."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page. The test then fails if the page logged an error, or asked for anything but itself."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}, offline=True), []

    def open_page(path, fragment=""):
        page, address = context.new_page(), path.resolve().as_uri()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
        page.goto(address + fragment)
        page.wait_for_selector("body[data-ready]", timeout=60_000)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def scenario_file(tmp_path):
    """Writes a scenario of asteroids at rest, given as (x, y, size). The ship is at (500, 400), and faces up."""

    def write(*asteroids, name="still", seconds=1, **ship):
        states = [{"position": [x, y], "size": size, "speed": 0, "angle": 0} for x, y, size in asteroids]
        ships = [{"position": [500, 400], "angle": 90, **ship}]
        table = {"name": name, "asteroid_states": states, "ship_states": ships, "time_limit": seconds}
        (tmp_path / "game.json").write_text(json.dumps(table), encoding="utf-8")
        return tmp_path / "game.json"

    return write


@pytest.fixture
def tune_curve(tmp_path):
    """A study of a cost, which takes a moment. Only the term "high" of the output matters to it, and is best at 60."""
    (tmp_path / "curve.toml").write_text(CURVE, encoding="utf-8")

    def cost(rules):
        return abs(rules.systems[0].output.terms["high"] - 60)

    def tune(out="study", progress=None, **keys):
        study = {"agent": str(tmp_path / "curve.toml"), "cost": cost, "population": 16, "trials": 96, **keys}
        return kessler_tuner.tune(study, tmp_path / out, progress=progress)

    return tune
