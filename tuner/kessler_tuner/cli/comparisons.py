"""How `evaluate` and `tournament` print their results."""

import json
import math
from collections import defaultdict
from pathlib import Path

from kessler_agent.errors import InputError, plural
from kessler_agent.files.documents import write_text
from kessler_tuner.cli.terminal import cells, print_table, say
from kessler_tuner.report.measures import Formats
from kessler_tuner.study.comparison import Evaluation, Row, Tables, estimate_in
from kessler_tuner.study.summary import Estimate
from kessler_tuner.tasks.kessler.measures import MEASURES, OF_CAUSES

ENGINES = {"fast": "in the simulator", "kessler": "in kesslergame"}
INTERVAL = "95% interval"


def print_evaluation(result: Evaluation) -> None:
    formats = Formats(result.measures)
    tables: dict[str, list[list[str]]] = defaultdict(list)  # By agent.
    causes: dict[str, list[Estimate]] = defaultdict(list)  # Each agent's mean, by measure.
    first = result.rows["comparison"][0]["agent"]
    for row in result.rows["comparison"]:
        measure = row["measure"]
        if result.engine and measure in OF_CAUSES:
            causes[measure].append(estimate_in(row, "mean"))
            continue
        line = [formats.title_of(measure), *cells(formats, estimate_in(row, "mean"), measure)]
        if row["agent"] != first:
            line += cells(formats, estimate_in(row, "difference"), measure, "+")
        tables[row["agent"]].append(line)
    for name, lines in tables.items():
        differences = [] if name == first else [f"less {first}", INTERVAL]
        print_table([name, "mean", INTERVAL, *differences], lines)
    happened = [
        [formats.name_of(measure), *(cells(formats, each, measure)[0] for each in means)]
        for measure, means in causes.items()
        if any(each.mean for each in means)
    ]
    if happened:
        print_table(["in a game", *tables], happened)
    if duels := result.rows["duels"]:
        print_table(list(duels[0]), [list(map(str, row.values())) for row in duels])
    count, took = len(result.rows["games"]) // len(tables), f"took {result.play_seconds:.2f} s."
    if result.engine:
        say(f"{plural(count, 'game')} for each agent, {ENGINES[result.engine]}, {took}")
    else:
        say(f"{plural(count, 'case')} for each agent {took}")
    if result.seeds:
        say(f"The intervals are over {len(result.seeds)} seeds, so they cover the luck of the search too.")


def print_tournament(result: Tables) -> None:
    formats = Formats(MEASURES)

    def games(row: Row) -> list[str]:
        return [f"{row['wins']}-{row['draws']}-{row['losses']}", *cells(formats, estimate_in(row, "win_share"), "wins")]

    def standing(row: Row) -> list[str]:
        matches = f"{row['matches_won']}-{row['matches_drawn']}-{row['matches_lost']}"
        return [row["agent"], matches, f"{row['hits']:,}", f"{row['deaths']:,}", *games(row)]

    def match(row: Row) -> list[str]:
        _, interval = cells(formats, estimate_in(row, "lead"), "hits", "+")
        totals = f"{row['hits']:,} to {row['rival_hits']:,}"
        return [f"{row['agent']} v {row['rival']}", totals, f"{row['lead']:+,}", interval]

    headings = ["games", formats.title_of("wins"), INTERVAL]
    print_table(["standings", "matches", "hits", "deaths", *headings], list(map(standing, result.rows["standings"])))
    print_table(["matches", "total hits", "lead", INTERVAL], list(map(match, result.rows["pairs"])))
    print_table(["pairs", *headings], [[f"{x['agent']} v {x['rival']}", *games(x)] for x in result.rows["pairs"]])
    say(f"{len(result.rows['games']):,} games, {ENGINES[result.engine or '']}, took {result.play_seconds:.2f} s.")
    say("Matches and games are given as won-drawn-lost, and a drawn game is half a win.")
    say("A match goes to the greater total of hits. Luck may have decided it if its interval holds 0.")


def finish(result: Tables, **paths: Path | None) -> None:
    """Write each table that has a path. Then raise if an agent never played, as its figures look like results."""
    for table, path in paths.items():
        if path:
            from kessler_tuner.exchange.tables import csv_text  # It imports pandas.

            write_text(path, csv_text(getattr(result, table).astype(object).where(lambda cells: cells.notna(), "")))
    games = result.rows["games"]
    for name in dict.fromkeys(game.get(side) for game in games for side in ("agent", "rival")):
        own = [game for game in games if name in (game["agent"], game.get("rival"))]
        if name and all(game.get("failed") for game in own):
            problem = f"Every game of {name} failed, so its figures mean nothing. Mend this, and play again:"
            raise InputError(f"{problem}\n{own[0]['error'].strip().splitlines()[-1]}", own[0]["at_fault"])


def print_json(result: Tables) -> None:
    tables = {name: list(map(as_json, rows)) for name, rows in result.rows.items()}
    print(json.dumps({**tables, "engine": result.engine, "play_seconds": result.play_seconds}))


def as_json(row: Row) -> Row:
    """What is not a finite number is null, and columns such as `deaths_by_ship` are gathered under `deaths_by`."""
    found: Row = {}
    for name, value in row.items():
        total, by, cause = name.partition("_by_")
        if by and name in OF_CAUSES:
            found.setdefault(f"{total}_by", {})[cause] = value
        else:
            found[name] = None if isinstance(value, float) and not math.isfinite(value) else value
    return found
