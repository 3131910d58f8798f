"""Tries what was written in the real scikit-fuzzy, with none of our inference."""

import math
import random
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.terms import bends
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.survey import ONE_FRAME, Survey, acts_otherwise, with_mines
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Components
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

CASES = 30  # For each system. scikit-fuzzy takes some tens of milliseconds over one.
PLAY_SECONDS, GAME_SECONDS = 1.0, 60.0  # In scikit-fuzzy, and with our inference.
OLD_KEY = b"sim_frame"  # It is often read only in a case that one game does not meet, as in timing a mine.
SAME = 1e-9  # Of an output's range.
PATIENCE = 5.0  # s, after which a slow controller's game is cut short.
CLASS = "TunedController"
PLAYS_OTHERWISE = "The file would not play as the winner does, so it was not written."

Outputs = Callable[[dict[str, float]], Mapping[str, float]]


def errors_of(systems: Sequence[System], outputs: Outputs) -> Iterator[float]:
    """How far `outputs` are from the systems' own, as shares of their ranges, in cases among all their corners."""
    generator, rules = random.Random(0), RuleBase(systems)
    places = {each.name: bends(each) for system in systems for each in system.inputs}
    for _ in range(CASES):
        starts = {
            name: generator.randrange(len(xs) - 1) for name, xs in places.items() if name not in rules.program.layouts
        }
        case = {name: generator.uniform(*places[name][start : start + 2]) for name, start in starts.items()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ours, theirs = rules(**case), outputs(case)
        for system in systems:
            one, other = ours[system.name], theirs.get(system.name, math.nan)
            if math.isnan(one) or math.isnan(other):  # No rule fires.
                yield 0.0 if math.isnan(one) and math.isnan(other) else 1.0
            else:
                yield abs(one - other) / (system.output.high - system.output.low)


def outputs_of(control: Any, parts: Components, systems: Sequence[System]) -> Outputs:
    from skfuzzy.control import ControlSystemSimulation

    def outputs(case: dict[str, float]) -> dict[str, float]:
        simulation = ControlSystemSimulation(control, flush_after_run=1)
        simulation.inputs({x.label: case[each.name] for x, each in zip(parts.inputs, systems[0].inputs, strict=True)})
        simulation.compute()
        return {s.name: simulation.output.get(x.label, math.nan) for x, s in zip(parts.outputs, systems, strict=True)}

    return outputs


def as_written(player: UserController) -> UserController:
    return UserController(player.path, CLASS, player.name, player.root, hang_seconds=3600.0)


def check_outputs(player: UserController, source: str) -> float:
    """The largest difference between a hand-in's outputs and the winner's."""
    assert player.agent is not None and player.taken is not None
    written = Survey(replace(as_written(player), taken={}), source=source).play().systems
    worst = 0.0
    for names in player.taken.values():
        systems = [player.agent.system(name) for name in names]
        size = len(systems[0].inputs), len(systems)
        alike = {x.key: (control, x.parts) for control, x in written.items() if tuple(map(len, x.parts[1:])) == size}
        for control, parts in alike.values():
            errors = list(takewhile(lambda x: x <= SAME, errors_of(systems, outputs_of(control, parts, systems))))
            if len(errors) == CASES * len(systems):
                worst = max([worst, *errors])
                break
        else:
            problem = f'In scikit-fuzzy, the file would not give the winner\'s "{names[0]}", so it was not written.'
            raise InputError(f"{problem} Only terms can be handed in: undo any edit to the rules.", player.name)
    return worst


def check_genes(player: UserController, source: str, approximate: bool) -> None:
    """A moment's play would not show a term that matters only now and then, or another use of an edited number."""
    written = Survey(replace(as_written(player), taken=None if player.taken is None else {}), source=source)
    written.play(GAME_SECONDS, patience=PATIENCE)
    if Survey(player).play(ONE_FRAME).different_systems.keys() - written.different_systems.keys():
        raise InputError("The file would not have the winner's terms, so it was not written.", player.name)
    if not approximate and acts_otherwise(player, written.answers, GAME_SECONDS, PATIENCE):
        raise InputError(PLAYS_OTHERWISE, player.name)


def needs_old_states(player: UserController) -> bool:
    """Whether it reads the states as kesslergame 2.1 gave them, even if only late in a game."""

    def ending(adapting: bool) -> object:
        with seeded(0):
            controller = controller_for(player, compiled=True)
            controller.adapting = adapting
            try:
                score = supervised(lambda: run_game(with_mines("field", GAME_SECONDS), [controller], safe_mode=True))
            except Exception as error:
                return type(error)
        return score.sim_time, score.teams[0].asteroids_hit, score.teams[0].shots_fired

    return OLD_KEY in player.file.sources or ending(adapting=False) != ending(adapting=True)


def check_play(player: UserController, source: str, approximate: bool) -> None:
    """A moment's play on the game's own states. Rules that are only `approximate` need not give the same actions."""
    with player.file.blamed():
        written = Survey(as_written(player), source=source)
    written.guarded.adapting = False
    if written.play(PLAY_SECONDS).error and not Survey(player).play(PLAY_SECONDS).error:
        raise InputError(f"The file would raise {written.error!r} in play, so it was not written.", player.name)
    if not approximate and acts_otherwise(player, written.answers, PLAY_SECONDS):
        raise InputError(PLAYS_OTHERWISE, player.name)
