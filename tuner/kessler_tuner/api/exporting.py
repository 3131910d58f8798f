"""`export`: an agent as a controller, a competition entry, a page to read, or another tool's file."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.documents import write_text
from kessler_agent.fuzzy.model import with_feeders
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.description import markdown
from kessler_tuner.exchange.formats import FORMATS, foreign_text, format_of
from kessler_tuner.exchange.latex import latex
from kessler_tuner.exchange.python_module import python_module
from kessler_tuner.runtime.dependencies import listed_files
from kessler_tuner.study.origins import with_true_origin
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.players import AgentSpec, load_player

PLAYING = ("controller", "entry", "scikit-fuzzy")

log = logging.getLogger(__name__)


def export(
    agent: AgentSpec,
    format: str,
    out: str | Path,
    system: str | None = None,
    tool: str | None = None,
    *,
    team: str | None = None,
    sprite: str | Path | None = None,
    files: Sequence[str | Path] = (),
) -> Path:
    """Write an agent as a "controller", for "scikit-fuzzy", as plain "python", "markdown" or "latex", or one of its
    systems as "fll", "fis" or "fcl". Where one such file cannot suit every tool, `tool` names the one to suit. An
    "entry" is the zip that a competition asks for, with the name of a `team` and the picture `sprite`. It holds
    the `files` that are named, besides those that its controller is seen to open.
    """
    format, out = resolve_name(format, [*PLAYING, "python", "markdown", "latex", *FORMATS], "format"), Path(out)
    if (other := format_of(out)) in FORMATS and other != format:
        raise InputError(f"Such a file would be read as {other}. Give --format {other}, or another name.", str(out))
    if tool and format not in FORMATS:
        raise InputError("Only fll, fis and fcl have a tool to name. Leave out --tool.")
    if (team or sprite or files) and format != "entry":
        raise InputError("Only an entry has a team, a sprite and files. Give --format entry, or leave them out.")
    if system and format in PLAYING:
        raise InputError("A controller holds all of the agent's systems. Leave out --system.")
    if format == "entry":
        from kessler_tuner.tasks.kessler.exports.entry.archive import write_entry

        return write_entry(load_player(agent), team or "", Path(sprite) if sprite else None, listed_files(files), out)
    if format in PLAYING:
        text = python_text(agent, in_scikit_fuzzy=format != "controller")
    else:
        rules = with_true_origin(load_rules(agent))
        with located(agent if isinstance(agent, str | Path) else rules.name):
            if format == "python":
                text = python_module(
                    rules, with_feeders(rules.systems, rules.system(system).name) if system else rules.systems
                )
            elif format in ("markdown", "latex"):
                write = markdown if format == "markdown" else latex
                text = write(rules, (rules.system(system),) if system else rules.systems)
            else:
                text = foreign_text(rules, rules.system(system), format, tool)
                if not system and len(rules.systems) > 1:
                    names = [each.name for each in rules.systems]
                    log.info('This is "%s". --system chooses another: %s.', names[0], ", ".join(names[1:]))
    write_text(out, text)
    return out


def python_text(agent: AgentSpec, in_scikit_fuzzy: bool) -> str:
    from kessler_tuner.tasks.kessler.exports.controller import controller_source
    from kessler_tuner.tasks.kessler.exports.hand_in.agents import scikit_fuzzy_source
    from kessler_tuner.tasks.kessler.exports.hand_in.own_controller import own_controller_source

    player = load_player(agent, or_rules=True) if in_scikit_fuzzy and format_of(str(agent)) not in FORMATS else None
    player = player or (load_rules(agent) if in_scikit_fuzzy else load_player(agent))
    if isinstance(player, Agent):
        return (scikit_fuzzy_source if in_scikit_fuzzy else controller_source)(with_true_origin(player))
    source = own_controller_source(player, in_scikit_fuzzy)
    needed = [path for path in controller_files(player)[1:] if path not in player.rule_files]
    if others := [os.path.relpath(path, player.file.path.parent) for path in needed if path.name != "__init__.py"]:
        log.info("Like the original, it uses %s, so keep it in the original's folder.", ", ".join(others))
    return source
