"""Comparing agents and methods: wins, a study's own games, repeats, a longer test, and true origins."""

import json
import random
import re
from dataclasses import replace

import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from kessler_agent.files.agents import BUILT_IN_AGENTS
from kessler_tuner import InputError, evaluate, show, tune
from kessler_tuner.cli import app

CURVE = {"agent": "curve.toml", "cost": "cost.py:cost", "population": 8, "trials": 32, "validation_games": 32}
WANTED = 65
MINER = "class Miner:\n    def actions(self, *states):\n        return 0, 0, False, True\n"


def distance(rules, x):
    return abs(rules(x=x)["y"] - WANTED)


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_every_rival_is_played_and_duels_are_counted(here):
    words = ["evaluate", "paper", "--scenarios=duels.json", "--rival=marksman", "--rival=paper", "--jobs=1"]
    found = json.loads(run(*words, "--json"))
    games = pd.DataFrame(found["games"]).assign(lead=lambda each: each["hits"] - each["rival_hits"])
    assert games.groupby("rival").size().to_dict() == {"marksman": 20, "paper": 20}
    for tally in found["duels"]:
        lead = games.loc[games["rival"] == tally["rival"], "lead"]
        assert [tally[x] for x in ("won", "drawn", "lost")] == [sum(lead > 0), sum(lead == 0), sum(lead < 0)]
    wins = next(each for each in found["comparison"] if each["measure"] == "wins")
    assert wins["mean"] == pytest.approx((sum(games["lead"] > 0) + sum(games["lead"] == 0) / 2) / 40)


@pytest.mark.parametrize("engine", ["fast", "kessler"])
def test_hits_and_deaths_are_given_by_cause(here, engine):
    """A ship that only lays its one mine is rammed by a rock, and is blown up with its rival and another rock."""
    (here / "miner.py").write_text(MINER, encoding="utf-8")
    ships = [{"position": [100, 100], "mines_remaining": 1}, {"position": [200, 100], "mines_remaining": 0}]
    rocks = [{"position": [x, y], "speed": 0, "angle": 0, "size": 1} for x, y in [(100, 200), (800, 700)]]
    rocks.append({"position": [100, 600], "speed": 65, "angle": 270, "size": 1})
    game = {"ship_states": ships, "asteroid_states": rocks, "time_limit": 8}
    (here / "blast.json").write_text(json.dumps([game]), encoding="utf-8")
    words = [
        "evaluate",
        "miner.py:Miner",
        "--rival=miner.py:Miner",
        "--scenarios=blast.json",
        f"--engine={engine}",
        "--jobs=1",
    ]
    layer, other = json.loads(run(*words, "--json", "--games-csv=games.csv"))["games"]
    assert layer["hits_by"] == {"bullet": 0, "mine": 1, "ramming": 1}
    assert layer["deaths_by"] == {"asteroid": 1, "own_mine": 1, "rival_mine": 0, "ship": 0}
    assert other["deaths_by"] == {"asteroid": 0, "own_mine": 0, "rival_mine": 1, "ship": 0}
    saved = pd.read_csv(here / "games.csv")[["mines_laid", "rival_deaths", "deaths_by_own_mine"]]
    assert saved.to_numpy().tolist() == [[1, 1, 1], [0, 2, 0]]
    if engine == "fast":
        assert re.search(r"deaths by own mine +0.5", run(*words))


def test_agents_of_one_name_are_told_apart(here):
    agent = show("paper").agent
    result = evaluate(agent, replace(agent, zones={"threat": 9, "targeting": 99}), scenarios="solo.json", jobs=1)
    assert result.games["agent"].unique().tolist() == ["paper", "paper (2)"]


def test_a_rule_base_in_memory_is_scored_by_a_study_of_a_cost(here):
    agent = show("curve.toml").agent
    result = evaluate(agent, "curve.toml", study=CURVE, games=4, jobs=1)
    assert result.games["agent"].tolist() == [agent.name] * 4 + ["curve.toml"] * 4
    assert result.comparison["difference"].dropna().eq(0).all() and result.duels.empty


def test_no_interval_passes_what_the_games_allow():
    found = evaluate("champion", "paper", games=2, jobs=1).comparison.set_index(["measure", "agent"])
    assert found.loc["hits", "high"].max() == 400 and found.loc["deaths", "high"].max() == 3
    assert found["low"].min() == 0 and found.loc["deaths", "difference_high"].max() <= 3


def test_evaluate_plays_the_games_of_a_studys_test_table(here):
    keys = {"agent": "paper", "scenarios": "duels.json", "rivals": ["paper"], "objective": {"wins": 10, "hits": 1}}
    result = tune(keys | {"population": 4, "trials": 4, "games": 2, "validation_games": 2, "seed": 3}, "out", jobs=1)
    saved = pd.read_csv(here / "out/test.csv")
    again = evaluate("paper", "out", study="out", jobs=1)
    columns = ["scenario", "rival", "side", "hits", "score"]
    assert again.games[columns].to_numpy().tolist() == saved[columns].to_numpy().tolist()
    test = result.summary.outcome.test
    assert again.comparison["mean"][0] == test.figures[0].before.mean
    record = again.duels.iloc[-1]
    assert f"the winner won {record.won}, drew {record.drawn} and lost {record.lost}." in test.panels[0].text


def test_repeats_are_summed_up_and_compared_seed_by_seed(here):
    ours, theirs = (tune(CURVE | {"optimiser": x}, x, jobs=1, repeats=3, seed=4) for x in ("cma-es", "random"))
    assert [each.folder.name for each in ours.studies] == ["seed-4", "seed-5", "seed-6"]
    first, second = ([x.summary.outcome.test.figures[0] for x in each.studies] for each in (ours, theirs))
    gain = ours.summary.figures[0].difference
    expected = stats.ttest_1samp([each.difference.mean for each in first], 0).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(expected)

    row = evaluate("cma-es", "random", study="cma-es", jobs=1).comparison.query("measure == 'score'").iloc[1]
    expected = stats.ttest_rel(*([each.after.mean for each in some] for some in (second, first))).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(expected)
    assert "over 3 seeds" in run("tune", "cma-es/seed-4/rerun.toml", "--out=again", "--repeats=3", "--jobs=1")
    with pytest.raises(InputError, match="would overwrite the repeats"):
        tune(CURVE, "random", jobs=1)


def test_a_study_is_tested_again_without_a_search_and_keeps_its_winner(here):
    stages = []
    before = tune(CURVE | {"trials": 96}, "out", jobs=1)
    after = tune(CURVE | {"trials": 96}, "out", jobs=1, test_games=300, progress=lambda now: stages.append(now.stage))
    assert "Searching" not in stages and after.best == before.best != before.start
    assert (before.summary.outcome.test.cases, after.summary.outcome.test.cases) == (128, 300)
    assert len(pd.read_csv(here / "out/test.csv")) == 600
    assert tune(CURVE | {"trials": 96}, "out", jobs=1).summary == after.summary


def test_a_study_given_as_objects_is_reproduced_from_its_folder(here, monkeypatch):
    def cost(rules, seed):
        return distance(rules, random.Random(seed).uniform(4, 6))

    table = pd.DataFrame({"x": range(50)}).assign(x=lambda t: t.x / 7, y=lambda t: t.x**2)
    agent = show("curve.toml").agent
    for name, keys in [("function", {"cost": cost}), ("table", {"cost": None, "examples": table})]:
        result = tune(CURVE | {"agent": agent, "space": "everything"} | keys, here / name, jobs=1)
        monkeypatch.chdir(here / name)
        run(*result.summary.command.split()[1:], "--out=again", "--jobs=1")
        assert result.best != result.start
        assert (here / name / "again/best.toml").read_bytes() == (here / name / "best.toml").read_bytes()


def test_an_edited_agent_no_longer_says_that_a_study_made_it(here):
    tune(CURVE | {"trials": 96}, "out", jobs=1)
    for path in (here / "out/best.toml", BUILT_IN_AGENTS["champion-1"]):
        text = path.read_text(encoding="utf-8")
        (here / "copy.toml").write_text(text, encoding="utf-8")
        assert show("copy.toml").agent.description.startswith("Tuned from")
        (here / "copy.toml").write_text(text.replace(" IS ", " IS NOT ", 1), encoding="utf-8")
        assert show("copy.toml").agent.description.startswith("Edited since it was tuned")


def test_never_fired_says_in_how_many_games(here):
    keys = {"agent": "paper", "scenarios": "solo.json", "population": 4, "trials": 4, "games": 1, "validation_games": 2}
    result = tune(keys, "out", jobs=1)
    assert any(line.startswith("Never fired in 2 games") for line in result.summary.outcome.audit)
    assert result.audit().lines() == result.summary.outcome.audit
