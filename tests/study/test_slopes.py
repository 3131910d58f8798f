"""Which inputs an agent should read, from scores whose dependence on its rules is known."""

import numpy as np
import pytest

from kessler_agent.agent import Agent
from kessler_spaces.files import SpaceSettings
from kessler_spaces.growth.cards import blank_scorecard
from kessler_spaces.growth.decisions import Decisions
from kessler_spaces.growth.sketches import Stock
from kessler_spaces.space import Space
from kessler_tuner.study.search.growth.racing import Effort, Scores
from kessler_tuner.study.search.growth.slopes import with_steepest_rules

BLANK = Agent("blank", (blank_scorecard("y", 0.0, 100.0, 50.0),))
EFFORT = Effort(population=16, cases=8, most_cases=8, is_noisy=True)


def steepest(score_of, seed):
    random = np.random.default_rng(seed)
    sketch = Stock(Space(BLANK, SpaceSettings(), grows=True), []).start()
    columns = {f"x{number}": random.uniform(0, 10, (200, 1)) for number in range(20)}
    search = with_steepest_rules(sketch, sketch.watched({"y": Decisions(columns)}), EFFORT, random)
    generation = next(search)
    while True:
        means = np.array([score_of(points_of(each)) for each in generation.sketches])
        table = random.normal(means[:, None], 1.0, (len(means), generation.cases))
        try:
            generation = search.send(Scores(table, np.zeros(len(means))))
        except StopIteration as end:
            return points_of(end.value)


def points_of(sketch):
    card = sketch.cards["y"]
    return {rule.conditions[0].input: points for rule, points in zip(card.draft.rules, card.amounts, strict=True)}


@pytest.mark.parametrize("seed", range(3))
def test_it_offers_the_inputs_whose_gain_is_far_below_the_luck_of_a_trial(seed):
    found = steepest(lambda points: 0.04 * (points["x3"] - points["x11"]), seed)
    assert found == {"x3": 0.0, "x11": 0.0}


def test_it_offers_none_where_any_points_do_harm():
    assert steepest(lambda points: -((points["x3"] + points["x11"]) ** 2), 0) == {}
