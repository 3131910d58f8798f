"""A system to and from the tables that define it in an agent file."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import pairwise
from typing import Any

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.defuzzifiers import DEFUZZIFIERS
from kessler_agent.fuzzy.model import (
    Consequent,
    Corners,
    Curve,
    Input,
    Linear,
    Output,
    System,
    Term,
    has_hedge,
    word_input,
)
from kessler_agent.fuzzy.operators import S_NORMS, T_NORMS
from kessler_agent.fuzzy.outline import SAMPLINGS
from kessler_agent.fuzzy.sentences import format_rule, parse_rule
from kessler_agent.fuzzy.terms import SHAPES
from kessler_agent.fuzzy.universe import universe_from_value, universe_to_value

Table = dict[str, Any]

MAX_RULES = 5_000
MAX_NAMES = 200  # Systems in an agent, inputs in a system, and terms of an input.
MAX_NAME_LENGTH = 200
MAX_NUMBER = 1e15
MAX_POINTS = 100_000  # Of a term.
CHOICES = {
    "conjunction": tuple(T_NORMS),
    "disjunction": tuple(S_NORMS),
    "implication": tuple(T_NORMS),
    "aggregation": (*S_NORMS, "sum"),
    "centroid": tuple(SAMPLINGS),
    "defuzzifier": (*DEFUZZIFIERS, "weighted_sum"),
    "hedging": ("term", "strength"),
}
OPERATORS = (*CHOICES, "samples", "threshold")
FIRST_CHOICES = {"min", "product", "max", "probor", "sum", "exact", "points", "midpoints", "centroid", "term"}
USUAL_AGGREGATION = {"tsk": "sum", "mamdani": "max"}


def system_from_table(name: str, table: Table) -> System:
    """Build a system from a table of the right shape, and check what it means."""
    if table["inputs"] or "baseline" not in table["output"]:
        check_names(table["inputs"], "inputs", MAX_NAMES)
    inputs = []
    for input_name, input_table in table["inputs"].items():
        with located(f'input "{input_name}"'):
            inputs.append(input_from_table(input_name, input_table))
    with located("output"):
        output = output_from_table(table["output"], table["inference"], list(table["inputs"]))
    if len(table["rules"]) > MAX_RULES:
        raise InputError(f"There are {len(table['rules']):,} rules, and the limit is {MAX_RULES:,}.")
    terms = {variable.name: variable.terms for variable in inputs}
    rules = []
    for number, sentence in enumerate(table["rules"], 1):
        with located(f"rule {number}"):
            if sentence.strip():
                rules.append(parse_rule(sentence, terms, name, output.terms))
    operators: Table = {"aggregation": USUAL_AGGREGATION[table["inference"]]}
    operators.update((key, table[key]) for key in OPERATORS if key in table)
    system = System(name, table["inference"], tuple(inputs), output, tuple(rules), **operators)
    allowed = ("centroid", "weighted_sum") if system.inference == "tsk" else tuple(DEFUZZIFIERS)
    if system.defuzzifier not in allowed:
        raise InputError(f"With {system.inference} inference, use one of: {', '.join(allowed)}.", "defuzzifier")
    if output.baseline is not None and system.defuzzifier != "weighted_sum":
        raise InputError('Only a scorecard has a baseline. Set defuzzifier = "weighted_sum".', "output, baseline")
    return system


def format_version_of(system: System) -> int:
    """The oldest version of the file format that can hold it."""
    if system.output.baseline is not None or any(each.words or each.missing is not None for each in system.inputs):
        return 3
    return 1 if is_of_first_format(system) else 2


def is_of_first_format(system: System) -> bool:
    """Whether a file of format version 1 can hold it."""
    terms = [*system.output.terms.values(), *(term for each in system.inputs for term in each.terms.values())]
    return (
        not any(isinstance(term, Curve) for term in terms)
        and not any(rule.hedges or has_hedge(rule.antecedent) for rule in system.rules)
        and all(getattr(system, key) in FIRST_CHOICES for key in CHOICES)
        and system.aggregation != "probor"
        and not system.threshold
        and not (system.output.universe or any(each.universe for each in system.inputs))
    )


def system_to_table(system: System) -> Table:
    """The system's definition, without the settings that have their usual values."""
    usual = {field.name: field.default for field in fields(System)}
    usual["aggregation"] = USUAL_AGGREGATION[system.inference]
    return {
        "inference": system.inference,
        **{key: getattr(system, key) for key in OPERATORS if getattr(system, key) != usual[key]},
        "rules": [format_rule(rule, system.name) for rule in system.rules],
        "inputs": {each.name: input_to_table(each) for each in system.inputs},
        "output": output_to_table(system.output),
    }


def input_to_table(variable: Input) -> Table:
    if variable.words:
        return {"words": list(variable.terms)}
    settings: Table = {} if variable.clamp else {"clamp": False}
    if variable.missing is not None:
        settings["missing"] = plain_number(variable.missing)
    return variable_to_table(variable, settings)


def output_to_table(output: Output) -> Table:
    if output.baseline is None:
        settings: Table = {"default": plain_number(output.default)}
    else:
        settings = {"baseline": plain_number(output.baseline)}
    if output.clamp:
        settings["clamp"] = True
    return variable_to_table(output, settings)


def variable_to_table(variable: Input | Output, settings: Table) -> Table:
    terms = {name: term_to_value(term) for name, term in variable.terms.items()}
    settings = {"universe": universe_to_value(variable.universe), **settings} if variable.universe else settings
    return {"range": [plain_number(variable.low), plain_number(variable.high)], **settings, "terms": terms}


def term_to_value(term: Consequent) -> object:
    if isinstance(term, Linear):
        slopes = {name: plain_number(slope) for name, slope in term.slopes.items()}
        return {"constant": plain_number(term.constant), "slopes": slopes}
    if isinstance(term, Curve):
        return curve_to_table(term)
    return [plain_number(point) for point in term] if isinstance(term, tuple) else plain_number(term)


def curve_to_table(curve: Curve) -> Table:
    numbers = list(map(plain_number, curve.numbers))
    listed = [numbers[i : i + 2] for i in range(0, len(numbers), 2)] if curve.shape == "points" else numbers
    return {curve.shape: listed, **({} if curve.height == 1.0 else {"height": plain_number(curve.height)})}


def plain_number(value: float) -> float:
    """250 rather than 250.0."""
    return int(value) if float(value).is_integer() else float(value)


def input_from_table(name: str, table: Table) -> Input:
    if "words" in table:
        check_names(table["words"], "words", MAX_NAMES)
        return word_input(name, list(dict.fromkeys(table["words"])))
    low, high = read_range(table["range"])
    check_names(table["terms"], "terms", MAX_NAMES)
    terms = {}
    for term, points in table["terms"].items():
        with located(f'term "{term}"'):
            terms[term] = read_term(points)
    universe = universe_from_value(table.get("universe"), low, high)
    missing = read_number(table["missing"]) if "missing" in table else None
    return Input(name, low, high, terms, table.get("clamp", True), universe, missing=missing)


def output_from_table(table: Table, inference: str, inputs: list[str]) -> Output:
    low, high = read_range(table["range"])
    if table["terms"] or "baseline" not in table:
        check_names(table["terms"], "terms", MAX_RULES)
    terms: dict[str, Consequent] = {}
    for term, value in table["terms"].items():
        with located(f'term "{term}"'):
            terms[term] = read_term(value) if inference == "mamdani" else read_function(value, inputs)
    if "baseline" in table and "default" in table:
        raise InputError("Where no rule fires, a scorecard gives its baseline. Remove the default.")
    baseline = read_number(table["baseline"]) if "baseline" in table else None
    default = float(table.get("default", (low + high) / 2.0)) if baseline is None else baseline
    if not math.isnan(default):
        with located("default"):
            read_number(default)
    universe = universe_from_value(table.get("universe"), low, high)
    return Output(low, high, terms, default, table.get("clamp", False), universe, baseline)


def read_function(value: Any, inputs: list[str]) -> float | Linear:
    if isinstance(value, Mapping) and "slopes" in value:
        slopes = {resolve_name(name, inputs, "input"): read_number(slope) for name, slope in value["slopes"].items()}
        return Linear(read_number(value.get("constant", 0.0)), slopes)
    if isinstance(value, int | float):
        return read_number(value)
    raise InputError('A TSK term is a number or a linear function. For triangles, set inference = "mamdani".')


def read_term(value: Any) -> Term:
    """Corners, or a table such as { gaussian = [5, 2], height = 0.8 }."""
    if not isinstance(value, Mapping):
        return read_corners(value)
    table = {resolve_name(key, [*SHAPES, "height"], "shape"): each for key, each in value.items()}
    height = table.pop("height", 1.0)
    if not isinstance(height, int | float) or not 0.0 <= height <= 1.0:
        raise InputError(f"The height {str(height)[:40]} is not a number from 0 to 1.")
    if len(table) != 1:
        raise InputError("Give one shape and its numbers, such as { gaussian = [5, 2] }.")
    [(shape, numbers)] = table.items()
    if shape == "corners":
        return read_corners(numbers) if height == 1.0 else Curve(shape, read_corners(numbers), float(height))
    return Curve(shape, read_points(numbers) if shape == "points" else read_parameters(shape, numbers), float(height))


def are_numbers(value: Any, *counts: int) -> bool:
    return isinstance(value, list | tuple) and len(value) in counts and all(isinstance(x, int | float) for x in value)


def read_points(pairs: Any) -> tuple[float, ...]:
    if not isinstance(pairs, list | tuple) or not all(are_numbers(pair, 2) for pair in pairs):
        raise InputError("Give points as pairs of a value and a degree, such as [[0, 1], [3, 0.5], [10, 0]].")
    if len(pairs) > MAX_POINTS:
        raise InputError(f"There are {len(pairs):,} points, and the limit is {MAX_POINTS:,}.")
    if any(left[0] > right[0] for left, right in pairwise(pairs)):
        raise InputError("The points are out of order. List the lowest value first.")
    for _, degree in pairs:
        if not 0.0 <= degree <= 1.0:
            raise InputError(f"A point has the degree {degree}. Give one from 0 to 1.")
    return tuple(read_number(number) for pair in pairs for number in pair)


def read_parameters(shape: str, numbers: Any) -> tuple[float, ...]:
    names = SHAPES[shape].parameters
    if not are_numbers(numbers, len(names)):
        raise InputError(f"A {shape} needs {len(names)} numbers: {', '.join(names)}.")
    for name, number in zip(names, numbers, strict=True):
        if name == "width" and abs(read_number(number)) < 1.0 / MAX_NUMBER:
            raise InputError(f"A {shape} needs a width other than 0.")
    if any(name == "end" and numbers[i - 1] > numbers[i] for i, name in enumerate(names)):
        raise InputError(f"A side of this {shape} ends before it starts. List the lowest first.")
    return tuple(map(read_number, numbers))


def read_corners(points: Any) -> Corners:
    if not are_numbers(points, 3, 4):
        raise InputError("Give 3 points for a triangle or 4 for a trapezoid, such as [0, 250, 600].")
    for point in points[points[0] == -math.inf : len(points) - (points[-1] == math.inf)]:
        read_number(point)
    corners = tuple(map(float, points))
    if any(left > right for left, right in pairwise(corners)):
        raise InputError(f"The corners {[plain_number(x) for x in corners]} are out of order. List the lowest first.")
    return corners


def read_range(ends: list[float]) -> tuple[float, float]:
    with located("range"):
        if len(ends) != 2 or read_number(ends[0]) >= read_number(ends[1]):
            raise InputError("Give a low end and then a higher one, such as [0, 100].")
    return float(ends[0]), float(ends[1])


def read_number(value: float) -> float:
    if not abs(value) <= MAX_NUMBER:
        raise InputError(f"{value} is not usable here. Give a number between -{MAX_NUMBER:g} and {MAX_NUMBER:g}.")
    return float(value)


def check_names(names: Iterable[str], kind: str, limit: int) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
            raise InputError(f"{name[:40]!r} cannot be a name. Use one short line, with no space at either end.")
        if seen.setdefault(name.casefold(), name) != name:
            raise InputError(f'The {kind} "{seen[name.casefold()]}" and "{name}" differ only in case. Rename one.')
    if not 0 < len(seen) <= limit:
        raise InputError(f"There are {len(seen):,} {kind}. Give from 1 to {limit:,}.")
