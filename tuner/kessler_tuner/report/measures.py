"""How a study's measures read, on a page or in the terminal."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from kessler_agent.errors import plural
from kessler_tuner.report.pages import number
from kessler_tuner.study.file_names import WHOLE
from kessler_tuner.study.measures import OF_EVERY_TASK, SCORE, Measure, Measures
from kessler_tuner.study.summary import Comparison, Estimate, Outcome, Summary


class Addend(NamedTuple):
    """One term of a score: a weight, with its sign, times a measure's mean."""

    measure: str
    weight: float
    before: float
    after: float


class Formats:
    """Of one task's measures."""

    def __init__(self, measures: Mapping[str, Measure] = OF_EVERY_TASK) -> None:
        self.measures = Measures(measures)

    def name_of(self, measure: str) -> str:
        part, _, name = measure.rpartition(".")
        label = self.measures[name].label or name.replace("_", " ")
        return f"{part}: {label}" if part else label

    def unit_of(self, measure: str) -> str:
        unit = self.measures[measure].unit
        return "%" if unit == "share" else unit

    def title_of(self, measure: str) -> str:
        unit = self.unit_of(measure)
        return f"{self.name_of(measure)} ({unit})" if unit else self.name_of(measure)

    def scale_of(self, measure: str) -> float:
        """Shares are shown as percentages."""
        return 100.0 if self.measures[measure].unit == "share" else 1.0

    def amount(self, value: float, measure: str, sign: str = "-", digits: int = 3) -> str:
        """A small value gets no more decimals than 0.1 would, unless nothing would be left of it."""
        value *= self.scale_of(measure)
        shown_digits = digits + 1 if abs(value) >= 100.0 else digits
        return number(round(value, digits) or value, shown_digits, sign if value else "-")

    def interval(self, estimate: Estimate, measure: str, sign: str = "-", digits: int = 3) -> str:
        if estimate.low is None or estimate.high is None:
            return "no interval"
        if estimate.low == estimate.high:
            return "exact"
        return " to ".join(self.amount(end, measure, sign, digits) for end in (estimate.low, estimate.high))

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
            Addend(name, self.measures[name].sign * weight, known[name].before.mean, known[name].after.mean)
            for name, weight in objective.items()
            if weight and known.keys() >= objective.keys()
        ]

    def timing_note(self, figures: list[Comparison]) -> str:
        timed = [self.name_of(each.measure) for each in figures if self.measures[each.measure].timed]
        return f"{' and '.join(timed).capitalize()} is timed on a few cases, and varies with the load." if timed else ""


def formats_of(summary: Summary | None) -> Formats:
    return Formats(summary.measures) if summary else Formats()


def main_measure(summary: Summary, measure: str = SCORE) -> str:
    """What the pages show for a measure. A score that is only the negative of a cost is shown as that cost."""
    cost = Measures(summary.measures).sole_cost(summary.weights.values())
    return cost[0] if cost and measure == SCORE else measure


def main_comparison(summary: Summary, figures: list[Comparison]) -> Comparison:
    return next((each for each in figures if each.measure == main_measure(summary)), figures[0])


def formula_of(summary: Summary) -> str:
    formats, weights = formats_of(summary), summary.weights
    if main_measure(summary) != SCORE:
        formula = f"Minimise {formats.name_of(main_measure(summary))}"
    elif len(weights) == 1:
        formula = f"Score = {formats.formula(*weights.values())}"
    else:
        formula = "Score = " + "; ".join(f"{formats.formula(own)} in {part}" for part, own in weights.items())
    return f"{formula}, with {' and '.join(summary.constraints)}" if summary.constraints else formula


def score_digits(score: Comparison) -> int:
    """Enough that before and after give the change to two digits."""
    size, change = max(abs(score.before.mean), abs(score.after.mean)), abs(score.difference.mean)
    return min(9, max(4, math.ceil(math.log10(size / change)) + 2)) if 0.0 < change < math.inf and size else 4


def judgement(comparison: Comparison) -> str:
    """Better or worse only if the interval of the paired difference excludes zero."""
    change = comparison.difference
    if change.low is not None and change.high is not None and not change.low <= 0.0 <= change.high:
        return "better" if change.above_zero == comparison.more_is_better else "worse"
    return "unclear" if change.mean or change.low or change.high else "same"


def pruning_note(outcome: Outcome) -> str:
    note = f"Pruned: {len(outcome.pruned)} of the best finalist's {len(outcome.pruned) + len(outcome.rules)} rules."
    if (loss := outcome.pruning) is None:
        return note
    return f"{note} Together they were worth {loss.score}, within the tolerance of {loss.tolerance:.3g}."


def put_back_note(outcome: Outcome) -> str:
    if (loss := outcome.putting_back) is None:
        return ""
    return (
        f"Put back: {plural(len(outcome.put_back), 'more change')}, worth {loss.score} in all, within the tolerance of "
        f"{loss.tolerance:.3g}. For the whole gain, use {WHOLE} in the study's folder."
    )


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
