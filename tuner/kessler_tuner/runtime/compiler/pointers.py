"""Records and tables as Numba's types. Each is a bare address, which is quick both to compile and to use.

A user's code gets *guarded* records: they cannot be changed, their lists know their length, and they hide their tables
and whatever is not `PUBLIC`.
"""

import ctypes
import operator
from collections.abc import Callable, MutableSequence, Sequence
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba.core import errors, types
from numba.core.imputils import lower_builtin, lower_cast, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import models, register_model

from kessler_agent.fuzzy.steps import Buffer, Floats
from kessler_agent.intrinsics import capacity_of
from kessler_tuner.runtime.compiler.lists import INDEX, GivenList, given_list
from kessler_tuner.runtime.compiler.records import BUFFER_WIDTH, hints_of, structure

NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.none}
COLUMN = types.CPointer(types.float64)


class MisuseError(errors.TypingError):  # type: ignore[misc]
    """A mistake that we can put in our own words."""

    def __init__(self, advice: str) -> None:
        super().__init__(f"<<{advice}>>")  # Numba wraps the text of an error, and the marks let us find ours again.


class RecordType(types.Type):  # type: ignore[misc]
    def __init__(self, kind: type, guarded: bool = False) -> None:
        self.kind, self.guarded = kind, guarded
        super().__init__(kind.__name__.lower())

    @property
    def key(self) -> tuple[type, bool]:
        return self.kind, self.guarded

    @property
    def is_read_only(self) -> bool:
        return self.guarded and not getattr(self.kind, "is_memory", False)

    def shows(self, name: str) -> bool:
        return not self.guarded or name in getattr(self.kind, "PUBLIC", hints_of(self.kind))

    def field(self, name: str) -> Any:
        """A field's type, or None if it has none that this code may see."""
        if (hint := hints_of(self.kind).get(name)) is None or not self.shows(name):
            return None
        if capacity_of(hint) is not None:
            return GivenList(writable=not self.is_read_only) if self.guarded else COLUMN
        found = type_of(hint, self.guarded)
        return found if isinstance(found, RecordType | types.Number | types.Boolean) or not self.guarded else None

    def check_write(self, name: str, given: Any) -> None:
        wanted = self.field(name)
        if self.is_read_only:
            raise MisuseError(f"{self}.{name} can only be read. Keep your own values in a policy's memory.")
        if isinstance(wanted, GivenList):
            raise MisuseError(f"{self}.{name} is a list of a fixed length. Set its items, as in {name}[:] = values.")
        if not fits(given, wanted):
            raise MisuseError(f"{self}.{name} starts as {wanted}, so it cannot hold {given}. Start it as 0.0.")


class TableType(types.Type):  # type: ignore[misc]
    """Records, or rows of the buffer, end to end."""

    def __init__(self, item: Any, stride: int) -> None:
        self.item, self.stride = item, stride
        super().__init__(f"table of {item}")

    @property
    def key(self) -> tuple[Any, int]:
        return self.item, self.stride


class Routine(types.Callable, types.Opaque):  # type: ignore[misc]
    """Something that our own lowering calls. As it stands, it is the address of a compiled function."""

    function: Any = None  # The Python function, where that is known.
    owner: Any = None

    def __init__(self, *identity: Any) -> None:
        self.identity = identity
        super().__init__(type(self).__name__)

    @property
    def key(self) -> tuple[Any, ...]:
        return self.identity

    def symbol(self, caller: Any, arguments: list[Any]) -> str:
        raise TypeError("An address has no name.")

    def get_call_type(self, context: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        return signature(*self.identity)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, sig: Any) -> Any:
        return self


for pointer in (RecordType, TableType, Routine):
    register_model(pointer)(models.OpaqueModel)


def type_of(hint: Any, guarded: bool = False) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in NUMBERS:
        return NUMBERS[hint]
    if hint in (Floats, Buffer, Any):
        return COLUMN if hint == Floats else TableType(COLUMN, 8 * BUFFER_WIDTH) if hint == Buffer else types.voidptr
    if origin is Annotated:
        return type_of(arguments[0], guarded)
    if origin is Callable:
        return Routine(types.none, *map(type_of, arguments[0]))
    if origin in (Sequence, MutableSequence) and arguments[0] is int:
        return types.CPointer(types.int64)
    if origin is Sequence:
        return TableType(RecordType(arguments[0]), ctypes.sizeof(structure(arguments[0])))
    return RecordType(hint, guarded)


def fits(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, RecordType):
        return isinstance(given, RecordType) and issubclass(given.kind, wanted.kind)
    return given == wanted or (given in (types.boolean, types.int64) and wanted in (types.int64, types.float64))


def field_address(builder: Any, base: Any, kind: type, name: str, item: Any) -> Any:
    offset = INDEX(getattr(structure(kind), name).offset)
    return builder.bitcast(builder.gep(base, [offset], inbounds=True), item.as_pointer())


@lower_getattr_generic(RecordType)  # type: ignore[untyped-decorator]
def read_field(context: Any, builder: Any, record: RecordType, base: Any, name: str) -> Any:
    kind, field = record.kind, record.field(name)
    if field is None:
        return base  # A method's value is its record.
    hint = hints_of(kind)[name]
    if (capacity := capacity_of(hint)) is not None:
        data = field_address(builder, base, kind, name, ir.DoubleType())
        if not record.guarded:
            return data
        length = field_address(builder, base, kind, "count", INDEX) if record.is_read_only else capacity
        return given_list(context, builder, field, data, length)
    if isinstance(field, RecordType) and get_origin(hint) is None:
        return field_address(builder, base, kind, name, ir.IntType(8))
    value = builder.load(field_address(builder, base, kind, name, context.get_data_type(field)))
    if isinstance(field, RecordType):  # Told this, LLVM moves reads of the record out of loops.
        value.set_metadata(
            "dereferenceable", builder.module.add_metadata([INDEX(ctypes.sizeof(structure(field.kind)))])
        )
        value.set_metadata("align", builder.module.add_metadata([INDEX(8)]))
    return context.data_model_manager[field].from_data(builder, value)


@lower_setattr_generic(RecordType)  # type: ignore[untyped-decorator]
def write_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    record, field = sig.args
    place = field_address(builder, args[0], record.kind, name, context.get_data_type(field))
    builder.store(context.data_model_manager[field].as_data(builder, args[1]), place)


@lower_cast(RecordType, RecordType)  # type: ignore[untyped-decorator]
def same_address(context: Any, builder: Any, source: RecordType, wanted: RecordType, address: Any) -> Any:
    return address


@infer_global(operator.getitem)
class Items(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        is_item = isinstance(args[0], TableType) and isinstance(args[1], types.Integer)
        return signature(args[0].item, args[0], types.int64) if is_item else None


@lower_builtin(operator.getitem, TableType, types.int64)  # type: ignore[untyped-decorator]
def read_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    place = builder.gep(args[0], [builder.mul(args[1], INDEX(sig.args[0].stride), flags=["nsw"])], inbounds=True)
    return builder.bitcast(place, context.get_value_type(sig.return_type))
