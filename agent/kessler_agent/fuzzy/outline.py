"""The outline of any Mamdani system's conclusions, in the subset of Python that Numba compiles.

An ADD_OUTLINE step has the output's range in a and d, the number of samples in `right`, and a spare row in `left`.
Its data, which `outline_data.py` writes, are:

- the method: the defuzzifier in `target`, the sampling in `left`, and the conclusions' count of steps in `right`;
- the norms: the implication in `target`, the aggregation in `left`, and the number of conclusions in `right`;
- each conclusion: a step with its number of hedges in `target`, the row of its level in `left` and its count of steps
  in `right`, then a step for each hedge, and then its term;
- the landmarks of all those terms, in order, each in a. The last is the end of the range.
"""

from collections.abc import Sequence

from kessler_agent.fuzzy.curves import degree_at
from kessler_agent.fuzzy.operators import T_MINIMUM, hedge_degree, s_norm, t_norm
from kessler_agent.fuzzy.steps import TO_DATA, Buffer, Step

EXACTLY, AT_POINTS, AT_MIDPOINTS, BY_TRAPEZOIDS = range(4)
SAMPLINGS = {"exact": EXACTLY, "points": AT_POINTS, "midpoints": AT_MIDPOINTS, "trapezoids": BY_TRAPEZOIDS}

TO_METHOD, TO_NORMS, TO_CONCLUSIONS = TO_DATA, TO_DATA + 1, TO_DATA + 2
INSET = 1e-12  # The share of a stretch by which its ends are looked at from within, as a side there may be upright.
AREA_TOLERANCE = 1e-9  # Of a panel's area, as a share of the stretch's width times the strongest level.


def concluded_degree(steps: Sequence[Step], at: int, x: float) -> float:
    """The degree of x in the hedged term of the conclusion at steps[at]."""
    term = at + 1 + steps[at].target
    degree = degree_at(steps, term, x)
    for k in range(at + 1, term):
        degree = hedge_degree(steps[k].target, steps[k].a, degree)
    return degree


def outline_at(steps: Sequence[Step], index: int, buffer: Buffer, case: int, x: float) -> float:
    norms, at, height = steps[index + TO_NORMS], index + TO_CONCLUSIONS, 0.0
    for _ in range(norms.right):
        level = buffer[steps[at].left][case]
        if level > 0.0:
            height = s_norm(norms.left, height, t_norm(norms.target, level, concluded_degree(steps, at, x)))
        at += steps[at].right
    return height


def strongest_level(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> float:
    at, level = index + TO_CONCLUSIONS, 0.0
    for _ in range(steps[index + TO_NORMS].right):
        level = max(level, buffer[steps[at].left][case])
        at += steps[at].right
    return level


def sample_place(steps: Sequence[Step], index: int, sample: int) -> float:
    step = steps[index]
    margin = (step.d - step.a) / step.right / 2.0 if steps[index + TO_METHOD].left == AT_MIDPOINTS else 0.0
    low, high = step.a + margin, step.d - margin
    return low + (high - low) * sample / (step.right - 1)


def next_cut(steps: Sequence[Step], index: int, buffer: Buffer, case: int, x: float) -> float:
    """The end of the stretch from x in which no conclusion bends: a landmark, or where a term meets its level."""
    low, high = index + TO_CONCLUSIONS + steps[index + TO_METHOD].right, index + 1 + steps[index + 1].right
    while low < high:
        middle = (low + high) >> 1
        if steps[middle].a <= x:
            low = middle + 1
        else:
            high = middle
    norms, at, end = steps[index + TO_NORMS], index + TO_CONCLUSIONS, steps[low].a
    for _ in range(norms.right):
        level = buffer[steps[at].left][case]
        if level > 0.0:
            end = meeting(steps, at, level if norms.target == T_MINIMUM else 1.0 - level, x, end)
        at += steps[at].right
    return end


def meeting(steps: Sequence[Step], at: int, level: float, start: float, end: float) -> float:
    """Just past where a conclusion's term crosses a level, or else the end."""
    low, high = start + INSET * (end - start), end - INSET * (end - start)
    above = concluded_degree(steps, at, low) >= level
    if (concluded_degree(steps, at, high) >= level) == above:
        return end
    for _ in range(52):
        middle = 0.5 * (low + high)
        if (concluded_degree(steps, at, middle) >= level) == above:
            low = middle
        else:
            high = middle
    return high


def area_of(
    steps: Sequence[Step], index: int, buffer: Buffer, case: int, start: float, end: float
) -> tuple[float, float]:
    """The mass and moment of a stretch, by Boole's rule on panels that are halved until the outline is smooth."""
    span, tolerance = end - start, AREA_TOLERANCE * strongest_level(steps, index, buffer, case)
    mass, moment, done, width = 0.0, 0.0, 0.0, 1.0  # All as shares of the span.
    y0 = outline_at(steps, index, buffer, case, start + span * INSET)
    while done < 1.0:
        width = min(width, 1.0 - done)
        y1 = outline_at(steps, index, buffer, case, start + span * (done + 0.25 * width))
        y2 = outline_at(steps, index, buffer, case, start + span * (done + 0.5 * width))
        y3 = outline_at(steps, index, buffer, case, start + span * (done + 0.75 * width))
        y4 = outline_at(steps, index, buffer, case, start + span * min(done + width, 1.0 - INSET))
        bending = abs(y0 - 4.0 * y1 + 6.0 * y2 - 4.0 * y3 + y4)
        if width * bending > 12.0 * tolerance and width > AREA_TOLERANCE:
            width *= 0.5
        else:
            panel = width * (7.0 * (y0 + y4) + 32.0 * (y1 + y3) + 12.0 * y2) / 90.0
            mass += panel
            moment += done * panel + width * width * (8.0 * y1 + 6.0 * y2 + 24.0 * y3 + 7.0 * y4) / 90.0
            done, width, y0 = done + width, 2.0 * width, y4
    return span * mass, span * (start * mass + span * moment)


def peak_of(steps: Sequence[Step], index: int, buffer: Buffer, case: int, start: float, end: float) -> float:
    """Where the outline peaks inside a stretch, as a sum of curves may. Otherwise the middle of the stretch."""
    low, high, near = start, end, 1e-4 * (end - start)
    for k in range(2):
        edge = start + near if k == 0 else end - near
        inner = edge + near if k == 0 else edge - near
        if outline_at(steps, index, buffer, case, inner) <= outline_at(steps, index, buffer, case, edge):
            return 0.5 * (start + end)
    for _ in range(50):
        left, right = (2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0
        if outline_at(steps, index, buffer, case, left) < outline_at(steps, index, buffer, case, right):
            low = left
        else:
            high = right
    return 0.5 * (low + high)
