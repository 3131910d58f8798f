"""Claims against known truths. benchmarks/calibration.py measures the same on many more seeds."""

import json
import random
import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kessler_tuner import Measure, evaluate, show, tune
from kessler_tuner.report.changes import system_change
from kessler_tuner.study.cases import PURPOSES, Split
from kessler_tuner.study.measures import UNLIMITED, Measures
from kessler_tuner.study.samples import Sample, across_seeds
from kessler_tuner.study.verdict import budgets
from kessler_tuner.tasks.kessler.measures import OF_GAMES
from kessler_tuner.tasks.kessler.scenarios.pools import Pool

MEASURES = Measures(OF_GAMES, cost=Measure("minimize"))
calibration = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/calibration.py")))
TWINS, nothing, slope, study = calibration.TWINS, calibration.nothing, calibration.slope, calibration.study


def sample_of(*rows, groups=None, measure="cost"):
    table = np.array(rows, dtype=float)
    cases = table.shape[1]
    groups = np.arange(cases) if groups is None else np.array(groups)
    return Sample(MEASURES, {measure: table}, range(cases), groups, np.zeros(cases, dtype=np.intp), {"all": 1.0})


@pytest.mark.parametrize("claim", calibration.ERRORS)
def test_a_false_claim_is_rare(claim):
    seeds = range(2 if "controller" in claim else 6)
    assert sum(calibration.ERRORS[claim](seed) for seed in seeds) <= ("always meets" not in claim)


def test_a_clear_gain_stops_at_an_ample_test_unless_the_study_asks_for_more(monkeypatch):
    monkeypatch.setattr(budgets, "AMPLE_TEST", 40)
    sizes = [study(0, slope(30.0), test_games=asked).summary.outcome.test.cases for asked in (None, 60)]
    assert sizes == [40, 60]
    assert study(0, nothing, test_games=None).summary.outcome.test.cases == budgets.TEST.fewest


def test_a_true_gain_is_found_and_a_true_constraint_is_met():
    outcome = study(0, slope(3.0), constraints=["cost <= -1"]).summary.outcome
    assert outcome.helped and "meets the constraints" in outcome.verdict
    assert [each.status for each in outcome.evidence.start] == ["missed"]


@pytest.mark.parametrize(
    ("measure", "draw", "truth"),
    [
        ("cost", lambda dice: dice.normal(size=10), 0.0),
        ("cost", lambda dice: dice.exponential(size=30), 1.0),
        ("deaths", lambda dice: dice.poisson(0.02, size=100), 0.02),  # Student's interval covers this 87% of the time.
    ],
)
def test_intervals_cover_the_truth(measure, draw, truth):
    dice = np.random.default_rng(0)
    estimates = [sample_of(draw(dice), measure=measure).estimate(measure, 0) for _ in range(800)]
    assert 0.92 <= np.mean([calibration.covers(each, truth) for each in estimates]) <= 0.98


def test_an_interval_over_seeds_is_students():
    gains = np.array([1.0, 2.0, 2.5, 3.0, 4.0])
    found = across_seeds([UNLIMITED], gains)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


def test_a_few_equal_cases_do_not_prove_a_difference_of_nothing():
    worth = sample_of([1, 5, 2, 9], [1, 5, 2, 9]).estimate("cost", 0, 1)
    assert worth.low < -1 and worth.high > 1
    assert sample_of([0] * 4).estimate("cost", 0).low is None
    assert sample_of([400] * 60, [400] * 60).estimate("cost", 0, 1).high > 400 / 60  # One lost game in as many again.


def test_copies_of_one_case_give_no_interval():
    gain = sample_of(range(50), range(10, 60), groups=[7] * 50).estimate("cost", 1, 0)
    assert gain.mean == 10 and gain.low is None and not gain.above_zero


def test_copies_of_a_scenario_are_one_scenario(here):
    rock = {"position": [100, 100], "angle": 45, "speed": 50}
    games = [{"name": f"copy {n}", "seed": n, "asteroid_states": [rock], "time_limit": 1} for n in range(50)]
    (here / "copies.json").write_text(json.dumps(games), encoding="utf-8")
    pool = Pool("copies.json", 0, copies=True)
    assert len(set(map(pool.group, pool.fixed))) == 1 and not pool.held_out
    assert "too few different scenarios (1)" in pool.warnings[0]


@pytest.mark.parametrize(("rows", "words"), [(2, "the search saw those too"), (5, "on 1 held-out row,")])
def test_a_test_of_one_case_or_of_seen_cases_cannot_tell(here, rows, words):
    table = pd.DataFrame({"x": np.linspace(4, 6, rows), "y": 68.0})
    result = tune({"agent": "curve.toml", "examples": table, "trials": 64}, "out", jobs=1)
    outcome = result.summary.outcome
    assert (outcome.finding, outcome.helped) == ("cannot tell", False) and words in outcome.verdict
    assert result.best != result.start


def test_a_cost_without_a_seed_is_exact_unless_it_draws_its_own_luck(here):
    keys = {"agent": "curve.toml", "trials": 32}
    exact = tune(keys | {"cost": lambda rules: rules(x=5)["y"]}, "exact").summary.outcome
    gain = exact.test.figures[0].difference
    assert exact.helped and gain.low == gain.mean == gain.high > 0
    noisy = tune(keys | {"cost": lambda rules: random.random() + np.random.rand()}, "noisy").summary.outcome
    assert not noisy.helped and noisy.test.cases > 1


def test_many_small_losses_are_not_pruned_away_together():
    def truth(agent):
        return -5.0 * agent.constants["x"] - 0.4 * len(agent.systems[0].rules)

    space = {"tune": ["constants"], "bounds": {"constants.x": [0, 1]}}
    outcome = study(0, truth, agent=TWINS, space=space, prune=True, tolerance=1.1).summary.outcome
    assert outcome.helped and 1 <= len(outcome.pruned) <= 2
    assert outcome.pruning.score.high <= outcome.pruning.tolerance == 1.1


def test_a_rule_that_alters_nothing_is_pruned_though_the_others_are_too_noisy_to_be(here):
    def cost(rules, seed):
        others = [rule for rule in rules.systems[0].rules if rule != idle]
        return -2.0 * rules.constants["x"] + random.Random(f"{seed} {others}").gauss(0, 1)

    (here / "twins.toml").write_text(TWINS, encoding="utf-8")
    idle = show("twins.toml").agent.system().rules[-1]
    keys = {"agent": "twins.toml", "cost": cost, "space": {"tune": ["constants"], **calibration.DIAL["space"]}}
    for seed in range(4):
        result = tune(calibration.SMALL | keys | {"prune": True, "tolerance": 0.15}, f"out-{seed}", seed=seed)
        assert idle not in result.best.system().rules


def test_rules_that_the_search_added_are_not_counted_as_removed():
    result = study(0, slope(9.0), agent=TWINS, space={"tune": ["rules"], "max_rules": 12, **calibration.DIAL["space"]})
    start, best, outcome = result.start.system(), result.best.system(), result.summary.outcome
    change = system_change(start, best, outcome)
    gone = {rule.antecedent for rule in start.rules} - {rule.antecedent for rule in best.rules}
    assert change.pruned and len([each for each in change.rules if not each.after]) == len(gone) > 1


def test_a_true_trade_off_has_a_tested_front_and_a_point_for_each_size():
    keys = {"agent": TWINS, "space": {"tune": ["rules"], "max_rules": 6}, "pareto": ["cost", "rules"], "trials": 16}
    outcome = study(0, lambda agent: -2.0 * len(agent.systems[0].rules), **keys).summary.outcome
    sizes = [each.tested["rules"].mean for each in outcome.sizes]
    assert sizes == list(range(int(sizes[0]), 7)) and len(sizes) > 2
    assert [each.tested["rules"].mean for each in outcome.front] == sizes[::-1]
    assert all(0 < each.tested["cost"].high - each.tested["cost"].low < 1 for each in outcome.front)


def test_an_inference_that_the_search_left_is_said_to_have_had_no_fair_search():
    run = partial(study, 0, agent=TWINS, space={"tune": ["inference", "consequents"]}, trials=64)
    warnings = run(lambda agent: 9.0 * (agent.systems[0].inference == "mamdani")).summary.warnings
    assert any("was mamdani in only" in each for each in warnings)
    assert not any("fair search" in each for each in run(nothing, optimiser="random").summary.warnings)


def test_a_finalist_on_the_limit_is_preferred_to_a_start_that_is_far_beyond_it():
    for seed in range(3):
        result = study(seed, slope(3.0), constraints=["cost <= -3"])
        outcome = result.summary.outcome
        assert result.best != result.start and outcome.finding == "cannot tell"
        assert "may or may not meet cost <= -3" in outcome.verdict


def test_copies_of_a_row_stay_on_one_side_of_each_split():
    split = Split([row % 50 for row in range(400)], seed=0)
    sides = [{row % 50 for row in split.shares[purpose]} for purpose in PURPOSES]
    assert list(map(len, sides)) == [30, 10, 10] and len(set.union(*sides)) == 50


@pytest.mark.parametrize("agent", ["champion", "paper"])
def test_no_interval_passes_what_the_games_allow(agent):
    table = evaluate(agent, "marksman", games=2, jobs=1).comparison.groupby("measure")
    for measure, most in {"hits": 400, "deaths": 3, "time_to_clear": 60, "hits_by_ramming": 3, "mines_laid": 0}.items():
        rows = table.get_group(measure)
        assert rows["low"].min() >= 0 and rows["high"].max() <= most
        assert -most <= rows["difference_low"].min() <= rows["difference_high"].max() <= most


def test_a_score_and_a_mean_over_seeds_keep_within_the_limits_of_their_measures(here):
    keys = {"agent": "paper", "objective": {"hits": 2, "deaths": 10}, "games": 1, "test_games": 2}
    result = tune(keys | {"population": 4, "trials": 4, "validation_games": 2}, "out", repeats=2, jobs=1)
    for figures in (result.summary.figures, result.studies[0].summary.outcome.test.figures):
        found = {each.measure: each for each in figures}
        assert found["hits"].after.low >= 0 and -30 <= found["score"].after.low < found["score"].after.high <= 800
        assert found["score"].limits == (-30, 800)


def test_seeds_that_split_one_table_do_not_add_up_to_a_claim(here):
    table = pd.DataFrame({"x": np.linspace(4, 6, 5), "y": 68.0})
    summary = tune({"agent": "curve.toml", "examples": table, "trials": 32}, "out", repeats=4, jobs=1).summary
    assert summary.figures[0].difference.above_zero and {each.finding for each in summary.repeats} == {"cannot tell"}
    assert summary.finding == "cannot tell" and "share one set of cases" in summary.verdict
