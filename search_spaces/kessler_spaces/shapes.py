"""The parameters of a variable's terms, and the terms that their values stand for.

Corners that start at one place move as one, and keep their order with all the others. So terms that sum to one go on
doing so, narrow terms stay apart, and the starting agent is always in the space.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

from kessler_agent.fuzzy.definition import MAX_NAMES
from kessler_agent.fuzzy.model import Consequent, Corners, Input, Output, System, conditions, trapezoid
from kessler_agent.senses.declaration import Kind
from kessler_spaces.blanks import plan_level, plan_linear
from kessler_spaces.curves import plan_curves
from kessler_spaces.grid import TOLERANCE, gap_for, least_gap, step_between
from kessler_spaces.outlines import Shapes, corner_parameters, corners, plan_outline
from kessler_spaces.parameters import Plan, Values
from kessler_spaces.terms import OUTPUT, Variable, has_curves, has_shapes, shapes_of, top, tops
from kessler_spaces.words import Knot, meaning_bounds

Consequents = Callable[[Values], dict[str, Consequent]]
Either = TypeVar("Either", Input, Output)


def plan_variable(
    plan: Plan, system: System, variable: Either, kind: Kind, keep_ends: bool = False
) -> Callable[[Values], Either]:
    """Add a variable's parameters to the plan, and return what builds the variable from their values.

    With `keep_ends`, a peak at an end of the range does not grow into a shoulder.
    """
    name, group = (variable.name, "memberships") if isinstance(variable, Input) else (OUTPUT, "consequents")
    prefix = f"{system.name}.{name}"
    terms: Any
    pinned = set() if "rules" in plan.settings.groups else idle_places(system, variable)
    ends = {variable.low, variable.high} if keep_ends else set()
    if has_curves(variable):
        terms = plan_curves(plan, prefix, variable, group, lambda x: plan_knots(plan, prefix, variable, x, kind, group))
    elif has_shapes(variable):
        terms = plan_shapes(plan, prefix, variable, kind, group, pinned | ends)
    else:
        assert isinstance(variable, Output)
        terms = plan_functions(plan, replace(system, output=variable), kind, pinned)
    return lambda values: replace(variable, terms=terms(values))


def idle_places(system: System, variable: Variable) -> set[float]:
    """The corners and levels that belong to no term that a rule uses, nor to the mirror image of one."""
    if isinstance(variable, Input):
        used = {x.term for rule in system.rules for x in conditions(rule.antecedent) if x.variable == variable.name}
    else:
        used = {rule.consequent for rule in system.rules}
    places = tops(variable) | shapes_of(variable)
    busy = {abs(x) for name in places.keys() & used for x in places[name]}
    return {x for each in places.values() for x in each if abs(x) not in busy}


def plan_knots(
    plan: Plan,
    prefix: str,
    variable: Variable,
    knots: Sequence[Knot],
    kind: Kind,
    group: str,
    pinned: Collection[float] = (),
) -> range:
    """The parameters of some knots, lowest first, which move to round places, keep their order and keep words true."""
    span, terms = variable.high - variable.low, len(variable.terms)
    keeps_meaning = plan.settings.keeps_meaning and terms <= MAX_NAMES
    step = step_between(span, [knot.place for knot in knots], terms)
    step = max(step, 1.0) if keeps_meaning and kind == "count" else step
    usual = gap_for(span, terms, (above[0] - below[1] for below, above in pairwise(tops(variable).values())))
    gaps = [0.0]
    for below, above in pairwise(knots):
        one_top = (below.name.removesuffix(".left") + ".right") == above.name
        wanted = 0.0 if one_top else usual if below.is_peak and above.is_peak else step
        for left, right in pairwise(knot.place for knot in knots if knot.is_peak):
            if wanted and left <= below.place < right:  # Feet between two peaks share out the gap that those need.
                wanted = max(wanted, least_gap(span, terms) * (above.place - below.place) / (right - left))
        gaps.append(min(wanted, step * math.floor((above.place - below.place) / step + TOLERANCE)))
    ordered = corner_parameters(
        f"{prefix}.", [(x.name, x.place, gap) for x, gap in zip(knots, gaps, strict=True)], variable, step
    )
    if not keeps_meaning:
        return plan.add_ordered(ordered, group)
    bounds = meaning_bounds(knots, variable, kind, step)
    ordered = [
        replace(x, meaning=(x.start, x.start) if x.start in pinned else y) for x, y in zip(ordered, bounds, strict=True)
    ]
    return plan.add_ordered(ordered, group)


def plan_shapes(plan: Plan, prefix: str, variable: Variable, kind: Kind, group: str, pinned: set[float]) -> Shapes:
    if plan.settings.free_triangles:
        each = {name: plan_outline(plan, f"{prefix}.{name}", variable, name, group) for name in variable.terms}
        return lambda values: {name: shape(values) for name, shape in each.items()}
    original, knots = shapes_of(variable), knots_of(variable)
    starts = [knot.place for knot in knots]
    images = {-x for shape in original.values() for x in shape if x not in starts}  # Of corners that cannot move.
    indices = plan_knots(plan, prefix, variable, knots, kind, group, pinned | images) if knots else range(0)
    sides = {name: sides_of(shape, variable) for name, shape in original.items()}

    def build(values: Values) -> dict[str, Corners]:
        moved = {x: y for x, y in zip(starts, values[indices.start : indices.stop], strict=True) if x != y}
        shapes = dict(original)
        for name, (rising, falling) in sides.items() if moved else ():
            if not moved.keys().isdisjoint(rising + falling):
                outline = trapezoid(original[name])
                before = [moved.get(x, x) for x in rising] or [min(x, variable.low) for x in outline[:2]]
                after = [moved.get(x, x) for x in falling] or [max(x, variable.high) for x in outline[2:]]
                shapes[name] = corners(*before, *after)
        return shapes

    return build


def sides_of(shape: Corners, variable: Variable) -> tuple[Corners, Corners]:
    """The two ends of each side. A shoulder, which is level to the end of the range, has none on that side."""
    outline, (left, right) = trapezoid(shape), top(shape, variable)
    return outline[:2] if left > variable.low else (), outline[2:] if right < variable.high else ()


def knots_of(variable: Variable) -> list[Knot]:
    """Every place in the range where a side begins or ends, named after a peak if there is one.

    A lone term's partner is its own NOT, so its feet count as peaks.
    """
    lone = len(variable.terms) == 1
    peaks: dict[float, Knot] = {}
    feet: dict[float, Knot] = {}
    for name in tops(variable):
        rising, falling = sides_of(shapes_of(variable)[name], variable)
        inner = {".left": rising[1:], ".right": falling[:1]}
        plain = rising[1:] == falling[:1] or not (lone or (rising and falling))
        for found, ends in ((peaks, inner), (feet, {".start": rising[:1], ".end": falling[1:]})):
            for suffix, places in ends.items():
                for x in places:
                    found.setdefault(
                        x, Knot(name if found is peaks and plain else name + suffix, x, lone or found is peaks)
                    )
    if isinstance(variable, Input) and not lone:  # A foot that left the end of the range would leave no term there.
        feet = {x: knot for x, knot in feet.items() if variable.low < x < variable.high}
    return [knot for x, knot in sorted((feet | peaks).items()) if variable.low <= x <= variable.high]


def plan_functions(plan: Plan, system: System, kind: Kind, pinned: set[float]) -> Consequents:
    """A TSK system's consequents. The constant ones keep their order."""
    output, prefix = system.output, f"{system.name}.{OUTPUT}"
    starts = {name: left for name, (left, _) in tops(output).items()}
    if plan.settings.free_triangles or not starts:
        found: Sequence[int] = [plan_level(plan, output, f"{prefix}.{name}", start) for name, start in starts.items()]
    else:
        knots = [Knot(name, start, True) for name, start in starts.items()]
        widened = replace(output, low=min(output.low, *starts.values()), high=max(output.high, *starts.values()))
        found = plan_knots(plan, prefix, widened, knots, kind, "consequents", pinned)
    indices = dict(zip(starts, found, strict=True))
    linear = {name: plan_linear(plan, system, name, blank=False) for name in output.terms if name not in starts}
    return lambda values: {x: linear[x](values) if x in linear else values[indices[x]] for x in output.terms}


def as_triangles(levels: dict[str, float], low: float, high: float) -> dict[str, Consequent]:
    """The Mamdani terms that peak at a TSK system's constants."""
    names = sorted(levels, key=levels.__getitem__)
    peaks = [levels[name] for name in names]
    shapes = {name: tuple(peaks[i - 1 : i + 2]) for i, name in enumerate(names)}
    low, high = min(low, peaks[0]), max(high, peaks[-1])
    shapes[names[0]], shapes[names[-1]] = corners(low, low, *peaks[:2]), corners(peaks[-2], peaks[-1], high, high)
    return {name: shapes[name] for name in levels}
