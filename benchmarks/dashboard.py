"""How long the dashboard's front page takes to load in Chromium, with ten studies of 20,000 trials.

python benchmarks/dashboard.py [FOLDER]

The studies are kept in FOLDER, if one is given, and a later run uses them again.
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import kessler_tuner

TRIALS = 20_000
COPIES = 5
LOADS = 5
# The second has many parameters, and so a long journal; and a front, and so more charts.
STUDIES = {
    "score": {"agent": "paper"},
    "front": {"agent": "marksman", "space": "everything", "pareto": ["cost", "rules", "conditions"]},
}
LOADED = "performance.getEntriesByType('navigation')[0].loadEventEnd / 1000"


def cost(rules: kessler_tuner.Agent, seed: int) -> float:
    """What is tuned has no bearing on the page, so it is a noisy cost that needs no games."""
    system = rules.systems[0]
    return abs(max(system.output.terms.values()) - 7.0) + 10.0 / (1 + len(system.rules)) + random.Random(seed).random()


def make_studies(folder: Path) -> None:
    for name, keys in STUDIES.items():
        if not (first := folder / f"{name}-1").exists():
            study = {"cost": cost, "games": 1, "trials": TRIALS, "population": 100, "validation_games": 16, **keys}
            kessler_tuner.tune(study, first)
        for number in range(2, COPIES + 1):
            if not (copy := folder / f"{name}-{number}").exists():
                shutil.copytree(first, copy)


def load(browser: Browser, address: str, until_drawn: bool) -> float:
    """Seconds until the page's load event, in a browser with an empty cache. By then it shows all but its charts."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, began = context.new_page(), time.perf_counter()
        page.goto(address)
        assert page.locator("article .verdict").count() == COPIES * len(STUDIES)
        seconds = page.wait_for_function(f"() => {LOADED}").json_value()
        if until_drawn:
            page.wait_for_selector("body[data-ready]", timeout=600_000)
            print(f"Every journal checked and every chart drawn after {time.perf_counter() - began:.1f} s", flush=True)
        return seconds


def measure(folder: Path) -> None:
    print(f"Journals: {sum(each.stat().st_size for each in folder.glob('*/journal.log')) / 1e6:.0f} MB", flush=True)
    command = [sys.executable, "-m", "kessler_tuner", "dashboard", str(folder), "--port", "0"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        began = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
            try:
                address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
                print(f"The server gave its address after {time.perf_counter() - began:.1f} s", flush=True)
                print(f"The first load: {load(browser, address, until_drawn=True):.2f} s", flush=True)
                later = sorted(load(browser, address, until_drawn=False) for _ in range(LOADS))
                print(f"{LOADS} later loads: {later[0]:.2f} to {later[-1]:.2f} s")
            finally:
                server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        studies = Path(sys.argv[1] if sys.argv[1:] else scratch)
        make_studies(studies)
        measure(studies)
