"""Agent files: one TOML file that a person can read and edit."""

import logging
from pathlib import Path
from typing import Annotated

import tomlkit
from pydantic import BeforeValidator, StrictFloat, StrictInt

from kessler_agent.agent import Agent, agent_from_table, agent_to_table
from kessler_agent.errors import InputError, located
from kessler_agent.files.code import path_to, read_code
from kessler_agent.files.documents import Section, read_data, readable_version, validate, write_text
from kessler_agent.files.notices import notices_of
from kessler_agent.files.systems import SystemSection, system_table

NEWEST_VERSION = 3
BUILT_IN_AGENTS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "builtin").glob("*.toml"))}


class AgentSection(Section):
    format_version: Annotated[int, BeforeValidator(lambda version: readable_version(version, NEWEST_VERSION))] = 1
    name: str | None = None
    description: str | None = None
    code: str | None = None
    policy: str | None = None
    zones: dict[str, StrictFloat] | None = None
    constants: dict[str, StrictFloat] | None = None
    classes: dict[str, dict[str, str]] | None = None
    observations: list[str] | None = None
    first_action: StrictInt | None = None
    systems: dict[str, SystemSection] | None = None


def check_agent(table: object, name: str = "agent", home: Path = Path(), run: bool = True) -> Agent:
    """Build an agent from any table, however malformed. `name` is used if it has none, and its code lies in `home`."""
    checked = validate(AgentSection, table).model_dump(exclude_none=True)
    code = read_code(home, checked["code"], run) if "code" in checked else None
    return agent_from_table({**checked, "name": checked.get("name") or name}, code)


def read_agent(path: Path, run: bool = True) -> Agent:
    """Unless it may `run`, the agent's code is known by the outline that is saved beside it, until the agent plays."""
    with located(path):
        if path.suffix.lower() in (".fll", ".fis", ".fcl"):
            raise InputError(f'Convert it first: kessler-tuner import "{path.as_posix()}" --out rules.toml')
        if path.suffix.lower() == ".t2fis":
            raise InputError("Type-2 sets are not supported. In MATLAB, convertToType1 makes a system that is.")
        agent = check_agent(read_data(path), path.stem, path.parent, run)
    for notice in notices_of(agent) if run else ():
        logging.getLogger("kessler_tuner").warning("%s, %s", path, notice)
    return agent


def write_agent(agent: Agent, path: Path) -> None:
    write_text(path, format_agent(agent, path.parent))


def format_agent(agent: Agent, home: Path | None = None) -> str:
    """As the text of a file in `home`. With no home it serves to tell agents apart, so it holds the code itself."""
    table = agent_to_table(agent)
    if agent.code:
        table["code"] = [text for _, text in agent.code.files] if home is None else path_to(agent.code, home)
    if "systems" in table:
        table["systems"] = {name: system_table(system) for name, system in table["systems"].items()}
    return tomlkit.dumps(table)
