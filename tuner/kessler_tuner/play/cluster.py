"""Running tasks on an existing Dask cluster, through joblib."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self, TypeVar

from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from kessler_agent.errors import InputError

CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # To wait for the first worker.
PLAYING_PACKAGES = ("kessler_agent", "kessler_tuner.sim", "kessler_tuner.play")

Task = TypeVar("Task")
Result = TypeVar("Result")


class Backend(DaskDistributedBackend):  # type: ignore[misc]
    """joblib's own, but for two cases in which that does not go on or end."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        """With one worker left joblib would play on this machine, and with none it would fail rather than wait."""
        return 2

    def submit(self, func: Any, callback: Callable[[Any], object]) -> Any:
        """joblib waits for ever for a task that the scheduler has given up."""
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


class Cluster:
    def __init__(self, address: str) -> None:
        self.place = f"--dask {address}"
        if not find_spec("distributed"):
            raise InputError('Dask is not installed. Run: pip install "kessler-tuner[dask]"', self.place)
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
        # joblib scatters any large argument, and scattered data is lost with its worker. It leaves a tuple alone, so
        # the scheduler keeps the whole task and can give it to another worker.
        calls = (delayed(checked)((installation(), self.place, function, task)) for task in tasks)
        try:
            backend = Backend(client=self.client, wait_for_workers_timeout=0)
            return list(Parallel(n_jobs=-1, backend=backend, batch_size=1, pre_dispatch="all")(calls))
        except (CancelledError, OSError, self.killed_worker) as error:
            raise self.lost(error) from None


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


def checked(call: tuple[str, str, Callable[[Any], Result], Any]) -> Result:
    """Runs on a worker, which may have joined at any time."""
    wanted, place, function, task = call
    if installation() != wanted:
        raise mismatch(import_module("distributed").get_worker().address, installation(), wanted, place)
    return function(task)
