"""Growth as a study's search: each agent that the learner has play is a trial."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime

import numpy as np
from threadpoolctl import ThreadpoolController

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import Rule, System
from kessler_agent.fuzzy.sentences import format_antecedent
from kessler_spaces.growth.decisions import Decisions
from kessler_spaces.growth.sketches import Stock
from kessler_spaces.space import Space
from kessler_spaces.terms import OUTPUT, Variable
from kessler_tuner.study.cases import Draw
from kessler_tuner.study.folder.journal import Trial
from kessler_tuner.study.search.growth.racing import Effort, Generation, Scores
from kessler_tuner.study.search.growth.rounds import Learner
from kessler_tuner.study.search.search import Search
from kessler_tuner.study.task import Candidate, Task

NEW_RULES = 8  # The most, unless the study says or the agent has more than half as many systems.
FIRST_SHARE = 0.25  # Of the study's `games`: what each trial gets at first.
WATCHED_CASES = 12
FINALISTS = 3  # Of the agents that were kept last.


class RuleGrowth(Search):
    """A trial's parameters are the numbers in which it differs from the agent that was kept last."""

    def __init__(self, task: Task, space: Space) -> None:
        super().__init__(task, space)
        settings, stock = self.settings, Stock(space, task.blank_systems())
        if not stock.systems:
            raise InputError(
                "No system can take a new rule, since each is frozen or has only linear consequents. "
                "Freeze less, or set grow = false."
            )
        count = sum(len(system.rules) for system in space.agent.systems)
        max_rules = space.settings.max_rules or count + max(NEW_RULES, 2 * len(stock.systems))
        # The learner goes beyond a limit on the rules and then prunes, so it must not see that as a violation.
        limits = [each for each in self.constraints if each.measure == "rules" and each.sign < 0]
        self.other_constraints = [each for each in self.constraints if each not in limits]
        max_rules = max(count, min([max_rules, *(int(each.limit) for each in limits)]))
        first = min(max(round(FIRST_SHARE * task.trial_size), 2), task.trial_size)
        effort = Effort(settings.population, first, task.trial_size, task.chaotic)
        self.learner = Learner(stock, self.watch, max_rules, effort, settings.seed)
        self.learning, self.generation = self.learner.learn(), 0
        self.pools = ThreadpoolController()
        self.wanted: Generation | None = None
        self.scores: Scores | None = None  # Of the last generation, until the learner has been sent them.
        self.params: list[dict[str, float | str]] = []  # Of the wanted generation.
        self.pending: list[Trial] = []
        self.unasked = 0  # Of the journal's trials.

    @property
    def exhausted(self) -> bool:
        return self.next_generation() is None

    def watch(self, agent: Agent) -> Mapping[str, Decisions]:
        return self.task.watch(agent, Draw("search", -1_000 - self.generation, WATCHED_CASES))

    def next_generation(self) -> Generation | None:
        if self.wanted is None and self.learning.gi_frame:  # type: ignore[attr-defined]
            try:
                with self.pools.limit(limits=1):  # Sums that threads share differ in the last bit with their number.
                    self.wanted = self.learning.send(self.scores) if self.scores else next(self.learning)
            except StopIteration:
                return None
            kept = dict(numbers_of(self.leader()))
            self.params = [changes_from(kept, dict(numbers_of(each.agent))) for each in self.wanted.sketches]
        return self.wanted

    def play(self, total: int) -> list[Trial]:
        began, wanted = datetime.now(), self.next_generation()
        assert wanted is not None
        rows = slice(len(self.pending), len(self.pending) + total - self.trials)
        agents = [each.agent for each in wanted.sketches[rows]]
        sample = self.task.sample(agents, Draw("search", self.generation, wanted.cases))
        notes = [{"generation": self.generation, "scores": each} for each in sample.weighted_scores().tolist()]
        return self.trials_of(sample, self.params[rows], notes, began)

    def absorb(self, trial: Trial) -> None:
        """A trial that the learner would no longer ask for, as on another kind of machine, only counts."""
        super().absorb(trial)
        wanted = self.next_generation()
        if not wanted or (trial.notes.get("generation"), trial.params) != (
            self.generation,
            self.params[len(self.pending)],
        ):
            self.unasked += 1
            return
        self.pending.append(trial)
        if len(self.pending) == len(wanted.sketches):
            table = np.array([each.notes["scores"] for each in self.pending], dtype=float)
            worst = np.nan_to_num(np.fmin.reduce(table))
            violations = np.array(list(map(self.violation, self.pending)))
            scores = Scores(np.where(np.isnan(table), worst, table), violations)
            self.scores = scores.drawn_in() if self.task.chaotic else scores
            self.latest_score = float(table[0].mean())
            self.wanted, self.pending, self.generation = None, [], self.generation + 1
            self.task.after_generation(self.trials, self.leader)

    def violation(self, trial: Trial) -> float:
        if not trial.figures:
            return math.inf
        return float(sum(each.violation(trial.figures[each.measure]) for each in self.other_constraints))

    @property
    def steps(self) -> list[Agent]:
        self.next_generation()
        sketches = [*self.learner.kept[1:], *self.learner.unproven()]
        sketches[-FINALISTS:] = map(self.learner.decisive, sketches[-FINALISTS:])
        return [self.space.agent, *(each.agent for each in sketches)]

    def finalists(self) -> list[Candidate]:
        start, *later = [Candidate(f"step {number}", agent) for number, agent in enumerate(self.steps)]
        return [start._replace(origin="start"), *later[::-1][:FINALISTS]]

    def warnings(self) -> list[str]:
        found = []
        if self.unasked:
            found.append(
                f"The search could not use {self.unasked:,} of the saved trials, since it no longer makes the same "
                "choices, as on another kind of processor. They still count towards --trials."
            )
        if not self.exhausted:
            found.append("The search had more to try. To go on, run it again with more --trials or --time.")
        return found

    def leader(self) -> Agent:
        return self.learner.kept[-1].agent


def numbers_of(agent: Agent) -> Iterator[tuple[str, float]]:
    for group, values in {"zones": agent.zones, "constants": agent.constants}.items():
        yield from ((f"{group}.{name}", value) for name, value in values.items())
    for system in agent.systems:
        if system.output.baseline is not None:
            yield f"{system.name}.baseline", system.output.baseline
        for rule in system.rules:
            yield amount_of(system, rule)
        variables: dict[str, Variable] = {each.name: each for each in system.inputs}
        if system.output.baseline is None:
            variables[OUTPUT] = system.output
        for name, variable in variables.items():
            numbers = [x for term in variable.terms.values() for x in (term if isinstance(term, tuple) else [term])]
            corners = sorted({x for x in numbers if isinstance(x, float | int) and math.isfinite(x)})
            yield from ((f"{system.name}.{name}.corner{place}", x) for place, x in enumerate(corners, 1))


def amount_of(system: System, rule: Rule) -> tuple[str, float]:
    """A scorecard's rule has points, and any other a weight."""
    name, term = f"{system.name}: IF {format_antecedent(rule.antecedent)}", system.output.terms[rule.consequent]
    if system.output.baseline is not None and isinstance(term, float):
        return name, term * rule.weight
    return f"{name} THEN {rule.consequent}", rule.weight


def changes_from(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float | str]:
    dropped: dict[str, float | str] = {name: 0.0 for name in before if name not in after and ": IF " in name}
    return dropped | {name: float(value) for name, value in after.items() if before.get(name) != value}
