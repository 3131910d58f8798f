"""What is kept of a game: everything on the map in each frame, and each ship's decisions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.explanation import Verdict
from kessler_tuner.tasks.kessler.engines.deaths import Death
from kessler_tuner.tasks.kessler.replay.reasons import Clause
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MAX_FRAMES = 18_000  # Ten minutes at the usual rate. The rest of a longer game is played but not shown.
Row = Sequence[float]


class Tracks:
    """Objects that move in straight lines, each kept once as [first frame, end frame, x, y, vx, vy, size]."""

    def __init__(self, scenario: Scenario) -> None:
        self.width, self.height = scenario.arguments["map_size"]
        self.dt = 1.0 / scenario.frequency
        self.tracks: list[list[float]] = []
        self.present: list[int] = []  # The track of each object in the latest frame.
        self.expected: dict[tuple[float, ...], list[int]] = {}

    def see(self, frame: int, rows: Sequence[Row]) -> None:
        """The game gives its objects no names, so each is known by being where its track says it should be."""
        expected, self.expected, self.present = self.expected, {}, []
        for x, y, vx, vy, size in rows:
            known = expected.get(self.key(x, y, vx, vy, size))
            track = known.pop() if known else len(self.tracks)
            if track == len(self.tracks):
                self.tracks.append([frame, 0, round(x, 2), round(y, 2), round(vx, 4), round(vy, 4), size])
            self.tracks[track][1] = frame + 1
            self.present.append(track)
            self.expected.setdefault(self.key(x + vx * self.dt, y + vy * self.dt, vx, vy, size), []).append(track)

    def key(self, x: float, y: float, vx: float, vy: float, size: float) -> tuple[float, ...]:
        return int(x % self.width * 64.0), int(y % self.height * 64.0), vx, vy, size


class ShipFrame(NamedTuple):
    x: float
    y: float
    heading: float
    lives: int
    immune: int
    vx: float
    vy: float
    actions: Row = ()  # None are taken in the frame that shows the ending.


@dataclass
class Noted:
    """A decision."""

    frame: int
    clauses: list[Clause]
    working: list[Verdict]
    mode: int | None = None
    rams: bool = False
    # Of one that chooses a target: that, and what the page shows of the ranking.
    aim: dict[str, Any] = field(default_factory=dict)
    runner_up: list[Verdict] = field(default_factory=list)
    # A row for each asteroid that was ranked, the best first: its track, its place, and its working.
    ranking: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0), np.float32))


class Recording:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.asteroids, self.bullets = Tracks(scenario), Tracks(scenario)
        self.mines = Tracks(scenario)  # In place of a size, each has the frame in which it is due to go off.
        self.ships: list[list[ShipFrame | None]] = []  # By frame and ship.
        self.hits: list[list[int]] = []  # The same.
        self.decisions: list[list[Noted]] = [[] for _ in range(scenario.ships)]  # By ship.
        self.ranking_systems: list[str] = []  # Those of the first stage that ranked.
        self.mine_owners: list[int | None] = []  # By track.
        self.deaths: list[Death] = []
        self.score: Any = None  # kesslergame's, if the game came to its end.
        self.failed, self.failure = "", ""  # Otherwise, the controller that stopped it, and its error.

    def see(self, frame: int, game: Mapping[str, Any], hits: list[int]) -> None:
        frequency = self.scenario.frequency
        self.asteroids.see(frame, [row[:5] for row in game["asteroids"]])
        self.bullets.see(frame, [(*row[:4], 0) for row in game["bullets"]])
        dues = [(*row[:2], 0.0, 0.0, frame + math.ceil(row[4] * frequency - 1e-6)) for row in game["mines"]]
        self.mines.see(frame, dues)
        self.ships.append([None] * self.scenario.ships)
        self.hits.append(hits)

    def see_ship(self, ship: int, row: Row, lives: int) -> None:
        self.ships[-1][ship] = ShipFrame(row[0], row[1], row[5], lives, int(row[10]), row[2], row[3])

    def seconds(self, frames: float) -> str:
        return f"{frames / self.scenario.frequency:.2f} s"


def brief(values: Sequence[float], digits: int = 4) -> list[float | None]:
    """To some significant digits, in a form that JSON has."""
    return [(float(f"{value:.{digits}g}") or 0) if math.isfinite(value) else None for value in values]
