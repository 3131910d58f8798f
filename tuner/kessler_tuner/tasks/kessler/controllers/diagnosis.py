"""Says what is wrong with a controller that runs, but that a study could not tune as its author expects."""

import linecache
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

from kessler_agent.errors import InputError
from kessler_tuner.runtime.runner import Result
from kessler_tuner.runtime.snapshots import is_own
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

HARMLESS = (StopIteration, GeneratorExit, ImportError)
MOST_NAMED = 3  # Errors.
DRAW = re.compile(r"^[^#]*(random|rng|uniform|randint)\w*(\.\w+)*\(", re.IGNORECASE)


class LineTracer:
    """Notes which lines of a controller's own code run, and what is raised in them."""

    def __init__(self, player: UserController) -> None:
        self.folders = tuple(player.folders)
        self.lines: dict[tuple[str, int], None] = {}
        self.errors: dict[BaseException, list[tuple[str, int]]] = {}  # The lines that each passed, innermost first.

    def __call__(self, function: Callable[[], Result]) -> Result:
        before = sys.gettrace()
        sys.settrace(self.see)
        try:
            return function()
        finally:
            sys.settrace(before)

    def see(self, frame: FrameType, event: str, argument: Any) -> Any:
        place = frame.f_code.co_filename, frame.f_lineno
        if event == "call":
            return self.see if is_own(frame.f_globals, self.folders) else None
        self.lines[place] = None
        if event == "exception" and not isinstance(argument[1], HARMLESS):
            self.errors.setdefault(argument[1], []).append(place)
        return self.see


def swallowed_errors(player: UserController) -> list[str]:
    """A sentence for each error that it catches itself in a moment's play, the commonest first."""
    tracer = LineTracer(player)
    fatal = Survey(player, tracer=tracer).play().error
    counts = Counter[tuple[Any, ...]]()
    first: dict[tuple[Any, ...], BaseException] = {}
    for error, places in tracer.errors.items():
        if not fatal or error not in (fatal, fatal.__context__):
            counts[key := (type(error), places[0], places[-1])] += 1
            first.setdefault(key, error)
    sentences = []
    for (kind, raised, caught), _ in counts.most_common(MOST_NAMED):
        problem = f"{kind.__name__}: {first[kind, raised, caught]}".rstrip(".: ")
        around = "that line" if caught == raised else place_name(caught)
        sentences.append(
            f"{place_name(raised)}: {problem}. This happens in play, and the except around {around} hides it. "
            "Unless you meant that, mend the error before you tune."
        )
    return sentences


def refuse_random_terms(player: UserController) -> None:
    """Tuned terms would never find their place in a controller that makes other terms in each game."""
    tracer = LineTracer(player)
    surveys = [Survey(player, afresh=True, tracer=tracer, seed=seed) for seed in (0, 1)]
    if surveys[0].different_systems.keys() != surveys[1].different_systems.keys():
        draws = (place for place in tracer.lines if DRAW.match(linecache.getline(*place)))
        fix = "Write fixed numbers there. To tune those as genes, make them the default of an argument of __init__."
        raise InputError(
            f"It draws its terms at random, so they differ in every game. {fix}",
            next(map(place_name, draws), player.name),
        )


def place_name(place: tuple[str, int]) -> str:
    return f"{Path(place[0]).name}, line {place[1]}"
