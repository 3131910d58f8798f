"""What the pages show of grown rules on the held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kessler_spaces.growth.terms import Floats
from kessler_tuner.study.summary import Panel
from kessler_tuner.tasks.table.examples import Examples

MOST_POINTS = 2_000


def titled(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def sizes_panel(measure: str, by_size: Sequence[float], linear: float) -> Panel:
    sizes = list(range(len(by_size)))
    data = [
        {"x": sizes, "y": list(by_size), "mode": "lines+markers", "name": "the rules"},
        {
            "x": [0, max(sizes[-1], 1)],
            "y": [linear] * 2,
            "mode": "lines",
            "line": {"dash": "dash"},
            "name": "a linear model",
        },
    ]
    return Panel(
        title="Error against the number of rules",
        text="Each step to the left drops the least useful rule, and fits the points again. With no rules it is the "
        "constant answer. The held-out rows had no part in choosing any of these.",
        figure={
            "data": data,
            "layout": {"xaxis": titled("rules", dtick=1), "yaxis": titled(measure, rangemode="tozero")},
        },
    )


def scatter_panel(examples: Examples, answers: Floats) -> Panel:
    some = slice(None, None, len(answers) // MOST_POINTS + 1)
    ends = [float(examples.wanted.min()), float(examples.wanted.max())]
    data = [
        {"x": examples.wanted[some].tolist(), "y": answers[some].tolist(), "mode": "markers", "name": "a held-out row"},
        {"x": ends, "y": ends, "mode": "lines", "line": {"dash": "dash"}, "name": "no error"},
    ]
    layout = {"xaxis": titled(f"true {examples.target}"), "yaxis": titled(f"predicted {examples.target}")}
    return Panel(title="Predicted against true values", figure={"data": data, "layout": layout})


def confusion_panel(examples: Examples, answers: Floats) -> Panel:
    words, places = list(examples.classes), list(range(len(examples.classes)))
    counts = np.zeros((len(words), len(words)), int)
    np.add.at(counts, (examples.wanted.astype(int), answers.astype(int)), 1)
    colours = [[0.0, "#f4f7fb"], [1.0, "#1f5fa8"]]
    data = [
        {"type": "heatmap", "z": counts.tolist(), "texttemplate": "%{z}", "colorscale": colours, "showscale": False}
    ]
    ticks = {"tickvals": places, "ticktext": words, "showgrid": False, "zeroline": False, "automargin": True}
    layout = {
        "xaxis": titled(f"predicted {examples.target}", **ticks),
        "yaxis": titled(f"true {examples.target}", autorange="reversed", **ticks),
    }
    return Panel(title="Confusion between classes", figure={"data": data, "layout": layout})
