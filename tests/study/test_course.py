"""The study of a controller that has no study file."""

import random
from pathlib import Path

import pytest

from kessler_tuner import Measure, Task, tune
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw

SPINNER = """
class Spinner:
    tunable = {"turn": (0.0, 180.0)}
    turn = 40.0

    def actions(self, ship, game):
        return 0.0, self.turn, True, False
"""


def test_its_games_have_three_mines_and_a_trial_plays_one_of_them_in_turn(here):
    Path("spinner.py").write_text(SPINNER, encoding="utf-8")
    with Workers(1) as workers:
        task = open_task(read_study("spinner.py", {}), workers)
    turns = [task.matches(Draw("search", generation, task.trial_size))[0] for generation in range(4)]
    assert [[(x.rival and x.rival.name, x.side) for x in each] for each in turns] == [
        [(None, 0)],
        [("sample", 0)],
        [(None, 0)],
        [("sample", 1)],
    ]
    test, parts = task.matches(Draw("test", 0, 8))
    assert parts == [0] * 4 + [1] * 4
    assert {ship["mines_remaining"] for x in test for ship in x.scenario.arguments["ship_states"]} == {3}
    assert task.settings.time == 200.0 and task.settings.no_worse


class Reckless(Task):
    """A higher output earns more than it costs."""

    measures = {"hits": Measure("maximize"), "accidents": Measure("minimize")}  # noqa: RUF012

    def score(self, rules, case):
        output, luck = rules(x=4.0)["y"], random.Random(case).uniform(0.9, 1.1)
        return {"hits": 10.0 * output * luck, "accidents": output * luck}


@pytest.mark.parametrize("no_worse", [False, True])
def test_no_worse_turns_down_a_better_score_that_has_a_worse_measure(here, no_worse):
    study = {"task": Reckless, "agent": "curve.toml", "objective": {"hits": 1, "accidents": 1}, "no_worse": no_worse}
    sizes = {"population": 8, "trials": 16, "games": 1, "validation_games": 8, "test_games": 4, "whole_gain": True}
    outcome = tune(study | sizes, "out", jobs=1).summary.outcome
    assert outcome.evidence.gain.above_zero
    assert (outcome.winner == "start", outcome.helped) == (no_worse, not no_worse)
    assert (", accidents went from" in outcome.verdict) == no_worse
