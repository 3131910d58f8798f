"""Games in the compiled simulator."""

from collections.abc import Sequence

import numpy as np

from kessler_agent.agent import Agent
from kessler_tuner.play.matches import SCORE, Match, Scores
from kessler_tuner.play.players import Player
from kessler_tuner.sim.entries import BrainArrays
from kessler_tuner.sim.machine import brain_arrays, join_starts, simulate


def play_fast(players: Sequence[Player], matches: Sequence[Match]) -> Scores:
    table = np.zeros((len(players), len(matches)), SCORE)
    brains = [brain_of(player) for player in players]
    rivals = {id(match.rival): match.rival for match in matches}
    for key, rival in rivals.items():
        rival_brain = None if rival is None else brain_of(rival)
        for side in range(2):
            columns = [n for n, match in enumerate(matches) if id(match.rival) == key and match.side == side]
            if not columns:
                continue
            starts = join_starts([matches[n].scenario.start for n in columns])
            scores = np.zeros((len(players), len(columns)), SCORE)
            for brain, row in zip(brains, scores, strict=True):
                other = rival_brain or brain
                simulate(starts, other if side else brain, brain if side else other, side, row)
            table[:, columns] = scores
    return Scores(table, {})


def brain_of(player: Player) -> BrainArrays:
    if not isinstance(player, Agent):
        raise TypeError(f'The simulator cannot run the Python controller "{player.name}".')
    return brain_arrays(player)
