"""Agents on the same cases of any task: each one's means, and its paired differences from the first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kessler_tuner.study.measures import Measures
from kessler_tuner.study.samples import Sample, across_seeds
from kessler_tuner.study.summary import Estimate

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
OUTCOMES = ("won", "drawn", "lost")


class Round(NamedTuple):
    """All the agents on one set of cases."""

    samples: dict[str, Sample]  # For each measure to report, the cases that count towards it.
    rows: list[Row]  # For each agent and case.
    seconds: float  # Of the cases alone, without start-up or compilation.
    engine: str | None = None
    duels: Sequence[tuple[str, str, str]] = ()  # Of each game against a rival: the agent, the rival and the outcome.


def table(name: str, *columns: str) -> "cached_property[pd.DataFrame]":
    """A result's rows as a pandas table, which is made only on demand, since pandas is slow to import."""

    def make(result: "Tables") -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(result.rows[name], columns=list(columns) or None)

    return cached_property(make)


@dataclass(frozen=True, repr=False)
class Tables:
    rows: dict[str, list[Row]]  # By table.
    engine: str | None  # None for a task that has no games.
    play_seconds: float

    games = table("games")  # A row for each agent and game. `error` and `at_fault` tell of one that failed.

    def __repr__(self) -> str:
        return "\n\n".join(str(getattr(self, name)) for name, rows in self.rows.items() if rows and name != "games")


@dataclass(frozen=True, repr=False)
class Evaluation(Tables):
    seeds: list[int]  # Of the repeated studies that were compared, if any were.
    measures: Measures

    comparison = table("comparison")  # For each agent and measure: its mean, and its difference from the first agent's.
    duels = table("duels", "agent", "rival", *OUTCOMES)  # For each agent and rival: the games won, drawn and lost.


def evaluation_of(names: Sequence[str], rounds: Sequence[Round], seeds: list[int]) -> Evaluation:
    """With `seeds` there is a round for each, and the intervals are over them."""

    def estimate(measure: str, agent: int, less: int | None = None) -> Estimate:
        samples = [each.samples[measure] for each in rounds]
        if not seeds:
            return samples[0].estimate(measure, agent, less)
        means = np.array([each.means(measure) for each in samples]).T
        limits = [each.limits_of_mean(measure) for each in samples]
        return across_seeds(limits, means[agent], None if less is None else means[less])

    first, comparison = rounds[0], []
    for agent, name in enumerate(names):
        for measure in first.samples:
            difference = estimate(measure, agent, 0) if agent else Estimate(mean=np.nan, low=None, high=None)
            figures = columns_of(estimate(measure, agent), "mean") | columns_of(difference, "difference")
            comparison.append({"agent": name, "measure": measure, **figures})
    games = first.rows
    if seeds:
        games = [row | {"seed_of_study": seed} for each, seed in zip(rounds, seeds, strict=True) for row in each.rows]
    rows = {"games": games, "comparison": comparison, "duels": duel_rows(rounds)}
    measures = next(iter(first.samples.values())).measures
    return Evaluation(rows, first.engine, sum(each.seconds for each in rounds), seeds, measures)


def duel_rows(rounds: Sequence[Round]) -> list[Row]:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each in rounds:
        for agent, rival, outcome in each.duels:
            counts[agent, rival][outcome] += 1
    return [
        {"agent": agent, "rival": rival, **{outcome: own[outcome] for outcome in OUTCOMES}}
        for (agent, rival), own in counts.items()
    ]


def interval_columns(name: str) -> tuple[str, str]:
    return ("low", "high") if name == "mean" else (f"{name}_low", f"{name}_high")


def columns_of(estimate: Estimate, name: str) -> dict[str, float]:
    """A table has NaN where there is no interval."""
    low, high = interval_columns(name)
    if estimate.low is None or estimate.high is None:
        return {name: estimate.mean, low: np.nan, high: np.nan}
    return {name: estimate.mean, low: estimate.low, high: estimate.high}


def estimate_in(row: Row, name: str) -> Estimate:
    low, high = (None if np.isnan(row[end]) else row[end] for end in interval_columns(name))
    return Estimate(mean=row[name], low=low, high=high)
