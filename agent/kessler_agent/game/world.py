"""The game's constants, and what an agent sees of a frame."""

import math
from typing import Annotated, NamedTuple

from kessler_agent.fuzzy.steps import Floats

NEVER = 1e9  # s

SHIP_RADIUS = 20.0  # px
SHIP_MASS = 300.0
MAX_THRUST = 480.0  # px/s²
MAX_TURN_RATE = 180.0  # °/s
MAX_SPEED = 240.0  # px/s
DRAG = 80.0  # px/s²
RESPAWN_TIME = 3.0  # s
RELOAD_TIME = 0.1  # s
MINE_RELOAD_TIME = 1.0  # s
UNLIMITED = -1  # Bullets or mines.

BULLET_SPEED = 800.0  # px/s
BULLET_LENGTH = 12.0  # px
BULLET_MASS = 1.0

FUSE_TIME = 3.0  # s
BLAST_RADIUS = 150.0  # px
BLAST_PRESSURE = 2000.0

RADIUS_PER_SIZE = 8.0  # px
SPLIT_ANGLE = 15.0  # ° between neighbouring fragments

MAX_HITS = 40_000  # In one game. There can never be more asteroids and fragments than hits.
# Lists, with their capacities in compiled code. Each leaves room for a padded loop, and is an odd number of cache
# lines, which keeps lists that are used together apart in the cache.
PerAsteroid = Annotated[Floats, MAX_HITS + 40]
PerBullet = Annotated[Floats, 3_000]  # Eight ships on the largest map can have 2,840 in flight.
PerMine = Annotated[Floats, 72]  # Eight ships can have 32.


class Asteroids:
    count: int
    x: PerAsteroid
    y: PerAsteroid
    vx: PerAsteroid
    vy: PerAsteroid
    size: PerAsteroid


class Bullets:
    count: int
    x: PerBullet  # Of the head.
    y: PerBullet
    vx: PerBullet
    vy: PerBullet


class Mines:
    count: int
    x: PerMine
    y: PerMine
    fuse: PerMine  # s left


class Ship:
    """Of another ship, the game shows only the fields down to `lives`."""

    x: float
    y: float
    vx: float
    vy: float
    speed: float  # Along the heading; negative in reverse.
    heading: float  # ° anticlockwise from the x axis
    facing_x: float  # The heading as a unit vector.
    facing_y: float
    lives: int
    bullets: int
    mines: int
    reload: float  # s
    mine_reload: float  # s
    immunity: float  # s


class World:
    width: float
    height: float
    dt: float  # s a frame
    time: float
    time_limit: float
    asteroids: Asteroids
    bullets: Bullets
    mines: Mines


class Action:
    thrust: float
    turn_rate: float
    fire: bool
    mine: bool


class Asteroid(NamedTuple):
    number: int  # Its place in the lists.
    x: float
    y: float
    vx: float
    vy: float
    size: float


def asteroid_at(asteroids: Asteroids, i: int) -> Asteroid:
    return Asteroid(i, asteroids.x[i], asteroids.y[i], asteroids.vx[i], asteroids.vy[i], asteroids.size[i])


def face(ship: Ship, heading: float) -> None:
    ship.heading = heading
    ship.facing_x, ship.facing_y = math.cos(math.radians(heading)), math.sin(math.radians(heading))


def hide_ship(shown: Ship) -> None:
    """Stands for no ship, so that a sense that reads one all the same gets the same numbers on both engines."""
    shown.x = shown.y = shown.vx = shown.vy = shown.speed = shown.heading = shown.facing_x = shown.facing_y = 0.0
    shown.lives = 0


def hits_in(size: float) -> float:
    """The hits that it takes to clear an asteroid and its fragments."""
    return 1.0 if size < 2.0 else 4.0 if size < 3.0 else 13.0 if size < 4.0 else 40.0


def asteroid_mass(size: float) -> float:
    radius = size * RADIUS_PER_SIZE
    return 0.25 * math.pi * radius * radius


def after_impact(size: float, velocity: float, other_mass: float, other_velocity: float) -> float:
    """One component of an asteroid's velocity once it has absorbed a bullet's or a ship's momentum."""
    mass = asteroid_mass(size)
    return (1.0 / (other_mass + mass)) * (other_mass * other_velocity + mass * velocity)


def blast_kick(size: float, distance: float) -> float:
    """The speed, away from the mine, that a blast adds to an asteroid."""
    radius = size * RADIUS_PER_SIZE
    return (1.0 - distance / (BLAST_RADIUS + radius)) * BLAST_PRESSURE * 2.0 * radius / asteroid_mass(size)
