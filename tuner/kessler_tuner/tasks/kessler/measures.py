"""From the scores of games to the measures that studies and comparisons use."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_tuner.study.folder.summary import DuelRecord
from kessler_tuner.study.measures import OF_CAUSES
from kessler_tuner.study.samples import Floats, Sample, rule_figures
from kessler_tuner.tasks.kessler.engines.matches import Match, Scores, at_fault
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

USUAL_LIVES = 3
OF_DUELS = ("wins", "margin", "margin_share")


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
    duels = sample.where(np.array([match.scenario.ships > 1 for match in sample.matches]))
    return duels if duels.strata(measure) else sample


def frame_times(scores: Scores) -> Floats:
    """Milliseconds to decide a frame."""
    return np.asarray(1000.0 * scores.table["decide_seconds"] / np.maximum(scores.table["frames_alive"], 1))


def identity(scenario: Scenario) -> int:
    """A number that scenarios share if they are the same game, whatever their names, and whatever seeds they ignore."""
    luck = str(scenario.arguments["seed"]) if scenario.random_splits else ""
    layout = repr([table.tolist() for table in scenario.start])  # A record's bytes have padding, which may be anything.
    return int.from_bytes(hashlib.sha256((layout + luck).encode()).digest()[:7])


def tallies(sample: Sample, agent: int, rivals: Sequence[str]) -> list[DuelRecord]:
    """Games won, drawn and lost against each rival. `rivals` names each game's, and is empty where it has none."""
    wins, names = sample.figures["wins"][agent], np.array(rivals)
    return [
        DuelRecord(rival=name, won=int((own == 1.0).sum()), drawn=int((own == 0.5).sum()), lost=int((own == 0.0).sum()))
        for name in dict.fromkeys(filter(None, rivals))
        for own in [wins[names == name]]
    ]
