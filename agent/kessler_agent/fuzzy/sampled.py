"""Inference on terms that are sampled on a universe, in the subset of Python that Numba compiles.

It keeps the order of scikit-fuzzy's arithmetic, to the last bit. The maxima depend on which degrees are exactly equal,
and a controller may well ask whether an output that should be 0 is above it. `universe.py` writes the data:

    an input's term   a step for each point, with its value in a and its degree in b
    an output         a step for each term, and then one for each point of the universe, with its value in a
    an output's term  its level's row in `left`. From point `target` to point `right` it may hold, and the degree of
                      point j is in b of the step that lies a + j steps after the universe's first.
"""

import math
from collections.abc import Sequence

from kessler_agent.fuzzy.defuzzifiers import BISECTOR, MEAN_OF_MAXIMUM, SMALLEST_OF_MAXIMUM
from kessler_agent.fuzzy.steps import TO_DATA, Buffer, Step

LEAST_AREA = 2.220446049250313e-16


def interpolated(x: float, x1: float, y1: float, x2: float, y2: float) -> float:
    return (y2 - y1) / (x2 - x1) * (x - x1) + y1


def sampled_degree(steps: Sequence[Step], index: int, x: float) -> float:
    """The degree of x in the term that follows steps[index]."""
    low = index + TO_DATA
    high = low + steps[index].right - 1
    if not steps[low].a <= x <= steps[high].a:
        return 0.0
    if x == steps[high].a:
        return steps[high].b
    while high - low > 1:
        middle = (low + high) >> 1
        if steps[middle].a <= x:
            low = middle
        else:
            high = middle
    return interpolated(x, steps[low].a, steps[low].b, steps[high].a, steps[high].b)


def sampled_output(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> tuple[float, float]:
    """A mass of 1 at the output whose data follow steps[index], or no mass if there is no output.

    The step has the defuzzifier in b, the count of terms in `right`, and that of points in a. The outline runs
    straight between the universe's points and those at which a term meets its level.
    """
    method, first_term = int(steps[index].b), index + TO_DATA
    points, count = first_term + steps[index].right, int(steps[index].a)
    by_area = method <= BISECTOR  # Or else by the maxima.
    first, last = (count, -1) if by_area else (0, count - 1)
    for k in range(first_term, points):
        if buffer[steps[k].left][case] > 0.0 and steps[k].target < steps[k].right:
            first, last = min(first, max(steps[k].target - 1, 0)), max(last, min(steps[k].right + 1, count - 1))
    if last < first:
        return 0.0, 0.0
    half, area, moment = math.inf, 0.0, 0.0
    height, highest, total, lowest_x, highest_x = -1.0, 0, 0.0, 0.0, 0.0
    for _ in range(2 if method == BISECTOR else 1):  # The second time, it knows half of the area.
        j, x, x1, y1 = first, steps[points + first].a, math.inf, 0.0
        area, before, crossing = 0.0, 0.0, -math.inf
        while True:
            y = sampled_height(steps, first_term, points, buffer, case, j, x)
            if y > height:
                height, highest, total, lowest_x = y, 0, 0.0, x
            if y == height:
                highest, total, highest_x = highest + 1, total + x, x
            if x > x1 and (y1 != 0.0 or y != 0.0):
                piece = (x - x1) * y1 if y1 == y else 0.5 * (x - x1) * (y1 + y)
                area, moment = area + piece, moment + centre_of_piece(x1, y1, x, y) * piece
                if area >= half:
                    return 1.0, end_of_area(x1, y1, x, y, half - before)
                before = area
            else:
                before = 0.0  # As scikit-fuzzy has it: after a gap, the area so far is forgotten.
            if j == last:
                break
            if crossing <= x:
                crossing = next_crossing(steps, first_term, points, buffer, case, j, x)
            x1, y1, x = x, y, min(crossing, steps[points + j + 1].a)
            j += 1 if x == steps[points + j + 1].a else 0
        half = area / 2.0
    if by_area:
        return (1.0 if height > 0.0 else 0.0), moment / max(area, LEAST_AREA)
    if method == MEAN_OF_MAXIMUM:
        return 1.0, total / highest
    return 1.0, lowest_x if method == SMALLEST_OF_MAXIMUM else highest_x


def sampled_height(
    steps: Sequence[Step], first_term: int, points: int, buffer: Buffer, case: int, j: int, x: float
) -> float:
    """The outline at x, which is point j or lies between that and the next."""
    height, x1 = 0.0, steps[points + j].a
    for k in range(first_term, points):
        term = steps[k]
        if term.target <= j <= term.right and buffer[term.left][case] > height:
            at = points + int(term.a) + j
            degree = steps[at].b
            if x > x1:
                degree = (
                    interpolated(x, x1, degree, steps[points + j + 1].a, steps[at + 1].b) if j < term.right else 0.0
                )
            height = max(height, min(degree, buffer[term.left][case]))
    return height


def next_crossing(
    steps: Sequence[Step], first_term: int, points: int, buffer: Buffer, case: int, j: int, x: float
) -> float:
    """The first place after x, which is at or after point j, where a term meets its level."""
    nearest = math.inf
    for k in range(first_term, points):
        term = steps[k]
        level, degrees = buffer[term.left][case], points + int(term.a)
        for i in range(max(term.target, j - 1), term.right):
            x1, y1, y2 = steps[points + i].a, steps[degrees + i].b, steps[degrees + i + 1].b
            if x1 >= nearest:
                break
            if ((y1 > 0.0) != (y2 > 0.0)) if level == 0.0 else ((y1 >= level) != (y2 >= level)):
                crossing = x1 + (level - y1) * (steps[points + i + 1].a - x1) / (y2 - y1)
                if x < crossing < nearest:
                    nearest = crossing
    return nearest


def centre_of_piece(x1: float, y1: float, x2: float, y2: float) -> float:
    """Of the area under a straight line."""
    if y1 == y2:
        return 0.5 * (x1 + x2)
    if y1 == 0.0 or y2 == 0.0:
        return (2.0 / 3.0 if y1 == 0.0 else 1.0 / 3.0) * (x2 - x1) + x1
    return 2.0 / 3.0 * (x2 - x1) * (y2 + 0.5 * y1) / (y1 + y2) + x1


def end_of_area(x1: float, y1: float, x2: float, y2: float, area: float) -> float:
    """Where the area under a straight line has grown to `area`."""
    run = x2 - x1
    if y1 == y2:
        return area / y1 + x1
    if y1 == 0.0:
        return x1 + math.sqrt(2.0 * area * run / y2)
    if y2 == 0.0:
        return x2 - math.sqrt(max(0.0, run * run - 2.0 * area * run / y1))
    slope = (y2 - y1) / run
    return x1 - (y1 - math.sqrt(max(0.0, y1 * y1 + 2.0 * slope * area))) / slope
