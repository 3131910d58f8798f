"""The rules that play has grown in one system, and that system with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kessler_agent.fuzzy.model import Antecedent, Input, Output, Rule, System
from kessler_spaces.grid import round_steps
from kessler_spaces.growth.proposals import Draft, Inputs, Proposal
from kessler_spaces.growth.scorecards import Wording, points_name
from kessler_spaces.growth.terms import Ramp, Scale, round_step, rounded
from kessler_spaces.rules import WEIGHT_STEP
from kessler_spaces.terms import tops

STEPS_ACROSS = 40  # At most, from an input's first corner to its last.


def blank_scorecard(name: str, low: float, high: float, baseline: float, clamp: bool = False) -> System:
    output = Output(low, high, {}, baseline, clamp, baseline=baseline)
    return System(name, "tsk", (), output, (), "product", defuzzifier="weighted_sum")


def takes_points(system: System) -> bool:
    """A system without rules becomes a scorecard. In any other, a new rule concludes one of its terms."""
    return not system.rules or system.output.baseline is not None


@dataclass(frozen=True)
class Card:
    """Each rule has an amount: its points or else its weight. A rule with none is left out of the system.

    Where rules have weights, a proposal's `system` is the place of its consequent among the output's terms.
    """

    draft: Draft = field(default_factory=Draft)
    amounts: tuple[float, ...] = ()
    shift: float = 0.0  # Of the baseline.
    inputs: Inputs = field(default_factory=dict)

    def with_amounts(self, amounts: Sequence[float], shift: float) -> "Card":
        return replace(self, amounts=tuple(map(float, amounts)), shift=float(shift))

    def with_more(self, index: int, amount: float, shift: float) -> "Card":
        amounts = [each + amount if place == index else each for place, each in enumerate(self.amounts)]
        return self.with_amounts(amounts, self.shift + shift)

    def with_rule(self, rule: Proposal, amount: float, shift: float, inputs: Inputs) -> "Card | None":
        """None if its terms do not fit beside those that are in use."""
        for index, each in enumerate(self.draft.rules):
            if each.system == rule.system and set(each.conditions) == set(rule.conditions):
                return self.with_more(index, amount, shift)
            if not amount and len(rule.conditions) == 1 and each.conditions == (rule.conditions[0].opposite(),):
                return self
        draft = Draft((*self.draft.rules, rule))
        read = {each.input: inputs[each.input] for each in rule.conditions}
        card: Card | None = Card(draft, (*self.amounts, amount), self.shift + shift, {**read, **self.inputs})
        for name in sorted(rule.inputs()):
            if card and isinstance(source := inputs[name], Scale) and draft.ramps(name) != self.draft.ramps(name):
                card = card.with_corners(source, [corner for ramp in draft.ramps(name) for corner in ramp])
        return card

    def with_corners(self, scale: Scale, corners: Sequence[float]) -> "Card | None":
        """With the corners of one input's terms at round places near these, if a reader could tell those apart."""
        if not (extent := max(corners) - min(corners)):
            return None
        step = max(scale.step, round_step(extent / STEPS_ACROSS))
        places = [rounded(each, step) for each in corners]
        ramps: list[Ramp] = list(zip(places[::2], places[1::2], strict=True))
        low, high = min(rounded(scale.low, step), places[0]), max(rounded(scale.high, step), places[-1])
        if not scale.allows(ramps):
            return None
        draft = self.draft.with_ramps(scale.name, dict(zip(self.draft.ramps(scale.name), ramps, strict=True)))
        scale = replace(scale, low=low, high=high, step=step)
        return replace(self, draft=draft, inputs={**self.inputs, scale.name: scale})

    def without_idle_rules(self) -> "Card":
        kept = [index for index, amount in enumerate(self.amounts) if amount]
        draft = Draft(tuple(self.draft.rules[index] for index in kept))
        inputs = {name: self.inputs[name] for name in draft.inputs()}
        return Card(draft, tuple(self.amounts[index] for index in kept), self.shift, inputs)

    @cached_property
    def worded(self) -> tuple[list[tuple[Antecedent, int, float]], Mapping[str, Input]]:
        """Each rule's antecedent, consequent and amount, the largest first; and the inputs that they read."""
        card = self.without_idle_rules()
        wording = Wording(card.draft, card.inputs)
        pairs = sorted(zip(card.draft.rules, card.amounts, strict=True), key=lambda pair: -abs(pair[1]))
        inputs = {name: replace(each, missing=None) for name, each in wording.inputs.items()}
        return [(wording.antecedent(rule.conditions), rule.system, amount) for rule, amount in pairs], inputs

    def added_to(self, system: System) -> System:
        rules, inputs = self.worded
        if not rules and (system.rules or not self.shift):  # A baseline that was given moves only for a new rule.
            return system
        own = {each.name for each in system.inputs}
        every = (*system.inputs, *(each for name, each in inputs.items() if name not in own))
        if not takes_points(system):
            terms = list(tops(system.output))
            new = [Rule(x, terms[term], rounded(min(weight, 1.0), WEIGHT_STEP)) for x, term, weight in rules]
            return replace(system, inputs=every, rules=(*system.rules, *(each for each in new if each.weight > 0.0)))
        if system.output.baseline is None:
            was = system.output
            system = blank_scorecard(system.name, was.low, was.high, was.default, was.clamp)
        output, names = with_points(system.output, self.shift, [amount for _, _, amount in rules])
        new = [Rule(antecedent, name) for (antecedent, _, _), name in zip(rules, names, strict=True) if name]
        return replace(system, inputs=every, output=output, rules=(*system.rules, *new))


def with_points(output: Output, shift: float, points: Sequence[float]) -> tuple[Output, list[str]]:
    """With round points, and the name of each that is not 0. The range keeps its middle, as that may be a threshold."""
    assert output.baseline is not None
    low, high, baseline = output.low, output.high, output.baseline + shift
    if not output.clamp:
        excess = max(0.0, low - min(baseline, *points, low), max(baseline, *points, high) - high)
        margin = round_step(high - low + excess) / 10.0
        margin = rounded(excess + margin / 2.0, margin) if excess else 0.0
        low, high = rounded(low - margin, margin / 1e3 or 1e-9), rounded(high + margin, margin / 1e3 or 1e-9)
    step = round_steps(max(high - low, *map(abs, points), 0.0))[1]
    baseline, points = rounded(baseline, step), [rounded(each, step) for each in points]
    terms, names = dict(output.terms), []
    for each in points:
        name = points_name(each) if each else ""
        while name and terms.setdefault(name, each) != each:  # Tuning has moved the term that had this name.
            name += "0" if "." in name else ".0"
        names.append(name)
    return replace(output, low=low, high=high, terms=terms, default=baseline, baseline=baseline), names
