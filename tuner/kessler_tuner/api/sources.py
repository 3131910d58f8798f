"""Any AGENT as a rule base."""

from pathlib import Path

from kessler_agent.agent import Agent
from kessler_tuner.exchange.formats import is_foreign, read_foreign
from kessler_tuner.tasks.kessler.players import AgentSpec, load_agent


def load_rules(spec: AgentSpec) -> Agent:
    """As `load_agent`, but the files of other tools serve too."""
    return read_foreign(Path(str(spec))) if is_foreign(spec) else load_agent(spec)
