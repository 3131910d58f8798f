"""Judging rule bases without a game: what any cost has, and the cost that a table of examples gives."""

from collections.abc import Mapping, Sequence

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.folder.summary import Results
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Floats, Integers, Sample, rule_figures, with_score
from kessler_tuner.study.settings import Study
from kessler_tuner.study.task import PURPOSES, Draw, Firing, Problem, digest, hold_out, too_few

USUAL_ROWS = 256
FIRING_ROWS = 1_000
PART = "cost"

Columns = Mapping[str, Floats]


class Costed(Problem):
    case: str  # What a case is known by.

    def __init__(self, study: Study, workers: Workers) -> None:
        super().__init__()
        self.seed, self.workers = study.settings.seed, workers
        self.objectives = {PART: study.objective(None, "cost")}
        self.measures = ["cost", "rules"]

    def sample_of(self, agents: Sequence[Agent], figures: dict[str, Floats], units: Integers) -> Sample:
        parts = np.zeros(len(units), dtype=np.intp)
        figures = with_score(figures | rule_figures(agents, len(units)), parts, [self.objectives[PART]])
        figures[SCORE][np.isnan(figures["cost"])] = np.nan
        return Sample(figures, parts, units, {PART: 1.0})

    def test(self, agents: Sequence[Agent], cases: int) -> Sample:
        return self.sample(agents, Draw("test", 0, cases))

    def labels(self, sample: Sample) -> list[dict[str, object]]:
        return [{self.case: unit} for unit in sample.units.tolist()]

    def results(self, agents: Sequence[Agent], sample: Sample) -> Results:
        names = dict.fromkeys([SCORE, *self.measures, *self.objectives[PART]])
        return Results(cases=sample.cases, kind=self.kind, figures=[sample.compare(name, 0, -1) for name in names])


class Examples(Costed):
    """The cost is the squared error of each output that the table has, in percent of that output's range."""

    kind, case, endless = "held-out rows", "row", False

    def __init__(self, study: Study, columns: Columns, workers: Workers) -> None:
        super().__init__(study, workers)
        self.columns, rows = columns, len(next(iter(columns.values())))
        self.shares = {purpose: np.array(share) for purpose, share in hold_out(rows, self.seed).items()}
        self.cases = study.settings.games or USUAL_ROWS
        self.measures.insert(1, "error")
        self.inputs = {"the examples": digest(b"".join(columns[name].tobytes() for name in sorted(columns)))}
        self.warnings = too_few("The table", rows, "rows")
        self.graded = [name for name, column in columns.items() if (column != column.round()).any()]
        self.held_out = rows >= len(PURPOSES)

    def indices(self, draw: Draw) -> Integers:
        share = self.shares[draw.purpose]
        if draw.purpose == "test":
            return share
        return np.random.default_rng(draw.random(self.seed).getrandbits(64)).permutation(share)[draw.start : draw.stop]

    def at(self, indices: Integers) -> dict[str, list[float]]:
        return {name: column[indices].tolist() for name, column in self.columns.items()}

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        if not len(indices := self.indices(draw)):
            return None
        rows = self.at(indices)
        tasks = [(agents[some], rows) for some, _ in self.workers.blocks(len(agents), 1)]
        errors = np.concatenate(self.workers.map(output_errors, tasks, output_errors))
        return self.sample_of(agents, {"cost": (errors**2).mean(axis=1), "error": errors.mean(axis=1)}, indices + 1)

    def firing(self, agent: Agent, cases: int) -> Firing:
        indices = np.union1d(*(self.indices(Draw(purpose, 0, FIRING_ROWS))[:FIRING_ROWS] for purpose in PURPOSES[::2]))
        results = RuleBase(agent.systems).evaluate(self.at(indices))
        rates = {name: [float(np.mean(np.array(x) > 0.0)) for x in each.strengths] for name, each in results.items()}
        return Firing(rates, f"{len(indices):,} rows")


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
