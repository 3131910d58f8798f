"""How long two short commands take, once all is compiled. Give the `kessler-tuner` of each release to compare."""

import statistics
import subprocess
import sys
import time

LINES = ("--version", "evaluate champion --games 1")
RUNS = 7


def seconds(program, line):
    began = time.perf_counter()
    subprocess.run([program, *line.split()], capture_output=True, check=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    programs = sys.argv[1:] or ["kessler-tuner"]
    for line in LINES:
        _compiling, *runs = ([seconds(program, line) for program in programs] for _ in range(1 + RUNS))
        for program, own in zip(programs, zip(*runs, strict=True), strict=True):
            print(f"{statistics.median(own):5.2f} s  {program} {line}")
