"""Controllers as students and entrants really write them."""

import logging
import sys
import threading
import time
from pathlib import Path

import pytest

from kessler_tuner import InputError, evaluate
from kessler_tuner.runtime.packages import install_command
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

CASES = Path(__file__).parents[1] / "fixtures" / "controllers"
BRIEF = Match(FAMILIES["field"](1).lasting(0.3))
PILOT = "\nclass Pilot:\n    def actions(self, ship, game):\n        return 0, 0, True, False\n"

pytestmark = pytest.mark.slow


def play(spec):
    scores = play_games([load_player(spec)], [BRIEF], Engine("kessler", compiled=False))
    return scores.table[0, 0], scores.errors.get((0, 0), "")


@pytest.mark.parametrize(
    "name",
    [
        "checkout_import.py",
        "stale_init/pilot.py",
        "genome.py",
        "two_rule_bases.py",
        *(f"old_copying.py:{each}" for each in ("Deep", "Pickles", "Json", "Array", "Frame", "Probe")),
    ],
)
def test_it_plays_as_it_stands(name):
    score, error = play(f"{CASES}/{name}")
    assert not error and score["shots"] == 4


def test_needed_arguments_are_given_after_the_name_or_else_are_off(caplog):
    pytest.importorskip("skfuzzy")
    with caplog.at_level(logging.INFO):
        guessed = load_player(CASES / "saved_settings.py")
    assert "retrain=False" in caplog.text and guessed.build().controller.settings["span"] == 25
    given = load_player(f"{CASES}/saved_settings.py:SavedSettings(0, {{'span': 9, 'cone': 1, 'cruise': 0}})")
    assert given.agent.systems[0].inputs[0].high == 9
    with pytest.raises(InputError, match=r"line 29.*training run"):
        load_player(f"{CASES}/saved_settings.py:SavedSettings(True)")


def test_a_hard_exit_fails_only_its_game():
    score, error = play(CASES / "hard_exit.py")
    assert score["failed"] and "os._exit(0)" in error


def test_a_loop_that_swallows_every_exception_is_stopped(tmp_path):
    source = (CASES / "endless_loop.py").read_text(encoding="utf-8").replace("hang_seconds = 1", "hang_seconds = 0.1")
    (tmp_path / "loop.py").write_text(source, encoding="utf-8")
    assert "hung here" in play(tmp_path / "loop.py")[1]
    before = time.process_time()
    threading.Event().wait(0.2)
    assert time.process_time() - before < 0.05


def test_a_crash_fails_only_its_games_even_with_one_job(tmp_path):
    (tmp_path / "crash.py").write_text("import os" + PILOT.replace("return", "os.abort();"), encoding="utf-8")
    games = evaluate(tmp_path / "crash.py", "paper", scenarios=CASES / "short.json", jobs=1).games
    assert games["failed"].tolist() == [True, False]


def test_training_that_starts_on_loading_is_stopped(tmp_path):
    train = "game = k.TrainerEnvironment()\nwhile True:\n    game.run(k.Scenario(num_asteroids=9), [Pilot()])"
    (tmp_path / "ga.py").write_text(f"import kesslergame as k{PILOT}{train}", encoding="utf-8")
    with pytest.raises(InputError, match=r"ga\.py, line 7: It starts a game or a training run.*__main__"):
        load_player(tmp_path / "ga.py")


def test_one_command_installs_all_that_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    (tmp_path / "helper.py").write_text("import absent_two, skfuzzy", encoding="utf-8")
    source = f"import absent_one, os, helper\ntry: import absent_three\nexcept ImportError: pass{PILOT}"
    (tmp_path / "needs.py").write_text(source, encoding="utf-8")
    with pytest.raises(InputError, match=r"pip install .*absent_one absent_two (scikit-fuzzy )?networkx$"):
        load_player(tmp_path / "needs.py")


def test_easyga_is_installed_without_the_matplotlib_that_cannot_be_built(monkeypatch):
    for name in ("EasyGA", "matplotlib", "tabulate"):
        monkeypatch.setitem(sys.modules, name, None)
    first, second = install_command(["EasyGA"]).splitlines()
    assert first.endswith(" matplotlib tabulate") and second.endswith(" EasyGA --no-deps")


def test_a_notebook_gives_classes_instances_and_scenarios():
    from kesslergame import KesslerController, Scenario

    class Burst(KesslerController):
        def __init__(self, shots=1):
            self.shots = shots

        def actions(self, ship, game):
            self.shots -= ship.can_fire
            return 0.0, 0.0, self.shots >= 0, False

    games = [Scenario(num_asteroids=2, time_limit=1, seed=seed) for seed in (1, 2)]
    result = evaluate(Burst, Burst(3), scenarios=games, jobs=1)
    assert result.games["shots"].tolist() == [1, 1, 3, 3]
