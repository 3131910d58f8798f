"""Rules that say nothing: those that always hold, pairs that cancel, and inputs that only label a row."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import And, Antecedent, Input, System, conditions
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_spaces.coverage import truths_of

CASES = 400
NEARLY_ALWAYS = 0.95  # The mean truth of a condition that says nothing.
CANCELLING = 0.1  # Two rules mostly cancel if their sum varies by less than this share of what they do apart.
MOST_COMPARED = 500  # Rules of one system. Pairs are not looked for among more.
MOST_WORDS = 50  # An input with more is a list of names.
LABEL = re.compile(r"(?i:(.*[\W_])?id|name|index|row[\W_]?(no|num|number)|unnamed.*|#|no\.)|.*[a-z]I[Dd]")


def is_label(name: str) -> bool:
    """Whether a column's name says that it numbers or names the rows."""
    return bool(LABEL.fullmatch(name))


def empty_rules(system: System, plays: bool = False) -> Iterator[str]:
    """A sentence for each fault, on cases that are spread over the inputs' ranges."""
    read = {each.variable for rule in system.rules for each in conditions(rule.antecedent)}
    for each in system.inputs:
        if each.name in read and (is_label(each.name) or (each.words and len(each.terms) > MOST_WORDS)):
            yield f"{system.name}.{each.name}: it is a row's number or name, which says nothing of other rows"
    if not system.rules:
        return
    random = np.random.default_rng(0)
    cases = {each.name: random.permutation(spread_over(each, plays)).tolist() for each in system.inputs}
    parts = list(dict.fromkeys(part for rule in system.rules for part in required(rule.antecedent)))
    truths = dict(zip(parts, truths_of(parts, system, cases), strict=True))
    for number, rule in enumerate(system.rules, 1):
        for part in required(rule.antecedent):
            if truths[part].min() >= 0.5:
                yield f"{system.name} rule {number}: {format_antecedent(part)} always holds"
            elif truths[part].mean() > NEARLY_ALWAYS and len({each.variable for each in conditions(part)}) == 1:
                yield f"{system.name} rule {number}: {format_antecedent(part)} nearly always holds"
    points = [system.output.terms[rule.consequent] for rule in system.rules]
    is_scorecard = system.defuzzifier == "weighted_sum" and all(isinstance(each, float) for each in points)
    if is_scorecard and len(points) <= MOST_COMPARED:
        strengths = np.array(RuleBase([system]).evaluate(cases)[system.name].strengths)
        for first, second in cancelling_pairs(np.array(points)[:, None] * strengths, CANCELLING):
            yield f"{system.name}: rules {first + 1} and {second + 1} mostly cancel"


def spread_over(variable: Input, plays: bool) -> NDArray[np.float64]:
    if variable.words:
        return np.resize(np.arange(len(variable.terms) + 1.0), CASES)
    at_rest = CASES // 5 if plays else 0  # A sense is often at the bottom of its range: no speed, no mine, no immunity.
    return np.append(np.linspace(variable.low, variable.high, CASES - at_rest), np.full(at_rest, variable.low))


def required(antecedent: Antecedent) -> list[Antecedent]:
    """The parts that AND joins."""
    if isinstance(antecedent, And):
        return [each for part in antecedent.parts for each in required(part)]
    return [antecedent]


def cancelling_pairs(shares: NDArray[np.float64], limit: float) -> list[tuple[int, int]]:
    """`shares` has a row for each rule of a scorecard: what it adds in each case."""
    centred = shares - shares.mean(axis=1, keepdims=True)
    together = centred @ centred.T
    apart = together.diagonal() + together.diagonal()[:, None]
    pairs = np.argwhere(apart + 2.0 * together < limit * apart).tolist()
    return [(first, second) for first, second in pairs if first < second]
