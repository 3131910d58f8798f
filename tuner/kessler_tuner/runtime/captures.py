"""What a function depends on besides its source: the values that it has captured."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from kessler_tuner.runtime.digests import digest

DEEPEST = 6


def captures(function: Callable[..., Any]) -> dict[str, str]:
    """A digest of each global, enclosed variable, default and attribute that a callable uses, by its name."""
    return {name: digest(plain(value, DEEPEST)) for name, value in captured(function).items()}


def captured(function: Any) -> dict[str, Any]:
    if isinstance(function, partial):
        given = {f"argument {number}": each for number, each in enumerate(function.args, 1)}
        return {**captured(function.func), "function": function.func, **given, **function.keywords}
    if inspect.ismethod(function):
        return {**captured(function.__func__), **getattr(function.__self__, "__dict__", {})}
    if not inspect.isfunction(function):
        return captured(function.__call__) if inspect.ismethod(function.__call__) else {}
    found = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    found = {name: value for name, value in found.items() if value is not inspect.Parameter.empty}
    codes = [function.__code__]
    for code in codes:  # It grows, with each comprehension and inner function.
        found |= {name: function.__globals__[name] for name in code.co_names if name in function.__globals__}
        codes += filter(inspect.iscode, code.co_consts)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    return {name: value for name, value in found.items() if not name.startswith("__")}


def plain(value: Any, depth: int) -> str:
    """Text that is the same in every process. Of anything but data and functions, it is empty."""
    if value is None or isinstance(value, int | float | complex | str | bytes | range | np.generic):
        return repr(value)
    if not depth or isinstance(value, PurePath):
        return ""
    if type(value).__module__.startswith("pandas") and hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if isinstance(value, np.ndarray):
        return plain(value.tolist(), depth - 1) if value.dtype == object else f"{value.shape}{digest(value.tobytes())}"
    if isinstance(value, Mapping | set | frozenset):
        return repr(sorted(plain(each, depth - 1) for each in (value.items() if isinstance(value, Mapping) else value)))
    if isinstance(value, list | tuple):
        return repr([plain(each, depth - 1) for each in value])
    if inspect.isfunction(value):
        with suppress(OSError, TypeError):  # It was typed at a prompt.
            if "site-packages" not in inspect.getfile(value):
                return inspect.getsource(value) + plain(captured(value), depth - 1)
    return (
        plain(vars(value), depth - 1) if hasattr(value, "__dataclass_fields__") and hasattr(value, "__dict__") else ""
    )


def standalone_source(function: Callable[..., Any]) -> str | None:
    """The source of a plain function and of what it uses, if that is only modules, literals and such functions."""
    lines: dict[str, str] = {}

    def add(name: str, value: Any) -> None:
        if name in lines:
            return
        home = getattr(value, "__module__", None)
        if inspect.ismodule(value):
            lines[name] = f"import {value.__name__} as {name}"
        elif inspect.isfunction(value) and home == function.__module__:
            lines[name] = textwrap.dedent(inspect.getsource(value))
            if not lines[name].startswith(f"def {name}("):
                raise ValueError("It is a lambda, or is decorated.")
            for default in ast.parse(lines[name]).body[0].args.defaults:  # type: ignore[attr-defined]
                ast.literal_eval(default)
            used = inspect.getclosurevars(value)
            for each in {**used.globals, **used.nonlocals}.items():
                add(*each)
        elif home and home != function.__module__ and getattr(value, "__qualname__", "").isidentifier():
            lines[name] = f"from {home} import {value.__qualname__} as {name}"
        else:
            lines[name] = f"{name} = {ast.literal_eval(repr(value))!r}"

    try:
        add(function.__name__, function)
    except (AttributeError, OSError, SyntaxError, ValueError):
        return None
    return "\n\n".join(["from __future__ import annotations", *reversed(lines.values())]) + "\n"
