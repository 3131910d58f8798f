"""Rules grown by play. Each winner is measured on games or episodes that its study never drew.

python benchmarks/learning.py duellist|pilot|missing|gym [ID ...] [--seeds 0 1 2 3 4] [--trials N] [--time S] [--jobs N]
"""

import argparse
import logging
import runpy
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from kessler_agent.fuzzy.sentences import format_rule
from kessler_tuner import evaluate, export, show, tune

RIVAL = "champion-2"
DUELS = 500  # Each from both sides.
EPISODES = 100
MOST_RULES = {"LunarLander-v3": 16}


def grown(study, seed, options, name, **keys):
    out = Path(options.out or tempfile.mkdtemp()) / f"{name}-{seed}"
    limits = {"trials": options.trials, "time": options.time, "validation_games": 128, "test_games": 64}
    return tune(study, out, seed=seed, jobs=options.jobs, **limits, **keys)


def describe(result, figure):
    summary, audit = result.summary, result.audit()
    effort = f"{summary.trials:,} trials, {summary.search_cases:,} cases, {summary.search_seconds:.0f} s of play"
    print(f"{summary.name}, seed {summary.seed}: {figure:.4g}; {audit.rules} rules, readable: {audit.passed}; {effort}")
    return figure


def sum_up(figures):
    print(f"Median {np.median(figures):.4g}, worst {min(figures):.4g}", flush=True)


def share_of_hits(agent, options, games=DUELS):
    rows = evaluate(agent, scenarios="mixed-duel", rival=RIVAL, games=games, seed=7_000, jobs=options.jobs).rows[
        "games"
    ]
    ours, theirs = (sum(row[name] for row in rows) for name in ("hits", "rival_hits"))
    return 100 * ours / (ours + theirs)


def duellist(options):
    results = (grown("from-scratch", seed, options, "duellist") for seed in options.seeds)
    sum_up([describe(each, share_of_hits(each.best, options)) for each in results])


def pilot(options):
    """Odd seeds keep the pilot's inputs and terms. Even ones have no system at all."""
    agent = show("pilot").agent
    starts = [replace(agent, systems=each) for each in ((), tuple(replace(x, rules=()) for x in agent.systems))]
    study = {"name": "pilot", "grow": True, "max_rules": 12}
    results = (grown(study | {"agent": starts[seed % 2]}, seed, options, "pilot") for seed in options.seeds)
    sum_up([describe(each, field_hits(each.best, options)) for each in results])


def field_hits(agent, options):
    return np.mean([row["hits"] for row in evaluate(agent, games=200, seed=7_000, jobs=options.jobs).rows["games"]])


def without(agent, system, index):
    """Nor with an input that only that rule read, so that its terms are not handed back."""
    rules = system.rules[:index] + system.rules[index + 1 :]
    text = " ".join(format_rule(rule, system.name) for rule in rules)
    inputs = tuple(each for each in system.inputs if f" {each.name} IS " in text)
    return agent.with_system(replace(system, rules=rules, inputs=inputs))


def missing(options):
    """The champion less each of the rules that it loses most without, and then the whole champion."""
    champion = show("champion").agent
    whole = share_of_hits(champion, options, games=150)
    smaller = {
        format_rule(rule, system.name): without(champion, system, index)
        for system in champion.systems
        for index, rule in enumerate(system.rules)
    }
    shares = {rule: share_of_hits(agent, options, games=150) for rule, agent in smaller.items()}
    strongest = sorted(shares, key=shares.get)
    study = {"space": "rules", "grow": True, "scenarios": "mixed-duel", "rivals": [RIVAL], "trials": 1_000}
    for seed in options.seeds:
        rule, count = strongest[seed], sum(len(system.rules) for system in champion.systems)
        result = grown(study | {"agent": smaller[rule], "max_rules": count}, seed, options, "missing")
        before, after = shares[rule], share_of_hits(result.best, options, games=150)
        print(
            f"Without {rule}: {before:.1f}% for {whole:.1f}%. It added", [x.now for x in result.summary.outcome.changes]
        )
        describe(result, 100 * (after - before) / (whole - before))
    print(grown(study | {"agent": champion}, 0, options, "whole").summary.outcome.verdict)


def gym(options):
    for name in options.ids:
        results = (grown(f"gym:{name}", x, options, name, max_rules=MOST_RULES.get(name)) for x in options.seeds)
        sum_up([describe(each, mean_return(name, each.folder)) for each in results])


def mean_return(name, folder):
    """Of the exported file, in an environment as Gymnasium makes it."""
    import gymnasium

    act = runpy.run_path(export(folder, "python", folder / "rules.py"))["act"]
    environment, total = gymnasium.make(name), 0.0
    for seed in range(EPISODES):
        (observation, _), over = environment.reset(seed=seed), False
        while not over:
            observation, reward, terminated, truncated, _ = environment.step(act(observation))
            total, over = total + float(reward), terminated or truncated
    return total / EPISODES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["duellist", "pilot", "missing", "gym"])
    parser.add_argument("ids", nargs="*", default=["CartPole-v1", "MountainCar-v0", "Pendulum-v1", "LunarLander-v3"])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--trials", type=int)
    parser.add_argument("--time", type=float)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", help="A folder in which to keep the studies.")
    parser.add_argument("--verbose", action="store_true", help="Log each stage of the search.")
    arguments = parser.parse_args()
    if arguments.verbose:
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("kessler_tuner.study.search").setLevel(logging.DEBUG)
    globals()[arguments.benchmark](arguments)
