"""What an AGENT on the command line stands for."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_tuner.study.file_names import BEST, REPEATS, RESOLVED
from kessler_tuner.tasks.kessler.controllers.copies import controller_in
from kessler_tuner.tasks.kessler.controllers.declarations import controller_of, load_controller
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.entries import entry_file

Player = Agent | UserController
AgentSpec = str | Path | Agent | UserController | Any  # From Python, also a controller's class or an instance.

CONTROLLER = re.compile(r"(.+?\.py)(?::(\w*(?:\(.*\))?))?", re.IGNORECASE | re.DOTALL)
ENTRY = re.compile(r"(.+?)(?::(\w+(?:\(.*\))?))?", re.DOTALL)


def is_controller(spec: AgentSpec) -> bool:
    if not isinstance(spec, str | Path):
        return hasattr(spec, "actions")
    return bool(CONTROLLER.fullmatch(str(spec)) or entry_named(spec))


def entry_named(spec: str | Path) -> tuple[Path, str] | None:
    """An entry's zip or folder, and the class that may follow it after a colon."""
    if str(spec).lower() in BUILT_IN_AGENTS or not (named := ENTRY.fullmatch(str(spec))):
        return None
    path = Path(named[1])
    is_zip = path.suffix.lower() == ".zip" and path.is_file()
    is_code = path.is_dir() and not any((path / name).exists() for name in (BEST, RESOLVED, REPEATS))
    return (path, named[2] or "") if is_zip or (is_code and any(path.rglob("*.py"))) else None


def load_agent(spec: AgentSpec) -> Agent:
    """The rules and constants of an agent file, a study's folder, a built-in or a controller."""
    found = find(spec)
    if isinstance(found, Agent):
        return found
    if found.agent is None:
        raise InputError(
            "This controller has no rules or numbers to tune: no scikit-fuzzy ControlSystem that can be taken over, "
            "no rule_base and no tunable. Give its class one of those, or name its [genes] in a study file.",
            found.name,
        )
    return found.agent


def load_player(spec: AgentSpec, setup: Setup | None = None, or_rules: bool = False) -> Player:
    """What can play a game, or with `or_rules` a mere rule base too. The folder of a study that tuned a controller
    gives that, with the winning values."""
    found = find(spec, setup)
    if isinstance(found, UserController) or found.policy:
        return found
    if isinstance(spec, str | Path):
        path = Path(spec)  # The folder, or an agent file in it or in its front.
        folders = [path] if path.is_dir() else [path.parent]
        if path.parent.name == "front":
            folders.append(path.parent.parent)
        for folder in folders:
            if controller := controller_in(folder):
                return with_values(replace(controller, name=str(spec)), found)
    if or_rules:
        return found
    raise InputError(
        'This is only a rule base, and cannot play. Give it a policy, such as policy = "paper", or name it as the '
        "rule_base of your own controller.",
        str(spec) if isinstance(spec, str | Path) else found.name,
    )


def with_values(controller: UserController, tuned: Agent) -> UserController:
    """Values for which the controller has no place would be lost without a word."""

    def places(agent: Agent | None) -> set[str]:
        return {*agent.constants, *(system.name for system in agent.systems)} if agent else set()

    if lost := sorted(places(tuned) - places(controller.agent)):
        problem = f"{controller.path} no longer has {', '.join(lost)}, which was tuned. Undo that edit"
        raise InputError(f"{problem}, or tune it again.", controller.name)
    if controller.taken and (lost := sorted(places(controller.agent) - places(tuned))):
        raise InputError(f"The controller's system {lost[0]} is missing here. Put it back.", controller.name)
    return replace(controller, agent=tuned)


def find(spec: AgentSpec, setup: Setup | None = None) -> Player:
    if isinstance(spec, Agent | UserController):
        return spec
    if not isinstance(spec, str | Path):
        if not is_controller(spec):
            raise InputError(f"A {type(spec).__name__} is no agent. Give a file, an Agent or a Kessler controller.")
        return controller_of(spec, setup)
    path = Path(spec)
    if isinstance(spec, str) and spec.lower() in BUILT_IN_AGENTS:
        return read_agent(BUILT_IN_AGENTS[spec.lower()])
    if controller := CONTROLLER.fullmatch(str(spec)):
        return load_controller(Path(controller[1]), controller[2] or "", setup)
    if entry := entry_named(spec):
        path, call = entry
        with located(path):
            file = entry_file(path, call.partition("(")[0])
            player = load_controller(file, call, setup, file.parent)
        return replace(player, name=f"{path.name}:{player.class_name}")
    if path.is_dir():
        if not (path / BEST).exists():
            raise InputError("This folder has no best.toml. Give the folder of a study that has finished.", str(spec))
        return read_agent(path / BEST)
    if not path.exists():
        raise InputError(
            f"There is no such file or built-in agent. The built-in agents are: {', '.join(BUILT_IN_AGENTS)}.",
            str(spec),
        )
    return read_agent(path)
