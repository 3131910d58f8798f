"""The mass and moment of trapezoids that rules conclude, in the subset of Python that Numba compiles."""

from collections.abc import Sequence

from kessler_agent.fuzzy.steps import SCALED, TO_DATA, Buffer, Step


def membership(x: float, a: float, b: float, c: float, d: float) -> float:
    """The degree of x in the trapezoid with feet at a and d, and its top from b to c."""
    rising = x < b
    above_foot = x - a if rising else d - x
    if not rising and x <= c:
        return 1.0
    return above_foot / (b - a if rising else d - c) if above_foot > 0.0 else 0.0


def add_clipped(step: Step, buffer: Buffer, cases: int) -> None:
    """Add a trapezoid cut off at height h, in closed form.

    With sides that run p and q, its width at height y is (d - qy) - (a + py). The mass is the integral of that up to
    h, and the moment that of ((d - qy)² - (a + py)²) / 2. Sides that cross below height 1 make a lower triangle.
    """
    mass, moment, left, right = buffer[step.target], buffer[step.target + 1], buffer[step.left], buffer[step.right]
    a, d, p, q, half = step.a, step.d, step.b - step.a, step.d - step.c, 0.5 * step.weight
    apex = (d - a) / (p + q) if p + q > d - a else 1.0
    mass_1, mass_2 = half * 2.0 * (d - a), half * (p + q)
    moment_1, moment_2, moment_3 = half * (d * d - a * a), half * (d * q + a * p), half * (q * q - p * p) / 3.0
    for i in range(cases):
        h = left[i] if left[i] < right[i] else right[i]
        h = h if h < apex else apex
        mass[i] += h * (mass_1 - h * mass_2)
        moment[i] += h * (moment_1 - h * (moment_2 - h * moment_3))


def add_exact(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> None:
    """Add the union of the conclusions in the data of steps[index], however they overlap.

    Between two bends every conclusion is a straight line, so the outline there is the upper envelope of lines.
    """
    step, first = steps[index], index + TO_DATA
    last = first + steps[index + 1].right
    x = step.a
    while x < step.d:
        bend = step.d
        for k in range(first, last):
            bend = min(bend, next_bend(steps[k], buffer[steps[k].left][case], x))
        start, middle = x, 0.5 * (x + bend)
        height, slope = 0.0, 0.0  # Of the line on top, at `start`.
        for k in range(first, last):
            other_height, other_slope = line_of(steps[k], buffer[steps[k].left][case], middle, start)
            if other_height > height or k == first:
                height, slope = other_height, other_slope
        while x < bend:
            end, next_height, next_slope = bend, height, slope
            for k in range(first, last):
                other_height, other_slope = line_of(steps[k], buffer[steps[k].left][case], middle, start)
                if other_slope > slope:
                    crossing = max(x, start + (height - other_height) / (other_slope - slope))
                    if crossing < end:
                        end, next_height, next_slope = crossing, other_height, other_slope
            y0, y1 = height + slope * (x - start), height + slope * (end - start)
            buffer[step.target][case] += (end - x) * (y0 + y1) / 2.0
            buffer[step.target + 1][case] += (end - x) * (y0 * (2.0 * x + end) + y1 * (x + 2.0 * end)) / 6.0
            x, height, slope = end, next_height, next_slope


def top_of(shape: Step, level: float) -> tuple[float, float]:
    """Where a conclusion's flat top starts and ends."""
    if shape.operation == SCALED:
        return shape.b, shape.c
    return shape.a + level * (shape.b - shape.a), shape.d - level * (shape.d - shape.c)


def next_bend(shape: Step, level: float, x: float) -> float:
    b, c = top_of(shape, level)
    if level <= 0.0 or x >= shape.d:
        return 1e308
    return shape.a if x < shape.a else b if x < b else c if x < c else shape.d


def line_of(shape: Step, level: float, inside: float, origin: float) -> tuple[float, float]:
    """The height at `origin`, and the slope, of the straight part of a conclusion that lies over `inside`."""
    b, c = top_of(shape, level)
    if level <= 0.0 or inside <= shape.a or inside >= shape.d:
        return 0.0, 0.0
    full = level if shape.operation == SCALED else 1.0
    if inside < b:
        slope = full / (shape.b - shape.a)
        return slope * (origin - shape.a), slope
    if inside > c and shape.d > shape.c:
        slope = -full / (shape.d - shape.c)
        return slope * (origin - shape.d), slope
    return level, 0.0
