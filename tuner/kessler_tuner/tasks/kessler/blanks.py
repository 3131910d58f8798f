"""The systems that an agent's policy would ask, and that the agent leaves out."""

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import System
from kessler_spaces.growth.cards import blank_scorecard

USUAL_LIMIT = 100.0  # Of a ranking, or of an amount that declares none.


def blank_systems(agent: Agent) -> list[System]:
    """Each says no, or gives 0."""
    roles, own, systems = agent.plays_by.systems if agent.plays_by else {}, [x.name for x in agent.systems], []
    for name, role in roles.items():
        if name not in own and role.choice:
            threshold = role.threshold(0.0, 1.0)
            systems.append(blank_scorecard(name, threshold - 0.5, threshold + 0.5, threshold - 0.5))
        elif name not in own:
            limit = role.limit or USUAL_LIMIT
            systems.append(blank_scorecard(name, -limit, limit, 0.0, clamp=role.limit is not None))
    return systems
