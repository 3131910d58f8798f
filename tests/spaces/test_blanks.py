"""Consequents that start equal, or all zero, can be fitted."""

import numpy as np
import pytest

import kessler_tuner
from kessler_agent.files.agents import check_agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_spaces.audit import audit
from kessler_spaces.changes import Difference
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space

AGES = {"new": [-5, 0, 5], "used": [0, 5, 10], "old": [5, 10, 15]}
BLANKS = {
    "middle": ("tsk", 25, {}),
    "zeros": ("tsk", 0, {}),
    "linear zeros": ("tsk", {"constant": 0, "slopes": {}}, {}),
    "equal lines": ("tsk", {"constant": 20, "slopes": {"age": 1}}, {}),
    "triangles": ("mamdani", [10, 25, 40], {}),
    "shoulders": ("mamdani", [10, 10, 40], {}),
    "gaussians": ("mamdani", {"gaussian": [25, 4]}, {"universe": 121}),
    "on a universe": ("mamdani", [10, 25, 40], {"universe": 61}),
}


def prices(consequents, inference="tsk", **more):
    rules = [f"IF age IS {age} THEN price IS p{n}" for n, age in enumerate(AGES)]
    output = {"range": [10, 40], "terms": {f"p{n}": each for n, each in enumerate(consequents)}, **more}
    inputs = {"age": {"range": [0, 10], "terms": AGES}}
    system = {"inference": inference, "rules": rules, "inputs": inputs, "output": output}
    return check_agent({"systems": {"price": system}})


def anywhere(space, count):
    return space.decode(np.random.default_rng(0).uniform(-0.5, 1.5, (count, len(space.start))).clip(0, 1))


def outputs(agent):
    return RuleBase(agent.systems).evaluate({"age": [0, 5, 10]})["price"].output


@pytest.mark.parametrize(("inference", "consequent", "more"), BLANKS.values(), ids=BLANKS)
def test_each_blank_consequent_reaches_both_ends_of_the_range_in_any_order(inference, consequent, more):
    start = prices([consequent] * 3, inference, **more)
    space = Space(start, SpaceSettings(tune=["consequents"]))
    assert space.holds_start and space.decode(space.start[None]) == [start]
    agents = anywhere(space, 40)
    found = np.array(list(map(outputs, agents)))
    assert (found.min(axis=0) < 11.5).all() and (found.max(axis=0) > 38.5).all()
    assert len({tuple(np.argsort(row)) for row in found}) == 6
    assert not [each for agent in agents[:5] for each in audit(agent, start).problems if "output" in each]


def test_consequents_that_differ_keep_their_meaning_beside_blank_ones():
    found = np.array([outputs(x) for x in anywhere(Space(prices([0, 0, 5]), SpaceSettings(tune=["consequents"])), 60)])
    assert found.max(axis=0).tolist() == [40, 40, 40]
    assert found[:, 2].min() > 0 and (found[:, 0] > found[:, 2]).any()


def test_a_zero_among_sloping_consequents_stays_zero():
    lines = [{"constant": 0, "slopes": {}}, *({"constant": x, "slopes": {"age": 1}} for x in (10, 20))]
    assert {outputs(x)[0] for x in anywhere(Space(prices(lines), SpaceSettings(tune=["consequents"])), 10)} == {0}


@pytest.mark.parametrize(("trend", "sign"), [("rising", 1), ("falling", -1)])
def test_blank_consequents_follow_a_declared_trend(trend, sign):
    settings = SpaceSettings(tune=["consequents", "weights"], trends={"price.age": trend})
    rises = sign * np.diff([outputs(agent) for agent in anywhere(Space(prices([25] * 3), settings), 40)])
    assert rises.min() >= 0 and rises.max() == 30


def test_zeros_can_be_fitted_while_rules_are_learnt_under_a_trend():
    settings = SpaceSettings(tune=["consequents", "rules"], trends={"price.age": "falling"})
    rises = np.diff([outputs(agent) for agent in anywhere(Space(prices([0] * 3), settings), 200)])
    assert rises.max() <= 0 and rises.min() < -20


def test_zeros_are_fitted_to_a_falling_line(tmp_path):
    ages = np.linspace(0, 10, 101)
    table = {"agent": prices([0] * 3), "examples": {"age": ages, "price": 40 - 3 * ages}, "space": "consequents"}
    result = kessler_tuner.tune(table, tmp_path, jobs=1)
    assert outputs(result.best) == [40, 25, 10]


def test_a_scorecards_baseline_moves_and_its_words_do_not():
    output = {"range": [0, 100], "baseline": 50, "terms": {"more": 10}}
    system = {"inference": "tsk", "defuzzifier": "weighted_sum", "rules": ["IF origin IS japan THEN mpg IS more"]}
    system |= {"inputs": {"origin": {"words": ["europe", "japan"]}}, "output": output}
    space = Space(check_agent({"systems": {"mpg": system}}), SpaceSettings())
    assert {each.name for each in space.parameters} == {"mpg.baseline", "mpg.output.more"}
    [agent] = space.decode(np.zeros((1, 2)))
    assert RuleBase(agent.systems)(origin=1) == {"mpg": 0}


def test_points_pass_one_another_and_keep_their_signs():
    points = {"+15": 15, "+20": 20, "-20": -20}
    rules = [f"IF age IS {age} THEN price IS {name}" for age, name in zip(AGES, points, strict=True)]
    system = {"inference": "tsk", "defuzzifier": "weighted_sum", "rules": rules}
    system |= {"inputs": {"age": {"range": [0, 10], "terms": AGES}}}
    system |= {"output": {"range": [-100, 100], "baseline": 0, "terms": points}}
    space = Space(check_agent({"systems": {"price": system}}), SpaceSettings())
    found = np.array([list(each.systems[0].output.terms.values()) for each in anywhere(space, 60)])
    assert (np.sign(found) == [1, 1, -1]).all()
    assert np.abs(found).max(axis=0).tolist() == [100, 100, 100]
    assert (found[:, 0] > found[:, 1]).any()
    assert (found[:, 1] != -found[:, 2]).any()

    [top] = space.decode(np.where([each.name == "price.output.+15" for each in space.parameters], 1, space.start)[None])
    assert [(each.was, each.now) for each in Difference(space.agent, top).changes] == [("+15", "+100")]
