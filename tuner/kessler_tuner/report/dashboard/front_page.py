"""The page at `/`."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from markupsafe import Markup

from kessler_agent.errors import InputError
from kessler_tuner.report.changes import changes_of, links_of, parameter_labels, system_changes
from kessler_tuner.report.charts import Figure
from kessler_tuner.report.dashboard.entries import URGENCY, Entry
from kessler_tuner.report.dashboard.notices import notices_of
from kessler_tuner.report.dashboard.standings import tables_of
from kessler_tuner.report.dashboard.status import Saved, Status
from kessler_tuner.report.front import choices_of, trade_off_figures, winner_note
from kessler_tuner.report.measures import formats_of, main_measure
from kessler_tuner.report.plots import has_same_variables
from kessler_tuner.report.search import chance_share, importance, progress_figure
from kessler_tuner.report.templates import render

ASSETS = Path(__file__).parent / "assets"
SMALL_CHART = 230  # px
MOST_CACHED = 256  # Studies.
DRAWING_SECONDS = 0.2  # For the searches of all the studies, each time the page is asked for.
MANY_TRIALS = 2_000  # Beyond these, a study's table of trials is read again only when its summary is saved.


class SearchView(NamedTuple):
    chart: Figure | None
    important: dict[str, float]  # The parameters that stand out from chance, the most important first.
    note: str = ""  # Why there is no chart.


WAITING = SearchView(None, {}, "Reading its trials…")
views: WeakKeyDictionary[Saved, tuple[int, SearchView]] = WeakKeyDictionary()  # With the trials that each was made at.


def front_page(entries: list[Entry], folders: Sequence[Path]) -> str:
    studies = [each for entry in entries for each in entry.studies]
    states = Counter(each.state for each in entries)
    deadline = time.monotonic() + DRAWING_SECONDS
    searches = {each.number: search_of(each, deadline) for each in studies}
    return render(
        ASSETS / "dashboard.html.jinja",
        folders=folders,
        entries=entries,
        tables=tables_of(entries),
        notices={each.number: list(notices_of(each)) for each in studies},
        searches=searches,
        agent_part=agent_part,
        test_part=test_part,
        duration=duration,
        tally=", ".join(f"{states[each]} {each}" for each in URGENCY if states[each]) or "no study yet",
        reading=WAITING in searches.values() or not all(each.journal.caught_up for each in studies),
    )


def search_of(study: Status, deadline: float) -> SearchView:
    """Past the deadline it waits for the next request, so that many long studies never hold the page up."""
    count = min(study.trial_count, MANY_TRIALS)
    made_at, view = views.get(study.saved, (None, WAITING))
    if made_at != count and (study.state == "running" or time.monotonic() < deadline):
        view = search_view(study.saved)
        views[study.saved] = count, view
    return view


def search_view(saved: Saved) -> SearchView:
    if (study := saved.result) is None:
        return SearchView(None, {}, "It cannot be shown.")
    try:
        summary, trials = study.summary, study.trials()
    except InputError as error:
        return SearchView(None, {}, str(error))
    if (trials := trials[trials["state"] == "complete"]).empty:
        return SearchView(None, {}, "No trial has finished.")
    chart = progress_figure(trials, main_measure(summary, summary.objectives[0]), formats_of(summary))
    chart = {"data": chart["data"][1:], "layout": chart["layout"] | {"height": SMALL_CHART}}  # Without single trials.
    shares = importance(trials, summary, summary.objectives[0])
    chance = chance_share(trials, len(summary.parameters) or 1)
    labels = parameter_labels(study) if has_same_variables(study) else {}
    return SearchView(chart, {labels.get(name, name): share for name, share in shares.items() if share > chance})


@lru_cache(MOST_CACHED)
def agent_part(saved: Saved) -> Markup:
    """The winner's changes and rules."""
    if (study := saved.result) is None:
        return Markup()
    changes, links = (changes_of(study), links_of(system_changes(study))) if has_same_variables(study) else ([], {})
    return Markup(render(ASSETS / "agent.html.jinja", study=study, changes=changes, links=links))


@lru_cache(MOST_CACHED)
def test_part(saved: Saved, number: int) -> Markup:
    """The task's panels, and the front."""
    if not (saved.result and saved.result.summary.outcome):
        return Markup()
    study, summary = saved.result, saved.result.summary
    addresses = [f"/studies/{number}/replays/{i}" if make else "" for i, make in enumerate(saved.replay_makers)]
    front = {"charts": trade_off_figures(summary), "choices": choices_of(study), "note": winner_note(summary)}
    return Markup(render(ASSETS / "test.html.jinja", study=study, addresses=addresses, **front))


def duration(seconds: float) -> str:
    """No finer than an estimate deserves."""
    if seconds < 55.0:
        return f"{max(5, 5 * math.ceil(seconds / 5.0))} s"
    hours, minutes = divmod(max(1, round(seconds / 60.0)), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"
