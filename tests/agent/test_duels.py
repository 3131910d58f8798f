"""The senses of a duel and the duellist, on scenes whose answers come from geometry or from playing on."""

import math
from dataclasses import replace

import pytest
from tests.scenes import Scripted, rock, scene, sensed

from kessler_agent.controller import FuzzyController
from kessler_agent.game.world import NEVER
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.replay.reasons import PolicyReasons
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

FAR = rock(50, 50)


def ring(count, radius, size, speed=0.0):
    angles = [360 * k / count for k in range(count)]
    places = [(500 + radius * math.cos(math.radians(x)), 400 + radius * math.sin(math.radians(x))) for x in angles]
    return [rock(*place, size, speed, angle + 180) for place, angle in zip(places, angles, strict=True)]


def first_sight(scenario):
    """The senses as a long game begins, without playing it."""

    class Glancing(Scripted):
        def actions(self, ship_state, game_state):
            super().actions(ship_state, game_state)
            raise StopIteration

    with pytest.raises(StopIteration):
        sensed(scenario, own=(own := Glancing()))
    return own.frames[0][0]


def with_bullets(scenario, share):
    return replace(scenario, arguments={**scenario.arguments, "ammo_limit_multiplier": share})


@pytest.mark.parametrize(("x", "safety"), [(600, (100 - 20 - 8 - 4) / 100), (800, 1.5)])
def test_safety_is_the_time_to_a_crash_within_the_foresight(x, safety):
    assert sensed(scene([rock(x, 400, 1, 100, 180)]))[0]["safety"] == pytest.approx(safety)


def test_countdown_runs_until_the_ship_could_stop_outside_the_blast():
    own = Scripted(mine=True, thrust=480)
    run_game(scene([FAR], 1.2, mines_remaining=1), [own])
    assert own.frames[16][0]["countdown"] == pytest.approx(2.5)
    assert own.frames[31][0]["countdown"] == NEVER


def test_siege_is_the_shots_needed_over_those_that_there_is_time_for_and_less_from_one_side():
    whole, quarter = (sensed(scene(rocks))[0]["siege"] for rocks in (ring(20, 200, 2, 50), ring(20, 200, 2, 50)[1:5]))
    assert whole == pytest.approx(20 * 2**2 / (10 * 200 / 50))
    assert quarter == pytest.approx(4 * 2**2 / (10 * 200 / 50) * (2 / 8) ** 3)


def test_exposure_is_what_immunity_keeps_off():
    own = Scripted()
    run_game(scene([rock(500, 400), rock(700, 400, 1, 100, 180)], 1.0), [own])
    assert own.frames[0][0]["exposure"] == NEVER
    assert own.frames[16][0]["exposure"] == pytest.approx((200 - 20 - 8 - 4) / 100 - 16 / 30)


def test_the_getaway_is_blocked_by_a_closed_ring_and_not_by_one_with_a_gap():
    closed = ring(24, 120, 2)
    assert sensed(scene(closed, mines_remaining=1))[0]["getaway"] < 1.5
    assert sensed(scene(closed[:5] + closed[8:], mines_remaining=1))[0]["getaway"] == 1.5


@pytest.mark.parametrize(("share", "splits"), [(0, 4), (0.14, 2)])
def test_the_harvest_is_the_catch_and_two_for_each_split_that_there_are_bullets_for(share, splits):
    scenario = with_bullets(scene([rock(560, 400, 3), rock(500, 480), FAR], mines_remaining=1), share)
    assert sensed(scenario)[0]["harvest"] == 2 + 2 * splits


def test_a_site_gains_its_catch_less_the_trip_and_the_way_there_may_be_blocked():
    crowd = [rock(830, 400 + n / 10) for n in range(30)]
    seen = first_sight(scene(crowd, 30.0, mines_remaining=1))
    assert (seen["site_gain"], seen["way_to_site"]) == pytest.approx((30 - 10 * (0.4 + 3 * 0.35), 1.5))
    coming = rock(600, 400, 4, 200, 180)
    assert first_sight(scene([*crowd, coming], 30.0, mines_remaining=1))["way_to_site"] < (100 - 20 - 32) / 200


@pytest.mark.parametrize(("rocks", "clear"), [([FAR], True), (ring(24, 80, 2), False)])
def test_the_way_to_the_rival(rocks, clear):
    assert (sensed(scene(rocks, rival={"position": (800, 400)}))[0]["way_to_rival"] == 1.5) is clear


def test_worth_counts_what_either_side_gains_by_a_shot():
    rocks = [rock(550, 450), rock(450, 450, 2), rock(150, 150), rock(50, 170, 2), rock(900, 100), rock(900, 700)]
    scenario = scene(rocks, 0.2, {"position": (100, 100), "angle": 0, "mines_remaining": 1}, mines_remaining=1)
    seen = sensed(scenario, 2, Scripted(mine=True), Scripted(fire=True, mine=True))
    assert [each["worth"] for each in seen] == [0, 3, 2, -1, 2, 1]


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (0, {"life_lead": 1, "stake": 100 / 2, "patience": (200 / 20 - 3) / 2, "surplus": 1e6}),
        (0.25, {"life_lead": 1, "stake": 50 / 2, "patience": (30 - 3) / 2, "surplus": 50 - 2 * 20}),
    ],
)
def test_what_is_at_stake_and_to_spare(share, expected):
    rocks, rival = [rock(100 * n, 700, 4) for n in range(1, 6)], {"position": (100, 700), "lives": 2}
    seen = first_sight(with_bullets(scene(rocks, 30.0, rival, mines_remaining=2), share))
    assert {name: seen[name] for name in expected} == pytest.approx(expected)


def played(scenario, agent="champion", rival=None):
    return play_games([load_agent(agent)], [Match(scenario, rival and load_agent(rival))], Engine()).table[0, 0]


def test_the_champion_turns_aside_from_what_it_cannot_shoot():
    rocks = [rock(x, 400, 4, 150, angle) for x, angle in ((200, 0), (800, 180))]
    scenario = with_bullets(scene(rocks, 3.0), 0.001)
    assert played(scenario)["deaths"] == 0


def test_the_champion_dies_less_in_closing_rings_for_its_rule_on_the_siege():
    champion = load_agent("champion")
    evade = champion.system("evade")
    others = tuple(rule for rule in evade.rules if rule.antecedent.variable != "siege")
    unwary = champion.with_system(replace(evade, rules=others))
    rings = [scene(ring(count, radius, 4, 60), 8.0) for count in range(8, 13) for radius in range(260, 350, 10)]
    games = play_games([champion, unwary], [Match(each, None) for each in rings], Engine()).table
    with_it, without = games["deaths"].sum(axis=1)
    assert with_it < without / 2


def test_the_champion_rams_only_a_rival_with_fewer_lives():
    rocks = [rock(100 + 80 * n, 750, 4) for n in range(10)]
    weaker, equal = (
        played(scene(rocks, 6.0, {"position": (800, 300), "lives": lives}), rival="champion-1") for lives in (1, 3)
    )
    assert (weaker["deaths_by_ship"], weaker["rival_deaths"], equal["deaths_by_ship"]) == (1, 1, 0)


@pytest.mark.parametrize(("name", "measure"), [("rammer", "deaths_by_ship"), ("miner", "mines_laid")])
def test_a_sparring_partner_goes_for_its_rival(name, measure):
    rocks = [rock(100 + 80 * n, 750, 4) for n in range(10)]
    assert played(scene(rocks, 6.0, {"position": (850, 300)}, mines_remaining=1), name, "marksman")[measure] >= 1


def test_the_champion_runs_from_a_pursuer_that_has_more_lives():
    rocks = [rock(100 + 80 * n, 750, 4) for n in range(10)]
    scenario = scene(rocks, 4.0, {"position": (900, 300), "angle": 180}, lives=2)
    assert [played(scenario, name, "rammer")["deaths_by_ship"] > 0 for name in ("champion-1", "champion")] == [1, 0]


def test_a_lazy_controller_acts_as_one_that_measures_everything():
    scenario = scene([*ring(10, 250, 3, 40), rock(800, 100, 4)], 2.0, mines_remaining=2)
    lazy, whole = (FuzzyController(load_agent("champion"), lazy=lazy) for lazy in (True, False))

    class Both:
        def actions(self, *state):
            action = lazy.actions(*state)
            assert action == whole.actions(*state)
            return action

    assert run_game(scenario, [Both()]).teams[0].shots_fired > 10


@pytest.mark.parametrize(("rocks", "explained"), [([FAR], False), ([rock(400, 400, 4, 100, 0)], True)])
def test_an_escape_is_given_a_reason_only_where_one_could_help(rocks, explained):
    controller = FuzzyController(load_agent("champion"))
    run_game(with_bullets(scene(rocks, 0.01), 0.001), [controller])
    clauses = PolicyReasons(controller.wiring).clauses(controller.decision)
    assert ("evade" in [each.system for each in clauses]) is explained
