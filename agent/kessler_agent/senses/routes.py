"""Short routes that the ship could fly, each ending at rest, and how long each keeps it from harm.

Positions here are measured from the ship.
"""

import math
from typing import Annotated

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import clamp, first_contact, greater, lesser, nearest_offset, wrap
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
    Asteroids,
    PerAsteroid,
    Ship,
    World,
)
from kessler_agent.senses.forecast import Forecast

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


class Route:
    """Turn as fast as the ship can. Meanwhile brake for `wait`, thrust for `burn`, and then brake to a stop."""

    turn: float  # ° anticlockwise
    way: float  # 1 for forwards, and -1 for backwards.
    wait: float  # s
    burn: float  # s
    room: float  # s until it comes to harm, up to FORESIGHT; negative until that is known.


class Hazards:
    """The asteroids and fragments that the ship could meet, and last the rival, each with the box that it sweeps."""

    count: int
    x: PerAsteroid
    y: PerAsteroid
    vx: PerAsteroid
    vy: PerAsteroid
    reach: PerAsteroid
    born: PerAsteroid
    ends: PerAsteroid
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
    # The best site for a mine.
    site_gain: float  # Negative until it is known.
    site_x: float
    site_y: float
    # The route that was last traced, at each step.
    steps: int
    x: Annotated[Floats, MOST_STEPS + 1]
    y: Annotated[Floats, MOST_STEPS + 1]
    hazards: Hazards
    # Working space, for weighing mine sites.
    unclaimed: Asteroids
    splits: float  # That the ship can afford for a new mine.


def set_route(route: Route, turn: float, way: float, wait: float, burn: float) -> None:
    route.turn, route.way, route.wait, route.burn = turn, way, wait, burn


def copy_route(source: Route, destination: Route) -> None:
    set_route(destination, source.turn, source.way, source.wait, source.burn)
    destination.room = source.room


def find_hazards(routes: Routes, world: World, ship: Ship, rival: Ship, forecast: Forecast, clearance: float) -> None:
    hazards, width, height, middle = routes.hazards, world.width, world.height, 0.4 * FORESIGHT
    hazards.count, routes.has_rival, routes.hunted, routes.forecast = 0, rival.lives > 0, False, forecast
    for i in range(forecast.count):
        vx, vy, born, ends = forecast.vx[i], forecast.vy[i], forecast.born[i], forecast.ends[i] + world.dt
        # Of its images across the edges, take the one that will be nearest in the middle of a route.
        x = nearest_offset(forecast.x[i] + vx * middle - ship.x, width) - vx * middle
        y = nearest_offset(forecast.y[i] + vy * middle - ship.y, height) - vy * middle
        reach, ends = SHIP_RADIUS + clearance + RADIUS_PER_SIZE * forecast.size[i], lesser(ends, FORESIGHT)
        if first_contact(x, y, vx, vy, reach + MAX_SPEED, born, ends) < FORESIGHT:
            add_hazard(hazards, x, y, vx, vy, reach, born, ends)
    if routes.has_rival:
        x, y = nearest_offset(rival.x - ship.x, width), nearest_offset(rival.y - ship.y, height)
        add_hazard(hazards, x, y, rival.vx, rival.vy, 2.0 * SHIP_RADIUS + RIVAL_CLEARANCE, 0.0, FORESIGHT)
        closing, away = -(x * rival.vx + y * rival.vy), math.sqrt(x * x + y * y)
        routes.hunted = rival.lives >= ship.lives and closing > away * greater(
            HUNTING_SPEED, HEAD_ON * abs(rival.speed)
        )
    routes.to_rival.room = routes.to_site.room = routes.site_gain = -1.0


def add_hazard(
    hazards: Hazards, x: float, y: float, vx: float, vy: float, reach: float, born: float, ends: float
) -> None:
    n = hazards.count
    hazards.x[n], hazards.y[n], hazards.vx[n], hazards.vy[n] = x, y, vx, vy
    hazards.reach[n], hazards.born[n], hazards.ends[n] = reach, born, ends
    x0, x1, y0, y1 = x + vx * born, x + vx * ends, y + vy * born, y + vy * ends
    hazards.left[n], hazards.right[n] = lesser(x0, x1) - reach, greater(x0, x1) + reach
    hazards.bottom[n], hazards.top[n] = lesser(y0, y1) - reach, greater(y0, y1) + reach
    hazards.count = n + 1


@service
def trace_route(routes: Routes, route: Route, ship: Ship) -> None:
    turn, way, wait, burn = route.turn, route.way, route.wait, route.burn
    x, y, speed, heading, k, half = 0.0, 0.0, ship.speed, ship.heading, 0, 0.5 * ROUTE_STEP
    routes.x[0], routes.y[0] = x, y
    while k < MOST_STEPS and (burn > half or abs(speed) > 1.0):
        if wait < half < burn:
            push = way * MAX_THRUST
            after = clamp(speed + ROUTE_STEP * (push - math.copysign(DRAG, speed + half * push)), -MAX_SPEED, MAX_SPEED)
            burn -= ROUTE_STEP
        else:
            after = speed - clamp(speed, -STEP_BRAKING, STEP_BRAKING)
            wait -= ROUTE_STEP
        swing = clamp(turn, -STEP_TURN, STEP_TURN)
        course, run = math.radians(heading + 0.5 * swing), half * (speed + after)
        x, y, k = x + run * math.cos(course), y + run * math.sin(course), k + 1
        speed, heading, turn = after, heading + swing, turn - swing
        routes.x[k], routes.y[k] = x, y
    routes.steps = k


def time_to_capture(routes: Routes) -> float:
    """A pursuer will not keep its course. It can be anywhere that top speed takes it."""
    hazards, rival, gap = routes.hazards, routes.hazards.count - 1, 0.0
    for k in range(routes.steps + 1):
        dx, dy = routes.x[k] - hazards.x[rival], routes.y[k] - hazards.y[rival]
        gap = math.sqrt(dx * dx + dy * dy) - hazards.reach[rival]
        if gap <= MAX_SPEED * ROUTE_STEP * k:
            break
    return gap / MAX_SPEED


@service
def time_to_crash(routes: Routes, start: float, ramming: bool) -> float:
    """On the route that was last traced, from `start` on."""
    hazards, xs, ys, steps = routes.hazards, routes.x, routes.y, routes.steps
    left, right, bottom, top = 0.0, 0.0, 0.0, 0.0
    soonest = clamp(time_to_capture(routes), start, FORESIGHT) if routes.hunted and not ramming else FORESIGHT
    for k in range(1, steps + 1):
        x, y = xs[k], ys[k]
        left, right = x if x < left else left, x if x > right else right
        bottom, top = y if y < bottom else bottom, y if y > top else top
    lefts, rights, bottoms, tops = hazards.left, hazards.right, hazards.bottom, hazards.top
    for i in range(hazards.count - int(ramming and routes.has_rival)):
        if lefts[i] > right or rights[i] < left or bottoms[i] > top or tops[i] < bottom:
            continue
        x, y, vx, vy, reach = hazards.x[i], hazards.y[i], hazards.vx[i], hazards.vy[i], hazards.reach[i]
        first, last = greater(start, hazards.born[i]), lesser(soonest, hazards.ends[i])
        closing = (MAX_SPEED + abs(vx) + abs(vy)) * ROUTE_STEP  # The most that a gap can shrink in a step.
        k = min(int(first / ROUTE_STEP), steps)
        while k <= steps and k * ROUTE_STEP < last:
            now, until, own_vx, own_vy = k * ROUTE_STEP, last, 0.0, 0.0
            dx, dy = x + vx * now - xs[k], y + vy * now - ys[k]
            if k < steps:
                free = int((math.sqrt(dx * dx + dy * dy) - reach) / closing)
                if free > 0:
                    k = min(k + free, steps)
                    continue
                own_vx, own_vy = (xs[k + 1] - xs[k]) / ROUTE_STEP, (ys[k + 1] - ys[k]) / ROUTE_STEP
                until = lesser(last, now + ROUTE_STEP)
            moment = now + first_contact(
                dx, dy, vx - own_vx, vy - own_vy, reach, greater(first - now, 0.0), until - now
            )
            if moment < soonest:
                soonest = moment
                break
            k += 1
    return soonest


def blast_distance(routes: Routes, world: World, ship: Ship, x: float, y: float, fuse: float) -> float:
    """How far that route is from a mine when it blows up, in safe radii. A blast does not cross the map's edges."""
    k = min(int(greater(fuse, 0.0) / ROUTE_STEP), routes.steps)
    later, part = min(k + 1, routes.steps), fuse / ROUTE_STEP - k
    dx = wrap(ship.x + routes.x[k] + (routes.x[later] - routes.x[k]) * part, world.width) - x
    dy = wrap(ship.y + routes.y[k] + (routes.y[later] - routes.y[k]) * part, world.height) - y
    return math.sqrt(dx * dx + dy * dy) / SAFE_RADIUS


@service
def siege_at_end(routes: Routes, world: World, ship: Ship) -> float:
    """The shots that it takes to hold the place where that route ends, over those that there is time for.

    Most fragments of a large asteroid fly wide, so it takes about the square of its size. What comes from only a few
    sides can be dodged, and counts for much less.
    """
    forecast, x, y = routes.forecast, ship.x + routes.x[routes.steps], ship.y + routes.y[routes.steps]
    width, height, load, octants = world.width, world.height, 0.0, 0
    for i in range(forecast.count):
        dx, dy = nearest_offset(forecast.x[i] - x, width), nearest_offset(forecast.y[i] - y, height)
        vx, vy = forecast.vx[i], forecast.vy[i]
        closing, squared, miss = -(dx * vx + dy * vy), vx * vx + vy * vy, dx * vy - dy * vx
        if 0.0 < closing < SIEGE_FORESIGHT * squared and miss * miss < SIEGE_RADIUS * SIEGE_RADIUS * squared:
            moment, size = closing / squared, forecast.size[i]
            if moment < forecast.ends[i]:
                nearness = 1.0 - miss * miss / (SIEGE_RADIUS * SIEGE_RADIUS * squared)
                load += nearness * size * size * RELOAD_TIME / greater(moment, SHORTEST_SIEGE)
                octants |= 1 << (int(vx > 0.0) + 2 * int(vy > 0.0) + 4 * int(abs(vx) > abs(vy)))
    sides = 0.0
    for n in range(8):
        sides += ((octants >> n) & 1) / 8.0
    return load * sides * sides * sides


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
    routes.crash_in, routes.blast_in = time_to_crash(routes, 0.0, routes.ramming), NEVER
    routes.siege, routes.escape.room = siege_at_end(routes, world, ship), -1.0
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
    trace_route(routes, route, ship)
    room = room_from_blasts(routes, world, ship, immunity)
    if room > wanted:  # Immunity shields the ship on its way. Once there it will want to fire, which ends it.
        start = greater(lesser(immunity, routes.steps * ROUTE_STEP), world.dt)
        room = lesser(room, time_to_crash(routes, start, ramming))
    if room > greater(wanted, BESIEGED_ROOM) and routes.siege > 1.0:
        room = lesser(room, room_under(siege_at_end(routes, world, ship)))
    route.room = room
    return room
