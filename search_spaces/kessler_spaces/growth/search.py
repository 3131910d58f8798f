"""The search: add the rule that pays best, tune the terms, and stop where another rule does not pay.

Among thousands of proposals, some fit by chance. So each rule has a price, which is about the most that chance gains
among as many proposals of its length: the risk inflation criterion. So has each input that is read, for the choice
among the inputs, and each corner that has left its first place.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations, islice
from typing import Protocol

import numpy as np

from kessler_spaces.growth.proposals import (
    Conditions,
    Draft,
    Inputs,
    Proposal,
    can_join,
    conditions_on,
    corner_moves,
    needs_not,
    other_terms,
    rewordings,
    unfoldings,
    with_proposal,
)
from kessler_spaces.growth.terms import Condition, Floats, Scale, ramps_in

MAX_CONDITIONS = 3
INPUT_PRICE = 2.0  # Beyond what chance gains. All prices are in the unit of `Judge.loss`.
FIRST_RULE_PRICE = 6.0  # More again, since "there is nothing to find" is an answer that should seldom be missed.
CORNER_PRICE = 2.0
NOT_PRICE = 0.5  # Of two wordings that fit alike, the one without NOT reads better.
CONDITIONS = 24  # About how many unlike conditions there are on the inputs that a draft reads.
STEMS = 16  # The proposals of each length that are tried with one more condition.
MOST_STEMS = 80  # Of the conditions on inputs that the draft reads, which are tried as well.
SHORTLIST = 5  # The proposals of each length that are judged in full.
FINALISTS = 2  # Those whose corners are tuned before one is chosen.
ENOUGH_DRAFTS = 2_000  # Once so many have been judged, no further revision begins.


class Judge(Protocol):
    """How a task scores rules."""

    systems: Sequence[int]  # Those that may be given rules.

    def loss(self, draft: Draft) -> float:
        """At the draft's best points, on the scale of a deviance: a rule that is useless lowers it by about 1."""

    def allows(self, draft: Draft) -> bool:
        """Whether every rule says something, at the draft's best points."""

    def second_opinion(self, draft: Draft, larger: Draft) -> float:
        """How far the loss falls from one to the other, by a test that luck in the first would not pass."""

    def gains(self, draft: Draft, stems: Sequence[Conditions], conditions: Sequence[Condition]) -> Floats:
        """A cheap estimate of how far the loss would fall with one more rule, by system, stem and last condition."""


class Growth:
    def __init__(self, judge: Judge, inputs: Inputs, max_conditions: int = MAX_CONDITIONS) -> None:
        self.judge, self.inputs, self.max_conditions = judge, inputs, max_conditions
        self.costs: dict[Draft, float] = {}
        self.price_of_input = cache(self.find_price_of_input)
        self.prices = [
            2.0 * math.log(len(judge.systems) * CONDITIONS**length / math.factorial(length))
            for length in range(max_conditions + 1)
        ]

    def grow(self, max_rules: int, start: Draft) -> Draft:
        # Rules of one condition come first, or a long rule would be taken in place of two short ones.
        draft = self.extended(self.extended(start, max_rules, 1), max_rules, self.max_conditions)
        while True:
            earlier, draft = draft, self.extended(self.revised(draft, max_rules), max_rules, self.max_conditions)
            if draft == earlier or len(self.costs) > ENOUGH_DRAFTS:
                break
        return draft if self.holds(start, draft, FIRST_RULE_PRICE) else start

    def holds(self, draft: Draft, larger: Draft, margin: float = 0.0) -> bool:
        price = self.price(larger) - self.price(draft) + margin
        return min(self.judge.loss(draft) - self.judge.loss(larger), self.judge.second_opinion(draft, larger)) > price

    def prunings(self, draft: Draft) -> list[Draft]:
        """A draft for each number of rules from 0, each without the least useful rule of the next."""
        drafts = [draft]
        while draft.rules:
            draft = min(map(draft.without, range(len(draft.rules))), key=self.judge.loss)
            drafts.append(draft)
        return drafts[::-1]

    def cost(self, draft: Draft) -> float:
        if draft not in self.costs:
            self.costs[draft] = self.judge.loss(draft) + self.price(draft)
        return self.costs[draft]

    def price(self, draft: Draft) -> float:
        on_input: dict[str, list[Condition]] = {}
        for rule in draft.rules:
            for each in rule.conditions:
                on_input.setdefault(each.input, []).append(each)
        price = sum(self.prices[len(rule.conditions)] for rule in draft.rules)
        return price + sum(self.price_of_input(tuple(each)) for each in on_input.values())

    def find_price_of_input(self, conditions: Conditions) -> float:
        """`conditions` are all of those that read one input."""
        source, ramps, corners = self.inputs[conditions[0].input], [], 0
        if isinstance(source, Scale):
            ramps = sorted({ramp for each in conditions for ramp in ramps_in(each.term)})
            corners = len(set().union(*ramps).difference(source.landmarks))
        nots = sum(needs_not(each, ramps) for each in conditions)
        return INPUT_PRICE + 2.0 * math.log(len(self.inputs)) + CORNER_PRICE * corners + NOT_PRICE * nots

    def best(self, draft: Draft, others: Iterable[Draft]) -> Draft:
        """Another must be better by more than rounding can explain."""
        limit = self.cost(draft) - 0.1
        better = [other for other in others if self.cost(other) < limit]
        return next(filter(self.judge.allows, sorted(better, key=self.cost)), draft)

    def scales(self, names: Iterable[str]) -> list[Scale]:
        return [source for name in names if isinstance(source := self.inputs[name], Scale)]

    def extended(self, draft: Draft, max_rules: int, longest: int) -> Draft:
        while len(draft.rules) < max_rules:
            larger = self.best(draft, self.finalists(draft, self.larger(draft, longest)))
            if larger == draft:  # Splitting a ramp disturbs the rules that use it, so that comes last.
                larger = self.best(draft, self.finalists(draft, self.larger(draft, longest, split=True)))
            if larger == draft:
                break
            draft = self.polished(larger, draft)
        return draft

    def revised(self, draft: Draft, max_rules: int) -> Draft:
        """Each choice was made without the later ones. So try the other AND, unfold each rule, and replace each."""
        other = draft._replace(conjunction="product" if draft.conjunction == "min" else "min")
        draft = self.best(draft, [self.tuned(other, other.inputs())])
        for rule in draft.rules:
            if rule in draft.rules and len(rule.conditions) > 1:
                simpler = [self.pruned(each, rule) for each in unfoldings(draft, rule)]
                other = self.best(draft, (each for each in simpler if len(each.rules) <= max_rules))
                draft = draft if other == draft else self.polished(other, draft)
        for index in reversed(range(len(draft.rules))):
            if index < len(draft.rules):
                other = self.best(draft, self.replacements(draft, index))
                draft = draft if other == draft else self.polished(other, draft)
        return self.polished(draft, Draft())

    def replacements(self, draft: Draft, index: int) -> list[Draft]:
        """Drafts in which the other rules make up for one of them, or a new rule takes its place."""
        rule, smaller = draft.rules[index], draft.without(index)
        hopeless = (self.cost(draft) + self.cost(smaller)) / 2.0 + self.prices[1]  # Tuning will not close such a gap.
        shared = sorted(rule.inputs().intersection(smaller.inputs()))
        mended = self.tuned(self.best(smaller, other_terms(smaller, self.inputs, shared)), shared)
        others = [
            x for x in self.larger(smaller, self.max_conditions) if set(x.rules[-1].conditions) != set(rule.conditions)
        ]
        return [mended, *self.finalists(smaller, [each for each in others if self.cost(each) < hopeless])]

    def pruned(self, draft: Draft, rule: Proposal) -> Draft:
        """Without the rules that do not pay, of those that read no other inputs than this one."""
        while True:
            akin = [i for i, each in enumerate(draft.rules) if each.inputs() <= rule.inputs()]
            smaller = min(map(draft.without, akin), key=self.cost, default=draft)
            if self.cost(smaller) >= self.cost(draft):
                return draft
            draft = smaller

    def larger(self, draft: Draft, longest: int, split: bool = False) -> list[Draft]:
        """Promising drafts with one more rule."""
        conditions = [each for source in self.inputs.values() for each in conditions_on(source, draft, split)]
        proposals = self.proposals(draft, conditions, longest)
        larger = [each for proposal in proposals for each in with_proposal(draft, proposal, self.inputs)]
        return [each for each in larger if each.rules[:-1] != draft.rules] if split else larger

    def finalists(self, draft: Draft, larger: list[Draft]) -> list[Draft]:
        """The best of them, with the new rule's terms tuned, if that rule then pays."""
        best = islice(filter(self.judge.allows, sorted(larger, key=self.cost)), FINALISTS)
        tuned = [self.tuned(each, sorted(each.rules[-1].inputs())) for each in best]
        return [each for each in tuned if self.holds(draft, each)]

    def proposals(self, draft: Draft, conditions: list[Condition], longest: int) -> list[Proposal]:
        """A beam search on the judge's estimates, one condition at a time."""
        shortlist: list[Proposal] = []
        stems: list[Conditions] = [()]
        for length in range(1, longest + 1):
            if not stems or not conditions:
                break
            ranked = self.ranked(draft, stems, conditions)
            shortlist += ranked[:SHORTLIST]
            stems = [proposal.conditions for proposal in ranked]
            if length == 1:  # Its opposite gains as much as a lone condition, but makes other rules.
                stems += [(condition.opposite(),) for (condition,) in stems]
                read = draft.inputs()
                stems += [(each,) for each in conditions if each.input in read][:MOST_STEMS]
            for rule in draft.rules:
                stems += combinations(rule.conditions, length)
            stems = list(dict.fromkeys(stems))
        return shortlist

    def ranked(self, draft: Draft, stems: list[Conditions], conditions: list[Condition]) -> list[Proposal]:
        """The best proposals that add a condition to a stem. No two have the same system and the same inputs."""
        gains = self.judge.gains(draft, stems, conditions)
        found: dict[object, Proposal] = {}
        for index in np.argsort(-gains, axis=None, kind="stable")[: 100 * STEMS].tolist():
            system, place = divmod(index, len(stems) * len(conditions))
            stem, last = stems[place // len(conditions)], conditions[place % len(conditions)]
            if len(found) == STEMS or gains.flat[index] <= 0.0:
                break
            if can_join(stem, last, self.inputs):
                read = sorted(each.input for each in (*stem, last))
                found.setdefault((system, *read), Proposal(self.judge.systems[system], (*stem, last)))
        return list(found.values())

    def tuned(self, draft: Draft, names: Iterable[str]) -> Draft:
        """With each corner of these inputs' terms moved for as long as that pays."""
        for scale in self.scales(names):
            for corner in range(2 * len(draft.ramps(scale.name))):
                while (moved := self.best(draft, corner_moves(draft, scale, corner))) != draft:
                    draft = moved
        return draft

    def polished(self, draft: Draft, earlier: Draft) -> Draft:
        """With the terms tuned and the rules reworded, on the inputs of the rules that have changed."""
        while draft != earlier:
            changed = {name for rule in set(draft.rules) ^ set(earlier.rules) for name in rule.inputs()}
            names = [name for name in draft.inputs() if name in changed]
            earlier = self.tuned(draft, names)
            draft = self.best(earlier, rewordings(earlier, self.inputs, names))
        return draft
