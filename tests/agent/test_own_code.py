"""A user's own senses and policies: in both engines and in an export, and what becomes of their mistakes."""

import logging
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import kessler_tuner
from kessler_agent.controller import FuzzyController
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_agent.files.notices import notices_of
from kessler_agent.policies import marksman
from kessler_tuner import InputError
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
GAME = FAMILIES["field"](1).lasting(4.0)
COUNTS = ["hits", "shots", "deaths", "frames"]
HEAD = "import math\nimport numpy as np\nfrom kessler_agent import *\n"  # So a test's own code starts at line 5.


def system(name, sense, low=0, high=1, top=400):
    return f"""
[systems.{name}]
inference = "tsk"
rules = ["IF {sense} IS low THEN {name} IS more", "IF {sense} IS NOT low THEN {name} IS less"]
inputs.{sense} = {{ range = [0, {top}], terms.low = [0, 0, {top}] }}
output = {{ range = [{low}, {high}], terms = {{ less = {low}, more = {high} }} }}
"""


RANKS_BY_MINE = system("favorability", "mine")


def agent_in(folder, code, systems=RANKS_BY_MINE, policy="paper"):
    (folder / "mine.py").write_text(HEAD + textwrap.dedent(code), encoding="utf-8")
    (folder / "agent.toml").write_text(f'code = "mine.py"\npolicy = "{policy}"\n{systems}', encoding="utf-8")
    return read_agent(folder / "agent.toml")


def sense(body):
    """Its body starts at line 7."""
    return f"\n@asteroid_sense\ndef mine(world, ship, asteroid):\n{textwrap.indent(body, '    ')}\n"


def counts(agent, engine=Engine(), game=GAME):  # noqa: B008
    scores = play_games([agent], [Match(game)], engine)
    assert not scores.errors
    return scores.table[0, 0][COUNTS].item()


EVERY_FORM = """
from __future__ import annotations
import kessler_agent as ka
import kessler_agent.game.world as facts
from math import sqrt as root
import helpers
from helpers import SCALES
from kessler_agent import Role, Setting, policy as declare

distance = decide = Agent = World = "these names are ours too"

@ka.ship_sense(unit="px")
def off_centre(w, s):
    '''Nothing here is code: \\"\"\" and \\\\.'''
    return root((s.x - w.width / 2) ** 2 + (s.y - w.height / 2) ** 2) + sum(w.asteroids.size) * 0.01

@ka.asteroid_sense(unit="px")
def size(world, ship, asteroid, size, off_centre, turn, constants):
    return helpers.gap(ship, asteroid) * SCALES[int(size) - 1] + off_centre + turn * constants.per_degree

@declare(
    systems={"pick": Role(), "swing": Role(unit="°/s", limit=180, words=("Swings left", "Swings right"))},
    constants={"pause": Setting(0, 9, 2, "frames")},
    zones={"a": Setting(0, 99, 9), "b": Setting(0, 999, 300), "c": Setting(0, 999, 600)},
    memory={"waited": 0, "trail": [0.0, 1.0], "armed": False},
    modes=["calm", "busy"],
)
def paper(world, ship, decision, constants, memory, pick, swing):
    target = pick.best()
    memory.waited += 1
    memory.trail[memory.waited % 2] = ship.heading
    memory.armed = memory.waited > constants.pause
    decision.enter(1 if memory.armed else 0)
    return facts.DRAG + abs(memory.trail[0] - memory.trail[1]), swing.about(target), memory.armed, 0
"""
HELPERS = """
from math import sqrt
SCALES = [1, 1.5, 2, 2.5]
def gap(a, b, least=1.0):
    return max(sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)), least)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "helpers.py").write_text(HELPERS, encoding="utf-8")
    (folder / "my code.py").write_text(EVERY_FORM, encoding="utf-8-sig", newline="\r\n")
    systems = system("pick", "size", top=2000) + system("swing", "aim", -180, 180, 20)
    text = f'code = "my code.py"\npolicy = "paper"\nconstants.per_degree = 2\n{systems}'
    (folder / "agent.toml").write_text(text, encoding="utf-8")
    return folder


def test_own_code_plays_alike_compiled_plain_and_exported(project):
    agent = read_agent(project / "agent.toml")
    expected = counts(agent)
    assert expected[0] > 0
    assert counts(agent, Engine("kessler")) == counts(agent, Engine("kessler", compiled=False)) == expected
    entry = kessler_tuner.export(agent, "controller", project / "out" / "entry.py")
    script = f"""
import sys
sys.modules["kessler_agent"] = sys.modules["kessler_tuner"] = None
import entry, kesslergame
game = kesslergame.KesslerGame({{"graphics_type": kesslergame.GraphicsType.NoGraphics}})
team = game.run(kesslergame.Scenario(**{GAME.arguments!r}), [entry.TunedController()])[0].teams[0]
print(team.asteroids_hit, team.shots_fired, team.deaths)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=entry.parent, text=True)
    assert tuple(map(int, printed.split())) == expected[:3]


def test_own_code_is_shown_and_explained_in_its_own_words(project):
    shown = str(kessler_tuner.show(project / "agent.toml"))
    assert "c zone = 600" in shown and "pause = 2 frames" in shown
    lines = []
    log = type("Log", (), {"write": lambda _, text: lines.append(text)})()
    run_game(GAME.lasting(0.2), [FuzzyController(read_agent(project / "agent.toml"), log)])
    assert "calm: targeting" in lines[0] and "busy: targeting" in lines[-2]


def test_a_built_in_policy_plays_the_same_games_from_a_users_file(tmp_path):
    shutil.copy(marksman.__file__, tmp_path / "mine.py")
    text = BUILT_IN_AGENTS["marksman"].read_text(encoding="utf-8").replace("\npolicy =", '\ncode = "mine.py"\npolicy =')
    (tmp_path / "agent.toml").write_text(text, encoding="utf-8")
    ours, theirs = read_agent(BUILT_IN_AGENTS["marksman"]), read_agent(tmp_path / "agent.toml")
    assert theirs.plays_by.function is not ours.plays_by.function
    assert counts(theirs, game=FAMILIES["field-duel"](0)) == counts(ours, game=FAMILIES["field-duel"](0))


def test_the_course_controller_as_a_policy_is_no_longer_and_plays_the_same(tmp_path):
    policy, controller = ((EXAMPLES / name).read_text("utf-8") for name in ("course_policy.py", "course.py"))
    assert len(policy.splitlines()) <= len(controller.splitlines())
    rules = (EXAMPLES / "course.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(policy, encoding="utf-8")
    (tmp_path / "agent.toml").write_text(f'code = "mine.py"\npolicy = "course"\n{rules}', encoding="utf-8")
    original = runpy.run_path(str(EXAMPLES / "course.py"))["Course"]()
    original.rule_base = kessler_tuner.RuleBase(read_agent(EXAMPLES / "course.toml").systems)
    team = run_game(GAME, [original]).teams[0]
    assert counts(read_agent(tmp_path / "agent.toml"))[:3] == (team.asteroids_hit, team.shots_fired, team.deaths)


def test_a_sense_may_be_true_or_false(tmp_path):
    flag, number = (sense(f"return {x}(asteroid.x > ship.x)") for x in ("", "float"))
    assert counts(agent_in(tmp_path, flag)) == counts(agent_in(tmp_path, number))


def test_an_edit_is_played_at_once(tmp_path):
    near, far = (counts(agent_in(tmp_path, sense(f"return {x}abs(asteroid.x - ship.x)"))) for x in ("", "400 - "))
    assert near != far


def test_a_sense_is_computed_once_for_a_decision_and_only_if_it_is_named(tmp_path):
    code = """
    CALLS = []
    @ship_sense
    def mine(world, ship):
        CALLS.append("mine")
        return 1.0
    @ship_sense
    def twice(mine):
        return 2 * mine
    @ship_sense
    def unused(world, ship):
        CALLS.append("unused")
    """
    agent = agent_in(
        tmp_path, code, system("priority", "mine") + system("thrust", "twice") + system("fire", "mine"), "pilot"
    )
    run_game(GAME.lasting(0.01), [FuzzyController(agent)])
    assert agent.sense("mine").function.__globals__["CALLS"] == ["mine"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1.0 / (asteroid.size - 4.0)", "line 7: ZeroDivisionError"),
        ("n = world.asteroids.count\nreturn world.asteroids.x[n]", "line 8: IndexError"),
        ("return [1.0, 2.0][int(asteroid.size)]", "line 7: IndexError"),
        ("values = [1.0 for _ in range(2)]\nvalues[int(asteroid.x) + 2] = 0.0\nreturn values[0]", "line 8: IndexError"),
        ("return math.inf - math.inf", "ValueError: The sense is NaN"),
        ("return 1.0 if math.sqrt(-asteroid.size) > 0.0 else 0.0", "line 7: ValueError"),
        ("while asteroid.size > 0.0:\n    pass\nreturn 0.0", "line 7: TimeoutError: Its loops turned"),
    ],
)
def test_a_fault_fails_that_game_with_its_cause(tmp_path, body, cause):
    agent = agent_in(tmp_path, sense(f"if world.time_limit < 5.0:\n{textwrap.indent(body, '    ')}\nreturn 0.0"))
    cause = cause.replace("line 8", "line 9").replace("line 7", "line 8")
    scores = play_games([agent], [Match(GAME.lasting(x)) for x in (6.0, 4.0, 6.0)], Engine())
    assert scores.table["failed"].tolist() == [[False, True, False]]
    assert scores.table[0, 0] == scores.table[0, 2]
    assert cause in scores.errors[0, 1] and "mine.py" in scores.errors[0, 1]


def test_an_endless_loop_fails_in_plain_python_too(tmp_path, monkeypatch):
    agent = agent_in(tmp_path, sense("while True:\n    pass"))
    monkeypatch.setattr("kessler_agent.loops.MAX_TURNS", 1000)
    assert "TimeoutError" in play_games([agent], [Match(GAME)], Engine("kessler", compiled=False)).errors[0, 0]


def test_a_policy_cannot_ask_about_an_asteroid_that_is_not_there(tmp_path):
    code = '\n@policy(systems=["turn"])\ndef own(world, ship, turn):\n    return 0, turn.about(10**6), 0, 0\n'
    scores = play_games([agent_in(tmp_path, code, system("turn", "turn"), "own")], [Match(GAME)], Engine())
    assert scores.errors[0, 0] == "mine.py, line 7: IndexError: There is no asteroid of that number\n"


@pytest.mark.parametrize(
    ("body", "line", "advice"),
    [
        ("x = 1.0\nreturn ship.position", 8, 'There is no "position" in ship. It has: x, y, vx'),
        ("return asteroid.radius", 7, 'An asteroid has no "radius"'),
        ("ship.lives = 9\nreturn 0.0", 7, "ship.lives can only be read"),
        ("world.asteroids.x[0] = 9.0\nreturn 0.0", 7, "can only be read"),
        ("x = 1.0\nreturn speed_of(asteroid)", 8, '"speed_of" is not defined'),
        ("return math.dist((0.0, 0.0), (1.0, 1.0))", 7, "math.dist cannot be compiled"),
        ("x = 1.0\nprint(ship.x)\nreturn 0.0", 8, "print cannot be compiled"),
        (
            "try:\n    return 1.0 / ship.x\nexcept ZeroDivisionError:\n    return 0.0",
            9 if sys.version_info >= (3, 11) else 8,  # The line of the except, or the first that is tried.
            "try and with cannot",
        ),
        ("x = 1.0\nimport os\nreturn 0.0", 8, "Move it to the top"),
        ("x = 1.0\nreturn sum(x for x in world.asteroids.x)", 8, "generator"),
        ("return mine(world, ship, asteroid)", 7, "calls itself"),
        ("if ship.x > 3.0:\n    return 1.0", 5, "does not always return"),
        ("return ship.x, ship.y", 5, "mine must return a number"),
    ],
)
def test_code_that_cannot_be_compiled_gets_its_line_and_advice(tmp_path, body, line, advice):
    with pytest.raises(InputError) as raised:
        counts(agent_in(tmp_path, sense(body)))
    assert f"mine.py, line {line}: " in str(raised.value) and advice in str(raised.value)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nx = (", "mine.py, line 5: Running it raised SyntaxError"),
        ("\nx = 1 / 0", "mine.py, line 5: Running it raised ZeroDivisionError"),
        ("\n@ship_sense\ndef mine(world, ship, rivals): ...", 'Nothing is called "rivals"'),
        ("\n@ship_sense\ndef mine(world, ship, size): ...", "declare this one with @asteroid_sense"),
        ("\n@ship_sense\ndef mine(b): ...\n@ship_sense\ndef b(mine): ...", "each need the other"),
        ("\n@policy(systems=[], constants={'a': (5, 1, 3)})\ndef p(): ...", "line 5: .* Give a as Setting"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(tmp_path, code, message):
    with pytest.raises(InputError, match=message):
        agent_in(tmp_path, code)


def test_an_earlier_system_comes_before_a_sense_of_its_name(tmp_path):
    systems = system("aim", "size", 0, 400, 4) + system("favorability", "aim")
    (tmp_path / "agent.toml").write_text(f'policy = "paper"\n{systems}', encoding="utf-8")
    agent = read_agent(tmp_path / "agent.toml")
    assert [call.sense for call in agent.calls()] == [agent.sense("size")]
    assert counts(agent)[1] > 0


def test_what_an_agent_cannot_mean_gets_a_notice(tmp_path, caplog):
    lone = system("mine", "catch").replace(', "IF catch IS NOT low THEN mine IS less"', "")
    systems = system("priority", "size") + system("thrust", "speed", -1, 1) + system("fire", "turn", 10, 90) + lone
    (tmp_path / "agent.toml").write_text(f'policy = "marksman"\n{systems}{system("spare", "lives")}', encoding="utf-8")
    with caplog.at_level(logging.WARNING, "kessler_tuner"):
        kessler_tuner.evaluate(tmp_path / "agent.toml", games=1, jobs=1)
    expected = {
        "thrust": "up to 480",
        "fire": "every term means yes",
        "mine": "at any strength",
        "spare": "never reads",
    }
    assert len(caplog.messages) == len(expected)
    for message, (name, words) in zip(caplog.messages, expected.items(), strict=True):
        assert f'system "{name}"' in message and words in message
    unread = read_agent(tmp_path / "agent.toml").unread()
    assert unread == [
        "systems.spare",
        *(f"constants.{x}" for x in ("horizon", "clearance", "dodge_speed", "dodge_turn")),
    ]


@pytest.mark.parametrize(
    ("baseline", "points", "answer"),
    [(1.1, (-1.6, -1), None), (0, (0.3, 0.4), None), (0, (0.2, -1), "no"), (2, (-0.5, -0.5), "yes")],
)
def test_a_scorecard_gets_a_notice_only_if_its_sum_cannot_cross_the_threshold(tmp_path, baseline, points, answer):
    text = f"""policy = "marksman"
{system("priority", "size")}{system("thrust", "speed", -200, 200)}{system("mine", "catch")}
[systems.fire]
inference = "tsk"
defuzzifier = "weighted_sum"
rules = ["IF turn IS wide THEN fire IS one", "IF flight IS long THEN fire IS other"]
inputs.turn = {{ range = [0, 180], terms = {{ wide = [0, 180, 180] }} }}
inputs.flight = {{ range = [0, 1], terms = {{ long = [0, 1, 1] }} }}
output = {{ range = [-2, 3], baseline = {baseline}, terms = {{ one = {points[0]}, other = {points[1]} }} }}
"""
    (tmp_path / "agent.toml").write_text(text, encoding="utf-8")
    said = [each.split("always says ")[1] for each in notices_of(read_agent(tmp_path / "agent.toml"))]
    assert said == ([f"{answer}. Move its baseline."] if answer else [])


@pytest.mark.parametrize("name", BUILT_IN_AGENTS)
def test_no_built_in_agent_gets_a_notice(name):
    assert notices_of(read_agent(BUILT_IN_AGENTS[name])) == []


def test_the_starter_has_a_sense_of_ones_own(tmp_path):
    assert tmp_path / "mine.py" in kessler_tuner.init(tmp_path, "pilot")
    agent = read_agent(tmp_path / "agent.toml")
    assert agent.sense("closing").unit == "px/s" and counts(agent)[0] > 0


def test_a_study_keeps_its_code_and_its_pages_never_run_it(tmp_path):
    source, ran = tmp_path / "source", tmp_path / "ran.txt"
    source.mkdir()
    agent_in(
        source,
        sense('"""How far off it is."""\nreturn abs(asteroid.x - ship.x)').replace("_sense", '_sense(unit="yd")'),
    )
    study = {"agent": source / "agent.toml", "scenarios": "scarce", "games": 1, "population": 4, "trials": 4}
    result = kessler_tuner.tune(study | {"validation_games": 4, "test_games": 2}, tmp_path / "run", jobs=1)
    expected = counts(result.best)
    with (source / "mine.py").open("a", encoding="utf-8") as file:
        file.write("EDITED = 1\n")
    with pytest.raises(InputError, match="a change in the agent"):
        kessler_tuner.tune(study | {"validation_games": 4, "test_games": 2}, tmp_path / "run", jobs=1)
    shutil.rmtree(source)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    with (moved / "code" / "mine.py").open("a", encoding="utf-8") as file:
        file.write(f"open({str(ran)!r}, 'w').close()\n")
    page = kessler_tuner.report(moved).read_text(encoding="utf-8")
    assert "How far off it is" in page and "yd" in page and not ran.exists()
    assert counts(read_agent(moved / "best.toml")) == expected and ran.exists()


@pytest.mark.parametrize("family", ["field", "field-duel"])
def test_a_rival_shows_the_same_on_both_engines_even_if_there_is_none(tmp_path, family):
    code = """
    @policy(systems=[])
    def own(world, ship, rival):
        return rival.x - rival.y + rival.facing_y, 90.0 + 50.0 * rival.bullets + 900.0 * rival.reload, True, False
    """
    agent, game = agent_in(tmp_path, code, "", "own"), FAMILIES[family](2).lasting(20.0)
    assert counts(agent, game=game) == counts(agent, Engine("kessler", compiled=False), game)


def test_a_compiled_remainder_is_pythons_own(tmp_path):
    code = """
    ANGLES = [-725.5, -360.0, -359.9, -1e-20, -0.0, 0.0, 1e-20, 0.1, 360.0, 360.1, 719.9, 720.0, 1e18] * 3
    SPANS = [span for span in (360.0, -360.0, 0.3) for _ in range(13)]
    LEFT = [angle % span for angle, span in zip(ANGLES, SPANS)]

    @asteroid_sense
    def mine(world, ship, asteroid):
        for i in range(39):
            left = ANGLES[i] % SPANS[i]
            if left != LEFT[i] or math.copysign(1.0, left) != math.copysign(1.0, LEFT[i]):
                return math.nan
        return 1.0
    """
    agent = agent_in(tmp_path, code)
    assert counts(agent) == counts(agent, Engine("kessler"))
