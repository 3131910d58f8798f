"""A controller whose terms come from a chromosome is tuned by that, and its hand-in still obeys one."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from kesslergame import Scenario, TrainerEnvironment

from kessler_tuner import export
from kessler_tuner.tasks.kessler.controllers.chromosomes import found_genes
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.exports.hand_in import checks
from kessler_tuner.tasks.kessler.players import load_player

pytest.importorskip("skfuzzy")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
SOURCE = (Path(__file__).parents[1] / "fixtures" / "coursework" / "dead_chromosome.py").read_text(encoding="utf-8")
BUILD = "def __init__(self, chromosome=(90.0,)):\n        self.aim = aim_system(chromosome[0])"
STYLES = {
    "default": ("chromosome", BUILD),
    "number": ("width", "def __init__(self, width=90.0):\n        self.aim = aim_system(width)"),
    "none": (
        "c",
        "def __init__(self, c=None):\n        if c is None:\n            c = [90.0, 3]\n"
        "        self.aim = aim_system([c[0]][c[1] - 3])",
    ),
    "variable": ("c", "def __init__(self, c=None):\n        self.aim = aim_system((c or BEST)['width'])"),
    "class": ("genes", "genes = [90.0]\n    def __init__(self):\n        self.aim = aim_system(self.genes[0])"),
    "instance": (
        "genes",
        "def __init__(self):\n        self.genes = np.array([90.0])\n        self.aim = aim_system(self.genes.max())",
    ),
}


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(checks, "PLAY_SECONDS", 0.05)
    monkeypatch.setattr(checks, "GAME_SECONDS", 0.5)


def saved(folder, build, line_end="\n"):
    source = SOURCE.replace(BUILD, build) + ("BEST = {'width': 90.0}\n" if "BEST" in build else "")
    (folder / "pilot.py").write_bytes(source.replace("\n", line_end).encode())
    return folder / "pilot.py"


def handed_in(spec, width):
    player = load_player(spec, Setup(genes=found_genes(load_player(spec))))
    constants = player.agent.constants | {next(iter(player.agent.constants)): width}
    return export(replace(player, agent=replace(player.agent, constants=constants)), "scikit-fuzzy", Path("out.py"))


@pytest.mark.parametrize(("name", "build"), STYLES.values(), ids=STYLES)
def test_the_hand_in_is_the_same_code_with_new_values(name, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = saved(tmp_path, build, "\r\n")
    [(found, genes)] = found_genes(load_player(path)).items()
    assert found == name and "[9.0, 180.0]" in str(genes.bounds)
    written = handed_in(path, 42.0).read_bytes()
    head, _, tail = path.read_bytes().rpartition(b"90.0")
    assert (head + b"42.0" + tail).strip() in written and written.count(b"\n") == written.count(b"\r\n")


def test_a_number_that_serves_something_else_late_in_a_game_is_not_edited(tmp_path):
    source = "class Pilot:\n    tunable = {'rate': (0, 180)}\n    rate = 90\n    last_rate = rate / 2\n"
    source += "    def actions(self, ship, game):\n"
    source += "        return 0, self.last_rate if game['time'] > 0.3 else self.rate, False"
    (tmp_path / "pilot.py").write_text(source, encoding="utf-8")
    player = load_player(tmp_path / "pilot.py")
    player = replace(player, agent=replace(player.agent, constants={"rate": 20.0}))
    tuned = runpy.run_path(export(player, "controller", tmp_path / "out.py"))["TunedController"]
    assert (tuned.rate, tuned.last_rate) == (20, 45)


def first_turn(controller):
    """In plain kesslergame, with the real scikit-fuzzy."""
    turns, decide = [], controller.actions
    controller.actions = lambda ship, game: turns.append(decide(ship, game)) or (0.0, 0.0, False, False)
    ships, asteroids = [{"position": (500, 400), "angle": 0}], [{"position": (800, 500), "speed": 0}]
    TrainerEnvironment().run(Scenario(ship_states=ships, asteroid_states=asteroids, time_limit=0.01), [controller])
    return turns[0][1]


@pytest.mark.parametrize(("build", "call"), [(BUILD, ""), (BUILD.replace("=(90.0,)", ""), ":Pilot([90.0])")])
def test_the_hand_in_plays_by_whichever_chromosome_it_is_given(build, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    original = runpy.run_path(path := saved(tmp_path, build))["Pilot"]
    tuned = runpy.run_path(handed_in(f"{path}{call}", 42.0))["TunedController"]
    turns = [first_turn(each) for each in (tuned(), tuned([150.0]), tuned(chromosome=[20.0]))]
    assert turns == [first_turn(original([width])) for width in (42.0, 150.0, 20.0)] and len(np.unique(turns)) == 3


@pytest.mark.parametrize(
    "build",
    [
        "def __init__(self, lead=2.0):\n        self.aim = aim_system()",
        "def __init__(self):\n        self.seen = [0, 0]\n        self.aim = aim_system()",
        "def __init__(self):\n        self.top = 9.0\n        self.aim = aim_system()\n"
        "        fuzz.trimf(np.arange(10), [0, 1, self.top])",
    ],
)
def test_numbers_that_set_few_terms_or_none_are_no_chromosome(build, tmp_path):
    assert found_genes(load_player(saved(tmp_path, build))) == {}
