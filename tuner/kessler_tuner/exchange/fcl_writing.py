"""Writes an .fcl file for fuzzylite or jFuzzyLogic."""

import math
from collections.abc import Iterator

from kessler_agent.fuzzy.model import Curve, Input, Linear, Output
from kessler_agent.fuzzy.terms import as_curve
from kessler_tuner.exchange import fll
from kessler_tuner.exchange.fcl import NORMS
from kessler_tuner.exchange.vocabulary import (
    FCL_WORDS,
    FUZZYLITE,
    JFUZZYLOGIC_PAIRS,
    JFUZZYLOGIC_SHAPES,
    JFUZZYLOGIC_WORDS,
    inexpressible,
)
from kessler_tuner.exchange.writing import Draft, connectives_in, number_text, sentences, shape_word, unclamped

COMMENT = "//"
JFUZZYLOGIC_ACT = {"MIN": "min", "PROD": "product"}
JFUZZYLOGIC_ACCU = {"MAX": "max", "BSUM": "bounded_sum", "PROBOR": "probor", "SUM": "sum"}


def write(draft: Draft) -> list[str]:
    """Each tool refuses ACCU where the other needs it, and jFuzzyLogic refuses an input's RANGE. A TSK system that
    adds its rules needs no ACCU, so one file can suit both."""
    system, output, for_fuzzylite = draft.system, draft.system.output, draft.tool == FUZZYLITE
    draft.check_plain_output()
    if system.inference == "mamdani" and system.centroid != "exact":
        draft.notice(f"An .fcl file cannot ask for {system.samples} samples. Each tool takes its own number.")
    accumulation = []
    if system.inference == "mamdani" or draft.merges:
        accumulation = [f"  ACCU : {draft.word('aggregation', FCL_WORDS if for_fuzzylite else JFUZZYLOGIC_ACCU)};"]
    ranges = for_fuzzylite and (draft.named or accumulation)
    default = [f"  DEFAULT := {number_text(output.default)};"] if math.isfinite(output.default) else []
    if not default and not for_fuzzylite:
        draft.notice("There is no default output, so jFuzzyLogic keeps its last one where no rule fires.")
    lines = [f"FUNCTION_BLOCK {draft.name}", "", "VAR_INPUT", *(f"  {each.name} : REAL;" for each in system.inputs)]
    lines += ["END_VAR", "", "VAR_OUTPUT", f"  {system.name} : REAL;", "END_VAR", ""]
    for each in system.inputs:
        lines += [f"FUZZIFY {each.name}", *term_lines(each, draft)]
        if ranges:
            lines.append(range_line(each))
        lines += ["END_FUZZIFY", ""]
    return [
        *lines,
        f"DEFUZZIFY {system.name}",
        *term_lines(output, draft),
        f"  METHOD : {draft.word('defuzzifier', FCL_WORDS if for_fuzzylite else JFUZZYLOGIC_WORDS)};",
        *(accumulation if for_fuzzylite else []),
        *default,
        range_line(output),
        "END_DEFUZZIFY",
        "",
        "RULEBLOCK rules",
        *norm_lines(draft),
        *([] if for_fuzzylite else accumulation),
        *(f"  RULE {number} : {sentence};" for number, sentence in enumerate(sentences(system), 1)),
        "END_RULEBLOCK",
        "",
        "END_FUNCTION_BLOCK",
    ]


def norm_lines(draft: Draft) -> Iterator[str]:
    system, for_fuzzylite = draft.system, draft.tool == FUZZYLITE
    connectives = {"AND", "OR"}
    if JFUZZYLOGIC_PAIRS[system.conjunction] != system.disjunction:
        connectives = connectives_in(system)
        if len(connectives) > 1 and not for_fuzzylite:
            pair = f"For jFuzzyLogic, AND as {system.conjunction} with OR as {system.disjunction}"
            raise inexpressible(pair, "Use min with max, or product with probor")
    for word in sorted(connectives):
        yield f"  {word} : {draft.word(NORMS[word], FCL_WORDS if for_fuzzylite else JFUZZYLOGIC_WORDS)};"
    if system.inference == "mamdani":
        yield f"  ACT : {draft.word('implication', FCL_WORDS if for_fuzzylite else JFUZZYLOGIC_ACT)};"


def range_line(variable: Input | Output) -> str:
    return f"  RANGE := ({number_text(variable.low)} .. {number_text(variable.high)});"


def term_lines(variable: Input | Output, draft: Draft) -> Iterator[str]:
    for name, term in unclamped(variable).items():
        if isinstance(term, Linear):
            if not draft.named or draft.tool != FUZZYLITE:
                raise inexpressible(f'The linear term "{name}"', "Give --tool fuzzylite, or use fll or fis")
            text = fll.shape(name, term, variable, draft)
        elif isinstance(term, tuple | Curve):
            text = shape(name, as_curve(term), variable, draft)
        else:
            text = number_text(term)
        yield f"  TERM {name} := {text};"


def shape(name: str, curve: Curve, variable: Input | Output, draft: Draft) -> str:
    """The standard's list of points where that is exact, or else the tool's own word where it has one."""
    if curve.shape not in ("corners", "points"):
        if draft.tool == FUZZYLITE and curve.shape != "sigmoid_excess":
            return fll.shape(name, curve, variable, draft)
        crossed = curve.shape == "gaussian_product" and curve.numbers[0] > curve.numbers[2]
        usable = draft.tool != FUZZYLITE and curve.height == 1.0 and not crossed
        if usable and (found := shape_word(curve, JFUZZYLOGIC_SHAPES)):
            return f"{found[0]} {number_text(*found[1])}"
    numbers = draft.points(name, curve, variable)
    return " ".join(f"({number_text(x)}, {number_text(y)})" for x, y in zip(numbers[::2], numbers[1::2], strict=True))
