"""Which studies there are. An entry of the page is one study, or all the seeds of a repeated one."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_tuner.report.dashboard.status import Replayer, State, Status, StatusReader
from kessler_tuner.study.file_names import RESOLVED, START, SUMMARY
from kessler_tuner.study.folder.repeats import RepeatsSummary, read_repeats, seed_of
from kessler_tuner.study.summary import Comparison, Finding

READING_SECONDS = 0.2  # For all the journals together, each time the page is asked for.
DEEPEST = 4  # Folders below a given one in which studies are looked for.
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
    """Those that are in or below the given folders now. A folder keeps its number while the dashboard runs."""

    def __init__(self, given: Sequence[Path], replayer: Replayer) -> None:
        self.given, self.replayer = given, replayer
        self.numbers: dict[Path, int] = {}
        self.readers: dict[int, StatusReader] = {}
        for each in given:
            if each.is_file():
                raise InputError("This is a file. Give a study's folder, or one that holds studies.", str(each))

    def look(self) -> list[Status]:
        found = {}
        for folder in (each for given in self.given for each in studies_in(given, DEEPEST)):
            number = self.numbers.setdefault(folder.resolve(), len(self.numbers))
            found[number] = self.readers.get(number) or StatusReader(number, folder, self.replayer)
        self.readers = dict(sorted(found.items()))
        share = READING_SECONDS / max(1, sum(not each.journal.caught_up for each in self.readers.values()))
        return [each.look(time.monotonic() + share) for each in self.readers.values()]

    def entries(self) -> list[Entry]:
        groups: dict[Path, list[Status]] = {}
        for each in self.look():
            seed = seed_of(each.folder)
            repeated = seed is not None and (each.summary is None or each.summary.seed == seed)
            groups.setdefault(each.folder.parent if repeated else each.folder, []).append(each)
        return [entry_of(*group, label) for group, label in zip(groups.items(), labels_of([*groups]), strict=True)]


def studies_in(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):
        if (folder / RESOLVED).is_file() or ((folder / SUMMARY).is_file() and (folder / START).is_file()):
            yield folder
        elif depth:
            for inner in sorted(folder.iterdir(), key=in_natural_order):
                if inner.is_dir() and not inner.name.startswith("."):
                    yield from studies_in(inner, depth - 1)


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
