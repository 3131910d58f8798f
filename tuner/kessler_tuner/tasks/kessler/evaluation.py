"""Named agents on the same games. `evaluate`, `tournament` and `bench` all play through `play_round`."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from kessler_agent.errors import InputError, located, resolve_name
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.comparison import Round, Row
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.settings import MAX_GAMES
from kessler_tuner.tasks.kessler.engines import parallel
from kessler_tuner.tasks.kessler.engines.games import choose_engine
from kessler_tuner.tasks.kessler.engines.matches import Engine, Match, Scores, at_fault, matches_for
from kessler_tuner.tasks.kessler.measures import OF_CAUSES, causes, counted, game_sample
from kessler_tuner.tasks.kessler.players import AgentSpec, Player, find, load_player
from kessler_tuner.tasks.kessler.scenarios.files import ScenarioSpec, open_scenarios

COMPARED = ("hits", "accuracy", "deaths", "cleared", "survival", "time_to_clear")
COUNTS = ("hits", "bullets_hit", "shots", "deaths", "frames", "rival_hits", "possible_hits", "lives", "seconds")
TIMINGS = ("frames_alive", "decide_seconds")  # They mean something only where agents play in plain Python.
OUTCOME_OF_WINS = {1.0: "won", 0.5: "drawn", 0.0: "lost"}

Players = Mapping[str, Player]  # By name.

log = logging.getLogger(__name__)


def engine_for(engine: str, games: int | None = None) -> Engine:
    """It also checks the number of games, before anything is loaded."""
    if games is not None and not 1 <= games <= MAX_GAMES:
        raise InputError(f"Ask for at least 1 and at most {MAX_GAMES:,} games.", "--games")
    with located("--engine"):
        return Engine("fast" if resolve_name(engine, ("fast", "kessler"), "engine") == "fast" else "kessler")


def names_of(specs: Sequence[AgentSpec]) -> list[str]:
    """A name that is taken gets a number."""
    names = [str(each) if isinstance(each, str | Path) else find(each).name for each in specs]
    found: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, 2 * len(names) + 2))
        found.append(next(x for x in numbered if x not in [*found, *names]) if name in found else name)
    return found


def load_players(specs: Sequence[AgentSpec], names: Sequence[str] = ()) -> dict[str, Player]:
    return dict(zip(names or names_of(specs), map(load_player, specs), strict=True))


def matches_against(
    rivals: Players, scenarios: ScenarioSpec, seed: int, games: int | None
) -> tuple[list[Match], list[str]]:
    """A two-ship scenario against each rival from both sides, and any other once; and the name of each one's rival."""
    opened = open_scenarios(scenarios, seed, games)
    duels = [each for each in opened if each.ships > 1]
    if rivals and not duels:
        raise InputError(f'"{scenarios}" has no second ship. Add two-ship scenarios: --scenarios field-duel', "--rival")
    matches: list[Match] = [] if rivals else matches_for(opened, None)
    names = [""] * len(matches)
    for name, rival in rivals.items():
        more = matches_for(duels if matches else opened, rival)
        matches += more
        names += [name if match.rival else "" for match in more]
    return matches, names


def play_round(
    players: Players,
    matches: Sequence[Match],
    rivals: Sequence[str],
    engine: Engine,
    workers: Workers,
    measures: Sequence[str] = (),
    sample_of: Callable[[Sequence[Player], Sequence[Match], Scores], Sample] = game_sample,
) -> Round:
    """`rivals` names each match's, if it has one. A study gives its own `measures`, and its score in `sample_of`."""
    agents = list(players.values())
    engine = choose_engine(engine, agents, matches)
    parallel.warm_up(workers, engine, [*agents, *(match.rival for match in matches)])
    began = time.perf_counter()
    scores = parallel.play(workers, agents, matches, engine)
    seconds = time.perf_counter() - began

    sample = sample_of(agents, matches, scores)
    columns = {name: scores.table[name] for name in (*COUNTS, "cleared", "failed")}
    details: dict[str, NDArray[Any]] = causes(scores.table)
    if not engine.compiled:
        details |= {name: scores.table[name] for name in TIMINGS}
    if SCORE in sample.figures:
        details[SCORE] = sample.figures[SCORE]
    rows, duels = [], []
    for row, (name, player) in enumerate(players.items()):
        for column, (match, rival) in enumerate(zip(matches, rivals, strict=True)):
            game = {"agent": name, "scenario": match.scenario.name, "source": match.scenario.source, "side": match.side}
            game |= {key: table[row, column].item() for key, table in columns.items()}
            culprit, error = "", scores.errors.get((row, column), "")
            if error:
                culprits = {"player": name, "rival": rival, "unknown": f"{name} or {rival}"}
                culprit = culprits[at_fault(error, player, match)]
            game |= {"error": str(error), "at_fault": culprit, "rival": rival}
            rows.append(game | {key: table[row, column].item() for key, table in details.items()})
            if rival:
                duels.append((name, rival, OUTCOME_OF_WINS[sample.figures["wins"][row, column]]))
    measures = measures or [*COMPARED, *(["margin", "wins"] if duels else [])]
    samples = {name: counted(sample, name) for name in [*measures, *OF_CAUSES]}
    return Round(samples, rows, seconds, engine.name, duels)


def warn_of_failures(games: Sequence[Row]) -> None:
    errors = defaultdict(list)
    for game in games:
        if game.get("at_fault"):
            errors[game["at_fault"]].append(game["error"])
    for culprit, own in errors.items():
        log.warning("%s failed in %d games, which count as lost:\n%s", culprit, len(own), own[0])
