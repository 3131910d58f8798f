"""What has no effect in a study's games stays where it was, and what is wrong with a controller is said first."""

import json
import sys
from pathlib import Path

import pytest

from kessler_agent.files.agents import check_agent
from kessler_spaces.files import SpaceSettings
from kessler_spaces.screening import unused_parameters
from kessler_spaces.space import Space
from kessler_tuner import InputError, tune
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.tasks.kessler.players import load_player

COURSEWORK = Path(__file__).parents[1] / "fixtures" / "coursework"
TINY = {"population": 4, "trials": 4, "validation_games": 2, "test_games": 2}


def test_a_parameter_that_matters_only_with_others_or_rarely_is_not_called_unused():
    agent = check_agent({"constants": dict.fromkeys(["gate", "behind", "both", "together", "rare", "idle"], 0.4)})
    space = Space(agent, SpaceSettings(bounds={"constants.*": [0.0, 1.0]}))

    def outcome(x, case):
        return x["gate"] > 0.5 and x["behind"], min(x["both"], x["together"]) > 0.5, case == 9 and x["rare"]

    rounds = [lambda agents, case=case: [outcome(x.constants, case) for x in agents] for case in range(14)]
    assert unused_parameters(space, rounds, seed=0) == ["constants.idle"]


def test_bounds_move_a_held_term_but_not_a_held_gene():
    bounds = {"constants.gene": [0.0, 1.0], "favorability.distance.close": [200.0, 300.0]}
    agent = check_agent({"constants": {"gene": 0.5}, "systems": {}})
    paper = load_player("paper")
    agent = type(agent)("both", paper.systems, constants=agent.constants)
    space = Space(agent, SpaceSettings(bounds=bounds), held=["constants", "favorability"])
    assert [each.name for each in space.parameters] == ["favorability.distance.close"]


def unused_in(**table):
    with Workers(1) as workers:
        task = open_task(read_study(table | TINY, {}), workers)
        return task.unused(task.space(()))


def games(folder, mines):
    ships = [{"position": [500, 400], "mines_remaining": mines}]
    scenarios = [{"num_asteroids": 30, "seed": n, "time_limit": 1.5, "ship_states": ships} for n in range(4)]
    (folder / "games.json").write_text(json.dumps(scenarios), encoding="utf-8")
    return str(folder / "games.json")


def test_our_agents_mines_and_duels_stay_in_solo_games_without_mines():
    unused = unused_in(agent="champion")
    assert {"mine.harvest.rich", "ram.stake.low", "mine.patience.long"} <= set(unused)
    assert "priority.delay.short" not in unused


@pytest.mark.parametrize(
    ("name", "mines", "is_held"), [("mines_blind", 0, True), ("mines_blind", 3, False), ("unused_system", 3, True)]
)
def test_a_controllers_mine_system_moves_only_if_it_lays_mines(name, mines, is_held, tmp_path):
    unused = unused_in(agent=COURSEWORK / f"{name}.py", scenarios=games(tmp_path, mines))
    assert ("mine.gap.clear" in unused) == is_held
    assert "turn.error.left" not in unused


def test_a_gene_that_is_never_read_stays_and_is_named(tmp_path, caplog):
    source = "class Gun:\n    tunable = {'genes': (1, 9, 1)}\n    genes = [5, 5]\n"
    source += "    def actions(self, ship, game):\n        return 0, 0, game.frame % self.genes[0] == 0\n"
    (tmp_path / "gun.py").write_text(source, encoding="utf-8")
    result = tune({"agent": tmp_path / "gun.py", "scenarios": games(tmp_path, 0), **TINY}, tmp_path / "run", jobs=1)
    assert "no effect in this study: constants.genes.1." in caplog.text
    assert [each for each in result.trials().columns if "genes" in each] == ["constants.genes.0"]


def test_a_swallowed_error_is_named_before_any_search(tmp_path, caplog):
    with pytest.raises(InputError, match="No parameter has any effect"):
        tune({"agent": COURSEWORK / "swallowed_error.py", "scenarios": games(tmp_path, 0)}, tmp_path / "run", jobs=1)
    assert "swallowed_error.py, line 33: ValueError: Unexpected input: eror" in caplog.text
    assert "except around swallowed_error.py, line 46" in caplog.text and not (tmp_path / "run" / "trials.csv").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("random_terms", "line 42: It draws its terms at random.*fixed numbers"),
        ("trains_when_built", "line 48: It starts a game or a training run as it is built. Move that out of __init__"),
        pytest.param(
            "needs_312",
            "line 7: .*SyntaxError.*This is Python 3.1.*a later one",
            marks=pytest.mark.skipif(sys.version_info >= (3, 12), reason="It is valid here."),
        ),
    ],
)
def test_a_refusal_has_the_line_and_a_remedy(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tune(COURSEWORK / f"{name}.py", tmp_path, jobs=1)


def test_a_universe_of_one_point_is_named_with_its_line(caplog):
    load_player(COURSEWORK / "one_point_universe.py")
    assert "line 39" in caplog.text and '"gap" has only one point' in caplog.text
