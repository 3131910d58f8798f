"""Users' scikit-fuzzy controllers: how exactly they are taken over, how fast they play, and what tuning gains.

python benchmarks/coursework.py outputs
python benchmarks/coursework.py speed
python benchmarks/coursework.py gain FOLDER [NAME ...] [--seeds 3] [--pace GAMES_A_SECOND] [--long 20000] [--fresh 400]
python benchmarks/coursework.py hand-in STUDY_FOLDER PYTHON     PYTHON has scikit-fuzzy and kesslergame, but not us
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kessler_agent.files.agents import format_agent
from kessler_tuner import evaluate, export
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.search.generations import Generations
from kessler_tuner.study.time_limit import LATER_STAGES
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.exports.hand_in import checks
from kessler_tuner.tasks.kessler.own_controllers import COURSE_STUDY, SEARCH_SECONDS, USUAL
from kessler_tuner.tasks.kessler.players import load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios

ROOT = Path(__file__).resolve().parents[1]
CASES, COURSE = ROOT / "tests" / "fixtures" / "controllers", ROOT / "docs" / "examples" / "course.py"
CONTROLLERS = ("two_systems", "three_points", "many_systems", "silent_output", "saved_settings", "gene_objects")
STUDENTS = {file.stem: file for file in sorted((ROOT / "benchmarks" / "controllers").glob("*.py"))}
SCREENING_GAMES = 50  # About what the screening of parameters costs, in whole games.
LONG_SEED, FRESH_STREAM = 1_000, 7  # No default study has the long search's games, and no study has the fresh ones.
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


def sizes_at(pace):
    """The flags that give a study the games which its time limit would, at so many games a second."""
    population = COURSE_STUDY["population"]
    trials = population * round((pace * SEARCH_SECONDS - SCREENING_GAMES) / population)
    # Two agents race on the validation games, and play twice as many to confirm. The test decides nothing.
    validation_games = int((pace * LATER_STAGES * SEARCH_SECONDS - 2 * USUAL["test_games"]) / 6)
    return ["--trials", str(trials), "--validation-games", str(validation_games), "--test-games", "2"]


def default_study(file, folder, seed, options):
    command = [sys.executable, "-m", "kessler_tuner", "tune", file, "--seed", str(seed), "--out", folder]
    command += ["--jobs", str(options.jobs), *(sizes_at(options.pace) if options.pace else [])]
    began = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    summary = json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))
    sizes = f"{summary['trials']:,} trials of {len(summary['parameters'])} parameters"
    print(f"  seed {seed}: {sizes} in {time.monotonic() - began:.0f} s. {summary['outcome']['verdict']}", flush=True)
    return load_agent(folder)


def long_search(task, trials, file):
    """Its favourite, with no verdict that could turn it down. The file keeps it for another run."""
    if not file.exists():
        search = Generations(task, task.space(()))
        while search.trials < trials:
            for trial in search.play(trials):
                search.absorb(trial)
        file.write_text(format_agent(search.leader()), encoding="utf-8")
    return load_agent(file)


def gain(*arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(STUDENTS))
    parser.add_argument("--pace", type=float, help="Size the study as for so many games a second, not by the clock")
    for name, usual in {"seeds": 3, "long": 20_000, "fresh": 400, "jobs": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = parser.parse_args(arguments)
    for file in map(STUDENTS.get, options.names):
        print(file.stem, flush=True)
        winners = [default_study(file, options.folder / f"{file.stem}-{x}", x, options) for x in range(options.seeds)]
        with Workers(options.jobs) as workers:
            task = open_task(read_study(file, {"seed": LONG_SEED}), workers)
            task.prepare()
            agents = {"untuned": task.start} | {f"seed {seed}": each for seed, each in enumerate(winners)}
            if options.long:
                kept = options.folder / f"{file.stem}-{options.long}-trials.toml"
                agents["long search"] = long_search(task, options.long, kept)
            sample = task.sample(list(agents.values()), Draw("test", FRESH_STREAM, options.fresh))
        hits, own_mines = sample.means("hits"), sample.means("deaths_by_own_mine")
        for row, name in enumerate(agents):
            gained, died = (sample.estimate(each, row, 0) for each in ("hits", "deaths_by_own_mine"))
            print(f"  {name:12}{hits[row]:6.1f} hits, {gained}; {own_mines[row]:.2f} deaths by own mine, {died}")
        if options.long:
            for name, means in {"hits": hits, "score": sample.means("score")}.items():
                share = statistics.median((means[1:-1] - means[0]) / (means[-1] - means[0]))
                print(f"  The median seed has {share:.0%} of the long search's gain in {name}.", flush=True)


def hand_in(folder, bare_python):
    fields = json.dumps([each.arguments for each in open_scenarios("course", UNSEEN, FIELDS)])
    with tempfile.TemporaryDirectory() as scratch:
        file = export(folder, "scikit-fuzzy", Path(scratch, "hand_in.py"))
        printed = subprocess.check_output([bare_python, "-I", "-c", PLAY, file], input=fields, encoding="utf-8")
    handed_in = [int(line.split()[1]) for line in printed.splitlines() if line.startswith("HITS ")]
    winner = evaluate(folder, scenarios="course", games=FIELDS, seed=UNSEEN, engine="kessler", jobs=1).games["hits"]
    print(f"The hand-in has the winner's hits in {(winner == handed_in).sum()} of {FIELDS} games")


if __name__ == "__main__":
    {"outputs": outputs, "speed": speed, "gain": gain, "hand-in": hand_in}[sys.argv[1]](*sys.argv[2:])
