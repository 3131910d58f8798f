"""No command overwrites a file that it has read, one that it has just written, or a part of a study's folder.

Whatever writes outside a study runs inside `guarded`, and writes through `kessler_agent.files`. Files are told apart
by their identity on the disk, so another letter case, a link or a roundabout path makes no difference.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_agent.files.access import before_writing, files_read
from kessler_tuner.study.file_names import BEST, COPIES, LOCK, REPEATS, RESOLVED, RESULTS, SUMMARY


@contextmanager
def guarded() -> Iterator[None]:
    outer, written = before_writing.get(), set[Path]()

    def check(path: Path) -> None:
        outer(path)
        if among(path, written):
            raise InputError("Two of this command's results would go to this one file. Give two names.", str(path))
        while read.searches and path.exists():
            read.searches.pop()()
        if among(path, read.paths):
            raise InputError("This would overwrite a file that the command reads. Give another name.", str(path))
        if is_original_of(path, read.paths):
            raise InputError("This would overwrite the original of a file in the study. Give another name.", str(path))
        if folder := study_that_keeps(path):
            raise InputError(f"This name belongs to the study in {folder}. Give another name.", str(path))
        written.add(path.absolute())

    token = before_writing.set(check)
    try:
        with files_read() as read:
            yield
    finally:
        before_writing.reset(token)


def among(path: Path, others: set[Path]) -> bool:
    for other in list(others) if path.exists() else ():
        with suppress(OSError, ValueError):  # It was looked for, and is not there.
            if path.samefile(other):
                return True
    return False


def is_original_of(path: Path, read: set[Path]) -> bool:
    """A study's folder is read in place of the files that it was made from, and knows only their names."""
    studies = {x.parent for x in list(read) if x.name in (BEST, SUMMARY) and x.with_name(RESOLVED).is_file()}
    copies = (each for study in studies for name in COPIES for each in (study / name).rglob("*"))
    return path.exists() and any(each.name.casefold() == path.name.casefold() for each in copies)


def study_that_keeps(path: Path) -> Path | None:
    """Also if the file is not there yet, as the study may still write it."""
    path = path.resolve()
    for folder in path.parents:
        kept = path.relative_to(folder).parts[0].lower() in (*RESULTS, *COPIES, RESOLVED, LOCK)
        if kept and ((folder / RESOLVED).is_file() or (folder / REPEATS).is_file()):
            return folder
    return None
