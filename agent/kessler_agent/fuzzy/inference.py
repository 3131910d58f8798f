"""TSK and Mamdani inference over a buffer of cases, in the subset of Python that Numba compiles."""

from collections.abc import Sequence

from kessler_agent.fuzzy.centroid import add_clipped
from kessler_agent.fuzzy.general import run_general_step
from kessler_agent.fuzzy.steps import (
    ADD_CLIPPED,
    ADD_POINTS,
    ADD_SLOPE,
    CENTRE,
    CLAMP,
    CLEAR,
    COMPLEMENT,
    FUZZIFY,
    MAXIMUM,
    MINIMUM,
    PRODUCT,
    SCALE,
    SKIP,
    UNIT_MASS,
    Buffer,
    Floats,
    Step,
    separate_rows,
)


def run_steps(steps: Sequence[Step], first: int, last: int, buffer: Buffer, cases: int) -> None:
    """Run steps[first:last] on the first `cases` columns of the buffer."""
    index = first
    while index < last:
        step = steps[index]
        operation, weight, a, b, c, d = step.operation, step.weight, step.a, step.b, step.c, step.d
        target, left = buffer[step.target], buffer[step.left]
        if operation == FUZZIFY:
            for i in range(cases):
                # On an upright side, one of these is 0 × inf. Each comparison then passes the NaN over.
                value = left[i]
                rising, falling = (value - a) * b, (d - value) * c
                degree = rising if rising < 1.0 else 1.0
                degree = falling if falling < degree else degree
                target[i] = degree if degree > 0.0 else 0.0
        elif operation == ADD_POINTS:
            add_points(step, left, buffer[step.right], target, buffer[step.target + 1], cases)
        elif operation == MINIMUM:
            right = buffer[step.right]
            for i in range(cases):
                target[i] = left[i] if left[i] < right[i] else right[i]
        elif operation == CLAMP:
            for i in range(cases):
                target[i] = a if left[i] < a else d if left[i] > d else left[i]
        elif operation == PRODUCT:
            right = buffer[step.right]
            for i in range(cases):
                target[i] = left[i] * right[i]
        elif operation == MAXIMUM:
            right = buffer[step.right]
            for i in range(cases):
                target[i] = left[i] if left[i] > right[i] else right[i]
        elif operation == COMPLEMENT:
            for i in range(cases):
                target[i] = 1.0 - left[i]
        elif operation == CLEAR:
            moment = buffer[step.target + 1]
            for i in range(cases):
                target[i] = moment[i] = 0.0
        elif operation == CENTRE:
            moment = buffer[step.left + 1]
            for i in range(cases):
                target[i] = moment[i] / left[i] if left[i] > 0.0 else a
        elif operation == UNIT_MASS:
            for i in range(cases):
                target[i] = 1.0 if target[i] > 0.0 else 0.0
        elif operation == ADD_CLIPPED:
            add_clipped(step, buffer, cases)
        elif operation == SCALE:
            for i in range(cases):
                target[i] = left[i] * weight
        elif operation == ADD_SLOPE:
            right, moment = buffer[step.right], buffer[step.target + 1]
            for i in range(cases):
                moment[i] += left[i] * weight * a * right[i]
        elif operation == SKIP:
            index += step.right
        else:
            run_general_step(steps, index, buffer, cases)
        index += 1


@separate_rows
def add_points(step: Step, left: Floats, right: Floats, mass: Floats, moment: Floats, cases: int) -> None:
    weight, a, b, c = step.weight, step.a, step.b, step.c
    for i in range(cases):
        one, other = left[i] * weight, right[i] * b
        mass[i] += one + other
        moment[i] += one * a + other * c
