"""`figures`: every plot of a study's report, by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kessler_agent.errors import InputError, resolve_name
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, System
from kessler_tuner.report.changes import parameter_labels
from kessler_tuner.report.charts import Figure, axis, figure, panel_figure, plain, term_figures, zones_figure
from kessler_tuner.report.front import trade_off_figures
from kessler_tuner.report.measures import formats_of, main_measure
from kessler_tuner.report.pages import AFTER, BEFORE
from kessler_tuner.report.rule_views import label_of, palette_of
from kessler_tuner.report.search import chance_share, importance, importance_figure, progress_figure
from kessler_tuner.study.file_names import START
from kessler_tuner.study.folder.contents import StudyResult, read_folder

if TYPE_CHECKING:
    import plotly.graph_objects as go

SURFACE_POINTS = 41


def figures(
    folder: str | Path, *, across: str | None = None, up: str | None = None, at: Mapping[str, float] | None = None
) -> "dict[str, go.Figure]":
    """The plots of a study's report, as Plotly figures.

    A control surface has the inputs `across` and `up` where its system does, with the others `at` these values.
    """
    import plotly.graph_objects as go

    study = read_folder(folder)
    plots = plots_of(study, study.trials())
    known = {each.name: each for system in study.best.systems for each in system.inputs}
    axes = [name and resolve_name(name, known, "input") for name in (across, up)]
    values = {resolve_name(name, known, "input"): value for name, value in (at or {}).items()}
    for system in study.best.systems:
        if system.inputs:
            plots[f"surface {system.name}"] = surface_figure(study, system, axes, values)
    return {name: go.Figure(each).update_layout(template="none") for name, each in plots.items()}


def plots_of(study: StudyResult, trials: pd.DataFrame) -> dict[str, Figure]:
    """All but the control surfaces, which a page draws for itself."""
    summary, outcome, start, best = study.summary, study.summary.outcome, study.start, study.best
    if not has_same_variables(study):
        problem = f"The tuned agent no longer has the systems, inputs and settings of {START}. Undo the edit, or delete"
        raise InputError(f"{problem} best.toml and run tune on this folder again.", str(study.folder))
    palette, trials = palette_of(start, best), trials[trials["state"] == "complete"]
    plots = {
        f"terms {system.name} {name}": each
        for system in best.systems
        for name, each in term_figures(None if study.all_grown else start, best, system, palette).items()
    }
    if best.zones:
        plots["zones"] = zones_figure(start, best)
    labels = parameter_labels(study)
    for name in summary.objectives if len(trials) else ():
        plots[f"progress {name}"] = progress_figure(trials, main_measure(summary, name), formats_of(summary))
        shares = {labels[parameter]: share for parameter, share in importance(trials, summary, name).items()}
        if any(shares.values()):
            plots[f"importance {name}"] = importance_figure(shares, chance_share(trials, len(shares)))
    for panel in outcome.test.panels if outcome else ():
        if panel.figure:
            plots[f"panel {panel.title}"] = panel_figure(panel)
    return plots | trade_off_figures(summary, trials)


def has_same_variables(study: StudyResult) -> bool:
    """best.toml is a file that people edit."""
    start, best = (
        ({x.name: [each.name for each in x.inputs] for x in agent.systems}, set(agent.zones), set(agent.constants))
        for agent in (study.start, study.best)
    )
    return start == best


def surface_figure(study: StudyResult, system: System, axes: list[str | None], at: Mapping[str, float]) -> Figure:
    """Before and after. Unless told otherwise, it is the one on which the report's rule viewer opens."""
    pair = {"before": RuleBase([study.start.system(system.name)]), "after": RuleBase([system])}
    read = [each for each in system.inputs if any(each.name in rules.inputs for rules in pair.values())]
    richest = sorted(read or system.inputs, key=lambda each: (-len(each.terms), -each.high))
    chosen = [next((each for each in read if each.name == name), None) for name in axes]
    spare = iter([*(each for each in richest if each not in chosen), richest[0], richest[0]])
    across, up = (each or next(spare) for each in chosen)
    usual = {each.name: at.get(each.name, each.low + (each.high - each.low) / 4.0) for each in system.inputs}
    x, y = (np.linspace(each.low, each.high, SURFACE_POINTS).tolist() for each in (across, up))

    def row(rules: RuleBase, height: float) -> list[float]:
        columns = {name: [value] * len(x) for name, value in (usual | {up.name: height}).items()}
        return rules.evaluate(columns | {across.name: x})[system.name].output

    def titled(variable: Input, **more: object) -> Figure:
        return axis(label_of(study.best, variable.name, variable, system), **more)

    output = label_of(study.best, system.name, system.output, system)
    if across == up:
        colours = {"before": BEFORE, "after": AFTER}
        lines = [
            {"x": x, "y": row(each, 0.0), "name": name, "line": {"color": colours[name]}} for name, each in pair.items()
        ]
        return figure(lines, 400, xaxis=titled(across), yaxis=axis(output))
    contour = {"type": "contour", "x": x, "y": y, "coloraxis": "coloraxis"}
    title = {"showarrow": False, "xref": "paper", "yref": "paper", "y": 1.01, "xanchor": "left", "yanchor": "bottom"}
    return figure(
        [
            {**contour, "z": [row(rules, height) for height in y], "name": name, "xaxis": xaxis}
            for (name, rules), xaxis in zip(pair.items(), ("x", "x2"), strict=True)
        ],
        400,
        showlegend=False,
        xaxis=titled(across, domain=[0.0, 0.48]),
        xaxis2=titled(across, domain=[0.52, 1.0]),
        yaxis=titled(up),
        coloraxis={"colorscale": "Viridis", "colorbar": {"title": {"text": plain(output), "side": "right"}}},
        annotations=[{**title, "text": name, "x": left} for name, left in zip(pair, (0.0, 0.52), strict=True)],
    )
