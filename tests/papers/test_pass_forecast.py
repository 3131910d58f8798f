import random
from dataclasses import replace

from kessler_studies.pass_forecast import Scene, cost, forecast, succeeds
from kessler_studies.pass_marking import chosen_pass, is_stopped, moved

from kessler_tuner import RuleBase, tune
from kessler_tuner.tasks.kessler.players import load_agent


def test_the_forecast_pass_goes_away_from_the_marker():
    for name in ("pass-mamdani", "pass-sugeno"):
        rules = RuleBase(load_agent(name).systems)
        assert forecast(rules, Scene(20 + 0j, 20 + 3j)).imag < 0 < forecast(rules, Scene(20 + 0j, 20 - 3j)).imag


def test_a_marker_in_the_way_cuts_the_pass_off():
    def successes(marker):
        return sum(succeeds(Scene(15 + 0j, marker), 15 + 0j, random.Random(seed)) for seed in range(20))

    assert (successes(8 + 0j), successes(15 + 20j)) == (0, 20)


def test_a_marker_runs_no_further_than_it_can_and_stops_only_what_would_have_arrived():
    scene = Scene(15 + 0j, 8 + 12j)
    assert moved(scene, lambda _: 8 + 0j, 3).marker == 8 + 9j
    in_the_way = moved(scene, lambda _: 8 + 0j, 20)
    assert [is_stopped(each, 15 + 0j, 0) for each in (scene, in_the_way)] == [False, True]
    assert not is_stopped(in_the_way, 50 + 0j, 0)  # The ball would have stopped short of it.
    assert chosen_pass(Scene(20 + 0j, 20 + 3j), 0).imag <= 0


def test_always_saying_one_half_costs_25():
    assert cost(RuleBase([replace(load_agent("pass-sugeno").system(), rules=())]), seed=1) == 25


def test_the_study_improves_the_forecast_on_unseen_scenes(tmp_path):
    study = {"agent": "pass-sugeno", "cost": cost, "games": 16, "trials": 192, "population": 16, "test_games": 100}
    score = tune({**study, "validation_games": 60, "prune": False}, tmp_path).summary.outcome.test.figures[0]
    assert score.difference.low > 0
