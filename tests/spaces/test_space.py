import itertools
from dataclasses import replace

import numpy as np
import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, format_agent, read_agent
from kessler_agent.files.documents import validate
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_spaces.audit import audit
from kessler_spaces.files import PRESETS, SpaceSettings, read_space
from kessler_spaces.space import Space

PAPER = read_agent(BUILT_IN_AGENTS["paper"])
AWKWARD = check_agent(
    tomli.loads("""
    constants = { gain = 2 }
    [systems.risk]
    inference = "mamdani"
    rules = ["IF x IS mid AND y IS set THEN risk IS high WITH 0.35", "IF x IS NOT mid OR y IS NOT set THEN risk IS low"]
    inputs.x = { range = [-5, 5], terms = { right = [1, 3, inf], left = [-inf, -4, -1], mid = [-4, -1, 1, 3] } }
    inputs.y = { range = [0, 0.01], terms = { set = [0.002, 0.006, 0.01, 0.01] } }
    output = { range = [0, 1], terms = { high = [0.2, 0.8, 1, 1], low = [0, 0, 0.2, 0.8] } }
    [systems.act]
    inference = "tsk"
    rules = ["IF risk IS some THEN act IS line", "IF risk IS NOT some THEN act IS flat"]
    inputs.risk = { range = [0, 1], terms = { some = [0.1, 0.5, 0.9] } }
    output = { range = [0, 100], terms = { line = { constant = 5, slopes = { risk = 20 } }, flat = 30 } }
    """)
)
AGENTS = {"awkward": AWKWARD} | {
    name: read_agent(BUILT_IN_AGENTS[name])
    for name in ("paper", "paper-mamdani", "marksman")
    if name in BUILT_IN_AGENTS
}
CASES = [
    case for case in itertools.product(AGENTS, PRESETS) if case not in [("awkward", "zones"), ("awkward", "constants")]
]


def space_of(agent=PAPER, **table):
    return Space(agent, validate(SpaceSettings, table))


def sample(space, count=200):
    return space.decode(np.random.default_rng(1).uniform(-0.2, 1.2, (count, len(space.parameters))).clip(0, 1))


@pytest.mark.parametrize(("name", "preset"), CASES)
@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_every_point_of_every_preset_is_readable(name, preset, data):
    space = space_of(AGENTS[name], tune=preset)
    size = len(space.parameters)
    point = data.draw(st.lists(st.floats(0, 1), min_size=size, max_size=size))
    [agent] = space.decode(np.array([point]))
    result = audit(agent, AGENTS[name])
    assert result.passed, result.lines()


@pytest.mark.parametrize("name", AGENTS)
def test_a_decoded_agent_survives_its_file(name):
    for agent in sample(space_of(AGENTS[name], tune=["everything", "inference"]), 4):
        assert check_agent(tomli.loads(format_agent(agent))) == agent


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("free", [False, True])
def test_the_search_starts_from_the_starting_agent(name, free):
    space = space_of(AGENTS[name], tune=["everything", "inference"], free_triangles=free)
    assert space.holds_start


def test_terms_that_do_not_sum_to_one_keep_their_shapes():
    terms = {"near": (0, 0, 400), "close": (100, 350, 700), "far": (500, 900, 1000, 1000)}
    system = PAPER.system()
    start = PAPER.with_system(replace(system, inputs=(replace(system.inputs[0], terms=terms), *system.inputs[1:])))
    space = space_of(start)
    assert space.decode(space.start[None]) == [start]
    for agent in sample(space, 20):
        near, close, far = agent.system().inputs[0].terms.values()
        assert 0 < close[0] < close[1] < near[2] < far[0] < close[2] < far[1]
        assert audit(agent, start).passed


def test_no_gap_opens_between_cosines():
    terms = {"near": {"cosine": [100, 700]}, "close": {"cosine": [500, 700]}, "far": {"cosine": [900, 700]}}
    rules = [f"IF x IS {term} THEN y IS {term}" for term in terms]
    output = {"range": [0, 9], "terms": {"near": 1, "close": 4, "far": 8}}
    system = {"inference": "tsk", "rules": rules, "inputs": {"x": {"range": [0, 1000], "terms": terms}}}
    agents = sample(space_of(check_agent({"systems": {"y": system | {"output": output}}})), 12)
    for agent in agents:
        assert np.any(RuleBase(agent.systems).evaluate({"x": list(range(0, 1001, 5))})["y"].strengths, axis=0).all()
    assert len({repr(agent.system().inputs) for agent in agents}) > 3


def test_parameters_are_frozen_and_bounded_by_name():
    space = space_of(
        freeze=["Zones", "*.size"],
        bounds={"favorability": {"distance": {"close": [200, 300]}}, "favorability.distance.far": 613},
    )
    agents = sample(space)
    assert {agent.system().inputs[0].terms["close"][1:] for agent in agents} == {(x, 613) for x in range(200, 301, 10)}
    assert all(agent.zones == PAPER.zones and agent.system().inputs[1] == PAPER.system().inputs[1] for agent in agents)


def test_a_variable_that_no_rule_reads_is_tuned_only_while_rules_are_learnt():
    agent = PAPER.with_system(replace(PAPER.system(), rules=PAPER.system().rules[:6]))
    for tune, moves in [("standard", False), ("everything", True)]:
        assert any(".distance." in each.name for each in space_of(agent, tune=tune).parameters) == moves


def test_what_the_policy_never_reads_is_not_tuned():
    agent = replace(PAPER, systems=(*PAPER.systems, replace(PAPER.system(), name="spare")))
    assert space_of(agent).parameters == space_of().parameters


def test_a_users_constants_move_only_within_their_bounds():
    agent = check_agent({"constants": {"count": 3, "other": 0.123}})
    agents = sample(space_of(agent, bounds={"constants.count": [1, 4, 1]}))
    assert {tuple(each.constants.values()) for each in agents} == {(n, 0.123) for n in (1, 2, 3, 4)}


def test_rules_are_changed_dropped_and_added_up_to_the_cap():
    rule_sets = [agent.system().rules for agent in sample(space_of(tune="rules", max_rules=11), 3000)]
    assert min(map(len, rule_sets)) == 2  # A term and its NOT: the fewest that cover an input.
    assert 9 < max(map(len, rule_sets)) <= 11
    first = PAPER.system().rules[0].antecedent
    assert {r.consequent for rules in rule_sets for r in rules if r.antecedent == first} == {"low", "medium", "high"}


def test_nearer_is_never_less_urgent_under_a_declared_trend():
    def falls(agent):
        cases = {"distance": list(range(0, 1001, 25)), "size": [2] * 41, "orientation": [70] * 41}
        return (np.diff(RuleBase(agent.systems).evaluate(cases)["favorability"].output) < 1e-9).all()

    assert all(map(falls, sample(space_of(tune="everything", trends={"favorability.distance": "falling"}))))
    assert not all(map(falls, sample(space_of(tune="everything"))))


def test_free_triangles_opt_out_of_readability():
    assert not any(audit(agent).passed for agent in sample(space_of(free_triangles=True), 5))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"tune": "membership"}, "no preset"),
        ({"freeze": "favorability.distance.clsoe"}, "favorability.distance.close"),
        ({"bounds": {"zones.threat": [300, 100]}}, "lowest first"),
        ({"bounds": {"favorability.size.small": [0, 9]}}, "between 1 and 4"),
        ({"bounds": {"zones.threat": [500, 600], "zones.targeting": [100, 200]}}, "No value is left"),
        ({"trends": {"favorability.distance": "rising"}}, "against the trend"),
        ({"trends": {"favorability.speed": "rising"}}, "no input"),
        ({"max_rules": 5}, "already has 9"),
        ({"freeze": "*"}, "Nothing is left"),
    ],
)
def test_a_bad_space_is_refused_with_the_fix(table, message):
    with pytest.raises(InputError, match=message):
        space_of(**table)


def test_a_space_file_reads_the_same_as_windows_saves_it(tmp_path):
    (tmp_path / "space.toml").write_bytes(b'\xef\xbb\xbfTune = "Zones"\r\n\r\n[Bounds]\r\nzones.threat = [50, 90]\r\n')
    assert read_space("space.toml", tmp_path) == SpaceSettings(tune=["zones"], bounds={"zones.threat": [50, 90]})
