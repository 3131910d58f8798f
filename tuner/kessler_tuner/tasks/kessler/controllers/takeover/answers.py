"""Answers a controller's ControlSystemSimulations with our inference, and with a trial's terms.

Methods of scikit-fuzzy's classes are replaced only while the controller runs, so it does not matter when or under what
name it imported them. Its variables have the trial's terms for as long. Whatever is unusual can therefore be handed
back to scikit-fuzzy at any moment, which gives the same outputs more slowly.
"""

import logging
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import skfuzzy

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.universe import on_universe
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Converter, Key, Variable, fingerprint, parts_of
from kessler_tuner.tasks.kessler.controllers.takeover.library import (
    ORIGINALS,
    TRIED_VERSIONS,
    DeferredSystem,
    Simulation,
    is_tried,
    size_of,
)

log = logging.getLogger(__name__)

Rules = Callable[[Sequence[System]], RuleBase]
Arrays = tuple[Any, list[Any]]  # A variable's universe, and the degrees of each of its terms.


@lru_cache(maxsize=64)
def prepared(pickled: bytes, rules: Rules) -> tuple[RuleBase, list[Arrays]]:
    """A ControlSystem's systems, made ready once for all the games of a trial."""
    systems: list[System] = pickle.loads(pickled)  # Our own, which is quicker to compare than the systems are.
    variables: list[Any] = [*systems[0].inputs, *(system.output for system in systems)]
    return rules(systems), [
        (np.array(each.universe), [np.array(on_universe(term, each.universe)) for term in each.terms.values()])
        for each in variables
    ]


converted: dict[str, bytes] = {}  # Of systems that are not tuned, by fingerprint.
MOST_CONVERTED = 64


class Taken:
    """One ControlSystem of the controller's. Without `rules`, scikit-fuzzy computes it."""

    def __init__(self, system: Any) -> None:
        self.parts = parts = parts_of(system)
        self.key: Key = "", 0
        self.rules: RuleBase | None = None
        self.refusal = ""  # Why it cannot be tuned.
        self.by_label = {each.label: (each, each.universe.min(), each.universe.max()) for each in parts.inputs}
        self.names: list[tuple[str, Variable]] = []
        self.outputs: list[tuple[str, Variable]] = []
        self.watched: list[tuple[Any, Any]] = []
        self.size = 0


class Session:
    """What is kept of one simulation."""

    def __init__(self, takeover: "Takeover", taken: Taken) -> None:
        self.takeover, self.taken = takeover, taken
        self.ours = taken.rules is not None
        self.seen: set[tuple[Any, ...]] = set()
        self.last: list[Any] = []  # The inputs behind its outputs, until it is flushed.


class Takeover:
    """The systems of one controller in one game."""

    def __init__(self, tuned: Mapping[Key, Sequence[System]], rules: Rules, answering: bool = True) -> None:
        self.tuned, self.rules, self.answering = tuned, rules, answering
        if not is_tried():
            notice(
                f"kessler-tuner has not been tried with scikit-fuzzy {skfuzzy.__version__}, so that computes every "
                f"output itself, which is much slower. For speed, install scikit-fuzzy=={TRIED_VERSIONS[-1]}."
            )
        self.built_systems: list[Any] | None = []  # The systems made so far, while the controller is being built.
        self.preparing = True  # Whether those are made ready as soon as it is built, rather than when first used.
        self.systems: WeakKeyDictionary[Any, Taken] = WeakKeyDictionary()
        self.arrays: dict[Variable, Arrays] = {}  # The tuned terms while it is not running, and its own while it is.
        self.given: dict[Variable, Any] = {}  # scikit-fuzzy keeps an input with its variable, not its simulation.
        self.fault: Exception | None = None  # An error of ours, which the controller may have swallowed.
        self.on_take: Callable[[Any, Taken], object] = lambda system, taken: None

    def swap_terms(self) -> None:
        for variable, other in self.arrays.items():
            self.arrays[variable] = swap_arrays(variable, other)

    def built(self) -> None:
        """Take every system that the constructor made, so that none is first computed with another's old terms."""
        for system in self.built_systems if self.built_systems and self.preparing else ():
            self.take(system)
        self.built_systems = None

    def take(self, system: Any) -> Taken:
        taken, size = self.systems.get(system), size_of(system)
        if taken is not None and taken.size == size:
            return taken
        self.swap_terms()  # It is known by the terms that its author gave it.
        try:
            taken = self.systems[system] = Taken(system)
            mark, built_systems = fingerprint(taken.parts), self.built_systems or []
            earlier = built_systems[: built_systems.index(system)] if system in built_systems else []
            taken.key, taken.size = (mark, sum(self.mark_of(each) == mark for each in earlier)), size
        finally:
            self.swap_terms()
        self.on_take(system, taken)
        self.prepare(taken)
        if is_tried() and not isinstance(system, DeferredSystem):  # It may have been given inputs before it was ours.
            used = [x for x in taken.parts.inputs if x in type(x).input.data]  # Asking would keep the rest for ever.
            self.given |= {x: value for x in used if (value := x.input["current"]) is not None}
        return taken

    def mark_of(self, system: Any) -> str:
        taken = self.systems.get(system)
        return taken.key[0] if taken and taken.size == size_of(system) else fingerprint(parts_of(system))

    def prepare(self, taken: Taken) -> None:
        parts, tuned = taken.parts, self.tuned.get(taken.key)
        try:
            pickled = pickle.dumps(tuned) if tuned else converted.get(mark := fingerprint(parts))
            if pickled is None:
                if len(converted) >= MOST_CONVERTED:
                    converted.clear()
                pickled = converted[mark] = pickle.dumps(Converter().convert(parts))
        except InputError as error:
            taken.refusal = str(error)
            return
        rules, arrays = prepared(pickled, self.rules)
        for variable, other in zip(parts.variables, arrays, strict=True):
            if tuned and variable not in self.arrays:
                self.arrays[variable] = swap_arrays(variable, other)
        taken.rules = rules if self.answering else None
        taken.names = [(each.name, x) for each, x in zip(rules.systems[0].inputs, parts.inputs, strict=True)]
        taken.outputs = [(each.name, x) for each, x in zip(rules.systems, parts.outputs, strict=True)]
        taken.watched = [(term, term.mf) for each in parts.variables for term in each.terms.values()]

    def session(self, simulation: Any) -> Session:
        session: Session | None = simulation.__dict__.get("_session")
        if session is None or session.takeover is not self:
            try:
                session = simulation._session = Session(self, self.take(simulation.ctrl))
            except Exception as error:
                self.fault = error
                raise
            if not session.ours:
                self.hand_back(simulation, "")
        return session

    def hand_back(self, simulation: Any, reason: str) -> None:
        """From now on scikit-fuzzy computes this simulation, starting from where we had got to."""
        session = simulation._session
        if reason:
            notice(f"scikit-fuzzy itself computes a simulation, which is much slower: {reason}.")
        if session.ours or simulation._calculated:  # It may remember the outputs of another trial.
            ORIGINALS[Simulation, "reset"](simulation)
        session.ours, inputs = False, session.taken.parts.inputs
        for values in filter(None, [session.last, [self.given.get(each) for each in inputs]]):
            for variable, value in zip(inputs, values, strict=True):
                variable.input["current"] = variable.input["current"] if value is None else value
            simulation._update_unique_id()
            if values is session.last:
                ORIGINALS[Simulation, "compute"](simulation)

    def flush(self, simulation: Any, session: Session) -> None:
        for variable in session.taken.parts.inputs:
            self.given.pop(variable, None)
        session.seen.clear()
        session.last, simulation._run = [], 0


def swap_arrays(variable: Variable, other: Arrays) -> Arrays:
    before = variable.universe, [term.mf for term in variable.terms.values()]
    variable.universe = other[0]
    for term, degrees in zip(variable.terms.values(), other[1], strict=False):
        term.mf = degrees
    return before


@lru_cache(maxsize=64)
def notice(text: str) -> None:
    """Once for each process."""
    log.warning(text)
