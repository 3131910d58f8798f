"""How often each rule fires in play."""

from collections import Counter
from collections.abc import Sequence

from kessler_agent.agent import Agent
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.fast import alike
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, beyond_simulator
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame, run_game
from kessler_tuner.tasks.kessler.sim.machine import CompiledController, simulator
from kessler_tuner.tasks.kessler.sim.seating import CompiledAgent, Seat


def firing_rates(agent: Agent, matches: Sequence[Match]) -> dict[str, list[float]]:
    """For each rule, the share of its system's cases in which it fired. Each asteroid that is ranked is a case."""
    compiled, fired, cases = CompiledAgent(agent), Counter[tuple[str, int]](), Counter[tuple[str, int]]()

    def count(seat: Seat) -> None:
        for (system, number, _), firing in zip(compiled.wiring.rules, seat.firings, strict=True):
            fired[system, number] += int(firing["fired"])
            cases[system, number] += int(firing["cases"])

    if all(isinstance(match.rival, Agent | None) for match in matches) and not beyond_simulator(Engine(), matches):
        for _, fixtures, rival, side in alike(matches):
            assert not isinstance(rival, UserController)
            simulator().seats[side].take(compiled, counts_firing=True)
            simulator().seats[1 - side].take(rival or compiled)
            simulator().play(fixtures, side)
            count(simulator().seats[side])
    else:
        require_kesslergame()
        for scenario, other, side in matches:
            own = CompiledController(agent)
            own.seat.take(compiled, counts_firing=True)
            run_game(
                scenario, [own if n == side else controller_for(other or agent, True) for n in range(scenario.ships)]
            )
            count(own.seat)
    return {
        system.name: [
            fired[system.name, n] / max(1, cases[system.name, n]) * (rule.weight > 0.0)
            for n, rule in enumerate(system.rules)
        ]
        for system in agent.systems
    }
