import pytest

from kessler_agent.errors import InputError
from kessler_agent.files.agents import check_agent, format_agent, read_agent
from kessler_agent.fuzzy.evaluation import RuleBase

FRUIT = """
classes.fruit = { plum = "fruit_plum", melon = "fruit_melon" }

[systems.fruit_plum]
inference = "tsk"
defuzzifier = "weighted_sum"
rules = []
output = { range = [-1, 1], baseline = 0, terms = {} }

[systems.fruit_melon]
inference = "tsk"
defuzzifier = "weighted_sum"
rules = ["IF grams IS high THEN fruit_melon IS +6", "IF colour IS purple THEN fruit_melon IS -3"]
inputs.grams = { range = [0, 1000], missing = 300, terms = { high = [200, 800, inf] } }
inputs.colour = { words = ["green", "purple"] }
output = { range = [-5, 6], baseline = -2, terms = { "+6" = 6, "-3" = -3 } }
"""


def agent_of(text, tmp_path):
    (tmp_path / "fruit.toml").write_text(text, encoding="utf-8")
    return read_agent(tmp_path / "fruit.toml")


@pytest.mark.parametrize(("grams", "colour", "score"), [(0, 1, -2), (500, 0, 1), (500, 2, -2), (900, 1, 4)])
def test_a_scorecard_adds_its_points_to_its_baseline(grams, colour, score, tmp_path):
    rules = RuleBase(agent_of(FRUIT, tmp_path).systems)
    assert rules(grams=grams, colour=colour) == pytest.approx({"fruit_plum": 0, "fruit_melon": score})


def test_baselines_words_and_classes_survive_in_a_file_of_version_3(tmp_path):
    agent = agent_of(FRUIT, tmp_path)
    text = format_agent(agent)
    assert text.startswith("format_version = 3") and agent_of(text, tmp_path) == agent


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('defuzzifier = "weighted_sum"\nrules = []', "rules = []", "Only a scorecard has a baseline"),
        ("baseline = -2", "baseline = -2, default = 1", "Remove the default"),
        ('melon = "fruit_melon" }', 'melon = "melons" }', 'classes: There is no system "melons"'),
        ('"green", "purple"]', '"Purple", "purple"]', "differ only in case"),
        ('"purple"] }', '"purple"], range = [0, 1] }', r'inputs\.colour: Unknown key "range"'),
        ("IS +6", "IS +6 WEIGHT 0.5", "WITH 0.5"),
    ],
)
def test_a_fault_is_named(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        agent_of(FRUIT.replace(old, new), tmp_path)


def test_only_a_scorecard_may_have_no_inputs():
    system = {"inference": "tsk", "rules": [], "output": {"range": [0, 1], "terms": {"one": 1}}}
    with pytest.raises(InputError, match="0 inputs"):
        check_agent({"systems": {"out": system}})
