"""Curves, hedges, norms and defuzzifiers. `tests/exchange` holds their formulas to fuzzylite's and Octave's."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
import tomli
from tests.random_systems import any_term, general_system

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, format_agent, read_agent
from kessler_agent.fuzzy.definition import is_of_first_format
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input
from kessler_agent.fuzzy.operators import HEDGES, S_NORMS, T_NORMS, s_norm, t_norm
from kessler_agent.fuzzy.program import Program
from kessler_agent.fuzzy.steps import BASIC_OPERATIONS
from kessler_agent.fuzzy.support import support
from kessler_agent.fuzzy.terms import SHAPES, degrees_in

EVERY_HEDGE = (*HEDGES, 3.0)


def table(terms, rules=("IF x IS low THEN y IS one",), low=(0, 0, 10), **settings):
    inputs = {"x": {"range": [0, 10], "terms": {"low": low, "very": [0, 10, 10]}}}
    output = {"range": [0, 10], "terms": terms}
    return {"systems": {"y": {"inference": "mamdani", "rules": rules, "inputs": inputs, "output": output, **settings}}}


def output_at(x, *arguments, **settings):
    return RuleBase(check_agent(table(*arguments, **settings)).systems)(x=x)["y"]


TWO_HILLS = {"points": [[0, 0], [1, 1], [2, 0], [6, 0], [8, 1], [10, 0]]}


@pytest.mark.parametrize(
    ("term", "x", "defuzzifier", "expected"),
    [
        (TWO_HILLS, 0, "centroid", (1 * 1 + 2 * 8) / 3),
        (TWO_HILLS, 0, "bisector", 6 + math.sqrt(2)),
        (TWO_HILLS, 0, "mean_of_maximum", 4.5),
        (TWO_HILLS, 5, "smallest_of_maximum", 0.5),
        (TWO_HILLS, 5, "mean_of_maximum", (1 * 1 + 2 * 8) / 3),
        (TWO_HILLS, 5, "largest_of_maximum", 9),
        ({"points": [[0, 1], [1, 1], [1, 0], [5, 0], [5, 1], [6, 1], [6, 0]]}, 0, "bisector", 3),
        ({"gaussian": [0, 1]}, 0, "centroid", math.sqrt(2 / math.pi)),
        ({"gaussian": [0, 1]}, 0, "bisector", 0.6744897502),
        ({"gaussian": [3, 0.001]}, 5, "centroid", 3),
        ({"gaussian": [3, 1]}, 5, "largest_of_maximum", 3 + math.sqrt(2 * math.log(2))),
        ({"corners": [2, 6, 7], "height": 0.5}, 7.5, "smallest_of_maximum", 4),
        ({"points": []}, 0, "mean_of_maximum", 5),
    ],
)
def test_exact_defuzzifiers_give_known_answers(term, x, defuzzifier, expected):
    assert output_at(x, {"one": term}, defuzzifier=defuzzifier) == pytest.approx(expected, abs=1e-6)


def test_two_summed_curves_peak_between_their_centres():
    terms = {"one": {"gaussian": [4, 2]}, "two": {"gaussian": [5.5, 2]}}
    rules = ["IF x IS low THEN y IS one", "IF x IS low THEN y IS two"]
    assert output_at(0, terms, rules, aggregation="sum", defuzzifier="mean_of_maximum") == pytest.approx(4.75, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_an_exact_centroid_or_bisector_is_the_limit_of_sampled_ones(seed):
    defuzzifier = ["centroid", "bisector"][seed % 2]
    exact = general_system(seed, EVERY_HEDGE, inference="mamdani", centroid="exact", defuzzifier=defuzzifier)
    sampled = replace(exact, centroid="trapezoids", samples=4001)
    expected = pytest.approx(RuleBase([sampled])(a=3.3, b=6.1), abs=5e-3, nan_ok=True)
    assert RuleBase([exact])(a=3.3, b=6.1) == expected


def test_compiled_inference_gives_the_same_outputs():
    from kessler_tuner.runtime.inference import infer_batch

    columns = {"a": [-math.inf, 0.4, 3.3, 7.9], "b": [2.0, 12.0, 6.1, 0.0]}
    for seed in range(60):
        rules = RuleBase([general_system(seed, EVERY_HEDGE)])
        np.testing.assert_array_equal(infer_batch(rules, columns)["y"], rules.evaluate(columns)["y"].output)


def test_each_s_norm_is_the_dual_of_its_t_norm():
    for t, s in zip(T_NORMS.values(), S_NORMS.values(), strict=True):
        for a, b in [(0.0, 0.0), (1.0, 1.0), (1.0, 0.25), (0.0, 0.25), (0.25, 0.5), (0.75, 0.5)]:
            assert s_norm(s, a, b) == pytest.approx(1 - t_norm(t, 1 - a, 1 - b))


@pytest.mark.parametrize(
    ("condition", "strength"),
    [
        ("very", 0.25),
        ("very very", 0.0625),
        ("NOT somewhat very", 0.5),
        ("VERY NOT very", 0.5625),
        ("power 3 low", 27 / 64),
    ],
)
def test_a_hedge_is_told_from_a_term_of_the_same_name(condition, strength):
    systems = check_agent(table({"one": [0, 1, 2]}, [f"IF x IS {condition} THEN y IS one"])).systems
    assert RuleBase(systems).evaluate({"x": [2.5]})["y"].strengths == [[pytest.approx(strength)]]


def test_a_negated_conclusion_is_the_rest_of_the_range():
    assert output_at(0, {"one": [0, 0, 4, 4]}, ["IF x IS low THEN y IS NOT one"]) == pytest.approx(7)


def test_an_agent_file_holds_every_term_and_operator():
    for seed in range(30):
        agent = Agent("any", (general_system(seed, EVERY_HEDGE),))
        assert repr(check_agent(tomli.loads(format_agent(agent)))) == repr(agent)
        assert not is_of_first_format(agent.system())


@pytest.mark.parametrize("shape", SHAPES)
def test_a_term_is_zero_beyond_its_support(shape):
    for seed in range(20):
        term = any_term(random.Random(seed), shape)
        low, high = support(Input("x", -5, 15, {"t": term}), "t")
        beyond = [x for x in (low - 9, low, high, high + 9) if math.isfinite(x)]
        assert not any(degrees_in(term, beyond))
        assert len(beyond) == 4 or shape not in ("corners", "pi_shape", "cosine")


@pytest.mark.parametrize("name", BUILT_IN_AGENTS)
def test_the_built_in_agents_that_play_need_only_the_basic_operations(name):
    agent = read_agent(BUILT_IN_AGENTS[name])
    assert not agent.policy or {step.operation for step in Program(agent.systems).steps} <= BASIC_OPERATIONS


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ({"gauss": [1, 2]}, 'no shape "gauss". Use one of: corners, points, gaussian'),
        ({"bell": [1, 2]}, "needs 3 numbers: centre, width, power"),
        ({"gaussian": [1, 0]}, "width other than 0"),
        ({"gaussian": [1, math.nan]}, "not usable"),
        ({"gaussian": [1, 2], "height": 2}, "from 0 to 1"),
        ({"s_shape": [2, 1]}, "ends before it starts"),
        ({"points": [0, 1]}, "pairs"),
        ({"points": [[1, 0], [0, 1]]}, "out of order"),
        ({"points": [[1, 2]]}, "degree 2"),
        ({"height": 1}, "Give one shape"),
        (3, "Give 3 points"),
    ],
)
def test_a_bad_term_is_named(term, message):
    with pytest.raises(InputError, match=f'input "x", term "low": .*{message}'):
        check_agent(table({"one": [0, 1, 2]}, low=term))
