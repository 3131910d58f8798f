"""The hypervolume of the `pareto` study's front, on fresh games.

python benchmarks/studies_front.py FOLDER...

Each FOLDER holds `kessler-tuner tune pareto --repeats 5 --test-games 2`. The first is set against the others.
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import stats

from kessler_tuner import evaluate, show

GAMES = 300
MOST_RULES = 13  # One more than the study allows. With no hits and no accuracy, it is the reference point.


def point(path):
    means = evaluate(path, games=GAMES, jobs=1).comparison.set_index("measure")["mean"]
    return means["hits"], means["accuracy"], sum(len(system.rules) for system in show(path).agent.systems)


def area(points):
    """That which some (hits, accuracy) points dominate."""
    hits = [*sorted((each[0] for each in points), reverse=True), 0.0]
    return sum((more - less) * max(y for x, y in points if x >= more) for more, less in pairwise(hits))


def hypervolume(points):
    return sum(area([(x, y) for x, y, rules in points if rules <= most]) for most in range(MOST_RULES))


if __name__ == "__main__":
    volumes = []
    for folder in map(Path, sys.argv[1:]):
        fronts = [list(map(point, seed.glob("front/[0-9]*.toml"))) for seed in sorted(folder.glob("seed-*"))]
        volumes.append(list(map(hypervolume, fronts)))
        print(f"{folder}: {np.mean(volumes[-1]):.0f} {np.round(volumes[-1])}, with {list(map(len, fronts))} agents")
        if len(volumes) > 1:
            low, high = stats.ttest_ind(volumes[0], volumes[-1], equal_var=False).confidence_interval()
            print(f"  The first has {np.mean(volumes[0]) - np.mean(volumes[-1]):+.0f} ({low:+.0f} to {high:+.0f}) more")
