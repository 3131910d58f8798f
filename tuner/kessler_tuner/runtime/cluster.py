"""Running tasks on an existing Dask cluster."""

import hashlib
import io
import logging
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, Self, TypeVar

from kessler_agent.errors import InputError

CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # To wait for the first worker.
PLAYING_PACKAGES = ("kessler_agent", "kessler_tuner.runtime", "kessler_tuner.tasks")

Task = TypeVar("Task")
Result = TypeVar("Result")


class Cluster:
    def __init__(self, address: str) -> None:
        self.place = f"--dask {address}"
        if not find_spec("distributed"):
            fix = 'In the checkout, run with: uv run --extra dask. Elsewhere: pip install "dask[distributed]"'
            raise InputError(f"Dask is not installed. {fix}", self.place)
        distributed = import_module("distributed")
        self.killed_worker = distributed.KilledWorker
        if not address.rpartition("://")[2].rpartition(":")[0]:
            raise InputError("Give the scheduler's host and port, such as tcp://127.0.0.1:8786.", self.place)
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            problem = "No Dask scheduler answers there. Check the address, and that `dask scheduler` is running."
            raise InputError(problem, self.place) from None

    def __enter__(self) -> Self:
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
        except TimeoutError:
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
            futures = self.client.map(checked, calls, pure=False, wanted=installation(), place=self.place)
            return list(self.client.gather(futures))
        except (CancelledError, OSError, self.killed_worker) as error:
            raise self.lost(error) from None


def portable(value: object) -> bytes:
    """Pickled for a machine of any kind: Linux cannot make the WindowsPath that a plain pickle would ask for."""

    class Pickler(import_module("cloudpickle").Pickler):  # type: ignore[misc]
        def reducer_override(self, each: object) -> Any:
            return (Path, (each.as_posix(),)) if isinstance(each, PurePath) else super().reducer_override(each)

    Pickler(data := io.BytesIO()).dump(value)
    return data.getvalue()


@cache
def installation() -> str:
    """What must be the same on every machine for a game to come out the same."""
    folders = [Path(import_module(name).__path__[0]) for name in PLAYING_PACKAGES]
    sources = sorted(path.read_text(encoding="utf-8") for folder in folders for path in folder.rglob("*.py"))
    build = hashlib.sha256("".join(sources).encode()).hexdigest()[:8]
    return f"kessler-tuner {version('kessler-tuner')} (build {build}) with kesslergame {version('kesslergame')}"


def mismatch(worker: str, found: str, wanted: str, place: str) -> InputError:
    return InputError(
        f"The worker {worker} has {found}, and this machine has {wanted}. Install the same on both.", place
    )


def checked(call: bytes, wanted: str, place: str) -> Any:
    """Runs on a worker, which may have joined at any time."""
    if installation() != wanted:
        raise mismatch(import_module("distributed").get_worker().address, installation(), wanted, place)
    function, task = pickle.loads(call)
    return function(task)
