"""The readability audit: what a person needs of a rule base in order to follow it."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kessler_agent.agent import Agent
from kessler_agent.errors import plural
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Curve, Input, Linear, Output, System, conditions
from kessler_agent.fuzzy.terms import degrees_in
from kessler_spaces.blanks import blank_terms, without
from kessler_spaces.emptiness import empty_rules
from kessler_spaces.grid import TOLERANCE, is_round, least_gap
from kessler_spaces.sampled import NEAR
from kessler_spaces.space import zone_span
from kessler_spaces.terms import Variable, bends, peak, sets_of, shapes_of, slope_span, top, tops, variables
from kessler_spaces.trends import Trends, broken_trends, meaning
from kessler_spaces.words import drifted, kind_of

SAMPLES = 400
MOST_NAMED = 6
SCALES = (("low", "medium", "high"), ("small", "medium", "large"), ("near", "far"), ("slow", "fast"))


@dataclass(frozen=True)
class Audit:
    rules: int
    conditions: int
    most_conditions: int  # In one rule.
    most_terms: int  # Of one variable.
    coverage: dict[str, float]  # For each system, the share of its inputs' ranges in which some rule fires.
    overlap: tuple[float, float]  # The least and the most that an input's memberships sum to.
    drift: float | None  # How far terms, zones and constants lie from the start, as a mean share of their ranges.
    changed_rules: int | None  # Those that are not in the starting agent as they stand.
    never_fired: list[str]
    in_play: bool  # Whether `never_fired` comes from games, rather than from a sweep of the inputs' ranges.
    conflicts: list[str]
    problems: list[str]
    empty: list[str]  # What says nothing: see `emptiness`.
    watched: str = "play"  # What the rules were watched in, such as "200 games".
    start_passed: bool = True

    @property
    def passed(self) -> bool:
        return not (self.problems or self.conflicts or self.empty)

    def lines(self) -> list[str]:
        covered = ", ".join(f"{name} {share:.0%}" for name, share in self.coverage.items())
        least, most = (f"{total:.2f}" for total in self.overlap)
        lines = [
            f"Size: {plural(self.rules, 'rule')} with {plural(self.conditions, 'condition')}, "
            f"at most {self.most_conditions} in a rule; at most {plural(self.most_terms, 'term')} in a variable",
            f"Coverage (where some rule fires): {covered or 'no systems'}",
            f"Overlap: memberships sum to {least if least == most else f'between {least} and {most}'}",
        ]
        if self.drift is not None:
            lines.append(
                f"Drift from the start: {self.drift:.1%} of the range on average; "
                f"{plural(self.changed_rules or 0, 'rule')} new or changed"
            )
        lines.append(
            f"Never fired {f'in {self.watched}' if self.in_play else 'over the ranges'}: {some(self.never_fired)}"
        )
        lines.append(f"Conflicts: {some(self.conflicts)}")
        no = "no" if self.start_passed else "no, and nor was the starting agent"
        lines.append(f"Readable: {'yes' if self.passed else no}")
        return lines + [f"  {problem}" for problem in self.problems + self.empty]


def some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more if names else "none"


def audit(
    agent: Agent,
    start: Agent | None = None,
    trends: Trends | None = None,
    firing: Mapping[str, Sequence[float | None]] | None = None,
    watched: str = "play",
) -> Audit:
    """`start` is what the agent was tuned from, and `firing` says how often each system's rules fired in `watched`."""
    sizes = [sum(1 for _ in conditions(rule.antecedent)) for system in agent.systems for rule in system.rules]
    every = [variable for system in agent.systems for _, variable in variables(system)]
    sums = [total for system in agent.systems for each in system.inputs for total in membership_sums(each)] or [1.0]
    coverage, never_fired = {}, []
    for system in agent.systems:
        coverage[system.name], swept = sweep(system)
        rates = firing[system.name] if firing else swept
        never_fired += [f"{system.name} rule {number}" for number, rate in enumerate(rates, 1) if rate == 0.0]
    gaps = [f"{name}: no rule fires in {1.0 - x:.1%} of its inputs' ranges" for name, x in coverage.items() if x < 1.0]
    return Audit(
        rules=len(sizes),
        conditions=sum(sizes),
        most_conditions=max(sizes, default=0),
        most_terms=max((len(variable.terms) for variable in every), default=0),
        coverage=coverage,
        overlap=(min(sums), max(sums)),
        drift=drift(agent, start) if start else None,
        changed_rules=len(sentences(agent) - sentences(start)) if start else None,
        never_fired=never_fired,
        in_play=bool(firing),
        conflicts=[conflict for system in agent.systems for conflict in conflicts(system)],
        problems=[*problems(agent, start, trends or {}), *gaps],
        empty=[fault for system in agent.systems for fault in empty_rules(system, plays=bool(agent.policy))],
        watched=watched,
        start_passed=start is None or audit(start, trends=trends).passed,
    )


def faults(agent: Agent, start: Agent) -> list[str]:
    """What the audit finds wrong with the rules and terms themselves."""
    empty = [fault for system in agent.systems for fault in empty_rules(system, plays=bool(agent.policy))]
    return [*problems(agent, start, {}), *empty, *(each for system in agent.systems for each in conflicts(system))]


def membership_sums(variable: Variable) -> list[float]:
    """The sum is linear between corners, so its extremes lie at them. A lone term's partner is its own NOT."""
    if len(sets_of(variable)) < 2 or (isinstance(variable, Input) and variable.words):
        return []
    places = bends(variable)
    return summed(variable, places + [(left + right) / 2.0 for left, right in pairwise(places)])


def summed(variable: Variable, places: list[float]) -> list[float]:
    return [sum(degrees) for degrees in zip(*(degrees_in(term, places) for term in sets_of(variable)), strict=True)]


def sweep(system: System) -> tuple[float, list[float]]:
    """The share of random cases in which some rule fires, and each rule's greatest strength.

    A narrow rule may miss every random case, so each rule is also tried at the tops of its own terms.
    """
    draw = random.Random(0)
    columns = {each.name: [draw.uniform(each.low, each.high) for _ in range(SAMPLES)] for each in system.inputs}
    rule_base = RuleBase([system])
    strengths = rule_base.evaluate(columns)[system.name].strengths
    covered = sum(any(case) for case in zip(*strengths, strict=True)) / SAMPLES
    if system.output.baseline is not None:
        covered = 1.0
    greatest = [max(row) for row in strengths]
    for index, rule in enumerate(system.rules):
        if not greatest[index]:
            case = {name: column[:1] for name, column in columns.items()}
            for each in conditions(rule.antecedent):
                variable = next(variable for variable in system.inputs if variable.name == each.variable)
                case[each.variable] = [sum(top(variable.terms[each.term], variable)) / 2.0]
            greatest[index] = RuleBase([replace(system, rules=(rule,))]).evaluate(case)[system.name].strengths[0][0]
    return covered, greatest


def conflicts(system: System) -> Iterator[str]:
    """Rules that conclude differently from the same conditions."""
    seen: dict[object, int] = {}
    for index, rule in enumerate(system.rules):
        first = seen.setdefault(meaning(rule.antecedent), index)
        if system.rules[first].consequent != rule.consequent:
            yield f"{system.name} rules {first + 1} and {index + 1}"


def problems(agent: Agent, start: Agent | None, trends: Trends) -> Iterator[str]:
    before = {(s.name, name): each for s in (start.systems if start else ()) for name, each in variables(s)}
    for system in agent.systems:
        for name, variable in variables(system):
            was = before.get((system.name, name))
            if isinstance(was, Output) and isinstance(variable, Output) and (blank := blank_terms(was)):
                was, variable = without(was, blank), without(variable, blank)  # They had no meaning to keep.
            if isinstance(variable, Output) and variable.baseline is not None:
                was = None  # A scorecard's points mean only what they are.
            if variable.universe:
                found = sampled_problems(variable, was)
            else:
                found = list(variable_problems(variable, was))
                if start and was:  # Without a policy a yes or no is only a guess, which a table may have overruled.
                    found += drifted(was, variable, kind_of(start, was) if start.policy else "measure")
            for problem in found:
                yield f"{system.name}.{name}: {problem}"
        for lower, index in broken_trends(system, trends):
            yield f"{system.name}: rules {lower + 1} and {index + 1} go against a declared trend"
        for name, term in system.output.terms.items():
            if isinstance(term, Linear):
                spans = [(slope, slope_span(system, x)) for x, slope in term.slopes.items()]
                if not all(is_round(*each) for each in [*spans, (term.constant, span_of(system.output))]):
                    yield f'{system.name}.output: "{name}" has coefficients that are not round numbers'
    for inner, outer in pairwise(agent.plays_by.zones if agent.plays_by else ()):
        if agent.zones[inner] > agent.zones[outer]:
            yield f"zones: the {inner} zone is not inside the {outer} zone"
    for name, (value, span) in settings(agent).items():
        if not is_round(value, span):
            yield f"{name}: {value!r} is not a round number"


def sampled_problems(variable: Variable, before: Variable | None) -> list[str]:
    """Its shapes and numbers are its author's to choose. Only what tuning has done to their words counts."""
    if before is None or before == variable:
        return []
    order = [name for name in tops(before) if name in variable.terms]
    peaks, now = ({name: sum(peak(x.terms[name], x)) / 2.0 for name in order} for x in (before, variable))
    slack = NEAR * span_of(before)
    return [
        f'"{name}" has drifted: at {now[name]:g}, it is nearer to the start of "{other}" than to its own'
        for name in order
        if (other := min(order, key=lambda each: abs(peaks[each] - now[name])))
        and abs(peaks[other] - now[name]) < abs(peaks[name] - now[name]) - slack
    ]


def variable_problems(variable: Variable, before: Variable | None) -> Iterator[str]:
    places, span, count = tops(variable), span_of(variable), len(variable.terms) or 1
    gap = least_gap(span, count)
    are_points = isinstance(variable, Output) and variable.baseline is not None  # They are numbers, and not words.
    for (below, (_, end)), (above, (begin, _)) in pairwise(places.items()):
        if begin - end < gap - span * TOLERANCE and not are_points:
            yield f'"{below}" and "{above}" are closer than {gap:.3g}'
    if isinstance(variable, Input) and count > 1:
        stretches = list(pairwise(bends(variable)))
        for (left, right), total in zip(stretches, summed(variable, [sum(x) / 2.0 for x in stretches]), strict=True):
            if not total:
                yield f"no term holds between {left:g} and {right:g}"
        if before and sums_to_one(before) and not sums_to_one(variable):
            yield "memberships no longer sum to one across the range"
    spelt = {name.casefold(): name for name in places}
    orders = [list(tops(before))] if before else [[spelt[x] for x in scale if x in spelt] for scale in SCALES]
    for order in orders:
        for below, above in pairwise(name for name in order if name in places):
            if sum(places[below]) > sum(places[above]):
                yield f'"{below}" lies above "{above}"'
    if curved := [name for name, term in variable.terms.items() if isinstance(term, Curve)]:
        yield f'"{curved[0]}" is not a triangle or a trapezoid'
        return
    numbers = [x for shape in shapes_of(variable).values() for x in shape] or [x for x, _ in places.values()]
    awkward = [x for x in numbers if variable.low < x < variable.high and not is_round(x, span, count)]
    if awkward:
        yield f"{awkward[0]!r} is not a round number"


def sums_to_one(variable: Variable) -> bool:
    return all(abs(total - 1.0) <= TOLERANCE for total in membership_sums(variable))


def span_of(variable: Variable) -> float:
    return variable.high - variable.low


def settings(agent: Agent) -> dict[str, tuple[float, float]]:
    """The value and the span of each zone and each of the policy's constants."""
    found = {f"zones.{name}": (value, zone_span(agent)) for name, value in agent.zones.items()}
    for name, setting in agent.plays_by.constants.items() if agent.plays_by else ():
        found[f"constants.{name}"] = agent.constants[name], setting.high - setting.low or 1.0
    return found


def drift(agent: Agent, start: Agent) -> float:
    def positions(agent: Agent) -> dict[object, float]:
        found: dict[object, float] = {name: value / span for name, (value, span) in settings(agent).items()}
        for system in agent.systems:
            for name, variable in variables(system):
                for term, ends in tops(variable).items():
                    found[system.name, name, term] = sum(ends) / 2.0 / span_of(variable)
        return found

    before = positions(start)
    moves = [abs(position - before[key]) for key, position in positions(agent).items() if key in before]
    return sum(moves) / max(len(moves), 1)


def sentences(agent: Agent) -> set[object]:
    return {(system.name, rule) for system in agent.systems for rule in system.rules}
