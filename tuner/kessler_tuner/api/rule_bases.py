"""`show`, `convert` and `import`: a rule base to read, in another form, or from another tool."""

from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import write_agent
from kessler_spaces.audit import audit
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.conversion import Conversion, converted
from kessler_tuner.exchange.description import Shown
from kessler_tuner.exchange.formats import format_of, read_foreign
from kessler_tuner.study.folder.contents import study_behind, with_origin_of
from kessler_tuner.study.guard import guarded
from kessler_tuner.tasks.kessler.players import CONTROLLER, AgentSpec


def show(agent: AgentSpec) -> Shown:
    """An agent's rules, terms and settings, with the readability audit. Print it, or read its `agent` and `audit`."""
    rules, study = load_rules(agent), study_behind(agent)
    return Shown(with_origin_of(agent, rules), study.audit() if study else audit(rules))


@guarded()
def convert(
    agent: AgentSpec, out: str | Path | None = None, *, to: str | None = None, triangles: bool = False
) -> Conversion:
    """Turn each system from TSK to Mamdani or back, or into `to`, and write the agent if `out` is given.

    With `triangles`, curves are refitted as triangles and trapezoids, and the inference changes only if `to` is given.
    """
    check_agent_name(out)
    conversion = converted(load_rules(agent), to, triangles)
    if out is not None:
        write_agent(conversion.agent, Path(out))
    return conversion


@guarded()
def import_agent(source: Any, out: str | Path | None = None, tool: str | None = None) -> Agent:
    """Convert another tool's rule base, and write it as an agent file if `out` is given.

    `source` is a .fll, .fis or .fcl file, a scikit-fuzzy ControlSystem, or `file.py:name` for one that a file builds.
    Where tools read a file differently, `tool` names the one to follow.
    """
    check_agent_name(out)
    python = CONTROLLER.fullmatch(str(source))
    if isinstance(source, str | Path) and not python:
        agent = read_foreign(Path(source), tool)
    elif tool:
        raise InputError("Only a .fll, .fis or .fcl file has a tool to name. Leave out --tool.")
    elif python or hasattr(source, "consequents") or hasattr(source, "ctrl"):
        from kessler_tuner.tasks.kessler.controllers import scikit_fuzzy

        if python:
            agent = scikit_fuzzy.convert_file(Path(python[1]), python[2] or "")
        else:
            agent = scikit_fuzzy.convert([source])
    else:
        raise InputError(f"A {type(source).__name__} cannot be imported. Give a file or a scikit-fuzzy ControlSystem.")
    if out is not None:
        write_agent(agent, Path(out))
    return agent


def check_agent_name(out: str | Path | None) -> None:
    if out is not None and format_of(out) != "toml":
        raise InputError("An agent file is TOML. Give a name that ends in .toml.", str(out))
