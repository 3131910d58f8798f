"""`execution_time` charges a sense for what it costs, so that a rule on a costly one must pay for it."""

import pytest
from tests.scenes import ANY, rock, scene

from kessler_agent import ship_sense
from kessler_agent.controller import FuzzyController
from kessler_agent.files.agents import check_agent
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game


def work_of(sense, asteroids):
    """Of one frame, in which only `fire` is asked."""
    rules, output = [f"IF {sense} IS any THEN fire IS no"], {"range": [0, 1], "terms": {"no": 0}}
    fire = {"inference": "tsk", "inputs": {sense: ANY}, "rules": rules, "output": output}
    controller = FuzzyController(check_agent({"policy": "pilot", "systems": {"fire": fire}}), lazy=True)
    run_game(scene([rock(100, 50 * n) for n in range(1, asteroids + 1)], mines_remaining=1), [controller])
    return controller.work


@pytest.mark.parametrize(
    ("sense", "for_each_asteroid"),
    [("lives", 0), ("pace", 1), ("claimed", 40 + 10), ("safety", 40 + 10 + 12), ("getaway", 40 + 10 + 12 + 40)],
)
def test_a_sense_is_charged_for_the_asteroids_that_it_and_its_forecast_look_at(sense, for_each_asteroid):
    assert [work_of(sense, count) - work_of("speed", count) for count in (1, 5)] == [
        for_each_asteroid,
        5 * for_each_asteroid,
    ]


@pytest.mark.parametrize("work", [-1, 2.5, "5", 10**30])
def test_work_is_a_whole_number_of_steps(work):
    with pytest.raises(ValueError, match="Give a whole number of steps"):
        ship_sense(work=work)
