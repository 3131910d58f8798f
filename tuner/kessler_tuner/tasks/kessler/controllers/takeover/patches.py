"""The methods that replace scikit-fuzzy's while a controller runs. Each behaves as the original does.

Answering in its place relies on its private names. With a version that was not tried, only public methods are
patched: they give it the trial's terms, and it computes the outputs itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar

import numpy as np
from skfuzzy import control

from kessler_tuner.tasks.kessler.controllers.takeover.answers import Takeover
from kessler_tuner.tasks.kessler.controllers.takeover.library import (
    ORIGINALS,
    ControlSystem,
    DeferredSystem,
    Simulation,
    is_tried,
    size_of,
)

NUMBERS = (float, int, np.floating, np.integer)


class Answering:
    takeover: ClassVar[Takeover]  # That of the controller which is running. Only one ever is.


@contextmanager
def patched(takeover: Takeover) -> Iterator[None]:
    Answering.takeover, methods = takeover, patches(is_tried())
    takeover.swap_terms()
    for (owner, name), method in methods.items():
        setattr(owner, name, method)
    try:
        yield
    finally:
        for owner, name in methods:
            setattr(owner, name, ORIGINALS[owner, name])
        takeover.swap_terms()


def make_system(system: Any, rules: Any = None) -> None:
    if is_tried() and type(system) is ControlSystem and (rules is None or hasattr(rules, "__iter__")):
        system.__class__, system.added = DeferredSystem, []
        for rule in () if rules is None else rules:
            system.addrule(rule)
    else:
        ORIGINALS[ControlSystem, "__init__"](system, rules)
    if (built_systems := Answering.takeover.built_systems) is not None:
        built_systems.append(system)


def make_simulation(simulation: Any, *arguments: Any, **named: Any) -> None:
    simulation._update_unique_id, simulation.unique_id = tuple, ""  # The real method would build the graph.
    try:
        ORIGINALS[Simulation, "__init__"](simulation, *arguments, **named)
    finally:
        del simulation._update_unique_id


def give_input(acceptor: Any, label: Any, value: Any) -> None:
    takeover, simulation = Answering.takeover, acceptor.sim
    session = takeover.session(simulation)
    if session.ours and not (isinstance(value, NUMBERS) and value == value):
        takeover.hand_back(simulation, "an input is an array, a word or NaN")
    if not session.ours:
        ORIGINALS[type(acceptor), "__setitem__"](acceptor, label, value)
        return
    if label not in session.taken.by_label:
        raise ValueError(f"Unexpected input: {label}")
    variable, low, high = session.taken.by_label[label]
    if not low <= value <= high:
        if not simulation.clip_to_bounds:
            raise IndexError(f"The input {value} is out of bounds, which are {low} and {high}.")
        value = (np.float64 if isinstance(value, float) else type(low))(high if value > high else low)
    takeover.given[variable] = value


def compute(simulation: Any) -> None:
    takeover = Answering.takeover
    session = takeover.session(simulation)
    taken, given = session.taken, takeover.given
    if session.ours and (taken.size != size_of(simulation.ctrl) or any(x.mf is not mf for x, mf in taken.watched)):
        taken.rules, taken.refusal = None, "Its terms or rules change in play."
        takeover.hand_back(simulation, "its terms or rules change in play")
    if not session.ours or taken.rules is None:
        ORIGINALS[Simulation, "compute"](simulation)
        return
    try:
        inputs = {name: given[variable] for name, variable in taken.names}
    except KeyError:
        raise ValueError("All antecedents must have input values!") from None
    try:
        results = taken.rules(**inputs)
    except Exception as error:
        takeover.fault = error
        raise
    outputs = {x.label: np.float64(value) for name, x in taken.outputs if (value := results[name]) == value}
    if len(outputs) < len(results) and not simulation.lenient:
        silent = next(x for _, x in taken.outputs if x.label not in outputs)
        raise control.EmptyMembershipError(silent)
    flushing = simulation.cache is False or simulation._flush_after_run == 1
    if not flushing:
        session.last = list(inputs.values())
        case = (*session.last, *map(type, session.last))
        if case in session.seen:  # scikit-fuzzy then updates the outputs that it has, so a missing one stays stale.
            simulation.output.update(outputs)
            return
        session.seen.add(case)
    simulation.output = outputs
    simulation._run += 1
    if flushing or simulation._run % simulation._flush_after_run == 0:
        takeover.flush(simulation, session)


def reset(simulation: Any) -> None:
    session = Answering.takeover.session(simulation)
    if session.ours:
        Answering.takeover.flush(simulation, session)
    else:
        ORIGINALS[Simulation, "reset"](simulation)


def read_state(values: Any, key: Any) -> Any:
    """Of a term's membership, a rule's firing and the like, which only scikit-fuzzy keeps."""
    if isinstance(key, Simulation) and Answering.takeover.session(key).ours:
        Answering.takeover.hand_back(key, "the controller reads its memberships or firing strengths")
    return ORIGINALS[control.state.StatePerSimulation, "__getitem__"](values, key)


def draw_nothing(*arguments: Any, **named: Any) -> None:
    """A constructor that plots its terms would otherwise leave new figures behind in every game."""


def compute_with_tuned_terms(simulation: Any) -> None:
    Answering.takeover.take(simulation.ctrl)
    ORIGINALS[Simulation, "compute"](simulation)


@cache
def patches(tried: bool) -> dict[tuple[Any, str], Callable[..., Any]]:
    plotted = (control.Antecedent, control.Consequent, control.Rule, ControlSystem)
    methods: dict[tuple[Any, str], Callable[..., Any]] = {(owner, "view"): draw_nothing for owner in plotted}
    methods |= {(ControlSystem, "__init__"): make_system, (Simulation, "compute"): compute_with_tuned_terms}
    if tried:
        methods |= {
            (control.term.Term, "view"): draw_nothing,
            (Simulation, "__init__"): make_simulation,
            (Simulation, "compute"): compute,
            (Simulation, "reset"): reset,
            (control.controlsystem._InputAcceptor, "__setitem__"): give_input,
            (control.state.StatePerSimulation, "__getitem__"): read_state,
        }
    ORIGINALS.update({key: getattr(*key) for key in methods})
    return methods
