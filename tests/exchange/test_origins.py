"""Only what a study changed, and nobody has edited since, is exported as tuned."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from kessler_tuner import export, show, tune
from kessler_tuner.tasks.kessler.exports.hand_in import checks

GUNNER = """
class Gunner:
    tunable = {"turn": (0.0, 180.0)}
    turn = 0.0

    def actions(self, ship_state, game_state):
        return 0.0, self.turn, True, False
"""
SMALL = {"agent": "gunner.py", "scenarios": "games.json", "population": 4, "games": 2, "trials": 8, "test_games": 2}

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checks, "PLAY_SECONDS", 0.1)
    Path("gunner.py").write_text(GUNNER, encoding="utf-8")
    ring = [[500 + x, 400 + y] for x in (-150, -90, 90, 150) for y in (-150, -90, 0, 90, 150)]
    rocks = [{"position": place, "speed": 0, "angle": 0, "size": 1} for place in ring]
    game = {"ship_states": [{"position": [500, 400]}], "asteroid_states": rocks}
    games = [game | {"time_limit": 4, "asteroid_states": rocks[number:]} for number in range(10)]
    Path("games.json").write_text(json.dumps(games), encoding="utf-8")


def claims(agent, format="controller"):
    """What the export says of tuning, apart from the name of its class."""
    text = export(agent, format, "out.txt").read_text(encoding="utf-8")
    return re.findall(r"Tuned by|Tuned from|that was tuned|[Tt]uned value", text)


def test_a_controller_is_tuned_only_as_the_winner_of_a_study_that_changed_it():
    result = tune(SMALL | {"validation_games": 16}, "run", jobs=1)
    assert result.best != result.start
    assert "Tuned by" in claims("run") and "Tuned from" in claims("run", "markdown")
    assert claims("gunner.py") == claims("run/start.toml") == []

    for edited in (Path("run/best.toml"), Path("run/controller/gunner.py")):
        before = edited.read_bytes()
        edited.write_bytes(re.sub(rb"turn = (?=\d+\.?\d*\s*$)\S+", b"turn = 1.5", before).replace(b"True", b"False"))
        assert edited.read_bytes() != before
        assert claims("run") == claims("run", "markdown") == []
        assert show("run").agent.description.startswith("Edited since")
        edited.write_bytes(before)


def test_a_study_that_returned_its_start_is_not_exported_as_tuned():
    result = tune(SMALL | {"objective": {"deaths": 1}, "validation_games": 4}, "run", jobs=1)
    assert result.best == result.start
    assert claims("run") == claims("run", "scikit-fuzzy") == claims("run", "markdown") == []
    with zipfile.ZipFile(export("run", "entry", "entry.zip", team="Reds")) as entry:
        assert not any(b"Tuned by" in entry.read(name) for name in entry.namelist())


def test_an_agent_is_exported_as_tuned_only_if_it_says_so_itself():
    assert claims("paper") == [] and claims("champion-1") == ["Tuned from"]
