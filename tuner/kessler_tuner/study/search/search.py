"""What every kind of search has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_spaces.parameters import Parameter
from kessler_spaces.space import Space
from kessler_tuner.study.folder.journal import Trial
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.task import Candidate, Task


class Search(ABC):
    """Its state follows from the trials that it has absorbed, whether they were just played or read from a journal."""

    parameters: Sequence[Parameter] = ()  # Those that every trial has.

    def __init__(self, task: Task, space: Space) -> None:
        self.settings, self.space, self.task = task.study.settings, space, task
        self.objectives = task.objective.optimised
        self.constraints = [each for each in task.objective.constraints if not each.timed]
        self.measures = list(dict.fromkeys([SCORE, *task.recorded, *task.objective.named]))
        self.trials = self.failed = self.cases = 0
        self.failed_in_a_row = 0
        self.seconds = 0.0
        self.last_began: datetime | None = None
        self.by_size: dict[float, list[Trial]] = {}  # The best with each number of rules, when that is traded off.
        self.latest_score = math.nan  # In the last whole generation.

    @abstractmethod
    def play(self, total: int) -> list[Trial]:
        """The rest of this generation, as far as `total` trials in all."""

    @abstractmethod
    def finalists(self) -> list[Candidate]:
        """The starting agent, and then the search's favourites, the likeliest first."""

    @property
    def exhausted(self) -> bool:
        """Whether it has nothing more to try."""
        return False

    @property
    def steps(self) -> list[Agent]:
        """If it grows rules: the starting agent, and each agent that took the place of the last."""
        return []

    def leader(self) -> Agent:
        return self.finalists()[:2][-1].agent

    def warnings(self) -> list[str]:
        return []

    def absorb(self, trial: Trial) -> None:
        if trial.began != self.last_began:
            self.seconds += trial.ended.timestamp() - trial.began.timestamp()
        self.last_began = trial.began
        self.trials += 1
        self.cases += trial.cases
        self.failed += not trial.figures
        self.failed_in_a_row = 0 if trial.figures else self.failed_in_a_row + 1

    def trials_of(
        self, sample: Sample, params: Sequence[dict[str, float | str]], notes: Sequence[dict[str, Any]], began: datetime
    ) -> list[Trial]:
        """The next trials, which have just played."""
        means, ended = np.array([sample.means(name) for name in self.measures]).T.tolist(), datetime.now()
        trials = []
        for number, (values, noted, row) in enumerate(zip(params, notes, means, strict=True), self.trials):
            figures = dict(zip(self.measures, row, strict=True)) if math.isfinite(row[0]) else {}
            violation = sum(each.violation(figures[each.measure]) for each in self.constraints) if figures else math.inf
            trials.append(Trial(number, noted, values, figures, float(violation), sample.size, began, ended))
        return trials
