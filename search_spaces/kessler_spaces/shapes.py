"""The parameters of a variable's terms, and the terms that their values stand for."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from kessler_agent.fuzzy.model import Consequent, Corners, Linear, System, trapezoid
from kessler_spaces.grid import gap_for, round_steps, step_for
from kessler_spaces.parameters import Parameter, Plan
from kessler_spaces.terms import OUTPUT, Variable, slope_span, top, tops

Values = Sequence[float]
Knot = tuple[str, float, float]  # The end of its name, where it starts, and the gap below it.
Shapes = Callable[[Values], dict[str, Corners]]
Consequents = Callable[[Values], dict[str, Consequent]]

FREE_STEP = 1e-4  # Of the usual step: fine enough that free triangles are not rounded to speak of.


def corners(foot: float, left: float, right: float, other_foot: float) -> Corners:
    return (foot, left, other_foot) if left == right else (foot, left, right, other_foot)


def step_of(plan: Plan, span: float, starts: Sequence[float], terms: int = 1) -> float:
    return round_steps(span * FREE_STEP)[0] if plan.settings.free_triangles else step_for(span, starts, terms)


def rungs_of(prefix: str, knots: list[Knot], variable: Variable, step: float) -> list[Parameter]:
    """Where knots crowd together, small distances matter, so the search starts with small moves there."""
    places = [variable.low, *(start for _, start, _ in knots), variable.high]
    return [
        Parameter(prefix + name, start, variable.low, variable.high, step, gap, reach=2.0 * (above - below))
        for (name, start, gap), below, above in zip(knots, places, places[2:], strict=False)
    ]


def plan_shapes(plan: Plan, prefix: str, variable: Variable, group: str) -> Shapes:
    if len(variable.terms) > 1 and not plan.settings.free_triangles:
        return plan_partition(plan, prefix, variable, group)
    shapes = {name: plan_outline(plan, f"{prefix}.{name}", variable, name, group) for name in variable.terms}
    return lambda values: {name: shape(values) for name, shape in shapes.items()}


def plan_partition(plan: Plan, prefix: str, variable: Variable, group: str) -> Shapes:
    """Only the tops move. Each term's feet are its neighbours' tops, so that memberships sum to one."""
    places, span = tops(variable), variable.high - variable.low
    names = list(places)
    gap = gap_for(span, len(names), (above[0] - below[1] for below, above in pairwise(places.values())))
    knots: list[Knot] = []
    ends = []
    for name, (left, right) in places.items():
        first = len(knots)
        if name in (names[0], names[-1]) or left == right:
            knots.append((name, right if name == names[0] else left, gap))
        else:
            knots += [(f"{name}.left", left, gap), (f"{name}.right", right, 0.0)]
        ends.append((first, len(knots) - 1))
    step = step_for(span, [start for _, start, _ in knots], len(names))
    slots = plan.ladder(rungs_of(f"{prefix}.", knots, variable, step), group)
    original = shapes_of(variable)
    if plan.changeable.isdisjoint(slots):
        return lambda values: original
    shoulder = [min(x, variable.low) for x in trapezoid(original[names[0]])[:2]]
    other_shoulder = [max(x, variable.high) for x in trapezoid(original[names[-1]])[2:]]
    # In the row of the shoulders and the knots, where each term's four corners are.
    where = {name: (left + 1, left + 2, right + 2, right + 3) for name, (left, right) in zip(names, ends, strict=True)}
    where[names[0]], where[names[-1]] = (0, 1, 2, 3), (-4, -3, -2, -1)
    listed = [(name, *where[name]) for name in variable.terms]

    def build(values: Values) -> dict[str, Corners]:
        row = [*shoulder, *values[slots.start : slots.stop], *other_shoulder]
        return {name: corners(row[a], row[b], row[c], row[d]) for name, a, b, c, d in listed}

    return build


def plan_outline(plan: Plan, prefix: str, variable: Variable, name: str, group: str) -> Callable[[Values], Corners]:
    """One term by itself: each corner moves, but a side that is level to the end of the range stays so."""
    original, low, high = shapes_of(variable)[name], variable.low, variable.high
    foot, _, _, other_foot = outline = trapezoid(original)
    left, right = top(original, variable)
    rises, falls = left > low, right < high
    peaked = rises and falls and left == right
    sides = [left - max(foot, low)] * rises + [min(other_foot, high) - right] * falls
    gap = 0.0 if plan.settings.free_triangles else gap_for(high - low, 2, sides)
    knots = [(".start", max(foot, low), 0.0), ("" if peaked else ".left", left, gap)] * rises
    knots += [(".right", right, 0.0)] * (falls and not peaked) + [(".end", min(other_foot, high), gap)] * falls
    step = step_of(plan, high - low, [start for _, start, _ in knots])
    slots = plan.ladder(rungs_of(prefix, knots, variable, step), group)
    if plan.changeable.isdisjoint(slots):
        return lambda values: original
    before = [] if rises else [min(x, low) for x in outline[:2]]
    after = [] if falls else [max(x, high) for x in outline[2:]]

    def build(values: Values) -> Corners:
        return corners(*trapezoid((*before, *values[slots.start : slots.stop], *after)))

    return build


def shapes_of(variable: Variable) -> dict[str, Corners]:
    return {name: term for name, term in variable.terms.items() if isinstance(term, tuple)}


def plan_functions(plan: Plan, system: System) -> Consequents:
    """A TSK system's consequents. The constant ones keep their order."""
    output, prefix = system.output, f"{system.name}.{OUTPUT}"
    starts = {name: left for name, (left, _) in tops(output).items()}
    span, levels = output.high - output.low, list(starts.values())
    low, high = min([output.low, *levels]), max([output.high, *levels])
    step = step_of(plan, span, levels, len(output.terms))
    gap = gap_for(span, len(output.terms), (above - below for below, above in pairwise(levels)))
    rungs = [Parameter(f"{prefix}.{name}", start, low, high, step, gap) for name, start in starts.items()]
    if plan.settings.free_triangles:
        slots = dict(zip(starts, [plan.add(rung, "consequents") for rung in rungs], strict=True))
    else:
        slots = dict(zip(starts, plan.ladder(rungs, "consequents"), strict=True))

    def around(name: str, start: float, reach: float) -> int:
        step = step_of(plan, reach, [start])
        return plan.add(Parameter(f"{prefix}.{name}", start, start - reach, start + reach, step), "consequents")

    slopes = {}
    for name, term in output.terms.items():
        if isinstance(term, Linear):
            slots[name] = around(f"{name}.constant", term.constant, span)
            slopes[name] = {x: around(f"{name}.{x}", slope, slope_span(system, x)) for x, slope in term.slopes.items()}

    def build(values: Values) -> dict[str, Consequent]:
        terms: dict[str, Consequent] = {name: values[slots[name]] for name in output.terms}
        for name, each in slopes.items():
            terms[name] = Linear(values[slots[name]], {x: values[slot] for x, slot in each.items()})
        return terms

    return build


def as_triangles(levels: dict[str, float], low: float, high: float) -> dict[str, Consequent]:
    """The Mamdani terms that peak at a TSK system's constants."""
    names = sorted(levels, key=levels.__getitem__)
    peaks = [levels[name] for name in names]
    shapes = {name: tuple(peaks[i - 1 : i + 2]) for i, name in enumerate(names)}
    low, high = min(low, peaks[0]), max(high, peaks[-1])
    shapes[names[0]], shapes[names[-1]] = corners(low, low, *peaks[:2]), corners(peaks[-2], peaks[-1], high, high)
    return {name: shapes[name] for name in levels}
