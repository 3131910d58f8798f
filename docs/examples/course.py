"""The course controller, ready to be tuned: its rules come from course.toml, and `lead` is a named parameter."""

import math

from kesslergame import KesslerController

BULLET_SPEED = 800.0  # px/s


class Course(KesslerController):
    name = "Course"
    rule_base = "course.toml"
    tunable = {"lead": (0.0, 2.0)}  # noqa: RUF012
    lead = 1.0  # The share of the bullet's flight by which to lead the target.

    def actions(self, ship_state, game_state):
        ship = ship_state["position"]
        target = min(game_state["asteroids"], key=lambda asteroid: math.dist(asteroid["position"], ship))
        flight = math.dist(target["position"], ship) / BULLET_SPEED
        dx, dy = (target["position"][i] + target["velocity"][i] * flight * self.lead - ship[i] for i in (0, 1))
        error = (math.degrees(math.atan2(dy, dx)) - ship_state["heading"] + 180) % 360 - 180

        output = self.rule_base(flight=flight, error=error)
        return 0.0, output["turn"], output["fire"] > 0, False
