"""Tuning points, corners and constants together, with CMA-ES."""

import logging
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from kessler_spaces.growth.cards import Card, takes_points
from kessler_spaces.growth.decisions import Watched
from kessler_spaces.growth.edits import movable_scales
from kessler_spaces.growth.sketches import Sketch
from kessler_spaces.growth.terms import Scale
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.search.cma_es import CmaEs
from kessler_tuner.study.search.growth.racing import Effort, Generation, Play, race
from kessler_tuner.study.search.ranking import Batch

GENERATIONS = 12  # Between races.
MOST_RACES = 3
STEPS = (1.0, 0.2, 0.04)  # Times the sizes below, in turn, for as long as nothing is gained.
PATIENCE = 3  # Generations in which no trial beats the start.
POINTS_STEP = 0.7  # Of the size of a system's output: how far all its rules together move it at first.
CORNER_STEP = 0.15  # Of a ramp's width.
MOST_WITH_CORNERS = 48  # Coordinates. Where there would be more, only the screening moves corners.
WEIGHT_STEP = 0.15
PARAMETER_STEP = 0.1  # Of a very large move.
RIDGE = 0.01  # It limits the points of a rule that seldom fires.

Move = Callable[[Card, Floats], Card]

log = logging.getLogger(__name__)


class Coordinates:
    """A sketch's numbers as a vector, in which each step of 1 alters the recorded outputs as much as any other."""

    def __init__(self, sketch: Sketch, watched: Mapping[str, Watched]) -> None:
        self.sketch, self.watched, self.count = sketch, watched, len(sketch.point)
        self.parts: list[tuple[str, slice, Move]] = []
        for name, each in watched.items():
            card = sketch.cards[name]
            if card.amounts:
                self.add(name, *amount_moves(card, each))
        scales = {name: movable_scales(sketch.cards[name].without_idle_rules(), x) for name, x in watched.items()}
        if self.count + 2 * sum(map(len, scales.values())) <= MOST_WITH_CORNERS:
            for name in filter(scales.get, scales):
                self.add(name, *corner_moves(sketch.cards[name], scales[name], watched[name]))

    def add(self, system: str, count: int, move: Move) -> None:
        self.parts.append((system, slice(self.count, self.count + count), move))
        self.count += count

    def at(self, vector: Floats) -> Sketch:
        sketch, cards = self.sketch, dict(self.sketch.cards)
        for system, where, move in self.parts:
            cards[system] = move(cards[system], vector[where])
        point = sketch.point + PARAMETER_STEP * sketch.stock.space.scales * vector[: len(sketch.point)]
        return Sketch(sketch.stock, sketch.point, cards).with_point(point.tolist()).rescaled(self.watched)


def amount_moves(card: Card, watched: Watched) -> tuple[int, Move]:
    amounts = np.array(card.amounts)
    if not takes_points(watched.system):
        return len(amounts), lambda other, x: other.with_amounts((amounts + WEIGHT_STEP * x).clip(0, 1).tolist(), 0.0)
    truths = watched.truths_of(card.draft)
    variances, axes = np.linalg.eigh(truths @ truths.T / truths.shape[1])
    whitening = POINTS_STEP * watched.size * (axes / np.sqrt((variances + RIDGE) * len(truths))) @ axes.T

    def move(other: Card, vector: Floats) -> Card:
        shift, *more = whitening @ vector
        return other.with_amounts((amounts + more).tolist(), card.shift + (0.0 if watched.ranks else shift))

    return len(truths), move


def corner_moves(card: Card, scales: Sequence[Scale], watched: Watched) -> tuple[int, Move]:
    starts = [np.ravel(card.draft.ramps(scale.name)) for scale in scales]
    ends = np.cumsum([len(each) for each in starts])

    def move(other: Card, vector: Floats) -> Card:
        moved = other
        for scale, corners, part in zip(scales, starts, np.split(vector, ends[:-1]), strict=True):
            places = watched.placed(scale, corners + CORNER_STEP * np.diff(corners)[::2].repeat(2) * part)
            moved = moved.with_corners(scale, places) or moved
        return watched.refitted(moved, other)

    return int(ends[-1]), move


def tune(
    sketch: Sketch,
    watched: Mapping[str, Watched],
    effort: Effort,
    random: np.random.Generator,
    note: Callable[[Sketch], object],
) -> Play[Sketch]:
    """It goes on while the centre of the search gains on fresh cases. When that stalls, each trial gets more cases.

    `note` is given each sketch that is the best so far.
    """
    coordinates, best, has_stalled, beaten = Coordinates(sketch, watched), sketch, False, False
    if coordinates.count < 2:
        return sketch
    steps = STEPS if sketch.size else STEPS[:1]  # Rules that are nearly right need smaller ones.
    optimisers = (CmaEs(np.zeros(coordinates.count), effort.population, np.full(coordinates.count, x)) for x in steps)
    optimiser, best_vector = next(optimisers), np.zeros(coordinates.count)
    for _ in range(MOST_RACES):
        centres = []
        for generation in range(1, GENERATIONS * effort.repeats + 1):
            points = optimiser.ask(random)
            scores = yield Generation([best, *map(coordinates.at, points)], effort.cases)
            optimiser.tell(Batch(np.arange(len(points)), points, -scores.means[1:, None], scores.violations[1:]))
            centres.append(optimiser.centre())
            beaten |= scores.leader() != 0
            if beaten and not best.size:  # Or a search that ends before its first race would have no rules to show.
                note(coordinates.at(centres[-1]))
            if generation % PATIENCE == 0 and not beaten:
                if (finer := next(optimisers, None)) is None:
                    return best
                optimiser = finer
        lately = np.mean(centres[-len(centres) // 3 :], axis=0)
        # Where luck outweighs the differences between trials, the centre wanders, and a part of its way is better.
        vectors = [lately, (lately + best_vector) / 2.0]
        challengers = list(map(coordinates.at, vectors))
        winner, gap = yield from race(best, challengers, effort)
        log.debug("Tuning %d numbers on %d cases gained %.1f standard errors.", coordinates.count, effort.cases, gap)
        if gap:
            best, best_vector, has_stalled = winner, vectors[challengers.index(winner)], False
            note(best)
        elif has_stalled or effort.is_noisy:
            break
        else:
            effort, has_stalled = effort.doubled(), True
            optimiser = next(optimisers, optimiser) if best is sketch else optimiser
    return best
