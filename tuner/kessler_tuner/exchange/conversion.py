"""An agent in its nearest form under the other kind of inference, or in triangles, and how far its outputs moved."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import resolve_name
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_spaces.other_inference import fitted_to_other

CORES = {"tsk": "TSK", "mamdani": "Mamdani"}
CASES = 1_000


class Movement(NamedTuple):
    """How far an output moved, as a share of its first range."""

    mean: float
    most: float


@dataclass(frozen=True)
class Conversion:
    agent: Agent
    moved: dict[str, Movement]  # By system.

    def __str__(self) -> str:
        lines = [f"Over {CASES:,} random cases, each output moved by this much of its range:"]
        for system in self.agent.systems:
            mean, most = self.moved[system.name]
            form = f"{CORES[system.inference]}, {system.aggregation} aggregation"
            form += f", {system.implication} implication" if system.inference == "mamdani" else ""
            lines.append(f"  {system.name} ({form}): {mean:.2%} on average, and {most:.2%} at most")
        return "\n".join(lines)


def converted(start: Agent, to: str | None, triangles: bool) -> Conversion:
    core = None if to is None else resolve_name(to, CORES, "core")
    start.system()  # Refuses an agent that has none.
    agent = start
    if triangles:
        from kessler_tuner.exchange.refit import refit  # It imports Numba.

        agent = refit(start)
    if core or not triangles:
        agent = with_core(agent, core)
    return Conversion(agent, movements(start, agent))


def with_core(agent: Agent, core: str | None) -> Agent:
    columns = random_cases(agent, seed=0)
    seen = RuleBase(agent.systems).evaluate(columns)
    columns |= {name: each.output for name, each in seen.items()}
    systems = tuple(x if x.inference == core else fitted_to_other(x, columns, seen[x.name]) for x in agent.systems)
    if systems == agent.systems:
        return agent
    cores = sorted({system.inference for system in systems})
    description = f"{agent.name}, converted to {' and '.join(CORES[each] for each in cores)}."
    return replace(agent, name="-".join([agent.name, *cores]), systems=systems, description=description)


def random_cases(agent: Agent, seed: int) -> dict[str, list[float]]:
    """An input that several systems read is drawn from each of their ranges alike."""
    random = np.random.default_rng(seed)
    ranges: dict[str, list[tuple[float, float]]] = {}
    for each in (each for system in agent.systems for each in system.inputs):
        ranges.setdefault(each.name, []).append((each.low, each.high))
    return {name: random.uniform(*random.choice(ends, CASES).T).tolist() for name, ends in ranges.items()}


def movements(start: Agent, converted: Agent) -> dict[str, Movement]:
    """On cases that the fit has not seen. An output that only one of the two gives has moved by its whole range."""
    columns = random_cases(start, seed=1)
    before, after = (RuleBase(each.systems).evaluate(columns) for each in (start, converted))
    found = {}
    for system in start.systems:
        old, new = (np.array(each[system.name].output) for each in (before, after))
        moves = np.abs(new - old) / (system.output.high - system.output.low)
        moves = np.where(np.isnan(moves), np.isnan(old) != np.isnan(new), moves)
        found[system.name] = Movement(float(moves.mean()), float(moves.max()))
    return found
