"""Other tools' files: `tables` imports them, `refit` refits them, and `fuzz FORMAT [SECONDS]` damages them.

It needs ../shared/formats, and also uses the examples of Debian's fuzzylite where they are installed.
"""

import logging
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

from kessler_agent.fuzzy.definition import is_of_first_format
from kessler_spaces.audit import audit
from kessler_tuner import InputError, RuleBase, convert, import_agent
from kessler_tuner.exchange.vocabulary import FCL_WORDS, FIS_SHAPES, FIS_WORDS, FLL_SHAPES, FLL_WORDS, FUZZYLITE

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "formats"
EXAMPLES = Path("/usr/share/doc/fuzzylite/examples")
AGREEMENT = 0.0025  # Of an output's range. Only .fll records the samples with which a table was made.
CPU_SECONDS = 10  # For one damaged file.
NUMBERS = ["0", "-0", "1", "-1", "0.5", "1e-320", "1e15", "1e308", "1e999", "nan", "inf", "-inf", "9" * 400, "0,5", ""]
MARKS = [*"()[]',;:=#%.\n\t\0\"\\", "(*", "//", ":=", "..", "é", "距", "\u2028", " not ", " very ", " or ", " and "]
HEDGED = dict.fromkeys(["is", "is not", "is very", "is seldom not", "IS", "IS NOT"])
ALTERNATIVES = [FLL_SHAPES, FIS_SHAPES[FUZZYLITE], FLL_WORDS, FIS_WORDS, FCL_WORDS, HEDGED]


def files_in(folder, suffix="f[lic][ls]"):
    return sorted(folder.rglob(f"*.{suffix}"))


def table_of(path):
    if path.stem == "junit_tipper":
        return np.loadtxt(path.with_suffix(".txt"), skiprows=1) / 100
    return np.loadtxt(Path(str(path).replace("/original", "").replace("_octave", "")).with_suffix(".fld"), skiprows=1)


def difference(path, tool=None):
    """The largest, as a share of an output's range. Where the table has NaN we must have NaN, or the default."""
    from kessler_tuner.runtime.inference import infer_batch

    systems = import_agent(path, tool=tool).systems
    table, inputs = table_of(path), dict.fromkeys(each.name for system in systems for each in system.inputs)
    ours, worst = infer_batch(RuleBase(systems), dict(zip(inputs, table.T, strict=False))), 0.0
    for system, theirs in zip(systems, table[:, -len(systems) :].T, strict=True):
        theirs = np.where(np.isnan(theirs), system.output.default, theirs)
        shares = np.abs(ours[system.name] - theirs) / (system.output.high - system.output.low)
        worst = max(
            worst, np.where(np.isnan(theirs) & np.isnan(ours[system.name]), 0, np.nan_to_num(shares, nan=1)).max()
        )
    return worst


def tables():
    for folder in (SHARED, EXAMPLES):
        counts = Counter()
        for path in files_in(folder):
            try:
                share = difference(path)
                verdict, detail = "agrees" if share <= AGREEMENT else "differs", f"{share:.1e}"
                if verdict == "differs":
                    detail += f", and {difference(path, 'fuzzylite'):.1e} when read as fuzzylite reads it"
            except InputError as error:
                verdict, detail = "refused", error.problem
            counts[verdict] += 1
            print(f"{path.relative_to(folder)!s:56}{verdict}: {detail}")
        print(folder, dict(counts))


def refit():
    for path in files_in(SHARED, "fll"):
        if not all(map(is_of_first_format, import_agent(path).systems)):
            result = convert(path, triangles=True)
            moved = ", ".join(f"{mean:.1%} and at most {most:.1%}" for mean, most in result.moved.values())
            print(f"{path.name}: {moved}; {audit(result.agent).problems[:2] or 'readable'}", flush=True)


def mutated(text, others, chance):
    pieces = re.findall(r"[\w.-]+|\s+|.", text)
    for _ in range(chance.choice([1, 1, 1, 1, 2, 3, 8])):
        at, kind = chance.randrange(len(pieces)), chance.randrange(12)
        end = at + chance.choice([1, 2, 5, 20, 100])
        numeric = [index for index, piece in enumerate(pieces) if piece[-1:].isdigit()] or [at]
        words = chance.choice([each for each in ALTERNATIVES if not each.keys().isdisjoint(pieces)] or ALTERNATIVES)
        if kind < 2:
            pieces[chance.choice(numeric)] = chance.choice(NUMBERS)
        elif kind == 2:
            pieces[at] = chance.choice(re.findall(r"[\w.-]+", chance.choice([text, chance.choice(others)])))
        elif kind == 3:
            pieces.insert(at, chance.choice(MARKS))
        elif kind == 4:
            pieces[at:end] = [""]
        elif kind == 5:
            pieces[at:end] = ["".join(pieces[at:end])[:500] * chance.choice([2, 2, 2, 3, 3, 50, 5000])]
        elif kind > 7:  # The file may well stay valid, so that the damage reaches the inference.
            places = [index for index, piece in enumerate(pieces) if piece in words] or [at]
            pieces[chance.choice(places)] = chance.choice(list(words))
        else:
            pieces.insert(at, f"\n{chance.choice(chance.choice(others).splitlines())}\n")
    return "".join(pieces)


def outcome_of(path, value):
    """A file must be refused with its name, or give a rule base that can be evaluated."""
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        rules = RuleBase(import_agent(path).systems)
        rules(**dict.fromkeys(rules.inputs, value))
    except Exception as error:
        if isinstance(error, InputError) and str(path) in error.place:
            return "refused"
        traceback.print_exc(-3)
        return "failed"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "read"


def out_of_time(*_):
    raise RuntimeError(f"This input took over {CPU_SECONDS} s of CPU time.")


def fuzz(format, seconds="600", seed="0"):
    """The run is timed by the clock, and each input by the CPU, which takes a POSIX system."""
    import resource

    signal.signal(signal.SIGPROF, out_of_time)
    folders = (SHARED, ROOT / "tests", EXAMPLES)
    texts = [path.read_text("utf-8") for folder in folders for path in files_in(folder, format)]
    chance, counts, slowest, began = random.Random(int(seed)), Counter(), 0.0, time.monotonic()
    path = Path(tempfile.mkdtemp()) / f"damaged.{format}"
    while time.monotonic() < began + float(seconds):
        path.write_text(mutated(chance.choice(texts), texts, chance), encoding="utf-8")
        started = time.thread_time()
        outcome = outcome_of(path, chance.uniform(-1, 2))
        slowest = max(slowest, time.thread_time() - started)
        counts[outcome] += 1
        if outcome == "failed":
            print("Kept as", path.rename(path.with_stem(f"failed-{counts.total()}")), flush=True)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{format}: {len(texts)} files, {counts.total():,} inputs, {dict(counts)} in {time.process_time():.0f} CPU s")
    print(f"The slowest took {slowest:.1f} CPU s, and the process {memory:.0f} MB at most.")
    sys.exit(bool(counts["failed"]))


if __name__ == "__main__":
    logging.disable(logging.INFO)
    {"tables": tables, "refit": refit, "fuzz": fuzz}[sys.argv[1] if sys.argv[1:] else "tables"](*sys.argv[2:])
