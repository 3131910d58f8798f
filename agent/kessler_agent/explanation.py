"""Why the agent did what it did, read from the very buffer on which it decided."""

from typing import NamedTuple

from kessler_agent.decision.state import Decision
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.program import Layout
from kessler_agent.fuzzy.steps import Buffer
from kessler_agent.policies.declaration import Mode
from kessler_agent.wiring import Wiring


class Verdict(NamedTuple):
    """One system's working for one case."""

    system: str
    inputs: dict[str, float]  # The senses, before they are held within their ranges.
    strengths: list[float]  # Of each rule, with its weight applied.
    shares: list[float]  # Of each rule in the output. They sum to 1, unless no rule fired.
    output: float


def verdicts(wiring: Wiring, decision: Decision, stage: int, column: int) -> list[Verdict]:
    """The working of a stage's systems, feeders first. A ranking has a column for each asteroid."""
    layouts = wiring.layouts[stage].items()
    return [verdict_of(wiring.agent.system(name), layout, decision.buffer, column) for name, layout in layouts]


def verdict_of(system: System, layout: Layout, buffer: Buffer, column: int) -> Verdict:
    inputs = {sense: buffer[row][column] for sense, row in layout.inputs.items()}
    strengths = [buffer[row][column] * rule.weight for row, rule in zip(layout.rules, system.rules, strict=True)]
    return Verdict(system.name, inputs, strengths, shares_of(system, strengths), buffer[layout.output][column])


def stages_asked(decision: Decision) -> list[int]:
    return [stage for stage, rules in enumerate(decision.systems) if rules.asked_at >= decision.began]


def ranking_stage(decision: Decision) -> int | None:
    """The stage that ranked the asteroids in this frame, if one did."""
    return next((stage for stage in stages_asked(decision) if decision.systems[stage].ranked), None)


def target_of(decision: Decision) -> int | None:
    """The asteroid that the policy chose in this frame, or else the one that it asked its rules about."""
    if decision.chosen_at >= decision.began:
        return decision.target.number
    return next((decision.systems[stage].asteroid for stage in stages_asked(decision)), None)


def keeps_target(decision: Decision) -> bool:
    """Whether the target is one that was chosen in an earlier frame. Its number may be out of date."""
    return decision.target.number >= 0 and decision.chosen_at < decision.began


def mode_of(wiring: Wiring, decision: Decision) -> Mode:
    return wiring.policy.modes[decision.mode] if wiring.policy.modes else Mode("")


def frame_verdicts(wiring: Wiring, decision: Decision) -> list[Verdict]:
    """The working of each system that ran in this frame; of a ranking, that for the asteroid that it chose."""
    asked = {stage: decision.systems[stage] for stage in stages_asked(decision)}
    columns = {stage: rules.asteroid if rules.ranked else 0 for stage, rules in asked.items()}
    return [verdict for stage, column in columns.items() for verdict in verdicts(wiring, decision, stage, column)]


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


def log_line(wiring: Wiring, decision: Decision) -> str:
    """A frame's entry in the timestamped log of the XFC 2022 paper."""
    mode, target, action = mode_of(wiring, decision), target_of(decision) or 0, decision.action
    x, y = decision.asteroids.x[target], decision.asteroids.y[target]
    if keeps_target(decision):
        kept, age = decision.target, decision.world.time - decision.target.chosen_at
        x, y = kept.x + kept.vx * age, kept.y + kept.vy * age
    line = (
        f"[{decision.world.time:7.3f} s] {mode.name and mode.name + ': '}targeting the asteroid at ({x:.2f}, {y:.2f})"
    )
    line += f", {mode.picks}" if mode.picks and ranking_stage(decision) is None else ""
    if action.fire:
        line += ", firing"
    if action.mine:
        line += ", laying a mine"
    for verdict in frame_verdicts(wiring, decision):
        faint = 0.001 * max(verdict.strengths, default=0.0)
        fired = [f"rule {n}: {strength:.2f}" for n, strength in enumerate(verdict.strengths, 1) if strength > faint]
        line += f"; {verdict.system} {verdict.output:.2f} because of [{', '.join(fired) or 'no rule'}]"
    return line
