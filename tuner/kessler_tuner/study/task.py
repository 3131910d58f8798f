"""What a study optimises: anything that can give agents figures on three separate sets of cases."""

import hashlib
import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from kessler_agent.agent import Agent
from kessler_tuner.study.folder.summary import Results
from kessler_tuner.study.samples import Sample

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


def hold_out(count: int, seed: int) -> dict[Purpose, list[int]]:
    """Share out the indices of a fixed set. With fewer than three, every purpose gets them all."""
    indices = random.Random(seed).sample(range(count), count)
    if count < len(PURPOSES):
        return dict.fromkeys(PURPOSES, indices)
    held = max(1, round(count * HELD_OUT))
    return {"test": sorted(indices[:held]), "validation": indices[held : 2 * held], "search": indices[2 * held :]}


def hold_out_alike(keys: Sequence[Hashable], seed: int) -> dict[Purpose, list[int]]:
    """The same, but those with equal keys stay together: a copy of what the search saw is not held out."""
    groups: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    members = list(groups.values())
    return {use: [x for group in share for x in members[group]] for use, share in hold_out(len(members), seed).items()}


def too_few(name: str, count: int, things: str) -> list[str]:
    held = len(hold_out(count, 0)["test"])
    if count < len(PURPOSES):
        return [f"{name} has too few {things} ({count}) to hold any out, so the result may not carry over to others."]
    if held < ENOUGH_TO_TELL:
        wanted = round(ENOUGH_TO_TELL / HELD_OUT)
        return [f"{name} leaves {held} of its {count} {things} for the test: too few to tell. Give {wanted} or more."]
    return []


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


def with_plain_ends(data: bytes) -> bytes:
    """Git on Windows may have changed the line ends."""
    return data.replace(b"\r\n", b"\n")


class Firing(NamedTuple):
    rates: dict[str, list[float]]  # For each system's rules, the share of its evaluations in which each fired.
    watched: str  # Such as "260 games".


class Problem(ABC):
    cases: int  # For one trial.
    objectives: dict[str, dict[str, float]]  # Each part's weights.
    measures: list[str]  # What is recorded of each trial, besides its score.
    inputs: dict[str, str]  # A digest of everything read from outside the study file.
    warnings: list[str]
    kind: str  # What `measure` uses, in words, such as "games in the simulator".
    engine: str | None = None
    graded: Collection[str] = ()  # The inputs that are seen to take values other than whole numbers.
    slow = False  # Whether a case takes a good part of a second, so that the closing stages must be sparing.
    endless = True  # Whether each stream has cases of its own. A file or a table gives the same ones again.
    held_out = True  # Whether the test's cases are ones that the search never saw.

    def __init__(self) -> None:
        self.data: list[Path] = []  # The files that a cost was seen to read.
        self.tracebacks: list[str] = []  # Of whatever has failed since the list was last emptied.

    @abstractmethod
    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        """Every agent on the same cases, or None if the stream has run out."""

    @abstractmethod
    def test(self, agents: Sequence[Agent], cases: int) -> Sample:
        """Every agent on the test cases."""

    @abstractmethod
    def results(self, agents: Sequence[Agent], sample: Sample) -> Results:
        """The last agent of a test, against the first."""

    @abstractmethod
    def labels(self, sample: Sample) -> list[dict[str, object]]:
        """What tells each case from the others in a table."""

    def sample(self, agents: Sequence[Agent], draw: Draw) -> Sample:
        """For a draw from the start of a stream, which always has cases."""
        sample = self.measure(agents, draw)
        assert sample is not None
        return sample

    def rows(self, sample: Sample, agents: Mapping[str, int]) -> list[dict[str, object]]:
        """A table with a row for each named agent and each case."""
        labels = self.labels(sample)
        return [
            {"agent": name, **label, **{measure: float(table[row, case]) for measure, table in sample.figures.items()}}
            for name, row in agents.items()
            for case, label in enumerate(labels)
        ]

    def firing(self, agent: Agent, cases: int) -> Firing | None:
        """How often the rules fire, if that can be observed. `cases` is the size of the test."""
        return None

    def first_inputs(self, line_end: bytes | None) -> dict[str, str]:
        """`inputs` as the first release found them, if Python files had these line ends then."""
        return self.inputs

    def test_seconds(self, agent: Agent) -> float | None:
        """How long a test case takes for one agent, by trying some. None if it is as quick as any other case."""
        return None

    def timed(self, agents: Sequence[Agent], draw: Draw) -> Sample:
        """With the time that each takes to decide a frame. Only games have frames."""
        raise NotImplementedError

    def prepare(self) -> None:  # noqa: B027  # Only games need compiling.
        pass

    def add_rival(self, agent: Agent) -> None:  # noqa: B027  # Only games have rivals.
        pass
