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
FIELD_CLEARANCE = 150.0  # px from a ship to any asteroid's centre


class Site(NamedTuple):
    dice: random.Random
    width: int
    height: int
    ships: list[Point]


def rock(x: float, y: float, angle: float, speed: float, size: int) -> Arguments:
    return {"position": (x, y), "angle": angle, "speed": speed, "size": size}


def standard_field(site: Site) -> Arguments:
    """Ten large asteroids as kesslergame draws them from a seed, with none near a ship."""
    while True:
        seed = site.dice.getrandbits(32)
        dice = random.Random(seed)
        places = (place_asteroid({}, site.width, site.height, dice)[:2] for _ in range(10))
        if all(math.dist(place, ship) > FIELD_CLEARANCE for place in places for ship in site.ships):
            return {"num_asteroids": 10, "seed": seed, "time_limit": 60.0}


def scattered(site: Site, count: int, sizes: tuple[int, ...]) -> Arguments:
    dice, top_speed = site.dice, site.dice.choice((40.0, 80.0, 120.0, 160.0))
    rocks: list[Arguments] = []
    while len(rocks) < count:
        x, y = dice.uniform(0, site.width), dice.uniform(0, site.height)
        if all(math.dist((x, y), ship) > 100.0 for ship in site.ships):
            rocks.append(rock(x, y, dice.uniform(0, 360), dice.uniform(0, top_speed), dice.choice(sizes)))
    return {"asteroid_states": rocks}


def dense_field(site: Site) -> Arguments:
    return scattered(site, site.dice.randint(30, 60), (1, 2, 3, 4))


def walls(site: Site) -> Arguments:
    """One or two rows of asteroids that cross the map."""
    dice, rocks = site.dice, []
    course, count, size = dice.choice((0, 90, 180, 270)), dice.randint(5, 10), dice.choice((3, 4, 4, 4))
    for angle in [course, course + 180][: dice.choice((1, 1, 2))]:
        speed, stagger, offset = dice.choice((30, 60, 60, 100, 150)), dice.choice((0, 0, 0.03)), dice.uniform(0, 0.2)
        for k in range(count):
            along, across = offset + k * stagger, (k + 0.5) / count
            along = along if angle % 360 < 180 else 1.0 - along
            x, y = (along, across) if angle % 180 == 0 else (across, along)
            rocks.append(rock(x * site.width, y * site.height, angle, speed, size))
    return {"asteroid_states": rocks}


def rings(site: Site) -> Arguments:
    """Rings that close on each ship, on one of them, or on a point between them."""
    dice, rocks = site.dice, []
    middle = (site.width / 2, site.height / 2)
    size = dice.choice((1, 2, 3, 4, 4))
    count = dice.randint(*{1: (40, 100), 2: (20, 40), 3: (12, 24), 4: (10, 18)}[size])
    radius, speed = dice.uniform(180, 380), dice.choice((0, 30, 30, 30, 60, 120 if size <= 2 else 45))
    for x, y in dice.choice((site.ships, site.ships, site.ships[:1], [middle])):
        start = dice.uniform(0, 360)
        for k in range(count):
            angle = start + 360.0 * k / count
            dx, dy = radius * math.cos(math.radians(angle)), radius * math.sin(math.radians(angle))
            rocks.append(rock(x + dx, y + dy, angle + 180.0, speed, size))
    return {"asteroid_states": rocks}


def corridors(site: Site) -> Arguments:
    """A lattice of asteroids with a lane through it: straight, zigzag or curved, and still or sliding along itself."""
    dice, rocks = site.dice, []
    upright = dice.random() < 0.3 and len(site.ships) == 1
    length, breadth = (site.height, site.width) if upright else (site.width, site.height)
    ship_along, ship_across = site.ships[0][::-1] if upright else site.ships[0]
    size, bend = dice.choice((1, 2, 4, 4) if len(site.ships) == 1 else (1, 2, 2, 3)), dice.choice((0, 0, 100, 180))
    speed = dice.choice((0, 60, 120, 120) if bend == 0 else (30, 30, 60) if size > 2 else (30, 90, 120))
    half_lane, zigzag, phase = dice.uniform(65, 110), dice.random() < 0.5, dice.uniform(0, 2 * math.pi)
    columns, rows = round(length / dice.uniform(40, 65)), round(breadth / dice.uniform(50, 70))
    course = dice.choice((0, 180)) + 90 * upright

    def lane(along: float) -> float:
        wave = math.sin(2.0 * math.pi * along / length + phase)
        return bend * (math.asin(wave) * 2.0 / math.pi if zigzag else wave)

    for column in range(columns):
        along = column * length / columns
        centre = ship_across + lane(along) - lane(ship_along)
        for across in (row * breadth / rows for row in range(rows)):
            if abs((across - centre + breadth / 2) % breadth - breadth / 2) > half_lane:
                rocks.append(rock(*((across, along) if upright else (along, across)), course, speed, size))
    return {"asteroid_states": rocks}


def crowded(site: Site) -> Arguments:
    """A field with little room to move, or to get away from a mine."""
    dice = site.dice
    sizes, least, most = dice.choice((((1, 2, 3, 4), 50, 90), ((3, 4), 25, 50), ((1, 1, 2), 100, 180)))
    return scattered(site, dice.randint(least, most), sizes)


def closing(site: Site) -> Arguments:
    """Up to three rings, one inside another, that close on each ship or on the point between them."""
    dice, rocks = site.dice, []
    between = (fmean(x for x, _ in site.ships), fmean(y for _, y in site.ships))
    centres, radius = dice.choice((site.ships, [between])), dice.uniform(150, 260)
    for _ in range(dice.choice((1, 1, 2, 3))):
        size, speed, start = dice.choice((1, 2, 3, 4)), dice.choice((20, 30, 45, 60, 90)), dice.uniform(0, 360)
        count = min(round(math.pi * radius / (size * RADIUS_PER_SIZE + dice.uniform(4, 30))), 120 // size)
        for (x, y), k in product(centres, range(count)):
            angle = start + 360.0 * k / count
            dx, dy = radius * math.cos(math.radians(angle)), radius * math.sin(math.radians(angle))
            rocks.append(rock(x + dx, y + dy, angle + 180.0, speed, size))
        radius += dice.uniform(60, 110)
    return {"asteroid_states": rocks}


def angled(site: Site) -> Arguments:
    """A lattice with a slanting lane through each ship. It slides across the map, so the lanes sweep over them."""
    dice, rocks = site.dice, []
    slant, half_lane = math.radians(dice.choice((-1, 1)) * dice.uniform(15, 60)), dice.uniform(70, 120)
    size, speed, course = dice.choice((1, 2, 2, 3)), dice.choice((0, 30, 60, 120)), dice.choice((0, 180))
    columns, rows = round(site.width / dice.uniform(45, 80)), round(site.height / dice.uniform(50, 80))
    for column, row in product(range(columns), range(rows)):
        x, y = column * site.width / columns, row * site.height / rows
        if all(abs((y - b) * math.cos(slant) - (x - a) * math.sin(slant)) > half_lane for a, b in site.ships):
            rocks.append(rock(x, y, course, speed, size))
    return {"asteroid_states": rocks}


def scarce(site: Site) -> Arguments:
    """Another layout, with bullets for only a part of it."""
    dice = site.dice
    layout = dice.choice((walls, rings, corridors, dense_field, None, None))
    arguments = layout(site) if layout else scattered(site, dice.randint(3, 10), (4,))
    share = 0.05 if layout is corridors else dice.choice((0.05, 0.1, 0.25, 0.5, 0.75))
    return {**arguments, "ammo_limit_multiplier": share, "stop_if_no_ammo": dice.random() < 0.7}


def mixed(site: Site) -> Arguments:
    layout = site.dice.choice((None, None, walls, walls, rings, rings, corridors, dense_field, scarce, scarce))
    return layout(site) if layout else scattered(site, site.dice.randint(3, 12), (4,))


def build(family: str, layout: Callable[[Site], Arguments], duel: bool, seed: int) -> Scenario:
    dice = random.Random(f"{family}:{seed}")
    standard = layout is standard_field
    width, height = STANDARD_MAP if standard or duel else dice.choice((STANDARD_MAP, SMALL_MAP))
    if duel:
        gap, tilt = dice.uniform(100, 300), dice.choice((0.0, 0.0, math.pi / 2, dice.uniform(0, math.pi)))
        dx, dy = gap * math.cos(tilt), gap * math.sin(tilt)
        places = [(width / 2 - dx, height / 2 - dy), (width / 2 + dx, height / 2 + dy)]
    else:
        reach = 0.0 if standard else dice.choice((0.0, 0.4))
        places = [(width * (0.5 + dice.uniform(-reach, reach)), height * (0.5 + dice.uniform(-reach, reach)))]
    arguments = layout(Site(dice, width, height, places))
    if "asteroid_states" in arguments:
        arguments["asteroid_states"] = [state for state in arguments["asteroid_states"] if clear_of(places, state)]
    armed = duel or "ammo_limit_multiplier" in arguments
    mines = dice.choice((0, 1, 3, 3, 3, 3, 5, 10)) if armed else 0
    mines = dice.choice((3, 3, 5, 10)) if layout in (crowded, closing, angled) else mines
    ships = [
        {"position": place, "angle": 90.0 if standard else 90.0 * dice.randrange(4), "mines_remaining": mines}
        for place in places
    ]
    time_limit = dice.choice((30.0, 30.0, 45.0, 60.0)) if duel else 100.0 if layout is corridors else 60.0
    name = f"{family}:{seed}"
    usual = {"name": name, "map_size": (width, height), "ship_states": ships, "seed": 0, "time_limit": time_limit}
    return Scenario({**usual, **arguments}, name, family)


def clear_of(ships: list[Point], state: Arguments) -> bool:
    reach = 2.0 * SHIP_RADIUS + state["size"] * RADIUS_PER_SIZE
    return all(math.dist(ship, state["position"]) > reach for ship in ships)


LAYOUTS = {
    "field": standard_field,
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
