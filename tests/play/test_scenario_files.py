import json
import logging
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.random_systems import seeded

from kessler_tuner import InputError
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios

SHARED = Path(__file__).parents[3] / "shared" / "scenarios"
GAME = {
    "name": "one",
    "asteroid_states": [{"position": [100, 0], "angle": 0, "speed": 0, "size": 2}],
    "ship_states": [{"position": [400, 300], "angle": 0, "mines_remaining": 3}],
    "map_size": [800, 600],
    "seed": 0,
    "time_limit": 30,
    "ammo_limit_multiplier": 0.5,
    "stop_if_no_ammo": True,
}
TOML = """
[[scenarios]]
name = "one"
asteroid_states = [{ position = [100, 0], angle = 0, speed = 0, size = 2 }]
ship_states = [{ position = [400, 300], angle = 0, mines_remaining = 3 }]
map_size = [800, 600]
Seed = 0
TIME_LIMIT = 30
ammo_limit_multiplier = 0.5
stop_if_no_ammo = true
"""
PORTFOLIO = """
import random
import numpy as np
from kesslergame import Scenario
print("chatter")
endless = Scenario(name="endless", num_asteroids=2)
drawn = [Scenario(name=f"drawn {n}", time_limit=9, asteroid_states=[
    {"position": np.array([random.random(), np.random.rand()]), "size": np.int64(n)}]) for n in (1, 2)]
portfolio = {"finals": (np.array(drawn[1:]), endless)}
"""


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps([GAME])),
        ("a.JSON", "\ufeff" + json.dumps(GAME, indent=1).replace("\n", "\r\n").replace("position", "Position")),
        ("a.toml", TOML),
        ("a.toml", TOML.replace("[[scenarios]]", "format_version = 1")),
        ("a.py", f"\ufefffrom kesslergame import Scenario\r\ngames = [Scenario(**{GAME})]"),
    ],
    ids=["json", "json as saved on Windows", "toml", "toml of one", "python"],
)
def test_every_file_type_gives_the_same_arguments(name, text, tmp_path):
    [scenario] = open_scenarios(saved(tmp_path, name, text), seed=1)
    assert json.loads(json.dumps(scenario.arguments)) == GAME


def test_a_python_file_gives_each_scenario_once_with_a_seed_and_an_end(tmp_path, caplog, capsys):
    path, state = saved(tmp_path, "games.py", PORTFOLIO), random.getstate()
    with caplog.at_level(logging.INFO):
        games = open_scenarios(path, seed=1)
    assert [(each.name, each.possible_hits) for each in games] == [("endless", 80), ("drawn 1", 1), ("drawn 2", 4)]
    assert games[0].arguments["time_limit"] == 120 and "1 scenario(s) have no time limit" in caplog.text
    assert games == open_scenarios(path, seed=1)
    assert all(ours != other for ours, other in zip(games, open_scenarios(path, seed=2), strict=True))
    assert open_scenarios(f"{path}:portfolio", seed=1) == [games[2], games[0]]
    assert random.getstate() == state and not capsys.readouterr().out


def test_a_games_source_gives_that_game_again(tmp_path):
    path = saved(tmp_path, "a.json", json.dumps([{"num_asteroids": 1}] * 3))
    for name in ("Walls", path):
        games = open_scenarios(name, seed=5, count=2)
        assert len(games) == 2 and open_scenarios(games[1].source, seed=5) == games[1:]


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/scenarios is absent")
@pytest.mark.parametrize(("name", "count"), [("xfc2021", 39), ("xfc2021_alternate", 15), ("xfc2024", 15)])
def test_the_competitions_files_load(name, count):
    assert len(open_scenarios(SHARED / f"{name}.json", seed=0)) == count


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time_limt": 3}, 'Did you mean "time_limit"'),
        ({"time_limit": 1e9}, "at most 3600"),
        ({"time_limit": float("nan")}, "time_limit"),
        ({"num_asteroids": 3}, "either num_asteroids or asteroid_states"),
        ({"num_asteroids": 10**12, "asteroid_states": None}, "the limit is 40,000"),
        ({"asteroid_states": [{"position": [1, 1], "size": 5}]}, r"asteroid_states\[1\].size"),
        ({"asteroid_states": [{"size": 1}]}, "Give the asteroid a position"),
        ({"ship_states": [{"position": [1, 1]}] * 9}, "at most 8"),
        ({"map_size": [50_000, 800]}, "20000"),
        ({"frequency": 1}, "frequency"),
        ({"ammo_limit_multiplier": 0}, "needs an ammo_limit_multiplier"),
    ],
)
def test_a_bad_scenario_names_its_file_and_number(change, message, tmp_path):
    with pytest.raises(InputError, match=rf"a\.json, scenario 2.*{message}"):
        open_scenarios(saved(tmp_path, "a.json", json.dumps([GAME, GAME | change])), seed=0)


def test_a_set_that_holds_no_game_says_so(tmp_path):
    for name, message in [
        ("feild", "The families are: field"),
        (saved(tmp_path, "none.json", "[]"), "holds 0 scenarios"),
        (saved(tmp_path, "none.py", "x = []\nx.append(x)"), "No variable holds a Scenario"),
        (saved(tmp_path, "deep.py", f"{PORTFOLIO}x = {'[' * 9}endless{']' * 9}"), "more than 8 deep"),
        (
            saved(tmp_path, "plays.py", f"{PORTFOLIO}import kesslergame as k\nk.KesslerGame().run(endless, [])"),
            "__main__",
        ),
        (f"{saved(tmp_path, 'one.toml', TOML)}:2", "no scenario 2"),
    ]:
        with pytest.raises(InputError, match=message):
            open_scenarios(name, seed=0)


def test_a_function_makes_one_game_or_with_a_seed_a_family(tmp_path):
    source = """
from src.kesslergame.scenario import Scenario
def pair(): return [Scenario(num_asteroids=count, time_limit=1) for count in (1, 2)]
def hail(seed): return Scenario(num_asteroids=2 + seed % 5, time_limit=5)
"""
    path = saved(tmp_path, "made.py", source)
    pair, hail = open_scenarios(f"{path}:pair", seed=1), open_scenarios(f"{path}:hail", seed=1, count=30)
    assert [each.possible_hits for each in pair] == [40, 80]
    assert {each.possible_hits for each in hail} == {80, 120, 160, 200, 240}
    assert open_scenarios(f"{path}:hail:13", seed=0)[0].possible_hits == 200
    assert all(open_scenarios(each.source, seed=1) == [each] for each in (pair[1], hail[7]))


def test_a_files_only_function_needs_no_naming(tmp_path):
    source = "from kesslergame import Scenario\ndef pair(): return Scenario(num_asteroids=2, time_limit=1)"
    [game] = open_scenarios(saved(tmp_path, "one.py", source), seed=1)
    assert game.possible_hits == 80 and open_scenarios(game.source, seed=1) == [game]
    with pytest.raises(InputError, match=r"as in two\.py:pair"):
        open_scenarios(saved(tmp_path, "two.py", source.replace("pair()", "pair(seed)")), seed=1)


def test_scenario_objects_are_a_set():
    from kesslergame import Scenario

    given = Scenario(**GAME | {"map_size": (800, 600)})  # The compiled game takes no list.
    games = open_scenarios([Scenario(num_asteroids=2, time_limit=2), given], seed=0)
    assert games[0].possible_hits == 80 and json.loads(json.dumps(games[1].arguments)) == GAME


def test_any_value_gives_a_playable_scenario_or_a_message(tmp_path):
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2)
    values = st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"position": inner})
    )

    @seeded
    @given(st.sampled_from(list(GAME)), values)
    def check(key, value):
        try:
            [scenario] = open_scenarios(saved(tmp_path, "a.json", json.dumps(GAME | {key: value})), seed=0)
        except InputError as error:
            assert "a.json" in error.place
        else:
            assert scenario.possible_hits > 0 and 0 < scenario.arguments["time_limit"] <= 3600

    check()


LOOSELY_TYPED = """
from kesslergame import Scenario

class Mine(Scenario):
    def __init__(self, seed=1):
        super().__init__(num_asteroids=1, seed=seed, time_limit=None, map_size=[900, 700])

game = Mine()
def family(seed):
    return Scenario(num_asteroids=1, seed=seed, time_limit=None, map_size=[900, 700])
"""


@pytest.mark.parametrize("part", ["", ":family"])
def test_what_only_the_plain_build_of_the_game_accepts_is_read_on_any_build(tmp_path, part):
    (tmp_path / "games.py").write_text(LOOSELY_TYPED, encoding="utf-8")
    [game] = open_scenarios(f"{tmp_path / 'games.py'}{part}", 0, 1)
    assert (game.arguments["map_size"], game.arguments["time_limit"]) == ((900, 700), 120)
