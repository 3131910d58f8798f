"""How asteroids, bullets and ships move during a frame.

Games are chaotic, so each formula here keeps the order of kesslergame's arithmetic and gives the same bits.
"""

import math

from kessler_agent.game.geometry import clamp, wrap
from kessler_agent.game.world import DRAG, MAX_SPEED, MAX_THRUST, MAX_TURN_RATE, World, face
from kessler_agent.intrinsics import padded
from kessler_tuner.tasks.kessler.sim.state import INSTANT, Craft, Game, Leg
from kessler_tuner.tasks.kessler.sim.wreckage import measure_reach

SLOW_SPIN = 0.15  # rad/s, below which the closed form of an arc loses its digits


def move_objects(game: Game) -> None:
    world = game.world
    asteroids, bullets, mines = world.asteroids, world.bullets, world.mines
    dt, width, height = world.dt, world.width, world.height
    for i in range(bullets.count):
        bullets.x[i] += bullets.vx[i] * dt
        bullets.y[i] += bullets.vy[i] * dt
    for i in range(mines.count):
        mines.fuse[i] -= dt
    if game.strays:
        for i in range(asteroids.count):
            asteroids.x[i] = (asteroids.x[i] + asteroids.vx[i] * dt) % width
            asteroids.y[i] = (asteroids.y[i] + asteroids.vy[i] * dt) % height
        game.strays = False
        measure_reach(game, 0)
        return
    for i in range(padded(asteroids.count)):
        x, y = asteroids.x[i] + asteroids.vx[i] * dt, asteroids.y[i] + asteroids.vy[i] * dt
        asteroids.x[i], asteroids.y[i] = wrap_once(x, width), wrap_once(y, height)


def wrap_once(position: float, span: float) -> float:
    """The remainder, for a position less than a map away. Unlike %, it vectorises."""
    return position + (span if position < 0.0 else -span if position >= span else 0.0)


def move_ship(craft: Craft, world: World) -> None:
    ship, path, dt = craft.ship, craft.path, world.dt
    thrust = clamp(craft.action.thrust, -MAX_THRUST, MAX_THRUST)
    turn_rate = clamp(craft.action.turn_rate, -MAX_TURN_RATE, MAX_TURN_RATE)
    heading, spin = math.radians(ship.heading), math.radians(turn_rate)
    acceleration, change, changed_speed, later_acceleration = speed_plan(ship.speed, thrust, dt)
    path.spin, path.legs = spin, 1
    if change < INSTANT:
        dx, dy = arc(changed_speed, later_acceleration, heading, spin, dt)
        x, y, speed = ship.x + dx, ship.y + dy, changed_speed
        set_leg(path.last, 0.0, -dt, speed, later_acceleration, heading + spin * dt, dx, dy)
    elif dt - change < INSTANT:
        dx, dy = arc(ship.speed, acceleration, heading, spin, dt)
        x, y, speed = ship.x + dx, ship.y + dy, ship.speed + acceleration * dt
        set_leg(path.last, 0.0, -dt, speed, acceleration, heading + spin * dt, dx, dy)
    else:
        rest, midway = dt - change, heading + spin * change
        dx, dy = arc(ship.speed, acceleration, heading, spin, change)
        later_dx, later_dy = arc(changed_speed, later_acceleration, midway, spin, rest)
        x, y, speed = ship.x + dx + later_dx, ship.y + dy + later_dy, changed_speed + later_acceleration * rest
        set_leg(path.last, 0.0, -rest, speed, later_acceleration, midway + spin * rest, later_dx, later_dy)
        set_leg(path.first, -rest, -dt, speed, acceleration, midway, dx, dy)  # The game notes the final speed here too.
        path.legs = 2
    path.x = ship.x = wrap(x, world.width)
    path.y = ship.y = wrap(y, world.height)
    ship.speed = 0.0 if abs(speed) <= INSTANT else clamp(speed, -MAX_SPEED, MAX_SPEED)
    if turn_rate != 0.0 or not 0.0 <= ship.heading < 360.0:
        face(ship, wrap(ship.heading + turn_rate * dt, 360.0))
    ship.vx, ship.vy = ship.facing_x * ship.speed, ship.facing_y * ship.speed


def speed_plan(speed: float, thrust: float, dt: float) -> tuple[float, float, float, float]:
    """The acceleration; when it changes, as the ship stops or reaches top speed; the speed and acceleration then."""
    moving = abs(speed) > INSTANT
    direction = speed if moving else thrust
    drag = -math.copysign(DRAG, direction) if abs(direction) > INSTANT else 0.0
    acceleration = thrust + drag
    if moving and acceleration * speed < 0.0:
        return acceleration, -speed / acceleration, 0.0, (thrust - drag if abs(thrust) >= DRAG else 0.0)
    if acceleration == 0.0:
        return acceleration, dt, speed, 0.0
    top_speed = math.copysign(MAX_SPEED, speed + acceleration * dt)
    return acceleration, (top_speed - speed) / acceleration, top_speed, 0.0


def set_leg(
    leg: Leg, latest: float, earliest: float, speed: float, acceleration: float, heading: float, dx: float, dy: float
) -> None:
    leg.latest, leg.earliest, leg.speed, leg.acceleration, leg.heading = latest, earliest, speed, acceleration, heading
    leg.back_x, leg.back_y = -dx, -dy


def arc(speed: float, acceleration: float, heading: float, spin: float, time: float) -> tuple[float, float]:
    """The integral of (speed + acceleration·t)·(cos, sin)(heading + spin·t) from 0 to `time`."""
    if abs(time) < INSTANT or (speed == 0.0 and acceleration == 0.0):
        return 0.0, 0.0
    cos, sin = math.cos(heading), math.sin(heading)
    if abs(spin) >= SLOW_SPIN:
        turned = spin * time
        end_cos, end_sin = math.cos(heading + turned), math.sin(heading + turned)
        rise, run, ratio = end_sin - sin, end_cos - cos, acceleration / spin
        return (
            (speed * rise + ratio * (run + turned * end_sin)) / spin,
            (-speed * run + ratio * (rise - turned * end_cos)) / spin,
        )
    # The series in the spin, to its cube. Each m is a moment of the speed: the integral of tⁿ·(speed + acceleration·t).
    gain, squared = acceleration * time, time * time
    m0, m1 = time * (gain / 2.0 + speed), squared * (gain / 3.0 + speed / 2.0)
    m2, m3 = squared * time * (gain / 4.0 + speed / 3.0), squared * time * time * (gain / 5.0 + speed / 4.0)
    return (
        m0 * cos + spin * (-m1 * sin + spin * (-m2 * cos / 2.0 + spin * (m3 * sin) / 6.0)),
        m0 * sin + spin * (m1 * cos + spin * (-m2 * sin / 2.0 + spin * (-m3 * cos) / 6.0)),
    )
