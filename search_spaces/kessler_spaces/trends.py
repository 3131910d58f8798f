"""Declared trends, such as "nearer is never less urgent", as an order among a system's rules."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import resolve_name
from kessler_agent.fuzzy.model import And, Antecedent, Is, Or, Rule, System, conditions
from kessler_spaces.terms import ranked

Direction = Literal["rising", "falling"]
Trends = Mapping[str, Direction]
"""By "system.input": what the output does as that input grows."""


def resolve_trends(trends: Trends, agent: Agent) -> dict[str, Direction]:
    known = [f"{system.name}.{variable.name}" for system in agent.systems for variable in system.inputs]
    return {resolve_name(name, known, "input"): direction for name, direction in trends.items()}


def meaning(antecedent: Antecedent) -> object:
    """Equal for antecedents that differ only in the order of their conditions."""
    if isinstance(antecedent, And | Or):
        return type(antecedent), frozenset(map(meaning, antecedent.parts))
    return antecedent


def carries_trend(rule: Rule, system: System, trends: Trends) -> bool:
    """Such a rule is never dropped or reweighted: that would leave a dip in the output where it used to fire."""
    return any(f"{system.name}.{each.variable}" in trends for each in conditions(rule.antecedent))


def rules_below(system: System, trends: Trends) -> dict[int, list[int]]:
    """For each rule under a trend, the rules whose consequent may not be higher than its own. Lowest rules first.

    Two rules are compared when they differ only in their terms of inputs with a trend.
    """
    heights = {
        Is(variable.name, term): rank if trends[key] == "rising" else -rank
        for variable in system.inputs
        if (key := f"{system.name}.{variable.name}") in trends
        for rank, term in enumerate(ranked(variable))
    }
    alike: dict[object, dict[int, list[int]]] = {}
    for index, rule in enumerate(system.rules):
        parts = rule.antecedent.parts if isinstance(rule.antecedent, And) else (rule.antecedent,)
        trending = sorted((each.variable, heights[each]) for each in parts if isinstance(each, Is) and each in heights)
        others = frozenset(meaning(each) for each in parts if each not in heights)
        if trending:
            inputs, position = zip(*trending, strict=True)
            alike.setdefault((inputs, others), {})[index] = list(position)
    below = {}
    for positions in alike.values():
        indices = np.array(sorted(positions, key=lambda index: sum(positions[index])))
        table = np.array([positions[index] for index in indices])
        for index, position in zip(indices.tolist(), table, strict=True):
            below[index] = indices[(table <= position).all(axis=1) & (table < position).any(axis=1)].tolist()
    return below


def broken_trends(system: System, trends: Trends) -> list[tuple[int, int]]:
    """Pairs of rule indices in which the first concludes higher than the second, against a trend."""
    order = {name: rank for rank, name in enumerate(ranked(system.output))}
    ranks = [order[rule.consequent] for rule in system.rules]
    pairs = ((lower, index) for index, lowers in rules_below(system, trends).items() for lower in lowers)
    return [(lower, index) for lower, index in pairs if ranks[lower] > ranks[index]]
