"""What one study's folder holds at this moment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from kessler_agent.errors import InputError
from kessler_tuner.report.commands import resolved_in
from kessler_tuner.report.dashboard.journals import JournalReader, stamp_of
from kessler_tuner.study.file_names import BEST, JOURNAL, LEADER, LEDGER, RESOLVED, START, SUMMARY
from kessler_tuner.study.folder.contents import StudyResult, edited_files, read_folder, read_summary
from kessler_tuner.study.folder.heartbeat import Beat, read_beat
from kessler_tuner.study.summary import Outcome, Replay, Summary

State = Literal["running", "finished", "stopped", "unreadable", "incomplete"]  # Only repeats are ever incomplete.

Replayer = Callable[[StudyResult, Replay], Callable[[], bytes] | None]
"""Gives what makes a replay's page; or None, if that would run the study's own code."""


class Saved:
    """The files that a study writes now and then, as far as they can be read."""

    FILES = (SUMMARY, START, BEST, LEADER, RESOLVED, LEDGER)

    def __init__(self, folder: Path, replayer: Replayer) -> None:
        self.replayer = replayer
        self.summary: Summary | None = None
        self.result: StudyResult | None = None
        self.fault: InputError | None = None
        self.edited: list[str] = []  # The winner's files that are not as they were tested.
        self.resolved = resolved_in(folder)
        try:
            self.summary = read_summary(folder)
            self.edited = edited_files(folder, self.summary)
            self.result = read_folder(folder)
        except InputError as error:
            self.fault = error

    @cached_property
    def replay_makers(self) -> list[Callable[[], bytes] | None]:
        """For the replays of all its panels, in order."""
        if not (self.result and (outcome := self.result.summary.outcome)):
            return []
        return [self.replayer(self.result, each) for panel in outcome.test.panels for each in panel.replays]


@dataclass(frozen=True)
class Status:
    number: int  # In addresses, both ours and Optuna's.
    folder: Path
    saved: Saved
    journal: JournalReader
    beat: Beat | None  # The study's last sign of life, unless it ended in good order.

    @property
    def summary(self) -> Summary | None:
        return self.saved.summary

    @property
    def result(self) -> StudyResult | None:
        return self.saved.result

    @property
    def outcome(self) -> Outcome | None:
        """While a finished study is given more trials, it is the earlier one."""
        return self.summary.outcome if self.summary else None

    @property
    def trial_count(self) -> int:
        return max(len(self.journal.places), self.summary.trials if self.summary else 0)

    @property
    def planned(self) -> int:
        asked = self.saved.resolved.study.get("trials") if self.saved.resolved else None
        return asked if isinstance(asked, int) else self.summary.planned_trials if self.summary else 0

    @cached_property
    def state(self) -> State:
        if self.beat and self.beat.is_recent:
            return "running"
        if self.summary is None:
            return "unreadable"
        if self.outcome and not self.summary.extension and self.trial_count == self.summary.trials:
            return "finished"
        return "stopped"


class StatusReader:
    """Reads a file again only if it has changed."""

    def __init__(self, number: int, folder: Path, replayer: Replayer) -> None:
        self.replayer = replayer
        self.number, self.folder, self.journal = number, folder, JournalReader(folder / JOURNAL)
        self.stamps: object = None
        self.saved: Saved

    def watched(self) -> list[str]:
        summary = self.saved.summary if self.stamps else None
        if not (summary and summary.outcome):
            return list(Saved.FILES)
        traded = [str(each.file) for each in (*summary.outcome.front, *summary.outcome.sizes)]
        return [*Saved.FILES, *summary.tested_files, *traded]

    def look(self, deadline: float) -> Status:
        """The journal is read until the deadline, and last, so that it is never seen to lag behind the summary."""
        beat = read_beat(self.folder)
        if (stamps := [stamp_of(self.folder / name) for name in self.watched()]) != self.stamps or self.saved.fault:
            self.saved, self.stamps = Saved(self.folder, self.replayer), stamps
        self.journal.catch_up(deadline)
        return Status(self.number, self.folder, self.saved, self.journal, beat)
