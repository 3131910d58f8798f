"""What a study can score, trade off or constrain."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kessler_agent.errors import InputError

SCORE = "score"  # The objective: the sum of each measure times its weight and its sign.
UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Measure:
    """A number that a task gives for each case."""

    direction: Literal["maximize", "minimize"]
    unit: str = ""  # "share" runs from 0 to 1, and is shown as a percentage.
    limits: tuple[float, float] = UNLIMITED  # No case lies beyond them, and so no interval does.
    step: float = 0.0  # How far one unusual case may move it. At 0, the range of the cases at hand stands for that.
    label: str = ""  # What results call it, if not by its name.
    exact: bool = False  # Whether it is a property of the agent, and so the same in every case.
    timed: bool = False  # Whether it is read off a clock. Then it would not repeat, so the search never uses it.

    def __post_init__(self) -> None:
        if self.direction not in ("maximize", "minimize"):
            raise InputError(f'A measure\'s direction is "maximize" or "minimize", and not {self.direction!r}.')
        if None in self.limits or not self.limits[0] < self.limits[1]:
            raise InputError(f"A measure's limits cannot be {self.limits}. Give them like (0, 1) or (0, math.inf).")

    @property
    def sign(self) -> int:
        return 1 if self.direction == "maximize" else -1


def scale_of(unit: str) -> float:
    """Shares are shown as percentages."""
    return 100.0 if unit == "share" else 1.0


class Measures(dict[str, Measure]):
    """By name. A name may have a part in front, as in "duels.margin"."""

    def __missing__(self, name: str) -> Measure:
        if "." not in name:
            raise KeyError(name)
        return self[name.rpartition(".")[2]]

    def name_of(self, measure: str) -> str:
        part, _, name = measure.rpartition(".")
        label = self[name].label or name.replace("_", " ")
        return f"{part}: {label}" if part else label


def weighted_in(objectives: Iterable[Mapping[str, float]]) -> list[str]:
    """The measures that count towards a score with these parts."""
    return list(dict.fromkeys(name for part in objectives for name, weight in part.items() if weight))


OF_EVERY_TASK = {
    SCORE: Measure("maximize", "points"),
    "rules": Measure("minimize", "count", (0.0, math.inf), exact=True),
    "conditions": Measure("minimize", "count", (0.0, math.inf), exact=True),
}


class Constraint(NamedTuple):
    measure: str
    sign: int  # 1 for "at least", and -1 for "at most".
    limit: float
    timed: bool = False  # As its measure is.

    def __str__(self) -> str:
        return f"{self.measure} {'>=' if self.sign > 0 else '<='} {self.limit:g}"

    def violation(self, value: float) -> float:
        """By what share of the limit a value misses it; 0 if it meets it."""
        miss = self.sign * (self.limit - value) / (abs(self.limit) or 1.0)
        return 0.0 if miss < 1e-12 else miss  # A mean of equal values may be off in its last digit.


def parse_constraint(text: str) -> Constraint:
    found = re.fullmatch(r"\s*(\S.*?)\s*([<>])=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*", text)
    if not found:
        raise InputError(f'"{text}" is not a constraint. Write one like "rules <= 8" or "accuracy >= 0.95".')
    return Constraint(found[1], 1 if found[2] == ">" else -1, float(found[3]))
