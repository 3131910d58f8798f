"""Choosing among finalists on validation games."""

import math
from typing import NamedTuple

import numpy as np

from kessler_tuner.study.cases import Draw
from kessler_tuner.study.measures import SCORE, Constraint
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.search.ranking import fronts
from kessler_tuner.study.summary import Finalist
from kessler_tuner.study.task import Candidate, Task
from kessler_tuner.study.verdict.budgets import RACE, rounds
from kessler_tuner.study.verdict.evidence import check, violation

TO_DROP = 0.9  # The confidence that it takes to drop a finalist. One that is dropped by mistake was hardly the better.
TIMED_CASES = 2  # For each finalist, under a constraint on a timed measure.


class Standing(NamedTuple):
    record: Finalist
    violation: float
    doubtful: bool  # One that is shown to meet the constraints is preferred to one whose means only just do.

    @property
    def key(self) -> tuple[float, bool, float, float]:
        """The lowest is the best. A tie goes to the start, and then to the fewest rules."""
        figures = self.record.figures
        size = 0.0 if self.record.origin == "start" else figures.get("rules", 0.0)
        return self.violation, self.doubtful, -figures[SCORE] if math.isfinite(self.violation) else 0.0, size


class Race:
    """Finalists play the same games, in rounds, and one that is clearly behind the leader plays no more.

    Nobody is dropped for a leader that may yet miss the constraints, nor in a trade-off, where all are to be measured.
    """

    def __init__(self, task: Task, constraints: list[Constraint], measures: list[str]) -> None:
        self.task, self.measures = task, measures
        self.counted = [each for each in constraints if not each.timed]
        self.timed = [each for each in constraints if each.timed]
        self.finalists: list[Candidate] = []
        self.timings: list[dict[str, float]] = []  # Each finalist's timed measures.
        self.standings: dict[int, Standing] = {}

    def run(self, finalists: list[Candidate], budget: int, drop: bool) -> int:
        """The index of the best of these finalists."""
        running = list(range(len(self.finalists), len(self.finalists) + len(finalists)))
        self.finalists += finalists
        if self.timed:
            timed = self.task.timed([each.agent for each in finalists], Draw("validation", -1, TIMED_CASES))
            for row in range(len(finalists)):
                self.timings.append({each.measure: float(timed.means(each.measure)[row]) for each in self.timed})
        sample, leader = None, 0
        for draw in rounds(RACE, budget) if drop else [Draw("validation", RACE, budget)]:
            more = self.task.more([self.finalists[index].agent for index in running], draw)
            if more is None:
                continue
            sample = more if sample is None else sample.followed_by(more)
            self.standings.update({index: self.standing(sample, row, index) for row, index in enumerate(running)})
            leader = min(running, key=lambda index: self.standings[index].key)
            if drop and not (self.standings[leader].violation or self.standings[leader].doubtful):
                gaps = [sample.estimate(SCORE, row, running.index(leader), TO_DROP) for row in range(len(running))]
                # Under constraints the start stays in, as what to fall back on.
                kept = [row for row, gap in enumerate(gaps) if not gap.below_zero or (self.counted and not row)]
                sample, running = sample.of_agents(kept), [running[row] for row in kept]
            if len(running) == 1:
                break
        return leader

    def standing(self, sample: Sample, row: int, index: int) -> Standing:
        figures = {name: float(sample.means(name)[row]) for name in self.measures}
        missed = violation(sample, row, self.counted)
        if self.timed:
            figures |= self.timings[index]
            missed += sum(each.violation(figures[each.measure]) for each in self.timed)
        record = Finalist(origin=self.finalists[index].origin, cases=sample.size, figures=figures, feasible=not missed)
        return Standing(record, missed, any(check(sample, row, each).status != "met" for each in self.counted))

    def best_first(self) -> list[int]:
        """The finalists that did not fail."""
        working = [index for index, each in self.standings.items() if math.isfinite(each.violation)]
        return sorted(working, key=lambda index: self.standings[index].key)

    def unbeaten(self, objectives: list[str]) -> list[int]:
        """The feasible finalists whose means no other's beat on every objective, the best by score first."""
        feasible = [index for index in self.best_first() if self.standings[index].record.feasible]
        signs = np.array([-self.task.objective.measures[name].sign for name in objectives])
        table = [[self.standings[index].record.figures[name] for name in objectives] for index in feasible]
        losses = np.reshape(table, (-1, len(objectives))) * signs
        ranks = fronts(losses)
        _, distinct = np.unique(losses, axis=0, return_index=True)  # Of equal points, only the first.
        return [feasible[row] for row in sorted(distinct) if ranks[row] == 0]
