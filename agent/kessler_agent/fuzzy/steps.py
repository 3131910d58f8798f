"""The flat form of a rule base, which inference runs on.

Inference works on a buffer, with a column for each case (such as an asteroid) and a row for each quantity (an input, a
membership, a firing strength). A system is a list of steps, and a step computes one row for all the cases at once.
New rules are only new steps, so nothing is ever recompiled, and each step is a loop that a compiler can vectorise.
"""

from collections.abc import Callable, MutableSequence, Sequence
from typing import Any, NamedTuple, TypeVar

Floats = MutableSequence[float]
"""A list in plain Python, which indexes it fastest, and an array once compiled."""
Buffer = Sequence[Floats]
Function = TypeVar("Function", bound=Callable[..., Any])

# The basic operations, which are all that triangles, the usual operators and a centroid in closed form need.
# The first of them write the `target` row.
CLAMP = 0  # left, held within [a, d]
FUZZIFY = 1  # left's membership of the trapezoid with feet at a and d, whose sides have the slopes b and -c
COMPLEMENT = 2
MINIMUM = 3
PRODUCT = 4
MAXIMUM = 5
SCALE = 6  # left × weight
CENTRE = 7  # the centre of the mass in row `left`, or a if there is none
# These add to a centre of mass, whose mass is the `target` row and whose moment is the row after it.
CLEAR = 8
ADD_POINTS = 9  # a mass of left × weight at a, and one of right × b at c
ADD_SLOPE = 10  # moves the mass left × weight by a × right
ADD_CLIPPED = 11  # weight × the trapezoid, cut off at the lesser of left and right
UNIT_MASS = 12  # makes any mass 1, so that its centre is its moment
# What does not fit in a step follows it: a SKIP, and then its data.
SKIP = 13  # passes over the next `right` steps
DATA = 14
BASIC_OPERATIONS = frozenset(range(DATA + 1))

# The general operations, which `run_general_step` runs.
FUZZIFY_CURVE = 15  # left's membership of the term in its data
APPLY_NORM = 16  # the norm whose code is a, of left and right
APPLY_HEDGE = 17  # the hedge whose code is `right` and whose number is a, of left
ADD_EXACT = 18  # the union over [a, d] of the trapezoids in its data, each CLIPPED or SCALED at the level in `left`
ADD_OUTLINE = 19  # any conclusions, over [a, d] and by any defuzzifier: see `outline.py`
CLIPPED = 20
SCALED = 21
FUZZIFY_SAMPLED = 22  # These two are for variables with a universe: see `sampled.py`.
ADD_SAMPLED = 23

TO_DATA = 2  # From a step to the first of its data.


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


def separate_rows(function: Function) -> Function:
    """Marks a function that reaches each row that it writes by one argument alone. Compiled, it checks no overlap."""
    vars(function)["has_separate_rows"] = True
    return function
