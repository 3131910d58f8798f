"""Playing in parallel: threads for the simulator, processes for Python code, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any, Literal, TypeVar
from uuid import uuid4

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from kessler_agent.errors import InputError
from kessler_tuner.runtime.user_code import begin_command

MAX_JOBS = 1_024
TASKS_A_JOB = 8  # So that the last task leaves the other cores idle only briefly.
TASKS_A_DASK_THREAD = 2  # Each costs the scheduler some milliseconds.
DIED = "The process that ran this died without a traceback, as after os._exit() or a crash in compiled code.\n"

Task = TypeVar("Task")
Result = TypeVar("Result")
Where = Literal["here", "threads", "processes"]
Block = tuple[slice, slice]

log = logging.getLogger(__name__)


class Workers:
    """Stateless workers. Results never depend on how many there are. Use it in a `with` block."""

    def __init__(self, jobs: int | None = None, dask: str | None = None) -> None:
        if jobs is not None and jobs != -1 and not 1 <= jobs <= MAX_JOBS:
            raise InputError(f"Give a number from 1 to {MAX_JOBS:,}, or leave it out to use every core.", "--jobs")
        self.jobs: int = cpu_count() if jobs in (None, -1) else jobs
        self.open = ExitStack()
        self.threads = self.open.enter_context(ThreadPoolExecutor(self.jobs))  # It starts them only when needed.
        self.process: Any = None
        self.cluster, self.command = None, uuid4().hex
        begin_command(self.command)
        if dask is not None:
            from kessler_tuner.runtime.cluster import Cluster  # Dask takes a second to import.

            self.cluster = self.open.enter_context(Cluster(dask))

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *error: object) -> None:
        self.open.close()

    def blocks(self, rows: int, columns: int) -> list[Block]:
        """A table of work cut into tasks: by rows, and by columns too if there are too few rows to go round."""
        local = 1 if self.jobs == 1 else self.jobs * TASKS_A_JOB
        wanted = self.cluster.threads() * TASKS_A_DASK_THREAD if self.cluster else local
        return [(down, across) for down in cut(rows, wanted) for across in cut(columns, -(-wanted // rows))]

    def map(
        self,
        function: Callable[[Task], Result],
        tasks: Sequence[Task],
        if_fatal: Callable[[Task], Result],
        where: Where | None = None,
    ) -> list[Result]:
        """Each task's result, in order. `if_fatal` gives that of a task which kills every process that runs it."""
        if self.cluster:
            return self.cluster.map(function, tasks)
        where = where or ("here" if self.jobs == 1 else "processes")
        if where == "here":
            return list(map(function, tasks))
        if where == "threads":
            return list(self.threads.map(function, tasks))
        try:
            return self.attempt(function, tasks)
        except BrokenProcessPool:
            log.warning("A worker died. Its work is being done again.")
        try:
            return self.attempt(function, tasks)
        except BrokenProcessPool:
            return [self.alone(function, task, if_fatal) for task in tasks]

    def alone(self, function: Callable[[Task], Result], task: Task, if_fatal: Callable[[Task], Result]) -> Result:
        try:
            return self.attempt(function, [task])[0]
        except BrokenProcessPool:
            return if_fatal(task)

    def attempt(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        run = self.in_one_process if self.jobs == 1 else self.in_processes
        return run(partial(for_command, self.command, function), tasks)

    def in_processes(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """joblib keeps the processes between calls. A Parallel that was kept would replace dead ones bare."""
        follow = {"initializer": follow_parent, "initargs": (os.getpid(),)}
        pool = Parallel(self.jobs, "loky", max_nbytes=None, batch_size=1, pre_dispatch="all", **follow)
        return list(pool(delayed(function)(task) for task in tasks))

    def in_one_process(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """joblib would run a single job in this process."""
        if self.process is None:
            self.process = ProcessPoolExecutor(1, initializer=follow_parent, initargs=(os.getpid(),))
            self.open.callback(self.process.shutdown, kill_workers=True)
        try:
            return list(self.process.map(function, tasks))
        except BrokenProcessPool:
            self.process = None
            raise


def for_command(command: str, function: Callable[[Task], Result], task: Task) -> Result:
    begin_command(command)
    return function(task)


def cut(count: int, pieces: int) -> list[slice]:
    pieces = min(count, pieces)
    return [slice(start, stop) for start, stop in pairwise(count * piece // pieces for piece in range(pieces + 1))]


def can_be_sent(objects: object) -> bool:
    try:
        dumps(objects)
    except Exception:
        return False
    return True


def follow_parent(parent: int) -> None:
    """In a worker process: leave Ctrl-C to the parent, and do not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if os.name == "nt" and (process := multiprocessing.parent_process()):
            process.join()  # Windows never changes a process's parent.
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
