"""Watches a user's code build its fuzzy variables, to learn how each term was written, and where."""

import sys
import traceback
from collections.abc import Callable, Iterator
from itertools import islice
from types import FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from kessler_agent.fuzzy.model import Term
from kessler_agent.fuzzy.universe import Universe
from kessler_tuner.runtime.runner import Result
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Variable
from kessler_tuner.tasks.kessler.controllers.takeover.shapes import CORNERED, CURVES, Samples, term_behind, term_of_call

ORDERED = (*CORNERED, "smf", "zmf", "pimf")  # These raise unless their numbers ascend.
DEFINING = ("__init__", "__setitem__", "automf")
WATCHED = {*CORNERED, *CURVES, *DEFINING}
MOST_OBJECTS = 200_000  # That are searched for systems.


class CallSite(NamedTuple):
    """An expression that makes a variable, or gives it terms."""

    file: str
    line: int
    method: str  # One of DEFINING.
    instruction: int  # Its offset in the bytecode, which orders the expressions of one line.
    label: Any  # The term's, for __setitem__.
    calls: list[tuple[FrameType, int]]  # The frames that led to it, innermost first, each with its line at the time.


class TermCall(NamedTuple):
    """A user's call of a membership function."""

    function: str
    numbers: list[float]
    degrees: Samples | None  # None if it raised.

    @property
    def is_ordered(self) -> bool:
        return self.function in ORDERED

    @property
    def is_cornered(self) -> bool:
        return self.function in CORNERED


class Tracer:
    def __init__(self) -> None:
        self.terms: dict[int, tuple[Samples, Term]] = {}  # By the id of the degrees, which are kept alive here.
        self.calls: list[TermCall] = []
        self.sites: list[tuple[Variable, CallSite]] = []

    def __call__(self, function: Callable[[], Result]) -> Result:
        return tracing_by(self.see, function)

    def see(self, frame: FrameType, event: str, result: Any) -> None:
        if event != "return" or (code := frame.f_code).co_name not in WATCHED or not is_library(frame):
            return
        if code.co_name in CORNERED or code.co_name in CURVES:
            try:
                given = [frame.f_locals[name] for name in code.co_varnames[1 : code.co_argcount]]
                numbers = [float(each) for each in (given[0] if code.co_name in CORNERED else given)]
            except (TypeError, ValueError):
                return
            if not is_library(frame.f_back):
                self.calls.append(TermCall(code.co_name, numbers, result))
            if result is not None:
                self.terms[id(result)] = result, term_of_call(code.co_name, numbers)
        elif code.co_name in DEFINING and (caller := frame.f_back) and not is_library(caller):
            variable = frame.f_locals.get("self")
            if hasattr(variable, "universe"):
                label = frame.f_locals["key"] if code.co_name == "__setitem__" else None
                calls = list(traceback.walk_stack(caller))
                site = CallSite(caller.f_code.co_filename, caller.f_lineno, code.co_name, caller.f_lasti, label, calls)
                self.sites.append((variable, site))

    def calls_by_variable(self) -> dict[Variable, list[int]]:
        """The indices of the calls that made each variable's terms."""
        indices = {id(call.degrees): index for index, call in enumerate(self.calls)}
        return {
            variable: [indices[id(term.mf)] for term in variable.terms.values() if id(term.mf) in indices]
            for variable, _ in self.sites
        }

    def shape(self, universe: Universe, degrees: Samples, exactly: bool) -> Term:
        return term_behind(universe, degrees, self.terms.get(id(degrees), (None, None))[1], exactly)


def tracing_by(see: Any, function: Callable[[], Result]) -> Result:
    before = sys.getprofile()
    sys.setprofile(see)
    try:
        return function()
    finally:
        sys.setprofile(before)


def is_library(frame: FrameType | None) -> bool:
    return frame is not None and str(frame.f_globals.get("__name__")).startswith("skfuzzy.")


def held_by(owners: dict[str, Any], kind: str = "ControlSystem") -> Iterator[tuple[str, Any]]:
    """Each of scikit-fuzzy's objects of a kind that some named objects hold, however deep, with the shortest
    expression that gives it."""
    waiting, seen = list(owners.items()), set()
    for path, value in islice(waiting, MOST_OBJECTS):
        kinds = {each.__name__ for each in type(value).__mro__ if each.__module__.startswith("skfuzzy.")}
        if id(value) in seen or isinstance(value, ModuleType | np.ndarray):
            continue
        seen.add(id(value))
        if kind in kinds:
            yield path, value
        elif "ControlSystemSimulation" in kinds:
            waiting.append((f"{path}.ctrl", value.ctrl))
        elif isinstance(value, list | tuple | dict):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [(f"{path}[{key!r}]", each) for key, each in items if type(key) in (int, str)]
        elif not kinds and not is_library_class(value if isinstance(value, type) else type(value)):
            members = getattr(value, "__dict__", {}).items()
            waiting += [(f"{path}.{name}", each) for name, each in members if not name.startswith("__")]


def is_library_class(kind: type) -> bool:
    """Whether a class is a library's, whose objects hold nothing of the user's."""
    top = str(kind.__module__).partition(".")[0]
    in_library = "-packages" in str(getattr(sys.modules.get(top), "__file__", ""))
    return kind.__name__ != "SimpleNamespace" and (top in sys.stdlib_module_names or in_library)
