"""Four systems of Gaussian terms, whose centres and widths are genes in a dict. It chases its target."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl


class Hunter(KesslerController):
    name = "Hunter"

    def __init__(self):
        self.genes = {
            "bearing": [10.0, 30.0, 15.0],
            "turn": [25.0, 140.0, 30.0],
            "range": [80.0, 200.0, 400.0, 70.0],
            "thrust": [-200.0, 150.0, 60.0],
            "shot": [8.0, 30.0, 12.0],
            "mine": [40.0, 150.0, 40.0],
        }
        genes = self.genes

        bearing = ctrl.Antecedent(np.linspace(-45, 45, 181), "bearing")
        bearing["centre"] = fuzz.gaussmf(bearing.universe, 0, genes["bearing"][0])
        bearing["left"] = fuzz.gaussmf(bearing.universe, genes["bearing"][1], genes["bearing"][2])
        bearing["right"] = fuzz.gaussmf(bearing.universe, -genes["bearing"][1], genes["bearing"][2])
        turn = ctrl.Consequent(np.linspace(-180, 180, 121), "turn")
        turn["centre"] = fuzz.gaussmf(turn.universe, 0, genes["turn"][0])
        turn["left"] = fuzz.gaussmf(turn.universe, genes["turn"][1], genes["turn"][2])
        turn["right"] = fuzz.gaussmf(turn.universe, -genes["turn"][1], genes["turn"][2])
        self.steering = ctrl.ControlSystem([ctrl.Rule(bearing[x], turn[x]) for x in ("left", "centre", "right")])

        distance = ctrl.Antecedent(np.linspace(0, 500, 101), "distance")
        for label, centre in zip(("near", "good", "far"), genes["range"]):
            distance[label] = fuzz.gaussmf(distance.universe, centre, genes["range"][3])
        thrust = ctrl.Consequent(np.linspace(-400, 400, 101), "thrust")
        thrust["back"] = fuzz.gaussmf(thrust.universe, genes["thrust"][0], genes["thrust"][2])
        thrust["hold"] = fuzz.gaussmf(thrust.universe, 0, genes["thrust"][2])
        thrust["chase"] = fuzz.gaussmf(thrust.universe, genes["thrust"][1], genes["thrust"][2])
        self.chasing = ctrl.ControlSystem([
            ctrl.Rule(distance["near"], thrust["back"]),
            ctrl.Rule(distance["good"], thrust["hold"]),
            ctrl.Rule(distance["far"], thrust["chase"]),
        ])

        offset = ctrl.Antecedent(np.linspace(0, 45, 91), "offset")
        offset["on"] = fuzz.gaussmf(offset.universe, 0, genes["shot"][0])
        offset["off"] = fuzz.gaussmf(offset.universe, genes["shot"][1], genes["shot"][2])
        fire = ctrl.Consequent(np.linspace(-1, 1, 41), "fire")
        fire.automf(names=["no", "yes"])
        self.shooting = ctrl.ControlSystem([ctrl.Rule(offset["on"], fire["yes"]), ctrl.Rule(offset["off"], fire["no"])])

        room = ctrl.Antecedent(np.linspace(0, 200, 101), "room")
        room["none"] = fuzz.gaussmf(room.universe, 0, genes["mine"][0])
        room["plenty"] = fuzz.gaussmf(room.universe, genes["mine"][1], genes["mine"][2])
        mine = ctrl.Consequent(np.linspace(-1, 1, 41), "mine")
        mine.automf(names=["no", "yes"])
        self.mining = ctrl.ControlSystem([ctrl.Rule(room["none"], mine["yes"]), ctrl.Rule(room["plenty"], mine["no"])])

    def actions(self, ship_state, game_state):
        position = np.array(ship_state["position"])
        offsets = np.array([a["position"] for a in game_state["asteroids"]]) - position
        distances = np.linalg.norm(offsets, axis=1)
        index = int(np.argmin(distances))
        aim = offsets[index] + np.array(game_state["asteroids"][index]["velocity"]) * distances[index] / 800
        bearing = (math.degrees(math.atan2(aim[1], aim[0])) - ship_state["heading"] + 180) % 360 - 180

        outputs = {}
        for system, name, value in [
            (self.steering, "bearing", bearing),
            (self.chasing, "distance", distances[index]),
            (self.shooting, "offset", abs(bearing)),
            (self.mining, "room", distances[index]),
        ]:
            simulation = ctrl.ControlSystemSimulation(system, flush_after_run=1)
            simulation.input[name] = value
            simulation.compute()
            outputs.update(simulation.output)
        return float(outputs["thrust"]), float(outputs["turn"]), bool(outputs["fire"] > 0), bool(outputs["mine"] > 0.2)
