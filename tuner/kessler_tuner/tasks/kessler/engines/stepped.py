"""Games of Python controllers in the simulator, a frame a call. They are shown just what kesslergame 2.4 shows."""

import copy
import random
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import kesslergame
import numpy as np
from kesslergame.state_models import GameState, ShipState
from numpy.typing import NDArray

from kessler_agent.game import world as constants
from kessler_agent.game.world import hits_in
from kessler_tuner.tasks.kessler.controllers.adapter import BLANKS, states_of
from kessler_tuner.tasks.kessler.controllers.user_controller import Guarded
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.sim.machine import simulator
from kessler_tuner.tasks.kessler.sim.seating import CompiledAgent

MINE_MASS = 25.0
DRAWS_OF_AN_ASTEROID = 2  # From Python's global generator, for its picture's angle and spin.
BUILDS = {size: [each["size"], each["mass"], each["radius"]] for size, each in BLANKS.items()}
LIMITS = [constants.RESPAWN_TIME, -constants.MAX_THRUST, constants.MAX_THRUST]
LIMITS += [-constants.MAX_TURN_RATE, constants.MAX_TURN_RATE, constants.MAX_SPEED, constants.DRAG]


def play_stepped(
    scenario: Scenario, pilots: Sequence[Guarded | CompiledAgent], side: int, score: NDArray[np.void]
) -> None:
    """Fill in a table of one row. Call it inside `supervised`."""
    machine = simulator()
    machine.start(scenario.start, [None if isinstance(each, Guarded) else each for each in pilots])
    display, seconds = Display(scenario, machine), 0.0
    seated = [(n, pilot, machine.crafts[n].ship, machine.crafts[n].action) for n, pilot in enumerate(pilots)]
    while True:
        for n, pilot, ship, action in seated:
            if ship.lives <= 0:
                continue
            if isinstance(pilot, Guarded):
                action.thrust, action.turn_rate, action.fire, action.mine = pilot.actions(*display.states(n))
                seconds += pilot.seconds if n == side else 0.0
            else:
                machine.fly(n)
        if not machine.advance():
            break
        display.follow()
    machine.score(side, score)
    score["decide_seconds"] = seconds
    score["work"] = 0 if isinstance(pilots[side], Guarded) else machine.seats[side].decision.work


class Display:
    """Turns the simulator's records into the game's states. Each part is looked up once, as that is slow in ctypes."""

    def __init__(self, scenario: Scenario, machine: Any) -> None:
        self.game, self.world, self.second = machine.game, machine.game.world, machine.game.second
        world, details = self.world, self.game.bullet_details
        self.asteroids, self.bullets, self.mines = world.asteroids, world.bullets, world.mines
        self.of_asteroids = [getattr(self.asteroids, name) for name in ("x", "y", "vx", "vy", "size")]
        self.of_bullets = [
            *(getattr(self.bullets, name) for name in ("x", "y", "vx", "vy")),
            details.tail_x,
            details.tail_y,
        ]
        self.of_mines = [self.mines.x, self.mines.y, self.mines.fuse]
        self.ships = [(machine.crafts[n].ship, machine.crafts[n].tally) for n in range(scenario.ships)]
        self.settings = {key: scenario.arguments[key] for key in ("map_size", "time_limit")}
        self.settings |= {"time": 0.0, "frame": 0, "delta_time": world.dt, "frame_rate": scenario.frequency}
        self.settings |= {"random_asteroid_splits": False, "competition_safe_mode": True}
        self.headings: dict[tuple[float, float], float] = {}  # Of bullets, by velocity. The simulator keeps only that.
        self.shots, self.hits = [0] * len(self.ships), 0
        self.count, self.hits_left = self.asteroids.count, scenario.possible_hits
        self.note_asteroids()
        # A controller that draws from the global generator shares it with the game, which seeds it and draws too.
        kesslergame.Scenario(**copy.deepcopy(scenario.arguments)).asteroids()

    def note_asteroids(self) -> None:
        """Until the next hit, only their positions change. A dict is copied much faster than it is made."""
        count = self.asteroids.count
        self.steady = vxs, vys, sizes = [column[:count] for column in self.of_asteroids[2:]]
        self.patterns = [BLANKS[size].copy() for size in sizes]
        for pattern, velocity in zip(self.patterns, zip(vxs, vys, strict=True), strict=True):
            pattern["velocity"] = velocity

    def follow(self) -> None:
        """Note what the last frame did."""
        hits = 0
        for n, (ship, tally) in enumerate(self.ships):
            hits += tally.hits
            if tally.shots != self.shots[n]:
                self.shots[n], speed = tally.shots, constants.BULLET_SPEED
                self.headings[speed * ship.facing_x, speed * ship.facing_y] = ship.heading
        if hits != self.hits:
            self.note_asteroids()
            count, sizes = self.asteroids.count, self.steady[-1]
            hits_left = int(sum(hits_in(size) * sizes.count(size) for size in BLANKS))
            for _ in range(DRAWS_OF_AN_ASTEROID * (count - self.count + self.hits_left - hits_left)):
                random.random()
            self.hits, self.count, self.hits_left = hits, count, hits_left

    def states(self, side: int) -> tuple[Any, Any]:
        """What one ship's controller is given."""
        ships = [self.ship_row(n, n > side) for n, (ship, _) in enumerate(self.ships) if ship.lives > 0]
        ship = self.ships[side][0]
        own = [
            *ships[side if len(ships) > 1 else 0],
            *(
                ship.bullets,
                ship.mines,
                not ship.reload and ship.bullets != 0,
                ship.reload,
                1.0 / constants.RELOAD_TIME,
            ),
            *(not ship.mine_reload and ship.mines != 0, ship.mine_reload, 1.0 / constants.MINE_RELOAD_TIME),
            *(ship.immunity, *LIMITS),
        ]
        bullets = [
            [x, y, vx, vy, dx, dy, self.headings[vx, vy], constants.BULLET_MASS, constants.BULLET_LENGTH]
            for x, y, vx, vy, dx, dy in rows_of(self.of_bullets, self.bullets.count)
        ]
        mines = [
            [x, y, MINE_MASS, constants.FUSE_TIME, left] for x, y, left in rows_of(self.of_mines, self.mines.count)
        ]
        compact = {"ships": ships, "asteroids": None, "bullets": bullets, "mines": mines, **self.settings}
        compact["time"], compact["frame"] = self.world.time, self.game.frames
        xs, ys = self.of_asteroids[0][: self.count], self.of_asteroids[1][: self.count]
        for pattern, position in zip(self.patterns, zip(xs, ys, strict=True), strict=True):
            pattern["position"] = position
        return states_of(ShipState(own), LazyGameState(compact, [xs, ys, *self.steady]), compact, self.patterns)

    def ship_row(self, n: int, late: bool) -> list[Any]:
        """A ship that is yet to decide in this frame is shown as it was before the last frame's crashes."""
        ship, tally = self.ships[n]
        shown = self.second if late else ship
        crashes = shown.lives - ship.lives
        return [
            *(shown.x, shown.y, shown.vx, shown.vy, shown.speed, shown.heading),
            *(constants.SHIP_MASS, constants.SHIP_RADIUS, n + 1, n + 1),
            *(ship.immunity != 0.0 and not crashes, shown.lives, tally.deaths - crashes),
        ]


class LazyGameState:
    """The game's own GameState, which is made only for a controller that reads its attributes."""

    def __init__(self, compact: dict[str, Any], columns: Sequence[list[float]]) -> None:
        self.parts = compact, columns

    @cached_property
    def made(self) -> Any:
        compact, columns = self.parts
        rows = [[*row[:4], *BUILDS[row[4]]] for row in zip(*columns, strict=True)]
        return GameState(**{**compact, "asteroids": rows})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.made, name)


def rows_of(columns: list[Any], count: int) -> Any:
    return zip(*[column[:count] for column in columns], strict=True) if count else ()
