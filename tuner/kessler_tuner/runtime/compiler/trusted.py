"""What our own compiled code calls in place of some plain functions."""

from typing import Any

from numba.core.registry import cpu_target

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.intrinsics import copy_values, padded, resize

_, PROCESSOR, FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 8 if PROCESSOR.startswith("znver") and "+avx512f" in FEATURES else 4  # LLVM uses no wider vectors elsewhere.


def whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES


def set_count(state: Any, count: int) -> None:
    state.count = count


def copy_each(source: Floats, destination: Floats, count: int) -> None:
    for i in range(whole_vectors(count)):
        destination[i] = source[i]


def least(a: float, b: float) -> float:
    return b if b < a else a


def most(a: float, b: float) -> float:
    return b if b > a else a


FOR_TRUSTED: dict[Any, Any] = {padded: whole_vectors, resize: set_count, copy_values: copy_each, min: least, max: most}
