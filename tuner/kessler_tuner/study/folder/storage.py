"""Owning a study's folder: one writer at a time, and one study for ever."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import tomlkit
from filelock import FileLock, Timeout

from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import FormatVersion, read_data, validate, write_if_free, write_text
from kessler_spaces.files import FirstReleaseSettings, SpaceSettings
from kessler_tuner.study.folder.contents import BEST, ERRORS, JOURNAL, LOCK, RESOLVED, RESULTS
from kessler_tuner.study.folder.journal import has_results, writing
from kessler_tuner.study.folder.summary import Record
from kessler_tuner.study.settings import BUILT_IN_STUDIES, Study, StudySettings, read_study
from kessler_tuner.tasks.kessler.controllers.copies import COPY, RECORD
from kessler_tuner.tasks.kessler.scenarios.files import is_family

LIBRARIES = ("kessler-tuner", "kesslergame", "numba", "numpy", "cmaes", "optuna")
MAY_CHANGE = ("trials", "time", "description", "validation_games", "test_games", "cost_seconds")
FIRST_RELEASE_NAMES = {"champion": "champion-1"}  # Of built-in agents and studies, then and now.
BY_CONTENT = ("agent", "cost", "examples", "rivals")  # Known by their digests, wherever their files are.
MOST_ERROR_BYTES = 1_000_000

Digests = Callable[[], Iterable[tuple[str, str]]]  # With their names. Finding them may run a user's code again.


class Resolved(Record):
    """What a resume reads of resolved.toml."""

    format_version: FormatVersion = 1
    study: dict[str, Any]
    digests: dict[str, str]


@cache
def versions() -> dict[str, str]:
    return {"python": python_version(), **{name: version(name) for name in LIBRARIES}}


def resolved(study: Study, space: SpaceSettings, inputs: Mapping[str, str]) -> dict[str, Any]:
    """The study with every default filled in. Objects given from Python are known only by their digests."""
    objects = {key for key in ("agent", "cost", "examples") if not isinstance(getattr(study.settings, key), str)}
    settings = study.settings.model_dump(exclude_none=True, exclude={"format_version", "space", *objects})
    settings |= {"name": study.name, "optimiser": study.optimiser}
    settings["space"] = space.model_dump(exclude_none=True, exclude={"format_version"})
    format_version = 1 if space.first_release else 2
    return {"format_version": format_version, "study": settings, "digests": dict(inputs), "versions": versions()}


def first_release_record(folder: Path) -> Resolved | None:
    """What a folder of version 1 was made for, if it holds results."""
    if not ((folder / RESOLVED).exists() and has_results(folder / JOURNAL)):
        return None
    with located(folder / RESOLVED):
        before = validate(Resolved, read_data(folder / RESOLVED))
    return before if before.format_version == 1 else None


def study_in(folder: Path, study: Study) -> Study:
    """A folder of version 1 goes on with the built-in study and agents that had their names when it began."""
    if not first_release_record(folder):
        return study
    if study.origin in BUILT_IN_STUDIES.values() and study.spec in FIRST_RELEASE_NAMES:
        overrides = {key: getattr(study.settings, key) for key in study.overridden}
        study = replace(read_study(FIRST_RELEASE_NAMES[study.spec], overrides), name=study.name, spec=study.spec)

    def then(spec: Any) -> Any:
        return FIRST_RELEASE_NAMES.get(spec.lower(), spec) if isinstance(spec, str) else spec

    def with_rivals_then(table: Any) -> Any:
        return table.model_copy(update={"rivals": list(map(then, table.rivals))}) if table.rivals else table

    parts = {name: with_rivals_then(part) for name, part in study.settings.parts.items()}
    changes = {"agent": then(study.settings.agent), "parts": parts}
    return replace(study, settings=with_rivals_then(study.settings).model_copy(update=changes))


def space_in(folder: Path, study: Study, space: SpaceSettings) -> SpaceSettings:
    """A folder of version 1 goes on in the space that it began with, whatever a built-in study says now."""
    if not (before := first_release_record(folder)):
        return space
    with located(folder / RESOLVED):
        built_in = study.origin in BUILT_IN_STUDIES.values()
        return validate(FirstReleaseSettings, before.study.get("space", {}) if built_in else space.model_dump())


@contextmanager
def owning(folder: Path, record: dict[str, Any], first_digests: Digests) -> Iterator[None]:
    """Lock the folder, and check that it is this study's. The system frees the lock when a process dies."""
    lock = FileLock(folder / LOCK, blocking=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                "Another tune is using this folder. Let it end, or give another --out.", str(folder)
            ) from None
    try:
        claim(folder, record, first_digests)
        yield
    finally:
        lock.release()


def claim(folder: Path, record: dict[str, Any], first_digests: Digests) -> None:
    if not (folder / RESOLVED).exists():
        names = [*RESULTS, *(COPY, RECORD) * ("the controller" in record["digests"])]
        if taken := [name for name in names if (folder / name).exists()]:
            raise InputError(f"A study would overwrite the {taken[0]} in this folder. Give another --out.", str(folder))
    elif has_results(folder / JOURNAL):
        with located(folder / RESOLVED):
            change = first_change(validate(Resolved, read_data(folder / RESOLVED)), record, first_digests)
        if change:
            problem = f"This folder holds a different study: {change}. Undo that to resume, or give another --out."
            raise InputError(problem, str(folder))
        write_if_free(folder / RESOLVED, tomlkit.dumps(record))  # Nothing that matters has changed.
        return
    elif (folder / BEST).exists():
        problem = f"This folder holds a finished study, but {JOURNAL} has none of its trials, so it cannot resume."
        raise InputError(f"{problem} Restore that file, or give another --out.", str(folder))
    else:  # Nothing has worked yet, so there is nothing to lose, and the user may have mended the cause.
        with writing(folder):
            for name in (JOURNAL, ERRORS):
                (folder / name).unlink(missing_ok=True)
    write_text(folder / RESOLVED, tomlkit.dumps(record))


def first_change(before: Resolved, now: Mapping[str, Any], first_digests: Digests) -> str | None:
    def flat(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            yield from flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]

    # A key that was added after the folder was made had its default then.
    usual = StudySettings(agent="any").model_dump(exclude_none=True, exclude={"format_version", "agent"})
    usual["space"] = SpaceSettings().model_dump(exclude_none=True, exclude={"format_version"})
    old, new = dict(flat(usual)) | dict(flat(before.study)), dict(flat(now["study"]))
    for key in {**old, **new}:
        name = key.rpartition(".")[2] if key.startswith("parts.") else key
        in_files = name == "scenarios" and not any(is_family(table.get(key, "field")) for table in (old, new))
        if key not in MAY_CHANGE and name not in BY_CONTENT and not in_files and old.get(key) != new.get(key):
            was, is_now = (json.dumps(table[key]) if key in table else "not set" for table in (old, new))
            return f"{key} was {was}, and is now {is_now}"
    for name, digest in now["digests"].items():
        was = before.digests.get(name, digest)
        if was != digest and (before.format_version > 1 or (name, was) not in first_digests()):
            return f"there is a change in {name}"
    kinds = [{"the cost", "the examples", "the controller"} & set(each) for each in (before.digests, now["digests"])]
    return f"there is a change in {min(kinds[0] ^ kinds[1])}" if kinds[0] != kinds[1] else None


class ErrorLog:
    """Each different traceback, once."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / ERRORS
        self.text = self.path.read_text(encoding="utf-8", errors="replace") if self.path.exists() else ""
        self.cause = "the score is not finite"  # The last line of the latest traceback.

    def take(self, tracebacks: list[str]) -> None:
        """Record them, and empty the list."""
        before = self.text
        for each in tracebacks:
            if len(self.text) < MOST_ERROR_BYTES and each not in self.text:
                self.text += f"{each}\n"
        if tracebacks:
            self.cause = tracebacks[-1].strip().splitlines()[-1]
        tracebacks.clear()
        if self.text != before:
            write_if_free(self.path, self.text)
