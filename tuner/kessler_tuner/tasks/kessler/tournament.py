"""`tournament`: every agent against every other, on the same scenarios and from both sides."""

import logging
from collections import defaultdict
from itertools import combinations

import numpy as np

from kessler_agent.errors import InputError
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.comparison import Row, Tables, columns_of, table
from kessler_tuner.study.samples import Sample
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import matches_for
from kessler_tuner.tasks.kessler.evaluation import engine_for, load_players, play_round, warn_of_failures
from kessler_tuner.tasks.kessler.measures import MEASURES
from kessler_tuner.tasks.kessler.players import AgentSpec
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, open_scenarios
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MOST_AGENTS = 64
OTHER_SIDE = {"agent": "rival", "hits": "rival_hits", "deaths": "rival_deaths"}
OTHER_SIDE |= {theirs: ours for ours, theirs in OTHER_SIDE.items()}

log = logging.getLogger(__name__)


class Tournament(Tables):
    standings = table("standings")  # A row for each agent, in order of matches won.
    pairs = table("pairs")  # A row for each match, as the agent that stands higher saw it.


def tournament(
    *agents: AgentSpec,
    scenarios: ScenarioSpec = "mixed-duel",
    games: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    engine: str = "fast",
) -> Tournament:
    """Play a round robin. A pair's match is all of its games, and goes to the greater total of hits.

    `games` counts scenarios, and each pair plays each of them from both sides.
    """
    if not 2 <= len(agents) <= MOST_AGENTS:
        raise InputError(f"Give from 2 to {MOST_AGENTS} agents, such as: tournament champion marksman paper")
    wanted, players = engine_for(engine, games), list(load_players(agents).items())
    duels = duels_among(open_scenarios(scenarios, seed, games))
    chosen = choose_engine(wanted, [player for _, player in players], matches_for(duels, None))
    rounds = []
    with Workers(jobs) as workers:
        for place, (name, rival) in enumerate(players[1:], 1):  # Each is the rival of all those before it.
            matches = matches_for(duels, rival)
            rounds.append(play_round(dict(players[:place]), matches, [name] * len(matches), chosen, workers))
    played = [game for each in rounds for game in each.rows]
    warn_of_failures(played)
    standings, pairs = tables_of(played, [match.scenario.identity for match in matches])
    rows = {"standings": standings, "pairs": pairs, "games": played}
    return Tournament(rows, chosen.name, sum(each.seconds for each in rounds))


def duels_among(scenarios: list[Scenario]) -> list[Scenario]:
    duels = [each for each in scenarios if each.ships == 2]
    if not duels:
        raise InputError('None of these has two ships. Use two-ship scenarios, such as "mixed-duel".', "--scenarios")
    if left_out := len(scenarios) - len(duels):
        log.warning("Left out, for not having two ships: %d of the %d scenarios.", left_out, len(scenarios))
    return duels


def tables_of(played: list[Row], groups: list[int]) -> tuple[list[Row], list[Row]]:
    """The standings and the pairs. `groups` tells the scenario of each game in a match."""
    games: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))  # By agent, and then by rival.
    for game in played:
        for side in (game, {OTHER_SIDE.get(column, column): value for column, value in game.items()}):
            games[side["agent"]][side["rival"]].append(side)
    standings = []
    for name, matches in games.items():
        leads = np.array([sum(map(margin_of, match)) for match in matches.values()])
        counts = {"matches_won": leads > 0, "matches_drawn": leads == 0, "matches_lost": leads < 0}
        record = record_of([game for match in matches.values() for game in match], groups)
        standings.append({"agent": name, **{key: int(each.sum()) for key, each in counts.items()}, **record})
    standings.sort(key=lambda row: (row["matches_won"], row["matches_drawn"], row["hits"]), reverse=True)
    pairs = [
        {"agent": name, "rival": rival, **record_of(games[name][rival], groups)}
        for name, rival in combinations([row["agent"] for row in standings], 2)
    ]
    return standings, pairs


def margin_of(game: Row) -> int:
    """Whoever fails loses the game by all the hits that it allows, and both do if it is not known which it was."""
    if not game["failed"]:
        return int(game["hits"] - game["rival_hits"])
    return int(game["possible_hits"] if game["at_fault"] == game["rival"] else -game["possible_hits"])


def record_of(games: list[Row], groups: list[int]) -> Row:
    """Of one or more whole matches. Games on one scenario are not independent, so intervals are over the scenarios."""
    margins, possible = np.array([[margin_of(game), game["possible_hits"]] for game in games], dtype=float).T
    sample = Sample(
        MEASURES,
        figures={"wins": np.array([(1.0 + np.sign(margins)) / 2.0]), "margin": np.array([margins])},
        cases=games,
        groups=np.resize(groups, len(games)),
        parts=np.zeros(len(games), dtype=np.intp),
        weights={"games": 1.0},
        limits={"margin": np.array([-possible, possible])},
    )
    margin, most = columns_of(sample.estimate("margin", 0), "margin"), possible.sum()
    return {
        "wins": int(sum(margins > 0)),
        "draws": int(sum(margins == 0)),
        "losses": int(sum(margins < 0)),
        **{name: sum(game[name] for game in games) for name in ("hits", "rival_hits", "deaths", "rival_deaths")},
        **columns_of(sample.estimate("wins", 0), "win_share"),
        **margin,
        "lead": int(margins.sum()),
        **{f"lead_{end}": float(np.clip(margin[f"margin_{end}"] * len(games), -most, most)) for end in ("low", "high")},
    }
