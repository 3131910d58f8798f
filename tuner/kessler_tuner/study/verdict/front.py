"""Trade-offs: the agents that are shown to be on the front, and the best agent of each size."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from kessler_agent.errors import plural
from kessler_spaces.space import Space
from kessler_tuner.study.intervals import CONFIDENCE
from kessler_tuner.study.measures import Constraint
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.task import Candidate, Task
from kessler_tuner.study.verdict.budgets import SIZES
from kessler_tuner.study.verdict.evidence import check
from kessler_tuner.study.verdict.pruning import droppable, may_shrink, places, without, worths


def shown_front(sample: Sample, rows: Sequence[int], objectives: list[str], limits: Sequence[Constraint]) -> list[int]:
    """Of some agents, the favourite first, those of which each is shown to beat each other on some objective.

    So none of them is beaten on everything by another. The error rate is shared out among all the comparisons.
    """
    counted = [each for each in limits if not each.timed]
    claims = len(rows) * (len(rows) - 1) // 2 * max(len(objectives) - 1, 1)
    if counted:
        claims += len(rows)
    confidence = 1.0 - (1.0 - CONFIDENCE) / max(claims, 1)
    rows = [row for row in rows if all(check(sample, row, x, confidence).status == "met" for x in counted)]

    def beats(one: int, other: int, name: str) -> bool:
        gap = sample.estimate(name, one, other, confidence)
        return gap.above_zero if sample.measures[name].sign > 0 else gap.below_zero

    edge = {pair: any(beats(*pair, name) for name in objectives) for pair in permutations(rows, 2)}
    kept = list(rows)
    for row in reversed(rows):
        if not all(edge[row, other] for other in kept if other != row):
            kept.remove(row)
    for row in rows:  # The one that it could not be told from may have gone since.
        if row not in kept and all(edge[row, other] and edge[other, row] for other in kept):
            kept.append(row)
    first = -sample.measures[objectives[0]].sign * sample.means(objectives[0])
    return sorted(kept, key=lambda row: first[row])


def fill_sizes(task: Task, space: Space, best_first: Sequence[Candidate], games: int) -> list[Candidate]:
    """Agents for the numbers of rules that no finalist has: the next larger one, less its least valuable rules."""
    by_size = {len(places(each.agent)): each for each in reversed(best_first)}
    found = []
    for size, (origin, agent, _) in by_size.items():
        if size - 1 in by_size or size <= len(agent.systems):
            continue
        worth = worths(task, agent, SIZES, games)
        dropped: list[tuple[str, int]] = []
        for place in sorted(droppable(space, agent), key=lambda place: np.nan_to_num(worth[place].mean, nan=np.inf)):
            smaller = without(agent, [*dropped, place])
            if size - len(dropped) - 1 not in by_size and may_shrink(space, agent, smaller):
                dropped.append(place)
                found.append(Candidate(f"{origin} less {plural(len(dropped), 'rule')}", smaller))
    return found
