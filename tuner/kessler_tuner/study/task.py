"""What a study tunes rules for. It is all that a study knows of a game, a table, a function or an environment."""

import logging
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple
from uuid import uuid4

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.growth.decisions import Decisions
from kessler_spaces.space import Space
from kessler_tuner.runtime.captures import captures
from kessler_tuner.runtime.dependencies import needed_files, opened_by
from kessler_tuner.runtime.digests import digest, file_digest
from kessler_tuner.runtime.workers import DIED, Workers
from kessler_tuner.study.cases import Draw, Split
from kessler_tuner.study.comparison import Round
from kessler_tuner.study.countdown import Countdown
from kessler_tuner.study.folder.contents import with_origin_of
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.measures import OF_EVERY_TASK, SCORE, Measure, Measures
from kessler_tuner.study.objective import Objective, Part, read_objective
from kessler_tuner.study.samples import Sample, rule_figures
from kessler_tuner.study.scoring import RecordingRules, Rules, Scorer
from kessler_tuner.study.settings import Study, StudySettings
from kessler_tuner.study.summary import Finding, Panel, Results

PROBE = Draw("validation", -1, 2)  # Shows whether `score` ever answers, and what it reads.
REFERENCE = Draw("search", -1, 32)  # On which the starting agent shows what a bad case costs.
COLUMNS = ("trial", "generation", "state", "violation", "agent", "seed", "case")  # Of trials.csv and test.csv.
WATCHED_DECISIONS = 1_000
HUNG = "TimeoutError: No answer came"

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    origin: str  # Such as "trial 412".
    agent: Agent
    trial: int | None = None


class Firing(NamedTuple):
    rates: dict[str, list[float]]  # For each system's rules, the share of its evaluations in which each fired.
    watched: str  # Such as "260 games".


class Task:
    """Declare `measures`, and define `score`. Everything else has a default."""

    Settings: ClassVar[type[StudySettings]] = StudySettings  # A subclass adds the task's own keys.
    measures: Mapping[str, Measure] = Measures()  # Unless the study has an objective, the first is optimised.
    # By format: a function that gives an agent as text or bytes. Its other parameters name the options that it takes.
    exports: Mapping[str, Callable[..., str | bytes]] = MappingProxyType({})
    name = "own"  # What a study's `task` calls a built-in one.
    key = "task"  # The key by which a study names this task, or the code that it runs.
    own_files: tuple[str, ...] = ()  # What `keep` writes that the winner needs, other than agent files.
    trial_size = 8  # Cases for each trial, unless the study's `games` says.
    case_name = "case"  # Of one of a fixed set.
    kind = "unseen seeds"  # What `measure` uses, in words.
    slow = False  # Whether a case takes a good part of a second, so that the stages after the search must be sparing.
    chaotic = False  # Whether the least change to an agent gives it other luck, as in a game.
    cannot_grow = ""  # Why its rules cannot be grown by play, if they cannot.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not issubclass(cls.Settings, StudySettings):
            raise InputError(f"Make {cls.__name__}.Settings a subclass of Task.Settings.")

    def __init__(self, study: Study, workers: Workers) -> None:
        self.study, self.settings, self.workers = study, study.settings, workers
        self.code = study.task
        self.trial_size = study.settings.games or self.trial_size
        self.split: Split | None = None
        self.fixed_cases: Sequence[Any] = ()
        self.digests: dict[str, str] = {}  # Of everything that it reads from outside the study file, by name.
        self.files: list[Path] = []  # Its Python file, if it has one, and then all that its code needs.
        self.warnings: list[str] = []
        self.countdown = Countdown()
        self.tracebacks: list[str] = []  # Of whatever has failed since the list was last emptied.
        with located("agent" if study.origin or not study.spec else None):
            self.start = self.starting_agent()

    # What is tuned, and to what end.

    @classmethod
    def study_for(cls, spec: Any) -> dict[str, Any] | None:
        """The study that `tune SPEC` stands for, if SPEC is something of this task's rather than a study."""
        return None

    def starting_agent(self) -> Agent:
        return self.study.read_rules(self.study.beside(self.settings.agent))

    def space(self, held: Collection[str]) -> Space:
        settings, place = self.study.space()
        with located(place):
            return Space(self.start, settings, held=held, grows=self.grows)

    @cached_property
    def grows(self) -> bool:
        """Whether rules are grown by play. Unless the study says, they are where there are none to tune."""
        settings, systems = self.settings, self.start.systems
        obstacle = self.cannot_grow
        if settings.pareto or settings.optimiser or self.study.sampler:
            obstacle = "Rules grow by a search of their own, with no optimiser, sampler or pareto."
            is_blank = bool(systems) and not any(system.rules or system.inputs for system in systems)
            if is_blank and settings.grow is None and not self.cannot_grow:
                raise InputError(f"The agent has no rules to tune. {obstacle}")
        if settings.grow and obstacle:
            raise InputError(f"{obstacle} Leave this out.", "grow")
        if settings.grow is not None or obstacle:
            return bool(settings.grow)
        lacking = [not system.rules for system in systems or self.blank_systems()]
        return any(lacking) and (self.study.space()[0].learns_rules or (all(lacking) and bool(systems)))

    def blank_systems(self) -> list[System]:
        """Scorecards without rules, for the systems that the agent may have and leaves out."""
        return []

    def watch(self, agent: Agent, draw: Draw) -> Mapping[str, Decisions]:
        """What each system is asked on these cases, with every input that its rules might read."""
        seen: list[dict[str, float]] = []
        _, errors = self.scorer._replace(rules_of=partial(RecordingRules, seen=seen)).table([agent], self.draw(draw)[0])
        if errors and not seen:
            cause = errors[0].rstrip().splitlines()[-1]
            raise InputError(f"Every case failed before the rules were asked anything. The cause: {cause}")
        rows = [seen[index] for index in np.random.default_rng(0).permutation(len(seen))[:WATCHED_DECISIONS]]
        names = [*(name for row in rows for name in row), *RuleBase(agent.systems).inputs] if rows else []
        columns = {name: np.array([[row.get(name, np.nan)] for row in rows]) for name in dict.fromkeys(names)}
        return {system.name: Decisions(columns) for system in agent.systems}

    def unused(self, space: Space) -> Collection[str]:
        """The parameters, or their prefixes, that the cases never exercise. The search holds them still."""
        return ()

    def parts(self) -> dict[str, Part]:
        first = next(iter(self.measures))
        return {first: Part({first: 1.0} if self.settings.objective is None else self.settings.objective)}

    @cached_property
    def objective(self) -> Objective:
        if not self.measures or not all(isinstance(each, Measure) for each in self.measures.values()):
            raise InputError('Declare them like {"error": Measure("minimize")}.', "measures")
        taken = *OF_EVERY_TASK, *COLUMNS
        for name in self.measures:
            if "." in name or name in taken:
                raise InputError(f'Rename "{name}". A name has no dot, and is none of {", ".join(taken)}.', "measures")
        return read_objective(self.settings, Measures({**self.measures, **OF_EVERY_TASK}), self.parts())

    # Its cases.

    def hold_out(self, cases: Iterable[Any], keys: Sequence[Hashable] | None = None) -> None:
        """Use a fixed set of cases in place of seeds. Those with equal `keys` are copies of each other."""
        if hasattr(cases, "columns"):  # A pandas table would give the names of its columns.
            raise InputError('Give a list of cases. For the rows of a table, use table.to_dict("records").', "hold_out")
        cases = cases if isinstance(cases, Sequence) else list(cases)
        if not cases:
            raise InputError(f"There is no {self.case_name} to tune on. Give some.")
        self.fixed_cases, self.kind = cases, f"held-out {self.case_name}s"
        self.split = Split(list(map(repr, cases)) if keys is None else keys, self.settings.seed)
        self.warnings += self.split.warnings("The study", f"{self.case_name}s")

    @property
    def endless(self) -> bool:
        """Whether each stream has cases of its own. A fixed set gives the same ones again."""
        return self.split is None

    @property
    def held_out(self) -> bool:
        """Whether the test's cases are ones that the search never saw."""
        return self.split is None or self.split.holds_out

    def draw(self, draw: Draw) -> tuple[Sequence[Any], Sequence[int]]:
        """The cases, and for each a number that it shares with those of which it is not independent."""
        if self.split is None:
            seeds = draw.seeds(self.settings.seed)
            return seeds, seeds
        indices = self.split.indices(draw)
        return [self.fixed_cases[index] for index in indices], [self.split.groups[index] for index in indices]

    # Scoring.

    def score(self, rules: Rules, case: Any) -> Mapping[str, float] | float:
        """One case's value of each measure. With only one measure, a number will do."""
        raise NotImplementedError(f"Give {type(self).__name__} a method score(self, rules, case).")

    def measure(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        """Every agent on the same cases, or None if the stream has run out. Override it to score many at once."""
        cases, groups = self.draw(draw)
        if not len(cases):
            return None
        table = self.score_all(agents, draw, len(cases))
        if np.isnan(table).any():
            table = self.scorer.with_penalties(table, self.reference)
        figures = {name: table[:, :, index] for index, name in enumerate(self.measures)}
        return self.sample_of(agents, figures, cases, groups)

    def more(self, agents: Sequence[Agent], draw: Draw) -> Sample | None:
        """`measure`, with its cases counted."""
        if (sample := self.measure(agents, draw)) is not None:
            self.countdown.count(len(agents) * sample.size)
        return sample

    def sample(self, agents: Sequence[Agent], draw: Draw) -> Sample:
        """For a draw from the start of a stream, which always has cases."""
        sample = self.more(agents, draw)
        assert sample is not None
        return sample

    def timed(self, agents: Sequence[Agent], draw: Draw) -> Sample:
        """A sample that has the timed measures too."""
        return self.sample(agents, draw)

    def sample_of(
        self, agents: Sequence[Agent], figures: dict[str, Floats], cases: Sequence[Any], groups: Sequence[int]
    ) -> Sample:
        """For a task of one part. `figures` has each measure by agent and case."""
        [(name, part)] = self.objective.parts.items()
        every = figures | rule_figures(agents, len(cases))
        sample = Sample(self.objective.measures, every, cases, np.array(groups), np.zeros(len(cases), int), {name: 1.0})
        sample = sample.with_score([part.objective])
        sample.figures[SCORE][np.isnan(list(figures.values())).any(axis=0)] = np.nan
        return sample

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.score, self.measures, self.code, self.settings.cost_seconds)

    @cached_property
    def for_workers(self) -> "WorkerTask":
        return WorkerTask(self)

    @cached_property
    def reference(self) -> Floats:
        return np.asarray(self.score_all([self.start], REFERENCE, len(self.draw(REFERENCE)[0]))[0])

    def score_all(self, agents: Sequence[Agent], draw: Draw, size: int) -> Floats:
        blocks = self.workers.blocks(len(agents), size)
        jobs = [(agents[rows], columns) for rows, columns in blocks]
        results = self.workers.map(partial(self.for_workers.score, draw), jobs, lambda _: (np.array(np.nan), [DIED]))
        table = np.zeros((len(agents), size, len(self.measures)))
        for block, (found, errors) in zip(blocks, results, strict=True):
            table[block] = found
            self.tracebacks += errors
        return table

    # What the study asks as it goes.

    def check(self) -> None:
        """Before anything is written: refuse what cannot work, and note in `digests` and `files` what is read."""
        before = captures(self.code.load())
        self.probe()
        self.digests[f"the {self.key}"] = self.code.digest()
        self.files = opened_by(self.for_workers.probe)
        if file := self.code.file:
            self.files = needed_files(file, self.files, self.study.listed)
            return
        for name, value in captures(self.code.load()).items():
            if before.get(name) == value:  # What a call changes, such as a count of calls, is not an input.
                self.digests[f'the {self.key}\'s "{name}"'] = value

    def probe(self) -> None:
        """A call that never answers would otherwise be waited for in every trial."""
        for case in self.draw(PROBE)[0]:
            _, errors = self.scorer.table([self.start], [case])
            if not errors or HUNG not in errors[0]:
                return
        hung = errors[0].partition("TimeoutError: ")[2].rstrip()
        raise InputError(f"{hung}\nMend it or, if it needs longer, raise cost_seconds in the study.", self.key)

    def known_by_content(self, key: str, value: Any) -> bool:
        """Whether a setting names something that is in `digests`, so that a study resumes wherever that lies."""
        return key in ("agent", "task", self.key)

    def keep(self, inputs: Inputs) -> dict[str, Any]:
        """Copy what the task reads into the study's folder. Returns the keys that name the copies in rerun.toml."""
        return {self.key: inputs.code(self.key, getattr(self.settings, self.key), self.code, self.files)}

    def prepare(self) -> None:
        """Whatever must be compiled or started before the search, and should not be timed with it."""

    def after_generation(self, trials: int, leader: Callable[[], Agent]) -> None:
        """It is called again for each generation when a study resumes."""

    def fitted(self, space: Space, leader: Agent) -> list[Candidate]:
        """Agents that the task can find by itself, or from the search's favourite. They race with its finalists."""
        return []

    # Results.

    @property
    def title(self) -> str:
        """Its cases in words, as the heading of the studies that share them."""
        return f"Task: {self.study.task.name}"

    @cached_property
    def cases_digest(self) -> str:
        """Studies that share it are ranked together. It covers the task's code, data and own settings."""
        own = {key: x for key, x in self.settings if key not in StudySettings.model_fields}
        settings = {key: x for key, x in own.items() if not self.known_by_content(key, x)}
        files = sorted(str(file_digest(each)) for each in self.files)
        return digest(repr([self.name, self.code.name, sorted(self.digests.items()), files, settings]))

    @property
    def recorded(self) -> list[str]:
        """The measures that are kept of each trial, besides those that the study names."""
        return [*self.measures, "rules"]

    @property
    def headline(self) -> list[str]:
        """The measures that the pages show first."""
        return list(self.measures)

    def test(self, agents: Sequence[Agent], size: int) -> tuple[Sample, Results]:
        """The last agent against the first, on the test's cases."""
        sample = self.sample(agents, Draw("test", 0, size))
        names = dict.fromkeys([SCORE, *self.recorded, *self.objective.named])
        figures = [sample.compare(name, 0, -1) for name in names]
        try:
            panels = self.panels(agents, sample)
        except Exception as error:  # To mend them is to change the task, and so to begin its search again.
            panels = [Panel(title="Panels", text=f"The task's panels failed. {type(error).__name__}: {error}")]
        return sample, Results(cases=sample.size, kind=self.kind, figures=figures, panels=panels)

    @classmethod
    def load_for_export(cls, spec: Any, read_rules: Callable[[Any], Agent]) -> Any:
        """What its `exports` are given for an AGENT."""
        return with_origin_of(spec, read_rules(spec))

    def compare(self, specs: Mapping[str, Any], draw: Draw, engine: str) -> Round:
        """Any AGENTs, by name, on the same cases. `engine` is the command's, for a task that has more than one."""
        agents, began = list(map(self.study.read_rules, specs.values())), time.perf_counter()
        sample = self.sample(agents, draw)
        if self.tracebacks:
            log.warning("The %s failed %d times:\n%s", self.key, len(self.tracebacks), self.tracebacks[0])
        rows = self.rows(sample, {name: row for row, name in enumerate(specs)})
        return Round(dict.fromkeys([SCORE, *self.recorded], sample), rows, time.perf_counter() - began)

    def panels(self, agents: Sequence[Agent], sample: Sample) -> list[Panel]:
        """Tables and plots of the test, for the report and the dashboard. The winner is the last of the agents."""
        return []

    def verdict(self, finding: Finding, usual: str, winner: Agent) -> str:
        """The verdict's sentence, which a task may put in its own measures. The finding stays the study's."""
        return usual

    def firing(self, agent: Agent, test_size: int) -> Firing | None:
        """How often the rules fire, if that can be observed."""
        return None

    def labels(self, sample: Sample) -> list[dict[str, object]]:
        """What tells each case from the others in a table."""
        column = "seed" if self.endless else self.case_name
        return [{column: case if isinstance(case, int | float) else str(case)} for case in sample.cases]

    def rows(self, sample: Sample, agents: Mapping[str, int]) -> list[dict[str, object]]:
        """A table with a row for each named agent and each case."""
        labels = self.labels(sample)
        return [
            {"agent": name, **label, **{measure: float(table[row, case]) for measure, table in sample.figures.items()}}
            for name, row in agents.items()
            for case, label in enumerate(labels)
        ]


class WorkerTask:
    """A task as a worker gets it. Another process cannot import a user's class, so it builds the task again."""

    latest: ClassVar[dict[str, Task]] = {}  # In a worker process, by identity.

    def __init__(self, task: Task) -> None:
        start = task.start
        self.original: Task | None = task
        self.identity = uuid4().hex
        self.values = dict(task.settings) | {"agent": None, task.key: task.code}
        self.study = replace(task.study, settings=StudySettings(agent=None), read_rules=lambda _: start, sampler=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"original": None}

    def task(self) -> Task:
        if self.original:
            return self.original
        if self.identity not in self.latest:
            task_class = self.study.task.load()
            study = replace(self.study, settings=task_class.Settings.model_construct(**self.values))
            WorkerTask.latest = {self.identity: task_class(study, None)}
        return self.latest[self.identity]

    def probe(self) -> None:
        self.task().probe()

    def score(self, draw: Draw, block: tuple[Sequence[Agent], slice]) -> tuple[Floats, list[str]]:
        """Some agents, on a stretch of a draw's cases."""
        task, (agents, columns) = self.task(), block
        return task.scorer.table(agents, task.draw(draw)[0][columns])
