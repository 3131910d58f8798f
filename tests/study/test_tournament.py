import inspect
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from kessler_tuner import InputError, evaluate, tournament
from kessler_tuner.cli import app
from kessler_tuner.tasks.kessler.tournament import tables_of


class Idle:
    def actions(self, ship_state, game_state):
        return 0.0, 0.0, False, False


class Broken:
    def actions(self, ship_state, game_state):
        raise ValueError("No plan")


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_each_pair_has_the_record_that_evaluate_gives_it_and_the_standings_add_them_up(here):
    words = ["tournament", "paper", "marksman", "paper", "--scenarios=field-duel", "--games=8", "--jobs=1"]
    found = json.loads(run(*words, "--json"))
    standings, pairs = pd.DataFrame(found["standings"]).set_index("agent"), pd.DataFrame(found["pairs"])
    assert list(standings.index) == ["marksman", "paper", "paper (2)"] and len(pairs) == 3
    assert standings[["wins", "draws", "losses"]].sum(axis=1).tolist() == [32] * 3

    duels = evaluate("marksman", rival="paper", scenarios="field-duel", games=8, jobs=1)
    games, measures = duels.games, duels.comparison.set_index("measure")
    lead, pair = games["hits"] - games["rival_hits"], pairs.iloc[0]
    assert pair[["wins", "draws", "losses"]].tolist() == [sum(lead > 0), sum(lead == 0), sum(lead < 0)]
    assert standings.loc["marksman", "hits"] == 2 * games["hits"].sum()
    for ours, theirs in [("margin", "margin"), ("win_share", "wins")]:
        assert pair[[f"{ours}_low", f"{ours}_high"]].tolist() == pytest.approx(
            measures.loc[theirs, ["low", "high"]].tolist()
        )
    assert pairs.iloc[2][["win_share", "margin"]].tolist() == [0.5, 0.0]  # Twins swap sides, and results.
    assert standings[["matches_won", "matches_drawn"]].to_numpy().tolist() == [[2, 0], [0, 1], [0, 1]]
    assert pair["lead"] == lead.sum()
    assert pair[["lead_low", "lead_high"]].tolist() == pytest.approx(16 * measures.loc["margin", ["low", "high"]])
    printed = run(*words)
    assert f"{pair['wins']}-{pair['draws']}-{pair['losses']}" in printed
    assert f"{games['hits'].sum():,} to {games['rival_hits'].sum():,}" in printed


def test_a_match_goes_to_the_greater_total_of_hits_and_its_interval_stays_within_the_hits_there_are():
    scores = [(6, 4, 10), (6, 4, 10), (10, 90, 100)]  # Each side's hits, and the most that there can be.
    common = {"agent": "steady", "rival": "bold", "deaths": 0, "rival_deaths": 0, "failed": False}
    games = [common | {"hits": ours, "rival_hits": theirs, "possible_hits": most} for ours, theirs, most in scores]
    standings, [pair] = tables_of(games, groups=[0, 1, 2])
    assert [(row["agent"], row["matches_won"], row["wins"]) for row in standings] == [("bold", 1, 1), ("steady", 0, 2)]
    assert (pair["hits"], pair["rival_hits"], pair["lead"]) == (98, 22, 76)
    assert (pair["lead_low"], pair["lead_high"]) == (-120, 120)


@pytest.mark.parametrize("engine", ["fast", "kessler"])
def test_the_one_that_fails_loses_whichever_seat_it_has(here, caplog, engine):
    keys = {"scenarios": "duels.json", "games": 1, "jobs": 1, "engine": engine}
    for order in ([Idle, Broken], [Broken, Idle]):
        standings = tournament(*order, **keys).standings[["agent", "wins", "matches_won"]]
        assert standings.to_numpy().tolist() == [["Idle", 2, 1], ["Broken", 0, 0]]
    assert evaluate(Idle, rival=Broken, **keys).duels["won"].tolist() == [2]
    assert caplog.text.count("Broken failed in 2 games") == 3 and "Idle failed" not in caplog.text


def test_a_tournament_needs_two_agents_and_two_ships(here):
    with pytest.raises(InputError, match="from 2 to"):
        tournament("paper")
    with pytest.raises(InputError, match="two ships"):
        tournament("paper", "marksman", scenarios="solo.json")


@pytest.mark.parametrize(
    "words", ["evaluate broken.py", "evaluate paper --rival broken.py", "tournament paper broken.py"]
)
def test_a_command_fails_if_every_game_of_an_agent_does(here, words):
    (here / "broken.py").write_text(inspect.getsource(Broken), encoding="utf-8")
    with pytest.raises(InputError, match=r"(?s)^broken\.py: Every game.*No plan"):
        run(*words.split(), "--scenarios=duels.json", "--games=1", "--jobs=2")
