import logging
import math
import random
import time
from dataclasses import replace
from pathlib import Path

import pytest

from kessler_agent.controller import FuzzyController
from kessler_agent.errors import InputError
from kessler_tuner import evaluate
from kessler_tuner.tasks.kessler import game_files
from kessler_tuner.tasks.kessler.engines import games, real
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, choose_engine, matches_for, play_games
from kessler_tuner.tasks.kessler.game_files import source_class
from kessler_tuner.tasks.kessler.players import load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.files import read_scenarios

OUTSIDE = Path(__file__).parents[3] / "shared" / "scenarios"
SAME = ["hits", "bullets_hit", "shots", "deaths", "lives", "frames", "rival_hits", "cleared", "work", "frames_alive"]
FIELD = Match(FAMILIES["field"](0))


def assert_engines_agree(agent, matches, engine):
    fast, other = (play_games([load_agent(agent)], matches, each) for each in (Engine(), engine))
    assert other.errors == {}
    assert fast.table[SAME].tolist() == other.table[SAME].tolist()
    assert fast.table["shots"].sum() > 0


@pytest.mark.parametrize("agent", ["paper", "paper-mamdani", "marksman", "champion"])
def test_whole_games_of_every_family_equal_kesslergames(agent):
    scenarios = [draw(7).lasting(12.0) for draw in FAMILIES.values()]
    assert_engines_agree(
        agent, [matches_for([each], load_agent("marksman"))[-1] for each in scenarios], Engine("kessler")
    )


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="the competition scenarios are not beside the checkout")
@pytest.mark.parametrize("name", ["xfc2021", "xfc2021_alternate", "xfc2024"])
def test_whole_games_of_the_competitions_equal_kesslergames(name):
    scenarios = [each.lasting(8.0) for each in read_scenarios(OUTSIDE / f"{name}.json", 0)[::3]]
    assert_engines_agree("champion", matches_for(scenarios, None), Engine("kessler"))


@pytest.mark.parametrize("agent", ["paper-mamdani", "champion"])
def test_plain_python_decides_as_the_compiled_code_does(agent):
    scenarios = [FAMILIES[name](3).lasting(8.0) for name in ("field", "dense-duel", "scarce-duel")]
    assert_engines_agree(agent, matches_for(scenarios, None), Engine("kessler", compiled=False))


def test_a_game_does_not_depend_on_the_games_before_it():
    agent, matches = load_agent("champion"), matches_for([FAMILIES["mixed-duel"](n) for n in range(12)], None)
    forwards, backwards = (play_games([agent], order, Engine()).table[0] for order in (matches, matches[::-1]))
    assert forwards.tolist() == backwards[::-1].tolist()


def test_no_game_disturbs_the_callers_random_state():
    before = random.getstate()
    play_games([load_agent("paper")], [Match(FAMILIES["field"](5).lasting(1.0))], Engine("kessler"))
    assert random.getstate() == before


def test_the_standard_field_is_what_kesslergame_draws():
    import kesslergame

    for seed in range(20):
        scenario = FAMILIES["field"](seed)
        drawn = kesslergame.Scenario(**scenario.arguments).asteroids()
        assert [(*rock.position, *rock.velocity, 4) for rock in drawn] == scenario.start.asteroids.tolist()
        assert min(math.dist(rock.position, (500, 400)) for rock in drawn) > 150
        assert (scenario.possible_hits, scenario.arguments["time_limit"]) == (400, 60)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_repeats_with_its_seed_and_varies_without(family):
    drawn = [FAMILIES[family](seed) for seed in range(100)]
    assert drawn[0] == FAMILIES[family](0)
    assert len({each.start.asteroids.tobytes() for each in drawn}) > 90
    assert {each.ships for each in drawn} == {2 if family.endswith("-duel") else 1}


def test_what_the_simulator_does_not_model_moves_to_kesslergame(caplog, monkeypatch):
    agent = load_agent("paper")
    three = {**FIELD.scenario.arguments, "ship_states": [{"position": (x, 100)} for x in (100, 300, 500)]}
    assert choose_engine(Engine(), [agent], [FIELD]).name == "fast"
    with caplog.at_level(logging.WARNING):
        for change in ({"random_splits": True}, {"arguments": three}):
            match = Match(replace(FIELD.scenario, **change).lasting(2.0))
            engine = choose_engine(Engine(), [agent], [match])
            assert engine.name == "kessler"
            assert play_games([agent], [match], engine).table["frames"].item() in (60, 61)
        monkeypatch.setattr(games, "version", lambda name: "2.5.0")
        assert choose_engine(Engine(), [agent], [FIELD]).name == "kessler"
    assert all(reason in caplog.text for reason in ("random splits", "more than the 2 ships", "2.5.0 is installed"))


def test_an_action_later_than_the_budget_is_ignored():
    class Slow:
        def actions(self, ship_state, game_state):
            time.sleep(0.002)
            return 100.0, 10.0, True, False

    assert real.Timed(Slow(), budget=0.001).actions(None, None) == real.IDLE
    assert real.Timed(Slow()).actions(None, None) == (100.0, 10.0, True, False)


@pytest.mark.skipif(source_class() is not None, reason="a compiled kesslergame cannot be imported a second time")
def test_a_missing_tkinter_is_named_with_its_fix(monkeypatch):
    import sys

    for name in [name for name in sys.modules if name.startswith("kesslergame")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "tkinter", None)
    with pytest.raises(InputError, match="python3-tk"):
        real.require_kesslergame()


def test_an_unsupported_game_is_refused_with_the_command_that_installs_ours(monkeypatch):
    monkeypatch.setattr(game_files, "version", lambda name: "2.2.0")
    game_files.check_game_version.cache_clear()
    with pytest.raises(InputError, match=r'(?s)2\.2\.0 is installed.*pip install .*"kesslergame==2\.4\.\*"'):
        evaluate("paper", games=1)


def test_an_agent_in_an_older_game_says_which_it_needs():
    with pytest.raises(RuntimeError, match=r"needs kesslergame 2\.4"):
        FuzzyController(load_player("paper")).actions({"id": 1}, {"asteroids": []})
