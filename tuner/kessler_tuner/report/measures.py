"""How a study's measures read, on a page or in the terminal."""

from collections.abc import Mapping
from typing import NamedTuple

from kessler_agent.errors import plural
from kessler_tuner.study.file_names import WHOLE
from kessler_tuner.study.measures import (
    OF_EVERY_TASK,
    SCORE,
    Measure,
    Measures,
    parse_constraint,
    scale_of,
    weighted_in,
)
from kessler_tuner.study.summary import Comparison, Estimate, Loss, Outcome, Summary


class Addend(NamedTuple):
    """One term of a score: a weight, with its sign, times a measure's mean."""

    measure: str
    weight: float
    before: Estimate
    after: Estimate


class Formats:
    """Of one task's measures."""

    def __init__(self, measures: Mapping[str, Measure] = OF_EVERY_TASK) -> None:
        self.measures = Measures(measures)

    def name_of(self, measure: str) -> str:
        return self.measures.name_of(measure)

    def unit_of(self, measure: str) -> str:
        unit = self.measures[measure].unit
        return "%" if unit == "share" else unit

    def title_of(self, measure: str) -> str:
        unit = self.unit_of(measure)
        return f"{self.name_of(measure)} ({unit})" if unit else self.name_of(measure)

    def scale_of(self, measure: str) -> float:
        return scale_of(self.measures[measure].unit)

    def mean(self, estimate: Estimate, measure: str, sign: str = "-") -> str:
        return estimate.written(self.scale_of(measure), sign).mean.replace("-", "−")

    def interval(self, estimate: Estimate, measure: str, sign: str = "-") -> str:
        interval = estimate.written(self.scale_of(measure), sign).interval.replace("-", "−")
        return interval or ("exact" if estimate.low == estimate.mean else "no interval")

    def formula(self, weights: dict[str, float]) -> str:
        terms = [
            f"{'+' if self.measures[name].sign > 0 else '−'} {weight:g} × {self.name_of(name)}"
            for name, weight in weights.items()
            if weight
        ]
        return " ".join(terms).removeprefix("+ ")

    def addends(self, weights: dict[str, dict[str, float]], figures: list[Comparison]) -> list[Addend]:
        """None where the score has parts, since each part then has only its own cases."""
        known = {each.measure: each for each in figures}
        [objective] = weights.values() if len(weights) == 1 else [{}]
        return [
            Addend(name, self.measures[name].sign * weight, known[name].before, known[name].after)
            for name, weight in objective.items()
            if weight and known.keys() >= objective.keys()
        ]

    def timing_note(self, figures: list[Comparison]) -> str:
        timed = [self.name_of(each.measure) for each in figures if self.measures[each.measure].timed]
        return f"{' and '.join(timed).capitalize()} is timed on a few cases, and varies with the load." if timed else ""


def formats_of(summary: Summary | None) -> Formats:
    return Formats(summary.measures) if summary else Formats()


def main_measure(summary: Summary, measure: str = SCORE) -> str:
    """What the pages show for a measure. A score that is made of one measure is shown as that measure."""
    weighted = weighted_in(summary.weights.values())
    return weighted[0] if measure == SCORE and len(weighted) == len(summary.weights) == 1 else measure


def main_comparison(summary: Summary, figures: list[Comparison]) -> Comparison:
    return next((each for each in figures if each.measure == main_measure(summary)), figures[0])


def main_figures(summary: Summary, figures: list[Comparison]) -> list[Comparison]:
    """Of the measures that the study aims at, and of those that its task shows first. The score is left out."""
    limited = [parse_constraint(each).measure for each in summary.constraints]
    names = {*weighted_in(summary.weights.values()), *summary.objectives, *limited, *summary.headline} - {SCORE}
    return [each for each in figures if each.measure in names]


def formula_of(summary: Summary) -> str:
    formats, weights = formats_of(summary), summary.weights
    if (measure := main_measure(summary)) != SCORE:
        formula = f"{'Maximise' if formats.measures[measure].sign > 0 else 'Minimise'} {formats.name_of(measure)}"
    elif len(weights) == 1:
        formula = f"Score = {formats.formula(*weights.values())}"
    else:
        formula = "Score = " + "; ".join(f"{formats.formula(own)} in {part}" for part, own in weights.items())
    return f"{formula}, with {' and '.join(summary.constraints)}" if summary.constraints else formula


def judgement(comparison: Comparison) -> str:
    """Better or worse only if the interval of the paired difference excludes zero."""
    change = comparison.difference
    if change.low is not None and change.high is not None and not change.low <= 0.0 <= change.high:
        return "better" if change.above_zero == comparison.more_is_better else "worse"
    return "unclear" if change.mean or change.low or change.high else "same"


def pruning_note(outcome: Outcome) -> str:
    note = f"Pruned: {len(outcome.pruned)} of the best finalist's {len(outcome.pruned) + len(outcome.rules)} rules."
    return f"{note} That lost {loss_in_words(outcome.pruning)}." if outcome.pruning else note


def put_back_note(outcome: Outcome) -> str:
    if (loss := outcome.putting_back) is None:
        return ""
    undone = f"Undoing {plural(len(outcome.put_back), 'other change')} lost {loss_in_words(loss)}."
    return f"{undone} The agent with every change is {WHOLE}, in the study's folder."


def loss_in_words(loss: Loss) -> str:
    return f"a score of {loss.score.in_words()}, within the tolerance of {loss.tolerance:.2g}"


class Whisker(NamedTuple):
    """Places along a bar, from 0 to 100."""

    zero: float
    mean: float
    low: float
    high: float


def whisker(estimate: Estimate, beside: list[Estimate]) -> Whisker:
    """On a scale that holds zero and every estimate beside it."""
    ends = [0.0, *(x for each in beside for x in (each.mean, each.low, each.high) if x is not None)]
    least, width = min(ends), max(ends) - min(ends)
    places = (0.0, estimate.mean, *(estimate.mean if x is None else x for x in (estimate.low, estimate.high)))
    return Whisker(*(round(100.0 * (x - least) / (width or 1.0), 1) for x in places))


def search_in_words(summary: Summary) -> str:
    """It follows a number of trials."""
    if summary.grew_by_play:
        return "that grew rules"
    return f"of {plural(len(summary.parameters), 'parameter')} by {summary.optimiser.upper()}"
