"""Forecasts which asteroids the bullets and mines in play will hit, when, and what fragments they will leave."""

import math
from typing import Annotated

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import (
    BLOCK,
    TINY,
    first_bits,
    frame_end,
    greater,
    lesser,
    nearest_offset,
    time_to_edge,
)
from kessler_agent.game.state import Link, service
from kessler_agent.game.world import (
    BLAST_RADIUS,
    BULLET_LENGTH,
    BULLET_MASS,
    BULLET_SPEED,
    FUSE_TIME,
    MAX_HITS,
    NEVER,
    RADIUS_PER_SIZE,
    SPLIT_ANGLE,
    Asteroids,
    PerAsteroid,
    PerBullet,
    PerMine,
    Ship,
    World,
    after_impact,
    blast_kick,
)
from kessler_agent.intrinsics import copy_values, fill_values, lowest_bit, padded, pick, resize

TAIL_LAG = BULLET_LENGTH / BULLET_SPEED  # s
PASSING = 0.06  # s that a bullet can take to pass an asteroid's centre
SOON = 0.6  # s. Of an asteroid's images across the map's edges, the ship heeds the one that will then be nearest.
SPLIT_COS, SPLIT_SIN = math.cos(math.radians(SPLIT_ANGLE)), math.sin(math.radians(SPLIT_ANGLE))
NOBODY, OWN_BULLET, OWN_MINE, RIVAL_BULLET, RIVAL_MINE = 0.0, 1.0, 2.0, 3.0, 4.0  # What is forecast to hit an asteroid.
OWN_SHOTS_KEPT = 32
OWN_MINES_KEPT = 4
MEETINGS_KEPT = 2_000

PerMeeting = Annotated[Floats, MAX_HITS + MEETINGS_KEPT + 88]
PerOwnShot = Annotated[Floats, OWN_SHOTS_KEPT]
PerOwnMine = Annotated[Floats, OWN_MINES_KEPT]


class Shots:
    """The bullets being forecast."""

    count: int
    x: PerBullet
    y: PerBullet
    vx: PerBullet
    vy: PerBullet
    hit_by: PerBullet
    hits_at: PerBullet
    victim: PerBullet
    leaves: PerBullet  # When it is off the map.
    first_meeting: PerBullet  # Its stretch of the meetings, with the asteroids now there; -1 if it is not kept.
    last_meeting: PerBullet


class Meetings:
    """Each bullet, with each asteroid that it may hit. Packed like this, they are worked out several at a time."""

    count: int
    asteroid: PerMeeting
    x: PerMeeting  # Of the asteroid, as in the forecast.
    y: PerMeeting
    vx: PerMeeting
    vy: PerMeeting
    size: PerMeeting
    born: PerMeeting
    wraps: PerMeeting
    shift_x: PerMeeting
    shift_y: PerMeeting
    moment: PerMeeting


class Launches:
    """The game does not say who owns a bullet or a mine, so the agent notes its own."""

    shots: int
    shot_vx: PerOwnShot
    shot_vy: PerOwnShot
    mines: int
    mine_due: PerOwnMine
    mine_x: PerOwnMine
    mine_y: PerOwnMine
    blown: PerMine  # Whether the forecast has played out each mine on the map.


class Forecast(Asteroids):
    """The asteroids, followed by the fragments that the bullets and mines now in play will make of them.

    A fragment's position is where it would be now if it had always moved as it will.
    """

    PUBLIC = ("count", "x", "y", "vx", "vy", "size", "born", "ends", "hit_by")

    born: PerAsteroid  # s from now
    ends: PerAsteroid
    hit_by: PerAsteroid
    wraps: PerAsteroid  # When it next crosses an edge of the map, which adds the shift to its position.
    shift_x: PerAsteroid
    shift_y: PerAsteroid
    offset_x: PerAsteroid  # From the ship, across the map's edges too.
    offset_y: PerAsteroid
    miss_limit: PerAsteroid  # For a bullet to touch it, the most (miss distance × relative speed)².
    ship: Link[Ship]
    shots: Shots
    meetings: Meetings
    own: Launches


def play_forward(forecast: Forecast, world: World, ship: Ship, rival: Ship) -> None:
    asteroids, bullets, shots, meetings = world.asteroids, world.bullets, forecast.shots, forecast.meetings
    forecast.ship = ship
    resize(forecast, asteroids.count)
    copy_values(asteroids.x, forecast.x, asteroids.count)
    copy_values(asteroids.y, forecast.y, asteroids.count)
    copy_values(asteroids.vx, forecast.vx, asteroids.count)
    copy_values(asteroids.vy, forecast.vy, asteroids.count)
    copy_values(asteroids.size, forecast.size, asteroids.count)
    begin_lives(forecast, world, 0, 0.0)
    shots.count, meetings.count = bullets.count, 0
    for k in range(bullets.count):
        shots.x[k], shots.y[k], shots.vx[k], shots.vy[k] = bullets.x[k], bullets.y[k], bullets.vx[k], bullets.vy[k]
        ours = rival.lives <= 0 or fired_it(forecast.own, bullets.vx[k], bullets.vy[k])
        shots.hit_by[k] = OWN_BULLET if ours else RIVAL_BULLET
        leaves = shots.leaves[k] = time_off_map(world, shots.x[k], shots.y[k], shots.vx[k], shots.vy[k])
        last = find_meetings(forecast, 0, shots.x[k], shots.y[k], shots.vx[k], shots.vy[k], leaves, False)
        moment, victim = soonest_meeting(forecast, meetings.count, last, leaves, False)
        shots.hits_at[k], shots.victim[k] = moment, float(victim)
        shots.first_meeting[k], shots.last_meeting[k] = -1.0, float(last)
        if last <= MEETINGS_KEPT:
            shots.first_meeting[k], meetings.count = float(meetings.count), last
    for m in range(world.mines.count):
        forecast.own.blown[m] = 0.0
    while resolve_next(forecast, world):
        pass


@service
def begin_lives(forecast: Forecast, world: World, first: int, born: float) -> None:
    width, height, dt, last = world.width, world.height, world.dt, forecast.count
    ship_x, ship_y = forecast.ship.x, forecast.ship.y
    fill_values(forecast.born, first, last, born)
    fill_values(forecast.ends, first, last, NEVER)
    fill_values(forecast.hit_by, first, last, NOBODY)
    for i in range(first, first + padded(last - first)):
        x, y, vx, vy = forecast.x[i], forecast.y[i], forecast.vx[i], forecast.vy[i]
        forecast.offset_x[i] = nearest_offset(x + vx * SOON - ship_x, width) - vx * SOON
        forecast.offset_y[i] = nearest_offset(y + vy * SOON - ship_y, height) - vy * SOON
        across, up = time_to_edge(x, vx, width), time_to_edge(y, vy, height)
        if across < up:
            wraps, shift_x, shift_y = across, -width if vx > 0.0 else width, 0.0
        else:
            wraps, shift_x, shift_y = up, 0.0, -height if vy > 0.0 else height
        # The game tests a whole frame against where an asteroid stands at its end, so a wrap counts from its start.
        forecast.wraps[i] = frame_end(wraps, dt) - dt
        forecast.shift_x[i], forecast.shift_y[i] = shift_x, shift_y
        speed = abs(vx) + abs(vy)
        limit = forecast.size[i] * RADIUS_PER_SIZE * (BULLET_SPEED + speed) + BULLET_LENGTH * speed
        forecast.miss_limit[i] = limit * limit


def time_off_map(world: World, x: float, y: float, vx: float, vy: float) -> float:
    leaves = lesser(time_to_edge(x, vx, world.width), time_to_edge(y, vy, world.height))
    return frame_end(greater(leaves + TAIL_LAG, 0.0), world.dt)


def seek(forecast: Forecast, k: int, first: int) -> None:
    """See whether a bullet hits an asteroid from `first` on, sooner than it hits its victim."""
    shots = forecast.shots
    before = lesser(shots.leaves[k], shots.hits_at[k])
    moment, victim = first_hit(forecast, first, shots.x[k], shots.y[k], shots.vx[k], shots.vy[k], before, False)
    if victim >= 0:
        shots.hits_at[k], shots.victim[k] = moment, float(victim)


def seek_again(forecast: Forecast, asteroids: int, k: int) -> None:
    """Its victim is gone. Its meetings with the other asteroids still hold, so only the fragments are new."""
    shots = forecast.shots
    first, last = int(shots.first_meeting[k]), int(shots.last_meeting[k])
    moment, victim = soonest_meeting(forecast, first, last if first >= 0 else first, shots.leaves[k], False)
    shots.hits_at[k], shots.victim[k] = moment, float(victim)
    seek(forecast, k, asteroids if first >= 0 else 0)


def first_hit(
    forecast: Forecast, first: int, x: float, y: float, vx: float, vy: float, before: float, overtaking: bool
) -> tuple[float, int]:
    """When a bullet hits an asteroid from `first` on, and which, or -1. One that overtakes may hit a claimed one."""
    last = find_meetings(forecast, first, x, y, vx, vy, before, overtaking)
    return soonest_meeting(forecast, forecast.meetings.count, last, before, overtaking)


@service
def find_meetings(
    forecast: Forecast, first: int, x: float, y: float, vx: float, vy: float, before: float, overtaking: bool
) -> int:
    """Write a bullet's meetings after those that are kept, and return where they end."""
    xs, ys, vxs, vys = forecast.x, forecast.y, forecast.vx, forecast.vy
    limits, wraps, meetings = forecast.miss_limit, forecast.wraps, forecast.meetings
    kept = last = meetings.count
    for start in range(first, forecast.count, BLOCK):
        count, marks = min(BLOCK, forecast.count - start), 0
        for k in range(padded(count)):
            i = start + k
            dx, dy = xs[i] - x, ys[i] - y
            dvx, dvy = vxs[i] - vx, vys[i] - vy
            miss = dx * dvy - dy * dvx
            meets = miss * miss <= limits[i] and dx * dvx + dy * dvy < PASSING * (dvx * dvx + dvy * dvy)
            if wraps[i] < before:
                miss += forecast.shift_x[i] * dvy - forecast.shift_y[i] * dvx
                meets |= miss * miss <= limits[i]
            if meets:
                marks |= 1 << k
        marks = first_bits(marks, count)
        while marks:
            i = start + lowest_bit(marks)
            marks &= marks - 1
            meetings.asteroid[last], meetings.size[last], meetings.born[last] = i, forecast.size[i], forecast.born[i]
            meetings.x[last], meetings.y[last], meetings.wraps[last] = forecast.x[i], forecast.y[i], forecast.wraps[i]
            meetings.vx[last], meetings.vy[last] = forecast.vx[i], forecast.vy[i]
            meetings.shift_x[last], meetings.shift_y[last] = forecast.shift_x[i], forecast.shift_y[i]
            last += overtaking | (forecast.ends[i] == NEVER)
    for k in range(padded(last - kept)):
        meetings.moment[kept + k] = hit_time(meetings, kept + k, x, y, vx, vy)
    return last


def soonest_meeting(forecast: Forecast, first: int, last: int, before: float, overtaking: bool) -> tuple[float, int]:
    meetings, soonest, victim = forecast.meetings, before, -1
    for k in range(first, last):
        i, moment = int(meetings.asteroid[k]), meetings.moment[k]
        ends = forecast.ends[i]
        moment = pick((moment < ends) & (overtaking | (ends == NEVER)), moment, NEVER)
        soonest, victim = lesser(moment, soonest), pick(moment < soonest, i, victim)
    return (soonest if victim >= 0 else NEVER), victim


def hit_time(meetings: Meetings, k: int, x: float, y: float, vx: float, vy: float) -> float:
    dx, dy, dvx, dvy = meetings.x[k] - x, meetings.y[k] - y, meetings.vx[k] - vx, meetings.vy[k] - vy
    radius, start, wraps = meetings.size[k] * RADIUS_PER_SIZE, meetings.born[k], meetings.wraps[k]
    shift_x, shift_y, end = meetings.shift_x[k], meetings.shift_y[k], wraps
    speed_squared, closing = dvx * dvx + dvy * dvy + TINY, -(dx * dvx + dy * dvy)
    reach, miss = (radius + 0.5 * BULLET_LENGTH) * (radius + 0.5 * BULLET_LENGTH) * speed_squared, dx * dvy - dy * dvx
    if miss * miss > reach or not -PASSING * speed_squared < closing < (wraps + PASSING) * speed_squared:
        # They do not meet on this side of the map, so try once the asteroid has wrapped.
        dx, dy, start, end = dx + shift_x, dy + shift_y, greater(start, wraps), NEVER
        miss = dx * dvy - dy * dvx
        closing = -(dx * dvx + dy * dvy)
    # The head touches it, unless the asteroid moves in behind that, and is grazed by the tail.
    inside, tail_miss = radius * radius * speed_squared, miss + TAIL_LAG * (vx * dvy - vy * dvx)
    discriminant = inside - (miss * miss if miss * miss <= inside else tail_miss * tail_miss)
    root, scale = math.sqrt(abs(discriminant)), 1.0 / speed_squared
    moment = greater((closing - root) * scale, start)
    return moment if discriminant >= 0.0 and moment <= (closing + root) * scale + TAIL_LAG and moment < end else NEVER


def resolve_next(forecast: Forecast, world: World) -> bool:
    """Play out the next hit or blast, if there is one."""
    shots, mines = forecast.shots, world.mines
    soonest, shot, mine = NEVER, -1, -1
    for k in range(shots.count):
        if shots.hits_at[k] < soonest:
            soonest, shot = shots.hits_at[k], k
    for m in range(mines.count):
        if mines.fuse[m] < soonest and forecast.own.blown[m] == 0.0:
            soonest, mine = mines.fuse[m], m
    first_new = forecast.count
    if mine >= 0:
        forecast.own.blown[mine] = 1.0
        hit_by = OWN_MINE if laid_it(forecast.own, world, mine) else RIVAL_MINE
        blow_up(forecast, world, mines.x[mine], mines.y[mine], soonest, hit_by)
    elif shot >= 0:
        shots.hits_at[shot] = NEVER
        shoot(forecast, world, int(shots.victim[shot]), soonest, shots.vx[shot], shots.vy[shot], shots.hit_by[shot])
        shots.victim[shot] = -2.0  # Spent.
    else:
        return False
    for k in range(shots.count):
        victim = int(shots.victim[k])
        if victim >= 0 and forecast.hit_by[victim] != NOBODY:
            seek_again(forecast, world.asteroids.count, k)
        elif victim >= -1 and shots.hits_at[k] > soonest and first_new < forecast.count:
            seek(forecast, k, first_new)
    return True


def shoot(forecast: Forecast, world: World, i: int, moment: float, vx: float, vy: float, hit_by: float) -> None:
    forecast.ends[i], forecast.hit_by[i] = moment, hit_by
    if forecast.size[i] > 1.0:
        new_vx = after_impact(forecast.size[i], forecast.vx[i], BULLET_MASS, vx)
        new_vy = after_impact(forecast.size[i], forecast.vy[i], BULLET_MASS, vy)
        first, born = forecast.count, frame_end(moment, world.dt)
        add_fragments(forecast, i, born, new_vx, new_vy)
        begin_lives(forecast, world, first, born)


def blow_up(forecast: Forecast, world: World, x: float, y: float, moment: float, hit_by: float) -> None:
    total = forecast.count
    for first in range(0, total, BLOCK):
        count, marks = min(BLOCK, total - first), 0
        for k in range(padded(count)):
            i = first + k
            if forecast.hit_by[i] == NOBODY and forecast.born[i] <= moment:
                then_x, then_y = position_at(forecast, i, moment)
                dx, dy, reach = then_x - x, then_y - y, BLAST_RADIUS + forecast.size[i] * RADIUS_PER_SIZE
                if dx * dx + dy * dy <= reach * reach:
                    marks |= 1 << k
        marks = first_bits(marks, count)
        while marks:
            i = first + lowest_bit(marks)
            marks &= marks - 1
            forecast.ends[i], forecast.hit_by[i] = moment, hit_by
            if forecast.size[i] > 1.0:
                then_x, then_y = position_at(forecast, i, moment)
                dx, dy = then_x - x, then_y - y
                distance = math.sqrt(dx * dx + dy * dy) + 1e-9
                kick = blast_kick(forecast.size[i], distance) / distance
                add_fragments(forecast, i, moment, forecast.vx[i] + kick * dx, forecast.vy[i] + kick * dy)
    begin_lives(forecast, world, total, moment)


def position_at(forecast: Forecast, i: int, moment: float) -> tuple[float, float]:
    x, y = forecast.x[i] + forecast.vx[i] * moment, forecast.y[i] + forecast.vy[i] * moment
    if moment > forecast.wraps[i]:
        x, y = x + forecast.shift_x[i], y + forecast.shift_y[i]
    return x, y


def add_fragments(forecast: Forecast, parent: int, born: float, vx: float, vy: float) -> None:
    x, y = position_at(forecast, parent, born)
    first = forecast.count
    resize(forecast, first + 3)
    for n in range(3):
        cos, sin = (1.0 if n == 1 else SPLIT_COS), (1 - n) * SPLIT_SIN
        i = first + n
        forecast.vx[i], forecast.vy[i] = vx * cos - vy * sin, vx * sin + vy * cos
        forecast.x[i], forecast.y[i] = x - forecast.vx[i] * born, y - forecast.vy[i] * born
        forecast.size[i] = forecast.size[parent] - 1.0


def note_shot(own: Launches, ship: Ship) -> None:
    """In the frame after it, when the ship still faces the way that it fired."""
    k = own.shots % OWN_SHOTS_KEPT
    own.shot_vx[k], own.shot_vy[k] = BULLET_SPEED * ship.facing_x, BULLET_SPEED * ship.facing_y
    own.shots += 1


def note_mine(own: Launches, world: World, ship: Ship) -> None:
    k = own.mines % OWN_MINES_KEPT
    own.mine_x[k], own.mine_y[k], own.mine_due[k] = ship.x, ship.y, world.time + world.dt + FUSE_TIME
    own.mines += 1


def fired_it(own: Launches, vx: float, vy: float) -> bool:
    for age in range(min(own.shots, OWN_SHOTS_KEPT)):
        k = (own.shots - 1 - age) % OWN_SHOTS_KEPT
        if abs(own.shot_vx[k] - vx) + abs(own.shot_vy[k] - vy) < 1e-6:
            return True
    return False


def laid_it(own: Launches, world: World, m: int) -> bool:
    mines = world.mines
    for k in range(min(own.mines, OWN_MINES_KEPT)):
        same_time = abs(own.mine_due[k] - world.time - mines.fuse[m]) < 0.5 * world.dt
        if same_time and abs(own.mine_x[k] - mines.x[m]) + abs(own.mine_y[k] - mines.y[m]) < 40.0:
            return True
    return False
