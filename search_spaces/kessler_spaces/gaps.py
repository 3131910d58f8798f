"""Whether an agent has a case in which no rule fires, though one did in its start.

scikit-fuzzy gives no output in such a case, and a controller that has never met one raises. So this is checked for
every system that has an input with a universe, as those that genes build do. Elsewhere the order of the corners keeps
gaps shut, but for a cosine, whose feet move with its width.
"""

import math
from collections.abc import Mapping
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import And, Antecedent, Curve, Hedged, Input, Is, Not, System, Term, trapezoid
from kessler_agent.fuzzy.universe import Universe, evenly, on_universe
from kessler_spaces.links import Links

MOST_CASES = 1_000_000  # Kinds of case that are all tried. Of any more, a tenth as many are drawn.
POINTS = 1001  # At which an input without a universe is tried.
DIGITS = 9  # Of the range. Points of two universes that differ by less are the same point.

Grades = NDArray[np.int8]
"""For each case, 0 where a condition is false, 2 where it is fully true, and 1 in between."""


class GapCheck:
    def __init__(self, start: Agent, links: Links) -> None:
        self.systems_of = links.systems_of or (lambda agent: agent.systems)
        every = self.systems_of(start) or ()
        self.systems = [each for each in every if any(x.universe or has_cosine(x) for x in each.inputs)]

    def passes(self, agent: Agent) -> bool:
        if not self.systems:
            return True
        if (built := self.systems_of(agent)) is None:
            return False
        now = {system.name: system for system in built}
        return not any(each.name in now and opens_gap(each, now[each.name]) for each in self.systems)


def has_cosine(variable: Input) -> bool:
    return any(isinstance(term, Curve) and term.shape == "cosine" for term in variable.terms.values())


def opens_gap(before: System, after: System) -> bool:
    """Whether a rule fires depends only on the grades of the terms, so each input has just a few kinds of value."""
    if before == after or [x.name for x in before.inputs] != [x.name for x in after.inputs]:
        return False
    kinds = [kinds_of_value(old, new) for old, new in zip(before.inputs, after.inputs, strict=True)]
    counts = [each.shape[1] for each in kinds]
    if math.prod(counts) <= MOST_CASES:
        cases = np.ix_(*map(range, counts))
    else:
        cases = tuple(np.random.default_rng(0).integers(counts, size=(MOST_CASES // 10, len(counts))).T)
    then: dict[Is, Grades] = {}
    now: dict[Is, Grades] = {}
    for old, new, rows, case in zip(before.inputs, after.inputs, kinds, cases, strict=True):
        then |= {Is(old.name, term): row[case] for term, row in zip(old.terms, rows, strict=False)}
        now |= {Is(new.name, term): row[case] for term, row in zip(new.terms, rows[len(old.terms) :], strict=True)}
    return bool((has_output(before, then) & ~has_output(after, now)).any())


def kinds_of_value(old: Input, new: Input) -> Grades:
    """A row for each old term and each new one, and a column for each set of grades that they have together."""
    universes = [each.universe or evenly(each.low, each.high, POINTS) for each in (old, new)]
    axes = [np.round((np.array(each) - old.low) / (old.high - old.low), DIGITS) for each in universes]
    points = np.union1d(*axes)
    points = np.insert(points, range(1, len(points)), (points[1:] + points[:-1]) / 2.0)
    degrees = np.array(
        [
            np.interp(points, axis, grades_on(term, universe))
            for each, universe, axis in zip((old, new), universes, axes, strict=True)
            for term in each.terms.values()
        ]
    )
    grades = (degrees > 0.0).astype(np.int8) + (degrees == 2.0)
    changes = np.append(True, np.diff(grades).any(axis=0))
    return np.array(list(dict.fromkeys(map(tuple, grades[:, changes].T.tolist()))), np.int8).T


@lru_cache(maxsize=512)
def grades_on(term: Term, universe: Universe) -> Grades:
    x = np.array(universe)
    if not isinstance(term, Curve):
        foot, left, right, other_foot = trapezoid(term)
        return np.where((left <= x) & (x <= right), 2, (foot < x) & (x < other_foot)).astype(np.int8)
    if term.shape == "points" and term.numbers:
        degrees = term.height * np.interp(x, term.numbers[::2], term.numbers[1::2])
    else:
        degrees = np.array(on_universe(term, universe))
    return np.where(degrees >= 1.0, 2, degrees > 0.0).astype(np.int8)


def has_output(system: System, grades: Mapping[Is, Grades]) -> NDArray[np.bool_]:
    """A rule gives no output if its consequent holds at no point of the universe."""
    output = system.output
    sets = {name: term for name, term in output.terms.items() if output.universe and isinstance(term, tuple | Curve)}
    empty = {name for name, term in sets.items() if not grades_on(term, output.universe).any()}
    rules = [rule for rule in system.rules if rule.weight and rule.consequent not in empty]
    return reduce(np.logical_or, (grade_of(rule.antecedent, grades) > 0 for rule in rules), np.array(False))


def grade_of(antecedent: Antecedent, grades: Mapping[Is, Grades]) -> Grades:
    if isinstance(antecedent, Is):
        return grades[antecedent]
    if isinstance(antecedent, Not):
        return 2 - grade_of(antecedent.part, grades)
    if isinstance(antecedent, Hedged):
        return grade_of(antecedent.part, grades)
    join = np.minimum if isinstance(antecedent, And) else np.maximum
    return reduce(join, (grade_of(part, grades) for part in antecedent.parts))
