"""trials.csv: the journal as a table."""

import csv
import io
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_agent.files.access import write_bytes
from kessler_spaces.parameters import Parameter
from kessler_tuner.runtime.spreadsheet import as_text
from kessler_tuner.study.folder.journal import Trial

log = logging.getLogger(__name__)


class TrialsTable:
    """While another program, such as Excel, keeps the file from being written, its rows wait here."""

    def __init__(self, path: Path, measures: list[str], parameters: Sequence[Parameter], population: int) -> None:
        self.path, self.measures, self.population = path, measures, population
        # A trial of an earlier release may lack a parameter, which then had its starting value.
        self.starts = {each.name: each.choices[int(each.start)] if each.choices else each.start for each in parameters}
        columns = ["trial", "generation", "state", *measures, "violation", *(self.starts or ["changes"])]
        self.waiting = bytearray(csv_lines([columns]))
        self.begun = False

    def add(self, trials: Iterable[Trial]) -> None:
        self.waiting += csv_lines(map(self.row, trials))

    def row(self, trial: Trial) -> list[object]:
        state, violation = ("complete", trial.violation) if trial.figures else ("failed", None)
        values = [trial.params.get(name, start) for name, start in self.starts.items()]
        changes = values or ["; ".join(f"{name} = {value}" for name, value in trial.params.items())]  # Of grown rules.
        generation = trial.notes.get("generation", trial.number // self.population)
        return [trial.number, generation, state, *map(trial.figures.get, self.measures), violation, *changes]

    def save(self) -> None:
        with suppress(InputError, OSError):
            if self.begun and self.waiting:
                with self.path.open("ab") as file:
                    file.write(self.waiting)
            elif not self.begun and not (self.path.exists() and self.path.read_bytes() == self.waiting):
                write_bytes(self.path, bytes(self.waiting), pauses=())
            self.waiting, self.begun = bytearray(), True

    def finish(self) -> None:
        self.save()
        if self.waiting:
            log.warning("%s cannot be written. Close it, and the same command brings it up to date.", self.path)


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode()
