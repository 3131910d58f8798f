"""Declaring a sense: a function whose arguments name what it needs, and whose docstring says what it means."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from kessler_agent.fuzzy.steps import Function
from kessler_agent.game.world import NEVER

Kind = Literal["measure", "count", "flag"]  # Any number, a whole number, or a yes or no (-1, 0 or 1).
Phrases = str | Mapping[float, str]
"""A reading in plain words, or several phrases that each hold from a number upwards. In a phrase, {} stands for the
reading with its unit, {abs} for the same without its sign, and {number} for the bare number."""

ENDLESS = 9e5  # A reading above this reports what will never happen, or never run out.
MOST_WORK = 1_000_000


class Constants:
    """An agent's zones and constants. Built-in senses read these, at these values unless the policy has them."""

    aim_margin: float = 0.0  # radii by which a shot may be aimed off an asteroid's centre
    clearance: float = 4.0  # px within which a near miss counts as a hit
    dodge_speed: float = 120.0  # px/s of change with which room to move is measured
    dodge_turn: float = 0.0  # ° of the turn to the target that room to move allows for
    horizon: float = 3.0  # s ahead that room is measured
    threat: float = NEVER  # px within which asteroids limit the room


@dataclass(frozen=True)
class Sense:
    of_asteroid: bool
    unit: str
    meaning: str
    kind: Kind | None  # A built-in sense that gives none is a measure. A user's is told by its terms.
    arguments: tuple[str, ...]
    function: Callable[..., Any] | None = None  # None if it is known only from a saved outline.
    words: tuple[tuple[float, str], ...] = ()  # Each phrase after the least reading for which it holds, in order.
    work: int = 0  # Steps for each asteroid that it looks at, beyond what any reading takes.


def ship_sense(
    function: Any = None, /, *, unit: str = "", kind: Kind | None = None, words: Phrases = "", work: int = 0
) -> Callable[[Function], Function]:
    """Declare `sense(world, ship, ...)`, which gives one number for the ship."""
    return sense_decorator(function, False, unit, kind, words, work)


def asteroid_sense(
    function: Any = None, /, *, unit: str = "", kind: Kind | None = None, words: Phrases = "", work: int = 0
) -> Callable[[Function], Function]:
    """Declare `sense(world, ship, asteroid, ...)`, which gives a number for each asteroid."""
    return sense_decorator(function, True, unit, kind, words, work)


def sense_decorator(
    function: Any, of_asteroid: bool, unit: str, kind: Kind | None, words: Phrases, work: int
) -> Callable[[Function], Function]:
    phrases = phrases_of(words)
    if kind is not None and kind not in get_args(Kind):
        raise ValueError(f"kind is {kind!r}. Give one of: {', '.join(get_args(Kind))}")
    if not (isinstance(work, int) and 0 <= work <= MOST_WORK):
        raise ValueError(f"work is {work!r}. Give a whole number of steps from 0 to {MOST_WORK:,}")

    def declare(function: Function) -> Function:
        vars(function)["declares"] = Sense(
            of_asteroid, str(unit), meaning_of(function), kind, arguments_of(function), function, phrases, work
        )
        return function

    return declare if function is None else declare(function)


def phrases_of(words: Phrases) -> tuple[tuple[float, str], ...]:
    phrases = words if isinstance(words, Mapping) else {0.0: words}
    if not all(isinstance(x, int | float) and math.isfinite(x) and isinstance(y, str) for x, y in phrases.items()):
        raise TypeError('words is a phrase such as "it is {} away", or a dict such as {0: "it is off", 1: "it is on"}')
    return tuple(sorted((float(least), phrase) for least, phrase in phrases.items() if phrase))


def arguments_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the arguments that it must be given."""
    if not inspect.isfunction(function):
        raise TypeError("A sense or a policy is a plain function. Remove any other decorator, such as @njit")
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty]
    if any(each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in needed):
        raise TypeError(f"{function.__name__} has a * among its arguments. Name each one plainly")
    return tuple(each.name for each in needed)


def meaning_of(function: Callable[..., Any]) -> str:
    return " ".join(inspect.cleandoc(function.__doc__ or "").partition("\n\n")[0].split()).rstrip(".")


def declared_in(names: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The declarations of one kind among a module's names."""
    declared = {name: getattr(each, "declares", None) for name, each in names.items() if callable(each)}
    return {name: each for name, each in declared.items() if isinstance(each, kind)}


def senses_in(names: Mapping[str, Any]) -> dict[str, Sense]:
    return declared_in(names, Sense)
