"""Following a study's journal from outside, while it grows, is repaired or is replaced."""

import json
import math
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from kessler_tuner.study.folder.journal import DAMAGE, Log, MemoryBackend, study_of


class Stamp(NamedTuple):
    """What changes when a file does."""

    size: int
    modified: int


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns)


class JournalReader:
    """A long journal takes seconds to read, so it may be read a little at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp: Stamp | None = None
        self.readings = 0  # How often it has been begun.
        self.first_began = ""  # The time of trial 0, which tells one run of a study from another.
        self.replaced_at: float | None = None
        self.begin()

    def begin(self) -> None:
        self.readings += 1
        self.places: list[int] = []  # Where each trial's line starts.
        self.lines, self.end, self.last_line = 0, 0, b""
        self.caught_up, self.broken = False, False

    def catch_up(self, deadline: float = math.inf) -> None:
        before, self.stamp = self.stamp, stamp_of(self.path)
        if self.stamp == before and self.caught_up:
            return
        try:
            with self.path.open("rb") as file:
                if self.lines and self.stamp != before and not self.has_only_grown(file, before):
                    self.begin()
                self.caught_up = self.read(file, deadline)
        except OSError:
            if self.lines:
                self.begin()
            self.caught_up, self.stamp = True, None

    def has_only_grown(self, file: BinaryIO, before: Stamp | None) -> bool:
        file.seek(self.end - len(self.last_line))
        return bool(before and self.stamp and self.stamp.size > before.size) and file.readline() == self.last_line

    def read(self, file: BinaryIO, deadline: float) -> bool:
        """Whether it got as far as it can."""
        file.seek(self.end)
        self.broken = False
        for line in file:
            if not line.endswith(b"\n"):  # It is still being written, or a crash tore it.
                break
            try:
                self.take(json.loads(line))
            except DAMAGE:
                self.broken = bool(file.readline())  # A crash spoils only the last line.
                break
            self.lines, self.end, self.last_line = self.lines + 1, self.end + len(line), line
            if self.places and time.monotonic() > deadline:
                return False
        return True

    def take(self, entry: Log) -> None:
        """Optuna would take far longer to build each trial, so only its number is checked."""
        if not self.lines:
            study_of(MemoryBackend([entry]))
        if "number" not in (own := entry.get("system_attrs", {})):
            return
        if own["number"] != len(self.places):
            raise ValueError("The trial is out of its turn.")
        if not self.places:
            if self.first_began not in ("", entry["datetime_start"]):
                self.replaced_at = time.time()
            self.first_began = entry["datetime_start"]
        self.places.append(self.end)

    def lines_of(self, trials: Iterable[int]) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for number in trials:
                file.seek(self.places[number])
                yield file.readline()
