"""A system to and from the files of other tools.

Some things have no place in a format and change no output within the ranges: a name with a space, clamping, an exact
centroid. They are written as comments, which other tools skip and our import reads back.
"""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent, agent_to_table
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.files.agents import check_agent
from kessler_agent.files.documents import read_text
from kessler_agent.fuzzy.definition import Table, system_to_table
from kessler_agent.fuzzy.model import System
from kessler_tuner.exchange import fcl, fcl_writing, fis, fis_writing, fll
from kessler_tuner.exchange.reading import without_others_inputs
from kessler_tuner.exchange.vocabulary import FUZZYLITE, OCTAVE, SIGNATURE, TOOLS
from kessler_tuner.exchange.writing import (
    RESERVED,
    RESERVED_IN_FCL,
    Draft,
    names_in,
    plain_rules,
    renamed,
    replace_unsupported_hedges,
    safe_names,
    supports_hedge_words,
    without_baseline,
    without_universes,
)

FORMATS = {"fll": fll, "fis": fis, "fcl": fcl}
WRITERS = {"fll": fll, "fis": fis_writing, "fcl": fcl_writing}
MARK = "kessler-tuner 1:"  # The number is the version of these comments.
NOTE = re.compile(rf"^(?:#|%|//) {MARK} (.*)$", re.MULTILINE)

log = logging.getLogger(__name__)


def format_of(path: str | Path) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def is_foreign(spec: object) -> bool:
    """Whether an AGENT names another tool's file."""
    return isinstance(spec, str | Path) and format_of(spec) in FORMATS


def tool_named(tool: str | None, format: str) -> str:
    return resolve_name(tool, TOOLS.get(format, ()), "tool", format) if tool else ""


def read_foreign(path: Path, tool: str | None = None) -> Agent:
    """A rule base, with a system for each of the file's outputs. Where tools differ it means what `tool` takes it to,
    or else the tool that wrote it."""
    with located(path):
        if (format := format_of(path)) not in FORMATS:
            raise InputError("Only .fll, .fis and .fcl files can be imported. Check the file's extension.")
        text = read_text(path)
        parts = FORMATS[format].read(NOTE.sub("", text), tool_named(tool, format))
        agent = without_others_inputs(check_agent(parts.table(), path.stem))
        try:
            notes = [json.loads(note) for note in NOTE.findall(text)]
            agent, settled = with_notes(agent, notes), {note["at"][-1] for note in notes if "at" in note}
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f'A "{MARK}" comment is damaged. Delete those comments.') from None
    notices = [notice for topic, notice in parts.notices.items() if topic not in settled]
    if notices and not tool and parts.tool != FUZZYLITE and any(name in "".join(notices) for name in TOOLS[format]):
        notices.append("To read the file as one tool does, give `import` its name with --tool.")
    for notice in notices:
        log.info("%s: %s", path.name, notice)
    return agent


def lines_of(draft: Draft, format: str) -> list[str]:
    system = draft.system
    replace_unsupported_hedges(draft, fis_writing.supports_hedges if format == "fis" else supports_hedge_words)
    if draft.tool == FUZZYLITE and draft.merges:
        draft.notice(f"Each consequent's rules should be merged by {system.aggregation}, but fuzzylite 6 adds them.")
    if draft.tool == FUZZYLITE and system.defuzzifier == "mean_of_maximum" and system.centroid != "midpoints":
        draft.notice("Where the maximum is in several places, fuzzylite takes the mean of only the first.")
    return list(WRITERS[format].write(draft))


def lines_for(tool: str, like: Draft, format: str) -> list[str] | None:
    try:
        return lines_of(Draft(like.name, like.system, tool, True), format)
    except InputError:
        return None


def advice_for(tool: str, possible: bool) -> str:
    flag = f"--tool {tool.lower()}"
    return f"For {tool}, give {flag}." if possible else f"{tool} cannot run it: {flag} says why."


def foreign_text(agent: Agent, system: System, format: str, tool: str | None = None) -> str:
    for each in system.inputs:
        if each.words:
            codes = ", ".join(f"{code} for {word}" for code, word in enumerate(each.terms, 1))
            log.info('The format has no words, so give "%s" as %s, and 0 for any other.', each.name, codes)
    system = without_baseline(system)
    tool, reserved = tool_named(tool, format), RESERVED | RESERVED_IN_FCL if format == "fcl" else RESERVED
    names, title = safe_names(names_in(system), reserved), safe_names([agent.name], reserved)[agent.name]
    changed = {safe: name for name, safe in names.items() if safe != name}
    with located(f'system "{system.name}"'):
        # With no tool, the file is right in fuzzylite, and is spelt so that the others may read it too.
        safe = Draft(
            title, plain_rules(renamed(without_universes(system), names.__getitem__)), tool or FUZZYLITE, bool(tool)
        )
        if not tool and format == "fis" and fis_writing.uses_probor(safe) and lines_for(OCTAVE, safe, format):
            safe.tool = OCTAVE
        lines = lines_of(draft := replace(safe), format)
    others = {} if tool else {other: lines_for(other, safe, format) for other in TOOLS[format] if other != draft.tool}
    suited = [draft.tool, *(other for other in others if others[other] == lines)]
    if system.output.universe or any(each.universe for each in system.inputs):
        draft.notice("The format has no universes, so each term is written as the lines through its points.")
    if changed:
        draft.notice("Renamed for this format: " + ", ".join(f'"{old}" to {new}' for new, old in changed.items()) + ".")
    if advice := [advice_for(other, bool(others[other])) for other in others if other not in suited]:
        draft.notice(" ".join([f"The file is for {' and '.join(suited)}.", *advice]))
    for notice in draft.notices:
        log.info("%s", notice)
    read_back = check_agent(FORMATS[format].read("\n".join(lines), draft.tool).table())
    meant = Agent(agent.name, (draft.system,), description=agent.description)
    notes: list[Table] = [{"names": changed}] if changed else []
    notes += differences(agent_to_table(read_back), agent_to_table(meant))
    # The escapes keep a user's text from closing a comment, here or in a page that shows the file.
    texts = [re.sub("[*<]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(note)) for note in notes]
    comments = [f"{SIGNATURE} {' and '.join(suited)}."]
    if notes:
        comments += ["What this format cannot say, for `kessler-tuner import`:", *(f"{MARK} {text}" for text in texts)]
    return "\n".join([*lines, "", *(f"{WRITERS[format].COMMENT} {text}" for text in comments), ""])


def differences(here: Any, ours: Any, at: tuple[str, ...] = ()) -> Iterator[Table]:
    """Where a table read back from the file differs from ours. Rules are never patched: the file must say them."""
    if isinstance(here, dict) and isinstance(ours, dict) and at[-2:-1] != ("terms",):
        for key in {**here, **ours}:
            if (key != "rules" or len(at) != 2) and (key != "format_version" or at):
                yield from differences(here.get(key), ours.get(key), (*at, key))
    elif json.dumps(here) != json.dumps(ours):
        yield {"at": at, "here": here, "ours": ours}


def with_notes(agent: Agent, notes: list[Table]) -> Agent:
    """Apply each note, unless what it describes has been edited since."""
    if not notes:
        return agent
    table, names = agent_to_table(agent), {}
    for note in notes:
        if "names" in note:
            names = note["names"]
            continue
        *parents, key = note["at"]
        owner = table
        for parent in parents:
            owner = owner.get(parent, {})
        if json.dumps(owner.get(key)) == json.dumps(note["here"]):
            owner[key] = note["ours"]
    agent = check_agent(table)
    systems = [renamed(system, lambda name: names.get(name, name)) for system in agent.systems]
    return check_agent({**table, "systems": {system.name: system_to_table(system) for system in systems}})
