"""The best site for a mine: here, or one of those round about."""

import math

from kessler_agent.game.geometry import wrap
from kessler_agent.game.state import service
from kessler_agent.game.world import (
    FUSE_TIME,
    UNLIMITED,
    Ship,
    World,
)
from kessler_agent.senses.harvests import harvest_at, list_unclaimed
from kessler_agent.senses.routes import Routes

SITE_DIRECTIONS = 8
SITE_RINGS = 3
SITE_SPACING = 70.0  # px
SETTING_OUT, EACH_RING, EACH_DIRECTION = 0.4, 0.35, 0.25  # s that a trip takes
TRIP_COST = 10.0  # Hits that a second of travel loses,
THRIFTY_TRIP_COST = 3.0  # or if bullets are limited, so that a shot is only put off.
USUAL_TRIP = 1.2  # s


def harvest_here(routes: Routes, world: World, ship: Ship) -> float:
    if routes.harvest < 0.0:
        list_unclaimed(routes.unclaimed, routes.forecast, world, ship, FUSE_TIME)
        routes.harvest = harvest_at(routes.unclaimed, ship.x, ship.y, FUSE_TIME)
    return routes.harvest


@service
def find_site(routes: Routes, world: World, ship: Ship) -> float:
    """What the best site gains over this one, less the hits lost on the way. Where none gains, it is this one."""
    if routes.site_gain >= 0.0:
        return routes.site_gain
    here, cost = harvest_here(routes, world, ship), TRIP_COST if ship.bullets == UNLIMITED else THRIFTY_TRIP_COST
    routes.site_gain = routes.site_x = routes.site_y = 0.0
    list_unclaimed(routes.unclaimed, routes.forecast, world, ship, FUSE_TIME + USUAL_TRIP)
    for n in range(SITE_DIRECTIONS):
        angle, aside = math.radians(ship.heading + n * 360.0 / SITE_DIRECTIONS), 2 - abs(n % 4 - 2)
        for ring in range(1, SITE_RINGS + 1):
            dx, dy = ring * SITE_SPACING * math.cos(angle), ring * SITE_SPACING * math.sin(angle)
            x, y = wrap(ship.x + dx, world.width), wrap(ship.y + dy, world.height)
            trip = SETTING_OUT + EACH_RING * ring + EACH_DIRECTION * aside
            gain = harvest_at(routes.unclaimed, x, y, FUSE_TIME + trip) - here - cost * trip
            if gain > routes.site_gain:
                routes.site_gain, routes.site_x, routes.site_y = gain, dx, dy
    return routes.site_gain
