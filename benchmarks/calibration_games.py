"""What pruning the marksman study loses, and how often the intervals of a test on games cover the truth.

python benchmarks/calibration_games.py [SEED...]
"""

import sys
import tempfile
from dataclasses import replace

import numpy as np

import kessler_tuner
from kessler_agent.fuzzy.sentences import parse_rule
from kessler_tuner import Agent
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.summary import RuleRecord

FRESH_GAMES = 2_000
FRESH = Draw("test", 9, FRESH_GAMES)  # No stage of a study plays this stream.
TESTS = 1_000


def with_rules(agent: Agent, rules: list[RuleRecord]) -> Agent:
    systems = []
    for system in agent.systems:
        terms = {each.name: list(each.terms) for each in system.inputs}
        own = [parse_rule(x.rule, terms, system.name, system.output.terms) for x in rules if x.system == system.name]
        systems.append(replace(system, rules=(*system.rules, *own)))
    return replace(agent, systems=tuple(systems))


def coverage(fresh: Sample, measure: str, games: int) -> float:
    """The fresh games stand for all games, and tests of the second agent against the first are drawn from them."""
    dice, truth, covered = np.random.default_rng(0), np.diff(fresh.means(measure))[0], 0
    for _ in range(TESTS):
        drawn = dice.integers(fresh.size, size=games)
        figures = {name: table[:, drawn] for name, table in fresh.figures.items()}
        gain = Sample(fresh.measures, figures, drawn, np.arange(games), fresh.parts[drawn], fresh.weights).estimate(
            measure, 1, 0
        )
        covered += gain.low is not None and gain.low <= truth <= gain.high
    return covered / TESTS


def measure(seed: int) -> None:
    study = read_study("marksman", {"seed": seed, "prune": True, "test_games": 2})
    with tempfile.TemporaryDirectory() as folder:
        result = kessler_tuner.tune(study.settings.model_dump(exclude_unset=True), folder, jobs=1)
    pruned = result.summary.outcome.pruned
    with Workers(1) as workers:
        agents = [result.start, with_rules(result.best, pruned), result.best]
        fresh = open_task(study, workers).sample(agents, FRESH)
    print(f"Seed {seed}: before pruning, the gain is {fresh.estimate('score', 1, 0)}.")
    print(f"  Pruning drops {len(pruned)} rules, and loses {fresh.estimate('score', 1, 2)}.")
    for name in ("score", "time_to_clear", "accuracy", "deaths"):
        shares = ", ".join(f"{coverage(fresh, name, games):.1%} on {games} games" for games in (60, 200))
        print(f"  The change in {name} is covered {shares}.", flush=True)


if __name__ == "__main__":
    for each in sys.argv[1:] or ["0", "1", "2"]:
        measure(int(each))
