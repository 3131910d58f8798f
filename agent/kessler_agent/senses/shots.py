"""The senses of shooting: what a shot at an asteroid takes, and who else is after it."""

import math

from kessler_agent.game.geometry import TINY, bearing, greater
from kessler_agent.game.world import BULLET_SPEED, MAX_TURN_RATE, NEVER, Asteroid, Ship
from kessler_agent.senses.aiming import Gun, Intercepts, Sectors, fill_sectors, sector_of
from kessler_agent.senses.declaration import ENDLESS, asteroid_sense, senses_in, ship_sense
from kessler_agent.senses.forecast import OWN_BULLET, OWN_MINE, RIVAL_BULLET, RIVAL_MINE, Forecast


@asteroid_sense(unit="°", words={-1: "the aim must move {abs} to the right", 0: "the aim must move {} to the left"})
def aim(asteroid: Asteroid, intercepts: Intercepts) -> float:
    """The angle, anticlockwise, from the ship's heading to the point where a shot would meet the asteroid."""
    return intercepts.turn[asteroid.number]


@asteroid_sense(unit="°", words="a shot at it needs a turn of {}")
def turn(asteroid: Asteroid, intercepts: Intercepts) -> float:
    """The turn needed to face the point where a shot would meet the asteroid, 0 to 180."""
    return abs(intercepts.turn[asteroid.number])


@asteroid_sense(
    unit="s", words={0: "it can be shot with no wait", TINY: "the gun would stand idle for {} before a shot at it"}
)
def delay(asteroid: Asteroid, intercepts: Intercepts) -> float:
    """How long the loaded gun would stand idle before it could fire at the asteroid."""
    return intercepts.delay[asteroid.number]


@asteroid_sense(unit="s", words="a bullet needs {} to reach it")
def flight(asteroid: Asteroid, intercepts: Intercepts) -> float:
    """How long a bullet needs to reach the asteroid."""
    return intercepts.flight[asteroid.number]


@asteroid_sense(
    unit="0 or 1", kind="flag", words={0: "no bullet is on its way to it", 1: "a bullet or a blast will get it anyway"}
)
def claimed(asteroid: Asteroid, forecast: Forecast, gun: Gun, intercepts: Intercepts) -> float:
    """Our bullet has the asteroid, or something hits it before a new one could."""
    i = asteroid.number
    late = forecast.ends[i] <= gun.ready + intercepts.delay[i] + intercepts.flight[i]
    return 1.0 if late | (forecast.hit_by[i] == OWN_BULLET) else 0.0


@asteroid_sense(
    unit="-1, 0 or 1",
    kind="flag",
    words={-1: "the rival's mine will catch it", 0: "no mine will catch it", 1: "our mine will catch it"},
)
def mined(asteroid: Asteroid, forecast: Forecast) -> float:
    """Whose mine will catch the asteroid: the rival's, nobody's or ours."""
    hit_by = forecast.hit_by[asteroid.number]
    return 1.0 if hit_by == OWN_MINE else -1.0 if hit_by == RIVAL_MINE else 0.0


@asteroid_sense(
    unit="0 or 1", kind="flag", words={0: "the rival is not about to hit it", 1: "the rival is about to hit it"}
)
def contested(asteroid: Asteroid, forecast: Forecast) -> float:
    """The rival's bullet or mine will hit the asteroid unless we do first."""
    return 1.0 if is_rivals(forecast.hit_by[asteroid.number]) else 0.0


@asteroid_sense(
    unit="s",
    words={
        -1: "the rival's lead in the race to it is {abs}",
        0: "our lead in the race to it is {}",
        ENDLESS: "there is no rival to race",
    },
    work=6,
)
def lead(asteroid: Asteroid, rival: Ship, forecast: Forecast, gun: Gun, intercepts: Intercepts) -> float:
    """The time that the rival needs to hit the asteroid, less what we need; negative if it is quicker.

    As a footballer forecasts a pass: compare the time that each side needs to get there.
    """
    if rival.lives <= 0:
        return NEVER
    i, dx, dy = asteroid.number, asteroid.x - rival.x, asteroid.y - rival.y
    flight, ends = math.sqrt(dx * dx + dy * dy) / BULLET_SPEED, forecast.ends[i]
    turn = abs(bearing(dx + asteroid.vx * flight, dy + asteroid.vy * flight, rival.facing_x, rival.facing_y))
    theirs = greater(flight + turn / MAX_TURN_RATE, forecast.born[i])
    theirs = ends if is_rivals(forecast.hit_by[i]) & (ends < theirs) else theirs
    return theirs - (gun.ready + intercepts.delay[i] + intercepts.flight[i])


@asteroid_sense(
    unit="hits",
    kind="count",
    words={0: "nothing is left to hit around it", 1: "one hit is to be had around it", 2: "{} are to be had around it"},
    work=3,
)
def crowding(asteroid: Asteroid, forecast: Forecast, intercepts: Intercepts, sectors: Sectors) -> float:
    """The hits to be had within about 15° of the asteroid's direction."""
    if not sectors.filled:
        fill_sectors(sectors, intercepts, forecast)
    return sectors.hits[sector_of(intercepts.turn[asteroid.number])]


@ship_sense(unit="0 or 1", kind="flag", words={0: "the shot would hit nothing new", 1: "the shot would hit"})
def will_hit(gun: Gun, forecast: Forecast) -> float:
    """The shot being weighed hits an asteroid that our bullets do not have."""
    return 1.0 if gun.will_hit else 0.0


def is_rivals(hit_by: float) -> bool:
    return (hit_by == RIVAL_BULLET) | (hit_by == RIVAL_MINE)


SHOT_SENSES = senses_in(globals())
