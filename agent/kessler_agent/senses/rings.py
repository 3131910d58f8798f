"""The senses of a ring: how far the ship is shut in, and the way out."""

import math

from kessler_agent.game.geometry import TINY, bearing, catch_up, lesser
from kessler_agent.game.state import service
from kessler_agent.game.world import MAX_SPEED, NEVER, RADIUS_PER_SIZE, Ship
from kessler_agent.intrinsics import count_bits
from kessler_agent.senses.declaration import ENDLESS, senses_in, ship_sense
from kessler_agent.senses.routes import Routes

DASHES = 60  # Straight runs at top speed, one in each direction. Each is a bit of one integer.
DASH_SPACING = 360.0 / DASHES  # °
DASH_LAG = 0.4  # s that a ship at rest loses in turning and gathering speed
DASH_TIME = 1.3  # s
DASH_REACH = 450.0  # px. An asteroid that is further off is not looked at.
WIDEST_BLOCK = 80.0  # ° to each side that one asteroid can block


@ship_sense(unit="%", words={0: "asteroids block {} of the ways out", 100: "asteroids block every way out"}, work=9)
def enclosure(ship: Ship, routes: Routes) -> float:
    """The share of the directions in which a dash of about 300 px would meet an asteroid."""
    return 100.0 * count_bits(blocked_dashes(routes, ship)) / DASHES


@ship_sense(
    unit="°",
    words={0: "the nearest way out is {} off the ship's heading", ENDLESS: "there is no way out"},
    work=9,
)
def gap(ship: Ship, routes: Routes) -> float:
    """The angle to the clear dash that needs the least turn, forwards or backwards: 0 is ahead, and 180 behind."""
    blocked = blocked_dashes(routes, ship)
    for steps in range(DASHES // 4 + 1):
        ahead, behind = steps, DASHES // 2 - steps
        if is_open(blocked, ahead):
            return ahead * DASH_SPACING
        if is_open(blocked, behind):
            return behind * DASH_SPACING
    return NEVER


def is_open(blocked: int, steps: int) -> bool:
    """Whether a dash that is so many steps from the heading is clear, on either side."""
    both = (1 << steps) | (1 << ((DASHES - steps) % DASHES))
    return blocked & both != both


@service
def blocked_dashes(routes: Routes, ship: Ship) -> int:
    """A bit for each dash that meets an asteroid, counting anticlockwise from the ship's heading."""
    forecast, blocked, lag = routes.forecast, 0, DASH_LAG * (1.0 - abs(ship.speed) / MAX_SPEED)
    for i in range(forecast.count):
        vx, vy = forecast.vx[i], forecast.vy[i]
        x, y = forecast.offset_x[i] + vx * lag, forecast.offset_y[i] + vy * lag
        if x * x + y * y > DASH_REACH * DASH_REACH:
            continue
        time = catch_up(x, y, vx, vy, MAX_SPEED, 0.0)
        if time < DASH_TIME and forecast.born[i] <= lag + time < forecast.ends[i]:
            middle = bearing(x + vx * time, y + vy * time, ship.facing_x, ship.facing_y) + 360.0
            reach = routes.hull + RADIUS_PER_SIZE * forecast.size[i]
            half = lesser(math.degrees(reach / (MAX_SPEED * time + TINY)), WIDEST_BLOCK)
            for n in range(int((middle - half) / DASH_SPACING) + 1, int((middle + half) / DASH_SPACING) + 1):
                blocked |= 1 << (n % DASHES)
    return blocked


RING_SENSES = senses_in(globals())
