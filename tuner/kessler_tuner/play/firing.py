"""How often each rule fires in play."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_tuner.play.matches import Match
from kessler_tuner.play.real import controller_for, require_kesslergame, run_game


def firing_rates(agent: Agent, matches: Sequence[Match]) -> dict[str, list[float]]:
    """For each rule, the share of its system's decisions in which it fired. A game takes about half a second."""
    require_kesslergame()
    from kessler_agent.controller import FuzzyController

    fired = {system.name: np.zeros(len(system.rules)) for system in agent.systems}
    decisions: Counter[str] = Counter()

    class Counting(FuzzyController):
        def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
            actions = super().actions(ship_state, game_state)
            for verdict in self.verdicts():
                fired[verdict.system] += np.array(verdict.strengths) > 0.0
                decisions[verdict.system] += 1
            return actions

    for scenario, rival, side in matches:
        ships = range(scenario.ships)
        run_game(scenario, [Counting(agent) if n == side else controller_for(rival or agent, True) for n in ships])
    return {name: (counts / max(1, decisions[name])).tolist() for name, counts in fired.items()}
