"""`evaluate`: agents on the same games, or on the test cases of any study."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kessler_agent.errors import InputError
from kessler_tuner.api.studies import BUILT_IN_STUDIES, as_it_began, open_task, read_study
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.comparison import Evaluation, evaluation_of
from kessler_tuner.study.file_names import RERUN, SUMMARY
from kessler_tuner.study.folder.contents import folder_of, read_summary
from kessler_tuner.study.folder.repeats import repeats_in
from kessler_tuner.study.task import Task
from kessler_tuner.study.verdict.budgets import SLOW_TEST, TEST
from kessler_tuner.tasks import DEFAULT_TASK
from kessler_tuner.tasks.kessler.evaluation import (
    engine_for,
    load_players,
    matches_against,
    names_of,
    play_round,
    warn_of_failures,
)
from kessler_tuner.tasks.kessler.players import AgentSpec
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec

FIELD = "field"

StudySpec = str | Path | Mapping[str, Any]

log = logging.getLogger(__name__)


def evaluate(
    *agents: AgentSpec,
    scenarios: ScenarioSpec = FIELD,
    games: int | None = None,
    rival: AgentSpec | Sequence[AgentSpec] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    engine: str = "fast",
    study: StudySpec | None = None,
) -> Evaluation:
    """Play every agent on the same scenarios. `games` counts scenarios, and a duel is played from both sides.

    With `study`, they play its test games and are scored by its objective. The folder of a repeated study stands for
    the winner of each of its seeds. The winner of a study of some other task than the game is tested by that study.
    """
    if not agents:
        raise InputError("Give at least one agent.")
    wanted = engine_for(engine, games)
    if isinstance(rival, str) or not isinstance(rival, Sequence):
        rival = [rival] if rival else []
    if study is not None and (rival or str(scenarios) != FIELD):
        raise InputError("A study has its own scenarios and rivals. Leave out --scenarios and --rival.", "--study")
    if study is None and not rival and str(scenarios) == FIELD:
        study = own_study(agents[0])
    names, repeats = names_of(agents), [repeats_in(each) or {} for each in agents]
    seeds, rounds = shared_seeds([each for each in repeats if each]), []
    with Workers(jobs) as workers:
        rivals = load_players(rival)
        for own in seeds or [0]:
            specs = [winners.get(own, spec) for spec, winners in zip(agents, repeats, strict=True)]
            drawn = own + (seed or 0)
            if study is None:
                matches, against = matches_against(rivals, scenarios, drawn, games)
                rounds.append(play_round(load_players(specs, names), matches, against, wanted, workers))
            else:
                task, draw = test_of(study, drawn if seeds else seed, games, workers)
                rounds.append(task.compare(dict(zip(names, specs, strict=True)), draw, wanted.name))
    evaluation = evaluation_of(names, rounds, seeds)
    warn_of_failures(evaluation.rows["games"])
    return evaluation


def own_study(agent: AgentSpec) -> Path | None:
    """The folder that an agent is in, if its study is of some other task than the game."""
    folder = folder_of(agent)
    return folder if folder and read_summary(folder).task != DEFAULT_TASK else None


def shared_seeds(repeats: list[dict[int, Path]]) -> list[int]:
    seeds = sorted(set.intersection(*map(set, repeats))) if repeats else []
    if repeats and not seeds:
        raise InputError("These repeated studies have no finished seed in common. Tune each with the same --seed.")
    if any(len(each) > len(seeds) for each in repeats):
        log.warning("Only the seeds that every study has are compared: %s.", ", ".join(map(str, seeds)))
    return seeds


def test_of(spec: StudySpec, seed: int | None, games: int | None, workers: Workers) -> tuple[Task, Draw]:
    """A study's task, and the cases of its test. A folder gives the very ones that it used."""
    if isinstance(spec, str | Path) and spec not in BUILT_IN_STUDIES:
        folder = next(iter((repeats_in(spec) or {}).values()), Path(spec))
        if (folder / SUMMARY).is_file():
            if not (folder / RERUN).is_file():
                raise InputError(f"This folder has no {RERUN}. Name the study file that made it.", str(folder))
            outcome = read_summary(folder).outcome
            spec, games = folder / RERUN, games or (outcome.test_games if outcome else None)
    study = read_study(spec, {"seed": seed, "triangles": False})  # Agents are compared in the shapes that they have.
    if study.origin and study.origin.name == RERUN:
        study = as_it_began(study, study.origin.parent)
    task, settings = open_task(study, workers), study.settings
    usual = (SLOW_TEST if task.slow else TEST).after(settings.trials * task.trial_size)
    return task, Draw("test", 0, games or settings.test_games or usual)
