"""The parameters of variables that have a universe, as those from scikit-fuzzy do.

An input's axis is bent at a few knots. Its corners keep their order, so the same rules still fire together. An output's
terms each move by themselves, since their widths are what weighs one against another. Every term keeps its kind of
shape, and one that has a mirror image stays so.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kessler_agent.fuzzy.model import Consequent, Curve, Input, Term
from kessler_agent.fuzzy.terms import SHAPES, drawn, moved
from kessler_agent.fuzzy.universe import Universe, evenly
from kessler_spaces.grid import on_grid, round_steps, tidy
from kessler_spaces.parameters import Parameter, Values
from kessler_spaces.scope import Scope, Terms
from kessler_spaces.terms import Knot, Sides, Variable, corners, side_knots, sides_of, top

MOST_KNOTS = 6  # Of one axis, or of each half of one that is mirrored. Other corners go along with them.
STEPS_BETWEEN = 8  # Between the nearest two corners of a variable, if a round step is that fine.
COARSE = 4  # A universe is, if fewer points than this lie between the nearest two corners, or than FEWEST in all.
FEWEST, MOST = 40, 400  # Intervals of a universe.
TAIL = 0.135  # Of its height: where a curve that never reaches 0 counts as having its feet.
NEAR = 0.03  # Of the range. np.arange(-180, 180) stops just short of the corner at 180 that its author meant.

Bend = Callable[[float], float]


class SampledPlan:
    def __init__(self, scope: Scope) -> None:
        variable = scope.variable
        self.scope, self.variable = scope, variable
        self.span = span = variable.high - variable.low
        self.terms = {name: term for name, term in variable.terms.items() if isinstance(term, tuple | Curve)}
        self.sides = {name: sides_of_term(term, variable) for name, term in self.terms.items()}
        every = [x for rising, falling in self.sides.values() for x in rising + falling]
        near = [x for x in every if variable.low - NEAR * span <= x <= variable.high + NEAR * span]
        self.low, self.high = min([variable.low, *near]), max([variable.high, *near])
        steps = round_steps(span)
        least = min((b - a for a, b in pairwise(sorted(near)) if b - a > 2.0 * steps[-1]), default=span)
        self.step = next((step for step in steps if step <= least / STEPS_BETWEEN), steps[-1])
        self.universe = refined(variable.universe, least, self.step)
        self.peaks = sorted(x for rising, falling in self.sides.values() for x in {*rising[1:], *falling[:1]})

    def axes(self) -> list[tuple[list[str], bool]]:
        """The terms that move together, and whether they are mirrored about zero."""
        images = {name: self.image_of(name) for name in self.terms}
        if isinstance(self.variable, Input):
            return [(list(self.terms), 2 * sum(map(bool, images.values())) > len(images))]
        pairs = {frozenset({name, image or name}): bool(image) for name, image in images.items()}
        return [([name for name in self.terms if name in pair], mirrored) for pair, mirrored in pairs.items()]

    def image_of(self, name: str) -> str | None:
        """The term that is this one's mirror image about zero, which may be itself."""
        rising, falling = self.sides[name]
        if not (self.low < 0.0 < self.high and rising + falling):
            return None
        for other, (left, right) in self.sides.items():
            image = [-x for x in reversed(left + right)]
            alike = (len(right), len(left)) == (len(rising), len(falling))
            if alike and np.allclose(image, rising + falling, rtol=0.0, atol=1e-6 * self.span):
                return other
        return None

    def knots(self, names: list[str], mirrored: bool, low: float, high: float) -> list[Knot]:
        """Each is named after a peak if there is one, and after the term above zero of two mirror images."""
        found = [knot for name in reversed(names) for knot in side_knots(name, self.sides[name])]
        knots: list[Knot] = []
        for knot in sorted(found, key=lambda knot: (not knot.is_peak, mirrored and knot.place < 0.0)):
            place = abs(knot.place) if mirrored else knot.place
            # An input's foot that left the end of the range would leave no term there.
            is_input_foot = isinstance(self.variable, Input) and not knot.is_peak
            inside = low < place < high if is_input_foot else low <= place <= high
            if inside and len(knots) < MOST_KNOTS and all(abs(place - each.place) >= 2.0 * self.step for each in knots):
                knots.append(Knot(knot.name, place, knot.is_peak))
        return sorted(knots, key=lambda knot: knot.place)

    def plan_axis(self, names: list[str], mirrored: bool) -> Terms:
        low, high = (0.0, max(-self.low, self.high)) if mirrored else (self.low, self.high)
        step, knots = self.step, self.knots(names, mirrored, low, high)
        low, high = self.rounded_out(low, high)
        places = [low, *(knot.place for knot in knots), high]
        starts = [on_grid(knot.place, step) for knot in knots]  # These stand for the knots' staying where they are.
        spacing = max(b - a for a, b in pairwise(self.universe))  # A side any steeper might fall between two points.
        ordered = []
        for index, (knot, start) in enumerate(zip(knots, starts, strict=True)):
            gap = min(spacing, start - starts[index - 1]) if index else 0.0
            least, most = (start, start) if self.is_fixed(knot) else self.room(knot, start, mirrored)
            least = min(start, spacing) if mirrored and start > 0.0 and least < most else least
            if self.scope.plan.settings.keeps_meaning:
                meaning = self.meaning_bounds(knot, start, knots)
                least, most = max(least, meaning[0]), min(most, meaning[1])
            reach = 2.0 * (places[index + 2] - places[index])
            ordered.append(Parameter(knot.name, start, least, most, step, gap, reach=reach))
        where = self.scope.add_ordered(ordered, names)

        def build(values: Values) -> dict[str, Consequent]:
            if list(values[where]) == starts:
                return {}
            bend = self.bend(places[1:-1], list(values[where]), mirrored)
            return {name: self.bent(name, bend, mirrored) for name in names}

        return build

    def rounded_out(self, low: float, high: float) -> tuple[float, float]:
        step = self.step
        return tidy(math.floor(low / step + 1e-6) * step), tidy(math.ceil(high / step - 1e-6) * step)

    def room(self, knot: Knot, start: float, mirrored: bool) -> tuple[float, float]:
        """A term whose foot reached the far end of the universe would hold nowhere, and its output would go missing."""
        step, low, high = self.step, self.variable.low, self.variable.high
        low, high = (0.0, min(-low, high)) if mirrored else (low, high)
        low, high = self.rounded_out(low, high) if knot.is_peak else (low, high)
        least, most = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
        if not knot.is_peak and knot.name.endswith(".end"):
            least += 1
        elif not knot.is_peak:
            most -= 1
        return min(tidy(least * step), start), max(tidy(most * step), start)

    def is_fixed(self, knot: Knot) -> bool:
        """Zero stays zero, but the foot of an output's term may draw back from it."""
        at_zero = abs(knot.place) < self.step / 2.0 and self.low < 0.0 < self.high
        return at_zero and (knot.is_peak or isinstance(self.variable, Input))

    def meaning_bounds(self, knot: Knot, start: float, knots: list[Knot]) -> tuple[float, float]:
        """Signs stay, and a peak stays nearer to its own start than to another's."""
        side = start or sum(each.place for each in knots)
        if side < 0.0:
            low, high = -math.inf, min(start, -self.step) if start else 0.0
        else:
            low, high = self.step if start else 0.0, math.inf
        if knot.is_peak:
            own = [x for x in self.peaks if abs(x - knot.place) > self.step]
            low = max([low, *((x + knot.place) / 2.0 + self.step for x in own if x < knot.place)])
            high = min([high, *((x + knot.place) / 2.0 - self.step for x in own if x > knot.place)])
        return min(low, start), max(high, start)

    def bend(self, before: list[float], after: list[float], mirrored: bool) -> Bend:
        """Straight between the knots. The ends of the axis stay, unless they are knots."""
        knots = dict(zip(before, after, strict=True))
        if mirrored:
            knots = {-x: -y for x, y in knots.items() if x} | {0.0: 0.0} | knots
        ends = [self.low - self.span, self.low, self.high, self.high + self.span]
        outside = [x for x in ends if x < min(*knots, *knots.values()) or x > max(*knots, *knots.values())]
        xs, ys = zip(*sorted(({x: x for x in outside} | knots).items()), strict=True)
        return lambda x: float(np.interp(x, xs, ys)) if xs[0] <= x <= xs[-1] else x

    def bent(self, name: str, bend: Bend, mirrored: bool) -> Term:
        term, (rising, falling) = self.terms[name], self.sides[name]
        negative = mirrored and sum(rising + falling) < 0.0  # Its foot at zero draws back the other way.

        def place(x: float) -> float:
            x = -bend(0.0) if negative and abs(x) < self.step / 2.0 else bend(x)
            if not self.variable.low < x < self.variable.high:  # Rounding inwards would uncover the end of the range.
                below, above = self.rounded_out(x, x)
                return below if x <= self.variable.low else above
            return on_grid(x, self.step)

        if isinstance(term, Curve):
            straight = SHAPES[term.shape].level_beyond and term.shape != "points"
            curve = moved(term, place if straight else bend)
            assert isinstance(curve, Curve)
            return curve if straight else replace(curve, numbers=tuple(float(f"{x:.4g}") for x in curve.numbers))
        if not rising + falling:
            return term
        left, right = list(map(place, rising)), list(map(place, falling))
        low, high = self.rounded_out(self.low, self.high)
        return corners(*sorted((left or [min(low, *right)] * 2) + (right or [max(high, *left)] * 2)))


def sides_of_term(term: Term, variable: Variable) -> Sides:
    if not isinstance(term, Curve):
        return sides_of(term, variable)
    if term.shape == "pi_shape":
        return sides_of(term.numbers, variable)
    if term.shape in ("s_shape", "z_shape"):
        return (term.numbers, ()) if term.shape == "s_shape" else ((), term.numbers)
    xs, ys = drawn(term, variable.low, variable.high)
    held = [x for x, y in zip(xs, ys, strict=True) if y > TAIL * max(ys)]
    return sides_of((held[0], *top(term, variable), held[-1]), variable) if held else ((), ())


def refined(universe: Universe, least: float, step: float) -> Universe:
    """A universe on which corners that are `least` apart can move by `step`, and still count."""
    span, intervals = universe[-1] - universe[0], len(universe) - 1
    spacing = max(b - a for a, b in pairwise(universe))
    if spacing <= min(least / COARSE, span / FEWEST) * (1.0 + 1e-9) or intervals >= MOST:
        return universe
    count = intervals * math.ceil(min(span / step, MOST) / intervals - 1e-9) + 1
    return evenly(as_meant(universe[0]), as_meant(universe[-1]), count)


def as_meant(end: float) -> float:
    """np.arange(-1, 1, 0.1) ends at 0.8999999999999995."""
    short = float(f"{end:.6g}")
    return short if math.isclose(short, end, rel_tol=1e-12) else end
