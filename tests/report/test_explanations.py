import io
import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import kessler_tuner
from kessler_agent.controller import FuzzyController
from kessler_agent.fuzzy.model import Input
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.replay.deaths import account_of
from kessler_tuner.tasks.kessler.replay.phrases import phrase
from kessler_tuner.tasks.kessler.replay.witnesses import record
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

truth = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/reasons.py")))
DUEL = FAMILIES["field-duel"](3).lasting(5.0)


class Listed(FuzzyController):
    def actions(self, ship_state, game_state):
        self.taken = [*getattr(self, "taken", []), super().actions(ship_state, game_state)]
        return self.taken[-1]


def weighted_average(system, strengths):
    levels = [system.output.terms[rule.consequent] for rule in system.rules]
    total = sum(strengths)
    return sum(s * x for s, x in zip(strengths, levels, strict=True)) / total if total else system.output.default


@pytest.mark.parametrize("name", ["paper", "paper-mamdani", "marksman"])
def test_explaining_changes_no_action(name, monkeypatch):
    agent, rival = load_agent(name), load_agent("paper")
    quiet, watched = Listed(agent), Listed(agent)
    run_game(DUEL, [FuzzyController(rival), quiet])
    monkeypatch.setattr("kessler_agent.controller.FuzzyController", lambda _: watched)
    log = io.StringIO()
    record(agent, DUEL, rival, 1, log)
    assert watched.taken == quiet.taken
    assert len(set(quiet.taken)) > 3 and log.getvalue()


@pytest.mark.parametrize("name", ["paper", "marksman"])
def test_the_recorded_strengths_and_shares_reproduce_each_output(name):
    agent = load_agent(name)
    recording, _ = record(agent, DUEL, None, 0)
    working = [each for decision in recording.decisions for each in decision.working]
    assert len(working) > 30
    for system_name, _, strengths, shares, output in working:
        system = agent.system(system_name)
        tolerance = 1e-4 * (system.output.high - system.output.low)
        assert weighted_average(system, strengths) == pytest.approx(output, abs=tolerance)
        assert weighted_average(system, shares) == pytest.approx(output, abs=tolerance)
        assert sum(shares) == pytest.approx(1.0 if any(strengths) else 0.0, abs=1e-3)


def test_the_strengths_in_the_text_log_reproduce_its_outputs():
    system, log = load_agent("paper").system(), io.StringIO()
    record(load_agent("paper"), DUEL, None, 0, log)
    lines = re.findall(r"^\[ *([\d.]+) s\].*favorability ([\d.]+) because of \[(.*)\]$", log.getvalue(), re.MULTILINE)
    assert len(lines) > 30 and [float(time) for time, _, _ in lines] == sorted({float(time) for time, _, _ in lines})
    for _, output, rules in lines:
        fired = dict(re.findall(r"rule (\d+): ([\d.]+)", rules))
        strengths = [float(fired.get(str(number), 0)) for number in range(1, 10)]
        assert weighted_average(system, strengths) == pytest.approx(float(output), abs=0.06)


def first_clauses(agent, path):
    return record(agent, open_scenarios(path, 0)[0], None, 0)[0].decisions[0].clauses


@pytest.mark.parametrize(
    ("asteroids", "sentence"),
    [
        ([(500, 600, 4)], "Targets a size-4 asteroid, its only choice."),
        ([(300, 400, 2), (700, 400, 2)], "Targets a size-2 asteroid, in a tie with 1 other."),
        ([(300, 400, 4), (700, 400, 1)], "Targets a size-1 asteroid because it is of size 1."),
        ([(500, 200, 2), (500, 600, 2)], "Targets a size-2 asteroid because it is 0° off the ship's heading."),
    ],
)
def test_the_reason_for_a_target_is_where_it_differs_from_the_runner_up(asteroids, sentence, scenario_file):
    assert str(first_clauses(load_agent("paper"), scenario_file(*asteroids))[0]) == sentence


def test_holding_fire_has_a_reason_and_a_close_call_is_called_one(scenario_file):
    # The pilot fires within 10° of the aim. This asteroid is 10.5° off.
    fire = first_clauses(load_agent("pilot"), scenario_file((555.6, 700, 1)))[-1]
    assert str(fire).startswith("Holds fire, but only just, because a shot at it needs a turn of no less than 1")
    assert re.search(r"If instead a shot at it needs a turn of 9\.\d°, it fires\.$", fire.aside)


def test_a_term_that_is_not_true_enough_is_not_given_as_if_it_were():
    gap = Input("gap", 0.0, 600.0, {"near": (0.0, 0.0, 300.0), "wide": (200.0, 600.0, 600.0)})
    phrases = [phrase(gap, None, 340.0, beside=other) for other in (600.0, 0.0)]
    assert phrases == ["gap is only partly wide (340)", "gap is wide (340)"]


def test_a_users_senses_and_roles_are_explained_in_their_own_words(tmp_path, scenario_file):
    truth.course_agent(tmp_path)
    code, game = (tmp_path / "mine.py").read_text("utf-8"), scenario_file((100, 400, 1))
    assert "because its error is " in str(first_clauses(load_agent(tmp_path / "agent.toml"), game)[1])
    code = code.replace('unit="°"', 'unit="°", words={-1: "it is {abs} to starboard", 0: "it is {} to port"}')
    code = code.replace('["turn", "fire"]', '{"turn": Role(words=("Heels over", "Rights itself")), "fire": Role()}')
    (tmp_path / "mine.py").write_text(code.replace("import Setting", "import Role, Setting"), encoding="utf-8")
    assert str(first_clauses(load_agent(tmp_path / "agent.toml"), game)[1]) == "Heels over because it is 90° to port."


def test_a_system_that_a_mode_overrules_gives_no_reason(tmp_path, scenario_file):
    truth.course_agent(tmp_path)
    code = (tmp_path / "mine.py").read_text("utf-8").replace("import Setting", "import Mode, Setting")
    code = code.replace("@policy(", '@policy(modes=[Mode("resting", overrules=("turn",))], ')
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    clauses = first_clauses(load_agent(tmp_path / "agent.toml"), scenario_file((100, 400, 1)))
    assert [each.system for each in clauses] == ["", "fire"]


@pytest.mark.parametrize("name", ["paper", "champion-1", "pilot"])
def test_without_its_stated_reason_the_agent_decides_otherwise(name):
    tally = truth.doubted(load_agent(name), 30, seconds=1.5)
    assert tally["changed"] >= 0.95 * (tally["changed"] + tally["unchanged"]) > 0


def test_each_death_has_the_frame_the_cause_and_the_killer_that_the_game_had():
    if not hasattr(truth.Ship.destruct, "__code__"):
        pytest.skip("This release of kesslergame is compiled.")
    games = [(truth.reckless(), truth.close_quarters(seed, 3 * seed), truth.reckless(), seed) for seed in range(2)]
    # Here both ships lose their immunity inside two asteroids, and meet the fragments of their own shots.
    games.append((truth.reckless(), truth.close_quarters(2, 0), truth.reckless(), 0))
    deaths = [death for game in games for death in truth.judged_deaths(*game)]
    assert all(right for _, _, right in deaths)
    assert {ship for _, ship, _ in deaths} == {0, 1} and len({cause for cause, _, _ in deaths}) == 4


def test_a_death_says_when_it_could_be_foreseen_and_what_the_ship_did(tmp_path):
    # With no rules, the pilot sits still. The gap of 101.5 px closes at 100 px/s, in frame 30.
    (tmp_path / "hit.toml").write_text(
        "time_limit = 2\nship_states = [{position = [500, 400]}]\n"
        "asteroid_states = [{position = [370.5, 400], speed = 100, angle = 0, size = 1}]",
        encoding="utf-8",
    )
    idle = replace(load_agent("pilot"), systems=())
    recording, _ = record(idle, open_scenarios(tmp_path / "hit.toml", 0)[0], None, 0)
    text = str(account_of(recording.deaths[0], recording, 0))
    assert text.startswith("A size-1 asteroid hit the ship at 1.00 s. It could be foreseen from 0.00 s, 1.00 s before")
    assert "After the warning the ship did not thrust to dodge." in text


def test_the_running_score_and_the_last_frame_are_those_of_the_ending():
    recording, _ = record(load_agent("marksman"), DUEL, load_agent("paper"), 1)
    assert recording.hits[0] == [0, 0] != recording.hits[-1] == [team.asteroids_hit for team in recording.score.teams]
    assert len(recording.ships) - 1 == round(recording.score.sim_time * DUEL.frequency)


def test_the_exported_controller_keeps_the_same_log(tmp_path):
    ours, theirs = io.StringIO(), io.StringIO()
    record(load_agent("marksman"), DUEL, load_agent("paper"), 0, ours)
    exported = runpy.run_path(str(kessler_tuner.export("marksman", "controller", tmp_path / "tuned.py")))
    run_game(DUEL, [exported["TunedController"](log=theirs), FuzzyController(load_agent("paper"))])
    assert theirs.getvalue() == ours.getvalue() != ""


def test_tracks_give_back_every_asteroid_of_every_frame():
    seen = []

    class Noting(FuzzyController):
        def actions(self, ship_state, game_state):
            seen.append(sorted(tuple(each.position) for each in game_state.asteroids))
            return super().actions(ship_state, game_state)

    agent, scenario = load_agent("marksman"), FAMILIES["field"](1).lasting(6.0)
    hits = run_game(scenario, [Noting(agent)]).teams[0].asteroids_hit
    tracks = record(agent, scenario, None, 0)[0].asteroids.tracks
    assert 10 < len(tracks) <= 10 + 3 * hits
    for frame, positions in enumerate(seen):
        present = [
            (x, y, vx, vy, (frame - first) / 30) for first, end, x, y, vx, vy, _ in tracks if first <= frame < end
        ]
        assert len(present) == len(positions)
        for true_x, true_y in positions:
            gaps = [
                abs((x + vx * age - true_x + 500) % 1000 - 500) + abs((y + vy * age - true_y + 400) % 800 - 400)
                for x, y, vx, vy, age in present
            ]
            assert min(gaps) < 0.05
