"""The simulator's speed, as ratios of CPU time on one core in one run. Run it on an idle machine.

python benchmarks/speed.py [FOLDER]    FOLDER holds a kesslergame package compiled with mypyc
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
from skfuzzy_paper import ScikitPaper

from kessler_tuner.runtime.inference import CompiledRuleBase, infer_batch
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, matches_for, play_games, warm_up
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

ROUNDS = 3
AGENTS = ("paper", "champion-1", "champion")
GAMES = {"field": 20, "field-duel": 8, "dense": 4}
CASES = [(agent, family) for agent in AGENTS for family in GAMES]


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def games_of(family: str, count: int) -> list[Match]:
    return matches_for([FAMILIES[family](seed) for seed in range(count)], None)


def simulated(name: str, matches: list[Match]) -> tuple[float, int]:
    """Seconds, and frames."""
    agent = load_agent(name)
    frames = int(play_games([agent], matches, Engine()).table["frames"].sum())
    return cpu_seconds(lambda: play_games([agent], matches * 3, Engine())) / 3, frames


def real_seconds() -> list[float]:
    """In whichever kesslergame this process imports, with the compiled agent bare and safe mode off."""
    warm_up(Engine("kessler"))
    seconds = []
    for name, family in CASES:
        agent = load_agent(name)
        seconds.append(0.0)
        for scenario, _, _ in games_of(family, GAMES[family]):
            controllers = [controller_for(agent, compiled=True) for _ in range(scenario.ships)]
            seconds[-1] += cpu_seconds(lambda s=scenario, c=controllers: run_game(s, c, safe_mode=False))
    return seconds


def against_kesslergame(mypyc_folder: str | None) -> None:
    builds = {"PyPI": dict(os.environ)}
    if mypyc_folder:
        builds["mypyc"] = {**os.environ, "PYTHONPATH": os.pathsep.join([mypyc_folder, *sys.path])}
    ours, theirs = [], {build: [] for build in builds}
    for _ in range(ROUNDS):
        ours.append([simulated(name, games_of(family, GAMES[family])) for name, family in CASES])
        for build, environment in builds.items():
            printed = subprocess.check_output([sys.executable, __file__, "--real", build], env=environment)
            theirs[build].append(json.loads(printed))
    for n, (name, family) in enumerate(CASES):
        seconds, frames = median(each[n][0] for each in ours), ours[0][n][1]
        line = f"{name} on {family}: {seconds / frames * 1e6:.2f} µs a frame"
        for build, rounds in theirs.items():
            real = median(each[n] for each in rounds)
            line += f"; {build} {real / frames * 1e6:.0f} µs, {real / seconds:.0f} times as long"
        print(line)


def frame_cost(name: str, matches: list[Match]) -> float:
    return median(seconds / frames for seconds, frames in (simulated(name, matches) for _ in range(ROUNDS)))


def crowded(asteroids: int, seed: int) -> Match:
    """Five seconds among this many asteroids of mixed sizes, with lives enough to see them out."""
    dice, ship = random.Random(seed), {"position": (500, 400), "lives": 99}
    states = [
        {"position": (dice.uniform(0, 1000), dice.uniform(0, 800)), "size": dice.randint(1, 4)}
        for _ in range(asteroids)
    ]
    arguments = {"name": "", "map_size": (1000, 800), "seed": seed, "time_limit": 5.0, "ship_states": [ship]}
    return Match(Scenario({**arguments, "asteroid_states": states}, "", ""))


def batch_ratio(name: str) -> float:
    """How many times as long scikit-fuzzy's control API takes over a table. It has only Mamdani inference."""
    system = load_agent(name).system()
    cases = np.random.default_rng(0).random((len(system.inputs), 2_000))
    columns = {x.name: x.low + row * (x.high - x.low) for x, row in zip(system.inputs, cases, strict=True)}
    rules, peer = CompiledRuleBase([system]), ScikitPaper()
    infer_batch(rules, columns)
    ours = cpu_seconds(lambda: [infer_batch(rules, columns) for _ in range(1_000)]) / 1_000
    return cpu_seconds(lambda: peer.favorability(**columns)) / ours


def main() -> None:
    warm_up(Engine())
    against_kesslergame(sys.argv[1] if len(sys.argv) > 1 else None)
    field = games_of("field", 200)
    ratio = frame_cost("paper-mamdani", field) / frame_cost("paper", field)
    print(f"A frame with the Mamdani core costs {ratio:.2f} times one with the TSK core")
    print(f"Batch inference: scikit-fuzzy takes {batch_ratio('paper-mamdani'):,.0f} times as long")
    for name in AGENTS:
        few, many = (frame_cost(name, [crowded(count, seed) for seed in range(100)]) for count in (50, 500))
        print(f"{name}: a frame with 500 asteroids costs {many / few:.1f} times one with 50")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--real"]:
        import kesslergame.collisions

        if kesslergame.collisions.__file__.endswith(".py") != (sys.argv[2] == "PyPI"):
            sys.exit(f"{kesslergame.collisions.__file__} is not the {sys.argv[2]} build")
        print(json.dumps(real_seconds()))
    else:
        main()
