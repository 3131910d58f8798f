"""Plots of a search: its progress, and the parameters that mattered."""

from typing import Any

import numpy as np
import pandas as pd

from kessler_tuner.report.charts import INK, Figure, axis, figure, plain, rgba
from kessler_tuner.report.measures import Formats
from kessler_tuner.report.pages import AFTER, BEFORE
from kessler_tuner.study.summary import Summary

MOST_DOTS = 3_000
MOST_GENERATIONS = 300  # On a line. Beyond that, an even spread of them is drawn.
IMPORTANCE_TRIALS = 20_000  # The most from which importance is estimated.
MOST_BARS = 15
BINS = 4


def values(column: "pd.Series[float]", scale: float) -> list[float | None]:
    """JSON has no infinity and no NaN."""
    return [float(f"{value:.5g}") if np.isfinite(value) else None for value in column * scale]


def dots(trials: pd.DataFrame, x: str, y: str, formats: Formats) -> dict[str, Any]:
    """Trials in grey: all of them, or an even spread."""
    shown = trials.iloc[np.unique(np.linspace(0, len(trials) - 1, MOST_DOTS).astype(int))]
    return {
        "x": shown[x].tolist() if x == "generation" else values(shown[x], formats.scale_of(x)),
        "y": values(shown[y], formats.scale_of(y)),
        "name": "a trial" if len(shown) == len(trials) else f"{len(shown):,} trials",
        "mode": "markers",
        "marker": {"color": rgba(BEFORE, 0.35), "size": 4},
        "hoverinfo": "x+y",
    }


def progress_figure(trials: pd.DataFrame, measure: str, formats: Formats) -> Figure:
    stride = trials["generation"].max() // MOST_GENERATIONS + 1
    generations = trials[trials["generation"] % stride == 0].groupby("generation")[measure]
    best = generations.max() if formats.measures[measure].sign > 0 else generations.min()
    mode = "lines" if len(best) > 1 else "markers"  # One point draws no line.
    line, scale = {"x": best.index.tolist(), "mode": mode, "hoverinfo": "x+y+name"}, formats.scale_of(measure)
    traces = [
        dots(trials, "generation", measure, formats),
        {**line, "name": "best", "y": values(best, scale), "line": {"color": INK, "width": 1.5}},
        {**line, "name": "mean", "y": values(generations.mean(), scale), "line": {"color": AFTER, "width": 2.5}},
    ]
    generation_axis = axis("generation", dtick=1 if len(best) < 8 else None)
    return figure(traces, 360, xaxis=generation_axis, yaxis=axis(formats.title_of(measure)))


def thinned(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[trials["generation"] % (len(trials) // IMPORTANCE_TRIALS + 1) == 0]


def importance(trials: pd.DataFrame, summary: Summary, measure: str) -> dict[str, float]:
    """For each parameter, the share of the variance of a trial's rank in its generation that it alone accounts for.

    Only the trials of one generation play the same games, and a search drifts in every parameter at once, so trials
    of different generations are never compared. The share is ω² over a parameter's quartiles or choices, which takes
    away what chance alone would give.
    """
    trials = thinned(trials)
    generations, shares = trials.groupby("generation"), {}
    sizes = generations[measure].transform("size").to_numpy()
    ranks = (generations[measure].rank().to_numpy() - 0.5) / sizes - 0.5
    spread = float(ranks @ ranks)
    for parameter in summary.parameters if spread > 1e-9 else ():
        if parameter.choices:
            bins = pd.factorize(trials[parameter.name], use_na_sentinel=False)[0]
        else:
            bins = ((generations[parameter.name].rank().to_numpy() - 0.5) / sizes * BINS).astype(int)
        counts, sums = np.bincount(bins), np.bincount(bins, ranks)
        used = counts > 0
        between = float((sums[used] ** 2 / counts[used]).sum())
        noise = (spread - between) / max(1, len(ranks) - generations.ngroups - int(used.sum()) + 1)
        shares[parameter.name] = max(0.0, (between - (int(used.sum()) - 1) * noise) / (spread + noise))
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def chance_share(trials: pd.DataFrame, parameters: int) -> float:
    """The importance that one or more of so many idle parameters would pass in about one study of twenty."""
    from scipy.special import chdtri

    return float(chdtri(BINS - 1, 0.05 / parameters) - (BINS - 1)) / len(thinned(trials))


def importance_figure(shares: dict[str, float], chance: float) -> Figure:
    names = [name for name, share in shares.items() if share][:MOST_BARS]
    colours = [AFTER if shares[name] > chance else rgba(AFTER, 0.3) for name in names]
    bars = {"type": "bar", "orientation": "h", "marker": {"color": colours}, "hoverinfo": "x+y"}
    trace = {**bars, "x": [round(100.0 * shares[name], 2) for name in names], "y": list(map(plain, names))}
    names_axis = axis("", type="category", autorange="reversed", ticksuffix=" ", dtick=1)
    line = {"type": "line", "x0": 100.0 * chance, "x1": 100.0 * chance, "yref": "paper", "y0": 0, "y1": 1}
    line |= {"line": {"color": BEFORE, "dash": "dash"}, "name": "what chance could give", "showlegend": True}
    return figure(
        [trace | {"showlegend": False}], 360, xaxis=axis("variance explained (%)"), yaxis=names_axis, shapes=[line]
    )
