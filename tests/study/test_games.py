import json
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from kessler_tuner import InputError, evaluate, tune
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import PURPOSES, Draw
from kessler_tuner.tasks.kessler.engines import parallel, real
from kessler_tuner.tasks.kessler.engines.matches import Engine
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios
from kessler_tuner.tasks.kessler.scenarios.pools import Pool, varied

SMALL = {"agent": "paper", "population": 8, "trials": 24, "games": 4, "validation_games": 16}
MIXED = SMALL | {
    "stage_trials": 8,
    "parts": {
        "solo": {"scenarios": "solo.json", "objective": {"hits": 1, "deaths": 5}, "weight": 3},
        "duels": {"scenarios": "duels.json", "rivals": ["paper"]},
    },
}
GUNNER = """
class Gunner:
    tunable = {"turn": (0.0, 180.0)}
    turn = 0.0
    name = "gunner"

    def actions(self, ship, game):
        if self.turn > 170:
            raise RuntimeError("dizzy")
        return 0.0, self.turn, self.turn > 20, False
"""


def task_for(table, workers):
    return open_task(read_study(table, {}), workers)


def test_one_job_and_two_give_the_same_agent(here):
    one, two = (tune(MIXED, f"jobs{jobs}", jobs=jobs) for jobs in (1, 2))
    assert one.trials().equals(two.trials())
    assert (here / "jobs1/best.toml").read_bytes() == (here / "jobs2/best.toml").read_bytes()
    trials = one.trials()
    assert trials["score"].to_numpy() == pytest.approx((3 * trials["solo.score"] + trials["duels.score"]) / 4)
    assert "too few to tell" in one.summary.warnings[0]


def test_the_reported_games_are_kesslergames_own(here):
    result = tune(SMALL | {"scenarios": "solo.json"}, "out", jobs=1)
    [family] = result.summary.outcome.test.panels
    for game in family.replays:
        again = evaluate("out", scenarios=game.options["scenarios"], engine="kessler", jobs=1).games
        assert f", {again['hits'].item()} of " in game.result
    assert family.title.endswith(": 2 test games")
    assert result.summary.outcome.test.figures[-1].after.mean > 0  # The time that a frame took.


def test_the_test_is_in_the_simulator_if_the_export_scores_the_same_in_kesslergame(here):
    outcome = tune(SMALL | {"trials": 8, "test_games": 40}, "out", jobs=1).summary.outcome
    assert (outcome.test.cases, outcome.test.kind) == (40, "games in the simulator")
    assert "The export played 2 test games in kesslergame too, and scored the same." in outcome.verdict


def test_an_export_that_plays_otherwise_is_judged_in_kesslergame_alone(here, monkeypatch):
    export = real.standalone_source
    monkeypatch.setattr(
        real, "standalone_source", lambda agent: export(replace(agent, zones=dict.fromkeys(agent.zones, 1)))
    )
    outcome = tune(
        SMALL | {"trials": 64, "test_games": 2, "objective": {"accuracy": 1}, "whole_gain": True}, "out", jobs=1
    ).summary.outcome
    assert outcome.test.kind == outcome.evidence.kind == "games in kesslergame" and outcome.evidence.cases == 2
    assert "is the export's games in kesslergame alone" in outcome.verdict and "in field:" in outcome.verdict


def test_a_frame_budget_binds_the_winner(here):
    result = tune(SMALL | {"scenarios": "solo.json", "trials": 2, "constraints": "frame_ms <= 1e-6"}, "out", jobs=1)
    outcome = result.summary.outcome  # Two timed games may be too few to say that it misses, but never that it meets.
    assert "frame_ms <= 1e-06" in outcome.verdict and outcome.winner == "start"
    assert (result.folder / "closest.toml").exists()


def test_duels_are_played_from_both_sides_against_each_rival_and_earlier_winner(here):
    with Workers(1) as workers:
        duels = task_for(
            SMALL | {"scenarios": "field-duel", "rivals": ["paper", "marksman"], "games": 6, "stage_trials": 8}, workers
        )
        duels.after_generation(8, lambda: load_player("paper-mamdani"))
        matches, _ = duels.matches(Draw("search", 0, 6))
        test, _ = duels.matches(Draw("test", 0, 6))
    names = ["paper", "marksman", "paper-mamdani"]
    assert [(match.rival.name, match.side) for match in matches] == [(x, side) for x in names for side in (0, 1)]
    assert {match.rival.name for match in test} == {"paper", "marksman"}


def test_the_score_is_the_weighted_sum_of_the_games_figures(here):
    objective = {"hits": 2, "accuracy": 100, "deaths": 7}
    with Workers(1) as workers:
        sample = task_for(SMALL | {"objective": objective}, workers).sample(
            [load_player("paper")], Draw("search", 0, 4)
        )
        [games] = parallel.play(workers, [load_player("paper")], sample.cases, Engine()).table
    expected = 2 * games["hits"] + 100 * games["bullets_hit"] / games["shots"] - 7 * games["deaths"]
    assert sample.means("score")[0] == pytest.approx(expected.mean())


def test_a_files_scenarios_are_held_out_and_only_the_test_is_unchanged(here):
    pool = Pool("solo.json", 0, copies=True)
    search, validation, test = (pool.scenarios(Draw(purpose, 0, 30), "") for purpose in PURPOSES)
    assert [len({each.source for each in some}) for some in (search, validation, test)] == [6, 2, 2]
    assert len({each.source for each in search + validation + test}) == 10
    assert all(each in pool.fixed for each in test)
    assert not any(each in pool.fixed for each in search)


def test_a_mirrored_copy_keeps_an_asteroid_on_its_collision_course(here):
    table = {"asteroid_states": [{"position": [100, 100], "angle": 45}], "ship_states": [{"position": [300, 300]}]}
    (here / "one.json").write_text(json.dumps(table), encoding="utf-8")
    angles = set()
    for seed in range(20):
        copy = varied(open_scenarios("one.json", 0)[0], random.Random(seed)).arguments
        [asteroid], [ship] = copy["asteroid_states"], copy["ship_states"]
        x, y = np.subtract(ship["position"], asteroid["position"])
        assert np.degrees(np.arctan2(y, x)) % 360 == pytest.approx(asteroid["angle"], abs=3)
        angles.add(asteroid["angle"])
    assert angles == {45, 135, 225, 315}


def test_a_users_controller_is_tuned_although_it_sometimes_raises(here):
    (here / "gunner.py").write_text(GUNNER, encoding="utf-8")
    study = SMALL | {"agent": "gunner.py:Gunner", "scenarios": "solo.json", "games": 2, "step": 0.7, "trials": 16}
    result = tune(study, "out", jobs=1)
    assert 20 < result.best.constants["turn"] <= 170
    assert "dizzy" in (here / "out/errors.log").read_text(encoding="utf-8")
    assert evaluate("out", scenarios="solo.json", games=1, jobs=1).games["shots"][0] > 0


def test_a_controller_that_kills_its_process_fails_only_its_own_games(here):
    (here / "fatal.py").write_text(GUNNER.replace("if self", "__import__('os')._exit(1)\n        if self"), "utf-8")
    (here / "gunner.py").write_text(GUNNER, encoding="utf-8")
    games = evaluate("gunner.py", "fatal.py", scenarios="solo.json", games=1, jobs=2).games
    assert games["failed"].tolist() == [False, True]


def test_the_comparison_is_a_paired_t_interval_over_scenarios():
    result = evaluate("paper", "paper-mamdani", scenarios="field-duel", rival="paper", games=8, jobs=1)
    first, second = result.games["hits"].to_numpy().reshape(2, 8, 2).mean(axis=2)
    row = result.comparison.query("agent == 'paper-mamdani' and measure == 'hits'").iloc[0]
    expected = stats.ttest_rel(second, first).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(expected)


def test_evaluate_prints_json_and_writes_a_csv_in_which_names_stay_text(here):
    (here / "=cmd.py").write_text(GUNNER, encoding="utf-8")
    words = ["evaluate", "=cmd.py", "--scenarios=solo.json", "--games=1", "--jobs=1", "--json", "--csv=table.csv"]
    printed = subprocess.run([sys.executable, "-m", "kessler_tuner", *words], capture_output=True, check=True).stdout
    [game] = json.loads(printed)["games"]
    assert game.items() >= {"agent": "=cmd.py", "scenario": "solo 1", "shots": 0, "rival_hits": 0}.items()
    assert (here / "table.csv").read_text(encoding="utf-8").splitlines()[1].startswith("'=cmd.py,hits,")


def test_a_rival_needs_a_second_ship():
    with pytest.raises(InputError, match="no second ship"):
        evaluate("paper", rival="paper")


def test_a_reported_margin_leaves_out_solo_games(here):
    with Workers(1) as workers:
        task, agents = task_for(MIXED, workers), [load_player("paper"), load_player("paper-mamdani")]
        _, test = task.test(agents, 4)
    duels = next(panel.comparisons for panel in test.panels if panel.title.endswith(" of duels"))
    overall, of_duels = (next(x for x in each if x.measure == "margin") for each in (test.figures, duels))
    assert overall == of_duels

    solo, duel = (json.loads((here / name).read_text(encoding="utf-8"))[0] for name in ("solo.json", "duels.json"))
    (here / "both.json").write_text(json.dumps([solo, duel]), encoding="utf-8")
    result = evaluate("marksman", scenarios="both.json", rival="paper", jobs=1)
    margins = result.games["hits"] - result.games["rival_hits"]
    assert result.comparison.set_index("measure")["mean"]["margin"] == margins[1:].mean() != margins.mean()
