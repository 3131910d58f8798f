"""The compiled simulator, agents and inference, as Python sees them."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.game.observation import read_ships, read_world
from kessler_tuner.runtime.compiler.machine_code import CompiledError, compiled
from kessler_tuner.runtime.compiler.records import address_of, dtype_of, new_record, new_table, structure
from kessler_tuner.tasks.kessler.sim import entries
from kessler_tuner.tasks.kessler.sim.game import advance, begin_flying, fly, note_score, set_up
from kessler_tuner.tasks.kessler.sim.seating import CompiledAgent, Seat
from kessler_tuner.tasks.kessler.sim.start import Start
from kessler_tuner.tasks.kessler.sim.state import MODELLED_SHIPS, Craft, Game, Score

SCORE = dtype_of(Score)
this_thread = threading.local()


def addresses_of(starts: Sequence[Start]) -> NDArray[np.void]:
    """It holds only their addresses, so keep the starts."""
    return new_table(entries.StartAddresses, (tuple(map(address_of, start)) for start in starts))


class Simulator:
    """Room for the largest game. `game` and `crafts` are the records of `state`, which Python may read and set."""

    def __init__(self) -> None:
        self.game, self.crafts = new_record(Game), (structure(Craft) * MODELLED_SHIPS)()
        self.game.crafts, self.address = address_of(self.crafts), address_of(self.game)
        rivals = self.game.second, self.crafts[0].ship
        self.seats = [Seat(craft, self.game.world, rival) for craft, rival in zip(self.crafts, rivals, strict=True)]

    def play(self, starts: NDArray[np.void], side: int) -> tuple[NDArray[np.void], dict[int, str]]:
        """Whole games between the seated agents: the scores of one side, and why each failed game did."""
        scores, causes, done = np.zeros(len(starts), SCORE), {}, 0
        while done < len(starts):
            try:
                rest = address_of(starts[done:]), len(starts) - done, side, address_of(scores[done:])
                compiled(entries.play_many)(self.address, *rest)
                break
            except CompiledError as error:
                done += int(scores["failed"][done:].argmax()) + 1
                causes[done - 1] = f"{error}\n"
        return scores, causes

    def start(self, start: Start, agents: Sequence[CompiledAgent | None]) -> None:
        """Begin a game to be played a frame a call. The caller sets the action of each craft that has no agent."""
        compiled(set_up)(self.address, *map(address_of, start))
        for seat, agent in zip(self.seats, agents, strict=False):
            if agent:
                seat.take(agent)
                compiled(begin_flying)(address_of(seat.craft))

    def fly(self, ship: int) -> None:
        """Have a living ship's agent set its action."""
        compiled(fly)(address_of(self.crafts[ship]))

    def advance(self) -> bool:
        """Play one frame. Returns whether the game goes on."""
        compiled(advance)(self.address)
        return not self.game.over

    def score(self, side: int, score: NDArray[np.void]) -> None:
        """Fill in a table of one row, but for its possible hits and its work."""
        compiled(note_score)(self.address, side, address_of(score))


def simulator() -> Simulator:
    """This thread's."""
    if not hasattr(this_thread, "simulator"):
        this_thread.simulator = Simulator()
    return this_thread.simulator  # type: ignore[no-any-return]


class CompiledController:
    """An agent as a kesslergame controller that runs the compiled code. It acts exactly as the plain one does."""

    def __init__(self, agent: Agent) -> None:
        self.name, self.simulator = agent.name, Simulator()
        self.seat = self.simulator.seats[0]
        self.seat.take(CompiledAgent(agent))
        self.world, self.ship, self.rival = self.simulator.game.world, self.seat.craft.ship, self.simulator.game.second

    @property
    def work(self) -> int:
        return int(self.seat.decision.work)

    def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
        game, action = game_state.compact, self.seat.craft.action
        if game["frame"] == 0:
            compiled(begin_flying)(address_of(self.seat.craft))
        read_world(game, self.world)
        read_ships(ship_state.compact, game["ships"], self.world, self.ship, self.rival)
        self.simulator.fly(0)
        return action.thrust, action.turn_rate, action.fire, action.mine
