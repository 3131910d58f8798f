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
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match
from kessler_tuner.tasks.kessler.engines.real import play_real
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

GAME_SECONDS = 3.0
PATIENCE = 300.0  # s
ORGANISER = """
import ast, importlib, json, sys
from importlib.machinery import PathFinder

unpacked, package, arguments, *installed = sys.argv[1:]


class OnlyRequirements(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is None and name not in installed:
            path = [folder for folder in sys.path if "-packages" not in folder]
        return super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = OnlyRequirements
sys.modules.update(dict.fromkeys(["kessler_agent", "kessler_spaces", "kessler_tuner"]))
sys.path[0] = unpacked  # In place of the working folder.
from kesslergame import GraphicsType, KesslerGame, Scenario

entry, arguments = importlib.import_module(package), ast.literal_eval(arguments)  # The compiled game needs its tuples.
for team, ship in enumerate(arguments["ship_states"], 1):
    ship["team"] = team
game = KesslerGame({"graphics_type": GraphicsType.NoGraphics})
team = game.run(Scenario(**arguments), [entry.TunedController(), entry.TunedController()])[0].teams[0]
with open(unpacked + "/score.json", "w") as file:
    json.dump([team.asteroids_hit, team.shots_fired, team.deaths], file)
"""


def rehearse(archive: bytes, package: str, requirements: list[str], player: Player) -> None:
    """An agent must also score as it does here. A controller's moves were checked when its source was written."""
    duel = FAMILIES["field-duel"](0).lasting(GAME_SECONDS)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        unpacked = Path(folder, "entries")
        zipfile.ZipFile(io.BytesIO(archive)).extractall(unpacked)
        flags = "-E", "-B", "-X", "utf8"  # No PYTHONPATH, and no bytecode.
        command = [sys.executable, *flags, "-c", ORGANISER, str(unpacked), package, repr(duel.arguments)]
        command += installed_with(["kesslergame", *requirements])
        try:
            done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=PATIENCE, check=False)
        except subprocess.TimeoutExpired:
            raise refusal(f"takes over {PATIENCE:g} s for {GAME_SECONDS:g} s of play", player) from None
        if not (unpacked / "score.json").is_file():
            printed = done.stderr.decode(errors="replace").replace(str(unpacked / package), package)
            if "ModuleNotFoundError" in printed:
                printed += "An entry requires only the packages that its import statements name. Import this one."
            raise refusal("fails", player, printed)
        score = json.loads((unpacked / "score.json").read_bytes())
    if isinstance(player, Agent):
        ours = play_real([player], [Match(duel)], Engine("kessler", compiled=False)).table[0, 0]
        if score != [ours[name] for name in ("hits", "shots", "deaths")]:
            raise refusal("does not play as the agent does", player)


def refusal(fault: str, player: Player, printed: str = "") -> InputError:
    problem = f"Unpacked in a clean Python, the entry {fault}, so it was not written."
    return InputError("\n".join([problem, *printed.strip().splitlines()[-6:]]), player.name)
