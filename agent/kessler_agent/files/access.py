"""Knowing which files are read, and writing a file whole, even while another program has it open."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TypeVar

from kessler_agent.errors import InputError

PAUSES = (0.01, 0.04, 0.2, 0.75, 2.0)  # Seconds between attempts. A virus scanner or a viewer soon lets go.

Done = TypeVar("Done")

before_writing: ContextVar[Callable[[Path], None]] = ContextVar("before_writing", default=lambda _: None)
"""The running command's check of each file that it is about to write."""


@dataclass(eq=False)
class Reads:
    paths: set[Path] = field(default_factory=set)
    searches: list[Callable[[], object]] = field(default_factory=list)  # Each notes more paths, and takes a while.


listeners: list[Reads] = []


@contextmanager
def files_read() -> Iterator[Reads]:
    """What is noted meanwhile, in any thread."""
    listeners.append(reads := Reads())
    try:
        yield reads
    finally:
        listeners.remove(reads)


def note_read(*paths: Path, search: Callable[[], object] | None = None) -> None:
    """Tell the running command of its inputs. `search` is called only if the command is about to replace a file."""
    for reads in list(listeners):
        reads.paths.update(path.absolute() for path in paths)
        if search:
            reads.searches.append(search)


def patiently(action: Callable[[], Done], pauses: tuple[float, ...] = PAUSES) -> Done:
    """Windows refuses to replace or remove a file that any program has open, and to change one that Excel has."""
    for pause in pauses:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def write_bytes(path: Path, data: bytes, pauses: tuple[float, ...] = PAUSES) -> None:
    """Write a file whole or not at all."""
    before_writing.get()(path)
    draft = path.parent / f".{path.name}.part"

    def save(target: Path) -> None:
        with target.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def publish() -> None:
        try:
            patiently(lambda: draft.replace(path), PAUSES[:2])
        except PermissionError:  # Most readers still let it be rewritten. After a crash the draft is there, whole.
            save(path)

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            save(draft)
            patiently(publish, pauses)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        fix = " If another program has it open, close it there." if isinstance(error, PermissionError) else ""
        raise InputError(f"The file cannot be written ({error.strerror}).{fix}", str(path)) from None


def keep_aside(path: Path) -> Path:
    """Copy a file that someone may have edited, as it is about to be replaced. Returns the copy."""
    data = path.read_bytes()
    names = (path.with_name(f"edited-{n}-{path.name}" if n > 1 else f"edited-{path.name}") for n in count(1))
    kept = next(each for each in names if not each.exists() or each.read_bytes() == data)
    write_bytes(kept, data)
    return kept
