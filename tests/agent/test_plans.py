"""The senses that look past the aim, and those of a ring, on scenes whose answers come from geometry."""

import math

import pytest
from tests.agent.test_duels import first_sight, ring
from tests.scenes import Scripted, rock, scene, sensed

from kessler_agent.game.world import NEVER


def at(angle, distance=300, size=1):
    return rock(500 + distance * math.cos(math.radians(angle)), 400 + distance * math.sin(math.radians(angle)), size)


def after_a_mine(rocks):
    return sensed(scene(rocks, 0.05, mines_remaining=1), 1, Scripted(mine=True))


def test_outlook_is_ten_hits_at_most_and_favours_the_way_to_more_targets():
    assert sensed(scene([at(5)]))[0]["outlook"] == pytest.approx(10 / 11)  # One hit, after the time of one shot.
    left, right, *rest = sensed(scene([at(15), at(-15), at(35), at(55, size=4)]))
    assert right["outlook"] < left["outlook"] < rest[-1]["outlook"] < 10


def test_outlook_counts_three_for_a_split_in_our_blast():
    assert after_a_mine([at(5, 100, size=2)])[0]["outlook"] == pytest.approx(3 * 10 / 11)


def test_an_asteroid_is_screened_by_a_nearer_one_that_our_mine_will_get():
    rocks = [at(0, 100), at(0, 300, size=2), at(20, 300, size=2)]
    assert [each["screened"] for each in after_a_mine(rocks)] == [0, 1, 0]
    assert [each["screened"] for each in sensed(scene(rocks))] == [0, 0, 0]


def test_the_race_is_lost_by_starting_with_what_the_rival_cannot_reach_in_time():
    """The rival needs 0.7 s for the second, and longer for the first. We need 0.5 s for either, and 0.9 s for both."""
    rocks, rival = [at(-40, 250), at(40, 250)], {"position": (700, 750), "angle": 180}
    assert [each["race_loss"] for each in sensed(scene(rocks, rival=rival))] == [1, 0]
    assert [each["race_loss"] for each in sensed(scene(rocks))] == [0, 0]


@pytest.mark.parametrize(("x", "ripening"), [(965, 1), (655, -1), (800, 0)])
def test_ripening_is_what_a_later_blast_would_catch_or_miss(x, ripening):
    """The blast reaches 158 px. By then the asteroid has come 300 px, and a moment later 330 px."""
    assert first_sight(scene([rock(x, 400, 1, 100, 180)], 10.0, mines_remaining=1))["ripening"] == ripening


def test_a_ring_encloses_the_ship_but_for_its_gap():
    whole = ring(24, 200, 3)
    shut, open_at_60, open_at_240 = (sensed(scene(whole[:k] + whole[k + n :]))[0] for k, n in [(0, 0), (3, 3), (15, 3)])
    assert (shut["enclosure"], shut["gap"]) == (100, NEVER)
    # The gap is 60° wide between centres, and an asteroid and the hull take 14° from each side.
    assert open_at_60["enclosure"] == pytest.approx(100 * (360 - 32) / 360, abs=1)
    assert (open_at_60["gap"], open_at_240["gap"]) == (48, 132)
