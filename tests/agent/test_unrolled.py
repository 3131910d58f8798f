import random

import pytest

from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_agent.fuzzy.definition import system_from_table
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.unrolled import unrolled

SCORECARD = {
    "inference": "tsk",
    "defuzzifier": "weighted_sum",
    "rules": ["IF x IS block OR x IS NOT wide THEN y IS gain WITH 0.3", "IF x IS wide AND x IS ramp THEN y IS loss"],
    "inputs": {"x": {"range": [0, 10], "terms": {"block": [2, 2, 5, 5], "ramp": [4, 4, 7], "wide": [-3, 3, 12]}}},
    "output": {"range": [-9, 9], "terms": {"gain": 4, "loss": -7}},
}


@pytest.mark.parametrize(
    "system", [system_from_table("y", SCORECARD), *read_agent(BUILT_IN_AGENTS["champion-2"]).systems]
)
def test_one_loop_gives_the_same_bits_as_a_loop_for_each_step(system):
    rules, dice, columns = RuleBase([system]), random.Random(0), {}
    for each in system.inputs:
        corners = [corner for term in each.terms.values() for corner in term]
        between = [dice.uniform(2 * each.low - each.high, 2 * each.high - each.low) for _ in range(20)]
        columns[each.name] = dice.choices([*corners, *between, 1e9], k=200)
    buffer, layout = rules.run(columns), rules.program.layouts[system.name]
    expected, buffer[layout.output] = buffer[layout.output], []
    unrolled(rules.program.steps, list(layout.inputs.values()), layout.output)(buffer, 200)
    assert buffer[layout.output] == expected
