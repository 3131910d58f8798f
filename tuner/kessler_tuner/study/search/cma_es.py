"""CMA-ES, the default optimiser. It gives the same trials on every machine."""

from functools import cache
from typing import Any

import numpy as np

from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.search.ranking import Batch, best_first

SPARE_DRAWS = 8


class CmaEs:
    MOST_DIMENSIONS = 250  # For a full covariance matrix. Beyond that it learns too slowly to repay its cost.
    COLLAPSED = 1e-3  # A generation this narrow has converged, so the search starts afresh from there.

    def __init__(self, start: Floats, population: int, steps: Floats) -> None:
        self.start, self.population, self.steps = start, population, steps
        self.restart(start)

    def restart(self, mean: Floats) -> None:
        # It works in units of the first steps, in which it starts out round.
        self.strategy: Any = strategy_at(mean / self.steps, self.population)

    def ask(self, random: np.random.Generator) -> Floats:
        # The library's own ask() multiplies by the eigenvectors, which a last-bit difference between two machines
        # can turn freely while eigenvalues are equal. The symmetric root of the covariance is the same on both. It
        # is found by setting the library's draws against those that a round search makes from the same seed.
        normal = random.standard_normal((self.population, len(self.start)))
        drawn, round_ones = draws(self.strategy), round_draws(len(self.start))
        if len(self.start) <= self.MOST_DIMENSIONS:
            _, lengths, axes = np.linalg.svd(np.linalg.lstsq(round_ones, drawn)[0])
            moves = (normal @ axes.T * lengths) @ axes
        else:
            moves = normal * np.linalg.norm(drawn, axis=0) / np.linalg.norm(round_ones, axis=0)
        return np.asarray(self.centre() + moves * self.steps)

    def tell(self, generation: Batch) -> None:
        order = best_first(generation.losses, generation.violations)
        self.strategy.tell([(generation.points[row] / self.steps, float(rank)) for rank, row in enumerate(order)])
        spread = generation.points.std(axis=0).max()
        if spread < self.COLLAPSED or spread > 10.0:  # Where nothing matters, the step may also grow without end.
            self.restart(self.centre())

    def centre(self) -> Floats:
        return np.asarray(self.strategy.mean * self.steps)


def strategy_at(mean: Floats, population: int | None = None) -> Any:
    import cmaes  # It takes a second, which only a search need wait.

    kind = cmaes.CMA if len(mean) <= CmaEs.MOST_DIMENSIONS else cmaes.SepCMA
    return kind(mean, 1.0, population_size=population)


def draws(strategy: Any) -> Floats:
    """Moves from its mean: enough to show its shape, and a few more so that they show it precisely."""
    strategy.reseed_rng(0)
    count = SPARE_DRAWS + (strategy.dim if strategy.dim <= CmaEs.MOST_DIMENSIONS else 0)
    return np.asarray([strategy.ask() - strategy.mean for _ in range(count)])


@cache
def round_draws(dimensions: int) -> Floats:
    return draws(strategy_at(np.zeros(dimensions)))
