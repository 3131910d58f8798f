"""A table of examples as a task."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, Output
from kessler_spaces.space import Space
from kessler_tuner.exchange.cells import Cells, rows_in
from kessler_tuner.exchange.tables import column_of, name_of, open_table
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw, Purpose
from kessler_tuner.study.file_names import EXAMPLES
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import Measure, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.settings import Source, Study, StudySettings
from kessler_tuner.study.task import Candidate, Firing, Task
from kessler_tuner.tasks.table.examples import Rows, copies_in, groups_of

FIRING_ROWS = 1_000
FITTED_ROWS = 20_000
BY_CHANCE = 2.0  # A table that holds its rows fewer times over than this may owe its repeats to chance.


class TableSettings(StudySettings):
    examples: Source


class RowsTask(Task):
    """A case is a row's place in the columns."""

    settings: TableSettings
    case_name, trial_size = "row", 256
    cannot_grow = 'Nothing is played here. A table grows rules with --target, or with "rules" in its space.'

    @property
    def source(self) -> Any:
        examples = self.settings.examples
        return self.study.home / examples if isinstance(examples, str | Path) else examples

    def use_rows(self, columns: dict[str, Floats], numbers: Rows) -> None:
        """`numbers` count the rows as they were given. Copies of a row stay on one side of each split.

        Where the columns have so few values that most rows must repeat, such rows are no copies.
        """
        self.columns, self.numbers = columns, numbers
        groups, copies = groups_of(list(columns.values())), copies_in(list(columns.values()))
        by_chance = copies < BY_CHANCE and BY_CHANCE * copies * (groups.max() + 1) < len(numbers)
        self.hold_out(range(len(numbers)), keys=range(len(numbers)) if by_chance else groups.tolist())

    def share(self, purpose: Purpose, most: int | None = None) -> Sequence[int]:
        return self.draw(Draw(purpose, 0, most or len(self.numbers)))[0][:most]

    @property
    def title(self) -> str:
        return f"Examples: {self.source.name if isinstance(self.source, Path) else 'given in Python'}"

    def check(self) -> None:
        self.digests["the examples"] = digest(b"".join(self.columns[name].tobytes() for name in sorted(self.columns)))

    def keep(self, inputs: Inputs) -> dict[str, Any]:
        if isinstance(self.source, Path):
            return {"examples": inputs.file("examples", str(self.settings.examples))}
        return {"examples": inputs.save(EXAMPLES, pd.DataFrame(self.source).to_csv(index=False, lineterminator="\n"))}

    def at(self, rows: Sequence[int]) -> dict[str, list[float]]:
        return {name: column[rows].tolist() for name, column in self.columns.items()}

    def labels(self, sample: Sample) -> list[dict[str, object]]:
        return [{self.case_name: number} for number in self.numbers[sample.cases].tolist()]

    def firing(self, agent: Agent, test_size: int) -> Firing:
        rows = sorted({*self.share("search", FIRING_ROWS), *self.share("test", FIRING_ROWS)})
        results = RuleBase(agent.systems).evaluate(self.at(rows))
        rates = {name: [float(np.mean(np.array(x) > 0.0)) for x in each.strengths] for name, each in results.items()}
        return Firing(rates, f"{len(rows):,} rows")


class TableTask(RowsTask):
    """A rule base that the user brings. The cost is each output's squared error, in percent of its range."""

    Settings = TableSettings
    measures = Measures(
        cost=Measure("minimize", "in its own units", (0.0, math.inf)),
        error=Measure("minimize", "% of range", (0.0, math.inf)),
    )
    name, key = "table", "examples"

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__(study, workers)
        with located("examples"), located(name_of(self.source)):
            cells = Cells(open_table(self.source, variables_of(self.start)))
            self.use_rows(*read_columns(cells, self.start))
        self.warnings += cells.notices

    def space(self, held: Collection[str]) -> Space:
        settings, place = self.study.space()
        graded = [name for name, column in self.columns.items() if (column != column.round()).any()]
        with located(place):
            return Space(self.start, settings, graded=graded, held=held)

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        rows, groups = self.draw(draw)
        if not rows:
            return None
        columns = self.at(rows)
        jobs = [(agents[some], columns) for some, _ in self.workers.blocks(len(agents), 1)]
        errors = np.concatenate(self.workers.map(output_errors, jobs, output_errors))
        return self.sample_of(agents, {"cost": (errors**2).mean(axis=1), "error": errors.mean(axis=1)}, rows, groups)

    def fitted(self, space: Space, leader: Agent) -> list[Candidate]:
        """The start and the search's favourite, each with its consequents fitted, and then with the rules it lacks."""
        from kessler_tuner.tasks.table.additions import with_grown_rules
        from kessler_tuner.tasks.table.fitting import with_fitted_consequents  # Numba takes a second to import.

        rows = self.share("search", FITTED_ROWS)
        columns = {name: column[rows] for name, column in self.columns.items()}
        origins = {"the start": space.decode(space.start[None])[0], "the search's favourite": leader}
        found: list[Candidate] = []
        for origin, agent in origins.items():
            fitted = with_fitted_consequents(agent, space, columns)
            grown = with_grown_rules(fitted, space, columns)
            grown = fitted if grown == fitted else with_fitted_consequents(grown, space, columns)
            for name, each in ((f"{origin}, fitted", fitted), (f"{origin}, with grown rules", grown)):
                if each not in (agent, *(other.agent for other in found)) and space.allows(each):
                    found.append(Candidate(name, each))
        return found


def variables_of(agent: Agent) -> dict[str, Input | Output]:
    inputs = {each.name: each for system in agent.systems for each in system.inputs}
    return {**inputs, **{system.name: system.output for system in agent.systems}}


def read_columns(cells: Cells, agent: Agent) -> tuple[dict[str, Floats], Rows]:
    """Those that the agent reads or gives, and the number of each row that has all of them."""
    variables, outputs = variables_of(agent), [system.name for system in agent.systems]
    present = [name for name in variables if column_of(cells.table, name) is not None]
    if missing := [name for name in variables if name not in present + outputs]:
        raise InputError(f"Add a column for the input {', '.join(missing)}.")
    if set(outputs).isdisjoint(present):
        again = " To grow rules for a class afresh, tune the table with --target." if agent.classes else ""
        raise InputError(f"Add a column with the wanted values of {' or '.join(outputs)}.{again}")
    columns = {name: cells.values_of(name, variables[name]) for name in present}
    empty = np.isnan(list(columns.values()))
    whole = np.asarray(~empty.any(axis=0))
    if not whole.any():
        raise InputError(f"No row has a value in each of {', '.join(present)}. Add some examples.")
    if not whole.all():
        first = cells.place(present[int(empty[:, whole.argmin()].argmax())], int(whole.argmin()))
        cells.notices.append(f"Left out for an empty cell: {rows_in(~whole)}. The first is {first}.")
    return {name: column[whole] for name, column in columns.items()}, np.flatnonzero(whole) + 1


def output_errors(task: tuple[Sequence[Agent], dict[str, list[float]]]) -> Floats:
    """By agent, output and row. Where no rule fires and there is no default, the error is the whole range."""
    from kessler_tuner.runtime.inference import infer_batch  # Numba takes a second to import.

    agents, rows = task
    errors = []
    for agent in agents:
        outputs = infer_batch(RuleBase(agent.systems), rows)
        errors.append(
            [(outputs[s.name] - rows[s.name]) / (s.output.high - s.output.low) for s in agent.systems if s.name in rows]
        )
    return np.asarray(100.0 * np.nan_to_num(np.abs(errors), nan=1.0))
