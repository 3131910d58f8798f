"""Agent files: one TOML file that a person can read and edit."""

from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from pydantic import AllowInfNan, Field, StrictFloat, field_validator

from kessler_agent.agent import FORMAT_VERSION, Agent, agent_from_table, agent_to_table
from kessler_agent.documents import Caseless, FormatVersion, Section, read_data, validate, write_text
from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.definition import Table

BUILT_IN_AGENTS = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.toml"))}
MAX_SAMPLES = 100_000

AnyNumber = Annotated[StrictFloat, AllowInfNan()]


class InputSection(Section):
    range: list[AnyNumber]
    clamp: bool | None = None
    terms: dict[str, list[AnyNumber]]


class LinearSection(Section):
    constant: StrictFloat = 0.0
    slopes: dict[str, StrictFloat]


class OutputSection(Section):
    range: list[AnyNumber]
    default: AnyNumber | None = None
    clamp: bool | None = None
    terms: dict[str, Any]

    @field_validator("terms")
    @classmethod
    def consequents(cls, terms: dict[str, Any]) -> dict[str, Any]:
        checked = dict(terms)
        for name, value in terms.items():
            if isinstance(value, dict):
                with located(f'term "{name}"'):
                    checked[name] = validate(LinearSection, value).model_dump()
            elif any(type(x) not in (int, float) for x in (value if isinstance(value, list) else [value])):
                raise ValueError(f'The term "{name}" should be a number, a list of corners or a linear function')
        return checked


class SystemSection(Section):
    inference: Annotated[Literal["tsk", "mamdani"], Caseless]
    conjunction: Annotated[Literal["min", "product"] | None, Caseless] = None
    disjunction: Annotated[Literal["max", "probor"] | None, Caseless] = None
    implication: Annotated[Literal["min", "product"] | None, Caseless] = None
    aggregation: Annotated[Literal["max", "sum"] | None, Caseless] = None
    centroid: Annotated[Literal["exact", "points", "midpoints"] | None, Caseless] = None
    samples: Annotated[int | None, Field(ge=2, le=MAX_SAMPLES)] = None
    rules: list[str]
    inputs: dict[str, InputSection]
    output: OutputSection


class AgentSection(Section):
    format_version: FormatVersion = FORMAT_VERSION
    name: str | None = None
    description: str | None = None
    policy: str | None = None
    zones: dict[str, StrictFloat] | None = None
    constants: dict[str, StrictFloat] | None = None
    systems: dict[str, SystemSection] | None = None


def check_agent(table: object, name: str = "agent") -> Agent:
    """Build an agent from any table, however malformed. `name` is used if it has none."""
    checked = validate(AgentSection, table).model_dump(exclude_none=True)
    return agent_from_table({**checked, "name": checked.get("name") or name})


def read_agent(path: Path) -> Agent:
    with located(path):
        if path.suffix.lower() in (".fll", ".fis", ".fcl"):
            raise InputError(f"Convert it first: kessler-tuner import {path} --out {path.stem}.toml")
        return check_agent(read_data(path), path.stem)


def write_agent(agent: Agent, path: Path) -> None:
    write_text(path, format_agent(agent))


def format_agent(agent: Agent) -> str:
    table = agent_to_table(agent)
    for system in table.get("systems", {}).values():
        system["rules"] = tomlkit.item(system["rules"]).multiline(True)
        system["inputs"] = {name: variable_table(variable) for name, variable in system["inputs"].items()}
        system["output"] = variable_table(system["output"])
    return tomlkit.dumps(table)


def variable_table(variable: Table) -> tomlkit.items.Table:
    """A variable with its terms as dotted keys, so that it reads as one block."""
    table = tomlkit.table()
    table.update({key: value for key, value in variable.items() if key != "terms"})
    for name, term in variable["terms"].items():
        if isinstance(term, dict):
            inline = tomlkit.inline_table()
            inline.update(term)
            term = inline
        table.add(tomlkit.key(["terms", name]), term)
    return table
