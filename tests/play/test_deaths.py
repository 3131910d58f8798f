import pytest

from kessler_tuner.tasks.kessler.engines.deaths import Watched, deaths_in
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

FAR_ROCK = {"position": (900, 700), "speed": 0, "angle": 0, "size": 1}


class Steady:
    def __init__(self, thrust=0.0, mine=False):
        self.action = thrust, 0.0, False, mine

    def actions(self, ship_state, game_state):
        return self.action


def deaths_of(controllers, places, rocks, safe_mode):
    ships = [{"position": place, "angle": 0.0, "lives": 1, "mines_remaining": 1} for place in places]
    arguments = {"name": "x", "map_size": (1000, 800), "ship_states": ships, "seed": 0, "time_limit": 4.0}
    watched = list(map(Watched, controllers))
    scenario = Scenario({**arguments, "asteroid_states": [FAR_ROCK, *rocks]}, "x", "x")
    return deaths_in(watched, run_game(scenario, watched, safe_mode))


@pytest.mark.parametrize("safe_mode", [False, True])
def test_each_death_has_its_frame_and_what_caused_it_even_if_it_ends_the_game(safe_mode):
    rock = {"position": (200, 100), "speed": 60, "angle": 180, "size": 2}  # 64 px from touching, at 2 px a frame
    (death,) = deaths_of([Steady()], [(100.5, 100)], [rock], safe_mode)
    assert (death.frame, death.ship, death.cause, death.size) == (31, 0, "asteroid", 2)
    assert (death.x, death.vx) == pytest.approx((136, -60))

    blasted = deaths_of([Steady(), Steady(mine=True)], [(100, 100), (200, 100)], [], safe_mode)
    assert [each[:5] for each in blasted] == [(90, 0, "rival_mine", 200, 100), (90, 1, "own_mine", 200, 100)]

    rammed = deaths_of([Steady(thrust=480.0), Steady()], [(100, 100), (200, 100)], [], safe_mode)
    assert [(each.ship, each.cause) for each in rammed] == [(0, "ship"), (1, "ship")]
    assert (rammed[0].x, rammed[0].y) == (200, 100)
