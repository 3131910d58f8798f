"""Export, judged by fuzzylite and Octave, and a large system. Run it as `python -m benchmarks.exchange`."""

import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from tests.other_tools import fuzzylite, octave

from kessler_agent.files.agents import check_agent
from kessler_tuner import RuleBase, export, import_agent, tune
from kessler_tuner.runtime.inference import infer_batch
from kessler_tuner.tasks.kessler.players import load_agent

FUZZYLITE_CASES = 300
OCTAVE_CASES = 10


def outputs(system, columns):
    return np.array(RuleBase([system]).evaluate(columns)[system.name].output)


def cases_of(system, count):
    """Random inputs, of which the first two are the low and the high ends of the ranges."""
    random = np.random.default_rng(0)
    return {x.name: [x.low, x.high, *random.uniform(x.low, x.high, count - 2).tolist()] for x in system.inputs}


def difference(system, columns, theirs):
    return np.abs(np.ravel(theirs) - outputs(system, columns)).max() / (system.output.high - system.output.low)


def exports(folder):
    print("The largest difference from our outputs, as a share of an output's range, over each agent's systems")
    for name in ("paper", "paper-mamdani", "champion"):
        shares, runs, systems = defaultdict(list), [], load_agent(name).systems
        for system in systems:
            columns = cases_of(system, FUZZYLITE_CASES)
            for format in ("fll", "fis", "fcl"):
                path = export(name, format, folder / f"rules.{format}", system.name, "fuzzylite")
                shares[f"fuzzylite {format}"].append(difference(system, columns, fuzzylite(path, columns)))
                again = outputs(import_agent(path).system(), columns)
                shares["imported again"].append(difference(system, columns, again))
            path = export(name, "fis", folder / f"octave{len(runs)}.fis", system.name, "octave")
            runs.append((path, cases_of(system, OCTAVE_CASES)))
        for system, (_, columns), theirs in zip(systems, runs, octave(runs, folder), strict=True):
            shares["Octave"].append(difference(system, columns, theirs))
        print(f"  {name}:", ", ".join(f"{tool} {np.max(each):.1e}" for tool, each in shares.items()))


def large_system(folder):
    counts, levels = dict(zip("abcdef", (5, 3, 3, 3, 2, 2), strict=True)), 5
    inputs = {}
    for name, count in counts.items():
        peaks = [0, *np.linspace(0, 1, count).tolist(), 1]
        inputs[name] = {"range": [0, 1], "terms": {f"t{n}": peaks[n : n + 3] for n in range(count)}}
    rules = []
    for terms in itertools.product(*map(range, counts.values())):
        level = round(
            (levels - 1) * np.mean([n / (count - 1) for n, count in zip(terms, counts.values(), strict=True)])
        )
        conditions = " AND ".join(f"{name} IS t{n}" for name, n in zip(counts, terms, strict=True))
        rules.append(f"IF {conditions} THEN y IS level{level}")
    output = {"range": [0, 1], "terms": {f"level{n}": n / (levels - 1) for n in range(levels)}}
    agent = check_agent({"systems": {"y": {"inference": "tsk", "rules": rules, "inputs": inputs, "output": output}}})
    path = export(agent, "fis", folder / "large.fis")
    infer_batch(RuleBase(agent.systems), dict.fromkeys(counts, 0.5))  # Compiling is not timed.
    began = time.process_time()
    import_agent(path, folder / "large.toml")
    loaded = time.process_time()
    table = pd.DataFrame(np.random.default_rng(0).random((1000, 6)), columns=list(counts))
    study = {"agent": folder / "large.toml", "examples": table.assign(y=(table**2).mean(axis=1)), "games": 64}
    result = tune({**study, "trials": 160, "population": 16, "prune": False}, folder / "large", jobs=1)
    tuning = time.process_time() - loaded
    error = next(each for each in result.summary.outcome.test.figures if each.measure == "error")
    print(f"{len(rules)} rules, 6 inputs: imported in {loaded - began:.2f} CPU s, tuned in {tuning:.0f} CPU s")
    print(f"  mean error on held-out rows: from {error.before.mean:.1f}% to {error.after.mean:.1f}% of the range")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "exports": lambda: exports(Path(scratch)),
            "large": lambda: large_system(Path(scratch)),
        }
        for part in sys.argv[1:] or parts:
            parts[part]()
