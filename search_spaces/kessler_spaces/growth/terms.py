"""Terms with round corners and plain names, made from the values that an input was seen to take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.model import Input, Term, trapezoid
from kessler_agent.fuzzy.terms import degrees_in
from kessler_spaces.grid import LEAST_GAP

Floats = NDArray[np.float64]

Ramp = tuple[float, float]
"""The stretch over which one term gives way to the next. An input has one for two terms, and two for three."""

STEPS = 20  # About how many round steps span the middle 80% of an input's values.
MOST_STEPS = 100  # From the median to a corner, and from there to an end of the range.
PLACES = 41  # Quantiles at which a corner may stand.
LANDMARKS = (0.04, 0.25, 0.5, 0.75, 0.96)  # The quantiles between which new ramps start out.
FIRST_RAMPS = ((0, 2), (2, 4), (0, 4), (1, 3), (0, 1), (3, 4))  # By their landmarks.
LEAST_SHARE = 0.06  # Of its range, for a term. The opposite of one with less would nearly always hold.


class Condition(NamedTuple):
    input: str
    term: Term
    negated: bool = False

    def truth(self, values: Floats) -> Floats:
        if isinstance(self.term, tuple):
            a, b, c, d = trapezoid(self.term)
            degrees = np.minimum(side(values, a, b), side(-values, -d, -c))
        else:
            degrees = np.array(degrees_in(self.term, values.tolist()))
        return 1.0 - degrees if self.negated else degrees

    def opposite(self) -> "Condition":
        return Condition(self.input, self.term, not self.negated)


def side(values: Floats, foot: float, top: float) -> Floats:
    if foot == -math.inf:
        return np.ones(len(values))
    if foot == top:
        return (values >= top).astype(float)
    return np.clip((values - foot) / (top - foot), 0.0, 1.0)


def above(ramp: Ramp) -> Term:
    return *ramp, math.inf


def between(lower: Ramp, upper: Ramp) -> Term:
    return *lower, *upper


def ramps_in(term: Term) -> list[Ramp]:
    """The reverse of `above` and `between`."""
    assert isinstance(term, tuple)
    return [(term[0], term[1])] if len(term) == 3 else [(term[0], term[1]), (term[2], term[3])]


@dataclass(frozen=True)
class Scale:
    """An input that is a number, whose terms are still to be made."""

    name: str
    low: float
    high: float
    step: float
    places: tuple[float, ...]  # Where a corner may stand.
    landmarks: tuple[float, ...]
    missing: float  # The median.

    def first_ramps(self) -> list[Ramp]:
        ramps = [(self.landmarks[start], self.landmarks[end]) for start, end in FIRST_RAMPS]
        # Where most values are the same, the quantiles coincide. So its neighbours serve as well.
        common = {start for start, end in ramps if start == end}
        ramps += [ramp for ramp in pairwise(self.places) if common.intersection(ramp)]
        return [(start, end) for start, end in dict.fromkeys(ramps) if start < end]

    def allows(self, ramps: Sequence[Ramp]) -> bool:
        """Whether these ramps, in this order, make terms that a reader can tell apart."""
        if len(ramps) == 1:
            return ramps[0][0] < ramps[0][1]
        return len(ramps) == 2 and ramps[0][1] <= ramps[1][0] and fill(ramps, ramps[0][0], ramps[1][1])

    def as_input(self, ramps: Sequence[Ramp]) -> Input:
        """The range is that of the values, less any long tail that would leave the terms crowded at one end."""
        low, high, first, last = self.low, self.high, ramps[0][0], ramps[-1][1]
        while not fill(ramps, low, high):
            if first - low > high - last:
                low = rounded(first - self.step * (round((first - low) / self.step) // 2), self.step)
            else:
                high = rounded(last + self.step * (round((high - last) / self.step) // 2), self.step)
        terms: dict[str, Term] = {"low": (-math.inf, *ramps[0])}
        if len(ramps) == 2:
            terms["medium"] = tuple(dict.fromkeys(ramps[0] + ramps[1]))
        terms["high"] = above(ramps[-1])
        if list(ramps) == [self.places] == [(0.0, 1.0)]:
            terms = {"no": terms["low"], "yes": terms["high"]}
        return Input(self.name, low, high, terms, missing=self.missing)


def fill(ramps: Sequence[Ramp], low: float, high: float) -> bool:
    """Whether each ramp is a visible part of this range, and no term holds over nearly all of it or nearly none."""
    span, middles = high - low, [(start + end) / 2.0 for start, end in ramps]
    widths = [right - left for left, right in pairwise([low, *middles, high])]
    return all(end - start > LEAST_GAP * span for start, end in ramps) and min(widths) > LEAST_SHARE * span


def scale_of(name: str, values: Floats) -> Scale:
    """`values` must not all be the same."""
    distinct = np.unique(values)
    step = round_step(float(np.ptp(np.quantile(distinct, [0.1, 0.9]))) / STEPS)
    if (distinct == distinct.round()).all():
        step = max(step, 1.0)
    centre, reach = rounded(float(np.median(distinct)), step), MOST_STEPS * step

    def corners(numbers: Floats) -> list[float]:
        return [rounded(x, step) for x in np.clip(numbers, centre - reach, centre + reach).tolist()]

    shares = np.linspace(0.0, 1.0, PLACES)
    places = sorted({*corners(np.quantile(values, shares, method="nearest")), *corners(np.quantile(distinct, shares))})
    landmarks = corners(np.quantile(values, LANDMARKS, method="nearest"))
    low = max(math.floor(distinct[0] / step + 1e-9) * step, centre - 2.0 * reach)
    high = min(math.ceil(distinct[-1] / step - 1e-9) * step, centre + 2.0 * reach)
    places, median = sorted({*places, *landmarks}), landmarks[LANDMARKS.index(0.5)]
    return Scale(name, rounded(low, step), rounded(high, step), step, tuple(places), tuple(landmarks), median)


def round_step(size: float) -> float:
    """The nearest of 1, 2, 5, 10, 20 and so on."""
    power = math.floor(math.log10(size))
    return min((float(f"{digit}e{power}") for digit in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / size)))


def rounded(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.14g}")
