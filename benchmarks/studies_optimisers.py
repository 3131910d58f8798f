"""The optimisers, today's practice, free triangles and early stopping, at equal numbers of search games.

Each tunes the paper's agent for hits, and its winner then plays 1,000 unseen standard fields in the simulator.
Give the names of some rows to run only those.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy import stats

from kessler_spaces.audit import audit
from kessler_tuner import evaluate
from kessler_tuner.api.studies import read_study
from kessler_tuner.api.tuning import prepare
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.verdict.conclusion import VALIDATION
from kessler_tuner.study.verdict.selection import Race

GAMES = 6_400
FREE = {"free_triangles": True}


def two_fixed_games(problem):
    sample = problem.sample
    problem.sample = lambda agents, draw: sample(agents, Draw("search", 0, 2))


def stop_early(problem):
    """Only the better half of a generation plays the second half of its games."""
    sample = problem.sample

    def halved(agents, draw):
        first = sample(agents, draw._replace(stop=draw.stop // 2))
        kept = np.argsort(-first.means("score"))[: len(agents) // 2]
        second = sample([agents[row] for row in kept], draw._replace(start=draw.stop // 2))
        score = first.figures["score"] - 1000.0
        score[kept] = (first.figures["score"][kept] + second.figures["score"]) / 2.0
        return replace(first, figures=first.figures | {"score": score})

    problem.sample = halved


# The study's settings, the games that a trial costs, the number of seeds, and a change to how trials are played.
ROWS = {
    "cma-es": ({}, 8, 30, None),
    "free": ({"space": FREE}, 8, 8, None),
    "nsga-ii": ({"optimiser": "nsga-ii"}, 8, 5, None),
    "tpe": ({"optimiser": "tpe"}, 8, 5, None),
    "random": ({"optimiser": "random"}, 8, 5, None),
    "baseline": ({"optimiser": "nsga-ii", "space": FREE}, 2, 5, two_fixed_games),
    "stop-early": ({}, 6, 30, stop_early),
}


def winner(settings, cost, change, seed, workers):
    trials = GAMES // cost
    run = prepare(read_study({"agent": "paper", "games": 8, "seed": seed} | settings, {}), Path(), workers, print)
    if change:
        change(run.problem)
    while run.search.trials < trials:
        for trial in run.search.play(trials):
            run.search.absorb(trial)
    finalists = run.search.finalists()
    if change is two_fixed_games:  # Today's practice keeps the best trial.
        return next(each.agent for each in finalists if each.trial is not None)
    return finalists[Race(run.problem, [], ["score"]).run(finalists, VALIDATION.after(GAMES), drop=True)].agent


def hits(agent):
    return evaluate(agent, games=1000, jobs=1).games["hits"].mean()


def main():
    start, gains = hits("paper"), {}
    print(f"Untuned: {start:.1f} hits. Gains, as a mean with its 95% interval over the seeds:")
    with Workers(1) as workers:
        for name in sys.argv[1:] or ROWS:
            settings, cost, seeds, change = ROWS[name]
            agents = [winner(settings, cost, change, seed, workers) for seed in range(seeds)]
            gains[name] = np.array([hits(agent) - start for agent in agents])
            low, high = stats.ttest_1samp(gains[name], 0.0).confidence_interval()
            readable = sum(audit(agent).passed for agent in agents)
            each = " ".join(f"{gain:.0f}" for gain in gains[name])
            print(f"  {name:11}{gains[name].mean():+6.1f} ({low:+.1f} to {high:+.1f})  {readable} readable  [{each}]")
    if {"cma-es", "free"} <= gains.keys():
        print(f"The readable space keeps {gains['cma-es'].mean() / gains['free'].mean():.0%} of the free one's gain.")


if __name__ == "__main__":
    main()
