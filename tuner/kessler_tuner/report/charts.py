"""Plotly figures as plain tables, which the report and the dashboard share. Plotly's own classes are slow to build."""

import html
from collections.abc import Iterable
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Curve, Input, Output, System
from kessler_agent.fuzzy.terms import drawn
from kessler_agent.fuzzy.universe import as_sampled
from kessler_tuner.report.pages import band_colours, number
from kessler_tuner.report.rule_views import MARGIN, Palette, label_of, moved_terms, variables_of
from kessler_tuner.study.summary import Panel

Figure = dict[str, Any]

INK, GRID = "#1b2330", "#e9ecf0"
LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}


def plain(text: str) -> str:
    """Plotly reads a few HTML tags in any text."""
    return html.escape(text, quote=False)


def axis(title: str, **more: Any) -> dict[str, Any]:
    title_table = {"text": plain(title), "standoff": 8}
    return {"title": title_table, "gridcolor": GRID, "zeroline": False, "automargin": True, **more}


def figure(traces: Iterable[dict[str, Any]], height: int, **layout: Any) -> Figure:
    usual = {
        "height": height,
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 50, "r": 14, "t": 30, "b": 44},
        "legend": LEGEND,
        "showlegend": True,
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
    }
    return {"data": list(traces), "layout": usual | layout}


def panel_figure(panel: Panel) -> Figure:
    """In the pages' style, wherever its own layout does not say otherwise."""
    own = with_plain_text(panel.figure or {})
    automatic = {"showlegend": None, "xaxis": axis(""), "yaxis": axis("")}
    layout = figure([], 360, **automatic)["layout"]
    for key, value in own.get("layout", {}).items():
        layout[key] = layout[key] | value if isinstance(layout.get(key), dict) and isinstance(value, dict) else value
    return {"data": own.get("data", []), "layout": layout}


def with_plain_text(part: Any) -> Any:
    """Any part of a figure. Only its templates, such as a `hovertemplate`, keep their tags."""
    if isinstance(part, dict):
        return {key: x if key.endswith("template") else with_plain_text(x) for key, x in part.items()}
    if isinstance(part, list):
        return list(map(with_plain_text, part))
    return plain(part) if isinstance(part, str) else part


def term_figures(start: Agent | None, best: Agent, system: System, palette: Palette) -> dict[str, Figure]:
    """Each variable's terms before and after, with a star on those that moved. A linear consequent has no picture.

    Grown terms have no `start`, and of those only the inputs that are numbers have one.
    """
    figures, was = {}, (start or best).system(system.name)
    for name, after in variables_of(system).items():
        colours, moved = palette[system.name, name], moved_terms(was, system, name)
        old, new = term_traces(variables_of(was)[name], colours, "y2", []), term_traces(after, colours, "y", moved)
        if not new or not (start or (isinstance(after, Input) and not after.words)):
            continue
        span = [after.low - MARGIN * (after.high - after.low), after.high + MARGIN * (after.high - after.low)]
        degree = {"range": [0.0, 1.15], "tickvals": [0, 1], "fixedrange": True}
        rows = {"yaxis": axis("", **degree)}
        if start:
            new = [*({**trace, "showlegend": False, "opacity": 0.55} for trace in old), *new]
            rows["yaxis"] = axis("after", domain=[0.0, 0.45], **degree)
            rows["yaxis2"] = axis("before", domain=[0.55, 1.0], **degree)
        figures[name] = figure(
            new,
            250 if start else 170,
            margin={"l": 40, "r": 8, "t": 30, "b": 40},
            legend={**LEGEND, "x": -0.1, "font": {"size": 11}, "tracegroupgap": 0},
            xaxis=axis(label_of(best, name, after, system), range=span, fixedrange=True),
            **rows,
        )
    return figures


def term_traces(
    variable: Input | Output, colours: dict[str, str], yaxis: str, moved: list[str]
) -> list[dict[str, Any]]:
    traces = []
    for name, term in variable.terms.items():
        trace = {
            "type": "scatter",
            "name": plain(f"{name} *" if name in moved else name),
            "legendgroup": plain(name),
            "yaxis": yaxis,
        }
        trace |= {"hoverinfo": "x+name", "fillcolor": rgba(colours[name], 0.16)}
        line = {"color": colours[name], "width": 3.5 if name in moved else 1.5}
        if isinstance(term, tuple | Curve):
            margin = MARGIN * (variable.high - variable.low)
            x, y = drawn(as_sampled(term, variable), variable.low - margin, variable.high + margin)
            traces.append({**trace, "x": x, "y": y, "mode": "lines", "fill": "tozeroy", "line": line})
        elif isinstance(term, float | int):
            marker = {"size": [0, 9], "opacity": 1}
            traces.append(
                {**trace, "x": [term, term], "y": [0, 1], "mode": "lines+markers", "line": line, "marker": marker}
            )
    return traces


def zones_figure(start: Agent, best: Agent) -> Figure:
    """Each zone's radius before and after, to one scale."""
    agents = {"after": best, "before": start}
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(zone),
            "marker": {"color": colour},
            "hoverinfo": "x+name",
            "x": [each.zones[zone] for each in agents.values()],
            "text": [number(each.zones[zone]) for each in agents.values()],
            "y": list(agents),
        }
        for zone, colour in zip(best.zones, band_colours(len(best.zones) + 1), strict=False)
    ]
    return figure(
        bars[::-1], 190, barmode="overlay", xaxis=axis("radius of each zone (px)"), yaxis=axis("", ticksuffix=" ")
    )


def rgba(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
