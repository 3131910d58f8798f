"""`tune`. It stands above the study, which knows neither other tools' files nor the report."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import write_text
from kessler_spaces.space import Space
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.conversion import convert
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.folder.contents import BEST, RESOLVED, StudyResult
from kessler_tuner.study.folder.repeats import MOST_REPEATS, RepeatsResult, seed_folder, summarise
from kessler_tuner.study.folder.storage import space_in, study_in
from kessler_tuner.study.run import Progress, Run
from kessler_tuner.study.settings import DEFAULT_STUDY, Study, read_study
from kessler_tuner.study.task import Problem, digest
from kessler_tuner.tasks.function.task import Function
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.own_controllers import default_study, own_space, with_usual_sizes
from kessler_tuner.tasks.kessler.players import AgentSpec, Player, is_controller, load_agent, load_player
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, open_scenarios
from kessler_tuner.tasks.table.task import Columns, Examples

RUNS = Path("runs")

log = logging.getLogger(__name__)


def tune(
    study: str | Path | Mapping[str, Any] | AgentSpec = DEFAULT_STUDY,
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
) -> Any:
    """Run a study, or resume the one in `out`, which is runs/NAME unless it is given.

    `study` is a built-in name, a study file, a controller, or a dict with a study file's keys. In a dict, `agent` may
    be an Agent or a controller, `scenarios` a list of Scenario, `cost` a function, and `examples` a pandas table. It
    returns a StudyResult; or with `repeats`, which runs that many seeds from `seed` onwards, a RepeatsResult.
    """
    overrides = {"trials": trials, "time": time, "seed": seed, "engine": engine, "test_games": test_games}
    overrides["validation_games"] = validation_games
    if isinstance(study, Mapping) and not isinstance(study.get("scenarios", ""), str):
        study = {
            **study,
            "scenarios": saved_scenarios(study["scenarios"], Path(out or RUNS), seed or study.get("seed", 0)),
        }
    if isinstance(study, str | Path | Mapping) and not is_controller(study):
        opened = read_study(study, overrides | {"whole_gain": whole_gain or None})
    else:
        opened = default_study(study, overrides)
    folder, show = Path(out or RUNS / opened.folder_name), progress or (lambda _: None)
    if jobs is None and callable(opened.settings.cost):
        jobs = 1  # It may hold things that cannot be sent to another process.
    with Workers(jobs, dask) as workers:
        if repeats is None:
            return run_and_report(opened, folder, workers, show)
        return repeat(opened, repeats, folder, workers, show)


def saved_scenarios(scenarios: ScenarioSpec, folder: Path, seed: int) -> str:
    """Scenario objects become a file, so that the study can be resumed, run again and replayed."""
    if isinstance(scenarios, Path):
        return str(scenarios)
    text = json.dumps([each.arguments for each in open_scenarios(scenarios, seed)], indent=1)
    write_text(path := folder / f"scenarios-{digest(text)[:8]}.json", text)
    return str(path)


def run_and_report(study: Study, folder: Path, workers: Workers, progress: Callable[[Progress], object]) -> StudyResult:
    result = prepare(study_in(folder, study), folder, workers, progress).to_the_end()
    from kessler_tuner.report.study_report import report  # It imports pandas, which the search need not wait for.

    if result.edited:
        log.warning("%s has been edited. The verdict is on the winner as it was.", result.folder / BEST)
    try:
        report(result.folder)
    except InputError as error:  # The results are safe, and the page can be made from them at any time.
        log.warning("%s Then run: %s", error, command_line("report", result.folder))
    return result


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
        own = replace(study, settings=study.settings.model_copy(update={"seed": seed}))

        def show(now: Progress, place: str = f"Repeat {number} of {count}") -> None:
            progress(now._replace(stage=f"{place}: {now.stage}"))

        results.append(run_and_report(own, folder / seed_folder(seed), workers, show))
    return summarise(folder, results)


def open_player(study: Study) -> Player:
    with located("agent") if study.origin or not study.spec else nullcontext():
        spec = study.settings.agent
        if not isinstance(spec, str | Path | Agent) and not is_controller(spec):
            raise InputError("Give an agent file, a built-in name or file.py:Class.")
        spec = study.beside(str(spec)) if isinstance(spec, str | Path) else spec
        setup = Setup(arguments=study.settings.arguments or {}, genes=study.settings.genes or {})
        if (setup.arguments or setup.genes) and not is_controller(spec):
            raise InputError("Only a Python controller has [arguments] and [genes]. Name it as file.py:Class.")
        player = load_player(spec, setup) if study.settings.plays else load_rules(spec)
        if not study.settings.triangles:
            return player
        if not isinstance(player, Agent):
            raise InputError("A Python controller keeps its own shapes. Leave out triangles.")
        conversion = convert(player, triangles=True)
        logging.getLogger(__name__).info("The study starts from triangles. %s", conversion)
        return conversion.agent


def prepare(study: Study, folder: Path, workers: Workers, progress: Callable[[Progress], object]) -> Run:
    """Read and check everything that the study names, before any game is played or any file is written."""
    with located(study.origin) if study.origin else nullcontext():
        player = open_player(study)
        with located("agent") if study.origin else nullcontext():
            agent = load_agent(player)
        if isinstance(player, UserController) and (player.taken or player.setup.genes):
            study = with_usual_sizes(study)
        settings, place = study.space()
        settings, controller = space_in(folder, study, settings), player if isinstance(player, UserController) else None
        settings, links, warnings = own_space(controller, study, settings) if controller else (settings, None, [])
        problem = problem_of(study, player, workers)
        with located(place):
            space = Space(agent, settings, links, problem.graded)
        problem.warnings += warnings
        return Run(study, space, problem, folder, controller, progress)


def problem_of(study: Study, player: Player, workers: Workers) -> Problem:
    if study.settings.plays:
        from kessler_tuner.tasks.kessler.task import GameProblem  # It imports Numba, which a cost does not need.

        return GameProblem(study, player, workers)
    if study.settings.cost is not None:
        return Function(study, load_agent(player), workers)
    with located("examples"):
        return Examples(study, read_examples(study, load_agent(player)), workers)


def read_examples(study: Study, agent: Agent) -> Columns:
    import pandas as pd

    from kessler_tuner.exchange.tables import column_of, numbers_in, read_table

    source, outputs = study.settings.examples, [system.name for system in agent.systems]
    inputs = list(dict.fromkeys(each.name for s in agent.systems for each in s.inputs if each.name not in outputs))
    is_file = isinstance(source, str | Path)
    with located(study.home / source) if is_file else nullcontext():
        table = read_table(study.home / source, inputs + outputs) if is_file else pd.DataFrame(source).copy()
        present = [name for name in inputs + outputs if column_of(table, name) is not None]
        if missing := [name for name in inputs if name not in present]:
            raise InputError(f"Add a column for the input {', '.join(missing)}.")
        if not set(outputs) & set(present):
            raise InputError(f"Add a column with the wanted values of {' or '.join(outputs)}.")
        if table.empty:
            raise InputError("The table has no rows. Add some examples.")
        return {name: np.array(numbers_in(table, name)) for name in present}
