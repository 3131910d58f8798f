"""Users' own controllers, in kesslergame."""

import os
import pickle
import sys
import textwrap
from dataclasses import replace

import pytest

from kessler_tuner import InputError, export
from kessler_tuner.tasks.kessler.controllers.diagnosis import swallowed_errors
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.players import load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

SOLO, DUEL = FAMILIES["field"](1).lasting(1.0), FAMILIES["field-duel"](1).lasting(1.0)
RULES = """
[systems.fire]
inference = "tsk"
rules = ["IF time IS late THEN fire IS yes"]
inputs.time = { range = [0, 1], terms.late = [0.5, 1, 1] }
output = { range = [0, 1], default = 0, terms.yes = 1 }
"""


def controller(folder, body, top="", attributes=""):
    folder.mkdir(parents=True, exist_ok=True)
    head = f"{top}\nfrom kesslergame import KesslerController\nclass Mine(KesslerController):\n    {attributes}\n"
    method = f"    def actions(self, ship, game):\n{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n"
    (folder / "mine.py").write_text(head + method, encoding="utf-8")
    return f"{folder / 'mine.py'}:Mine"


def play(player, match=None):
    scores = play_games([load_player(player)], [match or Match(SOLO)], Engine("kessler", compiled=False))
    return scores.table[0, 0], scores.errors.get((0, 0), "")


def shots(player, match=None):
    score, error = play(player, match)
    assert not error
    return score["shots"]


@pytest.mark.parametrize(
    "body",
    [
        """
        rocks = copy.deepcopy(game["asteroids"])
        game.get("asteroids")[0]["seen"] = json.dumps([dict(ship), rocks])
        return numpy.float32(900), 0, numpy.bool_(game["sim_frame"] == 3)
        """,
        "return 0.0, 0.0, game.frame == 3 and game.asteroids[0].size == ship.compact[11] + 1, False",
        'return 0.0, 0.0, game["frame"] == 3 and game["asteroids"][0]["x"] > ship["vx"], None',
    ],
    ids=["2.1", "2.4 attributes", "2.4 keys"],
)
def test_controllers_of_either_game_play(body, tmp_path):
    assert shots(controller(tmp_path, body, "import copy, json, numpy")) == 1


def test_two_controllers_keep_their_own_modules_and_data_and_print_nothing(tmp_path, capfd):
    specs = []
    for count in (2, 5):
        body = """
        import agent
        print("chatter")
        return 0, 0, game["frame"] in range(0, agent.STEP * int(open("count.txt").read()), helper.STEP), False
        """
        specs.append(controller(tmp_path / str(count), body, "from . import helper\nprint('loading')"))
        (tmp_path / str(count) / "count.txt").write_text(str(count), encoding="utf-8")
        for module in ("agent", "helper"):
            (tmp_path / str(count) / f"{module}.py").write_text(f"STEP = {30 // count}", encoding="utf-8")
    before = os.getcwd(), list(sys.path)  # noqa: PTH109
    assert shots(specs[0], Match(DUEL, load_player(specs[1]))) == 2
    assert shots(specs[1], Match(DUEL, pickle.loads(pickle.dumps(load_player(specs[0]))))) == 5
    assert (os.getcwd(), sys.path) == before and "agent" not in sys.modules  # noqa: PTH109
    assert capfd.readouterr() == ("", "")


def test_a_controller_that_wraps_its_own_output_can_print(tmp_path):
    top = "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')"
    assert shots(controller(tmp_path, 'print("→"); return 0, 0, game["frame"] == 3', top)) == 1


def test_a_file_alone_means_the_class_that_it_defines_whatever_its_name(tmp_path):
    controller(tmp_path, "return 0, 0, False")
    source = "from mine import Mine\nclass Second:\n    def actions(self, ship, game): return 0, 0, game.frame == 3"
    (tmp_path / "entry v1.2.py").write_text(source, encoding="utf-8")
    assert shots(tmp_path / "entry v1.2.py") == 1


def test_a_controller_in_a_package_imports_from_above(tmp_path):
    top = "from ..shared import FRAME\nfrom team.shared import FRAME as SAME"
    spec = controller(tmp_path / "team" / "ships", 'return 0, 0, game["frame"] == FRAME == SAME, False', top)
    for name, text in (("__init__.py", ""), ("ships/__init__.py", ""), ("shared.py", "FRAME = 2")):
        (tmp_path / "team" / name).write_text(text, encoding="utf-8")
    assert shots(spec) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("from kessler_tuner import infer; infer('paper', {})", "needs a value"),
        ("return float('nan'), 0, True, False", "finite"),
        ("return 0, 0, float('nan'), False", "finite"),
        ("return None", "Return thrust, turn_rate, fire, drop_mine"),
        ("while True: pass", "hung here"),
        ("import time; time.sleep(600)", "time.sleep(600)"),
    ],
)
def test_a_broken_controller_fails_its_game_and_the_next_plays(body, cause, tmp_path):
    score, error = play(controller(tmp_path / "bad", body, attributes="hang_seconds = 0.5"))
    assert score["failed"] and cause in error
    assert shots(controller(tmp_path / "good", "return 0, 0, True, False")) > 5


def test_a_controllers_random_draws_repeat(tmp_path):
    top = "import random, numpy\nDRAWS = []"
    player = load_player(
        controller(tmp_path, "DRAWS.append((random.random(), numpy.random.rand())); return 0, 0, 0", top)
    )
    play(player)
    first = player.file.module.DRAWS
    play(player)
    assert first is not player.file.module.DRAWS and first == player.file.module.DRAWS != []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"top": "\nimport no_such_library"}, r"mine\.py, line 2: Running it raised ModuleNotFoundError"),
        ({"top": "def ("}, r"SyntaxError.*line 1"),
        ({"attributes": "tunable = {'gap': (0, 1)}"}, "Give gap its starting value"),
        ({"attributes": "tunable = {'gap': (0, 1)}; gap = 2"}, "gap is 2"),
        ({"attributes": "rule_base = 'absent.toml'"}, r"absent\.toml: The file cannot be read"),
        ({"attributes": "rule_base = 'rules.fis'"}, "Convert it first"),
        ({"attributes": "def __init__(self, genes, *more, log=None): genes[0]"}, r"line 4.*It needs genes, .*Give"),
    ],
)
def test_a_controller_that_cannot_load_is_bad_input(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_player(controller(tmp_path, "pass", **changes))


def test_an_error_that_is_swallowed_in_a_folder_below_is_named(tmp_path):
    (tmp_path / "parts").mkdir()
    source = "def turn(ship):\n    try:\n        return ship['headng']\n    except KeyError:\n        return 0"
    (tmp_path / "parts" / "aim.py").write_text(source, encoding="utf-8")
    player = load_player(controller(tmp_path, "return 0, turn(ship), False", "from parts.aim import turn"))
    assert swallowed_errors(player)[0].startswith("aim.py, line 3: KeyError: 'headng'")


def test_a_wrong_agent_lists_the_choices(tmp_path):
    with pytest.raises(InputError, match="Use one of: Mine"):
        load_player(controller(tmp_path, "pass") + "r")
    with pytest.raises(InputError, match=r"built-in agents are: .*paper"):
        load_player("papr")
    with pytest.raises(InputError, match="only a rule base"):
        load_player("pass-sugeno")


def test_a_tuned_value_that_init_overwrites_is_refused(tmp_path):
    attributes = "tunable = {'gap': (0, 9)}; gap = 2\n    def __init__(self): self.gap = 3"
    with pytest.raises(InputError, match=r"overwrites the tuned self\.gap"):
        load_player(controller(tmp_path, "pass", attributes=attributes)).build()


def test_tuned_values_play_and_are_exported_in_one_file(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES, encoding="utf-8")
    spec = controller(
        tmp_path,
        'return 0, 0, self.rule_base(time=game["time"])["fire"] > Rule and game["sim_frame"] % self.gap == 0',
        "from __future__ import annotations\nfrom numpy import *\nRule = 0.5",
        "rule_base = 'rules.toml'; tunable = {'gap': (4, 20)}; gap = 4",
    )
    start = load_player(spec)
    assert (start.bounds, load_agent(spec).constants) == ({"gap": (4, 20)}, {"gap": 4})
    tuned = replace(start, agent=replace(start.agent, name='"""\n</script>', constants={"gap": 12.0}))
    exported = export(tuned, "controller", tmp_path / "out" / "tuned.py")
    (tmp_path / "rules.toml").unlink()
    # The rule fires from frame 16 on: at 16, 20, 24 and 28 as it starts, and only at 24 when tuned.
    assert [shots(start), shots(tuned), shots(f"{exported}:TunedController")] == [4, 1, 1]
    with pytest.raises(InputError, match="would overwrite"):
        export(tuned, "controller", start.path)


def test_our_own_export_plays_as_its_agent_does(tmp_path):
    match, measures = Match(FAMILIES["field"](1).lasting(5.0)), ["hits", "shots", "deaths", "frames"]
    exported = export("marksman", "controller", tmp_path / "tuned.py")
    assert play(f"{exported}:TunedController", match)[0][measures] == play("marksman", match)[0][measures]
    assert shots(str(exported), match) > 0
