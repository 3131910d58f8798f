import pytest
import tomli

from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent
from kessler_spaces.audit import audit

TEXT = BUILT_IN_AGENTS["paper"].read_text(encoding="utf-8")
FIRST_RULE = '"IF size IS small THEN favorability IS high",'


def paper(old="", new=""):
    assert old in TEXT
    return check_agent(tomli.loads(TEXT.replace(old, new)))


def test_the_papers_agent_passes_with_its_counts():
    result = audit(paper())
    assert (result.passed, result.rules, result.conditions, result.most_terms) == (True, 9, 9, 3)
    assert (result.coverage, result.overlap, result.never_fired) == ({"favorability": 1.0}, (1.0, 1.0), [])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("250", "595", "closer than 20"),
        ("250", "251.37", "251.37 is not a round number"),
        ("[0, 250, 600]\nterms.far = [250,", "[0, 250, 300]\nterms.far = [400,", "no term holds between 300 and 400"),
        ("THEN favorability IS", "AND size IS small THEN favorability IS", "no rule fires in"),
        ("low = 1", "low = 7", '"low" lies above "medium"'),
        ("facing = 5", "facing = 5.12345", "constants.facing"),
        (FIRST_RULE, FIRST_RULE + FIRST_RULE.replace("high", "low"), "rules 1 and 2"),
    ],
)
def test_each_kind_of_unreadable_agent_fails(old, new, complaint):
    result = audit(paper(old, new))
    assert not result.passed
    assert complaint in "\n".join(result.lines())


def test_terms_that_summed_to_one_must_still():
    assert "no longer sum to one" in audit(paper("near = [0, 0, 250]", "near = [0, 0, 100]"), paper()).problems[0]


def test_a_fault_that_the_start_had_is_not_laid_on_the_tuning():
    awkward = paper("facing = 5", "facing = 5.12345")
    assert "Readable: no, and nor was the starting agent" in audit(awkward, awkward).lines()
    assert "Readable: no" in audit(awkward, paper()).lines()


def test_rules_that_never_fire_are_named():
    assert audit(paper("IF size IS small", "IF size IS small AND size IS large")).never_fired == ["favorability rule 1"]
    assert audit(paper(), firing={"favorability": [0.5] * 8 + [0.0]}).never_fired == ["favorability rule 9"]


def test_drift_is_the_mean_move_as_a_share_of_the_range():
    # 12 terms, 2 zones and 3 constants, of which one moves by a tenth of its range.
    assert audit(paper("250", "350"), paper()).drift == pytest.approx(0.1 / 17)


def test_a_broken_trend_fails():
    assert audit(paper(), trends={"favorability.distance": "falling"}).passed
    assert not audit(paper(), trends={"favorability.distance": "rising"}).passed


def scorecard(*rules, name="x"):
    terms = {"low": [0, 0, 10], "high": [0, 10, 10], "tiny": [0, 0, 0.4]}
    system = {
        "inference": "tsk",
        "defuzzifier": "weighted_sum",
        "rules": [f"IF {rule}" for rule in rules],
        "inputs": {name: {"range": [0, 10], "terms": terms}, "z": {"range": [0, 10], "terms": terms}},
        "output": {"range": [0, 100], "baseline": 50, "terms": {"up": 20, "down": -20}},
    }
    return check_agent({"systems": {"y": system}})


@pytest.mark.parametrize(
    ("agent", "faults"),
    [
        (scorecard("x IS high THEN y IS up", "x IS high AND z IS low THEN y IS down"), []),
        (scorecard("x IS low OR x IS high THEN y IS up"), ["y rule 1: x IS low OR x IS high always holds"]),
        (scorecard("z IS low AND x IS NOT tiny THEN y IS up"), ["y rule 1: x IS NOT tiny nearly always holds"]),
        (scorecard("x IS high THEN y IS up", "x IS NOT low THEN y IS down"), ["y: rules 1 and 2 mostly cancel"]),
        (scorecard("x IS high THEN y IS up", "x IS low THEN y IS up"), ["y: rules 1 and 2 mostly cancel"]),
        (scorecard("PassengerId IS low THEN y IS up", name="PassengerId"), ["y.PassengerId: it is a row's number"]),
        (scorecard("acid IS low THEN y IS up", name="acid"), []),
    ],
)
def test_a_rule_that_says_nothing_is_named(agent, faults):
    found = audit(agent).empty
    assert len(found) == len(faults) and all(map(str.startswith, found, faults))
