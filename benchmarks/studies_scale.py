"""What a study costs besides its games. Give some of share, length, resume, work and dask to run only those."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.

import numpy as np
import pandas as pd
import psutil
from scipy import stats

from kessler_agent.fuzzy.model import Input, Is, Rule
from kessler_tuner import tune
from kessler_tuner.study.folder.contents import read_summary
from kessler_tuner.study.verdict.pruning import places, without
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.sim import machine

in_games = []  # CPU seconds in each call of the compiled simulator.
simulator = machine.Simulator.play


def timed_simulator(*arguments):
    began = time.thread_time()
    played = simulator(*arguments)
    in_games.append(time.thread_time() - began)
    return played


class SearchOver(Exception):
    pass


def search(study, **options):
    """At the start of each generation: trials done, wall and CPU seconds, CPU seconds in games, and megabytes."""
    rows, process, games = [], psutil.Process(), 0.0

    def note(now):
        nonlocal games
        if now.stage.startswith("Racing"):
            raise SearchOver
        games += sum(in_games)
        in_games.clear()
        if now.stage == "Searching":
            rows.append((now.done, time.perf_counter(), time.process_time(), games, process.memory_info().rss / 1e6))

    with tempfile.TemporaryDirectory() as folder, suppress(SearchOver):
        tune(study, folder, progress=note, **options)
    table = pd.DataFrame(rows, columns=["trials", "wall", "cpu", "games", "memory"])
    return (table - table.iloc[0]).assign(memory=table["memory"])


def share():
    for study in ("paper", "marksman"):
        one, two = (search(study, trials=224, jobs=jobs).iloc[-1] for jobs in (1, 2))
        print(f"{study}: games take {one.games / one.cpu:.1%} of the CPU with 1 job, {two.games / two.cpu:.1%} with 2")
        print(f"  2 jobs give {one.wall / two.wall:.2f} times the rate of 1")


def length():
    """The games last 3 s, so that they hide little of the study's own cost, and do not lengthen as agents improve."""
    for trials in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            games = Path(folder, "games.json")
            games.write_text(json.dumps([{"num_asteroids": 10, "time_limit": 3}] * 50), encoding="utf-8")
            table = search({"agent": "paper", "scenarios": str(games), "games": 5}, trials=trials, jobs=1)
        end = table.iloc[-1]
        whole, outside = 1000 * end.cpu / end.trials, 1000 * (end.cpu - end.games) / end.trials
        early = table.memory[len(table) // 10]
        print(f"{trials:,} trials of 5 games: {whole:.2f} ms of CPU a trial, {outside:.2f} of it outside games")
        print(f"  {early:.0f} MB a tenth of the way through, and {table.memory.max():.0f} MB at most")


def resume():
    """The marksman study's agent and space, with a quick cost: interrupted after 20,000 trials, and then resumed."""
    with tempfile.TemporaryDirectory() as folder:
        cost, out = Path(folder, "cost.py"), Path(folder, "out")
        cost.write_text("def cost(rules, seed): return sum(rules.constants.values())", encoding="utf-8")
        study = {"agent": "marksman", "space": {"tune": ["standard", "weights"]}, "cost": f"{cost}:cost", "games": 1}

        def interrupt(now):
            if now.done >= 20_000:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            tune(study, out, trials=30_000, jobs=1, progress=interrupt)
        began = time.perf_counter()
        command = [sys.executable, "-m", "kessler_tuner", "tune", out / "rerun.toml", "--out", out, "--jobs", "1"]
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith("Searching"))
            seconds, memory = time.perf_counter() - began, process.memory_info().rss / 1e6
            process.kill()
        parameters, size = len(read_summary(out).parameters), (out / "journal.log").stat().st_size / 1e6
    print(f"20,000 trials of {parameters} parameters, in {size:.0f} MB, resume in {seconds:.1f} s and {memory:.0f} MB")


def reading(agent, sense):
    """With one more rule, which has too little weight to matter."""
    system, ramp = agent.system(), Input(sense, 0.0, 1e6, {"low": (0.0, 0.0, 1e6), "high": (0.0, 1e6, 1e6)})
    rule = Rule(Is(sense, "low"), next(iter(system.output.terms)), 1e-6)
    return agent.with_system(replace(system, inputs=(*system.inputs, ramp), rules=(*system.rules, rule)))


def work():
    """Agents of many sizes and senses, in plain Python as they are exported."""
    agents = []
    for agent in map(load_agent, ("paper", "paper-mamdani", "marksman")):
        agents += [without(agent, places(agent)[kept:]) for kept in (1, 3, 6, 9, 100) if kept != 9 or agent.systems[1:]]
    agents += [reading(load_agent("paper"), sense) for sense in ("speed", "pace", "room", "lead", "gap", "getaway")]
    mamdani = load_agent("paper-mamdani")
    agents += [mamdani.with_system(replace(mamdani.system(), centroid="points", samples=n)) for n in (11, 31)]
    matches = [Match(FAMILIES["field"](seed).lasting(8.0)) for seed in range(2)]
    runs = [play_games(agents, matches, Engine("kessler", compiled=False)).table for _ in range(3)]
    frames = runs[0]["frames_alive"].sum(axis=1)
    counted = runs[0]["work"].sum(axis=1) / frames
    timed = np.min([run["decide_seconds"] for run in runs], axis=0).sum(axis=1) / frames
    policies = np.array([agent.policy for agent in agents])
    for name, chosen in {
        "paper": policies == "paper",
        "marksman": policies == "marksman",
        "all": policies != "",
    }.items():
        correlation = stats.spearmanr(counted[chosen], timed[chosen]).statistic
        print(f"{name}, {chosen.sum()} agents: the rank correlation of counted work and time is {correlation:.2f}")


def dask():
    """The scheduler runs in this process, so its CPU time is counted with the coordinator's."""
    from distributed import LocalCluster

    study = {"agent": "paper", "games": 16, "trials": 160}
    local = search(study, jobs=1).diff().iloc[2:].mean()
    with LocalCluster(n_workers=1, threads_per_worker=16, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        remote = search(study, dask=cluster.scheduler_address).diff().iloc[2:].mean()
        began = time.process_time()
        time.sleep(3.0)
        idling = (time.process_time() - began) / 3.0
    own = local.cpu - local.games
    task = (remote.cpu - idling * remote.wall - own) / 32
    print(
        f"A generation of 32 trials of 16 games: {local.games:.2f} s of games, {1000 * own:.0f} ms in the coordinator"
    )
    print(f"  and {1000 * task:.1f} ms of the coordinator's and the scheduler's CPU for each of 32 Dask tasks")


if __name__ == "__main__":
    machine.Simulator.play = timed_simulator
    for part in (share, length, resume, work, dask):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
