"""What we add to Numba's lowering: calls between our functions, and the line and the loops of a user's."""

import operator
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from llvmlite import ir as llvm_ir
from numba.core import (
    cgutils,
    ir,
    lowering,
    types,
)
from numba.core.registry import cpu_target
from numba.core.typing.templates import Signature, signature

from kessler_agent.intrinsics import count_bits, lowest_bit, pick
from kessler_agent.loops import ENDLESS_LOOP, MAX_TURNS, count_turn, forget_turns
from kessler_tuner.runtime.compiler.lists import INDEX
from kessler_tuner.runtime.compiler.mistakes import blaming, is_users
from kessler_tuner.runtime.compiler.pointers import Routine
from kessler_tuner.runtime.compiler.trusted import maximum

PLACE, TURNS = 1, 2  # Words of the `Fault` that every call hands on, where Numba keeps the address of an exception.
BYTES = llvm_ir.IntType(8).as_pointer()
# Plain functions that become an instruction or two. The type of `pick` is that of its arguments.
INTRINSICS = {
    count_turn: signature(types.boolean),
    forget_turns: signature(types.none),
    pick: None,
    maximum: signature(types.float64, types.float64, types.float64),
    count_bits: signature(types.int64, types.int64),
    lowest_bit: signature(types.int64, types.int64),
}


class RememberedTyping:
    """Numba's typing, which would otherwise try every meaning of + again at each use of it."""

    def __init__(self) -> None:
        self.resolve_getattr = cache(cpu_target.typing_context.resolve_getattr)
        self.calls: dict[tuple[Any, ...], Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        if (key := (function, *args, *dict(kws).items())) not in self.calls:
            self.calls[key] = cpu_target.typing_context.resolve_function_type(function, args, kws)
        return self.calls[key]


REMEMBERED_TYPING = RememberedTyping()
OPERATIONS: dict[tuple[Any, Signature], Any] = {}  # What writes each operator of our own code, by its types.


class StandIn(Signature):  # type: ignore[misc]
    """The signature of an operation for which one of our functions runs."""

    routine: Routine


class Lowering(lowering.Lower):  # type: ignore[misc]
    """Its `library` is the function's `Translation`."""

    line: int | None = None  # Of a user's function, the last that was noted.

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        self.line = None

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        """Numba's own also measures the type for a debugger, which takes longer than all the rest."""
        return cgutils.alloca_once(self.builder, lltype, name=name)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """Our own code counts no references, so it need not load the old value first."""
        if self.library.guarded or name in self._singly_assigned_vars:
            super().storevar(value, name, argidx)
        else:
            self._alloca_var(name, self.typeof(name))
            self.builder.store(value, self.getvar(name))

    def fault_word(self, word: int, kind: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(self.function.args[1], [INDEX(word)]), kind.as_pointer())

    def lower_inst(self, step: Any) -> None:
        function = self.library.function
        if self.line != step.loc.line and not isinstance(step, ir.Del) and is_users(function):
            self.line = step.loc.line
            place = self.context.insert_const_string(self.module, f"{function.__code__.co_filename}, line {self.line}")
            self.builder.store(place, self.fault_word(PLACE, BYTES))
        with blaming(function, step.loc.line):
            if isinstance(step, ir.SetAttr) and self.library.guarded:
                record = self.fndesc.calltypes[step].args[0]
                record.check_write(step.attr, types.unliteral(self.typeof(step.value.name)))
            super().lower_inst(step)

    def lower_expr(self, wanted: Any, expression: Any) -> Any:
        found = self.fndesc.calltypes.get(expression)
        if not isinstance(found, StandIn):
            return super().lower_expr(wanted, expression)
        if expression.op == "call":
            values = self.fold_call_args(found.routine, found, expression.args, expression.vararg, ())
        else:
            values = self.fold_call_args(found.routine, found, expression.list_vars(), None, ())
        return self.call(found.routine, found, None, list(values), wanted)

    def lower_binop(self, wanted: Any, expression: Any, operation: Any) -> Any:
        """Numba's own types the operation up to four more times, in search of a special case that ours never is."""
        if self.library.guarded and operation is operator.mod and wanted == types.float64:
            return self.remainder(expression)
        if self.library.guarded:
            return super().lower_binop(wanted, expression, operation)
        context = self.context
        found = REMEMBERED_TYPING.resolve_function_type(operation, self.fndesc.calltypes[expression].args, {})
        values = [self._cast_var(*each) for each in zip((expression.lhs, expression.rhs), found.args, strict=True)]
        if (operation, found) not in OPERATIONS:
            kind = context.typing_context.resolve_value_type(operation)
            OPERATIONS[operation, found] = context.get_function(kind, found)
        return context.cast(self.builder, OPERATIONS[operation, found](self.builder, values), found.return_type, wanted)

    def remainder(self, expression: Any) -> Any:
        """An angle is seldom more than a turn out, and then its remainder needs no division."""
        builder = self.builder
        a, b = (self._cast_var(each, types.float64) for each in (expression.lhs, expression.rhs))
        zero, less = a.type(0.0), partial(builder.fcmp_ordered, "<")
        shifted = builder.select(less(a, zero), builder.fadd(a, b), builder.select(less(a, b), a, builder.fsub(a, b)))
        result = cgutils.alloca_once_value(builder, shifted)
        with builder.if_then(builder.not_(builder.and_(less(zero, shifted), less(shifted, b))), likely=False):
            builder.store(super().lower_binop(types.float64, expression, operator.mod), result)
        return builder.load(result)

    def lower_call(self, wanted: Any, call: Any) -> Any:
        routine = self.typeof(call.func.name)
        if not isinstance(routine, Routine):
            return super().lower_call(wanted, call)
        found = self.fndesc.calltypes[call]
        values = list(self.fold_call_args(routine, found, call.args, call.vararg, call.kws))
        if routine.function in INTRINSICS:
            return self.intrinsic(routine.function, values)
        return self.call(routine, found, self.loadvar(call.func.name), values, wanted)

    def call(self, routine: Routine, found: Any, address: Any, values: list[Any], wanted: Any) -> Any:
        """`address` is that of a method's record, or of a function that has no name."""
        builder, arguments = self.builder, list(found.args)
        if routine.owner:
            arguments, values = [routine.owner, *arguments], [address, *values]
        shape = self.call_conv.get_function_type(found.return_type, arguments)
        if routine.function:
            symbol = routine.symbol(self.library, arguments)
            target = self.module.globals.get(symbol) or llvm_ir.Function(self.module, shape, symbol)
        else:
            target = builder.bitcast(address, shape.as_pointer())
        with builder.goto_entry_block():
            result = builder.alloca(shape.args[0].pointee)
        packed = self.context.get_arg_packer(arguments).as_arguments(builder, values)
        status = builder.call(target, [result, self.function.args[1], *packed])
        with builder.if_then(builder.icmp_signed(">", status, status.type(0)), likely=False):
            builder.ret(status)
        self.line = None
        if found.return_type == types.none:
            return self.context.get_dummy_value()
        value = self.context.get_returned_value(builder, found.return_type, builder.load(result))
        return self.context.cast(builder, value, found.return_type, wanted)

    def intrinsic(self, function: Any, values: list[Any]) -> Any:
        builder, turns = self.builder, self.fault_word(TURNS, INDEX)
        if function is pick:
            chosen = builder.select(*values)
            chosen.set_metadata("unpredictable", self.module.add_metadata([]))
            return chosen
        if function is maximum:
            kind = values[0].type
            maxnum = self.module.declare_intrinsic("llvm.maxnum", [kind], llvm_ir.FunctionType(kind, [kind, kind]))
            return builder.call(maxnum, values, fastmath=("nnan", "nsz"))
        if function is count_bits:
            return builder.ctpop(values[0])
        if function is lowest_bit:
            return builder.cttz(values[0], llvm_ir.IntType(1)(not self.library.guarded))
        count = builder.add(builder.load(turns), INDEX(1)) if function is count_turn else INDEX(0)
        builder.store(count, turns)
        if function is forget_turns:
            return self.context.get_dummy_value()
        with builder.if_then(builder.icmp_signed(">", count, INDEX(MAX_TURNS)), likely=False):
            self.call_conv.return_user_exc(builder, TimeoutError, (ENDLESS_LOOP,))
        return llvm_ir.IntType(1)(True)
