"""The record of a study's trials: an Optuna journal, and the same as a table.

The journal's lines are written here rather than through Optuna's storage, which keeps every trial in memory, takes a
lock that a killed process leaves behind, and costs more than a trial's games. One whole line is one finished trial.

Optuna wants each parameter's name twice and its range in every line, which is most of a line. So with many parameters
a line holds only a list of their values, as an attribute, and `in_full` gives what Optuna would want.
"""

import csv
import io
import json
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kessler_agent.errors import InputError
from kessler_agent.files.access import patiently, write_bytes
from kessler_agent.fuzzy.definition import plain_number
from kessler_spaces.parameters import Parameter
from kessler_tuner.study.folder.contents import JOURNAL, TRIALS
from kessler_tuner.study.folder.spreadsheet import as_text
from kessler_tuner.study.folder.summary import ParameterRecord
from kessler_tuner.study.measures import measure_of
from kessler_tuner.study.task import with_plain_ends

# Optuna's codes for operations, trial states and directions.
CREATE_STUDY, SET_STUDY_SYSTEM_ATTR, CREATE_TRIAL = 0, 3, 4
COMPLETE, FAIL = 1, 3
DIRECTIONS = {-1: 1, 1: 2}
MOST_NAMED = 32  # Parameters.
SHORTFALL = "constraints:shortfall"
DAMAGED = "%s is damaged at trial %d. The search goes on from there."

log = logging.getLogger(__name__)
encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Trial:
    number: int
    point: list[float]  # As the optimiser asked for it.
    values: list[float]  # Each parameter's.
    figures: dict[str, float]  # Empty if it failed.
    shortfall: float
    cases: int
    began: str  # ISO 8601.
    ended: str


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"The file cannot be written ({error.strerror}). Put that right, and the same command resumes."
        raise InputError(problem, str(path)) from None


class TrialsFile:
    """trials.csv. While another program, such as Excel, keeps it from being written, its rows wait here."""

    def __init__(self, path: Path) -> None:
        self.path, self.waiting, self.begun = path, bytearray(), False

    def begin(self, rows: bytes) -> None:
        with suppress(OSError):
            self.begun = self.path.read_bytes() == rows
        self.add(b"" if self.begun else rows)

    def add(self, rows: bytes) -> None:
        self.waiting += rows
        with suppress(InputError, OSError):
            if not self.begun:
                write_bytes(self.path, bytes(self.waiting), pauses=())
            elif self.waiting:
                with self.path.open("ab") as file:
                    file.write(self.waiting)
            self.waiting, self.begun = bytearray(), True

    def finish(self) -> None:
        self.add(b"")
        if self.waiting:
            log.warning("%s cannot be written. Close it, and the same command brings it up to date.", self.path)


class Journal:
    def __init__(
        self,
        folder: Path,
        name: str,
        objectives: list[str],
        measures: list[str],
        parameters: Sequence[Parameter],
        population: int,
    ) -> None:
        self.path, self.table = folder / JOURNAL, TrialsFile(folder / TRIALS)
        self.objectives, self.measures, self.population = objectives, measures, population
        self.names = [each.name for each in parameters]
        self.choices = {
            index: list(map(as_text, each.choices)) for index, each in enumerate(parameters) if each.choices
        }
        common = {"worker_id": "", "study_id": 0}
        directions = [DIRECTIONS[measure_of(each).sign] for each in objectives]
        self.opening = [
            {"op_code": CREATE_STUDY, "worker_id": "", "study_name": name, "directions": directions},
            {"op_code": SET_STUDY_SYSTEM_ATTR, **common, "system_attr": {"study:metric_names": objectives}},
        ]
        self.brief = len(parameters) > MOST_NAMED
        self.ending = "," + encode({"op_code": CREATE_TRIAL, **common, "distributions": ranges(parameters)})[1:] + "\n"
        self.brief_ending = "," + encode({"op_code": CREATE_TRIAL, **common})[1:] + "\n"

    def recover(self) -> Iterator[Trial]:
        """Read the trials so far. Then cut off whatever a crash left after them, and bring the table into line."""
        opening = "".join(encode(record) + "\n" for record in self.opening).encode()
        header = ["trial", "generation", "state", *self.measures, "shortfall", *self.names]
        table = io.BytesIO()
        with writing(self.path), patiently(lambda: self.path.open("a+b")) as journal:
            table.write(csv_lines([list(map(as_text, header))]))
            journal.seek(0)
            if b"".join(with_plain_ends(journal.readline()) for _ in self.opening) != opening:
                if has_results(self.path):
                    log.warning(DAMAGED, self.path, 0)
                journal.truncate(0)
                journal.write(opening)
                journal.seek(len(opening))
            end = journal.tell()
            for number, line in enumerate(journal):
                trial = self.parse(number, with_plain_ends(line))
                if trial is None:
                    if journal.readline():  # A crash tears only the last line.
                        log.warning(DAMAGED, self.path, number)
                    break
                end += len(line)
                table.write(csv_lines([self.row(trial)]))
                yield trial
            journal.truncate(end)
        self.table.begin(table.getvalue())

    def parse(self, number: int, line: bytes) -> Trial | None:
        ending = (self.ending if line.endswith(self.ending.encode()) else self.brief_ending).encode()
        try:
            record = json.loads(line.removesuffix(ending) + b"}")
            own, began, ended = record["system_attrs"], record["datetime_start"], record["datetime_complete"]
            values = list(map(float, own["values"])) if "values" in own else [record["params"][x] for x in self.names]
            shortfall = own.get(SHORTFALL, math.inf)
            trial = Trial(
                own["number"], own["point"], values, record["user_attrs"], shortfall, own["cases"], began, ended
            )
        except (ValueError, LookupError, TypeError):
            return None
        return trial if trial.number == number and len(values) == len(self.names) else None

    def append(self, trials: Sequence[Trial]) -> None:
        with writing(self.path), patiently(lambda: self.path.open("ab")) as journal:
            journal.write("".join(map(self.line, trials)).encode())
        self.table.add(csv_lines(list(map(self.row, trials))))

    def line(self, trial: Trial) -> str:
        own: dict[str, Any] = {"number": trial.number, "point": trial.point, "cases": trial.cases}
        if self.brief:
            own["values"] = list(map(plain_number, trial.values))
        record = {
            "state": COMPLETE if trial.figures else FAIL,
            "values": [trial.figures[name] for name in self.objectives] if trial.figures else None,
            "datetime_start": trial.began,
            "datetime_complete": trial.ended,
            **({} if self.brief else {"params": dict(zip(self.names, trial.values, strict=True))}),
            "user_attrs": trial.figures,
            "system_attrs": {**own, SHORTFALL: trial.shortfall} if trial.figures else own,
        }
        return encode(record)[:-1] + (self.brief_ending if self.brief else self.ending)

    def row(self, trial: Trial) -> list[object]:
        values: list[object] = list(trial.values)
        for index, choices in self.choices.items():
            values[index] = choices[int(trial.values[index])]
        figures = [*map(trial.figures.get, self.measures), trial.shortfall if trial.figures else None]
        state = "complete" if trial.figures else "failed"
        return [trial.number, trial.number // self.population, state, *figures, *values]


def has_results(path: Path) -> bool:
    if not path.exists():
        return False
    with writing(path), path.open("rb") as journal:
        return any(line.startswith(b'{"state":%d,' % COMPLETE) for line in journal)


def in_full(record: dict[str, Any], distributions: dict[str, str]) -> dict[str, Any]:
    """A trial's line with its parameters named, given their `ranges`."""
    if "params" in record:
        return record
    values = map(float, record["system_attrs"]["values"])
    return record | {"params": dict(zip(distributions, values, strict=True)), "distributions": distributions}


def ranges(parameters: Sequence[Parameter | ParameterRecord]) -> dict[str, str]:
    return {each.name: encode(distribution(each)) for each in parameters}


def distribution(parameter: Parameter | ParameterRecord) -> dict[str, object]:
    if parameter.choices:
        return {"type": "categorical", "choices": parameter.choices}
    return {"type": "float", "low": parameter.low, "high": parameter.high}


def csv_lines(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
