"""What counts as a round number, and as a gap that a reader can see."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from kessler_agent.fuzzy.definition import MAX_NAMES

USUAL_GAP = 0.05  # Of the range. A space keeps this between terms, unless the starting agent's are closer.
LEAST_GAP = 0.02  # Of the range. The audit fails anything closer.
ROOM_FOR_GAPS = 0.4  # Of the range. Where there are many terms, their gaps shrink to fit in this.
STEPS_IN_RANGE = 80
FINER_STEPS = 3
STEPS_BETWEEN = 10  # Between the two nearest corners of a variable, if a round step is that fine.
EPSILON = 1e-3  # Of a step. It turns "at least" into "more than".
TOLERANCE = 1e-7  # Of a step or a membership: what floating point may be off by.


def round_steps(span: float, terms: int = 1) -> list[float]:
    """The steps that values across `span` may be multiples of: about 1% of it first, then finer ones."""
    largest = span / max(STEPS_IN_RANGE, min(terms, MAX_NAMES) / ROOM_FOR_GAPS)
    power = math.floor(math.log10(largest))
    steps = [float(f"{digit}e{exponent}") for exponent in range(power + 1, power - 3, -1) for digit in (5, 2, 1)]
    return [step for step in steps if step <= largest * (1.0 + TOLERANCE)][: 1 + FINER_STEPS]


def is_multiple(value: float, step: float) -> bool:
    return abs(value / step - round(value / step)) < TOLERANCE


def tidy(value: float) -> float:
    """Without the rounding error of floating point, and never -0.0."""
    return float(f"{value:.12g}") + 0.0


def on_grid(value: float, step: float) -> float:
    return tidy(round(value / step) * step)


def is_round(value: float, span: float, terms: int = 1) -> bool:
    return any(is_multiple(value, step) for step in round_steps(span, terms))


def step_for(span: float, starts: Iterable[float], terms: int = 1) -> float:
    """The largest round step that can express the starting values, or else the usual one."""
    steps, values = round_steps(span, terms), list(starts)
    return next((step for step in steps if all(is_multiple(value, step) for value in values)), steps[0])


def step_between(span: float, places: Sequence[float], terms: int) -> float:
    """As `step_for`, but finer where the places crowd together."""
    least = min((above - below for below, above in pairwise(places) if above > below), default=span) / STEPS_BETWEEN
    steps = round_steps(span, terms)
    exact = [step for step in steps if all(is_multiple(place, step) for place in places)] or steps
    return next((step for step in exact if step <= least * (1.0 + TOLERANCE)), exact[-1])


def least_gap(span: float, terms: int) -> float:
    """Hundreds of consequents are a table of numbers rather than words, so they need no gap."""
    return 0.0 if terms > MAX_NAMES else span * min(LEAST_GAP, ROOM_FOR_GAPS / terms)


def gap_for(span: float, terms: int, starting_gaps: Iterable[float]) -> float:
    usual = min(span * USUAL_GAP, span * ROOM_FOR_GAPS / terms, *starting_gaps, math.inf)
    return 0.0 if terms > MAX_NAMES else max(usual, least_gap(span, terms))
