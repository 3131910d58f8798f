"""The paper's agent with its Mamdani core in scikit-fuzzy: the same terms, rules and Algorithm 1 as `paper-mamdani`."""

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl

from kessler_tuner import show

AGENT = show("paper-mamdani").agent
STEPS = {"distance": 10.0, "size": 0.5, "orientation": 1.0, "favorability": 0.1}  # Every corner is on its grid.


def build_core():
    system, variables = AGENT.system(), {}
    for name, source in [*((each.name, each) for each in system.inputs), (system.name, system.output)]:
        universe = np.linspace(source.low, source.high, round((source.high - source.low) / STEPS[name]) + 1)
        variables[name] = (ctrl.Consequent if source is system.output else ctrl.Antecedent)(universe, name)
        for term, corners in source.terms.items():
            variables[name][term] = (fuzz.trimf if len(corners) == 3 else fuzz.trapmf)(universe, corners)
    return ctrl.ControlSystem(
        ctrl.Rule(variables[rule.antecedent.variable][rule.antecedent.term], variables[system.name][rule.consequent])
        for rule in system.rules
    )


class ScikitPaper(KesslerController):
    name = "paper on scikit-fuzzy"

    def __init__(self):
        self.core = build_core()

    def favorability(self, **inputs):
        """All the asteroids in one call, which is scikit-fuzzy's fastest way."""
        simulation = ctrl.ControlSystemSimulation(self.core, cache=False)
        simulation.inputs(inputs)
        simulation.compute()
        return simulation.output["favorability"]

    def actions(self, ship_state, game_state):
        zones, constants = AGENT.zones, AGENT.constants
        x, y, _, _, size = np.array(game_state.compact["asteroids"]).T[:5]
        dx, dy = x - ship_state.x, y - ship_state.y
        distance, angle = np.hypot(dx, dy), (np.degrees(np.arctan2(dy, dx)) - ship_state.heading + 180) % 360 - 180
        threatened = distance.min() <= zones["threat"]
        ranks = -distance if threatened else self.favorability(distance=distance, size=size, orientation=np.abs(angle))
        turn = angle[np.argmax(ranks)]
        if abs(turn) <= constants["facing"]:
            searching = distance.min() > zones["targeting"]
            return constants["chase_thrust"] * searching, 0.0, not searching, False
        if threatened:
            return constants["flee_thrust"] * (-1 if abs(turn) < 90 else 1), 0.0, False, False
        return 0.0, np.clip(turn / game_state.delta_time, -180, 180), False, False
