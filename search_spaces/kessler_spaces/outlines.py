"""Terms whose corners move each by itself, which is what `free_triangles` asks for."""

from collections.abc import Callable, Sequence

from kessler_agent.fuzzy.model import Corners, trapezoid
from kessler_spaces.grid import gap_for, round_steps, step_for
from kessler_spaces.parameters import Parameter, Plan, Values
from kessler_spaces.terms import Variable, shapes_of, top

Corner = tuple[str, float, float]  # The end of its name, where it starts, and the gap below it.
Shapes = Callable[[Values], dict[str, Corners]]

FREE_STEP = 1e-4  # Of the usual step: fine enough that free triangles are not rounded to speak of.


def corners(foot: float, left: float, right: float, other_foot: float) -> Corners:
    return (foot, left, other_foot) if left == right else (foot, left, right, other_foot)


def step_of(plan: Plan, span: float, starts: Sequence[float], terms: int = 1) -> float:
    return round_steps(span * FREE_STEP)[0] if plan.settings.free_triangles else step_for(span, starts, terms)


def corner_parameters(prefix: str, knots: list[Corner], variable: Variable, step: float) -> list[Parameter]:
    """Where knots crowd together, small distances matter, so the search starts with small moves there."""
    places = [variable.low, *(start for _, start, _ in knots), variable.high]
    return [
        Parameter(prefix + name, start, variable.low, variable.high, step, gap, reach=2.0 * (above - below))
        for (name, start, gap), below, above in zip(knots, places, places[2:], strict=False)
    ]


def plan_outline(plan: Plan, prefix: str, variable: Variable, name: str, group: str) -> Callable[[Values], Corners]:
    """One term by itself: each corner moves, but a side that is level to the end of the range stays so."""
    original, low, high = shapes_of(variable)[name], variable.low, variable.high
    foot, _, _, other_foot = outline = trapezoid(original)
    left, right = top(original, variable)
    rises, falls = left > low, right < high
    peaked = rises and falls and left == right
    foot, other_foot = max(foot, low), min(other_foot, high)
    sides = [width for width, present in ((left - foot, rises), (other_foot - right, falls)) if present]
    gap = 0.0 if plan.settings.free_triangles else gap_for(high - low, 2, sides)
    knots: list[Corner] = []
    if rises:
        knots += [(".start", foot, 0.0), ("" if peaked else ".left", left, gap)]
    if falls and not peaked:
        knots.append((".right", right, 0.0))
    if falls:
        knots.append((".end", other_foot, gap))
    step = step_of(plan, high - low, [start for _, start, _ in knots])
    indices = plan.add_ordered(corner_parameters(prefix, knots, variable, step), group)
    if plan.changeable.isdisjoint(indices):
        return lambda values: original
    before = [] if rises else [min(x, low) for x in outline[:2]]
    after = [] if falls else [max(x, high) for x in outline[2:]]

    def build(values: Values) -> Corners:
        return corners(*trapezoid((*before, *values[indices.start : indices.stop], *after)))

    return build
