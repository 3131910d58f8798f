"""Our answers to a controller's simulations, against scikit-fuzzy's own."""

import inspect
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kessler_agent.files.agents import check_agent, format_agent, tomlkit
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_tuner import RuleBase, import_agent
from kessler_tuner.tasks.kessler.controllers import survey
from kessler_tuner.tasks.kessler.controllers.scikit_fuzzy import convert
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import Tracer
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

fuzz, ctrl = pytest.importorskip("skfuzzy"), pytest.importorskip("skfuzzy.control")
Takeover = pytest.importorskip("kessler_tuner.tasks.kessler.controllers.takeover.answers").Takeover
patched = pytest.importorskip("kessler_tuner.tasks.kessler.controllers.takeover.patches").patched
CASES = Path(__file__).parents[1] / "fixtures" / "controllers"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def random_variable(kind, label, dice):
    low, span = dice.choice([0, -1, -math.pi, -180]), dice.choice([2, 7, 360])
    count = dice.choice([3, 4, 11, 40])
    universe = dice.choice(
        [
            np.linspace(low, low + span, count),
            np.arange(low, low + span, span / (count - 0.5)),
            np.arange(count) - 2,
            np.array(sorted(dice.uniform(low, low + span) for _ in range(count))),
        ]
    )
    variable = kind(universe, label)
    for name in range(dice.randint(1, 4)):
        variable[f"t{name}"] = random_degrees(universe, dice)
    return variable


def random_degrees(x, dice):
    low, span = x[0], np.ptp(x)
    a, b, c, d = sorted(dice.choice([dice.uniform(low - span / 5, low + span * 1.2), dice.choice(x)]) for _ in "abcd")
    straight = [fuzz.trimf(x, [a, b, d]), fuzz.trimf(x, [a, a, d]), fuzz.trapmf(x, [a, b, c, d]), np.zeros(len(x))]
    curved = [
        fuzz.smf(x, a, d + 0.1),
        fuzz.zmf(x, a, d + 0.1),
        fuzz.gaussmf(x, b, span / 7),
        fuzz.sigmf(x, b, 9 / span),
    ]
    odd = [fuzz.gbellmf(x, span / 5, 2, c), 0.6 * np.fmax(fuzz.trimf(x, [a, a, b]), fuzz.trimf(x, [c, d, d]))]
    return dice.choice(straight + curved + odd)


def random_system(seed):
    dice = random.Random(seed)
    inputs = [random_variable(ctrl.Antecedent, label, dice) for label in "xy"]
    outputs = [random_variable(ctrl.Consequent, label, dice) for label in "uv"]
    for output in outputs:
        output.defuzzify_method = dice.choice(["centroid", "centroid", "bisector", "mom", "som", "lom"])
        output.accumulation_method = dice.choice([ctrl.accumulation_max, np.fmax, np.add])
    norms = {
        "and_func": dice.choice([np.fmin, np.multiply]),
        "or_func": dice.choice([np.fmax, lambda a, b: a + b - a * b]),
    }

    def term(variable):
        return dice.choice(list(variable.terms.values()))

    def condition(depth):
        if not depth or dice.random() < 0.3:
            return term(dice.choice(inputs))
        return dice.choice([lambda a, b: a & b, lambda a, b: a | b, lambda a, b: ~a])(
            condition(depth - 1), condition(depth - 1)
        )

    return ctrl.ControlSystem(
        ctrl.Rule(
            condition(2), [term(x) % dice.choice([1.0, 0.4]) for x in dice.sample(outputs, dice.randint(1, 2))], **norms
        )
        for _ in range(dice.randint(1, 4))
    )


def cases(system, count):
    dice = random.Random(0)
    for _ in range(count):
        yield {
            x.label: float(
                dice.choice(
                    [dice.choice(x.universe), *[x.universe[0] + np.ptp(x.universe) * dice.uniform(-0.1, 1.1)] * 4]
                )
            )
            for x in system.antecedents
        }


def outputs(system, count):
    found = []
    for case in cases(system, count):
        simulation = ctrl.ControlSystemSimulation(system, flush_after_run=1)
        simulation.inputs(case)
        simulation.compute()
        found.append(dict(simulation.output))
    return found


@pytest.mark.parametrize("seed", range(12))
def test_random_systems_give_scikit_fuzzys_outputs_when_taken_over_and_when_imported(seed):
    tracer = Tracer()
    system = tracer(lambda: random_system(seed))
    wanted = outputs(system, 8)
    with patched(takeover := Takeover({}, RuleBase)):
        answered = outputs(system, 8)
        assert takeover.take(system).rules
    spans = {x.label: np.ptp(x.universe) for x in system.consequents}
    for agent in (import_agent(system), convert([system], tracer=tracer)):
        rules = RuleBase(check_agent(tomlkit.loads(format_agent(agent)).unwrap()).systems)
        for case, theirs, ours in zip(cases(system, 8), wanted, answered, strict=True):
            if any(map(math.isnan, theirs.values())):  # Its bisector can take the root of a negative number.
                continue
            close = {name: pytest.approx(value, abs=1e-11 * spans[name]) for name, value in theirs.items()}
            assert ours == close == {name: value for name, value in rules(**case).items() if not math.isnan(value)}


def answers(player, answering, seconds):
    """What it does in each frame of a game."""
    guarded, found = player.build(answering=answering), []

    class Noting:
        def actions(self, ship, game):
            found.append(guarded.actions(ship, game))
            return found[-1]

    run_game(FAMILIES["field"](4).lasting(seconds), [Noting()])
    return found


@pytest.mark.parametrize("name", ["two_systems", "three_points", "silent_output", "saved_settings", "many_systems"])
def test_a_controller_acts_as_it_does_in_scikit_fuzzy(name):
    player = load_player(CASES / f"{name}.py")
    ours, theirs = answers(player, True, 0.2), answers(replace(player, taken=None), False, 0.2)
    assert np.array(ours) == pytest.approx(np.array(theirs), abs=1e-10) and np.any(ours)


def test_a_kept_simulation_keeps_a_stale_output_as_scikit_fuzzys_does():
    judge = load_player(CASES / "silent_output.py").file.module.make_judge

    def outputs():
        simulation, found = judge(), []
        for reach in (600, 100, 700, 400, 100, 400.0, 400):
            simulation.input["reach"] = reach
            simulation.compute()
            found.append(dict(simulation.output))
        return found

    wanted = outputs()
    with patched(Takeover({}, RuleBase)):
        assert outputs() == wanted
    assert [len(each) for each in wanted] == [0, 2, 2, 0, 2, 0, 0]


def test_systems_are_kept_apart_and_shared_variables_together():
    player = load_player(CASES / "many_systems.py")
    names = {system.name: [each.name for each in system.inputs] for system in player.agent.systems}
    assert names == {
        "turn": ["error"],
        "thrust": ["gap"],
        "thrust_2": ["speed"],
        "mine": ["crowd"],
        "fire": ["error_2"],
    }
    assert player.links.outputs == {"thrust_2": "thrust"}


def test_a_fault_of_ours_is_not_hidden_by_their_except():
    class Faulty(RuleBase):
        def run(self, columns):
            raise ZeroDivisionError

    with pytest.raises(RuntimeError, match="not your controller's: ZeroDivisionError"):
        run_game(FAMILIES["field"](4).lasting(0.1), [load_player(CASES / "many_systems.py").build(Faulty)])


def test_scikit_fuzzy_and_the_users_variables_are_untouched_outside_the_controller():
    classes = (ctrl.ControlSystem, ctrl.ControlSystemSimulation)
    methods = [inspect.getmembers(each, inspect.isfunction) for each in classes]
    player = load_player(CASES / "many_systems.py")
    [tuned] = (space := Space(player.agent, SpaceSettings(), player.links)).decode(space.start[None] * 0.0 + 0.3)
    crowd = player.file.module.crowd
    before = crowd["few"].mf.tolist()
    assert answers(replace(player, agent=tuned), True, 0.1) != answers(player, True, 0.1)
    assert (
        crowd["few"].mf.tolist() == before
        and [inspect.getmembers(each, inspect.isfunction) for each in classes] == methods
    )


@pytest.mark.parametrize(
    ("old", "new", "notice"),
    [
        ('trigger["wait"] % 0.5', 'trigger["wait"] % 1.5', 'itself computes "helm", "trigger".*weight 1.5'),
        ('moving.inputs({"gap": gap})', 'moving.inputs({"gap": "fair"})', "an input is an array, a word or NaN"),
        (
            "        moving.compute()",
            "        moving.compute(); next(self.moving.antecedents).input[moving]",
            "reads its memberships",
        ),
    ],
)
def test_what_cannot_be_taken_over_runs_in_scikit_fuzzy_with_a_notice(old, new, notice, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(survey.Survey.play, "__defaults__", (0.05, "field", 60.0))
    (tmp_path / "odd.py").write_text((CASES / "two_systems.py").read_text("utf-8").replace(old, new), encoding="utf-8")
    player = load_player(tmp_path / "odd.py")
    assert re.search(notice, caplog.text)
    assert answers(player, True, 0.05) == answers(replace(player, taken=None), False, 0.05)


def test_a_version_that_was_not_tried_computes_the_tuned_terms_itself(monkeypatch, caplog):
    player = load_player(CASES / "two_systems.py")
    space = Space(player.agent, SpaceSettings(), player.links)
    tuned = replace(player, agent=space.decode(np.full((1, len(space.start)), 0.3))[0])
    wanted = answers(tuned, True, 0.1)
    assert wanted != answers(player, True, 0.1)
    monkeypatch.setattr(fuzz, "__version__", "0.9.0")
    monkeypatch.setattr(RuleBase, "run", None)
    assert np.array(answers(tuned, True, 0.1)) == pytest.approx(np.array(wanted), abs=1e-9)
    assert "not been tried with scikit-fuzzy 0.9.0" in caplog.text
