"""Games shared out among workers: threads for the simulator, and processes for Python code."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np

from kessler_tuner.runtime.workers import DIED, Where, Workers, can_be_sent
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines import games
from kessler_tuner.tasks.kessler.engines.matches import SCORE, Engine, Match, Scores
from kessler_tuner.tasks.kessler.players import Player

Games = tuple[Sequence[Player], Sequence[Match], Engine]

FEW_GAMES = 4  # In kesslergame. Agents play so many in about the time that it takes to start other processes.

one_game_at_a_time = threading.Lock()  # kesslergame seeds the global random generator, and a Dask worker has threads.


def place_for(workers: Workers, engine: Engine, players: Sequence[Player | None]) -> Where | None:
    """A controller's file may crash its process or leave a thread behind, so it never plays in ours."""
    controllers = list({id(each): each for each in players if isinstance(each, UserController)}.values())
    if not controllers:
        return "threads" if engine.name == "fast" and workers.jobs > 1 else None
    objects = [each.given for each in controllers if each.path is None]
    return "here" if objects and (workers.jobs == 1 or not can_be_sent(objects)) else "processes"


def warm_up(workers: Workers, engine: Engine, players: Sequence[Player | None]) -> None:
    """Compile here, so that the workers do not each do it; then start them, so that this is not timed."""
    if workers.cluster:
        for each in {id(x): x for x in players if isinstance(x, UserController) and x.path}.values():
            controller_files(each)  # The cluster is sent what that finds.
    else:
        present = [each for each in players if each is not None]
        warm_task((engine, present))
        workers.map(warm_task, [(engine, present)] * workers.jobs, warm_task, place_for(workers, engine, players))


def play(workers: Workers, players: Sequence[Player], matches: Sequence[Match], engine: Engine) -> Scores:
    """Every player plays every match."""
    blocks = workers.blocks(len(players), len(matches))
    tasks: list[Games] = [(players[rows], matches[columns], engine) for rows, columns in blocks]
    scores = Scores(np.zeros((len(players), len(matches)), SCORE), {})
    everyone = [*players, *(match.rival for match in matches)]
    where = place_for(workers, engine, everyone) or ("here" if scores.table.size <= FEW_GAMES else None)
    results = workers.map(play_task, tasks, partial(play_singly, workers), where)
    for (rows, columns), result in zip(blocks, results, strict=True):
        place(result, scores, rows.start, columns.start)
    return scores


def play_singly(workers: Workers, task: Games) -> Scores:
    """Find the games that kill their process, and fail only those."""
    players, matches, engine = task
    scores = Scores(np.zeros((len(players), len(matches)), SCORE), {})
    for row, column in np.ndindex(scores.table.shape):
        game: Games = [players[row]], [matches[column]], engine
        place(workers.alone(play_task, game, fatal_game), scores, row, column)
    return scores


def place(block: Scores, scores: Scores, top: int, left: int) -> None:
    rows, columns = block.table.shape
    scores.table[top : top + rows, left : left + columns] = block.table
    scores.errors.update({(top + row, left + column): text for (row, column), text in block.errors.items()})


def play_task(task: Games) -> Scores:
    players, matches, engine = task
    compiled = all(not isinstance(each, UserController) for each in [*players, *(match.rival for match in matches)])
    with nullcontext() if engine.name == "fast" and compiled else one_game_at_a_time:
        return games.play_games(*task)


def warm_task(task: tuple[Engine, Sequence[Player]]) -> None:
    games.warm_up(*task)
    for player in task[1]:
        if isinstance(player, UserController) and player.path:
            player.file.fresh()  # Its imports may take seconds.


def fatal_game(task: Games) -> Scores:
    table = np.zeros((1, 1), SCORE)
    table["failed"], table["possible_hits"] = True, task[1][0].scenario.possible_hits
    return Scores(table, {(0, 0): DIED})
