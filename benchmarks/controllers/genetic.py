"""Three systems whose terms come from a chromosome of 14 genes between 0 and 1, as a course's GA would supply."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl


def three_terms(variable, names, middle):
    low, high = variable.universe[0], variable.universe[-1]
    peak = low + middle * (high - low)
    variable[names[0]] = fuzz.trimf(variable.universe, [low, low, peak])
    variable[names[1]] = fuzz.trimf(variable.universe, [low, peak, high])
    variable[names[2]] = fuzz.trimf(variable.universe, [peak, high, high])


class GeneticController(KesslerController):
    name = "Genetic"

    def __init__(self, chromosome=None):
        if chromosome is None:
            chromosome = [0.2, 0.5, 0.5, 0.3, 0.3, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.2, 0.5]
        g = chromosome

        angle = ctrl.Antecedent(np.linspace(-90, 90, 181), "angle")
        small, large = g[0] * 45, 45 + g[1] * 45
        angle["hard_right"] = fuzz.trapmf(angle.universe, [-90, -90, -large, -small])
        angle["right"] = fuzz.trimf(angle.universe, [-large, -small, 0])
        angle["ahead"] = fuzz.trimf(angle.universe, [-small, 0, small])
        angle["left"] = fuzz.trimf(angle.universe, [0, small, large])
        angle["hard_left"] = fuzz.trapmf(angle.universe, [small, large, 90, 90])
        turn = ctrl.Consequent(np.linspace(-180, 180, 181), "turn")
        gentle = g[2] * 120
        turn["hard_right"] = fuzz.trimf(turn.universe, [-180, -180, -gentle])
        turn["right"] = fuzz.trimf(turn.universe, [-180, -gentle, 0])
        turn["ahead"] = fuzz.trimf(turn.universe, [-g[3] * 180, 0, g[3] * 180])
        turn["left"] = fuzz.trimf(turn.universe, [0, gentle, 180])
        turn["hard_left"] = fuzz.trimf(turn.universe, [gentle, 180, 180])
        fire = ctrl.Consequent(np.linspace(0, 1, 51), "fire")
        fire["no"] = fuzz.trimf(fire.universe, [0, 0, 0.3 + g[4]])
        fire["yes"] = fuzz.trimf(fire.universe, [g[5] * 0.8, 1, 1])
        rules = [ctrl.Rule(angle[x], (turn[x], fire["yes" if x == "ahead" else "no"])) for x in angle.terms]
        self.aim = ctrl.ControlSystem(rules)

        distance = ctrl.Antecedent(np.linspace(0, 400, 101), "distance")
        three_terms(distance, ["near", "medium", "far"], g[6])
        speed = ctrl.Antecedent(np.linspace(-240, 240, 97), "speed")
        three_terms(speed, ["reverse", "still", "forward"], g[7])
        thrust = ctrl.Consequent(np.linspace(-480, 480, 97), "thrust")
        thrust["back"] = fuzz.trimf(thrust.universe, [-480, -480 * g[8], 0])
        thrust["none"] = fuzz.trimf(thrust.universe, [-480 * g[9], 0, 480 * g[9]])
        thrust["ahead"] = fuzz.trimf(thrust.universe, [0, 480 * g[10], 480])
        self.move = ctrl.ControlSystem([
            ctrl.Rule(distance["near"] & ~speed["reverse"], thrust["back"]),
            ctrl.Rule(distance["near"] & speed["reverse"], thrust["none"]),
            ctrl.Rule(distance["medium"] & speed["reverse"], thrust["ahead"]),
            ctrl.Rule(distance["medium"] & speed["still"], thrust["none"]),
            ctrl.Rule(distance["medium"] & speed["forward"], thrust["back"]),
            ctrl.Rule(distance["far"] & ~speed["forward"], thrust["ahead"]),
            ctrl.Rule(distance["far"] & speed["forward"], thrust["none"]),
        ])

        crowd = ctrl.Antecedent(np.linspace(0, 12, 49), "crowd")
        three_terms(crowd, ["few", "some", "many"], g[11])
        mine = ctrl.Consequent(np.linspace(0, 1, 51), "mine")
        mine["keep"] = fuzz.trimf(mine.universe, [0, 0, 0.3 + g[12]])
        mine["drop"] = fuzz.trimf(mine.universe, [g[13], 1, 1])
        self.mines = ctrl.ControlSystem([
            ctrl.Rule(crowd["few"], mine["keep"]),
            ctrl.Rule(crowd["some"] | crowd["many"], mine["drop"]),
        ])

    def run(self, system, **inputs):
        sim = ctrl.ControlSystemSimulation(system, flush_after_run=1)
        sim.inputs(inputs)
        sim.compute()
        return sim.output

    def actions(self, ship_state, game_state):
        x, y = ship_state["position"]
        distances = [math.hypot(a["position"][0] - x, a["position"][1] - y) for a in game_state["asteroids"]]
        distance = min(distances)
        target = game_state["asteroids"][distances.index(distance)]
        t = distance / 800
        aim_x = target["position"][0] + target["velocity"][0] * t
        aim_y = target["position"][1] + target["velocity"][1] * t
        angle = (math.degrees(math.atan2(aim_y - y, aim_x - x)) - ship_state["heading"] + 180) % 360 - 180

        aim = self.run(self.aim, angle=angle)
        move = self.run(self.move, distance=distance, speed=ship_state["speed"])
        mines = self.run(self.mines, crowd=sum(d < 150 for d in distances))
        return float(move["thrust"]), float(aim["turn"]), bool(aim["fire"] > 0.5), bool(mines["mine"] > 0.6)
