"""The built-in scenario families. Each turns a seed into a scenario, with a generator of its own."""

import math
import random
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from kessler_agent.game.world import RADIUS_PER_SIZE, SHIP_RADIUS
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.sim.start import place_asteroid

Point = tuple[float, float]
Arguments = dict[str, Any]

STANDARD_MAP = (1000, 800)
SMALL_MAP = (800, 600)
COURSE_MINES = 3
FIELD_CLEARANCE = 150.0  # px from a ship to any asteroid's centre


class Arena(NamedTuple):
    rng: random.Random
    width: int
    height: int
    ships: list[Point]


def asteroid(x: float, y: float, angle: float, speed: float, size: int) -> Arguments:
    return {"position": (x, y), "angle": angle, "speed": speed, "size": size}


def ring(x: float, y: float, radius: float, start: float, count: int, speed: float, size: int) -> list[Arguments]:
    """Asteroids that close on (x, y). The first lies at `start` degrees."""
    angles = [start + 360.0 * k / count for k in range(count)]
    places = [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in map(math.radians, angles)]
    return [asteroid(*place, angle + 180.0, speed, size) for place, angle in zip(places, angles, strict=True)]


def standard_field(arena: Arena) -> Arguments:
    """Ten large asteroids as kesslergame draws them from a seed, with none near a ship."""
    while True:
        seed = arena.rng.getrandbits(32)
        rng = random.Random(seed)
        places = (place_asteroid({}, arena.width, arena.height, rng)[:2] for _ in range(10))
        if all(math.dist(place, ship) > FIELD_CLEARANCE for place in places for ship in arena.ships):
            return {"num_asteroids": 10, "seed": seed, "time_limit": 60.0}


def course_field(arena: Arena) -> Arguments:
    """The standard field as courses mark it, with three mines for each ship."""
    return standard_field(arena)


def scattered(arena: Arena, count: int, sizes: tuple[int, ...]) -> Arguments:
    rng, top_speed = arena.rng, arena.rng.choice((40.0, 80.0, 120.0, 160.0))
    asteroids: list[Arguments] = []
    while len(asteroids) < count:
        x, y = rng.uniform(0, arena.width), rng.uniform(0, arena.height)
        if all(math.dist((x, y), ship) > 100.0 for ship in arena.ships):
            asteroids.append(asteroid(x, y, rng.uniform(0, 360), rng.uniform(0, top_speed), rng.choice(sizes)))
    return {"asteroid_states": asteroids}


def dense_field(arena: Arena) -> Arguments:
    return scattered(arena, arena.rng.randint(30, 60), (1, 2, 3, 4))


def walls(arena: Arena) -> Arguments:
    """One or two rows of asteroids that cross the map."""
    rng, asteroids = arena.rng, []
    course, count, size = rng.choice((0, 90, 180, 270)), rng.randint(5, 10), rng.choice((3, 4, 4, 4))
    for angle in [course, course + 180][: rng.choice((1, 1, 2))]:
        speed, stagger, offset = rng.choice((30, 60, 60, 100, 150)), rng.choice((0, 0, 0.03)), rng.uniform(0, 0.2)
        for k in range(count):
            along, across = offset + k * stagger, (k + 0.5) / count
            along = along if angle % 360 < 180 else 1.0 - along
            x, y = (along, across) if angle % 180 == 0 else (across, along)
            asteroids.append(asteroid(x * arena.width, y * arena.height, angle, speed, size))
    return {"asteroid_states": asteroids}


def rings(arena: Arena) -> Arguments:
    """Rings that close on each ship, on one of them, or on a point between them."""
    rng, asteroids = arena.rng, []
    middle = (arena.width / 2, arena.height / 2)
    size = rng.choice((1, 2, 3, 4, 4))
    count = rng.randint(*{1: (40, 100), 2: (20, 40), 3: (12, 24), 4: (10, 18)}[size])
    radius, speed = rng.uniform(180, 380), rng.choice((0, 30, 30, 30, 60, 120 if size <= 2 else 45))
    for x, y in rng.choice((arena.ships, arena.ships, arena.ships[:1], [middle])):
        asteroids += ring(x, y, radius, rng.uniform(0, 360), count, speed, size)
    return {"asteroid_states": asteroids}


def corridors(arena: Arena) -> Arguments:
    """A lattice of asteroids with a lane through it: straight, zigzag or curved, and still or sliding along itself."""
    rng, asteroids = arena.rng, []
    upright = rng.random() < 0.3 and len(arena.ships) == 1
    length, breadth = (arena.height, arena.width) if upright else (arena.width, arena.height)
    ship_along, ship_across = arena.ships[0][::-1] if upright else arena.ships[0]
    size, bend = rng.choice((1, 2, 4, 4) if len(arena.ships) == 1 else (1, 2, 2, 3)), rng.choice((0, 0, 100, 180))
    speed = rng.choice((0, 60, 120, 120) if bend == 0 else (30, 30, 60) if size > 2 else (30, 90, 120))
    half_lane, zigzag, phase = rng.uniform(65, 110), rng.random() < 0.5, rng.uniform(0, 2 * math.pi)
    columns, rows = round(length / rng.uniform(40, 65)), round(breadth / rng.uniform(50, 70))
    course = rng.choice((0, 180)) + (90 if upright else 0)

    def lane(along: float) -> float:
        wave = math.sin(2.0 * math.pi * along / length + phase)
        return bend * (math.asin(wave) * 2.0 / math.pi if zigzag else wave)

    for column in range(columns):
        along = column * length / columns
        centre = ship_across + lane(along) - lane(ship_along)
        for across in (row * breadth / rows for row in range(rows)):
            if abs((across - centre + breadth / 2) % breadth - breadth / 2) > half_lane:
                asteroids.append(asteroid(*((across, along) if upright else (along, across)), course, speed, size))
    return {"asteroid_states": asteroids}


def crowded(arena: Arena) -> Arguments:
    """A field with little room to move, or to get away from a mine."""
    rng = arena.rng
    sizes, least, most = rng.choice((((1, 2, 3, 4), 50, 90), ((3, 4), 25, 50), ((1, 1, 2), 100, 180)))
    return scattered(arena, rng.randint(least, most), sizes)


def closing(arena: Arena) -> Arguments:
    """Up to three rings, one inside another, that close on each ship or on the point between them."""
    rng, asteroids = arena.rng, []
    between = (fmean(x for x, _ in arena.ships), fmean(y for _, y in arena.ships))
    centres, radius = rng.choice((arena.ships, [between])), rng.uniform(150, 260)
    for _ in range(rng.choice((1, 1, 2, 3))):
        size, speed, start = rng.choice((1, 2, 3, 4)), rng.choice((20, 30, 45, 60, 90)), rng.uniform(0, 360)
        count = min(round(math.pi * radius / (size * RADIUS_PER_SIZE + rng.uniform(4, 30))), 120 // size)
        for x, y in centres:
            asteroids += ring(x, y, radius, start, count, speed, size)
        radius += rng.uniform(60, 110)
    return {"asteroid_states": asteroids}


def angled(arena: Arena) -> Arguments:
    """A lattice with a slanting lane through each ship. It slides across the map, so the lanes sweep over them."""
    rng, asteroids = arena.rng, []
    slant, half_lane = math.radians(rng.choice((-1, 1)) * rng.uniform(15, 60)), rng.uniform(70, 120)
    size, speed, course = rng.choice((1, 2, 2, 3)), rng.choice((0, 30, 60, 120)), rng.choice((0, 180))
    columns, rows = round(arena.width / rng.uniform(45, 80)), round(arena.height / rng.uniform(50, 80))
    for column, row in product(range(columns), range(rows)):
        x, y = column * arena.width / columns, row * arena.height / rows
        if all(abs((y - b) * math.cos(slant) - (x - a) * math.sin(slant)) > half_lane for a, b in arena.ships):
            asteroids.append(asteroid(x, y, course, speed, size))
    return {"asteroid_states": asteroids}


def scarce(arena: Arena) -> Arguments:
    """Another layout, with bullets for only a part of it."""
    rng = arena.rng
    layout = rng.choice((walls, rings, corridors, dense_field, None, None))
    arguments = layout(arena) if layout else scattered(arena, rng.randint(3, 10), (4,))
    share = 0.05 if layout is corridors else rng.choice((0.05, 0.1, 0.25, 0.5, 0.75))
    return {**arguments, "ammo_limit_multiplier": share, "stop_if_no_ammo": rng.random() < 0.7}


def mixed(arena: Arena) -> Arguments:
    layout = arena.rng.choice((None, None, walls, walls, rings, rings, corridors, dense_field, scarce, scarce))
    return layout(arena) if layout else scattered(arena, arena.rng.randint(3, 12), (4,))


def build(family: str, layout: Callable[[Arena], Arguments], duel: bool, seed: int) -> Scenario:
    rng = random.Random(f"{family}:{seed}")
    standard = layout in (standard_field, course_field)
    width, height = STANDARD_MAP if standard or duel else rng.choice((STANDARD_MAP, SMALL_MAP))
    if duel:
        gap, tilt = rng.uniform(100, 300), rng.choice((0.0, 0.0, math.pi / 2, rng.uniform(0, math.pi)))
        dx, dy = gap * math.cos(tilt), gap * math.sin(tilt)
        places = [(width / 2 - dx, height / 2 - dy), (width / 2 + dx, height / 2 + dy)]
    else:
        reach = 0.0 if standard else rng.choice((0.0, 0.4))
        places = [(width * (0.5 + rng.uniform(-reach, reach)), height * (0.5 + rng.uniform(-reach, reach)))]
    arguments = layout(Arena(rng, width, height, places))
    if "asteroid_states" in arguments:
        arguments["asteroid_states"] = [state for state in arguments["asteroid_states"] if clear_of(places, state)]
    armed = duel or "ammo_limit_multiplier" in arguments
    mines = rng.choice((0, 1, 3, 3, 3, 3, 5, 10)) if armed else 0
    mines = rng.choice((3, 3, 5, 10)) if layout in (crowded, closing, angled) else mines
    mines = COURSE_MINES if layout is course_field else mines
    ships = [
        {"position": place, "angle": 90.0 if standard else 90.0 * rng.randrange(4), "mines_remaining": mines}
        for place in places
    ]
    time_limit = rng.choice((30.0, 30.0, 45.0, 60.0)) if duel else 100.0 if layout is corridors else 60.0
    name = f"{family}:{seed}"
    usual = {"name": name, "map_size": (width, height), "ship_states": ships, "seed": 0, "time_limit": time_limit}
    return Scenario({**usual, **arguments}, name, family)


def clear_of(ships: list[Point], state: Arguments) -> bool:
    reach = 2.0 * SHIP_RADIUS + state["size"] * RADIUS_PER_SIZE
    return all(math.dist(ship, state["position"]) > reach for ship in ships)


LAYOUTS = {
    "field": standard_field,
    "course": course_field,
    "walls": walls,
    "rings": rings,
    "corridors": corridors,
    "dense": dense_field,
    "crowded": crowded,
    "closing": closing,
    "angled": angled,
    "scarce": scarce,
    "mixed": mixed,
}
FAMILIES: dict[str, Callable[[int], Scenario]] = {
    name + suffix: partial(build, name + suffix, layout, bool(suffix))
    for suffix in ("", "-duel")
    for name, layout in LAYOUTS.items()
}
