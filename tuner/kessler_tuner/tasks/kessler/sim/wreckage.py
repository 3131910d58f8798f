"""How asteroids break, and the order in which the game keeps them."""

import math

from kessler_agent.game.world import RADIUS_PER_SIZE, SPLIT_ANGLE, Asteroids, after_impact, blast_kick
from kessler_agent.intrinsics import padded
from kessler_tuner.tasks.kessler.sim.state import Game


def break_by_impact(game: Game, i: int, mass: float, vx: float, vy: float) -> None:
    asteroids = game.world.asteroids
    new_vx = after_impact(asteroids.size[i], asteroids.vx[i], mass, vx)
    new_vy = after_impact(asteroids.size[i], asteroids.vy[i], mass, vy)
    shatter(game, i, new_vx, new_vy, 0.0, SPLIT_ANGLE)


def break_by_blast(game: Game, i: int, x: float, y: float) -> None:
    asteroids = game.world.asteroids
    dx, dy, vx, vy = asteroids.x[i] - x, asteroids.y[i] - y, asteroids.vx[i], asteroids.vy[i]
    distance = math.sqrt(dx * dx + dy * dy)
    kick = blast_kick(asteroids.size[i], distance)
    if distance == 0.0:
        shatter(game, i, vx, vy, kick, 120.0)  # With no direction to be thrown in, the fragments fly apart evenly.
    else:
        shatter(game, i, vx + kick * (dx / distance), vy + kick * (dy / distance), 0.0, SPLIT_ANGLE)


def shatter(game: Game, i: int, vx: float, vy: float, burst: float, spread: float) -> None:
    asteroids, fragments = game.world.asteroids, game.wreckage.fragments
    game.wreckage.struck[i] = 1.0
    game.wreckage.count += 1
    if asteroids.size[i] == 1.0:
        return
    speed, course = math.sqrt(vx * vx + vy * vy + burst * burst), math.degrees(math.atan2(vy, vx))
    for side in range(1, -2, -1):
        angle, k = math.radians(course + side * spread), fragments.count
        fragments.x[k], fragments.y[k], fragments.size[k] = asteroids.x[i], asteroids.y[i], asteroids.size[i] - 1.0
        fragments.vx[k], fragments.vy[k] = speed * math.cos(angle), speed * math.sin(angle)
        fragments.count += 1


def clear_wreckage(game: Game) -> None:
    """From the last to the first, the list's last asteroid fills each gap. The fragments then join at its end."""
    asteroids, wreckage, fragments = game.world.asteroids, game.wreckage, game.wreckage.fragments
    i = asteroids.count
    while wreckage.count > 0:
        i -= 1
        if wreckage.struck[i] != 0.0:
            wreckage.struck[i] = 0.0
            wreckage.count -= 1
            asteroids.count -= 1
            copy_asteroid(asteroids, asteroids.count, asteroids, i)
            wreckage.reach[i] = wreckage.reach[asteroids.count]
    for k in range(fragments.count):
        copy_asteroid(fragments, k, asteroids, asteroids.count + k)
    asteroids.count += fragments.count
    measure_reach(game, asteroids.count - fragments.count)
    fragments.count = 0


def measure_reach(game: Game, first: int) -> None:
    """Note the reach of the asteroids from `first` on, and empty the places that a padded loop also visits."""
    asteroids, reach = game.world.asteroids, game.wreckage.reach
    for i in range(first, asteroids.count):
        speed = math.sqrt(asteroids.vx[i] * asteroids.vx[i] + asteroids.vy[i] * asteroids.vy[i])
        reach[i] = asteroids.size[i] * RADIUS_PER_SIZE + speed * game.world.dt
        game.strays |= reach[i] >= min(game.world.width, game.world.height)
    for i in range(asteroids.count, padded(asteroids.count)):
        asteroids.x[i] = asteroids.y[i] = asteroids.vx[i] = asteroids.vy[i] = reach[i] = 0.0


def copy_asteroid(source: Asteroids, i: int, destination: Asteroids, k: int) -> None:
    destination.x[k], destination.y[k], destination.size[k] = source.x[i], source.y[i], source.size[i]
    destination.vx[k], destination.vy[k] = source.vx[i], source.vy[i]
