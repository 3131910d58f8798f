"""The commands that make studies: tune and init."""

import math
import os
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from typer import Argument, Option

import kessler_tuner
from kessler_agent.errors import InputError
from kessler_tuner.cli.terminal import progress_console
from kessler_tuner.runtime.shell import command_line

SeedOption = Annotated[int | None, Option(help="The same seed gives the same result.")]
JobsOption = Annotated[int | None, Option(help="How many cores to use.", show_default="all")]
ENGINE_HELP = "fast (the compiled simulator) or kessler (the game itself)."
STUDY_HELP = "A study file, your controller's file.py, a table.csv, or a built-in study such as pilot or champion."


class Note:
    """What is said beside the bar. Its time counts down between reports."""

    def __init__(self, progress: Any) -> None:
        self.progress, self.made = progress, monotonic()

    def __str__(self) -> str:
        now, left = self.progress, self.progress.left_after(monotonic() - self.made)
        parts = [f"{now.done:,} of {now.total:,} trials"] if now.total else []
        parts += [] if math.isnan(now.score) else [f"score {now.score:.4g}"]
        parts += [] if math.isnan(left) else [f"about {timedelta(seconds=math.ceil(left))} left"]
        return ", ".join(parts)


def tune(
    study: Annotated[str, Argument(metavar="[STUDY]", help=STUDY_HELP)] = "quickstart",
    out: Annotated[
        Path | None, Option(help="The study's folder. It resumes if it exists.", show_default="runs/NAME")
    ] = None,
    trials: Annotated[int | None, Option(help="How many trials in all, counting those already in the folder.")] = None,
    time: Annotated[
        float | None, Option(help="Search for at most this many seconds, and shorten the later stages to match.")
    ] = None,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    engine: Annotated[str | None, Option(help=f"For the search: {ENGINE_HELP}")] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")] = None,
    validation_games: Annotated[int | None, Option(help="How many games each finalist plays.")] = None,
    test_games: Annotated[
        int | None, Option(help="How many test games. More test a finished study again, without a new search.")
    ] = None,
    repeats: Annotated[int | None, Option(help="Run this many seeds, from --seed on, and sum them up.")] = None,
    whole_gain: Annotated[
        bool, Option("--whole-gain", help="Keep every change, even those that hardly matter.")
    ] = False,
    optimiser: Annotated[str | None, Option(help="cma-es, ga (a genetic algorithm), nsga-ii, tpe or random.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="For a table: the column to predict.")] = None,
    max_rules: Annotated[int | None, Option(help="For a table: the most rules to grow.", show_default="12")] = None,
    kind: Annotated[str | None, Option(help="For a table: whether the target is a number or a class.")] = None,
    files: Annotated[
        list[Path] | None, Option(help="A further file or folder that your code needs. It may be repeated.")
    ] = None,
) -> None:
    """Tune an agent, test it on unseen games, and print its rules."""
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on the cores that the games need.
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[note]}"), TimeElapsedColumn()
    with Progress(*columns, console=progress_console, transient=True, refresh_per_second=4) as bar:
        last = None

        def show(now: Any) -> None:
            nonlocal last
            note = Note(now)
            if not last or last[0] != now.stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(now.stage, total=now.total, note=note)
            share = now.done / (now.total or 1)
            if now.seconds_left > 0.0:  # A time limit may end the search before its trials do.
                spent = bar.tasks[0].elapsed or 0.0
                share = spent / (spent + now.seconds_left)
            bar.update(bar.task_ids[0], completed=share * (now.total or 0), note=note)
            tenth = now.stage, int(10 * share)
            if tenth != last and not progress_console.is_terminal:  # A log file gets a few lines instead of a bar.
                progress_console.print(f"{now.stage}: {note}".removesuffix(": "))
            last = tenth

        result = kessler_tuner.tune(
            study,
            out,
            trials=trials,
            time=time,
            seed=seed,
            jobs=jobs,
            engine=engine,
            dask=dask,
            progress=show,
            validation_games=validation_games,
            test_games=test_games,
            repeats=repeats,
            whole_gain=whole_gain,
            optimiser=optimiser,
            target=target,
            max_rules=max_rules,
            kind=kind,
            files=files or (),
        )
    from kessler_tuner.cli.results import print_repeats, print_study

    (print_study if repeats is None else print_repeats)(result)


def init(
    words: Annotated[list[str], Argument(metavar="[STUDY] DIR", help="A built-in study or agent, and a new folder.")],
) -> None:
    """Write a commented study, agent and space to edit."""
    if len(words) > 2:
        raise InputError("Give a folder, with at most one built-in name before it: kessler-tuner init paper my-study")
    from kessler_agent.files.agents import BUILT_IN_AGENTS
    from kessler_tuner.api.studies import BUILT_IN_STUDIES, DEFAULT_STUDY

    if len(words) == 1 and words[0].lower() in {*BUILT_IN_STUDIES, *BUILT_IN_AGENTS} - {DEFAULT_STUDY}:
        raise InputError(f"Give a folder after the built-in's name: kessler-tuner init {words[0]} my-study")
    paths = kessler_tuner.init(words[-1], *words[:-1])
    print("Wrote", ", ".join(map(str, paths)))
    print("Edit them, and then run:", command_line("tune", paths[0]))
