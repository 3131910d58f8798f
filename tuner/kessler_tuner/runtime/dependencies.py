"""The files that a user's code needs, and copies of them."""

import logging
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from kessler_agent.errors import InputError
from kessler_agent.files.access import files_read, keep_aside, note_read, write_bytes
from kessler_agent.files.imports import imports_of
from kessler_tuner.runtime.snapshots import is_installed
from kessler_tuner.runtime.user_code import UserFile, begin_command
from kessler_tuner.runtime.workers import follow_parent

IDLE_SECONDS = 20  # After which the observing process ends.

log = logging.getLogger(__name__)


def opened_by(action: Callable[[], object]) -> list[Path]:
    """The files, other than libraries' own, that `action` opens to read before it returns or raises.

    It runs in another process, because only an audit hook sees every opening and Python cannot remove one.
    """
    try:
        opened: list[Path] = observer().submit(observe, bytes(dumps(action)), Path.cwd()).result()
    except BrokenProcessPool:  # Playing it will tell of that.
        observer.cache_clear()
        return []
    except Exception:  # It is an object that cannot be sent, and has no file to copy either.
        return []
    note_read(*opened)
    return opened


@cache
def observer() -> Any:
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=start_observing, initargs=(os.getpid(),))


def start_observing(parent: int) -> None:
    follow_parent(parent)
    logging.disable()
    sys.addaudithook(note_opening)


def observe(pickled: bytes, folder: Path) -> list[Path]:
    begin_command(uuid4().hex)
    os.chdir(folder)
    with files_read() as read, suppress(Exception):
        pickle.loads(pickled)()
    os.chdir(folder.anchor)  # Windows cannot remove a folder that a process is in.
    return sorted({path.resolve() for path in read.paths if path.is_file() and not is_installed(path)})


def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or not isinstance(arguments[0], str | os.PathLike):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC):
        return
    modules = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_name == "<module>")
    if (loading := next(modules, None)) and is_installed(Path(loading.co_filename)):
        return  # A library reads its own settings.
    path = Path(os.fsdecode(arguments[0]))
    if path.parent.name == "__pycache__":
        path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
    note_read(path)


def needed_files(file: UserFile, opened: Iterable[Path], listed: Sequence[Path] = ()) -> list[Path]:
    """A Python file, first; its modules; what it `opened` in or beside its project; and what the user has `listed`.

    Hidden files and folders, such as .env, hold secrets and libraries' settings, so those must be listed.
    """
    project = [*file.folders, file.path.parent.parent]
    files = [*(path for path in opened if any(is_visible_in(folder, path) for folder in project)), *listed]
    modules = imports_of([*file.modules, *(path for path in files if path.suffix == ".py")], file.folders).files
    if not all(path.is_relative_to(file.path.parent) for path in modules):  # It finds those through its package.
        modules += [folder / "__init__.py" for folder in file.packages]
    needed = list(dict.fromkeys([*modules, *files]))
    file.needed.update(needed)
    note_read(*needed)
    return needed


def listed_files(names: Iterable[str | Path], home: Path = Path()) -> list[Path]:
    """What a `files` list names. A folder stands for all the files in it that are not hidden."""
    files = []
    for path in (home / name for name in names):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}. Check the path.", "files")
        inside = [each for each in sorted(path.rglob("*")) if each.is_file() and is_visible_in(path, each)]
        files += inside if path.is_dir() else [path]
    return list(dict.fromkeys(path.resolve() for path in files))


def is_visible_in(folder: Path, path: Path) -> bool:
    if not path.is_relative_to(folder):
        return False
    return not any(part.startswith(".") or part == "__pycache__" for part in path.relative_to(folder).parts)


def common_folder(folders: Sequence[Path]) -> Path:
    for other in folders:
        if other.anchor.casefold() != folders[0].anchor.casefold():
            raise InputError(f"This is on another drive than {folders[0]}. Move its files there.", str(other))
    return Path(os.path.commonpath(folders))


def copy_files(files: Sequence[Path], folder: Path, root: Path | None = None) -> list[Path]:
    """They keep their places among themselves, and towards `root`. So do copies that an earlier run has left there."""
    top = common_folder([root or files[0].parent, *(each.parent for each in files)])
    top = next((each for each in [top, *top.parents] if (folder / files[0].relative_to(each)).exists()), top)
    names = [each.relative_to(top) for each in files]
    if new := [name.as_posix() for name in names if not (folder / name).exists()]:
        log.info("Copied to %s: %s", folder, ", ".join(new))
    for file, name in zip(files, names, strict=True):
        update(folder / name, file.read_bytes())
    return [folder / name for name in names]


def update(path: Path, data: bytes) -> None:
    """Make or renew a copy. One that differs may have been edited where it lies."""
    if path.is_file():
        if path.read_bytes().splitlines() == data.splitlines():
            return
        log.warning("%s differs from its original, so it is kept as %s.", path, keep_aside(path).name)
    write_bytes(path, data)
