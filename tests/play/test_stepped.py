"""Python controllers in the simulator, against kesslergame."""

import random
from pathlib import Path

import pytest

from kessler_tuner.tasks.kessler.engines.games import Engine, Match, choose_engine, play_games
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

COUNTS = ["hits", "bullets_hit", "shots", "deaths", "lives", "frames", "rival_hits", "frames_alive", "possible_hits"]
COURSE = Path(__file__).parents[2] / "docs" / "examples" / "course.py"
SEEN = []


class Reckless:
    """Flies at random into things, lays mines, and notes all that it is shown."""

    def actions(self, ship, game):
        SEEN.append([self.ship_id, dict(ship), dict(game), game.dict, list(ship.compact)])
        return random.uniform(0, 480), random.uniform(-90, 180), random.random() < 0.2, random.random() < 0.03


@pytest.mark.parametrize("game", [("dense-duel", 3), ("scarce-duel", 1), ("walls", 2)])
def test_a_controller_is_shown_the_same_states_and_draws_the_same_numbers(game):
    match, runs = Match(FAMILIES[game[0]](game[1]).lasting(7.0)), []
    for engine in ("kessler", "fast"):
        scores = play_games([load_player(Reckless)], [match], Engine(engine))
        assert not scores.errors and scores.table["hits"] > 0
        runs.append([scores.table[COUNTS].tolist(), *SEEN])
        SEEN.clear()
    for real, simulated in zip(*runs, strict=True):
        assert simulated == real
    assert [type(x) for x in runs[1][-1][-1]] == [type(x) for x in runs[0][-1][-1]]


def test_a_python_controller_and_a_compiled_agent_meet_in_the_simulator():
    course, paper, duel = load_player(COURSE), load_player("paper"), FAMILIES["field-duel"](1).lasting(5.0)
    for player, rival in ((course, paper), (paper, course)):
        matches = [Match(duel, rival, side) for side in (0, 1)]
        assert choose_engine(Engine(), [player], matches).name == "fast"
        real, fast = (play_games([player], matches, Engine(name)).table for name in ("kessler", "fast"))
        assert fast[[*COUNTS, "work"]].tolist() == real[[*COUNTS, "work"]].tolist() and fast["hits"].all()
