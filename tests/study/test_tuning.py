import random
import sys

import numpy as np
import pandas as pd
import pytest

from kessler_agent.files.agents import read_agent
from kessler_tuner import InputError, RuleBase, tune
from kessler_tuner.study.search.ranking import fronts

CURVE = {"agent": "curve.toml", "cost": "cost.py:cost", "population": 16, "trials": 320}


def run(out="out", **changes):
    return tune(CURVE | changes, out, jobs=1)


def figure(result, measure):
    return next(each for each in result.summary.outcome.test.figures if each.measure == measure)


def test_cma_es_finds_the_known_best_rules(here):
    result = run(trials=1200, games=24, space={"keep_meaning": False})
    outputs = [RuleBase(result.best.systems)(x=x)["y"] for x in (0, 1, 2, 6, 10)]
    assert outputs == pytest.approx([10, 40, 70, 80, 90], abs=5)
    assert result.summary.outcome.helped
    assert '"low" has drifted' in " ".join(result.audit().problems)
    assert read_agent(here / "out/best.toml") == result.best


@pytest.mark.parametrize("optimiser", ["cma-es", "ga", "tpe", "random"])
def test_every_optimiser_helps_and_resumes_exactly(here, optimiser):
    whole = run("whole", optimiser=optimiser, trials=80, test_games=50)
    run("parts", optimiser=optimiser, trials=37, test_games=50)
    parts = run("parts", optimiser=optimiser, trials=80, test_games=50)
    assert figure(whole, "cost").difference.high < 0
    assert whole.trials().equals(parts.trials())
    assert (here / "whole/best.toml").read_bytes() == (here / "parts/best.toml").read_bytes()


def test_another_seed_gives_another_search(here):
    assert not run("a", trials=32).trials().equals(run("b", trials=32, seed=1).trials())


def test_the_three_sets_of_cases_never_meet_and_each_generation_has_its_own(here):
    stages, seen = [], {}

    def cost(rules, seed):
        seen.setdefault(stages[-1], set()).add(seed)
        return rules(x=3)["y"]

    tune(CURVE | {"cost": cost, "trials": 64, "games": 5}, "out", progress=lambda now: stages.append(now.stage))
    search, test = seen.pop("Searching"), seen.pop("Testing")
    validation = set().union(*seen.values())
    assert len(search) == 4 * 5
    assert len(search | validation | test) == len(search) + len(validation) + len(test)


def test_when_all_is_luck_the_starting_agent_is_returned(here):
    result = run(cost=lambda rules, seed: random.Random(f"{seed}{rules.systems}").random(), trials=96)
    assert result.best == result.start
    assert not result.summary.outcome.helped
    assert result.summary.outcome.finding != "helped"
    assert "The starting agent is returned" in result.summary.outcome.verdict


def test_a_constraint_binds_the_winner(here):
    result = run(space="everything", constraints=["rules <= 2"], trials=480)
    assert len(result.best.system().rules) <= 2
    assert result.summary.outcome.helped


def test_an_impossible_constraint_is_named(here):
    result = run(constraints=["cost <= -1"], trials=32)
    assert result.best == result.start
    assert "misses cost <= -1" in result.summary.outcome.verdict
    assert (here / "out/closest.toml").exists()


def test_pruning_drops_one_of_two_twins_and_keeps_what_matters(here):
    text = (here / "curve.toml").read_text(encoding="utf-8")
    twins = text.replace('"IF x IS high THEN y IS high"', '"IF x IS high THEN y IS high", ' * 2)
    (here / "curve.toml").write_text(twins.replace("inference", 'aggregation = "max"\ninference'), encoding="utf-8")
    outcome = run(prune=True, trials=800).summary.outcome
    assert [each.rule for each in outcome.pruned] == ["IF x IS high THEN y IS high"]
    assert len(outcome.rules) == 3
    assert all(each.worth.low > 0 for each in outcome.rules)


def test_a_trade_off_saves_a_front_on_which_nothing_is_beaten(here):
    result = run(space={"tune": ["everything", "inference"]}, pareto=["cost", "rules"], trials=480, step=0.25)
    front = result.summary.outcome.front
    costs, rules = ([each.figures[name] for each in front] for name in ("cost", "rules"))
    assert len(set(rules)) == len(rules) > 1
    assert costs == sorted(costs)
    assert rules == sorted(rules, reverse=True)
    assert [len(read_agent(here / "out" / each.file).system().rules) for each in front] == rules


def test_fronts_are_peeled_in_order():
    assert fronts(np.array([[1, 4], [2, 2], [3, 3], [4, 1], [4, 4], [2, 2]])).tolist() == [0, 0, 1, 0, 2, 0]


def test_a_table_gives_the_same_agent_however_it_is_saved(here):
    table = pd.DataFrame({"x": np.arange(200) / 20}).assign(y=lambda t: (t.x**2).round(2))
    text = table.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    (here / "saved.csv").write_bytes(("\ufeffMy examples\r\n\r\n" + text).encode())
    plain, saved = (run(out, cost=None, examples=each) for out, each in [("a", table), ("b", "saved.csv")])
    assert plain.best == saved.best
    assert plain.summary.outcome.test.cases == 40
    assert figure(plain, "error").after.mean < figure(plain, "error").before.mean / 3


def test_a_trial_that_raises_is_recorded_and_the_study_goes_on(here):
    def cost(rules, seed):
        if rules(x=10)["y"] < 90:
            raise ZeroDivisionError("too low")
        return rules(x=5)["y"]

    result = run(cost=cost, trials=64)
    assert 0 < result.summary.failed_trials == (result.trials()["state"] == "failed").sum() < 64
    assert "ZeroDivisionError: too low" in (here / "out/errors.log").read_text(encoding="utf-8")
    assert result.summary.outcome.helped


def test_if_all_fail_the_study_stops_with_the_cause_and_can_be_mended(here):
    with pytest.raises(InputError, match=r"16 trials all failed.*NaN"):
        run(cost=lambda rules: float("nan"))
    with pytest.raises(InputError, match=r"16 trials all failed.*SystemExit"):
        run(cost=lambda rules: sys.exit())
    assert run(trials=32).summary.failed_trials == 0


def test_the_time_limit_ends_the_search_and_the_command_says_where(here):
    summary = tune("study.toml", "out", trials=10**6, time=1e-6, jobs=1).summary
    assert summary.command == "kessler-tuner tune study.toml --trials 16 --seed 0 --validation-games 12 --test-games 10"
