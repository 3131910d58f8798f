"""Growing rules by play, on costs whose best rules are known."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from kessler_agent.agent import Agent
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, format_agent, read_agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_spaces.audit import problems
from kessler_spaces.files import SpaceSettings
from kessler_spaces.growth.cards import blank_scorecard
from kessler_spaces.growth.decisions import Decisions
from kessler_spaces.growth.edits import additions, revisions
from kessler_spaces.growth.sketches import Stock
from kessler_spaces.growth.terms import scale_of
from kessler_spaces.growth.ties import with_ties_broken
from kessler_spaces.space import Space
from kessler_tuner import InputError, tune
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.search.growth import effects, tuning
from kessler_tuner.study.search.growth.racing import Effort, Scores, race
from kessler_tuner.study.task import Task

BLANK = Agent("blank", (blank_scorecard("y", 0.0, 100.0, 50.0),))
SMALL = {"population": 8, "games": 4, "validation_games": 32, "test_games": 32}
AVERAGE = """
[systems.y]
inference = "tsk"
rules = ["IF x IS low THEN y IS low", "IF x IS high THEN y IS high", "IF z IS high THEN y IS top"]
inputs.x = { range = [0, 10], terms = { low = [0, 0, 10], high = [0, 10, 10] } }
inputs.z = { range = [0, 10], terms = { low = [0, 0, 5, 10], high = [5, 10, 10] } }
output = { range = [0, 100], terms = { low = 0, high = 40, top = 100 } }
"""
WHOLE = check_agent(tomli.loads(AVERAGE))
WHOLE_RULES = RuleBase(WHOLE.systems)


def inputs_of(seed):
    draw = random.Random(seed)
    return {name: draw.uniform(0, 10) for name in ("x", "z", "decoy")}


def slope(rules, seed):
    inputs = inputs_of(seed)
    return abs(rules(**inputs)["y"] - (20 + 6 * inputs["x"]))


def like_the_whole(rules, seed):
    return abs(rules(**inputs_of(seed))["y"] - WHOLE_RULES(**inputs_of(seed))["y"])


def test_rules_grow_from_nothing_within_the_limit_and_resume_to_the_same_agent(tmp_path):
    study = SMALL | {"agent": BLANK, "cost": slope, "max_rules": 1, "trials": 900}
    result = tune(study, tmp_path / "whole")
    [cost] = [each for each in result.summary.outcome.test.figures if each.measure == "cost"]
    assert RuleBase(result.best.systems).inputs == ["x"] and len(result.best.system().rules) == 1
    assert cost.after.mean < 3 < 10 < cost.before.mean and result.audit().passed
    assert len(result.study.trials) == result.summary.trials and result.study.trials[5].params
    assert "Added y: IF x IS" in result.summary.outcome.test.panels[0].rows[0]["what changed"]

    early = tune(study | {"trials": 150}, tmp_path / "resumed")
    assert len(early.best.system().rules) == 1  # In the middle of its first round.
    assert tune(study, tmp_path / "resumed").best.systems == result.best.systems


@pytest.mark.parametrize("missing", [1, 0])
def test_an_agent_is_given_the_rule_that_it_lacks_and_no_other(tmp_path, missing):
    agent = WHOLE.with_system(replace(WHOLE.system(), rules=WHOLE.system().rules[: 3 - missing]))
    study = SMALL | {"agent": agent, "cost": like_the_whole, "space": "rules", "max_rules": 3 + (not missing)}
    result = tune(study | {"trials": 1200}, tmp_path, grow=True)
    outcome = result.summary.outcome
    if missing:
        [change] = outcome.changes
        assert change.now.startswith("IF z IS") and "THEN y IS top" in change.now and change.worth.above_zero
    else:
        assert result.best.systems == WHOLE.systems and "No new rule" in outcome.verdict


def test_a_system_without_rules_begins_with_a_linear_model_while_the_others_stay(tmp_path):
    def cost(rules, seed):
        inputs = inputs_of(seed)
        return abs(rules(**inputs)["w"] - (20 + 6 * inputs["x"]))

    agent = Agent("half", (*WHOLE.systems, blank_scorecard("w", 0.0, 100.0, 50.0)))
    result = tune(SMALL | {"agent": agent, "cost": cost, "space": "rules", "trials": 16}, tmp_path, jobs=1)
    moved = set().union(*(each.params for each in result.study.trials))
    assert sum(name.startswith("w: IF") for name in moved) >= 3 and all(name.startswith("w") for name in moved)


def test_a_new_rule_is_not_credited_with_undoing_the_baseline_that_moved_for_it(tmp_path):
    card = """
    [systems.y]
    inference = "tsk"
    defuzzifier = "weighted_sum"
    rules = ["IF x IS high THEN y IS more"]
    inputs.x = { range = [0, 10], terms = { low = [0, 0, 10], high = [0, 10, 10] } }
    output = { range = [0, 100], baseline = 30, terms = { more = 40 } }
    """

    def cost(rules, seed):
        inputs = inputs_of(seed)
        return abs(rules(**inputs)["y"] - (10 + 4 * inputs["x"] + 4 * inputs["z"]))

    study = SMALL | {"agent": check_agent(tomli.loads(card)), "cost": cost, "space": "rules", "max_rules": 2}
    outcome = tune(study | {"trials": 1500}, tmp_path, grow=True).summary.outcome
    [rule] = [each for each in outcome.changes if each.now.startswith("IF z IS")]
    assert len(outcome.changes) == 2 and 5 < rule.worth.mean < 12  # The start is 10 out, and with that baseline 20.


def test_a_search_that_ends_before_its_first_race_has_rules_to_show(tmp_path):
    result = tune(SMALL | {"agent": BLANK, "cost": slope, "population": 32, "trials": 260}, tmp_path, jobs=1)
    assert result.summary.outcome.helped and result.best.system().rules


@pytest.mark.parametrize(
    ("keys", "trials"), [({}, 10_000), ({"time": 900}, 200_000), ({"time": 900, "trials": 50}, 50)]
)
def test_a_time_limit_takes_the_place_of_the_usual_trials(keys, trials):
    with Workers(1) as workers:
        assert open_task(read_study({"agent": BLANK, "cost": slope}, keys), workers).settings.trials == trials


def test_amid_luck_the_search_goes_on_to_longer_rounds_before_it_ends(tmp_path, monkeypatch):
    study = SMALL | {"agent": WHOLE, "cost": like_the_whole, "space": "rules", "grow": True, "games": 2}
    usual = tune(study, tmp_path / "usual", jobs=1).summary
    monkeypatch.setattr(Task, "chaotic", True)
    longer = tune(study, tmp_path / "longer", jobs=1).summary
    assert longer.trials > 3 * usual.trials and "more to try" not in str(usual.warnings + longer.warnings)


def test_a_resumed_search_says_so_if_it_cannot_use_its_trials(tmp_path, monkeypatch):
    study = SMALL | {"agent": BLANK, "cost": slope}
    tune(study | {"trials": 9}, tmp_path, jobs=1)
    assert "could not use" not in str(tune(study | {"trials": 18}, tmp_path, jobs=1).summary.warnings)
    monkeypatch.setattr(tuning, "POINTS_STEP", 0.3)
    assert "could not use 17 of" in str(tune(study | {"trials": 27}, tmp_path, jobs=1).summary.warnings)


def test_the_search_does_not_depend_on_how_many_threads_numpy_has(tmp_path, monkeypatch):
    threads, fit = set(), effects.Effects.fit

    def noting_fit(self):
        threads.update(each["num_threads"] for each in threadpool_info())
        fit(self)

    monkeypatch.setattr(effects.Effects, "fit", noting_fit)
    with threadpool_limits(2):
        tune(SMALL | {"agent": WHOLE, "cost": like_the_whole, "grow": True, "trials": 8}, tmp_path, jobs=1)
    assert threads == {1}


@pytest.mark.parametrize(("more_rules", "wins"), [(0, True), (1, True), (2, False)])
def test_amid_luck_more_rules_need_a_clearer_gain(more_rules, wins):
    holder, challenger = SimpleNamespace(agent="old", size=3), SimpleNamespace(agent="new", size=3 + more_rules)
    racing = race(holder, [challenger], Effort(8, 8, 8, is_noisy=True, for_a_rule=0.5))
    generation, gain = next(racing), 2.2 / np.sqrt(48 * 8)  # It ends 2.2 standard errors ahead.
    with pytest.raises(StopIteration) as end:
        while True:
            luck = np.resize([-1.0, 1.0], generation.cases)
            generation = racing.send(Scores(np.array([0 * luck, luck + gain]), np.zeros(2)))
    assert end.value.value[0] is (challenger if wins else holder)


def test_a_count_that_was_only_seen_as_0_or_1_is_no_yes_or_no_once_it_has_other_corners():
    scale = scale_of("mines", np.array([0.0, 1.0]))
    assert list(scale.as_input([(0.0, 1.0)]).terms) == ["no", "yes"]
    assert list(replace(scale, high=3.0).as_input([(0.0, 1.0), (2.0, 3.0)]).terms) == ["low", "medium", "high"]


def test_a_constraint_on_the_rules_limits_their_growth(tmp_path):
    study = SMALL | {"agent": BLANK, "cost": slope, "constraints": ["rules <= 1"], "trials": 150}
    assert len(tune(study, tmp_path, jobs=1).best.system().rules) == 1


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e30])
def test_rules_grow_though_an_input_is_sometimes_no_usable_number(odd):
    sketch, x = sketch_of(WHOLE), np.append(np.linspace(0, 10, 40), [odd] * 10)[:, None]
    watched = sketch.watched({"y": Decisions({"x": x, "z": x[::-1], "other": x})})
    assert ("other" in watched["y"].inputs) == (not np.isnan(odd))
    for edit in edits_of(sketch, watched, np.random.default_rng(0))[::20]:
        check_agent(tomli.loads(format_agent(edit.apply(sketch).agent)))


@pytest.mark.parametrize(
    ("keys", "high"), [({"freeze": ["y.baseline"]}, 50), ({"bounds": {"*.baseline": [0, 60]}}, 60)]
)
def test_new_rules_keep_the_baseline_where_the_space_allows(keys, high):
    sketch = Stock(Space(BLANK, SpaceSettings(**keys), grows=True), []).start()
    edits = edits_of(
        sketch, sketch.watched({"y": Decisions({"x": np.arange(50.0)[:, None]})}), np.random.default_rng(0)
    )
    assert max(each.apply(sketch).agent.system().output.baseline for each in edits) == high


def test_a_system_that_the_agent_leaves_out_can_be_frozen_or_grown_and_pruned():
    pilot = read_agent(BUILT_IN_AGENTS["pilot"])
    space = Space(start := replace(pilot, systems=pilot.systems[:1]), SpaceSettings(freeze=["mine"]), grows=True)
    assert space.may_grow("fire") and not space.may_grow("mine")
    grown = replace(start, systems=(*start.systems, replace(WHOLE.system(), name="fire")))
    assert space.allows(grown) and not space.protects("fire", WHOLE.system().rules[0])


def test_a_system_can_be_tuned_and_still_gain_no_rule():
    space = Space(WHOLE, SpaceSettings(freeze=["y.new*"]), grows=True)
    assert not space.may_grow("y") and "y.x.high" in {each.name for each in space.parameters}


def test_grown_rules_can_be_pruned(tmp_path):
    result = tune(SMALL | {"agent": BLANK, "cost": slope, "trials": 120, "prune": True}, tmp_path, jobs=1)
    assert result.summary.outcome.pruned and "x" in RuleBase(result.best.systems).inputs


def test_growth_is_refused_along_with_an_optimiser(tmp_path):
    with pytest.raises(InputError, match="search of their own"):
        tune({"agent": BLANK, "cost": slope, "optimiser": "tpe"}, tmp_path, grow=True)


def edits_of(sketch, watched, draw):
    return revisions(sketch, watched) + additions(sketch, watched, draw, longer=True)


def sketch_of(agent):
    return Stock(Space(agent, SpaceSettings(tune=["rules"]), grows=True), []).start()


def test_a_proposal_that_would_alter_no_recorded_decision_is_left_out():
    sketch, x = sketch_of(BLANK), np.linspace(0, 10, 50)[:, None]
    watched = sketch.watched({"y": Decisions({"x": x, "still": 0 * x}, threshold=60.0)})
    edits = edits_of(sketch, watched, np.random.default_rng(0))
    outputs = [RuleBase(each.apply(sketch).agent.systems).evaluate({"x": x[:, 0]})["y"].output for each in edits]
    assert len(outputs) > 10 and all(max(each) > 60 for each in outputs)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([BLANK, WHOLE]), st.sampled_from([1e-3, 1, 1e4]))
def test_any_edits_give_round_terms_and_an_agent_that_its_file_holds_exactly(seed, start, size):
    draw, sketch = np.random.default_rng(seed), sketch_of(start)
    columns = {"x": draw.uniform(0, 10, (60, 1)), "z": draw.uniform(0, 10, (60, 1))}
    columns |= {"skewed": size * draw.lognormal(size=(60, 1)), "flag": 1.0 * (draw.random((60, 1)) < 0.3)}
    for _ in range(3):
        edits = edits_of(sketch, sketch.watched({"y": Decisions(columns)}), draw)
        for index in draw.integers(len(edits), size=2):
            sketch = edits[index].apply(sketch) or sketch
        sketch = sketch.without_idle_rules()
    assert sketch.agent != start and not list(problems(sketch.agent, start, {}))
    assert check_agent(tomli.loads(format_agent(sketch.agent))) == sketch.agent


def test_new_rules_on_an_agents_own_input_follow_its_terms_as_they_are_tuned():
    draw, sketch = np.random.default_rng(0), Stock(Space(WHOLE, SpaceSettings(), grows=True), []).start()
    decisions = {"y": Decisions({"x": draw.uniform(0, 10, (60, 1)), "z": draw.uniform(0, 10, (60, 1))})}
    edits = additions(sketch, sketch.watched(decisions), draw, longer=False)
    sketch = next(each for each in edits if each.place == ("y", (), "z")).apply(sketch)
    sketch = sketch.with_point(np.array(sketch.point) - 0.2)
    [z] = [each for each in sketch.agent.system().inputs if each.name == "z"]
    assert z.terms != WHOLE.system().inputs[1].terms

    watched = sketch.watched(decisions)
    for edit in additions(sketch, watched, draw, longer=True):
        edited = edit.apply(sketch)
        system = replace(edited.agent.system(), rules=edited.agent.system().rules[3:])
        strengths = RuleBase([system]).evaluate({name: x[:, 0] for name, x in decisions["y"].columns.items()})
        meant = [watched["y"].truth(rule.conditions).sum() for rule in edited.cards["y"].draft.rules]
        played = [sum(each) / rule.weight for each, rule in zip(strengths["y"].strengths, system.rules, strict=True)]
        assert sorted(played) == pytest.approx(sorted(meant))


def test_a_new_term_of_a_system_with_rules_keeps_its_corners_among_the_values():
    draw, sketch, x = np.random.default_rng(0), sketch_of(WHOLE), np.linspace(0, 10, 60)[:, None]
    decisions = {"y": Decisions({"x": x, "z": x[::-1], "size": draw.integers(1, 5, x.shape).astype(float)})}
    edits = additions(sketch, sketch.watched(decisions), draw, longer=False)
    grown = [each.apply(sketch) for each in edits if each.place == ("y", (), "size")]
    moved = [edit.apply(each) for each in grown for edit in revisions(each, each.watched(decisions))]
    assert {x for each in moved for ramp in each.cards["y"].draft.ramps("size") for x in ramp} == {1, 2, 3, 4}


@pytest.mark.parametrize(("sizes", "gains"), [(2, {"near"}), (10_000, set())])
def test_a_ranking_that_often_ties_gains_the_rule_that_breaks_most_ties(sizes, gains):
    card = blank_scorecard("y", 0.0, 100.0, 0.0)
    given = replace(WHOLE.system(), rules=WHOLE.system().rules[1:2], inputs=WHOLE.system().inputs[:1])
    given = replace(given, defuzzifier="weighted_sum", output=replace(card.output, terms={"high": 40.0}))
    sketch, draw = sketch_of(Agent("ranking", (given,))), np.random.default_rng(0)
    columns = {"x": 10.0 * draw.integers(sizes, size=(60, 4)) / sizes, "flag": 1.0 * draw.integers(2, size=(60, 4))}
    columns = {name: np.tile(each, 2) for name, each in (columns | {"near": draw.uniform(0, 9, (60, 4))}).items()}
    agent = with_ties_broken(sketch, sketch.watched({"y": Decisions(columns)})).agent
    assert set(RuleBase(agent.systems).inputs) == {"x"} | gains


def test_games_show_each_system_every_sense_and_a_ranking_several_asteroids():
    pilot = read_agent(BUILT_IN_AGENTS["pilot"])
    senses = ("aim", "lives")  # To compile them all would take long.
    with Workers(1) as workers, pytest.MonkeyPatch.context() as patch:
        task = open_task(read_study({"agent": pilot, "grow": True}, {}), workers)
        patch.setattr(Agent, "senses", {x: pilot.senses[x] for x in (*senses, "distance", "orientation", "turn")})
        whole = Stock(task.space(()), task.blank_systems()).start().whole
        decisions = task.watch(whole, Draw("search", 0, 1))
    assert decisions.keys() == {"priority", "turn_rate", "thrust", "fire", "mine"}
    assert np.ptp(decisions["priority"].columns["aim"], axis=1).min() > 0
    assert set(decisions["thrust"].columns["lives"].ravel()) <= {1, 2, 3} and decisions["mine"].threshold == 0.5
