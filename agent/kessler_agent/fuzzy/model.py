"""A fuzzy system as plain, immutable data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Union

Corners = tuple[float, ...]
"""A triangle (3 points) or a trapezoid (4). A first point of -inf, or a last of inf, makes that side a shoulder."""


def trapezoid(corners: Corners) -> tuple[float, float, float, float]:
    """The left foot, the two ends of the top, and the right foot."""
    return corners[0], corners[1], corners[-2], corners[-1]


@dataclass(frozen=True)
class Input:
    name: str
    low: float
    high: float
    terms: dict[str, Corners]
    clamp: bool = True  # A value outside the range counts as the nearest end.


@dataclass(frozen=True)
class Linear:
    """A first-order TSK consequent: the constant plus each named input times its slope."""

    constant: float
    slopes: dict[str, float]


Consequent = Corners | float | Linear
"""Corners in a Mamdani system; a constant or a linear function in a TSK one."""


@dataclass(frozen=True)
class Output:
    low: float
    high: float
    terms: dict[str, Consequent]
    default: float  # The value when no rule fires.
    clamp: bool = False


@dataclass(frozen=True)
class Is:
    variable: str
    term: str


Antecedent = Union[Is, "Not", "And", "Or"]


@dataclass(frozen=True)
class Not:
    part: Antecedent


@dataclass(frozen=True)
class And:
    parts: tuple[Antecedent, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Antecedent, ...]


def conditions(antecedent: Antecedent) -> Iterator[Is]:
    """Every "variable IS term" of an antecedent, from left to right."""
    if isinstance(antecedent, Is):
        yield antecedent
    elif isinstance(antecedent, Not):
        yield from conditions(antecedent.part)
    else:
        for part in antecedent.parts:
            yield from conditions(part)


@dataclass(frozen=True)
class Rule:
    antecedent: Antecedent
    consequent: str  # A term of the system's output.
    weight: float = 1.0


@dataclass(frozen=True)
class System:
    """Rules with one output, which bears the system's name. An input named after an earlier system is its output."""

    name: str
    inference: Literal["tsk", "mamdani"]
    inputs: tuple[Input, ...]
    output: Output
    rules: tuple[Rule, ...]
    conjunction: Literal["min", "product"] = "min"
    disjunction: Literal["max", "probor"] = "max"
    implication: Literal["min", "product"] = "min"  # Mamdani only.
    aggregation: Literal["max", "sum"] = "sum"  # In TSK, "max" counts only the strongest rule of each consequent.
    centroid: Literal["exact", "points", "midpoints"] = "exact"  # "points" samples both ends of the range.
    samples: int = 101


def with_feeders(systems: tuple[System, ...], name: str) -> tuple[System, ...]:
    """The named system, after every earlier system whose output reaches it."""
    wanted = {name}
    chain: list[System] = []
    for system in reversed(systems):
        if system.name in wanted:
            chain.append(system)
            wanted.update(variable.name for variable in system.inputs)
    return tuple(reversed(chain))
