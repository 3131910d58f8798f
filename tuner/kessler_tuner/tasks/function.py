"""A user's cost function as a task."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_tuner.runtime.user_code import seeded
from kessler_tuner.runtime.user_objects import user_object
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.measures import Measure, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.scoring import Rules, Scorer
from kessler_tuner.study.settings import Source, Study, StudySettings
from kessler_tuner.study.task import PROBE, Task


class FunctionSettings(StudySettings):
    cost: Source


class FunctionTask(Task):
    """`cost(rules, seed)` is given fresh seeds, as a game would be. `cost(rules)` is called once, if it has no luck."""

    Settings = FunctionSettings
    settings: FunctionSettings
    measures = Measures(cost=Measure("minimize", "in its own units"))
    name, key = "function", "cost"

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__(study, workers)
        with located("cost"):
            self.code = user_object(self.settings.cost, study.home)
            self.takes_seed = takes_seed(self.code.load())
        self.file = self.code.file
        if not self.takes_seed:
            self.trial_size, self.kind = 1, "calls of the cost"
            self.warnings.append("The cost takes no seed, so nothing is held out from the search.")

    @property
    def title(self) -> str:
        cost = self.settings.cost
        return f"Cost: {PurePosixPath(cost).name if isinstance(cost, str) else 'given in Python'}"

    @property
    def scorer(self) -> Scorer:
        return super().scorer._replace(afresh=True)

    def score(self, rules: Rules, case: int) -> float:
        cost = getattr(self.file.module, self.code.name) if self.file else self.code.load()
        if self.takes_seed:
            return float(cost(rules, case))
        with seeded(case):
            return float(cost(rules))

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        if not self.takes_seed and draw.purpose != "search":
            costs = self.score_all(agents, PROBE, 2)[:, :, 0]
            if np.array_equal(costs[:, 0], costs[:, 1], equal_nan=True):
                sample = self.sample_of(agents, {"cost": costs[:, :1]}, [0], [0])
                return None if draw.start else replace(sample, exact=True)
        return super().measure(agents, draw)


def takes_seed(function: Callable[..., Any]) -> bool:
    for arguments in ((None, 0), (None,)):
        with suppress(TypeError):
            inspect.signature(function).bind(*arguments)
            return len(arguments) == 2
    raise InputError("A cost takes the rules and a seed: def cost(rules, seed).")
