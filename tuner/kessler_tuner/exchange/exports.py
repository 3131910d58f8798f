"""The formats in which any rule base can be written. A task adds its own in `Task.exports`."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import System, with_feeders
from kessler_tuner.exchange.description import markdown
from kessler_tuner.exchange.formats import FORMATS, foreign_text
from kessler_tuner.exchange.latex import latex
from kessler_tuner.exchange.python_module import python_module

log = logging.getLogger(__name__)


def as_python(agent: Agent, system: str | None = None) -> str:
    return python_module(agent, with_feeders(agent.systems, agent.system(system).name) if system else agent.systems)


def as_document(write: Callable[[Agent, Sequence[System]], str], agent: Agent, system: str | None = None) -> str:
    return write(agent, [agent.system(system)] if system else agent.systems)


def for_other_tool(format: str, agent: Agent, system: str | None = None, tool: str | None = None) -> str:
    text = foreign_text(agent, agent.system(system), format, tool)
    first, *others = [each.name for each in agent.systems]
    if others and not system:
        log.info('This is "%s". --system chooses another: %s.', first, ", ".join(others))
    return text


EXPORTS: dict[str, Callable[..., str]] = {
    "python": as_python,
    "markdown": partial(as_document, markdown),
    "latex": partial(as_document, latex),
    **{format: partial(for_other_tool, format) for format in FORMATS},
}
