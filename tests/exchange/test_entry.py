import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from kessler_tuner import InputError, export, init
from kessler_tuner.tasks.kessler.exports.entry.archive import package_for
from kessler_tuner.tasks.kessler.exports.entry.own_files import PackageTree

PYTHON = os.environ.get("KESSLER_PYTHON_310", sys.executable)
# The zip is unpacked beside the organisers' script. The game's window finds a sprite only among its own images.
ORGANISER = """
import importlib, json, sys
sys.modules.update(dict.fromkeys(["kessler_agent", "kessler_tuner", "numba", "pydantic"]))
from kesslergame import GraphicsType, KesslerGame, Scenario

pilot = importlib.import_module(sys.argv[1]).TunedController()
sprite = pilot.custom_sprite_path
game = KesslerGame({"graphics_type": GraphicsType.NoGraphics})
shots = game.run(Scenario(num_asteroids=5, time_limit=1, seed=1), [pilot])[0].teams[0].shots_fired
print(json.dumps({"name": pilot.name, "sprite": sprite, "sprite in play": pilot.custom_sprite_path, "shots": shots}))
"""
SCATTERED = {
    "my-pilot.py": """# -*- coding: cp1252 -*-
import json, trigger
import parts.aim
from src.kesslergame import KesslerController

class Pilot(KesslerController):
    custom_sprite_path = "ship.jpg"

    def __init__(self):
        self.name = "Café"

    def actions(self, ship_state, game_state):
        with open("settings.json") as file:
            return 0, parts.aim.RATE, trigger.pull(json.load(file)), False

    name = ""
""",
    "trigger.py": "def pull(settings):\n    from parts.aim import RATE\n    return settings['fire'] and RATE > 0\n",
    "parts/aim.py": "RATE = 90\n",
    "settings.json": '{"fire": true}',
    "__init__.py": "import a_module_that_is_gone\n",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files, folder):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="cp1252")


def played(archive, package):
    zipfile.ZipFile(archive).extractall("organisers")
    return json.loads(subprocess.check_output([PYTHON, "-c", ORGANISER, package], cwd="organisers"))


def test_an_agent_with_its_own_code_plays_under_the_teams_name():
    team, package = '3 "Rocks" {x}\n& Éclair', "Team_3_Rocks_x_Éclair_final_agent"
    init("mine", "pilot")
    archive = export("mine/agent.toml", "entry", "entry.zip", team=team)
    found = played(archive, package)
    assert (found["name"], found["sprite in play"]) == (team, None) and found["shots"]
    assert Image.open(io.BytesIO(zipfile.ZipFile(archive).read(f"{package}/{found['sprite']}"))).getbbox()


def test_a_controller_takes_its_modules_its_data_and_its_sprite_along():
    save(SCATTERED, "project")
    Image.new("RGB", (8, 8), "red").save("project/ship.jpg")
    found = played(export("project/my-pilot.py", "entry", "entry.zip", team="Reds"), "Reds_final_agent")
    assert found["name"] == "Reds" and found["shots"] >= 9
    assert Path("organisers/Reds_final_agent", found["sprite"]).read_bytes() == Path("project/ship.jpg").read_bytes()


@pytest.mark.parametrize(
    ("line", "words"),
    [("import kessler_tuner", "in a clean Python, the entry fails"), ("try: pass\nexcept* OSError: pass", "3.10")],
)
def test_an_entry_that_would_fail_at_the_competition_is_not_written(line, words):
    save(
        {"pilot.py": f"{line}\nclass Pilot:\n    def actions(self, *states):\n        return 0, 0, True, False\n"}, "."
    )
    with pytest.raises(InputError, match=words):
        export("pilot.py:Pilot", "entry", "entry.zip", team="Reds")
    assert not Path("entry.zip").exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import os, a as b", "import os; from ..own import a as b"),
        ("import p.q", "from ..own.p import q as p; from ..own import p"),
        ("import p.q as r", "from ..own.p import q as r"),
        ("if 'é': from a import (x,\n    y)  # Why.\nz = 1", "if 'é': from ..own.a import x, y  # Why.\n\nz = 1"),
        ("from . import a\nimport  os,sys", "from . import a\nimport  os,sys"),
    ],
)
def test_only_imports_of_the_users_own_modules_become_relative(tmp_path, before, after):
    paths = [tmp_path / name for name in ("main.py", "a.py", "p/q.py")]
    assert PackageTree(paths, [tmp_path]).rewritten(before, paths[0]) == after


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "needs the name of your team"),
        ({"team": "../"}, "needs the name of your team"),
        ({"team": "Reds", "sprite": "gone.png"}, "No such file"),
        ({"team": "Reds", "sprite": __file__}, "not a whole PNG or JPEG"),
        ({"team": "Reds", "out": "entry.py"}, "Reds_final_agent.zip"),
        ({"team": "Reds", "format": "controller"}, "Only an entry"),
    ],
)
def test_bad_arguments_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        export("paper", **{"format": "entry", "out": "entry.zip", **arguments})


def test_a_package_is_named_as_python_will_read_it():
    assert package_for("ﬁre²") == "fire2_final_agent"
