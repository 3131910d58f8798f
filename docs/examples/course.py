"""The course controller, ready to be tuned: its rules come from course.toml, and it has one named parameter."""

import math

from kesslergame import KesslerController

BULLET_SPEED = 800.0  # px/s


class Course(KesslerController):
    name = "Course"
    rule_base = "course.toml"
    tunable = {"turn_cost": (0.0, 10.0)}  # noqa: RUF012
    turn_cost = 0.0  # px that a degree of turning counts for in choosing a target. At 0 the nearest is chosen.

    def actions(self, ship_state, game_state):
        aims = [aim(ship_state, asteroid) for asteroid in game_state["asteroids"]]
        distance, error = min(aims, key=lambda each: each[0] + self.turn_cost * abs(each[1]))
        output = self.rule_base(flight=distance / BULLET_SPEED, error=error)
        return 0.0, output["turn"], output["fire"] > 0, False


def aim(ship, asteroid):
    """The asteroid's distance, and the turn to where it will be when a bullet has flown that far."""
    (x, y), (vx, vy) = asteroid["position"], asteroid["velocity"]
    dx, dy = x - ship["position"][0], y - ship["position"][1]
    distance = math.hypot(dx, dy)
    bearing = math.degrees(math.atan2(dy + vy * distance / BULLET_SPEED, dx + vx * distance / BULLET_SPEED))
    return distance, (bearing - ship["heading"] + 180) % 360 - 180
