"""An agent as a kesslergame controller, in plain Python."""

from typing import Any, TextIO

from kesslergame import KesslerController

from kessler_agent.agent import Agent
from kessler_agent.decision.frame import decide
from kessler_agent.explanation import Verdict, frame_verdicts, log_line, target_of
from kessler_agent.game.observation import read_ships, read_world
from kessler_agent.game.world import hits_in
from kessler_agent.plain_decision import plain_decision
from kessler_agent.wiring import Wiring


class FuzzyController(KesslerController):  # type: ignore[misc]
    """One instance can play game after game. After each frame its `decision` holds the working behind the action.

    If `lazy`, it acts the same and sooner, but that working leaves out the senses that could not matter.
    """

    def __init__(self, agent: Agent, log: TextIO | None = None, lazy: bool = False) -> None:
        self.agent = agent
        self.log = log
        self.wiring = Wiring(agent, lazy)
        self.frame = -1

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def work(self) -> int:
        return self.decision.work

    @property
    def thought(self) -> bool:
        """Whether the last frame brought a new decision, rather than carrying one out."""
        return target_of(self.decision) is not None

    def verdicts(self) -> list[Verdict]:
        return frame_verdicts(self.wiring, self.decision)

    def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
        if not hasattr(game_state, "compact"):
            raise RuntimeError('This controller needs kesslergame 2.4. Install it: pip install "kesslergame==2.4.*"')
        game = game_state.compact
        if not game["asteroids"]:
            return 0.0, 0.0, False, False
        if not 0 <= self.frame < game["frame"]:
            # There can never be more asteroids and fragments than hits, so every one has a column of the buffer.
            self.decision = plain_decision(self.wiring, int(sum(hits_in(row[4]) for row in game["asteroids"])))
        self.frame, decision = game["frame"], self.decision
        read_world(game, decision.world)
        read_ships(ship_state.compact, game["ships"], decision.world, decision.ship, decision.rival)
        decide(decision)
        if self.log is not None and self.thought:
            print(log_line(self.wiring, decision), file=self.log)
        action = decision.action
        return action.thrust, action.turn_rate, action.fire, action.mine
