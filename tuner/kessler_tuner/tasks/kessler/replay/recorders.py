"""Watches a game in kesslergame through its controllers, and changes nothing in it.

The game's graphics hook would be the natural place, but its compiled Windows wheel does not let that be subclassed.
"""

import gc
import math
import traceback
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.explanation import keeps_target, mode_of, ranking_stage, target_of
from kessler_agent.game.world import asteroid_at
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.deaths import LIVES, Watched, deaths_in
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.replay.reasons import PolicyReasons, Ranks, RuleBaseReasons
from kessler_tuner.tasks.kessler.replay.recording import MAX_FRAMES, Noted, Recording, brief
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MAX_HELD = 30_000_000  # Numbers of the rankings that are held in memory while the game is played.
BODIES = ("ships", "asteroids", "bullets", "mines")


class Recorder(Watched):
    """Every ship has one, so the picture goes on while any lives."""

    agent: Agent | None = None  # Whose systems are shown.

    def __init__(self, player: Player, game: "RecordedGame", controller: Any = None) -> None:
        super().__init__(controller or controller_for(player, compiled=True))
        self.name, self.is_users, self.frame = player.name, not isinstance(player, Agent), 0
        self.game, self.recording, self.ship = game, game.recording, len(game.recorders)

    def actions(self, ship_state: Any, game_state: Any) -> Any:
        game, row = game_state.compact, ship_state.compact
        shown, self.frame, self.game.asking = game["frame"] < MAX_FRAMES, game["frame"], self
        if shown:
            self.game.see(game)
            self.recording.see_ship(self.ship, row, row[LIVES])  # Only its own row is up to date with the last crash.
        if self.is_users:  # It gets a copy, as in a competition, while we keep the lists that will show the ending.
            copies = {kind: [each[:] for each in game[kind]] for kind in BODIES}
            game_state = type(game_state)(**game | copies | {"competition_safe_mode": True})
        actions = super().actions(ship_state, game_state)
        self.game.asking = None
        if shown and (state := self.recording.ships[-1][self.ship]):
            self.recording.ships[-1][self.ship] = state._replace(actions=actions)
            if noted := self.explain(game["frame"]):
                self.recording.decisions[self.ship].append(noted)
        return actions

    def explain(self, frame: int) -> Noted | None:
        return None


class AgentRecorder(Recorder):
    """Reads a FuzzyController's working from the buffer on which it has just decided."""

    def __init__(self, agent: Agent, game: "RecordedGame", watched: bool, log: TextIO | None) -> None:
        from kessler_agent.controller import FuzzyController  # It imports kesslergame, which may be missing.

        super().__init__(agent, game, FuzzyController(agent, log if watched else None))
        self.agent, self.watched, self.reasons = agent, watched, PolicyReasons(self.controller.wiring)

    def explain(self, frame: int) -> Noted | None:
        controller, recording = self.controller, self.recording
        if not controller.thought:
            return None
        wiring, decision, tracks = controller.wiring, controller.decision, recording.asteroids.present

        def named(i: int) -> Any:
            """An asteroid's track, or a fragment's motion."""
            return tracks[i] if i < len(tracks) else brief(asteroid_at(decision.asteroids, i)[1:], 5)

        clauses, working = self.reasons.clauses(decision), controller.verdicts() if self.watched else []
        noted = Noted(frame, clauses, working, decision.mode, mode_of(wiring, decision).rams)
        if keeps_target(decision):
            return noted
        noted.aim = {"target": named(target_of(decision) or 0)}
        if (stage := ranking_stage(decision)) is None or not self.watched:
            return noted
        systems = list(wiring.layouts[stage])
        recording.ranking_systems = recording.ranking_systems or systems
        if systems == recording.ranking_systems:
            ranks = Ranks(wiring, decision, stage)
            noted.aim |= {"zone": ranks.zone, "ranked": len(ranks.order), "fragments": len(ranks.order) - len(tracks)}
            if len(ranks.order) > 1:
                noted.aim["runnerUp"], noted.runner_up = named(ranks.order[1]), ranks.working(ranks.order[1])
            scenario, ranking = recording.scenario, self.ranking(stage, ranks.order)
            frames = min(MAX_FRAMES, scenario.arguments["time_limit"] * scenario.frequency + 2)
            decisions = frames * (len(recording.decisions[self.ship]) + 1) / (frame + 1)
            noted.ranking = ranking[: math.ceil(MAX_HELD / decisions / ranking.shape[1])].copy()
        return noted

    def ranking(self, stage: int, order: list[int]) -> NDArray[np.float32]:
        """The columns are the track, the place among asteroids and fragments, the senses and the rank."""
        controller, tracks = self.controller, self.recording.asteroids.present
        layouts, buffer = controller.wiring.layouts[stage].values(), controller.decision.buffer
        rows = [
            *(row for layout in layouts for row in layout.inputs.values()),
            controller.decision.systems[stage].output,
        ]
        places = np.argsort(order)[: len(tracks)]
        table = np.array([tracks, places, *(buffer[row][: len(tracks)] for row in rows)]).T
        ranking: NDArray[np.float32] = table[np.argsort(places)].astype(np.float32)
        return ranking


class RuleBaseRecorder(Recorder):
    """Of a user's own controller, shows the last case that it put to each of its systems in a frame."""

    def __init__(self, player: UserController, game: "RecordedGame") -> None:
        from kessler_tuner.tasks.kessler.replay.watching import Watcher  # Numba takes a second to import.

        self.watcher = Watcher(player)
        super().__init__(player, game, self.watcher.controller)
        self.agent = self.watcher.agent
        self.reasons = RuleBaseReasons(self.agent or Agent(player.name, ()))

    def explain(self, frame: int) -> Noted | None:
        working = self.watcher.verdicts()
        return Noted(frame, self.reasons.clauses(working), working) if working else None


class Repeater:
    """Takes a ship's recorded actions again, and then none."""

    def __init__(self, game: "RecordedGame", ship: int) -> None:
        self.game, self.taken = game, [state.actions for frame in game.recording.ships if (state := frame[ship])]

    def actions(self, ship_state: Any, game_state: Any) -> Any:
        self.game.see(game_state.compact)
        return self.taken[game_state.frame] if game_state.frame < len(self.taken) else (0.0, 0.0, False, False)


class RecordedGame:
    def __init__(self, scenario: Scenario) -> None:
        self.recording = Recording(scenario)
        self.recorders: list[Recorder] = []
        self.asking: Recorder | None = None

    def run(self, scenario: Scenario, controllers: Sequence[Any]) -> Any:
        self.controllers, self.ships = controllers, list[Any]()
        return run_game(scenario, controllers)

    def see(self, state: dict[str, Any]) -> None:
        if not self.ships:  # The game shows controllers no score. It is in its ships, which hold their controllers.
            ships = (each for each in gc.get_referrers(*self.controllers) if hasattr(each, "asteroids_hit"))
            self.ships = sorted(ships, key=lambda ship: ship.id)
        self.state = state
        if state["frame"] == len(self.recording.ships) < MAX_FRAMES:
            self.recording.see(state["frame"], state, [ship.asteroids_hit for ship in self.ships])

    def play(self) -> None:
        recording, recorders = self.recording, self.recorders
        try:
            game = partial(self.run, recording.scenario, recorders)
            recording.score = result = supervised(game) if any(each.is_users for each in recorders) else game()
        except Exception as error:
            if self.asking is None:
                raise
            problem = str(error) if isinstance(error, InputError) else traceback.format_exc(limit=-2).strip()
            recording.failed = self.asking.name
            recording.failure = f"It failed in frame {self.asking.frame}:\n{problem}"
            lives = [each.row[LIVES] if hasattr(each, "row") else 0 for each in recorders]
            result = SimpleNamespace(teams=[SimpleNamespace(lives_remaining=each) for each in lives])
        recording.deaths = [each for each in deaths_in(recorders, result) if each.frame < len(recording.ships)]
        if recording.score and 0 < len(recording.ships) < MAX_FRAMES:
            self.see_ending(result)
        owners = {(round(x, 2), round(y, 2)): each.ship for each in recorders for x, y in each.mines}
        recording.mine_owners = [owners.get((x, y)) for _, _, x, y, *_ in recording.mines.tracks]

    def see_ending(self, score: Any) -> None:
        """Bullets and mines can outlive the last ship, and the game then calls no controller.

        So it is played again with the same actions, and with a life more for that ship, which looks on while immune.
        """
        recording, scenario, ending = self.recording, self.recording.scenario, self.state
        if (last := round(score.sim_time * scenario.frequency)) > len(recording.ships):
            ships = [
                {**start, "lives": first.lives + 1} if first and alive else start
                for start, first, alive in zip(
                    scenario.arguments["ship_states"], recording.ships[0], recording.ships[-1], strict=True
                )
            ]
            arguments = {**scenario.arguments, "ship_states": ships, "time_limit": (last - 0.5) / scenario.frequency}
            self.run(replace(scenario, arguments=arguments), [Repeater(self, n) for n in range(scenario.ships)])
        recording.see(len(recording.ships), ending, [team.asteroids_hit for team in score.teams])
        for ship, team in enumerate(score.teams):
            if team.lives_remaining:
                recording.see_ship(ship, self.recorders[ship].row, team.lives_remaining)


def record(
    player: Player, scenario: Scenario, rival: Player | None, side: int, log: TextIO | None = None
) -> tuple[Recording, Agent | None]:
    """The game, and the agent whose systems it shows."""
    game = RecordedGame(scenario)
    with seeded(scenario.arguments["seed"]):
        for ship in range(scenario.ships):
            pilot = player if ship == side else rival or player
            if isinstance(pilot, Agent):
                game.recorders.append(AgentRecorder(pilot, game, ship == side, log))
            else:
                game.recorders.append(RuleBaseRecorder(pilot, game) if ship == side else Recorder(pilot, game))
        game.play()
    return game.recording, game.recorders[side].agent
