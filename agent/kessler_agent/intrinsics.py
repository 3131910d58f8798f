"""What code shares with the compiler: how it declares a list, and functions that become an instruction or two."""

from typing import Annotated, Any, TypeVar, get_args, get_origin

from kessler_agent.fuzzy.steps import Floats

Number = TypeVar("Number", int, float)


def capacity_of(hint: Any) -> int | None:
    """Of a field that is a list, which is declared as `Annotated[Floats, capacity]`."""
    return int(get_args(hint)[1]) if get_origin(hint) is Annotated and get_args(hint)[0] == Floats else None


def padded(count: int) -> int:
    """A loop's length. Once compiled it is made up to whole vectors, as spare cases cost less than a ragged end."""
    return count


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def count_bits(bits: int) -> int:
    return bits.bit_count()


def pick(condition: bool, one: Number, other: Number) -> Number:
    """Once compiled this does not branch, which suits a condition that the processor cannot foresee."""
    return one if condition else other


def first_highest(values: Floats, count: int) -> int:
    return max(range(count), key=values.__getitem__)


def copy_values(source: Floats, destination: Floats, count: int) -> None:
    destination[:count] = source[:count]


def fill_values(values: Floats, first: int, last: int, value: float) -> None:
    values[first:last] = [value] * (last - first)


def resize(state: Any, count: int) -> None:
    """Set the `count` of state that a user's code reads, and make that the true length of each of its lists."""
    state.count = count
    for values in vars(state).values():
        if isinstance(values, list):
            del values[count:]
            values += [0.0] * (count - len(values))
