"""progress.json, from which another process can tell what a study is doing, and that it is still alive."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import FiniteFloat

from kessler_agent.errors import InputError
from kessler_agent.files.documents import read_data, validate, write_if_free
from kessler_tuner.study.file_names import PROGRESS
from kessler_tuner.study.summary import Record

BEAT_SECONDS = 2.0
SILENT_SECONDS = 15.0  # Without a beat, after which a study is taken to have been killed.
OVERRUN = 0.1  # A stage that outlasts its estimate is taken to have this share of its time so far still to go.


class Progress(NamedTuple):
    stage: str
    done: int = 0
    total: int | None = None  # None where the length of a stage is not known.
    score: float = math.nan  # The mean of the latest generation.
    seconds_left: float = math.nan  # Of the stage.

    def left_after(self, seconds: float) -> float:
        return max(self.seconds_left - seconds, OVERRUN * seconds)  # NaN stays so, for it comes first.


class Beat(Record):
    """What progress.json holds."""

    stage: str
    done: int
    total: int | None
    seconds_left: FiniteFloat | None  # Of the stage.
    at: FiniteFloat  # Unix time.

    @property
    def is_recent(self) -> bool:
        return abs(time.time() - self.at) < SILENT_SECONDS


def read_beat(folder: Path) -> Beat | None:
    """None unless the study is running, or was killed."""
    try:
        return validate(Beat, read_data(folder / PROGRESS))
    except InputError:
        return None


class Heartbeat:
    """Call it with each step of progress, which it passes on. Use it in a `with` block."""

    def __init__(self, folder: Path, show: Callable[[Progress], object]) -> None:
        self.path, self.show = folder.resolve() / PROGRESS, show  # A user's code may change the working folder.
        self.latest = Progress("Starting"), time.monotonic()
        self.wake, self.ended = threading.Event(), False
        self.thread = threading.Thread(target=self.beat, daemon=True)

    def __enter__(self) -> "Heartbeat":
        self.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.ended = True
        self.wake.set()
        self.thread.join()
        with suppress(OSError):
            self.path.unlink()

    def __call__(self, now: Progress) -> None:
        before, self.latest = self.latest[0], (now, time.monotonic())
        if now.stage != before.stage:
            self.wake.set()
        self.show(now)

    def beat(self) -> None:
        while not self.ended:
            now, since = self.latest
            left = now.left_after(time.monotonic() - since)
            known = left if math.isfinite(left) else None
            beat = Beat(stage=now.stage, done=now.done, total=now.total, seconds_left=known, at=time.time())
            write_if_free(self.path, beat.model_dump_json())
            self.wake.wait(BEAT_SECONDS)
            self.wake.clear()
