"""Playing sketches on shared cases, and choosing among them on fresh ones."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from kessler_spaces.growth.sketches import Sketch
from kessler_tuner.study.intervals import Floats

ROUNDS = (1 / 8, 1 / 8, 1 / 4, 1 / 2)  # The shares of a race's cases.
RACE = 48  # Times a trial's cases.
FEWEST_CASES = 16  # In a round.
HOLDS, CLEAR, BEHIND = 1.5, 3.0, 2.0  # Standard errors of a gain that is kept, or ends a race, and of a gap that does.
HARMLESS = 0.5  # And of a loss that a smaller sketch may show.

Result = TypeVar("Result")


class Effort(NamedTuple):
    population: int  # Trials in a generation.
    cases: int  # For each trial.
    most_cases: int
    is_noisy: bool  # Whether any edit brings other luck, which outweighs most gains.
    repeats: int = 1  # Times the usual generations. More mixtures of edits tell more than more cases for each would.
    most_repeats: int = 1
    for_a_rule: float = 0.0  # The standard errors that each rule must earn, to be added or to stay.

    @property
    def race_cases(self) -> int:
        """The most for each sketch in a race."""
        return RACE * self.cases * self.repeats

    def least_gain(self, more_rules: int) -> float:
        return min(HOLDS + self.for_a_rule * max(more_rules, 0), CLEAR)

    def most_loss(self, fewer_rules: int) -> float:
        return min(HARMLESS + self.for_a_rule * fewer_rules, BEHIND)

    def doubled(self) -> "Effort":
        if self.cases < self.most_cases:
            return self._replace(cases=min(2 * self.cases, self.most_cases))
        return self._replace(repeats=min(2 * self.repeats, self.most_repeats))


class Generation(NamedTuple):
    """Sketches that are to play the same cases, which no earlier generation has played."""

    sketches: Sequence[Sketch]
    cases: int


class Scores(NamedTuple):
    table: Floats  # [sketch, case]. One that failed has the worst score of each case.
    violations: Floats  # Of the constraints.

    @property
    def means(self) -> Floats:
        return np.asarray(self.table.mean(axis=1))

    def gap(self, one: int, other: int) -> float:
        """By how many standard errors the one is ahead."""
        if self.violations[one] != self.violations[other]:
            return math.copysign(math.inf, self.violations[other] - self.violations[one])
        differences = self.table[one] - self.table[other]
        mean, error = float(differences.mean()), float(differences.std() / math.sqrt(len(differences)))
        return mean / error if error else mean and math.copysign(math.inf, mean)

    def leader(self) -> int:
        return int(np.lexsort((-self.means, self.violations))[0])

    def followed_by(self, more: "Scores") -> "Scores":
        counts = self.table.shape[1], more.table.shape[1]
        violations = np.average([self.violations, more.violations], axis=0, weights=counts)
        return Scores(np.hstack([self.table, more.table]), violations)

    def drawn_in(self) -> "Scores":
        """The cube root of how each differs from the others on its case, or a few would drown out the rest."""
        differences = self.table - np.median(self.table, axis=0)
        return self._replace(table=np.cbrt(differences))

    def of(self, rows: Sequence[int]) -> "Scores":
        return Scores(self.table[list(rows)], self.violations[list(rows)])


Play = Generator[Generation, Scores, Result]


def play_off(sketches: Sequence[Sketch], cases: int, until_clear: bool) -> Play[tuple[list[Sketch], Scores]]:
    """Those that lasted, with their scores. The first always does, and any other stops once it is clearly behind."""
    running, scores = list(sketches), None
    for share in ROUNDS:
        more = yield Generation(running, max(FEWEST_CASES, round(share * cases)))
        scores = more if scores is None else scores.followed_by(more)
        leader = scores.leader()
        rows = [row for row in range(len(running)) if row == 0 or scores.gap(leader, row) < BEHIND]
        is_clear = until_clear and scores.gap(leader, 0) > (CLEAR if len(rows) == 2 else 2.0 * CLEAR)
        running, scores = [running[row] for row in rows], scores.of(rows)
        if is_clear or len(running) == 1:
            break
    assert scores is not None
    return running, scores


def race(holder: Sketch, challengers: Sequence[Sketch], effort: Effort) -> Play[tuple[Sketch, float]]:
    """The winner, and its gain in standard errors. That is the holder, unless a challenger's gain holds.

    Of those within a standard error of the best, the one with the fewest rules wins.
    """
    if not (entrants := distinct([holder, *challengers]))[1:]:
        return holder, 0.0
    running, scores = yield from play_off(entrants, effort.race_cases, until_clear=True)
    leader = scores.leader()
    rows = [
        row
        for row, each in enumerate(running)
        if scores.gap(row, 0) > effort.least_gain(each.size - holder.size)
        and scores.gap(leader, row) < 1.0 + effort.for_a_rule * max(running[leader].size - each.size, 0)
    ]
    best = min(rows, key=lambda row: (running[row].size, -scores.means[row]), default=0)
    return running[best], scores.gap(best, 0)


def distinct(sketches: Sequence[Sketch]) -> list[Sketch]:
    agents = [each.agent for each in sketches]
    return [each for index, each in enumerate(sketches) if each.agent not in agents[:index]]
