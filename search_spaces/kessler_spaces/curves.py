"""The parameters of a variable that has curves. Each keeps its shape, and its numbers move.

Places that start together move as one and keep their order, as corners do. The points of a list between its top and
its feet move with them. Widths, slopes and powers move alone, and keep their signs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kessler_agent.fuzzy.model import Curve, Input, Term
from kessler_agent.fuzzy.terms import SHAPES, as_curve, moved
from kessler_spaces.grid import step_for
from kessler_spaces.parameters import Parameter, Plan, Values
from kessler_spaces.terms import Variable, peak, tops
from kessler_spaces.words import Knot

SIZES = ("width", "slope", "power")
FACTOR = 2.5  # By which a size may grow or shrink.


def plan_curves(
    plan: Plan, prefix: str, variable: Variable, group: str, plan_places: Callable[[Sequence[Knot]], range]
) -> Callable[[Values], dict[str, Term]]:
    terms = {name: term for name, term in variable.terms.items() if isinstance(term, tuple | Curve)}
    found: dict[float, Knot] = {}
    for knot in sorted((x for name in tops(variable) for x in knots_of(name, terms[name], variable)), key=not_peak):
        found.setdefault(knot.place, knot)
    # As with corners, a foot that left the end of an input's range would leave no term there.
    fixed = (variable.low, variable.high) if isinstance(variable, Input) else ()
    inside = [knot for place, knot in sorted(found.items()) if variable.low <= place <= variable.high]
    knots = [knot for knot in inside if knot.is_peak or knot.place not in fixed]
    starts, indices = [knot.place for knot in knots], plan_places(knots) if knots else range(0)
    sizes = {
        (name, index): plan.add(size(f"{prefix}.{name}.{label}", number), group)
        for name, term in terms.items()
        for index, (label, number) in enumerate(labelled(as_curve(term)))
        if label.startswith(SIZES) and number
    }

    def build(values: Values) -> dict[str, Term]:
        places = list(values[indices.start : indices.stop])

        def place(x: float) -> float:
            """Beyond the outermost knots, only what they would overtake moves."""
            if places == starts:
                return x
            if starts[0] <= x <= starts[-1]:
                return float(f"{np.interp(x, starts, places):.12g}")
            return min(x, places[0]) if x < starts[0] else max(x, places[-1])

        shapes = {}
        for name, term in terms.items():
            shape = shapes[name] = moved(term, place)
            if isinstance(shape, Curve) and SHAPES[shape.shape].parameters:
                numbers = [values[sizes[name, i]] if (name, i) in sizes else x for i, x in enumerate(shape.numbers)]
                shapes[name] = replace(shape, numbers=tuple(numbers))
        return shapes

    return build


def not_peak(knot: Knot) -> bool:
    return not knot.is_peak


def labelled(curve: Curve) -> list[tuple[str, float]]:
    """A shape's numbers by name. Those of its second side end in 2."""
    names = SHAPES[curve.shape].parameters
    return [(f"{name}2" if name in names[:i] else name, curve.numbers[i]) for i, name in enumerate(names)]


def knots_of(name: str, term: Term, variable: Variable) -> list[Knot]:
    curve, ends = as_curve(term), peak(term, variable)
    places = [(label, x) for label, x in labelled(curve) if not label.startswith(SIZES)]
    if not places and curve.numbers:
        xs = curve.numbers[::2] if curve.shape == "points" else curve.numbers
        places = [("left", ends[0]), ("right", ends[1]), ("start", xs[0]), ("end", xs[-1])]
    return [
        Knot(name if ends == (x, x) or len(places) == 1 else f"{name}.{label}", x, x in ends or "centre" in label)
        for label, x in places
    ]


def size(name: str, start: float) -> Parameter:
    step = step_for(2.0 * abs(start), [start])
    low, high = sorted((start / FACTOR, start * FACTOR))
    return Parameter(name, start, step * math.ceil(low / step), step * math.floor(high / step), step)
