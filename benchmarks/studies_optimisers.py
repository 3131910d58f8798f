"""The optimisers, Optuna's samplers, common practice and free triangles, at equal numbers of search games.

Each tunes the paper's agent for hits, and its winner then plays 1,000 unseen standard fields in the simulator.
Give the names of some rows to run only those.
"""

import os
import sys
from dataclasses import replace

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from optuna.samplers import CmaEsSampler, QMCSampler
from scipy import stats

from kessler_spaces.audit import audit
from kessler_tuner import evaluate
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.search.generations import Generations
from kessler_tuner.study.verdict.budgets import VALIDATION
from kessler_tuner.study.verdict.selection import Race

GAMES = 6_400
SEEDS = 5
FREE = {"free_triangles": True}


def two_fixed_games(task):
    sample = task.sample
    task.sample = lambda agents, draw: sample(agents, Draw("search", 0, 2))


# The study's settings, the games that a trial costs, and a sampler to pass.
ROWS = {
    "cma-es": ({}, 8, None),
    "free": ({"space": FREE}, 8, None),
    "ga": ({"optimiser": "ga"}, 8, None),
    "tpe": ({"optimiser": "tpe"}, 8, None),
    "random": ({"optimiser": "random"}, 8, None),
    "CmaEsSampler": ({}, 8, lambda seed: CmaEsSampler(seed=seed, popsize=32)),
    "QMCSampler": ({}, 8, lambda seed: QMCSampler(seed=seed, scramble=True)),
    "baseline": ({"optimiser": "ga", "space": FREE}, 2, None),
}


def winner(name, seed, workers):
    settings, cost, sampler = ROWS[name]
    study = read_study({"agent": "paper", "games": 8, "seed": seed} | settings, {})
    task = open_task(replace(study, sampler=sampler and sampler(seed)), workers)
    if name == "baseline":
        two_fixed_games(task)
    search, trials = Generations(task, task.space(())), GAMES // cost
    while search.trials < trials:
        for trial in search.play(trials):
            search.absorb(trial)
    finalists = search.finalists()
    if name == "baseline":  # Common practice keeps the best trial.
        return next(each.agent for each in finalists if each.trial is not None)
    return finalists[Race(task, [], ["score"]).run(finalists, VALIDATION.after(GAMES), drop=True)].agent


def hits(agent):
    return evaluate(agent, games=1000, jobs=1).games["hits"].mean()


def main():
    start, gains = hits("paper"), {}
    print(f"Untuned: {start:.1f} hits. Gains, as a mean with its 95% interval over the seeds:")
    with Workers(1) as workers:
        for name in sys.argv[1:] or ROWS:
            agents = [winner(name, seed, workers) for seed in range(SEEDS)]
            gains[name] = np.array([hits(agent) - start for agent in agents])
            low, high = stats.ttest_1samp(gains[name], 0.0).confidence_interval()
            readable = sum(audit(agent).passed for agent in agents)
            each = " ".join(f"{gain:.0f}" for gain in gains[name])
            print(
                f"  {name:13}{gains[name].mean():+6.1f} ({low:+.1f} to {high:+.1f})  {readable} readable  [{each}]",
                flush=True,
            )
    if {"cma-es", "free"} <= gains.keys():
        print(f"The readable space keeps {gains['cma-es'].mean() / gains['free'].mean():.0%} of the free one's gain.")


if __name__ == "__main__":
    main()
