"""`init`: a built-in study, its agent and its space, as commented files to edit."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli
import tomlkit

from kessler_agent.errors import InputError, resolve_name
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, read_agent
from kessler_agent.files.documents import read_data, write_text
from kessler_agent.fuzzy.definition import plain_number
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_tuner.api.studies import BUILT_IN_STUDIES, DEFAULT_STUDY, read_study
from kessler_tuner.study.guard import guarded
from kessler_tuner.study.settings import Study

# For each key: what it means, and an example for when the built-in does not set it.
STUDY_KEYS = {
    "name": ("The winner's name. Results go to runs/NAME unless you give --out.", None),
    "description": ("Shown in the report.", '"What this study is for"'),
    "agent": ("What to tune: an agent file, a built-in name, or file.py:Class.", None),
    "space": ("What may move: a space file or a preset.", None),
    "cost": ("A function to minimise, in place of games.", None),
    "scenarios": ("A family such as field, corridors or mixed-duel, or a file of scenarios.", '"field"'),
    "rivals": ("Agents to play against from both sides, in two-ship scenarios.", '["marksman"]'),
    "games": ("For each trial. They change every generation.", "16"),
    "objective": ("The weight of each measure, per unit. What is bad is subtracted.", "{ hits = 1, deaths = 10 }"),
    "constraints": ("What the winner must meet.", '["accuracy >= 0.95"]'),
    "pareto": ("Measures to trade off. The whole front is saved.", '["hits", "rules"]'),
    "parts": ("A weighted mix of kinds of game, each with its own scenarios, games, rivals and objective.", None),
    "optimiser": ("cma-es, ga, nsga-ii, tpe or random.", '"cma-es"'),
    "trials": ("In all. Raise it and run tune again to go on.", "1600"),
    "grow": ("Add the rules that the agent is missing.", "true"),
    "population": ("Trials in a generation.", "32"),
    "step": ("The size of the first moves, from 0.05 (a polish) to 0.4 (a wide search).", "0.2"),
    "stage_trials": ("After each this many trials, the leader joins the rivals.", None),
    "seed": ("The same seed gives the same result.", "0"),
    "validation_games": ("The most that each finalist plays.", "400"),
    "test_games": ("Played once, for the reported figures.", "100"),
    "triangles": ("Refit any curves as triangles first, rather than move them as they are.", "false"),
    "whole_gain": ("Keep every change, rather than undo those that hardly matter.", "false"),
    "prune": ("Drop the rules that add nothing to the score.", "true"),
}
GAME_KEYS = ("scenarios", "rivals", "objective", "constraints", "pareto")
SPACE_KEYS = {
    "tune": (
        "Any of standard, memberships, consequents, zones, constants, weights, rules, inference, everything.",
        None,
    ),
    "freeze": ("Parameters that keep their values. A * stands for any text.", '["zones"]'),
    "max_rules": ('With "rules": how many there may be in all.', "30"),
    "max_conditions": ('With "rules": how many conditions a new rule may have.', "2"),
    "keep_meaning": ("Keep zeros, signs, counts and mirror images, and each peak near its start.", "true"),
    "free_triangles": ("Let every corner move by itself, unrounded. The result is seldom readable.", "false"),
    "trends": ("What the output does as an input grows.", '{ "system.input" = "falling" }'),
}
AGENT_NOTES = """\
# The agent that the study starts from. `kessler-tuner show agent.toml` checks it and prints it.
# A term is a triangle [foot, peak, foot] or a trapezoid [foot, top, top, foot]; a TSK consequent is a number.
# A rule reads: IF input IS term AND input IS NOT term THEN system IS term WITH weight.

"""
OWN_CODE, STARTER_CODE = "mine.py", "{}_starter.py"

log = logging.getLogger(__name__)


@guarded()
def init(folder: str | Path, study: str = DEFAULT_STUDY) -> list[Path]:
    """Write study.toml, agent.toml and space.toml from a built-in study or agent, and return their paths."""
    folder = Path(folder)
    built_in = BUILT_IN_STUDIES | BUILT_IN_AGENTS
    name = resolve_name(study, built_in, "built-in study or agent")
    source = read_study(name if name in BUILT_IN_STUDIES else study_for(name), {})
    assert source.origin is not None
    agent_path = BUILT_IN_AGENTS.get(name) or agent_file(source)
    table = read_data(source.origin) | {"name": folder.resolve().name, "agent": "agent.toml", "space": "space.toml"}
    for part in [table, *table.get("parts", {}).values()]:
        if part.get("rivals"):  # An edit has to beat what was shipped, in place of the files of earlier rivals.
            part["rivals"] = list(dict.fromkeys(each for each in [name, *part["rivals"]] if each in BUILT_IN_AGENTS))
    keys = {key: each for key, each in STUDY_KEYS.items() if "cost" not in table or key not in GAME_KEYS}
    agent_text, code_texts = starter(name, agent_path.read_text(encoding="utf-8"), source.home)
    agent = check_agent(tomli.loads(agent_text.replace(OWN_CODE, STARTER_CODE.format(name))), home=source.home)
    space = source.space()[0]
    if name not in BUILT_IN_STUDIES:  # The parameters that the space names are another agent's.
        space = SpaceSettings(tune=space.tune)
    grows = source.settings.grow or not any(each.rules for each in agent.systems)
    texts = {
        "study.toml": commented("Run it with: kessler-tuner tune study.toml", table, keys),
        "agent.toml": AGENT_NOTES + agent_text,
        "space.toml": space_text(Space(agent, space, grows=grows)),
        **code_texts,
    }
    if "cost" in table:
        code = table["cost"].partition(":")[0]
        texts[code] = (source.home / code).read_text(encoding="utf-8")
    if taken := [name for name in texts if (folder / name).exists()]:
        raise InputError("This file is already there. Give another folder, or move it away.", str(folder / taken[0]))
    for file, text in texts.items():
        write_text(folder / file, text)
    if name == DEFAULT_STUDY and str(folder) in built_in and str(folder) != name:
        log.info("This is a copy of %s. To copy %s, run: kessler-tuner init %s DIR", name, folder, folder)
    return [folder / name for name in texts]


def starter(name: str, agent: str, home: Path) -> tuple[str, dict[str, str]]:
    """The agent's text and its code. Where there is a starter for it, it gains a sense to make one's own."""
    if not (code := home / STARTER_CODE.format(name)).is_file():
        return agent, {}
    agent = agent.replace("format_version = 1", "format_version = 2").replace(
        "\npolicy =", f'\ncode = "{OWN_CODE}"\npolicy ='
    )
    more = (home / "agents" / f"{name}-starter.toml").read_text(encoding="utf-8")
    return f"{agent}\n{more}", {OWN_CODE: code.read_text(encoding="utf-8")}


def agent_file(study: Study) -> Path:
    """A built-in study's agent is built in too, or is a file under studies/agents."""
    return BUILT_IN_AGENTS.get(study.settings.agent) or study.home / str(study.settings.agent)


def study_for(agent: str) -> str:
    """A built-in study whose own agent has the same policy, or else the default one."""
    policy = read_agent(BUILT_IN_AGENTS[agent]).policy
    studies = sorted(BUILT_IN_STUDIES, key=lambda name: name != DEFAULT_STUDY)
    return next((x for x in studies if read_agent(agent_file(read_study(x, {}))).policy == policy), DEFAULT_STUDY)


def commented(title: str, table: Mapping[str, Any], keys: Mapping[str, tuple[str, str | None]]) -> str:
    lines = [f"# {title}", "format_version = 1"]
    for key in [key for key in {**keys, **table} if key != "format_version"]:
        meaning, example = keys.get(key, ("", None))
        if key in table or example:
            setting = assignments(key, table[key]) if key in table else [f"# {key} = {example}"]
            lines += ["", *([f"# {meaning}"] if meaning else []), *setting]
    return "\n".join(lines) + "\n"


def assignments(key: str, value: Any) -> list[str]:
    """With dotted keys rather than [tables], so that a line means the same wherever a user puts it."""
    if not isinstance(value, dict):
        return [f"{key} = {tomlkit.item(value).as_string()}"]
    return [x for name, each in value.items() for x in assignments(f"{key}.{tomlkit.key(name).as_string()}", each)]


def space_text(space: Space) -> str:
    table = {"tune": space.settings.tune, **space.settings.model_dump(exclude_defaults=True, exclude={"bounds"})}
    lines = ["", "# [low, high], [low, high, step] or one value, for any of these parameters.", "[bounds]"]
    lines += [f"{json.dumps(name)} = {list(map(plain_number, ends))}" for name, ends in space.settings.bounds.items()]
    for each in space.parameters:
        if not each.choices and each.name not in space.settings.bounds:
            lines.append(f"# {json.dumps(each.name)} = {[plain_number(each.low), plain_number(each.high)]}")
    return commented("What the study may move.", table, SPACE_KEYS) + "\n".join(lines) + "\n"
