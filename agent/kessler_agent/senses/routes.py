"""Short routes that the ship could fly, each ending at rest, and how long each keeps it from harm.

Positions here are measured from the ship.
"""

import math
from typing import Annotated

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import (
    BLOCK,
    FIXED_POINT_STEP,
    TINY,
    clamp,
    first_bits,
    first_contact,
    greater,
    lesser,
    nearest_offset,
    on_course,
    to_fixed_point,
    wrap,
)
from kessler_agent.game.state import Link, service
from kessler_agent.game.world import (
    BLAST_RADIUS,
    DRAG,
    MAX_SPEED,
    MAX_THRUST,
    MAX_TURN_RATE,
    NEVER,
    RADIUS_PER_SIZE,
    RELOAD_TIME,
    SHIP_RADIUS,
    PerAsteroid,
    Ship,
    World,
)
from kessler_agent.intrinsics import count_bits, lowest_bit, padded
from kessler_agent.senses.forecast import SOON, Forecast
from kessler_agent.senses.harvests import Unclaimed

FORESIGHT = 1.5  # s for which a route is checked. One that is safe for so long counts as safe.
ROUTE_STEP = 0.1  # s
STEP_TURN = MAX_TURN_RATE * ROUTE_STEP  # °
STEP_BRAKING = (MAX_THRUST + DRAG) * ROUTE_STEP  # px/s
MOST_STEPS = 40
RIVAL_CLEARANCE = 10.0  # px kept from the rival, which may change its course
HUNTING_SPEED = 60.0  # px/s at which a rival must close on the ship to count as a pursuer,
HEAD_ON = 0.7  # and the least share of its speed that this must be.
SAFE_RADIUS = BLAST_RADIUS + SHIP_RADIUS + 8.0  # px from a mine
HEEDED_FUSE = 1.9  # s. A blast that is further off can be left to a later route.
BLAST_URGENCY = 0.6  # A blast cannot be shot, so it counts as this much sooner than it is.
SIEGE_FORESIGHT = 7.0  # s
SIEGE_RADIUS = 150.0  # px within which an asteroid must pass
SHORTEST_SIEGE = 3.0  # s. What comes sooner is a matter of dodging.
SIEGE_COST = 0.4  # s of room that a place loses for each time over that the gun would be swamped there,
BESIEGED_ROOM = 1.0  # down to this.

PerStep = Annotated[Floats, MOST_STEPS + 1]


class Route:
    """Turn as fast as the ship can. Meanwhile brake for `wait`, thrust for `burn`, and then brake to a stop."""

    turn: float  # ° anticlockwise
    way: float  # 1 for forwards, and -1 for backwards.
    wait: float  # s
    burn: float  # s
    room: float  # s until it comes to harm, up to FORESIGHT; negative until that is known.
    crash: float  # s until a crash that was found on it; FORESIGHT if none was


class Hazards:
    """The rival, and then the asteroids and fragments that the ship could meet, each with the box that it sweeps."""

    count: int
    x: PerAsteroid
    y: PerAsteroid
    vx: PerAsteroid
    vy: PerAsteroid
    reach: PerAsteroid
    start: PerAsteroid  # s from now, before which no route can meet it
    end: PerAsteroid
    left: PerAsteroid
    right: PerAsteroid
    bottom: PerAsteroid
    top: PerAsteroid


class Routes:
    """What is known of the routes from here. All but `stop` are worked out when they are first asked for."""

    PUBLIC = ("crash_in", "blast_in", "siege")

    forecast: Link[Forecast]
    aim: float  # ° of the turn to the target
    has_rival: bool  # Among the hazards.
    hunted: bool  # The rival is flying at the ship, and can afford to hit it.
    # The policy says what it is doing.
    ramming: bool
    fleeing: bool
    flown: Route
    trial: Route
    stop: Route
    escape: Route
    to_rival: Route
    to_site: Route
    # If the ship stops, and is not immune.
    crash_in: float  # s
    blast_in: float  # s
    siege: float
    # This site for a mine, and the best.
    harvest: float  # Negative until it is known.
    site_gain: float  # Negative until it is known.
    site_x: float
    site_y: float
    # The route that was last traced, at each step.
    steps: int
    x: PerStep
    y: PerStep
    vx: PerStep  # On the way to the next.
    vy: PerStep
    hazards: Hazards
    radius: float  # px from the ship, within which they are all listed
    hull: float  # px, with the clearance
    last_hit: int  # The hazard that ended the last route of a search, and may well end the next; or -1.
    # Working space, for weighing mine sites.
    unclaimed: Unclaimed


def set_route(route: Route, turn: float, way: float, wait: float, burn: float) -> None:
    route.turn, route.way, route.wait, route.burn = turn, way, wait, burn


def copy_route(source: Route, destination: Route) -> None:
    set_route(destination, source.turn, source.way, source.wait, source.burn)
    destination.room = source.room


def stopping_distance(speed: float) -> float:
    """The most that braking can take."""
    return 0.5 * speed * ROUTE_STEP * (1.0 + speed / STEP_BRAKING)


def begin_routes(routes: Routes, world: World, ship: Ship, rival: Ship, forecast: Forecast, clearance: float) -> None:
    routes.hazards.count, routes.has_rival, routes.hunted = 0, rival.lives > 0, False
    routes.forecast, routes.hull = forecast, SHIP_RADIUS + clearance
    if routes.has_rival:
        x, y = nearest_offset(rival.x - ship.x, world.width), nearest_offset(rival.y - ship.y, world.height)
        add_hazard(routes.hazards, x, y, rival.vx, rival.vy, 2.0 * SHIP_RADIUS + RIVAL_CLEARANCE, 0.0, FORESIGHT)
        closing, away = -(x * rival.vx + y * rival.vy), math.sqrt(x * x + y * y)
        pursuit = away * greater(HUNTING_SPEED, HEAD_ON * abs(rival.speed))
        routes.hunted = rival.lives >= ship.lives and closing > pursuit
    find_hazards(routes, world, MAX_SPEED if routes.fleeing else stopping_distance(abs(ship.speed)))
    routes.to_rival.room = routes.to_site.room = routes.harvest = routes.site_gain = -1.0


@service
def find_hazards(routes: Routes, world: World, radius: float) -> None:
    """List the asteroids that the ship could meet within this `radius` of where it is."""
    forecast, hazards, hull, dt = routes.forecast, routes.hazards, routes.hull, world.dt
    xs, ys, vxs, vys, sizes = forecast.offset_x, forecast.offset_y, forecast.vx, forecast.vy, forecast.size
    hazards.count, routes.radius, margin, rest = int(routes.has_rival), radius, hull + radius, FORESIGHT - SOON
    for first in range(0, forecast.count, BLOCK):
        count, marks = min(BLOCK, forecast.count - first), 0
        for k in range(padded(count)):
            i = first + k
            vx, reach = vxs[i], margin + RADIUS_PER_SIZE * sizes[i]
            if abs(xs[i] + vx * SOON) < reach + abs(vx) * rest:
                vy = vys[i]
                if abs(ys[i] + vy * SOON) < reach + abs(vy) * rest and on_course(xs[i], ys[i], vx, vy, reach):
                    marks |= 1 << k
        marks = first_bits(marks, count)
        while marks:
            i = first + lowest_bit(marks)
            marks &= marks - 1
            x, y, vx, vy, reach = xs[i], ys[i], vxs[i], vys[i], hull + RADIUS_PER_SIZE * sizes[i]
            away = math.sqrt(x * x + y * y) + TINY
            gap, closing = away - reach, MAX_SPEED - (x * vx + y * vy) / away  # If the ship flew straight at it.
            if gap <= 0.0 or gap < closing * FORESIGHT:
                start = greater(forecast.born[i], gap / closing if gap > 0.0 else 0.0)
                end = lesser(forecast.ends[i] + dt, FORESIGHT)
                if start < end:
                    add_hazard(hazards, x, y, vx, vy, reach, start, end)


def add_hazard(
    hazards: Hazards, x: float, y: float, vx: float, vy: float, reach: float, start: float, end: float
) -> None:
    n = hazards.count
    hazards.x[n], hazards.y[n], hazards.vx[n], hazards.vy[n] = x, y, vx, vy
    hazards.reach[n], hazards.start[n], hazards.end[n] = reach, start, end
    hazards.left[n] = x + vx * (start if vx > 0.0 else end) - reach
    hazards.right[n] = x + vx * (end if vx > 0.0 else start) + reach
    hazards.bottom[n] = y + vy * (start if vy > 0.0 else end) - reach
    hazards.top[n] = y + vy * (end if vy > 0.0 else start) + reach
    hazards.count = n + 1


@service
def trace_route(routes: Routes, route: Route, ship: Ship) -> None:
    turn, way, wait, burn = route.turn, route.way, route.wait, route.burn
    x, y, speed, k, half = 0.0, 0.0, ship.speed, 0, 0.5 * ROUTE_STEP
    cos, sin, last_swing = ship.facing_x, ship.facing_y, 0.0  # The course in the middle of a step.
    routes.x[0], routes.y[0] = x, y
    while k < MOST_STEPS and (burn > half or abs(speed) > 1.0):
        if wait < half < burn:
            push = way * MAX_THRUST
            after = clamp(speed + ROUTE_STEP * (push - math.copysign(DRAG, speed + half * push)), -MAX_SPEED, MAX_SPEED)
            burn -= ROUTE_STEP
        else:
            after = speed - clamp(speed, -STEP_BRAKING, STEP_BRAKING)
            wait -= ROUTE_STEP
        if turn != 0.0 or last_swing != 0.0:
            swing = clamp(turn, -STEP_TURN, STEP_TURN)
            cos, sin = rotate_slightly(cos, sin, math.radians(0.5 * (last_swing + swing)))
            last_swing, turn = swing, turn - swing
        vx, vy = 0.5 * (speed + after) * cos, 0.5 * (speed + after) * sin
        routes.vx[k], routes.vy[k] = vx, vy
        x, y, k = x + vx * ROUTE_STEP, y + vy * ROUTE_STEP, k + 1
        routes.x[k], routes.y[k], speed = x, y, after
    routes.steps = k


def rotate_slightly(x: float, y: float, angle: float) -> tuple[float, float]:
    """Turn a direction by up to a step's angle, for which a short series does as well as the sine and cosine."""
    squared = angle * angle
    cos, sin = 1.0 - squared * (0.5 - squared * (1 / 24)), angle * (1.0 - squared * (1 / 6 - squared * (1 / 120)))
    return x * cos - y * sin, x * sin + y * cos


def time_to_capture(routes: Routes) -> float:
    """A pursuer will not keep its course. It can be anywhere that top speed takes it."""
    hazards, gap = routes.hazards, 0.0
    for k in range(routes.steps + 1):
        dx, dy = routes.x[k] - hazards.x[0], routes.y[k] - hazards.y[0]
        gap = math.sqrt(dx * dx + dy * dy) - hazards.reach[0]
        if gap <= MAX_SPEED * ROUTE_STEP * k:
            break
    return gap / MAX_SPEED


@service
def time_to_crash(routes: Routes, start: float, ramming: bool, wanted: float) -> float:
    """On the route that was last traced, from `start` on. Any crash within the time that is `wanted` will do."""
    hazards, xs, ys = routes.hazards, routes.x, routes.y
    soonest = clamp(time_to_capture(routes), start, FORESIGHT) if routes.hunted and not ramming else FORESIGHT
    if routes.last_hit >= 0:
        soonest = time_to_meet(routes, routes.last_hit, start, soonest)
    if soonest <= greater(wanted, start):
        return soonest
    first_step = min(int(start * (1.0 / ROUTE_STEP) + TINY), routes.steps)
    left, right, bottom, top = xs[first_step], xs[first_step], ys[first_step], ys[first_step]
    for k in range(first_step + 1, min(int(soonest * (1.0 / ROUTE_STEP)) + 1, routes.steps) + 1):
        x, y = xs[k], ys[k]
        left, right = x if x < left else left, x if x > right else right
        bottom, top = y if y < bottom else bottom, y if y > top else top
    starts, lefts, rights, bottoms, tops = hazards.start, hazards.left, hazards.right, hazards.bottom, hazards.top
    for first in range(int(ramming and routes.has_rival), hazards.count, BLOCK):
        count, marks = min(BLOCK, hazards.count - first), 0
        for k in range(padded(count)):
            i = first + k
            if (
                starts[i] < soonest
                and lefts[i] <= right
                and rights[i] >= left
                and bottoms[i] <= top
                and tops[i] >= bottom
            ):
                marks |= 1 << k
        marks = first_bits(marks, count)
        while marks:
            i = first + lowest_bit(marks)
            marks &= marks - 1
            moment = time_to_meet(routes, i, start, soonest) if starts[i] < soonest else soonest
            if moment < soonest:
                soonest, routes.last_hit = moment, i
                if soonest <= greater(wanted, start):
                    return soonest
    return soonest


def time_to_meet(routes: Routes, i: int, start: float, end: float) -> float:
    """When that route first meets one hazard, from `start` on, or else `end`."""
    hazards, xs, ys, steps = routes.hazards, routes.x, routes.y, routes.steps
    x, y, vx, vy, reach = hazards.x[i], hazards.y[i], hazards.vx[i], hazards.vy[i], hazards.reach[i]
    first, last = greater(start, hazards.start[i]), lesser(end, hazards.end[i])
    first_step, far = int(first * (1.0 / ROUTE_STEP)), reach + (MAX_SPEED + abs(vx) + abs(vy)) * ROUTE_STEP
    count, marks = max(min(int(last * (1.0 / ROUTE_STEP)) + 1, steps) - first_step, 0), 0
    for n in range(padded(count)):
        k = first_step + n
        dx = x + vx * ROUTE_STEP * k - xs[k]
        if -far < dx < far:
            dy = y + vy * ROUTE_STEP * k - ys[k]
            if -far < dy < far:  # Half-way through the step, is it within reach and half a step's movement?
                half_x, half_y = 0.5 * ROUTE_STEP * (vx - routes.vx[k]), 0.5 * ROUTE_STEP * (vy - routes.vy[k])
                dx, dy, near = dx + half_x, dy + half_y, reach + abs(half_x) + abs(half_y)
                marks |= (dx * dx + dy * dy < near * near) << n
    marks = first_bits(marks, count)
    while marks:
        k = first_step + lowest_bit(marks)
        marks &= marks - 1
        now, own_vx, own_vy = k * ROUTE_STEP, routes.vx[k], routes.vy[k]
        dx, dy, until = x - xs[k] + own_vx * now, y - ys[k] + own_vy * now, lesser(last, now + ROUTE_STEP)
        moment = first_contact(dx, dy, vx - own_vx, vy - own_vy, reach, greater(first, now), until)
        if moment < end:
            return moment
    at_rest = greater(first, steps * ROUTE_STEP)
    return lesser(first_contact(x - xs[steps], y - ys[steps], vx, vy, reach, at_rest, last), end)


def blast_distance(routes: Routes, world: World, ship: Ship, x: float, y: float, fuse: float) -> float:
    """How far that route is from a mine when it blows up, in safe radii. A blast does not cross the map's edges."""
    k = min(int(greater(fuse, 0.0) / ROUTE_STEP), routes.steps)
    later, part = min(k + 1, routes.steps), fuse / ROUTE_STEP - k
    dx = wrap(ship.x + routes.x[k] + (routes.x[later] - routes.x[k]) * part, world.width) - x
    dy = wrap(ship.y + routes.y[k] + (routes.y[later] - routes.y[k]) * part, world.height) - y
    return math.sqrt(dx * dx + dy * dy) / SAFE_RADIUS


@service
def siege_at_end(routes: Routes, world: World, ship: Ship, enough: float) -> float:
    """The shots that it takes to hold the place where that route ends, over those that there is time for.

    Most fragments of a large asteroid fly wide, so it takes about the square of its size. What comes from only a few
    sides can be dodged, and counts for much less. The count may stop once it is more than `enough`.
    """
    forecast, x, y = routes.forecast, ship.x + routes.x[routes.steps], ship.y + routes.y[routes.steps]
    xs, ys, vxs, vys, ends, count = forecast.x, forecast.y, forecast.vx, forecast.vy, forecast.ends, forecast.count
    width, height, load, octants, siege = world.width, world.height, 0, 0, 0.0
    for first in range(0, count, BLOCK):
        for k in range(padded(min(BLOCK, count - first))):
            i = first + k
            dx, dy = nearest_offset(xs[i] - x, width), nearest_offset(ys[i] - y, height)
            vx, vy = vxs[i], vys[i]
            closing, squared, miss = -(dx * vx + dy * vy), vx * vx + vy * vy, dx * vy - dy * vx
            nearness = squared - miss * miss * (1.0 / (SIEGE_RADIUS * SIEGE_RADIUS))  # Times its speed squared.
            if nearness > 0.0 and 0.0 < closing < lesser(ends[i], SIEGE_FORESIGHT) * squared and i < count:
                shots = forecast.size[i] * forecast.size[i]
                load += to_fixed_point(nearness * shots * RELOAD_TIME / greater(closing, SHORTEST_SIEGE * squared))
                octants |= 1 << (int(vx > 0.0) + 2 * int(vy > 0.0) + 4 * int(abs(vx) > abs(vy)))
        sides = count_bits(octants) / 8.0
        siege = load * FIXED_POINT_STEP * sides * sides * sides
        if siege > enough:
            break
    return siege


def room_under(siege: float) -> float:
    return clamp(FORESIGHT - SIEGE_COST * (siege - 1.0), BESIEGED_ROOM, FORESIGHT)


def room_from_blasts(routes: Routes, world: World, ship: Ship, immunity: float) -> float:
    """If no route gets clear, the one that ends least deep in the blast is still the best."""
    mines, room = world.mines, FORESIGHT
    for m in range(mines.count):
        if immunity < mines.fuse[m] < HEEDED_FUSE:
            distance = blast_distance(routes, world, ship, mines.x[m], mines.y[m], mines.fuse[m])
            if distance < 1.0:
                room = lesser(room, BLAST_URGENCY * distance * lesser(mines.fuse[m], FORESIGHT))
    return room


@service
def check_stop(routes: Routes, world: World, ship: Ship) -> None:
    """What braking would bring. The other routes are measured against it."""
    stop, mines = routes.stop, world.mines
    set_route(stop, routes.aim, 0.0, 0.0, 0.0)
    trace_route(routes, stop, ship)
    routes.last_hit = -1
    routes.crash_in, routes.blast_in = time_to_crash(routes, 0.0, routes.ramming, -1.0), NEVER
    routes.siege, routes.escape.room = siege_at_end(routes, world, ship, NEVER), -1.0
    for m in range(mines.count):
        if blast_distance(routes, world, ship, mines.x[m], mines.y[m], mines.fuse[m]) < 1.0:
            routes.blast_in = lesser(routes.blast_in, mines.fuse[m])
    stop.room = lesser(room_from_blasts(routes, world, ship, ship.immunity), room_under(routes.siege))
    stop.room = lesser(stop.room, routes.crash_in)


@service
def check_route(
    routes: Routes, route: Route, world: World, ship: Ship, ramming: bool, immunity: float, wanted: float
) -> float:
    """Set its room, and return it. Room of less than what is `wanted` may be overstated."""
    if routes.radius < MAX_SPEED:
        find_hazards(routes, world, MAX_SPEED)
    trace_route(routes, route, ship)
    room, route.crash = room_from_blasts(routes, world, ship, immunity), FORESIGHT
    if room > wanted:  # Immunity shields the ship on its way. Once there it will want to fire, which ends it.
        start = greater(lesser(immunity, routes.steps * ROUTE_STEP), world.dt)
        route.crash = time_to_crash(routes, start, ramming, wanted)
        room = lesser(room, route.crash)
    if room > greater(wanted, BESIEGED_ROOM) and routes.siege > 1.0:
        enough = 1.0 + (FORESIGHT - greater(wanted, BESIEGED_ROOM)) / SIEGE_COST
        room = lesser(room, room_under(siege_at_end(routes, world, ship, enough)))
    route.room = room
    return room
