"""The page at `/`, and the parts that it fetches."""

import math
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from kessler_agent.files.agents import read_agent
from kessler_tuner.report import measures
from kessler_tuner.report.changes import term_numbers
from kessler_tuner.report.charts import Figure, panel_figure
from kessler_tuner.report.commands import export_command, replay_command
from kessler_tuner.report.dashboard.entries import URGENCY, Entry
from kessler_tuner.report.dashboard.journals import JournalReader
from kessler_tuner.report.dashboard.notices import notices_of
from kessler_tuner.report.dashboard.replays import can_be_played, worst_games
from kessler_tuner.report.dashboard.standings import formula_of, tables_of
from kessler_tuner.report.dashboard.status import Saved, Status
from kessler_tuner.report.measures import Formats, formats_of
from kessler_tuner.report.pages import ASSETS as SHARED_ASSETS
from kessler_tuner.report.pages import templates
from kessler_tuner.report.progress import front_figures, progress_figure, size_figure
from kessler_tuner.report.rule_views import palette_of, words_of
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.ledger import Ledger
from kessler_tuner.study.summary import HEADINGS, Finalist, Summary

ASSETS = Path(__file__).parent / "assets"
SMALL_CHART = 230  # px
MOST_CACHED = 256  # Charts, or lists of replays.


class Replay(NamedTuple):
    name: str
    hits: float
    possible_hits: int
    deaths: float
    command: str  # Empty if the dashboard can play it.


def front_page(entries: list[Entry]) -> str:
    studies = [each for entry in entries for each in entry.studies]
    states = Counter(each.state for each in entries)
    return render(
        "dashboard.html.jinja",
        entries=entries,
        tables=tables_of(entries),
        notices={each.number: list(notices_of(each)) for each in studies},
        tally=", ".join(f"{states[each]} {each}" for each in URGENCY if states[each]),
        reading=not all(each.journal.caught_up for each in studies),
    )


def traded_agent(study: StudyResult, finalist: Finalist, file: str) -> str:
    """One agent of the front, or the best of one size."""
    agent = read_agent(study.folder / file, run=False)
    edited, command = Ledger(study.folder).is_edited(file), export_command(study, file)
    return render(
        "traded.html.jinja",
        formats=formats_of(study.summary),
        study=study,
        finalist=finalist,
        agent=agent,
        edited=edited,
        command=command,
    )


def search_chart(study: Status) -> Figure | None:
    journal = study.journal
    if not (study.summary and journal.caught_up):
        return None
    return progress_of(journal, journal.readings, len(journal.values), study.saved)


@lru_cache(MOST_CACHED)
def progress_of(journal: JournalReader, reading: int, count: int, saved: Saved) -> Figure | None:
    """The report's chart without its single trials. `reading` is there to tell the cache of a replaced journal."""
    assert saved.summary is not None
    measure, population = saved.summary.objectives[0], saved.summary.population
    rows = [(trial, trial // population, values[0]) for trial, values in enumerate(journal.values[:count]) if values]
    if not rows:
        return None
    figure = progress_figure(
        pd.DataFrame(rows, columns=["trial", "generation", measure]), measure, formats_of(saved.summary)
    )
    return {"data": figure["data"][1:], "layout": figure["layout"] | {"height": SMALL_CHART}}


def trade_off_charts(summary: Summary) -> dict[str, Figure]:
    """A point that can be chosen has its file as its `customdata`."""
    charts = front_figures(summary)
    if sizes := summary.outcome and summary.outcome.sizes:
        charts["sizes"] = size_figure(sizes, formats_of(summary))
        charts["sizes"]["data"][0]["customdata"] = [each.file for each in sizes]
    return charts


@lru_cache(MOST_CACHED)
def replays_of(saved: Saved) -> list[Replay]:
    if (study := saved.result) is None:
        return []
    return [
        Replay(
            f"{game.name} against {Path(game.rival).name}, as ship {game.side}" if game.rival else game.name,
            game.figures["hits"],
            game.possible_hits,
            game.figures["deaths"],
            "" if can_be_played(study, game) else replay_command(study, game),
        )
        for game in worst_games(study)
    ]


def duration(seconds: float) -> str:
    """No finer than an estimate deserves."""
    if seconds < 55.0:
        return f"{max(5, 5 * math.ceil(seconds / 5.0))} s"
    hours, minutes = divmod(max(1, round(seconds / 60.0)), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


def render(template: str, **values: Any) -> str:
    return own_templates().get_template(template).render(values)


@cache
def own_templates() -> jinja2.Environment:
    """They may use the report's."""
    environment = templates().overlay(loader=jinja2.FileSystemLoader([ASSETS, SHARED_ASSETS]))
    helpers = (duration, formula_of, palette_of, replays_of, search_chart, term_numbers, trade_off_charts, words_of)
    environment.globals = environment.globals | {each.__name__: each for each in helpers}
    environment.globals.update(
        panel_figure=panel_figure,
        measures=measures,
        formats=Formats(),
        formats_of=formats_of,
        headings=HEADINGS,
        own=ASSETS,
    )
    return environment
