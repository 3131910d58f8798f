"""The commands that make studies: tune and init."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kessler_tuner
from kessler_agent.errors import InputError
from kessler_tuner.runtime.shell import command_line

SeedOption = Annotated[int | None, Option(help="The same seed gives the same result.")]
JobsOption = Annotated[int | None, Option(help="How many cores to use.", show_default="all")]
ENGINE_HELP = "fast (the compiled simulator) or kessler (the game itself)."
STUDY_HELP = (
    "A study file, your controller's file.py, a table.csv, gym:ID, or a built-in study such as pilot or champion."
)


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
    max_rules: Annotated[int | None, Option(help="The most rules in all, where rules are grown.")] = None,
    grow: Annotated[bool, Option("--grow", help="Look for the rules that the agent is missing.")] = False,
    kind: Annotated[str | None, Option(help="For a table: whether the target is a number or a class.")] = None,
    files: Annotated[
        list[Path] | None, Option(help="A further file or folder that your code needs. It may be repeated.")
    ] = None,
) -> None:
    """Tune an agent, test it on unseen games, and print the verdict and what changed."""
    from kessler_tuner.cli.progress import ProgressBar

    with ProgressBar() as bar:
        result = kessler_tuner.tune(
            study,
            out,
            trials=trials,
            time=time,
            seed=seed,
            jobs=jobs,
            engine=engine,
            dask=dask,
            progress=bar.show,
            validation_games=validation_games,
            test_games=test_games,
            repeats=repeats,
            whole_gain=whole_gain,
            optimiser=optimiser,
            target=target,
            max_rules=max_rules,
            grow=grow,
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
