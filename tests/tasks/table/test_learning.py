import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kessler_agent.files.agents import read_agent, write_agent
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_tuner import convert, export, import_agent, infer, show
from kessler_tuner.exchange.cells import Cells
from kessler_tuner.tasks.table.examples import read_examples
from kessler_tuner.tasks.table.learning import learn


def grown(table, target="y", max_rules=None):
    return learn(read_examples(Cells(table), target), max_rules)[-1]


def points_of(agent):
    return {format_antecedent(x.antecedent): s.output.terms[x.consequent] for s in agent.systems for x in s.rules}


def uniform(rows, names, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.uniform(0, 10, (rows, len(names))), columns=list(names)), random


@pytest.fixture(scope="module")
def houses():
    table, random = uniform(600, ["area (m²)", "âge", "noise", "useless"])
    table["district"] = random.choice(["Old Town", "Harbour", "Suburb"], len(table))
    large, new = np.interp(table["area (m²)"], [4, 8], [0, 1]), np.interp(table["âge"], [2, 5], [1, 0])
    quiet_harbour = np.minimum(np.interp(table["noise"], [3, 6], [1, 0]), table["district"] == "Harbour")
    table["y"] = 100 + 40 * large + 25 * np.minimum(large, new) + 30 * quiet_harbour + random.normal(0, 2, len(table))
    return table, grown(table)


def test_a_known_scorecard_comes_back_with_its_corners_and_points(houses):
    _, agent = houses
    wanted = {
        '"area (m²)" IS high': 40,
        '"area (m²)" IS high AND âge IS low': 25,
        "noise IS low AND district IS Harbour": 30,
    }
    assert points_of(agent) == pytest.approx(wanted, abs=1.5)
    assert agent.system().output.baseline == pytest.approx(100, abs=1)
    assert [each.terms["high"][:2] for each in agent.system().inputs[:3]] == [(4, 8), (2, 5), (3, 6)]
    assert show(agent).audit.passed


def test_a_grown_agent_gives_the_same_numbers_in_every_form(houses, tmp_path):
    table, agent = houses
    cases = table.drop(columns="y").head(40)
    wanted = infer(agent, cases)["y"].tolist()
    write_agent(agent, tmp_path / "houses.toml")
    assert read_agent(tmp_path / "houses.toml") == agent
    others = [import_agent(export(agent, format, tmp_path / f"houses.{format}")) for format in ("fll", "fis")]
    for other in (convert(agent, to="mamdani").agent, *others):
        assert infer(other, cases)["y"].tolist() == pytest.approx(wanted)


def test_the_reasons_for_a_row_add_up_to_its_answer(houses):
    table, agent = houses
    for _, row in infer(agent, table.drop(columns="y").head(10), explain=True).iterrows():
        parts = [float(part.removeprefix("baseline ").split()[0]) for part in row["y_rules"].split("; ")]
        assert sum(parts) == pytest.approx(row["y"], abs=1e-3)


def test_max_rules_is_kept_to_and_each_smaller_agent_is_given(houses):
    assert [len(agent.system().rules) for agent in learn(read_examples(Cells(houses[0]), "y"), 2)] == [0, 1, 2]


@pytest.mark.parametrize("copies", [1, 6])
@pytest.mark.parametrize("noise", ["normal", "lognormal", "classes"])
def test_noise_gives_no_rules_however_often_its_rows_are_repeated(noise, copies):
    table, random = uniform(120, "abcdef")
    table["y"] = random.choice(["cat", "dog"], 120) if noise == "classes" else getattr(random, noise)(size=120)
    assert not points_of(grown(pd.concat([table] * copies)))


def test_rows_that_repeat_by_chance_still_count():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(["no", "yes"], (800, 2)), columns=["smoker", "tall"])
    table["y"] = np.where(random.random(800) < np.where(table["smoker"] == "yes", 0.6, 0.3), "ill", "well")
    assert list(points_of(grown(table))) in (["smoker IS yes"], ["smoker IS no"])


def test_two_inputs_that_matter_only_together_are_found():
    table, _ = uniform(500, "abcd")
    table["y"] = np.where((table["a"] > 5) == (table["b"] > 5), "same", "other")
    agent = grown(table)
    assert (infer(agent, table)["y_inferred"] == table["y"]).mean() > 0.95
    assert {each.name for system in agent.systems for each in system.inputs} == {"a", "b"}


def test_classes_are_the_users_words_and_an_empty_cell_or_a_new_word_still_gets_one():
    table, random = uniform(300, ["grams"])
    table["colour"] = random.choice(["green", "Purple", "purple "], 300)
    table["fruit"] = np.where(table["grams"] > 7, "Melon", np.where(table["colour"] == "green", "lime", "plum"))
    agent = grown(table, "fruit")
    cases = [(9, "green"), (1, "GREEN"), (1, "purple"), (None, "green")]
    assert [infer(agent, {"grams": x, "colour": y}).outputs["fruit"] for x, y in cases] == [
        "Melon",
        "lime",
        "plum",
        "lime",
    ]
    assert infer(agent, {"grams": 9, "colour": "striped"}).outputs["fruit"] == "Melon"
    with pytest.raises(ValueError, match="needs a value for grams"):
        infer(agent, {"colour": "green"})


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    shape=st.sampled_from(["uniform", "lognormal", "poisson", "standard_cauchy", "mostly zero"]),
    scale=st.sampled_from([1e-6, 1, 3e7]),
    offset=st.sampled_from([0, -50, 2000]),
    seed=st.integers(0, 100),
)
def test_any_column_gets_terms_that_pass_the_audit(shape, scale, offset, seed):
    random = np.random.default_rng(seed)
    x = (
        random.exponential(size=200) * (random.random(200) < 0.2)
        if shape == "mostly zero"
        else getattr(random, shape)(size=200)
    )
    ranks = pd.Series(x).rank(pct=True)
    agent = grown(
        pd.DataFrame(
            {"x": (x + offset) * scale, "y": (np.sin(4 * ranks) + offset + random.normal(0, 0.1, 200)) * scale}
        )
    )
    assert points_of(agent) and show(agent).audit.passed


def test_the_estimators_pass_scikit_learns_checks():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    from kessler_tuner.sklearn import FuzzyClassifier, FuzzyRegressor

    for estimator in (FuzzyRegressor(max_rules=2), FuzzyClassifier(max_rules=2)):
        assert {each["status"] for each in checks.check_estimator(estimator, on_skip=None)} <= {"passed", "skipped"}


def test_an_estimator_takes_a_data_frame_of_words_and_prints_its_rules(houses):
    pytest.importorskip("sklearn")
    from kessler_tuner.sklearn import FuzzyRegressor

    table, agent = houses
    model = FuzzyRegressor().fit(table.drop(columns="y"), table["y"])
    assert model.agent_ == agent and "IF noise IS low AND district IS Harbour" in str(model)
    assert model.score(table.drop(columns="y"), table["y"]) > 0.98


def test_without_scikit_learn_the_error_says_how_to_install_it():
    script = "import sys; sys.modules['sklearn'] = None; import kessler_tuner.sklearn"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "pip install scikit-learn" in done.stderr
