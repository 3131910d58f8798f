"""Ordering trials by constraints first, then by Pareto front, then by crowding distance."""

from typing import NamedTuple

import numpy as np

from kessler_tuner.study.intervals import Floats, Integers


class Batch(NamedTuple):
    """Some trials, as an optimiser sees them."""

    numbers: Integers
    points: Floats
    losses: Floats  # [trial, objective]. Less is better.
    violations: Floats  # 0 if it meets every constraint, and infinite if it failed.

    def take(self, rows: Integers) -> "Batch":
        return Batch(self.numbers[rows], self.points[rows], self.losses[rows], self.violations[rows])

    def best(self, count: int) -> "Batch":
        return self.take(best_first(self.losses, self.violations)[:count])


def joined(*batches: Batch | None) -> Batch:
    return Batch(*(np.concatenate(field) for field in zip(*filter(None, batches), strict=True)))


def fronts(losses: Floats) -> Integers:
    """0 for what nothing beats on every objective, 1 for what only those beat, and so on."""
    beats = np.asarray((losses[:, None] <= losses).all(axis=2) & (losses[:, None] < losses).any(axis=2))
    front, left = np.zeros(len(losses), dtype=np.intp), np.ones(len(losses), dtype=bool)
    while (left := left & beats[left].any(axis=0)).any():
        front[left] += 1
    return front


def crowding_distance(losses: Floats) -> Floats:
    """The sides of the box between a point's neighbours, which is infinite at the ends."""
    distance = np.zeros(len(losses))
    for column in losses.T:
        if (span := np.ptp(column)) > 0.0:
            order = np.argsort(column, kind="stable")
            distance[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / span
            distance[order[[0, -1]]] = np.inf
    return distance


def best_first(losses: Floats, violations: Floats) -> Integers:
    if losses.shape[1] == 1:
        return np.lexsort((losses[:, 0], violations))
    front, distance = np.zeros(len(losses), dtype=np.intp), np.zeros(len(losses))
    feasible = violations == 0.0
    front[feasible] = fronts(losses[feasible])
    for number in np.unique(front[feasible]):
        members = feasible & (front == number)
        distance[members] = crowding_distance(losses[members])
    return np.lexsort((-distance, front, violations))
