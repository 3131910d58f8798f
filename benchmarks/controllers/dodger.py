"""Five systems and no genes. One rates the threat of the nearest asteroids, and the ship flees or attacks by it."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl


def wrap(degrees):
    return (degrees + 180) % 360 - 180


class Dodger(KesslerController):
    name = "Dodger"

    def __init__(self):
        self.setup_threat()
        self.setup_turn()
        self.setup_fire()
        self.setup_thrust()
        self.setup_mine()

    def setup_threat(self):
        gap = ctrl.Antecedent(np.arange(0, 501, 5), "gap")
        gap["close"] = fuzz.trapmf(gap.universe, [0, 0, 50, 150])
        gap["medium"] = fuzz.trimf(gap.universe, [50, 150, 300])
        gap["far"] = fuzz.trapmf(gap.universe, [150, 300, 500, 500])
        closing = ctrl.Antecedent(np.arange(-300, 301, 5), "closing")
        closing["leaving"] = fuzz.trapmf(closing.universe, [-300, -300, -50, 50])
        closing["coming"] = fuzz.trapmf(closing.universe, [-50, 50, 300, 300])
        threat = ctrl.Consequent(np.arange(0, 101, 1), "threat")
        threat.automf(3, names=["low", "medium", "high"])
        self.threat = ctrl.ControlSystemSimulation(ctrl.ControlSystem([
            ctrl.Rule(gap["close"] & closing["coming"], threat["high"]),
            ctrl.Rule(gap["close"] & closing["leaving"], threat["medium"]),
            ctrl.Rule(gap["medium"] & closing["coming"], threat["medium"]),
            ctrl.Rule(gap["medium"] & closing["leaving"], threat["low"]),
            ctrl.Rule(gap["far"], threat["low"]),
        ]))

    def setup_turn(self):
        error = ctrl.Antecedent(np.arange(-180, 181, 1), "error")
        error["NL"] = fuzz.trapmf(error.universe, [-180, -180, -45, -15])
        error["NS"] = fuzz.trimf(error.universe, [-45, -15, 0])
        error["Z"] = fuzz.trimf(error.universe, [-5, 0, 5])
        error["PS"] = fuzz.trimf(error.universe, [0, 15, 45])
        error["PL"] = fuzz.trapmf(error.universe, [15, 45, 180, 180])
        turn = ctrl.Consequent(np.arange(-180, 181, 1), "turn")
        turn["NL"] = fuzz.trimf(turn.universe, [-180, -180, -100])
        turn["NS"] = fuzz.trimf(turn.universe, [-120, -70, -20])
        turn["Z"] = fuzz.trimf(turn.universe, [-30, 0, 30])
        turn["PS"] = fuzz.trimf(turn.universe, [20, 70, 120])
        turn["PL"] = fuzz.trimf(turn.universe, [100, 180, 180])
        self.turn = ctrl.ControlSystemSimulation(ctrl.ControlSystem([ctrl.Rule(error[x], turn[x]) for x in error.terms]))

    def setup_fire(self):
        miss = ctrl.Antecedent(np.arange(0, 91, 1), "miss")
        miss["small"] = fuzz.trimf(miss.universe, [0, 0, 20])
        miss["large"] = fuzz.trapmf(miss.universe, [5, 20, 90, 90])
        reach = ctrl.Antecedent(np.arange(0, 801, 10), "reach")
        reach["near"] = fuzz.trapmf(reach.universe, [0, 0, 300, 500])
        reach["far"] = fuzz.trapmf(reach.universe, [300, 500, 800, 800])
        fire = ctrl.Consequent(np.arange(0, 1.01, 0.02), "fire")
        fire.automf(names=["no", "yes"])
        self.fire = ctrl.ControlSystemSimulation(ctrl.ControlSystem([
            ctrl.Rule(miss["small"] & reach["near"], fire["yes"]),
            ctrl.Rule(miss["large"] | reach["far"], fire["no"]),
        ]))

    def setup_thrust(self):
        danger = ctrl.Antecedent(np.arange(0, 101, 1), "danger")
        danger["safe"] = fuzz.trapmf(danger.universe, [0, 0, 40, 70])
        danger["unsafe"] = fuzz.trapmf(danger.universe, [40, 70, 100, 100])
        side = ctrl.Antecedent(np.arange(0, 181, 1), "side")
        side["front"] = fuzz.trapmf(side.universe, [0, 0, 60, 120])
        side["rear"] = fuzz.trapmf(side.universe, [60, 120, 180, 180])
        thrust = ctrl.Consequent(np.arange(-480, 481, 10), "thrust")
        thrust["reverse"] = fuzz.trimf(thrust.universe, [-480, -300, -100])
        thrust["idle"] = fuzz.trimf(thrust.universe, [-100, 0, 100])
        thrust["forward"] = fuzz.trimf(thrust.universe, [100, 300, 480])
        self.thrust = ctrl.ControlSystemSimulation(ctrl.ControlSystem([
            ctrl.Rule(danger["safe"], thrust["idle"]),
            ctrl.Rule(danger["unsafe"] & side["front"], thrust["reverse"]),
            ctrl.Rule(danger["unsafe"] & side["rear"], thrust["forward"]),
        ]))

    def setup_mine(self):
        peril = ctrl.Antecedent(np.arange(0, 101, 1), "peril")
        peril["low"] = fuzz.trapmf(peril.universe, [0, 0, 60, 80])
        peril["high"] = fuzz.trapmf(peril.universe, [60, 80, 100, 100])
        pace = ctrl.Antecedent(np.arange(0, 241, 2), "pace")
        pace["slow"] = fuzz.trapmf(pace.universe, [0, 0, 80, 160])
        pace["fast"] = fuzz.trapmf(pace.universe, [80, 160, 240, 240])
        mine = ctrl.Consequent(np.arange(0, 1.01, 0.02), "mine")
        mine.automf(names=["no", "yes"])
        self.mine = ctrl.ControlSystemSimulation(ctrl.ControlSystem([
            ctrl.Rule(peril["high"] & pace["fast"], mine["yes"]),
            ctrl.Rule(peril["low"] | pace["slow"], mine["no"]),
        ]))

    def ask(self, simulation, output, **inputs):
        for name, value in inputs.items():
            simulation.input[name] = value
        simulation.compute()
        return simulation.output.get(output, 0.0)

    def actions(self, ship_state, game_state):
        x, y = ship_state["position"]
        nearest = sorted(game_state["asteroids"], key=lambda a: math.dist(a["position"], (x, y)))[:3]
        rated = []
        for a in nearest:
            dx, dy = a["position"][0] - x, a["position"][1] - y
            vx, vy = a["velocity"][0] - ship_state["velocity"][0], a["velocity"][1] - ship_state["velocity"][1]
            distance = max(math.hypot(dx, dy), 1.0)
            threat = self.ask(self.threat, "threat", gap=distance - a["radius"], closing=-(dx * vx + dy * vy) / distance)
            rated.append((threat, distance, dx, dy, a))
        threat, distance, dx, dy, target = max(rated, key=lambda each: each[0])

        lead = distance / 800
        aim = math.degrees(math.atan2(dy + target["velocity"][1] * lead, dx + target["velocity"][0] * lead))
        error = wrap(aim - ship_state["heading"])
        turn = self.ask(self.turn, "turn", error=error)
        fire = self.ask(self.fire, "fire", miss=abs(error), reach=distance) > 0.5
        thrust = self.ask(self.thrust, "thrust", danger=threat, side=abs(error))
        mine = self.ask(self.mine, "mine", peril=threat, pace=abs(ship_state["speed"])) > 0.5
        return float(thrust), float(turn), bool(fire and not ship_state["is_respawning"]), bool(mine)
