"""Owning a study's folder: one writer at a time, and nothing written over that is not the study's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kessler_agent.errors import InputError
from kessler_tuner.study.file_names import BEST, ERRORS, JOURNAL, LOCK, RESOLVED, RESULTS
from kessler_tuner.study.folder.journal import has_results, writing
from kessler_tuner.study.folder.resolved import Resolved, read_resolved


def study_begun_in(folder: Path) -> Resolved | None:
    """None unless the folder has trials to lose, or the winner of a study that needs none."""
    has_trials = has_results(folder / JOURNAL)
    if not (folder / RESOLVED).exists() or not (has_trials or (folder / BEST).exists()):
        return None
    resolved = read_resolved(folder)
    return resolved if has_trials or resolved.study.get("trials") == 0 else None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when a process dies."""
    lock = FileLock(folder / LOCK, blocking=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            problem = "Another tune is using this folder. Let it end, or give another --out."
            raise InputError(problem, str(folder)) from None
    try:
        yield
    finally:
        lock.release()


def clear_for_new_study(folder: Path, own_files: tuple[str, ...]) -> None:
    """`own_files` are those that the task will write, besides the results of any study."""
    if not (folder / RESOLVED).exists():
        if taken := [name for name in (*RESULTS, *own_files) if (folder / name).exists()]:
            raise InputError(f"A study would overwrite the {taken[0]} in this folder. Give another --out.", str(folder))
    elif (folder / BEST).exists():
        problem = f"This folder holds a finished study, but {JOURNAL} has none of its trials, so it cannot resume."
        raise InputError(f"{problem} Restore that file, or give another --out.", str(folder))
    with writing(folder):  # Nothing has worked yet, and the user may have mended the cause.
        for name in (JOURNAL, ERRORS):
            (folder / name).unlink(missing_ok=True)
