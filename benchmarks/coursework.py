"""Users' scikit-fuzzy controllers: how exactly they are taken over, how fast they play, and what tuning gains.

python benchmarks/coursework.py outputs
python benchmarks/coursework.py speed
python benchmarks/coursework.py tuning FILE FOLDER
python benchmarks/coursework.py gain FOLDER PYTHON     PYTHON has scikit-fuzzy and kesslergame, but not us
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kessler_tuner import evaluate, export
from kessler_tuner.tasks.kessler.controllers.copies import controller_in
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.exports.hand_in import checks
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios

ROOT = Path(__file__).resolve().parents[1]
CASES, COURSE = ROOT / "tests" / "fixtures" / "controllers", ROOT / "docs" / "examples" / "course.py"
CONTROLLERS = ("two_systems", "three_points", "many_systems", "silent_output", "saved_settings", "gene_objects")
COUNTS = ["hits", "bullets_hit", "shots", "deaths", "frames"]
FIELDS, UNSEEN = 20, 7  # How many, and their seed.
PLAY = """
import json, runpy, sys
from kesslergame import Scenario, TrainerEnvironment
controller = runpy.run_path(sys.argv[1])["TunedController"]
for arguments in json.load(sys.stdin):
    ships = [{**ship, "position": tuple(ship["position"])} for ship in arguments["ship_states"]]
    scenario = Scenario(**{**arguments, "map_size": tuple(arguments["map_size"]), "ship_states": ships})
    print("HITS", TrainerEnvironment().run(scenario, [controller()])[0].teams[0].asteroids_hit)
"""


def outputs():
    checks.CASES = 100
    for name in CONTROLLERS:
        player, errors = load_player(CASES / f"{name}.py"), []
        survey = Survey(player, afresh=True).play()
        for control in survey.different_systems.values():
            taken = survey.systems[control]
            systems = [player.agent.system(each) for each in player.taken[taken.key]]
            errors += checks.errors_of(systems, checks.outputs_of(control, taken.parts, systems))
        print(f"{name:16}{len(errors):4} outputs, within {max(errors):.1e} of their ranges")


def speed():
    real, simulated = (evaluate(COURSE, games=FIELDS, jobs=1, engine=engine) for engine in ("kessler", "fast"))
    slow, quick = (each.games["frames"].sum() / each.play_seconds for each in (real, simulated))
    print(f"Frames a second: {slow:,.0f} in kesslergame and {quick:,.0f} simulated, {quick / slow:.1f} times as many")
    same = (real.games[list(COUNTS)] == simulated.games[list(COUNTS)]).all(axis=1)
    print(f"{same.sum()} of {len(same)} games end as they do in kesslergame")


def tuning(file, folder):
    began = time.monotonic()
    command = [sys.executable, "-m", "kessler_tuner", "tune", file, "--jobs", "2", "--out", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds, used = time.monotonic() - began, os.times()
    summary = json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))
    cpu = used.children_user + used.children_system
    print(f"{summary['trials']:,} trials in {seconds:.0f} s, with {cpu:.0f} s of CPU")
    print(summary["outcome"]["verdict"])


def gain(folder, bare_python):
    fields = json.dumps([each.arguments for each in open_scenarios("field", UNSEEN, FIELDS)])
    with tempfile.TemporaryDirectory() as scratch:
        hand_in = export(folder, "scikit-fuzzy", Path(scratch, "hand_in.py"))
        printed = subprocess.check_output([bare_python, "-I", "-c", PLAY, hand_in], input=fields, encoding="utf-8")
    handed_in = [int(line.split()[1]) for line in printed.splitlines() if line.startswith("HITS ")]
    before, winner = (
        evaluate(each, games=FIELDS, seed=UNSEEN, engine="kessler", jobs=1).games["hits"].tolist()
        for each in (controller_in(Path(folder)), folder)
    )
    for name, hits in {"Untuned": before, "The winner": winner, "The hand-in": handed_in}.items():
        error = statistics.stdev(hits) / len(hits) ** 0.5
        print(f"{name:12}{statistics.mean(hits):6.1f} ± {error:.1f} hits: {sum(hits) / sum(before) - 1:+.0%}")


if __name__ == "__main__":
    {"outputs": outputs, "speed": speed, "tuning": tuning, "gain": gain}[sys.argv[1]](*sys.argv[2:])
