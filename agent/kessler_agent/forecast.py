"""Forecasts which asteroids the bullets and mines in play will hit, when, and what fragments they will leave."""

import math

from kessler_agent.geometry import contact, greater, lesser, time_to_edge
from kessler_agent.mind import NOBODY, OWN_BULLET, OWN_MINE, OWN_MINES_KEPT, OWN_SHOTS_KEPT, RIVAL, Bodies, Mind
from kessler_agent.world import (
    BLAST_RADIUS,
    BULLET_LENGTH,
    BULLET_MASS,
    BULLET_SPEED,
    NEVER,
    RADIUS_PER_SIZE,
    SPLIT_ANGLE,
    Ship,
    World,
    after_impact,
    blast_kick,
)

TAIL_LAG = BULLET_LENGTH / BULLET_SPEED  # s
SPLIT_COS, SPLIT_SIN = math.cos(math.radians(SPLIT_ANGLE)), math.sin(math.radians(SPLIT_ANGLE))


def look(mind: Mind, world: World) -> None:
    """Take the asteroids as they are, with no forecast."""
    bodies, asteroids = mind.bodies, world.asteroids
    bodies.count = asteroids.count
    for i in range(asteroids.count):
        bodies.x[i], bodies.y[i], bodies.size[i] = asteroids.x[i], asteroids.y[i], asteroids.size[i]
    mind.version += 1.0


def foresee(mind: Mind, world: World, rival: Ship) -> None:
    look(mind, world)
    bodies, asteroids, bullets, shots = mind.bodies, world.asteroids, world.bullets, mind.shots
    for i in range(asteroids.count):
        bodies.vx[i], bodies.vy[i] = asteroids.vx[i], asteroids.vy[i]
    begin_lives(bodies, world, 0, 0.0)
    shots.count = bullets.count
    for k in range(bullets.count):
        shots.x[k], shots.y[k], shots.vx[k], shots.vy[k] = bullets.x[k], bullets.y[k], bullets.vx[k], bullets.vy[k]
        shots.taker[k] = OWN_BULLET if rival.lives <= 0 or fired_it(mind, bullets.vx[k], bullets.vy[k]) else RIVAL
        seek(mind, world, k)
    for m in range(world.mines.count):
        mind.memory.blown[m] = 0.0
    while resolve_next(mind, world):
        pass


def begin_lives(bodies: Bodies, world: World, first: int, born: float) -> None:
    width, height = world.width, world.height
    for i in range(max(first, 0), bodies.count):
        across = time_to_edge(bodies.x[i], bodies.vx[i], width)
        up = time_to_edge(bodies.y[i], bodies.vy[i], height)
        bodies.born[i], bodies.ends[i], bodies.taker[i] = born, NEVER, NOBODY
        bodies.wraps[i] = across if across < up else up
        bodies.shift_x[i] = (-width if bodies.vx[i] > 0.0 else width) if across < up else 0.0
        bodies.shift_y[i] = 0.0 if across < up else (-height if bodies.vy[i] > 0.0 else height)


def seek(mind: Mind, world: World, k: int) -> None:
    shots = mind.shots
    shots.hits_at[k], victim = first_hit(mind.bodies, world, shots.x[k], shots.y[k], shots.vx[k], shots.vy[k], False)
    shots.victim[k] = float(victim)


def first_hit(
    bodies: Bodies, world: World, x: float, y: float, vx: float, vy: float, overtaking: bool
) -> tuple[float, int]:
    """When a bullet first hits a body, and which, or -1. Only an overtaking one may hit what another has claimed."""
    for i in range(bodies.count):
        # The bullet's line passes near the body, on this side of the map or after it wraps.
        dx, dy, dvx, dvy = bodies.x[i] - x, bodies.y[i] - y, bodies.vx[i] - vx, bodies.vy[i] - vy
        miss = dx * dvy - dy * dvx
        wrapped_miss = miss + bodies.shift_x[i] * dvy - bodies.shift_y[i] * dvx
        reach = bodies.size[i] * RADIUS_PER_SIZE + 0.5 * BULLET_LENGTH
        miss = wrapped_miss if abs(wrapped_miss) < abs(miss) else miss
        bodies.scratch[i] = miss * miss - reach * reach * (dvx * dvx + dvy * dvy)
    leaves = lesser(time_to_edge(x, vx, world.width), time_to_edge(y, vy, world.height))
    soonest, victim = frame_end(leaves + TAIL_LAG, world.dt), -1
    for i in range(bodies.count):
        if bodies.scratch[i] <= 0.0 and (overtaking or bodies.taker[i] == NOBODY):
            moment = hit_time(bodies, i, world.dt, x, y, vx, vy, soonest)
            if moment < soonest and moment < bodies.ends[i]:
                soonest, victim = moment, i
    return (soonest if victim >= 0 else NEVER), victim


def hit_time(bodies: Bodies, i: int, dt: float, x: float, y: float, vx: float, vy: float, before: float) -> float:
    dx, dy, dvx, dvy = bodies.x[i] - x, bodies.y[i] - y, bodies.vx[i] - vx, bodies.vy[i] - vy
    radius = bodies.size[i] * RADIUS_PER_SIZE
    # The game tests a whole frame against where the asteroid stands at its end, so a wrap counts from its start.
    wraps = frame_end(bodies.wraps[i], dt) - dt if bodies.wraps[i] < before + dt else NEVER
    start, end = bodies.born[i], wraps
    for _ in range(2):
        head_enters, head_leaves = contact(dx, dy, dvx, dvy, radius)
        tail_enters, tail_leaves = contact(dx + vx * TAIL_LAG, dy + vy * TAIL_LAG, dvx, dvy, radius)
        moment = greater(lesser(head_enters, tail_enters), start)
        if moment <= greater(head_leaves, tail_leaves) and moment < end:
            return moment
        if wraps == NEVER:
            break
        dx, dy, start, end = dx + bodies.shift_x[i], dy + bodies.shift_y[i], greater(start, wraps), NEVER
    return NEVER


def frame_end(moment: float, dt: float) -> float:
    """The end of the frame that holds this moment."""
    return (math.floor(greater(moment, 0.0) / dt + 1e-6) + 1) * dt


def resolve_next(mind: Mind, world: World) -> bool:
    """Play out the next hit or blast, if there is one."""
    shots, mines, bodies = mind.shots, world.mines, mind.bodies
    soonest, shot, mine = NEVER, -1, -1
    for k in range(shots.count):
        if shots.hits_at[k] < soonest:
            soonest, shot = shots.hits_at[k], k
    for m in range(mines.count):
        if mines.fuse[m] < soonest and mind.memory.blown[m] == 0.0:
            soonest, mine = mines.fuse[m], m
    first_new = bodies.count
    if mine >= 0:
        mind.memory.blown[mine] = 1.0
        taker = OWN_MINE if laid_it(mind, world, mine) else RIVAL
        blow_up(bodies, world, mines.x[mine], mines.y[mine], soonest, taker)
    elif shot >= 0:
        shots.hits_at[shot] = NEVER
        shoot(bodies, world, int(shots.victim[shot]), soonest, shots.vx[shot], shots.vy[shot], shots.taker[shot])
        shots.victim[shot] = -2.0  # Spent.
    else:
        return False
    for k in range(shots.count):
        victim = int(shots.victim[k])
        if victim >= 0 and bodies.taker[victim] != NOBODY:
            seek(mind, world, k)
        elif victim >= -1 and shots.hits_at[k] > soonest and first_new < bodies.count:
            seek_fragments(mind, world, k, first_new)
    return True


def seek_fragments(mind: Mind, world: World, k: int, first: int) -> None:
    shots, bodies = mind.shots, mind.bodies
    x, y, vx, vy = shots.x[k], shots.y[k], shots.vx[k], shots.vy[k]
    leaves = lesser(time_to_edge(x, vx, world.width), time_to_edge(y, vy, world.height)) + TAIL_LAG
    for i in range(first, bodies.count):
        before = lesser(shots.hits_at[k], leaves)
        moment = hit_time(bodies, i, world.dt, x, y, vx, vy, before)
        if moment < before:
            shots.hits_at[k], shots.victim[k] = moment, float(i)


def shoot(bodies: Bodies, world: World, i: int, moment: float, vx: float, vy: float, taker: float) -> None:
    bodies.ends[i], bodies.taker[i] = moment, taker
    if bodies.size[i] > 1.0:
        new_vx = after_impact(bodies.size[i], bodies.vx[i], BULLET_MASS, vx)
        new_vy = after_impact(bodies.size[i], bodies.vy[i], BULLET_MASS, vy)
        add_fragments(bodies, world, i, frame_end(moment, world.dt), new_vx, new_vy)


def blow_up(bodies: Bodies, world: World, x: float, y: float, moment: float, taker: float) -> None:
    for i in range(bodies.count):
        if bodies.taker[i] != NOBODY or bodies.born[i] > moment:
            continue
        body_x, body_y = position_at(bodies, i, moment)
        dx, dy, reach = body_x - x, body_y - y, BLAST_RADIUS + bodies.size[i] * RADIUS_PER_SIZE
        if dx * dx + dy * dy <= reach * reach:
            bodies.ends[i], bodies.taker[i] = moment, taker
            if bodies.size[i] > 1.0:
                distance = math.sqrt(dx * dx + dy * dy) + 1e-9
                kick = blast_kick(bodies.size[i], distance) / distance
                add_fragments(bodies, world, i, moment, bodies.vx[i] + kick * dx, bodies.vy[i] + kick * dy)


def position_at(bodies: Bodies, i: int, moment: float) -> tuple[float, float]:
    wrapped = 1.0 if moment > bodies.wraps[i] else 0.0
    return (
        bodies.x[i] + bodies.vx[i] * moment + bodies.shift_x[i] * wrapped,
        bodies.y[i] + bodies.vy[i] * moment + bodies.shift_y[i] * wrapped,
    )


def add_fragments(bodies: Bodies, world: World, parent: int, born: float, vx: float, vy: float) -> None:
    x, y = position_at(bodies, parent, born)
    first = bodies.count
    for n in range(3):
        cos, sin = (1.0 if n == 1 else SPLIT_COS), (1 - n) * SPLIT_SIN
        i = first + n
        bodies.vx[i], bodies.vy[i] = vx * cos - vy * sin, vx * sin + vy * cos
        bodies.x[i], bodies.y[i] = x - bodies.vx[i] * born, y - bodies.vy[i] * born
        bodies.size[i] = bodies.size[parent] - 1.0
    bodies.count += 3
    begin_lives(bodies, world, first, born)


def fired_it(mind: Mind, vx: float, vy: float) -> bool:
    memory = mind.memory
    for age in range(min(memory.shots, OWN_SHOTS_KEPT)):
        k = (memory.shots - 1 - age) % OWN_SHOTS_KEPT
        if abs(memory.shot_vx[k] - vx) + abs(memory.shot_vy[k] - vy) < 1e-6:
            return True
    return False


def laid_it(mind: Mind, world: World, m: int) -> bool:
    memory, mines = mind.memory, world.mines
    for k in range(min(memory.mines, OWN_MINES_KEPT)):
        same_time = abs(memory.mine_due[k] - world.time - mines.fuse[m]) < 0.5 * world.dt
        if same_time and abs(memory.mine_x[k] - mines.x[m]) + abs(memory.mine_y[k] - mines.y[m]) < 40.0:
            return True
    return False
