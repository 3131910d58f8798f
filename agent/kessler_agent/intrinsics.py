"""Plain functions that the compiler replaces with an instruction or two."""

from typing import TypeVar

Number = TypeVar("Number", int, float)


def padded(count: int) -> int:
    """A loop's length. Once compiled it is made up to whole vectors, as spare cases cost less than a ragged end."""
    return count


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def pick(condition: bool, one: Number, other: Number) -> Number:
    """Once compiled this does not branch, which suits a condition that the processor cannot foresee."""
    return one if condition else other
