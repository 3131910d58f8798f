"""A study's folder, and reading one without changing it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_agent.files.documents import read_data, validate
from kessler_agent.fuzzy.sentences import format_rule
from kessler_spaces.audit import Audit, audit
from kessler_spaces.changes import comparable
from kessler_tuner.runtime.digests import file_digest
from kessler_tuner.runtime.spreadsheet import as_text
from kessler_tuner.study import migrations
from kessler_tuner.study.file_names import BEST, FRONT, JOURNAL, LEADER, REPEATS, START, SUMMARY, TRIALS
from kessler_tuner.study.origins import with_true_origin
from kessler_tuner.study.summary import Summary

if TYPE_CHECKING:
    import optuna
    import pandas as pd


@dataclass(frozen=True)
class StudyResult:
    folder: Path
    summary: Summary
    start: Agent
    best: Agent  # The winner; or, while `summary.outcome` is None, the search's favourite so far.

    def __repr__(self) -> str:
        """What a notebook shows."""
        summary, outcome = self.summary, self.summary.outcome
        lines = [
            f"{summary.name}: {summary.trials:,} trials, in {self.folder}",
            outcome.verdict if outcome else "Unfinished.",
        ]
        if more := summary.extension:
            lines.append(f"Unfinished: it has gone on to {more.trials:,} of {more.planned_trials:,} trials since that.")
        for each in outcome.test.figures if outcome else ():
            lines.append(f"  {each.measure}: {each}")
        return "\n".join(lines)

    @property
    def all_grown(self) -> bool:
        """Whether every rule is new, so that there is no change to tell of."""
        from_nothing = not any(system.rules for system in self.start.systems)
        return not self.summary.planned_trials or (self.summary.grew_by_play and from_nothing)

    @property
    def edited(self) -> bool:
        """Whether the winner is no longer what was tested."""
        return bool(self.edited_files)

    @property
    def edited_files(self) -> list[str]:
        return edited_files(self.folder, self.summary)

    @property
    def study(self) -> "optuna.Study":
        """A copy in memory, so nothing that is done to it changes the folder."""
        from kessler_tuner.study.folder.journal import read_study  # Optuna takes a while to import.

        return read_study(self.folder / JOURNAL, self.summary.parameters)

    def kept(self, spec: str) -> str:
        """A game's source or rival, as the folder's own copy if it has one."""
        for original, copy in self.summary.copies.items():
            if spec == original or spec.startswith(tuple(original + mark for mark in ":/\\")):
                return f"{self.folder.as_posix()}/{copy}{spec.removeprefix(original)}"
        return spec

    def audit(self) -> Audit:
        """Of `best`, with its drift from the start, the study's trends, and how its rules fired in play."""
        rules = self.summary.outcome.rules if self.summary.outcome else []
        sentences = [(s.name, format_rule(rule, s.name)) for s in self.best.systems for rule in s.rules]
        observed = [(each.system, each.rule) for each in rules if each.fired is not None] == sentences
        firing = {s.name: [each.fired for each in rules if each.system == s.name] for s in self.best.systems}
        watched = self.summary.outcome.watched if self.summary.outcome else "play"
        return audit(self.best, self.start, self.summary.trends, firing if observed else None, watched)

    def trials(self) -> "pd.DataFrame":
        """A row for each trial: trial, generation, state, score, each measure, violation, and each parameter."""
        import pandas as pd

        def damaged(problem: str) -> InputError:
            return InputError(f"{problem}. Run tune on this folder again to restore it.", str(self.folder / TRIALS))

        try:
            data = (self.folder / TRIALS).read_bytes()
            whole_lines = data[: data.rfind(b"\n") + 1]  # A running study may be in the middle of one.
            table = pd.read_csv(io.BytesIO(whole_lines), keep_default_na=False, na_values=[""], encoding="utf-8-sig")
        except (OSError, ValueError):
            raise damaged("The file is missing, or is not the table that tune wrote") from None
        parameters = self.summary.parameters
        table = table.rename(columns={as_text(each.name): each.name for each in parameters})
        numbers = ["trial", "generation", *self.summary.objectives, *(x.name for x in parameters if not x.choices)]
        for name in ["state", *numbers, *(each.name for each in parameters)]:
            if name not in table:
                raise damaged(f'It has no column "{name}"')
            if len(table) and name in numbers and not pd.api.types.is_numeric_dtype(table[name]):
                raise damaged(f'The column "{name}" holds something other than numbers')
        return table


def edited_files(folder: Path, summary: Summary) -> list[str]:
    return [name for name, was in summary.tested_files.items() if file_digest(folder / name) not in (was, None)]


def read_summary(folder: Path) -> Summary:
    if not (folder / SUMMARY).is_file():
        if (folder / REPEATS).is_file():
            raise InputError("This study was repeated. Give the folder of one of its seeds, inside it.", str(folder))
        raise InputError(f"This is not a study's folder: it has no {SUMMARY}. Give the --out of a study.", str(folder))
    with located(folder / SUMMARY):
        return validate(Summary, migrations.summary_of(read_data(folder / SUMMARY), folder))


def study_behind(agent: Any) -> StudyResult | None:
    """The study whose winner an AGENT is, if it names a study's folder or the best.toml in one."""
    folder = folder_of(agent)
    if not folder or Path(agent) not in (folder, folder / BEST) or not (folder / BEST).is_file():
        return None
    study = read_folder(folder)
    return study if study.summary.outcome else None


def folder_of(spec: object) -> Path | None:
    """The study's folder that an AGENT names, or in which its file lies."""
    if not isinstance(spec, str | Path) or spec in BUILT_IN_AGENTS:
        return None
    folder = Path(spec) if Path(spec).is_dir() else Path(spec).parent
    if folder.name == FRONT and not (folder / SUMMARY).is_file():
        folder = folder.parent
    return folder if (folder / SUMMARY).is_file() and (folder / START).is_file() else None


def with_origin_of(spec: Any, agent: Agent) -> Agent:
    """`agent` is what the AGENT `spec` gave. An edit to the code in its study's folder counts as an edit to it."""
    if not (folder := folder_of(spec)):
        return with_true_origin(agent)
    edited = set(edited_files(folder, read_summary(folder)))
    if Path(spec) not in (folder, folder / BEST):
        edited.discard(BEST)
    return with_true_origin(agent, edited=bool(edited))


def read_folder(folder: str | Path) -> StudyResult:
    """A finished, running or interrupted study. Reading it runs none of its code."""
    folder = Path(folder)
    summary = read_summary(folder)
    best = LEADER if summary.outcome is None and (folder / LEADER).exists() else BEST
    start, winner = (read_agent(folder / name, run=False) for name in (START, best))
    return StudyResult(folder, summary, comparable(start, winner) if summary.grew_by_play else start, winner)
