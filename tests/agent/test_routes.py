"""A route's time to a crash, against flying it in small steps past every asteroid."""

import random

import numpy as np
import pytest

from kessler_agent.game.state import blank
from kessler_agent.game.world import Ship, World, face
from kessler_agent.senses.forecast import Forecast, play_forward
from kessler_agent.senses.routes import FORESIGHT, Routes, begin_routes, check_route, check_stop, set_route

ASTEROIDS = 70
TIMES = np.arange(0.0, FORESIGHT, 0.001)


def random_scene(dice):
    world, ship, rival = blank(World, ASTEROIDS), blank(Ship, 0), blank(Ship, 0)
    world.width, world.height, world.dt, world.asteroids.count = 2000.0, 2000.0, 0.001, ASTEROIDS
    for name, low, high in (("x", 400, 1600), ("y", 400, 1600), ("vx", -150, 150), ("vy", -150, 150)):
        setattr(world.asteroids, name, [dice.uniform(low, high) for _ in range(ASTEROIDS)])
    world.asteroids.size = [float(dice.randint(1, 4)) for _ in range(ASTEROIDS)]
    ship.x, ship.y, ship.speed = 1000.0, 1000.0, dice.uniform(-240, 240)
    face(ship, dice.uniform(0, 360))
    forecast, routes = blank(Forecast, ASTEROIDS), blank(Routes, ASTEROIDS)
    play_forward(forecast, world, ship, rival)
    begin_routes(routes, world, ship, rival, forecast, 0.0)
    check_stop(routes, world, ship)
    return routes, world, ship


def flown_until_crash(routes, world, ship):
    rocks, steps = world.asteroids, routes.steps + 1
    x, y = (np.interp(TIMES, 0.1 * np.arange(steps), each[:steps]) for each in (routes.x, routes.y))
    dx = rocks.x + np.outer(TIMES, rocks.vx) - (ship.x + x)[:, None]
    dy = rocks.y + np.outer(TIMES, rocks.vy) - (ship.y + y)[:, None]
    touching = (np.hypot(dx, dy) <= 20 + 8 * np.array(rocks.size)).any(axis=1)
    return min(TIMES[touching], default=FORESIGHT)


@pytest.mark.parametrize("seed", range(20))
def test_a_route_has_its_true_room_unless_that_is_less_than_is_wanted(seed):
    dice = random.Random(seed)
    routes, world, ship = random_scene(dice)
    assert routes.crash_in == pytest.approx(flown_until_crash(routes, world, ship), abs=0.002)
    routes.siege = 0.0
    for _ in range(8):
        set_route(routes.trial, dice.uniform(-110, 110), dice.choice((-1.0, 1.0)), 0.0, dice.choice((0.3, 0.8)))
        wanted = dice.uniform(-1.0, 1.4)
        room = check_route(routes, routes.trial, world, ship, False, 0.0, wanted)
        true = flown_until_crash(routes, world, ship)
        assert true - 0.002 <= room <= max(true, wanted) + 0.002
