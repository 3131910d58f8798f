"""The parameters of a system's rules: what each concludes, its weight, whether it is kept, and new rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import And, Is, Not, Rule, System
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_spaces.coverage import Cases, Coverage
from kessler_spaces.grid import is_multiple
from kessler_spaces.parameters import Parameter, Plan, Values, choice
from kessler_spaces.terms import ranked
from kessler_spaces.trends import Trends, broken_trends, carries_trend, meaning, rules_below

WEIGHT_STEP = 0.05
FINE_WEIGHT_STEP = 0.01
SWITCH = ("off", "on")
NO_CONDITION = "none"

Numbered = tuple[int, Rule]  # With the index of the starting rule that it comes from.


class OldRule(NamedTuple):
    """The parameters of one of the starting agent's rules. One that carries a trend has no weight or switch."""

    then: int
    weight: int | None
    switch: int | None


class NewRule(NamedTuple):
    switch: int
    conditions: list[int]
    then: int


class RulePlan:
    def __init__(self, plan: Plan, system: System, trends: Trends, spare: int, coverage: Coverage) -> None:
        self.system, self.coverage = system, coverage
        self.learning = plan.settings.learns_rules
        self.consequents = ranked(system.output)
        self.below = rules_below(system, trends) if self.learning else {}
        self.conditions = [
            Is(variable.name, term)
            for variable in system.inputs
            if f"{system.name}.{variable.name}" not in trends
            for term in ranked(variable)
        ]
        first = len(plan.parameters)
        self.old = [self.plan_old(plan, index, trends) for index in range(len(system.rules))]
        self.new = [self.plan_new(plan, number) for number in range(1, spare + 1) if self.conditions]
        self.required = coverage.at_start  # What no point of the space may leave uncovered.
        self.unchanged = all(each.low == each.start == each.high for each in plan.parameters[first:])
        self.frozen = [
            rule.antecedent
            for rule, indices in zip(system.rules, self.old, strict=True)
            if indices.switch is not None and plan.is_frozen(plan.parameters[indices.switch].name)
        ]
        self.ceilings = [int(plan.parameters[rule.then].high) for rule in self.old]
        for index, lowers in self.below.items():
            for lower in lowers:
                self.ceilings[lower] = min(self.ceilings[lower], self.ceilings[index])
        for lower, index in broken_trends(system, trends):
            if not self.learning or self.ceilings[lower] < plan.parameters[self.old[lower].then].low:
                raise InputError(
                    f'Rules {lower + 1} and {index + 1} of "{system.name}" go against the trend. '
                    'Change them or the trend, or add "rules" to what is tuned.',
                    "trends",
                )

    def plan_old(self, plan: Plan, index: int, trends: Trends) -> OldRule:
        rule, prefix = self.system.rules[index], f"{self.system.name}.rule{index + 1}"
        then = plan.add(choice(f"{prefix}.then", self.consequents, self.consequents.index(rule.consequent)), "rules")
        if carries_trend(rule, self.system, trends):
            return OldRule(then, None, None)
        step = WEIGHT_STEP if is_multiple(rule.weight, WEIGHT_STEP) else FINE_WEIGHT_STEP
        weight = plan.add(Parameter(f"{prefix}.weight", rule.weight, step, 1.0, step), "weights")
        return OldRule(then, weight, plan.add(choice(f"{prefix}.used", SWITCH, 1), "rules"))

    def plan_new(self, plan: Plan, number: int) -> NewRule:
        prefix, names = f"{self.system.name}.new{number}", [format_antecedent(each) for each in self.conditions]
        switch = plan.add(choice(f"{prefix}.used", SWITCH, 0), "rules")
        conditions = []
        for position in range(min(plan.settings.max_conditions, len(self.system.inputs))):
            options = [*names, NO_CONDITION] if position else names
            start = (number + position * len(names) // plan.settings.max_conditions) % len(names)  # Each starts apart.
            conditions.append(plan.add(choice(f"{prefix}.if{position + 1}", options, start), "rules"))
        then = plan.add(choice(f"{prefix}.then", self.consequents, len(self.consequents) // 2), "rules")
        return NewRule(switch, conditions, then)

    def singles(self, values: Values) -> list[Rule]:
        return [self.build_new(new, values) for new in self.new if values[new.switch]]

    def build(self, values: Values, added: Sequence[Rule]) -> tuple[Rule, ...]:
        if self.unchanged:
            return self.system.rules
        ranks = [min(int(values[rule.then]), ceiling) for rule, ceiling in zip(self.old, self.ceilings, strict=True)]
        for index, lowers in self.below.items():
            ranks[index] = max([ranks[index], *(ranks[lower] for lower in lowers)])
        kept: list[Numbered] = []
        dropped: list[Numbered] = []
        for index, (rule, indices) in enumerate(zip(self.system.rules, self.old, strict=True)):
            weight = rule.weight if indices.weight is None else values[indices.weight]
            changed = replace(rule, consequent=self.consequents[ranks[index]], weight=weight)
            (kept if indices.switch is None or values[indices.switch] else dropped).append((index, changed))
        if dropped and self.required:
            kept = sorted(kept + self.replacements(kept, dropped, added), key=lambda each: each[0])
        rules: dict[object, Rule] = {}  # By meaning while rules are learnt, so that no two can conflict.
        for index, rule in [*kept, *enumerate(added, len(self.old))]:
            rules.setdefault(meaning(rule.antecedent) if self.learning else index, rule)
        return tuple(rules.values()) or self.system.rules[:1]

    def replacements(self, kept: list[Numbered], dropped: list[Numbered], added: Sequence[Rule]) -> list[Numbered]:
        """The dropped rules that would leave a gap; or in place of several, one for the NOT of a rule that stays."""
        gaps, needed = self.gaps([*(rule for _, rule in kept), *added]), []
        for index, rule in dropped:
            if filled := gaps & self.coverage.of([rule.antecedent]):
                needed.append((index, rule))
                gaps ^= filled
        plain = [x.antecedent for i, x in kept if isinstance(x.antecedent, Is) and self.old[i].switch is not None]
        if len(needed) > 1 and plain:
            return [(needed[0][0], replace(needed[0][1], antecedent=Not(plain[0])))]
        return needed

    def gaps(self, rules: Sequence[Rule]) -> Cases:
        return self.required & ~self.coverage.of(rule.antecedent for rule in rules)

    def build_new(self, indices: NewRule, values: Values) -> Rule:
        chosen = sorted(int(values[index]) for index in indices.conditions if values[index] < len(self.conditions))
        parts = tuple({self.conditions[index].variable: self.conditions[index] for index in chosen}.values())
        return Rule(parts[0] if len(parts) == 1 else And(parts), self.consequents[int(values[indices.then])])
