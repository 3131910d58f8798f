"""Any term, hedged or not, as points joined by straight lines."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from kessler_agent.fuzzy.curves import degree_at
from kessler_agent.fuzzy.model import Hedge, Term
from kessler_agent.fuzzy.operators import hedge_degree
from kessler_agent.fuzzy.outline_data import hedge_code
from kessler_agent.fuzzy.terms import as_curve, drawn, landmarks, term_steps

STRAIGHT_WITHIN = 1e-4  # Of a degree of membership.
MOST_HALVINGS = 16

Point = tuple[float, float]


def is_straight(term: Term) -> bool:
    return as_curve(term).shape in ("corners", "points")


def straightened(term: Term, low: float, high: float, hedges: Sequence[Hedge] = ()) -> tuple[float, ...]:
    """x1, y1, x2, y2, ... A straight term is given whole, and a curve from low to high."""
    steps, changes = term_steps(term), [hedge_code(hedge) for hedge in reversed(hedges)]

    def under_hedges(degree: float) -> float:
        for code, number in changes:
            degree = hedge_degree(code, number, degree)
        return degree

    places = landmarks(term) if is_straight(term) else []
    ends = (places[0], places[-1]) if places else (low, high)
    margin = 1.0 if places else 0.0  # So that an upright side at an end is drawn.
    xs, ys = drawn(term, ends[0] - margin, ends[1] + margin, 1)
    corners = [(x, under_hedges(y)) for x, y in zip(xs, ys, strict=True) if ends[0] <= x <= ends[1]]
    points = corners[:1]
    for start, end in pairwise(corners):
        points += halved(lambda x: under_hedges(degree_at(steps, 0, x)), start, end, MOST_HALVINGS)
    return tuple(number for point in points for number in point)


def halved(degree: Callable[[float], float], start: Point, end: Point, halvings: int) -> Iterator[Point]:
    """The points after `start`, up to `end`."""
    (x0, y0), (x1, y1) = start, end
    errors = (abs(degree(x0 + share * (x1 - x0)) - (y0 + share * (y1 - y0))) for share in (0.25, 0.5, 0.75))
    if x0 == x1 or not halvings or max(errors) <= 0.8 * STRAIGHT_WITHIN:
        yield end
    else:
        middle = 0.5 * (x0 + x1), degree(0.5 * (x0 + x1))
        yield from halved(degree, start, middle, halvings - 1)
        yield from halved(degree, middle, end, halvings - 1)
