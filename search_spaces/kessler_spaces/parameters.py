"""The numbers of an agent that may move, and the map from the unit cube to their values.

Some parameters must stay in order, with a gap below each. Take the gaps away, and any ascending values are valid. So a
point is decoded by sorting, and no point stands for values that are out of order or too close.
"""

import difflib
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.errors import InputError
from kessler_spaces.files import SpaceSettings
from kessler_spaces.grid import EPSILON, TOLERANCE, round_steps, step_for

LEAST_SCALE = 0.15
REACH = 3.0  # Times a number's start. 100 px is a small part of a zone's range, but a large change to a small zone.
FREE_STEP = 1e-4  # Of the usual step: fine enough that free triangles are not rounded to speak of.

Bounds = tuple[float, float]
Point = NDArray[np.float64]
"""A number from 0 to 1 for each parameter."""
Values = Sequence[float]
"""The value of each of a plan's parameters, whether it is free or not."""


@dataclass(frozen=True)
class Parameter:
    name: str
    start: float
    low: float
    high: float
    step: float = 1.0
    gap: float = 0.0  # The least distance above the parameter before it, if they are ordered.
    choices: tuple[str, ...] = ()  # If it has any, its value is an index into them.
    reach: float = math.inf  # How far a very large move is, where that is less than the whole range.
    meaning: Bounds | None = None  # Where its word keeps its meaning, unless the space file bounds it.

    @property
    def count(self) -> int:
        """How many values it may take."""
        return round(self.high / self.step) - round(self.low / self.step) + 1

    def coordinate(self, value: float) -> float:
        """Where the nearest of those lies in the unit cube."""
        return (min(max(round((value - self.low) / self.step), 0), self.count - 1) + 0.5) / self.count


class Asked(NamedTuple):
    """An entry of the space file's bounds."""

    low: float
    high: float
    step: float | None = None


def choice(name: str, choices: Sequence[str], start: int) -> Parameter:
    return Parameter(name, start, 0, len(choices) - 1, choices=tuple(choices))


class Plan:
    """Collects parameters, and applies the space file to them. Each gets an index into the values, even if frozen."""

    def __init__(self, settings: SpaceSettings, held: Collection[str], limits: Mapping[str, Bounds]) -> None:
        """What lies under a name in `held` moves only if it has bounds. `limits` narrow even those."""
        self.settings, self.held, self.limits = settings, tuple(f"{name}." for name in held), limits
        self.parameters: list[Parameter] = []
        self.free: list[int] = []
        self.runs: list[slice] = []  # Stretches of `free` that are ordered among themselves.
        self.images: dict[int, int] = {}  # For each parameter that is the mirror image of another, that other.
        self.patterns = {
            pattern: re.compile(".*".join(map(re.escape, pattern.strip().split("*"))) + r"(\..*)?", re.IGNORECASE)
            for pattern in [*settings.freeze, *settings.bounds]
        }

    def matches(self, pattern: str, name: str) -> bool:
        """A pattern names a parameter, or all those under it. A * stands for any text."""
        return self.patterns[pattern].fullmatch(name) is not None

    def is_frozen(self, name: str) -> bool:
        return any(self.matches(pattern, name) for pattern in self.settings.freeze)

    def asked(self, name: str) -> Asked | None:
        """The last entry of the space file's bounds that names this parameter."""
        keys = [key for key in self.settings.bounds if self.matches(key, name)]
        # A term's bounds are its peak's.
        if name.endswith((".start", ".end", ".width")) and self.settings.keeps_meaning:
            keys = [key for key in keys if not self.matches(key, name.rpartition(".")[0])]
        if not keys:
            return None
        numbers = self.settings.bounds[keys[-1]]
        return Asked(*numbers) if len(numbers) > 1 else Asked(numbers[0], numbers[0])

    def excludes_start(self, parameter: Parameter) -> bool:
        ends = None if self.is_frozen(parameter.name) else self.asked(parameter.name)
        return ends is not None and not ends.low <= parameter.start <= ends.high

    def step_for(self, span: float, starts: Sequence[float], terms: int = 1) -> float:
        return round_steps(span * FREE_STEP)[0] if self.settings.free_triangles else step_for(span, starts, terms)

    def add(self, parameter: Parameter, group: str) -> int:
        return self.add_ordered([parameter], group)[0]

    def add_ordered(self, ordered: Sequence[Parameter], group: str) -> range:
        """Add parameters that keep their order and share a step, and return their indices."""
        indices = range(len(self.parameters), len(self.parameters) + len(ordered))
        asked = [self.asked(each.name) for each in ordered]
        steps = [ends.step for ends in asked if ends and ends.step and not ordered[0].choices]
        limited = [self.limit(each, ends, group) for each, ends in zip(ordered, asked, strict=True)]
        if any(asked) or any(each.low < each.high for each in limited):
            limited = [replace(each, step=min(steps, default=each.step)) for each in limited]
            named = [bool(ends) or self.is_frozen(each.name) for each, ends in zip(ordered, asked, strict=True)]
            try:
                limited, images = keep_meaning(limited, named)
                self.images.update({indices[image]: indices[leader] for image, leader in images.items()})
            except InputError:  # What the space file asks for comes before the meaning of the neighbouring words.
                limited = make_room(limited) if any(asked) or not ordered[0].meaning else list(map(fixed, limited))
        self.parameters.extend(limited)
        for moves, run in groupby(indices, lambda index: self.parameters[index].low < self.parameters[index].high):
            if moves:
                first = len(self.free)
                self.free.extend(run)
                self.runs.append(slice(first, len(self.free)))
        return indices

    def limit(self, parameter: Parameter, ends: Asked | None, group: str) -> Parameter:
        held = f"{parameter.name}.".startswith(self.held)
        if self.is_frozen(parameter.name) or (ends is None and (held or group not in self.settings.groups)):
            return fixed(parameter)
        limits = self.limits.get(parameter.name, (-math.inf, math.inf))
        if ends is None:
            return within(parameter, *limits)
        low, high = ends.low, ends.high
        if parameter.choices:
            raise InputError(f'"{parameter.name}" is a choice, so it has no bounds. Freeze it, or leave it free.')
        if low < parameter.low or high > parameter.high:
            raise InputError(f'Keep "{parameter.name}" between {parameter.low:g} and {parameter.high:g}.', "bounds")
        if not low <= parameter.start <= high:
            return replace(parameter, low=low, high=high)
        if held and group == "unbounded":  # A gene always has bounds, so they do not say that it must move.
            return fixed(parameter)
        bounded = within(replace(parameter, low=low, high=high), *limits)
        return bounded if has_a_value(bounded) or parameter.name not in self.limits else fixed(parameter)

    def check_names(self, others: Sequence[str] = ()) -> None:
        names = [*(parameter.name for parameter in self.parameters), *others]
        for pattern in self.patterns:
            if not any(self.matches(pattern, name) for name in names):
                close = ", ".join(difflib.get_close_matches(pattern, names, cutoff=0.0))
                place = "freeze" if pattern in self.settings.freeze else "bounds"
                raise InputError(f'No parameter is named "{pattern}". The nearest names are: {close}.', place)


def fixed(parameter: Parameter) -> Parameter:
    return replace(parameter, low=parameter.start, high=parameter.start)


def within(parameter: Parameter, low: float, high: float) -> Parameter:
    return replace(parameter, low=max(parameter.low, low), high=min(parameter.high, high))


def keep_meaning(ordered: list[Parameter], named: list[bool]) -> tuple[list[Parameter], dict[int, int]]:
    """Narrow the parameters that the space file does not name, and make each that starts at -x follow the one at x.

    A follower is not sorted with the rest, so a bound halfway keeps it apart from a neighbour that follows nothing.
    """
    index = {each.start: i for i, each in enumerate(ordered) if each.meaning}
    pairs = ((i, index[-start]) for start, i in index.items() if start < 0.0 and -start in index)
    images = {i: j for i, j in pairs if not (named[i] and named[j])}
    ordered = [
        x if is_named or not x.meaning else within(x, *x.meaning) for x, is_named in zip(ordered, named, strict=True)
    ]
    for i, j in [*images.items(), *((j, i) for i, j in images.items())]:
        if named[i]:
            ordered[j] = replace(ordered[j], low=-ordered[i].high, high=-ordered[i].low)
    for i, j in pairwise(range(len(ordered))):
        if (i in images) != (j in images):
            halfway = (ordered[i].start + ordered[j].start) / 2.0 if ordered[j].start < 0.0 else 0.0
            margin = max(EPSILON * ordered[j].step, ordered[j].gap / 2.0)
            ordered[i] = within(ordered[i], -math.inf, max(halfway - margin, ordered[i].start))
            ordered[j] = within(ordered[j], min(halfway + margin, ordered[j].start), math.inf)
    ordered = make_room([x if x.meaning is None or has_a_value(x) else fixed(x) for x in ordered])
    for i, j in images.items():
        ordered[j] = within(ordered[j], -ordered[i].high, -ordered[i].low)
    return [fixed(x) if i in images else x for i, x in enumerate(make_room(ordered))], images


def has_a_value(parameter: Parameter) -> bool:
    """Whether it is set to a value, or must move, or has a round value to move to."""
    lowest, highest = steps_above(parameter.low, parameter.step), -steps_above(-parameter.high, parameter.step)
    return lowest <= highest or not parameter.low <= parameter.start <= parameter.high


def steps_above(value: float, step: float) -> int:
    return math.ceil(value / step - TOLERANCE)


def make_room(ordered: list[Parameter]) -> list[Parameter]:
    """Narrow each parameter's bounds to whole steps that leave room for those above and below it."""
    step = ordered[0].step
    exact = Fraction(repr(step))
    gaps = [float(steps_above(each.gap, step) * exact) for each in ordered]
    lows, highs = [each.low for each in ordered], [each.high for each in ordered]
    moving = [i for i, each in enumerate(ordered) if each.low < each.high]
    for i in moving:
        lows[i] = float(steps_above(max(lows[i], lows[i - 1] + gaps[i]) if i else lows[i], step) * exact)
    for i in reversed(moving):
        ceiling = min(highs[i], highs[i + 1] - gaps[i + 1]) if i + 1 < len(ordered) else highs[i]
        highs[i] = float(-steps_above(-ceiling, step) * exact)
    for i, each in enumerate(ordered):
        if lows[i] > highs[i] or (i and lows[i] < lows[i - 1]):
            raise InputError(
                f'No value is left for "{each.name}". Values are multiples of {step:g}, and neighbours stay in order, '
                f"{max(gaps):g} apart. Widen its bounds, or those of its neighbours."
            )
    return [replace(r, low=lo, high=hi, gap=gap) for r, lo, hi, gap in zip(ordered, lows, highs, gaps, strict=True)]


class Cube:
    """The map from a point to the value of every parameter."""

    def __init__(self, plan: Plan) -> None:
        free = [plan.parameters[index] for index in plan.free]
        steps = [Fraction(repr(each.step)) for each in free]
        self.free = np.array(plan.free, dtype=np.intp)
        self.images, self.leaders = list(plan.images), list(plan.images.values())
        self.starts = np.array([x.start if x.low < x.high else x.low for x in plan.parameters], dtype=float)
        # A whole number divided by a power of ten is the float that prints shortest: 0.35, not 0.35000000000000003.
        self.numerators = np.array([float(step.numerator) for step in steps])
        self.denominators = np.array([float(step.denominator) for step in steps])
        self.first = np.array([float(round(each.low / each.step)) for each in free])
        self.counts = np.array([float(each.count) for each in free])
        self.runs = plan.runs
        self.sorted_runs = [run for run in plan.runs if run.stop - run.start > 1]
        self.gaps_below = np.zeros(len(free))
        for run in self.sorted_runs:
            self.gaps_below[run] = list(accumulate(round(each.gap / each.step) for each in free[run]))
        self.scales: Point = np.clip([each.reach / (each.high - each.low) for each in free], LEAST_SCALE, 1.0)
        starts = np.array([round(each.start / each.step) for each in free], dtype=float)
        self.start: Point = (np.clip(starts - self.first, 0.0, self.counts - 1.0) + 0.5) / self.counts

    def values(self, points: Point) -> NDArray[np.float64]:
        """A row of values for each row of points."""
        steps = self.first + np.clip(np.floor(points * self.counts), 0.0, self.counts - 1.0) - self.gaps_below
        for run in self.sorted_runs:
            steps[:, run].sort(axis=1)
        values = np.tile(self.starts, (len(points), 1))
        values[:, self.free] = (steps + self.gaps_below) * self.numerators / self.denominators + 0.0  # Never -0.0.
        values[:, self.images] = -values[:, self.leaders]
        return values
