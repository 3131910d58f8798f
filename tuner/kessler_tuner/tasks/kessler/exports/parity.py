"""Checks that a user's code means the same once it is exported as it does compiled."""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.code import last_line
from kessler_agent.errors import InputError
from kessler_tuner.runtime.compiler.machine_code import CompiledError
from kessler_tuner.runtime.compiler.records import BUFFER_WIDTH
from kessler_tuner.tasks.kessler.controllers.user_controller import Actions
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame, run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.sim.machine import CompiledController
from kessler_tuner.tasks.kessler.standalone import controller_class

CHECKED_FRAMES = 240  # Of each game. Plain Python is slow.
TOLERANCE = 1e-7  # Python and compiled code may round a last bit differently.
ACTIONS = ("thrust", "turn_rate", "fire", "mine")

log = logging.getLogger(__name__)


class BothFailedError(Exception):
    """The two agree that the game cannot go on."""


def check_parity(agent: Agent, source: str, scenarios: Iterable[Scenario]) -> None:
    """Play an exported `source` in kesslergame, and raise if the compiled agent senses or acts otherwise."""
    require_kesslergame()
    for scenario in scenarios:
        opening = scenario.lasting(min(scenario.arguments["time_limit"], CHECKED_FRAMES / scenario.frequency))
        pairs = [Pair(agent, controller_class(source)(), scenario.name) for _ in range(scenario.ships)]
        try:
            run_game(opening, pairs)
        except BothFailedError as error:
            log.warning('Its code fails in "%s", both compiled and exported: %s', scenario.name, error)


class Pair:
    """A controller that asks both forms of an agent in each frame. They see the same game, so no difference grows."""

    def __init__(self, agent: Agent, exported: Any, game: str) -> None:
        assert agent.code
        self.compiled, self.exported, self.game, self.code = CompiledController(agent), exported, game, agent.code
        self.name = agent.name

    def actions(self, ship_state: Any, game_state: Any) -> Actions:
        failures = {}
        try:
            ours = self.compiled.actions(ship_state, game_state)
        except CompiledError as error:
            failures["compiled"] = str(error)
        try:
            theirs: Actions = self.exported.actions(ship_state, game_state)
        except Exception as error:
            failures["exported"] = f"{last_line(error, dict(self.code.files))}: {type(error).__name__}: {error}"
        if len(failures) == 2:
            raise BothFailedError(failures["compiled"])
        for form, failure in failures.items():
            raise self.difference(game_state, f"it fails only when {form}: {failure}")
        for what, one, other in [*self.readings(), *zip(ACTIONS, ours, theirs, strict=True)]:
            if not math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
                raise self.difference(game_state, f"{what} is {one:.9g} when compiled, and {other:.9g} when exported")
        return theirs

    def readings(self) -> Iterator[tuple[str, float, float]]:
        """The senses of this frame, since the rules may hide a difference that other rules would act on."""
        wiring, decision = self.exported.wiring, self.exported.decision
        calls, buffer = list(wiring.calls), self.compiled.seat.tables["buffer"]
        for rules in decision.systems:
            cases = rules.among if rules.ranked else 1
            if rules.asked_at >= decision.began and cases <= BUFFER_WIDTH:  # Of more, compiled code keeps the last few.
                for probe in (x for x in wiring.probes[rules.first_probe : rules.last_probe] if x.sense >= 0):
                    name = f'the sense "{calls[probe.sense].sense.function.__name__}"'
                    for one, other in zip(buffer[probe.row], decision.buffer[probe.row][:cases], strict=False):
                        yield name, one, other

    def difference(self, game_state: Any, problem: str) -> InputError:
        return InputError(
            f'It would play differently once exported. In "{self.game}" at {game_state.time:.2f} s, {problem}. '
            "Write that part in plainer Python, with floats and lists.",
            self.code.name,
        )
