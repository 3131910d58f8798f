"""Playing in parallel through joblib: threads for the simulator, processes for Python code, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from uuid import uuid4

import numpy as np
from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from kessler_agent.errors import InputError
from kessler_agent.files.access import files_read, note_read
from kessler_tuner.runtime.parcels import Parcel, pack, unpack
from kessler_tuner.runtime.user_code import begin_command, not_installed, user_file
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.matches import SCORE, Engine, Match, Scores
from kessler_tuner.tasks.kessler.players import Player

MAX_JOBS = 1_024
TASKS_A_JOB = 8  # So that the last task leaves the other cores idle only briefly.
TASKS_A_DASK_THREAD = 2  # Each costs the scheduler some milliseconds.
ALL_AT_ONCE = {"batch_size": 1, "pre_dispatch": "all"}
DIED = "The process that ran this died without a traceback, as after os._exit() or a crash in compiled code.\n"

Task = TypeVar("Task")
Result = TypeVar("Result")
Games = tuple[Sequence[Player], Sequence[Match], Engine]
Where = Literal["here", "threads", "processes"]
Block = tuple[slice, slice]

log = logging.getLogger(__name__)
one_game_at_a_time = threading.Lock()  # kesslergame seeds the global random generator, and a Dask worker has threads.


class Workers:
    """Stateless workers. Results never depend on how many there are. Use it in a `with` block."""

    def __init__(self, jobs: int | None = None, dask: str | None = None) -> None:
        if jobs is not None and jobs != -1 and not 1 <= jobs <= MAX_JOBS:
            raise InputError(f"Give a number from 1 to {MAX_JOBS:,}, or leave it out to use every core.", "--jobs")
        self.jobs: int = cpu_count() if jobs in (None, -1) else jobs
        self.open = ExitStack()
        self.pools: dict[Where, Any] = {}
        self.cluster, self.command = None, uuid4().hex
        begin_command(self.command)
        if dask is not None:
            from kessler_tuner.runtime.cluster import Cluster  # Dask takes a second to import.

            self.cluster = self.open.enter_context(Cluster(dask))

    def __enter__(self) -> Self:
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
        try:
            return self.attempt(function, tasks, where)
        except BrokenProcessPool:
            log.warning("A worker died. Its work is being done again.")
        try:
            return self.attempt(function, tasks, where)
        except BrokenProcessPool:
            return [self.alone(function, task, if_fatal) for task in tasks]

    def alone(self, function: Callable[[Task], Result], task: Task, if_fatal: Callable[[Task], Result]) -> Result:
        try:
            return self.attempt(function, [task], "processes")[0]
        except BrokenProcessPool:
            return if_fatal(task)

    def attempt(self, function: Callable[[Task], Result], tasks: Sequence[Task], where: Where) -> list[Result]:
        if where == "threads":
            if where not in self.pools:
                self.pools[where] = self.open.enter_context(Parallel(self.jobs, "threading", **ALL_AT_ONCE))
            return list(self.pools[where](delayed(function)(task) for task in tasks))
        run = self.in_one_process if self.jobs == 1 else self.in_processes
        done = run(partial(for_command, self.command, function), tasks)
        note_read(*(path for _, read in done for path in read))
        return [result for result, _ in done]

    def in_processes(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """joblib keeps the processes between calls. A Parallel that was kept would replace dead ones bare."""
        follow = {"initializer": follow_parent, "initargs": (os.getpid(),)}
        pool = Parallel(self.jobs, "loky", max_nbytes=None, **ALL_AT_ONCE, **follow)
        return list(pool(delayed(function)(task) for task in tasks))

    def in_one_process(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """joblib would run a single job in this process."""
        if "processes" not in self.pools:
            self.pools["processes"] = ProcessPoolExecutor(1, initializer=follow_parent, initargs=(os.getpid(),))
            self.open.callback(self.pools["processes"].shutdown, kill_workers=True)
        try:
            return list(self.pools["processes"].map(function, tasks))
        except BrokenProcessPool:
            del self.pools["processes"]
            raise

    def place_for(self, engine: Engine, players: Sequence[Player | None]) -> Where | None:
        """A controller's file may crash its process or leave a thread behind, so it never plays in ours."""
        controllers = list({id(each): each for each in players if isinstance(each, UserController)}.values())
        if not controllers:
            return "threads" if engine.name == "fast" and self.jobs > 1 else None
        objects = [each.given for each in controllers if each.path is None]
        return "here" if objects and (self.jobs == 1 or not can_be_sent(objects)) else "processes"

    def warm_up(self, engine: Engine, players: Sequence[Player | None]) -> None:
        """Compile here, so that the workers do not each do it; then start them, so that this is not timed."""
        if not self.cluster:
            present = [each for each in players if each is not None]
            warm_task((engine, present))
            self.map(warm_task, [(engine, present)] * self.jobs, warm_task, self.place_for(engine, players))

    def play(self, players: Sequence[Player], matches: Sequence[Match], engine: Engine) -> Scores:
        """Every player plays every match."""
        blocks = self.blocks(len(players), len(matches))
        tasks: list[Games] = [(players[rows], matches[columns], engine) for rows, columns in blocks]
        scores = Scores(np.zeros((len(players), len(matches)), SCORE), {})
        everyone = [*players, *(match.rival for match in matches)]
        if self.cluster:
            files = {each.path: each.file for each in everyone if isinstance(each, UserController) and each.path}
            parcels = {path: pack(file) for path, file in files.items()}
            results = self.cluster.map(play_far_away, [(task, parcels) for task in tasks])
        else:
            results = self.map(play_task, tasks, self.play_singly, self.place_for(engine, everyone))
        for (rows, columns), result in zip(blocks, results, strict=True):
            place(result, scores, rows.start, columns.start)
        return scores

    def play_singly(self, task: Games) -> Scores:
        """Find the games that kill their process, and fail only those."""
        players, matches, engine = task
        scores = Scores(np.zeros((len(players), len(matches)), SCORE), {})
        for row, column in np.ndindex(scores.table.shape):
            game: Games = [players[row]], [matches[column]], engine
            place(self.alone(play_task, game, fatal_game), scores, row, column)
        return scores


def for_command(command: str, function: Callable[[Task], Result], task: Task) -> tuple[Result, set[Path]]:
    """In a worker process. With the result come the files that it read, which the command must not overwrite."""
    begin_command(command)
    with files_read() as read:
        return function(task), not_installed(read)


def cut(count: int, pieces: int) -> list[slice]:
    pieces = min(count, pieces)
    return [slice(start, stop) for start, stop in pairwise(count * piece // pieces for piece in range(pieces + 1))]


def place(block: Scores, scores: Scores, top: int, left: int) -> None:
    rows, columns = block.table.shape
    scores.table[top : top + rows, left : left + columns] = block.table
    scores.errors.update({(top + row, left + column): text for (row, column), text in block.errors.items()})


def play_task(task: Games) -> Scores:
    from kessler_tuner.tasks.kessler.engines.games import (
        play_games,  # Numba takes a second to import, and a user's cost needs none.
    )

    players, matches, engine = task
    compiled = all(not isinstance(each, UserController) for each in [*players, *(match.rival for match in matches)])
    with nullcontext() if engine.name == "fast" and compiled else one_game_at_a_time:
        return play_games(*task)


def play_far_away(task: tuple[Games, dict[Path, Parcel]]) -> Scores:
    (players, matches, engine), parcels = task

    def here(player: Player) -> Player:
        if not isinstance(player, UserController) or player.path is None:
            return player
        path = unpack(parcels[player.path])
        return player if path == player.path else replace(player, path=path, root=None)

    matches = [match._replace(rival=match.rival and here(match.rival)) for match in matches]
    return play_task((list(map(here, players)), matches, engine))


def warm_task(task: tuple[Engine, Sequence[Player]]) -> None:
    from kessler_tuner.tasks.kessler.engines.games import warm_up

    warm_up(*task)
    for player in task[1]:
        if isinstance(player, UserController) and player.path:
            user_file(player.path, player.root)  # Its imports may take seconds.


def can_be_sent(objects: object) -> bool:
    try:
        dumps(objects)
    except Exception:
        return False
    return True


def fatal_game(task: Games) -> Scores:
    table = np.zeros((1, 1), SCORE)
    table["failed"], table["possible_hits"] = True, task[1][0].scenario.possible_hits
    return Scores(table, {(0, 0): DIED})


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
