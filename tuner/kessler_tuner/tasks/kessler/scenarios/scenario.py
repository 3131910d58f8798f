"""One game's starting position and settings."""

import hashlib
import random
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from kessler_tuner.tasks.kessler.sim.start import Start, build_start


@dataclass(frozen=True)
class Scenario:
    arguments: dict[str, Any]
    """Checked keyword arguments of kesslergame's Scenario, always with name, map_size, ship_states, seed and a finite
    time_limit, and with either num_asteroids or asteroid_states. Never changed once the scenario is made."""
    source: str  # The SET that gives this one game: "field:123", or "games.json:4" for a file's fourth.
    family: str  # What results are grouped by: a built-in family, or a file's name.
    frequency: float = 30.0  # Frames a second.
    random_splits: bool = False

    @property
    def name(self) -> str:
        return str(self.arguments["name"])

    @property
    def ships(self) -> int:
        return len(self.arguments["ship_states"])

    @cached_property
    def start(self) -> Start:
        """The first frame as the simulator takes it, with random asteroids drawn as kesslergame draws them."""
        return build_start(self.arguments, self.frequency, random.Random(self.arguments["seed"]))

    @property
    def possible_hits(self) -> int:
        return int(self.start.opening["possible_hits"][0])

    @property
    def identity(self) -> int:
        """A number that scenarios share if they are the same game, whatever their names or the seeds they ignore."""
        luck = str(self.arguments["seed"]) if self.random_splits else ""
        layout = repr([table.tolist() for table in self.start])  # A record's bytes have padding, which may be anything.
        return int.from_bytes(hashlib.sha256((layout + luck).encode()).digest()[:7], "big")

    def lasting(self, seconds: float) -> "Scenario":
        return replace(self, arguments={**self.arguments, "time_limit": seconds})
