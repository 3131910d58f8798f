"""A study's progress, on standard error."""

import math
from datetime import timedelta
from time import monotonic

from rich import progress
from rich.console import Console

from kessler_tuner.study.folder.heartbeat import Progress

LOG_SECONDS = 15.0


class Note:
    """What is said beside the bar. Its time counts down between reports."""

    def __init__(self, now: Progress) -> None:
        self.now, self.made = now, monotonic()

    def __str__(self) -> str:
        now, left = self.now, self.now.left_after(monotonic() - self.made)
        parts = [f"{now.done:,} of {now.total:,} trials"] if now.total else []
        if not math.isnan(left):
            parts.append(f"about {timedelta(seconds=math.ceil(left))} left")
        return ", ".join(parts)


class ProgressBar(progress.Progress):
    """One bar for the present stage. A log file gets a line now and then instead."""

    def __init__(self) -> None:
        stage, note = progress.TextColumn("{task.description}"), progress.TextColumn("{task.fields[note]}")
        columns = stage, progress.BarColumn(), note, progress.TimeElapsedColumn()
        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        super().__init__(*columns, console=console, transient=True, refresh_per_second=4)
        self.stage, self.logged = "", -math.inf

    def show(self, now: Progress) -> None:
        note = Note(now)
        if now.stage != self.stage:
            for task in self.task_ids:
                self.remove_task(task)
            self.add_task(now.stage, total=now.total, note=note)
        share = now.done / (now.total or 1)
        if now.seconds_left > 0.0:  # A time limit may end the search before its trials do.
            spent = self.tasks[0].elapsed or 0.0
            share = spent / (spent + now.seconds_left)
        self.update(self.task_ids[0], completed=share * (now.total or 0), note=note)
        if not self.console.is_terminal and monotonic() - self.logged > LOG_SECONDS:
            self.console.print(f"{now.stage}: {note}".removesuffix(": "))
            self.logged = monotonic()
        self.stage = now.stage
