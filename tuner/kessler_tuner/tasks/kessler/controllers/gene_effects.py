"""What a controller's genes do to its scikit-fuzzy terms, found by building it with each one nudged."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import System
from kessler_spaces.links import Links, Order
from kessler_tuner.runtime.user_code import seeded
from kessler_tuner.tasks.kessler.controllers.survey import ONE_FRAME, Survey
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Converter, parts_of
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import TermCall, Tracer
from kessler_tuner.tasks.kessler.controllers.user_controller import Guarded, UserController

NUDGE = 1e-4  # Of a gene's range: enough to see which corners follow it.
MARGIN = 0.1  # Of the overlap of two terms, or of the distance between their peaks, which always remains.

Corner = tuple[int, int]  # Which call made its term, and which of that call's numbers it is.


def with_constants(player: UserController, changes: Mapping[str, float]) -> UserController:
    assert player.agent is not None
    return replace(player, agent=replace(player.agent, constants={**player.agent.constants, **changes}))


def traced(player: UserController) -> Tracer:
    """What has seen its terms being made, as far as the first that raises."""
    tracer = Tracer()
    with suppress(Exception), seeded(0):
        Guarded(player).start(tracer)
    if not tracer.calls:  # It may make them only as it plays.
        with suppress(Exception):
            Survey(player, tracer=(tracer := Tracer())).play(ONE_FRAME)
    return tracer


def slopes_of(player: UserController, start: Sequence[TermCall], name: str) -> dict[Corner, float]:
    """How far each corner follows one gene. A nudge one way may put corners out of order, and stop the constructor."""
    assert player.agent is not None
    low, high, *step = player.bounds[name]
    size, slopes = step[0] if step else NUDGE * (high - low), {}
    for nudge in (size, -size) if size else ():
        nudged = traced(with_constants(player, {name: player.agent.constants[name] + nudge})).calls
        for index, (before, after) in enumerate(zip(start, nudged, strict=False)):
            for place, (old, new) in enumerate(zip(before.numbers, after.numbers, strict=False)):
                if old != new:
                    slopes[index, place] = (new - old) / nudge
        if len(nudged) == len(start):
            break
    return slopes


def ordered_corners(tracer: Tracer, keep_meaning: bool) -> Iterator[tuple[Corner, Corner, float]]:
    """Pairs of corners that must stay in order, and the share of their distance that must remain."""
    calls = tracer.calls
    for index, call in enumerate(calls):
        if call.is_ordered:
            yield from (((index, place - 1), (index, place), 0.0) for place in range(1, len(call.numbers)))
    for variable, indices in tracer.calls_by_variable().items():
        shapes = {index: calls[index].numbers for index in indices if calls[index].is_cornered}
        for below, above in pairwise(sorted(shapes, key=lambda index: shapes[index][1])) if keep_meaning else ():
            if shapes[below][1] < shapes[above][1]:
                yield (below, 1), (above, 1), MARGIN
        for index, (foot, *_) in () if hasattr(variable, "accumulation_method") else shapes.items():
            if covering := [other for other, shape in shapes.items() if shape[0] < foot < shape[-1]]:
                widest = max(covering, key=lambda other: shapes[other][-1])
                yield (index, 0), (widest, len(shapes[widest]) - 1), MARGIN


def gene_links(player: UserController, keep_meaning: bool) -> Links:
    """Orders keep most trials valid at no cost. They take corners to be linear in genes, so each is also built."""
    if player.taken is None:
        return player.links
    tracer, orders = traced(player), []
    slopes = {f"constants.{name}": slopes_of(player, tracer.calls, name) for name in player.bounds if tracer.calls}
    for lower, upper, margin in ordered_corners(tracer, keep_meaning):
        gap = tracer.calls[upper[0]].numbers[upper[1]] - tracer.calls[lower[0]].numbers[lower[1]]
        growth = {name: round(each.get(upper, 0.0) - each.get(lower, 0.0), 6) for name, each in slopes.items()}
        if any(growth.values()):
            orders.append(Order(gap * (1.0 - margin), {name: slope for name, slope in growth.items() if slope}))

    @lru_cache(maxsize=256)
    def built(constants: tuple[tuple[str, float], ...]) -> list[System] | None:
        return systems_built_by(with_constants(player, dict(constants)))

    def systems_of(agent: Agent) -> list[System] | None:
        return built(tuple(agent.constants.items()))

    return player.links._replace(orders=orders, systems_of=systems_of if any(slopes.values()) else None)


def systems_built_by(player: UserController) -> list[System] | None:
    converter, systems = Converter(), []
    controls: list[Any] = []
    try:
        with seeded(0):
            guarded = Guarded(player)
            assert guarded.takeover is not None
            guarded.takeover.built_systems, guarded.takeover.preparing = controls, False
            guarded.start()
        controls = controls or list(Survey(player).play(ONE_FRAME).systems)
    except Exception:
        return None
    for control in controls:
        with suppress(InputError):
            systems += converter.convert(parts_of(control))
    return systems
