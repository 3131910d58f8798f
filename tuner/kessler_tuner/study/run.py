"""The coordinator: it runs or resumes a study in its folder."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_tuner.study.countdown import Countdown
from kessler_tuner.study.file_names import BEST, ERRORS, JOURNAL, TRIALS
from kessler_tuner.study.folder.contents import StudyResult, read_folder, read_summary
from kessler_tuner.study.folder.error_log import ErrorLog
from kessler_tuner.study.folder.heartbeat import Heartbeat, Progress
from kessler_tuner.study.folder.journal import Journal
from kessler_tuner.study.folder.ownership import locked, study_begun_in
from kessler_tuner.study.folder.trials_table import TrialsTable
from kessler_tuner.study.recording import Recorder
from kessler_tuner.study.search.generations import Generations
from kessler_tuner.study.search.growth.trials import RuleGrowth
from kessler_tuner.study.summary import FOLDER_VERSION, Summary
from kessler_tuner.study.task import Task
from kessler_tuner.study.time_limit import sizes_within
from kessler_tuner.study.verdict.conclusion import Judge

SUMMARY_SECONDS = 10.0  # Between updates of a running study's summary.
FAILED_GENERATIONS = 3  # In a row, after which a study that once worked gives up.
MOST_NAMED = 12  # Of the parameters that are held still.

log = logging.getLogger(__name__)


class Run:
    """Making one reads and checks everything that the study names, and writes nothing."""

    def __init__(self, task: Task, folder: Path, progress: Callable[[Progress], object]) -> None:
        self.task, self.folder, self.progress = task, folder, Heartbeat(folder, progress)
        began = time.monotonic()
        task.check()
        whole, begun = task.space(()), study_begun_in(folder)
        self.held = begun.held if begun else sorted(() if task.grows else task.unused(whole))
        self.space = task.space(self.held) if self.held else whole
        # Where cases are slow, screening the parameters takes long enough to count against a time limit.
        self.search_seconds = (task.study.settings.time or math.inf) - (time.monotonic() - began if task.slow else 0.0)
        self.search = (RuleGrowth if task.grows else Generations)(task, self.space)
        self.warnings = task.warnings
        moving = {each.name for each in self.space.parameters}
        if still := [each.name for each in whole.parameters if each.name not in moving]:
            more = f", and {len(still) - MOST_NAMED} more" if len(still) > MOST_NAMED else ""
            names = ", ".join(still[:MOST_NAMED]) + more
            self.warnings.append(
                f"These parameters stay as they are, since they have no effect in this study: {names}."
            )
        if task.study.settings.trials and not self.space.holds_start:
            self.warnings.append(
                "The search starts from the nearest agent to yours that is readable and within bounds."
            )
        self.recorder = Recorder(self.search, folder, still)

    def to_the_end(self) -> StudyResult:
        task, search, settings = self.task, self.search, self.task.study.settings
        with locked(self.folder):
            resolved, finished = self.recorder.claim(self.held), self.finished_summary()
            if finished and finished.format_version < FOLDER_VERSION and self.is_finished(finished, finished.trials):
                log.info(
                    "This study has finished its %d trials. To go on, ask for more with --trials.", finished.trials
                )
                return read_folder(self.folder)
            self.recorder.begin(resolved, finished)
            for warning in self.warnings:
                log.warning(warning)
            journal = Journal(self.folder / JOURNAL, task.study.name, task.objective, search.parameters)
            table = TrialsTable(self.folder / TRIALS, search.measures, search.parameters, settings.population)
            for trial in journal.recover():
                search.absorb(trial)
                table.add([trial])
            table.save()
            if finished and self.is_finished(finished, search.trials):
                self.recorder.save_as_finished()
                more = f" its {search.trials} trials. To go on, ask for more with --trials"
                more = more if search.trials >= settings.trials > 0 else ""
                log.info("This study has finished%s.", more)
            else:
                self.go_on(journal, table)
            table.finish()
            return read_folder(self.folder)

    def finished_summary(self) -> Summary | None:
        with suppress(InputError):
            if (summary := read_summary(self.folder)).outcome and (self.folder / BEST).exists():
                return summary
        return None

    def is_finished(self, summary: Summary, trials: int) -> bool:
        study, outcome = self.task.study, summary.outcome
        played = max(trials, summary.extension.trials) if summary.extension else trials
        has_ended = study.settings.trials <= trials or (self.search.trials == trials and self.search.exhausted)
        if not (outcome and has_ended and trials == played == summary.trials):
            return False
        tested = outcome.test_games or (outcome.test.cases if self.task.endless else None)
        for key, size in [("test_games", tested), ("validation_games", outcome.validation_games)]:
            asked = getattr(study.settings, key)
            may_be_smaller = study.settings.time and key not in study.explicit
            if asked and size and asked > size and not may_be_smaller:
                return False
        return True

    def go_on(self, journal: Journal, table: TrialsTable) -> None:
        if self.search.trials:
            log.info("Resuming after trial %d.", self.search.trials)
        errors = ErrorLog(self.folder)
        try:
            with self.progress:
                self.explore(journal, table, errors)
                self.conclude(errors)
        except KeyboardInterrupt:
            stands = " The earlier verdict stands until then." if self.recorder.finished else ""
            log.warning("Interrupted after %d trials. The same command resumes.%s", self.search.trials, stands)
            raise

    def explore(self, journal: Journal, table: TrialsTable, errors: ErrorLog) -> None:
        search, settings = self.search, self.task.study.settings
        self.recorder.save_unfinished()
        self.progress(Progress("Starting"))
        self.task.prepare()
        began = saved = time.monotonic()
        first = search.trials
        try:
            while search.trials < settings.trials and not search.exhausted:
                spent, left = time.monotonic() - began, math.nan
                if search.trials > first:
                    left = spent / (search.trials - first) * (settings.trials - search.trials)
                    left = min(left, self.search_seconds - spent)
                self.progress(Progress("Searching", search.trials, settings.trials, search.latest_score, left))
                trials = search.play(settings.trials)
                errors.take(self.task.tracebacks)
                journal.append(trials)
                table.add(trials)
                table.save()
                for trial in trials:
                    search.absorb(trial)
                if (failed := search.failed_in_a_row) >= min(search.trials, FAILED_GENERATIONS * settings.population):
                    problem = f"The last {failed} trials all failed, so the study stopped. The cause: {errors.cause}"
                    raise InputError(problem, str(errors.path))
                played = search.trials - first
                if (time.monotonic() - began) * (1 + len(trials) / played) > self.search_seconds:
                    break  # Another generation would overrun.
                if time.monotonic() - saved >= SUMMARY_SECONDS:
                    self.recorder.save_unfinished()
                    saved = time.monotonic()
        finally:
            self.recorder.save_unfinished()

    def conclude(self, errors: ErrorLog) -> None:
        study, search = self.task.study, self.search
        if sizes := sizes_within(study.settings.time, search) if study.settings.time else {}:
            log.info("To fit the time, %s.", " and ".join(f"{key} is {size:,}" for key, size in sizes.items()))
            self.task.study = replace(study.with_settings(**sizes), overridden=study.overridden.union(sizes))
        self.task.countdown = Countdown(self.progress, search.seconds / max(search.cases, 1))
        judgement = Judge(search).conclude()
        errors.take(self.task.tracebacks)
        warnings = search.warnings()
        if errors.text:
            whole = f" All of them did in {self.search.failed:,} of the trials." if self.search.failed else ""
            warnings.append(f"Some cases failed.{whole} See {ERRORS}.")
        for warning in warnings:
            self.warnings.append(warning)
            log.warning(warning)
        self.recorder.save_verdict(judgement, sizes)
