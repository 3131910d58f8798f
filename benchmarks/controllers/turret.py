"""Two systems and no genes: a gunner like a course's sample, with thrust and mines added afterwards."""

import math

import numpy as np
import skfuzzy as fuzz
from kesslergame import KesslerController
from skfuzzy import control as ctrl


class TurretController(KesslerController):
    def __init__(self):
        self.eval_frames = 0

        bullet_time = ctrl.Antecedent(np.arange(0, 1.0, 0.002), "bullet_time")
        aim_error = ctrl.Antecedent(np.arange(-math.pi, math.pi, 0.1), "aim_error")
        ship_turn = ctrl.Consequent(np.arange(-180, 180, 1), "ship_turn")
        ship_fire = ctrl.Consequent(np.arange(-1, 1, 0.1), "ship_fire")

        bullet_time["S"] = fuzz.trimf(bullet_time.universe, [0, 0, 0.1])
        bullet_time["M"] = fuzz.trimf(bullet_time.universe, [0, 0.1, 0.3])
        bullet_time["L"] = fuzz.smf(bullet_time.universe, 0.1, 0.3)

        aim_error["NL"] = fuzz.zmf(aim_error.universe, -math.pi / 3, -math.pi / 6)
        aim_error["NS"] = fuzz.trimf(aim_error.universe, [-math.pi / 3, -math.pi / 6, 0])
        aim_error["Z"] = fuzz.trimf(aim_error.universe, [-math.pi / 6, 0, math.pi / 6])
        aim_error["PS"] = fuzz.trimf(aim_error.universe, [0, math.pi / 6, math.pi / 3])
        aim_error["PL"] = fuzz.smf(aim_error.universe, math.pi / 6, math.pi / 3)

        ship_turn["NL"] = fuzz.trimf(ship_turn.universe, [-180, -180, -90])
        ship_turn["NS"] = fuzz.trimf(ship_turn.universe, [-180, -90, 0])
        ship_turn["Z"] = fuzz.trimf(ship_turn.universe, [-90, 0, 90])
        ship_turn["PS"] = fuzz.trimf(ship_turn.universe, [0, 90, 180])
        ship_turn["PL"] = fuzz.trimf(ship_turn.universe, [90, 180, 180])

        ship_fire["N"] = fuzz.trimf(ship_fire.universe, [-1, -1, 0.0])
        ship_fire["Y"] = fuzz.trimf(ship_fire.universe, [0.0, 1, 1])

        self.targeting = ctrl.ControlSystem()
        for time in ("S", "M", "L"):
            for side in ("NL", "NS", "Z", "PS", "PL"):
                shoot = "N" if side in ("NL", "PL") and time != "S" else "Y"
                self.targeting.addrule(ctrl.Rule(bullet_time[time] & aim_error[side], (ship_turn[side], ship_fire[shoot])))

        distance = ctrl.Antecedent(np.arange(0, 801, 5), "distance")
        thrust = ctrl.Consequent(np.arange(-480, 481, 5), "thrust")
        mine = ctrl.Consequent(np.arange(-1, 1.01, 0.05), "mine")
        distance["danger"] = fuzz.trimf(distance.universe, [0, 0, 100])
        distance["close"] = fuzz.trimf(distance.universe, [50, 150, 250])
        distance["far"] = fuzz.trapmf(distance.universe, [200, 400, 800, 800])
        thrust["back"] = fuzz.trimf(thrust.universe, [-480, -240, 0])
        thrust["stop"] = fuzz.trimf(thrust.universe, [-100, 0, 100])
        thrust["forward"] = fuzz.trimf(thrust.universe, [0, 120, 240])
        mine["N"] = fuzz.trimf(mine.universe, [-1, -1, 0])
        mine["Y"] = fuzz.trimf(mine.universe, [0, 1, 1])
        self.moving = ctrl.ControlSystem([
            ctrl.Rule(distance["danger"], (thrust["back"], mine["Y"])),
            ctrl.Rule(distance["close"], (thrust["stop"], mine["N"])),
            ctrl.Rule(distance["far"], (thrust["forward"], mine["N"])),
        ])

    def actions(self, ship_state, game_state):
        ship_x, ship_y = ship_state["position"]
        closest = None
        for a in game_state["asteroids"]:
            dist = math.sqrt((ship_x - a["position"][0]) ** 2 + (ship_y - a["position"][1]) ** 2)
            if closest is None or dist < closest["dist"]:
                closest = dict(aster=a, dist=dist)

        # When a bullet meets it: the positive root of a quadratic.
        dx, dy = closest["aster"]["position"][0] - ship_x, closest["aster"]["position"][1] - ship_y
        vx, vy = closest["aster"]["velocity"]
        a, b, c = vx**2 + vy**2 - 800**2, 2 * (dx * vx + dy * vy), dx**2 + dy**2
        bullet_t = (-b - math.sqrt(max(b * b - 4 * a * c, 0))) / (2 * a)
        theta = math.atan2(dy + vy * bullet_t, dx + vx * bullet_t) - math.radians(ship_state["heading"])
        theta = (theta + math.pi) % (2 * math.pi) - math.pi

        shooting = ctrl.ControlSystemSimulation(self.targeting, flush_after_run=1)
        shooting.input["bullet_time"] = bullet_t
        shooting.input["aim_error"] = theta
        shooting.compute()
        moving = ctrl.ControlSystemSimulation(self.moving, flush_after_run=1)
        moving.input["distance"] = closest["dist"]
        moving.compute()

        self.eval_frames += 1
        fire, drop_mine = bool(shooting.output["ship_fire"] >= 0), bool(moving.output["mine"] > 0.3)
        return float(moving.output["thrust"]), float(shooting.output["ship_turn"]), fire, drop_mine

    @property
    def name(self):
        return "Turret"
