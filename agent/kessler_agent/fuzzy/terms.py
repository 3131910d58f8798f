"""The shapes that a term may have, and what can be asked of any term. `curves.py` has their formulas."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from kessler_agent.fuzzy.curves import (
    BELL,
    CONCAVE,
    COSINE,
    GAUSSIAN,
    GAUSSIAN_PRODUCT,
    PI_SHAPE,
    POLYLINE,
    S_SHAPE,
    SIGMOID,
    SIGMOID_DIFFERENCE,
    SIGMOID_EXCESS,
    SIGMOID_PRODUCT,
    SPIKE,
    TRAPEZOID,
    Z_SHAPE,
    degree_at,
)
from kessler_agent.fuzzy.model import Curve, Term, trapezoid
from kessler_agent.fuzzy.steps import DATA, Step


class Shape(NamedTuple):
    code: int
    parameters: tuple[str, ...]  # A "width" is a length, a "slope" is one over a length, and a "power" has no unit.
    landmarks: Callable[..., Iterable[float]]  # From its numbers: the places where it bends, and some on its tails.
    level_beyond: bool = False  # Whether it stays level beyond them.


def around(centre: float, width: float) -> list[float]:
    return [centre + widths * width for widths in (-8, -4, -2, -1, 0, 1, 2, 4, 8)]


def around_sigmoid(centre: float, slope: float) -> list[float]:
    return around(centre, 4.0 / slope) if abs(slope) > 1e-100 else [centre]


def around_sigmoids(a: float, b: float, c: float, d: float) -> list[float]:
    return around_sigmoid(a, b) + around_sigmoid(c, d)


def ends_and_middles(*ends: float) -> list[float]:
    return [*ends, *((start + end) / 2.0 for start, end in zip(ends[::2], ends[1::2], strict=True))]


SHAPES = {
    "corners": Shape(TRAPEZOID, (), lambda *corners: filter(math.isfinite, corners), True),
    "points": Shape(POLYLINE, (), lambda *numbers: numbers[::2], True),
    "gaussian": Shape(GAUSSIAN, ("centre", "width"), around),
    "gaussian_product": Shape(
        GAUSSIAN_PRODUCT, ("centre", "width") * 2, lambda a, b, c, d: around(a, b) + around(c, d)
    ),
    "bell": Shape(BELL, ("centre", "width", "power"), lambda centre, width, _: around(centre, width)),
    "sigmoid": Shape(SIGMOID, ("centre", "slope"), around_sigmoid),
    "sigmoid_difference": Shape(SIGMOID_DIFFERENCE, ("centre", "slope") * 2, around_sigmoids),
    "sigmoid_excess": Shape(SIGMOID_EXCESS, ("centre", "slope") * 2, around_sigmoids),
    "sigmoid_product": Shape(SIGMOID_PRODUCT, ("centre", "slope") * 2, around_sigmoids),
    "s_shape": Shape(S_SHAPE, ("start", "end"), ends_and_middles, True),
    "z_shape": Shape(Z_SHAPE, ("start", "end"), ends_and_middles, True),
    "pi_shape": Shape(PI_SHAPE, ("start", "end") * 2, ends_and_middles, True),
    "cosine": Shape(COSINE, ("centre", "width"), lambda centre, width: around(centre, width / 16.0), True),
    "spike": Shape(SPIKE, ("centre", "width"), lambda centre, width: around(centre, width / 4.0)),
    "concave": Shape(CONCAVE, ("middle", "top"), lambda middle, top: around(top, top - middle)),
}
EMPTY_TERM = Curve("points", ())
LEAST_STRETCH = 0.01


def as_curve(term: Term) -> Curve:
    return term if isinstance(term, Curve) else Curve("corners", term)


def term_steps(term: Term) -> list[Step]:
    """A term as the data that `degree_at` reads."""
    curve = as_curve(term)
    numbers = curve.numbers
    if curve.shape == "points":
        points = [Step(DATA, 0, a=x, b=y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        return [Step(DATA, POLYLINE, len(points), 0, curve.height), *points]
    if curve.shape == "corners":
        a, b, c, d = trapezoid(numbers)
        numbers = a, (a if a == -math.inf else b), (d if d == math.inf else c), d
    return [Step(DATA, SHAPES[curve.shape].code, 0, 0, curve.height, *numbers)]


def degrees_in(term: Term, values: Iterable[float]) -> list[float]:
    """The membership of each value."""
    steps = term_steps(term)
    return [degree_at(steps, 0, x) for x in values]


def landmarks(term: Term) -> list[float]:
    """Places, in order, between which a term is smooth and only rises or only falls."""
    curve = as_curve(term)
    places = sorted(set(SHAPES[curve.shape].landmarks(*curve.numbers)))
    if len(SHAPES[curve.shape].parameters) < 4:
        return places
    # Where two sides overlap, no number says where the top is.
    degrees = degrees_in(curve, places)
    best = degrees.index(max(degrees))
    low, high = places[max(best - 1, 0)], places[min(best + 1, len(places) - 1)]
    for _ in range(50):
        left, right = (2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0
        at_left, at_right = degrees_in(curve, (left, right))
        low, high = (left, high) if at_left < at_right else (low, right)
    return sorted({*places, low}) if degrees_in(curve, [low])[0] > degrees[best] else places


def term_through(xs: Sequence[float], ys: Sequence[float]) -> Term:
    """The term through some points, whose end degrees extend. It is corners wherever corners can say it."""
    bends = [index for index in range(len(xs)) if not on_a_line(xs, ys, index)]
    xs, ys = [xs[index] for index in bends], [ys[index] for index in bends]
    top = [index for index, y in enumerate(ys) if y == 1.0]
    if not any(ys):
        return EMPTY_TERM
    if not top or any(ys[index] != float(top[0] <= index <= top[-1]) for index in range(len(ys))):
        return Curve("points", tuple(float(number) for point in zip(xs, ys, strict=True) for number in point))
    first, last = top[0], top[-1]
    left = [xs[first - 1], xs[first]] if first > 0 else [-math.inf]
    right = [xs[last], xs[last + 1]] if last + 1 < len(xs) else [math.inf]
    corners = left + right
    if len(corners) == 2:
        corners.insert(1, xs[first])
    return tuple(map(float, corners[:2] + corners[3:] if len(corners) == 4 and first == last else corners))


def on_a_line(xs: Sequence[float], ys: Sequence[float], index: int) -> bool:
    """Whether a point lies on the straight line between its neighbours, and so adds nothing."""
    if not (0 < index < len(xs) - 1 and xs[index - 1] < xs[index] < xs[index + 1]):
        return False
    share = (xs[index] - xs[index - 1]) / (xs[index + 1] - xs[index - 1])
    return math.isclose(ys[index], ys[index - 1] + share * (ys[index + 1] - ys[index - 1]), rel_tol=1e-12)


def drawn(term: Term, low: float, high: float, count: int = 200) -> tuple[list[float], list[float]]:
    """The values and degrees of a line that draws a term from low to high, upright sides included."""
    curve = as_curve(term)
    places = {low, high, *(x for x in landmarks(curve) if low < x < high)}
    if curve.shape not in ("corners", "points"):
        places.update(low + (high - low) * i / count for i in range(1, count))
    points = []
    for x in sorted(places):
        near = max(low, math.nextafter(x, -math.inf)), x, min(high, math.nextafter(x, math.inf))
        before, here, after = degrees_in(curve, near)
        if abs(before - here) > 1e-6:
            points.append((x, before))
        points.append((x, here))
        if abs(after - here) > 1e-6:
            points.append((x, after))
    return [x for x, _ in points], [y for _, y in points]


def top_of_curve(curve: Curve, low: float, high: float) -> tuple[float, float]:
    """Where, from low to high, a term is first and last at its highest."""
    xs, ys = drawn(curve, low, high, 1)
    height = max(ys)
    highest = [x for x, y in zip(xs, ys, strict=True) if y == height]
    return highest[0], highest[-1]


def moved(term: Term, place: Callable[[float], float]) -> Term:
    """The term along an axis on which each x has gone to `place(x)`, which keeps their order."""
    curve = as_curve(term)
    old, new = curve.numbers, [place(x) if math.isfinite(x) else x for x in curve.numbers]
    if curve.shape == "points":
        new[1::2] = old[1::2]
    for i, name in enumerate(SHAPES[curve.shape].parameters):
        if name == "power" or (name == "slope" and not old[i]):
            new[i] = old[i]
        elif name in ("width", "slope"):  # It stretches as the axis does around the centre before it.
            reach = abs(old[i] if name == "width" else 4.0 / old[i])
            stretch = max((place(old[i - 1] + reach) - place(old[i - 1] - reach)) / (2.0 * reach), LEAST_STRETCH)
            new[i] = old[i] * stretch if name == "width" else old[i] / stretch
    return replace(term, numbers=tuple(new)) if isinstance(term, Curve) else tuple(new)
