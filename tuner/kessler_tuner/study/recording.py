"""What a running study writes in its folder, other than its trials."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.access import write_bytes
from kessler_agent.files.agents import format_agent
from kessler_agent.files.code import copy_code
from kessler_agent.files.documents import read_data, write_if_free, write_text
from kessler_spaces.files import SpaceSettings
from kessler_tuner.runtime.digests import digest, file_digest, text_digest
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study import file_names as names
from kessler_tuner.study import migrations
from kessler_tuner.study.folder.contents import read_summary
from kessler_tuner.study.folder.inputs import Inputs, rerun_text
from kessler_tuner.study.folder.journal import writing
from kessler_tuner.study.folder.ledger import Ledger
from kessler_tuner.study.folder.ownership import clear_for_new_study, study_begun_in
from kessler_tuner.study.folder.resolved import Resolved, versions
from kessler_tuner.study.folder.trials_table import csv_lines
from kessler_tuner.study.origins import stamped, with_true_origin
from kessler_tuner.study.search.search import Search
from kessler_tuner.study.settings import StudySettings
from kessler_tuner.study.summary import FOLDER_VERSION, GROWTH, Extension, Outcome, ParameterRecord, Summary
from kessler_tuner.study.verdict.conclusion import Judgement

PARAMETERS = "the parameters"

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, search: Search, folder: Path, held: list[str]) -> None:
        self.search, self.task, self.space, self.folder = search, search.task, search.space, folder
        self.warnings, self.held = search.task.warnings, held
        self.begun: Resolved | None = None  # What the folder held before this run.
        self.finished: Summary | None = None  # Of a study that finished once, and is being extended.
        self.rerun: dict[str, Any] = {}  # The keys of rerun.toml, if it is ours to write.
        self.copies: dict[str, str] = {}
        self.controller: str | None = None  # The folder's copy of what was tuned, if that is more than an agent file.
        self.code = self.space.agent.code  # Once the study runs, the folder's own copy.

    def claim(self, held: list[str]) -> Resolved:
        """Check that the folder is this study's, or is free."""
        task, study = self.task, self.task.study
        settings = self.plain(study.settings) | {"name": study.name, "optimiser": study.optimiser}
        settings["space"] = self.plain(self.space.settings)
        now = Resolved(study=settings, task=task.name, held=held, digests=self.digests())
        self.begun = begun = study_begun_in(self.folder)
        if begun is None:
            clear_for_new_study(self.folder, task.own_files)
            return now
        if begun.format_version < FOLDER_VERSION:  # Its trials are carried over to today's space.
            begun.digests.pop(PARAMETERS, None)
        defaults = self.plain(task.Settings.model_construct()) | {"space": self.plain(SpaceSettings())}
        if change := begun.change_to(now, defaults, task.known_by_content):
            problem = f"This folder holds a different study: {change}. Undo that to resume, or give another --out."
            raise InputError(problem, str(self.folder))
        return now.model_copy(update={"first_version": begun.first_version, "digests": now.digests | begun.digests})

    def plain(self, settings: BaseModel, only_given: bool = False) -> dict[str, Any]:
        """As a file would have them. That leaves out what was given as a Python object."""
        objects = {key for key in ("agent", "task", self.task.key) if not isinstance(getattr(settings, key, ""), str)}
        left_out = {"format_version", "space", "files", *objects}
        table = settings.model_dump(exclude=left_out, exclude_none=True, exclude_unset=only_given)
        table |= {key: sorted(x, key=repr) for key, x in table.items() if isinstance(x, set | frozenset)}
        if self.task.key in objects and not only_given:  # Or it would be taken to have its default.
            table[self.task.key] = "given in Python"
        return dict(to_jsonable_python(table, fallback=repr))

    def digests(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for each in sorted(path for path in self.task.files if path.suffix != ".py" and path.stat().st_size):
            name = f"the data in {each.name}"  # Files in different folders may share a name.
            found[name] = found.get(name, "") + text_digest(each.read_bytes())
        found |= {"the agent": digest(format_agent(with_true_origin(self.space.agent))), **self.task.digests}
        return found | {PARAMETERS: digest(repr([(x.name, x.low, x.high, x.choices) for x in self.search.parameters]))}

    def begin(self, resolved: Resolved, finished: Summary | None) -> None:
        self.finished, self.ledger = finished, Ledger(self.folder)
        if self.begun and self.begun.format_version < FOLDER_VERSION:
            lines = migrations.journal_lines(self.folder, read_summary(self.folder).parameters, self.space.parameters)
            write_bytes(self.folder / names.JOURNAL, b"".join(lines))
        elif not self.begun:  # It marks the folder as a study's, so it comes before any other file.
            write_text(self.folder / names.RESOLVED, tomlkit.dumps(resolved.model_dump()))
        with writing(self.folder):
            resolved.digests.update(self.keep_inputs())
        write_if_free(self.folder / names.RESOLVED, tomlkit.dumps(resolved.model_dump()))
        if not finished:
            self.save_rerun()

    def keep_inputs(self) -> dict[str, str]:
        """Copy into the folder whatever the study reads, unless it was read from there. Returns any new digests."""
        study, rerun = self.task.study, self.folder / names.RERUN
        self.code = self.code and copy_code(self.code, self.folder / names.CODE)
        if study.origin and rerun.exists() and rerun.samefile(study.origin):
            with suppress(InputError):
                summary = read_summary(self.folder)
                self.copies, self.controller = summary.copies, summary.controller
            self.copies |= {str(study.home / names.INPUTS): names.INPUTS}
            self.rerun = read_data(rerun) if file_digest(rerun) == self.ledger.digests.get(names.RERUN) else {}
            return {}
        self.save(with_true_origin(self.space.agent), names.START)
        inputs = Inputs(study, self.folder)
        kept = self.task.keep(inputs)
        self.rerun = self.plain(study.settings, only_given=True) | {"name": study.name, "agent": names.START} | kept
        self.rerun["space"] = self.space.settings.model_dump(exclude_defaults=True, exclude_none=True)
        self.rerun.pop("time", None)
        if inputs.listed_copies:
            self.rerun["files"] = inputs.listed_copies
        self.copies, self.controller = inputs.copies, kept.get("agent")
        self.warnings += inputs.warnings
        if study.sampler:
            self.warnings.append(f"The study's command and {names.RERUN} leave out the sampler. Pass it from Python.")
        return inputs.digests

    def save_rerun(self, **changes: int) -> None:
        if self.rerun:
            try:
                self.ledger.write(names.RERUN, rerun_text(self.rerun | changes))
            except InputError as error:
                log.warning("%s", error)

    def save_unfinished(self) -> None:
        """The verdict of a study that is being extended stands until there is a new one."""
        write_if_free(self.folder / names.LEADER, self.text_of(self.search.leader(), names.LEADER))
        summary = self.summary(None)
        if self.finished:
            extension = Extension(trials=summary.trials, planned_trials=max(summary.trials, summary.planned_trials))
            now = {"extension": extension, "parameters": summary.parameters}
            summary = self.finished.model_copy(update=now | {"format_version": FOLDER_VERSION})
        write_if_free(self.folder / names.SUMMARY, text_of_summary(summary))

    def save_as_finished(self) -> None:
        """Nothing was left to do."""
        if not (self.folder / names.RERUN).exists():
            self.save_rerun()
        if self.finished and self.finished.extension:
            summary = self.finished.model_copy(update={"extension": None})
            write_if_free(self.folder / names.SUMMARY, text_of_summary(summary))

    def save_verdict(self, judgement: Judgement, sizes: dict[str, int]) -> None:
        """`sizes` are those of the later stages, where a time limit has changed them."""
        title, command = self.task.study.name, self.command(with_test_games=judgement.owed_to_test_games)
        for name, agent in judgement.others.items():
            self.save(self.described(agent, f"{title} {name.removesuffix('.toml')}", command), name)
        self.save_test(judgement.test_rows)
        self.save(self.described(judgement.winner, title, command), names.BEST)
        self.save_rerun(trials=self.search.trials, **sizes)
        write_text(self.folder / names.SUMMARY, text_of_summary(self.summary(judgement.outcome)))
        front = [*self.folder.glob(f"{names.FRONT}/[0-9]*.toml"), *self.folder.glob(f"{names.FRONT}/rules-*.toml")]
        for name in {names.CLOSEST, names.WHOLE, *(f"{names.FRONT}/{x.name}" for x in front)} - judgement.others.keys():
            self.ledger.remove(name)
        with suppress(OSError):
            (self.folder / names.LEADER).unlink()

    def save_test(self, rows: list[dict[str, object]]) -> None:
        text = csv_lines([rows[0].keys(), *(row.values() for row in rows)]).decode()
        if not write_if_free(self.folder / names.TEST, text):
            write_text(self.folder / f"new-{names.TEST}", text)
            self.warnings.append(f"{names.TEST} was open in another program, so this test is in new-{names.TEST}.")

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
        study, settings = self.task.study, self.task.study.settings
        flags = {"trials": self.search.trials or settings.trials, "seed": settings.seed}
        for key in sorted(study.overridden):
            if key in ("optimiser", "validation_games", "max_rules") or key not in StudySettings.model_fields:
                flags[key] = getattr(settings, key, None) or 0
        if settings.test_games and with_test_games:
            flags["test_games"] = settings.test_games
        words = [word for key, value in flags.items() if value or key == "seed" for word in (flag_of(key), value)]
        if settings.grow and "grow" in study.overridden:
            words.append("--grow")
        if settings.whole_gain:
            words.append("--whole-gain")
        return command_line("tune", study.spec or names.RERUN, *words)

    def tested_files(self) -> dict[str, str]:
        """best.toml, and the code that plays it."""
        home = self.folder.resolve()
        paths = [home / names.BEST]
        if self.code:
            paths += [Path(self.code.path).parent / name for name, _ in self.code.files]
        for each in (home / name for name in self.task.own_files):
            paths += [path for path in [each, *each.rglob("*")] if path.is_file() and "__pycache__" not in path.parts]
        return {path.relative_to(home).as_posix(): file_digest(path) or "" for path in sorted(paths)}

    def summary(self, outcome: Outcome | None) -> Summary:
        search, task, study, objective = self.search, self.task, self.task.study, self.task.objective
        return Summary(
            name=study.name,
            description=study.settings.description,
            command=self.command(),
            seed=study.settings.seed,
            optimiser=GROWTH if task.grows else study.optimiser,
            task=task.name,
            title=task.title,
            cases_digest=task.cases_digest,
            search_kind=task.kind,
            measures=objective.measures,
            headline=task.headline,
            controller=self.controller,
            copies=self.copies,
            objectives=search.objectives,
            weights={name: dict(part.objective) for name, part in objective.parts.items()},
            constraints=list(map(str, objective.constraints)),
            trends=dict(self.space.trends),
            parameters=[
                ParameterRecord(name=each.name, low=each.low, high=each.high, choices=list(each.choices))
                for each in self.search.parameters
            ],
            held=self.held,
            population=study.settings.population,
            trials=search.trials,
            planned_trials=study.settings.trials,
            failed_trials=search.failed,
            search_cases=search.cases,
            search_seconds=search.seconds,
            warnings=self.warnings,
            versions=versions(),
            endless=task.endless,
            held_out=task.held_out,
            tested_files=self.tested_files() if outcome else {},
            outcome=outcome,
        )


def flag_of(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def text_of_summary(summary: Summary) -> str:
    return summary.model_dump_json(indent=1) + "\n"
