"""What a STUDY stands for: a built-in one, a file, a dict, or something that a task makes a study of."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.files.agents import BUILT_IN_AGENTS
from kessler_agent.files.documents import forward_slashes, read_data, validate
from kessler_tuner.api.sources import load_rules
from kessler_tuner.exchange.conversion import converted
from kessler_tuner.exchange.formats import FORMATS, format_of
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.runtime.user_objects import UserObject, user_object
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study import migrations
from kessler_tuner.study.file_names import RERUN, RESOLVED
from kessler_tuner.study.settings import TIMED_TRIALS, Study, StudySettings
from kessler_tuner.study.summary import FOLDER_VERSION
from kessler_tuner.study.task import Task
from kessler_tuner.tasks import BUILT_IN_TASKS, DEFAULT_TASK, TASK_OF_KEY

BUILT_IN_STUDIES = {path.stem: path for path in sorted(Path(str(files("kessler_studies"))).glob("*.toml"))}
DEFAULT_STUDY = "quickstart"
GROWING_TRIALS = 10_000  # Unless a study that grows rules says.

log = logging.getLogger(__name__)


def read_study(spec: Any, overrides: Mapping[str, Any]) -> Study:
    """`overrides` are the command line's settings."""
    table, origin, spelt = find_study(spec)
    with located(origin):
        if not isinstance(table, Mapping):
            raise InputError("This should be a table of keys and values.")
        table = {key: value for key, value in table.items() if value is not None}
        if origin and "agent" not in table and table.keys() & {"systems", "policy"}:
            raise InputError(f'This is an agent. To tune it, write a study file with agent = "{origin.name}".')
        with located("task"):
            task = task_of(table, origin.parent if origin else Path())
        settings = settings_of(task, table)
    changes = {key: value for key, value in overrides.items() if value is not None}
    try:
        settings = settings_of(task, {key: getattr(settings, key) for key in settings.model_fields_set} | changes)
    except InputError as error:
        raise InputError(error.problem, f"--{error.place.replace('_', '-')}" if error.place else "") from None
    name = settings.name or (origin.stem if origin else "study")
    return Study(task, settings, name, origin, spelt, partial(rules_of, settings.triangles), frozenset(changes))


def find_study(spec: Any) -> tuple[Any, Path | None, str | None]:
    """Its table, its file if it has one, and what to call it on the command line."""
    if isinstance(spec, Mapping):
        return spec, None, None
    if isinstance(spec, type) and issubclass(spec, Task):
        return {"task": spec, "name": spec.__name__}, None, None
    if isinstance(spec, str) and spec.lower() in BUILT_IN_STUDIES:
        return read_data(BUILT_IN_STUDIES[spec.lower()]), BUILT_IN_STUDIES[spec.lower()], spec.lower()
    named = isinstance(spec, str | Path)
    is_study = named and (str(spec).lower().endswith(".toml") or Path(spec, "study.toml").is_file())
    for task in () if is_study else BUILT_IN_TASKS.values():
        if table := task.load().study_for(spec):
            file, bracket, arguments = str(spec).partition("(")
            return table, None, Path(file).name + bracket + arguments if named else None
    if not named:
        raise InputError(
            f"A {type(spec).__name__} is no study. Give a file, a dict of a study's keys, or a controller."
        )
    origin = Path(spec) / "study.toml" if (Path(spec) / "study.toml").is_file() else Path(spec)
    if not origin.is_file() or origin.name == RESOLVED:
        raise InputError(not_a_study(origin), str(spec))
    with located(origin):
        if format_of(origin) in (*FORMATS, "t2fis"):
            load_rules(origin)
            raise InputError(what_to_tune_on(origin))
        if format_of(origin) in ("xlsx", "xls", "ods"):
            raise InputError("Save the sheet as CSV UTF-8, and tune that file with --target COLUMN.")
        return read_data(origin), origin, origin.name


def task_of(table: Mapping[str, Any], home: Path) -> UserObject:
    keys = {str(key).strip().lower(): value for key, value in table.items()}
    if (named := keys.get("task")) is None:
        named = next((name for key, name in TASK_OF_KEY.items() if key in keys), DEFAULT_TASK)
    task = BUILT_IN_TASKS.get(str(named).lower()) or user_object(forward_slashes(named), home)
    if not (isinstance(found := task.load(), type) and issubclass(found, Task)):
        raise InputError("This should be a subclass of kessler_tuner.Task.")
    return task


def settings_of(task: UserObject, table: dict[str, Any]) -> StudySettings:
    schema: type[StudySettings] = task.load().Settings
    return validate(schema, migrations.study_file(table, schema.model_fields))


def as_it_began(study: Study, folder: Path) -> Study:
    """For a folder that an earlier release began."""
    from kessler_tuner.study.folder.ownership import study_begun_in  # It imports Optuna, which `init` does not need.

    if not (begun := study_begun_in(folder)) or begun.first_version == FOLDER_VERSION:
        return study
    given = {key: getattr(study.settings, key) for key in study.settings.model_fields_set}
    given |= study.settings.model_dump(include={"parts"}, exclude_unset=True)
    table = migrations.study_as_it_began(given, dict(begun), study.origin in BUILT_IN_STUDIES.values())
    overrides = {key: value for key, value in given.items() if key in study.overridden}
    return replace(study, settings=settings_of(study.task, table | overrides))


def open_task(study: Study, workers: Workers) -> Task:
    with located(study.origin):
        task: Task = study.task.load()(study, workers)
        _ = task.objective  # It checks the names of the measures.
        if task.grows and "trials" not in study.settings.model_fields_set:
            task.study = task.study.with_settings(trials=TIMED_TRIALS if study.settings.time else GROWING_TRIALS)
            task.settings = task.study.settings
    return task


def rules_of(triangles: bool, spec: Any) -> Agent:
    if not triangles:
        return load_rules(spec)
    conversion = converted(load_rules(spec), to=None, triangles=True)
    log.info("The study starts from triangles. %s", conversion)
    return conversion.agent


def what_to_tune_on(rules: Path) -> str:
    study = f'write a study file with agent = "{rules.name}", and examples = "TABLE.csv" or cost = "FILE.py:function"'
    return f"This is a rule base, with nothing to tune it on. To tune it, {study}."


def not_a_study(path: Path) -> str:
    if (record := path if path.name == RESOLVED else path / RESOLVED).is_file():
        if (rerun := record.with_name(RERUN)).is_file():
            return f"This is a study's result. To resume it: {command_line('tune', rerun, '--out', record.parent)}"
        return f"This is a study's result. To resume it, name the study that made it, with --out {record.parent}"
    if str(path).lower() in BUILT_IN_AGENTS:
        return f"This is an agent. To write a study that tunes it: kessler-tuner init {path} my-study"
    return f"There is no such study file. The built-in studies are: {', '.join(BUILT_IN_STUDIES)}."
