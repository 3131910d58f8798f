"""A fuzzy system as plain, immutable data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Union

Corners = tuple[float, ...]
"""A triangle (3 points) or a trapezoid (4). A first point of -inf, or a last of inf, makes that side a shoulder."""


def trapezoid(corners: Corners) -> tuple[float, float, float, float]:
    """The left foot, the two ends of the top, and the right foot."""
    return corners[0], corners[1], corners[-2], corners[-1]


@dataclass(frozen=True)
class Curve:
    """Any other term: one of `terms.SHAPES`, with its numbers. Those of "points" are x1, y1, x2, y2, ..."""

    shape: str
    numbers: tuple[float, ...]
    height: float = 1.0


Term = Corners | Curve


@dataclass(frozen=True)
class Input:
    name: str
    low: float
    high: float
    terms: dict[str, Term]
    clamp: bool = True  # A value outside the range counts as the nearest end.
    universe: tuple[float, ...] = ()  # If given, its terms count only at these points, joined by straight lines.
    words: bool = False  # Its values are the names of its terms. They count as 1, 2, 3 and so on, and any other as 0.
    missing: float | None = None  # What an empty cell of a table counts as.


def word_input(name: str, words: Sequence[str]) -> Input:
    terms: dict[str, Term] = {word: (code - 1.0, float(code), code + 1.0) for code, word in enumerate(words, 1)}
    return Input(name, 0.0, float(len(words)), terms, words=True)


@dataclass(frozen=True)
class Linear:
    """A first-order TSK consequent: the constant plus each named input times its slope."""

    constant: float
    slopes: dict[str, float]


Consequent = Term | float | Linear
"""A term in a Mamdani system; a constant or a linear function in a TSK one."""


@dataclass(frozen=True)
class Output:
    low: float
    high: float
    terms: dict[str, Consequent]
    default: float  # The value when no rule fires.
    clamp: bool = False
    universe: tuple[float, ...] = ()
    baseline: float | None = None  # Of a scorecard: what its rules add their points to. It is the default too.


@dataclass(frozen=True)
class Is:
    variable: str
    term: str


Antecedent = Union[Is, "Not", "Hedged", "And", "Or"]
Hedge = str | float
"""One of `operators.HEDGES`, or a power."""


@dataclass(frozen=True)
class Not:
    part: Antecedent


@dataclass(frozen=True)
class Hedged:
    hedge: Hedge
    part: Antecedent  # A single condition, which may itself be hedged or negated.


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
    elif isinstance(antecedent, Not | Hedged):
        yield from conditions(antecedent.part)
    else:
        for part in antecedent.parts:
            yield from conditions(part)


def has_hedge(antecedent: Antecedent) -> bool:
    """Whether it has any hedge but NOT."""
    if isinstance(antecedent, And | Or):
        return any(map(has_hedge, antecedent.parts))
    return has_hedge(antecedent.part) if isinstance(antecedent, Not) else isinstance(antecedent, Hedged)


def hedged(hedges: Sequence[Hedge], antecedent: Antecedent) -> Antecedent:
    """The antecedent under these hedges, of which the last acts first. "not" may be among them."""
    for hedge in reversed(hedges):
        antecedent = Not(antecedent) if hedge == "not" else Hedged(hedge, antecedent)
    return antecedent


def unhedged(antecedent: Antecedent) -> tuple[tuple[Hedge, ...], "Is | And | Or"]:
    """The reverse of `hedged`."""
    hedges: list[Hedge] = []
    while isinstance(antecedent, Not | Hedged):
        hedges.append("not" if isinstance(antecedent, Not) else antecedent.hedge)
        antecedent = antecedent.part
    return tuple(hedges), antecedent


@dataclass(frozen=True)
class Rule:
    antecedent: Antecedent
    consequent: str  # A term of the system's output.
    weight: float = 1.0
    hedges: tuple[Hedge, ...] = ()  # Of the conclusion, as they are read: the last acts first.


@dataclass(frozen=True)
class System:
    """Rules with one output, which bears the system's name. An input named after an earlier system is its output."""

    name: str
    inference: Literal["tsk", "mamdani"]
    inputs: tuple[Input, ...]
    output: Output
    rules: tuple[Rule, ...]
    conjunction: str = "min"  # Each of these has its choices in `definition.CHOICES`.
    disjunction: str = "max"
    implication: str = "min"  # Mamdani only.
    aggregation: str = "sum"  # In TSK, it merges the rules of each consequent: "max" counts only the strongest.
    centroid: str = "exact"  # Where any defuzzifier looks at a Mamdani outline. "points" samples both ends.
    samples: int = 101
    defuzzifier: str = "centroid"  # In TSK, that is the weighted average.
    hedging: str = "term"  # What a conclusion's hedges act on, or else "strength", as they always do in TSK.
    threshold: float = 0.0  # A rule that is weaker than this does not fire.


def with_feeders(systems: tuple[System, ...], name: str) -> tuple[System, ...]:
    """The named system, after every earlier system whose output reaches it."""
    wanted = {name}
    chain: list[System] = []
    for system in reversed(systems):
        if system.name in wanted:
            chain.append(system)
            wanted.update(variable.name for variable in system.inputs)
    return tuple(reversed(chain))
