"""`bench`: the paper's Algorithms 2, 3 and 4, for any agents."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.documents import write_text
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.guard import guarded
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match
from kessler_tuner.tasks.kessler.evaluation import load_players, play_round
from kessler_tuner.tasks.kessler.papers.page import bench_page
from kessler_tuner.tasks.kessler.players import AgentSpec, Player
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios

PAPERS_PAIR = ("paper", "paper-mamdani")
INPUT_COUNTS = (1, 3, 10, 30, 100, 300, 1000)
VARIANCES = (0.00001, 0.0001, 0.001, 0.01, 0.1, 1.0)
NOISE_CASES = 2_000
TIMINGS = 7  # Of each count. The fastest stands, as other programs only ever add time.
BUDGET_MS = 16.0  # The rule of XFC 2022.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Benchmarks:
    """Each table has a column for each agent."""

    inference: pd.DataFrame  # Milliseconds, by the number of inputs in the batch.
    noise: pd.DataFrame  # The mean squared change of the output, by the variance of the noise on every input.
    games: pd.DataFrame  # The measures of the paper's Table 7, by frame budget and measure.

    @property
    def titled(self) -> dict[str, pd.DataFrame]:
        tables = {
            "Inference time in ms, in plain Python (Algorithm 2)": self.inference,
            "Mean squared error of the output under noise (Algorithm 3)": self.noise,
            "Whole games in kesslergame (Algorithm 4, Table 7)": self.games,
        }
        return {title: table for title, table in tables.items() if not table.empty}

    def __str__(self) -> str:
        return "\n\n".join(f"{title}\n{table.to_string(float_format=figure)}" for title, table in self.titled.items())


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


@guarded()
def bench(
    *agents: AgentSpec,
    scenarios: str | Path = "field",
    games: int = 10,
    seed: int = 0,
    budget_ms: float = BUDGET_MS,
    out: str | Path | None = None,
) -> Benchmarks:
    """Benchmark the agents' cores alone, and then the agents in games with and without a frame budget.

    With no agents, it takes the paper's two. A core is the system that ranks the asteroids. With `out`, the tables
    and their plots are written as one page.
    """
    if not 0.0 < budget_ms < math.inf or seed < 0:
        raise InputError("Give a frame budget above 0 ms, and a seed of 0 or more.")
    if out is not None and Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError("The plots are a web page. Give a name that ends in .html.", str(out))
    players = load_players(agents or PAPERS_PAIR)
    matches = [Match(scenario) for scenario in open_scenarios(scenarios, seed, games)]
    cores = {name: core for name, player in players.items() if (core := core_of(player))}
    result = Benchmarks(
        pd.DataFrame({name: dict(timings(core, seed)) for name, core in cores.items()}).rename_axis("inputs"),
        pd.DataFrame({name: dict(noise_errors(core, seed)) for name, core in cores.items()}).rename_axis("variance"),
        game_measures(players, matches, budget_ms),
    )
    if out is not None:
        write_text(Path(out), bench_page(result.titled, figure))
    return result


def core_of(player: Player) -> System | None:
    agent = player if isinstance(player, Agent) else player.agent
    if agent is None or not agent.systems:
        return None
    return agent.system(next(iter(agent.plays_by.systems)) if agent.plays_by else None)


def random_inputs(core: System, count: int, random: np.random.Generator) -> dict[str, NDArray[np.float64]]:
    return {each.name: random.uniform(each.low, each.high, count) for each in core.inputs}


def timings(core: System, seed: int) -> Iterator[tuple[int, float]]:
    rules, random = RuleBase([core]), np.random.default_rng(seed)
    for count in INPUT_COUNTS:
        columns, seconds = {name: x.tolist() for name, x in random_inputs(core, count, random).items()}, []
        for _ in range(TIMINGS):
            began = time.perf_counter()
            rules.run(columns)
            seconds.append(time.perf_counter() - began)
        yield count, 1000.0 * min(seconds)


def noise_errors(core: System, seed: int) -> Iterator[tuple[float, float]]:
    rules, random = RuleBase([core]), np.random.default_rng(seed)
    for variance in VARIANCES:
        clean = random_inputs(core, NOISE_CASES, random)
        noisy = {name: x + random.normal(0.0, math.sqrt(variance), NOISE_CASES) for name, x in clean.items()}
        before, after = (
            rules.evaluate({name: x.tolist() for name, x in columns.items()})[core.name].output
            for columns in (clean, noisy)
        )
        yield variance, float(np.nanmean(np.subtract(before, after) ** 2))


def game_measures(players: dict[str, Player], matches: list[Match], budget_ms: float) -> pd.DataFrame:
    """One game at a time and in plain Python, as an entry runs: the timing is part of the result."""
    tables = {}
    with Workers(1) as workers:
        for label, budget in (("none", None), (f"{budget_ms:g} ms", budget_ms / 1000.0)):
            log.info("Playing. Frame budget: %s.", label)
            engine = Engine("kessler", compiled=False, frame_budget=budget)
            played = play_round(players, matches, [""] * len(matches), engine, workers)
            if failed := next((game for game in played.rows if game["failed"]), None):
                raise InputError(f"A game failed. Mend the controller.\n{failed['error']}", failed["agent"])
            totals = pd.DataFrame(played.rows).groupby("agent", sort=False).sum(numeric_only=True)
            measures = {
                "deaths": totals["deaths"],
                "asteroids destroyed": totals["hits"],
                "bullets fired": totals["shots"],
                "average accuracy, %": 100.0 * played.samples["accuracy"].means("accuracy"),
                "average execution time, ms": 1000.0 * totals["decide_seconds"] / totals["frames_alive"],
            }
            tables[label] = pd.DataFrame(measures).rename_axis(index=None).T
    return pd.concat(tables, names=["frame budget", "measure"])
