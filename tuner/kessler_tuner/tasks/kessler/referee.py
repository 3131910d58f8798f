"""kesslergame as the referee: the exported agents play a few of the test games there, and must score as they did."""

import numpy as np

from kessler_agent.errors import plural
from kessler_tuner.study.samples import Sample

COMPARED = ("hits", "accuracy", "deaths", "margin", "time_to_clear")
FEWEST, MOST = 2, 4  # Games, besides one for each further part.
TEST_GAMES_A_REFEREED_ONE = 500
MOST_REPLAYED = 100  # Test games that are played in kesslergame, if the simulator's do not stand.


def refereed_games(test: Sample) -> Sample:
    """The first game of each part, and others spread over the test."""
    count = min(max(test.size // TEST_GAMES_A_REFEREED_ONE, FEWEST), MOST)
    spread = np.linspace(0, test.size - 1, count).round().astype(int)
    _, firsts = np.unique(test.parts, return_index=True)
    return test.where(np.isin(np.arange(test.size), [*spread, *firsts]))


def first_difference(tested: Sample, exported: Sample) -> str:
    """In words, or nothing. The samples are of the same agents and games."""
    for name in COMPARED:
        ours, theirs = tested.figures[name], exported.figures[name]
        for row, game in np.argwhere(~np.isclose(ours, theirs, rtol=1e-9)):
            source, label = tested.cases[game].scenario.source, name.replace("_", " ")
            return f"in {source}, the {label} came to {theirs[row, game]:.4g} there and {ours[row, game]:.4g} here"
    return ""


def agreement_note(games: int) -> str:
    return f"The export played {plural(games, 'test game')} in kesslergame too, and scored the same."


def difference_note(difference: str) -> str:
    return f"The test is the export's games in kesslergame alone, as it played otherwise than in tuning: {difference}."
