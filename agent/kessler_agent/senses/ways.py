"""The best route for each purpose: to escape, to leave a new mine, and to reach the rival or a mine site."""

import math

from kessler_agent.game.geometry import bearing, clamp, greater, lesser, nearest_offset
from kessler_agent.game.state import service
from kessler_agent.game.world import FUSE_TIME, MAX_SPEED, Ship, World
from kessler_agent.senses.routes import (
    FORESIGHT,
    ROUTE_STEP,
    STEP_BRAKING,
    STEP_TURN,
    Route,
    Routes,
    blast_distance,
    check_route,
    copy_route,
    set_route,
)
from kessler_agent.senses.sites import find_site

# Escapes fan out from the aim, nearest first. With forwards and backwards, they cover every direction.
ESCAPE_HEADINGS = 9
ESCAPE_SPACING = 22.5  # °
ESCAPE_BURNS = (0.3, 0.5, 0.8, 1.2)  # s
LONG_BURNS = 2  # The first that can leave a blast.
MOST_AIM = 25.0  # ° of the turn to the target that an escape makes for free
TURN_COST = 0.15 / 90.0  # s of room that a degree away from the aim is worth
BURN_COST = 0.12  # s of room that a second of thrust is worth
LEAST_GAIN = 0.02  # s

TRIP_HEADINGS = 5
TRIP_SPACING = 25.0  # °
TRIP_BURN = 0.5  # s
DETOUR_COST = 0.3 / 50.0  # s of room for a degree
REVERSING_ANGLE = 110.0  # ° beyond which the ship goes backwards
ON_THE_WAY = 35.0  # ° within which the ship keeps its aim as it travels
HOMING = 130.0  # px from the rival, within which it hardly does
UNDER_WAY = 40.0  # ° from its course at which it starts to thrust


def fan(n: int) -> float:
    """0, 1, -1, 2, -2 and so on."""
    return ((n + 1) // 2) * (1.0 if n % 2 else -1.0)


def may_escape(routes: Routes) -> bool:
    """Whether braking is unsafe enough for any route to do better."""
    return routes.stop.room + LEAST_GAIN < FORESIGHT


def find_escape(routes: Routes, world: World, ship: Ship) -> bool:
    """Whether some route is safer than braking. If so, `escape` is the best."""
    if routes.escape.room < 0.0:
        search_escapes(routes, world, ship, False)
    return routes.escape.room > routes.stop.room + LEAST_GAIN


@service
def search_escapes(routes: Routes, world: World, ship: Ship, mining: bool) -> float:
    """The room of the best escape. If `mining`, it must also leave the blast of a mine laid here, and is not kept."""
    trial, aim, best, room = routes.trial, clamp(routes.aim, -MOST_AIM, MOST_AIM), -1.0, 0.0
    immunity, routes.last_hit = 0.0 if mining else ship.immunity, -1
    if routes.fleeing and not mining:  # The fan is coarse, and may not find the present route's gap again.
        copy_route(routes.flown, routes.escape)
        room = check_route(routes, routes.escape, world, ship, routes.ramming, immunity, -1.0)
        best = room - TURN_COST * abs(routes.flown.turn - aim) - BURN_COST * routes.flown.burn
    onwards, other_hit = 1.0 if ship.speed > 0.0 else -1.0, routes.last_hit
    for n in range(ESCAPE_HEADINGS):
        turn = aim + ESCAPE_SPACING * fan(n)
        for kind in range(4 if n > 2 else 2):  # Either way; and for a wide turn, also with the turn made first.
            way, wait = onwards if kind % 2 == 0 else -onwards, (kind // 2) * ROUTE_STEP * int(abs(turn) / STEP_TURN)
            routes.last_hit, other_hit = other_hit, routes.last_hit  # Each way meets hazards of its own.
            for length in range(LONG_BURNS if mining else 0, len(ESCAPE_BURNS)):
                burn = ESCAPE_BURNS[length]
                cost = TURN_COST * abs(turn - aim) + BURN_COST * burn
                if FORESIGHT - cost <= best:
                    break
                set_route(trial, turn, way, wait, burn)
                check_route(routes, trial, world, ship, routes.ramming, immunity, best + cost)
                if mining and blast_distance(routes, world, ship, ship.x, ship.y, FUSE_TIME) < 1.0:
                    continue
                if trial.room - cost > best:
                    best, room = trial.room - cost, trial.room
                    if not mining:
                        copy_route(trial, routes.escape)
                harm = trial.room if world.mines.count == 0 else trial.crash  # A longer burn may leave a blast.
                if harm < lesser(wait + burn, FORESIGHT):
                    break  # A longer burn would meet the same asteroid.
    return room


def room_to_rival(routes: Routes, world: World, ship: Ship, rival: Ship) -> float:
    if routes.to_rival.room < 0.0:
        dx, dy = nearest_offset(rival.x - ship.x, world.width), nearest_offset(rival.y - ship.y, world.height)
        away = math.sqrt(dx * dx + dy * dy)
        lead, leeway = lesser(away / MAX_SPEED, 0.4), ON_THE_WAY * (0.2 if away < HOMING else 1.0)
        search_trips(routes, routes.to_rival, world, ship, dx + rival.vx * lead, dy + rival.vy * lead, leeway, True)
    return routes.to_rival.room


def room_to_site(routes: Routes, world: World, ship: Ship) -> float:
    if routes.to_site.room < 0.0:
        find_site(routes, world, ship)
        search_trips(routes, routes.to_site, world, ship, routes.site_x, routes.site_y, ON_THE_WAY, False)
    return routes.to_site.room


@service
def search_trips(
    routes: Routes, found: Route, world: World, ship: Ship, x: float, y: float, leeway: float, ramming: bool
) -> None:
    """The first stretch of the way to a point. Unless `ramming`, the ship is to stop there."""
    turn, way, trial, best = bearing(x, y, ship.facing_x, ship.facing_y), 1.0, routes.trial, -1.0
    if abs(turn) > REVERSING_ANGLE:
        turn, way = turn - math.copysign(180.0, turn), -1.0
    turn = routes.aim if abs(routes.aim - turn) < leeway else turn
    closing = greater(way * ship.speed, 0.0)
    stops_within = ROUTE_STEP * closing * (1.0 + 0.5 * closing / STEP_BRAKING) + 20.0
    burn = TRIP_BURN if ramming or x * x + y * y > stops_within * stops_within else 0.0
    routes.last_hit = -1
    for n in range(TRIP_HEADINGS):
        detour = TRIP_SPACING * fan(n)
        cost = DETOUR_COST * abs(detour)
        if FORESIGHT - cost <= best:
            break
        wait = ROUTE_STEP * int(greater(abs(turn + detour) - UNDER_WAY, 0.0) / STEP_TURN)
        set_route(trial, turn + detour, way, wait, burn)
        if check_route(routes, trial, world, ship, ramming, ship.immunity, best + cost) - cost > best:
            best = trial.room - cost
            copy_route(trial, found)
