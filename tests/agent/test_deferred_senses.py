"""A sense is measured only where it could matter."""

import pytest
from tests.scenes import ANY, rock, scene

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


@pytest.mark.parametrize(("size", "lives", "measured"), [(2, 1, True), (2, 3, False), (1, 1, False)])
def test_a_sense_of_the_ship_waits_for_every_condition_before_it(size, lives, measured):
    inputs = {"size": INPUTS["size"], "lives": {"range": [0, 3], "terms": {"few": [0, 0, 1, 2]}}, "pace": ANY}
    rules = ["IF size IS large AND lives IS few AND pace IS any THEN fire IS yes"]
    fire = {"inference": "tsk", "inputs": inputs, "rules": rules, "output": {"range": [0, 1], "terms": {"yes": 1}}}
    fire["output"]["default"] = 0
    agent = check_agent({"policy": "pilot", "systems": {"fire": fire}})
    controller = FuzzyController(agent, lazy=True)
    assert run_game(scene([rock(600, 400, size)], lives=lives), [controller]).teams[0].shots_fired == measured
    assert (controller.decision.readings[controller.wiring.calls[agent.call("pace")]].at > 0) == measured


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(("second", "fires"), [("lives IS few", False), ("distance IS near", True)])
def test_a_penalty_keeps_the_true_reading_of_a_sense_that_another_names(second, fires, lazy):
    few = {"range": [0, 10], "terms": {"few": [0, 0, 3, 5]}}
    rules = ["IF patience IS any THEN fire IS +1", f"IF hits_left IS few AND {second} THEN fire IS -1"]
    inputs = {"patience": ANY, "hits_left": few, "lives": few, "distance": INPUTS["distance"]}
    output = {"range": [-1, 1], "baseline": 0, "terms": {"-1": -1, "+1": 1}}
    fire = {"inference": "tsk", "defuzzifier": "weighted_sum", "rules": rules, "output": output}
    fire["inputs"] = {name: each for name, each in inputs.items() if name in str(rules)}
    controller = FuzzyController(check_agent({"policy": "pilot", "systems": {"fire": fire}}), lazy=lazy)
    assert run_game(scene([rock(800, 400)], lives=1), [controller]).teams[0].shots_fired == fires
