"""Ships that hit asteroids, or each other, at any moment of a frame. As in the game, none does so across an edge."""

import math

from kessler_agent.game.world import NEVER, RADIUS_PER_SIZE, RESPAWN_TIME, SHIP_MASS, SHIP_RADIUS
from kessler_agent.intrinsics import padded
from kessler_tuner.tasks.kessler.sim.motion import arc
from kessler_tuner.tasks.kessler.sim.state import INSTANT, Craft, Game, Path
from kessler_tuner.tasks.kessler.sim.wreckage import break_by_impact, clear_wreckage

NEWTON_STEPS = 20


def lose_life(craft: Craft) -> None:
    ship = craft.ship
    ship.lives -= 1
    ship.immunity, ship.speed, ship.vx, ship.vy = RESPAWN_TIME, 0.0, 0.0, 0.0
    craft.tally.deaths += 1


def exposed(craft: Craft) -> bool:
    return craft.ship.lives > 0 and craft.ship.immunity == 0.0


def resolve_crashes(game: Game) -> None:
    for n in range(game.ships):
        find_crash(game, game.crafts[n])
    while True:
        craft = game.crafts[0]
        for n in range(1, game.ships):
            craft = game.crafts[n] if game.crafts[n].crashes_at < craft.crashes_at else craft
        if craft.crashes_at == NEVER:
            break
        if game.wreckage.struck[craft.crashes_into] == 0.0:
            break_by_impact(game, craft.crashes_into, SHIP_MASS, craft.ship.vx, craft.ship.vy)
            craft.tally.hits += 1
            craft.tally.deaths_by_asteroid += 1
            lose_life(craft)
        find_crash(game, craft)
    if game.wreckage.count > 0:
        clear_wreckage(game)
    if game.ships == 2 and exposed(game.crafts[0]) and exposed(game.crafts[1]):
        one, other = game.crafts[0], game.crafts[1]
        instant, speeds = one.just_exposed or other.just_exposed, abs(one.ship.speed) + abs(other.ship.speed)
        if crash_time(one.path, other.path, SHIP_RADIUS, speeds, game.world.dt, instant) != NEVER:
            lose_life(one)
            lose_life(other)


def find_crash(game: Game, craft: Craft) -> None:
    asteroids, ship, asteroid_path, dt = game.world.asteroids, craft.ship, game.asteroid_path, game.world.dt
    craft.crashes_at = NEVER
    if not exposed(craft):
        return
    x, y, margin, near = ship.x, ship.y, SHIP_RADIUS + abs(ship.speed) * dt + 0.01, 0
    for i in range(padded(asteroids.count)):
        dx, dy, reach = asteroids.x[i] - x, asteroids.y[i] - y, margin + game.wreckage.reach[i]
        near += dx * dx + dy * dy <= reach * reach
    if near == 0:
        return
    for i in range(asteroids.count):
        asteroid_path.x, asteroid_path.y, asteroid_path.vx, asteroid_path.vy = (
            asteroids.x[i],
            asteroids.y[i],
            asteroids.vx[i],
            asteroids.vy[i],
        )
        speeds = abs(ship.speed) + math.sqrt(asteroid_path.vx * asteroid_path.vx + asteroid_path.vy * asteroid_path.vy)
        moment = crash_time(
            craft.path, asteroid_path, asteroids.size[i] * RADIUS_PER_SIZE, speeds, dt, craft.just_exposed
        )
        if moment < craft.crashes_at and game.wreckage.struck[i] == 0.0:
            craft.crashes_at, craft.crashes_into = moment, i


def crash_time(ship: Path, other: Path, radius: float, speeds: float, dt: float, instant: bool) -> float:
    """When, from -dt to 0, a ship first touched a body of this radius, or NEVER. `instant` looks only at 0."""
    dx, dy, reach = ship.x - other.x, ship.y - other.y, SHIP_RADIUS + radius
    if instant:
        return 0.0 if dx * dx + dy * dy <= reach * reach else NEVER
    farthest = dt * speeds + SHIP_RADIUS + radius
    if dx * dx + dy * dy > farthest * farthest:
        return NEVER
    gap_before, slope_before, _ = separation(ship, other, reach, -dt)
    if gap_before <= 0.0:
        return -dt
    gap_after, slope_after, _ = separation(ship, other, reach, 0.0)
    if gap_after <= 0.0:
        return first_touch(ship, other, reach, -dt, 0.0)
    if slope_before < 0.0 < slope_after:
        closest = closest_approach(ship, other, reach, -dt)
        if separation(ship, other, reach, closest)[0] <= 0.0:
            return first_touch(ship, other, reach, -dt, closest)
    return NEVER


def first_touch(ship: Path, other: Path, reach: float, start: float, end: float) -> float:
    """Newton's method. Which of a closing ring's asteroids hits first depends on its last bits, so no other will do."""
    moment = start
    for _ in range(NEWTON_STEPS):
        gap, slope, _curve = separation(ship, other, reach, moment)
        if abs(gap) < INSTANT:
            return moment
        guess = moment - gap / slope if slope != 0.0 else NEVER
        if not start <= guess <= end:
            guess = 0.5 * (moment + end if gap > 0.0 or slope == 0.0 else start + moment)
        if abs(guess - moment) < INSTANT:
            return guess
        moment = guess
    return moment if separation(ship, other, reach, moment)[0] < INSTANT else end


def closest_approach(ship: Path, other: Path, reach: float, start: float) -> float:
    moment = 0.5 * start
    for _ in range(NEWTON_STEPS):
        _gap, slope, curve = separation(ship, other, reach, moment)
        if abs(slope) < INSTANT:
            break
        guess = moment - slope / curve if curve != 0.0 else 0.5 * moment
        if not start <= guess <= 0.0:
            guess = 0.5 * (start + moment)
        if abs(guess - moment) < INSTANT:
            return guess
        moment = guess
    return moment


def separation(one: Path, other: Path, reach: float, moment: float) -> tuple[float, float, float]:
    """The squared distance less the squared reach, and its first two derivatives in time."""
    x1, y1, vx1, vy1, ax1, ay1 = retrace(one, moment)
    x2, y2, vx2, vy2, ax2, ay2 = retrace(other, moment)
    x, y, vx, vy, ax, ay = x2 - x1, y2 - y1, vx2 - vx1, vy2 - vy1, ax2 - ax1, ay2 - ay1
    return x * x + y * y - reach * reach, 2.0 * (x * vx + y * vy), 2.0 * (x * ax + vx * vx + y * ay + vy * vy)


def retrace(path: Path, moment: float) -> tuple[float, float, float, float, float, float]:
    """Position, velocity and acceleration at a moment of the last frame."""
    if path.legs == 0:
        return path.x + path.vx * moment, path.y + path.vy * moment, path.vx, path.vy, 0.0, 0.0
    dx, dy = 0.0, 0.0
    for n in range(path.legs):
        leg = path.last if n == 0 else path.first
        if moment > leg.earliest:
            part_x, part_y = arc(leg.speed, leg.acceleration, leg.heading, path.spin, moment - leg.latest)
            dx, dy = dx + part_x, dy + part_y
            break
        dx, dy = dx + leg.back_x, dy + leg.back_y
    leg = path.last if moment >= path.last.earliest - INSTANT else path.first
    speed, heading = leg.speed + leg.acceleration * moment, leg.heading + path.spin * moment
    cos, sin = math.cos(heading), math.sin(heading)
    ax, ay = speed * -sin * path.spin + leg.acceleration * cos, speed * cos * path.spin + leg.acceleration * sin
    return path.x + dx, path.y + dy, speed * cos, speed * sin, ax, ay
