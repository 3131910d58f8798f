"""A table of examples as a task."""

import math
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_spaces.space import Space
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.file_names import EXAMPLES
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import Measure, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.settings import Source, Study, StudySettings
from kessler_tuner.study.task import Firing, Task

FIRING_ROWS = 1_000


class TableSettings(StudySettings):
    examples: Source


class TableTask(Task):
    """The cost is the squared error of each output that the table has, in percent of that output's range.

    A case is the number of a row, from 1.
    """

    Settings = TableSettings
    settings: TableSettings
    measures = Measures(
        cost=Measure("minimize", "in its own units", (0.0, math.inf)),
        error=Measure("minimize", "% of range", (0.0, math.inf)),
    )
    name, key = "table", "examples"
    case_name, trial_size = "row", 256

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__(study, workers)
        with located("examples"):
            self.columns = read_examples(self.settings.examples, study.home, self.start)
        rows = list(zip(*(column.tolist() for column in self.columns.values()), strict=True))
        self.hold_out(range(1, len(rows) + 1), keys=rows)

    @property
    def title(self) -> str:
        source = self.settings.examples
        return f"Examples: {Path(source).name if isinstance(source, str | Path) else 'given in Python'}"

    def check(self) -> None:
        self.digests["the examples"] = digest(b"".join(self.columns[name].tobytes() for name in sorted(self.columns)))

    def keep(self, inputs: Inputs) -> dict[str, Any]:
        import pandas as pd

        source = self.settings.examples
        if isinstance(source, str | Path):
            return {"examples": inputs.file("examples", str(source))}
        return {"examples": inputs.save(EXAMPLES, pd.DataFrame(source).to_csv(index=False, lineterminator="\n"))}

    def space(self, held: Collection[str]) -> Space:
        settings, place = self.study.space()
        graded = [name for name, column in self.columns.items() if (column != column.round()).any()]
        with located(place):
            return Space(self.start, settings, graded=graded, held=held)

    def at(self, rows: Sequence[int]) -> dict[str, list[float]]:
        indices = np.array(rows) - 1
        return {name: column[indices].tolist() for name, column in self.columns.items()}

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        rows, groups = self.draw(draw)
        if not rows:
            return None
        columns = self.at(rows)
        jobs = [(agents[some], columns) for some, _ in self.workers.blocks(len(agents), 1)]
        errors = np.concatenate(self.workers.map(output_errors, jobs, output_errors))
        return self.sample_of(agents, {"cost": (errors**2).mean(axis=1), "error": errors.mean(axis=1)}, rows, groups)

    def firing(self, agent: Agent, test_size: int) -> Firing:
        draws = Draw("search", 0, FIRING_ROWS), Draw("test", 0, FIRING_ROWS)
        rows = sorted({row for draw in draws for row in self.draw(draw)[0][:FIRING_ROWS]})
        results = RuleBase(agent.systems).evaluate(self.at(rows))
        rates = {name: [float(np.mean(np.array(x) > 0.0)) for x in each.strengths] for name, each in results.items()}
        return Firing(rates, f"{len(rows):,} rows")


def read_examples(source: Any, home: Path, agent: Agent) -> dict[str, Floats]:
    import pandas as pd

    from kessler_tuner.exchange.tables import column_of, numbers_in, read_table

    outputs = [system.name for system in agent.systems]
    inputs = list(dict.fromkeys(each.name for s in agent.systems for each in s.inputs if each.name not in outputs))
    is_file = isinstance(source, str | Path)
    with located(home / source) if is_file else nullcontext():
        table = read_table(home / source, inputs + outputs) if is_file else pd.DataFrame(source).copy()
        present = [name for name in inputs + outputs if column_of(table, name) is not None]
        if missing := [name for name in inputs if name not in present]:
            raise InputError(f"Add a column for the input {', '.join(missing)}.")
        if not set(outputs) & set(present):
            raise InputError(f"Add a column with the wanted values of {' or '.join(outputs)}.")
        if table.empty:
            raise InputError("The table has no rows. Add some examples.")
        return {name: np.array(numbers_in(table, name)) for name in present}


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
