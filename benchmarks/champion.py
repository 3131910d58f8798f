"""The champion and its peer champion-2, on games that no study of either played.

python benchmarks/champion.py [duels] [families] [field] [senses] [export] [frames] [--agent A]

`frames` runs in the Python that KESSLER_PYTHON_310 names, or else in this one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import conditions
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, matches_for, play_games
from kessler_tuner.tasks.kessler.exports.controller import controller_source
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "scenarios"
PEER = "champion-2"
FIRST_SEED = 5_000_000  # The starting rules were restated on lower seeds, and a study draws its own.


def drawn(family: str, count: int) -> list[Scenario]:
    return [FAMILIES[family](FIRST_SEED + n) for n in range(count)]


def both_sides(family: str, games: int, rival: str = PEER) -> list[Match]:
    return matches_for(drawn(family, games // 2), load_agent(rival))


def simulated(agent: Agent, matches: list[Match]) -> pd.DataFrame:
    return pd.DataFrame(play_games([agent], matches, Engine()).table[0])


def record(games: pd.DataFrame) -> str:
    """The interval is from samples of the scenarios. Each scenario's two games stay together."""
    pairs = games[["hits", "rival_hits"]].to_numpy().reshape(-1, 2, 2).sum(1)
    sums = pairs[np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))].sum(1)
    low, high = np.percentile(sums[:, 0] / sums.sum(1), [2.5, 97.5])
    won, lost = (games.hits > games.rival_hits).sum(), (games.hits < games.rival_hits).sum()
    return (
        f"{len(games)} games, {games.hits.sum() / pairs.sum():.1%} of the hits ({low:.1%} to {high:.1%}), "
        f"{won}-{lost}, deaths {games.deaths.sum()} and {games.rival_deaths.sum()}"
    )


def duels(agent: Agent) -> Iterable[str]:
    yield f"Against {PEER}: {record(simulated(agent, both_sides('mixed-duel', 1000)))}"
    for rival, games in [("planner", 1000), ("rammer", 400), ("miner", 400), ("thief", 400)]:
        for each in (agent, peer()):
            yield f"{each.name} against {rival}: {record(simulated(each, both_sides('mixed-duel', games, rival)))}"


def families(agent: Agent) -> Iterable[str]:
    for family in ("crowded-duel", "closing-duel", "angled-duel"):
        yield f"{family} against {PEER}: {record(simulated(agent, both_sides(family, 400)))}"


def field(agent: Agent) -> Iterable[str]:
    for each in (agent, peer()):
        games = simulated(each, matches_for(drawn("field", 2000), None))
        yield (
            f"{each.name} on {len(games)} standard fields: {games.cleared.mean():.2%} cleared, "
            f"in {games.seconds.mean():.2f} s, with {games.deaths.sum()} deaths"
        )


def senses(agent: Agent) -> Iterable[str]:
    matches = both_sides("mixed-duel", 2000)
    yield f"With every rule: {record(simulated(agent, matches))}"
    for sense in ("ripening", "outlook", "screened"):
        yield f"Without {sense}: {record(simulated(without(agent, sense), matches))}"


def without(agent: Agent, sense: str) -> Agent:
    for system in agent.systems:
        rules = tuple(rule for rule in system.rules if all(x.variable != sense for x in conditions(rule.antecedent)))
        inputs = tuple(each for each in system.inputs if each.name != sense)
        agent = agent.with_system(replace(system, rules=rules, inputs=inputs))
    return agent


def export(agent: Agent) -> Iterable[str]:
    """Both ships are flown by their exported files, in kesslergame."""
    matches, figures = both_sides("mixed-duel", 20), ["hits", "rival_hits", "shots", "deaths", "frames"]
    exported = pd.DataFrame(play_games([agent], matches, Engine("kessler", compiled=False)).table[0])
    same = (exported[figures] == simulated(agent, matches)[figures]).all(axis=1)
    yield f"The export scores as the simulator does in {same.sum()} of {len(same)} games"


def frames(agent: Agent) -> Iterable[str]:
    if not (scenarios := sorted(OUTSIDE.glob("xfc*.json"))):
        yield f"The competitions' scenarios are not in {OUTSIDE}."
        return
    python, timer = os.environ.get("KESSLER_PYTHON_310", sys.executable), Path(__file__).with_name("frames.py")
    for each in (agent, peer()):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "exported.py")).write_text(controller_source(each), encoding="utf-8")
            yield f"{each.name}:\n{subprocess.check_output([python, timer, path, *scenarios], encoding='utf-8')}"


def peer() -> Agent:
    return replace(load_agent(PEER), name=PEER)


PARTS = {each.__name__: each for each in (duels, families, field, senses, export, frames)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--agent", default="champion")
    given = parser.parse_args()
    for part in given.parts:
        for line in PARTS[part](load_agent(given.agent)):
            print(line, flush=True)
