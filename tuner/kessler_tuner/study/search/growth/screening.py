"""Screening many edits at once.

A trial makes several edits together, so every case bears on several of them, and a regression tells their effects
apart. Each generation tries those that are likeliest to gain, and a later one tries fewer of them, more often.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from kessler_spaces.growth.edits import Edit
from kessler_spaces.growth.sketches import Sketch
from kessler_tuner.study.search.growth.effects import Effects, Memory
from kessler_tuner.study.search.growth.racing import Effort, Generation, Play

TRIALS_FOR_A_FAMILY = 1.3
FEWEST_GENERATIONS = 6
FINALISTS = 16  # In the last generation.
WORTHWHILE = 0.08  # A gain, as a share of the luck of one case.
PLAIN_START, SHUFFLE = (
    0.4,
    0.3,
)  # In standard errors: the head start of a plain edit, and the chance in each one's turn.
MOST_MIXED = 12  # Edits in a trial.
DOUBT = 1.0  # The variance of all the effects in a trial, beside that of its error.


def screen(
    sketch: Sketch, edits: Sequence[Edit], effort: Effort, random: np.random.Generator, memory: Memory
) -> Play[list[tuple[Edit, float]]]:
    """The best edit of each place, with its estimated gain, the best first. Empty if no trial beat the sketch.

    `memory` has what earlier screenings found of each family, and is brought up to date.
    """
    if not edits:
        return []
    effects, beaten = Effects(edits, memory), False
    starts, families = PLAIN_START * np.array([each.is_plain for each in edits]), effects.families.tolist()
    generations = max(FEWEST_GENERATIONS, round(TRIALS_FOR_A_FAMILY * len(effects.keys) / effort.population))
    for count in np.geomspace(max(len(effects.keys), FINALISTS), FINALISTS, generations * effort.repeats):
        promise = (effects.means - WORTHWHILE * effects.luck) / effects.errors
        order = np.argsort(-random.normal(promise + starts, SHUFFLE)).tolist()
        deck = dealt(first_of_each(order, families)[: round(count)], random)
        mixtures = [(sketch, []), *(mixture(sketch, edits, deck, effects) for _ in range(effort.population - 1))]
        scores = yield Generation([each for each, _ in mixtures], effort.cases)
        effects.add([made for _, made in mixtures], scores.table)
        beaten |= bool(scores.means.max() > scores.means[0])
    memory.update(effects.memory())
    tried = sorted({index for made in effects.made for index in made}, key=lambda index: -effects.means[index])
    best = first_of_each(tried, [each.place for each in edits]) if beaten else []
    return [(edits[index], effects.means[index]) for index in best]


def first_of_each(order: Iterable[int], groups: Sequence[Hashable]) -> list[int]:
    found: dict[Hashable, int] = {}
    for index in order:
        found.setdefault(groups[index], index)
    return list(found.values())


def dealt(indices: Sequence[int], random: np.random.Generator) -> Iterator[int]:
    """In their order, and then again and again in any."""
    yield from indices
    while True:
        yield from random.permutation(indices).tolist()


def mixture(sketch: Sketch, edits: Sequence[Edit], deck: Iterator[int], effects: Effects) -> tuple[Sketch, list[int]]:
    """With the next edits of the deck that go together, until their effects are as much in doubt as a trial's score.

    So an edit that may be ruinous plays almost alone, and harmless ones play many at a time.
    """
    made: list[int] = []
    doubt = 0.0
    for _, index in zip(range(MOST_MIXED), deck, strict=False):
        if all(edits[index].place != edits[each].place for each in made) and (edited := edits[index].apply(sketch)):
            sketch, made = edited, [*made, index]
            doubt += effects.errors[index] ** 2 + (effects.means[index] / 2.0) ** 2
        if doubt > DOUBT * effects.noise**2:
            break
    return sketch, made
