"""The simulator and the champion beside those of release 6096f86, in one run. Times are of the processor.

python benchmarks/last_release.py speed PYTHON       PYTHON has that release
python benchmarks/last_release.py strength PYTHON [SCENARIOS]
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

ROUNDS = 9
FRAMES = [("champion", "mixed-duel", 100), ("champion", "field", 200), ("paper", "field", 600)]
RIVALS = ("paper", "marksman", "rammer", "miner")
COMPILED_SCENARIOS = 500
THEN = """
from kessler_tuner.play.families import FAMILIES
from kessler_tuner.play.games import Engine, matches_for, play_games
from kessler_tuner.play.players import load_agent
"""
NOW = """
from kessler_tuner.tasks.kessler.engines.games import Engine, matches_for, play_games
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
"""
TIMER = """
import sys, time

for line in sys.stdin:
    name, family, count = line.split()
    agent, matches = load_agent(name), matches_for([FAMILIES[family](seed) for seed in range(int(count))], None)
    for match in matches:
        match.scenario.start
    began = time.process_time()
    frames = play_games([agent], matches, Engine()).table["frames"].sum()
    print(time.process_time() - began, frames, flush=True)
"""
DUELS = """
import sys, kessler_tuner

played = kessler_tuner.evaluate("champion", scenarios="mixed-duel", rival=sys.argv[1], games=int(sys.argv[2]), jobs=1)
print(played.games[["scenario", "hits", "rival_hits", "deaths"]].to_csv())
"""


class Timer:
    """A release in a process of its own, with nothing compiled."""

    def __init__(self, python: str, imports: str, cache: Path) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
        self.process = subprocess.Popen([python, "-c", imports + TIMER], text=True, env=environment, **pipes)

    def play(self, *games: object) -> tuple[float, float]:
        """Seconds, and µs a frame."""
        print(*games, file=self.process.stdin, flush=True)
        seconds, frames = map(float, self.process.stdout.readline().split())
        return seconds, 1e6 * seconds / frames


def describe(name: str, unit: str, rounds: list[list[float]]) -> None:
    then, now = map(median, zip(*rounds, strict=True))
    ratio = median(a / b for a, b in rounds)
    print(f"{name}: {then:.2f} {unit} then and {now:.2f} now, {ratio:.2f} times as fast", flush=True)


def speed(folder: Path, python: str) -> None:
    rounds = []
    for n in range(3):
        timers = Timer(python, THEN, folder / f"then-{n}"), Timer(sys.executable, NOW, folder / f"now-{n}")
        rounds.append([timer.play("champion", "field", 1)[0] for timer in timers])
    describe("The first compile", "s", rounds)
    for games in FRAMES:
        rounds = [[timer.play(*games)[1] for timer in timers] for _ in range(ROUNDS)]
        describe(f"A frame of {games[0]} in {games[1]}", "µs", rounds)


def duels(python: str, rival: str, scenarios: int) -> str:
    """The champion's share of the hits, with a 95% bootstrap interval over scenarios."""
    printed = subprocess.check_output([python, "-c", DUELS, rival, str(scenarios)], text=True)
    games = pd.read_csv(io.StringIO(printed))
    hits = games.groupby("scenario")[["hits", "rival_hits"]].sum().to_numpy()
    drawn = hits[np.random.default_rng(0).integers(len(hits), size=(2_000, len(hits)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn.sum(axis=1), [0.025, 0.975])
    share = hits[:, 0].sum() / hits.sum()
    return f"{share:.2%} ({low:.2%} to {high:.2%}) of the hits in {len(games)} games, {games['deaths'].sum()} deaths"


def strength(folder: Path, python: str, scenarios: str = "40") -> None:
    for rival in RIVALS:
        for name, each in (("then", python), ("now", sys.executable)):
            print(f"Against {rival}, {name}: {duels(each, rival, COMPILED_SCENARIOS)}", flush=True)
    export = folder / "earlier.py"
    command = [python, "-m", "kessler_tuner", "export", "champion", "--format", "controller", "--out", export]
    subprocess.run(command, check=True, capture_output=True)
    print(f"Against the earlier export: {duels(sys.executable, f'{export}:TunedController', int(scenarios))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"speed": speed, "strength": strength}[sys.argv[1]](Path(scratch), *sys.argv[2:])
