"""How long `tune --time` takes on each built-in study, on one core, from the start of the command to its end.

python benchmarks/time_limit.py [SECONDS [STUDY...]]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kessler_tuner import tune
from kessler_tuner.api.studies import BUILT_IN_STUDIES
from kessler_tuner.study.folder.contents import read_summary


def compile_for(study, folder):
    tune(study, folder, trials=1, validation_games=2, test_games=2, jobs=1)


def row(study, seconds, folder):
    command = [sys.executable, "-m", "kessler_tuner", "tune", study, "--time", seconds, "--jobs=1", "--out", folder]
    began = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    took, summary = time.monotonic() - began, read_summary(folder)
    sizes = summary.trials, summary.outcome.validation_games, summary.outcome.test.cases
    return f"| `{study}` | {summary.search_seconds:.0f} s | {took:.0f} s | {' | '.join(f'{x:,}' for x in sizes)} |"


if __name__ == "__main__":
    seconds, *studies = sys.argv[1:] or ["120"]
    print("| Study | Search | Whole command | Trials | Validation games | Test games |\n|---|---|---|---|---|---|")
    for study in studies or BUILT_IN_STUDIES:
        with tempfile.TemporaryDirectory() as scratch:
            compile_for(study, Path(scratch, "warm"))
            print(row(study, seconds, Path(scratch, "run")), flush=True)
