"""A scenario's first frame, as arrays."""

import math
import random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.game.world import UNLIMITED, hits_in
from kessler_tuner.runtime.compiler.records import new_table

BORDER_NUDGE = 1e-10  # px by which the game moves an asteroid that starts on an edge


class AsteroidStart:
    x: float
    y: float
    vx: float
    vy: float
    size: float


class ShipStart:
    x: float
    y: float
    heading: float
    lives: int
    mines: int


class Opening:
    width: float
    height: float
    dt: float
    time_limit: float
    bullets: int
    stop_if_no_ammo: bool
    asteroids: int
    ships: int
    possible_hits: int


class Start(NamedTuple):
    opening: NDArray[np.void]  # One record.
    asteroids: NDArray[np.void]
    ships: NDArray[np.void]


def build_start(arguments: dict[str, Any], frequency: float, rng: random.Random) -> Start:
    """Lay out kesslergame's Scenario(**arguments). `rng` stands for the game's seeded random generator."""
    width, height = arguments["map_size"]
    states = arguments.get("asteroid_states") or [{}] * arguments["num_asteroids"]
    asteroids = [place_asteroid(state, width, height, rng) for state in states]
    ships = [
        (*state["position"], state.get("angle", 90.0), state.get("lives", 3), state.get("mines_remaining", 0))
        for state in arguments["ship_states"]
    ]
    hits = int(sum(hits_in(asteroid[-1]) for asteroid in asteroids))
    multiplier = arguments.get("ammo_limit_multiplier")
    bullets = max(1, round(hits * multiplier)) if multiplier else UNLIMITED
    stops = bool(arguments.get("stop_if_no_ammo"))
    opening = (
        width,
        height,
        1.0 / frequency,
        arguments["time_limit"],
        bullets,
        stops,
        len(asteroids),
        len(ships),
        hits,
    )
    return Start(new_table(Opening, [opening]), new_table(AsteroidStart, asteroids), new_table(ShipStart, ships))


def place_asteroid(
    state: dict[str, Any], width: int, height: int, rng: random.Random
) -> tuple[float, float, float, float, float]:
    x: float
    y: float
    if state:
        x, y = off_the_border(state["position"][0], width), off_the_border(state["position"][1], height)
    else:
        x, y = rng.randrange(0, width), rng.randrange(0, height)
    size = state.get("size") or 4
    angle = rng.random() * 2.0 * math.pi if state.get("angle") is None else math.radians(state["angle"])
    top_speed = 60.0 * (2.0 + (4.0 - size) / 4.0)
    speed = top_speed * rng.random() if state.get("speed") is None else state["speed"]
    rng.random(), rng.random()  # The game draws a pose and a spin for the picture.
    return x, y, speed * math.cos(angle), speed * math.sin(angle), size


def off_the_border(position: float, span: float) -> float:
    if abs(position) <= 1e-14:
        return position + BORDER_NUDGE
    return position - BORDER_NUDGE if math.isclose(position, span) else position
