"""Pictures of a search: its progress, the parameters that mattered, and its trade-offs."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from kessler_tuner.report.charts import INK, Figure, axis, figure, plain, rgba
from kessler_tuner.report.measures import Formats, formats_of
from kessler_tuner.report.pages import AFTER, BEFORE
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.summary import Finalist, Outcome, Summary

MOST_DOTS = 3_000
MOST_STEPS = 300  # Of a line. Beyond that, neighbouring generations are taken together.
MOST_WEIGHED = 20_000  # Trials from which importance is estimated.
MOST_BARS = 15
BINS = 4


def values(column: "pd.Series[float]", scale: float) -> list[float]:
    return [float(f"{value:.5g}") for value in column * scale]


def dots(trials: pd.DataFrame, x: str, y: str, formats: Formats) -> dict[str, Any]:
    """Trials in grey: all of them, or an even spread."""
    shown = trials.iloc[np.unique(np.linspace(0, len(trials) - 1, MOST_DOTS).astype(int))]
    return {
        "x": shown[x].tolist() if x == "trial" else values(shown[x], formats.scale_of(x)),
        "y": values(shown[y], formats.scale_of(y)),
        "name": "a trial" if len(shown) == len(trials) else f"{len(shown):,} trials",
        "mode": "markers",
        "marker": {"color": rgba(BEFORE, 0.35), "size": 4},
        "hoverinfo": "x+y",
    }


def progress_figure(trials: pd.DataFrame, measure: str, formats: Formats) -> Figure:
    steps = trials.groupby(trials["generation"] // (trials["generation"].max() // MOST_STEPS + 1))
    line = {"x": steps["trial"].median().tolist(), "mode": "lines", "hoverinfo": "x+y"}
    alone = {"mode": "markers"} if steps.ngroups == 1 else {}  # One point draws no line.
    low, middle, high = (
        values(steps[measure].quantile(share), formats.scale_of(measure)) for share in (0.25, 0.5, 0.75)
    )
    band = {"fill": "tonexty", "fillcolor": rgba(AFTER, 0.2), "name": "middle half"}
    traces = [
        dots(trials, "trial", measure, formats),
        {**line, "y": low, "line": {"width": 0}, "showlegend": False},
        {**line, "y": high, "line": {"width": 0}, **band},
        {**line, **alone, "y": middle, "line": {"color": AFTER, "width": 2.5}, "name": "median of a generation"},
    ]
    return figure(traces, 360, xaxis=axis("trial (number)"), yaxis=axis(formats.title_of(measure)))


def weighed(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[trials["generation"] % (len(trials) // MOST_WEIGHED + 1) == 0]


def importance(trials: pd.DataFrame, summary: Summary, measure: str) -> dict[str, float]:
    """For each parameter, the share of the variance of a trial's rank in its generation that it alone accounts for.

    Only the trials of one generation play the same games, and a search drifts in every parameter at once, so trials
    of different generations are never compared. The share is ω² over a parameter's quartiles or choices, which takes
    away what chance alone would give.
    """
    trials = weighed(trials)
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

    return float(chdtri(BINS - 1, 0.05 / parameters) - (BINS - 1)) / len(weighed(trials))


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


def placed(finalists: list[Finalist], direction: str, measure: str, formats: Formats) -> dict[str, Any]:
    """Their places along x or y: as tested, with intervals; or else as in validation."""
    scale, tested = formats.scale_of(measure), [each.tested.get(measure) for each in finalists]
    means = [x.mean if x else each.figures[measure] for x, each in zip(tested, finalists, strict=True)]
    above = [(x.high - x.mean) * scale if x and x.high is not None else 0.0 for x in tested]
    below = [(x.mean - x.low) * scale if x and x.low is not None else 0.0 for x in tested]
    bars = {"array": above, "arrayminus": below, "symmetric": False, "thickness": 1, "width": 0, "color": AFTER}
    return {direction: [mean * scale for mean in means], f"error_{direction}": bars}


def size_figure(sizes: list[Finalist], formats: Formats) -> Figure:
    trace = {
        **placed(sizes, "x", "rules", formats),
        **placed(sizes, "y", SCORE, formats),
        "text": [plain(x.file or "") for x in sizes],
    }
    trace |= {"mode": "lines+markers", "line": {"color": AFTER}, "hoverinfo": "x+y+text"}
    return figure(
        [trace], 300, xaxis=axis(formats.title_of("rules")), yaxis=axis(formats.title_of(SCORE)), showlegend=False
    )


def start_and_winner(outcome: Outcome) -> tuple[list[Finalist], list[Finalist]]:
    """Off the front, they stand where the test put them: their figures in validation chose them, and so flatter."""

    def tested(origin: str, which: str) -> list[Finalist]:
        figures = {each.measure: getattr(each, which) for each in outcome.test.figures}
        found = [each for each in outcome.finalists if each.origin == origin]
        return [each if each.file else each.model_copy(update={"tested": figures}) for each in found]

    return tested("start", "before"), tested(outcome.winner, "after")


def front_figures(summary: Summary, trials: pd.DataFrame | None = None) -> dict[str, Figure]:
    """One for each pair of objectives. An unfinished study has only its trials, which else take no hovering."""
    outcome, formats = summary.outcome, formats_of(summary)
    start, winner = start_and_winner(outcome) if outcome else ([], [])
    groups: list[tuple[str, list[Finalist], dict[str, Any]]] = [
        ("front", outcome.front if outcome else [], {"color": AFTER, "size": 9}),
        ("start", start, {"color": BEFORE, "size": 12, "symbol": "diamond", "line": {"width": 1}}),
        ("winner", winner, {"color": INK, "size": 17, "symbol": "circle-open", "line": {"width": 2}}),
    ]
    figures = {}
    for x, y in combinations(summary.objectives, 2):
        traces = [
            {
                **placed(members, "x", x, formats),
                **placed(members, "y", y, formats),
                "text": [plain(each.file or each.origin) for each in members],
                "customdata": [each.file for each in members],
                **{"name": name, "mode": "markers", "marker": marker, "hoverinfo": "x+y+text"},
                # Its ring is so wide that it would take the pointer from its neighbours.
                **({"hoverinfo": "skip"} if name == "winner" and members[0].file else {}),
            }
            for name, members, marker in groups
            if members
        ]
        if trials is not None:
            traces.insert(0, dots(trials, x, y, formats) | ({"hoverinfo": "skip"} if outcome else {}))
        axes = {"xaxis": axis(formats.title_of(x)), "yaxis": axis(formats.title_of(y))}
        figures[f"front {x} {y}"] = figure(traces, 340, hovermode="closest", **axes)
    return figures
