"""What compiled code calls in place of some plain functions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.registry import cpu_target

from kessler_agent.intrinsics import padded

_, PROCESSOR, FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 8 if PROCESSOR.startswith("znver") and "+avx512f" in FEATURES else 4  # LLVM uses no wider vectors elsewhere.


def whole_vectors(count: int) -> int:
    return count if count == 1 else (count + LANES - 1) & -LANES


def least(a: float, b: float) -> float:
    return b if b < a else a


def most(a: float, b: float) -> float:
    return b if b > a else a


def within(name: str, unchecked: Callable[[float], float], low: float, high: float) -> Callable[[float], float]:
    """Numba gives NaN where Python raises. The game must fail here too, or it would first fail once exported."""
    problem = f"math.{name} is given a number outside its domain"

    def checked(value: float) -> float:
        if value < low or value > high:
            raise ValueError(problem)
        return unchecked(float(value))

    return checked


FOR_TRUSTED: dict[Any, Any] = {padded: whole_vectors, min: least, max: most}
FOR_GUARDED: dict[Any, Any] = {
    math.sqrt: within("sqrt", np.sqrt, 0.0, math.inf),
    math.log: within("log", np.log, math.ulp(0.0), math.inf),
    math.asin: within("asin", np.arcsin, -1.0, 1.0),
    math.acos: within("acos", np.arccos, -1.0, 1.0),
}
REFUSED = {
    "print": "print cannot be compiled. Remove it: a replay shows the value of each sense.",
    "exception_check": "try cannot be compiled. Test for the case with if.",
}
