"""Algorithm 1 of the paper by the winners of XFC 2022."""

from typing import Any

from kessler_agent.decision.state import Command, Decision, Rules
from kessler_agent.game.geometry import any_within, clamp, nearest_asteroid
from kessler_agent.game.world import MAX_TURN_RATE, Ship, World
from kessler_agent.policies.declaration import Mode, Role, Setting, policy
from kessler_agent.senses.aiming import Target

DEFENSIVE, ATTACKING, SEARCHING = range(3)
PAPER_ZONES = {
    "threat": Setting(0.0, 1000.0, 100.0, "px", "radius within which an asteroid is a threat"),
    "targeting": Setting(0.0, 1500.0, 400.0, "px", "radius within which asteroids are attacked"),
}
FACING_IT = "Faces it, and so fires"


@policy(
    systems={"favorability": Role("ranks the asteroids")},
    zones=PAPER_ZONES,
    constants={
        "facing": Setting(0.0, 30.0, 5.0, "°", "angle within which the ship faces its target"),
        "flee_thrust": Setting(0.0, 480.0, 300.0, "px/s²", "thrust away from a threat"),
        "chase_thrust": Setting(0.0, 480.0, 200.0, "px/s²", "thrust towards a distant target"),
    },
    modes=[
        Mode("defensive", "the closest", "an asteroid is in the threat zone", FACING_IT, "to flee the threat"),
        Mode("attacking", fires=FACING_IT),
        Mode("search and destroy", thrusts="to close in on its target"),
    ],
    notes_own_shots=False,
)
def paper(world: World, ship: Ship, decision: Decision, target: Target, constants: Any, favorability: Rules) -> Command:
    """Three zones choose a mode, and the rules choose a target."""
    if any_within(world.asteroids, ship.x, ship.y, constants.threat):
        mode = DEFENSIVE
        decision.choose(nearest_asteroid(world.asteroids, ship.x, ship.y)[0])
    else:
        mode = ATTACKING if any_within(world.asteroids, ship.x, ship.y, constants.targeting) else SEARCHING
        decision.choose(favorability.best())
    decision.enter(mode)

    if abs(target.turn) <= constants.facing:
        return constants.chase_thrust if mode == SEARCHING else 0.0, 0.0, mode != SEARCHING, False
    if mode == DEFENSIVE:
        return -constants.flee_thrust if abs(target.turn) < 90.0 else constants.flee_thrust, 0.0, False, False
    return 0.0, clamp(target.turn / world.dt, -MAX_TURN_RATE, MAX_TURN_RATE), False, False
