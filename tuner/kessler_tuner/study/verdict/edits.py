"""Edits of an agent: what each one costs, and making those that are shown to cost next to nothing together."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.linalg import hadamard

from kessler_agent.agent import Agent
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.summary import Estimate, Loss
from kessler_tuner.study.task import Task
from kessler_tuner.study.verdict.budgets import FEWEST_CASES, PROOF, SCREENING, cases_an_edit, rounds
from kessler_tuner.study.verdict.evidence import violation

Name = TypeVar("Name", bound=Hashable)

AT_ONCE = 64  # Agents in memory.
MOST_ATTEMPTS = 24
RETREAT = 0.25  # Of the chosen edits that altered a score: the most harmful, which a second proof leaves out.
EARLY, AT_LAST = 0.99, 0.8  # The confidence with which a group is taken up before its last round, and in it.
ERROR = 0.05  # The chance that the edits which are made lose more than the tolerance.


class AllowedLoss(NamedTuple):
    score: float  # The score that all the edits together may lose.
    games: int  # For one comparison.
    stream: int  # Of validation games. The next one is used too.
    alone: float = 1.0  # Of the tolerance. An edit that is shown to lose more is never made.
    screen: bool = False  # Whether to weigh the edits in mixtures too, which suits small ones in noisy games.


def losses(
    task: Task, names: Sequence[Name], edited: Callable[[Collection[Name]], Agent], stream: int, budget: int
) -> dict[Name, Estimate]:
    """The score that each edit loses by itself. `edited` gives the agent with any set of them made."""
    games = cases_an_edit(len(names), budget)
    found = {}
    for first in range(0, len(names), AT_ONCE):
        some = names[first : first + AT_ONCE]
        sample = task.sample([edited([]), *(edited([each]) for each in some)], Draw("validation", stream, games))
        found.update({name: sample.estimate(SCORE, 0, row) for row, name in enumerate(some, 1)})
    return found


def screened(
    task: Task, names: Sequence[Name], edited: Callable[[Collection[Name]], Agent], stream: int, budget: int
) -> dict[Name, Estimate]:
    """The score that each edit loses, on average over mixtures of the others. Empty if any mixture fails.

    Each edit is made in half of the mixtures, so every game bears on every edit. The design is a Hadamard matrix and
    its negative, in which no edit's effect is confused with another's, nor with what two of them do together.
    """
    signs = hadamard(1 << (len(names) - 1).bit_length())[:, : len(names)]
    made = np.vstack([signs, -signs]) > 0
    agents = [edited(list(compress(names, row))) for row in made]
    sample = task.sample(agents, Draw("validation", stream, max(FEWEST_CASES, budget * SCREENING // len(agents))))
    if not np.isfinite(scores := sample.figures[SCORE]).all():
        return {}
    halves = (np.array([scores[~column].mean(axis=0), scores[column].mean(axis=0)]) for column in made.T)
    return {x: replace(sample, figures={SCORE: y}).estimate(SCORE, 0, 1) for x, y in zip(names, halves, strict=True)}


def harmless(
    task: Task,
    names: Sequence[Name],
    edited: Callable[[Collection[Name]], Agent],
    allowed_loss: AllowedLoss,
    allowed: Callable[[Agent], bool] = lambda _: True,
) -> tuple[dict[Name, Estimate], Loss | None]:
    """The edits to make: as many as can be shown to lose no more than the tolerance, all together.

    Two edits may each be harmless only without the other. So they are tried all at once and then by halves, the most
    harmless first, each time on top of those already taken. That choice may have been lucky, and has to be proved on
    fresh games. If it is not, nor a shorter one, no edit is made. Edits that altered no score at all come first: a game
    is chaotic, so any other edit may be too noisy to prove harmless, and must not hold them back.

    Returns each edit with what it lost by itself, and what they all lost on the fresh games.
    """
    tolerance, games, stream, share, screen = allowed_loss
    # Where the mixtures weigh the edits, a few games of each alone show which of them do anything.
    worth = alone = losses(task, names, edited, stream, min(games, FEWEST_CASES) if screen else games)
    if screen and (active := [name for name in names if alone[name].mean and math.isfinite(alone[name].mean)]):
        worth = alone | screened(task, active, edited, stream, games)
    hopeful = [name for name in names if worth[name].low is None or (worth[name].low or 0.0) <= share * tolerance]
    hopeful.sort(key=lambda name: max(worth[name].mean, worth[name].high or worth[name].mean))
    inert = [name for name in hopeful if alone[name].mean == 0.0]
    groups = [group for group in ([name for name in hopeful if name not in inert], inert) if group]
    chosen: list[Name] = []
    unedited = cache(partial(task.sample, [edited([])]))  # It plays each draw once, for all the comparisons.
    for _ in range(MOST_ATTEMPTS):
        if not groups:
            break
        group = groups.pop()
        agent = edited([*chosen, *group])
        if allowed(agent) and looks_harmless(task, unedited, agent, allowed_loss):
            chosen += group
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]

    fewest = len(set(chosen) & set(inert)) or len(chosen) / 3
    fewer = len(chosen) - math.ceil(RETREAT * (len(chosen) - fewest))
    counts = [count for count in dict.fromkeys([len(chosen), fewer, round(fewest)]) if count]
    # A file's validation cases are the ones that chose the edits, so there the search's cases give the proof.
    draw = Draw("validation", stream + 1, games * PROOF) if task.endless else Draw("search", -2 - stream, games * PROOF)
    for count in counts:
        if allowed(agent := edited(chosen[:count])):
            sample = unedited(draw).beside(task.sample([agent], draw))
            if within(task, sample, tolerance, max(1.0 - ERROR, 1.0 - 2.0 * ERROR / len(counts))):
                loss = Loss(score=sample.estimate(SCORE, 0, 1), tolerance=tolerance, cases=sample.size)
                return {name: alone[name] for name in names if name in chosen[:count]}, loss
    return {}, None


def within(task: Task, sample: Sample, tolerance: float, confidence: float) -> bool:
    """Of a sample of the agent, and then the edited agent."""
    most = sample.estimate(SCORE, 0, 1, confidence).high
    return most is not None and most <= tolerance and not violation(sample, 1, task.objective.constraints)


def looks_harmless(task: Task, unedited: Callable[[Draw], Sample], edited: Agent, allowed_loss: AllowedLoss) -> bool:
    """A sequential test, in rounds that stop as soon as the answer is plain."""
    sample, tolerance = None, allowed_loss.score
    for draw in rounds(allowed_loss.stream, allowed_loss.games * PROOF // 2):
        if (more := task.more([edited], draw)) is None:
            continue
        more = unedited(draw).beside(more)
        sample = more if sample is None else sample.followed_by(more)
        if within(task, sample, tolerance, EARLY):
            return True
        if (sample.estimate(SCORE, 0, 1, AT_LAST).low or 0.0) > tolerance:
            return False
    return sample is not None and within(task, sample, tolerance, AT_LAST)
