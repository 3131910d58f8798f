"""The senses of a duel: ways out, what a mine or a shot is worth, and the rival's lives."""

from kessler_agent.game.geometry import TINY, first_contact, greater, lesser, nearest_offset, wrap
from kessler_agent.game.world import FUSE_TIME, NEVER, RELOAD_TIME, SHIP_RADIUS, UNLIMITED, Asteroid, Ship, World
from kessler_agent.senses.danger import course_at, next_collision
from kessler_agent.senses.declaration import ENDLESS, Constants, asteroid_sense, senses_in, ship_sense
from kessler_agent.senses.forecast import OWN_MINE, RIVAL_BULLET, RIVAL_MINE, Forecast
from kessler_agent.senses.harvests import harvest_at, list_unclaimed
from kessler_agent.senses.routes import FORESIGHT, RIVAL_CLEARANCE, SAFE_RADIUS, Routes
from kessler_agent.senses.sites import find_site, harvest_here
from kessler_agent.senses.supplies import UNLIMITED_READING
from kessler_agent.senses.ways import room_to_rival, room_to_site, search_escapes

LEAVING = 0.7  # s more that it takes to leave a blast than to dodge an asteroid
RIPENING_TIME = 0.3  # s
BULLETS_PER_MINE = 20.0
SPARE_HITS = 40.0  # Hits that must outlast the bullets, for a mine to wait for them.


@ship_sense(
    unit="s", words={0: "the ship would be hit in {} if it stopped", FORESIGHT: "nothing is about to hit the ship"}
)
def safety(routes: Routes) -> float:
    """Until an asteroid or the rival hits the ship if it braked and were not immune, up to 1.5 s."""
    return routes.crash_in


@ship_sense(
    unit="s",
    words={
        0: "a blast would catch the ship in {}",
        FORESIGHT: "there is still {} to get clear of a blast",
        ENDLESS: "the ship is clear of every mine",
    },
)
def countdown(routes: Routes) -> float:
    """Until a blast that would catch the ship if it braked and were not immune."""
    return routes.blast_in


@ship_sense(
    unit="ratio",
    words={
        0: "the gun can keep up with what is closing in",
        1: "{number} times as much is closing in as the gun can clear",
    },
)
def siege(routes: Routes) -> float:
    """The shots needed to hold the place where the ship would stop, over those that there is time for."""
    return routes.siege


@ship_sense(
    unit="s",
    words={0: "the ship would be harmed in {} if it gave up its immunity", ENDLESS: "the ship needs no immunity"},
)
def exposure(world: World, ship: Ship, rival: Ship, forecast: Forecast, constants: Constants) -> float:
    """How long an immune ship would last without that, if it stops or goes on. A rival with fewer lives is no harm."""
    if ship.immunity == 0.0:
        return NEVER
    stopping, mines = course_at(0.0, ship.facing_x, ship.facing_y, ship), world.mines
    soonest = next_collision(forecast, stopping, 0.0, constants)[0]
    soonest = lesser(soonest, next_collision(forecast, (0.0, 0.0, ship.vx, ship.vy), 0.0, constants)[0])
    if rival.lives >= ship.lives:
        dx, dy = nearest_offset(rival.x - ship.x, world.width), nearest_offset(rival.y - ship.y, world.height)
        vx, vy = rival.vx - ship.vx, rival.vy - ship.vy
        soonest = lesser(soonest, first_contact(dx, dy, vx, vy, 2.0 * SHIP_RADIUS + RIVAL_CLEARANCE, 0.0, NEVER))
    for m in range(mines.count):
        dx, dy = mines.x[m] - ship.x, mines.y[m] - ship.y
        if dx * dx + dy * dy < SAFE_RADIUS * SAFE_RADIUS:
            soonest = lesser(soonest, greater(mines.fuse[m] - LEAVING, 0.0))
    return soonest


@ship_sense(
    unit="s",
    words={
        0: "the way out of a new mine's blast is clear for {}",
        FORESIGHT: "there is a clear way out of a new mine's blast",
    },
    work=40,
)
def getaway(world: World, ship: Ship, routes: Routes) -> float:
    """For how long the best route out of the blast of a mine laid now is clear, up to 1.5 s."""
    return search_escapes(routes, world, ship, True)


@ship_sense(unit="hits", words="a mine laid here should score {}", work=14)
def harvest(world: World, ship: Ship, routes: Routes) -> float:
    """What a mine laid now would catch, with the splits that the ship has time and bullets for."""
    return harvest_here(routes, world, ship) if ship.mines != 0 else 0.0


@ship_sense(
    unit="hits",
    words={
        -1: "a mine would bring {abs} less in a moment",
        0: "a mine would bring no more in a moment",
        TINY: "a mine would bring {} more in a moment",
    },
    work=5,
)
def ripening(world: World, ship: Ship, routes: Routes, harvest: float) -> float:
    """How much more a mine would bring if the ship kept its course and laid it 0.3 s later."""
    if ship.mines == 0 or world.time_limit - world.time < FUSE_TIME + RIPENING_TIME + RELOAD_TIME:
        return 0.0
    x, y, blast = ship.x + ship.vx * RIPENING_TIME, ship.y + ship.vy * RIPENING_TIME, FUSE_TIME + RIPENING_TIME
    list_unclaimed(routes.unclaimed, routes.forecast, world, ship, blast)
    return harvest_at(routes.unclaimed, wrap(x, world.width), wrap(y, world.height), blast) - harvest


@ship_sense(
    unit="hits",
    words={0: "no site nearby is better for a mine", TINY: "a mine would score {} more at a site nearby"},
    work=23,
)
def site_gain(world: World, ship: Ship, routes: Routes) -> float:
    """How much more a mine would bring at the best site within 210 px, less the hits lost on the way."""
    lasts = world.time_limit - world.time > FUSE_TIME
    return find_site(routes, world, ship) if ship.mines != 0 and lasts else 0.0


@ship_sense(
    unit="s",
    words={0: "the way to the site is clear for the first {}", FORESIGHT: "the way to the site is clear"},
    work=25,
)
def way_to_site(world: World, ship: Ship, routes: Routes) -> float:
    """For how long the way to that site is clear, up to 1.5 s."""
    return room_to_site(routes, world, ship) if ship.mines != 0 else 0.0


@ship_sense(
    unit="s",
    words={
        0: "time is running out to use the mines",
        TINY: "the game leaves {} to place each mine",
        ENDLESS: "there is no hurry to use a mine",
    },
)
def patience(world: World, ship: Ship, rival: Ship, hits_left: float) -> float:
    """How long the asteroids and the time will last, less a fuse, for each mine that is left."""
    guns, lasting = 2.0 if rival.lives > 0 else 1.0, world.time_limit - world.time
    if ship.bullets == UNLIMITED or hits_left < guns * ship.bullets + SPARE_HITS:
        lasting = lesser(lasting, hits_left * RELOAD_TIME / guns)
    lasting = greater(lesser(lasting, NEVER) - FUSE_TIME, 0.0)
    return lasting / ship.mines if ship.mines > 0 else 0.0 if ship.mines == UNLIMITED else NEVER


@ship_sense(
    unit="bullets",
    kind="count",
    words={
        0: "the last bullets are being saved to split asteroids for the mines",
        1: "the ship has {} to spare",
        ENDLESS: "bullets are unlimited",
    },
)
def surplus(world: World, ship: Ship, hits_left: float) -> float:
    """The bullets beyond 20 for each mine, or beyond the fewer that there will be asteroids and time for."""
    if ship.bullets == UNLIMITED:
        return UNLIMITED_READING
    usable = lesser(0.25 * hits_left, 0.5 * greater(world.time_limit - world.time - FUSE_TIME, 0.0) / RELOAD_TIME)
    wanted = usable if ship.mines == UNLIMITED else lesser(usable, BULLETS_PER_MINE * ship.mines)
    return float(max(ship.bullets - int(wanted), 0))


@asteroid_sense(
    unit="hits",
    kind="count",
    words={
        -1: "splitting it would give the rival's mine more to catch",
        0: "our mine will get it anyway",
        1: "a shot at it gains just the usual hit",
        2: "a shot would take it from the rival",
        3: "splitting it gives our mine more to catch",
    },
)
def worth(asteroid: Asteroid, forecast: Forecast) -> float:
    """What a shot at the asteroid adds to our lead, from -1 to 3. A split in a blast gives the mine's owner two."""
    hit_by, splits = forecast.hit_by[asteroid.number], asteroid.size > 1.0
    in_ours, in_theirs = (3.0 if splits else 0.0), (-1.0 if splits else 2.0)
    elsewhere = 2.0 if (hit_by == RIVAL_BULLET) & (asteroid.size < 2.0) else 1.0
    return in_ours if hit_by == OWN_MINE else in_theirs if hit_by == RIVAL_MINE else elsewhere


@ship_sense(
    unit="s",
    words={0: "the way to the rival is clear for the first {}", FORESIGHT: "the way to the rival is clear"},
    work=9,
)
def way_to_rival(world: World, ship: Ship, rival: Ship, routes: Routes) -> float:
    """For how long the way to the rival is clear, up to 1.5 s."""
    return room_to_rival(routes, world, ship, rival) if rival.lives > 0 else 0.0


@ship_sense(
    unit="lives",
    kind="count",
    words={
        -1: "the ship is behind on lives",
        0: "the ship has no lead in lives",
        1: "the ship has one life more than the rival",
        2: "the ship has {number} lives more than the rival",
    },
)
def life_lead(ship: Ship, rival: Ship) -> float:
    """The ship's lives less the rival's; 0 if there is no rival."""
    return float(ship.lives - rival.lives) if rival.lives > 0 else 0.0


@ship_sense(unit="hits", words="the rival can expect {} from each of its lives")
def stake(world: World, ship: Ship, rival: Ship, hits_left: float) -> float:
    """The hits that the rival can still expect, for each of its lives. It is taken to have as many bullets as we do."""
    hits = lesser(0.5 * hits_left, (world.time_limit - world.time) / RELOAD_TIME)
    hits = hits if ship.bullets == UNLIMITED else lesser(hits, float(ship.bullets))
    return hits / rival.lives if rival.lives > 0 else 0.0


TACTICAL_SENSES = senses_in(globals())
