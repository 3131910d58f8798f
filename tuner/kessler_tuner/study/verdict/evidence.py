"""What fresh cases show of a finalist, and the sentence that says so and no more."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kessler_agent.agent import Agent
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.file_names import CLOSEST, START
from kessler_tuner.study.intervals import CONFIDENCE
from kessler_tuner.study.measures import SCORE, Constraint, weighted_in
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.summary import (
    HEADINGS,
    Check,
    Comparison,
    Evidence,
    Finding,
    Results,
    Status,
    changes_in_words,
)
from kessler_tuner.study.task import Task

TIMED_CASES = 6  # To check a constraint on a timed measure.
MEETS = " The winner meets the constraints."
WORST_FIRST: tuple[Status, ...] = ("missed", "unsettled", "met")


def violation(sample: Sample, row: int, constraints: Sequence[Constraint]) -> float:
    """By how much an agent's means miss the constraints that are counted rather than timed."""
    if not math.isfinite(sample.means(SCORE)[row]):
        return math.inf
    return sum(each.violation(sample.means(each.measure)[row]) for each in constraints if not each.timed)


def check(sample: Sample, row: int, constraint: Constraint, confidence: float = CONFIDENCE) -> Check:
    estimate = sample.estimate(constraint.measure, row, confidence=confidence)
    misses = {bool(constraint.violation(end)) for end in (estimate.low, estimate.high) if end is not None}
    status: Status = "unsettled" if len(misses) != 1 else "missed" if any(misses) else "met"
    return Check(constraint=str(constraint), estimate=estimate, status=status)


def status_of(checks: Sequence[Check]) -> Status:
    """To meet them all is one claim that needs each part, so its error rate is no more than any part's."""
    return min((each.status for each in checks), key=WORST_FIRST.index, default="met")


def weigh(task: Task, agents: Sequence[Agent], sample: Sample, kind: str) -> Evidence:
    """`sample` is of `agents`: the start, and last the finalist."""
    constraints = task.objective.constraints
    is_timed = any(each.timed for each in constraints)
    timed = task.timed(agents, Draw("validation", -2, TIMED_CASES)) if is_timed else sample
    start, finalist = ([check(timed if each.timed else sample, row, each) for each in constraints] for row in (0, -1))
    gain, figures = sample.estimate(SCORE, -1, 0), scored_figures(task, sample)
    return Evidence(cases=sample.size, kind=kind, gain=gain, figures=figures, start=start, finalist=finalist)


def scored_figures(task: Task, sample: Sample) -> list[Comparison]:
    """Each measure of the score, over the parts in which it counts."""
    objectives, figures = [part.objective for part in task.objective.parts.values()], []
    for name in weighted_in(objectives):
        parts = [index for index, objective in enumerate(objectives) if objective.get(name)]
        figures.append(sample.where(np.isin(sample.parts, parts)).compare(name, 0, -1))
    return figures


def start_failed(evidence: Evidence) -> bool:
    return not math.isfinite(evidence.gain.mean) and evidence.gain.mean > 0.0


def is_better(evidence: Evidence, constraints: Sequence[Constraint]) -> bool:
    """Whether to return the finalist. It is a choice and not a claim, so means within the constraints are enough."""
    start, finalist = (WORST_FIRST.index(status_of(each)) for each in (evidence.start, evidence.finalist))
    within = not any(limit.violation(x.estimate.mean) for limit, x in zip(constraints, evidence.finalist, strict=True))
    works = math.isfinite(evidence.gain.mean) or start_failed(evidence)
    return works and (finalist > start or (within and (evidence.gain.above_zero or start_failed(evidence))))


def worsened(evidence: Evidence) -> list[Comparison]:
    """The measures of the score that got worse by over half of their margin of error, or about a standard error."""
    found = []
    for each in evidence.figures:
        change = each.difference
        best_end = change.high if each.more_is_better else change.low
        cautious = change.mean if best_end is None else (change.mean + best_end) / 2.0
        if cautious < 0.0 if each.more_is_better else cautious > 0.0:
            found.append(each)
    return found


def named(checks: Sequence[Check], status: Status) -> str:
    found = [each for each in checks if each.status == status]
    return " and ".join(f"{x.constraint}, with {x.estimate.in_words()}" for x in found)


def finding_of(
    evidence: Evidence, held_out: bool, told: Callable[[list[Comparison]], str] = str
) -> tuple[Finding, str]:
    """What the evidence shows, and the words for it. `told` puts figures into words."""
    gain, start, finalist = evidence.gain, status_of(evidence.start), status_of(evidence.finalist)
    cases = counted_as(evidence.cases, evidence.kind)
    change = f"on {cases}, {told(evidence.figures)}"
    if start_failed(evidence):
        change = f"on {cases}, the best finalist worked and the starting agent always failed"
    elif not math.isfinite(gain.mean):
        return "did not help", f"on {cases}, the best finalist always failed."
    if finalist == "missed":
        return "did not help", f"on {cases}, the best finalist misses {named(evidence.finalist, 'missed')}."
    if not held_out:
        return "cannot tell", f"{change}, but the search saw those too. Give more, so that some can be held out."
    if finalist == "unsettled":
        doubt = f"the best finalist may or may not meet {named(evidence.finalist, 'unsettled')}"
        return "cannot tell", f"{change}, but {doubt}."
    meets = MEETS if evidence.finalist else ""
    if start == "missed":
        return "helped", f"{change}.{meets} The starting agent misses {named(evidence.start, 'missed')}."
    if gain.above_zero or start_failed(evidence):
        return "helped", f"{change}.{meets}"
    if start == "met" and gain.high is not None and gain.high <= 0.0:
        return "did not help", f"{change}."
    doubt = "with too few to judge" if gain.low is None else "which may be luck"
    return "cannot tell", f"{change}, {doubt}."


def counted_as(count: int, kind: str) -> str:
    """Such as "1 game in kesslergame"."""
    for plural in ("games", "seeds", "rows", "calls", "cases"):
        kind = kind.replace(plural, plural[:-1]) if count == 1 else kind
    return f"{count:,} {kind}"


def verdict_of(
    evidence: Evidence | None, test: Results, task: Task, returned: bool, has_closest: bool
) -> tuple[Finding, str]:
    """`returned` says whether the best finalist is the winner."""
    scored = weighted_in(part.objective for part in task.objective.parts.values())
    told = partial(changes_in_words, measures=task.objective.measures)
    finding: Finding = "did not help"
    words = "no finalist beat the starting agent in validation."
    if evidence:
        finding, words = finding_of(evidence, task.held_out, told)
    if evidence and not returned and task.study.settings.no_worse and (worse := worsened(evidence)):
        finding, words = "did not help", f"on {counted_as(evidence.cases, evidence.kind)}, {told(worse)}."
    elif finding == "helped" and not returned:
        finding = "cannot tell"
        words = "the best finalist missed the constraints on some cases, and met them on others."
    tested = test.figures[0].difference
    if evidence and finding == "helped" and task.endless and not test.overrules_validation and evidence.gain.above_zero:
        also = f"on {counted_as(test.cases, test.kind)}, {told([x for x in test.figures if x.measure in scored])}."
        if tested.above_zero:  # The reader finds this figure in the table.
            words = also + MEETS if evidence.finalist else also
        elif tested.below_zero:
            finding, words = "cannot tell", f"{words} But {also}"
        else:
            words += f" The test alone does not show it: {also}"
    if test.note:
        words += f" {test.note}"
    if has_closest:
        words += f" The nearest to the constraints is saved as {CLOSEST}."
    if not returned:
        words += " The starting agent is returned."
    elif finding != "helped":
        words += f" The best finalist is returned, and the starting agent is kept as {START}."
    return finding, f"{HEADINGS[finding]}: {words}"
