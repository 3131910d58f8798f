"""Every point of every default space keeps the meaning of the starting agent's words."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import tomli
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, format_agent, read_agent
from kessler_spaces.audit import audit
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space

MARKSMAN = read_agent(BUILT_IN_AGENTS["marksman"])


def points(space, seed, count):
    """Half of their coordinates are at a bound, where words are likeliest to break."""
    return space.decode(np.random.default_rng(seed).uniform(-0.5, 1.5, (count, len(space.parameters))).clip(0, 1))


def outline(term, start, variable):
    """Foot, top, top, foot; with a shoulder's outer side folded onto its inner end."""
    if not isinstance(term, tuple):
        return (term,) * 4
    a, b, c, d = term[0], term[1], term[-2], term[-1]
    if start[1] <= variable.low or start[0] == -np.inf:
        return c, c, c, d
    return (a, b, b, b) if start[-2] >= variable.high or start[-1] == np.inf else (a, b, c, d)


def assert_true_words(start, agent):
    for before, after in zip(start.systems, agent.systems, strict=True):
        for old, new in zip((*before.inputs, before.output), (*after.inputs, after.output), strict=True):
            sense = start.sense(old.name, before) if old is not before.output else None
            names = [name for name, term in old.terms.items() if isinstance(term, tuple | float)]
            was, now = (
                np.array([outline(v.terms[name], old.terms[name], v) for name in names]).reshape(-1, 4)
                for v in (old, new)
            )
            assert (np.sign(was) == np.sign(now)).all()
            if old is before.output and old.baseline is not None:  # Points have only a sign to keep.
                continue
            if sense and sense.kind == "flag":
                assert old == new
            if sense and sense.kind == "count":
                assert ((now - was) % 1 == 0).all()
            for i, j in product(range(len(names)), repeat=2):
                if (was[i] == -was[j][::-1]).all():
                    assert (now[i] == -now[j][::-1]).all()
                peak, own, other = now[i, 1:3].mean(), was[i, 1:3].mean(), was[j, 1:3].mean()
                assert own == other or abs(peak - own) < abs(peak - other)
            order = np.argsort(was.ravel(), kind="stable")
            assert (np.diff(now.ravel()[order]) >= 0).all()


@pytest.mark.parametrize("name", BUILT_IN_AGENTS)
@pytest.mark.parametrize("tune", ["standard", "everything"])
def test_the_built_in_agents_keep_their_words(name, tune):
    start = read_agent(BUILT_IN_AGENTS[name])
    agents = points(Space(start, SpaceSettings(tune=[tune])), 0, 12)
    for agent in agents:
        assert_true_words(start, agent)
    assert audit(agents[0], start).problems == []


@st.composite
def variables(draw):
    """Terms with feet anywhere, some of them mirrored, on or off the grid of round numbers."""
    unit = draw(st.sampled_from([1.0, 0.01, 1 / 3, 25.0]))
    peaks = draw(st.sets(st.integers(-10, 10), min_size=1, max_size=5))
    mirrored = draw(st.sets(st.sampled_from(sorted(peaks))))
    terms = {}
    for peak in sorted(peaks | {-x for x in mirrored}):
        left, right, flat = draw(st.integers(1, 30)), draw(st.integers(1, 30)), draw(st.integers(0, 1))
        shape = [4 * peak - flat - left, 4 * peak - flat, 4 * peak + flat, 4 * peak + flat + right]
        terms[f"t{peak}"] = (
            [-x for x in reversed(terms[f"t{-peak}"])] if peak in mirrored and f"t{-peak}" in terms else shape
        )
    low = draw(st.sampled_from([-40, -60]))
    return {"range": [low * unit, 40 * unit], "terms": {k: [x * unit for x in shape] for k, shape in terms.items()}}


@settings(max_examples=40, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(x=variables(), output=variables(), mamdani=st.booleans(), seed=st.integers(0, 99))
def test_any_agent_keeps_its_words(x, output, mamdani, seed):
    if not mamdani:
        output["terms"] = {name: shape[1] for name, shape in output["terms"].items()}
        assume(list(output["terms"].values()) != [0])  # All zeros are blank, and have no meaning.
    rules = [f'IF x IS "{a}" THEN y IS "{b}"' for a, b in product(x["terms"], output["terms"])]
    system = {"inference": "mamdani" if mamdani else "tsk", "rules": rules, "inputs": {"x": x}, "output": output}
    start = check_agent({"systems": {"y": system}})
    agents = points(Space(start, SpaceSettings(tune=["standard", "weights"])), seed, 8)
    for agent in agents:
        assert_true_words(start, agent)
    assert check_agent(tomli.loads(format_agent(agents[0]))) == agents[0]
    problems = audit(agents[0], start).problems
    assert not [each for each in problems if "drifted" in each]
    assert {each for each in problems if "closer than" in each} <= set(audit(start).problems)


def test_what_has_a_meaning_still_moves():
    free = {each.name: each for each in Space(MARKSMAN, SpaceSettings()).parameters}
    forward, few = free["thrust.output.forward"], free["mine.catch.few"]
    assert 240 < forward.low < 280 and forward.high == 480
    assert (few.low, few.step) == (1, 1)
    assert not free.keys() & {"thrust.output.back", "thrust.output.coast", "fire.output.shoot", "fire.will_hit.yes"}


def speeds(**table):
    agents = points(Space(MARKSMAN, SpaceSettings(**table)), 0, 30)
    terms = [next(x for x in agent.system("thrust").inputs if x.name == "speed").terms for agent in agents]
    return {(each["reversing"][-2], each["still"][1], each["forward"][1]) for each in terms}


def test_a_mirror_image_follows_the_bounds_or_the_freezing_of_its_partner():
    assert speeds(bounds={"thrust.speed.reversing": [-40, -30, 10]}) == {(-40, 0, 40), (-30, 0, 30)}
    assert speeds(freeze=["thrust.speed.reversing"]) == speeds(freeze=["thrust.speed.forward"]) == {(-100, 0, 100)}


def test_bounds_come_before_meaning():
    assert {still for _, still, _ in speeds(bounds={"thrust.speed.still": [150, 150]})} == {150}


def test_a_space_can_opt_out():
    assert any(still != 0 and left != -right for left, still, right in speeds(keep_meaning=False))


def test_a_plain_rule_bases_yes_or_no_is_told_by_its_terms():
    plain = replace(MARKSMAN, policy=None, zones={}, constants={})
    names = [each.name for each in Space(plain, SpaceSettings()).parameters]
    assert not [name for name in names if ".claimed." in name]
    assert {"priority.delay.long", "priority.mined.ours"} <= set(names)  # Negative, zero and positive are a measure's.


def moving(terms, rules, low=0, high=100, **keys):
    """The bounds of each parameter of a plain rule base."""
    output = {"range": [-9, 9], "terms": {"down": -5, "some": 2, "up": 5}}
    rules = [f"IF x IS {term} THEN y IS {then}" for term, then in rules.items()]
    inputs = {"x": {"range": [low, high], "terms": terms}}
    agent = check_agent({"systems": {"y": {"inference": "tsk", "rules": rules, "inputs": inputs, "output": output}}})
    return {each.name: (each.low, each.high) for each in Space(agent, SpaceSettings(), **keys).parameters}


def test_a_flat_top_moves_as_far_as_a_peak_would():
    terms = {"a": [0, 0, 20, 48], "b": [20, 48, 52, 80], "c": [52, 80, 100, 100]}
    found = moving(terms, {"a": "down", "b": "some", "c": "up"})
    assert (found["y.x.b.left"], found["y.x.b.right"]) == ((34.2, 61.8), (38.2, 65.8))  # Under 28 / 2 each way.


def test_a_term_that_no_rule_uses_stays_unless_its_mirror_image_is_used():
    found = moving({"a": [0, 0, 10, 30], "b": [50, 70, 90]}, {"a": "down"})
    assert found.keys() == {"y.x.a", "y.x.a.end", "y.output.up"}


def test_a_curve_that_no_rule_uses_stays():
    found = moving({"a": {"gaussian": [20, 10]}, "b": {"gaussian": [70, 10]}}, {"a": "some"})
    assert found.keys() == {"y.x.a", "y.x.a.width", "y.output.some"}


def test_a_yes_or_no_of_curves_is_not_tuned():
    found = moving({"a": {"gaussian": [0, 0.3]}, "b": {"gaussian": [1, 0.3]}}, {"a": "down", "b": "up"}, 0, 1)
    assert found.keys() == {"y.output.up"}


def test_an_input_that_is_seen_to_be_graded_is_no_yes_or_no():
    plain = {"a": [0, 0, 1], "b": [0, 1, 1]}, {"a": "down", "b": "up"}, 0, 1
    assert moving(*plain, graded=["x"]).keys() - moving(*plain).keys() == {"y.x.b"}


OWN_SENSES = """
from kessler_agent import ship_sense

@ship_sense(unit="0 or 1")
def safe(world, ship):
    return float(ship.immunity > 0.0)

@ship_sense(kind="measure")
def elapsed(world, ship):
    return world.time / world.time_limit

@ship_sense(kind="count")
def rocks(world, ship):
    return world.asteroids.count
"""
OWN_AGENT = """
code = "own.py"
policy = "pilot"
[systems.fire]
inference = "tsk"
rules = ["IF rocks IS a THEN fire IS go", "IF rocks IS b OR safe IS b OR elapsed IS b THEN fire IS wait"]
inputs.safe = { range = [0, 1], terms = { a = [0, 0, 1], b = [0, 1, 1] } }
inputs.elapsed = { range = [0, 1], terms = { a = [0, 0, 1], b = [0, 1, 1] } }
inputs.rocks = { range = [0, 20], terms = { a = [0, 0, 8], b = [0, 8, 20, 20] } }
output = { range = [-1, 1], terms = { wait = -1, go = 1 } }
"""


def test_a_users_own_senses_keep_their_words(tmp_path):
    (tmp_path / "own.py").write_text(OWN_SENSES, encoding="utf-8")
    (tmp_path / "own.toml").write_text(OWN_AGENT, encoding="utf-8")
    space = Space(read_agent(tmp_path / "own.toml"), SpaceSettings())
    assert {each.name: each.step for each in space.parameters} == {"fire.elapsed.b": 0.01, "fire.rocks.b": 1}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("coast = 0", "coast = 140", 'thrust.output: "coast" has drifted: 0 has become 140'),
        ("back = -480", "back = -400", '"back" has drifted: it is no longer the mirror image of "forward"'),
        ("yes = [0, 1, 1]", "yes = [0, 0.8, 1, 1]", '"yes" has drifted: the variable is a yes or no'),
        ("4, 12", "4.5, 12", '"few" has drifted: the variable is a count, but 4 has moved to 4.5'),
        ("0.3, 0.8", "0.6, 0.8", '"tight" has drifted: at 0.6, it is nearer to the start of "ample"'),
    ],
)
def test_the_audit_says_which_word_has_drifted(old, new, complaint):
    text = BUILT_IN_AGENTS["marksman"].read_text(encoding="utf-8")
    result = audit(check_agent(tomli.loads(text.replace(old, new))), MARKSMAN)
    assert not result.passed
    assert complaint in "\n".join(result.lines())


def test_a_space_does_not_allow_dropping_rules_that_leaves_a_gap():
    paper = read_agent(BUILT_IN_AGENTS["paper"])
    space, system = Space(paper, SpaceSettings()), paper.system()
    assert space.allows(paper.with_system(replace(system, rules=system.rules[6:])))
    assert not space.allows(paper.with_system(replace(system, rules=system.rules[7:])))


def test_a_shoulder_does_not_grow_where_no_rule_would_fire():
    paper = read_agent(BUILT_IN_AGENTS["paper"])
    start = paper.with_system(replace(paper.system(), rules=paper.system().rules[3:5]))  # Not for "outofsight".
    assert all(audit(agent, start).passed for agent in points(Space(start, SpaceSettings()), 0, 10))
