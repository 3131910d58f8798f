"""The loops that Python calls into, so that it is not called back for each frame or case."""

from collections.abc import Sequence

from kessler_tuner.tasks.kessler.sim.game import advance, begin_flying, fly, note_score, set_up
from kessler_tuner.tasks.kessler.sim.start import AsteroidStart, Opening, ShipStart
from kessler_tuner.tasks.kessler.sim.state import Game, Score


class StartAddresses:
    """The addresses of one game's start."""

    opening: Sequence[Opening]
    asteroids: Sequence[AsteroidStart]
    ships: Sequence[ShipStart]


def play_many(game: Game, starts: Sequence[StartAddresses], count: int, side: int, scores: Sequence[Score]) -> None:
    """Score the ship on `side` in each game. The game in which an agent raises is left marked as failed."""
    for k in range(count):
        start, score = starts[k], scores[k]
        score.failed, score.possible_hits = True, start.opening[0].possible_hits
        set_up(game, start.opening[0], start.asteroids, start.ships)
        for n in range(game.ships):
            begin_flying(game.crafts[n])
        while not game.over:
            for n in range(game.ships):
                if game.crafts[n].ship.lives > 0:
                    fly(game.crafts[n])
            advance(game)
        note_score(game, side, score)
        score.failed, score.work = False, game.crafts[side].decision.work
