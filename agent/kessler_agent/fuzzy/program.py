"""Turns systems into the steps that inference runs."""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise, zip_longest
from typing import NamedTuple

from kessler_agent.fuzzy.model import And, Antecedent, Corners, Input, Is, Linear, Not, System, trapezoid
from kessler_agent.fuzzy.steps import (
    ADD_CLIPPED,
    ADD_EXACT,
    ADD_POINTS,
    ADD_SAMPLED,
    ADD_SLOPE,
    CENTRE,
    CLAMP,
    CLEAR,
    CLIPPED,
    COMPLEMENT,
    FUZZIFY,
    MAXIMUM,
    MINIMUM,
    PROBOR,
    PRODUCT,
    SCALE,
    SCALED,
    Step,
)

CONNECTIVES = {"min": MINIMUM, "product": PRODUCT, "max": MAXIMUM, "probor": PROBOR}
WORK_OF_CLIPPED = 4  # The arithmetic in a clipped trapezoid, where that in a plain step is 1.
WORK_OF_EXACT = 25  # Times the square of the number of conclusions.
WORK_OF_SAMPLE = 4  # For each conclusion.


class Layout(NamedTuple):
    """Where one system stands in a program's steps, and in its sheet's rows."""

    first: int
    last: int
    inputs: dict[str, int]  # The rows that the caller fills. Inputs that nothing reads, or that are fed, have none.
    rules: tuple[int, ...]  # Each rule's truth, before its weight.
    output: int
    work: int  # The arithmetic for one case: a repeatable stand-in for time.


class Conclusion(NamedTuple):
    term: str
    level: int  # A row.
    weight: float


class Program:
    """The steps of some systems, each after those that feed it."""

    def __init__(self, systems: Iterable[System]) -> None:
        self.steps: list[Step] = []
        self.rows = 0
        self.layouts: dict[str, Layout] = {}
        self.extend(systems)

    def extend(self, systems: Iterable[System]) -> None:
        for system in systems:
            self.layouts[system.name] = SystemWriter(self, system).write()

    def new_rows(self, count: int = 1) -> int:
        self.rows += count
        return self.rows - count


class SystemWriter:
    """Appends one system to a program. What several rules share is computed once."""

    def __init__(self, program: Program, system: System) -> None:
        self.program = program
        self.system = system
        self.variables = {variable.name: variable for variable in system.inputs}
        self.inputs: dict[str, int] = {}
        self.computed: dict[tuple[float, ...], int] = {}
        self.extra_work = 0

    def write(self) -> Layout:
        system, steps = self.system, self.program.steps
        first = len(steps)
        truths = tuple(self.truth(rule.antecedent) for rule in system.rules)
        conclusions = self.conclusions(truths)
        mass = self.program.new_rows(2)
        steps.append(Step(CLEAR, mass))
        if system.inference == "tsk":
            self.weighted_average(conclusions, mass)
        else:
            self.centroid(conclusions, mass)
        output = self.row(CENTRE, mass, a=system.output.default)
        if system.output.clamp:
            output = self.row(CLAMP, output, a=system.output.low, d=system.output.high)
        return Layout(first, len(steps), self.inputs, truths, output, len(steps) - first + self.extra_work)

    def row(
        self,
        operation: int,
        left: int,
        right: int = 0,
        weight: float = 1.0,
        a: float = 0.0,
        b: float = 0.0,
        c: float = 0.0,
        d: float = 0.0,
    ) -> int:
        """The row that holds this operation's result, with a new step if there is none yet."""
        key = (operation, left, right, weight, a, b, c, d)
        row = self.computed.get(key)
        if row is None:
            row = self.computed[key] = self.program.new_rows()
            self.program.steps.append(Step(operation, row, left, right, weight, a, b, c, d))
        return row

    def raw_value(self, name: str) -> int:
        if name in self.program.layouts:
            return self.program.layouts[name].output
        if name not in self.inputs:
            self.inputs[name] = self.program.new_rows()
        return self.inputs[name]

    def value(self, variable: Input) -> int:
        row = self.raw_value(variable.name)
        return self.row(CLAMP, row, a=variable.low, d=variable.high) if variable.clamp else row

    def truth(self, antecedent: Antecedent) -> int:
        if isinstance(antecedent, Is):
            return self.degree(self.variables[antecedent.variable], antecedent.term)
        if isinstance(antecedent, Not):
            return self.row(COMPLEMENT, self.truth(antecedent.part))
        connective = self.system.conjunction if isinstance(antecedent, And) else self.system.disjunction
        return self.join(CONNECTIVES[connective], [self.truth(part) for part in antecedent.parts])

    def degree(self, variable: Input, term: str) -> int:
        a, b, c, d = trapezoid(variable.terms[term])
        low, high = (variable.low, variable.high) if variable.clamp else (-math.inf, math.inf)
        open_left, open_right = a == -math.inf or b <= low <= c, d == math.inf or b <= high <= c
        # Clamping changes nothing for a term that is level beyond both ends of the range, and most are.
        level_beyond = (open_left or low < a or low == a < b) and (open_right or d < high or c < d == high)
        row = self.raw_value(variable.name) if level_beyond else self.value(variable)
        a, b = (-math.inf, -math.inf) if open_left else (a, b)
        c, d = (math.inf, math.inf) if open_right else (c, d)
        return self.row(FUZZIFY, row, 0, 1.0, a, slope_over(b - a), slope_over(d - c), d)

    def join(self, operation: int, rows: list[int]) -> int:
        return reduce(lambda left, right: self.row(operation, left, right), rows)

    def weighted(self, conclusion: Conclusion) -> int:
        if conclusion.weight == 1.0:
            return conclusion.level
        return self.row(SCALE, conclusion.level, weight=conclusion.weight)

    def conclusions(self, truths: tuple[int, ...]) -> list[Conclusion]:
        """One for each rule if they are summed; otherwise one for each term, at its strongest rule's level."""
        rules = zip(self.system.rules, truths, strict=True)
        conclusions = [Conclusion(rule.consequent, truth, rule.weight) for rule, truth in rules]
        if self.system.aggregation == "sum":
            return conclusions
        levels: dict[str, list[int]] = {}
        for conclusion in conclusions:
            levels.setdefault(conclusion.term, []).append(self.weighted(conclusion))
        return [Conclusion(term, self.join(MAXIMUM, rows), 1.0) for term, rows in levels.items()]

    def weighted_average(self, conclusions: list[Conclusion], mass: int) -> None:
        steps, points = self.program.steps, []
        for term, level, weight in conclusions:
            consequent = self.system.output.terms[term]
            if isinstance(consequent, Linear):
                for name, slope in consequent.slopes.items():
                    steps.append(Step(ADD_SLOPE, mass, level, self.value(self.variables[name]), weight, slope))
                consequent = consequent.constant
            assert not isinstance(consequent, tuple)
            points.append((level, weight, consequent))
        for (left, weight, a), other in zip_longest(points[::2], points[1::2]):
            right, b, c = other or (left, 0.0, 0.0)
            steps.append(Step(ADD_POINTS, mass, left, right, weight, a, b, c))
        self.extra_work += len(points) // 2

    def centroid(self, conclusions: list[Conclusion], mass: int) -> None:
        system, steps = self.system, self.program.steps
        low, high, summed = system.output.low, system.output.high, system.aggregation == "sum"
        kind = CLIPPED if system.implication == "min" else SCALED
        shapes = [Step(kind, 0, self.weighted(each), 0, 1.0, *self.outline(each.term)) for each in conclusions]
        shapes.sort(key=lambda shape: (shape.a, shape.b, shape.c, shape.d))
        if system.centroid != "exact":
            margin = (high - low) / system.samples / 2.0 if system.centroid == "midpoints" else 0.0
            steps.append(Step(ADD_SAMPLED, mass, 0, system.samples, float(summed), low + margin, d=high - margin))
            steps.extend(shapes)
            self.extra_work += WORK_OF_SAMPLE * system.samples * len(shapes)
            return
        inside = all(low <= shape.a and shape.d <= high for shape in shapes)
        if inside and kind == CLIPPED and (summed or only_sides_overlap(shapes)):
            # max(f, g) = f + g - min(f, g), and where only their sides overlap, min(f, g) is a clipped triangle.
            pieces = [Step(ADD_CLIPPED, mass, s.left, s.left, 1.0, s.a, s.b, s.c, s.d) for s in shapes]
            for f, g in pairwise([] if summed else shapes):
                if g.a < f.d:
                    pieces.append(Step(ADD_CLIPPED, mass, f.left, g.left, -1.0, g.a, g.b, f.c, f.d))
            steps.extend(pieces)
            self.extra_work += (WORK_OF_CLIPPED - 1) * len(pieces)
            return
        for union in [[shape] for shape in shapes] if summed else [shapes]:
            steps.append(Step(ADD_EXACT, mass, a=low, d=high))
            steps.extend(union)
            self.extra_work += WORK_OF_EXACT * len(union) ** 2

    def outline(self, term: str) -> Corners:
        """A Mamdani term's trapezoid, with any shoulder ended at the end of the range."""
        output = self.system.output
        corners = output.terms[term]
        assert isinstance(corners, tuple)
        a, b, c, d = trapezoid(corners)
        if a == -math.inf:
            a = b = min(output.low, c)
        if d == math.inf:
            c = d = max(output.high, b)
        return a, b, c, d


def slope_over(run: float) -> float:
    """The slope of a term's side, rounded so that its top is exactly 1. It is inf if the side is upright or absent."""
    slope = 1.0 / run if run > 0.0 else math.inf
    return math.nextafter(slope, math.inf) if slope * run < 1.0 else slope


def only_sides_overlap(shapes: list[Step]) -> bool:
    """Whether each trapezoid's falling side meets nothing but the rising side of the next."""
    neighbours = all(f.c <= g.a and f.d <= g.b for f, g in pairwise(shapes))
    return neighbours and all(f.d <= h.a for f, h in zip(shapes, shapes[2:], strict=False))
