"""The coordinator: it runs or resumes a study in its folder."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import format_agent
from kessler_agent.files.code import copy_code
from kessler_agent.files.documents import read_data, write_if_free, write_text
from kessler_spaces.space import Space
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.folder.contents import (
    BEST,
    CLOSEST,
    CODE,
    ERRORS,
    FRONT,
    INPUTS,
    LEADER,
    RERUN,
    START,
    SUMMARY,
    TEST,
    WHOLE,
    StudyResult,
    read_folder,
    read_summary,
)
from kessler_tuner.study.folder.heartbeat import Heartbeat
from kessler_tuner.study.folder.heartbeat import Progress as Progress
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.folder.journal import Journal, csv_lines, writing
from kessler_tuner.study.folder.ledger import Ledger
from kessler_tuner.study.folder.rerun import rerun_table, rerun_text
from kessler_tuner.study.folder.spreadsheet import as_text
from kessler_tuner.study.folder.storage import ErrorLog, owning, resolved, versions
from kessler_tuner.study.folder.summary import Outcome, ParameterRecord, Summary
from kessler_tuner.study.origins import stamped, with_true_origin
from kessler_tuner.study.pace import Pace
from kessler_tuner.study.search.generations import Search
from kessler_tuner.study.settings import Study
from kessler_tuner.study.task import Problem, digest, with_plain_ends
from kessler_tuner.study.verdict.conclusion import Judge
from kessler_tuner.tasks.kessler.controllers.copies import data_read_by, keep_copy
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

SUMMARY_SECONDS = 10.0  # Between updates of a running study's summary.
FAILED_GENERATIONS = 3  # In a row, after which a study that once worked gives up.

log = logging.getLogger(__name__)


class Run:
    def __init__(
        self,
        study: Study,
        space: Space,
        problem: Problem,
        folder: Path,
        controller: UserController | None,
        progress: Callable[[Progress], object],
    ) -> None:
        self.study, self.space, self.problem, self.folder = study, space, problem, folder
        self.controller, self.progress = controller, Heartbeat(folder, progress)
        self.data = data_read_by(controller) if controller else problem.data
        self.copies: dict[str, str] = {}
        self.rerun: dict[str, Any] = {}  # The keys of rerun.toml, if it is ours to write.
        self.copy: str | None = None  # The folder's own copy of the controller, as an AGENT.
        self.code = space.agent.code  # Once the study runs, the folder's own copy.
        self.search = Search(study, space, problem)
        self.warnings = list(problem.warnings)
        if not space.holds_start:
            self.warnings.append(
                "The search starts from the nearest agent to yours that is readable and within bounds."
            )

    def to_the_end(self) -> StudyResult:
        search, settings, agent = self.search, self.study.settings, self.space.agent
        inputs: dict[str, str] = {}
        for each in self.data:  # Files in different folders may share a name.
            name = f"the data in {each.name}"
            inputs[name] = inputs.get(name, "") + digest(with_plain_ends(each.read_bytes()))
        inputs |= {"the agent": digest(format_agent(with_true_origin(agent))), **self.problem.inputs}
        inputs["the parameters"] = digest(repr([(x.name, x.low, x.high, x.choices) for x in self.space.parameters]))
        with owning(self.folder, resolved(self.study, self.space.settings, inputs), self.first_inputs):
            self.ledger, self.standing = Ledger(self.folder), self.finished_summary()
            with writing(self.folder):
                self.keep_inputs()
            for warning in self.warnings:
                log.warning(warning)
            journal = Journal(
                self.folder,
                self.study.name,
                search.objectives,
                search.measures,
                self.space.parameters,
                settings.population,
            )
            for trial in journal.recover():
                search.absorb(trial)
            if self.is_finished():
                if not (self.folder / RERUN).exists():
                    self.save_rerun()
                log.info("This study has finished its %d trials. To go on, ask for more with --trials.", search.trials)
            else:
                if search.trials:
                    log.info("Resuming after trial %d.", search.trials)
                errors = ErrorLog(self.folder)
                try:
                    with self.progress:
                        self.explore(journal, errors)
                        self.finish(errors)
                except KeyboardInterrupt:
                    stands = " The earlier verdict stands until then." * bool(self.standing)
                    log.warning("Interrupted after %d trials. The same command resumes.%s", search.trials, stands)
                    raise
            journal.table.finish()
            return read_folder(self.folder)

    def first_inputs(self) -> Iterator[tuple[str, str]]:
        """Each digest that the first release may have recorded of the same inputs."""
        yield "the agent", digest(format_agent(self.space.agent))
        for line_end in (None, b"\n", b"\r\n"):
            yield from self.problem.first_inputs(line_end).items()

    def keep_inputs(self) -> None:
        """Copy into the folder whatever the study reads, unless it was read from there."""
        self.copy = keep_copy(self.controller, self.folder, self.data) if self.controller else None
        self.code = self.code and copy_code(self.code, self.folder / CODE)
        rerun = self.folder / RERUN
        if self.study.origin and rerun.exists() and rerun.samefile(self.study.origin):
            with suppress(InputError):
                self.copies = read_summary(self.folder).copies
            self.copies |= {str(self.study.home / INPUTS): INPUTS}
            self.rerun = read_data(rerun) if self.ledger.digest_of(RERUN) == self.ledger.digests.get(RERUN) else {}
            return
        self.save(with_true_origin(self.space.agent), START)
        if not self.space.settings.first_release:  # No file can ask for that release's spaces.
            inputs = Inputs(self.study, self.folder, self.data)
            self.rerun, warnings = rerun_table(inputs, self.space.settings, self.copy)
            self.warnings, self.copies = self.warnings + warnings, inputs.copies

    def save_rerun(self, **changes: int) -> None:
        if self.rerun:
            try:
                self.ledger.write(RERUN, rerun_text(self.rerun | changes))
            except InputError as error:
                log.warning("%s", error)

    def finished_summary(self) -> Summary | None:
        with suppress(InputError):
            if (summary := read_summary(self.folder)).outcome and (self.folder / BEST).exists():
                return summary
        return None

    def is_finished(self) -> bool:
        settings, summary = self.study.settings, self.standing
        if not (summary and summary.outcome and settings.trials <= self.search.trials == summary.trials):
            return False
        outcome = summary.outcome
        # The first release did not record these. A time limit may have made them smaller than the study's.
        tested = outcome.test_games or (outcome.test.cases if self.problem.endless else None)
        sizes = {"test_games": tested, "validation_games": outcome.validation_games}
        asked = {key: getattr(settings, key) for key in sizes if key in self.study.insisted or not settings.time}
        return all(size <= (sizes[key] or size) for key, size in asked.items() if size)

    def explore(self, journal: Journal, errors: ErrorLog) -> None:
        search, settings = self.search, self.study.settings
        if not self.standing:
            self.save_rerun()
        self.save_unfinished()
        self.progress(Progress("Starting"))
        self.problem.prepare()
        began = saved = time.monotonic()
        first = search.trials
        try:
            while search.trials < settings.trials:
                spent, left = time.monotonic() - began, math.nan
                if search.trials > first:
                    left = spent / (search.trials - first) * (settings.trials - search.trials)
                    left = min(left, (settings.time or math.inf) - spent)
                self.progress(Progress("Searching", search.trials, settings.trials, search.latest_score, left))
                trials = search.play(settings.trials)
                errors.take(self.problem.tracebacks)
                journal.append(trials)
                for trial in trials:
                    search.absorb(trial)
                if (failed := search.failed_in_a_row) >= min(search.trials, FAILED_GENERATIONS * settings.population):
                    problem = f"The last {failed} trials all failed, so the study stopped. The cause: {errors.cause}"
                    raise InputError(problem, str(errors.path))
                played = search.trials - first
                if settings.time and (time.monotonic() - began) * (1 + len(trials) / played) > settings.time:
                    break  # Another generation would overrun.
                if time.monotonic() - saved >= SUMMARY_SECONDS:
                    self.save_unfinished()
                    saved = time.monotonic()
        finally:
            self.save_unfinished()

    def finish(self, errors: ErrorLog) -> None:
        self.progress(Progress("Planning the later stages"))
        pace, settings = Pace(self.study, self.search), self.study.settings
        if sizes := pace.fit(settings.time) if settings.time else {}:
            log.info("To fit the time, %s.", " and ".join(f"{key} is {size:,}" for key, size in sizes.items()))
            overridden = self.study.overridden.union(sizes)
            self.study = replace(self.study, settings=settings.model_copy(update=sizes), overridden=overridden)
        judge = Judge(self.study, self.search, lambda x: self.progress(Progress(x, seconds_left=pace.seconds_of(x))))
        outcome, winner, others, test_rows, owed_to_test_games = judge.conclude()
        command = self.command(with_test_games=owed_to_test_games)
        for warning in self.search.unfair_cores():
            self.warnings.append(warning)
            log.warning(warning)
        errors.take(self.problem.tracebacks)
        if errors.text:
            whole = f" All of them did in {self.search.failed:,} of the trials." * bool(self.search.failed)
            self.warnings.append(f"Some cases failed.{whole} See {ERRORS}.")
            log.warning(self.warnings[-1])
        for name, agent in others.items():
            self.save(self.described(agent, f"{self.study.name} {name.removesuffix('.toml')}", command), name)
        self.save_test([list(test_rows[0]), *(list(map(as_text, row.values())) for row in test_rows)])
        self.save(self.described(winner, self.study.name, command), BEST)
        outcome = outcome.model_copy(update={"validation_games": judge.games})
        write_text(self.folder / SUMMARY, self.summary_text(outcome))  # It says that the rest is there.
        self.save_rerun(trials=self.search.trials, **sizes)
        front = [*self.folder.glob(f"{FRONT}/[0-9]*.toml"), *self.folder.glob(f"{FRONT}/rules-*.toml")]
        for name in {CLOSEST, WHOLE, *(f"{FRONT}/{each.name}" for each in front)} - others.keys():
            self.ledger.remove(name)
        with suppress(OSError):
            (self.folder / LEADER).unlink()

    def save_test(self, table: list[list[object]]) -> None:
        text = csv_lines(table).decode()
        if not write_if_free(self.folder / TEST, text):
            write_text(self.folder / f"new-{TEST}", text)
            self.warnings.append(f"{TEST} was open in another program, so this test is in new-{TEST}.")

    def text_of(self, agent: Agent, name: str) -> str:
        return format_agent(replace(agent, code=self.code), (self.folder / name).parent)

    def save(self, agent: Agent, name: str) -> None:
        self.ledger.write(name, self.text_of(agent, name))

    def described(self, agent: Agent, name: str, command: str) -> Agent:
        if agent == self.space.agent:
            return with_true_origin(agent)
        return stamped(replace(agent, name=name), f"Tuned from {agent.name} by: {command}")

    def command(self, with_test_games: bool = True) -> str:
        """Nothing in it depends on the folder, the workers or the clock, so neither does best.toml."""
        settings, trials = self.study.settings, self.search.trials or self.study.settings.trials
        flags: list[object] = ["--trials", trials, "--seed", settings.seed]
        flags += ["--engine", "kessler"] * (settings.engine == "kessler")
        flags += ["--validation-games", settings.validation_games] * ("validation_games" in self.study.overridden)
        flags += ["--test-games", settings.test_games] * bool(settings.test_games and with_test_games)
        return command_line("tune", self.study.spec or RERUN, *flags, *["--whole-gain"] * settings.whole_gain)

    def save_unfinished(self) -> None:
        """The verdict of a study that is being extended stands until there is a new one."""
        write_if_free(self.folder / LEADER, self.text_of(self.search.leader(), LEADER))
        if not self.standing:
            write_if_free(self.folder / SUMMARY, self.summary_text(None))

    def summary_text(self, outcome: Outcome | None) -> str:
        search, settings = self.search, self.study.settings
        summary = Summary(
            name=self.study.name,
            description=settings.description,
            command=self.command(),
            seed=settings.seed,
            optimiser=self.study.optimiser,
            engine=self.problem.engine,
            controller=self.copy,
            copies=self.copies,
            objectives=search.objectives,
            weights=self.problem.objectives,
            constraints=list(map(str, self.study.constraints())),
            trends=dict(self.space.trends),
            parameters=[
                ParameterRecord(name=each.name, low=each.low, high=each.high, choices=list(each.choices))
                for each in self.space.parameters
            ],
            population=settings.population,
            trials=search.trials,
            planned_trials=settings.trials,
            failed_trials=search.failed,
            search_cases=search.cases,
            search_seconds=search.seconds,
            warnings=self.warnings,
            versions=versions(),
            held_out=self.problem.held_out,
            best_digest=self.ledger.digests[BEST] if outcome else None,
            outcome=outcome,
        )
        return summary.model_dump_json(indent=1) + "\n"
