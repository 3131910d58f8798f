"""Compiles the plain functions of the agent and of the game's rules with Numba, once for each installation."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import overload_method, register_jitable

from kessler_agent.fuzzy.inference import run_steps
from kessler_agent.policies import DECISION_MODULES

RULE_MODULES = ("state", "motion", "wreckage", "crashes", "weapons", "game", "entries")
# Nothing compiled allocates, so reference counting is off. With NumPy's error model no division is checked.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

MODULES = [import_module(f"kessler_agent.{name}") for name in DECISION_MODULES]
MODULES += [import_module(f"kessler_tuner.sim.{name}") for name in RULE_MODULES]


def fingerprint(modules: list[ModuleType]) -> str:
    return hashlib.sha256(b"".join(Path(inspect.getfile(module)).read_bytes() for module in modules)).hexdigest()


def is_formula(function: Callable[..., Any]) -> bool:
    """Whether a function is short and has no loop. A loop that calls one vectorises only if it is inlined."""
    return len(function.__code__.co_code) < 920 and "range" not in function.__code__.co_names


def bit_length(number: Any) -> Callable[[int], int]:
    """Numba lacks this method of int. It is used only on positive 64-bit integers."""
    return lambda number: 64 - leading_zeros(number)


overload_method(numba.types.Integer, "bit_length", strict=False, jit_options={"forceinline": True, **OPTIONS})(
    bit_length
)
FINGERPRINT = fingerprint(MODULES)

for module in MODULES:
    for function in vars(module).values():
        if inspect.isfunction(function) and function.__module__ == module.__name__:
            register_jitable(forceinline=is_formula(function) or function is run_steps, **OPTIONS)(function)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of `entries`, compiled on first use, and cached until any compiled source file changes."""
    dispatcher = numba.njit(nogil=True, cache=True, **OPTIONS)(function)
    # Numba watches only the entry's own file, so an edit to a kernel elsewhere would run the old code.
    dispatcher._cache._cache_file._source_stamp = FINGERPRINT
    return dispatcher  # type: ignore[no-any-return]


class CompilingNotice(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__ == "kessler_tuner.sim.entries":
            self.given = True
            logging.getLogger(__name__).info("Compiling. This happens once, and takes a minute or two.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", CompilingNotice())
