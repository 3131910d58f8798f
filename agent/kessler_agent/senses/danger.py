"""The senses of danger: what will hit the ship, and its room to move."""

import math

from kessler_agent.game.geometry import (
    BLOCK,
    TINY,
    clamp,
    first_bits,
    first_contact,
    greater,
    lesser,
    nearest_offset,
    on_course,
    wrap,
)
from kessler_agent.game.state import service
from kessler_agent.game.world import (
    BLAST_RADIUS,
    DRAG,
    MAX_SPEED,
    MAX_THRUST,
    NEVER,
    RADIUS_PER_SIZE,
    SHIP_RADIUS,
    Asteroid,
    Ship,
    World,
    hits_in,
)
from kessler_agent.intrinsics import lowest_bit, padded
from kessler_agent.senses.aiming import Intercepts, Target
from kessler_agent.senses.declaration import ENDLESS, Constants, asteroid_sense, senses_in, ship_sense
from kessler_agent.senses.forecast import Forecast

BLAST_REACH = BLAST_RADIUS + SHIP_RADIUS + 12.0  # px, with a margin: the ship's path is only estimated
FAR_ENOUGH = 240.0  # px, after which a ship that flees a mine would stop

Course = tuple[float, float, float, float]  # x and y from the ship, vx, vy


@asteroid_sense(unit="s", words={0: "it would hit the ship in {}", ENDLESS: "it is not on course for the ship"}, work=4)
def collision(world: World, ship: Ship, asteroid: Asteroid, forecast: Forecast, constants: Constants) -> float:
    """Until the asteroid hits the ship, across the map's edges too."""
    i, vx, vy = asteroid.number, asteroid.vx - ship.vx, asteroid.vy - ship.vy
    # Of the asteroid's images across the edges, take the one that will be nearest in a second.
    x = nearest_offset(asteroid.x - ship.x + vx, world.width) - vx
    y = nearest_offset(asteroid.y - ship.y + vy, world.height) - vy
    reach = SHIP_RADIUS + constants.clearance + asteroid.size * RADIUS_PER_SIZE
    return first_contact(x, y, vx, vy, reach, forecast.born[i], forecast.ends[i])


@asteroid_sense(
    unit="s",
    words={
        -1: "it would hit the ship {abs} before the gun is on it",
        0: "it is coming at the ship, with {} to spare for a shot",
        ENDLESS: "the ship could stop and let it pass",
    },
    work=4,
)
def spare(ship: Ship, asteroid: Asteroid, forecast: Forecast, intercepts: Intercepts, constants: Constants) -> float:
    """How long the ship, if it stops, can wait before turning to shoot the asteroid and still be in time."""
    i, slide = asteroid.number, 0.5 * ship.speed * abs(ship.speed) / MAX_THRUST
    x, y = forecast.offset_x[i] - ship.facing_x * slide, forecast.offset_y[i] - ship.facing_y * slide
    reach = SHIP_RADIUS + constants.clearance + asteroid.size * RADIUS_PER_SIZE
    collision = first_contact(x, y, asteroid.vx, asteroid.vy, reach, forecast.born[i], forecast.ends[i])
    return collision - intercepts.delay[i]


@ship_sense(unit="s", words="the ship's course is clear for {}", work=4)
def impact(world: World, ship: Ship, rival: Ship, forecast: Forecast, constants: Constants) -> float:
    """Until anything hits the ship at its present speed, if it were not immune."""
    return time_to_harm(world, ship, rival, forecast, constants, ship.speed, 0.0, 0.0, False)


@ship_sense(unit="s", words="stopping is safe for {}", work=4)
def room(world: World, ship: Ship, rival: Ship, forecast: Forecast, constants: Constants) -> float:
    """Until an asteroid, the rival or a blast harms the ship if it stops."""
    return time_to_harm(world, ship, rival, forecast, constants, 0.0, 0.0, 0.0, True)


@ship_sense(unit="s", words="going forwards is safe for {}", work=4)
def room_ahead(
    world: World, ship: Ship, rival: Ship, forecast: Forecast, target: Target, constants: Constants
) -> float:
    """Until the ship is harmed if it thrusts forwards."""
    speed = clamp(ship.speed + constants.dodge_speed, -MAX_SPEED, MAX_SPEED)
    return time_to_harm(world, ship, rival, forecast, constants, speed, 1.0, target.turn, True)


@ship_sense(unit="s", words="going backwards is safe for {}", work=4)
def room_behind(
    world: World, ship: Ship, rival: Ship, forecast: Forecast, target: Target, constants: Constants
) -> float:
    """Until the ship is harmed if it thrusts backwards."""
    speed = clamp(ship.speed - constants.dodge_speed, -MAX_SPEED, MAX_SPEED)
    return time_to_harm(world, ship, rival, forecast, constants, speed, -1.0, target.turn, True)


@ship_sense(
    unit="s",
    words={
        -1: "going backwards is safe for {abs} longer than forwards",
        -0.1: "neither way is much the safer",
        0.1: "going forwards is safe for {} longer than backwards",
    },
)
def way_out(room_ahead: float, room_behind: float) -> float:
    """Room ahead less room behind."""
    return room_ahead - room_behind


@ship_sense(
    unit="hits",
    kind="count",
    words={
        0: "nothing is on course for the ship",
        1: "one small asteroid is on course for the ship",
        2: "what is on course for the ship takes {} to clear",
    },
    work=4,
)
def threats(ship: Ship, forecast: Forecast, constants: Constants) -> float:
    """The hits needed to clear the asteroids that are on course for the ship."""
    course = course_at(ship.speed, ship.facing_x, ship.facing_y, ship)
    return next_collision(forecast, course, 0.0, constants)[1]


@ship_sense(unit="s", words={0: "a blast would catch the ship in {}", ENDLESS: "no blast threatens the ship"})
def blast(world: World, ship: Ship) -> float:
    """Until the next blast that would catch the ship if it coasted."""
    return next_blast(world, ship)[0]


@ship_sense(
    unit="px", words={-1: "the mine is {abs} behind", 0: "no mine is ahead or behind", TINY: "the mine is {} ahead"}
)
def mine_side(world: World, ship: Ship) -> float:
    """How far ahead of the ship the mine of that blast lies; negative if behind."""
    return next_blast(world, ship)[1]


def course_at(speed: float, ahead_x: float, ahead_y: float, ship: Ship) -> Course:
    """A change of speed takes time. After it, the ship runs as if it had changed at once, from a little way back."""
    vx, vy, lag = ahead_x * speed, ahead_y * speed, 0.5 * abs(speed - ship.speed) / MAX_THRUST
    return (ship.facing_x * ship.speed - vx) * lag, (ship.facing_y * ship.speed - vy) * lag, vx, vy


@service
def time_to_harm(
    world: World,
    ship: Ship,
    rival: Ship,
    forecast: Forecast,
    constants: Constants,
    speed: float,
    way: float,
    turn: float,
    shielded: bool,
) -> float:
    """If the ship changes to this speed. `way` is 1 or -1 if it thrusts to get there, while it makes this turn."""
    ahead_x, ahead_y = ship.facing_x, ship.facing_y
    if way:  # The ship goes where it points.
        swing = math.radians(clamp(turn, -constants.dodge_turn, constants.dodge_turn))
        cos, sin = math.cos(swing), math.sin(swing)
        ahead_x, ahead_y = ahead_x * cos - ahead_y * sin, ahead_x * sin + ahead_y * cos
    x, y, vx, vy = course_at(speed, ahead_x, ahead_y, ship)
    lag, hull = 0.5 * abs(speed - ship.speed) / MAX_THRUST, SHIP_RADIUS + constants.clearance
    start = greater(0.5 * lag, ship.immunity) if shielded else 0.0
    room = next_collision(forecast, (x, y, vx, vy), start, constants)[0]
    if rival.lives > 0:
        dx, dy = nearest_offset(rival.x - ship.x - x, world.width), nearest_offset(rival.y - ship.y - y, world.height)
        room = lesser(room, first_contact(dx, dy, rival.vx - vx, rival.vy - vy, 2.0 * hull, start, NEVER))
    for m in range(world.mines.count):
        fuse = world.mines.fuse[m]
        if way:
            distance = way * lesser(flat_out(way * ship.speed, fuse), FAR_ENOUGH)
        else:
            changing = lesser(fuse, 2.0 * lag)
            distance = speed * fuse + (ship.speed - speed) * changing * (1.0 - changing / (4.0 * lag + TINY))
        dx, dy = mine_offset(world, m, ship, distance)
        if fuse >= ship.immunity and dx * dx + dy * dy < BLAST_REACH * BLAST_REACH:
            # If neither way gets clear, the one that ends less deep in the blast is still the better.
            room = lesser(room, fuse * math.sqrt(dx * dx + dy * dy) / BLAST_REACH if way else fuse)
    return room


def next_collision(forecast: Forecast, course: Course, start: float, constants: Constants) -> tuple[float, float]:
    """When an asteroid within `threat` first meets a ship on this course, and the hits in all that do by `horizon`."""
    x, y, vx, vy = course
    xs, ys, hull = forecast.offset_x, forecast.offset_y, SHIP_RADIUS + constants.clearance
    zone, soonest, hits = constants.threat, constants.horizon, 0.0
    for first in range(0, forecast.count, BLOCK):
        count, marks = min(BLOCK, forecast.count - first), 0
        for k in range(padded(count)):
            i = first + k
            dx, dy = xs[i] - x, ys[i] - y
            if dx * dx + dy * dy <= zone * zone:
                reach = hull + forecast.size[i] * RADIUS_PER_SIZE
                marks |= on_course(dx, dy, forecast.vx[i] - vx, forecast.vy[i] - vy, reach) << k
        marks = first_bits(marks, count)
        while marks:
            i = first + lowest_bit(marks)
            marks &= marks - 1
            dx, dy = xs[i] - x, ys[i] - y
            reach, earliest = hull + forecast.size[i] * RADIUS_PER_SIZE, greater(start, forecast.born[i])
            moment = first_contact(dx, dy, forecast.vx[i] - vx, forecast.vy[i] - vy, reach, earliest, forecast.ends[i])
            soonest = lesser(moment, soonest)
            hits += hits_in(forecast.size[i]) if moment < constants.horizon else 0.0
    return soonest, hits


def flat_out(speed: float, time: float) -> float:
    """How far the ship goes at full thrust."""
    speeding_up = lesser(time, (MAX_SPEED - speed) / (MAX_THRUST - DRAG))
    return speeding_up * (speed + 0.5 * (MAX_THRUST - DRAG) * speeding_up) + MAX_SPEED * (time - speeding_up)


def mine_offset(world: World, m: int, ship: Ship, distance: float) -> tuple[float, float]:
    """Where a mine lies from the ship, once that has gone straight on for a distance."""
    return (
        world.mines.x[m] - wrap(ship.x + ship.facing_x * distance, world.width),
        world.mines.y[m] - wrap(ship.y + ship.facing_y * distance, world.height),
    )


def next_blast(world: World, ship: Ship) -> tuple[float, float]:
    """When the next blast would catch the ship as it coasts, and how far ahead of it that mine would then lie."""
    mines, soonest, side = world.mines, NEVER, 0.0
    for m in range(mines.count):
        fuse = mines.fuse[m]
        rolling = lesser(fuse, abs(ship.speed) / DRAG)
        roll = rolling * (ship.speed - math.copysign(0.5 * DRAG * rolling, ship.speed))
        dx, dy = mine_offset(world, m, ship, roll)
        if ship.immunity < fuse < soonest and dx * dx + dy * dy < BLAST_REACH * BLAST_REACH:
            soonest, side = fuse, dx * ship.facing_x + dy * ship.facing_y
    return soonest, side


DANGER_SENSES = senses_in(globals())
