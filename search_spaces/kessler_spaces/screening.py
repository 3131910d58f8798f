"""Finds the parameters that have no effect, by Morris's method of moving them one after another from random points.

A round moves all the parameters that have shown no effect yet. If the outcome stays the same, that took two trials.
If not, bisection finds the moves that changed it. The other parameters take new values in each round, so one that
matters only after they have moved is found too.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from kessler_agent.agent import Agent
from kessler_spaces.parameters import Point
from kessler_spaces.space import Space

SPREADS = (0.0, 0.3, 0.15, 0.6)  # Of the other parameters about their starts, in turn, in units of `Space.scales`.

Outcomes = Callable[[Sequence[Agent]], Sequence[object]]
"""What comes of each agent in one round's cases. Equal outcomes mean that nothing told two agents apart."""


def unused_parameters(space: Space, rounds: Iterable[Outcomes], seed: int) -> list[str]:
    """Names for `Space`'s `held`. A name stands for all that lie under it, so it is given only if they are unused."""
    names = [each.name for each in space.parameters]
    factors = np.array([factor_of(name, space) for name in names])
    unused, random = list(dict.fromkeys(factors.tolist())), np.random.default_rng(seed)
    for number, outcomes in enumerate(rounds):
        if not unused:
            break
        near = space.start + SPREADS[number % len(SPREADS)] * space.scales * random.normal(size=len(names))
        far = random.uniform(-0.5, 1.5, len(names))  # Half of them are at a bound.
        path = [np.where(np.isin(factors, unused), space.start, near)]
        for factor in unused:
            path.append(np.where(factors == factor, far, path[-1]))
        effective = changes_along(np.clip(path, 0.0, 1.0), space, outcomes)
        unused = [factor for step, factor in enumerate(unused) if step not in effective]
    used = [f"{name}." for name, factor in zip(names, factors, strict=True) if factor not in unused]
    return [factor for factor in unused if not any(name.startswith(f"{factor}.") for name in used)]


def factor_of(name: str, space: Space) -> str:
    """A rule that is still to be learnt may use any part of its system, so such a system is judged whole."""
    systems = [each.name for each in space.agent.systems] if space.settings.learns_rules else []
    return next((system for system in systems if name.startswith(f"{system}.")), name)


def changes_along(path: Point, space: Space, outcomes: Outcomes) -> set[int]:
    """The steps of a path at which the outcome changes. Each halving is one batch, for the workers to share."""
    known: dict[int, object] = {}
    wanted = [0, len(path) - 1]
    while wanted:
        known.update(zip(wanted, outcomes(space.decode(path[wanted])), strict=True))
        differing = [(left, right) for left, right in pairwise(sorted(known)) if known[left] != known[right]]
        wanted = [(left + right) // 2 for left, right in differing if right - left > 1]
    return {left for left, _ in differing}
