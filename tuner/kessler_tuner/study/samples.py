"""Agents' figures on shared cases, and what can be concluded from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import conditions
from kessler_tuner.study.intervals import CONFIDENCE, Floats, Integers, margins_of_error, spread_of
from kessler_tuner.study.measures import SCORE, Measure, Measures
from kessler_tuner.study.summary import Comparison, Estimate

Limits = tuple[float, float]


@dataclass(frozen=True)
class Sample:
    """A case is a game, a row of a table or a seed of a cost. An agent that failed has a score of NaN."""

    measures: Measures
    figures: dict[str, Floats]  # By measure: [agent, case].
    cases: Sequence[Any]
    groups: Integers  # Cases that are not independent, such as one scenario from both sides, share a number.
    parts: Integers  # Each case's part, as an index into `weights`.
    weights: dict[str, float]  # By part.
    limits: dict[str, Floats] = field(default_factory=dict)  # [least or most, case], where cases have their own.
    exact: bool = False  # Whether the cases have no luck in them.

    @property
    def size(self) -> int:
        return len(self.cases)

    def where(self, chosen: NDArray[np.bool_]) -> "Sample":
        return replace(
            self,
            figures={name: table[:, chosen] for name, table in self.figures.items()},
            limits={name: table[:, chosen] for name, table in self.limits.items()},
            cases=list(compress(self.cases, chosen)),
            groups=self.groups[chosen],
            parts=self.parts[chosen],
        )

    def followed_by(self, more: "Sample") -> "Sample":
        return replace(
            self,
            figures={name: np.hstack([table, more.figures[name]]) for name, table in self.figures.items()},
            limits={name: np.hstack([table, more.limits[name]]) for name, table in self.limits.items()},
            cases=[*self.cases, *more.cases],
            groups=np.concatenate([self.groups, more.groups]),
            parts=np.concatenate([self.parts, more.parts]),
        )

    def of_agents(self, rows: Sequence[int]) -> "Sample":
        return replace(self, figures={name: table[list(rows)] for name, table in self.figures.items()})

    def beside(self, others: "Sample") -> "Sample":
        """With more agents, on the same cases."""
        figures = {name: np.vstack([table, others.figures[name]]) for name, table in self.figures.items()}
        return replace(self, figures=figures)

    def with_score(self, objectives: Sequence[Mapping[str, float]]) -> "Sample":
        """Each case is scored by its own part's objective."""
        score, limits = np.zeros_like(self.figures["rules"]), np.zeros((2, self.size))
        for index, objective in enumerate(objectives):
            cases = self.parts == index
            for name, weight in objective.items():
                if signed := self.measures[name].sign * weight:
                    score[:, cases] += signed * self.figures[name][:, cases]
                    limits[:, cases] += np.sort(signed * self.limits_of_cases(name)[:, cases], axis=0)
        return replace(self, figures={SCORE: score, **self.figures}, limits={SCORE: limits, **self.limits})

    def strata(self, name: str) -> list[tuple[float, NDArray[np.bool_]]]:
        """The share and the cases of each part that counts towards a measure."""
        only = name.rpartition(".")[0]
        found = [
            (weight, self.parts == index)
            for index, (part, weight) in enumerate(self.weights.items())
            if only in ("", part)
        ]
        total = sum(weight for weight, cases in found if cases.any())
        return [(weight / total, cases) for weight, cases in found if cases.any()]

    def means(self, name: str) -> Floats:
        """Each agent's mean, with parts counted by their weights. It does not depend on who else is in the sample."""
        table = self.figures[name.rpartition(".")[2]]
        means = np.zeros(len(table))
        for share, cases in self.strata(name):
            means += share * (table[:, cases].cumsum(axis=1)[:, -1] / cases.sum())  # sum() reorders by the shape.
        return means

    def weighted_scores(self) -> Floats:
        """By agent and case, so that a plain mean counts the parts by their weights."""
        return self.figures[SCORE] * sum(share * cases / cases.mean() for share, cases in self.strata(SCORE))

    def limits_of_cases(self, name: str) -> Floats:
        declared = np.array(self.measures[name].limits, dtype=float)[:, None].repeat(self.size, axis=1)
        return self.limits.get(name.rpartition(".")[2], declared)

    def limits_of_mean(self, name: str) -> Limits:
        """Other cases of a part may be drawn in other proportions, so its widest limits count."""
        least, most = self.limits_of_cases(name)
        strata = self.strata(name)
        return (
            sum(share * float(least[cases].min()) for share, cases in strata),
            sum(share * float(most[cases].max()) for share, cases in strata),
        )

    def estimate(self, name: str, agent: int, less: int | None = None, confidence: float = CONFIDENCE) -> Estimate:
        """An agent's mean, or its paired difference from another's, with its interval."""
        measure, strata, whole = self.measures[name], self.strata(name), self.figures[name.rpartition(".")[2]]
        table = whole[[agent] if less is None else [agent, less]]
        values = table[0] if less is None else table[0] - table[1]
        mean = sum(share * float(values[cases].mean()) for share, cases in strata)
        if not math.isfinite(mean):
            if less is not None and np.isfinite(table[0]).all():  # It works, and the other failed.
                mean = measure.sign * math.inf
            return Estimate(mean=mean, low=None, high=None)
        itself = less is not None and agent % len(whole) == less % len(whole)
        if self.exact or itself or measure.exact:
            return Estimate(mean=mean, low=mean, high=mean)
        spreads = [
            spread_of(values[cases], self.groups[cases], share, event_size(measure, table[:, cases]))
            for share, cases in strata
        ]
        paired = less is not None
        return within(self.limits_of_mean(name), mean, margins_of_error(spreads, confidence, paired), paired)

    def compare(self, name: str, before: int, after: int) -> Comparison:
        return Comparison(
            measure=name,
            unit=self.measures[name].unit,
            more_is_better=self.measures[name].sign > 0,
            limits=self.limits_of_mean(name),
            before=self.estimate(name, before),
            after=self.estimate(name, after),
            difference=self.estimate(name, after, before),
        )


def event_size(measure: Measure, figures: Floats) -> float:
    """How far an unusual case might lie from these: the measure's step, or else their range.

    If they have none, as when every game is cleared of its 400 hits, a bad case might lose it all. If they are all 0,
    it might reach the measure's other limit.
    """
    width = measure.limits[1] - measure.limits[0]
    return float(measure.step or np.ptp(figures) or np.abs(figures).max() or (width if math.isfinite(width) else 0.0))


def within(limits: Limits, mean: float, margins: tuple[float, float] | None, paired: bool) -> Estimate:
    """An interval that stops at the limits of a measure, or at those of a difference in it."""
    if margins is None:
        return Estimate(mean=mean, low=None, high=None)
    least, most = (limits[0] - limits[1], limits[1] - limits[0]) if paired else limits
    low, high = max(mean - margins[0], least), min(mean + margins[1], most)
    return Estimate(mean=mean, low=min(low, mean), high=max(high, mean))


def across_seeds(limits: Sequence[Limits], means: Floats, less: Floats | None = None) -> Estimate:
    """The mean of one figure from each seed of a study, or of its paired difference from another."""
    values = means if less is None else means - less
    margins = margins_of_error([spread_of(values, np.arange(len(values)), 1.0, 0.0)], CONFIDENCE, paired=True)
    widest = min(least for least, _ in limits), max(most for _, most in limits)
    return within(widest, float(values.mean()), margins, paired=less is not None)


def rule_figures(agents: Sequence[Agent | None], cases: int) -> dict[str, Floats]:
    rule_sets = [[rule for system in agent.systems for rule in system.rules] if agent else [] for agent in agents]
    counts = {
        "rules": [len(rules) for rules in rule_sets],
        "conditions": [len([each for rule in rules for each in conditions(rule.antecedent)]) for rules in rule_sets],
    }
    return {name: np.repeat(np.array(each, dtype=float)[:, None], cases, axis=1) for name, each in counts.items()}
