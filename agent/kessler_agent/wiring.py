"""Connects an agent's systems to the senses that they read and to the policy that reads them."""

from typing import NamedTuple

from kessler_agent.agent import POLICIES, Agent
from kessler_agent.catalogue import SENSES, SIZE
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import with_feeders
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


def wire(agent: Agent) -> Wiring:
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
        for layout in layouts[-1].values():
            probes.extend(Probe(SENSES[sense].code, row) for sense, row in layout.inputs.items())
        work = sum(layout.work for layout in layouts[-1].values()) + WORK_OF_SENSE * (len(probes) - first_probe)
        output = program.layouts[name].output
        stages.append(Stage(first_probe, len(probes), first_step, len(program.steps), output, work))
    forecasts = any(probe.sense > SIZE for probe in probes)
    settings = Settings(list(POLICIES).index(agent.policy), forecasts, **agent.zones, **agent.constants)
    return Wiring(settings, stages, probes, program.steps, program.rows, layouts)
