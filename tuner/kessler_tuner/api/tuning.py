"""`tune`. It stands above the study, which knows neither other tools' files nor the report."""

import logging
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from optuna.samplers import BaseSampler

from kessler_agent.errors import InputError, located
from kessler_tuner.api.studies import BUILT_IN_STUDIES, DEFAULT_STUDY, as_it_began, open_task, read_study
from kessler_tuner.runtime.dependencies import listed_files
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.file_names import RESOLVED, SUMMARY
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.heartbeat import Progress
from kessler_tuner.study.folder.repeats import MOST_REPEATS, RepeatsResult, seed_folder, summarise
from kessler_tuner.study.run import Run
from kessler_tuner.study.settings import Study

RUNS = Path("runs")

log = logging.getLogger(__name__)


def tune(
    study: Any = DEFAULT_STUDY,
    out: str | Path | None = None,
    *,
    trials: int | None = None,
    time: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    engine: str | None = None,
    dask: str | None = None,
    progress: Callable[[Progress], object] | None = None,
    validation_games: int | None = None,
    test_games: int | None = None,
    repeats: int | None = None,
    whole_gain: bool = False,
    optimiser: str | None = None,
    sampler: BaseSampler | None = None,
    target: str | None = None,
    max_rules: int | None = None,
    grow: bool = False,
    kind: str | None = None,
    files: Sequence[str | Path] = (),
) -> Any:
    """Run a study, or resume the one in `out`, which is runs/NAME unless it is given.

    `study` is a built-in name, a study file, a controller, or a dict with a study file's keys. In a dict, `agent` may
    be an Agent or a controller, `scenarios` a list of Scenario, `cost` a function, and `examples` a pandas table. It
    returns a StudyResult; or with `repeats`, which runs that many seeds from `seed` onwards, a RepeatsResult.
    `sampler` is any Optuna sampler, in place of the study's optimiser. `files` are added to the study's own.

    `study` may also be a CSV file or a pandas table, from which rules are grown to predict its column `target`;
    or "gym:ID", for a Gymnasium environment. With `grow`, a study that plays adds the rules that its agent lacks.
    """
    overrides = {"trials": trials, "time": time, "seed": seed, "engine": engine, "test_games": test_games}
    overrides |= {"validation_games": validation_games, "target": target, "max_rules": max_rules, "kind": kind}
    opened = read_study(
        study, overrides | {"optimiser": optimiser, "grow": grow or None, "whole_gain": whole_gain or None}
    )
    if files:
        opened = opened.with_settings(files=[*opened.settings.files, *listed_files(files)])
    if sampler is not None:
        if not isinstance(sampler, BaseSampler):
            raise InputError("Give an Optuna sampler, such as optuna.samplers.TPESampler().", "sampler")
        opened = replace(opened, sampler=sampler)
    folder, show = Path(out or RUNS / opened.folder_name), progress or (lambda _: None)
    if jobs is None and any(callable(value) for key, value in opened.settings if key != "agent"):
        jobs = 1  # A function or a class may hold things that cannot be sent to another process.
    with Workers(jobs, dask) as workers:
        if repeats is None:
            return run_and_report(opened, folder, workers, show)
        return repeat(opened, repeats, folder, workers, show)


def run_and_report(study: Study, folder: Path, workers: Workers, progress: Callable[[Progress], object]) -> StudyResult:
    run = prepare(study, folder, workers, progress)
    try:
        result = run.to_the_end()
    except KeyboardInterrupt:
        if (folder / SUMMARY).is_file() and (page := write_report(folder)):
            log.warning("The search so far is in %s.", page)
        raise
    if result.edited:
        log.warning(
            "%s has been edited. The verdict is on the winner as it was.", result.folder / result.edited_files[0]
        )
    write_report(result.folder)
    return result


def write_report(folder: Path) -> Path | None:
    from kessler_tuner.report.study_report import report  # It imports pandas, which the search need not wait for.

    try:
        return report(folder)
    except InputError as error:  # The results are safe, and the page can be made from them at any time.
        log.warning("%s Then run: %s", error, command_line("report", folder))
        return None


def repeat(
    study: Study, count: int, folder: Path, workers: Workers, progress: Callable[[Progress], object]
) -> RepeatsResult:
    if not 2 <= count <= MOST_REPEATS:
        raise InputError(f"Give a number from 2 to {MOST_REPEATS:,}.", "--repeats")
    if (folder / RESOLVED).exists():
        raise InputError("This folder holds a study of one seed. Give another --out for the repeats.", str(folder))
    results = []
    for number in range(1, count + 1):
        seed = study.settings.seed + number - 1
        own = replace(study.with_settings(seed=seed), sampler=deepcopy(study.sampler))
        if own.sampler and number > 1:  # With one seed, the searches would be alike and their spread too small.
            own.sampler.reseed_rng()

        def show(now: Progress, place: str = f"Repeat {number} of {count}") -> None:
            progress(now._replace(stage=f"{place}: {now.stage}"))

        results.append(run_and_report(own, folder / seed_folder(seed), workers, show))
    return summarise(folder, results)


def prepare(study: Study, folder: Path, workers: Workers, progress: Callable[[Progress], object]) -> Run:
    begun = as_it_began(study, folder)
    if study.origin in BUILT_IN_STUDIES.values() and begun.settings.agent != study.settings.agent:
        afresh = command_line("tune", study.spec, "--out", f"{folder.as_posix()}-new")
        log.warning(
            "%s holds an earlier release's %s, and stays that study. For today's: %s", folder, study.spec, afresh
        )
    task = open_task(begun, workers)
    with located(study.origin):
        return Run(task, folder, progress)
