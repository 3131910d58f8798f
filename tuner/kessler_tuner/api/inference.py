"""`infer`: what a rule base concludes from given inputs."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import read_number
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, System
from kessler_agent.fuzzy.sentences import format_antecedent, format_rule
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.words import MISSING, chosen_classes, meanings, word_key
from kessler_tuner.tasks.kessler.players import AgentSpec

if TYPE_CHECKING:
    import pandas as pd

CELLS_AT_ONCE = 1_000_000  # Of a buffer, which bounds the memory that a long table takes.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inferred:
    outputs: dict[str, Any]  # A number for each system, NaN if no rule fires and it has no default; and any class.
    rules: list[tuple[str, float]]  # Each rule, and its firing strength.


@overload
def infer(agent: AgentSpec, inputs: Mapping[str, Any], system: str | None = None) -> Inferred: ...
@overload
def infer(
    agent: AgentSpec, inputs: pd.DataFrame | str | Path, system: str | None = None, *, explain: bool = False
) -> pd.DataFrame: ...
def infer(
    agent: AgentSpec,
    inputs: Mapping[str, Any] | pd.DataFrame | str | Path,
    system: str | None = None,
    *,
    explain: bool = False,
) -> Inferred | pd.DataFrame:
    """Evaluate one case, or add output columns to a table or a CSV file's rows.

    Without `system`, every output that the inputs determine is given. `explain` adds the rules behind each row.
    """
    rules = load_rules(agent)
    if not isinstance(inputs, Mapping):
        return infer_table(rules, inputs, system, explain)
    variables, case = inputs_of(rules), {}
    for name, value in inputs.items():
        source = resolve_name(name, dict.fromkeys([*variables, *rules.observations]), "input", rules.name)
        if source not in variables:  # An observation that no rule reads.
            continue
        with located(name):
            if source in case:
                raise InputError("This input is given twice. Keep one.")
            case[source] = [value_for(variables[source], value)]
    systems = determined(rules, case, system)
    results = RuleBase(systems).evaluate(case)
    outputs = {name: result.output[0] for name, result in results.items()}
    return Inferred(
        {**chosen_classes(rules, outputs), **outputs},
        [
            (format_rule(rule, each.name), strength)
            for each in systems
            for rule, [strength] in zip(each.rules, results[each.name].strengths, strict=True)
        ],
    )


def inputs_of(agent: Agent) -> dict[str, Input]:
    return {each.name: each for system in agent.systems for each in system.inputs}


def value_for(variable: Input, value: Any) -> float:
    words, key = meanings(variable), word_key(value)
    if variable.words:
        if key not in words:
            log.info('"%s" is none of the words of "%s": %s.', value, variable.name, ", ".join(variable.terms))
        return words.get(key, 0.0)
    if variable.missing is not None and (value is None or key in MISSING):
        return variable.missing
    try:
        number = float(value)
    except (TypeError, ValueError):
        if key not in words:
            raise InputError(f"Give a number, or one of its terms: {', '.join(variable.terms)}.") from None
        return words[key]
    return read_number(number)


def infer_table(agent: Agent, source: pd.DataFrame | str | Path, system: str | None, explain: bool) -> pd.DataFrame:
    import numpy as np

    from kessler_tuner.exchange.cells import Cells
    from kessler_tuner.exchange.tables import column_of, name_of, open_table

    variables = inputs_of(agent)
    with located(name_of(source)):
        table = open_table(source, variables)
        rule_base = RuleBase(determined(agent, [x for x in variables if column_of(table, x) is not None], system))
        cells = Cells(table)
        columns = {name: cells.values_of(name, variables[name]) for name in rule_base.inputs}
        for name, values in columns.items():
            if np.isnan(values).any():
                place = cells.place(name, int(np.isnan(values).argmax()))
                raise InputError("The cell is empty. Give it a number, or delete the row.", place)
    for notice in cells.notices:
        log.info("%s", notice)
    if isinstance(source, str | Path):
        table = table.reset_index(drop=True)
        for name, values in columns.items():
            if not variables[name].words:
                table.isetitem(column_of(table, name) or 0, values)
    added: dict[str, list[Any]] = {}
    size = max(1, CELLS_AT_ONCE // rule_base.program.rows)
    for first in range(0, max(len(table), 1), size):
        part = {name: values[first : first + size].tolist() for name, values in columns.items()}
        for name, column in answers(agent, rule_base, part, min(size, len(table) - first), explain).items():
            added.setdefault(name, []).extend(column)
    for name, column in added.items():
        table[name if column_of(table, name) is None else f"{name}_inferred"] = column
    return table


def answers(
    agent: Agent, rule_base: RuleBase, columns: dict[str, list[float]], rows: int, explain: bool
) -> dict[str, list[Any]]:
    """Each class, each system's output, and if asked the rules behind it, for some rows."""
    results = rule_base.evaluate(columns or {"": [0.0] * rows})
    found: dict[str, list[Any]] = {}
    for row in range(rows) if agent.classes else ():
        for answer, word in chosen_classes(agent, {name: each.output[row] for name, each in results.items()}).items():
            found.setdefault(answer, []).append(word)
    for system in rule_base.systems:
        found[system.name], strengths = results[system.name]
        if explain:
            found[f"{system.name}_rules"] = reasons(system, strengths, rows)
    return found


def reasons(system: System, strengths: list[list[float]], rows: int) -> list[str]:
    """For each row, the rules that fire. A scorecard's are a sum: its baseline, and what each rule adds."""
    points = [system.output.terms[rule.consequent] for rule in system.rules]
    conditions = [format_antecedent(rule.antecedent) for rule in system.rules]
    texts = []
    for row in range(rows):
        parts = [] if system.output.baseline is None else [f"baseline {system.output.baseline:g}"]
        for rule, condition, worth, strength in zip(system.rules, conditions, points, strengths, strict=True):
            if strength[row] and system.defuzzifier == "weighted_sum" and isinstance(worth, float):
                parts.append(f"{worth * strength[row]:+.6g} as {condition}")
            elif strength[row]:
                parts.append(f"{rule.consequent} by {strength[row]:.3g} as {condition}")
        texts.append("; ".join(parts))
    return texts


def determined(agent: Agent, given: Collection[str], wanted: str | None) -> list[System]:
    """The systems to run. A value given for a system's output stands in for that system where it feeds another."""
    first = agent.system(wanted)
    reads = {system.name: RuleBase([system]).inputs for system in agent.systems}
    ready: dict[str, System] = {}
    for system in agent.systems:
        replaced = system.name in given and not (wanted and system is first)
        if not replaced and all(name in given or name in ready for name in reads[system.name]):
            ready[system.name] = system
    # A system that reads nothing is always ready, and must not hide that the others lack their inputs.
    whole = all(name in ready for classes in agent.classes.values() for name in classes.values())
    if not (whole or wanted):
        first = next(system for system in agent.systems if system.name not in ready)
    elif ready and not wanted:
        return list(ready.values())
    needed = {first.name: first}
    for system in reversed(agent.systems):
        if system.name not in given and any(system.name in reads[name] for name in needed):
            needed[system.name] = system
    if first.name not in ready:
        missing = dict.fromkeys(x for name in needed for x in reads[name] if x not in given and x not in needed)
        raise InputError(f'"{first.name}" needs a value for {", ".join(missing)}.')
    return list(reversed(needed.values()))
