"""A study's trade-offs: the Pareto front, the best agent of each size, and where the winner stands."""

from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import read_agent
from kessler_tuner.report.charts import INK, Figure, axis, figure, plain
from kessler_tuner.report.measures import Formats, formats_of, main_measure
from kessler_tuner.report.pages import AFTER, BEFORE
from kessler_tuner.report.search import dots
from kessler_tuner.study.file_names import BEST, START
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.ledger import Ledger
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.summary import Finalist, Outcome, Summary

MARKERS = {
    "front": {"color": AFTER, "size": 9},
    "start": {"color": BEFORE, "size": 12, "symbol": "diamond", "line": {"width": 1}},
    "winner": {"color": INK, "size": 17, "symbol": "circle-open", "line": {"width": 2}},
}


class Choice(NamedTuple):
    """An agent that a reader can choose on a plot."""

    finalist: Finalist
    agent: Agent | None
    warning: str


def choices_of(study: StudyResult) -> list[Choice]:
    outcome = study.summary.outcome
    if not (outcome and (len(study.summary.objectives) > 1 or outcome.sizes)):
        return []
    finalists = [*outcome.front, *outcome.sizes, *tested_as(outcome, "after"), *tested_as(outcome, "before")]
    ledger, choices = Ledger(study.folder), []
    for file, each in {str(each.file): each for each in finalists}.items():
        try:
            edited = "This file has been edited, and its figures are from before." if ledger.is_edited(file) else ""
            choices.append(Choice(each, read_agent(study.folder / file, run=False), edited))
        except InputError as error:
            choices.append(Choice(each, None, str(error)))
    return choices


def tested_as(outcome: Outcome, which: str) -> list[Finalist]:
    """The start ("before") or the winner ("after"). Off the front, each stands where the final test put it."""
    origin, file = ("start", START) if which == "before" else (outcome.winner, BEST)
    simplified = file == BEST and (outcome.pruned or outcome.put_back)
    tested = {"file": file, "tested": {each.measure: getattr(each, which) for each in outcome.test.figures}}
    found = [each for each in outcome.finalists if each.origin == origin]
    return [each if each.file and not simplified else each.model_copy(update=tested) for each in found]


def winner_note(summary: Summary) -> str:
    """Where the winner is on the front, or why it is not."""
    outcome, measures = summary.outcome, formats_of(summary).measures
    winner = next((each for each in outcome.finalists if each.origin == outcome.winner), None) if outcome else None
    if not (outcome and winner and len(summary.objectives) > 1):
        return ""
    if winner.file and not (outcome.pruned or outcome.put_back):
        return f"The winner is on the front, as {winner.file}."

    def dominates(other: Finalist) -> bool:
        leads = [measures[x].sign * (other.figures[x] - winner.figures[x]) for x in summary.objectives]
        return other.feasible and min(leads) >= 0.0 and max(leads) > 0.0

    if winner.file:
        reason = f"it is {winner.file} less the rules or changes that did not matter, and was tested by itself"
    elif not winner.feasible:
        reason = "it missed the constraints in validation"
    elif better := next(filter(dominates, outcome.finalists), None):
        reason = f"in validation, {better.file or better.origin} was at least as good in every objective"
    else:
        reason = "it was not shown to beat each of these agents in some objective"
        if summary.constraints:
            reason += " and to meet the constraints"
    return f"The winner is chosen by score, and is not on the front: {reason}."


def tooltip(finalist: Finalist, measures: tuple[str, str], formats: Formats) -> str:
    lines = [f"{finalist.file}, from {finalist.origin}"]
    for name in measures:
        estimate = finalist.estimate(name)
        interval = f" ({formats.interval(estimate, name)})" if estimate.low != estimate.high else ""
        lines.append(f"{formats.title_of(name)}: {formats.mean(estimate, name)}{interval}")
    return "<br>".join(map(plain, lines))


def points(finalists: list[Finalist], measures: tuple[str, str], formats: Formats) -> dict[str, Any]:
    """A trace with intervals. Each point's `customdata` is its file."""
    trace: dict[str, Any] = {"mode": "markers", "hoverinfo": "text", "customdata": [x.file for x in finalists]}
    trace["text"] = [tooltip(each, measures, formats) for each in finalists]
    for direction, name in zip("xy", measures, strict=True):
        scale, estimates = formats.scale_of(name), [each.estimate(name) for each in finalists]
        above = [0.0 if each.high is None else (each.high - each.mean) * scale for each in estimates]
        below = [0.0 if each.low is None else (each.mean - each.low) * scale for each in estimates]
        trace[direction] = [each.mean * scale for each in estimates]
        trace[f"error_{direction}"] = {"array": above, "arrayminus": below, "thickness": 1, "width": 0, "color": AFTER}
    return trace


def trade_off_figures(summary: Summary, trials: pd.DataFrame | None = None) -> dict[str, Figure]:
    """One for each pair of objectives, and one of the sizes. An unfinished study has only its trials to show."""
    outcome, formats, figures = summary.outcome, formats_of(summary), {}
    groups = {}
    if outcome:
        groups = {"front": outcome.front, "start": tested_as(outcome, "before"), "winner": tested_as(outcome, "after")}

    def plot(traces: list[dict[str, Any]], x: str, y: str, **more: object) -> Figure:
        axes = {"xaxis": axis(formats.title_of(x)), "yaxis": axis(formats.title_of(y))}
        return figure(traces, 340, hovermode="closest", **axes, **more)

    for x, y in combinations(summary.objectives, 2):
        traces = []
        for name, members in groups.items():
            if members:
                traces.append(points(members, (x, y), formats) | {"name": name, "marker": MARKERS[name]})
                if name != "front" and members[0] in groups["front"]:  # It would take the pointer from its neighbours.
                    traces[-1]["hoverinfo"] = "skip"
        if trials is not None and len(trials):
            traces.insert(0, dots(trials, x, y, formats) | {"hoverinfo": "skip" if outcome else "x+y"})
        figures[f"front {x} {y}"] = plot(traces, x, y)
    if outcome and outcome.sizes:
        y = main_measure(summary) if main_measure(summary) in outcome.sizes[0].tested else SCORE
        line = points(outcome.sizes, ("rules", y), formats) | {"mode": "lines+markers", "marker": MARKERS["front"]}
        figures["sizes"] = plot([line], "rules", y, showlegend=False)
    return figures
