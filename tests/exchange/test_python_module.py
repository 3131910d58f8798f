import random
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from tests.random_systems import general_system, names, seeded, systems

from kessler_agent.agent import Agent
from kessler_agent.files.agents import check_agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner import export, infer
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.python_module import python_module

HOSTILE = "\"\"\" ' \\ {inputs} __import__('os')"


def rules_of(agent):
    module = {"__name__": __name__}
    exec(python_module(agent, agent.systems), module)
    return module["rules"]


def assert_same_outputs(agent):
    exported, ours, draw = rules_of(agent), RuleBase(agent.systems), random.Random(0)
    inputs = {each.name: each for system in agent.systems for each in system.inputs if each.name in ours.inputs}
    for _ in range(15):
        case = {}
        for name, each in inputs.items():
            corners = [x for term in each.terms.values() if isinstance(term, tuple) for x in term if abs(x) < 1e9]
            case[name] = draw.choice([draw.uniform(each.low - 1, each.high + 1), draw.choice(corners or [each.low])])
        assert exported(**case) == pytest.approx(ours(**case), nan_ok=True, abs=1e-9)


@seeded
@given(systems(names=names, inference="tsk"))
def test_a_tsk_system_with_any_names_gives_the_same_outputs(system):
    assert_same_outputs(Agent("any", (system,)))


@pytest.mark.parametrize("seed", range(3))
def test_a_system_with_curves_and_hedges_gives_the_same_outputs(seed):
    assert_same_outputs(Agent("any", (general_system(seed),)))


@pytest.mark.parametrize("name", ["champion", "pass-mamdani", "pass-sugeno"])
def test_a_built_in_agent_gives_the_same_outputs(name):
    assert_same_outputs(load_rules(name))


@pytest.mark.parametrize("conjunction", ["min", "einstein_product"])
def test_words_stay_words_and_an_empty_value_is_filled(conjunction):
    scores = {"inference": "tsk", "defuzzifier": "weighted_sum", "rules": []}
    plain = {**scores, "output": {"range": [0, 1], "baseline": 0.5, "terms": {}}}
    table = {
        **scores,
        "conjunction": conjunction,
        "rules": ["IF class IS lambda AND min IS high THEN b IS up"],
        "inputs": {
            "class": {"words": ["lambda", HOSTILE]},
            "min": {"range": [0, 4], "missing": 3, "terms": {"high": [0, 4, 4]}},
        },
        "output": {"range": [0, 1], "baseline": 0, "terms": {"up": 1}},
    }
    agent = check_agent({"classes": {HOSTILE: {"é": "a", HOSTILE: "b"}}, "systems": {"a": plain, "b": table}})
    for word, value, score, answer in [
        (" Lambda", None, 0.75, HOSTILE),
        ("lambda", "1", 0.25, "é"),
        (HOSTILE, 4, 0, "é"),
    ]:
        case = {"class": word, "min": value}
        assert rules_of(agent)(**case) == infer(agent, case).outputs == {"a": 0.5, "b": score, HOSTILE: answer}
    with pytest.raises(ValueError, match="Give a value for min"):
        rules_of(agent)(**{"class": "lambda"})


def test_the_module_needs_only_the_standard_library(tmp_path):
    mamdani, sugeno = load_rules("pass-mamdani").system(), load_rules("pass-sugeno").system()
    export(Agent("both", (mamdani, replace(sugeno, name="q"))), "python", tmp_path / "passes.py")
    script = "import passes; print(*(f'{x:.4f}' for x in passes.rules(dc1=1, dc2=-2).values()))"
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout == "0.8333 0.8000\n"  # The paper's worked example.
