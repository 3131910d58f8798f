"""Rules that are being grown, and the changes that may be proposed to them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from kessler_agent.fuzzy.model import Input, Term
from kessler_spaces.growth.terms import Condition, Ramp, Scale, above, between, ramps_in

Inputs = Mapping[str, Scale | Input]
"""What rules may read. An `Input` has its terms already, as a column of words does, and they stay as they are."""

Conditions = tuple[Condition, ...]

STRIDES = (-4, -1, 1, 4)  # How many places a corner may move at once.


class Proposal(NamedTuple):
    """A rule without its points, which are for the judge to find."""

    system: int
    conditions: Conditions

    def inputs(self) -> set[str]:
        return {each.input for each in self.conditions}


class Draft(NamedTuple):
    rules: tuple[Proposal, ...] = ()
    conjunction: str = "min"

    def ramps(self, name: str) -> list[Ramp]:
        """Those that its rules use of a `Scale`, lowest first."""
        terms = [each.term for rule in self.rules for each in rule.conditions if each.input == name]
        return sorted({ramp for term in terms for ramp in ramps_in(term)})

    def inputs(self) -> list[str]:
        return list(dict.fromkeys(each.input for rule in self.rules for each in rule.conditions))

    def without(self, index: int) -> "Draft":
        return Draft(self.rules[:index] + self.rules[index + 1 :], self.conjunction)

    def with_rule(self, index: int, conditions: Conditions) -> "Draft":
        changed = Proposal(self.rules[index].system, conditions)
        return Draft((*self.rules[:index], changed, *self.rules[index + 1 :]), self.conjunction)

    def with_ramps(self, name: str, moves: Mapping[Ramp, Ramp]) -> "Draft":
        """Every rule that uses one of these ramps follows it."""

        def moved(condition: Condition) -> Condition:
            if condition.input != name:
                return condition
            ramps = [moves.get(ramp, ramp) for ramp in ramps_in(condition.term)]
            return Condition(name, above(*ramps) if len(ramps) == 1 else between(*ramps), condition.negated)

        rules = (Proposal(rule.system, tuple(map(moved, rule.conditions))) for rule in self.rules)
        return Draft(tuple(rules), self.conjunction)


def conditions_on(source: Scale | Input, draft: Draft, split: bool = False) -> list[Condition]:
    """What a new rule may ask of an input, given the terms that the draft has made of it."""
    if isinstance(source, Input):
        terms = list(source.terms.values())
    else:
        terms = terms_on(source, draft.ramps(source.name), split)
    return [Condition(source.name, term, negated) for term in terms for negated in (False, True)]


def terms_on(scale: Scale, used: list[Ramp], split: bool) -> list[Term]:
    """A second ramp lies beside the first. If it may `split` the first, it may take over a part of it."""
    if not used:
        ramps = scale.first_ramps()
        pairs = [ramps[:2], ramps[-2:]] if len(ramps) > 1 else []
    elif len(used) == 1:
        beside = [(scale.landmarks[0], used[0][0]), (used[0][1], scale.landmarks[-1])]
        offers = {ramp: sorted([ramp, shortened(used[0], ramp)]) for ramp in beside + scale.first_ramps()}
        offers = {ramp: pair for ramp, pair in offers.items() if split or used[0] in pair}
        ramps, pairs = used + [ramp for ramp, pair in offers.items() if scale.allows(pair)], list(offers.values())
    else:
        ramps, pairs = used, [used]
    return list(dict.fromkeys([*map(above, ramps), *(between(*pair) for pair in pairs if scale.allows(pair))]))


def shortened(ramp: Ramp, other: Ramp) -> Ramp:
    """What is left of a ramp when it makes room for another."""
    if sum(other) > sum(ramp):
        return ramp[0], min(ramp[1], other[0])
    return max(ramp[0], other[1]), ramp[1]


def can_join(conditions: Conditions, new: Condition, inputs: Inputs) -> bool:
    """A rule reads each input once, except to rule out several of its words."""
    same = [each for each in conditions if each.input == new.input]
    if not same:
        return True
    rules_out = isinstance(inputs[new.input], Input) and all(each.negated for each in (*same, new))
    return rules_out and new not in same


def with_proposal(draft: Draft, proposal: Proposal, inputs: Inputs) -> list[Draft]:
    """Where the new rule splits a ramp in two, the other rules may follow either part."""
    drafts = [draft]
    for name, term, _ in proposal.conditions:
        if isinstance(inputs[name], Scale) and len(used := draft.ramps(name)) == 1 and used[0] not in ramps_in(term):
            parts = ramps_in(term) if len(ramps_in(term)) == 2 else [shortened(used[0], *ramps_in(term))]
            drafts = [each.with_ramps(name, {used[0]: part}) for each in drafts for part in parts]
    return [Draft((*each.rules, proposal), each.conjunction) for each in drafts]


def corner_moves(draft: Draft, scale: Scale, corner: int) -> Iterator[Draft]:
    """The draft with one corner of an input's terms moved. It pushes the next ramp's corner along if they meet."""
    ramps = draft.ramps(scale.name)
    corners = [place for ramp in ramps for place in ramp]
    start = scale.places.index(corners[corner])
    reachable = {scale.places[min(max(start + stride, 0), len(scale.places) - 1)] for stride in STRIDES}
    for place in sorted(reachable - {corners[corner]}):
        moved = [*corners[:corner], place, *corners[corner + 1 :]]
        options = [moved]
        if len(corners) == 4 and corner in (1, 2) and (corners[1] == corners[2] or moved[1] > moved[2]):
            options.append([corners[0], place, place, corners[3]])
        for option in options:
            new = list(zip(option[::2], option[1::2], strict=True))
            if scale.allows(new):
                yield draft.with_ramps(scale.name, dict(zip(ramps, new, strict=True)))


def rewordings(draft: Draft, inputs: Inputs, names: Sequence[str]) -> Iterator[Draft]:
    """The draft with a rule or a condition fewer, or with another term in one condition on these inputs."""
    for index, (_, conditions) in enumerate(draft.rules):
        yield draft.without(index)
        for place in range(len(conditions)) if len(conditions) > 1 else ():
            yield draft.with_rule(index, conditions[:place] + conditions[place + 1 :])
    yield from other_terms(draft, inputs, names)


def other_terms(draft: Draft, inputs: Inputs, names: Sequence[str]) -> Iterator[Draft]:
    """The draft with another term in one condition on one of these inputs."""
    for index, rule in enumerate(draft.rules):
        for place, condition in enumerate(rule.conditions):
            before, after = rule.conditions[:place], rule.conditions[place + 1 :]
            for other in alternatives(condition, draft, inputs[condition.input]) if condition.input in names else ():
                if can_join(before + after, other, inputs):
                    yield draft.with_rule(index, (*before, other, *after))


def unfoldings(draft: Draft, rule: Proposal) -> Iterator[Draft]:
    """The draft with each of a rule's conditions as a rule of its own, and the rule again with some of them negated.

    Such rules can say the same as several others: "a AND b" with "NOT a AND NOT b" may be just "a" with "b".
    """
    singles = [Proposal(rule.system, (condition,)) for condition in rule.conditions]
    for conditions in product(*((condition, condition.opposite()) for condition in rule.conditions)):
        rules = dict.fromkeys([*draft.rules, Proposal(rule.system, conditions), *singles])
        yield Draft(tuple(rules), draft.conjunction)


def needs_not(condition: Condition, ramps: Sequence[Ramp]) -> bool:
    """Whether it is written with NOT. What is not above the first ramp is just "low"."""
    if len(ramps) == 1:
        return False
    if ramps and condition.term == above(ramps[0]):
        return not condition.negated
    return condition.negated


def alternatives(condition: Condition, draft: Draft, source: Scale | Input) -> Sequence[Condition]:
    if len(draft.ramps(source.name) if isinstance(source, Scale) else source.terms) == 2:
        return [each for each in conditions_on(source, draft) if each != condition]
    return [condition.opposite()]
