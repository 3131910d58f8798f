"""Any AGENT as a rule base, and `import`."""

from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import write_agent
from kessler_tuner.exchange.formats import FORMATS, format_of, read_foreign
from kessler_tuner.tasks.kessler.players import CONTROLLER, AgentSpec, load_agent


def load_rules(spec: AgentSpec) -> Agent:
    """As `load_agent`, but the files of other tools serve too."""
    if isinstance(spec, str | Path) and format_of(spec) in FORMATS:
        return read_foreign(Path(spec))
    return load_agent(spec)


def import_agent(source: Any, out: str | Path | None = None, tool: str | None = None) -> Agent:
    """Convert another tool's rule base, and write it as an agent file if `out` is given.

    `source` is a .fll, .fis or .fcl file, a scikit-fuzzy ControlSystem, or `file.py:name` for one that a file builds.
    Where tools read a file differently, `tool` names the one to follow.
    """
    if out is not None and format_of(out) != "toml":
        raise InputError("An agent file is TOML. Give a name that ends in .toml.", str(out))
    python = CONTROLLER.fullmatch(str(source))
    if isinstance(source, str | Path) and not python:
        agent = read_foreign(Path(source), tool)
    elif tool:
        raise InputError("Only a .fll, .fis or .fcl file has a tool to name. Leave out --tool.")
    elif python or hasattr(source, "consequents") or hasattr(source, "ctrl"):
        from kessler_tuner.tasks.kessler.controllers.scikit_fuzzy import convert, convert_file

        agent = convert_file(Path(python[1]), python[2] or "") if python else convert([source])
    else:
        raise InputError(f"A {type(source).__name__} cannot be imported. Give a file or a scikit-fuzzy ControlSystem.")
    if out is not None:
        write_agent(agent, Path(out))
    return agent
