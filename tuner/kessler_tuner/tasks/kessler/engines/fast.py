"""Games in the compiled simulator."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.program import Program
from kessler_agent.fuzzy.steps import ADD_SAMPLED, Step
from kessler_tuner.runtime.compiler.machine_code import compiled
from kessler_tuner.runtime.inference import CompiledRuleBase, infer_table, inference_kernel
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.matches import SCORE, Match, Scores, failure_of
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.sim.machine import addresses_of, simulator
from kessler_tuner.tasks.kessler.sim.seating import CompiledAgent

Pilot = CompiledAgent | UserController


def play_fast(players: Sequence[Player], matches: Sequence[Match]) -> Scores:
    scores, pilots = Scores(np.zeros((len(players), len(matches)), SCORE), {}), list(map(made_ready, players))
    for columns, starts, rival, side in alike(matches):
        for row, pilot in enumerate(pilots):
            other = rival or pilot
            if isinstance(pilot, CompiledAgent) and isinstance(other, CompiledAgent):
                simulator().seats[side].take(pilot)
                simulator().seats[1 - side].take(other)
                scores.table[row, columns], causes = simulator().play(starts, side)
            else:
                seated = [other, pilot] if side else [pilot, other]
                scores.table[row, columns], causes = play_with_python([matches[n] for n in columns], seated, side)
            scores.errors.update({(row, columns[game]): cause for game, cause in causes.items()})
    return scores


def alike(matches: Sequence[Match]) -> Iterator[tuple[list[int], NDArray[np.void], Pilot | None, int]]:
    """The matches that have the same rival and side: their places, their starts, that rival and that side."""
    for key, player in {id(match.rival): match.rival for match in matches}.items():
        rival = None if player is None else made_ready(player)
        for side in range(2):
            if columns := [n for n, match in enumerate(matches) if id(match.rival) == key and match.side == side]:
                yield columns, addresses_of([matches[n].scenario.start for n in columns]), rival, side


def made_ready(player: Player) -> Pilot:
    if isinstance(player, Agent):
        return CompiledAgent(player)
    compile_inference(player)
    return player


def compile_inference(player: UserController) -> None:
    """Beforehand, as the time that it takes would otherwise count against the controller's."""
    if player.taken is not None:
        inference_kernel([Step(ADD_SAMPLED, 0)])
    if player.rule_bases is not None:
        player.each_rule_base(lambda systems: inference_kernel(Program(systems).steps))
    if player.taken is not None or player.rule_bases is not None:
        compiled(infer_table)


def play_with_python(
    matches: Sequence[Match], seated: Sequence[Pilot], side: int
) -> tuple[NDArray[np.void], dict[int, str]]:
    """The scores of one side, and the traceback of each game that failed."""
    from kessler_tuner.tasks.kessler.engines.stepped import play_stepped  # It imports kesslergame, and so tkinter.

    def play(match: Match, score: NDArray[np.void]) -> None:
        own = seated[: match.scenario.ships]
        pilots = [each.build(CompiledRuleBase) if isinstance(each, UserController) else each for each in own]
        play_stepped(match.scenario, pilots, side, score)

    scores, causes = np.zeros(len(matches), SCORE), {}
    for game, match in enumerate(matches):
        try:
            with seeded(match.scenario.arguments["seed"]):
                supervised(partial(play, match, scores[game : game + 1]))
        except InputError:
            raise
        except Exception:
            scores["failed"][game], causes[game] = True, failure_of(seated[side])
        scores["possible_hits"][game] = match.scenario.possible_hits
    return scores, causes
