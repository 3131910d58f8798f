"""The senses of the ship: danger, room to move, what a mine would catch, and what is left."""

import math

from kessler_agent.catalogue import (
    AMMUNITION,
    BLAST,
    CATCH,
    CATCH_AHEAD,
    HAUL,
    HITS_LEFT,
    IMMUNITY,
    IMPACT,
    LIVES,
    MINE_SIDE,
    MINES,
    ROOM,
    ROOM_AHEAD,
    ROOM_BEHIND,
    SPEED,
    THREATS,
    TIME_LEFT,
    WAY_OUT,
    WILL_HIT,
)
from kessler_agent.forecast import position_at
from kessler_agent.geometry import clamp, first_contact, greater, lesser, nearest_offset
from kessler_agent.mind import NOBODY, Bodies, Mind
from kessler_agent.world import (
    BLAST_RADIUS,
    DRAG,
    FUSE_TIME,
    MAX_SPEED,
    MAX_THRUST,
    NEVER,
    RADIUS_PER_SIZE,
    SHIP_RADIUS,
    UNLIMITED,
    Ship,
    World,
    hits_in,
)

HORIZON = 4.0  # s: room beyond this is all the same.
DASH = 120.0  # px/s that a dodge adds to the ship's speed
CLEARANCE = 4.0  # px kept between the ship and anything else, since its path is only estimated
BLAST_REACH = BLAST_RADIUS + SHIP_RADIUS + 3.0 * CLEARANCE  # px
LOOK_AHEAD = 100.0  # px
PLENTY = 1e6  # Stands for an unlimited supply, and for the distance to no rival.


def read_ship(sense: int, mind: Mind, world: World, ship: Ship, rival: Ship, zone: float) -> float:
    """One sense of the ship. `zone` is the threat zone's radius."""
    if sense == WILL_HIT:
        return 1.0 if mind.gun.will_hit else 0.0
    if sense == WAY_OUT:
        ahead = remembered(ROOM_AHEAD, mind, world, ship, rival, zone)
        return ahead - remembered(ROOM_BEHIND, mind, world, ship, rival, zone)
    if sense < WILL_HIT:
        return remembered(sense, mind, world, ship, rival, zone)
    if sense == SPEED:
        return ship.speed
    if sense == AMMUNITION:
        return PLENTY if ship.bullets == UNLIMITED else float(ship.bullets)
    if sense == MINES:
        return PLENTY if ship.mines == UNLIMITED else float(ship.mines)
    if sense == LIVES:
        return float(ship.lives)
    if sense == IMMUNITY:
        return ship.immunity
    if sense == TIME_LEFT:
        return lesser(world.time_limit - world.time, NEVER)
    if sense == HITS_LEFT:
        hits = 0
        for i in range(world.asteroids.count):
            hits += int(hits_in(world.asteroids.size[i]))
        return float(hits)
    dx, dy = nearest_offset(rival.x - ship.x, world.width), nearest_offset(rival.y - ship.y, world.height)
    return math.sqrt(dx * dx + dy * dy) if rival.lives > 0 else PLENTY


def remembered(sense: int, mind: Mind, world: World, ship: Ship, rival: Ship, zone: float) -> float:
    memory = mind.memory
    if memory.read_at[sense] != mind.version:
        memory.read_at[sense] = mind.version
        memory.reading[sense] = survey(sense, mind.bodies, world, ship, rival, zone)
    return memory.reading[sense]


def survey(sense: int, bodies: Bodies, world: World, ship: Ship, rival: Ship, zone: float) -> float:
    heading = math.radians(ship.heading)
    ahead_x, ahead_y = math.cos(heading), math.sin(heading)
    if sense <= THREATS:
        coasting = sense in (IMPACT, THREATS)
        dash = DASH if sense == ROOM_AHEAD else -DASH if sense == ROOM_BEHIND else 0.0
        speed = 0.0 if sense == ROOM else clamp(ship.speed + dash, -MAX_SPEED, MAX_SPEED)
        # A change of speed takes time. The ship then runs as if it had changed at once, from a little way back.
        lag = 0.5 * abs(speed - ship.speed) / MAX_THRUST
        x, y = ship.x + ahead_x * (ship.speed - speed) * lag, ship.y + ahead_y * (ship.speed - speed) * lag
        start = 0.0 if coasting else greater(lag, ship.immunity)
        room = room_on_course(bodies, world, rival, x, y, ahead_x * speed, ahead_y * speed, start, zone)
        return threatening_hits(bodies) if sense == THREATS else room
    if sense <= MINE_SIDE:
        blast, side = next_blast(world, ship, ahead_x, ahead_y)
        return blast if sense == BLAST else side
    if ship.mines == 0:
        return 0.0
    if sense == CATCH_AHEAD:
        dx, dy = ahead_x * LOOK_AHEAD, ahead_y * LOOK_AHEAD
        return mine_catch(bodies, ship.x + dx, ship.y + dy, HAUL) - mine_catch(bodies, ship.x - dx, ship.y - dy, HAUL)
    return mine_catch(bodies, ship.x, ship.y, sense)


def room_on_course(
    bodies: Bodies, world: World, rival: Ship, x: float, y: float, vx: float, vy: float, start: float, zone: float
) -> float:
    """Seconds until a ship on this course is harmed. Leaves each body's time in its scratch."""
    width, height = world.width, world.height
    for i in range(bodies.count):
        dx, dy = nearest_offset(bodies.x[i] - x, width), nearest_offset(bodies.y[i] - y, height)
        dvx, dvy, born, ends = bodies.vx[i] - vx, bodies.vy[i] - vy, bodies.born[i], bodies.ends[i]
        reach = SHIP_RADIUS + CLEARANCE + bodies.size[i] * RADIUS_PER_SIZE
        inside = dx * dx + dy * dy <= zone * zone
        bodies.scratch[i] = first_contact(dx, dy, dvx, dvy, reach, greater(start, born), ends) if inside else NEVER
    room = HORIZON
    for i in range(bodies.count):
        if bodies.scratch[i] < room:
            room = bodies.scratch[i]
    if rival.lives > 0:
        dx, dy = nearest_offset(rival.x - x, width), nearest_offset(rival.y - y, height)
        reach = 2.0 * (SHIP_RADIUS + CLEARANCE)
        room = lesser(room, first_contact(dx, dy, rival.vx - vx, rival.vy - vy, reach, start, NEVER))
    mines = world.mines
    for m in range(mines.count):
        fuse = mines.fuse[m]
        dx, dy = (x + vx * fuse) % width - mines.x[m], (y + vy * fuse) % height - mines.y[m]
        if fuse >= start and dx * dx + dy * dy < BLAST_REACH * BLAST_REACH:
            room = lesser(room, fuse)
    return room


def threatening_hits(bodies: Bodies) -> float:
    hits = 0.0
    for i in range(bodies.count):
        if bodies.scratch[i] < HORIZON:
            hits += hits_in(bodies.size[i])
    return hits


def next_blast(world: World, ship: Ship, ahead_x: float, ahead_y: float) -> tuple[float, float]:
    """When the next blast would catch the ship as it coasts, and how far ahead of it that mine would then lie."""
    mines, soonest, side = world.mines, NEVER, 0.0
    for m in range(mines.count):
        fuse = mines.fuse[m]
        rolling = lesser(fuse, abs(ship.speed) / DRAG)
        roll = rolling * (ship.speed - math.copysign(0.5 * DRAG * rolling, ship.speed))
        dx = mines.x[m] - (ship.x + ahead_x * roll) % world.width
        dy = mines.y[m] - (ship.y + ahead_y * roll) % world.height
        if ship.immunity < fuse < soonest and dx * dx + dy * dy < BLAST_REACH * BLAST_REACH:
            soonest, side = fuse, dx * ahead_x + dy * ahead_y
    return soonest, side


def mine_catch(bodies: Bodies, x: float, y: float, sense: int) -> float:
    caught = 0
    for i in range(bodies.count):
        body_x, body_y = position_at(bodies, i, FUSE_TIME)
        dx, dy, size = body_x - x, body_y - y, bodies.size[i]
        reach = BLAST_RADIUS + size * RADIUS_PER_SIZE
        pieces = 1 if sense == CATCH or size < 2.0 else 3 if size < 3.0 else 9 if size < 4.0 else 27
        caught += pieces if bodies.taker[i] == NOBODY and dx * dx + dy * dy <= reach * reach else 0
    return float(caught)
