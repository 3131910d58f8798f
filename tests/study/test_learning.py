import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kessler_agent.files.agents import check_agent
from kessler_tuner import RuleBase, show, tune

NARROW = Path(__file__).parents[1] / "fixtures" / "narrow-outputs" / "narrow-outputs.toml"


def error_of(result):
    return next(each for each in result.summary.outcome.test.figures if each.measure == "error")


def test_a_rule_base_with_narrow_output_terms_is_fitted_to_a_table(tmp_path):
    result = tune(NARROW, tmp_path, jobs=1)
    assert error_of(result).before.mean > 2.5 and error_of(result).after.mean < 0.3
    assert result.audit().passed


def test_from_no_rules_a_study_learns_the_input_that_matters(tmp_path):
    paper = show("paper").agent
    wanted = replace(paper.system(), rules=paper.system().rules[6:])  # Nearer is more favourable.
    teacher = RuleBase([wanted])

    def cost(rules, seed):
        dice = random.Random(seed)
        case = {each.name: dice.uniform(each.low, each.high) for each in wanted.inputs}
        return abs(rules(**case)["favorability"] - teacher(**case)["favorability"])

    start = paper.with_system(replace(wanted, rules=()))
    study = {"agent": start, "cost": cost, "space": "rules", "trials": 2000, "population": 12, "games": 8}
    result = tune(study, tmp_path)
    [cost] = [each for each in result.summary.outcome.test.figures if each.measure == "cost"]
    assert RuleBase(result.best.systems).inputs == ["distance"] and cost.after.mean < 0.1 < 1 < cost.before.mean
    assert result.audit().passed and not show(start).audit.passed


def test_a_table_shows_that_an_input_from_0_to_1_is_no_yes_or_no(tmp_path):
    inputs = {"x": {"range": [0, 1], "terms": {"low": [0, 0, 1], "high": [0, 1, 1]}}}
    output = {"range": [0, 1], "terms": {"off": 0, "on": 1}}
    rules = ["IF x IS low THEN y IS off", "IF x IS high THEN y IS on"]
    start = check_agent({"systems": {"y": {"inference": "tsk", "rules": rules, "inputs": inputs, "output": output}}})
    table = pd.DataFrame({"x": np.linspace(0, 1, 101)}).assign(y=lambda rows: (rows.x / 0.7).clip(upper=1))
    result = tune({"agent": start, "examples": table, "trials": 160, "population": 8}, tmp_path, jobs=1)
    assert result.best.system().inputs[0].terms["high"] == (0, 0.7, 1, 1)
    assert result.audit().passed
