"""What each rule adds to a decision. why.js does the same sums for an asteroid that is clicked.

In a scorecard, a rule's points are its strength times its consequent. An average is a sum too, once it is measured from
a reference such as the threshold of a choice: output - reference = Σ strength × (level - reference) / Σ strength.
A Mamdani rule's level is the middle of its term's top, so its points show which way it pulls but need not add up.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from kessler_agent.explanation import Verdict
from kessler_agent.fuzzy.model import Consequent, Curve, Input, Linear, Output, Rule, System
from kessler_agent.fuzzy.operators import hedge_degree
from kessler_agent.fuzzy.outline_data import hedge_code
from kessler_tuner.report.rule_views import pull_of

Readings = dict[str, float]


class Case(NamedTuple):
    """One system's working for one asteroid."""

    readings: Readings  # With the outputs of the systems that feed it.
    strengths: list[float]  # As they count towards the output.
    levels: list[float]  # The output towards which each rule pulls.
    output: float


def case_of(system: System, working: Sequence[Verdict]) -> Case:
    """The system's own working is the last."""
    readings = {each.system: each.output for each in working[:-1]}
    for each in working:
        readings |= each.inputs
    own = working[-1]
    fired = zip(system.rules, own.strengths, own.shares, strict=True)
    strengths = [counted(system, rule, strength) if share else 0.0 for rule, strength, share in fired]
    levels = [level_of(system, system.output.terms[rule.consequent], readings) for rule in system.rules]
    return Case(readings, strengths, levels, own.output)


def counted(system: System, rule: Rule, strength: float) -> float:
    """After the system's threshold and the conclusion's hedges. "THEN y IS NOT high" does not pull towards high."""
    if strength < system.threshold:
        return 0.0
    if system.inference == "mamdani" and system.hedging == "term":
        return 0.0 if "not" in rule.hedges else strength
    for hedge in reversed(rule.hedges):
        strength = hedge_degree(*hedge_code(hedge), strength)
    return strength


def level_of(system: System, term: Consequent, readings: Readings) -> float:
    if isinstance(term, Linear):
        read = [x for x in system.inputs if x.name in term.slopes]
        return term.constant + sum(term.slopes[x.name] * held(readings[x.name], x) for x in read)
    if isinstance(term, tuple | Curve):
        return min(system.output.high, max(system.output.low, pull_of(term, system.output)))
    return term


def held(value: float, variable: Input | Output) -> float:
    return min(variable.high, max(variable.low, value)) if variable.clamp else value


def adds_up(system: System) -> bool:
    return system.defuzzifier == "weighted_sum"


def points_of(system: System, cases: Sequence[Case], reference: float) -> list[list[float]]:
    """For each case and rule."""
    total = fmean(sum(case.strengths) for case in cases) or 1.0
    if adds_up(system):
        reference, total = 0.0, 1.0
    return [
        [strength * (level - reference) / total for strength, level in zip(case.strengths, case.levels, strict=True)]
        for case in cases
    ]


def leads_of(system: System, target: Case, runner_up: Case) -> list[float]:
    """How much each rule adds to the target's lead. These sum to that lead."""
    points = points_of(system, [target, runner_up], (target.output + runner_up.output) / 2.0)
    leads = [0.0] * len(system.rules)
    for n, (rule, own, other) in enumerate(zip(system.rules, *points, strict=True)):
        # Under "max" a term counts once, maybe by another rule for each asteroid. The stronger takes the difference.
        alike = [
            k for k, x in enumerate(system.rules) if x.consequent == rule.consequent and system.aggregation == "max"
        ]
        leads[max(alike or [n], key=lambda k: max(target.strengths[k], runner_up.strengths[k]))] += own - other
    return leads


def deciding_rules(points: Sequence[float], margin: float) -> list[int]:
    """The fewest rules, the greatest first, with which a decision would stand if no other rule spoke for it."""
    rules = sorted((n for n, each in enumerate(points) if each > 0.0), key=lambda n: -points[n])
    while len(rules) > 1 and points[rules[-1]] < margin:
        margin -= points[rules.pop()]
    return rules
