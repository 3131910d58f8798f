"""The parameters of variables that have a universe, as those from scikit-fuzzy do.

An input's axis is bent at a few knots. Its corners keep their order, so the same rules still fire together. An output's
terms each move by themselves, since their widths are what weighs one against another. Every term keeps its kind of
shape, and one that has a mirror image stays so.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Consequent, Corners, Curve, Input, System, Term, conditions, trapezoid
from kessler_agent.fuzzy.terms import SHAPES, drawn, moved
from kessler_agent.fuzzy.universe import Universe, evenly
from kessler_spaces.blanks import plan_blank
from kessler_spaces.grid import on_grid, round_steps, tidy
from kessler_spaces.outlines import corners
from kessler_spaces.parameters import Parameter, Plan, Values
from kessler_spaces.terms import OUTPUT, Variable, top
from kessler_spaces.words import Knot, kind_of

MOST_KNOTS = 6  # Of one axis, or of each half of one that is mirrored. Other corners go along with them.
STEPS_BETWEEN = 8  # Between the nearest two corners of a variable, if a round step is that fine.
COARSE = 4  # A universe is, if fewer points than this lie between the nearest two corners, or than FEWEST in all.
FEWEST, MOST = 40, 400  # Intervals of a universe.
TAIL = 0.135  # Of its height: where a curve that never reaches 0 counts as having its feet.
NEAR = 0.03  # Of the range. np.arange(-180, 180) stops just short of the corner at 180 that its author meant.

Bend = Callable[[float], float]


class SampledPlans:
    """Plans each variable once, however many systems share it: inputs by their names, and outputs as `outputs` says."""

    def __init__(self, plan: Plan, agent: Agent, outputs: Mapping[str, str]) -> None:
        self.plan, self.agent, self.outputs = plan, agent, outputs
        self.builders: list[tuple[str, Variable, Callable[[Values], Any]]] = []
        self.blanks: dict[tuple[str, str], Callable[[Values], Consequent]] = {}

    def blank_builder(self, system: System, term: str) -> Callable[[Values], Consequent]:
        if (key := (self.outputs.get(system.name, system.name), term)) not in self.blanks:
            self.blanks[key] = plan_blank(self.plan, system, term)
        return self.blanks[key]

    def builder(self, system: System, variable: Variable) -> Callable[[Values], Any]:
        if isinstance(variable, Input):
            readers = [each for each in self.agent.systems if variable in each.inputs and reads(each, variable.name)]
            prefix = f"{(readers or [system])[0].name}.{variable.name}"
        else:
            prefix = f"{self.outputs.get(system.name, system.name)}.{OUTPUT}"
        for known, same, build in self.builders:
            if (known, same.terms, same.universe) == (prefix, variable.terms, variable.universe):
                return build
        stays = kind_of(self.agent, variable) == "flag" and self.plan.settings.keeps_meaning
        build = (lambda values: variable) if stays else VariablePlan(self.plan, prefix, variable).build
        self.builders.append((prefix, variable, build))
        return build


def reads(system: System, name: str) -> bool:
    return any(each.variable == name for rule in system.rules for each in conditions(rule.antecedent))


class VariablePlan:
    def __init__(self, plan: Plan, prefix: str, variable: Variable) -> None:
        self.plan, self.prefix, self.variable = plan, prefix, variable
        self.span = span = variable.high - variable.low
        self.terms = {name: term for name, term in variable.terms.items() if isinstance(term, tuple | Curve)}
        self.sides = {name: sides_of(term, variable) for name, term in self.terms.items()}
        every = [x for rising, falling in self.sides.values() for x in rising + falling]
        near = [x for x in every if variable.low - NEAR * span <= x <= variable.high + NEAR * span]
        self.low, self.high = min([variable.low, *near]), max([variable.high, *near])
        steps = round_steps(span)
        least = min((b - a for a, b in pairwise(sorted(near)) if b - a > 2.0 * steps[-1]), default=span)
        self.step = next((step for step in steps if step <= least / STEPS_BETWEEN), steps[-1])
        self.universe = refined(variable.universe, least, self.step)
        self.peaks = sorted(x for rising, falling in self.sides.values() for x in {*rising[1:], *falling[:1]})
        images = {name: self.image_of(name) for name in self.terms}
        if isinstance(variable, Input):
            groups = [(list(self.terms), 2 * sum(map(bool, images.values())) > len(images))]
        else:
            pairs = {frozenset({name, image or name}): bool(image) for name, image in images.items()}
            groups = [([name for name in self.terms if name in pair], mirrored) for pair, mirrored in pairs.items()]
        self.axes = [(names, mirrored, *self.plan_knots(names, mirrored)) for names, mirrored in groups]

    def image_of(self, name: str) -> str | None:
        """The term that is this one's mirror image about zero, which may be itself."""
        rising, falling = self.sides[name]
        for other, (left, right) in self.sides.items() if self.low < 0.0 < self.high and rising + falling else ():
            image = [-x for x in reversed(left + right)]
            alike = (len(right), len(left)) == (len(rising), len(falling))
            if alike and np.allclose(image, rising + falling, rtol=0.0, atol=1e-6 * self.span):
                return other
        return None

    def knots(self, names: list[str], mirrored: bool) -> list[Knot]:
        """The places at which the terms' sides begin and end, each named after a peak if there is one."""
        found = []
        for name in reversed(names):  # So that of two mirror images, the one above zero gives the name.
            rising, falling = self.sides[name]
            one_peak = not (rising and falling) or rising[1] == falling[0]
            suffixes = [".start", "" if one_peak else ".left"] if rising else []
            if falling:
                suffixes += ["" if one_peak else ".right", ".end"]
            for suffix, x in zip(suffixes, rising + falling, strict=True):
                found.append((x < 0.0 and mirrored, Knot(name + suffix, x, suffix not in (".start", ".end"))))
        low, high = (0.0, max(-self.low, self.high)) if mirrored else (self.low, self.high)
        knots: list[Knot] = []
        for _, knot in sorted(found, key=lambda each: (not each[1].is_peak, each[0])):
            place = abs(knot.place) if mirrored else knot.place
            # An input's foot that left the end of the range would leave no term there.
            inside = (
                low < place < high if isinstance(self.variable, Input) and not knot.is_peak else low <= place <= high
            )
            if inside and len(knots) < MOST_KNOTS and all(abs(place - each.place) >= 2.0 * self.step for each in knots):
                knots.append(Knot(knot.name, place, knot.is_peak))
        return sorted(knots, key=lambda knot: knot.place)

    def plan_knots(self, names: list[str], mirrored: bool) -> tuple[list[float], range, list[float]]:
        """The knots' places, their parameters, and the round values that stand for their staying where they are."""
        step, knots = self.step, self.knots(names, mirrored)
        if not knots:
            return [], range(0), []
        low, high = self.rounded_out(*((0.0, max(-self.low, self.high)) if mirrored else (self.low, self.high)))
        places = [low, *(knot.place for knot in knots), high]
        starts = [on_grid(knot.place, step) for knot in knots]
        spacing = max(b - a for a, b in pairwise(self.universe))  # A side any steeper might fall between two points.
        ordered = []
        for index, (knot, start) in enumerate(zip(knots, starts, strict=True)):
            gap = min(spacing, start - starts[index - 1]) if index else 0.0
            least, most = (start, start) if self.is_fixed(knot) else self.room(knot, start, mirrored)
            least = min(start, spacing) if mirrored and start > 0.0 and least < most else least
            if self.plan.settings.keeps_meaning:
                meaning = self.meaning_bounds(knot, start, knots)
                least, most = max(least, meaning[0]), min(most, meaning[1])
            reach = 2.0 * (places[index + 2] - places[index])
            ordered.append(Parameter(f"{self.prefix}.{knot.name}", start, least, most, step, gap, reach=reach))
        group = "memberships" if isinstance(self.variable, Input) else "consequents"
        return places[1:-1], self.plan.add_ordered(ordered, group), starts

    def rounded_out(self, low: float, high: float) -> tuple[float, float]:
        step = self.step
        return tidy(math.floor(low / step + 1e-6) * step), tidy(math.ceil(high / step - 1e-6) * step)

    def room(self, knot: Knot, start: float, mirrored: bool) -> tuple[float, float]:
        """A term whose foot reached the far end of the universe would hold nowhere, and its output would go missing."""
        step, low, high = self.step, self.variable.low, self.variable.high
        low, high = (0.0, min(-low, high)) if mirrored else (low, high)
        low, high = self.rounded_out(low, high) if knot.is_peak else (low, high)
        least = math.ceil(low / step - 1e-6) + (knot.name.endswith(".end") and not knot.is_peak)
        most = math.floor(high / step + 1e-6) - (knot.name.endswith(".start") and not knot.is_peak)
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

    def build(self, values: Values) -> Variable:
        terms = dict(self.terms)
        for names, mirrored, places, indices, starts in self.axes:
            if (now := list(values[indices.start : indices.stop])) != starts:
                bend = self.bend(places, now, mirrored)
                terms |= {name: self.bent(name, bend, mirrored) for name in names}
        if terms == self.terms:
            return self.variable
        low, high = self.universe[0], self.universe[-1]
        return replace(self.variable, low=low, high=high, terms=terms, universe=self.universe)  # type: ignore[arg-type]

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


def sides_of(term: Term, variable: Variable) -> tuple[Corners, Corners]:
    """The two ends of each side. A shoulder, which is level to the end of the range, has none on that side."""
    if not isinstance(term, Curve) or term.shape == "pi_shape":
        outline = trapezoid(term.numbers if isinstance(term, Curve) else term)
    elif term.shape in ("s_shape", "z_shape"):
        return (term.numbers, ()) if term.shape == "s_shape" else ((), term.numbers)
    else:
        xs, ys = drawn(term, variable.low, variable.high)
        held = [x for x, y in zip(xs, ys, strict=True) if y > TAIL * max(ys)]
        if not held:
            return (), ()
        outline = (held[0], *top(term, variable), held[-1])
    rises, falls = (
        outline[1] > variable.low + 1e-9 * abs(variable.low),
        outline[2] < variable.high - 1e-9 * abs(variable.high),
    )
    return outline[:2] if rises else (), outline[2:] if falls else ()


def refined(universe: Universe, least: float, step: float) -> Universe:
    """A universe on which corners that are `least` apart can move by `step`, and still count."""
    span, intervals = universe[-1] - universe[0], len(universe) - 1
    if (
        max(b - a for a, b in pairwise(universe)) <= min(least / COARSE, span / FEWEST) * (1.0 + 1e-9)
        or intervals >= MOST
    ):
        return universe
    count = intervals * math.ceil(min(span / step, MOST) / intervals - 1e-9) + 1
    return evenly(as_meant(universe[0]), as_meant(universe[-1]), count)


def as_meant(end: float) -> float:
    """np.arange(-1, 1, 0.1) ends at 0.8999999999999995."""
    short = float(f"{end:.6g}")
    return short if math.isclose(short, end, rel_tol=1e-12) else end
