"""Connects an agent's systems to the senses that they read and to the policy that reads them."""

import math
from typing import NamedTuple

from kessler_agent.agent import POLICIES, Agent
from kessler_agent.catalogue import IMPACT, SENSES, SIZE, WAY_OUT
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import And, Input, Is, Linear, System, conditions, trapezoid, with_feeders
from kessler_agent.fuzzy.program import Layout, Program
from kessler_agent.fuzzy.steps import Step
from kessler_agent.mind import Probe, Settings, Stage

WORK_OF_SENSE = 4  # Where a plain step of inference is 1.


class Wiring(NamedTuple):
    settings: Settings
    stages: list[Stage]
    probes: list[Probe]
    steps: list[Step]
    rows: int
    layouts: list[dict[str, Layout]]  # Of the systems in each stage.


def wire(agent: Agent, lazy: bool = False) -> Wiring:
    """If `lazy`, a sense that cannot matter is not measured. The actions are the same, but the sheet explains less."""
    if agent.policy is None:
        fix = f"To play, it needs a policy ({', '.join(POLICIES)}) or a controller of your own."
        raise InputError(f'"{agent.name}" is only a rule base. {fix}')
    program = Program(())
    stages, layouts = [], []
    probes: list[Probe] = []
    for name in POLICIES[agent.policy].systems:
        first_probe, first_step = len(probes), len(program.steps)
        chain = with_feeders(agent.systems, name)
        program.extend(chain)
        layouts.append({system.name: program.layouts[system.name] for system in chain})
        work = 0
        for system, layout in zip(chain, layouts[-1].values(), strict=True):
            every = [Probe(SENSES[sense].code, row) for sense, row in layout.inputs.items()]
            probes.extend(gated(system, layout, every) if lazy else every)
            work += layout.work + WORK_OF_SENSE * len(every)
        output = program.layouts[name].output
        stages.append(Stage(first_probe, len(probes), first_step, len(program.steps), output, work))
    forecasts = any(probe.sense > SIZE for probe in probes)
    settings = Settings(list(POLICIES).index(agent.policy), forecasts, **agent.zones, **agent.constants)
    return Wiring(settings, stages, probes, program.steps, program.rows, layouts)


def gated(system: System, layout: Layout, every: list[Probe]) -> list[Probe]:
    """In "a IS x AND b IS y", b need be measured only while a is at all x. That is worth it for the surroundings."""
    if any(isinstance(term, Linear) for term in system.output.terms.values()):
        return every
    of_ship = {name: row for name, row in layout.inputs.items() if SENSES[name].code >= IMPACT}
    variables = {variable.name: variable for variable in system.inputs}
    wanted = []
    for rule in system.rules:
        gate = (-1, 0.0, 0.0)
        for part in rule.antecedent.parts if isinstance(rule.antecedent, And) else [rule.antecedent]:
            names = [each.variable for each in conditions(part) if each.variable in of_ship]
            wanted += [Probe(SENSES[name].code, of_ship[name], *gate) for name in names]
            if isinstance(part, Is) and names:
                gate = (of_ship[part.variable], *support(variables[part.variable], part.term))
    sometimes = {probe.row for probe in wanted if probe.sense <= WAY_OUT} - {p.row for p in wanted if p.gate < 0}
    always = [probe for probe in every if probe.row not in sometimes]
    return always + [probe for probe in wanted if probe.row in sometimes]


def support(variable: Input, term: str) -> tuple[float, float]:
    """Bounds at and beyond which a term's membership is 0."""
    a, b, c, d = trapezoid(variable.terms[term])
    return a if variable.low <= a < b else -math.inf, d if c < d <= variable.high else math.inf
