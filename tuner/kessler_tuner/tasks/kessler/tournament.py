"""`tournament`: every agent against every other, on the same scenarios and from both sides."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kessler_agent.errors import InputError
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.samples import Sample
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import matches_for
from kessler_tuner.tasks.kessler.evaluation import engine_for, game_table, names_of, play_timed, warn_of_failures
from kessler_tuner.tasks.kessler.measures import MEASURES, identity
from kessler_tuner.tasks.kessler.players import AgentSpec, load_player
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, open_scenarios
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MOST_AGENTS = 64
OTHER_SIDE = {"agent": "rival", "hits": "rival_hits", "deaths": "rival_deaths"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tournament:
    standings: pd.DataFrame  # A row for each agent, the best first.
    pairs: pd.DataFrame  # A row for each two agents, as the one that stands higher saw their games.
    games: pd.DataFrame  # A row for each game, as in an evaluation.
    engine: str
    play_seconds: float


def tournament(
    *agents: AgentSpec,
    scenarios: ScenarioSpec = "mixed-duel",
    games: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    engine: str = "fast",
) -> Tournament:
    """Play a round robin. `games` counts scenarios, and each pair plays each of them from both sides."""
    if not 2 <= len(agents) <= MOST_AGENTS:
        raise InputError(f"Give from 2 to {MOST_AGENTS} agents, such as: tournament champion marksman paper")
    wanted, names, players = engine_for(engine, games), names_of(agents), list(map(load_player, agents))
    duels = duels_among(open_scenarios(scenarios, seed, games))
    chosen = choose_engine(wanted, players, matches_for(duels, None))
    tables, seconds = [], 0.0
    with Workers(jobs) as workers:
        for count in range(1, len(players)):  # Each is the rival of all those before it.
            earlier, matches = dict(zip(names[:count], players, strict=False)), matches_for(duels, players[count])
            scores, _, took = play_timed(players[:count], matches, chosen, workers)
            tables.append(game_table(earlier, matches, [names[count]] * len(matches), scores))
            seconds += took
    played = pd.concat(tables, ignore_index=True)
    warn_of_failures(played)
    groups = [identity(match.scenario) for match in matches] * (len(played) // len(matches))
    return Tournament(*tables_of(played.assign(group=groups)), played, chosen.name, seconds)


def duels_among(scenarios: list[Scenario]) -> list[Scenario]:
    duels = [each for each in scenarios if each.ships == 2]
    if not duels:
        raise InputError('None of these has two ships. Use two-ship scenarios, such as "mixed-duel".', "--scenarios")
    if left_out := len(scenarios) - len(duels):
        log.warning("Left out, for not having two ships: %d of the %d scenarios.", left_out, len(scenarios))
    return duels


def tables_of(played: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The standings and the pairs. Whoever fails loses the game, and both do if it is not known which it was."""
    swapped = played.rename(columns=OTHER_SIDE | {theirs: ours for ours, theirs in OTHER_SIDE.items()})
    sides = pd.concat([played, swapped], ignore_index=True)
    sides["margin"] = sides["hits"] - sides["rival_hits"]
    sides["wins"] = np.where(sides["failed"], sides["at_fault"] == sides["rival"], (1 + np.sign(sides["margin"])) / 2)
    standings = pd.DataFrame({"agent": name, **record_of(own)} for name, own in sides.groupby("agent", sort=False))
    standings = standings.sort_values(["win_share", "hits"], ascending=False, ignore_index=True)
    order, by_pair = standings["agent"].tolist(), sides.groupby(["agent", "rival"])
    pairs = pd.DataFrame(
        {"agent": name, "rival": rival, **record_of(by_pair.get_group((name, rival)))}
        for place, name in enumerate(order, 1)
        for rival in order[place:]
    )
    return standings, pairs


def record_of(games: pd.DataFrame) -> dict[str, float]:
    """Games on one scenario are not independent, so the intervals are over the scenarios."""
    record = {name: int((games["wins"] == x).sum()) for name, x in [("wins", 1.0), ("draws", 0.5), ("losses", 0.0)]}
    totals = {name: int(games[name].sum()) for name in ("hits", "rival_hits", "deaths", "rival_deaths")}
    figures = {name: games[name].to_numpy(float)[np.newaxis] for name in ("wins", "margin")}
    possible, parts = games["possible_hits"].to_numpy(float), np.zeros(len(games), dtype=np.intp)
    limits = {"margin": np.array([-possible, possible])}
    sample = Sample(MEASURES, figures, range(len(games)), games["group"].to_numpy(), parts, {"games": 1.0}, limits)
    estimates: dict[str, float] = {}
    for name, measure in [("win_share", "wins"), ("margin", "margin")]:
        each = sample.estimate(measure, 0)
        ends = {f"{name}_low": each.low, f"{name}_high": each.high}
        estimates |= {name: each.mean, **{key: np.nan if end is None else end for key, end in ends.items()}}
    return {**record, **totals, **estimates}
