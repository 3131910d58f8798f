"""Three systems made with automf, and no genes. It aims at whatever is about to hit it."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl

FIVE = ["NL", "NS", "Z", "PS", "PL"]


def seconds_to_impact(ship, dx, dy, asteroid):
    vx, vy = asteroid["velocity"][0] - ship["velocity"][0], asteroid["velocity"][1] - ship["velocity"][1]
    t = -(dx * vx + dy * vy) / max(vx**2 + vy**2, 1e-9)
    if 0 < t < 2 and math.hypot(dx + vx * t, dy + vy * t) < asteroid["radius"] + ship["radius"] + 10:
        return t
    return 3.0


class Forecaster(KesslerController):
    name = "Forecaster"

    def __init__(self):
        theta = ctrl.Antecedent(np.arange(-30, 30.5, 0.5), "theta")
        theta.automf(names=FIVE)
        turn = ctrl.Consequent(np.arange(-180, 181, 2), "turn")
        turn.automf(names=FIVE)
        fire = ctrl.Consequent(np.arange(-1, 1.05, 0.05), "fire")
        fire.automf(names=["N", "Y"])
        self.aiming = ctrl.ControlSystem([ctrl.Rule(theta[x], (turn[x], fire["Y" if x == "Z" else "N"])) for x in FIVE])

        impact = ctrl.Antecedent(np.arange(0, 3.05, 0.05), "impact")
        impact.automf(names=["soon", "later", "never"])
        speed = ctrl.Antecedent(np.arange(-240, 241, 5), "speed")
        speed.automf(names=["back", "still", "ahead"])
        thrust = ctrl.Consequent(np.arange(-480, 481, 10), "thrust")
        thrust.automf(names=FIVE)
        self.moving = ctrl.ControlSystem([
            ctrl.Rule(impact["soon"], thrust["NL"]),
            ctrl.Rule(impact["later"], thrust["NS"]),
            ctrl.Rule(impact["never"] & speed["back"], thrust["PS"]),
            ctrl.Rule(impact["never"] & speed["still"], thrust["Z"]),
            ctrl.Rule(impact["never"] & speed["ahead"], thrust["NS"]),
        ])

        mine = ctrl.Consequent(np.arange(-1, 1.05, 0.05), "mine")
        mine["N"] = fuzz.trimf(mine.universe, [-1, -1, 0.2])
        mine["Y"] = fuzz.trimf(mine.universe, [-0.2, 1, 1])
        self.mining = ctrl.ControlSystem([
            ctrl.Rule(impact["soon"], mine["Y"]),
            ctrl.Rule(impact["later"] | impact["never"], mine["N"]),
        ])

    def actions(self, ship_state, game_state):
        x, y = ship_state["position"]
        rated = []
        for a in game_state["asteroids"]:
            dx, dy = a["position"][0] - x, a["position"][1] - y
            distance = math.hypot(dx, dy)
            rated.append((seconds_to_impact(ship_state, dx, dy, a) if distance < 200 else 3.0, distance, a))
        impact, distance, target = min(rated, key=lambda each: each[:2])
        aim_x = target["position"][0] + target["velocity"][0] * distance / 800
        aim_y = target["position"][1] + target["velocity"][1] * distance / 800
        theta = (math.degrees(math.atan2(aim_y - y, aim_x - x)) - ship_state["heading"] + 180) % 360 - 180

        aiming = ctrl.ControlSystemSimulation(self.aiming, flush_after_run=1)
        aiming.input["theta"] = theta
        aiming.compute()
        moving = ctrl.ControlSystemSimulation(self.moving, flush_after_run=1)
        moving.inputs({"impact": impact, "speed": ship_state["speed"]})
        moving.compute()
        mining = ctrl.ControlSystemSimulation(self.mining, flush_after_run=1)
        mining.input["impact"] = impact
        mining.compute()
        fire, mine = bool(aiming.output["fire"] > 0), bool(mining.output["mine"] > 0.4)
        return float(moving.output["thrust"]), float(aiming.output["turn"]), fire, mine
