"""The compiled entry to each sense and policy. A built-in one and a user's are made in the same way.

A user's is guarded, and is never kept on disk, so that an edit cannot run stale code.
"""

import itertools
from functools import cache
from typing import Annotated, Any

from kessler_agent.arguments import Call, policy_arguments, preparation
from kessler_agent.decision.frame import check_reading, take_action
from kessler_agent.decision.state import Decision
from kessler_agent.fuzzy.steps import Floats, separate_rows
from kessler_agent.game.world import asteroid_at
from kessler_agent.intrinsics import padded
from kessler_agent.policies.catalogue import POLICIES
from kessler_agent.policies.declaration import MemoryValue
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.declaration import Constants
from kessler_tuner.runtime.compiler.machine_code import address
from kessler_tuner.runtime.compiler.mistakes import mistake

SENSE_SOURCE = """
@separate_rows
def kernel(row: Floats, decision: Own, first_need: int, first: int, cases: int) -> None:
    {names} = {values}
    for i in range({cases}):
        row[i] = {check}(float(1.0 * function({arguments})))  # Numba has no float() of True.
"""
POLICY_SOURCE = """
def kernel(decision: Own) -> None:
    prepare(decision)
    thrust, turn_rate, fire, mine = function({arguments})
    take_action(decision, float(thrust), float(turn_rate), bool(fire), bool(mine))
"""
USERS_UNITS = itertools.count()


@cache
def is_built_in(function: Any) -> bool:
    """Only these are trusted to stay within their lists."""
    return any(function is each.function for each in (*SENSES.values(), *POLICIES.values()))  # type: ignore[attr-defined]


@cache
def decision_kind(constants: tuple[str, ...], memory: tuple[tuple[str, MemoryValue], ...]) -> Any:
    """A `Decision` that knows its constants and its memory. Ours read only the first constants, wherever these end."""
    kinds = {name: Annotated[Floats, len(x)] if isinstance(x, tuple) else type(x) for name, x in memory}
    links = {
        "constants": type("Constants", (Constants,), {"__annotations__": dict.fromkeys(constants, float)}),
        "memory": type("Memory", (), {"__annotations__": kinds, "is_memory": True}),
    }
    hints = {name: Annotated[kind, "link"] for name, kind in links.items()}
    return type("Decision", (Decision,), {"__annotations__": hints, "links": links})


def kernel(role: str, function: Any, source: str, returns: str, **names: Any) -> int:
    """The address of `source`, which is ours alone: nothing in it comes from a user's text."""
    ours = is_built_in(function)

    def define() -> Any:
        from kessler_tuner.runtime.compiler.translation import Callee

        helpers = {each.__name__: each for each in (asteroid_at, check_reading, padded, separate_rows, take_action)}
        defined = {
            "__name__": __name__,
            "Floats": Floats,
            "function": Callee(function, not ours, None),
            **helpers,
            **names,
        }
        exec(source, defined)
        return defined["kernel"]

    if ours:
        return address(f"{role}.{function.__name__}", define, __file__)
    from numba.core.errors import NumbaError

    try:
        return address(f"{role}.{next(USERS_UNITS)}", define, None)
    except NumbaError as error:
        raise mistake(function, f"{function.__name__} must return {returns}.", said=str(error)) from error


@cache
def sense_kernel(call: Call, constants: tuple[str, ...]) -> int:
    ours, needs = is_built_in(call.sense.function), itertools.count()
    values, arguments = [], []
    for n, each in enumerate(call.arguments):
        if isinstance(each, Call):
            values.append(f"decision.buffer[decision.needs[first_need + {next(needs)}]]")
            arguments.append(f"a{n}[i]")
        else:
            values.append("decision.asteroids" if each == "asteroid" else f"decision.{each}")
            arguments.append(f"asteroid_at(a{n}, first + i)" if each == "asteroid" else f"a{n}")
    source = SENSE_SOURCE.format(
        names=", ".join(f"a{n}" for n in range(len(values))) or "_",
        values=", ".join(values) or "0",
        cases="1" if not call.sense.of_asteroid else "padded(cases)" if ours else "cases",  # A spare case might raise.
        check="" if ours else "check_reading",
        arguments=", ".join(arguments),
    )
    return kernel("sense", call.sense.function, source, "a number", Own=decision_kind(() if ours else constants, ()))


@cache
def policy_kernel(function: Any, constants: tuple[str, ...]) -> int:
    policy = function.declares
    named = policy_arguments(policy)
    arguments = [
        f"decision.systems[{x}]" if isinstance(x, int) else f"decision.{x}".removesuffix(".decision") for x in named
    ]
    kind = decision_kind(constants, tuple(policy.memory.items()))
    source = POLICY_SOURCE.format(arguments=", ".join(arguments))
    return kernel("policy", function, source, "thrust, turn_rate, fire, mine", Own=kind, prepare=preparation(named))
