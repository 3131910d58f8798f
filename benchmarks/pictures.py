"""Remakes the pictures in docs/pictures. It needs chromium on PATH.

python benchmarks/pictures.py [STUDY_FOLDER]

Without a folder it first runs the `quickstart` study. The replay is the champion's duel with the marksman.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

import kessler_tuner

PICTURES = Path(__file__).resolve().parents[1] / "docs" / "pictures"
WIDTH = 1280
# A moment with much to see: a crowd, the ship in its midst, and a target that two rules choose.
BUSIEST_MOMENT = """() => {
  const { ships, size, decisions } = replay.game;
  const central = (frame) => size.every((side, n) => Math.abs(ships[frame][0][n] / side - 0.5) < 0.3);
  const busy = ({ frame, ranked, clauses }) => (ranked && central(frame) ? ranked + 1000 * clauses[0][4].length : 0);
  replay.show(decisions.reduce((best, each) => (busy(each) > busy(best) ? each : best)).frame);
}"""


def open_page(browser: Browser, path: Path, height: int) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": height})
    page.goto(path.resolve().as_uri())
    page.wait_for_selector("body[data-ready]", timeout=120_000)
    return page


def save(part: Page | Locator, name: str) -> None:
    part.screenshot(path=PICTURES / name)
    print(f"Wrote {PICTURES / name}: {(PICTURES / name).stat().st_size // 1000} kB")


def main(folder: str | None = None) -> None:
    program = shutil.which("chromium") or sys.exit("There is no chromium on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        report = kessler_tuner.report(folder or kessler_tuner.tune("quickstart", Path(scratch, "study")).folder)
        replay = kessler_tuner.replay(
            "champion", Path(scratch, "duel.html"), scenarios="dense-duel:1", rival="marksman"
        )
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program)
            page = open_page(browser, report, 960)
            save(page, "report.png")
            page.add_style_tag(content=".save { display: none }")
            save(page.locator("#terms .grid"), "terms.png")
            page = open_page(browser, replay, 760)
            page.evaluate(BUSIEST_MOMENT)
            save(page, "replay.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
