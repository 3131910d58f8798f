"""Calling a task's `score` for each agent and case, so that a call which fails or hangs costs only itself."""

import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner.runtime.user_code import supervised
from kessler_tuner.runtime.user_objects import UserObject
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import Measure


class Rules(RuleBase):
    """What a task scores: a rule base to call, and the agent's constants. Both are copies."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(deepcopy(agent.systems))
        self.constants = dict(agent.constants)


class RecordingRules(Rules):
    """It notes every number that it is given, whether its rules read it or not."""

    def __init__(self, agent: Agent, seen: list[dict[str, float]]) -> None:
        super().__init__(agent)
        self.seen = seen

    def run(self, columns: Mapping[str, Sequence[float]]) -> list[list[float]]:
        numbers = {}
        for name, values in columns.items():
            with suppress(TypeError, ValueError):
                numbers[name] = list(map(float, values))
        self.seen.extend(dict(zip(numbers, row, strict=True)) for row in zip(*numbers.values(), strict=False))
        return super().run(columns)


class Scorer(NamedTuple):
    score: Callable[[Rules, Any], Any]
    measures: Mapping[str, Measure]
    code: UserObject  # Where `score` runs.
    seconds: float  # For each call.
    afresh: bool = False  # Whether each call gets its own copy of the variables of the code's file.
    rules_of: Callable[[Agent], Any] = Rules  # What `score` is given.

    def table(self, agents: Sequence[Agent], cases: Sequence[Any]) -> tuple[Floats, list[str]]:
        """By agent, case and measure, with NaN where a call failed; and the tracebacks of those."""
        table, errors = np.full((len(agents), len(cases), len(self.measures)), np.nan), []
        call, rule_bases = self.code.caller(self.afresh), list(map(self.rules_of, agents))
        left = iter(list(np.ndindex(table.shape[:2])))

        def go_on() -> None:
            for row, column in left:
                rule_bases[row].constants = dict(agents[row].constants)
                try:
                    table[row, column] = self.checked(
                        call(partial(self.score, rule_bases[row], cases[column]), self.seconds)
                    )
                except Exception:
                    errors.append(traceback.format_exc())

        while True:
            try:
                supervised(go_on)
                return table, errors
            except TimeoutError as error:  # That call is given up, and the rest go on.
                errors.append(f"TimeoutError: {error}")

    def checked(self, result: Any) -> list[float]:
        if not isinstance(result, Mapping):
            result = {next(iter(self.measures)): result}
        if result.keys() != self.measures.keys():
            raise ValueError(f"score() gave {list(result)}, but the task's measures are {list(self.measures)}.")
        for name, measure in self.measures.items():
            if not math.isfinite(value := float(result[name])):
                raise ValueError(f"The {name} is NaN or infinite. Return a finite number.")
            if not measure.limits[0] <= value <= measure.limits[1]:
                raise ValueError(f"The {name} is {value:g}, which is beyond its limits of {measure.limits}.")
        return [float(result[name]) for name in self.measures]

    def with_penalties(self, table: Floats, reference: Floats) -> Floats:
        """So that failing on hard cases never pays, a failed case counts as the agent's worst, and at least as a
        standard deviation worse than the worst in `reference`. An agent that always failed keeps its NaN."""
        table = table.copy()
        for index, measure in enumerate(self.measures.values()):
            losses = -measure.sign * reference[:, index][np.isfinite(reference[:, index])]
            least = losses.max() + (losses.std() or abs(losses.max()) or 1.0) if len(losses) else -math.inf
            for row in table[:, :, index]:
                if (failed := np.isnan(row)).any() and not failed.all():
                    loss = max(least, (-measure.sign * row[~failed]).max())
                    row[failed] = np.clip(-measure.sign * loss, *measure.limits)
        return table
