"""A unit: one function and all that it calls, other than services, as one piece of machine code."""

import gc
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
from numba.core.runtime import rtsys

from kessler_tuner.runtime.compiler.pointers import MisuseError
from kessler_tuner.runtime.compiler.translation import Translation, declared_signature, service_symbol, translate


def build(function: FunctionType, symbol: str, machine: Any) -> tuple[list[str], bytes]:
    """The services that the unit calls, and its object file."""
    collecting = gc.isenabled()
    gc.disable()  # Numba makes a great many small objects, and the collector would go through them again and again.
    try:
        services, module = optimised(function, symbol, machine)
    finally:
        if collecting:
            gc.enable()
    return services, machine.emit_object(module)


def optimised(function: FunctionType, symbol: str, machine: Any) -> tuple[list[str], Any]:
    root = translate(function, declared_signature(function).args, guarded=False)
    parts = {each.symbol: each for each in with_callees(root)}.values()
    services = sorted({service_symbol(service) for each in parts for service in each.services})
    libraries = dict.fromkeys(x for each in parts for x in each.libraries if each.guarded or x is not rtsys.library)
    module = root.module.clone()
    for other in [
        *(each.module for each in parts if each is not root),
        *(x._get_module_for_linking() for x in libraries),
    ]:
        module.link_in(other, preserve=True)
    for each in [*module.functions, *module.global_variables]:
        if each.name == root.symbol:
            each.name = symbol
        elif not each.is_declaration:
            each.linkage = "internal"
    for each in module.functions:
        if each.name == symbol:
            each.linkage = "external"
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.loop_interleaving, options.loop_unrolling = True, False, False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    for each in module.functions:  # LLVM would end the process rather than report one that is missing.
        missing = each.is_declaration and not each.name.startswith("llvm.") and each.name not in services
        if missing and not llvm.address_of_symbol(each.name):
            raise MisuseError(f"It needs {each.name}, which compiled code cannot call. Do without what uses that.")
    return services, module


def with_callees(translation: Translation) -> Iterator[Translation]:
    yield translation
    for callee in {each.symbol: each for each in translation.callees}.values():
        yield from with_callees(callee)
