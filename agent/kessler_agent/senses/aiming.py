"""Where and when the ship could hit each asteroid."""

import math
from typing import Annotated, NamedTuple

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import bearing, catch_up, greater, wrap
from kessler_agent.game.state import service
from kessler_agent.game.world import (
    BULLET_SPEED,
    MAX_SPEED,
    MAX_TURN_RATE,
    RADIUS_PER_SIZE,
    RELOAD_TIME,
    SHIP_RADIUS,
    PerAsteroid,
    Ship,
    World,
    hits_in,
)
from kessler_agent.intrinsics import padded, pick, resize
from kessler_agent.senses.forecast import NOBODY, Forecast

DEGREES_PER_RADIAN = 180.0 / math.pi
SECTORS = 36


class Gun:
    """The ship's next chance to fire."""

    ready: float  # s from now until the bullet would appear
    turning: float  # How many of those seconds are free for turning.
    x: float
    y: float
    facing_x: float
    facing_y: float
    shot_speed: float
    loaded: bool  # Whether a shot could be fired in this frame.
    will_hit: bool  # Of the last shot that was weighed.


class Target:
    """The chosen asteroid, as it was when it was chosen."""

    number: int  # Its place among that frame's asteroids and fragments; -1 until one is chosen.
    chosen_at: float
    x: float
    y: float
    vx: float
    vy: float
    size: float
    born: float
    turn: float  # ° anticlockwise


class Intercepts:
    """A shot at each asteroid of the forecast."""

    count: int
    turn: PerAsteroid  # ° anticlockwise
    delay: PerAsteroid  # s that the loaded gun would wait
    flight: PerAsteroid


class Sectors:
    """The hits that nothing has claimed, in each sector of the view and its two neighbours."""

    PUBLIC = ()

    filled: bool  # That waits until a sense asks.
    hits: Annotated[Floats, SECTORS + 1]


class Sight(NamedTuple):
    """The gun as plain numbers, which a loop can keep in registers."""

    ready: float
    turning: float
    x: float
    y: float
    facing_x: float
    facing_y: float
    shot_speed: float


def sight_of(gun: Gun) -> Sight:
    return Sight(gun.ready, gun.turning, gun.x, gun.y, gun.facing_x, gun.facing_y, gun.shot_speed)


def place_gun(gun: Gun, world: World, ship: Ship, fired: bool, facing_x: float, facing_y: float) -> None:
    """Work out the next chance to fire: after this frame's turn and shot, if the ship has `fired`."""
    dt = world.dt
    # The game counts the reload down in the frame of the shot too, and fires at the end of a frame.
    frames = math.ceil((RELOAD_TIME if fired else ship.reload) / dt - 1e-6) + 1
    gun.ready = frames * dt
    gun.turning = gun.ready - dt if fired else gun.ready
    gun.loaded = not fired and ship.reload == 0.0 and ship.bullets != 0
    gun.x, gun.y = ship.x + ship.vx * gun.ready, ship.y + ship.vy * gun.ready
    gun.x, gun.y = wrap(gun.x, world.width), wrap(gun.y, world.height)
    gun.facing_x, gun.facing_y = facing_x, facing_y
    gun.shot_speed = BULLET_SPEED if ship.bullets != 0 else MAX_SPEED  # Out of bullets, the ship is the shot.


def intercept(gun: Sight, x: float, y: float, vx: float, vy: float) -> tuple[float, float]:
    """The turn, and the flight time, of a shot at the next chance at a point that is now at (x, y)."""
    dx, dy = x + vx * gun.ready - gun.x, y + vy * gun.ready - gun.y
    flight = catch_up(dx, dy, vx, vy, gun.shot_speed, SHIP_RADIUS)
    lead = flight if flight < 10.0 else 0.0
    return bearing(dx + vx * lead, dy + vy * lead, gun.facing_x, gun.facing_y), flight


def leeway(gun: Sight, size: float, flight: float, margin: float) -> float:
    """Degrees by which the aim may fall short of an asteroid's centre."""
    return DEGREES_PER_RADIAN * margin * size * RADIUS_PER_SIZE / (SHIP_RADIUS + gun.shot_speed * flight)


def wraps_first(gun: Sight, x: float, y: float, vx: float, vy: float, wraps: float) -> bool:
    """Whether a point crosses the map's edge before a shot could reach it on this side."""
    dx, dy = x + vx * wraps - gun.x, y + vy * wraps - gun.y
    reach = SHIP_RADIUS + gun.shot_speed * (wraps - gun.ready - 0.05)
    return reach < 0.0 or reach * reach < dx * dx + dy * dy


def aim_at_all(intercepts: Intercepts, forecast: Forecast, world: World, gun: Sight, margin: float) -> None:
    resize(intercepts, forecast.count)
    latest = gun.ready + (world.width + world.height) / gun.shot_speed  # By when a shot has reached any place.
    for i in range(padded(forecast.count)):
        x, y, appears = forecast.x[i], forecast.y[i], forecast.born[i]
        vx, vy, wraps = forecast.vx[i], forecast.vy[i], forecast.wraps[i]
        if wraps < latest and wraps_first(gun, x, y, vx, vy, wraps):
            x, y, appears = x + forecast.shift_x[i], y + forecast.shift_y[i], greater(appears, wraps)
        turn, flight = intercept(gun, x, y, vx, vy)
        turning = (abs(turn) - leeway(gun, forecast.size[i], flight, margin)) * (1.0 / MAX_TURN_RATE)
        intercepts.turn[i], intercepts.flight[i] = turn, flight
        intercepts.delay[i] = greater(greater(turning - gun.turning, appears - gun.ready - flight), 0.0)


def sector_of(turn: float) -> int:
    sector = int((turn + 180.0) * (SECTORS / 360.0))
    return sector if 0 <= sector < SECTORS else SECTORS - 1


@service
def fill_sectors(sectors: Sectors, intercepts: Intercepts, forecast: Forecast) -> None:
    hits, sectors.filled = sectors.hits, True
    for s in range(SECTORS):
        hits[s] = 0.0
    for i in range(forecast.count):
        hits[sector_of(intercepts.turn[i])] += pick(forecast.hit_by[i] == NOBODY, hits_in(forecast.size[i]), 0.0)
    before, hits[SECTORS] = hits[SECTORS - 1], hits[0]
    for s in range(SECTORS):
        before, hits[s] = hits[s], before + hits[s] + hits[s + 1]
