"""Commands that the pages offer, ready to paste."""

import re
import shlex
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_agent.files.documents import read_data, validate
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.folder.contents import COST, RERUN, RESOLVED, StudyResult
from kessler_tuner.study.folder.storage import Resolved
from kessler_tuner.study.folder.summary import WorstGame


def as_agent(path: Path) -> str:
    """A bare folder name, such as "paper", might be read as a built-in agent's."""
    return path.as_posix() if len(path.parts) > 1 or not path.name else f"./{path}"


def replay_command(study: StudyResult, game: WorstGame) -> str:
    words = ["replay", as_agent(study.folder), "--scenarios", study.kept(game.source)]
    words += ["--seed", str(study.summary.seed)] * bool(study.summary.seed)
    words += ["--rival", study.kept(game.rival)] if game.rival else []
    words += ["--side", str(game.side)] * bool(game.side)
    return command_line(*words, "--out", "replay.html")


def export_command(study: StudyResult, file: str) -> str:
    """For a controller if the agent plays, and otherwise for a page of its rules."""
    plays = study.best.policy or study.summary.controller
    format, out = ("controller", "tuned.py") if plays else ("markdown", "rules.md")
    return command_line("export", study.folder / file, "--format", format, "--out", out)


def resume_command(study: StudyResult) -> tuple[str, str]:
    """The command that goes on with an unfinished study, if there is one, and what else there is to know."""
    summary, folder = study.summary, study.folder.resolve()
    spec, *flags = shlex.split(summary.command)[2:] or [RERUN]
    if "--trials" in flags:  # The summary has those that it has played.
        flags[flags.index("--trials") + 1] = str(summary.planned_trials)
    resolved = read_resolved(folder)
    flags += ["--time", f"{seconds:g}"] if resolved and (seconds := resolved.study.get("time")) else []
    if can_rerun(folder):
        return command_line("tune", folder / RERUN, *flags, "--out", folder), ""
    if spec == RERUN:
        return "", f"It was begun from Python: the same call of tune, with out={str(folder)!r}, resumes it."
    where = f"Run it in the folder of {spec}." if re.search(r"\.(toml|py)\b", spec, re.IGNORECASE) else ""
    return command_line("tune", spec, *flags, "--out", folder), where


def can_rerun(folder: Path) -> bool:
    """A folder of version 1 has no study file, and not every cost that is given as an object can be saved."""
    try:
        cost = read_data(folder / RERUN).get("cost", "")
    except InputError:
        return False
    return not str(cost).startswith(f"{COST}:") or (folder / COST).is_file()


def read_resolved(folder: Path) -> Resolved | None:
    """A page can do without it."""
    try:
        return validate(Resolved, read_data(folder / RESOLVED))
    except InputError:
        return None
