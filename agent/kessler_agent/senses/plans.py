"""The senses that look past the aim: at the shots that would follow, at the line of fire, and at the last race."""

from typing import Annotated

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import TINY, clamp, greater, lesser
from kessler_agent.game.state import service
from kessler_agent.game.world import MAX_TURN_RATE, NEVER, RELOAD_TIME, Asteroid, Ship, World, hits_in
from kessler_agent.senses.aiming import SECTORS, Gun, Intercepts, leeway, sector_of, sight_of
from kessler_agent.senses.declaration import asteroid_sense, senses_in
from kessler_agent.senses.forecast import NOBODY, OWN_MINE, RIVAL_MINE, Forecast
from kessler_agent.senses.race import Race, run_races

OUTLOOK_SHOTS = 10.0  # A hit counts for half if it comes after the time of so many shots.
OUTLOOK_TIME = OUTLOOK_SHOTS * RELOAD_TIME  # s. Fragments that appear later are left out.
SECTOR_TIME = 360.0 / SECTORS / MAX_TURN_RATE / RELOAD_TIME  # Shots that there is time for while crossing a sector.
SHARE_OF_FUSE = 0.5  # Of the time before a blast, that one asteroid can expect to have of the gun.

PerSector = Annotated[Floats, SECTORS]


class Plan:
    """Each of its three parts is worked out when a sense first asks for it."""

    PUBLIC = ()

    swept: bool
    plain: PerSector  # Shots that gain one hit each.
    rich: PerSector  # Shots that gain more, by feeding our mine or robbing the rival's,
    riches: PerSector  # and what they gain.
    outlook: PerSector

    screens_listed: bool
    screen: Annotated[Floats, 360]  # For each degree, the flight to the nearest asteroid that is best left to a mine.

    raced: bool
    race: Race


@asteroid_sense(unit="hits", words="a one-second run of shots that begins with it should gain {}", work=4)
def outlook(asteroid: Asteroid, forecast: Forecast, gun: Gun, intercepts: Intercepts, plan: Plan) -> float:
    """What the next ten shots or so gain, sweeping on from the asteroid: 10 with no wait, and up to 30 with a mine."""
    if not plan.swept:
        plan.swept = True
        list_shots(plan, forecast, gun, intercepts)
        sweep_sectors(plan, 1)
        sweep_sectors(plan, -1)
    return plan.outlook[sector_of(intercepts.turn[asteroid.number])]


@asteroid_sense(
    unit="0 or 1",
    kind="flag",
    words={0: "the line of fire is clear", 1: "an asteroid that is best left to a mine is in the line of fire"},
)
def screened(
    world: World, asteroid: Asteroid, forecast: Forecast, gun: Gun, intercepts: Intercepts, plan: Plan
) -> float:
    """A shot at the asteroid would first hit one that our mine will get anyway, or that would feed the rival's."""
    if world.mines.count == 0:
        return 0.0
    if not plan.screens_listed:
        plan.screens_listed = True
        list_screens(plan, forecast, gun, intercepts)
    turn, flight = intercepts.turn[asteroid.number], intercepts.flight[asteroid.number]
    return 1.0 if -180.0 <= turn < 180.0 and plan.screen[int(turn + 180.0)] < flight else 0.0


@asteroid_sense(
    unit="hits",
    kind="count",
    words={
        0: "starting with it gives the rival nothing",
        1: "starting with it gives the rival {number} more of the last hits",
    },
)
def race_loss(
    asteroid: Asteroid, rival: Ship, forecast: Forecast, gun: Gun, intercepts: Intercepts, plan: Plan
) -> float:
    """Of the last 12 hits, how many more the rival wins if we start with this asteroid, and not with the best."""
    race = plan.race
    if not plan.raced:
        plan.raced = True
        run_races(race, rival, forecast, gun, intercepts)
    for k in range(race.prizes):
        if race.number[k] == asteroid.number:
            return race.loss[k]
    return 0.0


@service
def list_shots(plan: Plan, forecast: Forecast, gun: Gun, intercepts: Intercepts) -> None:
    for s in range(SECTORS):
        plan.plain[s] = plan.rich[s] = plan.riches[s] = plan.outlook[s] = 0.0
    for i in range(forecast.count):
        hit_by, size = forecast.hit_by[i], forecast.size[i]
        if forecast.born[i] > OUTLOOK_TIME:
            continue
        if hit_by == NOBODY:
            plan.plain[sector_of(intercepts.turn[i])] += hits_in(size)
        elif (hit_by == OWN_MINE and size > 1.0) or (hit_by == RIVAL_MINE and size < 2.0):
            to_spare = forecast.ends[i] - gun.ready - intercepts.delay[i] - intercepts.flight[i]
            shots = clamp(SHARE_OF_FUSE * to_spare / RELOAD_TIME, 0.0, hits_in(size - 1.0))
            s = sector_of(intercepts.turn[i])
            plan.rich[s] += shots
            plan.riches[s] += shots * (3.0 if hit_by == OWN_MINE else 2.0)  # As `worth` counts them.


def discount(shots: float) -> float:
    return OUTLOOK_SHOTS / (OUTLOOK_SHOTS + shots)


@service
def sweep_sectors(plan: Plan, way: int) -> None:
    """Work back from where a sweep one way ends. The reload after a shot leaves time to pass over one sector."""
    after = after_next = 0.0
    for n in range(SECTORS):
        s = n if way < 0 else SECTORS - 1 - n
        plain, rich = plan.plain[s], plan.rich[s]
        if plain + rich == 0.0:
            gain = after * discount(SECTOR_TIME)
        else:
            gain = greater(after, after_next)
            if plain > 0.0:  # Clear the sector, or take one shot in passing.
                passing = gain if rich > 0.0 else (1.0 + gain) * discount(1.0)
                gain = greater((plain + gain) * discount(plain), passing)
            if rich > 0.0:
                gain = (plan.riches[s] + gain) * discount(rich)
        plan.outlook[s] = greater(plan.outlook[s], gain)
        after, after_next = gain, after


@service
def list_screens(plan: Plan, forecast: Forecast, gun: Gun, intercepts: Intercepts) -> None:
    for degree in range(360):
        plan.screen[degree] = NEVER
    for i in range(forecast.count):
        hit_by, size = forecast.hit_by[i], forecast.size[i]
        if (hit_by == OWN_MINE and size < 2.0) or (hit_by == RIVAL_MINE and size > 1.0):
            born, flight = forecast.born[i], intercepts.flight[i]
            if born < OUTLOOK_TIME and born < gun.ready + intercepts.delay[i] + flight + TINY < forecast.ends[i]:
                middle = intercepts.turn[i] + 180.0 + 360.5  # A whole turn keeps it positive, and the half rounds it.
                half = leeway(sight_of(gun), size, flight, 1.0)
                for degree in range(int(middle - half), int(middle + half)):
                    plan.screen[degree % 360] = lesser(plan.screen[degree % 360], flight)


PLAN_SENSES = senses_in(globals())
