"""Turns systems into the steps that inference runs."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise, zip_longest
from typing import NamedTuple

from kessler_agent.fuzzy.defuzzifiers import DEFUZZIFIERS
from kessler_agent.fuzzy.model import (
    And,
    Antecedent,
    Corners,
    Curve,
    Hedge,
    Hedged,
    Input,
    Is,
    Linear,
    Not,
    Rule,
    System,
    Term,
    trapezoid,
)
from kessler_agent.fuzzy.operators import AT_LEAST, NORMS, TO_POWER
from kessler_agent.fuzzy.outline_data import hedge_code, outline_data
from kessler_agent.fuzzy.steps import (
    ADD_CLIPPED,
    ADD_EXACT,
    ADD_OUTLINE,
    ADD_POINTS,
    ADD_SAMPLED,
    ADD_SLOPE,
    APPLY_HEDGE,
    APPLY_NORM,
    CENTRE,
    CLAMP,
    CLEAR,
    CLIPPED,
    COMPLEMENT,
    FUZZIFY,
    FUZZIFY_CURVE,
    FUZZIFY_SAMPLED,
    MAXIMUM,
    MINIMUM,
    PRODUCT,
    SCALE,
    SCALED,
    SKIP,
    UNIT_MASS,
    Step,
)
from kessler_agent.fuzzy.terms import term_steps
from kessler_agent.fuzzy.universe import as_sampled, input_data, is_sampled, output_data

BASIC_NORMS = {"min": MINIMUM, "product": PRODUCT, "max": MAXIMUM}
WORK_OF_CLIPPED = 4  # The arithmetic in a clipped trapezoid, where that in a plain step is 1.
WORK_OF_CURVE = 8
WORK_OF_EXACT = 25  # Times the square of the number of conclusions.
WORK_OF_SAMPLE = 4  # For each conclusion.


class Layout(NamedTuple):
    """Where one system stands in a program's steps, and in its buffer's rows."""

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
    hedges: tuple[Hedge, ...] = ()  # Of its term.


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
        self.curves: dict[tuple[str, str], int] = {}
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
            self.defuzzify(conclusions, mass)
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

    def add_with_data(self, step: Step, data: list[Step], work: int) -> None:
        self.program.steps += [step, Step(SKIP, 0, right=len(data)), *data]
        self.extra_work += work - 1 - len(data)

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
        if isinstance(antecedent, Hedged):
            code, number = hedge_code(antecedent.hedge)
            return self.row(APPLY_HEDGE, self.truth(antecedent.part), code, a=number)
        norm = self.system.conjunction if isinstance(antecedent, And) else self.system.disjunction
        return self.join(norm, [self.truth(part) for part in antecedent.parts])

    def degree(self, variable: Input, name: str) -> int:
        term = variable.terms[name]
        if variable.universe or isinstance(term, Curve):
            return self.degree_of_curve(variable, name)
        a, b, c, d = trapezoid(term)
        low, high = (variable.low, variable.high) if variable.clamp else (-math.inf, math.inf)
        open_left, open_right = a == -math.inf or b <= low <= c, d == math.inf or b <= high <= c
        # Clamping changes nothing for a term that is level beyond both ends of the range, and most are.
        level_beyond = (open_left or low < a or low == a < b) and (open_right or d < high or c < d == high)
        row = self.raw_value(variable.name) if level_beyond else self.value(variable)
        a, b = (-math.inf, -math.inf) if open_left else (a, b)
        c, d = (math.inf, math.inf) if open_right else (c, d)
        return self.row(FUZZIFY, row, 0, 1.0, a, slope_over(b - a), slope_over(d - c), d)

    def degree_of_curve(self, variable: Input, name: str) -> int:
        if (variable.name, name) not in self.curves:
            value, term = self.value(variable), variable.terms[name]
            row = self.curves[variable.name, name] = self.program.new_rows()
            data = input_data(term, variable.universe) if variable.universe else term_steps(term)
            operation = FUZZIFY_SAMPLED if variable.universe else FUZZIFY_CURVE
            self.add_with_data(Step(operation, row, value, len(data)), data, WORK_OF_CURVE)
        return self.curves[variable.name, name]

    def join(self, norm: str, rows: list[int]) -> int:
        operation, code = (BASIC_NORMS[norm], 0) if norm in BASIC_NORMS else (APPLY_NORM, NORMS[norm])
        return reduce(lambda left, right: self.row(operation, left, right, a=float(code)), rows)

    def weighted(self, conclusion: Conclusion) -> int:
        if conclusion.weight == 1.0:
            return conclusion.level
        return self.row(SCALE, conclusion.level, weight=conclusion.weight)

    def conclusion(self, rule: Rule, truth: int) -> Conclusion:
        system = self.system
        if not rule.hedges and not system.threshold:
            return Conclusion(rule.consequent, truth, rule.weight)
        on_term = system.inference == "mamdani" and system.hedging == "term"
        conclusion = Conclusion(rule.consequent, truth, rule.weight, rule.hedges if on_term else ())
        changes = [(AT_LEAST, system.threshold)] if system.threshold else []
        changes += [] if on_term else map(hedge_code, reversed(rule.hedges))
        if not changes:
            return conclusion
        level = fired = self.weighted(conclusion)
        for code, number in changes:
            level = self.row(APPLY_HEDGE, level, code, a=number)
            fired = level if code == AT_LEAST else fired
        if "not" in rule.hedges and not on_term:  # A rule that does not fire concludes nothing, not even a negation.
            level = self.row(MINIMUM, level, self.row(APPLY_HEDGE, fired, TO_POWER, a=0.0))
        return conclusion._replace(level=level, weight=1.0)

    def conclusions(self, truths: tuple[int, ...]) -> list[Conclusion]:
        """One for each term, where its rules can be merged first. Otherwise one for each rule."""
        system = self.system
        conclusions = [self.conclusion(rule, truth) for rule, truth in zip(system.rules, truths, strict=True)]
        apart = system.aggregation == "sum" or (system.inference == "mamdani" and system.aggregation != "max")
        if apart and not is_sampled(system):
            return conclusions
        levels: dict[tuple[str, tuple[Hedge, ...]], list[int]] = {}
        for conclusion in conclusions:
            levels.setdefault((conclusion.term, conclusion.hedges), []).append(self.weighted(conclusion))
        return [
            Conclusion(term, self.join(system.aggregation, rows), 1.0, hedges)
            for (term, hedges), rows in levels.items()
        ]

    def weighted_average(self, conclusions: list[Conclusion], mass: int) -> None:
        steps, points = self.program.steps, []
        for term, level, weight, _ in conclusions:
            consequent = self.system.output.terms[term]
            if isinstance(consequent, Linear):
                for name, slope in consequent.slopes.items():
                    steps.append(Step(ADD_SLOPE, mass, level, self.value(self.variables[name]), weight, slope))
                consequent = consequent.constant
            assert not isinstance(consequent, tuple | Curve)
            points.append((level, weight, consequent))
        if self.system.output.baseline is not None:
            always = self.row(COMPLEMENT, mass)  # The mass is still 0.
            points.append((always, 1.0, self.system.output.baseline))
        for (left, weight, a), other in zip_longest(points[::2], points[1::2]):
            right, b, c = other or (left, 0.0, 0.0)
            steps.append(Step(ADD_POINTS, mass, left, right, weight, a, b, c))
        self.extra_work += len(points) // 2
        if self.system.defuzzifier == "weighted_sum":
            steps.append(Step(UNIT_MASS, mass))

    def defuzzify(self, conclusions: list[Conclusion], mass: int) -> None:
        system = self.system
        shaped = [(self.output_term(each.term), self.weighted(each), each.hedges) for each in conclusions]
        if is_sampled(system):
            points = system.output.universe
            step = Step(ADD_SAMPLED, mass, 0, len(shaped), a=len(points), b=DEFUZZIFIERS[system.defuzzifier])
            self.add_with_data(step, output_data([each[:2] for each in shaped], points), WORK_OF_SAMPLE * len(points))
            return
        plain = [(trapezoid(term), level) for term, level, hedges in shaped if isinstance(term, tuple) and not hedges]
        usual = system.implication in ("min", "product") and system.aggregation in ("max", "sum")
        if usual and len(plain) == len(shaped) and (system.defuzzifier, system.centroid) == ("centroid", "exact"):
            self.centroid_of_trapezoids(sorted(plain, key=lambda each: each[0]), mass)
            return
        data, work = outline_data(system, shaped)
        step = Step(
            ADD_OUTLINE, mass, self.program.new_rows(), system.samples, a=system.output.low, d=system.output.high
        )
        self.add_with_data(step, data, WORK_OF_SAMPLE * work + len(shaped))

    def centroid_of_trapezoids(self, trapezoids: Sequence[tuple[Corners, int]], mass: int) -> None:
        system, steps = self.system, self.program.steps
        low, high, summed = system.output.low, system.output.high, system.aggregation == "sum"
        kind = CLIPPED if system.implication == "min" else SCALED
        shapes = [Step(kind, 0, level, 0, 1.0, *corners) for corners, level in trapezoids]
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
            work = WORK_OF_EXACT * len(union) ** 2 + len(union)
            self.add_with_data(Step(ADD_EXACT, mass, a=low, d=high), union, work)

    def output_term(self, name: str) -> Term:
        """A Mamdani term, with any shoulder ended at the end of the range."""
        output = self.system.output
        term = output.terms[name]
        assert isinstance(term, tuple | Curve)
        term = term if is_sampled(self.system) else as_sampled(term, output)
        if isinstance(term, Curve):
            return term
        a, b, c, d = trapezoid(term)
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
