"""Where a variable's terms lie, whatever order its file lists them in, and how one is printed."""

import re
from typing import NamedTuple

from kessler_agent.fuzzy.definition import curve_to_table, plain_number
from kessler_agent.fuzzy.model import Consequent, Corners, Curve, Input, Linear, Output, System, Term, trapezoid
from kessler_agent.fuzzy.terms import landmarks, top_of_curve

Variable = Input | Output
OUTPUT = "output"  # Stands for a system's output in parameter names.
POINTS = re.compile(r"[-+]\d[\d.e+-]*")
Sides = tuple[Corners, Corners]  # The two ends of a term's rising side, and those of its falling side.


class Knot(NamedTuple):
    """A place on a variable's axis that may move, taking with it every corner that starts there."""

    name: str
    place: float
    is_peak: bool  # Rather than only a foot.


def variables(system: System) -> list[tuple[str, Variable]]:
    return [*((each.name, each) for each in system.inputs), (OUTPUT, system.output)]


def named_points(output: Output) -> dict[str, float]:
    """A scorecard's terms that are named for their points, such as "+25"."""
    terms = output.terms if output.baseline is not None else {}
    return {name: term for name, term in terms.items() if POINTS.fullmatch(name) and isinstance(term, float)}


def top(term: Consequent, variable: Variable) -> tuple[float, float]:
    """The ends of the stretch of the range in which a term is fully true. A constant is a stretch of no length."""
    assert not isinstance(term, Linear)
    if isinstance(term, Curve):
        return top_of_curve(term, variable.low, variable.high)
    if not isinstance(term, tuple):
        return term, term
    foot, left, right, other_foot = trapezoid(term)
    left = variable.low if foot == float("-inf") else min(max(left, variable.low), variable.high)
    right = variable.high if other_foot == float("inf") else min(max(right, variable.low), variable.high)
    return left, right


def tops(variable: Variable) -> dict[str, tuple[float, float]]:
    """Each term's top, from the lowest to the highest. Linear consequents have no place in the order."""
    found = {name: top(term, variable) for name, term in variable.terms.items() if not isinstance(term, Linear)}
    return dict(sorted(found.items(), key=lambda item: sum(item[1])))


def peak(term: Consequent, variable: Variable) -> tuple[float, float]:
    """The ends of a term's top. A shoulder's peak is only its inner end."""
    left, right = top(term, variable)
    rises, falls = left > variable.low, right < variable.high
    return (left, right) if rises == falls else (left, left) if rises else (right, right)


def corners(foot: float, left: float, right: float, other_foot: float) -> Corners:
    return (foot, left, other_foot) if left == right else (foot, left, right, other_foot)


def sides_of(shape: Corners, variable: Variable) -> Sides:
    """A shoulder, which is level to the end of the range or to within rounding of it, has no side there."""
    outline, (left, right) = trapezoid(shape), top(shape, variable)
    rises, falls = left > variable.low + 1e-9 * abs(variable.low), right < variable.high - 1e-9 * abs(variable.high)
    return outline[:2] if rises else (), outline[2:] if falls else ()


def side_knots(name: str, sides: Sides, lone: bool = False) -> list[Knot]:
    """The ends of a term's top, and then its feet. A lone term's partner is its own NOT, so its feet count as peaks."""
    rising, falling = sides
    one_peak = rising[1:] == falling[:1] or not (lone or (rising and falling))
    return [
        *(Knot(name if one_peak else f"{name}.left", x, True) for x in rising[1:]),
        *(Knot(name if one_peak else f"{name}.right", x, True) for x in falling[:1]),
        *(Knot(f"{name}.start", x, lone) for x in rising[:1]),
        *(Knot(f"{name}.end", x, lone) for x in falling[1:]),
    ]


def shapes_of(variable: Variable) -> dict[str, Corners]:
    return {name: term for name, term in variable.terms.items() if isinstance(term, tuple)}


def sets_of(variable: Variable) -> list[Term]:
    """The terms that have a membership function, which a TSK consequent has not."""
    return [term for term in variable.terms.values() if isinstance(term, tuple | Curve)]


def bends(variable: Variable) -> list[float]:
    """The ends of the range, and every corner between them, in order."""
    inner = {x for term in sets_of(variable) for x in landmarks(term) if variable.low < x < variable.high}
    return sorted({variable.low, variable.high, *inner})


def ranked(variable: Variable) -> list[str]:
    """The names of all the terms, lowest first, with any linear consequents last."""
    return list(dict.fromkeys([*tops(variable), *variable.terms]))


def has_shapes(variable: Variable) -> bool:
    return bool(sets_of(variable))


def has_curves(variable: Variable) -> bool:
    return any(isinstance(term, Curve) for term in variable.terms.values())


def slope_span(system: System, name: str) -> float:
    """The slope at which an input, across its range, moves the output across the whole of its own."""
    variable = next(each for each in system.inputs if each.name == name)
    return (system.output.high - system.output.low) / (variable.high - variable.low)


def term_text(term: Consequent) -> str:
    if isinstance(term, Linear):
        sloped = "".join(f" {'-' if x < 0 else '+'} {plain_number(abs(x))} × {name}" for name, x in term.slopes.items())
        return f"= {plain_number(term.constant)}{sloped}"
    if isinstance(term, Curve):
        return ", ".join(f"{key} {value}" for key, value in curve_to_table(term).items()).join("()")
    return str(list(map(plain_number, term))) if isinstance(term, tuple) else f"= {plain_number(term)}"
