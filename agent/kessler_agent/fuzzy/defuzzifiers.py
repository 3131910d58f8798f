"""From an outline to a number, in the subset of Python that Numba compiles.

Each gives a mass and a moment whose ratio is the output, or no mass if the outline is empty. At midpoints, the
bisector and the mean of maximum are fuzzylite's; at points, they are MATLAB's.
"""

from collections.abc import Sequence

from kessler_agent.fuzzy.operators import s_norm, t_norm
from kessler_agent.fuzzy.outline import (
    AT_MIDPOINTS,
    BY_TRAPEZOIDS,
    EXACTLY,
    TO_CONCLUSIONS,
    TO_METHOD,
    TO_NORMS,
    area_of,
    concluded_degree,
    next_cut,
    outline_at,
    peak_of,
    sample_place,
)
from kessler_agent.fuzzy.steps import Buffer, Step

CENTROID, BISECTOR, SMALLEST_OF_MAXIMUM, MEAN_OF_MAXIMUM, LARGEST_OF_MAXIMUM = range(5)
DEFUZZIFIERS = {
    "centroid": CENTROID,
    "bisector": BISECTOR,
    "smallest_of_maximum": SMALLEST_OF_MAXIMUM,
    "mean_of_maximum": MEAN_OF_MAXIMUM,
    "largest_of_maximum": LARGEST_OF_MAXIMUM,
}
ROUNDING = 1e-10  # Heights or areas that differ by less than this share are equal.
FUZZYLITE_EPSILON = 1e-6  # In fuzzylite, those that differ by less than this are.


def add_outline(steps: Sequence[Step], index: int, buffer: Buffer, cases: int) -> None:
    method, mass, moment = steps[index + TO_METHOD], buffer[steps[index].target], buffer[steps[index].target + 1]
    if method.left != EXACTLY and (method.target == CENTROID or method.target == BISECTOR):
        add_samples(steps, index, buffer, cases)
    for i in range(cases):
        mass[i], moment[i] = defuzzified(steps, index, buffer, i)


def defuzzified(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> tuple[float, float]:
    defuzzifier, sampling = steps[index + TO_METHOD].target, steps[index + TO_METHOD].left
    if defuzzifier != CENTROID and defuzzifier != BISECTOR:
        if sampling == EXACTLY:
            height, smallest, mean, largest = exact_maxima(steps, index, buffer, case)
        else:
            height, smallest, mean, largest = sampled_maxima(steps, index, buffer, case)
        return (1.0 if height > 0.0 else 0.0), (
            smallest if defuzzifier == SMALLEST_OF_MAXIMUM else mean if defuzzifier == MEAN_OF_MAXIMUM else largest
        )
    if sampling == EXACTLY:
        mass, moment = exact_mass(steps, index, buffer, case)
    else:
        mass, moment = buffer[steps[index].target][case], buffer[steps[index].target + 1][case]
    if defuzzifier == CENTROID or mass <= 0.0:
        return mass, moment
    if sampling == AT_MIDPOINTS:
        return 1.0, balance_from_both_ends(steps, index, buffer, case)
    if sampling != EXACTLY:
        return 1.0, sample_that_reaches(steps, index, buffer, case, 0.5 * mass * (1.0 - ROUNDING))
    # Where a gap parts two equal halves, this is the middle of the gap.
    first = place_that_reaches(steps, index, buffer, case, 0.5 * mass * (1.0 - 100.0 * ROUNDING))
    return 2.0, first + place_that_reaches(steps, index, buffer, case, 0.5 * mass * (1.0 + 100.0 * ROUNDING))


def add_samples(steps: Sequence[Step], index: int, buffer: Buffer, cases: int) -> None:
    """Add the outline's height at each sample. A term's degree there is the same in every case, so it is found once."""
    step, norms = steps[index], steps[index + TO_NORMS]
    mass, moment, height = buffer[step.target], buffer[step.target + 1], buffer[step.left]
    implication, aggregation = norms.target, norms.left
    for sample in range(step.right):
        x, at = sample_place(steps, index, sample), index + TO_CONCLUSIONS
        for i in range(cases):
            height[i] = 0.0
        for _ in range(norms.right):
            degree, level = concluded_degree(steps, at, x), buffer[steps[at].left]
            for i in range(cases if degree > 0.0 else 0):
                if level[i] > 0.0:
                    height[i] = s_norm(aggregation, height[i], t_norm(implication, level[i], degree))
            at += steps[at].right
        at_end = sample == 0 or sample == step.right - 1
        share = 0.5 if at_end and steps[index + TO_METHOD].left == BY_TRAPEZOIDS else 1.0
        for i in range(cases):
            mass[i] += share * height[i]
            moment[i] += share * height[i] * x


def sample_that_reaches(steps: Sequence[Step], index: int, buffer: Buffer, case: int, mass: float) -> float:
    x, so_far = steps[index].a, 0.0
    for sample in range(steps[index].right):
        x = sample_place(steps, index, sample)
        so_far += outline_at(steps, index, buffer, case, x)
        if so_far >= mass:
            break
    return x


def balance_from_both_ends(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> float:
    """The lighter side takes the next sample, until the two meet."""
    step = steps[index]
    taken, left, right, left_mass, right_mass = 0, step.a, step.d, 0.0, 0.0
    for count in range(step.right):
        if left_mass < right_mass + FUZZYLITE_EPSILON:
            left = sample_place(steps, index, taken)
            left_mass += outline_at(steps, index, buffer, case, left)
            taken += 1
        else:
            right = sample_place(steps, index, step.right - 1 - (count - taken))
            right_mass += outline_at(steps, index, buffer, case, right)
    return (left_mass * right + right_mass * left) / (left_mass + right_mass)


def sampled_maxima(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> tuple[float, float, float, float]:
    """The greatest height, and its first, mean and last place. At midpoints the mean is of the first plateau alone."""
    first_only = steps[index + TO_METHOD].left == AT_MIDPOINTS
    drifts = first_only and steps[index + TO_METHOD].target == LARGEST_OF_MAXIMUM  # It compares each with the last.
    highest, smallest, largest, total, count, unbroken, any_height = -1.0, 0.0, 0.0, 0.0, 1.0, True, 0.0
    for sample in range(steps[index].right):
        x = sample_place(steps, index, sample)
        height = outline_at(steps, index, buffer, case, x)
        any_height, equal = max(any_height, height), FUZZYLITE_EPSILON if first_only else ROUNDING * height
        if height - highest > equal:
            highest, smallest, largest, total, count, unbroken = height, x, x, x, 1.0, True
        elif highest - height > equal:
            unbroken = False
        else:
            largest, highest = x, height if drifts else highest
            if unbroken or not first_only:
                total, count = total + x, count + 1.0
    return any_height, smallest, total / count, largest


def exact_mass(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> tuple[float, float]:
    mass, moment, x = 0.0, 0.0, steps[index].a
    while x < steps[index].d:
        end = next_cut(steps, index, buffer, case, x)
        more_mass, more_moment = area_of(steps, index, buffer, case, x, end)
        mass, moment, x = mass + more_mass, moment + more_moment, end
    return mass, moment


def place_that_reaches(steps: Sequence[Step], index: int, buffer: Buffer, case: int, mass: float) -> float:
    """Where the area to the left comes to `mass`."""
    x, end, rest = steps[index].a, steps[index].a, mass
    while x < steps[index].d:
        end = next_cut(steps, index, buffer, case, x)
        area = area_of(steps, index, buffer, case, x, end)[0]
        if area >= rest:
            break
        x, rest = end, rest - area
    for _ in range(40):
        middle = 0.5 * (x + end)
        area = area_of(steps, index, buffer, case, x, middle)[0]
        if area >= rest:
            end = middle
        else:
            x, rest = middle, rest - area
    return end


def exact_maxima(steps: Sequence[Step], index: int, buffer: Buffer, case: int) -> tuple[float, float, float, float]:
    """The greatest height, and its first, mean and last place. A plateau outweighs any number of peaks."""
    x, high = steps[index].a, steps[index].d
    shortest = ROUNDING * (high - x)
    highest, smallest, largest, peaks, total, width, moment = -1.0, x, x, 1.0, x, 0.0, 0.0
    while x < high:
        end = next_cut(steps, index, buffer, case, x)
        inner, lowest = peak_of(steps, index, buffer, case, x, end), 1e308
        for k in range(5):  # The ends, just within them, and the peak.
            near = 0.01 * min(shortest, end - x)
            place = x if k == 0 else x + near if k == 1 else inner if k == 2 else end - near if k == 3 else end
            height = outline_at(steps, index, buffer, case, place)
            lowest = min(lowest, height) if 0 < k < 4 else lowest
            if height > highest * (1.0 + ROUNDING):
                highest, smallest, largest, peaks, total, width, moment = height, place, place, 1.0, place, 0.0, 0.0
            elif height >= highest * (1.0 - ROUNDING) and place > largest + shortest:
                largest, peaks, total = place, peaks + 1.0, total + place
        if lowest >= highest * (1.0 - ROUNDING) and end - x > shortest:
            width, moment = width + (end - x), moment + 0.5 * (end - x) * (end + x)
        x = end
    return highest, smallest, moment / width if width > 0.0 else total / peaks, largest
