"""The duellist aims as the marksman does, but will turn away from its target to escape, to ram or to place a mine.

It plans after each shot, and otherwise ten times a second. In between it flies the route that the rules chose.
"""

from typing import Any

from kessler_agent.decision.state import Command, Decision, Rules
from kessler_agent.game.geometry import first_contact
from kessler_agent.game.world import MAX_SPEED, NEVER, RADIUS_PER_SIZE, SHIP_RADIUS, Ship, World
from kessler_agent.policies.declaration import Mode, Role, Setting, policy
from kessler_agent.policies.flying import fly_along, throttle, turn_to_target
from kessler_agent.policies.marksman import THINKING_INTERVAL, marksman, weigh_shot
from kessler_agent.senses.aiming import Gun, Target
from kessler_agent.senses.forecast import OWN_MINE
from kessler_agent.senses.routes import BESIEGED_ROOM, FORESIGHT, check_stop, copy_route
from kessler_agent.senses.ways import find_escape, may_escape, room_to_rival, room_to_site

GUARDING, HARVESTING, SHOOTING, SNIPING, EVADING, RAMMING, PROSPECTING = range(7)
AS_MARKSMAN = vars(marksman)["declares"]

NOT_SOUGHT, NOT_FOUND = -2.0, -1.0  # What is reported of an escape in place of its room.
TRIP_OUTCOMES = {0.0: "It goes, though it may come to harm on the way", FORESIGHT: "It goes, and sees no danger"}
ESCAPE_OUTCOMES = {
    NOT_SOUGHT: "",
    NOT_FOUND: "But no route is safer than braking",
    0.0: "But the best route that it finds still ends in harm",
    BESIEGED_ROOM: "It finds a route that is clear for a second, but not safe after that",
    FORESIGHT: "It finds a route that looks clear",
}
CRUISE = Role(
    "the speed to keep otherwise",
    "px/s",
    MAX_SPEED,
    words=("Wants to cruise forwards", "Wants to back away", "Wants to stand still"),
    optional=True,
    outcomes="Its present {} px/s is too fast for that, so it brakes",
)


def question(meaning: str, yes: str, no: str, outcomes: dict[float, str]) -> Role:
    return Role(meaning, choice=True, yes_above=0.5, words=(yes, no), optional=True, outcomes=outcomes)


@policy(
    systems={
        "priority": AS_MARKSMAN.systems["priority"],
        "evade": question("whether to seek an escape", "Seeks an escape", "Seeks no escape", ESCAPE_OUTCOMES),
        "ram": question(
            "whether to make for the rival", "Sets out to ram the rival", "Leaves the rival alone", TRIP_OUTCOMES
        ),
        "prospect": question(
            "whether to make for a site for a mine",
            "Makes for a better mine site",
            "Seeks no better mine site",
            TRIP_OUTCOMES,
        ),
        "cruise": CRUISE,
        "fire": AS_MARKSMAN.systems["fire"],
        "mine": AS_MARKSMAN.systems["mine"],
    },
    zones={
        "threat": Setting(150.0, 350.0, 250.0, "px", "asteroids inside it limit the room to cruise"),
        "targeting": Setting(400.0, 900.0, 700.0, "px", "asteroids inside it are targeted before any others"),
    },
    constants=AS_MARKSMAN.constants,
    memory={"planned_at": 0.0, "on_route": False, "speed": 0.0},
    modes=[
        "defending",
        "harvesting",
        "attacking",
        "sniping",
        Mode("evading", overrules=("ram",)),
        Mode("ramming", rams=True),
        "prospecting",
    ],
)
def duellist(
    world: World,
    ship: Ship,
    decision: Decision,
    gun: Gun,
    target: Target,
    constants: Any,
    memory: Any,
    priority: Rules,
    evade: Rules,
    ram: Rules,
    prospect: Rules,
    cruise: Rules,
    fire: Rules,
    mine: Rules,
) -> Command:
    """Rules choose the target, each shot and each mine, and whether to escape, ram, seek a mine site or cruise."""
    started, lays = target.number >= 0, False
    due = not started or world.time - memory.planned_at > THINKING_INTERVAL - 1e-6
    turn_rate, on_target = turn_to_target(decision, memory.on_route)
    fired = started and gun.loaded and weigh_shot(decision, fire, turn_rate)
    if not fired and (due or (on_target and gun.loaded and not memory.on_route)):
        decision.choose_intercept(priority.best_foreseen(constants.targeting))
        turn_rate, on_target = turn_to_target(decision, memory.on_route)
        fired = on_target and gun.loaded and weigh_shot(decision, fire, turn_rate)
    if fired:
        decision.choose_intercept(priority.best_foreseen(constants.targeting))
    if fired or due:
        mode = choose_route(decision, evade, ram, prospect)
        memory.planned_at, memory.on_route = world.time, mode >= EVADING
        if not memory.on_route:
            memory.speed, mode = cruise.about(target.number), kind_of_target(decision, constants)
            if ship.speed * (ship.speed - memory.speed) > abs(ship.speed):  # It is more than 1 px/s too fast.
                cruise.report(abs(ship.speed))
        decision.enter(mode)
        lays = ship.mines != 0 and ship.mine_reload == 0.0 and mine.says_yes(target.number)
        if not fired:
            turn_rate = turn_to_target(decision, memory.on_route)[0]
    if memory.on_route:
        return fly_along(decision.routes.flown, world, ship, turn_rate), turn_rate, fired, lays
    return throttle(world, ship, memory.speed), turn_rate, fired, lays


def choose_route(decision: Decision, evade: Rules, ram: Rules, prospect: Rules) -> int:
    """An escape comes first. `ram` is asked before it, as the ship does not flee from a rival that it means to ram."""
    decision.scout()
    world, ship, rival, routes = decision.world, decision.ship, decision.rival, decision.routes
    i, mode = decision.target.number, SHOOTING
    if routes.ramming != (rival.lives > 0 and ram.says_yes(i)):
        routes.ramming = not routes.ramming
        check_stop(routes, world, ship)
    if may_escape(routes) and escapes(decision, evade):
        copy_route(routes.escape, routes.flown)
        mode = EVADING
    elif routes.ramming:
        ram.report(room_to_rival(routes, world, ship, rival))
        copy_route(routes.to_rival, routes.flown)
        mode = RAMMING
    elif ship.mines != 0 and prospect.says_yes(i):
        prospect.report(room_to_site(routes, world, ship))
        copy_route(routes.to_site, routes.flown)
        mode = PROSPECTING
    routes.fleeing = mode == EVADING
    return mode


def escapes(decision: Decision, evade: Rules) -> bool:
    """Whether the rules want an escape, and one is found."""
    sought = evade.says_yes(decision.target.number)
    found = sought and find_escape(decision.routes, decision.world, decision.ship)
    evade.report(decision.routes.escape.room if found else NOT_FOUND if sought else NOT_SOUGHT)
    return found


def kind_of_target(decision: Decision, constants: Any) -> int:
    """The mode of a ship that is on no route."""
    ship, target, threat, targeting = decision.ship, decision.target, constants.threat, constants.targeting
    dx, dy, reach = target.x - ship.x, target.y - ship.y, SHIP_RADIUS + RADIUS_PER_SIZE * target.size
    if dx * dx + dy * dy <= threat * threat and first_contact(dx, dy, target.vx, target.vy, reach, 0.0, NEVER) < NEVER:
        return GUARDING
    if decision.forecast.hit_by[target.number] == OWN_MINE:
        return HARVESTING
    return SHOOTING if dx * dx + dy * dy <= targeting * targeting else SNIPING
