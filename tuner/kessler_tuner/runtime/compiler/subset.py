"""The Python that a user's compiled code may use. Each operator and call is looked up here, or else it is refused.

An entry is listed only if it means what it does in plain Python, and cannot reach outside its operands. Where Numba's
own would not, a stand-in runs instead.
"""

import math
import operator as op
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.core import types, utils
from numba.extending import overload

from kessler_tuner.runtime.compiler import stand_ins as ours
from kessler_tuner.runtime.compiler.lists import GivenList
from kessler_tuner.runtime.compiler.mistakes import SUBSET
from kessler_tuner.runtime.compiler.pointers import MisuseError

Operand = Callable[[Any], Any]
"""Given the type of a value, the type that it is converted to, or None if it is not of this kind."""
NUMBERS = (types.boolean, types.int64, types.float64)


def plain(given: Any) -> Any:
    """A value that may be None raises a TypeError when it is converted, as it does in Python."""
    return types.unliteral(given.type if isinstance(given, types.Optional) else given)


def among(*kinds: Any, becomes: Any = None) -> Operand:
    return lambda given: (becomes or plain(given)) if plain(given) in kinds else None


def instance(*classes: Any) -> Operand:
    return lambda given: plain(given) if isinstance(plain(given), classes) else None


def either(*operands: Operand) -> Operand:
    return lambda given: next((found for each in operands if (found := each(given)) is not None), None)


def holding(container: Operand, item: Operand) -> Operand:
    def convert(given: Any) -> Any:
        found = container(given)
        items = found.types if isinstance(found, types.BaseTuple) else [getattr(found, "dtype", None)]
        return found if all(each is not None and item(each) is not None for each in items) else None

    return convert


def anything(given: Any) -> Any:
    return given


def maybe_none(given: Any) -> Any:
    return given if isinstance(given, types.Optional | types.NoneType) else None


def number_or_none(given: Any) -> Any:
    return maybe_none(given) if plain(given) in NUMBERS else None


def fixed_exponent(given: Any) -> Any:
    return types.int64 if isinstance(given, types.IntegerLiteral) and 0 <= given.literal_value < 2**63 else None


def text(given: Any) -> Any:
    return given if isinstance(given, types.StringLiteral) else None


def given_list(given: Any) -> Any:
    return plain(given).as_array if isinstance(plain(given), GivenList) else None


def memory_list(given: Any) -> Any:
    return given_list(given) if getattr(given, "writable", False) else None


BOOL, FLOAT, NUMBER = among(types.boolean), among(types.float64), among(*NUMBERS)
WHOLE, REAL = among(types.boolean, types.int64, becomes=types.int64), among(*NUMBERS, becomes=types.float64)
WHOLE_AS_FLOAT = among(types.boolean, types.int64, becomes=types.float64)
SIGNED = either(WHOLE, FLOAT)
TUPLE, OWN_LIST, SLICE = instance(types.BaseTuple), instance(types.List), instance(types.SliceType)
ARRAY = holding(instance(types.Array), NUMBER)  # NumPy's
LIST = either(OWN_LIST, given_list)
SEQUENCE = either(LIST, TUPLE, ARRAY)
ITERABLE = instance(types.IterableType)
SORTABLE = either(NUMBER, holding(TUPLE, NUMBER))
FLAT_LIST = holding(LIST, SORTABLE)
FOR_NUMPY = either(NUMBER, ARRAY, given_list)
BOUND = either(WHOLE, among(types.none))


class Entry(NamedTuple):
    functions: Sequence[Any]  # A method is named with its dot, and its object is the first operand.
    operands: Sequence[Any]  # A last one of ... repeats the one before it.
    stand_in: Any = None


def arithmetic() -> Iterator[Entry]:
    for each in (op.add, op.sub, op.mul):
        yield Entry([each], [WHOLE, WHOLE], ours.without_overflow(each))
    yield Entry([op.floordiv, op.mod, divmod, math.gcd], [WHOLE, WHOLE])
    yield Entry([op.add, op.sub, op.mul, op.truediv, op.floordiv, op.mod, divmod], [REAL, REAL])
    yield Entry([op.pow, pow], [WHOLE, fixed_exponent], ours.without_overflow(op.pow))
    yield Entry([op.pow, pow], [WHOLE_AS_FLOAT, WHOLE_AS_FLOAT], ours.power_of_whole)
    yield Entry([op.pow, pow, math.pow], [REAL, REAL], ours.power)
    yield Entry([op.neg, op.pos, abs], [SIGNED])
    yield Entry([op.and_, op.or_, op.xor], [BOOL, BOOL])
    yield Entry([op.and_, op.or_, op.xor], [WHOLE, WHOLE])
    yield Entry([op.invert], [WHOLE])
    yield Entry([op.lshift], [WHOLE, WHOLE], ours.shift_left)
    yield Entry([op.rshift], [WHOLE, WHOLE], ours.shift_right)
    yield Entry([float], [either(REAL, text)])
    for rounding in (int, round, math.floor, math.ceil, math.trunc):
        yield Entry([rounding], [WHOLE], ours.same)
        yield Entry([rounding], [FLOAT], ours.to_whole(rounding))
    yield Entry([round], [REAL, WHOLE], ours.round_to)
    for name in ("sqrt", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "acosh", "atanh"):
        yield Entry([getattr(math, name)], [REAL], ours.within_domain(getattr(math, name), ValueError))
    for growing in (math.exp, math.expm1, math.sinh, math.cosh):
        yield Entry([growing], [REAL], ours.within_domain(growing, OverflowError))
    yield Entry([math.atan, math.tanh, math.asinh, math.erf, math.erfc, math.fabs, math.degrees, math.radians], [REAL])
    yield Entry([math.isnan, math.isinf, math.isfinite], [REAL])
    yield Entry([math.atan2, math.copysign], [REAL, REAL])
    yield Entry([math.hypot], [REAL, REAL], ours.hypot)


def logic() -> Iterator[Entry]:
    for function, on_none, on_list in [
        (bool, ours.is_given, ours.has_items),
        (op.not_, ours.is_not_given, ours.is_empty),
    ]:
        yield Entry([function], [number_or_none], on_none)
        yield Entry([function], [either(NUMBER, among(types.none))])
        yield Entry([function], [either(LIST, TUPLE)], on_list)
    for equality, stand_in in [(op.eq, ours.equal), (op.ne, ours.unequal)]:
        yield Entry([equality], [maybe_none, either(maybe_none, SORTABLE)], stand_in)
        yield Entry([equality], [SORTABLE, maybe_none], stand_in)
    for comparison in COMPARISONS:
        yield Entry([comparison], [WHOLE, FLOAT], ours.exactly(comparison))
        yield Entry([comparison], [FLOAT, WHOLE], ours.exactly(comparison))
    for operand in (SIGNED, holding(TUPLE, NUMBER), holding(OWN_LIST, NUMBER)):
        yield Entry(COMPARISONS, [operand, operand])
    yield Entry([op.is_, op.is_not], [anything, among(types.none)])
    yield Entry([op.is_, op.is_not], [BOOL, BOOL])


def sequences() -> Iterator[Entry]:
    yield Entry([range], [WHOLE, ...])
    yield Entry([slice], [BOUND, ...])
    yield Entry(["getiter", zip], [either(instance(GivenList, types.RangeType, types.IteratorType), SEQUENCE), ...])
    yield Entry(["iternext", enumerate], [ITERABLE])
    yield Entry([enumerate], [ITERABLE, WHOLE])
    yield Entry([len], [SEQUENCE])
    yield Entry([op.getitem], [SEQUENCE, WHOLE])
    yield Entry([op.getitem], [given_list, SLICE], ours.copy_of_slice)
    yield Entry([op.getitem], [either(FLAT_LIST, ARRAY), SLICE])
    yield Entry([op.setitem], [OWN_LIST, WHOLE, anything])
    yield Entry([op.setitem], [either(memory_list, ARRAY), WHOLE, NUMBER])
    yield Entry([op.setitem], [memory_list, SLICE, holding(SEQUENCE, NUMBER)], ours.fill_slice)
    yield Entry([op.contains], [holding(SEQUENCE, NUMBER), NUMBER], ours.containing(ours.exactly(op.eq)))
    yield Entry([op.contains], [holding(SEQUENCE, SORTABLE), SORTABLE], ours.containing(op.eq))
    yield Entry([op.add], [TUPLE, TUPLE])
    yield Entry([op.add], [FLAT_LIST, FLAT_LIST], ours.joined)
    yield Entry([op.iadd, ".extend"], [OWN_LIST, holding(OWN_LIST, SORTABLE)])
    yield Entry([op.mul], [FLAT_LIST, WHOLE], ours.repeated)
    yield Entry([op.mul], [WHOLE, FLAT_LIST], ours.times_repeated)
    yield Entry([list], [instance(types.RangeType)], ours.list_of_range)
    yield Entry([list, sorted], [either(holding(SEQUENCE, SORTABLE), instance(types.ZipType, types.EnumerateType))])
    for function, is_better in [(min, op.lt), (max, op.gt)]:
        yield Entry([function], [holding(SEQUENCE, SORTABLE)], ours.extreme(is_better))
        yield Entry([function], [SIGNED, SIGNED, ...])
        yield Entry([function], [SORTABLE, SORTABLE, ...])
    yield Entry([sum], [holding(SEQUENCE, WHOLE)], ours.sum_of_wholes)
    yield Entry([sum], [holding(SEQUENCE, FLOAT)], ours.sum_of_floats)
    yield Entry([any], [holding(SEQUENCE, NUMBER)], ours.any_of)
    yield Entry([all], [holding(SEQUENCE, NUMBER)], ours.all_of)
    yield Entry([".append"], [OWN_LIST, anything])
    yield Entry([".sort", ".reverse", ".pop"], [holding(OWN_LIST, SORTABLE)])
    yield Entry([".pop"], [holding(OWN_LIST, SORTABLE), WHOLE])
    yield Entry([".copy"], [either(FLAT_LIST, ARRAY)])
    yield Entry([".index", ".count"], [FLAT_LIST, SORTABLE])


def numpy() -> Iterator[Entry]:
    """An array is made with NumPy's own functions. Of a list it is a copy, never a view."""
    binary = [op.add, op.sub, op.mul, op.truediv, op.mod, op.and_, op.or_, *COMPARISONS]
    yield Entry([np.zeros, np.ones, np.arange], [WHOLE])
    yield Entry([np.full], [WHOLE, NUMBER])
    yield Entry([np.array], [either(ARRAY, given_list)], ours.copy_of_array)
    yield Entry([np.array], [holding(SEQUENCE, NUMBER)])
    yield Entry([np.abs, np.sign, np.sqrt, np.square, np.exp, np.log, np.floor, np.ceil, np.isnan], [FOR_NUMPY])
    yield Entry([np.sin, np.cos, np.tan, np.tanh, np.arcsin, np.arccos, np.arctan], [FOR_NUMPY])
    yield Entry([np.degrees, np.radians, np.rad2deg, np.deg2rad], [FOR_NUMPY])
    yield Entry([np.hypot, np.arctan2, np.minimum, np.maximum], [FOR_NUMPY, FOR_NUMPY])
    yield Entry([np.where], [FOR_NUMPY, FOR_NUMPY, FOR_NUMPY])
    yield Entry([np.clip], [FOR_NUMPY, FOR_NUMPY, FOR_NUMPY], ours.clip)
    yield Entry([np.interp], [FOR_NUMPY, holding(SEQUENCE, NUMBER), holding(SEQUENCE, NUMBER)])
    yield Entry([op.getitem], [ARRAY, holding(ARRAY, BOOL)], ours.masked)
    yield Entry([op.iadd, op.isub, op.imul, op.itruediv], [holding(ARRAY, FLOAT), NUMBER])
    for name in ("sum", "mean", "std", "min", "max", "argmin", "argmax", "any", "all"):
        yield Entry([getattr(np, name)], [either(ARRAY, given_list)])
        yield Entry([getattr(np, name)], [holding(OWN_LIST, NUMBER)], ours.on_array(getattr(np, name)))
        yield Entry([f".{name}"], [ARRAY])
    yield Entry([np.sort, np.median, np.count_nonzero], [either(ARRAY, given_list)])
    yield Entry(binary, [ARRAY, either(ARRAY, NUMBER)])
    yield Entry(binary, [NUMBER, ARRAY])
    yield Entry([op.pow], [holding(ARRAY, FLOAT), NUMBER])
    yield Entry([op.neg, op.invert, abs], [ARRAY])


COMPARISONS = (op.lt, op.le, op.gt, op.ge, op.eq, op.ne)
ENTRIES: dict[Any, list[Entry]] = {}
for entry in (*arithmetic(), *logic(), *sequences(), *numpy()):
    for listed in entry.functions:
        ENTRIES.setdefault(listed, []).append(entry)
for unknown in (any, all):  # Numba must have a type for a function before a call of it can be looked up.
    overload(unknown)(lambda values: None)
KEYWORDS = {(sorted, "reverse"), (".sort", "reverse")}
IN_PLACE = {each: utils.BINOPS_TO_OPERATORS[sign[:-1]] for sign, each in utils.INPLACE_BINOPS_TO_OPERATORS.items()}


def look_up(function: Any, given: Sequence[Any], keywords: Sequence[str]) -> tuple[Any, list[Any]]:
    """The stand-in, if there is one, and the types to which the operands are converted."""
    if function in IN_PLACE and either(NUMBER, TUPLE)(given[0]) is not None:
        function = IN_PLACE[function]
    for keyword in keywords:
        if (function, keyword) not in KEYWORDS:
            raise MisuseError(f"{name_of(function)} cannot be compiled with {keyword}=. Do without it, or use a loop.")
    for entry in ENTRIES.get(function, []):
        operands = [each for each in entry.operands if each is not ...]
        if ... in entry.operands:
            operands += operands[-1:] * (len(given) - len(operands))
        converted = [convert(each) for convert, each in zip(operands, given, strict=False)]
        if len(operands) == len(given) and None not in converted:
            if function is op.iadd:
                check_nothing_lost(converted[1], converted[0])
            return entry.stand_in, converted
    if function is op.setitem and isinstance(given[0], GivenList) and not given[0].writable:
        raise MisuseError("This list can only be read. Keep your own values in a policy's memory.")
    if function not in ENTRIES and function not in IN_PLACE:
        raise MisuseError(f"{name_of(function)} cannot be compiled. {SUBSET}")
    advice = SUBSET
    if function in utils.OPERATORS_TO_BUILTINS and any(isinstance(each, GivenList | types.List) for each in given):
        advice = "A list is not an array. Work on its items, as in [x - 1 for x in xs], or make one with np.array(xs)."
    described = " and ".join(str(types.unliteral(each)) for each in given)
    raise MisuseError(f"{name_of(function)} cannot be compiled for {described}. {advice}")


def name_of(function: Any) -> str:
    special = {op.getitem: "Indexing", op.setitem: "Setting an item", op.delitem: "del", "getiter": "A loop"}
    name = special.get(function) or utils.OPERATORS_TO_BUILTINS.get(function) or getattr(function, "__name__", function)
    return f'"{name}"' if function not in special else str(name)


def check_nothing_lost(given: Any, wanted: Any) -> None:
    """Numba would cut 0.5 to 0 to fit it into a list of whole numbers."""
    given, wanted = plain(given), plain(wanted)
    if given in NUMBERS and wanted in NUMBERS and NUMBERS.index(given) > NUMBERS.index(wanted):
        raise MisuseError(f"This starts as {wanted}, so it cannot hold {given}. Start it with 0.0.")
    if isinstance(given, types.List) and isinstance(wanted, types.List):
        check_nothing_lost(given.dtype, wanted.dtype)
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        for pair in zip(given, wanted, strict=False):
            check_nothing_lost(*pair)
