"""A bare table as a task: a scorecard is grown from it, and there is nothing left for a search to do."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, StrictInt, field_validator
from scipy.special import softmax

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, plural
from kessler_agent.files.documents import Caseless
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_spaces.terms import OUTPUT
from kessler_tuner.exchange.cells import Cells
from kessler_tuner.exchange.tables import name_of, open_table
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.digits import written
from kessler_tuner.study.file_names import START
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import Measure, Measures
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.settings import Source, Study
from kessler_tuner.study.summary import HEADINGS, Finding, Panel
from kessler_tuner.study.task import Candidate
from kessler_tuner.tasks.table.examples import Examples, read_examples
from kessler_tuner.tasks.table.learning import learn, sampled_rows
from kessler_tuner.tasks.table.linear import linear_answers
from kessler_tuner.tasks.table.panels import confusion_panel, scatter_panel, sizes_panel
from kessler_tuner.tasks.table.task import FITTED_ROWS, RowsTask, TableSettings

MAX_RULES = 100
SUFFIXES = (".csv", ".tsv", ".txt")
UNUSED_KEYS = ("space", "triangles", "objective", "constraints", "pareto", "optimiser", "prune")
CLASS_MEASURES = Measures(
    brier=Measure("minimize", "0 to 1", (0.0, 1.0), label="Brier score"),
    accuracy=Measure("maximize", "share", (0.0, 1.0), step=1.0),
)


class ScorecardSettings(TableSettings):
    target: str | None = None
    kind: Annotated[Literal["number", "class"] | None, Caseless] = None
    max_rules: Annotated[StrictInt | None, Field(ge=1, le=MAX_RULES)] = None
    agent: Source = START
    trials: int = 0

    @field_validator("agent", "trials", *UNUSED_KEYS)
    @classmethod
    def of_a_search(cls, value: Any) -> Any:
        """Only what rerun.toml says of them is taken."""
        if value not in (START, 0, {"tune": ["consequents"]}):
            raise ValueError("With a target, the rules are grown from nothing and need no search. Leave this out")
        return value


class ScorecardTask(RowsTask):
    """The starting agent is the constant answer. It has the grown agent's terms, and none of its rules."""

    Settings = ScorecardSettings
    settings: ScorecardSettings
    name, key = "scorecard", "target"

    @cached_property
    def cases_digest(self) -> str:
        """Studies that differ only in `max_rules` are comparable."""
        return digest(repr([self.digests, self.settings.target, list(self.measures)]))

    @classmethod
    def study_for(cls, spec: Any) -> dict[str, Any] | None:
        if isinstance(spec, pd.DataFrame):
            return {"task": cls.name, "examples": spec, "name": "table"}
        if isinstance(spec, str | Path) and Path(spec).suffix.lower() in SUFFIXES:
            return {"task": cls.name, "examples": str(spec), "name": Path(spec).stem}
        return None

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__(study, workers)
        target = self.settings.target
        with located(name_of(self.source)):
            cells = Cells(open_table(self.source, [target] if target else []))
            if not target:
                columns = ", ".join(map(str, cells.table.columns))[:400]
                raise InputError(f"Name the column to predict with --target. Use one of: {columns}.")
            self.examples = examples = read_examples(cells, target, self.settings.kind)
        self.warnings += cells.notices
        del cells  # Its texts take many times the memory of their numbers.
        self.use_rows({**examples.columns, examples.target: examples.wanted}, examples.numbers)
        self.measures = CLASS_MEASURES if examples.classes else number_measures(examples.target)
        self.known = examples.at(np.union1d(self.share("search"), self.share("validation")))
        self.sizes = learn(self.known, self.settings.max_rules, self.settings.seed)
        pairs = zip(self.sizes[-1].systems, self.sizes[0].systems, strict=True)
        self.start = replace(self.sizes[-1], name="constant", systems=tuple(starmap(without_rules, pairs)))

    def starting_agent(self) -> Agent:
        return Agent(self.study.name, ())  # Until the rules have been grown.

    def known_by_content(self, key: str, value: Any) -> bool:
        return key in ("agent", "task", "examples")

    def space(self, held: Collection[str]) -> Space:
        points = [f"{system.name}.{OUTPUT}" for system in self.start.systems]
        return Space(self.start, SpaceSettings(tune=["consequents"]), held=points)

    def fitted(self, space: Space, leader: Agent) -> list[Candidate]:
        return [Candidate("the grown rules", self.sizes[-1])] if len(self.sizes) > 1 else []

    def at(self, rows: Sequence[int]) -> dict[str, list[float]]:
        """Only what the rules read, with empty cells filled."""
        inputs = {each.name: each.missing or 0.0 for system in self.start.systems for each in system.inputs}
        filled = {name: np.nan_to_num(self.columns[name][rows], nan=missing) for name, missing in inputs.items()}
        return {name: x.tolist() for name, x in (filled or {self.examples.target: np.zeros(len(rows))}).items()}

    def outputs(self, agent: Agent, rows: Sequence[int]) -> Floats:
        """By system and row."""
        return np.array([each.output for each in RuleBase(agent.systems).evaluate(self.at(rows)).values()])

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        rows, groups = self.draw(draw)
        if not rows:
            return None
        outputs, wanted = np.array([self.outputs(agent, rows) for agent in agents]), self.examples.wanted[rows]
        if self.examples.classes:
            misses = softmax(outputs, axis=1) - (wanted == np.arange(len(self.examples.classes))[:, None])
            figures = {"brier": (misses**2).sum(axis=1) / 2.0, "accuracy": (outputs.argmax(axis=1) == wanted) * 1.0}
        else:
            figures = {"squared_error": (outputs[:, 0] - wanted) ** 2, "error": np.abs(outputs[:, 0] - wanted)}
        return self.sample_of(agents, figures, rows, groups)

    @property
    def headline(self) -> list[str]:
        return ["accuracy" if self.examples.classes else "error"]

    def answers(self, agent: Agent) -> Floats:
        """For each test row, a number or the place of a class."""
        outputs = self.outputs(agent, self.share("test"))
        return np.asarray(outputs.argmax(axis=0) if self.examples.classes else outputs[0], float)

    @cached_property
    def tested(self) -> Examples:
        return self.examples.at(np.array(self.share("test")))

    @cached_property
    def linear_answers(self) -> Floats:
        some = sampled_rows(self.known, FITTED_ROWS, np.random.default_rng(self.settings.seed))
        return linear_answers(self.known.at(some), self.tested)

    def error_of(self, answers: Floats) -> float:
        """The percentage of wrong classes, or the root mean squared error."""
        misses = answers - self.tested.wanted
        return float(100.0 * np.mean(misses != 0.0) if self.examples.classes else np.sqrt(np.mean(misses**2)))

    def figure_of(self, answers: Floats) -> str:
        """The accuracy or the root mean squared error, to the digits that its interval supports."""
        misses, (rows, groups) = answers - self.tested.wanted, self.draw(Draw("test", 0, len(answers)))
        name, values = ("accuracy", misses == 0.0) if self.examples.classes else ("squared_error", misses**2)
        figures = dict.fromkeys(self.measures, np.array([values], dtype=float))
        found = self.sample_of([self.start], figures, rows, groups).estimate(name, 0)
        if self.examples.classes:
            return f"{found.written(100.0).mean}%"
        low, high = (None if end is None else math.sqrt(end) for end in (found.low, found.high))
        return written(math.sqrt(found.mean), low, high).mean

    def panels(self, agents: Sequence[Agent], sample: Sample) -> list[Panel]:
        classes, target = self.examples.classes, self.examples.target
        errors = [self.error_of(self.answers(agent)) for agent in self.sizes]
        measure = "wrong answers (%)" if classes else f"root mean squared error in {target}"
        detail = (confusion_panel if classes else scatter_panel)(self.tested, self.answers(agents[-1]))
        return [sizes_panel(measure, errors, self.error_of(self.linear_answers)), detail]

    def verdict(self, finding: Finding, usual: str, winner: Agent) -> str:
        rules, constant = (self.figure_of(self.answers(agent)) for agent in (winner, self.start))
        linear = self.figure_of(self.linear_answers)
        measure = "the accuracy" if self.examples.classes else f"the root mean squared error in {self.examples.target}"
        figure = f"on {plural(len(self.tested.wanted), 'held-out row' if self.held_out else 'row')}, {measure} is"
        if winner == self.start:
            words = f"no rule fits better than chance would. So {figure} the constant answer's {constant}"
        else:
            count = plural(sum(len(system.rules) for system in winner.systems), "rule")
            words = f"{figure} {rules} with {count}, against {constant} for the constant answer"
        doubt = " The gain may be luck." if finding == "cannot tell" else ""
        return f"{HEADINGS[finding]}: {words}. A linear model has {linear}.{doubt}"


def number_measures(target: str) -> Measures:
    return Measures(
        squared_error=Measure("minimize", f"{target}²", (0.0, math.inf), label="mean squared error"),
        error=Measure("minimize", target, (0.0, math.inf), label="mean absolute error"),
    )


def without_rules(grown: System, constant: System) -> System:
    baseline = constant.output.default
    return replace(grown, rules=(), output=replace(grown.output, baseline=baseline, default=baseline))
