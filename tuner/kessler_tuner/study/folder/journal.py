"""The record of a study's trials: an Optuna journal.

Optuna's storage holds every trial in memory, and writes each to the disk by itself. So it is given a backend in memory,
for one generation or one trial at a time, and the logs that it makes go to Optuna's own file backend together.
"""

import logging
import math
import shutil
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import BaseJournalBackend, JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from kessler_agent.errors import InputError
from kessler_agent.files.access import patiently
from kessler_spaces.parameters import Parameter
from kessler_tuner.study import migrations
from kessler_tuner.study.objective import Objective
from kessler_tuner.study.summary import ParameterRecord

Log = dict[str, Any]
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError)  # What a bad log raises.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    number: int
    notes: dict[str, Any]  # What its search needs in order to resume, such as the point that the optimiser asked for.
    params: dict[str, float | str]  # As they were played.
    figures: dict[str, float]  # Empty if it failed.
    violation: float  # Of the constraints. It is infinite if the trial failed.
    cases: int
    began: datetime
    ended: datetime


class MemoryBackend(BaseJournalBackend):
    def __init__(self, logs: Iterable[Log] = ()) -> None:
        self.unread, self.written = iter(logs), list[Log]()

    def read_logs(self, log_number_from: int) -> Iterable[Log]:
        return self.unread

    def append_logs(self, logs: list[Log]) -> None:
        self.written += logs
        self.unread = iter(logs)


@contextmanager
def quietly() -> Iterator[None]:
    """Optuna announces each new study, and each use of a feature that it calls experimental."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


@cache
def opening(name: str = "study", objectives: tuple[tuple[str, Any], ...] = (("score", "maximize"),)) -> list[Log]:
    """The logs that create a study. Each objective is a name and a direction."""
    backend = MemoryBackend()
    with quietly():
        directions = [direction for _, direction in objectives]
        study = optuna.create_study(storage=JournalStorage(backend), study_name=name, directions=directions)
        study.set_metric_names([name for name, _ in objectives])
    return backend.written


def study_of(backend: MemoryBackend) -> optuna.Study:
    with quietly():
        return optuna.load_study(study_name=None, storage=JournalStorage(backend))


def trial_in(entry: Log) -> FrozenTrial | None:
    """None for a log of anything else, such as a note that was made in optuna-dashboard."""
    storage = JournalStorage(MemoryBackend([opening()[0], entry]))
    return next(iter(storage.get_all_trials(0, deepcopy=False)), None)


def file_backend(path: Path) -> JournalFileBackend:
    """The folder's lock admits one writer. Optuna's own is a file, which a killed process would leave behind."""
    return JournalFileBackend(str(path), lock_obj=threading.Lock())  # type: ignore[arg-type]


def logs_in(path: Path) -> Iterator[Log]:
    """As far as they can be read."""
    with suppress(ValueError):
        yield from file_backend(path).read_logs(0) if path.exists() else ()


def read_study(path: Path, parameters: Sequence[ParameterRecord]) -> optuna.Study:
    try:
        return study_of(MemoryBackend(migrations.journal_log(each, parameters) for each in logs_in(path)))
    except (OSError, *DAMAGE):
        raise InputError("The file is missing, or is not the journal that tune wrote.", str(path)) from None


def has_results(path: Path) -> bool:
    with writing(path), suppress(*DAMAGE):
        return any(trial.state == TrialState.COMPLETE for trial in filter(None, map(trial_in, logs_in(path))))
    return True  # It has something, which is not for us to delete.


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"The file cannot be written ({error.strerror}). Put that right, and the same command resumes."
        raise InputError(problem, str(path)) from None


class Journal:
    def __init__(self, path: Path, name: str, objective: Objective, parameters: Sequence[Parameter]) -> None:
        self.path, self.objective = path, objective
        self.opening = opening(name, tuple((each, objective.measures[each].direction) for each in objective.optimised))
        self.distributions = {each.name: distribution_of(each) for each in parameters}

    def recover(self) -> Iterator[Trial]:
        """Read the trials so far, and then cut off whatever a crash left after them."""
        lines = trials = 0
        with writing(self.path):
            patiently(lambda: self.path.open("ab").close())
            for entry in logs_in(self.path):
                try:
                    if not lines:
                        study_of(MemoryBackend([entry]))
                    frozen = trial_in(entry) if lines else None
                    trial = frozen and from_optuna(frozen, trials)
                except DAMAGE:
                    break
                lines += 1
                if trial:
                    trials += 1
                    yield trial
            self.cut_after(lines, trials)

    def cut_after(self, lines: int, trials: int) -> None:
        with self.path.open("r+b") as journal:
            end = sum(map(len, islice(journal, lines)))
            if len(list(islice(journal, 2))) > 1:  # A crash tears only the last line.
                copy = shutil.copyfile(self.path, self.path.with_name(f"damaged-{self.path.name}"))
                log.warning(
                    "%s is damaged at trial %d, and is kept as %s. The search goes on from there.",
                    self.path,
                    trials,
                    copy.name,
                )
            if end < self.path.stat().st_size:
                journal.truncate(end if trials else 0)
        if not self.path.stat().st_size:
            file_backend(self.path).append_logs(self.opening)

    def append(self, trials: Sequence[Trial]) -> None:
        backend = MemoryBackend(self.opening)
        storage = JournalStorage(backend)
        for trial in trials:
            storage.create_new_trial(0, self.for_optuna(trial))
        with writing(self.path):
            patiently(lambda: file_backend(self.path).append_logs(backend.written))

    def for_optuna(self, trial: Trial) -> FrozenTrial:
        frozen = optuna.trial.create_trial(
            state=TrialState.COMPLETE if trial.figures else TrialState.FAIL,
            values=[trial.figures[name] for name in self.objective.optimised] if trial.figures else None,
            user_attrs=trial.figures,
            system_attrs={"number": trial.number, **trial.notes, "cases": trial.cases},
            constraints={"violation": trial.violation} if trial.figures and self.objective.constraints else None,
        )
        frozen.params = trial.params
        frozen.distributions = self.distributions or {x: around(float(y)) for x, y in trial.params.items()}
        frozen.datetime_start, frozen.datetime_complete = trial.began, trial.ended
        return frozen


def from_optuna(frozen: FrozenTrial, number: int) -> Trial:
    own = frozen.system_attrs
    if own["number"] != number or not (frozen.datetime_start and frozen.datetime_complete):
        raise ValueError("The trial is out of its turn.")
    violation = sum(frozen.constraints.values()) if frozen.state == TrialState.COMPLETE else math.inf
    times = frozen.datetime_start, frozen.datetime_complete
    return Trial(number, own, frozen.params, frozen.user_attrs, float(violation), own["cases"], *times)


def around(value: float) -> BaseDistribution:
    """For a parameter that was proposed, and not drawn from a range."""
    return FloatDistribution(min(value, 0.0), max(value, 0.0))


def distribution_of(parameter: Parameter, step: float | None = None) -> BaseDistribution:
    if parameter.choices:
        return CategoricalDistribution(parameter.choices)
    return FloatDistribution(parameter.low, parameter.high, step=step)
