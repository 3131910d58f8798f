"""The whole of `tune paper` under two releases, in turns: its time, its winner's gain, and the width of its interval.

python benchmarks/studies_verdict.py OTHER FOLDER [SEED...]    OTHER is the other release's kessler-tuner command
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from kessler_tuner import evaluate

FRESH_GAMES = 2_000


def run(command, folder, seed):
    began = time.perf_counter()
    subprocess.run([*command, "tune", "paper", "--seed", seed, "--out", folder], check=True, capture_output=True)
    seconds = time.perf_counter() - began
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    tested = summary["outcome"]["test"]["figures"][0]["difference"]
    fresh = evaluate("paper", folder, study="paper", seed=1_000, games=FRESH_GAMES).comparison
    gain = fresh.query("measure == 'score'")["difference"].iloc[-1]
    return seconds, summary["search_seconds"], gain, tested["high"] - tested["low"], len(summary["outcome"]["changes"])


if __name__ == "__main__":
    commands = {"other": [sys.argv[1]], "this": [sys.executable, "-m", "kessler_tuner"]}
    rows = {name: [] for name in commands}
    for command in commands.values():  # So that neither is timed while it compiles.
        subprocess.run([*command, "evaluate", "paper", "--games", "1"], check=True, capture_output=True)
    print("seconds, of which searching, gain on fresh games, width of the interval, changes")
    for seed in sys.argv[3:] or "01234":
        for name, command in commands.items():
            rows[name].append(run(command, Path(sys.argv[2], f"{name}-{seed}"), seed))
            print(f"{name}, seed {seed}: {np.round(rows[name][-1], 1)}", flush=True)
    other, this = (np.mean(each, axis=0) for each in rows.values())
    print(f"Means: {other.round(1)} and {this.round(1)}. Ratios: {(this / other).round(2)}")
