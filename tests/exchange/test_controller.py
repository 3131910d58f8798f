import ast
import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from tests.random_systems import general_system

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.definition import system_to_table
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner.tasks.kessler.engines.games import Engine, matches_for, play_games
from kessler_tuner.tasks.kessler.exports.controller import controller_source
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

# As an organiser runs an entry: one instance for game after game, and nothing of ours to import.
ORGANISER = """
import ast, json, sys
for name in ("kessler_agent", "kessler_tuner", "numba", "pydantic"):
    sys.modules[name] = None
from kesslergame import GraphicsType, KesslerGame, Scenario
from entry import TunedController

controllers, scores = [TunedController(), TunedController()], []
for arguments in ast.literal_eval(sys.stdin.read()):
    for team, ship in enumerate(arguments["ship_states"], 1):
        ship["team"] = team
    game = KesslerGame({"graphics_type": GraphicsType.NoGraphics})
    team = game.run(Scenario(**arguments), controllers)[0].teams[0]
    scores.append([team.asteroids_hit, team.shots_fired, team.deaths])
print(json.dumps(scores))
"""

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["paper-mamdani", "champion"])
def test_the_export_scores_exactly_as_kesslergame_does_with_the_agent(tmp_path, name):
    agent = load_agent(name)
    scenarios = [FAMILIES[family](4).lasting(10.0) for family in ("field", "rings-duel", "scarce")]
    (tmp_path / "entry.py").write_text(controller_source(agent), encoding="utf-8")
    games = repr([each.arguments for each in scenarios])
    printed = subprocess.check_output([sys.executable, "-c", ORGANISER], input=games, cwd=tmp_path, text=True)
    table = play_games([agent], matches_for(scenarios, None), Engine("kessler")).table[0]
    assert json.loads(printed) == [list(row) for row in table[["hits", "shots", "deaths"]].tolist()]


def test_the_export_evaluates_every_term_and_operator_as_we_do():
    namespace = {}
    exec(controller_source(load_agent("paper")), namespace)
    for seed in range(30):
        ours = general_system(seed)
        program = namespace["Program"]([namespace["system_from_table"]("y", system_to_table(ours))])
        layout, buffer = program.layouts["y"], [[3.3] for _ in range(program.rows)]
        namespace["run_steps"](program.steps, layout.first, layout.last, buffer, 1)
        np.testing.assert_equal(buffer[layout.output][0], RuleBase([ours])(a=3.3, b=3.3)["y"])


def test_the_rules_stand_at_the_top_and_users_text_stays_text():
    text = '"""\nimport os\\ \' </script> =1 Привет \u2028'
    source = controller_source(replace(load_agent("paper"), name=text, description=text))
    namespace = {}
    exec(source, namespace)
    assert namespace["TunedController"]().name == text
    assert "IF size IS small THEN favorability IS high" in "".join(source.splitlines()[:40])


def test_no_two_bundled_modules_define_the_same_name():
    names = Counter()
    for node in ast.parse(controller_source(load_agent("paper")), feature_version=(3, 10)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] += 1
        elif isinstance(node, ast.Assign):
            names.update(part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_rule_base_with_no_policy_is_refused():
    with pytest.raises(InputError, match="only a rule base"):
        controller_source(load_agent("pass-sugeno"))
