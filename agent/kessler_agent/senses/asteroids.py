"""The senses of the asteroids as they are, with no forecast."""

import math

from kessler_agent.game.geometry import bearing
from kessler_agent.game.world import Asteroid, Ship, World, hits_in
from kessler_agent.senses.aiming import DEGREES_PER_RADIAN
from kessler_agent.senses.declaration import asteroid_sense, senses_in, ship_sense


@asteroid_sense(unit="px", words="it is {} away")
def distance(ship: Ship, asteroid: Asteroid) -> float:
    """From the ship's centre to the asteroid's, not across the map's edges."""
    dx, dy = asteroid.x - ship.x, asteroid.y - ship.y
    return math.sqrt(dx * dx + dy * dy)


@asteroid_sense(unit="°", words="it is {} off the ship's heading")
def orientation(ship: Ship, asteroid: Asteroid) -> float:
    """The angle between the ship's heading and the asteroid, 0 to 180."""
    return abs(bearing(asteroid.x - ship.x, asteroid.y - ship.y, ship.facing_x, ship.facing_y))


@asteroid_sense(unit="size", kind="count", words="it is of size {number}")
def size(asteroid: Asteroid) -> float:
    """From 1 (smallest) to 4."""
    return asteroid.size


@asteroid_sense(unit="°/s", words="it crosses the ship's view at {}")
def drift(ship: Ship, asteroid: Asteroid) -> float:
    """How fast the asteroid crosses the ship's view."""
    dx, dy = asteroid.x - ship.x, asteroid.y - ship.y
    return DEGREES_PER_RADIAN * abs(dx * asteroid.vy - dy * asteroid.vx) / (dx * dx + dy * dy + 1.0)


@ship_sense(unit="hits", kind="count", words={1: "one small asteroid is left", 2: "the map holds {}"}, work=1)
def hits_left(world: World) -> float:
    """The hits needed to clear the map."""
    hits = 0
    for i in range(world.asteroids.count):
        hits += int(hits_in(world.asteroids.size[i]))
    return float(hits)


@ship_sense(unit="px/s", words="the asteroids average {}", work=1)
def pace(world: World) -> float:
    """The mean speed of the asteroids."""
    asteroids, total = world.asteroids, 0.0
    for i in range(asteroids.count):
        total += math.sqrt(asteroids.vx[i] * asteroids.vx[i] + asteroids.vy[i] * asteroids.vy[i])
    return total / asteroids.count


ASTEROID_SENSES = senses_in(globals())
