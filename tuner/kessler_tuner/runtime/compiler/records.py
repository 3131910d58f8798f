"""The compiled form of annotated classes: records that Python reads through ctypes, and compiled code in place."""

import ctypes
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.intrinsics import capacity_of

BUFFER_WIDTH = 136  # Cases inferred at a time. The buffer then stays in the processor's nearest cache.
CACHE_LINE = 64  # bytes. Every list starts on one, so that no vector has to be read from two.
SCALARS: dict[Any, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}


@cache
def hints_of(kind: Any) -> dict[str, Any]:
    return {name: resolved(hint, kind) for name, hint in get_type_hints(kind, include_extras=True).items()}


def resolved(hint: Any, owner: type) -> Any:
    """Python 3.10 leaves a quoted name as it is inside Sequence[...] and Callable[...]."""
    if isinstance(hint, str):
        modules = [sys.modules.get(each.__module__) for each in owner.__mro__]
        return next(getattr(module, hint) for module in modules if hasattr(module, hint))
    if isinstance(hint, list):
        return [resolved(each, owner) for each in hint]
    if (origin := get_origin(hint)) in (Sequence, Callable):
        return origin[tuple(resolved(each, owner) for each in get_args(hint))]
    return hint


@cache
def structure(kind: type) -> Any:
    """Lists and nested state lie inside the record. A link, a table or a function is an address."""
    fields: list[tuple[str, Any]] = []
    for name, hint in hints_of(kind).items():
        if hint == Floats:
            raise TypeError(f"{kind.__name__}.{name} has no capacity. Declare it as Annotated[Floats, capacity].")
        if has_lists(hint):
            end = ctypes.sizeof(laid_out(kind, [*fields, (name, ctypes.c_double * 0)]))
            fields.append((f"before {name}", ctypes.c_char * (-end % CACHE_LINE)))
        if (capacity := capacity_of(hint)) is not None:
            fields.append((name, ctypes.c_double * capacity))
        else:
            fields.append((name, ctypes.c_void_p if get_origin(hint) else SCALARS.get(hint) or structure(hint)))
    return laid_out(kind, fields)


def laid_out(kind: type, fields: list[tuple[str, Any]]) -> Any:
    return type(kind.__name__, (ctypes.Structure,), {"_fields_": fields})


def has_lists(hint: Any) -> bool:
    return capacity_of(hint) is not None or (not get_origin(hint) and any(map(has_lists, hints_of(hint).values())))


@cache
def dtype_of(kind: type) -> Any:
    return np.dtype(structure(kind))


def new_record(kind: type) -> Any:
    """A zeroed record. The system lends only the pages that are touched."""
    return structure(kind).from_buffer(aligned_zeros(ctypes.sizeof(structure(kind))))


def new_buffer(rows: int) -> NDArray[np.float64]:
    return aligned_zeros(8 * rows * BUFFER_WIDTH).view(np.float64).reshape(rows, BUFFER_WIDTH)


def aligned_zeros(size: int) -> NDArray[np.uint8]:
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-address_of(room) % CACHE_LINE :][:size]


def new_table(kind: type, rows: Iterable[tuple[Any, ...]]) -> NDArray[np.void]:
    return np.array(list(rows), dtype_of(kind))


def new_array(kind: type, rows: Sequence[tuple[Any, ...]]) -> Any:
    """A short table, whose rows may leave out their last fields."""
    return (structure(kind) * len(rows))(*rows)


def address_of(thing: Any) -> int:
    return int(thing.ctypes.data) if isinstance(thing, np.ndarray) else ctypes.addressof(thing)
