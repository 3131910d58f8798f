"""A system to and from the tables that define it in an agent file."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import pairwise
from typing import Any

from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.model import Consequent, Corners, Input, Linear, Output, System
from kessler_agent.fuzzy.sentences import format_rule, parse_rule

Table = dict[str, Any]

MAX_RULES = 5_000
MAX_NAMES = 200  # Systems in an agent, inputs in a system, and terms of an input.
MAX_NAME_LENGTH = 200
MAX_NUMBER = 1e15
OPERATORS = ("conjunction", "disjunction", "implication", "aggregation", "centroid", "samples")
USUAL_AGGREGATION = {"tsk": "sum", "mamdani": "max"}


def system_from_table(name: str, table: Table) -> System:
    """Build a system from a table of the right shape, and check what it means."""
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
    return System(name, table["inference"], tuple(inputs), output, tuple(rules), **operators)


def system_to_table(system: System) -> Table:
    """The system's definition, without the settings that have their usual values."""
    usual = {field.name: field.default for field in fields(System)}
    usual["aggregation"] = USUAL_AGGREGATION[system.inference]
    output = system.output
    return {
        "inference": system.inference,
        **{key: getattr(system, key) for key in OPERATORS if getattr(system, key) != usual[key]},
        "rules": [format_rule(rule, system.name) for rule in system.rules],
        "inputs": {
            each.name: variable_to_table(each, {} if each.clamp else {"clamp": False}) for each in system.inputs
        },
        "output": variable_to_table(
            output, {"default": plain_number(output.default), **({"clamp": True} if output.clamp else {})}
        ),
    }


def variable_to_table(variable: Input | Output, settings: Table) -> Table:
    terms = {name: term_to_value(term) for name, term in variable.terms.items()}
    return {"range": [plain_number(variable.low), plain_number(variable.high)], **settings, "terms": terms}


def term_to_value(term: Consequent) -> object:
    if isinstance(term, Linear):
        slopes = {name: plain_number(slope) for name, slope in term.slopes.items()}
        return {"constant": plain_number(term.constant), "slopes": slopes}
    return [plain_number(point) for point in term] if isinstance(term, tuple) else plain_number(term)


def plain_number(value: float) -> float:
    """250 rather than 250.0."""
    return int(value) if float(value).is_integer() else float(value)


def input_from_table(name: str, table: Table) -> Input:
    low, high = read_range(table["range"])
    check_names(table["terms"], "terms", MAX_NAMES)
    terms = {}
    for term, points in table["terms"].items():
        with located(f'term "{term}"'):
            terms[term] = read_corners(points)
    return Input(name, low, high, terms, table.get("clamp", True))


def output_from_table(table: Table, inference: str, inputs: list[str]) -> Output:
    low, high = read_range(table["range"])
    check_names(table["terms"], "terms", MAX_RULES)
    terms: dict[str, Consequent] = {}
    for term, value in table["terms"].items():
        with located(f'term "{term}"'):
            terms[term] = read_corners(value) if inference == "mamdani" else read_function(value, inputs)
    default = float(table.get("default", (low + high) / 2.0))
    if not math.isnan(default):
        with located("default"):
            read_number(default)
    return Output(low, high, terms, default, table.get("clamp", False))


def read_function(value: Any, inputs: list[str]) -> float | Linear:
    if isinstance(value, Mapping):
        slopes = {resolve_name(name, inputs, "input"): read_number(slope) for name, slope in value["slopes"].items()}
        return Linear(read_number(value.get("constant", 0.0)), slopes)
    if isinstance(value, int | float):
        return read_number(value)
    raise InputError('A TSK term is a number or a linear function. For triangles, set inference = "mamdani".')


def read_corners(points: Any) -> Corners:
    if not isinstance(points, list | tuple) or len(points) not in (3, 4):
        raise InputError("Give 3 points for a triangle or 4 for a trapezoid, such as [0, 250, 600].")
    corners = tuple(float(point) for point in points)
    for point in corners[corners[0] == -math.inf : len(corners) - (corners[-1] == math.inf)]:
        read_number(point)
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
