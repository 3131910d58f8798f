"""The Fuzzy Control Language of IEC 61131-7, with what fuzzylite and jFuzzyLogic add to it."""

import logging
import math
import re
from collections.abc import Iterator

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import Table
from kessler_agent.fuzzy.model import Consequent, Input, Linear, Output, System
from kessler_tuner.exchange.reading import Parts, add_term, choose, read_numbers, read_one_number, unsupported
from kessler_tuner.exchange.writing import (
    check_unclamped_output,
    inexpressible,
    sentences,
    spelt,
    unclamped,
    warn_of_merging,
    with_shoulders,
    word_for,
)

COMMENT = "//"
T_NORMS = {"MIN": "min", "PROD": "product"}
OPERATORS = {
    "AND": ("conjunction", T_NORMS),
    "OR": ("disjunction", {"MAX": "max", "ASUM": "probor", "PROBOR": "probor"}),
    "ACT": ("implication", T_NORMS),
    # NSUM divides the whole sum by its peak, which moves no centroid.
    "ACCU": ("aggregation", {"MAX": "max", "NSUM": "sum", "SUM": "sum", "UnboundedSum": "sum"}),
}
SHAPES = {"trian": "Triangle", "trape": "Trapezoid"}
BLOCKS = {
    "FUZZIFY": ("TERM", "RANGE"),
    "DEFUZZIFY": ("TERM", "RANGE", "METHOD", "ACCU", "DEFAULT"),
    "RULEBLOCK": ("RULE", *OPERATORS),
}
COMMENTS = re.compile(r"(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)|\(\*.*?(?:\*\)|\Z)", re.DOTALL)
# Where a statement starts even with no semicolon before it: fuzzylite writes none after a rule.
STARTS = re.compile(
    r"(?<![\w.])(?=RULE\s+\w+\s*:|(?:END_)?(?:FUNCTION_BLOCK|FUZZIFY|DEFUZZIFY|RULEBLOCK)\b|END_VAR\b|VAR_(?:IN|OUT)PUT\b)|;",
    re.IGNORECASE,
)
HEADER = re.compile(r"(FUNCTION_BLOCK|FUZZIFY|DEFUZZIFY|RULEBLOCK)\b[ \t]*([^\s:]*+(?!\s*:))?|VAR_(?:IN|OUT)PUT", re.I)

log = logging.getLogger(__name__)


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header and statement, with its line."""
    line = 1
    for piece in STARTS.split(COMMENTS.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)):
        header = HEADER.match(piece)
        for part in (piece[: header.end()], piece[header.end() :]) if header else (piece,):
            if part.strip():
                yield line + part[: len(part) - len(part.lstrip())].count("\n"), " ".join(part.split())
            line += part.count("\n")


def read(text: str) -> Parts:
    parts = Parts()
    declared: dict[str, Table] = {}  # With the RANGE that jFuzzyLogic allows after a declaration.
    names: list[str] = []
    block, variable, settings, started = "", Table(), Table(), False
    rules = []
    for number, statement in statements(text):
        word, rest = (piece.strip() for piece in re.split(r"(?=[\s:]|$)", statement, maxsplit=1))
        with located(place := f"line {number}"):
            if (word := word.upper()) == "FUNCTION_BLOCK":
                if started:
                    raise unsupported("A second FUNCTION_BLOCK", "Save each in a file of its own")
                parts.name, started = rest, True
            elif word in BLOCKS or word in ("VAR_INPUT", "VAR_OUTPUT"):
                block, variable, settings = word, {"clamp": False, "terms": {}}, {}
                if word == "DEFUZZIFY":
                    variable["default"] = math.nan
                if word.endswith("FUZZIFY"):
                    name = resolve_name(rest, declared, "declared variable")
                    variable.update(declared[name])
                    parts.add_variable(name, variable, settings if word == "DEFUZZIFY" else None)
            elif word.startswith("END_") and not rest:
                block = word if word == "END_FUNCTION_BLOCK" else ""
            elif block.startswith("VAR_") and word == "RANGE" and rest.startswith(":="):
                for name in names:
                    read_setting(word, rest, parts, declared[name], settings)
            elif block.startswith("VAR_"):
                names = [name.strip() for name in statement.partition(":")[0].split(",")]
                declared.update({name: {} for name in names})
            elif word not in BLOCKS.get(block, ()):
                keys = ", ".join(BLOCKS.get(block, ("FUNCTION_BLOCK", "VAR_INPUT", "VAR_OUTPUT", *BLOCKS)))
                raise unsupported(f'"{statement[:60]}"', f"A statement here starts with one of: {keys}")
            elif word == "RULE":
                rules.append((place, rest.partition(":")[2], settings))
            else:
                read_setting(word, rest, parts, variable, settings)
    if block != "END_FUNCTION_BLOCK":
        raise InputError("The file does not end with END_FUNCTION_BLOCK. Check that it is complete.")
    for name, output in parts.outputs.items():
        if "inference" not in parts.settings[name]:
            raise InputError(f'"{name}" has no METHOD. Add "METHOD : COG;", or COGS for singletons.')
        if not any(isinstance(term, list) for term in output["terms"].values()):
            parts.settings[name]["inference"] = "tsk"
    for source in parts.inputs.values():
        source["terms"] = {
            name: [term] * 3 if isinstance(term, float) else term for name, term in source["terms"].items()
        }
    for place, rule, operators in rules:
        with located(place):
            parts.add_rule(place, rule, paired(operators))
    return parts


def paired(operators: Table) -> Table:
    """The standard has AND and OR come in De Morgan pairs, so a file need give only one."""
    product = operators.get("conjunction") == "product" or operators.get("disjunction") == "probor"
    return {"conjunction": "product", "disjunction": "probor", **operators} if product else operators


def read_setting(word: str, rest: str, parts: Parts, variable: Table, settings: Table) -> None:
    name, value = (piece.strip() for piece in [*re.split(":=?", rest, maxsplit=1), ""][:2])
    if word in OPERATORS:
        key, words = OPERATORS[word]
        settings[key] = choose(value, words, f"{word} method")
    elif word == "METHOD":
        settings["inference"] = choose(value, {"COG": "mamdani", "COGS": "tsk"}, "METHOD")
    elif word == "RANGE":
        variable["range"] = read_numbers(value.strip("()").replace("..", " "))
    elif word == "DEFAULT":
        if value.upper().endswith("NC"):
            raise unsupported("DEFAULT := NC, which keeps the last output,", "Give a number")
        variable["default"] = read_one_number(value)
    else:
        with located(f'term "{name}"'):
            shape, _, numbers = value.partition(" ")
            if value.startswith("("):
                shape, numbers = "Discrete", re.sub("[(),]", " ", value)
            elif not numbers:
                shape, numbers = "Constant", value
            elif shape.lower() == "function":
                raise unsupported('The shape "function"', "Use a constant or a list of points")
            add_term(variable, name, parts.term(SHAPES.get(shape.lower(), shape), read_numbers(numbers)))


def write(name: str, system: System) -> list[str]:
    output, tsk = system.output, system.inference == "tsk"
    check_unclamped_output(system)
    warn_of_merging(system)
    if not tsk and system.centroid != "exact":
        log.info("An .fcl file cannot ask for %d centroid samples. Each tool takes its own number.", system.samples)
    if not tsk and system.aggregation == "sum":
        log.info("The sum is written as the standard's NSUM, which fuzzylite 6 cuts off at 1.")
    operators = {
        word: f"  {word} : {word_for(getattr(system, key), words)};" for word, (key, words) in OPERATORS.items()
    }
    lines = [f"FUNCTION_BLOCK {name}", "", "VAR_INPUT", *(f"  {each.name} : REAL;" for each in system.inputs)]
    lines += ["END_VAR", "", "VAR_OUTPUT", f"  {system.name} : REAL;", "END_VAR", ""]
    for each in system.inputs:
        lines += [f"FUZZIFY {each.name}", *term_lines(dict(unclamped(each))), range_line(each), "END_FUZZIFY", ""]
    terms = {
        term: with_shoulders(value, output.low, output.high) if isinstance(value, tuple) else value
        for term, value in output.terms.items()
    }
    return [
        *lines,
        f"DEFUZZIFY {system.name}",
        *term_lines(terms),
        f"  METHOD : {'COGS' if tsk else 'COG'};",
        operators.pop("ACCU"),  # The standard has it in the rule block, where fuzzylite refuses it.
        f"  DEFAULT := {spelt(output.default)};",
        range_line(output),
        "END_DEFUZZIFY",
        "",
        "RULEBLOCK rules",
        *operators.values(),
        *(f"  RULE {number} : {sentence};" for number, sentence in enumerate(sentences(system), 1)),
        "END_RULEBLOCK",
        "",
        "END_FUNCTION_BLOCK",
    ]


def range_line(variable: Input | Output) -> str:
    return f"  RANGE := ({spelt(variable.low)} .. {spelt(variable.high)});"


def term_lines(terms: dict[str, Consequent]) -> Iterator[str]:
    for name, term in terms.items():
        if isinstance(term, Linear):
            raise inexpressible(f'The linear term "{name}"', "Use fll or fis")
        if isinstance(term, tuple):
            points = dict.fromkeys((x, y) for x, y in zip(term, (0, 1, 1, 0), strict=True) if math.isfinite(x))
            yield f"  TERM {name} := {' '.join(f'({spelt(x)}, {y})' for x, y in points)};"
        else:
            yield f"  TERM {name} := {spelt(term)};"
