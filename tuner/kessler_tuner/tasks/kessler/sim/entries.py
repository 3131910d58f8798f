"""The loops that Python calls into, so that it is not called back for each frame or case."""

from collections.abc import Callable, Sequence

from kessler_agent.fuzzy.steps import Floats, Sheet, Step
from kessler_tuner.runtime.compiler.records import SHEET_WIDTH
from kessler_tuner.tasks.kessler.sim.game import advance, begin_flying, fly, note_score, set_up
from kessler_tuner.tasks.kessler.sim.start import AsteroidStart, Opening, ShipStart
from kessler_tuner.tasks.kessler.sim.state import Game, Score


class Fixture:
    """The addresses of one game's start."""

    opening: Sequence[Opening]
    asteroids: Sequence[AsteroidStart]
    ships: Sequence[ShipStart]


def play_many(game: Game, fixtures: Sequence[Fixture], count: int, side: int, scores: Sequence[Score]) -> None:
    """Score the ship on `side` in each game. The game in which an agent raises is left marked as failed."""
    for k in range(count):
        fixture, score = fixtures[k], scores[k]
        score.failed, score.possible_hits = True, fixture.opening[0].possible_hits
        set_up(game, fixture.opening[0], fixture.asteroids, fixture.ships)
        for n in range(game.ships):
            begin_flying(game.crafts[n])
        while not game.over:
            for n in range(game.ships):
                if game.crafts[n].ship.lives > 0:
                    fly(game.crafts[n])
            advance(game)
        note_score(game, side, score)
        score.failed, score.work = False, game.crafts[side].decision.work


def infer_table(
    infer: Callable[[Sequence[Step], int, int, Sheet, int], None],
    steps: Sequence[Step],
    count: int,
    sheet: Sheet,
    rows: Sequence[int],
    inputs: int,
    columns: int,
    table: Floats,
    total: int,
) -> None:
    """Run the steps on `total` cases. The table's columns lie end to end, the inputs first, and each has a row."""
    first = 0
    while first < total:
        cases = SHEET_WIDTH if total - first > SHEET_WIDTH else total - first
        for n in range(inputs):
            row = sheet[rows[n]]
            for i in range(cases):
                row[i] = table[n * total + first + i]
        infer(steps, 0, count, sheet, cases)
        for n in range(inputs, columns):
            row = sheet[rows[n]]
            for i in range(cases):
                table[n * total + first + i] = row[i]
        first += cases
