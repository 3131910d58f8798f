"""Algorithm 1 of the paper by the winners of XFC 2022: three zones choose a mode, and the rules choose a target."""

import math

from kessler_agent.aiming import place_gun
from kessler_agent.forecast import foresee, look
from kessler_agent.geometry import bearing, clamp
from kessler_agent.mind import ATTACKING, DEFENSIVE, SEARCHING, Brain, Mind
from kessler_agent.senses import best_of
from kessler_agent.world import MAX_TURN_RATE, NEVER, Ship, World


def play_paper(brain: Brain, mind: Mind, world: World, ship: Ship, rival: Ship) -> None:
    settings, action, asteroids = brain.settings, mind.action, world.asteroids
    if settings.forecasts:
        foresee(mind, world, rival)
        place_gun(mind, world, ship, False, ship.facing_x, ship.facing_y)
    else:
        look(mind, world)
    if any_within(world, ship, settings.threat):
        mind.mode, mind.target = DEFENSIVE, closest(world, ship)
    else:
        mind.mode = ATTACKING if any_within(world, ship, settings.targeting) else SEARCHING
        mind.target = best_of(asteroids.count, NEVER, brain, mind, world, ship, rival)

    angle = bearing(asteroids.x[mind.target] - ship.x, asteroids.y[mind.target] - ship.y, ship.facing_x, ship.facing_y)
    facing = abs(angle) <= settings.facing
    action.thrust, action.turn_rate = 0.0, 0.0
    if facing and mind.mode == SEARCHING:
        action.thrust = settings.chase_thrust
    elif facing:
        action.fire = True
    elif mind.mode == DEFENSIVE:
        action.thrust = -settings.flee_thrust if abs(angle) < 90.0 else settings.flee_thrust
    else:
        action.turn_rate = clamp(angle / world.dt, -MAX_TURN_RATE, MAX_TURN_RATE)


def any_within(world: World, ship: Ship, radius: float) -> bool:
    asteroids, inside = world.asteroids, 0
    for i in range(asteroids.count):
        dx, dy = asteroids.x[i] - ship.x, asteroids.y[i] - ship.y
        inside += dx * dx + dy * dy <= radius * radius
    return inside > 0


def closest(world: World, ship: Ship) -> int:
    asteroids, nearest, least = world.asteroids, 0, math.inf
    for i in range(asteroids.count):
        dx, dy = asteroids.x[i] - ship.x, asteroids.y[i] - ship.y
        if dx * dx + dy * dy < least:
            nearest, least = i, dx * dx + dy * dy
    return nearest
