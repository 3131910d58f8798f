"""Changes to a user's function, before its types are worked out."""

import dis
import inspect
import operator
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from numba.core import analysis, ir

from kessler_tuner.runtime.compiler.mistakes import mistake


def without_handlers(function: FunctionType) -> FunctionType:
    """From Python 3.12 a comprehension has a handler of exceptions, which Numba takes for a `try`."""

    def stripped(code: CodeType) -> CodeType:
        if code.co_flags & inspect.CO_GENERATOR:
            advice = "A generator cannot be compiled. Use a for loop, or a list in square brackets."
            raise mistake(function, advice, code.co_firstlineno)
        for step in dis.get_instructions(code):
            if step.opname in ("PUSH_EXC_INFO", "SETUP_FINALLY", "SETUP_WITH"):
                line = max(line for at, line in dis.findlinestarts(code) if line and at <= step.offset + 2)
                raise mistake(function, "try and with cannot be compiled. Test for the case with if.", line)
        constants = tuple(stripped(each) if isinstance(each, CodeType) else each for each in code.co_consts)
        if sys.version_info >= (3, 12):
            code = code.replace(co_exceptiontable=b"")
        return code.replace(co_consts=constants)

    code = stripped(function.__code__)
    return FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)


def calling(function: Any, arguments: list[Any], scope: Any, place: Any) -> Iterator[Any]:
    callee, result = scope.redefine("$callee", place), scope.redefine("$result", place)
    yield ir.Assign(ir.Global(callee.name, function, place), callee, place)
    yield ir.Assign(ir.Expr.call(callee, arguments, (), place), result, place)


def call_item_operators(code: Any) -> None:
    """`xs[i] = x` and `del xs[i]` become calls, and so are looked up as any other operation is."""
    for block in code.blocks.values():
        steps, block.body = block.body, []
        for step in steps:
            if isinstance(step, ir.SetItem):
                block.body += calling(operator.setitem, [step.target, step.index, step.value], block.scope, step.loc)
            elif isinstance(step, ir.DelItem):
                block.body += calling(operator.delitem, [step.target, step.index], block.scope, step.loc)
            else:
                block.body.append(step)


def check_unset_variables(code: Any, check: Any) -> None:
    """Numba reads an unset variable as zero, or as a null address. Each that might be unset gets a flag to `check`."""
    blocks, first = code.blocks, code.blocks[min(code.blocks)]
    doubtful = {name for name in read_before_set(blocks) if not name.startswith("$")}
    moves = [(x.value.name, x.target.name) for block in blocks.values() for x in block.body if is_move(x)]
    while reached := {target for source, target in moves if source in doubtful} - doubtful:
        doubtful |= reached
    flags = {name: first.scope.redefine("is_set", first.loc) for name in sorted(doubtful)}
    for block in blocks.values():
        steps = block.body
        block.body = [ir.Assign(ir.Const(False, x.loc), x, x.loc) for x in flags.values()] if block is first else []
        for step in steps:
            written = step.target.name if isinstance(step, ir.Assign) else None
            read = step.list_vars()
            if written:
                read.remove(step.target)
            is_set = flags.get(step.value.name) if is_move(step) else None
            for variable in read:
                if variable.name in flags and not is_set:
                    block.body += calling(check, [flags[variable.name]], block.scope, step.loc)
            block.body.append(step)
            if written in flags:
                block.body.append(ir.Assign(is_set or ir.Const(True, step.loc), flags[written], step.loc))


def read_before_set(blocks: dict[int, Any]) -> set[str]:
    """The variables that are live as the function begins."""
    uses, sets = analysis.compute_use_defs(blocks)
    live, before = {label: set(uses[label]) for label in blocks}, None
    while (size := sum(map(len, live.values()))) != before:
        before = size
        for label, block in reversed(blocks.items()):
            for following in block.terminator.get_targets():
                live[label] |= live[following] - sets[label]
    return live[min(blocks)]


def is_move(step: Any) -> bool:
    """To or from Python's stack, which is no use of the value: a comprehension saves and restores its variable so."""
    is_copy = isinstance(step, ir.Assign) and isinstance(step.value, ir.Var)
    return is_copy and bool(step.value.is_temp or step.target.is_temp)
