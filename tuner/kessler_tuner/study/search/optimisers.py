"""The optimisers. Each one's state depends only on what it was told, so a study resumes by telling it all again."""

from functools import cache
from typing import Any

import numpy as np

from kessler_tuner.study.samples import Floats
from kessler_tuner.study.search.ranking import Batch, best_first, joined

SPARE_DRAWS = 8


class Optimiser:
    """By itself, random search over the whole space."""

    def __init__(self, start: Floats, population: int, steps: Floats) -> None:
        self.start, self.population, self.steps = start, population, steps

    def ask(self, random: np.random.Generator) -> Floats:
        """A generation's points. They may stray outside the unit cube."""
        return random.random((self.population, len(self.start)))

    def tell(self, generation: Batch) -> None:
        pass

    def centre(self) -> Floats | None:
        """The middle of the search, if it has one. Being an average, it owes less to luck than the best trial."""
        return None


class CmaEs(Optimiser):
    MOST_DIMENSIONS = 250  # For a full covariance matrix. Beyond that it learns too slowly to repay its cost.
    COLLAPSED = 1e-3  # A generation this narrow has converged, so the search starts afresh from there.

    def __init__(self, start: Floats, population: int, steps: Floats) -> None:
        super().__init__(start, population, steps)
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
        order = best_first(generation.losses, generation.shortfalls)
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
    count = SPARE_DRAWS + strategy.dim * (strategy.dim <= CmaEs.MOST_DIMENSIONS)
    return np.asarray([strategy.ask() - strategy.mean for _ in range(count)])


@cache
def round_draws(dimensions: int) -> Floats:
    return draws(strategy_at(np.zeros(dimensions)))


class Nsga2(Optimiser):
    """A genetic algorithm: tournaments, uniform crossover, Gaussian mutation, and survival of the best-ranked."""

    MUTATED_GENES = 3.0  # In a child, on average.
    parents: Batch | None = None

    def ask(self, random: np.random.Generator) -> Floats:
        shape = (self.population, len(self.start))
        mutations = random.normal(0.0, 1.5 * self.steps, shape)
        if self.parents is None:
            return np.clip(self.start + mutations, 0.0, 1.0)
        # The parents are kept best first, so the lower of two indices wins their tournament.
        mothers, fathers = self.parents.points[random.integers(self.population, size=(2, 2, shape[0])).min(axis=0)]
        children = np.where(random.random(shape) < 0.5, mothers, fathers)
        mutated = random.random(shape) < min(0.5, self.MUTATED_GENES / shape[1])
        return np.asarray(children + mutated * mutations).clip(0.0, 1.0)

    def tell(self, generation: Batch) -> None:
        self.parents = joined(generation, self.parents).best(self.population)

    def centre(self) -> Floats | None:
        return None if self.parents is None else np.asarray(np.median(self.parents.points, axis=0))


class Tpe(Optimiser):
    """Optuna's tree-structured Parzen estimator. It is shown only the best and the latest, to keep its cost level."""

    KEPT_BEST = 50
    KEPT_LATEST = 200
    history: Batch | None = None

    def ask(self, random: np.random.Generator) -> Floats:
        if self.history is None:
            return super().ask(random)
        import optuna

        names = [f"x{index}" for index in range(len(self.start))]
        cube: dict[str, Any] = dict.fromkeys(names, optuna.distributions.FloatDistribution(0.0, 1.0))
        sampler = optuna.samplers.TPESampler(seed=int(random.integers(2**31)))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # Or it announces a new study in every generation.
        study = optuna.create_study(sampler=sampler, directions=["minimize"] * self.history.losses.shape[1])
        optuna.logging.set_verbosity(verbosity)
        study.add_trials(
            optuna.trial.create_trial(
                params=dict(zip(names, point.tolist(), strict=True)),
                distributions=cube,
                values=losses.tolist(),
                constraints={"shortfall": float(shortfall)},
            )
            for _, point, losses, shortfall in zip(*self.history, strict=True)
            if np.isfinite(shortfall)
        )
        trials = [study.ask(cube).params for _ in range(self.population)]
        return np.array([[trial[name] for name in names] for trial in trials])

    def tell(self, generation: Batch) -> None:
        seen = joined(self.history, generation)
        best = best_first(seen.losses, seen.shortfalls)[: self.KEPT_BEST]
        self.history = seen.take(np.union1d(best, np.arange(len(seen.numbers))[-self.KEPT_LATEST :]))


OPTIMISERS: dict[str, type[Optimiser]] = {"cma-es": CmaEs, "nsga-ii": Nsga2, "tpe": Tpe, "random": Optimiser}
