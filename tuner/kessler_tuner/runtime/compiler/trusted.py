"""What our own compiled code calls in place of some plain functions."""

import math
from typing import Any

from numba.core.registry import cpu_target

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.intrinsics import copy_values, fill_values, first_highest, padded, resize

_, PROCESSOR, FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 8 if PROCESSOR.startswith("znver") and "+avx512f" in FEATURES else 4  # LLVM uses no wider vectors elsewhere.


def whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES


def set_count(state: Any, count: int) -> None:
    state.count = count


def copy_each(source: Floats, destination: Floats, count: int) -> None:
    for i in range(whole_vectors(count)):
        destination[i] = source[i]


def fill_each(values: Floats, first: int, last: int, value: float) -> None:
    for i in range(first, first + whole_vectors(last - first)):
        values[i] = value


def maximum(a: float, b: float) -> float:
    """Of two numbers that are not NaN. A loop that keeps the maximum in this way vectorises."""
    return max(a, b)


def first_highest_of_vectors(values: Floats, count: int) -> int:
    first_value, highest, place = values[0], values[0], count
    if math.isnan(first_value):
        return 0
    for i in range(whole_vectors(count)):
        highest = maximum(highest, values[i] if (values[i] > first_value) & (i < count) else first_value)
    for i in range(whole_vectors(count)):
        place = min(place, i if values[i] == highest else count)
    return place


def least(a: float, b: float) -> float:
    return b if b < a else a


def most(a: float, b: float) -> float:
    return b if b > a else a


FOR_TRUSTED: dict[Any, Any] = {
    padded: whole_vectors,
    resize: set_count,
    copy_values: copy_each,
    fill_values: fill_each,
    first_highest: first_highest_of_vectors,
    min: least,
    max: most,
}
