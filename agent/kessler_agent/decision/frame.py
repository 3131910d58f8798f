"""A decision from its start to its action."""

import math

from kessler_agent.decision.state import Decision
from kessler_agent.game.geometry import clamp
from kessler_agent.game.world import MAX_THRUST, MAX_TURN_RATE
from kessler_agent.intrinsics import resize
from kessler_agent.loops import forget_turns
from kessler_agent.senses.forecast import note_mine, note_shot


def begin_game(decision: Decision) -> None:
    """Nothing that a policy can read may be left from the game before."""
    target, gun, routes, own = decision.target, decision.gun, decision.routes, decision.forecast.own
    decision.work = decision.mode = own.shots = own.mines = 0
    decision.has_fired = gun.loaded = gun.will_hit = routes.ramming = routes.fleeing = False
    target.number = -1
    target.chosen_at = target.x = target.y = target.vx = target.vy = target.size = target.born = target.turn = 0.0
    gun.ready = gun.turning = gun.x = gun.y = gun.facing_x = gun.facing_y = gun.shot_speed = 0.0
    routes.crash_in = routes.blast_in = routes.siege = 0.0
    resize(decision.forecast, 0)
    resize(decision.intercepts, 0)


def decide(decision: Decision) -> None:
    """Set the action for this frame. There must be an asteroid, as there is while a game goes on."""
    world, ship, action = decision.world, decision.ship, decision.action
    decision.clock = decision.began = decision.changed = decision.clock + 1
    decision.asteroids = world.asteroids
    if decision.has_fired:
        note_shot(decision.forecast.own, ship)
    forget_turns()
    decision.play(decision)
    if decision.notes_own_shots:
        decision.has_fired = action.fire and ship.reload == 0.0 and ship.bullets != 0
        if action.mine and ship.mine_reload == 0.0 and ship.mines != 0:
            note_mine(decision.forecast.own, world, ship)


def take_action(decision: Decision, thrust: float, turn_rate: float, fire: bool, mine: bool) -> None:
    if math.isnan(thrust) or math.isnan(turn_rate):
        raise ValueError("The policy's thrust or turn_rate is NaN. Return numbers")
    action = decision.action
    action.thrust = clamp(thrust, -MAX_THRUST, MAX_THRUST)
    action.turn_rate = clamp(turn_rate, -MAX_TURN_RATE, MAX_TURN_RATE)
    action.fire, action.mine = fire, mine


def check_reading(value: float) -> float:
    if math.isnan(value):
        raise ValueError("The sense is NaN. Return a number")
    return value


def prepare_nothing(decision: Decision) -> None:
    """For senses that need only the world as it is."""
