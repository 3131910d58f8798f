"""What each rule is worth, and dropping those that are shown to be worth next to nothing."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from kessler_agent.agent import Agent
from kessler_spaces.space import Space
from kessler_tuner.study.summary import Estimate
from kessler_tuner.study.task import Task
from kessler_tuner.study.verdict.edits import losses

Place = tuple[str, int]  # A system's name, and a rule's index in it.


def places(agent: Agent) -> list[Place]:
    return [(system.name, index) for system in agent.systems for index in range(len(system.rules))]


def droppable(space: Space, agent: Agent) -> list[Place]:
    return [(name, i) for name, i in places(agent) if not space.protects(name, agent.system(name).rules[i])]


def without(agent: Agent, dropped: Collection[Place]) -> Agent:
    systems = (
        replace(system, rules=tuple(rule for i, rule in enumerate(system.rules) if (system.name, i) not in dropped))
        for system in agent.systems
    )
    return replace(agent, systems=tuple(systems))


def may_shrink(space: Space, agent: Agent, smaller: Agent) -> bool:
    pairs = zip(agent.systems, smaller.systems, strict=True)
    return all(after.rules or not before.rules for before, after in pairs) and space.allows(smaller)


def worths(task: Task, agent: Agent, stream: int, budget: int) -> dict[Place, Estimate]:
    """The score that is lost without each rule."""
    return losses(task, places(agent), partial(without, agent), stream, budget)
