import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path, PureWindowsPath

import pytest
from PIL import Image

from kessler_tuner import InputError, evaluate, export, init, tournament, tune
from kessler_tuner.runtime.dependencies import common_folder
from kessler_tuner.tasks.kessler import entries
from kessler_tuner.tasks.kessler.exports.entry.archive import package_for
from kessler_tuner.tasks.kessler.exports.entry.own_files import PackageTree
from kessler_tuner.tasks.kessler.players import load_player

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

PRIVATE = {
    "project/pilot.py": """
import contextlib
for secret in (".env", "../.config/key"):
    with contextlib.suppress(OSError):
        open(secret).close()

class Pilot:
    def actions(self, ship, game):
        if game["time"] > 5:
            open("soon.txt").close()
        if game["map_size"][0] < 500:
            import small_maps
            open("rare.txt").close()
        return 0, 90, True, False

def train():
    import passwords
    open("../marks.csv")

if __name__ == "__main__":
    import passwords
    train(open(".env"))
""",
    **dict.fromkeys(["project/soon.txt", "project/rare.txt", "project/.env", ".config/key", "marks.csv"], "1"),
    **dict.fromkeys(["project/small_maps.py", "project/passwords.py"], "X = 1"),
    "small.json": '{"num_asteroids": 1, "map_size": [400, 400], "time_limit": 1}',
}
SHIPS = [{"position": [300, 400]}, {"position": [700, 400]}]
PILOT = "class Pilot:\n    def actions(self, *states):\n        return 0, 0, True, False\n"

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files, folder):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="cp1252")


def played(archive, package):
    zipfile.ZipFile(archive).extractall("organisers")
    return json.loads(subprocess.check_output([sys.executable, "-c", ORGANISER, package], cwd="organisers"))


def own_files_in(archive):
    return {name.partition("/own/")[2] for name in zipfile.ZipFile(archive).namelist() if "/own/" in name}


def zipped(files, name="theirs.zip"):
    with zipfile.ZipFile(name, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return name


def test_an_entry_holds_only_what_play_opens_and_what_is_listed(caplog):
    save(PRIVATE, ".")
    with caplog.at_level("INFO"):
        export("project/pilot.py", "entry", "first.zip", team="Reds")
    assert own_files_in("first.zip") == {"pilot.py", "small_maps.py", "soon.txt"} and "own/soon.txt" in caplog.text
    export("project/pilot.py", "entry", "second.zip", team="Reds", files=["project/rare.txt"])
    games = evaluate("first.zip", "second.zip", scenarios="small.json", jobs=1).games
    assert games["failed"].tolist() == [True, False]
    assert "rare.txt" in games["error"][0] and "--files" in games["error"][0]


FALLING_BACK = """
class Pilot:
    tunable = {"rate": (0.0, 180.0)}
    rate = 90.0

    def actions(self, ship, game):
        return 0, self.rate, FIRE, False
"""


@pytest.mark.parametrize(
    "top",
    [
        "import os\nFIRE = os.path.exists('model.h5')",
        "try: FIRE = __import__('trigger').FIRE\nexcept ImportError: FIRE = False",
    ],
)
def test_an_entry_that_would_fall_back_on_a_default_is_not_written(top):
    save({"pilot.py": top + FALLING_BACK, "model.h5": "", "trigger.py": "FIRE = True"}, ".")
    with pytest.raises(InputError, match=r"does not play as the controller does(.|\n)*--files"):
        export("pilot.py", "entry", "entry.zip", team="Reds")


@pytest.mark.parametrize("top", ["numpy.random.seed(7); draw = numpy.random.rand", "draw = random.Random().random"])
def test_a_controller_that_draws_at_random_is_not_refused(top):
    save({"pilot.py": f"import numpy, random\n{top}\n" + PILOT.replace("0, 0,", "0, draw(),")}, ".")
    assert export("pilot.py", "entry", "entry.zip", team="Reds").exists()


def test_a_study_whose_copy_would_fall_back_on_a_default_is_refused():
    save({"pilot.py": f"import os\nFIRE = os.path.exists('model.h5'){FALLING_BACK}", "model.h5": ""}, ".")
    with pytest.raises(InputError, match=r"copy of it would play differently.*--files"):
        tune("pilot.py", "run", jobs=1)
    assert not Path("run").exists()


def test_files_on_two_drives_are_refused():
    with pytest.raises(InputError, match=r"D:.data: This is on another drive"):
        common_folder([PureWindowsPath("C:/pilot"), PureWindowsPath("c:/pilot/maps"), PureWindowsPath("D:/data")])


def test_an_entry_names_its_requirements_and_is_rehearsed_with_no_others():
    pytest.importorskip("skfuzzy")
    save({"pilot.py": f"import json, skfuzzy.control\ntry: import absent\nexcept ImportError: pass\n{PILOT}"}, ".")
    archive = zipfile.ZipFile(export("pilot.py", "entry", "entry.zip", team="Reds"))
    assert archive.read("Reds_final_agent/requirements.txt") == b"networkx\npackaging\nscikit-fuzzy\nscipy\n"


def test_our_entry_plays_as_a_zip_and_as_a_folder():
    save({"duel.json": json.dumps({"num_asteroids": 3, "time_limit": 1, "ship_states": SHIPS})}, ".")
    zipfile.ZipFile(export("paper", "entry", "entry.zip", team="Reds")).extractall("unpacked")
    assert not list(Path("unpacked").rglob("requirements.txt"))
    agents = "paper", "entry.zip", "unpacked", "unpacked/Reds_final_agent"
    games = tournament(*agents, scenarios="duel.json", jobs=1).games
    assert not games["failed"].any() and games.groupby("side")["shots"].nunique().tolist() == [1, 1]


@pytest.mark.parametrize(
    "files",
    [
        {"T/__init__.py": "from .brain import Pilot", "T/brain.py": PILOT, "T/old.py": PILOT.replace("Pilot", "Old")},
        {"T/__init__.py": "", "T/a.py": f"from . import b\n{PILOT}", "T/b.py": "", "__MACOSX/T/._a.py": "?"},
        {"outer\\T\\a.py": f"from .b import X\n{PILOT}", "outer\\T\\b.py": "X = 1", "requirements.txt": ""},
        {"a.py": PILOT.replace("Pilot", "Base"), "b.py": "import a\nclass Pilot(a.Base): pass", "run.py": "exit()"},
    ],
    ids=["package", "macOS", "PowerShell", "flat"],
)
def test_anyones_entry_is_an_agent(files, caplog):
    with caplog.at_level("INFO"):
        assert load_player(zipped(files)).name == "theirs.zip:Pilot"
    assert "run as code" in caplog.text


def test_an_entry_with_two_controllers_is_given_with_a_class():
    archive = zipped({"T/a.py": PILOT, "T/b.py": PILOT.replace("Pilot", "Other")})
    with pytest.raises(InputError, match=r"Pilot in a\.py, Other in b\.py"):
        load_player(archive)
    assert load_player(f"{archive}:Other").class_name == "Other"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"../pilot.py": PILOT}, "outside its folder"),
        ({"C:/pilot.py": PILOT}, "outside its folder"),
        ({"pilot.py": PILOT * 100}, "at most"),
        ({"notes.txt": ""}, "No Python file here has a controller"),
        (None, "cannot be unpacked"),
    ],
)
def test_a_bad_zip_is_refused(monkeypatch, files, words):
    monkeypatch.setattr(entries, "MAX_BYTES", 1000)
    save({"theirs.zip": "Not a zip"}, ".")
    with pytest.raises(InputError, match=rf"theirs\.zip.*{words}"):
        load_player(zipped(files) if files else "theirs.zip")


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
    [
        ("import kessler_tuner", "in a clean Python, the entry fails"),
        ("__import__('tomlkit')", "No module named 'tomlkit'"),
        ("try: pass\nexcept* OSError: pass", "3.10"),
    ],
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
        ({"team": "Reds", "format": "controller"}, "--team: The format controller does not take"),
    ],
)
def test_bad_arguments_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        export("paper", **{"format": "entry", "out": "entry.zip", **arguments})


def test_a_package_is_named_as_python_will_read_it():
    assert package_for("ﬁre²") == "fire2_final_agent"
