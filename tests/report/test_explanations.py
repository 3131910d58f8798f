import io
import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.scenes import rock, scene

import kessler_tuner
from kessler_agent.controller import FuzzyController
from kessler_agent.files.agents import check_agent
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.replay.deaths import accounts_of
from kessler_tuner.tasks.kessler.replay.recorders import record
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


@pytest.mark.parametrize("name", ["paper-mamdani", "champion"])
def test_explaining_changes_no_action(name, monkeypatch):
    agent, rival = load_agent(name), load_agent("paper")
    quiet, watched = Listed(agent), Listed(agent)
    run_game(DUEL, [FuzzyController(rival), quiet])
    monkeypatch.setattr(
        "kessler_agent.controller.FuzzyController", lambda one, log: FuzzyController(one) if one is rival else watched
    )
    record(agent, DUEL, rival, 1)
    assert watched.taken == quiet.taken
    assert len(set(quiet.taken)) > 3


@pytest.mark.parametrize("name", ["paper", "marksman"])
def test_the_recorded_strengths_and_shares_reproduce_each_output(name):
    agent = load_agent(name)
    recording, _ = record(agent, DUEL, None, 0)
    working = [each for decision in recording.decisions[0] for each in decision.working]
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


def first_clauses(agent, game):
    scenario = open_scenarios(game, 0)[0] if isinstance(game, Path) else game
    return record(agent, scenario.lasting(0.01), None, 0)[0].decisions[0][0].clauses


PARTLY_HIGH = "which only partly counts as “high”"
INPUTS = {
    "distance": {"range": [0, 400], "terms": {"high": [0, 400, 400]}},
    "size": {"range": [1, 4], "terms": {"low": [1, 1, 4]}},
    "lives": {"range": [1, 3], "terms": {"high": [1, 3, 3]}},
    "danger": {"range": [0, 1], "terms": {"high": [0, 1, 1]}},
}


def system(name, rules, limits=(0, 100), baseline=None):
    """From each rule's condition and its consequent. With a baseline, it is a scorecard."""
    output = {"range": list(limits), "terms": {f"{level:+g}": level for level in rules.values()}}
    return {
        "inference": "tsk",
        "inputs": {each: INPUTS[each] for each in INPUTS if each in " ".join(rules)},
        "rules": [f"IF {condition} THEN {name} IS {level:+g}" for condition, level in rules.items()],
        "output": output if baseline is None else {**output, "baseline": baseline},
        **({} if baseline is None else {"defuzzifier": "weighted_sum"}),
    }


def pilot_with(**systems):
    return check_agent({"format_version": 3, "policy": "pilot", "systems": systems})


@pytest.mark.parametrize(
    ("rocks", "why"),
    [
        ([(600, 2)], ", its only choice"),
        ([(300, 2), (700, 2)], ", in a tie with 1 other, as it is the first in the game’s list"),
        ([(200, 2), (600, 2)], " because it is 100 px away, against 300 px for the runner-up (rule 1)"),
        # The runner-up gains 5 points by being nearer, and the target 20 by being smaller.
        ([(400, 4), (650, 2)], " because it is of size 2, against 4 for the runner-up (rule 2)"),
    ],
)
def test_a_scorecards_target_is_put_down_to_the_rule_that_makes_the_difference(rocks, why):
    agent = pilot_with(priority=system("priority", {"distance IS high": -40, "size IS low": 30}, baseline=50))
    target = first_clauses(agent, scene([rock(x, 400, size) for x, size in rocks]))[0]
    assert str(target) == f"Targets a size-2 asteroid{why}."


@pytest.mark.parametrize(("others", "size", "reversed_"), [(90, 4, True), (10, 1, False)])
def test_a_rule_that_acts_against_its_plain_reading_is_said_to(others, size, reversed_):
    agent = pilot_with(priority=system("priority", {"lives IS high": others, "size IS low": 60}))
    text = str(first_clauses(agent, scene([rock(300, 400, 1), rock(700, 400, 4)]))[0])
    assert text.startswith(f"Targets a size-{size} asteroid because it is of size {size}, against {5 - size} for")
    assert ("Rule 2 acts against its plain reading here: it counts against an asteroid" in text) is reversed_


@pytest.mark.parametrize(
    ("away", "size", "lives", "sentence"),
    [
        (360, 4, 1, "Fires because the target is 360 px away (rule 1)."),
        (240, 1, 1, "Fires because the target is 240 px away (rule 1), and the target is of size 1 (rule 2)."),
        (360, 4, 3, "Holds fire because the ship has 3 lives left (rule 3)."),
        (80, 4, 1, f"Holds fire because the target is 80 px away, {PARTLY_HIGH}, so rule 1 is too weak."),
        (340, 4, 1, "Fires, but only just, because the target is 340 px away (rule 1)."),
    ],
)
def test_a_yes_or_no_names_the_rules_that_carry_it_or_the_one_that_is_missing(away, size, lives, sentence):
    fire = system("fire", {"distance IS high": 60, "size IS low": 30, "lives IS high": -50}, baseline=0)
    assert str(first_clauses(pilot_with(fire=fire), scene([rock(500 + away, 400, size)], lives=lives))[-1]) == sentence


def test_rules_that_cancel_out_are_said_to():
    thrust = system("thrust", {"size IS low": 100, "lives IS high": -100}, (-480, 480), baseline=0)
    text = str(first_clauses(pilot_with(thrust=thrust), scene([rock(700, 400)]))[-1])
    assert text.startswith("Hardly thrusts because its rules pull both ways: the target is of size 1 (rule 1), and")


def test_a_system_that_is_fed_by_another_names_a_rule_of_each():
    danger = system("danger", {"distance IS high": 0, "distance IS NOT high": 1}, (0, 1))
    agent = pilot_with(danger=danger, fire=system("fire", {"danger IS high": 100, "danger IS NOT high": 0}))
    fire = first_clauses(agent, scene([rock(580, 400)]))[-1]
    assert str(fire) == "Fires because danger is high (0.8) (rule 1)."
    assert fire.aside.endswith("its rule 2: IF distance IS NOT high THEN danger IS +1.")


def test_under_max_aggregation_a_target_is_put_down_to_a_rule_that_tells_the_two_apart():
    # Both rules say "high". The first counts for the far asteroid, where it is stronger than the second.
    rules = system("priority", {"lives IS high": 90, "distance IS NOT high": 90, "size IS low": 0}) | {
        "aggregation": "max"
    }
    target = first_clauses(pilot_with(priority=rules), scene([rock(660, 400), rock(140, 400)], lives=2))[0]
    assert str(target).endswith("because it is 160 px away, against 360 px for the runner-up (rule 2).")


def test_a_first_order_rule_is_explained_by_its_slope():
    rules = system("priority", {"lives IS high": 0})
    rules["inputs"] |= {"distance": INPUTS["distance"]}
    rules["output"]["terms"] = {"+0": {"constant": 100, "slopes": {"distance": -0.25}}}
    target = first_clauses(pilot_with(priority=rules), scene([rock(660, 400), rock(140, 400)]))[0]
    assert str(target).endswith("because it is 160 px away, against 360 px for the runner-up (rule 1).")


def course_agent(folder):
    """A user's own policy and senses, which declare no words."""
    examples = Path(__file__).parents[2] / "docs" / "examples"
    (folder / "mine.py").write_text((examples / "course_policy.py").read_text("utf-8"), encoding="utf-8")
    rules = (examples / "course.toml").read_text(encoding="utf-8")
    (folder / "agent.toml").write_text(f'code = "mine.py"\npolicy = "course"\n{rules}', encoding="utf-8")


def test_a_users_senses_and_roles_are_explained_in_their_own_words(tmp_path, scenario_file):
    course_agent(tmp_path)
    code, game = (tmp_path / "mine.py").read_text("utf-8"), scenario_file((100, 400, 1))
    assert "because the asteroid’s error is far_left (90°)" in str(
        first_clauses(load_agent(tmp_path / "agent.toml"), game)[1]
    )
    code = code.replace('unit="°"', 'unit="°", words={-1: "it is {abs} to starboard", 0: "it is {} to port"}')
    code = code.replace(
        '["turn", "fire"]',
        '{"turn": Role(words=("Heels over", "Rights itself"), outcomes="It makes {} knots"), "fire": Role()}',
    )
    code = code.replace("    return 0.0, turn", "    turn.report(7)\n    return 0.0, turn")
    (tmp_path / "mine.py").write_text(code.replace("import Setting", "import Role, Setting"), encoding="utf-8")
    agent = load_agent(tmp_path / "agent.toml")
    assert re.fullmatch(
        r"Heels over because the .* 90° to port, .*\. It makes 7 knots\.", str(first_clauses(agent, game)[1])
    )


def test_a_system_that_a_mode_overrules_gives_no_reason(tmp_path, scenario_file):
    course_agent(tmp_path)
    code = (tmp_path / "mine.py").read_text("utf-8").replace("import Setting", "import Mode, Setting")
    code = code.replace("@policy(", '@policy(modes=[Mode("resting", overrules=("turn",))], ')
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    clauses = first_clauses(load_agent(tmp_path / "agent.toml"), scenario_file((100, 400, 1)))
    assert [each.system for each in clauses] == ["", "fire"]


@pytest.mark.parametrize("name", ["champion", "champion-2"])
def test_no_reason_cites_a_rule_against_its_sign_without_saying_so(name):
    tally = truth.judged_replay(load_agent(name), FAMILIES["mixed-duel"](3).lasting(4.0))
    assert tally["reasons"] > 50 and tally["silent"] == 0
    assert (tally["named_mines"], tally["named_deaths"]) == (tally["mines"], tally["deaths"]) != (0, 0)


@pytest.mark.parametrize(("rule", "right"), [(1, True), (2, False)])
def test_the_check_of_signs_catches_a_wrong_rule(rule, right):
    agent = pilot_with(fire=system("fire", {"size IS low": 90, "lives IS high": -10}, baseline=0))
    noted = record(agent, scene([rock(700, 400)]), None, 0)[0].decisions[0][0]
    assert list(truth.cited_signs(agent, noted, f"Fires because of it (rule {rule}).", "fire")) == [(str(rule), right)]


def test_each_death_has_the_frame_the_cause_and_the_killer_that_the_game_had():
    if not hasattr(truth.Ship.destruct, "__code__"):
        pytest.skip("This release of kesslergame is compiled.")
    games = [(truth.reckless(), truth.close_quarters(seed, 3 * seed), truth.reckless(), seed) for seed in range(2)]
    # Here both ships lose their immunity inside two asteroids, and meet the fragments of their own shots.
    games.append((truth.reckless(), truth.close_quarters(2, 0), truth.reckless(), 0))
    deaths = [death for game in games for death in truth.judged_deaths(*game)]
    assert all(right for _, _, right in deaths)
    assert {ship for _, ship, _ in deaths} == {0, 1} and len({cause for cause, _, _ in deaths}) == 4


def told_deaths(agent, scenario, rival=None, side=0):
    return accounts_of(record(agent, scenario, rival, side)[0], ["Ann", "Bob"])


def test_a_death_says_since_when_it_was_coming_and_what_the_ship_did():
    # With no rules, the pilot sits still. The gap of 101.5 px closes at 100 px/s, in frame 30.
    [death] = told_deaths(replace(load_agent("pilot"), systems=()), scene([rock(370.5, 400, 1, 100, 0)], 2.0))
    text = str(death)
    assert text.startswith("A size-1 asteroid hits Ann at 1.00 s. The two are first on a collision course at 0.00 s")
    assert "From 0.00 s on, Ann does not thrust to dodge." in text


def test_a_death_tells_of_the_escape_that_was_sought_and_not_found():
    # Too fast to get away from, and too wide to get round.
    wall = [rock(400, y, 4, 600, 0) for y in range(280, 521, 40)]
    death = told_deaths(load_agent("champion-2"), scene(wall, 0.2, angle=90, lives=1))[0]
    assert re.search(r"Ann seeks an escape because .* \(rule 1\)\. But no route is safer than braking\.", str(death))


@pytest.mark.parametrize("side", [0, 1])
def test_a_ram_is_told_once_and_as_meant_whichever_ship_is_watched(side):
    duel = scene([rock(100 + 80 * n, 750, 4) for n in range(10)], 6.0, {"position": (650, 400), "lives": 1})
    rammer, idle = load_agent("champion-2"), replace(load_agent("pilot"), systems=())
    [crash] = told_deaths(idle, duel, rammer, 1) if side else told_deaths(rammer, duel, idle)
    assert crash.what.startswith("Ann rams Bob on purpose") and "too late" not in str(crash)
    assert "Ann sets out to ram the rival because the ship has 2 lives more than the rival" in crash.lines[0].text


def test_a_ship_that_wants_to_stand_still_says_that_it_is_braking():
    recording, _ = record(load_agent("champion-2"), FAMILIES["mixed-duel"](3).lasting(6.0), None, 0)
    said = [
        (clause.outcome, recording.ships[noted.frame][0])
        for noted in recording.decisions[0]
        for clause in noted.clauses
        if clause.does == "Wants to stand still"
    ]
    at_full_thrust = [outcome for outcome, ship in said if abs(ship.actions[0]) == 480]
    assert at_full_thrust and all("so it brakes" in outcome for outcome in at_full_thrust)


def test_the_recording_goes_on_while_a_bullet_outlives_the_last_ship():
    # The ship fires as it dies. The bullet needs 0.45 s for the 360 px to the far asteroid's rim.
    game = scene([rock(500, 380), rock(896, 400, 2), rock(100, 100)], 5.0, lives=1)
    recording, _ = record(pilot_with(fire=system("fire", {"size IS low": 90})), game, None, 0)
    last = len(recording.ships) - 1
    assert last == round(recording.score.sim_time * 30) == pytest.approx(14, abs=1)
    assert [hits for [hits] in recording.hits] == [0, *[1] * (last - 1), 2]
    assert [track[:2] for track in recording.bullets.tracks] == [[1, last]] and recording.ships[1:] == [[None]] * last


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
