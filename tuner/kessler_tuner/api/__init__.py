"""The public functions. They open what the user names, and hand it to a task, a study or a page."""

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.fuzzy.evaluation import RuleBase

__all__ = ["Agent", "InputError", "RuleBase"]  # The lazy loader gives only names from within the package.
