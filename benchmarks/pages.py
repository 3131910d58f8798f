"""The size of a 20,000-trial study's report, and of the replays of 60 s duels.

python benchmarks/pages.py [report|replay]
"""

import json
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import kessler_tuner
from kessler_tuner.tasks.kessler.players import load_agent

SHIPS = [{"position": [300, 400], "lives": 999}, {"position": [700, 400], "lives": 999}]  # They last the minute.
MARKSMAN, PAPER = load_agent("marksman"), load_agent("paper")
# With no threat zone the paper's agent ranks every asteroid in every frame, which is the most there can be to explain.
FEARLESS = replace(PAPER, name="paper with no threat zone", zones={**PAPER.zones, "threat": 0.0})
DUELS = [(PAPER, 10), (MARKSMAN, 30), (MARKSMAN, 100), (FEARLESS, 100)]


def report(folder: Path) -> None:
    """Three objectives give the most charts. The games' length has no bearing on the page, so they are short."""
    games = folder / "short.json"
    games.write_text(json.dumps([{"num_asteroids": 10, "time_limit": 1}] * 40), encoding="utf-8")
    study = {"agent": "marksman", "scenarios": str(games), "games": 1, "trials": 20_000, "population": 64}
    study |= {"pareto": ["hits", "accuracy", "execution_time"], "validation_games": 4, "test_games": 4}
    result = kessler_tuner.tune(study, folder / "study")
    began = time.process_time()
    page = kessler_tuner.report(result.folder)
    what = f"{result.summary.trials:,} trials of {len(result.summary.parameters)} parameters"
    print(f"Report of {what}: {megabytes(page)}, rebuilt in {time.process_time() - began:.1f} s of CPU", flush=True)


def replay(folder: Path) -> None:
    for agent, asteroids in DUELS:
        duel = {"num_asteroids": asteroids, "seed": 0, "time_limit": 60, "ship_states": SHIPS}
        (folder / "duel.json").write_text(json.dumps(duel), encoding="utf-8")
        page = kessler_tuner.replay(agent, folder / "replay.html", scenarios=folder / "duel.json", rival="paper")
        [seconds] = re.findall(r" at ([\d.]+) s</p>", page.read_text(encoding="utf-8"))
        print(
            f"Replay of {agent.name} among {asteroids} large asteroids for {seconds} s: {megabytes(page)}", flush=True
        )


def megabytes(page: Path) -> str:
    return f"{page.stat().st_size / 1e6:.2f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (report, replay):
            if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
                measure(Path(scratch))
