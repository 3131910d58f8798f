"""Any Optuna sampler as an optimiser.

It works on a study of its own, in memory, which holds the values that it asked for. The journal holds those that were
played, and the two differ where a sampler asks for corners that are out of order.
"""

from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseGASampler, BaseSampler, NSGAIISampler, RandomSampler, TPESampler
from optuna.samplers.nsgaii import PolynomialMutation
from optuna.trial import TrialState

from kessler_spaces.parameters import Parameter
from kessler_spaces.space import Space
from kessler_tuner.study.folder.journal import distribution_of, quietly
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.objective import Objective
from kessler_tuner.study.search.ranking import Batch
from kessler_tuner.study.settings import Study

MUTATED_GENES = 3.0  # In a child, on average.
FIRST_SPREAD = 1.5  # Of the first generation around the start, in steps.
SAME_POINT = 1e-5


def named_sampler(study: Study, genes: int) -> BaseSampler:
    """With one objective, NSGA-II is a plain genetic algorithm: binary tournaments, uniform crossover, polynomial
    mutation, and survival of the best of parents and children."""
    settings, seed = study.settings, study.settings.seed % 2**32
    if study.optimiser == "tpe":
        return TPESampler(seed=seed)
    if study.optimiser == "random":
        return RandomSampler(seed=seed)
    mutation = PolynomialMutation(eta=max(0.0, 1.0 / settings.step - 2.0))  # It moves 1 / (eta + 2) of the range.
    chance = min(0.5, MUTATED_GENES / genes)
    return NSGAIISampler(population_size=settings.population, mutation=mutation, mutation_prob=chance, seed=seed)


class OptunaOptimiser:
    """To resume, it asks the sampler for each earlier generation again. One with the same seed gives the same trials,
    and goes on as if it had never stopped. One that gives others is shown the trials that were played instead."""

    def __init__(self, study: Study, space: Space, objective: Objective) -> None:
        self.settings, self.space, self.parameters = study.settings, space, space.parameters
        self.starts_nearby = study.sampler is None and study.optimiser != "random"
        self.distributions = {each.name: distribution_of(each, each.step) for each in self.parameters}
        self.signs = np.array([-objective.measures[name].sign for name in objective.optimised])
        self.constrained = bool(objective.constraints)
        self.asked: list[optuna.Trial] = []
        self.untold: list[Batch] = []  # They wait until the next ask, so a finished study never pays for them.
        self.latest: Batch | None = None
        self.generations, self.repeats_itself = 0, True
        with quietly():
            sampler = study.sampler or named_sampler(study, len(self.parameters))
            directions = [objective.measures[name].direction for name in objective.optimised]
            self.study = optuna.create_study(sampler=sampler, directions=directions)
        self.study.stop = lambda: None  # type: ignore[method-assign]  # A grid that has run out goes round again.

    def ask(self, random: np.random.Generator) -> Floats:
        with quietly():
            for generation in self.untold:
                self.finish(self.trials_of(generation), generation)
            self.untold, self.asked = [], self.next_generation()
        return self.points_of(self.asked)

    def tell(self, generation: Batch) -> None:
        self.untold.append(generation)
        self.latest = generation

    def next_generation(self) -> list[optuna.Trial]:
        given = [] if self.generations else self.first_points()
        trials = list(map(self.begin, given))
        return trials + [self.begin(None) for _ in range(self.settings.population - len(trials))]

    def trials_of(self, generation: Batch) -> list[optuna.Trial]:
        """Running trials at the points that were played."""
        asked, self.asked = self.asked or (self.next_generation() if self.repeats_itself else []), []
        if asked and np.abs(self.points_of(asked) - generation.points).max() < SAME_POINT:
            return asked
        self.repeats_itself = False
        for trial in asked:
            self.study.tell(trial, state=TrialState.FAIL)
        return list(map(self.begin, generation.points))

    def first_points(self) -> list[Floats]:
        shape = self.settings.population - 1 if self.starts_nearby else 0, len(self.parameters)
        random = np.random.default_rng(self.settings.seed)
        moves = random.normal(0.0, FIRST_SPREAD * self.settings.step * self.space.scales, shape)
        return [self.space.start, *np.clip(self.space.start + moves, 0.0, 1.0)]

    def begin(self, point: Floats | None) -> optuna.Trial:
        """A trial at this point, or else where the sampler chooses."""
        if point is not None:
            self.study.enqueue_trial(dict(zip(self.distributions, map(value_at, self.parameters, point), strict=True)))
        trial = self.study.ask(self.distributions)
        if point is not None and isinstance(sampler := self.study.sampler, BaseGASampler):
            # It takes as parents only the trials that it has put in a generation.
            frozen = self.study.get_trials(deepcopy=False, states=[TrialState.RUNNING])[-1]
            sampler.get_parent_population(self.study, sampler.get_trial_generation(self.study, frozen))
        return trial

    def finish(self, trials: list[optuna.Trial], generation: Batch) -> None:
        for trial, losses, violation in zip(trials, generation.losses, generation.violations, strict=True):
            if np.isinf(violation):
                self.study.tell(trial, state=TrialState.FAIL)
                continue
            if self.constrained:
                trial.set_constraint("violation", float(violation))
            self.study.tell(trial, (losses * self.signs).tolist())
        self.generations += 1

    def centre(self) -> Floats:
        assert self.latest is not None
        return np.asarray(np.median(self.latest.best(self.settings.population // 2).points, axis=0))

    def points_of(self, trials: list[optuna.Trial]) -> Floats:
        rows = [trial.params for trial in trials]
        return np.array([[coordinate_of(each, row[each.name]) for each in self.parameters] for row in rows])


def coordinate_of(parameter: Parameter, value: Any) -> float:
    return parameter.coordinate(parameter.choices.index(value) if parameter.choices else value)


def value_at(parameter: Parameter, coordinate: float) -> float | str:
    index = min(max(int(coordinate * parameter.count), 0), parameter.count - 1)
    if parameter.choices:
        return parameter.choices[index]
    return min(index * parameter.step + parameter.low, parameter.high)
