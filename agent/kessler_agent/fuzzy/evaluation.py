"""Inference from plain Python, by name."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.inference import run_steps
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.program import Program


class Inference(NamedTuple):
    """What one system concluded, with a value for each case."""

    output: list[float]
    strengths: list[list[float]]  # For each rule, with its weight applied.


class RuleBase:
    """Systems made ready to be evaluated many times."""

    def __init__(self, systems: Sequence[System]) -> None:
        self.systems = tuple(systems)
        self.program = Program(self.systems)
        # The inputs that rules read and that no system feeds, in order.
        self.inputs = list(dict.fromkeys(name for layout in self.program.layouts.values() for name in layout.inputs))

    def __call__(self, /, **inputs: float) -> dict[str, float]:
        """Each system's output for one case."""
        buffer = self.run({name: [value] for name, value in inputs.items()})
        return {name: buffer[layout.output][0] for name, layout in self.program.layouts.items()}

    def evaluate(self, columns: Mapping[str, Sequence[float]]) -> dict[str, Inference]:
        """Each system's output and firing strengths, for a column of values for each input."""
        buffer = self.run(columns)
        results = {}
        for system in self.systems:
            layout = self.program.layouts[system.name]
            rules = zip(system.rules, layout.rules, strict=True)
            strengths = [[truth * rule.weight for truth in buffer[row]] for rule, row in rules]
            results[system.name] = Inference(buffer[layout.output], strengths)
        return results

    def run(self, columns: Mapping[str, Sequence[float]]) -> list[list[float]]:
        missing = [name for name in self.inputs if name not in columns]
        if missing:
            raise InputError(f"Give a value for {', '.join(missing)}.")
        cases = max(map(len, columns.values()), default=1)
        buffer = [[0.0] * cases for _ in range(self.program.rows)]
        for layout in self.program.layouts.values():
            for name, row in layout.inputs.items():
                buffer[row] = [float(value) for value in columns[name]]
                if len(buffer[row]) != cases or any(map(math.isnan, buffer[row])):
                    raise InputError(f'"{name}" has a missing or NaN value. Give a number for every case.')
        run_steps(self.program.steps, 0, len(self.program.steps), buffer, cases)
        return buffer
