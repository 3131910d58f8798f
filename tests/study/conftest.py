import json

import pytest

CURVE = """
[systems.y]
inference = "tsk"
rules = ["IF x IS low THEN y IS low", "IF x IS medium THEN y IS medium", "IF x IS high THEN y IS high"]
inputs.x = { range = [0, 10], terms = { low = [0, 0, 5], medium = [0, 5, 10], high = [5, 10, 10] } }
output = { range = [0, 100], terms = { low = 0, medium = 50, high = 100 } }
"""
COST = """
import random

def wanted(x):
    return 10 + 30 * x if x < 2 else 70 + 2.5 * (x - 2)

def cost(rules, seed):
    x = random.Random(seed).uniform(0, 10)
    return abs(rules(x=x)["y"] - wanted(x))
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A folder with a three-rule system, a cost whose best rules are known, a study of the two, and short games."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "curve.toml").write_text(CURVE, encoding="utf-8")
    (tmp_path / "cost.py").write_text(COST, encoding="utf-8")
    study = 'agent = "curve.toml"\ncost = "cost.py:cost"\npopulation = 16\ntrials = 200\n'
    (tmp_path / "study.toml").write_text(study, encoding="utf-8")
    ships = [{"position": [300, 400]}, {"position": [700, 400]}]
    for name, count in [("solo", 1), ("duels", 2)]:
        games = [{"num_asteroids": 3, "seed": n, "time_limit": 3, "ship_states": ships[:count]} for n in range(10)]
        (tmp_path / f"{name}.json").write_text(json.dumps(games), encoding="utf-8")
    return tmp_path
