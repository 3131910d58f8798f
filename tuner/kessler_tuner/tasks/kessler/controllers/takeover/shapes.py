"""The term behind an array of degrees, and the call of scikit-fuzzy that makes a term."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.model import Curve, Term
from kessler_agent.fuzzy.terms import EMPTY_TERM
from kessler_agent.fuzzy.universe import Universe, on_universe

SAME = 1e-12  # Degrees that differ only by rounding.
CORNERED = ("trimf", "trapmf")
# Each function's shape, and which of its arguments is each of the shape's numbers.
CURVES = {
    "smf": ("s_shape", (0, 1)),
    "zmf": ("z_shape", (0, 1)),
    "pimf": ("pi_shape", (0, 1, 2, 3)),
    "gaussmf": ("gaussian", (0, 1)),
    "gauss2mf": ("gaussian_product", (0, 1, 2, 3)),
    "gbellmf": ("bell", (2, 0, 1)),
    "sigmf": ("sigmoid", (0, 1)),
    "dsigmf": ("sigmoid_difference", (0, 1, 2, 3)),
    "psigmf": ("sigmoid_product", (0, 1, 2, 3)),
}

Samples = NDArray[np.float64]


def term_of_call(function: str, numbers: Sequence[float]) -> Term:
    if function in CORNERED:
        return tuple(numbers)
    shape, order = CURVES[function]
    return Curve(shape, tuple(numbers[index] for index in order))


def call_of_term(term: Term) -> tuple[str, list[Any]] | None:
    """The function and its arguments after the universe, if scikit-fuzzy has one that makes this term."""
    if not isinstance(term, Curve):
        return (CORNERED[len(term) - 3], [list(term)]) if all(map(math.isfinite, term)) else None
    for function, (shape, order) in CURVES.items():
        if shape == term.shape and term.height == 1.0:
            return function, [term.numbers[order.index(index)] for index in range(len(order))]
    return None


def term_behind(universe: Universe, degrees: Samples, written: Term | None, exactly: bool) -> Term:
    """The simplest term that has these degrees: as it was written, or as its sides suggest, or else its points."""
    x = np.array(universe)
    for term in [written] if written else guesses(x, degrees):
        # Relatively, as the faintest degree decides the output where no other rule fires.
        if np.allclose(on_universe(term, universe), degrees, rtol=0.0 if exactly else 100.0 * SAME, atol=0.0):
            return term
    return term_behind(universe, degrees, None, exactly) if written else points_of(universe, degrees)


def points_of(universe: Universe, degrees: Samples) -> Term:
    """A term that gives these very degrees."""
    bends = np.flatnonzero(np.diff(degrees, prepend=degrees[0]) != 0.0)
    kept = np.union1d(bends, bends - 1).tolist() or [0]
    numbers = (number for j in kept for number in (universe[j], float(degrees[j])))
    return Curve("points", tuple(numbers)) if degrees.any() else EMPTY_TERM


def guesses(x: Samples, y: Samples) -> Iterator[Term]:
    if not y.any():
        return
    top = np.flatnonzero(y >= y.max() - SAME)
    rising, falling = side(x, y, top[0]), side(x[::-1], y[::-1], len(x) - 1 - top[-1])
    ends = [min([x[0], *falling])] * 2, [max([x[-1], *rising])] * 2
    corners = np.array([*(rising or ends[0]), *(falling or ends[1])])
    for digits in (10, 17):  # Without the rounding error that sampling and fitting leave, if that will do.
        a, b, c, d = sorted(float(f"{round(float(each), digits + 2):.{digits}g}") + 0.0 for each in corners)
        yield (a, b, d) if math.isclose(b, c, abs_tol=SAME * (d - a)) else (a, b, c, d)
    if (sloping := (y > SAME) & (y < 1.0 - SAME)).sum() > 2:
        share = np.where(y < 0.5, np.sqrt(np.abs(y) / 2.0), 1.0 - np.sqrt(np.abs(1.0 - y) / 2.0))
        run, foot = np.polyfit(share[sloping], x[sloping], 1) if np.ptp(y[sloping]) > 1e-3 else (0.0, 0.0)
        start, end = sorted(float(f"{round(float(each), 12):.10g}") + 0.0 for each in (foot, foot + run))
        yield Curve("s_shape" if run > 0.0 else "z_shape", (start, end))


def side(x: Samples, y: Samples, top: int) -> list[float]:
    """The foot and the top of the line that rises to x[top], or nothing if the term is already at its top at x[0]."""
    if top == 0:
        return []
    sloping = [index for index in range(top + 1) if SAME < y[index] < 1.0 - SAME]
    if len(sloping) > 2 and top < len(x) - 1 and sloping[-1] == top:
        sloping.pop()  # The peak fell between two points, so this one may lie on the other side.
    if len(sloping) < 2 or y[sloping[0]] == y[sloping[-1]]:
        return [x[max(min([*sloping, top]) - 1, 0)], x[top]]
    run = (x[sloping[-1]] - x[sloping[0]]) / (y[sloping[-1]] - y[sloping[0]])
    foot = x[sloping[0]] - run * y[sloping[0]]
    return [foot, foot + run]
