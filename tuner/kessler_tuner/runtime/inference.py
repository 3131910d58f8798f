"""Compiled inference of a rule base, for one case or for a table of them."""

from collections.abc import Callable, Mapping, Sequence
from types import FunctionType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.inference import run_steps
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.steps import BASIC_OPERATIONS, Buffer, Floats, Step
from kessler_agent.intrinsics import padded
from kessler_tuner.runtime.compiler.machine_code import address, compiled
from kessler_tuner.runtime.compiler.records import BUFFER_WIDTH, address_of, new_buffer, new_table


class CompiledRuleBase(RuleBase):
    """A rule base whose inference is compiled. Its buffer is working space, so each thread needs its own."""

    def __init__(self, systems: Sequence[System]) -> None:
        super().__init__(systems)
        program, self.infer_table = self.program, compiled(infer_table)
        self.steps, self.buffer = new_table(Step, program.steps), new_buffer(program.rows)
        self.native = inference_kernel(program.steps), address_of(self.steps), len(self.steps), address_of(self.buffer)
        self.reads = [(name, row) for layout in program.layouts.values() for name, row in layout.inputs.items()]
        self.first_case = self.buffer[:, 0].data

    def __call__(self, /, **inputs: float) -> dict[str, float]:
        case = self.first_case
        try:
            for name, row in self.reads:
                case[row] = value = float(inputs[name])  # type: ignore[call-overload]
                if value != value:
                    raise KeyError(name)
        except KeyError:
            return super().__call__(**inputs)  # It says what is missing.
        self.infer_table(*self.native, None, 0, 0, None, 1)
        return {name: case[layout.output] for name, layout in self.program.layouts.items()}


def infer_batch(rules: RuleBase, columns: Mapping[str, ArrayLike]) -> dict[str, NDArray[np.float64]]:
    """Each system's output for a table of cases, from the compiled code."""
    fast = rules if isinstance(rules, CompiledRuleBase) else CompiledRuleBase(rules.systems)
    layouts, inputs = fast.program.layouts, len(fast.reads)
    rows = np.array([*(row for _, row in fast.reads), *(each.output for each in layouts.values())], np.int64)
    table = np.empty((len(rows), max(map(np.size, columns.values()))))
    for column, (name, _) in zip(table, fast.reads, strict=False):
        column[:] = columns[name]
    fast.infer_table(*fast.native, address_of(rows), inputs, len(rows), address_of(table), table.shape[1])
    return dict(zip(layouts, table[inputs:], strict=True))


def inference_kernel(steps: Sequence[Step]) -> int:
    """The general operations take long to compile, so they are left out for systems that do without them."""
    if all(step.operation in BASIC_OPERATIONS for step in steps):
        names = {**run_steps.__globals__, "run_general_step": no_general_step}
        return address("inference.basic", lambda: inference_by(FunctionType(run_steps.__code__, names)), __file__)
    return address("inference.general", lambda: inference_by(run_steps), __file__)


def no_general_step(steps: Sequence[Step], index: int, buffer: Buffer, cases: int) -> None:
    raise ValueError("This operation is not a basic one")


def inference_by(run: Callable[..., None]) -> Callable[..., None]:
    def infer(steps: Sequence[Step], first: int, last: int, buffer: Buffer, cases: int) -> None:
        if cases == 1:  # Given the constant, the compiler makes a copy with no loops.
            run(steps, first, last, buffer, 1)
        else:
            run(steps, first, last, buffer, padded(cases))

    return infer


def infer_table(
    infer: Callable[[Sequence[Step], int, int, Buffer, int], None],
    steps: Sequence[Step],
    count: int,
    buffer: Buffer,
    rows: Sequence[int],
    inputs: int,
    columns: int,
    table: Floats,
    total: int,
) -> None:
    """Run the steps on `total` cases. The table's columns lie end to end, the inputs first, and each has a row."""
    first = 0
    while first < total:
        cases = BUFFER_WIDTH if total - first > BUFFER_WIDTH else total - first
        for n in range(inputs):
            row = buffer[rows[n]]
            for i in range(cases):
                row[i] = table[n * total + first + i]
        infer(steps, 0, count, buffer, cases)
        for n in range(inputs, columns):
            row = buffer[rows[n]]
            for i in range(cases):
                table[n * total + first + i] = row[i]
        first += cases
