"""Three sets of cases that never mix: the search's, the validation's and the test's."""

import random
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

import numpy as np

Purpose = Literal["search", "validation", "test"]
PURPOSES: tuple[Purpose, ...] = ("search", "validation", "test")
FIRST_SEED = 10**9  # `evaluate` draws its games from the seeds below this, so a study has seen none of them.
HELD_OUT = 0.2  # Of a fixed set, for validation, and as much again for the test.
ENOUGH_TO_TELL = 8  # Held-out cases.


class Draw(NamedTuple):
    """Which cases to use. Each purpose has many streams of them, and a draw is a stretch of one stream."""

    purpose: Purpose
    stream: int
    stop: int
    start: int = 0

    def random(self, *context: object) -> random.Random:
        return random.Random(repr((self.purpose, self.stream, *context)))

    def seeds(self, *context: object) -> list[int]:
        """Seeds for different purposes leave different remainders on division by three, so the sets never meet."""
        numbers, remainder = self.random(*context), PURPOSES.index(self.purpose)
        return [FIRST_SEED + 3 * numbers.randrange(FIRST_SEED // 3) + remainder for _ in range(self.stop)][self.start :]


class Split:
    """A fixed set of cases, shared out among the purposes.

    Cases with equal keys are copies, and form a group that stays on one side: a copy of what the search saw is not held
    out. With fewer than three groups, every purpose gets them all.
    """

    def __init__(self, keys: Sequence[Hashable], seed: int) -> None:
        members: dict[Hashable, list[int]] = {}
        for index, key in enumerate(keys):
            members.setdefault(key, []).append(index)
        self.seed, self.group_count = seed, len(members)
        self.groups = [members[key][0] for key in keys]  # For each case, the first of its copies.
        shuffled = random.Random(seed).sample(list(members.values()), len(members))
        self.holds_out = len(shuffled) >= len(PURPOSES)
        self.held = max(1, round(len(shuffled) * HELD_OUT))
        shares = dict.fromkeys(PURPOSES, shuffled)
        if self.holds_out:
            shares["test"] = sorted(shuffled[: self.held])
            shares["validation"] = shuffled[self.held : 2 * self.held]
            shares["search"] = shuffled[2 * self.held :]
        self.shares = {purpose: [index for group in share for index in group] for purpose, share in shares.items()}

    def indices(self, draw: Draw) -> list[int]:
        """The test always has all of its cases."""
        share = self.shares[draw.purpose]
        if draw.purpose == "test":
            return share
        numbers = np.random.default_rng(draw.random(self.seed).getrandbits(64))
        return [share[place] for place in numbers.permutation(len(share))[draw.start : draw.stop]]

    def warnings(self, name: str, things: str) -> list[str]:
        count = self.group_count
        if count < len(self.groups):
            things = f"different {things}"
        if not self.holds_out:
            return [
                f"{name} has too few {things} ({count}) to hold any out, so the result may not carry over to others."
            ]
        if self.held < ENOUGH_TO_TELL:
            fix = f"Give {round(ENOUGH_TO_TELL / HELD_OUT)} or more."
            return [f"{name} leaves {self.held} of its {count} {things} for the test: too few to tell. {fix}"]
        return []
