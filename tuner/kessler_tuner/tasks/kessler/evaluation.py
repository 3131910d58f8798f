"""Agents on the same games, and their paired differences."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from kessler_agent.errors import InputError, located, resolve_name
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.measures import Measures
from kessler_tuner.study.samples import Sample, across_seeds
from kessler_tuner.study.settings import MAX_GAMES
from kessler_tuner.study.summary import Estimate
from kessler_tuner.tasks.kessler.engines import parallel
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, Scores, at_fault
from kessler_tuner.tasks.kessler.measures import causes, counted, tallies
from kessler_tuner.tasks.kessler.players import AgentSpec, Player, load_player

COUNTS = ("hits", "bullets_hit", "shots", "deaths", "frames", "rival_hits", "possible_hits", "lives", "seconds")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    games: pd.DataFrame  # A row for each agent and game. `error` and `at_fault` tell of one that failed.
    comparison: pd.DataFrame  # A row for each agent and measure: its mean, and its difference from the first agent's.
    engine: str | None  # None for a cost or a table of examples.
    play_seconds: float  # Of the games alone, without start-up or compilation.
    duels: pd.DataFrame  # A row for each agent and rival: the games won, drawn and lost.
    seeds: list[int]  # Of the repeated studies that were compared, if any were.
    measures: Measures


class Played(NamedTuple):
    """All the agents on one set of cases."""

    sample: Sample
    measures: list[str]
    games: pd.DataFrame
    rivals: list[str]  # Each case's, or empty.
    engine: str | None
    seconds: float


def engine_for(engine: str, games: int | None) -> Engine:
    """It also checks the number of games, before anything is loaded."""
    if games is not None and not 1 <= games <= MAX_GAMES:
        raise InputError(f"Ask for at least 1 and at most {MAX_GAMES:,} games.", "--games")
    with located("--engine"):
        return Engine("fast" if resolve_name(engine, ("fast", "kessler"), "engine") == "fast" else "kessler")


def names_of(specs: Sequence[AgentSpec]) -> list[str]:
    return distinct([str(each) if isinstance(each, str | Path) else load_player(each).name for each in specs])


def distinct(names: Sequence[str]) -> list[str]:
    """A name that is taken gets a number."""
    found: list[str] = []
    for name in names:
        options = (f"{name} ({number})" for number in range(2, 2 * len(names) + 2))
        found.append(next(x for x in options if x not in [*found, *names]) if name in found else name)
    return found


def play_timed(
    players: list[Player], matches: list[Match], wanted: Engine, workers: Workers
) -> tuple[Scores, str, float]:
    """The scores, the engine that gave them, and the seconds that they took."""
    chosen = choose_engine(wanted, players, matches)
    parallel.warm_up(workers, chosen, [*players, *(match.rival for match in matches)])
    began = time.perf_counter()
    scores = parallel.play(workers, players, matches, chosen)
    return scores, chosen.name, time.perf_counter() - began


def warn_of_failures(games: pd.DataFrame) -> None:
    for culprit, failed in games[games["at_fault"] != ""].groupby("at_fault", sort=False):
        log.warning("%s failed in %d games, which count as lost:\n%s", culprit, len(failed), failed["error"].iloc[0])


def game_table(players: dict[str, Player], matches: list[Match], rivals: list[str], scores: Scores) -> pd.DataFrame:
    """`players` are by name, and `rivals` names each match's."""
    names = list(players)

    def culprit(row: int, column: int) -> str:
        if (error := scores.errors.get((row, column))) is None:
            return ""
        ours, theirs = names[row], rivals[column]
        whose = {"player": ours, "rival": theirs, "unknown": f"{ours} or {theirs}"}
        return whose[at_fault(error, players[ours], matches[column])]

    return pd.DataFrame(
        {
            "agent": [name for name in names for _ in matches],
            "scenario": [match.scenario.name for match in matches] * len(names),
            "source": [match.scenario.source for match in matches] * len(names),
            "side": [match.side for match in matches] * len(names),
            **{name: scores.table[name].ravel() for name in (*COUNTS, "cleared", "failed")},
            "error": [str(scores.errors.get((row, column), "")) for row, column in np.ndindex(scores.table.shape)],
            "at_fault": [culprit(row, column) for row, column in np.ndindex(scores.table.shape)],
            "rival": rivals * len(names),
            **{name: counts.ravel() for name, counts in causes(scores.table).items()},
        }
    )


def evaluation_of(names: list[str], rounds: list[Played], seeds: list[int]) -> Evaluation:
    """With `seeds` there is a round for each, and the intervals are over them."""

    def estimate(measure: str, row: int, less: int | None = None) -> Estimate:
        samples = [counted(each.sample, measure) for each in rounds]
        if not seeds:
            return samples[0].estimate(measure, row, less)
        means = np.array([each.means(measure) for each in samples]).T
        return across_seeds(
            [each.limits_of_mean(measure) for each in samples], means[row], None if less is None else means[less]
        )

    rows, duels = [], []
    for row, name in enumerate(names):
        for measure in rounds[0].measures:
            rows.append({"agent": name, "measure": measure, **estimate(measure, row).model_dump()})
            if row:
                gap = estimate(measure, row, 0)
                rows[-1] |= {"difference": gap.mean, "difference_low": gap.low, "difference_high": gap.high}
        totals: dict[str, Counter[str]] = {}
        for tally in (x for each in rounds if any(each.rivals) for x in tallies(each.sample, row, each.rivals)):
            totals.setdefault(tally.rival, Counter()).update(tally.model_dump(exclude={"rival"}))
        duels += [{"agent": name, "rival": rival, **counts} for rival, counts in totals.items()]
    numbers = ["mean", "low", "high", "difference", "difference_low", "difference_high"]
    games = [each.games.assign(seed_of_study=seed) for each, seed in zip(rounds, seeds, strict=False)]
    return Evaluation(
        pd.concat(games, ignore_index=True) if seeds else rounds[0].games,
        pd.DataFrame(rows, columns=["agent", "measure", *numbers]).astype(dict.fromkeys(numbers, float)),
        rounds[0].engine,
        sum(each.seconds for each in rounds),
        pd.DataFrame(duels, columns=["agent", "rival", "won", "drawn", "lost"]),
        seeds,
        rounds[0].sample.measures,
    )
