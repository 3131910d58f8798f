"""The exported champion in kesslergame, and what each of its systems is worth in the simulator.

python benchmarks/champion.py [duels] [xfc] [rivals] [field] [frames] [families] [systems] [--agent A] [--jobs N]

`frames` runs in the Python that KESSLER_PYTHON_310 names, or else in this one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from kessler_agent.agent import Agent
from kessler_tuner import evaluate
from kessler_tuner.tasks.kessler.engines.deaths import Watched, deaths_in
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, matches_for, play_games, warm_up
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.exports.controller import controller_source
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.files import read_scenarios
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "scenarios"
OLD = "champion-1"
RIVALS = ("rammer", "miner", "thief", "planner")
FIRST_SEED = 5_000_000  # The rules were drafted on lower seeds, and a study draws its own.
CONSTANTS = {"priority": [0.0], "cruise": [-50.0, 0.0, 50.0]}  # Any other system says yes or no.


def drawn(family: str, count: int) -> list[Scenario]:
    return [FAMILIES[family](FIRST_SEED + n) for n in range(count)]


def duels(family: str, games: int, rival: str = OLD) -> list[Match]:
    return matches_for(drawn(family, games // 2), load_agent(rival))


@cache
def controller_in(source: str) -> type:
    exported = {}
    exec(source, exported)
    return exported["TunedController"]


def play_export(source: str, match: Match) -> dict:
    """A game in kesslergame. The rival is compiled, which changes none of its actions."""
    own, ships = match.side, range(match.scenario.ships)
    pilots = [Watched(controller_in(source)() if n == own else controller_for(match.rival, True)) for n in ships]
    score = run_game(match.scenario, pilots)
    team, deaths = score.teams[own], deaths_in(pilots, score)
    game = {"bullets_hit": team.bullets_hit, "shots": team.shots_fired, "seconds": score.sim_time}
    for n in ships:
        whose, causes = "" if n == own else "rival_", [each.cause for each in deaths if each.ship == n]
        game |= {f"{whose}hits": score.teams[n].asteroids_hit, f"{whose}deaths": len(causes)}
        game |= {f"{whose}deaths_by_{cause}": causes.count(cause) for cause in ("own_mine", "ship")}
    return game | {"cleared": score.stop_reason.name == "no_asteroids"}


def exported(agent: Agent, matches: list[Match]) -> pd.DataFrame:
    source = controller_source(agent)
    return pd.DataFrame(Parallel()(delayed(play_export)(source, match) for match in matches))


def simulated(agent: Agent, matches: list[Match]) -> pd.DataFrame:
    return pd.DataFrame(play_games([agent], matches, Engine()).table[0])


def resampled_share(games: pd.DataFrame) -> np.ndarray:
    """Our share of the hits, in samples of the scenarios. Each scenario's two games stay together."""
    pairs = games[["hits", "rival_hits"]].to_numpy().reshape(-1, 2, 2).sum(1)
    sums = pairs[np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))].sum(1)
    return sums[:, 0] / sums.sum(1)


def share(games: pd.DataFrame) -> float:
    return games.hits.sum() / (games.hits + games.rival_hits).sum()


def record(games: pd.DataFrame) -> str:
    low, high = np.percentile(resampled_share(games), [2.5, 97.5])
    won, lost = (games.hits > games.rival_hits).sum(), (games.hits < games.rival_hits).sum()
    deaths = ", ".join(f"{name} {games[name].sum()}" for name in games if "deaths" in name)
    return f"{len(games)} games, {share(games):.1%} of the hits ({low:.1%} to {high:.1%}), {won}-{lost}; {deaths}"


def clearing(games: pd.DataFrame) -> str:
    return (
        f"{len(games)} games, {games.cleared.mean():.1%} cleared, in {games.seconds.mean():.2f} s, accuracy "
        f"{games.bullets_hit.sum() / max(games.shots.sum(), 1):.2%}, {games.deaths.mean():.3f} deaths a game"
    )


def mixed_duels(agent: Agent) -> Iterable[str]:
    yield f"Against {OLD}: {record(exported(agent, duels('mixed-duel', 400)))}"


def xfc(agent: Agent) -> Iterable[str]:
    matches = matches_for(read_scenarios(OUTSIDE / "xfc2024.json", 0), load_agent(OLD))
    yield f"XFC 2024 against {OLD}: {record(exported(agent, matches))}"


def rivals(agent: Agent) -> Iterable[str]:
    for rival in RIVALS:
        yield f"Against {rival}: {record(exported(agent, duels('mixed-duel', 40, rival)))}"


def field(agent: Agent) -> Iterable[str]:
    yield f"Standard field: {clearing(exported(agent, matches_for(drawn('field', 200), None)))}"


def frames(agent: Agent) -> Iterable[str]:
    python, timer = os.environ.get("KESSLER_PYTHON_310", sys.executable), Path(__file__).with_name("frames.py")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "exported.py")).write_text(controller_source(agent), encoding="utf-8")
        scenarios = sorted(OUTSIDE.glob("xfc*.json"))
        yield subprocess.check_output([python, timer, path, *scenarios], encoding="utf-8").strip()


def families(agent: Agent) -> Iterable[str]:
    for rival in (OLD, *RIVALS):
        yield f"Simulated, against {rival}: {record(simulated(agent, duels('mixed-duel', 600, rival)))}"
    for family in ("crowded-duel", "closing-duel", "angled-duel"):
        yield f"Simulated, {family}: {record(simulated(agent, duels(family, 200)))}"
    yield f"Simulated, standard field: {clearing(simulated(agent, matches_for(drawn('field', 2000), None)))}"


def with_constant(agent: Agent, name: str, value: float) -> Agent:
    system = agent.system(name)
    constant = replace(system, rules=(), output=replace(system.output, default=value))
    return replace(agent.with_system(constant), name=f"{name} = {value:g}")


def systems(agent: Agent) -> Iterable[str]:
    """By the score of the champion's study. Each best constant is chosen on other games."""

    def changes(stand_ins: list[Agent], games: int, seed: int) -> pd.DataFrame:
        jobs = effective_n_jobs(None)
        return evaluate(agent, *stand_ins, study="champion", games=games, seed=seed, jobs=jobs).comparison

    best = {}
    for name in (system.name for system in agent.systems):
        values = CONSTANTS.get(name, [0.0, 1.0])
        scores = changes([with_constant(agent, name, x) for x in values], 380, 98).query("measure == 'score'")
        best[name] = values[scores["mean"].iloc[1:].argmax()]
    table = changes([with_constant(agent, *each) for each in best.items()], 5_700, 99)
    yield table.query("measure in ('score', 'wins', 'deaths')").round(3).to_string(index=False)


PARTS = {"duels": mixed_duels} | {each.__name__: each for each in (xfc, rivals, field, frames, families, systems)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    champion = load_agent(given.agent)
    warm_up(Engine("kessler"), map(load_agent, (OLD, *RIVALS)))
    with parallel_config(n_jobs=given.jobs):
        for part in given.parts:
            if part in ("xfc", "frames") and not OUTSIDE.is_dir():
                print(f"The competitions' scenarios are not in {OUTSIDE}.")
                continue
            for line in PARTS[part](champion):
                print(line, flush=True)
