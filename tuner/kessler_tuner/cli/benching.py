"""The bench command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kessler_tuner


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
