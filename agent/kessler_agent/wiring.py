"""Connects an agent's systems to the senses that they read and to the policy that reads them."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeGuard

from kessler_agent.agent import Agent
from kessler_agent.arguments import PREPARED, Call, policy_arguments, preparation
from kessler_agent.decision.state import Decision, Probe
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import And, Antecedent, Is, Linear, Rule, System, conditions
from kessler_agent.fuzzy.program import Layout, Program
from kessler_agent.fuzzy.support import support
from kessler_agent.policies.declaration import Role

WORK_OF_SENSE = 4  # Where a plain step of inference is 1.


class Stage(NamedTuple):
    """The fields of `Rules` that come from the agent, in their order."""

    prepare: Callable[[Decision], None]
    given: bool
    foresees: bool
    yes_above: float
    first_probe: int
    first_deferred: int
    last_probe: int
    first_step: int
    last_step: int
    first_rule: int
    last_rule: int
    output: int
    work: int


class Wiring:
    """An agent as the tables of a `Decision`.

    If `lazy`, a sense that cannot matter is not measured. The actions are the same, but the buffer explains less.
    """

    def __init__(self, agent: Agent, lazy: bool = False) -> None:
        if agent.code and agent.code.outline:  # To play, the code has to run.
            agent = replace(agent, code=replace(agent.code, outline=None))
        if agent.plays_by is None:
            fix = f"To play, it needs a policy ({', '.join(agent.policies)}) or a controller of your own."
            raise InputError(f'"{agent.name}" is only a rule base. {fix}')
        self.agent, self.policy, self.lazy = agent, agent.plays_by, lazy
        self.arguments = policy_arguments(self.policy)
        self.constants = {**agent.zones, **agent.constants}
        self.program = Program(())
        self.calls: dict[Call, int] = {}  # Each sense's place among the readings.
        self.probes: list[Probe] = []
        self.needs: list[int] = []
        self.rules: list[tuple[str, int, int]] = []  # A system, the number of one of its rules, and that rule's row.
        self.layouts: list[dict[str, Layout]] = []  # Of the systems in each stage.
        self.stages = [self.add_stage(chain, self.policy.systems[name]) for name, chain in agent.chains().items()]

    def add_stage(self, chain: tuple[System, ...], role: Role) -> Stage:
        program, first_probe, first_rule = self.program, len(self.probes), len(self.rules)
        first_step, program.layouts = len(program.steps), {}
        program.extend(chain)
        self.layouts.append(program.layouts)
        parts: set[str] = set()
        first_deferred = first_probe
        for system, layout in zip(chain, program.layouts.values(), strict=True):
            calls = {name: self.agent.call(name) for name in layout.inputs}
            parts.update(*(call.parts for call in calls.values()))
            rows = {calls[name]: row for name, row in layout.inputs.items()}
            needs = {need for call in calls.values() for need in call.with_needs()[:-1]}
            named = {name for name, call in calls.items() if call in needs}
            neutral = neutral_readings(system, named) if self.lazy and role.choice and len(chain) == 1 else {}
            at_once, deferred = divided(system, neutral.keys())
            measured: set[int] = set()
            self.add_probes(at_once, calls, rows, measured)
            first_deferred = len(self.probes)
            self.add_probes(deferred, calls, rows, measured)
            values = {layout.inputs[name]: value for name, value in neutral.items()}
            for n in range(first_deferred, len(self.probes)):
                self.probes[n] = self.probes[n]._replace(neutral=values.get(self.probes[n].row, math.nan))
            self.rules += [(system.name, number, row) for number, row in enumerate(layout.rules)]
        return Stage(
            preparation(parts),
            bool(chain),
            not parts.isdisjoint(PREPARED.keys() - {"target", "gun"}),
            role.threshold(chain[-1].output.low, chain[-1].output.high) if chain else 0.0,
            *(first_probe, first_deferred, len(self.probes)),
            *(first_step, len(program.steps)),
            *(first_rule, len(self.rules)),
            program.layouts[chain[-1].name].output if chain else 0,
            sum(layout.work + WORK_OF_SENSE * len(layout.inputs) for layout in program.layouts.values()),
        )

    def add_probes(self, system: System, calls: dict[str, Call], rows: dict[Call, int], measured: set[int]) -> None:
        """In "a IS x AND b IS y", b need be measured only while a is at all x."""
        variables = {each.name: each for each in system.inputs if each.name in calls}
        sometimes = {x for x in gated_inputs(system, variables) if self.lazy and not calls[x].sense.of_asteroid}
        for name in variables:
            if name not in sometimes:
                self.add_probe(calls[name], rows, measured)
        for rule in system.rules:
            first, done, parts = len(self.probes), set(measured), required_parts(rule)
            for place, part in enumerate(parts, 1):
                for name in filter(sometimes.__contains__, names_in([part])):
                    self.add_probe(calls[name], rows, done)
                if is_gate(part, variables) and not sometimes.isdisjoint(names_in(parts[place:])):
                    low, high = support(variables[part.variable], part.term)
                    self.probes.append(Probe(rows[calls[part.variable]], low=low, high=high))
            self.probes[first:] = [each._replace(end=len(self.probes)) for each in self.probes[first:]]

    def add_probe(self, call: Call, rows: dict[Call, int], measured: set[int]) -> None:
        """After those of the senses that it names."""
        if rows[call] not in measured:
            measured.add(rows[call])
            for need in call.needs:
                if need not in rows:
                    rows[need] = self.program.new_rows()
                self.add_probe(need, rows, measured)
            self.probes.append(Probe(rows[call], self.calls.setdefault(call, len(self.calls)), len(self.needs)))
            self.needs += [rows[need] for need in call.needs]


def required_parts(rule: Rule) -> Sequence[Antecedent]:
    return rule.antecedent.parts if isinstance(rule.antecedent, And) else [rule.antecedent]


def names_in(parts: Iterable[Antecedent]) -> list[str]:
    return [each.variable for part in parts for each in conditions(part)]


def inputs_of(rules: Iterable[Rule]) -> set[str]:
    return set(names_in(rule.antecedent for rule in rules))


def neutral_readings(system: System, named: Collection[str]) -> dict[str, float]:
    """The inputs that can only lower a scorecard's sum, with readings at which no rule that reads them fires.

    Where the other rules say no by themselves, these need not be measured, unless another sense has `named` them.
    """
    points = [system.output.terms[rule.consequent] for rule in system.rules]
    if system.output.baseline is None or not all(isinstance(each, float) for each in points):
        return {}
    pairs = zip(system.rules, points, strict=True)
    others = [rule for rule, each in pairs if rule.hedges or not rule.weight or each >= 0.0]  # type: ignore[operator]
    only_lower = inputs_of(system.rules).difference(inputs_of(others), named)
    variables = {each.name: each for each in system.inputs if each.name in only_lower}
    readings: dict[str, float] = {}

    def silences(part: Antecedent) -> bool:
        if not isinstance(part, Is) or part.variable not in variables:
            return False
        low, high = support(variables[part.variable], part.term)
        if math.isfinite(foot := low if low > -math.inf else high):
            readings.setdefault(part.variable, foot)
        return part.variable in readings and not low < readings[part.variable] < high

    penalties = [rule for rule in system.rules if not inputs_of([rule]).isdisjoint(variables)]
    if not all(any(map(silences, required_parts(rule))) for rule in penalties):
        return {}
    return {name: readings.get(name, each.low) for name, each in variables.items()}


def divided(system: System, names: Collection[str]) -> tuple[System, System]:
    """The rules that read none of these inputs, and the rest, each with their own inputs."""
    later = tuple(rule for rule in system.rules if not inputs_of([rule]).isdisjoint(names))
    now = tuple(rule for rule in system.rules if rule not in later)
    return (
        replace(system, rules=now, inputs=tuple(each for each in system.inputs if each.name not in names)),
        replace(system, rules=later, inputs=tuple(each for each in system.inputs if each.name in inputs_of(later))),
    )


def is_gate(part: Antecedent, senses: Collection[str]) -> TypeGuard[Is]:
    return isinstance(part, Is) and part.variable in senses


def gated_inputs(system: System, senses: Collection[str]) -> set[str]:
    """The senses that every rule reads only after a condition that may silence it."""
    if any(isinstance(term, Linear) for term in system.output.terms.values()):
        return set()
    gated = inputs_of(system.rules).intersection(senses)
    for parts in map(required_parts, system.rules):
        first_gate = next((place for place, part in enumerate(parts, 1) if is_gate(part, senses)), None)
        gated.difference_update(names_in(parts[:first_gate]))
    return gated
