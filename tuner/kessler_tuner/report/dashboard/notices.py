"""What a reader must be told about a folder before trusting its figures."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kessler_tuner.report.commands import resume_command
from kessler_tuner.report.dashboard.status import Status
from kessler_tuner.study.file_names import ERRORS, JOURNAL


class Notice(NamedTuple):
    kind: str  # A word or two, for a tag.
    text: str
    resume: tuple[str, str] | None = None  # A command, and where to run it.


def notices_of(study: Status) -> Iterator[Notice]:
    if study.saved.fault and (study.summary or study.state != "running"):
        yield Notice("unreadable", f"Part of this folder cannot be read. {study.saved.fault}")
    if study.journal.replaced_at:
        text = f"This folder was tuned afresh, as was seen at {clock(study.journal.replaced_at)}."
        yield Notice("tuned afresh", f"{text} Everything here is about the new study.")
    if study.state == "stopped":
        yield Notice("stopped", why_stopped(study), resume_of(study))
    if damage := damage_of(study):
        yield Notice("damaged", damage)
    if study.saved.edited:
        text = f"{study.saved.edited[0]} has been edited. The rules and replays here are as it is now, but the verdict"
        yield Notice("edited", f"{text} and the figures are from before the edit.")
    if study.state == "running" and study.outcome:
        yield Notice("extended", "This study finished once, and is going on. Its earlier verdict stands until it ends.")


def clock(moment: float) -> str:
    return time.strftime("%H:%M on %d %B", time.localtime(moment))


def why_stopped(study: Status) -> str:
    text = f"This study has stopped, after {study.trial_count:,} of {study.planned:,} trials."
    if study.beat:
        text += f" Its last sign of life was at {clock(study.beat.at)}, in the stage “{study.beat.stage}”."
    with suppress(OSError, IndexError):
        last = (study.folder / ERRORS).read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1]
        text += f" The last failure in {ERRORS} is “{last[:300]}”."
    if study.summary and study.outcome:
        return f"{text} The verdict is the earlier one, from {study.summary.trials:,} trials."
    return f"{text} It has no verdict."


def resume_of(study: Status) -> tuple[str, str] | None:
    """The summary of a study that was being extended is still the earlier one, with the earlier plan."""
    if study.result is None:
        return None
    summary = study.result.summary.model_copy(update={"planned_trials": study.planned})
    return resume_command(replace(study.result, summary=summary))


def damage_of(study: Status) -> str:
    journal, whole = study.journal, len(study.journal.places)
    short = study.summary is not None and whole < study.summary.trials and study.state != "running"
    if not (journal.caught_up and (journal.broken or short)):
        return ""
    if journal.stamp is None:
        what = "is missing, or cannot be opened"
    else:
        what = f"is damaged at trial {whole:,}" + ("" if journal.broken else ", where it ends too soon")
    stands = " The verdict and the winner are saved apart from it, and stand." if study.outcome else ""
    return f"{JOURNAL} {what}. The search is shown only up to there, and a resumed one goes on from there.{stands}"
