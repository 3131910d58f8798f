"""True words, few changes and learnt rules. Each study is kept in FOLDER, so a second run only measures again.

python benchmarks/words.py quickstart|paper|scratch|narrow FOLDER [--seeds 0 1] [--jobs N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from kessler_spaces.changes import Difference
from kessler_tuner import evaluate, show, tune

FRESH = 2_000  # Games of the standard field, which no study has seen.


def fresh(agent, options):
    games = evaluate(agent, games=FRESH, seed=1, jobs=options.jobs).games
    return games.assign(accuracy=games.bullets_hit / games.shots.clip(lower=1))


def tuned(study, seed, options, **flags):
    """The test games choose nothing, and the fresh ones stand in for them."""
    return tune(study, options.folder / options.part / str(seed), seed=seed, jobs=options.jobs, test_games=4, **flags)


def mean(values):
    return f"{np.mean(values):.3g} ± {1.96 * np.std(values, ddof=1) / np.sqrt(len(values)):.2g}"


def places(result):
    return sum(len(each.places) for each in Difference(result.start, result.best).changes)


def quickstart(options):
    def score(agent):
        return evaluate(agent, study="quickstart", games=FRESH, seed=99, jobs=options.jobs).games.score

    start, gains = score("marksman"), []
    for seed in options.seeds:
        result = tuned("quickstart", seed, options)
        gains.append(score(result.best) - start)
        print(f"Seed {seed}: {places(result)} places, gain {mean(gains[-1])}")
    print(f"Mean gain {np.mean(gains):.3g}")


def paper(options):
    start, gains = fresh("paper", options), []
    for seed in options.seeds:
        result = tuned("paper", seed, options, trials=1600)
        games = fresh(result.best, options)
        gains.append([games.hits.mean() / start.hits.mean() - 1, 100 * (games.accuracy - start.accuracy).mean()])
        line = f"Seed {seed}: hits {gains[-1][0]:+.1%}, accuracy {gains[-1][1]:+.1f} points, {places(result)} places"
        print(f"{line}, readable: {result.audit().passed}")
    print("Mean: hits {:+.1%}, accuracy {:+.1f} points".format(*np.mean(gains, axis=0)))


def scratch(options):
    pilot = show("pilot").agent
    empty = replace(pilot, systems=tuple(replace(system, rules=()) for system in pilot.systems))
    study = {"agent": empty, "space": {"tune": "everything", "max_rules": 12}, "games": 8}
    rival = fresh("paper", options)
    for seed in options.seeds:
        result = tuned(study, seed, options)
        audit, hits = result.audit(), fresh(result.best, options).hits
        print(
            f"Seed {seed}: {audit.rules} rules, readable: {audit.passed}; hits {mean(hits)}, paper {mean(rival.hits)}"
        )


def narrow(options):
    for seed in options.seeds:
        test = tuned(
            Path(__file__).parents[1] / "tests/fixtures/narrow-outputs/narrow-outputs.toml", seed, options
        ).summary.outcome.test
        error = next(each for each in test.figures if each.measure == "error")
        print(f"Seed {seed}: mean error from {error.before.mean:.2f}% to {error.after.mean:.2f}% of the range")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (quickstart, paper, scratch, narrow)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
