"""Recording what an agent's systems are asked in play, with every sense that their rules might read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Input, Is, Or, Rule
from kessler_agent.senses.declaration import ENDLESS
from kessler_spaces.growth.decisions import Decisions
from kessler_tuner.runtime.compiler.machine_code import CompiledError
from kessler_tuner.runtime.compiler.records import BUFFER_WIDTH
from kessler_tuner.study.intervals import Floats, Integers
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, beyond_simulator
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.sim.machine import CompiledController, simulator
from kessler_tuner.tasks.kessler.sim.seating import CompiledAgent, Seat

MOST_DECISIONS = 600  # Of each system.
EXTREMES = 3  # At each end of each sense.
MOST_RANKINGS = 150
BEST, OTHERS = 10, 6  # The asteroids of a ranking that are kept: those that it put first, and some of the rest.


def reading_every_sense(agent: Agent) -> Agent:
    """Each of its policy's systems gains a rule that reads every sense, and has no weight."""
    assert agent.plays_by
    for system in [each for each in agent.systems if each.name in agent.plays_by.systems]:
        inputs = {name: Input(name, 0.0, 1.0, {"some": (0.0, 0.0, 1.0)}) for name in agent.senses}
        inputs = {name: x for name, x in inputs.items() if name not in [each.name for each in agent.systems]}
        inputs |= {each.name: each for each in system.inputs}
        output = replace(system.output, terms=system.output.terms or {"none": 0.0})
        every = Or(tuple(Is(name, next(iter(each.terms))) for name, each in inputs.items()))
        rules = (*system.rules, Rule(every, next(iter(output.terms)), 0.0))
        agent = agent.with_system(replace(system, inputs=tuple(inputs.values()), output=output, rules=rules))
    return agent


class Recorder:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.compiled = agent, CompiledAgent(reading_every_sense(agent))
        self.rows = [
            {name: row for layout in layouts.values() for name, row in layout.inputs.items()}
            for layouts in self.compiled.wiring.layouts
        ]
        self.indices = [np.array(list(rows.values()), int) for rows in self.rows]
        self.asked: list[list[Floats]] = [[] for _ in self.rows]  # For each stage and decision: [sense, option].

    def note(self, seat: Seat) -> None:
        """After a frame's decision. A long ranking has only its last asteroids left in the buffer."""
        began, buffer = seat.decision.began, seat.tables["buffer"]
        for rules, rows, asked in zip(seat.tables["systems"], self.indices, self.asked, strict=True):
            if rules.asked_at >= began and rules.ranked:
                order = np.argsort(-buffer[rules.output, : (rules.among - 1) % BUFFER_WIDTH + 1], kind="stable")
                kept = np.resize(np.append(order[:BEST], order[BEST :: len(order) // OTHERS + 1]), BEST + OTHERS)
                asked.append(buffer[rows[:, None], kept])
            elif rules.asked_at >= began:
                asked.append(buffer[rows, :1])

    def play(self, match: Match) -> None:
        """A copy of the agent stands in for a rival that is Python code."""
        rival = match.rival if isinstance(match.rival, Agent) else self.agent
        if beyond_simulator(Engine(), [match]):
            run_game(
                match.scenario, [Noted(self), *(controller_for(rival, True) for _ in range(match.scenario.ships - 1))]
            )
            return
        game, ships = simulator(), range(match.scenario.ships)
        game.start(match.scenario.start, [self.compiled, CompiledAgent(rival)][: len(ships)])
        while game.crafts[0].ship.lives > 0:
            for ship in ships:
                if game.crafts[ship].ship.lives > 0:
                    game.fly(ship)
            self.note(game.seats[0])
            if not game.advance():
                return

    def decisions(self) -> dict[str, Decisions]:
        assert self.agent.plays_by
        found = {}
        for (name, role), rows, asked in zip(self.agent.plays_by.systems.items(), self.rows, self.asked, strict=True):
            if asked:
                options = max(each.shape[1] for each in asked)
                table = np.stack([each for each in asked if each.shape[1] == options], axis=1)
                columns = dict(zip(rows, map(bounded, table[:, some_decisions(table)]), strict=True))
                output = self.agent.system(name).output
                found[name] = Decisions(columns, role.threshold(output.low, output.high) if role.choice else None)
        return found


class Noted(CompiledController):
    """For games that only kesslergame can play."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder.compiled.wiring.agent)
        self.recorder = recorder

    def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
        action = super().actions(ship_state, game_state)
        self.recorder.note(self.seat)
        return action


def some_decisions(table: Floats) -> Integers:
    """Of a table by sense, decision and option. A rare reading may be the one that matters, so extremes are kept."""
    shuffled = np.random.default_rng(0).permutation(table.shape[1])
    if table.shape[2] > 1:
        return shuffled[:MOST_RANKINGS]
    order = shuffled[np.argsort(table[:, shuffled, 0], axis=1, kind="stable")]
    return np.unique([*shuffled[:MOST_DECISIONS], *order[:, :EXTREMES].flat, *order[:, -EXTREMES:].flat])


def bounded(readings: Floats) -> Floats:
    """What never happens, or never runs out, counts as a little beyond the readings that do."""
    ending = readings[np.abs(readings) < ENDLESS]
    if not len(ending):
        return np.sign(readings)
    low, high = np.quantile(ending, [0.02, 0.98])
    margin = 0.1 * (high - low) or 2.0
    return np.where(readings >= ENDLESS, high + margin, np.where(readings <= -ENDLESS, low - margin, readings))


def recorded_decisions(agent: Agent, matches: Sequence[Match]) -> dict[str, Decisions]:
    """The agent flies the first ship."""
    recorder = Recorder(agent)
    for match in matches:
        with suppress(CompiledError):  # The study's games will tell of a user's sense that raises.
            recorder.play(match)
    return recorder.decisions()
