"""Why the agent did what it did, read from the very sheet on which it decided."""

from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.program import Layout
from kessler_agent.fuzzy.steps import Sheet
from kessler_agent.mind import RANK, Brain, Mind
from kessler_agent.wiring import Wiring

MODES = ("defensive", "attacking", "search and destroy")


class Verdict(NamedTuple):
    """One system's working for one case."""

    system: str
    inputs: dict[str, float]  # The senses, before they are held within their ranges.
    strengths: list[float]  # Of each rule, with its weight applied.
    shares: list[float]  # Of each rule in the output. They sum to 1, unless no rule fired.
    output: float


def verdicts(agent: Agent, wiring: Wiring, brain: Brain, stage: int, column: int) -> list[Verdict]:
    """The working of a stage's systems, feeders first. Only the ranking has more than one column: one for each body."""
    layouts = wiring.layouts[stage]
    return [verdict_of(agent.system(name), layout, brain.sheet, column) for name, layout in layouts.items()]


def verdict_of(system: System, layout: Layout, sheet: Sheet, column: int) -> Verdict:
    inputs = {sense: sheet[row][column] for sense, row in layout.inputs.items()}
    strengths = [sheet[row][column] * rule.weight for row, rule in zip(layout.rules, system.rules, strict=True)]
    return Verdict(system.name, inputs, strengths, shares_of(system, strengths), sheet[layout.output][column])


def frame_verdicts(agent: Agent, wiring: Wiring, brain: Brain, mind: Mind) -> list[Verdict]:
    """The working of each system that ran in this frame; of the ranking, that for the chosen target."""
    return [
        verdict
        for stage in range(len(wiring.stages))
        if mind.stages_run >> stage & 1
        for verdict in verdicts(agent, wiring, brain, stage, mind.target if stage == RANK else 0)
    ]


def shares_of(system: System, strengths: list[float]) -> list[float]:
    """Each rule's part of the strength that counts. Under "max", that is only the strongest rule of each term."""
    counted = list(strengths)
    if system.aggregation == "max":
        taken = set()
        for number in sorted(range(len(strengths)), key=lambda number: -strengths[number]):
            if system.rules[number].consequent in taken:
                counted[number] = 0.0
            taken.add(system.rules[number].consequent)
    total = sum(counted)
    return [strength / total if total > 0.0 else 0.0 for strength in counted]


def log_line(time: float, mind: Mind, found: list[Verdict]) -> str:
    """A frame's entry in the timestamped log of the XFC 2022 paper."""
    x, y = mind.bodies.x[mind.target], mind.bodies.y[mind.target]
    line = f"[{time:7.3f} s] {MODES[mind.mode]}: targeting the asteroid at ({x:.2f}, {y:.2f})"
    line += "" if mind.stages_run >> RANK & 1 else ", the closest"
    line += ", firing" * mind.action.fire + ", laying a mine" * mind.action.mine
    for verdict in found:
        faint = 0.001 * max(verdict.strengths, default=0.0)
        fired = [f"rule {n}: {strength:.2f}" for n, strength in enumerate(verdict.strengths, 1) if strength > faint]
        line += f"; {verdict.system} {verdict.output:.2f} because of [{', '.join(fired) or 'no rule'}]"
    return line
