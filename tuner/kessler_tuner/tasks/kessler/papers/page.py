"""The benchmarks' tables and plots, as one page that works offline."""

import html
import itertools
from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from kessler_tuner.report.pages import term_colours

Y_TITLES = {"inputs": "ms for the batch", "variance": "mean squared error"}
PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>kessler-tuner bench</title><link rel="icon" href="data:,">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }}
table {{ border-collapse: collapse; }}
td, th {{ padding: 0.2rem 0.8rem; text-align: right; border-bottom: 1px solid #ddd; }}
</style>
<h1>The benchmarks of the XFC 2022 paper</h1>
<p>The game and its scenarios differ from the paper's. Compare the agents with each other, not with its figures.</p>
{}
</html>
"""


def bench_page(tables: dict[str, pd.DataFrame], figure: Callable[[float], str]) -> str:
    colours = term_colours(*(name for table in tables.values() for name in table.columns))
    sections: list[str] = []
    for title, table in tables.items():
        plot = (lines if table.index.nlevels == 1 else bars)(table, colours)
        plot.update_layout(template="plotly_white", height=380, margin={"t": 40})
        drawn = plot.to_html(full_html=False, include_plotlyjs=not sections, config={"displaylogo": False})
        sections.append(f"<h2>{title}</h2>\n{drawn}\n{table.to_html(border=0, float_format=figure)}")
    return PAGE.format("\n".join(sections))


def lines(table: pd.DataFrame, colours: dict[str, str]) -> go.Figure:
    plot = go.Figure()
    for name in table.columns:
        plot.add_scatter(x=list(table.index), y=list(table[name]), name=html.escape(name), line_color=colours[name])
    plot.update_xaxes(type="log", title=table.index.name, exponentformat="power")
    return plot.update_yaxes(type="log", title=Y_TITLES[str(table.index.name)], exponentformat="power")


def bars(table: pd.DataFrame, colours: dict[str, str]) -> go.Figure:
    measures = list(table.index.unique(1))
    plot = make_subplots(cols=len(measures), subplot_titles=measures).update_annotations(font_size=12)
    for (column, measure), name in itertools.product(enumerate(measures, 1), table.columns):
        values = table[name].xs(measure, level=1)
        style = {"name": html.escape(name), "legendgroup": name, "marker_color": colours[name]}
        plot.add_bar(x=list(values.index), y=list(values), showlegend=column == 1, row=1, col=column, **style)
    return plot.update_xaxes(title="frame budget")
