"""The search of a space: generations of trials, each generation on cases of its own."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from kessler_spaces.space import INFERENCES, Space
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.folder.journal import Trial
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.search.cma_es import CmaEs
from kessler_tuner.study.search.ranking import Batch, joined
from kessler_tuner.study.search.samplers import OptunaOptimiser
from kessler_tuner.study.search.search import Search
from kessler_tuner.study.task import Candidate, Task

MARGIN = 0.1  # A point this far outside the cube still stands for the bound. Further out, it is reflected back.
DECIMALS = 6  # Of a point, so that the journal holds it exactly.
BEST_TRIALS = 6  # That become finalists.
SLOW_FINALISTS = (2, 100)  # Of centres, and of trials, where cases are slow: the fewest, and search cases for each.
SETTLING_GENERATIONS = 3  # After these, the centre of a noisy search is a better choice than its luckiest trial.
FRONT_TRIALS = 32
SIZE_TRIALS = 2  # For each number of rules, when that is traded off.
FAIR_SHARE = 1 / 3  # Of the trials, which TSK and Mamdani each need for the two to be compared.
AVERAGED = (0.1, 0.3)  # The last shares of the search whose mean centres become finalists.
CHECKPOINTS = (0.75, 0.5)  # And the centres at these shares of the way through it.


def inside(points: Floats) -> Floats:
    """An optimiser's points may stray outside the unit cube.

    Clipping alone would let a search wander off for ever where moving further changes nothing.
    """
    width = 1.0 + 2.0 * MARGIN
    reflected = width - np.abs((points + MARGIN) % (2.0 * width) - width) - MARGIN
    return np.where((points >= 0.0) & (points <= 1.0), points, reflected.clip(0.0, 1.0))


class Generations(Search):
    def __init__(self, task: Task, space: Space) -> None:
        super().__init__(task, space)
        self.parameters = space.parameters
        self.optimiser: CmaEs | OptunaOptimiser  # A study resumes by telling it every generation again.
        if task.study.optimiser == "cma-es":
            self.optimiser = CmaEs(space.start, self.settings.population, self.settings.step * space.scales)
        else:
            self.optimiser = OptunaOptimiser(task.study, space, task.objective)
        self.pending: list[Trial] = []  # Of a generation that is not yet whole.
        self.elite: Batch | None = None
        self.inferences = {each.name: Counter[object]() for each in space.parameters if each.choices == INFERENCES}
        self.centres: list[Floats] = []  # Of each generation. Being averages, they owe less to luck than any trial.

    def play(self, total: int) -> list[Trial]:
        began = datetime.now()
        generation, done = divmod(self.trials, self.settings.population)
        points = self.optimiser.ask(np.random.default_rng([self.settings.seed, generation])).copy()
        if generation == 0:
            points[0] = self.space.start
        points = points.round(DECIMALS)[done : done + total - self.trials]
        sample = self.task.sample(self.space.decode(inside(points)), Draw("search", generation, self.task.trial_size))
        params = [
            {
                x.name: x.choices[int(value)] if x.choices else value
                for x, value in zip(self.parameters, row, strict=True)
            }
            for row in self.space.values(inside(points)).tolist()
        ]
        return self.trials_of(sample, params, [{"point": point} for point in points.tolist()], began)

    def absorb(self, trial: Trial) -> None:
        super().absorb(trial)
        self.pending.append(trial)
        for name, counts in self.inferences.items():
            counts[trial.params.get(name)] += 1
        if trial.figures and "rules" in self.objectives:
            alike = [*self.by_size.get(trial.figures["rules"], []), trial]
            alike.sort(key=lambda each: (each.violation, -each.figures[SCORE]))
            self.by_size[trial.figures["rules"]] = alike[:SIZE_TRIALS]
        if len(self.pending) < self.settings.population:
            return
        scores = [each.figures[SCORE] for each in self.pending if each.figures]
        self.latest_score = sum(scores) / len(scores) if scores else math.nan
        self.optimiser.tell(self.batch(self.pending))
        self.elite, self.pending = self.best_trials(), []
        self.centres.append(inside(self.optimiser.centre()))
        self.task.after_generation(self.trials, self.leader)

    def batch(self, trials: Sequence[Trial]) -> Batch:
        signs = [-self.task.objective.measures[name].sign for name in self.objectives]
        return Batch(
            np.array([each.number for each in trials]),
            np.array([each.notes["point"] for each in trials]),
            np.array([[each.figures.get(name, 0.0) for name in self.objectives] for each in trials]) * signs,
            np.array([each.violation for each in trials]),
        )

    def best_trials(self) -> Batch | None:
        if not self.pending:
            return self.elite
        return joined(self.batch(self.pending), self.elite).best(FRONT_TRIALS if self.settings.pareto else BEST_TRIALS)

    def finalists(self) -> list[Candidate]:
        found: list[tuple[str, Floats, int | None]] = []
        last = len(self.centres)
        if last and not self.settings.pareto:
            for first in (last - math.ceil(last * share) for share in AVERAGED):
                origin = f"generations {first} to {last - 1}" if first < last - 1 else f"generation {first}"
                found.append((f"centre of {origin}", np.mean(self.centres[first:], axis=0), None))
            for index in (int((last - 1) * share) for share in (1.0, *CHECKPOINTS)):
                found.append((f"centre of generation {index}", self.centres[index], None))
        brief = self.task.slow and not self.settings.pareto  # Or the race might outlast the search.
        most = max(SLOW_FINALISTS[0], self.cases // SLOW_FINALISTS[1]) if brief else None
        found = found[:most]
        # Few and noisy games could not tell such finalists apart, and are better spent on confirming one.
        if brief and self.task.chaotic and isinstance(self.optimiser, CmaEs) and last >= SETTLING_GENERATIONS:
            found = found[1:2]
        elif best := self.best_trials():
            working = best.take(np.flatnonzero(np.isfinite(best.violations))[:most])
            found += [(f"trial {n}", inside(x), int(n)) for n, x in zip(working.numbers, working.points, strict=True)]
        sized = [each for size in sorted(self.by_size) for each in self.by_size[size]]
        found += [(f"trial {each.number}", inside(np.array(each.notes["point"])), each.number) for each in sized]
        finalists = [Candidate("start", self.space.agent)]
        for origin, point, trial in found:
            [agent] = self.space.decode(point[None])
            if all(agent != each.agent for each in finalists):
                finalists.append(Candidate(origin, agent, trial))
        return finalists

    def warnings(self) -> list[str]:
        """A search soon favours TSK or Mamdani, often by luck, and then says little of the other."""
        return [
            f"{name} was {inference} in only {counts[inference]:,} of {self.trials:,} trials, so that inference had no "
            "fair search. To compare the two, tune an agent with each, using --repeats."
            for name, counts in self.inferences.items()
            for inference in INFERENCES
            if counts[inference] < FAIR_SHARE * self.trials
        ]
