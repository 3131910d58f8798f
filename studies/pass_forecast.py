"""Simulated pass scenes, for the forecaster of WrightEagle's RoboCup 2D paper. Lengths are in metres, times in cycles.

The passer stands at the origin. It may pass to any of the candidate points around the receiver, whom our player marks.
"""

import cmath
import math
import random
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from kessler_tuner import RuleBase

KICK_SPEED = 2.7
BALL_DECAY = 0.94  # The share of its speed that the ball keeps in each cycle.
RUN_SPEED = 1.0
REACH = 1.1  # How near the ball a player must be to take it.
ARRIVED = 2.5  # How near its point the ball must be for the pass to count.
KICK_ERROR = 0.04  # The standard deviation of a kick's direction in radians, and of its speed as a share.
LONGEST_PASS = 60  # cycles


class Scene(NamedTuple):
    """Places are complex numbers, x + iy."""

    receiver: complex
    marker: complex

    @property
    def candidates(self) -> list[complex]:
        around = [cmath.rect(radius, turn * math.pi / 4) for radius in (3.0, 6.0, 9.0) for turn in range(8)]
        return [self.receiver + offset for offset in (0.0, *around)]


def inputs(scene: Scene) -> dict[str, list[float]]:
    """For each candidate, the cycles that the ball needs to it, less the receiver's and less the marker's."""
    dc1, dc2 = [], []
    for point in scene.candidates:
        c1 = math.log(1.0 - abs(point) * (1.0 - BALL_DECAY) / KICK_SPEED, BALL_DECAY)
        c2, c3 = (max(0.0, abs(point - player) - REACH) / RUN_SPEED for player in scene)
        dc1.append(c1 - c2)
        dc2.append(c1 - c3)
    return {"dc1": dc1, "dc2": dc2}


def possibilities(rules: RuleBase, scene: Scene) -> list[float]:
    return rules.evaluate(inputs(scene))["p"].output


def forecast(rules: RuleBase, scene: Scene) -> complex:
    """Where the pass will go: to the candidate at which it is likeliest to succeed."""
    chances = possibilities(rules, scene)
    return scene.candidates[chances.index(max(chances))]


def succeeds(scene: Scene, point: complex, dice: random.Random) -> bool:
    """Play the pass out. Unlike the rules' inputs, this knows of bad kicks, late starts and cutting the ball off."""
    velocity = cmath.rect(KICK_SPEED * dice.gauss(1.0, KICK_ERROR), dice.gauss(cmath.phase(point), KICK_ERROR))
    ball, receiver_delay, marker_delay = 0j, dice.uniform(0.0, 2.0), dice.uniform(2.0, 6.0)
    for cycle in range(1, LONGEST_PASS):
        ball, velocity = ball + velocity, velocity * BALL_DECAY
        if abs(ball - scene.marker) <= REACH + RUN_SPEED * max(0.0, cycle - marker_delay):
            return False
        if abs(ball - point) <= ARRIVED and abs(ball - scene.receiver) <= REACH + RUN_SPEED * (cycle - receiver_delay):
            return True
    return False


@lru_cache(maxsize=4096)
def simulate(seed: int) -> tuple[Scene, list[bool]]:
    """A scene, and how a pass to each of its candidates turned out."""
    dice = random.Random(seed)
    receiver = complex(dice.uniform(10.0, 25.0))
    scene = Scene(receiver, receiver + cmath.rect(dice.uniform(2.0, 12.0), dice.uniform(-math.pi, math.pi)))
    return scene, [succeeds(scene, point, dice) for point in scene.candidates]


def record(seeds: Iterable[int]) -> list[dict[str, object]]:
    """A table to learn rules from, with a row for each pass of each scene."""
    return [
        {"dc1": dc1, "dc2": dc2, "succeeds": "yes" if outcome else "no"}
        for scene, outcomes in map(simulate, seeds)
        for dc1, dc2, outcome in zip(*inputs(scene).values(), outcomes, strict=True)
    ]


def cost(rules: RuleBase, seed: int) -> float:
    """The Brier score in percent: 0 for certain and right forecasts, and 25 for always saying one half."""
    scene, outcomes = simulate(seed)
    errors = [(p - outcome) ** 2 for p, outcome in zip(possibilities(rules, scene), outcomes, strict=True)]
    return 100.0 * sum(errors) / len(errors)
