"""An account of each death in a game of kesslergame, from what its controllers are shown.

The game keeps no such account, and its compiled Windows wheel can be neither subclassed nor patched.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from kessler_agent.game.world import BLAST_RADIUS, RADIUS_PER_SIZE, SHIP_RADIUS
from kessler_tuner.tasks.kessler.sim.state import INSTANT

LIVES, CAN_LAY = 11, 18  # Places in a ship's row.


class Death(NamedTuple):
    frame: int  # The last that the ship was shown before it.
    ship: int  # From 0.
    cause: str
    # The asteroid, the mine or the other ship, at the end of that frame. Only an asteroid has a size.
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    size: float = 0.0


class LostLife(NamedTuple):
    """The frame in which a ship lost a life: the ship once it had moved, and the rest as it was shown."""

    frame: int
    ship: list[float]
    asteroids: list[list[float]]
    mines: list[list[float]]


class Watched:
    """Stands between the game and one ship's controller."""

    def __init__(self, controller: Any) -> None:
        self.controller = controller
        self.losses: list[LostLife] = []
        self.mines: list[tuple[float, float]] = []  # Where the ship laid each.
        self.shown: LostLife | None = None
        self.laying = False

    def actions(self, ship_state: Any, game_state: Any) -> Any:
        game = game_state.compact
        self.row = ship_state.compact  # The game moves the ship in this very list, even in the frame of its last death.
        self.close_frame(int(self.row[LIVES]))
        self.dt, self.map_size, can_lay = game["delta_time"], game["map_size"], self.row[CAN_LAY]
        asteroids, mines = ([row[:5] for row in game[kind]] for kind in ("asteroids", "mines"))
        shown = LostLife(game["frame"], self.row[:], asteroids, mines)
        actions = self.controller.actions(ship_state, game_state)
        self.shown, self.laying = shown, bool(can_lay and actions[3])
        return actions

    def close_frame(self, lives: int) -> None:
        if self.shown is not None:
            if self.laying:
                self.mines.append((self.row[0], self.row[1]))
            if lives < self.shown.ship[LIVES]:
                self.losses.append(self.shown._replace(ship=[*self.row[:2], *self.shown.ship[2:]]))
        self.shown = None


def deaths_in(ships: Sequence[Watched], result: Any) -> list[Death]:
    """In order of time. `result` is kesslergame's Score of the game that they played, with a team for each ship."""
    for ship, team in zip(ships, result.teams, strict=True):
        ship.close_frame(team.lives_remaining)
    losses = [(n, loss) for n, ship in enumerate(ships) for loss in ship.losses]
    blasts = [blast_death(n, ships[n], loss) for n, loss in losses]
    crashes = [each for each, blast in zip(losses, blasts, strict=True) if blast is None]
    return sorted([*filter(None, blasts), *(crash_death(n, ships[n], loss, crashes) for n, loss in crashes)])


def blast_death(n: int, ship: Watched, loss: LostLife) -> Death | None:
    """The game resolves blasts before crashes, and blames the nearest mine."""
    place = loss.ship[:2]
    due = [(row[0], row[1]) for row in loss.mines if row[4] - ship.dt <= INSTANT]
    mine = min(due, key=lambda each: math.dist(each, place), default=None)
    if mine is None or math.dist(mine, place) > BLAST_RADIUS + SHIP_RADIUS:
        return None
    return Death(loss.frame, n, "own_mine" if mine in ship.mines else "rival_mine", *mine)


def crash_death(n: int, ship: Watched, loss: LostLife, crashes: list[tuple[int, LostLife]]) -> Death:
    """Whatever came nearest to touching: an asteroid, or a ship that crashed in the same frame."""
    (width, height), dt = ship.map_size, ship.dt
    suspects = [
        Death(loss.frame, n, "asteroid", (x + vx * dt) % width, (y + vy * dt) % height, vx, vy, size)
        for x, y, vx, vy, size in loss.asteroids
    ]
    suspects += [Death(loss.frame, n, "ship", *x.ship[:4]) for k, x in crashes if k != n and x.frame == loss.frame]

    def gap(each: Death) -> float:
        radius = each.size * RADIUS_PER_SIZE if each.cause == "asteroid" else SHIP_RADIUS
        return math.dist((each.x, each.y), loss.ship[:2]) - radius

    return min(suspects, key=gap)
