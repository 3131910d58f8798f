"""The senses of the ship itself: what it has left, and what a mine would bring."""

import math

from kessler_agent.game.geometry import TINY, lesser, nearest_offset
from kessler_agent.game.world import (
    BLAST_RADIUS,
    FUSE_TIME,
    NEVER,
    RADIUS_PER_SIZE,
    RELOAD_TIME,
    UNLIMITED,
    Ship,
    World,
)
from kessler_agent.senses.declaration import ENDLESS, senses_in, ship_sense
from kessler_agent.senses.forecast import NOBODY, Forecast, position_at

UNLIMITED_READING = 1e6  # Stands for an unlimited supply, and for the distance to no rival.


@ship_sense(
    unit="px/s",
    words={-1: "the ship is reversing at {abs}", 0: "the ship is at rest", TINY: "the ship is moving at {}"},
)
def speed(ship: Ship) -> float:
    """The ship's speed; negative in reverse."""
    return ship.speed


@ship_sense(
    unit="bullets",
    kind="count",
    words={
        0: "the ship has no bullets",
        1: "the ship has one bullet left",
        2: "the ship has {} left",
        ENDLESS: "bullets are unlimited",
    },
)
def ammunition(ship: Ship) -> float:
    """The bullets left."""
    return UNLIMITED_READING if ship.bullets == UNLIMITED else float(ship.bullets)


@ship_sense(
    unit="mines",
    kind="count",
    words={
        0: "the ship has no mines",
        1: "the ship has one mine left",
        2: "the ship has {} left",
        ENDLESS: "mines are unlimited",
    },
)
def mines(ship: Ship) -> float:
    """The mines left."""
    return UNLIMITED_READING if ship.mines == UNLIMITED else float(ship.mines)


@ship_sense(unit="lives", kind="count", words={1: "the ship is on its last life", 2: "the ship has {} left"})
def lives(ship: Ship) -> float:
    """The lives left."""
    return float(ship.lives)


@ship_sense(unit="s", words={0: "the ship is not immune", TINY: "the ship is immune for {} more"})
def immunity(ship: Ship) -> float:
    """What is left of the immunity after a crash, which firing or laying a mine ends."""
    return ship.immunity


@ship_sense(unit="s", words={0: "the game has {} left", ENDLESS: "the game has no time limit"})
def time_left(world: World) -> float:
    """Until the time limit."""
    return lesser(world.time_limit - world.time, NEVER)


@ship_sense(unit="s", words={0: "the game has {} left for each mine", ENDLESS: "there is no hurry to use a mine"})
def time_per_mine(world: World, ship: Ship, rival: Ship, hits_left: float) -> float:
    """How long the game is likely to last, for each mine that is left."""
    guns = int(ship.bullets != 0) + int(rival.lives > 0)
    clearing = hits_left * RELOAD_TIME / guns if guns > 0 else NEVER
    lasting = lesser(world.time_limit - world.time, clearing)
    return lasting / ship.mines if ship.mines > 0 else 0.0 if ship.mines == UNLIMITED else NEVER


@ship_sense(unit="px", words={0: "the rival is {} away", ENDLESS: "there is no rival"})
def rival_distance(world: World, ship: Ship, rival: Ship) -> float:
    """The distance to the nearest other ship."""
    dx, dy = nearest_offset(rival.x - ship.x, world.width), nearest_offset(rival.y - ship.y, world.height)
    return math.sqrt(dx * dx + dy * dy) if rival.lives > 0 else UNLIMITED_READING


@ship_sense(
    unit="asteroids",
    kind="count",
    words={0: "a mine would catch nothing", 1: "a mine would catch one asteroid", 2: "a mine would catch {}"},
    work=5,
)
def catch(ship: Ship, forecast: Forecast) -> float:
    """The asteroids that a mine laid now would catch."""
    return mine_catch(forecast, ship.x, ship.y, False) if ship.mines != 0 else 0.0


@ship_sense(
    unit="asteroids",
    kind="count",
    words={0: "a mine could catch nothing", 1: "a mine could catch one asteroid", 2: "a mine could catch {}"},
    work=5,
)
def haul(ship: Ship, forecast: Forecast) -> float:
    """What a mine laid now would catch, if the asteroids were all shot into their smallest fragments first."""
    return mine_catch(forecast, ship.x, ship.y, True) if ship.mines != 0 else 0.0


def mine_catch(forecast: Forecast, x: float, y: float, shattered: bool) -> float:
    caught = 0
    for i in range(forecast.count):
        then_x, then_y = position_at(forecast, i, FUSE_TIME)
        dx, dy, size = then_x - x, then_y - y, forecast.size[i]
        reach = BLAST_RADIUS + size * RADIUS_PER_SIZE
        pieces = 1 if not shattered or size < 2.0 else 3 if size < 3.0 else 9 if size < 4.0 else 27
        caught += pieces if forecast.hit_by[i] == NOBODY and dx * dx + dy * dy <= reach * reach else 0
    return float(caught)


SUPPLY_SENSES = senses_in(globals())
