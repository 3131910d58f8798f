"""The two papers' experiments. Give one part: cores, budget or passes."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from kessler_studies.pass_forecast import cost, forecast, simulate
from kessler_studies.pass_marking import stops

from kessler_tuner import RuleBase, tune
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.papers.benchmarks import BUDGET_MS, PAPERS_PAIR, figure, game_measures
from kessler_tuner.tasks.kessler.players import load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios


def mean(values):
    return f"{np.mean(values):5.1f} ± {1.96 * np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"


def cores():
    """A few games in kesslergame cannot rank the two cores, so they play many in the simulator."""
    matches = [Match(scenario) for scenario in open_scenarios("field", 1, 2000)]
    tsk, mamdani = play_games([load_player(agent) for agent in PAPERS_PAIR], matches, Engine("fast")).table["hits"]
    print(f"Hits in 2,000 games: TSK {tsk.mean():.1f}, Mamdani {mamdani.mean():.1f}, difference {mean(mamdani - tsk)}")


def budget():
    """Was Mamdani worse, or only too slow? scikit-fuzzy is too slow for more than a few short games."""
    players = {name: load_player(name) for name in PAPERS_PAIR}
    players["scikit-fuzzy"] = load_player(f"{Path(__file__).with_name('skfuzzy_paper.py')}:ScikitPaper")
    matches = [Match(scenario.lasting(20.0)) for scenario in open_scenarios("field", 0, 5)]
    table = game_measures(players, matches, BUDGET_MS)
    print(table.to_string(float_format=figure))


def passes():
    agents = {name: load_agent(name) for name in ("pass-mamdani", "pass-sugeno")}
    agents["pass-forecast"] = load_agent(tune("pass-forecast", "passes", jobs=1).folder)
    scenes = [simulate(seed) for seed in range(2000)]  # A study's seeds are all above a billion.
    rate = np.mean([outcomes for _, outcomes in scenes])
    print(f"{rate:.1%} of all passes succeed. Always saying so has a Brier score of {100 * rate * (1 - rate):.1f}.")
    for name, agent in agents.items():
        rules = RuleBase(agent.systems)
        brier = np.mean([cost(rules, seed) for seed in range(len(scenes))])
        picked = np.mean([outcomes[scene.candidates.index(forecast(rules, scene))] for scene, outcomes in scenes])
        print(f"{name:14}Brier score {brier:.1f}; the forecast pass succeeds in {picked:.1%} of scenes")
    marking({"untuned forecast": agents["pass-sugeno"], "tuned forecast": agents["pass-forecast"]})


def marking(agents):
    """The share of passes stopped in 2,000 unseen scenes, with differences paired by scene."""
    markers = {"follows its man": lambda scene: scene.receiver}
    markers |= {name: partial(forecast, RuleBase(agent.systems)) for name, agent in agents.items()}
    for looks_again in (False, True):
        for cycles in (3, 6):
            print(
                f"The marker runs for {cycles} cycles; the passer chooses {'after' if looks_again else 'before'} that"
            )
            table = 100.0 * np.array([stops([*markers.values()], x, cycles, looks_again) for x in range(2000)]).T
            for name, row in zip(markers, table, strict=True):
                print(f"  {name:18}{mean(row)}% stopped; less following: {mean(row - table[0])}")
            print(f"  tuned less untuned: {mean(table[2] - table[1])}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        {"cores": cores, "budget": budget, "passes": passes}[sys.argv[1]]()
