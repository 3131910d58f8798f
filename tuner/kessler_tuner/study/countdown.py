"""The time that is left of a stage, from the cases that it has played and those that it plans."""

import math
import time
from collections.abc import Callable

from kessler_tuner.study.folder.heartbeat import Progress

OVERRUN = 0.3  # Near or past the end of its plan, a stage is taken to have this share of its cases so far still to go.


class Countdown:
    def __init__(self, show: Callable[[Progress], object] = lambda _: None, case_seconds: float = math.nan) -> None:
        """`case_seconds` is the search's pace, which serves until a stage has its own."""
        self.show, self.case_seconds = show, case_seconds
        self.stage, self.planned, self.played, self.began = "", math.nan, 0, 0.0

    def begin(self, stage: str, cases: float = math.nan) -> None:
        """Each agent's cases count. Without a plan, no time is given."""
        self.stage, self.planned, self.played, self.began = stage, cases, 0, time.monotonic()
        self.show(Progress(stage, seconds_left=cases * self.case_seconds))

    def count(self, cases: int) -> None:
        self.played += cases
        pace = (time.monotonic() - self.began) / self.played
        left = max(self.planned - self.played, OVERRUN * self.played)  # NaN stays so, for it comes first.
        self.show(Progress(self.stage, seconds_left=left * pace))
