"""Optimising a unit, keeping it on disk, loading it and calling it."""

import ctypes
import hashlib
import json
import logging
import math
import os
import pickle
import pkgutil
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

import kessler_agent
from kessler_tuner.runtime.compiler.records import SCALARS, hints_of

KEPT_DAYS = 7  # For which the machine code of other versions is kept.
PROGRESS_SECONDS = 4.0
ADDRESSES: dict[str, int] = {}

log = logging.getLogger(__name__)


class CompiledError(RuntimeError):
    """What compiled code raised, with the user's line that ran last."""


class ExceptionInfo(ctypes.Structure):
    """The start of Numba's record of an exception."""

    _fields_ = (("pickled", ctypes.c_void_p), ("length", ctypes.c_int32))


class Fault(ctypes.Structure):
    _fields_ = (("exception", ctypes.POINTER(ExceptionInfo)), ("place", ctypes.c_char_p), ("turns", ctypes.c_int64))

    def error(self) -> CompiledError:
        exception = self.exception.contents  # The compiler put these bytes in the machine code.
        kind, arguments = pickle.loads(ctypes.string_at(exception.pickled, exception.length))[:2]
        place = f"{self.place.decode()}: " if self.place else ""
        return CompiledError(f"{place}{kind.__name__}: {' '.join(x for x in arguments if isinstance(x, str))}")


def target_machine() -> Any:
    """As Numba's own, so that its settings for another processor hold here too."""
    triple, processor, features = cpu_target.target_context.codegen().magic_tuple()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(processor, features, 3, relocation, "jitdefault", jit=True)


@cache
def engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(), config.USE_LLVMLITE_MEMORY_MANAGER)


@cache
def digest_of(folder: Path, pattern: str) -> str:
    sources = sorted(path for path in folder.glob(pattern) if path.parent.name != "files")
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def fingerprint() -> str:
    """Of what every unit depends on: the agent package, the compiler and its tools."""
    sources = [digest_of(Path(file).parent, "**/*.py") for file in (kessler_agent.__file__, __file__)]
    tools = sys.version, numba.__version__, cpu_target.target_context.codegen().magic_tuple()
    return hashlib.sha256(repr((sources, tools)).encode()).hexdigest()[:16]


@cache
def cache_folder() -> Path | None:
    """In Numba's cache folder if one is set, and otherwise in the user's."""
    parent = Path(config.CACHE_DIR or platformdirs.user_cache_path("kessler-tuner", appauthor=False))
    folder = parent / f"kessler-{fingerprint()}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        log.warning("%s cannot be written, so every run compiles. Set NUMBA_CACHE_DIR to a folder that can.", parent)
        return None
    for other in parent.glob("kessler-" + "[0-9a-f]" * 16):
        with suppress(OSError):  # Another process may be removing it too.
            if other != folder and time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(other)
    return folder


def address(symbol: str, source: Callable[[], Any], file: str | None) -> int:
    """Where a unit's machine code is. `source` gives its annotated function, if that must be compiled.

    The unit is kept on disk until a module in the folder of its source `file` changes. Without one, it is never kept.
    """
    if symbol not in ADDRESSES:
        with global_compiler_lock:
            if symbol not in ADDRESSES:
                ADDRESSES[symbol] = load(symbol, source, file)
    return ADDRESSES[symbol]


def load(symbol: str, source: Callable[[], Any], file: str | None) -> int:
    path = None
    if file and (folder := cache_folder()):
        path = folder / f"{symbol}.{digest_of(Path(file).parent, '*.py')}"
    unit = read_unit(path) if path else None
    if unit is None:
        from kessler_tuner.runtime.compiler.linking import build  # It loads Numba's compiler, which takes a second.

        if file:
            Progress.starting(symbol)
        unit = build(source(), symbol, target_machine())
        if path:
            write_unit(path, *unit)
    services, code = unit
    for name in services:
        address_of_function(pkgutil.resolve_name(name))
    engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    engine().finalize_object()
    return int(engine().get_function_address(symbol))


class Progress:
    """Says that our units are being compiled, and again every few seconds. How many are needed is found on the way."""

    done, said = 0, -math.inf

    @classmethod
    def starting(cls, symbol: str) -> None:
        if time.monotonic() - cls.said > PROGRESS_SECONDS:
            first = "Compiling what these agents need, once. It takes 10 to 30 s."
            log.info(f"Compiling {symbol.rpartition('.')[2]}, after {cls.done} other parts." if cls.done else first)
            cls.said = time.monotonic()
        cls.done += 1


def read_unit(path: Path) -> tuple[list[str], bytes] | None:
    with suppress(OSError, ValueError):
        digest, services, code = path.read_bytes().split(b"\n", 2)
        if hashlib.sha256(services + code).hexdigest().encode() == digest:
            return json.loads(services), code
    return None


def write_unit(path: Path, services: list[str], code: bytes) -> None:
    names, draft = json.dumps(services).encode(), path.with_name(f"{path.name}.{os.getpid()}")
    with suppress(OSError):  # Another process may be reading its own copy, which is as good.
        draft.write_bytes(b"\n".join([hashlib.sha256(names + code).hexdigest().encode(), names, code]))
        draft.replace(path)


def address_of_function(function: Any) -> int:
    return address(f"{function.__module__}.{function.__qualname__}", lambda: function, function.__code__.co_filename)


@cache
def compiled(function: Any) -> Callable[..., None]:
    """One of our annotated functions, to be called with numbers and addresses. Other threads run meanwhile."""
    kinds = [SCALARS.get(hint, ctypes.c_void_p) for name, hint in hints_of(function).items() if name != "return"]
    native = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *kinds)(address_of_function(function))

    def call(*arguments: Any) -> None:
        fault = Fault()
        if native(ctypes.byref(ctypes.c_void_p()), ctypes.byref(fault), *arguments) > 0:
            raise fault.error()

    return call
