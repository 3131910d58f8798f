"""What the name of each argument of a sense or a policy stands for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from kessler_agent.decision.frame import prepare_nothing
from kessler_agent.decision.state import Decision, Rules
from kessler_agent.errors import InputError
from kessler_agent.policies.declaration import Policy
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.declaration import Sense

FIXED_PARTS = ("world", "ship", "rival", "constants")  # Parts of a decision that stay the same through a frame.
# The others, each with what works it out. That works out those before it too.
PREPARED: dict[str, Callable[[Decision], None]] = {
    "target": prepare_nothing,
    "gun": Decision.load_gun,
    "forecast": Decision.foresee,
    "intercepts": Decision.aim,
    "plan": Decision.aim,
    "sectors": Decision.aim,
    "routes": Decision.scout,
}
BY_POSITION = ("world", "ship", "asteroid")  # What the first arguments are, if their names mean nothing else.


@dataclass(frozen=True)
class Call:
    """A sense, with each argument as the name of a part of the decision or as the call of another sense."""

    sense: Sense
    arguments: tuple[Any, ...]

    def __hash__(self) -> int:
        return hash(self.sense.function)

    @cached_property
    def needs(self) -> list["Call"]:
        return [each for each in self.arguments if isinstance(each, Call)]

    def with_needs(self) -> list["Call"]:
        """This call, after all that it depends on."""
        return [*(call for need in self.needs for call in need.with_needs()), self]

    @cached_property
    def parts(self) -> set[str]:
        return {each for call in self.with_needs() for each in call.arguments if isinstance(each, str)}

    @cached_property
    def follows(self) -> bool:
        """Whether it can change within a frame."""
        return not self.parts.isdisjoint(PREPARED)


@cache
def built_in_call(name: str) -> Call:
    return call_of(name, {})


def call_of(name: str, own: Mapping[str, Sense], callers: tuple[str, ...] = ()) -> Call:
    """The sense of this name. A file's `own` senses come first, but a built-in one names only built-in ones."""
    if name in callers:
        raise InputError(f"The senses {' and '.join(callers)} each need the other. Remove one of those arguments.")
    sense, own = (own[name], own) if name in own and own[name] != SENSES.get(name) else (SENSES[name], {})
    parts = [*FIXED_PARTS, *PREPARED, "asteroid"] if sense.of_asteroid else [*FIXED_PARTS, *PREPARED]
    arguments: list[str | Call] = []
    for position, argument in enumerate(sense.arguments):
        if argument in own and argument != name:
            arguments.append(call_of(argument, own, (*callers, name)))
        elif argument in parts:
            arguments.append(argument)
        elif argument in SENSES:
            arguments.append(built_in_call(argument))
        elif position < (3 if sense.of_asteroid else 2):
            arguments.append(BY_POSITION[position])
        else:
            known = f"{', '.join(parts)}, or another sense"
            raise InputError(f'Nothing is called "{argument}". An argument is one of: {known}.', f'sense "{name}"')
        if isinstance(need := arguments[-1], Call) and need.sense.of_asteroid and not sense.of_asteroid:
            problem = f'"{argument}" is a sense of an asteroid. To name it, declare this one with @asteroid_sense.'
            raise InputError(problem, f'sense "{name}"')
    return Call(sense, tuple(arguments))


def policy_arguments(policy: Policy) -> tuple[str | int, ...]:
    """Each argument as the name of a part of the decision, or as the place of one of the policy's systems."""
    parts, systems = [*FIXED_PARTS, *PREPARED, "memory", "decision"], list(policy.systems)
    arguments: list[str | int] = []
    for position, argument in enumerate(policy.arguments):
        if argument in systems:
            arguments.append(systems.index(argument))
        elif argument in parts or position < 2:
            arguments.append(argument if argument in parts else BY_POSITION[position])
        else:
            raise InputError(f'Nothing is called "{argument}". An argument is one of: {", ".join(parts + systems)}.')
    return tuple(arguments)


def preparation(parts: Iterable[object]) -> Callable[[Decision], None]:
    """What works out all of these parts."""
    named = set(parts)
    return next((prepare for name, prepare in reversed(PREPARED.items()) if name in named), prepare_nothing)


def names_used(*functions: Any) -> set[str]:
    """The attributes and globals that these functions name, with those of the functions that they may call."""
    names: set[str] = set()
    seen, waiting = set(), list(functions)
    while waiting:
        if (function := waiting.pop()) in seen:
            continue
        seen.add(function)
        names |= (own := names_of(function.__code__))
        values = [function.__globals__.get(name) for name in own]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        holders = [Decision, Rules, *(each for each in values if isinstance(each, ModuleType))]
        values += [vars(holder).get(name) for holder in holders for name in own]
        waiting += [plain for each in values if isinstance(plain := getattr(each, "py_func", each), FunctionType)]
    return names


def names_of(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(names_of(each) for each in code.co_consts if isinstance(each, CodeType)))
