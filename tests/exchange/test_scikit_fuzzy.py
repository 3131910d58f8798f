import logging
import math
from pathlib import Path

import numpy as np
import pytest

from kessler_tuner import InputError, RuleBase, import_agent
from kessler_tuner.exchange import scikit_fuzzy
from kessler_tuner.play.players import load_agent

fuzz, ctrl = pytest.importorskip("skfuzzy"), pytest.importorskip("skfuzzy.control")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
X = np.arange(0, 10.01, 0.1)


@pytest.fixture(autouse=True)
def few_checks(monkeypatch):
    monkeypatch.setattr(scikit_fuzzy, "CHECKS", 30)


def control(term=None, rule=None, universe=X, **output):
    x, z, y = ctrl.Antecedent(universe, "x"), ctrl.Antecedent(X, "z"), ctrl.Consequent(X, "y", **output)
    for variable in (x, z, y):
        variable.automf(names=["low", "mid", "high"])
    if term is not None:
        x["mid"] = term
    return ctrl.ControlSystem(
        [rule(x, z, y) if rule else ctrl.Rule(x["mid"], y["high"]), ctrl.Rule(~z["high"], y["low"])]
    )


@pytest.mark.parametrize(
    "corners",
    [[1, 4, 9], [0, 0, 3], [7, 10, 10], [0, 0, 2, 5], [2, 3, 6, 8], [1.234, math.pi, 7.77], [-5, -1, 4], [6, 12, 12]],
)
def test_a_triangle_or_trapezoid_is_recovered_even_between_the_universes_points(corners):
    sample = fuzz.trimf if len(corners) == 3 else fuzz.trapmf
    found = import_agent(control(sample(X, corners))).system().inputs[0].terms["mid"]
    fine = np.linspace(0, 10, 999)
    assert sample(fine, found) == pytest.approx(sample(fine, corners), abs=1e-8)


def test_a_triangle_in_radians_stays_a_triangle():
    angles = np.arange(-math.pi, math.pi, 0.1)
    converted = import_agent(control(fuzz.trimf(angles, [-math.pi / 6, 0, math.pi / 6]), universe=angles))
    assert converted.system().inputs[0].terms["mid"] == (pytest.approx(-math.pi / 6), 0, pytest.approx(math.pi / 6))


def test_a_corner_that_a_coarse_universe_cuts_off_is_reported(caplog):
    steps = np.arange(11)
    with caplog.at_level(logging.INFO):
        import_agent(control(fuzz.trimf(steps, [0, 2.5, 5]), universe=steps))
    assert '"mid" of "x" has a corner between its universe\'s points. scikit-fuzzy cuts 0.20' in caplog.text


def test_a_curved_shoulder_is_approximated_and_its_error_reported(caplog):
    with caplog.at_level(logging.INFO):
        found = import_agent(control(fuzz.smf(X, 2, 8))).system().inputs[0].terms["mid"]
    error = np.abs(fuzz.trapmf(X, found) - fuzz.smf(X, 2, 8)).max()
    assert error < 0.05  # A straight line between the curve's own ends would be 0.125 away.
    assert f"at most {error:.3f} from its curve" in caplog.text and '"y" is within' in caplog.text


def test_connectives_and_weights_carry_over():
    def rule(x, z, y):
        return ctrl.Rule((x["low"] | ~x["mid"]) & z["mid"], y["high"] % 0.5, and_func=np.multiply)

    theirs = ctrl.ControlSystemSimulation(control(rule=rule))
    ours = RuleBase(import_agent(theirs).systems)
    for x, z in [(1, 3), (4, 6), (8, 8), (-4, 2)]:
        theirs.inputs({"x": x, "z": z})
        theirs.compute()
        assert ours(x=x, z=z)["y"] == pytest.approx(theirs.output["y"], abs=0.005)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"defuzzify_method": "mom"}, 'method "mom"'),
        ({"term": np.abs(np.sin(X))}, 'The term "mid" of "x"'),
        ({"term": np.zeros(3), "universe": np.arange(3)}, "holds 0 of its universe's 3 points.*finer step"),
        ({"rule": lambda x, z, y: ctrl.Rule(x["low"] & z["low"], y["low"], and_func=np.add)}, "This AND function"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        import_agent(control(**changes))


def test_the_worked_example_is_what_its_source_converts_to():
    converted = import_agent(f"{EXAMPLES / 'course_skfuzzy.py'}:Course")
    assert converted.systems == load_agent(f"{EXAMPLES / 'course.py'}:Course").systems
