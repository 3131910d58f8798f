"""The flat form of a rule base, which inference runs on.

Inference works on a sheet, with a column for each case (such as an asteroid) and a row for each quantity (an input, a
membership, a firing strength). A system is a list of steps, and a step computes one row for all the cases at once.
New rules are only new steps, so nothing is ever recompiled, and each step is a loop that a compiler can vectorise.
"""

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

Floats = MutableSequence[float]
"""A list in plain Python, which indexes it fastest, and an array once compiled."""
Sheet = Sequence[Floats]

# Operations. The first of them write the `target` row.
CLAMP = 0  # left, held within [a, d]
FUZZIFY = 1  # left's membership of the trapezoid with feet at a and d, whose sides have the slopes b and -c
COMPLEMENT = 2
MINIMUM = 3
PRODUCT = 4
MAXIMUM = 5
PROBOR = 6
SCALE = 7  # left × weight
# These add to a centre of mass, whose mass is the `target` row and whose moment is the row after it.
CLEAR = 8
ADD_POINTS = 9  # a mass of left × weight at a, and one of right × b at c
ADD_SLOPE = 10  # moves the mass left × weight by a × right
ADD_CLIPPED = 11  # weight × the trapezoid, cut off at the lesser of left and right
ADD_EXACT = 12  # the union over [a, d] of the conclusions that follow this step
ADD_SAMPLED = 13  # the same, sampled at `right` points from a to d; `weight` is 1 to sum them instead
# Conclusions: the trapezoid at the level in `left`. Only the step before them reads them.
CLIPPED = 14
SCALED = 15
# The result, written to `target`.
CENTRE = 16  # the centre of the mass in row `left`, or a if there is none


class Step(NamedTuple):
    operation: int
    target: int
    left: int = 0
    right: int = 0
    weight: float = 1.0
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0
