"""A list that a user's code is given: a field of a record, or one of the code's own globals."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl, lower_builtin, lower_cast, lower_constant
from numba.extending import models, overload_method, register_model, typeof_impl

INDEX = ir.IntType(64)


class GivenList(types.IterableType):  # type: ignore[misc]
    """The addresses of its items and of its length. Like Python's own list, it sees any later change in that."""

    def __init__(self, item: Any = types.float64, writable: bool = False) -> None:
        self.item, self.writable = item, writable
        super().__init__(f"{'' if writable else 'read-only '}list of {item}")

    @property
    def iterator_type(self) -> "GivenListIterator":
        return GivenListIterator(self)

    @property
    def as_array(self) -> Any:
        return types.Array(self.item, 1, "C", readonly=not self.writable)


class GivenListIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, source: GivenList) -> None:
        self.item = source.item
        super().__init__(f"iterator of {source}", source.item)


@register_model(GivenList)
@register_model(GivenListIterator)
class Addresses(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("items", types.CPointer(kind.item)), ("length", types.CPointer(types.int64))]
        if isinstance(kind, GivenListIterator):
            members.append(("index", types.EphemeralPointer(types.int64)))
        super().__init__(manager, kind, members)


def given_list(context: Any, builder: Any, kind: GivenList, items: Any, length: Any) -> Any:
    """`length` is the address of the length, or a number if that never changes."""
    if isinstance(length, int):
        length = cgutils.global_constant(builder, "length", INDEX(length))
    return context.make_tuple(builder, kind, [items, length])


@lower_cast(GivenList, types.Array)  # type: ignore[untyped-decorator]
def view_as_array(context: Any, builder: Any, source: GivenList, wanted: Any, value: Any) -> Any:
    items, length = cgutils.unpack_tuple(builder, value, 2)
    array = context.make_array(wanted)(context, builder)
    shape, size = [builder.load(length)], INDEX(8)
    context.populate_array(array, data=items, shape=shape, strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_builtin("getiter", GivenList)  # type: ignore[untyped-decorator]
def begin_iterating(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    index = cgutils.alloca_once_value(builder, INDEX(0))
    return context.make_tuple(builder, sig.return_type, [*cgutils.unpack_tuple(builder, args[0], 2), index])


@lower_builtin("iternext", GivenListIterator)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def next_item(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    items, length, counter = cgutils.unpack_tuple(builder, args[0], 3)
    index = builder.load(counter)
    has_more = builder.icmp_signed("<", index, builder.load(length))
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(builder.load(builder.gep(items, [index])))
        builder.store(builder.add(index, INDEX(1)), counter)


overload_method(GivenList, "copy")(lambda values: lambda values: list(values))
overload_method(GivenList, "count")(lambda values, value: lambda values, value: list(values).count(value))
overload_method(GivenList, "index")(lambda values, value: lambda values, value: list(values).index(value))


class GlobalList:
    """A global list of numbers, as it was when the code was compiled."""

    def __init__(self, values: list[Any]) -> None:
        whole = all(type(each) is int for each in values)
        self.values = np.array(values, np.int64 if whole else np.float64)
        self.kind = GivenList(types.int64 if whole else types.float64)


typeof_impl.register(GlobalList)(lambda constant, _: constant.kind)


@lower_constant(GivenList)  # type: ignore[untyped-decorator]
def global_list(context: Any, builder: Any, kind: GivenList, constant: GlobalList) -> Any:
    data = cgutils.global_constant(builder, "items", cgutils.make_bytearray(constant.values.tobytes()))
    data.align = 8
    items = builder.bitcast(data, context.get_value_type(kind.item).as_pointer())
    return given_list(context, builder, kind, items, len(constant.values))
