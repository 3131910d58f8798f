"""One function, from Python to LLVM's unoptimised code, through Numba's typing and lowering."""

import dis
import inspect
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba.core import (
    compiler,
    compiler_machinery,
    funcdesc,
    ir,
    ir_utils,
    targetconfig,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature
from numba.extending import models, register_model, typeof_impl

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.inference import add_points, run_steps
from kessler_agent.intrinsics import pick
from kessler_tuner.runtime.compiler import stand_ins
from kessler_tuner.runtime.compiler.lists import GlobalList
from kessler_tuner.runtime.compiler.lowering import INTRINSICS, REMEMBERED_TYPING, Lowering, StandIn
from kessler_tuner.runtime.compiler.mistakes import blaming
from kessler_tuner.runtime.compiler.pointers import MisuseError, RecordType, Routine, fits, type_of
from kessler_tuner.runtime.compiler.records import hints_of
from kessler_tuner.runtime.compiler.rewrites import call_item_operators, check_unset_variables, without_handlers
from kessler_tuner.runtime.compiler.subset import check_nothing_lost, look_up
from kessler_tuner.runtime.compiler.trusted import FOR_TRUSTED


@dataclass
class Translation:
    function: FunctionType
    guarded: bool
    symbol: str = ""
    returns: Any = None
    module: Any = None
    callees: list["Translation"] = field(default_factory=list)
    services: list[FunctionType] = field(default_factory=list)
    libraries: list[Any] = field(default_factory=list)  # Numba's own code, such as that of `min`.

    @property
    def is_checked(self) -> bool:
        """Whether it is held to the subset. A stand-in is what gives that its meaning."""
        return self.guarded and self.function.__module__ != stand_ins.__name__

    # What Numba's lowering asks of a library.
    def create_ir_module(self, name: str) -> Any:
        return cpu_target.target_context.codegen()._create_empty_module(name)

    def add_linking_library(self, library: Any) -> None:
        self.libraries.append(library)

    def add_ir_module(self, module: Any) -> None:
        self.module = llvm.parse_assembly(str(module))


UNLIKE_IN_NUMPY = (operator.add, operator.iadd, operator.sub, operator.isub, operator.neg, operator.invert)
INFERENCE = (run_steps.__code__, add_points.__code__)  # Inlined, so that a single case gets a copy with no loops.
TRANSLATED: dict[tuple[Any, ...], Translation] = {}


def translate(function: FunctionType, arguments: Sequence[Any], guarded: bool) -> Translation:
    """Guarded code checks every index and division. It is a user's, or is ours and called by theirs."""
    key = function, tuple(arguments), guarded
    if key not in TRANSLATED:
        TRANSLATED[key] = Translation(function, guarded)
        flags = compiler.Flags()
        flags.nrt = flags.boundscheck = guarded
        flags.error_model = "python" if guarded else "numpy"
        typing = cpu_target.typing_context if guarded else REMEMBERED_TYPING
        contexts = CheckedTyping(function) if TRANSLATED[key].is_checked else typing, cpu_target.target_context
        try:
            with blaming(function), targetconfig.ConfigStack().enter(flags):
                pipeline = Pipeline(*contexts, TRANSLATED[key], key[1], None, flags, {})
                pipeline.compile_extra(without_handlers(function) if guarded else function)
        except BaseException:
            del TRANSLATED[key]
            raise
    if TRANSLATED[key].module is None:
        raise MisuseError(f"{function.__name__} calls itself, which cannot be compiled. Use a loop.")
    return TRANSLATED[key]


def declared_signature(function: FunctionType) -> Any:
    hints = dict(hints_of(function))
    if "self" in inspect.signature(function).parameters:
        hints = {"self": function.__globals__[function.__qualname__.partition(".")[0]], **hints}
    return signature(type_of(hints.pop("return")), *map(type_of, hints.values()))


def service_symbol(function: FunctionType) -> str:
    return f"{function.__module__}.{function.__qualname__}"


class Callee(Routine):
    """A Python function that compiled code calls. `owner` is the record of which it is a method."""

    def __init__(self, function: Any, guarded: bool, owner: RecordType | None) -> None:
        super().__init__(function, guarded, owner)
        self.function, self.guarded, self.owner = function, guarded, owner

    def symbol(self, caller: Translation, arguments: list[Any]) -> str:
        """Its name in the machine code. The caller's unit will need it."""
        if hasattr(self.function, "is_service"):
            caller.services.append(self.function)
            return service_symbol(self.function)
        caller.callees.append(translate(self.function, arguments, self.guarded))
        return caller.callees[-1].symbol

    def get_call_type(self, context: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        function, guarded, owner = self.function, self.guarded, self.owner
        if function is pick:
            either = context.unify_types(*map(types.unliteral, args[1:]))
            return signature(either, types.boolean, either, either)
        if function in INTRINSICS:
            return INTRINSICS[function]
        if guarded and hasattr(function, "is_service"):
            raise MisuseError(f"{function.__name__} is private to kessler_agent. Name the sense that gives its value.")
        own, python = [owner] if owner else [], inspect.signature(function)
        if function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise MisuseError(f"{function.__name__} takes * arguments. Name each one.")
        try:
            bound = python.bind(*own, *args, **kws).arguments
        except TypeError as error:
            raise MisuseError(f"This call does not fit {function.__name__}: {error}.") from None
        given = [bound.get(x) or context.resolve_value_type(each.default) for x, each in python.parameters.items()]
        given = [RecordType(x.kind, guarded) if isinstance(x, RecordType) else types.unliteral(x) for x in given]
        if hasattr(function, "is_service"):
            found = declared_signature(function)
            for name, one, wanted in zip(python.parameters, given, found.args, strict=True):
                if not fits(one, wanted):
                    raise MisuseError(f"{function.__name__} takes {wanted} as {name}, and is given {one}.")
        else:
            try:
                found = signature(translate(function, given, guarded).returns, *given)
            except InputError as error:
                if types.none not in given:
                    raise
                # A variable that starts as None may yet get another type, and Numba tries again after its own errors.
                raise MisuseError(f"{function.__name__} cannot be compiled for None. {error}") from None
        rest = list(python.parameters.values())[len(own) :]
        return signature(found.return_type, *found.args[len(own) :]).replace(pysig=python.replace(parameters=rest))


register_model(Callee)(models.OpaqueModel)
typeof_impl.register(Callee)(lambda callee, _: callee)  # It also stands for the function among a caller's globals.


class CheckedTyping:
    """Numba's typing, for only the operations of the subset."""

    def __init__(self, function: FunctionType) -> None:
        self.has_numpy = any(each is np or type(each).__module__ == "numpy" for each in function.__globals__.values())

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, args: Sequence[Any], kws: dict[str, Any]) -> Any:
        numbas = cpu_target.typing_context
        if isinstance(function, Routine | types.NamedTupleClass | types.ExceptionClass):
            return numbas.resolve_function_type(function, args, kws)
        name, owner = getattr(function, "typing_key", function), []
        if isinstance(function, types.BoundFunction):
            name, owner = "." + (name if isinstance(name, str) else name[1]).rpartition(".")[2], [function.this]
        if self.has_numpy and name in UNLIKE_IN_NUMPY and all(each == types.boolean for each in args):
            raise MisuseError("Arithmetic on True and False differs between NumPy and Python. Put int() round one.")
        stand_in, converted = look_up(name, [*owner, *args], list(kws))
        converted = converted[len(owner) :]
        if stand_in:
            ours = StandIn(translate(stand_in, converted, guarded=True).returns, tuple(converted), None)
            ours.routine = Callee(stand_in, True, None)
            return ours
        found = numbas.resolve_function_type(function, converted, kws)
        for given, wanted in zip(converted, found.args if found else (), strict=False):
            check_nothing_lost(given, wanted)
        return found


@infer_getattr
class Fields(AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        if isinstance(method := getattr(record.kind, name, None), FunctionType) and record.shows(name):
            return Callee(method, False, RecordType(record.kind))  # It checks its own arguments.
        if (found := record.field(name)) is None:
            known = getattr(record.kind, "PUBLIC", hints_of(record.kind))
            raise MisuseError(f'There is no "{name}" in {record}. It has: {", ".join(known) or "nothing"}.')
        return found


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class FindCallees(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Has Numba leave to us every Python function that the code names, however it was imported."""

    _name = "kessler_callees"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        guarded, code = state.library.guarded, state.func_ir
        for step in (step for block in code.blocks.values() for step in block.find_insts(ir.Assign)):
            named = global_behind(code, step.value)
            if named is ir.UNDEFINED:
                raise MisuseError(f'"{step.value.name}" is not defined. Check its spelling.').add_context(str(step.loc))
            if named is print:
                advice = "print cannot be compiled. Remove it: a replay shows the value of each sense."
                raise MisuseError(advice).add_context(str(step.loc))
            if type(named) in (int, float):  # Numba would hold the variable to the type of this one value.
                step.value = ir.Const(named, step.loc)
            elif (ours := compiled_form(named, guarded)) is not named:
                step.value = ir.Global(step.target.name, ours, step.loc)
        if state.library.is_checked:
            call_item_operators(code)
            check_unset_variables(code, Callee(stand_ins.check_set, True, None))
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def global_behind(code: Any, value: Any) -> Any:
    if isinstance(value, ir.Expr) and value.op == "getattr":
        module = global_behind(code, ir_utils.guard(ir_utils.get_definition, code, value.value))
        return getattr(module, value.attr, None) if isinstance(module, ModuleType) else None
    return value.value if isinstance(value, ir.Global | ir.FreeVar) else None


def compiled_form(value: Any, guarded: bool) -> Any:
    """Of a global."""
    if isinstance(value, list):
        of_numbers = all(type(each) is int or isinstance(each, float) for each in value)
        return GlobalList(value) if of_numbers else tuple(value)
    if type(value) is tuple and {type(each) for each in value} == {int, float}:
        return tuple(map(float, value))  # Numba cannot loop over a mixture.
    if not callable(value):
        return value
    function = getattr(value, "py_func", value) if guarded else FOR_TRUSTED.get(value, value)
    is_numbas = cpu_target.typing_context._get_global_type(function) is not None
    if isinstance(function, FunctionType) and not is_numbas and not function.__module__.startswith("numba"):
        return Callee(function, guarded, None)
    return value


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class LowerPass(compiler_machinery.LoweringPass):  # type: ignore[misc]
    _name = "kessler_lowering"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        translation, context = state.library, state.targetctx
        if isinstance(state.return_type, types.Optional):
            raise MisuseError(
                f"{translation.function.__name__} does not always return a value. End every path with one."
            )
        description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            *(state.func_ir, state.typemap, state.return_type, state.calltypes),
            mangler=context.mangler,
            inline=is_formula(translation.function),
            noalias=hasattr(translation.function, "has_separate_rows"),
            abi_tags=(),
        )
        description.global_dict = translation.function.__globals__  # Or Numba would import its module by name.
        with context.push_code_library(translation):
            Lowering(context, translation, description, state.func_ir, metadata=state.metadata).lower()
        translation.symbol, translation.returns, state.cr = description.mangled_name, state.return_type, translation
        return False


def is_formula(function: FunctionType) -> bool:
    """Whether a function is short and has no loop. A loop that calls one vectorises only if it is inlined."""
    code = function.__code__
    return (len(list(dis.get_instructions(code))) < 220 and "range" not in code.co_names) or code in INFERENCE


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        """Our own code is simple enough to need few of Numba's passes."""
        passes = [untyped_passes.TranslateByteCode, untyped_passes.FixupArgs, FindCallees]
        passes += [untyped_passes.GenericRewrites, typed_passes.NopythonTypeInference]
        if self.state.library.guarded:
            usual = [each for each, _ in compiler.DefaultPassBuilder.define_nopython_pipeline(self.state).passes]
            # These two would compile a part of the function by themselves, and so unchecked.
            usual = [each for each in usual if each not in (untyped_passes.WithLifting, typed_passes.NopythonRewrites)]
            split = usual.index(untyped_passes.InlineClosureLikes) + 1
            passes = [*usual[:split], FindCallees, *usual[split : usual.index(typed_passes.IRLegalization) + 1]]
        manager = compiler_machinery.PassManager("kessler")
        for each in [*passes, LowerPass]:
            manager.add_pass(each)
        manager.finalize()
        return [manager]
