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


def with_true_origin(agent: Agent) -> Agent:
    """An edited copy of a tuned agent no longer says that a study made it."""
    if not agent.description.startswith(TUNED):
        return agent
    if stamp := re.search(r" # ([0-9a-f]{8})$", agent.description):
        originals = [stamp[1]]
    else:  # Without a stamp, only a built-in agent can be known.
        built_in = map(read_agent, BUILT_IN_AGENTS.values())
        originals = [fingerprint(each) for each in built_in if each.description == agent.description]
    if not originals or fingerprint(agent) in originals:
        return agent
    return replace(agent, description=EDITED + agent.description[1:])
