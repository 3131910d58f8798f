"""Bullets and mines: launching them, and what they hit."""

import math

from kessler_agent.game.geometry import BLOCK, clamp, first_bits, greater
from kessler_agent.game.world import (
    BLAST_RADIUS,
    BULLET_LENGTH,
    BULLET_MASS,
    BULLET_SPEED,
    FUSE_TIME,
    MINE_RELOAD_TIME,
    NEVER,
    RADIUS_PER_SIZE,
    RELOAD_TIME,
    SHIP_RADIUS,
    UNLIMITED,
    World,
)
from kessler_agent.intrinsics import lowest_bit, padded
from kessler_tuner.tasks.kessler.sim.crashes import exposed, lose_life
from kessler_tuner.tasks.kessler.sim.state import INSTANT, Craft, Game
from kessler_tuner.tasks.kessler.sim.wreckage import break_by_blast, break_by_impact, clear_wreckage

SPENT, UNKNOWN = -2.0, -3.0  # As a bullet's victim.


def use_weapons(game: Game, craft: Craft, owner: int) -> None:
    ship, bullets, mines = craft.ship, game.world.bullets, game.world.mines
    details, dt = game.bullet_details, game.world.dt
    if craft.action.fire and ship.reload == 0.0 and ship.bullets != 0:
        ship.immunity, ship.reload = 0.0, RELOAD_TIME
        ship.bullets -= ship.bullets != UNLIMITED
        craft.tally.shots += 1
        k, cos, sin = bullets.count, ship.facing_x, ship.facing_y
        bullets.x[k], bullets.y[k] = ship.x + SHIP_RADIUS * cos, ship.y + SHIP_RADIUS * sin
        bullets.vx[k], bullets.vy[k] = BULLET_SPEED * cos, BULLET_SPEED * sin
        details.tail_x[k], details.tail_y[k], details.owner[k] = -BULLET_LENGTH * cos, -BULLET_LENGTH * sin, owner
        bullets.count += 1
    if craft.action.mine and ship.mine_reload == 0.0 and ship.mines != 0:
        ship.immunity, ship.mine_reload = 0.0, MINE_RELOAD_TIME
        ship.mines -= ship.mines != UNLIMITED
        craft.tally.mines_laid += 1
        k = mines.count
        mines.x[k], mines.y[k], mines.fuse[k], game.mine_owner[k] = ship.x, ship.y, FUSE_TIME, owner
        mines.count += 1
    was_immune = ship.immunity != 0.0
    ship.immunity = count_down(ship.immunity, dt)
    ship.reload = count_down(ship.reload, dt)
    ship.mine_reload = count_down(ship.mine_reload, dt)
    craft.just_exposed = was_immune and ship.immunity == 0.0


def count_down(timer: float, dt: float) -> float:
    return timer - dt if timer - dt > INSTANT else 0.0


def resolve_bullets(game: Game) -> None:
    """Hits count in the order of time, and on a tie in the order of the bullets and then of the asteroids."""
    world, bullets, details = game.world, game.world.bullets, game.bullet_details
    for k in range(bullets.count):
        details.victim[k] = UNKNOWN
    while True:
        soonest, first = NEVER, -1
        for k in range(bullets.count):
            if details.victim[k] == UNKNOWN:
                find_victim(game, k)
            if details.hits_at[k] < soonest:
                soonest, first = details.hits_at[k], k
        if first < 0:
            break
        victim = int(details.victim[first])
        if game.wreckage.struck[victim] != 0.0:
            details.victim[first] = UNKNOWN
            continue
        tally = game.crafts[int(details.owner[first])].tally
        tally.hits += 1
        tally.bullets_hit += 1
        break_by_impact(game, victim, BULLET_MASS, bullets.vx[first], bullets.vy[first])
        details.hits_at[first], details.victim[first] = NEVER, SPENT
    for k in range(bullets.count - 1, -1, -1):
        x, y = bullets.x[k], bullets.y[k]
        in_play = on_map(world, x, y) or on_map(world, x + details.tail_x[k], y + details.tail_y[k])
        if details.victim[k] == SPENT or not in_play:
            last = bullets.count = bullets.count - 1
            bullets.x[k], bullets.y[k] = bullets.x[last], bullets.y[last]
            bullets.vx[k], bullets.vy[k], details.owner[k] = bullets.vx[last], bullets.vy[last], details.owner[last]
            details.tail_x[k], details.tail_y[k] = details.tail_x[last], details.tail_y[last]
    if game.wreckage.count > 0:
        clear_wreckage(game)


def on_map(world: World, x: float, y: float) -> bool:
    return 0.0 <= x <= world.width and 0.0 <= y <= world.height


def find_victim(game: Game, k: int) -> None:
    asteroids, bullets, details, dt = game.world.asteroids, game.world.bullets, game.bullet_details, game.world.dt
    x, y, vx, vy = bullets.x[k], bullets.y[k], bullets.vx[k], bullets.vy[k]
    details.hits_at[k], details.victim[k] = NEVER, -1.0
    # The broad phase: a box round all that the bullet swept, grown by each asteroid's radius and movement.
    half_x, half_y = 0.5 * (details.tail_x[k] - vx * dt), 0.5 * (details.tail_y[k] - vy * dt)
    middle_x, middle_y, half_x, half_y = x + half_x, y + half_y, abs(half_x) + 0.01, abs(half_y) + 0.01
    reach = game.wreckage.reach
    for first in range(0, asteroids.count, BLOCK):
        count, marks = min(BLOCK, asteroids.count - first), 0
        for n in range(padded(count)):
            i = first + n
            across, up = abs(asteroids.x[i] - middle_x) - half_x, abs(asteroids.y[i] - middle_y) - half_y
            if greater(across, up) <= reach[i]:
                marks |= 1 << n
        marks = first_bits(marks, count)
        while marks:
            try_victim(game, k, first + lowest_bit(marks))
            marks &= marks - 1


def try_victim(game: Game, k: int, i: int) -> None:
    asteroids, bullets, details, dt = game.world.asteroids, game.world.bullets, game.bullet_details, game.world.dt
    x, y, centre_x, centre_y = bullets.x[k], bullets.y[k], asteroids.x[i], asteroids.y[i]
    head, tail = (x - centre_x, y - centre_y), (x + details.tail_x[k] - centre_x, y + details.tail_y[k] - centre_y)
    dvx, dvy, radius = (
        bullets.vx[k] - asteroids.vx[i],
        bullets.vy[k] - asteroids.vy[i],
        asteroids.size[i] * RADIUS_PER_SIZE,
    )
    if game.wreckage.struck[i] == 0.0 and swept_over(head, tail, dvx * dt, dvy * dt, radius):
        moment = max(-dt, touch_time(head, tail, dvx, dvy, radius))
        if moment < details.hits_at[k]:
            details.hits_at[k], details.victim[k] = moment, i


def swept_over(head: tuple[float, float], tail: tuple[float, float], dx: float, dy: float, radius: float) -> bool:
    """Whether a side of the parallelogram that the bullet swept, by (dx, dy), touches a circle at the origin."""
    old_head, old_tail = (head[0] - dx, head[1] - dy), (tail[0] - dx, tail[1] - dy)
    return (
        touches(head, old_head, radius)
        or touches(tail, old_tail, radius)
        or touches(head, tail, radius)
        or touches(old_head, old_tail, radius)
    )


def touches(start: tuple[float, float], end: tuple[float, float], radius: float) -> bool:
    dx, dy = end[0] - start[0], end[1] - start[1]
    squared = dx * dx + dy * dy
    along = clamp(-(start[0] * dx + start[1] * dy) / squared, 0.0, 1.0) if squared >= INSTANT else 0.0
    x, y = start[0] + along * dx, start[1] + along * dy
    return x * x + y * y <= radius * radius


def touch_time(head: tuple[float, float], tail: tuple[float, float], vx: float, vy: float, radius: float) -> float:
    """When the bullet first touches the circle, with an end or with its side. The game needs an end to cross it."""
    moment = min(entry_time(head[0], head[1], vx, vy, radius), entry_time(tail[0], tail[1], vx, vy, radius))
    dx, dy = tail[0] - head[0], tail[1] - head[1]
    length = math.sqrt(dx * dx + dy * dy)
    sideways = dy / length * vx - dx / length * vy
    if moment == NEVER or sideways == 0.0:
        return moment
    side_moment = (head[1] * (dx / length) - head[0] * (dy / length)) / sideways - radius / abs(sideways)
    along = -((head[0] + vx * side_moment) * dx + (head[1] + vy * side_moment) * dy) / (length * length)
    return side_moment if 0.0 <= along <= 1.0 else moment


def entry_time(x: float, y: float, vx: float, vy: float, radius: float) -> float:
    a, b, c = vx * vx + vy * vy, 2.0 * (vx * x + vy * y), x * x + y * y - radius * radius
    discriminant = b * b - 4.0 * a * c
    if discriminant < 0.0 or a == 0.0:
        return NEVER
    q = -0.5 * (b + math.copysign(math.sqrt(discriminant), b))
    return min(-b / a, 0.0) if c == 0.0 else min(q / a, c / q)


def resolve_mines(game: Game) -> None:
    asteroids, mines = game.world.asteroids, game.world.mines
    due = 0
    for m in range(mines.count):
        due += mines.fuse[m] <= INSTANT
    if due == 0:
        return
    for i in range(asteroids.count):
        m = nearest_blast(game.world, asteroids.x[i], asteroids.y[i], asteroids.size[i] * RADIUS_PER_SIZE)
        if m >= 0:
            game.crafts[int(game.mine_owner[m])].tally.hits += 1
            break_by_blast(game, i, mines.x[m], mines.y[m])
    for n in range(game.ships):
        craft = game.crafts[n]
        m = nearest_blast(game.world, craft.ship.x, craft.ship.y, SHIP_RADIUS)
        if m >= 0 and exposed(craft):
            craft.tally.deaths_by_own_mine += game.mine_owner[m] == n
            craft.tally.deaths_by_rival_mine += game.mine_owner[m] != n
            lose_life(craft)
    clear_wreckage(game)
    m = 0
    while m < mines.count:
        if mines.fuse[m] > INSTANT:
            m += 1
            continue
        last = mines.count = mines.count - 1
        mines.x[m], mines.y[m], mines.fuse[m] = mines.x[last], mines.y[last], mines.fuse[last]
        game.mine_owner[m] = game.mine_owner[last]


def nearest_blast(world: World, x: float, y: float, radius: float) -> int:
    """The nearest exploding mine that reaches a circle, or -1."""
    mines, reach, nearest, least = world.mines, BLAST_RADIUS + radius, -1, math.inf
    for m in range(mines.count):
        dx, dy = x - mines.x[m], y - mines.y[m]
        squared = dx * dx + dy * dy
        if mines.fuse[m] <= INSTANT and squared <= reach * reach and squared < least:
            nearest, least = m, squared
    return nearest
