"""Which studies there are. An entry of the page is one study, or all the seeds of a repeated one."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_tuner.report.dashboard.status import State, Status, StatusReader
from kessler_tuner.study.file_names import RESOLVED, SUMMARY
from kessler_tuner.study.folder.contents import read_summary
from kessler_tuner.study.folder.repeats import RepeatsSummary, read_repeats, seed_of
from kessler_tuner.study.summary import Comparison, Finding

READING_SECONDS = 0.2  # For all the journals together, each time the page is asked for.
URGENCY: tuple[State, ...] = ("running", "unreadable", "stopped", "incomplete", "finished")


@dataclass(frozen=True)
class Entry:
    folder: Path
    label: str  # As much of the folder's path as tells it from the others.
    studies: list[Status]
    repeated: bool
    over_seeds: RepeatsSummary | None  # Only if it is about these very seeds, as they are now.

    @property
    def anchor(self) -> str:
        return f"{'repeats' if self.repeated else 'study'}-{min(each.number for each in self.studies)}"

    @property
    def leading(self) -> Status:
        """The one that most needs looking at."""
        return min(self.studies, key=lambda each: URGENCY.index(each.state))

    @property
    def state(self) -> State:
        return "incomplete" if self.leading.state == "finished" and self.finding is None else self.leading.state

    @property
    def figures(self) -> list[Comparison]:
        if self.repeated:
            return self.over_seeds.figures if self.over_seeds else []
        return self.leading.outcome.test.figures if self.leading.outcome else []

    @property
    def finding(self) -> Finding | None:
        verdict = self.over_seeds if self.repeated else self.leading.outcome
        return verdict.finding if verdict else None


class Studies:
    """Those in the given folders, and any that appear there later. Each keeps its number, even if it goes."""

    def __init__(self, given: Sequence[Path]) -> None:
        self.given = given
        self.watchers: dict[Path, StatusReader] = {}
        for folder in given:
            if not any(studies_in(folder)):
                read_summary(folder)  # It says what is wrong.
        found = self.look()
        if all(each.state == "unreadable" for each in found) and (fault := found[0].saved.fault):
            raise fault

    def look(self) -> list[Status]:
        for folder in (each for given in self.given for each in studies_in(given)):
            if folder.resolve() not in self.watchers:
                self.watchers[folder.resolve()] = StatusReader(len(self.watchers), folder)
        share = READING_SECONDS / max(1, sum(not each.journal.caught_up for each in self.watchers.values()))
        return [each.look(time.monotonic() + share) for each in self.watchers.values()]

    def one(self, number: int) -> Status | None:
        return next((each.look(time.monotonic()) for each in self.watchers.values() if each.number == number), None)

    def entries(self) -> list[Entry]:
        groups: dict[Path, list[Status]] = {}
        for each in self.look():
            seed = seed_of(each.folder)
            repeated = seed is not None and (each.summary is None or each.summary.seed == seed)
            groups.setdefault(each.folder.parent if repeated else each.folder, []).append(each)
        return [entry_of(*group, label) for group, label in zip(groups.items(), labels_of([*groups]), strict=True)]


def is_study(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() or (folder / RESOLVED).is_file()


def studies_in(folder: Path) -> Iterator[Path]:
    """The folder itself; or else the studies in it, and the seeds of the repeated ones."""
    with suppress(OSError):
        if is_study(folder):
            yield folder
            return
        for inner in sorted(folder.iterdir(), key=in_natural_order):
            with suppress(OSError):
                seeds = (each for each in inner.glob("*") if seed_of(each) is not None and is_study(each))
                yield from [inner] if is_study(inner) else sorted(seeds, key=in_natural_order)


def in_natural_order(folder: Path) -> list[str | int]:
    """So that run-2 comes before run-10."""
    return [int(part) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", folder.name)]


def labels_of(folders: list[Path]) -> list[str]:
    paths = [Path(os.path.abspath(each)) for each in folders]  # noqa: PTH100  # A link keeps its own name.
    names = [each.name for each in paths]
    return [x.name if names.count(x.name) == 1 else given.as_posix() for x, given in zip(paths, folders, strict=True)]


def entry_of(folder: Path, studies: list[Status], label: str) -> Entry:
    if studies[0].folder == folder:
        return Entry(folder, label, studies, False, None)
    studies, over_seeds = sorted(studies, key=lambda each: in_natural_order(each.folder)), None
    with suppress(InputError):
        summary = read_repeats(folder)
        gains = {x.folder.name: x.outcome and x.outcome.test.figures[0].difference.mean for x in studies}
        over_seeds = summary if gains == {each.folder: each.gain for each in summary.repeats} else None
    return Entry(folder, label, studies, True, over_seeds)
