"""Declaring a policy: a function that returns the ship's action, with its systems, settings, memory and words."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from kessler_agent.fuzzy.steps import Function
from kessler_agent.senses.declaration import Phrases, arguments_of, meaning_of, phrases_of

MAX_MEMORY = 100_000  # Numbers in a policy's memory.

MemoryValue = bool | int | float | tuple[float, ...]


class Setting(NamedTuple):
    """A constant or a zone: its bounds, and the value that it has unless the agent file gives one."""

    low: float
    high: float
    default: float
    unit: str = ""
    meaning: str = ""


@dataclass(frozen=True)
class Role:
    """How a policy reads one of its systems."""

    meaning: str = ""
    unit: str = ""
    limit: float | None = None  # Of an amount: the most, either way, that the ship can do.
    choice: bool = False  # Whether it says yes or no.
    yes_above: float | None = None  # Of a choice. Otherwise it is the middle of the output's range.
    words: tuple[str, ...] = ()  # What the ship does on a yes and on a no; or on an amount above, below and near 0.
    optional: bool = False
    outcomes: Phrases = ""  # A sentence for each number that the policy may `report` of acting on its answer.

    def __post_init__(self) -> None:
        phrases_of(self.outcomes)  # A mistake is then reported at the line that makes it.

    def threshold(self, low: float, high: float) -> float:
        return (low + high) / 2.0 if self.yes_above is None else self.yes_above


class Mode(NamedTuple):
    """A state of a policy, with words for whatever it does in that state without asking the rules."""

    name: str
    picks: str = ""  # Which asteroid it takes, such as "the closest".
    because: str = ""  # Why it takes that one.
    fires: str = ""
    thrusts: str = ""
    overrules: tuple[str, ...] = ()  # Systems that it asks but does not obey, and which therefore give no reason.
    rams: bool = False  # Whether it means to hit the other ship.


@dataclass(frozen=True)
class Policy:
    meaning: str
    systems: dict[str, Role]
    constants: dict[str, Setting]
    zones: dict[str, Setting]  # Radii round the ship, each inside the next.
    modes: tuple[Mode, ...]
    arguments: tuple[str, ...]
    memory: dict[str, MemoryValue] = field(default_factory=dict)  # As each game begins.
    notes_own_shots: bool = True  # Otherwise the forecast takes the ship's bullets and mines for a rival's.
    function: Callable[..., Any] | None = None  # None if it is known only from a saved outline.


def policy(
    *,
    systems: Sequence[str] | Mapping[str, Role],
    constants: Mapping[str, Sequence[Any]] | None = None,
    zones: Mapping[str, Sequence[Any]] | None = None,
    memory: Mapping[str, Any] | None = None,
    modes: Sequence[str | Mode] = (),
    notes_own_shots: bool = True,
) -> Callable[[Function], Function]:
    """Declare `policy(world, ship, ...)`, which returns thrust, turn_rate, fire and mine in each frame."""
    names = [systems] if isinstance(systems, str) else systems
    roles = dict(systems) if isinstance(systems, Mapping) else dict.fromkeys(names, Role())
    if not all(isinstance(role, Role) for role in roles.values()):
        raise TypeError("systems is a list of names, or a dict with a Role for each name")
    constant_settings, zone_settings = settings_of(constants), settings_of(zones)
    if both := constant_settings.keys() & zone_settings.keys():
        raise ValueError(f"{min(both)} is both a zone and a constant. Rename one")
    if any(inner.default > outer.default for inner, outer in pairwise(zone_settings.values())):
        raise ValueError("Each zone lies inside the next. List the smallest first")
    remembered = {name: first_value(name, value) for name, value in (memory or {}).items()}
    named_modes = tuple(Mode(each) if isinstance(each, str) else each for each in modes)

    def declare(function: Function) -> Function:
        vars(function)["declares"] = Policy(
            meaning=meaning_of(function),
            systems=roles,
            constants=constant_settings,
            zones=zone_settings,
            modes=named_modes,
            arguments=arguments_of(function),
            memory=remembered,
            notes_own_shots=notes_own_shots,
            function=function,
        )
        return function

    return declare


def settings_of(given: Mapping[str, Sequence[Any]] | None) -> dict[str, Setting]:
    settings = {}
    for name, values in (given or {}).items():
        try:
            low, high, default, unit, meaning = Setting(*values)
            usable = name.isidentifier() and -math.inf < low <= default <= high < math.inf and low < high
        except TypeError:
            usable = False
        if not usable:
            raise ValueError(f"Give {name} as Setting(low, high, default, unit), with the default between the bounds")
        settings[name] = Setting(float(low), float(high), float(default), str(unit), str(meaning))
    return settings


def first_value(name: str, value: Any) -> MemoryValue:
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    numbers = isinstance(value, list | tuple) and all(isinstance(each, int | float) for each in value)
    if not numbers or len(value) > MAX_MEMORY:
        raise TypeError(
            f"Give {name} in memory a first value: a 64-bit number, True, False or up to {MAX_MEMORY:,} numbers"
        )
    return tuple(map(float, value))
