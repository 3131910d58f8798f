"""Finds the arguments and attributes that a controller's terms come from, so that those are what a study tunes.

Tuning the terms themselves would write numbers over the code that reads them, and the chromosome would then do nothing.
"""

import ast
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.definition import MAX_NUMBER
from kessler_tuner.tasks.kessler.controllers.declarations import parameters_of
from kessler_tuner.tasks.kessler.controllers.gene_effects import NUDGE, Corner, slopes_of, traced, with_constants
from kessler_tuner.tasks.kessler.controllers.genes import (
    FORMS,
    MAX_GENES,
    Genes,
    GeneSettings,
    bounded,
    form_of,
    is_number,
    members,
    numbers_in,
    plain_data,
)
from kessler_tuner.tasks.kessler.controllers.literals import starting_literals, value_of
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import Tracer
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

REACH = 0.25  # Of its variable's range: how far a corner may move.
LEAST_SIZE = 0.1  # Of its start: how near to zero a corner may come.
OTHER_REACH = 0.5  # Of its start: how far a gene may move if it sets no term.


def found_genes(player: UserController) -> dict[str, GeneSettings]:
    """What a study file's [genes] would say of them."""
    if not player.taken or not player.path or not (start := traced(replace(player, taken={}))).calls:
        return {}
    found, terms, named = {}, set[int](), False
    for name, value, is_argument in candidates(player):
        if (tried := with_only(player, name, value, is_argument, start)) is None:
            continue
        slopes = {gene: slopes_of(tried, start.calls, gene) for gene in tried.bounds}
        if any(slopes.values()):
            [genes] = tried.genes
            bounds = bounds_of(name, genes.start, slopes, start)
            found[name] = GeneSettings(start=genes.start, bounds=bounds, form=genes.form)
            terms.update(call for each in slopes.values() for call, _ in each)
            named = named or is_argument or not is_number(genes.start)
    # An attribute such as a top speed may set a corner or two. That is no reason to leave all the other terms alone.
    return found if named or 2 * len(terms) >= len(start.calls) else {}


def candidates(player: UserController) -> Iterator[tuple[str, Any, bool]]:
    """Each argument and attribute that starts as numbers, its start, and whether it is an argument."""
    kind = getattr(player.file.module, player.class_name)
    literals = starting_literals(ast.parse(player.file.source), player.class_name)
    arguments = {each.name: player.arguments.get(each.name, each.default) for each in parameters_of(kind)}
    attributes = {name: value for name, value in vars(kind).items() if not name.startswith("__")}
    for name in dict.fromkeys([*arguments, *attributes, *literals]):
        for start in (arguments.get(name, attributes.get(name)), value_of(literals.get(name))):
            numbers = numbers_in(plain_data(start))
            if 0 < len(numbers) <= MAX_GENES and all(abs(each) <= MAX_NUMBER for each in numbers):
                yield name, start, name in arguments
                break


def with_only(player: UserController, name: str, value: Any, is_argument: bool, start: Tracer) -> UserController | None:
    """The controller with these genes, if they build the terms that it has now, and move those but not a universe."""
    plain = plain_data(value)
    numbers = {gene: number for gene, number, _ in bounded(name, plain, [-MAX_NUMBER, MAX_NUMBER])}
    bounds: dict[str, Any] = {gene: (number, number + (abs(number) or 1.0)) for gene, number in numbers.items()}
    arguments = {key: each for key, each in player.arguments.items() if key != name}
    bare = replace(player, taken={}, agent=Agent(player.class_name, (), constants=numbers), arguments=arguments)
    for form in dict.fromkeys([form_of(value), *FORMS]):
        tried = replace(bare, genes=(Genes(name, plain, form, is_argument),), bounds=bounds)
        if corners_of(traced(tried)) == corners_of(start):
            nudged = traced(with_constants(tried, {x: low + NUDGE * (high - low) for x, (low, high) in bounds.items()}))
            moves_universe = any(a != b for a, b in zip(universes_of(start), universes_of(nudged), strict=False))
            return tried if corners_of(nudged) != corners_of(start) and not moves_universe else None
    return None


def corners_of(tracer: Tracer) -> list[list[float]]:
    return [call.numbers for call in tracer.calls]


def universes_of(tracer: Tracer) -> list[list[float]]:
    return [variable.universe.tolist() for variable in tracer.calls_by_variable()]


def bounds_of(name: str, value: Any, slopes: dict[str, dict[Corner, float]], start: Tracer) -> Any:
    """Laid out as the value is. A whole number that sets no term may be a count or an index, so it stays."""
    if not is_number(value):
        inner = {key: bounds_of(f"{name}.{key}", each, slopes, start) for key, each in members(value)}
        return inner if isinstance(value, dict) else list(inner.values())
    down, up = -math.inf, math.inf
    for variable, calls in start.calls_by_variable().items():
        for (call, place), slope in slopes[name].items():
            if call in calls:
                corner = start.calls[call].numbers[place]
                moves = sorted((end - corner) / slope for end in room_for(corner, variable.universe))
                down, up = max(down, moves[0]), min(up, moves[1])
    if math.isinf(up):
        up = OTHER_REACH * abs(value) if slopes[name] or isinstance(value, float) else 0.0
        down = -up
    return [min(value, float(f"{value + down:.6g}")), max(value, float(f"{value + up:.6g}"))]


def room_for(corner: float, universe: Any) -> tuple[float, float]:
    """A corner keeps its sign, and goes no further outside its universe than it starts."""
    low, high = float(universe[0]), float(universe[-1])
    least = max(corner - REACH * (high - low), min(low, corner))
    most = min(corner + REACH * (high - low), max(high, corner))
    if corner > 0.0:
        return max(least, LEAST_SIZE * corner), most
    if corner < 0.0:
        return least, min(most, LEAST_SIZE * corner)
    return (0.0, 0.0) if low < 0.0 < high else (least, most)
