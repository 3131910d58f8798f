"""`export`: an agent in a format of any rule base, or in one that a task declares."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from kessler_agent.errors import InputError, located
from kessler_agent.files.access import write_bytes
from kessler_agent.files.documents import read_data, write_text
from kessler_tuner.api.sources import load_rules
from kessler_tuner.api.studies import task_of
from kessler_tuner.exchange.exports import EXPORTS
from kessler_tuner.exchange.formats import FORMATS, format_of
from kessler_tuner.study.file_names import RERUN
from kessler_tuner.study.folder.contents import folder_of
from kessler_tuner.study.guard import guarded
from kessler_tuner.study.task import Task
from kessler_tuner.tasks import BUILT_IN_TASKS, DEFAULT_TASK
from kessler_tuner.tasks.kessler.players import AgentSpec

Writer = Callable[..., str | bytes]


@guarded()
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
    the `files` that are named, besides those that its controller is seen to open. A study's folder can also be written
    in the formats of its own task.
    """
    out, (format, task, write) = Path(out), find_format(format, agent)
    if (other := format_of(out)) in FORMATS and other != format:
        raise InputError(f"Such a file would be read as {other}. Give --format {other}, or another name.", str(out))
    options = {"system": system, "tool": tool, "team": team, "sprite": sprite, "files": files, "out": out}
    taken = list(inspect.signature(write).parameters)[1:]
    for name, value in options.items():
        if value and name not in (*taken, "out"):
            raise InputError(f"The format {format} does not take this. Leave it out, or change --format.", f"--{name}")
    loaded = task.load_for_export(agent, load_rules)
    with located(agent if isinstance(agent, str | Path) else loaded.name) if task is Task else nullcontext():
        content = write(loaded, **{name: value for name, value in options.items() if value and name in taken})
    if isinstance(content, str):
        write_text(out, content)
    elif isinstance(content, bytes):
        write_bytes(out, content)
    else:
        raise InputError(f"It should return text or bytes, and not {type(content).__name__}.", f'export "{format}"')
    return out


def find_format(format: str, agent: AgentSpec) -> tuple[str, type[Task], Writer]:
    """Its name, the task that declares it, and its writer. Tasks are loaded only until one has it."""
    known = []
    for name, task, write in formats_for(agent):
        if name.casefold() == format.strip().casefold():
            return name, task, write
        known.append(name)
    raise InputError(f'There is no format "{format[:200]}". Use one of: {", ".join(dict.fromkeys(known))}.')


def formats_for(agent: AgentSpec) -> Iterator[tuple[str, type[Task], Writer]]:
    for name, write in EXPORTS.items():
        yield name, Task, write
    for task in tasks_for(agent):
        for name, writer in task.exports.items():
            yield name, task, writer


def tasks_for(agent: AgentSpec) -> Iterator[type[Task]]:
    """The built-in ones, and then that of the study whose folder the agent is, or is in."""
    for name in dict.fromkeys([DEFAULT_TASK, *BUILT_IN_TASKS]):
        yield BUILT_IN_TASKS[name].load()
    if (folder := folder_of(agent)) and (folder / RERUN).is_file():
        with located(folder / RERUN):
            own = task_of(read_data(folder / RERUN), folder).load()
        yield own
