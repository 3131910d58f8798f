"""What a user's compiled code runs where Numba's own meaning is not Python's. `subset.py` says which runs when."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

LARGEST_WHOLE = 9.2e18  # A little under 2**63, so that a float can tell whether a result fits.
LARGEST_EXACT = 2.0**53
LONGEST_RANGE = 10_000_000
TOO_LARGE = "A whole number is too large for compiled code. Work with floats, such as 2.0 for 2"
COMPENSATED_SUM = sys.version_info >= (3, 12)

Function = Callable[..., Any]


def check_set(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError("A variable is read before it is set. Give it a first value")


def check_whole(value: float) -> None:
    if math.isnan(value):
        raise ValueError("NaN is not a whole number")
    if abs(value) > LARGEST_WHOLE:
        raise OverflowError(TOO_LARGE)


def without_overflow(operation: Function) -> Function:
    def checked(a: int, b: int) -> Any:
        check_whole(operation(float(a), float(b)))
        return operation(a, b)

    return checked


def to_whole(rounding: Function) -> Function:
    def checked(value: float) -> Any:
        check_whole(value)
        return rounding(value)

    return checked


def within_domain(function: Function, if_infinite: type[Exception]) -> Function:
    """Python raises where C gives a NaN or an infinity."""
    problem = f"math.{function.__name__} has no finite value for this number"

    def checked(value: float) -> Any:
        result = function(value)
        if math.isnan(result) and not math.isnan(value):
            raise ValueError(problem)
        if math.isinf(result) and math.isfinite(value):
            raise if_infinite(problem)
        return result

    return checked


def exactly(comparison: Function) -> Function:
    """Python compares a whole number with a float exactly, where Numba first rounds it to a float."""

    def compare(a: Any, b: Any) -> Any:
        if a == b and LARGEST_EXACT <= abs(float(a)) < 2.0**63:
            return comparison(int(a), int(b))
        return comparison(a, b)

    return compare


def same(value: Any) -> Any:
    return value


def shift_left(value: int, bits: int) -> int:
    check_whole(value * 2.0 ** min(bits, 64))
    return value << shift_of(bits)


def shift_right(value: int, bits: int) -> int:
    return value >> shift_of(bits)


def shift_of(bits: int) -> int:
    if bits < 0:
        raise ValueError("A shift cannot be negative")
    return min(bits, 63)


def power(base: float, exponent: float) -> float:
    result: float = base**exponent
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        if base == 0.0:
            raise ZeroDivisionError("0 has no negative power")
        if math.isnan(result):
            raise ValueError("A negative number has no fractional power")
        raise OverflowError("The power is too large for a float")
    return result


def power_of_whole(base: float, exponent: float) -> float:
    """Python's is whole or a fraction, as the exponent's sign has it. A float holds either, up to a size."""
    result = power(base, exponent)
    if abs(result) > LARGEST_EXACT:
        raise OverflowError(TOO_LARGE)
    return result


def rounding_error(a: float, b: float) -> float:
    """What a * b loses to rounding, exactly (Dekker's product)."""
    a_high, b_high = a * 134217729.0 - (a * 134217729.0 - a), b * 134217729.0 - (b * 134217729.0 - b)
    a_low, b_low = a - a_high, b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


def hypot(x: float, y: float) -> float:
    """Python's is right to the last bit and C's is not, which would change the nearest of a ring of asteroids."""
    long, short, root = max(abs(x), abs(y)), min(abs(x), abs(y)), math.sqrt(x * x + y * y)
    if not 1e-140 < root < 1e140:
        return math.hypot(x, y)
    errors = rounding_error(long, long) + rounding_error(short, short) - rounding_error(root, root)
    return root + (long * long - root * root + short * short + errors) / (2.0 * root)


def round_to(value: float, digits: int) -> float:
    """Python rounds the exact value: 0.35 is a little under 0.35, though 0.35 * 10 is 3.5."""
    if not 0 <= digits <= 22:
        return round(value, digits)
    scale = 10.0 ** float(digits)
    scaled, error = value * scale, rounding_error(value, scale)
    if not abs(scaled) < LARGEST_EXACT:
        return value
    if scaled % 1.0 == 0.5 and error != 0.0:
        scaled += math.copysign(0.5, error)
    return float(np.rint(scaled) / scale)


def is_given(value: Any) -> bool:
    return value is not None and value != 0


def is_not_given(value: Any) -> bool:
    return not is_given(value)


def equal(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is None and b is None
    return bool(a == b)


def unequal(a: Any, b: Any) -> bool:
    return not equal(a, b)


def has_items(values: Any) -> bool:
    return len(values) > 0


def is_empty(values: Any) -> bool:
    return len(values) == 0


def extreme(is_better: Function) -> Function:
    def best_of(values: Any) -> Any:
        if len(values) == 0:
            raise ValueError("An empty list has no min or max")
        best = values[0]
        for value in values:
            if is_better(value, best):
                best = value
        return best

    return best_of


def sum_of_wholes(values: Any) -> int:
    total = 0
    for value in values:
        check_whole(float(total) + value)
        total += value
    return total


def sum_of_floats(values: Any) -> float:
    total, lost = 0.0, 0.0
    for value in values:
        after = total + value
        lost += total - after + value if abs(total) >= abs(value) else value - after + total
        total = after
    return total + lost if COMPENSATED_SUM and math.isfinite(lost) else total


def any_of(values: Any) -> bool:
    return count_zeros(values) < len(values)


def all_of(values: Any) -> bool:
    return count_zeros(values) == 0


def containing(is_equal: Function) -> Function:
    def contains(values: Any, wanted: Any) -> bool:
        found = False
        for value in values:
            found |= is_equal(value, wanted)
        return found

    return contains


def count_zeros(values: Any) -> int:
    count = 0
    for value in values:
        count += value == 0
    return count


def list_of_range(values: range) -> list[int]:
    if (float(values.stop) - float(values.start)) / values.step > LONGEST_RANGE:
        raise MemoryError("The range is too long to be a list")
    return list(values)


def copy_of_array(values: Any) -> Any:
    return values.copy()


def on_array(function: Function) -> Function:
    def apply(values: Any) -> Any:
        return function(np.array(values))

    return apply


def clip(values: Any, low: Any, high: Any) -> Any:
    """Numba's own cuts bounds that are floats to fit an array of whole numbers."""
    return np.minimum(np.maximum(values, low), high)


def masked(values: Any, mask: Any) -> Any:
    if len(values) != len(mask):
        raise IndexError("The mask and the array differ in length")
    return values[mask]


def copy_of_slice(values: Any, part: slice) -> list[Any]:
    return list(values[part])


def fill_slice(values: Any, part: slice, source: Any) -> None:
    places, items = values[part], list(source)
    if len(places) != len(items):
        raise ValueError("A list in memory keeps its length. Give as many items as the slice has")
    for i in range(len(items)):
        places[i] = items[i]


def joined(first: Any, second: Any) -> list[Any]:
    return list(first) + list(second)


def repeated(values: Any, times: int) -> list[Any]:
    check_whole(float(len(values)) * float(times))
    return list(values) * times


def times_repeated(times: int, values: Any) -> list[Any]:
    return repeated(values, times)
