"""Keeping true what an agent says of where it came from."""

import re
from dataclasses import replace

from kessler_agent.agent import Agent
from kessler_agent.files.agents import BUILT_IN_AGENTS, format_agent, read_agent
from kessler_tuner.runtime.digests import digest

TUNED = "Tuned from "
EDITED = "Edited since it was tuned. The original was t"


def fingerprint(agent: Agent) -> str:
    return digest(format_agent(replace(agent, name="", description="")))[:8]


def stamped(agent: Agent, origin: str) -> Agent:
    """With a description that an edit will be seen to outdate. After a command, the stamp is a comment."""
    return replace(agent, description=f"{origin} # {fingerprint(agent)}")


def is_tuned(agent: Agent) -> bool:
    """Whether a study made it as it stands."""
    if not agent.description.startswith(TUNED):
        return False
    if stamp := re.search(r" # ([0-9a-f]{8})$", agent.description):
        return fingerprint(agent) == stamp[1]
    built_in = map(read_agent, BUILT_IN_AGENTS.values())  # Without a stamp, only a built-in agent can be known.
    originals = [fingerprint(each) for each in built_in if each.description == agent.description]
    return not originals or fingerprint(agent) in originals


def with_true_origin(agent: Agent, edited: bool = False) -> Agent:
    """An edited copy of a tuned agent no longer says that a study made it. `edited` tells of an edit outside it."""
    if agent.description.startswith(TUNED) and (edited or not is_tuned(agent)):
        return replace(agent, description=EDITED + agent.description[1:])
    return agent
