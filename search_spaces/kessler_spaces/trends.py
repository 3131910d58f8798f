"""Declared trends, such as "nearer is never less urgent", as an order among a system's rules."""

from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import resolve_name
from kessler_agent.fuzzy.model import And, Antecedent, Is, Or, Rule, System, conditions
from kessler_spaces.files import Direction
from kessler_spaces.links import Order
from kessler_spaces.terms import OUTPUT, ranked, tops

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
    ranks = {name: rank for rank, name in enumerate(ranked(system.output))}
    terms, thens = system.output.terms, [rule.consequent for rule in system.rules]
    pairs = ((lower, index) for index, lowers in rules_below(system, trends).items() for lower in lowers)
    return [(a, b) for a, b in pairs if ranks[thens[a]] > ranks[thens[b]] and terms[thens[a]] != terms[thens[b]]]


def trend_orders(system: System, trends: Trends, blank: Collection[str], learning: bool) -> list[Order]:
    """What keeps the trends where consequents are `blank`, and so have no order of their own."""
    places = {name: sum(top) / 2.0 for name, top in tops(system.output).items()}
    thens, prefix = [rule.consequent for rule in system.rules], f"{system.name}.{OUTPUT}"
    pairs = {(thens[lower], thens[index]) for index, lowers in rules_below(system, trends).items() for lower in lowers}
    if pairs and learning:  # Rules then choose among the consequents by their order, so all of that must stay.
        pairs = set(pairwise(places))
    return [
        Order(places[upper] - places[lower], {f"{prefix}.{upper}": 1.0, f"{prefix}.{lower}": -1.0})
        for lower, upper in sorted(pairs)
        if lower != upper and (lower in blank or upper in blank) and lower in places and upper in places
    ]
