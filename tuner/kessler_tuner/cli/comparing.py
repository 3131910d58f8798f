"""The commands that compare agents: evaluate, tournament and bench."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kessler_tuner
from kessler_tuner.cli.studies import ENGINE_HELP, JobsOption

AGENTS_HELP = "Agent files, studies' folders, file.py:Class or built-in names."
ScenariosOption = Annotated[str, Option(metavar="SET", help="A scenario family, or a JSON, TOML or Python file.")]
GamesOption = Annotated[int | None, Option(help="How many scenarios.", show_default="20, or all of a file's")]
EngineOption = Annotated[str, Option(help=ENGINE_HELP)]
GamesCsvOption = Annotated[Path | None, Option(help="Also write every game to this file.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object, with every game.")]


def evaluate(
    agents: Annotated[list[str], Argument(metavar="AGENT...", help=f"{AGENTS_HELP} Each is compared with the first.")],
    scenarios: ScenariosOption = "field",
    games: GamesOption = None,
    rival: Annotated[
        list[str] | None, Option(metavar="AGENT", help="Flies the other ship, from both sides. It may be repeated.")
    ] = None,
    study: Annotated[
        str | None, Option(help="A study or its folder, whose test games to play and whose objective to score by.")
    ] = None,
    seed: Annotated[int | None, Option(help="Chooses the games.", show_default="0, or the study's")] = None,
    jobs: JobsOption = None,
    engine: EngineOption = "fast",
    csv: Annotated[Path | None, Option(help="Also write the comparison to this file.")] = None,
    games_csv: GamesCsvOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play agents on the same games, and compare them."""
    from kessler_tuner import evaluate
    from kessler_tuner.cli.comparisons import finish, print_evaluation, print_json

    gc.freeze()  # To collect the libraries at exit takes longer than many games. A user's code is not loaded yet.
    result = evaluate(
        *agents, scenarios=scenarios, games=games, rival=rival, seed=seed, jobs=jobs, engine=engine, study=study
    )
    if as_json:
        print_json(result)
    else:
        print_evaluation(result)
    finish(result, comparison=csv, games=games_csv)


def tournament(
    agents: Annotated[list[str], Argument(metavar="AGENT...", help=AGENTS_HELP)],
    scenarios: ScenariosOption = "mixed-duel",
    games: GamesOption = None,
    seed: Annotated[int, Option(help="Chooses the games.")] = 0,
    jobs: JobsOption = None,
    engine: EngineOption = "fast",
    games_csv: GamesCsvOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play every agent against every other, from both sides, and give the standings."""
    from kessler_tuner.cli.comparisons import finish, print_json, print_tournament

    result = kessler_tuner.tournament(*agents, scenarios=scenarios, games=games, seed=seed, jobs=jobs, engine=engine)
    if as_json:
        print_json(result)
    else:
        print_tournament(result)
    finish(result, games=games_csv)


def bench(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="The agents to compare. If none: paper and paper-mamdani."),
    ] = None,
    scenarios: Annotated[str, Option(help="A built-in family, or a JSON, TOML or Python file.")] = "field",
    games: Annotated[int, Option(min=1, max=100_000, help="How many games each agent plays.")] = 10,
    seed: Annotated[int, Option(min=0, help="Chooses the games and the random inputs.")] = 0,
    budget_ms: Annotated[float, Option(help="In the second round of games, a later action is ignored.")] = 16.0,
    out: Annotated[Path, Option(help="The page of plots to write.")] = Path("bench.html"),
) -> None:
    """Run the XFC 2022 paper's benchmarks: inference time, error under noise, and whole games."""
    print(kessler_tuner.bench(*agents or (), scenarios=scenarios, games=games, seed=seed, budget_ms=budget_ms, out=out))
    print(f"\nWrote the plots to {out}")
