"""`infer`: what a rule base concludes from given inputs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, overload

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import read_number
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.sentences import format_rule
from kessler_tuner.api.sources import load_rules
from kessler_tuner.tasks.kessler.players import AgentSpec

if TYPE_CHECKING:
    import pandas as pd

CELLS_AT_ONCE = 1_000_000  # Of a buffer, which bounds the memory that a long table takes.


@dataclass(frozen=True)
class Inferred:
    outputs: dict[str, float]  # NaN where no rule fires and the system has no default.
    rules: list[tuple[str, float]]  # Each rule, and its firing strength.


@overload
def infer(agent: AgentSpec, inputs: Mapping[str, float], system: str | None = None) -> Inferred: ...
@overload
def infer(agent: AgentSpec, inputs: pd.DataFrame | str | Path, system: str | None = None) -> pd.DataFrame: ...
def infer(
    agent: AgentSpec, inputs: Mapping[str, float] | pd.DataFrame | str | Path, system: str | None = None
) -> Inferred | pd.DataFrame:
    """Evaluate one case, or add output columns to a table or a CSV file's rows.

    Without `system`, every output that the inputs determine is given.
    """
    rules = load_rules(agent)
    if not isinstance(inputs, Mapping):
        return infer_table(rules, inputs, system)
    known = dict.fromkeys(each.name for system in rules.systems for each in system.inputs)
    case = {}
    for name, value in inputs.items():
        source = resolve_name(name, known, "input", rules.name)
        with located(name):
            if source in case:
                raise InputError("This input is given twice. Keep one.")
            case[source] = [read_number(value)]
    systems = determined(rules, case, system)
    results = RuleBase(systems).evaluate(case)
    return Inferred(
        {name: result.output[0] for name, result in results.items()},
        [
            (format_rule(rule, each.name), strength)
            for each in systems
            for rule, [strength] in zip(each.rules, results[each.name].strengths, strict=True)
        ],
    )


def infer_table(agent: Agent, table: pd.DataFrame | str | Path, system: str | None) -> pd.DataFrame:
    from kessler_tuner.exchange.tables import column_of, numbers_in, read_table

    known = [each.name for system in agent.systems for each in system.inputs]
    with located(table if isinstance(table, str | Path) else "the table"):
        rows = read_table(Path(table), known) if isinstance(table, str | Path) else table.copy()
        rule_base = RuleBase(determined(agent, [name for name in known if column_of(rows, name) is not None], system))
        columns = {name: numbers_in(rows, name) for name in rule_base.inputs}
    outputs: dict[str, list[float]] = {name: [] for name in rule_base.program.layouts}
    size = max(1, CELLS_AT_ONCE // rule_base.program.rows)
    for first in range(0, len(rows), size):
        buffer = rule_base.run({name: values[first : first + size] for name, values in columns.items()})
        for name, layout in rule_base.program.layouts.items():
            outputs[name] += buffer[layout.output]
    for name, values in outputs.items():
        rows[name if column_of(rows, name) is None else f"{name}_inferred"] = values
    return rows.reset_index(drop=True) if isinstance(table, str | Path) else rows


def determined(agent: Agent, given: Collection[str], wanted: str | None) -> list[System]:
    """The systems to run. A value given for a system's output stands in for that system where it feeds another."""
    first = agent.system(wanted)
    reads = {system.name: RuleBase([system]).inputs for system in agent.systems}
    ready: dict[str, System] = {}
    for system in agent.systems:
        replaced = system.name in given and not (wanted and system is first)
        if not replaced and all(name in given or name in ready for name in reads[system.name]):
            ready[system.name] = system
    if ready and not wanted:
        return list(ready.values())
    needed = {first.name: first}
    for system in reversed(agent.systems):
        if system.name not in given and any(system.name in reads[name] for name in needed):
            needed[system.name] = system
    if first.name not in ready:
        missing = dict.fromkeys(x for name in needed for x in reads[name] if x not in given and x not in needed)
        raise InputError(f'"{first.name}" needs a value for {", ".join(missing)}.')
    return list(reversed(needed.values()))
