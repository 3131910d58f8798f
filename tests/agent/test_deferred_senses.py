"""A sense that can only turn a scorecard's yes into a no is measured only on a yes."""

import pytest
from tests.scenes import rock, scene

from kessler_agent.controller import FuzzyController
from kessler_agent.files.agents import check_agent
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

INPUTS = {
    "size": {"range": [1, 4], "terms": {"small": [1, 1, 2], "large": [1, 2, 4, 4]}},
    "distance": {"range": [0, 400], "terms": {"near": [0, 0, 150, 250], "far": [150, 250, 400, 400]}},
}


@pytest.mark.parametrize(
    ("penalty", "x", "size", "fires", "measured"),
    [
        ("distance IS far", 600, 1, False, False),
        ("distance IS far", 600, 2, True, True),
        ("distance IS far", 800, 2, False, True),
        ("distance IS near", 800, 2, True, True),
        ("distance IS NOT near", 600, 1, False, True),  # No reading is known to silence this rule.
    ],
)
def test_a_penalty_is_measured_only_if_it_could_matter(penalty, x, size, fires, measured):
    rules = ["IF size IS large THEN fire IS +1", f"IF {penalty} THEN fire IS -1"]
    output = {"range": [-1, 1], "baseline": 0, "terms": {"-1": -1, "+1": 1}}
    fire = {"inference": "tsk", "defuzzifier": "weighted_sum", "inputs": INPUTS, "rules": rules, "output": output}
    agent = check_agent({"policy": "pilot", "systems": {"fire": fire}})
    controller = FuzzyController(agent, lazy=True)
    assert run_game(scene([rock(x, 400, size)]), [controller]).teams[0].shots_fired == fires
    reading = controller.decision.readings[controller.wiring.calls[agent.call("distance")]]
    assert (reading.at > 0) == measured
