import io
import re
import runpy

import pytest

import kessler_tuner
from kessler_agent.controller import FuzzyController
from kessler_tuner.play.families import FAMILIES
from kessler_tuner.play.players import load_agent
from kessler_tuner.play.real import run_game
from kessler_tuner.play.scenario_files import open_scenarios
from kessler_tuner.report.replay import record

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
    pilots = iter([FuzzyController(rival), watched])
    monkeypatch.setitem(record.__globals__, "controller_for", lambda *_, **__: next(pilots))
    log = io.StringIO()
    record(agent, DUEL, rival, 1, log)
    assert watched.taken == quiet.taken
    assert len(set(quiet.taken)) > 3 and log.getvalue()


@pytest.mark.parametrize("name", ["paper", "marksman"])
def test_the_recorded_strengths_and_shares_reproduce_each_output(name):
    agent = load_agent(name)
    recording, _ = record(agent, DUEL, None, 0)
    working = [each for decision in recording.decisions for each in decision["working"]]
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


@pytest.mark.parametrize(
    ("asteroid", "reason"),
    [
        ((500, 600, 4), "because orientation is insight, although size is large."),
        ((500, 1, 1), "because size is small, and distance is close, although orientation is outofsight."),
    ],
)
def test_the_sentence_names_the_strongest_rules_for_and_against(asteroid, reason, scenario_file):
    [scenario] = open_scenarios(scenario_file(asteroid), 0)
    assert reason in record(load_agent("paper"), scenario, None, 0)[0].decisions[0]["reason"]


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
