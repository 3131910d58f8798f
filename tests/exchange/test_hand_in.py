"""`export --format scikit-fuzzy`, and the folder that it is exported from."""

import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_tuner import InputError, RuleBase, export, show, tune
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.exports.hand_in import checks
from kessler_tuner.tasks.kessler.exports.hand_in.in_place import Rewriter
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

pytest.importorskip("skfuzzy")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
CASES = Path(__file__).parents[1] / "fixtures" / "controllers"


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(checks, "CASES", 4)
    monkeypatch.setattr(checks, "PLAY_SECONDS", 0.1)
    monkeypatch.setattr(checks, "GAME_SECONDS", 1.0)
    monkeypatch.setattr(Survey.play, "__defaults__", (0.1, "field", 60.0))


def tuned(name, folder=CASES, call=""):
    player = load_player(f"{folder / name}.py{call}")
    space = Space(player.agent, SpaceSettings(), player.links)
    return replace(player, agent=space.decode(np.random.default_rng(0).random((1, len(space.start))))[0])


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("two_systems", ['        gap["fair"] = fuzz.trimf(gap.universe, [', '        helm["steady"] = fuzz.trimf(']),
        ("gene_objects", ['        error["ahead"].mf = fuzz.trimf(error.universe, [']),
        ("saved_settings", ["dict(retrain=False)", "self.stages[1][1].consequents"]),
        ("many_systems", ["import skfuzzy\n", 'crowd["many"] = skfuzzy.trapmf(', "_adapted(ship_state"]),
    ],
)
def test_the_hand_in_has_the_tuned_terms_in_place_and_nothing_of_ours(name, lines, tmp_path):
    text = export(tuned(name), "scikit-fuzzy", tmp_path / "hand_in.py").read_text(encoding="utf-8")
    assert all(line in text for line in lines) and "kessler_" not in text
    assert ("_adapted" in text) == (name == "many_systems")


STEERING = """import numpy as np, skfuzzy as fuzz
from skfuzzy import control as ctrl

def fill(variable, span):
    for word, peak in (("low", -span), ("high", span)):
        variable[word] = fuzz.trimf(variable.universe, [peak - 1.5 * span, peak, peak + 1.5 * span])
    return variable

class Pilot:
    def __init__(self{arguments}):
        x, y = ctrl.Antecedent(np.arange(-9, 10), "x"), ctrl.Consequent(np.arange(-90, 91), "y")
        {making}
        run = ctrl.ControlSystemSimulation(ctrl.ControlSystem([ctrl.Rule(x[word], y[word]) for word in x.terms]))
        self.turn = lambda value: (run.inputs({{"x": value}}), run.compute(), run.output["y"])[-1]

    def actions(self, ship, game):
        return 0, self.turn(ship["heading"] / 30 - 6), {fire}
"""


def handed_in(folder, making="fill(x, 6), fill(y, 60)", fire="True", arguments="", call=""):
    source = STEERING.format(making=making, fire=fire, arguments=arguments)
    (folder / "pilot.py").write_text(source + "BEST = [6, 60]", encoding="utf-8")
    return export(tuned("pilot", folder, call), "scikit-fuzzy", folder / "out.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "making",
    [
        "fill(x, 6), fill(y, 60)",
        "for each, span in ((x, 6), (y, 60)): fill(each, span)",
        "both = [fill(*each) for each in ((x, 6), (y, 60))]",
    ],
)
def test_terms_that_have_no_line_are_tuned_just_after_they_are_made(making, tmp_path):
    after = handed_in(tmp_path, making).partition(making)[2].partition("run =")[0]
    assert all(f'\n        {name}["{word}"].mf = fuzz.t' in after for name in "xy" for word in ("low", "high"))


def test_the_old_states_are_handed_in_even_if_they_are_read_only_late(tmp_path):
    assert "_adapted(" in handed_in(tmp_path, fire='game["time"] > 0.5 and ship.get("can_fire")')


@pytest.mark.parametrize(
    ("making", "given"),
    [
        ("fill(x, c.min()), fill(y, c.max())", "np.array([6, 60]"),
        ("fill(x, c[0].value), fill(y, 60)", "_Chromosome([6"),
    ],
)
def test_a_fixed_chromosome_is_given_in_the_form_that_is_wanted(making, given, tmp_path):
    assert f"dict(c={given}" in handed_in(tmp_path, making, arguments=", c", call=":Pilot(BEST)")


def test_a_hand_in_that_is_not_the_winner_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(Rewriter, "rewritten", lambda self: self.text.decode())
    with pytest.raises(InputError, match="would not give the winner's"):
        export(tuned("two_systems"), "scikit-fuzzy", tmp_path / "hand_in.py")
    assert not list(tmp_path.iterdir())


def test_tuned_genes_are_handed_in_as_the_constructor_wants_them(tmp_path):
    player = load_player(
        CASES / "gene_objects.py", Setup(genes={"chromosome": {"start": "WINNER", "bounds": [-180, 180]}})
    )
    player = replace(player, agent=replace(player.agent, constants=player.agent.constants | {"chromosome.9": 1.5}))
    names = runpy.run_path(export(player, "scikit-fuzzy", tmp_path / "hand_in.py"))
    assert names["TunedController"]().gain == names["WINNER"][9] == 1.5


@pytest.mark.parametrize(
    "changes", [{}, {"implication": "product", "aggregation": "sum", "conjunction": "einstein_product"}]
)
def test_a_mamdani_rule_base_is_written_for_scikit_fuzzy(changes, tmp_path):
    agent = show("pass-mamdani").agent
    agent = agent.with_system(system := replace(agent.system(), **changes))
    rules = runpy.run_path(export(agent, "scikit-fuzzy", tmp_path / "rules.py"))["rules"]
    for share in (0.2, 0.45, 0.9):
        case = {each.name: each.low + share * (each.high - each.low) for each in system.inputs}
        assert rules(**case) == pytest.approx(RuleBase([system])(**case), abs=1e-3 * system.output.high)
    with pytest.raises(InputError, match="this is TSK"):
        export("paper", "scikit-fuzzy", tmp_path / "rules.py")


def test_an_agent_with_a_policy_plays_by_scikit_fuzzy(tmp_path):
    path = export("paper-mamdani", "scikit-fuzzy", tmp_path / "agent.py")
    player, match = load_player(f"{path}:TunedController"), Match(FAMILIES["field"](1).lasting(1.0))
    table = play_games([player, load_player("paper-mamdani")], [match], Engine("kessler")).table
    assert table["shots"][0] == table["shots"][1] > 0 and player.agent.systems[0].name == "favorability"


def test_a_studys_folder_works_when_it_is_moved_and_the_originals_are_gone(tmp_path, monkeypatch):
    project = tmp_path / "project"
    (project / "data").mkdir(parents=True)
    monkeypatch.chdir(project)
    source = "import helper\nclass Gun:\n    tunable = {'gap': (1, 9, 1)}\n    gap = 9\n"
    source += "    def actions(self, ship, game):\n        import late\n"
    source += "        return 0, helper.TURN, game.frame % self.gap == 0"
    files = {
        "gun.py": source,
        "helper.py": "TURN = int(open('data/' + 'turn').read())",
        "data/turn": "90",
        "late.py": "",
    }
    for name, text in {**files, "games.json": json.dumps([{"num_asteroids": 20, "time_limit": 1}] * 5)}.items():
        (project / name).write_text(text, encoding="utf-8")
    sizes = {"games": 1, "population": 4, "trials": 4, "validation_games": 2}
    result = tune({"agent": "gun.py", "scenarios": "games.json", **sizes}, "run", jobs=1)
    best = result.folder / "best.toml"
    best.write_text("[constants]\ngap = 5", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.move(project / "run", "sent")
    shutil.rmtree(project)
    assert play_games([load_player("sent")], [Match(FAMILIES["field"](1).lasting(1.0))], Engine()).table["shots"] == 7
    assert "    gap = 5\n" in export("sent", "controller", "out.py").read_text(encoding="utf-8")


def test_a_folder_of_version_1_looks_beside_itself_first(tmp_path):
    (folder := tmp_path / "runs" / "old").mkdir(parents=True)
    (folder / "summary.json").write_text(
        json.dumps({"controller": "C:\\Users\\me\\genome.py:Genome"}), encoding="utf-8"
    )
    (folder / "best.toml").write_text('[constants]\n"genes.1" = 0.25', encoding="utf-8")
    with pytest.raises(InputError, match=r"Put genome\.py in or beside this folder"):
        load_player(folder)
    shutil.copy(CASES / "genome.py", tmp_path)
    assert load_player(folder).build().controller.genes == [0.5, 0.25]
    (folder / "best.toml").write_text("[constants]\nlead = 1", encoding="utf-8")
    with pytest.raises(InputError, match="no longer has lead, which was tuned"):
        load_player(folder)
