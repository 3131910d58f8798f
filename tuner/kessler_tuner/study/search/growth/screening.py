"""Screening many edits at once.

A trial makes several edits together, so every case bears on several of them, and a regression tells their effects
apart. The most promising quarter go on to the next stage, as in successive halving.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from kessler_spaces.growth.edits import Edit
from kessler_spaces.growth.sketches import Sketch
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.search.growth.racing import Effort, Generation, Play

MOST_MIXED = 8  # Edits in a trial, on average.
PLAIN_ODDS = 10.0  # By which a plain edit is likelier to be the first of its family that is tried.
SURVIVING = 0.25
SHORTER = 0.7  # The trials of each stage, as a share of the last one's.
FEWEST_GENERATIONS = 3.0  # Of a stage.
FINALISTS = 8
MOST_OF_A_FAMILY = 2  # In a stage.
REMEMBERED = 0.5  # Of what a family was last found to gain.
PRIOR = 0.2  # The spread of an edit's own effect, as a share of that of the trials' scores.
SHARED = {"family": 1.0, "system": 0.5}  # The spread of the effect that these have in common, beside that.


def screen(
    sketch: Sketch, edits: Sequence[Edit], effort: Effort, random: np.random.Generator, memory: dict[Hashable, float]
) -> Play[list[tuple[Edit, float]]]:
    """The best edit of each place, with its estimated gain, the best first. Empty if no trial beat the sketch.

    `memory` has what earlier screenings found of each family. It counts for something, and is brought up to date.
    """
    if not edits:
        return []
    edits = sorted(edits, key=lambda each: random.random() / (PLAIN_ODDS if each.is_plain else 1.0))
    population, cases = effort.population, effort.cases
    families = [(each.place, each.way) for each in edits]
    running = best_of(range(len(edits)), families, 1)
    regression, generations, beaten = Regression(edits), max(FEWEST_GENERATIONS, len(running) / 2.0 / population), False
    remembered = REMEMBERED * np.array([memory.get(each, 0.0) for each in families])
    while running:
        mixed = min(2 * cases, MOST_MIXED, max(1.0, len(running) / 3.0))
        deck = dealt(running, random)
        for _ in range(round(generations)):
            sizes = [0, *random.integers(1, round(2 * mixed), population - 1, endpoint=False).tolist()]
            mixtures = [mixture(sketch, edits, deck, size) for size in sizes]
            means = (yield Generation([each for each, _ in mixtures], cases)).means
            regression.add([made for _, made in mixtures], means)
            beaten |= bool(means.max() > means[0])
        if not beaten:
            break
        effects = regression.effects() + remembered
        memory.update((families[index], effects[index]) for index in np.argsort(effects))  # Each family's best.
        order = np.argsort(-effects, kind="stable").tolist()
        if len(running) <= 2 * FINALISTS:
            order.sort(key=lambda index: index not in running)
            best = best_of(order, [each.place for each in edits], 1)
            return [(edits[index], effects[index] if index in running else 0.0) for index in best]
        count = max(round(SURVIVING * len(running)), round(1.5 * FINALISTS))
        running = best_of(order, families, 1 if count <= 2 * FINALISTS else MOST_OF_A_FAMILY)[:count]
        generations = max(FEWEST_GENERATIONS, SHORTER * generations)
    return []


def best_of(order: Sequence[int], groups: Sequence[Hashable], most: int) -> list[int]:
    counts, found = Counter[Hashable](), []
    for index in order:
        counts[groups[index]] += 1
        if counts[groups[index]] <= most:
            found.append(index)
    return found


def dealt(indices: Sequence[int], random: np.random.Generator) -> Iterator[int]:
    """Each comes as often as any other."""
    while True:
        yield from random.permutation(indices).tolist()


def mixture(sketch: Sketch, edits: Sequence[Edit], deck: Iterator[int], size: int) -> tuple[Sketch, list[int]]:
    """With the next edits of the deck, but for any that does not go with the others."""
    made: list[int] = []
    for index in (next(deck) for _ in range(size)):
        if all(edits[index].place != edits[each].place for each in made) and (edited := edits[index].apply(sketch)):
            sketch, made = edited, [*made, index]
    return sketch, made


class Regression:
    """Ridge regression of scores on the edits that were made. What an edit shows counts for its family too."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        groups: dict[str, list[Hashable]] = {
            "family": [(each.place, each.way) for each in edits],
            "system": [(each.system, each.idle is None) for each in edits],
        }
        shared = [SHARED[name] * indicators([[key] for key in codes(keys)]) for name, keys in groups.items()]
        self.features = sparse.hstack([sparse.identity(len(edits)), *shared]).tocsr()
        self.made: list[list[int]] = []
        self.generations: list[Floats] = []

    def add(self, made: list[list[int]], scores: Floats) -> None:
        """One ruinous edit would hide what the others in its trial do, so the worst scores are drawn in."""
        middle, high = np.quantile(scores, [0.5, 0.9])
        self.made += made
        self.generations.append(np.maximum(scores - middle, -2.0 * (high - middle) or -np.inf))

    def effects(self) -> Floats:
        sizes, spreads = [len(each) for each in self.generations], np.array([each.std() for each in self.generations])
        scores = np.concatenate(self.generations) / np.repeat((spreads + spreads.mean()) / 2.0, sizes)
        edits = PRIOR * indicators(self.made, self.features.shape[0]) @ self.features
        cases = indicators([[number] for number, size in enumerate(sizes) for _ in range(size)])
        solution = lsqr(sparse.hstack([edits, cases]), scores, damp=1.0)[0]
        return np.asarray(PRIOR * self.features @ solution[: self.features.shape[1]])


def codes(keys: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def indicators(rows: Sequence[Sequence[int]], width: int | None = None) -> sparse.csr_matrix:
    """A matrix with a 1 in each of a row's columns."""
    columns = [column for row in rows for column in row]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(rows), width or max(columns) + 1))
