"""Agents' figures on shared cases, and what can be concluded from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import conditions
from kessler_tuner.study.folder.summary import Comparison, Estimate
from kessler_tuner.study.intervals import CONFIDENCE, Floats, Integers, reaches, spread_of
from kessler_tuner.study.measures import ANY, MEASURES, OF_RULES, SCORE, measure_of

if TYPE_CHECKING:
    from kessler_tuner.tasks.kessler.engines.games import Match

__all__ = ["Floats", "Integers", "Sample", "across_seeds", "rule_figures", "with_score"]


@dataclass(frozen=True)
class Sample:
    """A case is a game, a row of a table or a seed of a cost. An agent that failed has a score of NaN."""

    figures: dict[str, Floats]  # By measure: [agent, case].
    parts: Integers  # Each case's part, as an index into `weights`.
    units: Integers  # Cases that are not independent, such as one scenario from both sides, share a number.
    weights: dict[str, float]  # By part.
    matches: Sequence["Match"] = ()  # Each case's, if they are games.
    exact: bool = False  # Whether the cases have no luck in them.

    @property
    def cases(self) -> int:
        return len(self.parts)

    def where(self, chosen: NDArray[np.bool_]) -> "Sample":
        figures = {name: table[:, chosen] for name, table in self.figures.items()}
        matches = [match for match, kept in zip(self.matches, chosen, strict=False) if kept]
        return replace(self, figures=figures, parts=self.parts[chosen], units=self.units[chosen], matches=matches)

    def of_agents(self, rows: Sequence[int]) -> "Sample":
        return replace(self, figures={name: table[list(rows)] for name, table in self.figures.items()})

    def followed_by(self, more: "Sample") -> "Sample":
        figures = {name: np.hstack([table, more.figures[name]]) for name, table in self.figures.items()}
        parts, units = np.concatenate([self.parts, more.parts]), np.concatenate([self.units, more.units])
        return replace(self, figures=figures, parts=parts, units=units, matches=[*self.matches, *more.matches])

    def beside(self, others: "Sample") -> "Sample":
        """With more agents, on the same cases."""
        figures = {name: np.vstack([table, others.figures[name]]) for name, table in self.figures.items()}
        return replace(self, figures=figures)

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

    def estimate(self, name: str, agent: int, less: int | None = None, confidence: float = CONFIDENCE) -> Estimate:
        """An agent's mean, or its paired difference from another's, with its interval."""
        measure, strata, whole = measure_of(name), self.strata(name), self.figures[name.rpartition(".")[2]]
        table = whole[[agent] if less is None else [agent, less]]
        values = table[0] if less is None else table[0] - table[1]
        mean = sum(share * float(values[cases].mean()) for share, cases in strata)
        if not math.isfinite(mean):
            if less is not None and np.isfinite(table[0]).all():  # It works, and the other failed.
                mean = measure.sign * math.inf
            return Estimate(mean=mean, low=None, high=None)
        itself = less is not None and agent % len(whole) == less % len(whole)
        if self.exact or itself or (measure in OF_RULES.values() and not np.ptp(values)):
            return Estimate(mean=mean, low=mean, high=mean)
        spreads = [
            spread_of(values[cases], self.units[cases], share, measure.step or scale_of(table[:, cases]))
            for share, cases in strata
        ]
        if (reach := reaches(spreads, confidence, paired=less is not None)) is None:
            return Estimate(mean=mean, low=None, high=None)
        least, most = measure.limits
        if less is not None:
            least, most = least - most, most - least
        return Estimate(mean=mean, low=max(mean - reach[0], least), high=min(mean + reach[1], most))

    def compare(self, name: str, before: int, after: int) -> Comparison:
        sign, unit, *_ = measure_of(name)
        return Comparison(
            measure=name,
            unit=unit,
            more_is_better=sign > 0,
            before=self.estimate(name, before),
            after=self.estimate(name, after),
            difference=self.estimate(name, after, before),
        )


def scale_of(figures: Floats) -> float:
    """Their range. If they have none, as when every game is cleared of its 400 hits, a bad case might lose it all."""
    return float(np.ptp(figures) or np.abs(figures).max())


def across_seeds(name: str, means: Floats, less: Floats | None = None) -> Estimate:
    """The mean of one figure from each seed of a study, or of its paired difference from another."""
    values = means if less is None else means - less
    mean, (least, most) = float(values.mean()), measure_of(name).limits if less is None else ANY
    reach = reaches([spread_of(values, np.arange(len(values)), 1.0, 0.0)], CONFIDENCE, paired=True)
    if reach is None:
        return Estimate(mean=mean, low=None, high=None)
    return Estimate(mean=mean, low=max(mean - reach[0], least), high=min(mean + reach[1], most))


def rule_figures(agents: Sequence[Agent | None], cases: int) -> dict[str, Floats]:
    rule_sets = [[rule for system in agent.systems for rule in system.rules] if agent else [] for agent in agents]
    counts = {
        "rules": [len(rules) for rules in rule_sets],
        "conditions": [len([each for rule in rules for each in conditions(rule.antecedent)]) for rules in rule_sets],
    }
    return {name: np.repeat(np.array(each, dtype=float)[:, None], cases, axis=1) for name, each in counts.items()}


def with_score(
    figures: dict[str, Floats], parts: Integers, objectives: Sequence[Mapping[str, float]]
) -> dict[str, Floats]:
    """Add each case's score, by its own part's objective."""
    score = np.zeros_like(figures["rules"])
    for index, objective in enumerate(objectives):
        cases = parts == index
        for name, weight in objective.items():
            score[:, cases] += MEASURES[name].sign * weight * figures[name][:, cases]
    return {SCORE: score, **figures}
