from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from kessler_agent.files.agents import check_agent
from kessler_agent.fuzzy.model import Linear
from kessler_agent.fuzzy.sentences import format_rule
from kessler_tuner import InputError, figures, infer, show, tune
from kessler_tuner.cli import app

CASES = Path(__file__).parent / "cases"
NO_SEARCH = {"trials": 1, "population": 4}


def rooms(rows=300):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"heat": random.uniform(0, 40, rows), "damp": random.uniform(0, 100, rows)}).round(1)
    hot, wet = np.interp(table["heat"], [20, 30], [0, 1]), np.interp(table["damp"], [50, 80], [0, 1])
    return table.assign(speed=(10 + 50 * hot + 20 * wet + random.normal(0, 1, rows)).round(2))


def test_a_bare_table_needs_only_its_target(tmp_path):
    (table := rooms()).to_csv(tmp_path / "rooms.csv", sep=";", decimal=",")
    words = ["tune", str(tmp_path / "rooms.csv"), "--target", "Speed", "--out", str(tmp_path / "out")]
    printed = CliRunner().invoke(app, words, catch_exceptions=False).stdout
    assert "IF heat IS" in printed and "IF damp IS" in printed and len(printed.splitlines()) < 25
    tested = table.iloc[pd.read_csv(tmp_path / "out" / "test.csv").query("agent == 'winner'")["row"] - 1]
    error = np.sqrt(np.mean((infer(tmp_path / "out", tested)["speed_inferred"] - tested["speed"]) ** 2))
    assert (
        error < 1.3
        and f"on 60 held-out rows, the root mean squared error in speed is {error:.1f} with 2 rules" in printed
    )
    assert CliRunner().invoke(app, words, catch_exceptions=False).stdout == printed
    assert {"panel Error against the number of rules", "panel Predicted against true values"} <= set(
        figures(tmp_path / "out")
    )


def test_classes_are_judged_by_accuracy_beside_the_constant_answer_and_a_linear_model(tmp_path):
    table = rooms().assign(speed=lambda rows: np.where(rows["heat"].between(10, 25), "<b>mild", "harsh"))
    result = tune(table, tmp_path, target="speed", max_rules=1)
    tested = table.iloc[pd.read_csv(tmp_path / "test.csv").query("agent == 'winner'")["row"] - 1]
    answers = infer(result.best, tested)["speed_inferred"]
    right, harsh = np.mean(answers == tested["speed"]), np.mean(tested["speed"] == "harsh")
    assert right > 0.95 and f"{right:.0%} with 1 rule, against {harsh:.0%} for the" in result.summary.outcome.verdict
    confusion = result.summary.outcome.test.panels[1].figure
    assert confusion["data"][0]["z"] == pd.crosstab(tested["speed"], answers).to_numpy().tolist()
    assert confusion["layout"]["xaxis"]["ticktext"] == ["<b>mild", "harsh"]


def test_the_linear_model_is_scikit_learns():
    models = pytest.importorskip("sklearn.linear_model")
    from kessler_tuner.tasks.table.examples import Examples
    from kessler_tuner.tasks.table.linear import linear_answers

    table = rooms()
    inputs, classes = table[["heat", "damp"]], pd.qcut(table["speed"], 3, labels=False).to_numpy(float)
    scaled, columns = (inputs - inputs.mean()) / inputs.std(ddof=0), {x: inputs[x].to_numpy() for x in inputs}
    for model, wanted, words in [
        (models.Ridge(), table["speed"].to_numpy(), []),
        (models.LogisticRegression(), classes, [*"abc"]),
    ]:
        examples = Examples(columns, {}, "speed", wanted, words, np.arange(len(table)))
        assert linear_answers(examples, examples) == pytest.approx(model.fit(scaled, wanted).predict(scaled))


def test_repeated_noise_gives_the_constant_answer(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "y"])
    result = tune(pd.concat([noise] * 5), tmp_path, target="y")
    assert result.summary.outcome.finding == "did not help" and not result.best.system().rules
    assert show(tmp_path).audit.passed and (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (CASES / "prices.csv", {}, "with --target. Use one of: age, price"),
        (CASES / "prices.csv", {"target": "price", "trials": 100}, "--trials: .* need no search"),
        (CASES / "prices.csv", {"target": "price", "max_rules": 0}, "--max-rules"),
        (CASES / "zeros.fis", {}, 'agent = "zeros.fis", and examples ='),
        (CASES / "valve.fis", {}, "Type-2 sets are not supported"),
    ],
)
def test_what_is_missing_is_named(study, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tune(study, tmp_path, **options)


@pytest.mark.parametrize("rules", ["middle.fis", "zeros.fis", "linear_zeros.fis"])
def test_blank_consequents_are_fitted_exactly_with_no_search(rules, tmp_path):
    result = tune({"agent": str(CASES / rules), "examples": str(CASES / "prices.csv"), **NO_SEARCH}, tmp_path, jobs=1)
    assert [infer(result.best, {"age": age}).outputs["price"] for age in (0, 5, 10)] == pytest.approx([40, 25, 10])


def fan(terms, rules=("heat IS low THEN speed IS slow", "heat IS high THEN speed IS fast"), **output):
    inputs = {
        "heat": {"range": [0, 40], "terms": {"low": [0, 0, 20, 30], "high": [20, 30, 40, 40]}},
        "damp": {"range": [0, 100], "terms": {"dry": [0, 0, 50, 80], "wet": [50, 80, 100, 100]}},
    }
    system = {"inference": "tsk", "rules": [f"IF {rule}" for rule in rules], "inputs": inputs}
    if "baseline" in output:
        system["defuzzifier"] = "weighted_sum"
    return check_agent({"systems": {"speed": {**system, "output": {"range": [0, 100], "terms": terms, **output}}}})


def fitted(agent, table, tmp_path, **space):
    return tune({"agent": agent, "examples": table, "space": space, **NO_SEARCH}, tmp_path, jobs=1).best.system()


def test_linear_consequents_are_fitted_as_in_anfis(tmp_path):
    table = rooms()
    hot = np.interp(table["heat"], [20, 30], [0, 1])
    table["speed"] = (1 - hot) * (5 + 0.1 * table["damp"]) + hot * (40 + 0.5 * table["damp"])
    start = fan({"slow": {"constant": 10, "slopes": {"damp": 0.3}}, "fast": {"constant": 60, "slopes": {"damp": 0.2}}})
    assert fitted(start, table, tmp_path).output.terms == {
        "slow": Linear(5, {"damp": 0.1}),
        "fast": Linear(40, {"damp": 0.5}),
    }


def test_a_fit_keeps_the_spaces_bounds_and_the_order_of_the_terms(tmp_path):
    start, table = fan({"slow": 30, "fast": 60}), rooms()
    bounded = fitted(start, table, tmp_path / "bounded", bounds={"speed.output.fast": [55, 62]}).output.terms
    assert bounded["fast"] == 62 and 15 < bounded["slow"] < 20
    table["speed"] = np.interp(table["heat"], [20, 30], [50, 40])  # The other way round.
    ordered = fitted(start, table, tmp_path / "ordered", keep_meaning=False).output.terms
    assert ordered["fast"] - ordered["slow"] == 5 and 40 < ordered["slow"] < 50


def test_a_rule_base_grows_the_rule_that_it_lacks(tmp_path):
    whole = (
        "heat IS low THEN speed IS slow",
        "heat IS high THEN speed IS fast",
        "heat IS low AND damp IS wet THEN speed IS fast",
    )
    table = infer(fan({"slow": 10, "fast": 90}, whole), rooms().drop(columns="speed"))
    system = fitted(fan({"slow": 10, "fast": 90}), table, tmp_path, tune=["rules"])
    assert [format_rule(rule, "speed") for rule in system.rules] == [f"IF {rule}" for rule in whole]


def test_a_system_without_rules_gets_one_for_each_term_of_the_input_that_matters(tmp_path):
    table = infer(whole := fan({"slow": 10, "fast": 90}), rooms().drop(columns="speed"))
    system = fitted(fan({"slow": 10, "fast": 90}, ()), table, tmp_path, tune=["rules"])
    assert set(system.rules) == set(whole.system().rules)


def test_a_scorecard_grows_a_rule_with_points_of_its_own_and_its_terms_are_named_for_their_points(tmp_path):
    start = fan({"+40": 40}, ["heat IS high THEN speed IS +40"], baseline=15)
    system = fitted(start, rooms(), tmp_path, tune=["rules", "consequents"])
    first, second = (format_rule(rule, "speed") for rule in system.rules)
    assert first == "IF heat IS high THEN speed IS +50"
    assert second in ("IF damp IS wet THEN speed IS +20", "IF damp IS dry THEN speed IS -20")


@pytest.mark.parametrize(
    ("table", "notices"),
    [
        ("gaps.csv", ['Left out for an empty cell: 3 rows. The first is row 7, column "grams".']),
        ("other_units.csv", ['Every "grams" is outside its range of 0 to 1000. Is it in another unit?']),
        ("words.csv", []),
    ],
)
def test_a_table_that_does_not_suit_the_rules_gets_a_notice(table, notices, tmp_path):
    result = tune({"agent": str(CASES / "fruit.toml"), "examples": str(CASES / table), **NO_SEARCH}, tmp_path, jobs=1)
    assert result.summary.warnings == notices
    if not notices:
        assert (
            infer(result.best, {"grams": 20}).outputs["fruit"]
            < 0.2
            < 0.8
            < infer(result.best, {"grams": 990}).outputs["fruit"]
        )
