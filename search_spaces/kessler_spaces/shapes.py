"""The parameters of terms that keep their order: corners, curves and constants.

Places that start together move as one, and keep their order with all the others. So terms that sum to one go on doing
so, narrow terms stay apart, and the starting agent is always in the space. The points of a list between its top and its
feet go along. A curve's widths, slopes and powers move alone, and keep their signs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kessler_agent.fuzzy.definition import MAX_NAMES
from kessler_agent.fuzzy.model import Consequent, Corners, Curve, Input, trapezoid
from kessler_agent.fuzzy.terms import SHAPES, moved
from kessler_agent.senses.declaration import Kind
from kessler_spaces.grid import TOLERANCE, gap_for, least_gap, step_between, step_for, tidy
from kessler_spaces.parameters import Parameter, Values
from kessler_spaces.scope import Scope, Terms
from kessler_spaces.terms import Knot, Variable, corners, has_shapes, peak, shapes_of, side_knots, sides_of, tops
from kessler_spaces.words import meaning_bounds

SIZES = ("width", "slope", "power")
FACTOR = 2.5  # By which a size may grow or shrink.


def plan_shapes(scope: Scope, kind: Kind, keep_ends: bool) -> Terms:
    """With `keep_ends`, a peak at an end of the range does not grow into a shoulder."""
    variable = scope.variable
    terms = {name: variable.terms[name] for name in tops(variable)}
    knots = merged_knots(variable, scope.plan.settings.free_triangles)
    starts = [knot.place for knot in knots]
    pinned = pinned_places(scope, starts) | ({variable.low, variable.high} if keep_ends else set())
    where = scope.add_ordered(knot_parameters(scope, knots, kind, pinned) if knots else [], terms)
    sizes = {
        (name, index): scope.add(size_parameter(f"{name}.{label}", number), name)
        for name, term in variable.terms.items()
        if isinstance(term, Curve)
        for index, (label, number) in enumerate(labelled(term))
        if label.startswith(SIZES) and number
    }

    def build(values: Values) -> dict[str, Consequent]:
        place = axis_through(starts, list(values[where]))
        built: dict[str, Consequent] = {}
        for name, term in terms.items():
            if isinstance(term, tuple):
                built[name] = moved_corners(term, variable, place)
            elif isinstance(term, Curve):
                curve = moved(term, place)
                assert isinstance(curve, Curve)
                numbers = (values[sizes[name, i]] if (name, i) in sizes else x for i, x in enumerate(curve.numbers))
                built[name] = replace(curve, numbers=tuple(numbers))
            elif isinstance(term, float | int):
                built[name] = place(term)
        return built

    return build


def axis_through(starts: list[float], places: list[float]) -> Callable[[float], float]:
    """Where each x goes as the knots go to `places`. Beyond the outermost, only what they would overtake moves."""
    knots = dict(zip(starts, places, strict=True))

    def place(x: float) -> float:
        if x in knots or places == starts:
            return knots.get(x, x)
        if starts[0] < x < starts[-1]:
            return tidy(np.interp(x, starts, places))
        return min(x, places[0]) if x < starts[0] else max(x, places[-1])

    return place


def moved_corners(shape: Corners, variable: Variable, place: Callable[[float], float]) -> Corners:
    """A side that is level to the end of the range stays so."""
    rising, falling = sides_of(shape, variable)
    if all(place(x) == x for x in rising + falling):
        return shape
    left = [place(x) for x in rising] or [min(x, variable.low) for x in trapezoid(shape)[:2]]
    right = [place(x) for x in falling] or [max(x, variable.high) for x in trapezoid(shape)[2:]]
    return corners(*left, *right)


def labelled(curve: Curve) -> list[tuple[str, float]]:
    """A shape's numbers by name. Those of its second side end in 2."""
    names = SHAPES[curve.shape].parameters
    return [(f"{name}2" if name in names[:i] else name, curve.numbers[i]) for i, name in enumerate(names)]


def knots_of(name: str, variable: Variable) -> list[Knot]:
    term = variable.terms[name]
    if isinstance(term, tuple):
        return side_knots(name, sides_of(term, variable), lone=len(variable.terms) == 1)
    ends = peak(term, variable)
    if not isinstance(term, Curve):
        return [Knot(name, ends[0], True)]
    places = [(label, x) for label, x in labelled(term) if not label.startswith(SIZES)]
    if not places and term.numbers:  # Its numbers have no names.
        xs = term.numbers[::2] if term.shape == "points" else term.numbers
        places = [("left", ends[0]), ("right", ends[1]), ("start", xs[0]), ("end", xs[-1])]
    return [
        Knot(name if ends == (x, x) or len(places) == 1 else f"{name}.{label}", x, x in ends or "centre" in label)
        for label, x in places
    ]


def merged_knots(variable: Variable, is_free: bool) -> list[Knot]:
    """One for each place that may move, lowest first, and named after a peak if there is one."""

    def may_move(knot: Knot) -> bool:
        if isinstance(variable, Input) and not knot.is_peak and not is_free:
            return variable.low < knot.place < variable.high  # A foot that left the end would leave no term there.
        return variable.low <= knot.place <= variable.high or is_free or not has_shapes(variable)

    every = [knot for name in tops(variable) for knot in knots_of(name, variable)]
    found: dict[float, Knot] = {}
    for knot in sorted(filter(may_move, every), key=lambda knot: not knot.is_peak):
        found.setdefault(knot.place, knot)
    return [found[place] for place in sorted(found)]


def pinned_places(scope: Scope, starts: list[float]) -> set[float]:
    """Those of no tuned term nor of its mirror image, and the mirror images of corners that cannot move."""
    variable, shapes = scope.variable, shapes_of(scope.variable)
    tuned = scope.tuned & tops(variable).keys()
    busy = {abs(x) for name in tuned for x in shapes.get(name) or [knot.place for knot in knots_of(name, variable)]}
    images = {-x for shape in shapes.values() for x in shape if x not in starts}
    return {x for x in starts if abs(x) not in busy} | images


def knot_parameters(scope: Scope, knots: Sequence[Knot], kind: Kind, pinned: set[float]) -> list[Parameter]:
    """They move to round places, keep their order and keep words true."""
    variable, settings, starts = scope.variable, scope.plan.settings, [knot.place for knot in knots]
    low, high = min(variable.low, starts[0]), max(variable.high, starts[-1])
    keeps_meaning = settings.keeps_meaning and len(variable.terms) <= MAX_NAMES
    if settings.free_triangles:
        step, gaps = scope.plan.step_for(high - low, starts), [0.0] * len(knots)
    else:
        step = step_between(high - low, starts, len(variable.terms))
        step = max(step, 1.0) if keeps_meaning and kind == "count" else step
        gaps = gaps_below(knots, variable, high - low, step)
    meanings = meaning_bounds(knots, variable, kind, step, pinned) if keeps_meaning else [None] * len(knots)
    # Where knots crowd together, small distances matter, so the search starts with small moves there.
    reaches = [2.0 * (above - below) for below, above in zip([low, *starts[:-1]], [*starts[1:], high], strict=True)]
    return [
        Parameter(knot.name, knot.place, low, high, step, gap, reach=reach, meaning=meaning)
        for knot, gap, reach, meaning in zip(knots, gaps, reaches, meanings, strict=True)
    ]


def gaps_below(knots: Sequence[Knot], variable: Variable, span: float, step: float) -> list[float]:
    """The least distance from each knot to the one before. None is more than it is at the start."""
    terms = len(variable.terms)
    usual = gap_for(span, terms, (above[0] - below[1] for below, above in pairwise(tops(variable).values())))
    gaps = [0.0]
    for below, above in pairwise(knots):
        one_top = (below.name.removesuffix(".left") + ".right") == above.name
        wanted = 0.0 if one_top else usual if below.is_peak and above.is_peak else step
        for left, right in pairwise(knot.place for knot in knots if knot.is_peak):
            if wanted and left <= below.place < right:  # Feet between two peaks share out the gap that those need.
                wanted = max(wanted, least_gap(span, terms) * (above.place - below.place) / (right - left))
        gaps.append(min(wanted, step * math.floor((above.place - below.place) / step + TOLERANCE)))
    return gaps


def size_parameter(name: str, start: float) -> Parameter:
    step = step_for(2.0 * abs(start), [start])
    low, high = sorted((start / FACTOR, start * FACTOR))
    return Parameter(name, start, step * math.ceil(low / step), step * math.floor(high / step), step)
