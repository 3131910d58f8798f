"""Decisions that were recorded in play. They give the terms, and show what a change would alter without a game."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.definition import MAX_NUMBER
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, System, with_feeders
from kessler_spaces.emptiness import is_label
from kessler_spaces.growth.cards import Card, takes_points
from kessler_spaces.growth.proposals import Conditions, Draft
from kessler_spaces.growth.terms import Condition, Floats, Scale, above, scale_of
from kessler_spaces.terms import ranked

RIDGE = 1e-4
GLUT = 0.15  # Of an input's values: the most that any one number counts for.


class Decisions(NamedTuple):
    """What one system was asked, and how its output is acted on."""

    columns: Mapping[str, Floats]  # By input: [decision, option]. Only a ranking has several. NaN is no value.
    threshold: float | None = None  # Above which it says yes.


class Watched:
    """One of an agent's systems, as it played."""

    def __init__(self, agent: Agent, start: System, decisions: Decisions, barred: Collection[str]):
        """No new rule may read the inputs that are `barred`.

        A condition on an input that the system had at the `start` gives its term as it was then, wherever it is now.
        """
        name = start.name
        self.system, self.shape = agent.system(name), next(iter(decisions.columns.values())).shape
        self.was_given = bool(start.rules)
        self.classes = [x for each in agent.classes.values() if name in each.values() for x in each.values()]
        rivals = [each for each in self.classes if each != name]  # The highest of them all is the answer.
        systems = dict.fromkeys(x.name for each in [name, *rivals] for x in with_feeders(agent.systems, each))
        rules = RuleBase([each for each in agent.systems if each.name in systems])
        columns = {source: finite(values) for source, values in decisions.columns.items()}
        barred = {*barred, *(source for source, values in decisions.columns.items() if np.isnan(values).any())}
        read = dict.fromkeys([*rules.inputs, next(iter(columns))])
        results = rules.evaluate({x: columns[x].ravel().tolist() for x in read})
        outputs = {x: np.nan_to_num(np.reshape(each.output, self.shape)) for x, each in results.items()}
        self.outputs: Floats = outputs[name]
        self.mass: Floats = np.reshape(results[name].strengths, (-1, *self.shape)).sum(axis=0)
        self.threshold = np.max([outputs[each] for each in rivals], axis=0) if rivals else decisions.threshold

        self.columns: dict[str, Floats] = {}
        self.inputs: dict[str, Scale | Input] = {}
        declared = {each.name: each for each in start.inputs}
        self.tuned_terms = {
            (each.name, was): each.terms[term]
            for each in self.system.inputs
            if each.name in declared
            for term, was in declared[each.name].terms.items()
        }
        taken = {each.name.casefold() for each in agent.systems}
        for source, values in {**columns, **outputs}.items():
            variable = declared.get(source)
            self.columns[source] = values.clip(variable.low, variable.high) if variable and variable.clamp else values
            usable = variable or not (source.casefold() in taken or is_label(source))
            if usable and source not in barred and np.ptp(values) > 1e-9 * np.abs(values).max():
                found = variable or scale_of(source, without_glut(values))
                if isinstance(found, Input) or found.first_ramps():
                    self.inputs[source] = found
        self.truths: dict[Condition, Floats] = {}

    @property
    def ranks(self) -> bool:
        return bool(self.shape[1] > 1)

    @cached_property
    def size(self) -> float:
        """How far the output must typically move to make a difference."""
        half_range = (self.system.output.high - self.system.output.low) / 2.0
        if self.ranks:
            return float(self.outputs.std(axis=1).mean()) or half_range
        if self.threshold is None:
            return max(float(self.outputs.std()), half_range)
        return float(np.sqrt(np.mean((self.outputs - self.threshold) ** 2))) or half_range

    def truth(self, conditions: Conditions) -> Floats:
        for each in conditions:
            if each not in self.truths:
                now = each._replace(term=self.tuned_terms.get((each.input, each.term), each.term))
                self.truths[each] = now.truth(self.columns[each.input].ravel()).reshape(self.shape)
        join = np.min if self.system.rules and self.system.conjunction == "min" else np.prod
        return np.asarray(join([self.truths[each] for each in conditions], axis=0))

    def truths_of(self, draft: Draft) -> Floats:
        """A row for the baseline and one for each rule. In a ranking, only the differences between options count."""
        truths = np.array([np.ones(self.shape), *(self.truth(rule.conditions) for rule in draft.rules)])
        if self.ranks:
            truths -= truths.mean(axis=2, keepdims=True)
        return truths.reshape(len(truths), -1)

    def refitted(self, card: Card, like: Card) -> Card:
        """With the points and baseline that come nearest to the outputs of another card. Idle rules stay so."""
        if not takes_points(self.system) or (card.draft, card.amounts) == (like.draft, like.amounts):
            return card
        numbers, truths = np.array([card.shift, *card.amounts]), self.truths_of(card.draft)
        missing = np.array([like.shift, *like.amounts]) @ self.truths_of(like.draft) - numbers @ truths
        free = np.flatnonzero([True, *card.amounts])
        products = truths[free] @ truths[free].T + RIDGE * len(missing) * np.eye(len(free))
        numbers[free] += np.linalg.solve(products, truths[free] @ missing)
        return card.with_amounts(numbers[1:].tolist(), numbers[0])

    def placed(self, scale: Scale, corners: Floats) -> list[float]:
        """Two ramps that would overlap meet halfway.

        Corners stay among the values that were met, unless the system began without rules and may yet meet others.
        """
        places: list[float] = (corners.clip(scale.low, scale.high) if self.was_given else corners).tolist()
        if len(places) == 4 and places[1] > places[2]:
            places[1] = places[2] = (places[1] + places[2]) / 2.0
        return places

    def plain_conditions(self, name: str, draft: Draft) -> list[Condition]:
        """The nearest thing to the input itself: its widest ramp, or each of its own terms but the lowest."""
        source = self.inputs[name]
        if isinstance(source, Input):
            return [Condition(name, source.terms[term]) for term in ranked(source)[1:] or source.terms]
        return [Condition(name, above(max(draft.ramps(name) or source.first_ramps(), key=lambda x: x[1] - x[0])))]

    def usual(self, conditions: Conditions) -> float:
        """Their median truth; or, of a lone input that is as often below 0 as above, their truth at 0."""
        if self.ranks:
            return 0.0
        if (
            len(conditions) == 1
            and min(np.mean(np.sign(self.columns[conditions[0].input]) == x) for x in (-1, 1)) > 0.25
        ):
            return float(conditions[0].truth(np.zeros(1))[0])
        return float(np.median(self.truth(conditions)))

    def actions(self, outputs: Floats) -> NDArray[Any]:
        if self.ranks:
            return np.asarray(outputs.argmax(axis=-1))
        if self.threshold is not None:
            return np.asarray(outputs > self.threshold)[..., 0]
        output = self.system.output
        return (outputs.clip(output.low, output.high) if output.clamp else outputs)[..., 0]

    @cached_property
    def actions_taken(self) -> NDArray[Any]:
        return self.actions(self.outputs)

    def changes(self, outputs: Floats) -> Floats:
        """For each of several tables of outputs, the share of the choices that differ; or how far an amount does.

        It is negative where a choice is more often no than it was.
        """
        differences = self.actions(outputs).astype(float) - self.actions_taken
        if self.threshold is None:
            return np.asarray((differences != 0.0 if self.ranks else np.abs(differences)).mean(axis=-1))
        return np.asarray(np.copysign(np.abs(differences).mean(axis=-1), differences.sum(axis=-1)))


def finite(values: Floats) -> Floats:
    """Numbers that an agent's file can hold, with the nearest in place of an infinity and the median for a NaN."""
    if not len(known := values[np.isfinite(values)]):
        return np.zeros(values.shape)
    values = np.where(np.isnan(values), np.median(known), values).clip(known.min(), known.max())
    return np.asarray(values.clip(-MAX_NUMBER / 10.0, MAX_NUMBER / 10.0))


def without_glut(values: Floats) -> Floats:
    """A reading that is usually the same, such as a time that never comes, has its terms where it varies."""
    numbers, counts = np.unique(values, return_counts=True)
    return np.repeat(numbers, np.minimum(counts, math.ceil(GLUT * (counts.sum() - counts.max()))))
