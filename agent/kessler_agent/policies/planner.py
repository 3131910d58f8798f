"""The planner is a sparring partner that plays unlike the others: a search, not rules, picks its targets and routes."""

from typing import Any

from kessler_agent.decision.state import Command, Decision, Rules
from kessler_agent.game.geometry import greater
from kessler_agent.game.world import MAX_TURN_RATE, NEVER, RELOAD_TIME, Ship, World
from kessler_agent.policies.declaration import Mode, policy
from kessler_agent.policies.duellist import AS_MARKSMAN
from kessler_agent.policies.flying import fly_along, throttle, turn_to_target
from kessler_agent.policies.marksman import THINKING_INTERVAL, weigh_shot
from kessler_agent.senses.aiming import Gun, Target
from kessler_agent.senses.forecast import NOBODY
from kessler_agent.senses.routes import copy_route
from kessler_agent.senses.ways import find_escape

PLANNED_SHOTS = 5
SHORTLIST = 24  # The asteroids that are quickest to reach, among which it plans.
ALARM = 1.05  # s of room, below which it seeks an escape
LATER = 0.7  # What comes after the first shot is less sure.
FLIGHT_COST = 0.05  # A long shot may be stolen.
HANDIEST, AS_PLANNED = "the handiest", "a search finds that five shots take least time if they begin with it"


@policy(
    systems={name: AS_MARKSMAN.systems[name] for name in ("fire", "mine")},
    constants={name: AS_MARKSMAN.constants[name] for name in ("aim_margin", "clearance")},
    memory={"planned_at": 0.0, "choices": [0.0] * SHORTLIST, "delays": [0.0] * SHORTLIST},
    modes=[
        Mode("sweeping", HANDIEST, AS_PLANNED),
        Mode("evading", HANDIEST, AS_PLANNED, thrusts="along the safest route"),
        Mode("cornered", HANDIEST, AS_PLANNED, thrusts="to stop, as no route is safer than braking"),
    ],
)
def planner(
    world: World, ship: Ship, decision: Decision, gun: Gun, target: Target, memory: Any, fire: Rules, mine: Rules
) -> Command:
    """A look-ahead search chooses the targets and the escapes. Rules choose only each shot and each mine."""
    routes, lays = decision.routes, False
    turn_rate = turn_to_target(decision, routes.fleeing)[0]
    fired = target.number >= 0 and gun.loaded and weigh_shot(decision, fire, turn_rate)
    if fired or target.number < 0 or world.time - memory.planned_at > THINKING_INTERVAL - 1e-6:
        decision.aim()
        decision.choose_intercept(first_of_best_plan(decision, memory))
        decision.scout()
        routes.fleeing = routes.stop.room < ALARM and find_escape(routes, world, ship)
        if routes.fleeing:
            copy_route(routes.escape, routes.flown)
        decision.enter(1 if routes.fleeing else 2 if routes.stop.room < ALARM else 0)
        memory.planned_at = world.time
        lays = ship.mines != 0 and ship.mine_reload == 0.0 and mine.says_yes(target.number)
        if not fired:
            turn_rate = turn_to_target(decision, routes.fleeing)[0]
    thrust = fly_along(routes.flown, world, ship, turn_rate) if routes.fleeing else throttle(world, ship, 0.0)
    return thrust, turn_rate, fired, lays


def first_of_best_plan(decision: Decision, memory: Any) -> int:
    """Try each first shot, follow it with the nearest of the rest again and again, and add up the gun's idle time."""
    count, intercepts, best, least = shortlist(decision, memory), decision.intercepts, 0, NEVER
    for first in range(count):
        i = int(memory.choices[first])
        idle, heading, taken = memory.delays[first], intercepts.turn[i], 1 << first
        for _ in range(min(PLANNED_SHOTS, count) - 1):
            nearest, turn = 0, NEVER
            for k in range(count):
                gap = abs(intercepts.turn[int(memory.choices[k])] - heading)
                if gap < turn and not taken & (1 << k):
                    nearest, turn = k, gap
            idle += LATER * greater(turn / MAX_TURN_RATE - RELOAD_TIME, 0.0)
            heading, taken = intercepts.turn[int(memory.choices[nearest])], taken | (1 << nearest)
        if idle < least:
            best, least = i, idle
    return best


def shortlist(decision: Decision, memory: Any) -> int:
    """Of the asteroids that nothing will hit, the quickest to reach, in order. Returns how many there are."""
    forecast, intercepts, count = decision.forecast, decision.intercepts, 0
    for i in range(forecast.count):
        delay = intercepts.delay[i] + FLIGHT_COST * intercepts.flight[i]
        if forecast.hit_by[i] == NOBODY and (count < SHORTLIST or delay < memory.delays[SHORTLIST - 1]):
            count = min(count + 1, SHORTLIST)
            k = count - 1
            while k > 0 and memory.delays[k - 1] > delay:
                memory.choices[k], memory.delays[k] = memory.choices[k - 1], memory.delays[k - 1]
                k -= 1
            memory.choices[k], memory.delays[k] = float(i), delay
    return count
