"""Running tasks on an existing Dask cluster."""

import asyncio
import filecmp
import io
import logging
import pickle
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path, PurePath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4
from zipfile import ZipFile

from kessler_agent.errors import InputError
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.user_code import loaded

CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # To wait for the first worker.
PLAYING_PACKAGES = ("kessler_agent", "kessler_tuner.runtime", "kessler_tuner.tasks")

Task = TypeVar("Task")
Result = TypeVar("Result")

unpacking = threading.Lock()  # A worker has threads.


class Cluster:
    def __init__(self, address: str) -> None:
        self.place = f"--dask {address}"
        if not find_spec("distributed"):
            fix = 'In the checkout, run with: uv run --extra dask. Elsewhere: pip install "dask[distributed]"'
            raise InputError(f"Dask is not installed. {fix}", self.place)
        distributed = import_module("distributed")
        self.uploaded: dict[tuple[Path, ...], str] = {}
        self.killed_worker = distributed.KilledWorker
        if not address.rpartition("://")[2].rpartition(":")[0]:
            raise InputError("Give the scheduler's host and port, such as tcp://127.0.0.1:8786.", self.place)
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            problem = "No Dask scheduler answers there. Check the address, and that `dask scheduler` is running."
            raise InputError(problem, self.place) from None

    def __enter__(self) -> "Cluster":
        try:
            self.check_workers()
        except BaseException:
            self.client.close()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        # Closing while it tries to reach a lost scheduler logs a traceback, which would bury our own message.
        log = logging.getLogger("distributed.client")
        before, log.disabled = log.disabled, True
        try:
            self.client.close()
        finally:
            log.disabled = before

    def check_workers(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except asyncio.TimeoutError:
            raise InputError("The scheduler has no workers. Start some with `dask worker`.", self.place) from None
        # A function of the standard library, which even a worker without our packages can run.
        for worker, found in self.client.run(version, "kessler-tuner", on_error="return").items():
            if isinstance(found, Exception):
                raise InputError(f"The worker {worker} does not have kessler-tuner. Install it there.", self.place)
            if found != version("kessler-tuner"):
                raise mismatch(worker, f"kessler-tuner {found}", installation(), self.place)

    def threads(self) -> int:
        try:
            return max(1, sum(self.client.nthreads().values()))
        except Exception as error:
            raise self.lost(error) from None

    def lost(self, cause: object) -> InputError:
        return InputError(f"The cluster failed ({cause}). Restart it, and run the same command again.", self.place)

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        # Nothing is scattered, as that is lost with its worker. The scheduler keeps each whole task for the next one.
        calls = [portable((function, task)) for task in tasks]
        try:
            settings = {"archive": self.upload_files(), "wanted": installation(), "place": self.place}
            return list(self.client.gather(self.client.map(checked, calls, pure=False, **settings)))
        except (CancelledError, OSError, self.killed_worker) as error:
            raise self.lost(error) from None

    def upload_files(self) -> str:
        """Send the user's files to every worker, and to those that join later. Returns their archive's name."""
        paths = sorted({path for file in loaded.values() for path in file.needed})
        if tuple(paths) not in self.uploaded:
            with TemporaryDirectory() as folder:
                with ZipFile(archive := Path(folder, f"{uuid4().hex}.zip"), "w", strict_timestamps=False) as files:
                    for path in paths:
                        files.write(path)
                self.client.upload_file(str(archive), load=False)
            self.uploaded[tuple(paths)] = archive.name
        return self.uploaded[tuple(paths)]


def portable(value: object) -> bytes:
    """Pickled with its paths in parts, for a machine that may be of another kind or lack the user's files."""

    class Pickler(import_module("cloudpickle").Pickler):  # type: ignore[misc]
        def persistent_id(self, each: object) -> tuple[str, ...] | None:
            return each.parts if isinstance(each, PurePath) else None

    Pickler(data := io.BytesIO()).dump(value)
    return data.getvalue()


def arrived(call: bytes, copies: Path) -> Any:
    """What `portable` was given. A path leads to the copy that was sent, unless the same file is on this machine."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, parts: tuple[str, ...]) -> Path:
            path, copy = Path(*parts), copies.joinpath(*parts[1:])
            was_sent = parts[:1] and PureWindowsPath(parts[0]).anchor and copy.exists()
            return copy if was_sent and not is_shared(copies, parts[0]) else path

    return Unpickler(io.BytesIO(call)).load()


@cache
def is_shared(copies: Path, anchor: str) -> bool:
    """Whether this machine has all the originals, and so perhaps files that were not sent."""
    pairs = [(each, anchor / each.relative_to(copies)) for each in copies.rglob("*") if each.is_file()]
    return all(original.is_file() and filecmp.cmp(copy, original, shallow=False) for copy, original in pairs)


@cache
def unpacked(archive: Path) -> Path:
    shutil.unpack_archive(archive, archive.with_suffix(""))
    return archive.with_suffix("")


@cache
def installation() -> str:
    """What must be the same on every machine for a game to come out the same."""
    folders = [Path(import_module(name).__path__[0]) for name in PLAYING_PACKAGES]
    sources = sorted(path.read_text(encoding="utf-8") for folder in folders for path in folder.rglob("*.py"))
    build = digest("".join(sources))[:8]
    return f"kessler-tuner {version('kessler-tuner')} (build {build}) with kesslergame {version('kesslergame')}"


def mismatch(worker: str, found: str, wanted: str, place: str) -> InputError:
    return InputError(
        f"The worker {worker} has {found}, and this machine has {wanted}. Install the same on both.", place
    )


def checked(call: bytes, archive: str, wanted: str, place: str) -> Any:
    """Runs on a worker, which may have joined at any time."""
    worker = import_module("distributed").get_worker()
    if installation() != wanted:
        raise mismatch(worker.address, installation(), wanted, place)
    with unpacking:
        function, task = arrived(call, unpacked(Path(worker.local_directory, archive)))
    return function(task)
