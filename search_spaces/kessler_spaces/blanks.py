"""Consequents that are blank at the start: equal to another, or all zeros, as in MATLAB's grids.

Such a consequent has no order, sign or zero to keep, so it may go anywhere in the output's range.
Nor has a term that is named for its points any word to keep, but it does keep its sign.
"""

from dataclasses import replace

from kessler_agent.fuzzy.model import Consequent, Curve, Linear, Output, System, Term
from kessler_agent.fuzzy.terms import landmarks, moved
from kessler_spaces.grid import on_grid, step_for
from kessler_spaces.parameters import REACH, Parameter, Plan, Values
from kessler_spaces.scope import Scope, Terms
from kessler_spaces.terms import Variable, named_points, slope_span
from kessler_spaces.words import same_sign

NARROWEST = 4  # Steps across a blank shape, or intervals of its universe.


def blank_terms(output: Output) -> list[str]:
    """Linear consequents are blank too if none has a slope. Their author would have written constants otherwise."""
    terms = list(output.terms.values())
    level = terms == [0.0] or all(isinstance(term, Linear) and not any(term.slopes.values()) for term in terms)
    points = named_points(output)
    return [name for name, term in output.terms.items() if level or name in points or terms.count(term) > 1]


def without(output: Output, names: list[str]) -> Output:
    return replace(output, terms={name: term for name, term in output.terms.items() if name not in names})


def plan_blank(scope: Scope, system: System, name: str) -> Terms:
    term = scope.variable.terms[name]
    if isinstance(term, Linear):
        return plan_linear(scope, system, name, blank=True)
    if isinstance(term, tuple | Curve):
        return plan_shape(scope, name, term)
    parameter = level_parameter(scope.plan, scope.variable, name, term)
    if term and name in named_points(system.output):
        meaning = same_sign(term, parameter.step) if scope.plan.settings.keeps_meaning else None
        parameter = replace(parameter, meaning=meaning, reach=REACH * abs(term))
    index = scope.add(parameter, name)
    return lambda values: {name: values[index]}


def level_parameter(plan: Plan, output: Variable, name: str, start: float) -> Parameter:
    step = plan.step_for(output.high - output.low, [start], len(output.terms) or 1)
    return Parameter(name, start, min(output.low, start), max(output.high, start), step)


def plan_shape(scope: Scope, name: str, term: Term) -> Terms:
    """It moves whole, and it may narrow, or else its centroid could not come near the ends of the range."""
    output = scope.variable
    low, high = output.low, output.high
    places = [min(max(x, low), high) for x in landmarks(term)] or [low, high]
    step = step_for(high - low, [min(places), max(places)], len(output.terms))
    spacing = (high - low) / (len(output.universe) - 1) if output.universe else 0.0
    middle = on_grid((min(places) + max(places)) / 2.0, step)
    width = max(on_grid(max(places) - min(places), step), step)
    narrowest = min(width, NARROWEST * max(step, spacing))
    middle_at = scope.add(Parameter(name, middle, low, high, step), name)
    width_at = scope.add(Parameter(f"{name}.width", width, narrowest, width, step), name)
    finite = tuple(min(max(x, low), high) for x in term) if isinstance(term, tuple) else term

    def build(values: Values) -> dict[str, Consequent]:
        if (values[middle_at], values[width_at]) == (middle, width):
            return {}
        stretch = values[width_at] / width
        return {name: moved(finite, lambda x: on_grid(values[middle_at] + (x - middle) * stretch, step))}

    return build


def plan_linear(scope: Scope, system: System, name: str, blank: bool = False) -> Terms:
    """Each coefficient may change by enough to move the output across its range. Unless blank, it keeps its sign."""
    output, term = system.output, system.output.terms[name]
    assert isinstance(term, Linear)

    def add(label: str, start: float, low: float, high: float, span: float, reach: float) -> int:
        step = scope.plan.step_for(span, [start])
        parameter = Parameter(f"{name}.{label}", start, low, high, step)
        if blank:
            parameter = replace(parameter, reach=reach)
        elif scope.plan.settings.keeps_meaning:
            parameter = replace(parameter, meaning=same_sign(start, step))
        return scope.add(parameter, name)

    starts = {each.name: 0.0 for each in system.inputs if blank} | term.slopes
    span, spans = output.high - output.low, {each: slope_span(system, each) for each in starts}
    sizes = {each.name: max(abs(each.low), abs(each.high)) for each in system.inputs}
    low, high = term.constant - span, term.constant + span
    if blank:  # The constant is the output where every input is 0, which may be far outside their ranges.
        offset = sum(spans[each] * size for each, size in sizes.items())
        low, high = min(term.constant, output.low - offset), max(term.constant, output.high + offset)
    constant = add("constant", term.constant, low, high, span, span)
    slopes = {x: add(x, at, at - spans[x], at + spans[x], spans[x], span / sizes[x] / 2.0) for x, at in starts.items()}

    def build(values: Values) -> dict[str, Consequent]:
        sloping = {x: values[i] for x, i in slopes.items() if values[i] or x in term.slopes}
        return {name: Linear(values[constant], sloping)}

    return build
