"""What a study can score, trade off or constrain."""

import math
import re
from typing import NamedTuple

from kessler_agent.errors import InputError


class Measure(NamedTuple):
    sign: int  # 1 if more is better, and -1 if less is.
    unit: str
    limits: tuple[float, float] = (0.0, math.inf)
    step: float = 0.0  # How far one unusual case may move it. At 0, the range of the cases at hand stands for that.


SCORE = "score"  # The objective: the sum of each measure times its weight and its sign.
FRAME_MS = "frame_ms"  # Timed rather than counted, so it is never part of the search.

ANY = (-math.inf, math.inf)
SHARE = Measure(1, "share", (0.0, 1.0))
YES_OR_NO = SHARE._replace(step=1.0)
OF_RULES = {"rules": Measure(-1, "rules"), "conditions": Measure(-1, "conditions")}
WEAPONS = ("bullet", "mine", "ramming")
CAUSES = ("asteroid", "own_mine", "rival_mine", "ship")
OF_CAUSES = {  # Where a game's hits and deaths came from.
    **{f"hits_by_{weapon}": Measure(1, "hits") for weapon in WEAPONS},
    **{f"deaths_by_{cause}": Measure(-1, "deaths", step=1.0) for cause in CAUSES},
    "rival_deaths": Measure(1, "deaths", step=1.0),
    "mines_laid": Measure(1, "a game", step=1.0),
}
OF_GAMES = {
    "hits": Measure(1, "hits"),
    "accuracy": SHARE,
    "deaths": Measure(-1, "deaths", step=1.0),
    "time_to_clear": Measure(-1, "s"),
    "cleared": YES_OR_NO,
    "survival": YES_OR_NO,
    "hit_share": SHARE,
    "wins": YES_OR_NO,
    "margin": Measure(1, "hits", ANY),
    "margin_share": Measure(1, "share", (-1.0, 1.0)),
    "execution_time": Measure(-1, "steps a frame"),
    **OF_CAUSES,
    **OF_RULES,
}
OF_COSTS = {"cost": Measure(-1, "", ANY), **OF_RULES}
MEASURES = {
    SCORE: Measure(1, "", ANY),
    **OF_GAMES,
    **OF_COSTS,
    "error": Measure(-1, "% of range"),
    FRAME_MS: Measure(-1, "ms a frame"),
}


def measure_of(name: str) -> Measure:
    """A name may have a part in front, as in "duels.margin"."""
    return MEASURES[name.rpartition(".")[2]]


class Constraint(NamedTuple):
    measure: str
    sign: int  # 1 for "at least", and -1 for "at most".
    limit: float

    def __str__(self) -> str:
        return f"{self.measure} {'>=' if self.sign > 0 else '<='} {self.limit:g}"

    def shortfall(self, value: float) -> float:
        """By what share of the limit a value misses it; 0 if it meets it."""
        miss = self.sign * (self.limit - value) / (abs(self.limit) or 1.0)
        return 0.0 if miss < 1e-12 else miss  # A mean of equal values may be off in its last digit.


def parse_constraint(text: str) -> Constraint:
    found = re.fullmatch(r"\s*(\S.*?)\s*([<>])=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*", text)
    if not found:
        raise InputError(f'"{text}" is not a constraint. Write one like "accuracy >= 0.95" or "deaths <= 0.5".')
    return Constraint(found[1], 1 if found[2] == ">" else -1, float(found[3]))
