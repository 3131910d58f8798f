"""How many cases each stage after the search gets. A stage is sized by what it must decide, within a share of the
search's own cases."""

import math
from itertools import pairwise
from typing import NamedTuple

from kessler_tuner.study.cases import Draw
from kessler_tuner.study.summary import Estimate

# Streams of validation cases: a choice is never judged by its own. A set of edits takes two.
RACE, WORTH, CONFIRMATION, SIZES, GROWTH, PRUNING, PUTTING_BACK = 0, 2, 3, 4, 5, 10, 12
ROUNDS = 4  # Each doubles the cases played so far.
FIRST_ROUND = 16  # Cases, at least.
CONFIRMING = 2  # Times a finalist's cases. Only two agents play them.
EDITS_AT_FULL_BUDGET = 12  # With more edits than this, each is measured on fewer cases.
FEWEST_CASES = 32
PROOF = 8  # Times the cases of one comparison. To show that a loss is small takes more than to find the largest.
SCREENING = 32  # Times the cases of one comparison, shared among all the mixtures of edits.
PROOF_PRECISION = 0.4  # Of the tolerance: the half-width of the interval that proves edits harmless.
WORTH_PRECISION = 0.125  # Of the gain: the half-width of the interval of a rule's or a change's worth.
TEST_PRECISION = 0.1  # Of the gain: the half-width of the test's interval, for which it goes beyond an ample test.
AMPLE_TEST = 1_000  # Cases.


class Budget(NamedTuple):
    """Unless the study says: a share of the search's cases, within limits."""

    share: float
    fewest: int
    most: int

    def after(self, search_cases: int) -> int:
        return min(max(int(search_cases * self.share), self.fewest), self.most)


VALIDATION = Budget(1 / 80, 128, 1_000)  # For each finalist.
SLOW_VALIDATION = Budget(1 / 80, 12, 1_000)
TEST = Budget(1 / 25, 128, 2_000)
SLOW_TEST = Budget(1 / 100, 10, 200)


def rounds(stream: int, budget: int) -> list[Draw]:
    stops = sorted({min(budget, max(FIRST_ROUND, budget >> halvings)) for halvings in range(ROUNDS)})
    return [Draw("validation", stream, stop, start) for start, stop in pairwise([0, *stops])]


def cases_for(half_width: float, known: Estimate, cases: int) -> float:
    """How many give an interval of this half-width, if they are as noisy as the `cases` that gave one that is known."""
    if known.low is None or known.high is None or half_width <= 0.0:
        return math.inf
    return cases * ((known.high - known.low) / 2.0 / half_width) ** 2


def cases_an_edit(edits: int, budget: int) -> int:
    return min(budget, max(FEWEST_CASES, budget * EDITS_AT_FULL_BUDGET // max(edits, 1)))


def weighing_cases(edits: int, budget: int) -> int:
    return (edits + 1) * cases_an_edit(edits, budget)


def editing_cases(edits: int, budget: int, screen: bool) -> int:
    """The usual number, from weighing the edits to proving the chosen ones harmless."""
    weighing = (edits + 1) * FEWEST_CASES + budget * SCREENING if screen else weighing_cases(edits, budget)
    return weighing + budget * PROOF * 6
