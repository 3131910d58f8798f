"""Screening, on edits whose effects are known. An agent is here only the list of the edits that were made."""

import numpy as np
import pytest

from kessler_spaces.growth.edits import Edit
from kessler_tuner.study.search.growth.racing import Effort, Scores
from kessler_tuner.study.search.growth.screening import screen

EFFORT = Effort(population=32, cases=8, most_cases=8, is_noisy=True)
COUNT, GAINING = 300, {7, 150, 299}
EDITS = [Edit(lambda made, x=index: (*made, x), "y", index, "up") for index in range(COUNT)]


def screened(effects, seed, memory):
    """The edits that it ranks, and how many trials it took."""
    random, trials = np.random.default_rng(seed), 0
    screening = screen((), EDITS, EFFORT, random, memory)
    generation = next(screening)
    while True:
        means = np.array([sum(effects[index] for index in made) for made in generation.sketches], float)
        table, trials = random.normal(means[:, None], 1.0, (len(means), generation.cases)), trials + len(means)
        try:
            generation = screening.send(Scores(table, np.zeros(len(means))))
        except StopIteration as end:
            return [edit.place for edit, _ in end.value], trials


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_few_edits_that_gain_among_useless_and_ruinous_ones(seed):
    effects = [0.6 if index in GAINING else -5.0 if index % 40 == 0 else 0.0 for index in range(COUNT)]
    ranked, trials = screened(effects, seed, {})
    assert len(GAINING & set(ranked[:8])) >= 2 and trials < 1.5 * COUNT


def test_it_remembers_which_edits_did_harm():
    effects, memory = [-1.0 if index % 10 == 0 else 0.0 for index in range(COUNT)], {}
    screened(effects, 0, memory)
    means = np.array([memory[each.family][0] for each in EDITS])
    assert means[::10].mean() < np.quantile(np.delete(means, np.s_[::10]), 0.1)
