"""A draft and its points, as the systems of an agent."""

from collections.abc import Sequence
from dataclasses import replace

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import And, Antecedent, Is, Not, Output, Rule, System
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_spaces.grid import round_steps
from kessler_spaces.growth.proposals import Conditions, Draft, Inputs, needs_not
from kessler_spaces.growth.terms import Condition, Scale, above, rounded
from kessler_spaces.terms import named_points


class Wording:
    """The terms that a draft has made, and its rules' conditions in those terms."""

    def __init__(self, draft: Draft, inputs: Inputs) -> None:
        read = {name: source for name, source in inputs.items() if name in draft.inputs()}
        self.ramps = {name: draft.ramps(name) for name, source in read.items() if isinstance(source, Scale)}
        self.inputs = {name: x.as_input(self.ramps[name]) if isinstance(x, Scale) else x for name, x in read.items()}

    def antecedent(self, conditions: Conditions) -> Antecedent:
        in_order = sorted(conditions, key=lambda each: list(self.inputs).index(each.input))
        parts = tuple(self.condition(each) for each in in_order)
        return parts[0] if len(parts) == 1 else And(parts)

    def condition(self, condition: Condition) -> Antecedent:
        terms, ramps = self.inputs[condition.input].terms, self.ramps.get(condition.input, [])
        negated = needs_not(condition, ramps)
        if negated != condition.negated:
            name = next(iter(terms))  # The lowest.
        elif ramps and condition.term != above(ramps[-1]):
            name = "medium"
        else:
            name = next(name for name, term in terms.items() if term == condition.term)
        return Not(Is(condition.input, name)) if negated else Is(condition.input, name)


def scorecards(
    names: Sequence[str], draft: Draft, inputs: Inputs, baselines: Sequence[float], points: Sequence[float]
) -> tuple[System, ...]:
    """A system for each name and baseline. The points are rounded, and the rule with the most comes first."""
    wording, systems = Wording(draft, inputs), []
    ranked = sorted(zip(draft.rules, points, strict=True), key=lambda pair: -abs(pair[1]))
    for index, (name, baseline) in enumerate(zip(names, baselines, strict=True)):
        own = [(rule, each) for rule, each in ranked if rule.system == index]
        output, terms = output_for(baseline, [each for _, each in own])
        rules = tuple(
            Rule(wording.antecedent(rule.conditions), term) for (rule, _), term in zip(own, terms, strict=True)
        )
        read = tuple(each for each in wording.inputs.values() if any(each.name in rule.inputs() for rule, _ in own))
        systems.append(System(name, "tsk", read, output, rules, draft.conjunction, defuzzifier="weighted_sum"))
    return tuple(systems)


def points_name(points: float) -> str:
    return f"{points:+.14g}"


def with_points_named(agent: Agent) -> Agent:
    """A term that was named for its points, such as "+25", takes the name of what tuning has made them."""
    for system in agent.systems:
        if points := named_points(system.output):
            terms = system.output.terms
            names = {name: points_name(points[name]) if name in points else name for name in terms}
            output = replace(system.output, terms={names[name]: term for name, term in terms.items()})
            rules = tuple(replace(rule, consequent=names[rule.consequent]) for rule in system.rules)
            agent = agent.with_system(replace(system, output=output, rules=rules))
    return agent


def scorecard_lines(system: System) -> list[str] | None:
    """A system as a sum, if it is a scorecard."""
    points = [x * rule.weight for rule in system.rules if isinstance(x := system.output.terms[rule.consequent], float)]
    if system.output.baseline is None or len(points) < len(system.rules) or any(rule.hedges for rule in system.rules):
        return None
    signed = list(map(points_name, points))
    width = max(map(len, signed), default=0)
    lines = [
        f"  {x:>{width}}  IF {format_antecedent(rule.antecedent)}" for x, rule in zip(signed, system.rules, strict=True)
    ]
    return [f"{system.name} = {system.output.baseline:.14g}", *lines]


def output_for(baseline: float, points: Sequence[float]) -> tuple[Output, list[str]]:
    """An output whose range holds every sum, and each rule's term in it, which is named for its points."""
    losses, gains = sum(min(each, 0.0) for each in points), sum(max(each, 0.0) for each in points)
    step = round_steps(gains - losses or abs(baseline) / 10.0 or 1.0)[1]
    baseline, points = rounded(baseline, step), [rounded(each, step) for each in points]
    low, high = rounded(baseline + losses - step, step), rounded(baseline + gains + step, step)
    names = list(map(points_name, points))
    return Output(low, high, dict(zip(names, points, strict=True)), baseline, baseline=baseline), names
