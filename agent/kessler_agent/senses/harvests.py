"""What a mine would bring in at one place."""

from kessler_agent.game.geometry import FIXED_POINT_STEP, greater, lesser, remainder, to_fixed_point
from kessler_agent.game.state import service
from kessler_agent.game.world import (
    BLAST_RADIUS,
    FUSE_TIME,
    RADIUS_PER_SIZE,
    RELOAD_TIME,
    UNLIMITED,
    Asteroids,
    Mines,
    PerAsteroid,
    Ship,
    World,
    hits_in,
)
from kessler_agent.intrinsics import padded
from kessler_agent.senses.forecast import NOBODY, OWN_MINE, Forecast, position_at

SPLITTING = 0.9  # Of the gun's time, that it can spend on splitting what a mine will catch.
SHOTS_IN_FUSE = SPLITTING * FUSE_TIME / RELOAD_TIME
SAFE_DEPTH = 1.0 / 3.0  # Into a blast, as a share of its area, at which a slow asteroid's fragments all stay in it.
SPREADING_SPEED = 200.0  # px/s at which it must be twice as deep


class Unclaimed(Asteroids):
    """The asteroids that a new mine might catch. What does not depend on its site is worked out once."""

    falloff: PerAsteroid  # One over the square of the distance at which a blast reaches it.
    splits: PerAsteroid  # That it takes to shatter it.
    steadiness: PerAsteroid  # One over the depth in the blast at which its fragments all stay in it.
    affordable: float  # Splits that the ship has time and bullets for.


@service
def list_unclaimed(unclaimed: Unclaimed, forecast: Forecast, world: World, ship: Ship, moment: float) -> None:
    """The asteroids that nothing will hit, each on the side of the map where it will be at that moment.

    Our mines that are already laid have first call on the gun. What it splits in time leaves their blasts no fragments.
    """
    n, owed, affordable = 0, 0.0, 0.0
    for i in range(forecast.count if world.mines.count > 0 else 0):
        if forecast.hit_by[i] == OWN_MINE and forecast.size[i] > 1.0:
            owed += hits_in(forecast.size[i] - 1.0)
            affordable = greater(affordable, SPLITTING * forecast.ends[i] / RELOAD_TIME)
    shots = SHOTS_IN_FUSE if ship.bullets == UNLIMITED else lesser(SHOTS_IN_FUSE, float(ship.bullets))
    unclaimed.affordable = greater(shots - lesser(owed, affordable), 0.0)
    for i in range(forecast.count):
        unclaimed.x[n], unclaimed.y[n] = position_at(forecast, i, moment)
        unclaimed.vx[n], unclaimed.vy[n], unclaimed.size[n] = forecast.vx[i], forecast.vy[i], forecast.size[i]
        n += (forecast.hit_by[i] == NOBODY) & (owed >= affordable or not is_debris(forecast, i, world.mines))
    unclaimed.count, width, height = n, world.width, world.height
    for i in range(padded(n)):
        vx, vy, size = unclaimed.vx[i], unclaimed.vy[i], unclaimed.size[i]
        unclaimed.x[i] = remainder(unclaimed.x[i], width) - vx * moment
        unclaimed.y[i] = remainder(unclaimed.y[i], height) - vy * moment
        reach = BLAST_RADIUS + size * RADIUS_PER_SIZE
        unclaimed.falloff[i], unclaimed.splits[i] = 1.0 / (reach * reach), hits_in(size - 1.0) if size > 1.0 else 0.0
        unclaimed.steadiness[i] = 1.0 / (SAFE_DEPTH * (1.0 + (abs(vx) + abs(vy)) * (1.0 / SPREADING_SPEED)))


def is_debris(forecast: Forecast, i: int, mines: Mines) -> bool:
    """Whether a blast is to make this fragment."""
    blasts = 0
    for m in range(mines.count):
        blasts += forecast.born[i] == mines.fuse[m]
    return blasts > 0


@service
def harvest_at(unclaimed: Unclaimed, x: float, y: float, moment: float) -> float:
    """Each split adds two to the catch. Fragments spread, so an asteroid near the blast's rim counts for less."""
    caught, splits, farthest = 0, 0, BLAST_RADIUS + 4.0 * RADIUS_PER_SIZE
    xs, vxs, count = unclaimed.x, unclaimed.vx, unclaimed.count
    for i in range(padded(count)):
        dx = xs[i] + vxs[i] * moment - x
        if -farthest < dx < farthest and i < count:
            dy = unclaimed.y[i] + unclaimed.vy[i] * moment - y
            depth = 1.0 - (dx * dx + dy * dy) * unclaimed.falloff[i]
            if depth > 0.0:
                caught += 1
                splits += to_fixed_point(unclaimed.splits[i] * lesser(1.0, depth * unclaimed.steadiness[i]))
    return caught + 2.0 * lesser(splits * FIXED_POINT_STEP, unclaimed.affordable)
