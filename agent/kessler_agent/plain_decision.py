"""A decision in plain Python. The simulator makes the same one as compiled records."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from types import SimpleNamespace
from typing import Any

from kessler_agent.arguments import Call, preparation
from kessler_agent.decision.frame import begin_game, check_reading, take_action
from kessler_agent.decision.state import Decision, Reading, Rules
from kessler_agent.fuzzy.inference import run_steps
from kessler_agent.fuzzy.steps import Buffer, Floats, Step
from kessler_agent.fuzzy.unrolled import unrolled
from kessler_agent.game.state import State, blank
from kessler_agent.game.world import Asteroid, Ship, World
from kessler_agent.senses.declaration import Constants
from kessler_agent.wiring import Wiring

SPARE_CAPACITY = 3_000  # Enough for the bullets of eight ships on a very large map.


def plain_decision(wiring: Wiring, width: int) -> Decision:
    """Ready for a game that never has more than `width` asteroids and fragments."""
    decision, policy = blank(Decision, width + SPARE_CAPACITY), wiring.policy
    decision.world, decision.ship, decision.rival = blank(World, 0), blank(Ship, 0), blank(Ship, 0)
    decision.constants = filled(Constants(), wiring.constants)
    decision.memory = SimpleNamespace(**{x: list(y) if isinstance(y, tuple) else y for x, y in policy.memory.items()})
    decision.probes, decision.needs, decision.steps = wiring.probes, wiring.needs, wiring.program.steps
    decision.buffer, decision.width = [[0.0] * width for _ in range(wiring.program.rows)], width
    decision.modes, decision.notes_own_shots = len(policy.modes), policy.notes_own_shots
    decision.infer = plain_inference(wiring)
    decision.systems = [filled(blank(Rules, 0), {**each._asdict(), "decision": decision}) for each in wiring.stages]

    @lru_cache(maxsize=1)
    def asteroids_at(clock: int, first: int, last: int) -> list[Asteroid]:
        columns = (getattr(decision.asteroids, name)[first:last] for name in Asteroid._fields[1:])
        return list(map(tuple.__new__, repeat(Asteroid), zip(range(first, last), *columns, strict=True)))

    decision.readings = [plain_reading(call, asteroids_at) for call in wiring.calls]
    function, prepare = policy.function, preparation(wiring.arguments)
    assert function is not None
    parts = {"decision": decision, **vars(decision)}
    arguments = [decision.systems[each] if isinstance(each, int) else parts[each] for each in wiring.arguments]

    def play(decision: Decision) -> None:
        prepare(decision)
        thrust, turn_rate, fire, mine = function(*arguments)
        take_action(decision, float(thrust), float(turn_rate), bool(fire), bool(mine))

    decision.play = play
    begin_game(decision)
    return decision


def plain_inference(wiring: Wiring) -> Callable[[Sequence[Step], int, int, Buffer, int], None]:
    """A lazy agent explains nothing, so a ranking needs only the outputs."""
    rankings = {
        stage.first_step: unrolled(
            wiring.program.steps[stage.first_step : stage.last_step],
            [row for layout in layouts.values() for row in layout.inputs.values()],
            stage.output,
        )
        for stage, layouts in zip(wiring.stages, wiring.layouts, strict=True)
        if stage.given
    }

    def infer(steps: Sequence[Step], first: int, last: int, buffer: Buffer, cases: int) -> None:
        if cases > 1 and (ranking := rankings[first]):
            ranking(buffer, cases)
        else:
            run_steps(steps, first, last, buffer, cases)

    return infer if wiring.lazy else run_steps


def plain_reading(call: Call, asteroids_at: Callable[[int, int, int], list[Asteroid]]) -> Reading:
    function = call.sense.function
    assert function is not None

    def measure(row: Floats, decision: Decision, first_need: int, first: int, cases: int) -> None:
        needs, columns = iter(decision.needs[first_need:]), list[Any]()
        for each in call.arguments:
            if isinstance(each, Call):
                columns.append(decision.buffer[next(needs)][:cases])
            elif each == "asteroid":
                columns.append(asteroids_at(decision.clock, first, first + cases))
            else:
                columns.append(repeat(getattr(decision, each), cases))
        values = map(function, *columns) if columns else repeat(function(), cases)
        row[:cases] = map(float, values)
        if math.isnan(sum(row[:cases])):
            for value in row[:cases]:
                check_reading(value)

    fields = {"of_asteroid": call.sense.of_asteroid, "follows": call.follows, "work": call.sense.work}
    return filled(blank(Reading, 0), {"measure": measure, **fields})


def filled(state: State, values: dict[str, Any]) -> State:
    vars(state).update(values)
    return state
