"""Where a study's scenarios come from: a family's endless seeds, or a file with some of its scenarios held out."""

import random
from dataclasses import replace
from typing import Any

from kessler_tuner.runtime.digests import digest
from kessler_tuner.study.cases import FIRST_SEED, Draw, Split
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, find_family, is_family, open_scenarios
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

JITTER = 4.0  # px, for a position.
SHIP_JITTER = 10.0  # Degrees, for a ship's heading. Asteroids keep theirs, so that walls and corridors hold together.


class Pool:
    def __init__(self, spec: ScenarioSpec, seed: int, copies: bool) -> None:
        self.name = name = spec if isinstance(spec, str) else "the given list"
        self.seed, self.copies = seed, copies
        self.family = find_family(spec)
        self.fixed = [] if self.family else open_scenarios(spec, seed)
        self.groups = {each.source: each.identity for each in self.fixed}
        self.split = Split(list(self.groups.values()), seed)
        self.held_out = not self.fixed or self.split.holds_out
        self.warnings = self.split.warnings(name, "scenarios") if self.fixed else []
        self.digest = digest(repr([(each.arguments, each.frequency, each.random_splits) for each in self.fixed]))
        if self.family and not is_family(name):
            self.digest = digest(repr(self.family(0).arguments))

    def group(self, scenario: Scenario) -> int:
        """Copies of one of a file's scenarios are one piece of evidence, however many are played."""
        return self.groups[scenario.source] if self.fixed else scenario.identity

    def scenarios(self, draw: Draw, part: str) -> list[Scenario]:
        if self.family:
            return list(map(self.family, draw.seeds(self.seed, part)))
        share = [self.fixed[index] for index in self.split.shares[draw.purpose]]
        if draw.purpose == "test":
            return share
        draw.random(self.seed, part).shuffle(share)
        if not self.copies:
            return share[draw.start : draw.stop]
        seeds = enumerate(draw.seeds(self.seed, part), draw.start)
        return [varied(share[index % len(share)], random.Random(seed)) for index, seed in seeds]


def varied(scenario: Scenario, rng: random.Random) -> Scenario:
    """A copy that is mirrored at random, slightly disturbed, and draws afresh whatever the scenario leaves open."""
    width, height = scenario.arguments["map_size"]
    flip_x, flip_y = rng.random() < 0.5, rng.random() < 0.5

    def moved(state: dict[str, Any], turn: float) -> dict[str, Any]:
        changed = dict(state)
        if "position" in state:
            x, y = (value + rng.uniform(-JITTER, JITTER) for value in state["position"])
            changed["position"] = (width - x if flip_x else x), (height - y if flip_y else y)
        if "angle" in state:
            angle = state["angle"] + rng.uniform(-turn, turn)
            angle = 180.0 - angle if flip_x else angle
            changed["angle"] = (-angle if flip_y else angle) % 360.0
        return changed

    arguments = {**scenario.arguments, "seed": rng.randrange(FIRST_SEED)}
    arguments["ship_states"] = [moved({"angle": 90.0, **ship}, SHIP_JITTER) for ship in arguments["ship_states"]]
    if "asteroid_states" in arguments:
        arguments["asteroid_states"] = [moved(asteroid, 0.0) for asteroid in arguments["asteroid_states"]]
    return replace(scenario, arguments=arguments)
