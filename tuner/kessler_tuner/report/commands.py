"""Commands that the pages offer, ready to paste."""

import re
import shlex
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_agent.files.documents import read_data
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.file_names import BEST, COST, RERUN
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.resolved import Resolved, read_resolved
from kessler_tuner.study.settings import OPTIMISERS
from kessler_tuner.study.summary import Replay


def as_agent(path: Path) -> str:
    """A bare folder name, such as "paper", might be read as a built-in agent's."""
    return path.as_posix() if len(path.parts) > 1 or not path.name else f"./{path}"


def replay_command(study: StudyResult, replay: Replay) -> str:
    words = ["replay", as_agent(study.folder)]
    for name, value in replay.options.items():
        words += [f"--{name}", study.kept(value)]
    if study.summary.seed:
        words += ["--seed", str(study.summary.seed)]
    return command_line(*words, "--out", "replay.html")


def export_command(study: StudyResult, file: str) -> str:
    """For a controller if the agent plays the game, and otherwise for a Python module."""
    source = as_agent(study.folder) if file == BEST else study.folder / file
    systems = study.best.systems
    if study.summary.controller and systems and all(system.output.universe for system in systems):
        return command_line("export", source, "--format", "scikit-fuzzy", "--out", "hand_in.py")
    format, out = (
        ("controller", "tuned.py") if study.best.policy or study.summary.controller else ("python", "rules.py")
    )
    return command_line("export", source, "--format", format, "--out", out)


def resume_command(study: StudyResult) -> tuple[str, str]:
    """The command that goes on with an unfinished study, if there is one, and what else there is to know."""
    summary, folder = study.summary, study.folder.resolve()
    spec, *flags = shlex.split(summary.command)[2:] or [RERUN]
    if "--trials" in flags:  # The summary has those that it has run.
        flags[flags.index("--trials") + 1] = str((summary.extension or summary).planned_trials)
    if (resolved := resolved_in(folder)) and (seconds := resolved.study.get("time")):
        flags += ["--time", f"{seconds:g}"]
    has_sampler = summary.optimiser not in OPTIMISERS and not summary.grew_by_play
    if can_rerun(folder) and not has_sampler:
        return command_line("tune", folder / RERUN, *flags, "--out", folder), ""
    if spec == RERUN or has_sampler:
        return "", f"It was begun from Python: the same call of tune, with out={str(folder)!r}, resumes it."
    where = f"Run it in the folder of {spec}." if re.search(r"\.(toml|py)\b", spec, re.IGNORECASE) else ""
    return command_line("tune", spec, *flags, "--out", folder), where


def can_rerun(folder: Path) -> bool:
    """A folder of version 1 has no study file, and not every cost that is given as an object can be saved."""
    try:
        table = read_data(folder / RERUN)
    except InputError:
        return False
    return (folder / COST).is_file() or not any(str(value).startswith(f"{COST}:") for value in table.values())


def resolved_in(folder: Path) -> Resolved | None:
    """A page can do without it."""
    try:
        return read_resolved(folder)
    except InputError:
        return None
