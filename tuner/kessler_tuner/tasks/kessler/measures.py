"""From the scores of games to the measures that studies and comparisons use."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import OF_EVERY_TASK, Measure, Measures
from kessler_tuner.study.samples import Sample, rule_figures
from kessler_tuner.tasks.kessler.engines.matches import Match, Scores, at_fault
from kessler_tuner.tasks.kessler.players import Player

USUAL_LIVES = 3
FRAME_MS = "frame_ms"
COUNT = (0.0, math.inf)
SHARE = Measure("maximize", "share", (0.0, 1.0))
YES_OR_NO = Measure("maximize", "share", (0.0, 1.0), step=1.0)
HITS = Measure("maximize", "a game", COUNT)
DEATHS = Measure("minimize", "a game", COUNT, step=1.0)
WEAPONS = ("bullet", "mine", "ramming")
CAUSES = ("asteroid", "own_mine", "rival_mine", "ship")
OF_CAUSES = {  # Where a game's hits and deaths came from.
    **{f"hits_by_{weapon}": HITS for weapon in WEAPONS},
    **{f"deaths_by_{cause}": DEATHS for cause in CAUSES},
    "rival_deaths": Measure("maximize", "a game", COUNT, step=1.0),
    "mines_laid": Measure("maximize", "a game", COUNT, step=1.0),
}
OF_GAMES = {
    "hits": HITS,
    "accuracy": SHARE,
    "deaths": DEATHS,
    "time_to_clear": Measure("minimize", "s", COUNT),
    "cleared": YES_OR_NO,
    "survival": YES_OR_NO,
    "hit_share": SHARE,
    "wins": YES_OR_NO,
    "margin": Measure("maximize", "hits a game"),
    "margin_share": Measure("maximize", "share", (-1.0, 1.0)),
    "execution_time": Measure("minimize", "steps a frame", COUNT, label="inference work"),
    **OF_CAUSES,
    FRAME_MS: Measure("minimize", "ms a frame", COUNT, label="execution time", timed=True),
}
MEASURES = Measures(OF_GAMES | OF_EVERY_TASK)
OF_DUELS = ("wins", "margin", "margin_share")


def game_sample(players: Sequence[Player], matches: Sequence[Match], scores: Scores) -> Sample:
    """Of one part, in which each scenario is one piece of evidence."""
    figures, groups = game_figures(players, matches, scores), np.array([each.scenario.identity for each in matches])
    parts = np.zeros(len(matches), dtype=np.intp)
    return Sample(MEASURES, figures, matches, groups, parts, {"games": 1.0}, game_limits(matches))


def game_limits(matches: Sequence[Match]) -> dict[str, Floats]:
    """The least and the most that each game allows."""
    hits = np.array([match.scenario.possible_hits for match in matches], dtype=float)
    ships = [match.scenario.arguments["ship_states"] for match in matches]
    own = [each[match.side] for each, match in zip(ships, matches, strict=True)]
    lives = np.array([ship.get("lives", USUAL_LIVES) for ship in own], dtype=float)
    all_lives = np.array([sum(ship.get("lives", USUAL_LIVES) for ship in each) for each in ships])
    mines = np.array([ship.get("mines_remaining", 0) for ship in own], dtype=float)
    most = {
        **{name: hits for name, measure in OF_GAMES.items() if measure is HITS},
        **{name: lives for name, measure in OF_GAMES.items() if measure is DEATHS},
        "hits_by_ramming": np.minimum(hits, lives),
        "rival_deaths": all_lives - lives,
        "mines_laid": np.where(mines < 0, math.inf, mines),
        "time_to_clear": np.array([match.scenario.arguments["time_limit"] for match in matches], dtype=float),
    }
    limits = {name: np.array([np.zeros(len(matches)), each]) for name, each in most.items()}
    return limits | {"margin": np.array([-hits, hits])}


def game_figures(players: Sequence[Player], matches: Sequence[Match], scores: Scores) -> dict[str, Floats]:
    """A game in which a controller failed counts as lost outright: no hits, no lives left, and all to the rival.

    If it was the rival that failed, the game is won, with no hits on either side.
    """
    games, forfeited = scores.table, np.zeros(scores.table.shape, dtype=bool)
    for (row, column), error in scores.errors.items():
        forfeited[row, column] = at_fault(error, players[row], matches[column]) == "rival"
    failed, possible = games["failed"] & ~forfeited, np.maximum(games["possible_hits"], 1)
    lives = [match.scenario.arguments["ship_states"][match.side].get("lives", USUAL_LIVES) for match in matches]
    limits = [match.scenario.arguments["time_limit"] for match in matches]
    margin = np.where(failed, -possible, games["hits"] - games["rival_hits"])
    figures = {
        "hits": games["hits"],
        "accuracy": games["bullets_hit"] / np.maximum(games["shots"], 1),
        "deaths": np.where(failed, lives, games["deaths"]),
        "time_to_clear": np.where(games["cleared"], games["seconds"], limits),
        "cleared": games["cleared"],
        "survival": games["cleared"] | (games["lives"] > 0) | forfeited,
        "hit_share": games["hits"] / possible,
        "wins": np.where(forfeited, 1.0, (1.0 + np.sign(margin)) / 2.0),  # A draw is half a win.
        "margin": margin,
        "margin_share": margin / possible,
        "execution_time": games["work"] / np.maximum(games["frames_alive"], 1),
        **causes(games),
    }
    rule_bases = [player if isinstance(player, Agent) else player.agent for player in players]
    return {name: table.astype(float) for name, table in figures.items()} | rule_figures(rule_bases, len(matches))


def causes(games: NDArray[np.void]) -> dict[str, NDArray[np.int64]]:
    """A ship that rams an asteroid destroys it, and loses a life."""
    shot, rammed = games["bullets_hit"], games["deaths_by_asteroid"]
    hits = {"hits_by_bullet": shot, "hits_by_mine": games["hits"] - shot - rammed, "hits_by_ramming": rammed}
    return {name: hits[name] if name in hits else games[name] for name in OF_CAUSES}


def counted(sample: Sample, measure: str) -> Sample:
    """The games over which to report a measure. A win or a margin means nothing in a game with one ship."""
    if measure.rpartition(".")[2] not in OF_DUELS:
        return sample
    duels = sample.where(np.array([match.scenario.ships > 1 for match in sample.cases]))
    return duels if duels.strata(measure) else sample


def frame_times(scores: Scores) -> Floats:
    """Milliseconds to decide a frame."""
    return np.asarray(1000.0 * scores.table["decide_seconds"] / np.maximum(scores.table["frames_alive"], 1))
