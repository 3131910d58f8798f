"""Playing an entry as the organisers will: unpacked, from another folder, with only its requirements to import."""

import io
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_tuner.runtime.packages import installed_with
from kessler_tuner.tasks.kessler.controllers.copies import LEFT_BEHIND
from kessler_tuner.tasks.kessler.controllers.survey import acts_otherwise, with_mines
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match
from kessler_tuner.tasks.kessler.engines.real import play_real
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

DUEL_SECONDS, SOLO_SECONDS = 3.0, 1.0
PATIENCE = 300.0  # s
ORGANISER = """
import ast, importlib, json, random, sys
from importlib.machinery import PathFinder

unpacked, package, games, *installed = sys.argv[1:]


class OnlyRequirements(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is None and name not in installed:
            path = [folder for folder in sys.path if "-packages" not in folder]
        return super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = OnlyRequirements
sys.modules.update(dict.fromkeys(["kessler_agent", "kessler_spaces", "kessler_tuner"]))
sys.path[0] = unpacked  # In place of the working folder.
import numpy
from kesslergame import GraphicsType, KesslerGame, Scenario


def seeded(function, *arguments):
    random.seed(0)
    numpy.random.seed(0)
    return function(*arguments)


def play(arguments):
    for team, ship in enumerate(arguments["ship_states"], 1):
        ship.update(team=team, team_name=str(team))
    controllers = [seeded(Recorded) for _ in arguments["ship_states"]]
    game = KesslerGame({"graphics_type": GraphicsType.NoGraphics})
    team = seeded(game.run, Scenario(**arguments), controllers)[0].teams[0]
    return controllers[0].answers, [team.asteroids_hit, team.shots_fired, team.deaths]


class Recorded(seeded(importlib.import_module, package).TunedController):
    answers = ()

    def actions(self, *states):
        self.answers += (super().actions(*states),)
        return self.answers[-1]


results = [play(each) for each in ast.literal_eval(games)]  # The compiled game needs its tuples.
with open(unpacked + "/results.json", "w") as file:
    json.dump(results, file)
"""


def rehearse(archive: bytes, package: str, requirements: list[str], player: Player) -> None:
    """It plays alone, where a controller must act as it does here; and then itself, where an agent must score so."""
    duel = FAMILIES["field-duel"](0).lasting(DUEL_SECONDS)
    games = [with_mines("field", SOLO_SECONDS).arguments, duel.arguments]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        unpacked = Path(folder, "entries")
        zipfile.ZipFile(io.BytesIO(archive)).extractall(unpacked)
        flags = "-E", "-B", "-X", "utf8"  # No PYTHONPATH, and no bytecode.
        command = [sys.executable, *flags, "-c", ORGANISER, str(unpacked), package, repr(games)]
        command += installed_with(["kesslergame", *requirements])
        try:
            done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=PATIENCE, check=False)
        except subprocess.TimeoutExpired:
            raise refusal(f"takes over {PATIENCE:g} s for a few seconds of play", player) from None
        if not (unpacked / "results.json").is_file():
            printed = done.stderr.decode(errors="replace").replace(str(unpacked / package), package)
            if "ModuleNotFoundError" in printed:
                printed += "An entry requires only the packages that its import statements name. Import this one."
            raise refusal("fails", player, printed)
        (answers, _), (_, score) = json.loads((unpacked / "results.json").read_bytes())
    if isinstance(player, Agent):
        ours = play_real([player], [Match(duel)], Engine("kessler", compiled=False)).table[0, 0]
        if score != [ours[name] for name in ("hits", "shots", "deaths")]:
            raise refusal("does not play as the agent does", player)
    elif acts_otherwise(player, answers, SOLO_SECONDS):
        fix = f"{LEFT_BEHIND} It can load a module of yours only by an import statement."
        raise refusal("does not play as the controller does", player, fix)


def refusal(fault: str, player: Player, details: str = "") -> InputError:
    problem = f"Unpacked in a clean Python, the entry {fault}, so it was not written."
    return InputError("\n".join([problem, *details.strip().splitlines()[-6:]]), player.name)
