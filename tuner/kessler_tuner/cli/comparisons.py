"""How `evaluate` and `tournament` print their results."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from kessler_tuner.cli.results import cells, figure, print_table, say
from kessler_tuner.exchange.description import printable
from kessler_tuner.report.measures import Formats
from kessler_tuner.study.summary import Estimate
from kessler_tuner.study.verdict.evidence import counted_as
from kessler_tuner.tasks.kessler.evaluation import Evaluation
from kessler_tuner.tasks.kessler.measures import MEASURES, OF_CAUSES
from kessler_tuner.tasks.kessler.tournament import Tournament

ENGINES = {"fast": "in the simulator", "kessler": "in kesslergame"}
INTERVAL = "95% interval"

Row = Mapping[Hashable, Any]


def estimate_in(row: Row, name: str) -> Estimate:
    """A table has NaN where there is no interval."""
    low, high = (row[end if name == "mean" else f"{name}_{end}"] for end in ("low", "high"))
    return Estimate(mean=row[name], low=None if math.isnan(low) else low, high=None if math.isnan(high) else high)


def print_evaluation(result: Evaluation) -> None:
    comparison, formats = result.comparison, Formats(result.measures)
    causes, names = comparison["measure"].isin(OF_CAUSES), comparison["agent"].unique().tolist()
    for name in names:
        rows = comparison[~causes & (comparison["agent"] == name)].to_dict("records")
        headings = [printable(name), "mean", INTERVAL]
        table = [
            [formats.title_of(row["measure"]), *cells(formats, estimate_in(row, "mean"), row["measure"])]
            for row in rows
        ]
        if name != names[0]:
            headings += [f"less {printable(names[0])}", INTERVAL]
            for line, row in zip(table, rows, strict=True):
                line += cells(formats, estimate_in(row, "difference"), row["measure"], "+")
        print_table(headings, table)
    means = {str(name): own["mean"].tolist() for name, own in comparison[causes].groupby("measure", sort=False)}
    if happened := [
        [formats.name_of(x), *(figure(formats, mean, x) for mean in own)] for x, own in means.items() if any(own)
    ]:
        print_table(["in a game", *map(printable, names)], happened)
    if len(result.duels):
        print_table(list(result.duels.columns), result.duels.astype(str).to_numpy().tolist())
    kind = f"games for each agent, {ENGINES[result.engine]}," if result.engine else "cases for each agent"
    say(f"{counted_as(len(result.games) // len(names), kind)} took {result.play_seconds:.2f} s.")
    if result.seeds:
        say(f"The intervals are over {len(result.seeds)} seeds, so they cover the luck of the search too.")


def print_tournament(result: Tournament) -> None:
    formats = Formats(MEASURES)

    def record(row: Row) -> list[str]:
        return [f"{row['wins']}-{row['draws']}-{row['losses']}", *cells(formats, estimate_in(row, "win_share"), "wins")]

    headings = ["record", formats.title_of("wins"), INTERVAL]
    standings = [
        [x["agent"], *record(x), f"{x['hits']:,}", f"{x['deaths']:,}"] for x in result.standings.to_dict("records")
    ]
    print_table(["standings", *headings, "hits", "deaths"], standings)
    pairs = [
        [f"{row['agent']} v {row['rival']}", *record(row), *cells(formats, estimate_in(row, "margin"), "margin", "+")]
        for row in result.pairs.to_dict("records")
    ]
    print_table(["pairs", *headings, "margin", INTERVAL], pairs)
    say(f"{len(result.games):,} games, {ENGINES[result.engine]}, took {result.play_seconds:.2f} s.")
    say("A record is won-drawn-lost, a draw is half a win, and a margin is in hits a game.")
    say("One of a pair is shown to be the stronger only if the interval of its wins leaves out 50%.")
