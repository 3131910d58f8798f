"""What a term's word means, as limits on its numbers; and which words of a tuned agent have left those limits.

Nothing here reads a name. A word means what its term was in the starting agent.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.definition import MAX_NAMES
from kessler_agent.fuzzy.model import Input, Linear, trapezoid
from kessler_agent.policies.declaration import Role
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.declaration import Kind
from kessler_spaces.grid import EPSILON, TOLERANCE, is_multiple
from kessler_spaces.parameters import Bounds
from kessler_spaces.terms import Knot, Variable, has_curves, has_shapes, peak, top, tops, variables

YES_OR_NO = (0.0, 1.0)


def kind_of(agent: Agent, variable: Variable) -> Kind:
    """What a sense or a policy declares. Failing that, a variable with just a term for 0 and one for 1 is a yes or no.

    A plain rule base's output is never taken for one: no policy turns it into a yes, so its level matters.
    """
    system = next((each for each in agent.systems if any(x is variable for _, x in variables(each))), None)
    if isinstance(variable, Input):
        sense = agent.sense(variable.name, system)
        if sense and (sense.kind or sense is SENSES.get(variable.name)):
            return sense.kind or "measure"
    elif not agent.plays_by:
        return "measure"
    elif system and len(variable.terms) == len(YES_OR_NO) and agent.plays_by.systems.get(system.name, Role()).choice:
        return "flag"
    peaks = tuple(x for left, right in tops(variable).values() for x in {left, right})
    return "flag" if peaks == (variable.low, variable.high) == YES_OR_NO else "measure"


def same_sign(start: float, step: float) -> Bounds:
    """Zero stays zero, and anything else stays on its side of it."""
    return (0.0, 0.0) if start == 0.0 else (EPSILON * step, math.inf) if start > 0.0 else (-math.inf, -EPSILON * step)


def meaning_bounds(
    knots: Sequence[Knot], variable: Variable, kind: Kind, step: float, pinned: set[float]
) -> list[Bounds]:
    """Where each knot may go. A peak, or either end of a flat top, moves less than half the way to the next peak."""
    peaks = sorted({knot.place for knot in knots if knot.is_peak})
    ends = [peak(variable.terms[name], variable) for name in tops(variable)]
    flat = [each for each in pairwise(peaks) if [x for x in ends if not set(x).isdisjoint(each)] == [each]]
    bounds = []
    for _, place, is_peak in knots:
        low, high = same_sign(place, step)
        if is_peak:
            left, right = next((each for each in flat if place in each), (place, place))
            low = max([low, *(place - (left - x) / 2.0 + EPSILON * step for x in peaks if x < left)])
            high = min([high, *(place + (x - right) / 2.0 - EPSILON * step for x in peaks if x > right)])
        stays = place in pinned or (kind == "count" and not is_multiple(place, 1.0))
        bounds.append((place, place) if stays else (min(low, place), max(high, place)))
    return bounds


def drifted(start: Variable, variable: Variable, kind: Kind) -> Iterator[str]:
    """A sentence for each word that no longer means what it did."""
    placed = tops(variable)
    shared = [name for name in tops(start) if name in placed]
    if len(shared) > MAX_NAMES:
        return
    span = start.high - start.low
    # Of curves, and under the other inference, only the peaks can be compared.
    alike = has_shapes(start) == has_shapes(variable) and not (has_curves(start) or has_curves(variable))
    was, now = ({name: numbers(each, name, start) for name in shared if alike} for each in (start, variable))
    peaks = {name: peak(start.terms[name], start) for name in shared}
    for name in shared:
        moves = [(x, y) for x, y in zip(was.get(name, ()), now.get(name, ()), strict=True) if x != y]
        middle = sum(peak(variable.terms[name], variable)) / 2.0
        distances = {other: max(left - middle, middle - right, 0.0) for other, (left, right) in peaks.items()}
        nearest = min(distances, key=distances.__getitem__)
        if reason := next(filter(None, (untrue_move(x, y, kind) for x, y in moves)), None):
            yield f'"{name}" has drifted: {reason}'
        elif distances[nearest] < distances[name] - span * TOLERANCE:
            yield f'"{name}" has drifted: at {middle:g}, it is nearer to the start of "{nearest}" than to its own'
    for left, right in combinations_with_replacement(was, 2):
        if are_images(was[left], was[right]) and not are_images(now[left], now[right]):
            partner = "symmetric about zero" if left == right else f'the mirror image of "{right}"'
            yield f'"{left}" has drifted: it is no longer {partner}'
    for name, before in start.terms.items():
        if isinstance(before, Linear) and isinstance(after := variable.terms.get(name), Linear):
            pairs = [
                (before.constant, after.constant),
                *((x, after.slopes.get(k, 0.0)) for k, x in before.slopes.items()),
            ]
            if reason := next(filter(None, (untrue_move(x, y, "measure") for x, y in pairs if x != y)), None):
                yield f'"{name}" has drifted: {reason}'


def numbers(variable: Variable, name: str, start: Variable) -> tuple[float, ...]:
    """A constant, or a shape's corners. The level side of what started as a shoulder is folded onto its peak."""
    term = variable.terms[name]
    if not isinstance(term, tuple):
        return top(term, variable)[:1]
    (a, b, c, d), (left, right) = trapezoid(term), top(start.terms[name], start)
    rises, falls = left > start.low, right < start.high
    return (a, b, c, d) if rises and falls else (a, b, b, b) if rises else (c, c, c, d) if falls else ()


def untrue_move(start: float, place: float, kind: Kind) -> str | None:
    if kind == "flag":
        return f"the variable is a yes or no, but {start:g} has moved to {place:g}"
    if start * place <= 0.0:
        return f"{start:g} has become {place:g}"
    if kind == "count" and not is_multiple(place - start, 1.0):
        return f"the variable is a count, but {start:g} has moved to {place:g}"
    return None


def are_images(one: Sequence[float], other: Sequence[float]) -> bool:
    return list(one) == [-x for x in reversed(other)]
