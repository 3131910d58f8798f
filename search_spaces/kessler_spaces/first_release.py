"""How the first release moved a variable's terms. Its unfinished studies resume with this."""

from itertools import pairwise

from kessler_agent.fuzzy.model import Corners, trapezoid
from kessler_spaces.grid import gap_for, step_for
from kessler_spaces.outlines import Corner, Shapes, corner_parameters, corners
from kessler_spaces.parameters import Plan, Values
from kessler_spaces.terms import Variable, shapes_of, tops


def plan_partition(plan: Plan, prefix: str, variable: Variable, group: str) -> Shapes:
    """Only the tops move. Each term's feet are its neighbours' tops, so that memberships sum to one."""
    places, span = tops(variable), variable.high - variable.low
    names = list(places)
    gap = gap_for(span, len(names), (above[0] - below[1] for below, above in pairwise(places.values())))
    knots: list[Corner] = []
    ends = []
    for name, (left, right) in places.items():
        first = len(knots)
        if name in (names[0], names[-1]) or left == right:
            knots.append((name, right if name == names[0] else left, gap))
        else:
            knots += [(f"{name}.left", left, gap), (f"{name}.right", right, 0.0)]
        ends.append((first, len(knots) - 1))
    step = step_for(span, [start for _, start, _ in knots], len(names))
    indices = plan.add_ordered(corner_parameters(f"{prefix}.", knots, variable, step), group)
    original = shapes_of(variable)
    if plan.changeable.isdisjoint(indices):
        return lambda values: original
    shoulder = [min(x, variable.low) for x in trapezoid(original[names[0]])[:2]]
    other_shoulder = [max(x, variable.high) for x in trapezoid(original[names[-1]])[2:]]
    # In the row of the shoulders and the knots, where each term's four corners are.
    where = {name: (left + 1, left + 2, right + 2, right + 3) for name, (left, right) in zip(names, ends, strict=True)}
    where[names[0]], where[names[-1]] = (0, 1, 2, 3), (-4, -3, -2, -1)
    listed = [(name, *where[name]) for name in variable.terms]

    def build(values: Values) -> dict[str, Corners]:
        row = [*shoulder, *values[indices.start : indices.stop], *other_shoulder]
        return {name: corners(row[a], row[b], row[c], row[d]) for name, a, b, c, d in listed}

    return build
