"""Where a term cannot hold, so that what a rule reads after it need not be measured."""

import math

from kessler_agent.fuzzy.model import Input
from kessler_agent.fuzzy.terms import SHAPES, degrees_in, landmarks


def support(variable: Input, name: str) -> tuple[float, float]:
    """Bounds at and beyond which a term's membership is 0."""
    term = variable.terms[name]
    if variable.universe:
        return -math.inf, math.inf
    if isinstance(term, tuple):
        low, high = term[0], term[-1]
        rises, falls = low < term[1], term[-2] < high
    elif SHAPES[term.shape].level_beyond and (places := landmarks(term)):
        low, high = places[0], places[-1]
        before, at_low, at_high, after = degrees_in(term, (-math.inf, low, high, math.inf))
        rises, falls = before == at_low == 0.0, after == at_high == 0.0
    else:
        return -math.inf, math.inf
    return low if rises and variable.low <= low else -math.inf, high if falls and high <= variable.high else math.inf
