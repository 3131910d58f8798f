"""The senses and the policies, on scenes whose answers come from geometry or from playing on in kesslergame."""

import io
import math
import re
from dataclasses import replace
from pathlib import Path

import pytest
from tests.scenes import Scripted, rock, scene, sensed

from kessler_agent.controller import FuzzyController
from kessler_agent.decision.frame import prepare_nothing
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, read_agent
from kessler_agent.game.world import NEVER
from kessler_agent.senses.catalogue import SENSES
from kessler_agent.senses.danger import room_ahead
from kessler_agent.senses.forecast import OWN_BULLET
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

PAPER, MARKSMAN = (read_agent(BUILT_IN_AGENTS[name]) for name in ("paper", "marksman"))


def test_plain_senses_and_supplies():
    [seen] = sensed(scene([rock(800, 800 - 1e-9, size=3, speed=50)], lives=2, mines_remaining=4))
    expected = {"distance": 500, "orientation": 53.13, "size": 3, "lives": 2, "mines": 4, "hits_left": 13, "pace": 50}
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_the_turn_leads_a_crossing_asteroid():
    [seen] = sensed(scene([rock(900, 400, speed=100, angle=90)]))
    flight = seen["flight"]
    met = (400, 100 * (flight + 1 / 30))
    assert math.hypot(*met) == pytest.approx(20 + 800 * flight)
    assert seen["turn"] == pytest.approx(math.degrees(math.atan2(met[1], met[0])), abs=0.001)
    assert seen["drift"] == pytest.approx(math.degrees(100 / 400), rel=0.001)


def test_a_collision_is_seen_across_the_edge_of_the_map():
    towards, away = sensed(scene([rock(950, 400, speed=100), rock(300, 400, speed=100)], position=(100, 400)))
    assert towards["collision"] == pytest.approx((150 - 20 - 8 - 4) / 100)
    assert away["collision"] == NEVER


def test_spare_time_is_what_the_turn_leaves_before_a_collision():
    ahead, aside = sensed(scene([rock(700, 400, speed=100, angle=180), rock(500, 600, speed=100, angle=270)]))
    assert ahead["spare"] == pytest.approx((200 - 20 - 8 - 4) / 100)
    assert ahead["spare"] - aside["spare"] == pytest.approx(90 / 180, abs=0.05)


@pytest.mark.parametrize(("dodge_turn", "room"), [(0, 3.0), (45, 1.5)])
def test_room_ahead_follows_the_turn_to_the_target(dodge_turn, room):
    controller = FuzzyController(replace(MARKSMAN, constants={**MARKSMAN.constants, "dodge_turn": dodge_turn}))
    run_game(scene([rock(640, 540)]), [controller])
    d = controller.decision
    assert room_ahead(d.world, d.ship, d.rival, d.forecast, d.target, d.constants) == pytest.approx(room, abs=0.02)


def test_aim_is_anticlockwise_and_delay_is_the_turn_less_a_frame():
    left, right = sensed(scene([rock(500, 700), rock(800, 100)]))
    assert (left["aim"], right["aim"], right["turn"]) == pytest.approx((90, -45, 45), abs=0.001)
    assert (left["delay"], right["delay"]) == pytest.approx((90 / 180 - 1 / 30, 45 / 180 - 1 / 30), abs=1e-4)


def test_crowding_counts_the_hits_in_about_the_same_direction():
    rocks = [rock(800, 410, 2), rock(900, 460, 3), rock(500, 700, 4), rock(100, 410)]
    assert [each["crowding"] for each in sensed(scene(rocks))] == [4 + 13, 4 + 13, 40, 1]


def test_danger_to_a_still_ship():
    coming, also, passing = rock(700, 400, 2, 100, 180), rock(500, 100, 1, 100, 90), rock(700, 600, 4, 100, 90)
    seen = sensed(scene([coming, also, passing]))[0]
    first = (200 - 20 - 16 - 4) / 100
    assert (seen["impact"], seen["room"], seen["threats"]) == pytest.approx((first, first, 4 + 1))
    # At 480 px/s², a change of 120 px/s loses 15 px against one made at once. Backwards, it outruns the asteroid.
    ahead = (200 + 15 - 20 - 16 - 4) / 220
    assert (seen["room_ahead"], seen["room_behind"], seen["way_out"]) == pytest.approx((ahead, 3, ahead - 3))


def test_a_moving_ship_has_an_impact_but_room_if_it_stops():
    seen = sensed(scene([rock(900, 400)], 1.0), 15, Scripted(thrust=480))[0]
    speed, gone = (480 - 80) * 0.5, 0.5 * (480 - 80) * 0.5**2
    assert (seen["speed"], seen["time_left"]) == pytest.approx((speed, 0.5))
    assert (seen["impact"], seen["room"]) == pytest.approx(((400 - gone - 20 - 8 - 4) / speed, 3))


def test_a_mine_lies_behind_a_ship_that_has_left_it():
    seen = sensed(scene([rock(100, 100)], 1.0, mines_remaining=1), 6, Scripted(mine=True, thrust=480))[0]
    gone, laid_after, roll = 200 * 0.2**2, 200 * (1 / 30) ** 2, 80**2 / (2 * 80)
    assert seen["mine_side"] == pytest.approx(-(gone - laid_after + roll))


def test_a_crash_brings_immunity_that_shields_the_room_but_not_the_impact():
    seen = sensed(scene([rock(500, 400), rock(700, 400, 1, 100, 180)], 1.0), 16)[0]
    assert (seen["lives"], seen["immunity"], seen["room"]) == pytest.approx((2, 2.5, 3))
    assert seen["impact"] == pytest.approx((200 - 20 - 8 - 4) / 100 - 16 / 30)


@pytest.mark.parametrize(
    ("limit", "seconds", "mines", "bullets", "per_mine"),
    [(0.5, 60.0, 2, 20, 40 * 0.1 / 2), (0, 1.0, 4, 1e6, 1 / 4), (0, 1.0, 0, 1e6, NEVER)],
)
def test_what_is_left_to_spend(limit, seconds, mines, bullets, per_mine):
    scenario = scene([rock(500, 400, 4)], seconds, mines_remaining=mines, lives=1)
    [seen] = sensed(replace(scenario, arguments={**scenario.arguments, "ammo_limit_multiplier": limit}))
    assert (seen["ammunition"], seen["time_per_mine"]) == pytest.approx((bullets, per_mine))


@pytest.mark.parametrize(("place", "fires"), [((800, 405), True), ((800, 420), False)])
def test_will_hit_says_whether_the_shot_would(place, fires):
    flag = {"range": [0, 1], "terms": {"yes": [0, 1, 1]}}
    fire = {"inference": "tsk", "inputs": {"will_hit": flag}, "rules": ["IF will_hit IS yes THEN fire IS yes"]}
    fire["output"] = {"range": [0, 1], "default": 0, "terms": {"yes": 1}}
    agent = check_agent({"policy": "pilot", "systems": {"fire": fire}})
    assert first_action(agent, scene([rock(*place)])) == (0, 0, fires, False)


def test_lead_is_the_rivals_turn_and_flight_less_ours():
    [seen] = sensed(scene([rock(900, 400)], rival={"position": (900, 100), "angle": 0}))
    assert seen["lead"] == pytest.approx((90 / 180 + 300 / 800) - (1 / 30 + (400 - 20) / 800), abs=1e-4)


def test_mined_says_whose_mine_it_is():
    rival = {"position": (100, 100), "mines_remaining": 1}
    scenario = scene([rock(550, 450), rock(150, 150), rock(900, 700)], 0.2, rival, mines_remaining=1)
    assert [each["mined"] for each in sensed(scenario, 2, Scripted(mine=True), Scripted(mine=True))] == [1, -1, 0]


def test_an_asteroid_is_claimed_once_a_bullet_is_on_its_way():
    ahead, behind = sensed(scene([rock(900, 400), rock(100, 400)], seconds=0.1), 2, Scripted(fire=True))
    assert (ahead["claimed"], behind["claimed"]) == (1, 0)


def test_the_rival_is_forecast():
    rival = {"position": (100, 100), "angle": 0}
    rocks = [rock(200, 150), rock(600, 400), rock(900, 100)]
    theirs, ours, shot_at = sensed(scene(rocks, 0.1, rival), 2, rival=Scripted(fire=True))
    assert theirs["lead"] < 0 < ours["lead"]
    assert [each["contested"] for each in (theirs, ours, shot_at)] == [0, 0, 1]
    assert (shot_at["claimed"], shot_at["rival_distance"]) == (0, 500)


def test_a_mine_catches_what_was_forecast():
    rocks = [rock(200, 300, 2, speed=100), rock(500, 500, 3), rock(520, 300, speed=100, angle=270), rock(900, 700)]
    own = Scripted(mine=True)
    score = run_game(scene(rocks, 3.2, mines_remaining=1), [own])
    assert own.frames[0][0]["catch"] == score.teams[0].asteroids_hit == 2
    assert own.frames[0][0]["haul"] == 3 + 9
    assert [each["mined"] for each in own.frames[31]] == [1, 1, 0, 0]
    assert own.frames[31][0]["blast"] == pytest.approx(2.0)


def test_forecast_fragments_appear_where_and_as_forecast():
    class Checking(FuzzyController):
        checked = 0
        due = ()

        def actions(self, ship_state, game_state):
            now, rocks = game_state.time, game_state.compact["asteroids"]
            for x, y, vx, vy in [place for when, place in self.due if abs(when - now) < 1e-6]:
                self.checked += 1
                assert min(math.dist((x, y, vx, vy), row[:4]) for row in rocks) < 0.5
            actions = super().actions(ship_state, game_state)
            if self.thought:
                b = self.decision.forecast
                self.due = [
                    (now + b.born[i], (b.x[i] + b.vx[i] * b.born[i], b.y[i] + b.vy[i] * b.born[i], b.vx[i], b.vy[i]))
                    for i in range(len(rocks), b.count)
                ]
                assert OWN_BULLET in b.hit_by[: b.count] or not game_state.bullets
            return actions

    controller = Checking(MARKSMAN)
    run_game(scene([rock(850, 500, 4, speed=20, angle=100)], 10.0), [controller])
    assert controller.checked >= 12


def first_action(agent, scenario):
    class Recording(FuzzyController):
        def actions(self, ship_state, game_state):
            self.taken = super().actions(ship_state, game_state)
            return self.taken

    controller = Recording(agent)
    run_game(scenario, [controller])
    return controller.taken


@pytest.mark.parametrize(
    ("place", "action"),
    [
        ((580, 400), (0, 0, True, False)),  # Defensive and facing it: fire.
        ((550, 450), (-300, 0, False, False)),  # Defensive: move away.
        ((430, 400), (300, 0, False, False)),
        ((800, 410), (0, 0, True, False)),  # Attacking and facing it: fire.
        ((500, 100), (0, -180, False, False)),  # Attacking: turn.
        ((950, 400), (200, 0, False, False)),  # Searching and facing it: chase.
        ((900, 700), (0, 180, False, False)),  # Searching: turn.
    ],
)
def test_the_papers_agent_follows_its_algorithm(place, action):
    assert first_action(PAPER, scene([rock(*place)])) == action


def test_the_papers_agent_prefers_the_smaller_of_two_asteroids():
    assert first_action(PAPER, scene([rock(500, 600, size=4), rock(500, 200, size=1)]))[1] == -180


@pytest.mark.parametrize("name", ["marksman", "champion-1"])
class TestMarksmen:
    @pytest.fixture
    def play(self, name):
        return lambda scenario: run_game(scenario, [FuzzyController(read_agent(BUILT_IN_AGENTS[name]))]).teams[0]

    @pytest.mark.parametrize("frequency", [10.0, 30.0, 120.0])
    def test_it_clears_an_asteroid_without_a_miss_at_any_frame_rate(self, play, frequency):
        team = play(replace(scene([rock(200, 600, 3, speed=60, angle=20)], 15.0), frequency=frequency))
        assert (team.asteroids_hit, team.shots_fired, team.deaths) == (13, 13, 0)

    def test_it_rams_once_it_has_nothing_else(self, play):
        scenario = scene([rock(800, 400), rock(200, 200)], 20.0)
        team = play(replace(scenario, arguments={**scenario.arguments, "ammo_limit_multiplier": 0.5}))
        assert (team.shots_fired, team.asteroids_hit) == (1, 2)


def test_the_champion_mines_a_crowd_and_leaves_in_time():
    crowd = [rock(490 + n, 550, 3) for n in range(20)]
    champion = FuzzyController(read_agent(BUILT_IN_AGENTS["champion"]))
    team = run_game(scene(crowd, 5.0, mines_remaining=1), [champion]).teams[0]
    assert team.asteroids_hit > team.bullets_hit + 10
    assert team.deaths == 0


def test_only_the_senses_that_rules_read_are_measured():
    wiring = FuzzyController(PAPER).wiring
    assert list(wiring.calls) == [PAPER.call(each.name) for each in PAPER.system().inputs]
    assert [stage.prepare for stage in wiring.stages] == [prepare_nothing]


def test_the_log_gives_the_time_the_target_and_the_rules():
    log = io.StringIO()
    run_game(FAMILIES["field"](0).lasting(0.01), [FuzzyController(PAPER, log)])
    assert log.getvalue().startswith("[  0.000 s] attacking: targeting the asteroid at (")
    assert "rule 3: 1.00" in log.getvalue()


def test_the_manual_lists_every_sense_with_its_unit():
    manual = (Path(__file__).parents[2] / "docs" / "senses.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"^\| `(\w+)` \| ([^|]+) \|", manual, re.MULTILINE)[: len(SENSES)]) == {
        name: sense.unit for name, sense in SENSES.items()
    }
