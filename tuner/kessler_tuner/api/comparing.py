"""`evaluate`. Like `tune`, it stands above the study, whose games it can borrow."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from kessler_agent.errors import InputError
from kessler_tuner.api.sources import load_rules
from kessler_tuner.api.studies import BUILT_IN_STUDIES, open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.file_names import RERUN, SUMMARY
from kessler_tuner.study.folder.contents import read_summary
from kessler_tuner.study.folder.repeats import repeats_in
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.settings import Study
from kessler_tuner.study.verdict.budgets import SLOW_TEST, TEST
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, matches_for
from kessler_tuner.tasks.kessler.evaluation import (
    Evaluation,
    Played,
    engine_for,
    evaluation_of,
    game_table,
    names_of,
    play_timed,
    warn_of_failures,
)
from kessler_tuner.tasks.kessler.measures import OF_CAUSES, game_sample
from kessler_tuner.tasks.kessler.players import AgentSpec, load_player
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, open_scenarios
from kessler_tuner.tasks.kessler.task import KesslerTask

COMPARED = ("hits", "accuracy", "deaths", "cleared", "survival", "time_to_clear")
FIELD = "field"

log = logging.getLogger(__name__)


def evaluate(
    *agents: AgentSpec,
    scenarios: ScenarioSpec = FIELD,
    games: int | None = None,
    rival: AgentSpec | Sequence[AgentSpec] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    engine: str = "fast",
    study: str | Path | Mapping[str, Any] | None = None,
) -> Evaluation:
    """Play every agent on the same scenarios. `games` counts scenarios, and a duel is played from both sides.

    With `study`, they play its test games and are scored by its objective. The folder of a repeated study stands for
    the winner of each of its seeds.
    """
    if not agents:
        raise InputError("Give at least one agent.")
    wanted = engine_for(engine, games)
    rivals = list(rival) if isinstance(rival, Sequence) and not isinstance(rival, str) else [rival] if rival else []
    if study is not None and (rivals or str(scenarios) != FIELD):
        raise InputError("A study has its own scenarios and rivals. Leave out --scenarios and --rival.", "--study")
    names, runs = names_of(agents), list(map(repeats_in, agents))
    seeds = shared_seeds([each for each in runs if each])
    rounds = []
    turns: Sequence[int | None] = seeds or (None,)
    with Workers(jobs) as workers:
        for own in turns:
            specs = [run[own] if run and own is not None else spec for spec, run in zip(agents, runs, strict=True)]
            drawn = seed if own is None else own + (seed or 0)
            if study is None:
                rounds.append(on_scenarios(names, specs, scenarios, games, rivals, drawn or 0, wanted, workers))
            else:
                rounds.append(on_study(names, specs, *borrowed(study, drawn, games), wanted, workers))
    evaluation = evaluation_of(names, rounds, seeds)
    if evaluation.engine:
        warn_of_failures(evaluation.games)
    return evaluation


def shared_seeds(runs: list[dict[int, Path]]) -> list[int]:
    seeds = sorted(set.intersection(*map(set, runs))) if runs else []
    if runs and not seeds:
        raise InputError("These repeated studies have no finished seed in common. Tune each with the same --seed.")
    if any(len(each) > len(seeds) for each in runs):
        log.warning("Only the seeds that every study has are compared: %s.", ", ".join(map(str, seeds)))
    return seeds


def on_scenarios(
    names: list[str],
    specs: list[AgentSpec],
    scenarios: ScenarioSpec,
    games: int | None,
    rivals: list[AgentSpec],
    seed: int,
    wanted: Engine,
    workers: Workers,
) -> Played:
    players, opened = list(map(load_player, specs)), open_scenarios(scenarios, seed, games)
    if rivals and all(each.ships < 2 for each in opened):
        raise InputError(f'"{scenarios}" has no second ship. Add two-ship scenarios: --scenarios field-duel', "--rival")
    matches: list[Match] = [] if rivals else matches_for(opened, None)
    against = [""] * len(matches)
    for turn, (name, spec) in enumerate(zip(names_of(rivals), rivals, strict=True)):
        more = [match for match in matches_for(opened, load_player(spec)) if match.rival or not turn]
        matches, against = matches + more, against + [name if match.rival else "" for match in more]
    scores, engine, seconds = play_timed(players, matches, wanted, workers)
    measures = [*COMPARED, "margin", "wins", *OF_CAUSES] if rivals else [*COMPARED, *OF_CAUSES]
    table = game_table(dict(zip(names, players, strict=True)), matches, against, scores)
    return Played(game_sample(players, matches, scores), measures, table, against, engine, seconds)


def borrowed(spec: str | Path | Mapping[str, Any], seed: int | None, games: int | None) -> tuple[Study, int | None]:
    """The study, and how many test games to play if that is known. A folder gives the very ones that it played."""
    if not isinstance(spec, Mapping) and spec not in BUILT_IN_STUDIES:
        folder = next(iter((repeats_in(spec) or {}).values()), Path(spec))
        if (folder / SUMMARY).is_file():
            if not (folder / RERUN).is_file():
                raise InputError(f"This folder has no {RERUN}. Name the study file that made it.", str(folder))
            outcome = read_summary(folder).outcome
            spec, games = folder / RERUN, games or (outcome.test_games if outcome else None)
    study = read_study(spec, {"seed": seed})
    return study, games or study.settings.test_games


def on_study(
    names: list[str], specs: list[AgentSpec], study: Study, games: int | None, wanted: Engine, workers: Workers
) -> Played:
    task = open_task(study, workers)
    draw = Draw("test", 0, games or (SLOW_TEST if task.slow else TEST).after(study.settings.trials * task.trial_size))
    if isinstance(task, KesslerTask):
        players, (matches, parts) = list(map(load_player, specs)), task.matches(draw)
        scores, engine, seconds = play_timed(players, matches, wanted, workers)
        sample = task.sample_of_games(players, matches, parts, scores)
        against = task.rival_names(sample)
        table = game_table(dict(zip(names, players, strict=True)), matches, against, scores)
        table[SCORE] = sample.figures[SCORE].ravel()
        return Played(sample, list(dict.fromkeys([*task.shown, *OF_CAUSES])), table, against, engine, seconds)
    agents, began = list(map(load_rules, specs)), time.perf_counter()
    sample = task.sample(agents, draw)
    if task.tracebacks:
        log.warning("The cost failed %d times:\n%s", len(task.tracebacks), task.tracebacks[0])
    table = pd.DataFrame(task.rows(sample, {name: row for row, name in enumerate(names)}))
    return Played(sample, [SCORE, *task.recorded], table, [], None, time.perf_counter() - began)
