"""The game's rules, frame by frame beside kesslergame, under seeded random actions."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from kessler_agent.game.state import blank
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.sim.game import advance, set_up
from kessler_tuner.tasks.kessler.sim.state import Craft, Game


class Lockstep:
    """Acts at random in kesslergame, does the same in the simulator's source, and compares the two each frame."""

    def __init__(self, scenario, seed):
        self.dice = random.Random(seed)
        self.game = blank(Game, scenario.possible_hits + 200)
        self.crafts = self.game.crafts = [blank(Craft, 0) for _ in range(scenario.ships)]
        opening, asteroids, ships = (
            [SimpleNamespace(**dict(zip(x.dtype.names, x.item(), strict=True))) for x in part]
            for part in scenario.start
        )
        set_up(self.game, opening[0], asteroids, ships)

    def actions(self, ship_state, game_state):
        while self.game.frames < game_state.frame:
            advance(self.game)
            assert not self.game.over
        craft, world, theirs = self.crafts[ship_state.id - 1], self.game.world, game_state.compact
        assert rows(world.asteroids, "x", "y", "vx", "vy", "size") == [row[:5] for row in theirs["asteroids"]]
        assert rows(world.bullets, "x", "y", "vx", "vy") == [row[:4] for row in theirs["bullets"]]
        assert rows(world.mines, "x", "y", "fuse") == [[*row[:2], row[4]] for row in theirs["mines"]]
        ship = craft.ship
        assert (ship.x, ship.y, ship.vx, ship.vy) == (*ship_state.position, *ship_state.velocity)
        assert (ship.heading, ship.lives, ship.immunity) == (
            ship_state.heading,
            ship_state.lives_remaining,
            ship_state.respawn_time_left,
        )
        assert (ship.bullets, ship.mines) == (ship_state.bullets_remaining, ship_state.mines_remaining)
        rival = self.game.second if ship_state.id == 1 else self.crafts[0].ship
        shown = [[*row[:6], row[11]] for row in theirs["ships"] if row[8] != ship_state.id]
        assert shown == [[rival.x, rival.y, rival.vx, rival.vy, rival.speed, rival.heading, rival.lives]][: rival.lives]
        action, dice = craft.action, self.dice
        if dice.random() < 0.1:  # Held for a while, so that ships reach top speed and come to rest.
            action.thrust = dice.choice([0.0, 50.0, 480.0, -600.0, dice.uniform(-480, 480)])
            action.turn_rate = dice.choice([0.0, 5.0, 200.0, dice.uniform(-180, 180)])
            action.fire = dice.random() < 0.6
        action.mine = dice.random() < 0.02
        return action.thrust, action.turn_rate, action.fire, action.mine


class Seat:
    def __init__(self, lockstep):
        self.actions = lockstep.actions


def rows(objects, *fields):
    return [[getattr(objects, field)[i] for field in fields] for i in range(objects.count)]


def assert_same_game(scenario, seed):
    lockstep = Lockstep(scenario, seed)
    score = run_game(scenario, [Seat(lockstep) for _ in range(scenario.ships)])
    while not lockstep.game.over:
        advance(lockstep.game)
    assert lockstep.game.world.time == score.sim_time
    ours = [(c.tally.hits, c.tally.bullets_hit, c.tally.shots, c.tally.deaths) for c in lockstep.crafts]
    assert ours == [(t.asteroids_hit, t.bullets_hit, t.shots_fired, t.deaths) for t in score.teams]
    return score


def made(ships, asteroids, **arguments):
    usual = {"name": "made", "map_size": (1000, 800), "seed": 0, "time_limit": 20.0}
    return Scenario({**usual, "ship_states": ships, "asteroid_states": asteroids, **arguments}, "made", "made")


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_agrees_in_every_frame(family):
    assert_same_game(FAMILIES[family](1).lasting(8.0), seed=family)


@pytest.mark.parametrize("frequency", [5.0, 24.0, 60.0, 144.0])
def test_any_frame_rate_agrees(frequency):
    assert_same_game(replace(FAMILIES["field-duel"](2).lasting(8.0), frequency=frequency), seed=1)


@pytest.mark.parametrize("seed", range(4))
def test_ships_that_crash_and_lay_mines_on_a_tiny_map_agree(seed):
    ships = [{"position": (x, 60), "lives": 9, "mines_remaining": -1 if seed else 2} for x in (30, 90)]
    asteroids = [{"position": (-900.0, 1000.0), "size": 2}, {"position": (0, 120), "size": 3}]
    score = assert_same_game(made(ships, asteroids, map_size=(400, 120)), seed)
    assert sum(team.deaths for team in score.teams) > 0


STILL = {"speed": 0, "angle": 0, "size": 4}


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (made([{"position": (500, 400)}], [{"position": (500, 400), **STILL, "size": 1}]), "no_asteroids"),
        (made([{"position": (500, 400), "lives": 1}], [{"position": (510, 400), **STILL}]), "no_ships"),
        (made([{"position": (500, 400)}], [{"position": (10, 10), **STILL}], time_limit=1.0), "time_expired"),
        (
            made(
                [{"position": (500, 400)}],
                [{"position": (10, 10), **STILL}],
                ammo_limit_multiplier=0.1,
                stop_if_no_ammo=True,
            ),
            "out_of_bullets",
        ),
    ],
)
def test_every_stop_condition_agrees(scenario, reason):
    assert assert_same_game(scenario, seed=3).stop_reason.name == reason
