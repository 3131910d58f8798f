"""A course controller on scikit-fuzzy. It leads the nearest asteroid, and rules choose the turn and the shot."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl

BULLET_SPEED = 800.0  # px/s


def build_rules():
    flight = ctrl.Antecedent(np.linspace(0, 1, 101), "flight")  # s that a bullet would take
    flight["short"] = fuzz.trimf(flight.universe, [0, 0, 0.2])
    flight["medium"] = fuzz.trimf(flight.universe, [0, 0.2, 0.6])
    flight["long"] = fuzz.smf(flight.universe, 0.2, 0.6)

    error = ctrl.Antecedent(np.linspace(-30, 30, 121), "error")  # ° from the heading to the intercept
    error["far_right"] = fuzz.zmf(error.universe, -24, -12)
    error["right"] = fuzz.trimf(error.universe, [-24, -12, -4])
    error["just_right"] = fuzz.trimf(error.universe, [-12, -4, 0])
    error["ahead"] = fuzz.trimf(error.universe, [-4, 0, 4])
    error["just_left"] = fuzz.trimf(error.universe, [0, 4, 12])
    error["left"] = fuzz.trimf(error.universe, [4, 12, 24])
    error["far_left"] = fuzz.smf(error.universe, 12, 24)

    turn = ctrl.Consequent(np.linspace(-180, 180, 361), "turn")  # °/s
    peaks = [-180, -180, -120, -60, 0, 60, 120, 180, 180]
    for index, name in enumerate(["hard_right", "right", "ease_right", "hold", "ease_left", "left", "hard_left"]):
        turn[name] = fuzz.trimf(turn.universe, peaks[index : index + 3])

    fire = ctrl.Consequent(np.linspace(-1, 1, 21), "fire")  # It shoots above zero.
    fire["no"] = fuzz.trimf(fire.universe, [-1, -1, 1])
    fire["yes"] = fuzz.trimf(fire.universe, [-1, 1, 1])

    table = {  # What to do when the flight is short, medium and long.
        "far_right": [("hard_right", "no"), ("hard_right", "no"), ("hard_right", "no")],
        "right": [("hard_right", "yes"), ("right", "no"), ("right", "no")],
        "just_right": [("ease_right", "yes"), ("ease_right", "yes"), ("ease_right", "no")],
        "ahead": [("hold", "yes"), ("hold", "yes"), ("hold", "yes")],
        "just_left": [("ease_left", "yes"), ("ease_left", "yes"), ("ease_left", "no")],
        "left": [("hard_left", "yes"), ("left", "no"), ("left", "no")],
        "far_left": [("hard_left", "no"), ("hard_left", "no"), ("hard_left", "no")],
    }
    return ctrl.ControlSystem(
        ctrl.Rule(error[side] & flight[time], (turn[steer], fire[shoot]))
        for side, row in table.items()
        for time, (steer, shoot) in zip(flight.terms, row, strict=True)
    )


class Course(KesslerController):
    name = "Course"

    def __init__(self):
        self.simulation = ctrl.ControlSystemSimulation(build_rules())

    def actions(self, ship_state, game_state):
        x, y = ship_state["position"]
        target = min(game_state["asteroids"], key=lambda asteroid: math.dist(asteroid["position"], (x, y)))
        flight = math.dist(target["position"], (x, y)) / BULLET_SPEED
        aim_x, aim_y = (p + v * flight for p, v in zip(target["position"], target["velocity"], strict=True))
        error = (math.degrees(math.atan2(aim_y - y, aim_x - x)) - ship_state["heading"] + 180) % 360 - 180

        self.simulation.inputs({"flight": flight, "error": error})
        self.simulation.compute()
        output = self.simulation.output
        return 0.0, float(output["turn"]), bool(output["fire"] > 0), False
