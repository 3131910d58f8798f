"""Inference on many cases in plain Python, where one loop that does every step is much quicker than a loop for each.

The arithmetic is that of `run_steps`, to the last bit.
"""

import math
from collections.abc import Callable, Sequence
from textwrap import indent
from typing import Any

from kessler_agent.fuzzy.steps import (
    ADD_POINTS,
    ADD_SLOPE,
    CENTRE,
    CLAMP,
    CLEAR,
    COMPLEMENT,
    FUZZIFY,
    MAXIMUM,
    MINIMUM,
    PRODUCT,
    SCALE,
    UNIT_MASS,
    Buffer,
    Step,
)

# Each row of the buffer is a variable. A comparison with NaN is false, which makes an upright side 1.
RISING_SIDE = "{target} = 0.0 if {left} < {a} else side if (side := ({left} - {a}) * {b}) < 1.0 else 1.0"
FALLING_SIDE = "{target} = 0.0 if {left} > {d} else side if (side := ({d} - {left}) * {c}) < 1.0 else 1.0"
STEP_SOURCES = {
    FUZZIFY: FALLING_SIDE
    + "\nif {target} and (side := ({left} - {a}) * {b}) < {target}: {target} = side if side > 0.0 else 0.0",
    CLAMP: "{target} = {a} if {left} < {a} else {d} if {left} > {d} else {left}",
    COMPLEMENT: "{target} = 1.0 - {left}",
    MINIMUM: "{target} = {left} if {left} < {right} else {right}",
    PRODUCT: "{target} = {left} * {right}",
    MAXIMUM: "{target} = {left} if {left} > {right} else {right}",
    SCALE: "{target} = {left} * {weight}",
    CENTRE: "{target} = {left}_moment / {left} if {left} > 0.0 else {a}",
    CLEAR: "{target} = {target}_moment = 0.0",
    ADD_POINTS: """if {left} or {right}:
    one = {left} * {weight}
    other = {right} * {b}
    {target} += one + other
    {target}_moment += one * {a} + other * {c}""",
    ADD_SLOPE: "{target}_moment += {left} * {weight} * {a} * {right}",
    UNIT_MASS: "{target} = 1.0 if {target} > 0.0 else 0.0",
}
UNROLLED_SOURCE = """
def run(buffer, cases):
    outputs = []
    for {inputs}, in zip({rows}):
{steps}
        outputs.append(row{output})
    buffer[{output}][:cases] = outputs
"""


def unrolled(steps: Sequence[Step], inputs: Sequence[int], output: int) -> Callable[[Buffer, int], None] | None:
    """A function that fills the `output` row alone, if these steps are all simple. Its source holds only numbers."""
    if not inputs or any(step.operation not in STEP_SOURCES for step in steps):
        return None
    source = UNROLLED_SOURCE.format(
        inputs=", ".join(f"row{row}" for row in inputs),
        rows=", ".join(f"buffer[{row}][:cases]" for row in inputs),
        steps=indent("\n".join(map(step_source, steps)), 8 * " "),
        output=output,
    )
    names: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
    exec(source, names)
    return names["run"]  # type: ignore[no-any-return]


def step_source(step: Step) -> str:
    source = STEP_SOURCES[step.operation]
    if step.operation == FUZZIFY and (step.a == -math.inf or step.d == math.inf):
        source = FALLING_SIDE if step.a == -math.inf else RISING_SIDE
    rows = {name: f"row{getattr(step, name)}" for name in ("target", "left", "right")}
    return source.format(**rows, **{name: float(getattr(step, name)) for name in ("weight", "a", "b", "c", "d")})
