"""The parameters that a study's games never exercise."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_spaces.screening import unused_parameters
from kessler_spaces.space import Space
from kessler_tuner.study.cases import Draw
from kessler_tuner.tasks.kessler.engines.matches import SCORE, Scores

SHORT_ROUNDS = (4.0, 12.0)  # s of one game. Most parameters show an effect in these, which cost little.
ROUNDS = 12  # Of whole games.
SHARE = 0.01  # Of the search's games, which each of two trials plays over those rounds.
MOST_GAMES = 16  # In a round.
FIGURES = [name for name in SCORE.names or () if name not in ("work", "decide_seconds")]

Play = Callable[[Sequence[Agent], Draw, float], Scores]  # The last argument cuts the games short.


def unused_in_games(space: Space, play: Play, search_games: int, scenarios: int, seed: int) -> list[str]:
    """`scenarios` is how many fixed ones there are. Each gets about three chances, as only one may have mines."""
    most, least = min(round(SHARE * search_games / ROUNDS), MOST_GAMES), max(1, math.ceil(3 * scenarios / ROUNDS))
    sizes = [(1, seconds) for seconds in SHORT_ROUNDS]
    sizes += [(max(least, min(2**n, most)), math.inf) for n in range(ROUNDS)]  # The first have the most to bisect.
    ended_well = []

    def outcomes(draw: Draw, seconds: float, agents: Sequence[Agent]) -> list[object]:
        table = play(agents, draw, seconds).table
        ended_well.append(not table["failed"].all())
        return list(table[FIGURES].tolist())

    rounds = (partial(outcomes, Draw("search", n, size), seconds) for n, (size, seconds) in enumerate(sizes))
    unused = unused_parameters(space, rounds, seed)
    if not any(ended_well):  # The search will say why.
        return []
    prefixes = tuple(f"{name}." for name in unused)
    if all(f"{each.name}.".startswith(prefixes) for each in space.parameters):
        raise InputError(
            "No parameter has any effect on the study's games, so there is nothing to tune. See that the agent acts "
            "on its outputs and genes, and that the scenarios call for them."
        )
    return unused
